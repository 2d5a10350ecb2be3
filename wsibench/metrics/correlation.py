"""Spearman's correlation over words, as an aggregator of a score's parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.score import Aggregator, PartArrays


@dataclass(frozen=True)
class RankCorrelation(Aggregator):
    """Spearman's correlation between two parts. Given a pair of parts for each seed, it is the mean over the seeds."""

    def __call__(self, values: Array, weights: Array, counts: Array) -> Array:
        return np.asarray(self._compute_terms(values, weights, counts).sum(1))

    def merge_seeds(self, runs: Sequence[PartArrays]) -> PartArrays:
        # Averaging the values over seeds would reduce their noise, and so overestimate the correlation.
        return np.hstack([values for values, _ in runs]), np.hstack([weights for _, weights in runs])

    def score_swaps(self, a: PartArrays, b: PartArrays, swaps: Array) -> tuple[Array, Array]:
        # Two systems may use different scales, so a word's correlation term is swapped instead of its value.
        terms_a, terms_b = (self._compute_terms(*parts, np.ones((1, len(parts[0]))))[0] for parts in (a, b))
        shift = swaps @ (terms_b - terms_a)
        return terms_a.sum() + shift, terms_b.sum() - shift

    def score_by_word(self, values: Array, weights: Array) -> Array:
        return np.full(len(values), np.nan)

    def _compute_terms(self, values: Array, weights: Array, counts: Array) -> Array:
        """Return each word's contribution to the correlation, for each row of `counts`."""
        # The store rounds to seven decimals, and the ties must be the same before and after storage.
        terms, values = [], values.round(7)
        for column in range(0, values.shape[1], 2):
            valid_counts = counts * weights[:, column : column + 2].all(1)
            terms.append(
                valid_counts
                * compute_normalized_ranks(values[:, column], valid_counts)
                * compute_normalized_ranks(values[:, column + 1], valid_counts)
            )
        return np.asarray(np.mean(terms, axis=0))


def compute_normalized_ranks(values: Array, counts: Array) -> Array:
    """Return the words' ranks, centred and L2-normalised. Ties have equal ranks. All are NaN if all values tie."""
    order = values.argsort()
    cumulative_counts = np.pad(counts[:, order].cumsum(1), ((0, 0), (1, 0)))
    left, right = values[order].searchsorted(values, "left"), values[order].searchsorted(values, "right")
    centred = cumulative_counts[:, left] + cumulative_counts[:, right] - cumulative_counts[:, -1:]
    norm = np.sqrt((counts * centred**2).sum(1, keepdims=True))
    return np.asarray(centred / np.where(norm > 0, norm, np.nan))
