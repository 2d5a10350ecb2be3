"""Estimate uncertainty by resampling the words of a score's stored parts. Fixed seeds make it reproducible."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.score import Aggregator, PartArrays

ALPHA = 0.05
RESAMPLE_COUNT = 2000
TRIAL_COUNT = 9999
_MAX_BLOCK_CELLS = 2**21
"""Trials are drawn in blocks of about this many (trial, word) cells, to bound the memory use."""


class Stratum(NamedTuple):
    """The parts of several systems on one dataset, whose words are resampled separately from those of others."""

    aggregator: Aggregator
    rows: Sequence[PartArrays]

    @property
    def word_count(self) -> int:
        return len(self.rows[0][0])


def is_significant(p: float | None) -> bool:
    return p is not None and p < ALPHA


def _iter_block_sizes(trial_count: int, word_count: int) -> Iterator[int]:
    block_size = max(1, _MAX_BLOCK_CELLS // word_count)
    return (min(block_size, trial_count - start) for start in range(0, trial_count, block_size))


def _iter_resamples(word_count: int, seed: int) -> Iterator[Array]:
    """Yield how often each word is drawn in each resample."""
    random_state = np.random.RandomState(seed)  # NumPy guarantees that the stream of RandomState is stable.
    for size in _iter_block_sizes(RESAMPLE_COUNT, word_count):
        draws = random_state.randint(word_count, size=(size, word_count)) + word_count * np.arange(size)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)


@lru_cache(maxsize=1)
def _get_cached_resamples(word_count: int, seed: int) -> list[Array]:
    return list(_iter_resamples(word_count, seed))


def compute_bootstrap_scores(aggregator: Aggregator, rows: Sequence[PartArrays], seed: int = 0) -> Array:
    """Return each row's score in each bootstrap resample of the words. All rows get the same resamples."""
    word_count = len(rows[0][0])
    blocks = (
        _get_cached_resamples(word_count, seed)
        if word_count * RESAMPLE_COUNT <= _MAX_BLOCK_CELLS
        else _iter_resamples(word_count, seed)
    )
    return np.hstack([[aggregator(*row, counts) for row in rows] for counts in blocks])


def compute_mean_bootstrap_scores(strata: Sequence[Stratum]) -> Array:
    """Return each row's mean score over `strata` in each resample. The strata are resampled independently."""
    return np.asarray(
        np.mean([compute_bootstrap_scores(*stratum, seed) for seed, stratum in enumerate(strata)], axis=0)
    )


def compute_bootstrap_intervals(
    aggregator: Aggregator, rows: Sequence[PartArrays], baseline: PartArrays | None = None
) -> list[tuple[float, float] | None]:
    """Return the 95% percentile bootstrap interval of each row's score, or of its difference from `baseline`."""
    if not rows or len(rows[0][0]) < 2:
        return [None] * len(rows)
    baseline_scores = 0 if baseline is None else compute_bootstrap_scores(aggregator, [baseline])
    return [
        compute_percentile_interval(values) for values in compute_bootstrap_scores(aggregator, rows) - baseline_scores
    ]


def compute_percentile_interval(values: Array) -> tuple[float, float] | None:
    """Return the interval that contains the central 95% of the finite values."""
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    low, high = np.quantile(values, [ALPHA / 2, 1 - ALPHA / 2])
    return float(low), float(high)


def iter_swaps(word_count: int, trial_count: int) -> Iterator[Array]:
    """Yield masks of the words swapped in each trial. The first swaps none. For few words, enumerate all masks."""
    if word_count < (trial_count + 1).bit_length():
        yield (np.arange(2**word_count)[:, None] >> np.arange(word_count) & 1).astype(float)
        return
    yield np.zeros((1, word_count))
    random_state = np.random.RandomState(0)
    for size in _iter_block_sizes(trial_count, word_count):
        bits = random_state.randint(256, size=(size, (word_count + 7) // 8), dtype=np.uint8)
        yield np.unpackbits(bits, axis=1, count=word_count).astype(float)


def compute_p_values(
    aggregator: Aggregator, first: PartArrays, others: Sequence[PartArrays], trial_count: int = TRIAL_COUNT
) -> list[float | None]:
    """Return the p value of the difference between `first` and each of `others`, on one dataset."""
    return compute_mean_p_values([Stratum(aggregator, [first, *others])], trial_count)


def compute_mean_p_values(strata: Sequence[Stratum], trial_count: int = TRIAL_COUNT) -> list[float | None]:
    """Return the p value of the difference between the first row and each other row, in the mean over `strata`.

    The test is two-sided paired approximate randomisation (Noreen 1989). Ties count, so identical systems give 1.
    """
    if len(strata[0].rows) < 2:
        return []
    *boundaries, word_count = np.cumsum([stratum.word_count for stratum in strata]).tolist()
    blocks = [
        np.mean(list(map(_compute_swapped_differences, strata, np.hsplit(swaps, boundaries), strict=True)), axis=0)
        for swaps in iter_swaps(word_count, trial_count)
    ]
    return list(map(compute_trial_p_value, np.hstack(blocks)))


def compute_trial_p_value(differences: Array) -> float | None:
    """Return the fraction of trials whose difference is at least as large as that of the first, which swaps nothing."""
    observed = abs(differences[0])
    return float(np.mean(~(np.abs(differences) < observed - 1e-12))) if np.isfinite(observed) else None


def _compute_swapped_differences(stratum: Stratum, swaps: Array) -> list[Array]:
    first, *others = stratum.rows
    return [np.subtract(*stratum.aggregator.score_swaps(first, other, swaps)) for other in others]


def compute_corrected_p_values(strata: Sequence[Stratum], are_baselines: Sequence[bool]) -> list[float | None]:
    """Return the p values of `compute_mean_p_values`, after Holm's correction.

    `are_baselines` has a flag for each row but the first. Baselines are added automatically, so they are not in the
    family of hypotheses: they do not affect other rows, and their own p values are uncorrected.
    """
    # There must be enough trials that the minimum p value can be significant after the correction.
    p_values = compute_mean_p_values(strata, max(TRIAL_COUNT, 25 * (are_baselines.count(False) + 1)))
    family = {index: p for index, p in enumerate(p_values) if p is not None and not are_baselines[index]}
    corrected = dict(zip(family, apply_holm_correction(list(family.values())), strict=True))
    return [corrected.get(index, p) for index, p in enumerate(p_values)]


def can_reach_significance(word_count: int, comparison_count: int) -> bool:
    """Return whether the minimum p value for `word_count` words is significant among `comparison_count` tests."""
    return is_significant(max(comparison_count, 1) * 2.0 ** (1 - word_count))


def apply_holm_correction(uncorrected: Sequence[float]) -> list[float]:
    """Return each p value, corrected for the number of comparisons (Holm 1979)."""
    order = np.argsort(uncorrected, kind="stable")
    corrected = np.maximum.accumulate(np.array(uncorrected)[order] * np.arange(len(order), 0, -1))
    return list(np.minimum(corrected, 1)[order.argsort()].tolist())
