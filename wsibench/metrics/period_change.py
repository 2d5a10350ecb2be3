"""`period_change_spearman`: SemEval-2027's correlation of the change between each two consecutive periods."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.change import compute_distances
from wsibench.metrics.correlation import RankCorrelation, compute_normalized_ranks
from wsibench.metrics.extended_bcubed import get_label_sets
from wsibench.metrics.labelling import Labelling
from wsibench.metrics.score import Part, PartArrays, Score, VectorPart
from wsibench.metrics.word import ScoredWord

MIN_PERIOD_SIZE = 10
"""A pair of periods counts only if the word has this many instances in each."""


def sort_periods(labels: Iterable[str]) -> list[str]:
    """Sort period labels by their first four-digit number, and then as text. Those without a number are last."""
    return sorted(labels, key=lambda label: (int(year[0]) if (year := re.search(r"\d{4}", label)) else math.inf, label))


def _find_period_pairs(word: ScoredWord) -> list[tuple[Array, Array]]:
    """Return the instance masks of each two consecutive periods of the word that are large enough."""
    masks = [mask for mask in word.groups if mask.any()] if word.language_weight else []
    # As in the organisers' script, the size is a sum of fractions, so ten instances can count as just under 10.
    sizes = [math.fsum(_count_labels(word.gold, mask)) for mask in masks]
    return [
        pair
        for pair, pair_sizes in zip(pairwise(masks), pairwise(sizes), strict=True)
        if min(pair_sizes) >= MIN_PERIOD_SIZE
    ]


def _count_labels(labelling: Labelling, mask: Array) -> Array:
    """Return the fractional count of each label among the instances in `mask`."""
    fractions = labelling.compute_once(_split_evenly)
    return np.bincount(fractions.columns, fractions.weights * mask[fractions.rows])


def _split_evenly(labelling: Labelling) -> Labelling:
    """Return the labelling in which each of an instance's n labels has the weight 1/n."""
    fractions = Labelling([dict.fromkeys(labels, 1.0) for labels in get_label_sets(labelling)])
    fractions.weights = 1 / fractions.lengths[fractions.rows]
    return fractions


def _compute_changes(word: ScoredWord, labelling: Labelling) -> Array:
    """Return the Jensen-Shannon distance of each pair of periods."""
    distances = []
    for pair in word.compute_once(_find_period_pairs):
        counts = np.array([_count_labels(labelling, mask) for mask in pair])
        distances.append(compute_scipy_distance(*(row / math.fsum(row) for row in counts[:, counts.any(0)])))
    return np.array(distances)


def compute_scipy_distance(first: Array, second: Array) -> float:
    """Return SciPy's `jensenshannon` in base 2 to the last bit, but 0 instead of NaN.

    Rounding errors decide the ties of the organisers' correlation. Importing SciPy would double the time of `score`.
    """
    first, second = first / first.sum(), second / second.sum()
    mean = ((first + second) / 2).tolist()
    divergence = sum(
        np.sum(list(map(_compute_relative_entropy, side.tolist(), mean, strict=True))) for side in (first, second)
    )
    return math.sqrt(max(divergence / math.log(2) / 2, 0))


def _compute_relative_entropy(x: float, y: float) -> float:
    if not x:
        return 0.0
    return x * (math.log1p((x - y) / y) if 0.5 < x / y < 2 else math.log(x / y))


def _compute_gold_changes(word: ScoredWord) -> Array:
    return _compute_changes(word, word.gold)


def _compute_system_changes(word: ScoredWord) -> Array:
    return _compute_changes(word, word.system)


def _compute_chance_changes(word: ScoredWord) -> Array:
    """Return the mean distance of each pair of periods over the shuffles."""
    fractions, distances = word.system.compute_once(_split_evenly), []
    label_count = len(fractions.labels)
    for pair in word.compute_once(_find_period_pairs):
        pair_distances = []
        for permutations in word.iter_permutation_batches(2 * len(fractions.rows)):
            cells = (np.arange(len(permutations))[:, None] * label_count + fractions.columns).ravel()
            weights = (mask[permutations][:, fractions.rows] * fractions.weights for mask in pair)
            counts = [np.bincount(cells, period_weights.ravel()).reshape(-1, label_count) for period_weights in weights]
            pair_distances.append(compute_distances(np.stack(counts, axis=-1)))
        distances.append(np.concatenate(pair_distances).mean())
    return np.array(distances)


def _get_language_index(word: ScoredWord) -> int | None:
    return word.language_index if word.language_weight else None


@dataclass(frozen=True)
class PairCorrelation(RankCorrelation):
    """Spearman's correlation over the period pairs of each language, or 0 if undefined, averaged over the languages.

    The columns are a word's language, the gold distance of each of its pairs, and the system's distance of each.
    """

    def __call__(self, values: Array, weights: Array, counts: Array) -> Array:
        scores = super().__call__(values, weights, counts)
        return np.where(counts @ weights.reshape(len(weights), -1)[:, 0] > 0, scores, np.nan)

    def merge_seeds(self, runs: Sequence[PartArrays]) -> PartArrays:
        # Averaging the distances would reduce their noise, so the seeds get a third axis.
        return np.dstack([values for values, _ in runs]), np.dstack([weights for _, weights in runs])

    def _compute_terms(self, values: Array, weights: Array, counts: Array) -> Array:
        """Return each word's contribution to the score, for each row of `counts`, as a mean over the seeds."""
        values, weights = np.atleast_3d(values, weights)
        languages, has_language = values[:, 0, 0], weights[:, 0, 0] > 0
        pair_count, terms, language_counts = values.shape[1] // 2, np.zeros(counts.shape), np.zeros((len(counts), 1))
        for language in np.unique(languages[has_language]):
            is_in_language = has_language & (languages == language)
            language_counts += counts[:, is_in_language].any(1, keepdims=True)
            for seed in range(values.shape[2]):
                words, pairs = np.nonzero(weights[:, 1 : 1 + pair_count, seed] * is_in_language[:, None])
                gold_ranks, system_ranks = (
                    compute_normalized_ranks(values[words, offset + pairs, seed], counts[:, words])
                    for offset in (1, 1 + pair_count)
                )
                np.add.at(terms.T, words, np.nan_to_num(counts[:, words] * gold_ranks * system_ranks).T)
        return np.asarray(terms / (np.maximum(language_counts, 1) * values.shape[2]))


PERIOD_CHANGE_SPEARMAN = Score(
    "period_change_spearman",
    "Periods",
    "Spearman's correlation, over all words' pairs of consecutive periods, of the system's change with the gold's.",
    [
        Part("language_index", _get_language_index, _get_language_index),
        VectorPart("gold_period_change", _compute_gold_changes, _compute_gold_changes),
        VectorPart("system_period_change", _compute_system_changes, _compute_chance_changes),
    ],
    PairCorrelation(),
    needs_periods=True,
)
