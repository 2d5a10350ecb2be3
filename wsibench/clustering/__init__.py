"""Cluster the instances of a word by their vectors or their pairwise distances."""
