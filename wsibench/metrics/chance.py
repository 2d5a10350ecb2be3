"""The chance level of a key for any score, and the score adjusted for it.

The chance level is the score of the key after its predictions are randomly permuted among the gold instances of each
word. This preserves the clusters, their sizes and their weights, and removes only their dependence on the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.score import (
    Aggregator,
    Part,
    PartArrays,
    Score,
    VectorPart,
    WeightedValue,
    average_weighted_values,
    to_weighted_value,
)
from wsibench.metrics.word import ScoredWord


def make_chance_score(score: Score) -> Score:
    """Return `NAME_chance`: each part is averaged over the shuffles, and the words are aggregated as in `score`."""
    return replace(
        score,
        name=f"{score.name}_chance",
        column=f"{score.column} chance",
        meaning=f"The {score.name} of the same predictions when they are shuffled among each word's instances.",
        parts=list(map(_make_chance_part, score.parts)),
        descriptive=True,
    )


def _make_chance_part(part: Part | VectorPart) -> Part | VectorPart:
    if isinstance(part, Part):
        return Part(f"{part.name}_chance", _ChanceMeasure(part))

    def measure_chance(word: ScoredWord) -> Array:
        is_constant = word.compute_once(_has_constant_predictions)
        return word.compute_once(part.measure if is_constant else part.chance)

    return VectorPart(f"{part.name}_chance", measure_chance, measure_chance)


def make_adjusted_score(score: Score) -> Score:
    """Return `NAME_adjusted`: (score − chance) / (best − chance), or 0 where the chance level is the best value."""
    best_value = 0 if score.lower_is_better else 1
    return Score(
        f"{score.name}_adjusted",
        f"adj {score.column}",
        f"({score.name} − chance) / ({best_value} − chance), which is 0 for predictions that ignore the text.",
        [*score.parts, *make_chance_score(score).parts],
        _AdjustedAggregator(score.combine, best_value),
        needs_folds=score.needs_folds,
        needs_groups=score.needs_groups,
        needs_periods=score.needs_periods,
    )


@dataclass(frozen=True)
class _AdjustedAggregator(Aggregator):
    """The first half of the parts are those of the score, and the second half are their chance levels."""

    combine: Aggregator
    best: float

    def __call__(self, values: Array, weights: Array, counts: Array) -> Array:
        return self._adjust(*(self.combine(*half, counts) for half in _split_halves(values, weights)))

    def merge_seeds(self, runs: Sequence[PartArrays]) -> PartArrays:
        scores, chances = map(self.combine.merge_seeds, zip(*(_split_halves(*run) for run in runs), strict=True))
        return np.hstack([scores[0], chances[0]]), np.hstack([scores[1], chances[1]])

    def score_swaps(self, a: PartArrays, b: PartArrays, swaps: Array) -> tuple[Array, Array]:
        scores, chances = (
            self.combine.score_swaps(*pair, swaps) for pair in zip(_split_halves(*a), _split_halves(*b), strict=True)
        )
        return self._adjust(scores[0], chances[0]), self._adjust(scores[1], chances[1])

    def score_by_word(self, values: Array, weights: Array) -> Array:
        return self._adjust(*(self.combine.score_by_word(*half) for half in _split_halves(values, weights)))

    def _adjust(self, score: Array, chance: Array) -> Array:
        denominator = self.best - chance
        is_degenerate = np.abs(denominator) < 1e-9
        return np.where(is_degenerate, 0, (score - chance) / np.where(is_degenerate, 1, denominator))


def _split_halves(values: Array, weights: Array) -> list[PartArrays]:
    return list(zip(np.hsplit(values, 2), np.hsplit(weights, 2), strict=True))


@dataclass(frozen=True)
class _ChanceMeasure:
    part: Part

    def __call__(self, word: ScoredWord) -> WeightedValue:
        if self.part.uses_predictions and word.compute_once(_has_constant_predictions):
            return to_weighted_value(word.compute_once(self.part.measure))
        if self.part.chance:
            return to_weighted_value(self.part.chance(word))
        return average_weighted_values(
            [to_weighted_value(self.part.measure(shuffled)) for shuffled in word.iter_shuffled_words()]
        )


def _has_constant_predictions(word: ScoredWord) -> bool:
    """Return whether all predictions are equal, in which case the word's score is exactly its chance level."""
    predictions = word.system.answers
    return all(prediction == predictions[0] for prediction in predictions)
