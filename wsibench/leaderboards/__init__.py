"""Rows, ranking, comparison and selection. The name is plural because `wsibench.leaderboard` is a function."""
