"""The data of the page's comparison of two systems: the statistics of each pair, and how words relate to the total."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row
from wsibench.metrics.score import MeanOverWords
from wsibench.stats import pairwise

_MEAN_TOLERANCE = 1e-5
"""Stored parts are rounded, so a total equals a mean of word scores only to within this tolerance."""


def build_pair_data(board: Board, rows: Sequence[Row]) -> dict[str, Any] | None:
    """Return the data for comparing any two of `rows`, or None if there is one row or no word has a score.

    `pairs[a][b - a - 1]` is the difference of rows a < b, its interval and its p, rounded as by `wsibench compare`.
    """
    score = board.score
    word_scores = np.array([list(row.compute_word_scores(score).values()) for row in rows], float)
    if len(rows) < 2 or np.isnan(word_scores).all():
        return None
    totals, parts = [row.get_value(score) or 0.0 for row in rows], [row.get_parts(score) for row in rows]
    intervals = pairwise.compute_pairwise_intervals(score.combine, parts)
    p_values = pairwise.compute_pairwise_p_values(
        score.combine, parts, is_function_of_means=type(board.official_score.combine) is MeanOverWords
    )
    pairs: list[list[Any]] = [[] for _ in rows[1:]]
    for (a, b), interval, p in zip(combinations(range(len(rows)), 2), intervals, p_values, strict=True):
        difference, *bounds = (round(value, 3) + 0.0 for value in (totals[a] - totals[b], *(interval or ())))
        pairs[a].append([difference, bounds or None, p and round(p, 4)])

    def is_weighted_mean(weights: Any) -> bool:
        means = np.ma.average(np.ma.masked_invalid(word_scores), axis=1, weights=weights)
        return bool(np.ma.allclose(means, totals, atol=_MEAN_TOLERANCE))

    if is_weighted_mean(None):
        relation = "is the mean of the word scores"
    elif is_weighted_mean(np.array([weights[:, 0] for _, weights in parts])):
        relation = "is a weighted mean of the word scores, so some words count for more than others"
    else:
        relation = f"is not the mean of the word scores: {_explain_aggregation(board)}"
    return {"pairs": pairs, "aggregation": f"The total {relation}."}


def _explain_aggregation(board: Board) -> str:
    """Return the steps by which the board's score is aggregated over the words."""
    official = board.official_score
    if type(official.combine) is not MeanOverWords:
        return f"{official.name} is computed from all words at once"
    steps = f"{official.name} is first averaged over the words"
    if official.combine.formula:
        steps = f"the components of {official.name} are first averaged over the words, then combined"
    if board.score.name == official.adjusted_name:
        steps += ", and then adjusted for chance, whereas each word is adjusted by its own chance level"
    return steps
