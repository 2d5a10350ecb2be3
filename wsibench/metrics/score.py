"""Score definitions: parts that are measured on each word, and an aggregator over the words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.keys import Weights
from wsibench.metrics.word import ScoredWord

WeightedValue = tuple[float, float]
"""A word's value, and its weight among the words. The weight is 0 where the value is undefined."""
PartArrays = tuple[Array, Array]
"""The values and the weights of a score's parts, each shaped (words, parts)."""


@dataclass(frozen=True)
class Part:
    """A quantity that is measured on each word, and stored for each word.

    Parameters
    ----------
    name
        Its name in the store.
    measure
        A function of a `ScoredWord`. It returns a value, a pair of a value and the word's weight, or None
        where the quantity is undefined.
    chance
        An optional faster way to compute the mean of `measure` over shuffled predictions, such as a closed form.
    uses_predictions
        If False, `measure` depends on something else, so `chance` applies even if all predictions are equal.
    """

    name: str
    measure: Callable[[ScoredWord], float | WeightedValue | None]
    chance: Callable[[ScoredWord], float | WeightedValue | None] | None = None
    uses_predictions: bool = True


@dataclass(frozen=True)
class VectorPart:
    """A `Part` that has several values for each word, in varying number. Each index is stored as a part of its own."""

    name: str
    measure: Callable[[ScoredWord], Array]
    chance: Callable[[ScoredWord], Array]

    def get_column_name(self, index: int) -> str:
        return f"{self.name}.{index}" if index else self.name


class Aggregator:
    """Aggregates the parts of all words into one score."""

    def __call__(self, values: Array, weights: Array, counts: Array) -> Array:
        """Return the score for each row of `counts`, or NaN where it is undefined.

        `values` and `weights` are shaped (words, parts). A row of `counts` contains each word's multiplicity:
        1 for the score itself, and any count in a bootstrap or a paired test.
        """
        raise NotImplementedError

    def merge_seeds(self, runs: Sequence[PartArrays]) -> PartArrays:
        """Return the parts that represent several seeds in a bootstrap or a paired test: each word's mean."""
        values, weights = np.array(runs).swapaxes(0, 1)
        total_weights = weights.sum(0)
        return (values * weights).sum(0) / np.where(total_weights > 0, total_weights, 1), weights.mean(0)

    def score_swaps(self, a: PartArrays, b: PartArrays, swaps: Array) -> tuple[Array, Array]:
        """Return the scores of two systems, for each row of `swaps`. A 1 swaps that word between them."""
        values, weights = np.vstack([a[0], b[0]]), np.vstack([a[1], b[1]])
        return self(values, weights, np.hstack([1 - swaps, swaps])), self(
            values, weights, np.hstack([swaps, 1 - swaps])
        )

    def score_by_word(self, values: Array, weights: Array) -> Array:
        """Return the score of each word alone."""
        unit_counts = np.ones((1, 1))
        return np.array(
            [self(value[None], weight[None], unit_counts)[0] for value, weight in zip(values, weights, strict=True)]
        )


@dataclass(frozen=True)
class MeanOverWords(Aggregator):
    """Take the weighted mean of each part over the words, and then apply `formula` to the means."""

    formula: Callable[..., Array] | None = None
    """It receives one array per part. It may be None for a score with one part."""

    def __call__(self, values: Array, weights: Array, counts: Array) -> Array:
        return self._aggregate_sums(counts @ (values * weights), counts @ weights)

    def score_swaps(self, a: PartArrays, b: PartArrays, swaps: Array) -> tuple[Array, Array]:
        # Sums are linear, so one matrix product gives the amount that is transferred between the systems.
        terms_a, terms_b = (np.hstack([values * weights, weights]) for values, weights in (a, b))
        shift = swaps @ (terms_b - terms_a)
        first, second = (
            self._aggregate_sums(*np.hsplit(sums, 2)) for sums in (terms_a.sum(0) + shift, terms_b.sum(0) - shift)
        )
        return first, second

    def score_by_word(self, values: Array, weights: Array) -> Array:
        return self._aggregate_sums(values * weights, weights)

    def _aggregate_sums(self, totals: Array, weights: Array) -> Array:
        with np.errstate(invalid="ignore", divide="ignore"):
            means = (totals / weights).T
            return np.asarray(self.formula(*means) if self.formula else means[0])


@dataclass(frozen=True)
class AcrossWords(Aggregator):
    """Apply a function to the parts of all words at once, as a correlation over words needs."""

    function: Callable[..., float] | None
    """It receives one array per part, which contains the values of the words on which all parts are defined.

    It is None on a leaderboard whose plugin is not loaded. The stored scores then have no interval and no test.
    """

    def __call__(self, values: Array, weights: Array, counts: Array) -> Array:
        if self.function is None:
            return np.full(len(counts), np.nan)
        results = []
        for row in counts * weights.all(1):
            sample = np.repeat(values, row.astype(int), axis=0)
            results.append(self.function(*sample.T) if len(sample) > 1 else np.nan)
        return np.array(results, float)


@dataclass(frozen=True)
class Score:
    """The definition of a score, with the metadata for the scorer, the leaderboards and the documentation.

    Parameters
    ----------
    name
        Its name in `--metrics` and in JSON.
    column
        Its short title in a table.
    meaning
        One sentence that says what it measures.
    parts
        What is measured on each word.
    combine
        How the words' parts are aggregated into the score of the dataset. The default is the weighted mean of one part.
    lower_is_better
        Whether the best value is 0, and not 1.
    descriptive
        Whether it only describes a key, so that neither direction is better.
    adjusted
        The name of the chance-adjusted version of this score, if it is not `NAME_adjusted`.
    needs_folds
        Whether it reads `ScoredWord.folds`. It is then computed only where there are test folds.
    needs_groups
        Whether it reads `ScoredWord.groups`. It is then computed only on a dataset whose instances form two groups.
    needs_periods
        As `needs_groups`, but for two or more groups, which are in chronological order if there are over two.
    cacheable
        For a plugin's score, whether a stored value may be reused, because it depends only on the two keys, the
        source code and the library versions. Otherwise every command that runs a row computes it again.
    """

    name: str
    column: str
    meaning: str
    parts: Sequence[Part | VectorPart]
    combine: Aggregator = field(default_factory=MeanOverWords)
    lower_is_better: bool = False
    descriptive: bool = False
    adjusted: str = ""
    needs_folds: bool = False
    needs_groups: bool = False
    cacheable: bool = False
    needs_periods: bool = False

    @property
    def adjusted_name(self) -> str:
        return self.adjusted or f"{self.name}_adjusted"

    def accepts_group_count(self, group_count: int) -> bool:
        """Return whether the score can be computed on a dataset with this number of groups."""
        return (group_count == 2 or not self.needs_groups) and (group_count >= 2 or not self.needs_periods)

    def orient_value(self, value: float) -> float:
        """Return a value for which higher is better. It is rounded, so that summation order cannot affect a rank."""
        return round(-value if self.lower_is_better else value, 12)


@dataclass(frozen=True)
class WeightsMeasure:
    """A measure that calls `function(gold, system)` with two lists of each instance's weights."""

    function: Callable[[Sequence[Weights], Sequence[Weights]], Any]

    def __call__(self, word: ScoredWord) -> Any:
        # Pass copies, so that `function` cannot mutate the input of the other scores.
        gold, system = ([dict(answer) for answer in side.answers] for side in (word.gold, word.system))
        return self.function(gold, system)


def to_weighted_value(result: float | WeightedValue | None) -> WeightedValue:
    """Normalise the `result` of a measure to a (value, weight) pair."""
    value, weight = result if isinstance(result, tuple) else (result, 1)
    if value is None or not math.isfinite(float(value)) or not weight:
        return 0.0, 0
    return float(value), weight if isinstance(weight, int) else float(weight)


def average_weighted_values(weighted_values: Sequence[WeightedValue]) -> WeightedValue:
    """Return the weighted mean of the values, with the mean of the weights."""
    values, weights = np.array(weighted_values).T
    return (np.average(values, weights=weights), weights.mean()) if weights.any() else (0.0, 0)
