"""The interval and the paired test of `resampling` for all pairs of rows, with the resampling done once per row."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.score import Aggregator, PartArrays
from wsibench.stats import resampling


def compute_pairwise_intervals(aggregator: Aggregator, rows: Sequence[PartArrays]) -> list[tuple[float, float] | None]:
    """Return the 95% interval of a − b for each (a, b) in `combinations(rows, 2)`."""
    has_several_words = len(rows[0][0]) > 1
    return [
        resampling.compute_percentile_interval(a - b) if has_several_words else None
        for a, b in combinations(resampling.compute_bootstrap_scores(aggregator, rows), 2)
    ]


def compute_pairwise_p_values(
    aggregator: Aggregator, rows: Sequence[PartArrays], *, is_function_of_means: bool
) -> list[float | None]:
    """Return the uncorrected p value of each pair in `combinations(rows, 2)`.

    `is_function_of_means` is whether the score depends only on each part's weighted mean over the words. The cost of
    a pair is then independent of the number of words.
    """
    if not is_function_of_means:
        return [
            p for index, row in enumerate(rows) for p in resampling.compute_p_values(aggregator, row, rows[index + 1 :])
        ]
    return list(map(resampling.compute_trial_p_value, _iter_swap_differences(aggregator, rows)))


def _iter_swap_differences(aggregator: Aggregator, rows: Sequence[PartArrays]) -> Iterator[Array]:
    """Yield, for each pair of `rows`, the difference of their scores in each trial of the paired test."""
    terms = np.array([[(values * weights).T, weights.T] for values, weights in rows])
    *shape, word_count = terms.shape
    # One matrix product gives each row's sums over the swapped words, shaped (rows, 2, parts, trials).
    swapped_sums = np.hstack(
        [terms.reshape(-1, word_count) @ swaps.T for swaps in resampling.iter_swaps(word_count, resampling.TRIAL_COUNT)]
    ).reshape(*shape, -1)
    total_sums, unit_weights = terms.sum(-1, keepdims=True), np.ones_like(swapped_sums[0, 0])

    def score_sums(sums: Array) -> Array:
        # The means of a trial have the same score as a single word with those values.
        with np.errstate(invalid="ignore", divide="ignore"):
            return aggregator.score_by_word((sums[0] / sums[1]).T, unit_weights.T)

    for a, b in combinations(range(len(rows)), 2):
        shift = swapped_sums[b] - swapped_sums[a]
        yield score_sums(total_sums[a] + shift) - score_sums(total_sums[b] - shift)
