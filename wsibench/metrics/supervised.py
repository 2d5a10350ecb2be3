"""SemEval-2010's supervised recall (Manandhar et al. 2010), which needs five test folds in addition to the two keys."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.keys import get_top_label
from wsibench.metrics.score import MeanOverWords, Part, Score, WeightedValue, average_weighted_values
from wsibench.metrics.word import ScoredWord

TEST_FOLD_COUNT = 5

Folds = Sequence[Mapping[str, Collection[str]]]
"""For each fold, the ids of each word's test instances. Folds may overlap."""


def _get_raw_weights(word: ScoredWord) -> Array:
    """Return the unscaled weight of each of the system's entries, since the organisers do not scale the weights."""
    return np.fromiter(chain.from_iterable(map(dict.values, word.system.answers)), float)


def _count_correct_mapped(word: ScoredWord, is_test: Array) -> int:
    """Return how many test instances get their gold sense from a mapping that is fitted on the other instances."""
    system, senses, weights = word.system, word.gold.hard_labels, word.compute_once(_get_raw_weights)
    is_test_entry = is_test[system.rows]
    # A cluster that no test instance has does not affect the result, so it needs no row in the mapping.
    test_clusters, clusters = np.unique(system.columns[is_test_entry], return_inverse=True)
    is_training_entry = ~is_test_entry & np.isin(system.columns, test_clusters)
    mapping = np.zeros((len(test_clusters), len(word.gold.labels)))
    np.add.at(
        mapping,
        (test_clusters.searchsorted(system.columns[is_training_entry]), senses[system.rows[is_training_entry]]),
        weights[is_training_entry],
    )
    totals = mapping.sum(1, keepdims=True)
    mapping /= np.where(totals > 0, totals, 1)

    instances, rows = np.unique(system.rows[is_test_entry], return_inverse=True)
    votes = np.zeros((len(instances), mapping.shape[1]))
    np.add.at(votes, rows, weights[is_test_entry, None] * mapping[clusters])
    return int((votes.any(1) & (votes.argmax(1) == senses[instances])).sum())


def _count_correct_unmapped(word: ScoredWord, is_test: Array) -> int:
    pairs = ((word.gold.answers[instance], word.system.answers[instance]) for instance in np.flatnonzero(is_test))
    return sum(get_top_label(prediction) == get_top_label(gold) for gold, prediction in pairs if prediction)


def compute_supervised_recall(word: ScoredWord) -> list[WeightedValue]:
    """Return, for each fold, the fraction of the word's test instances that are correct, weighted by their count."""
    count_correct = _count_correct_mapped if word.mapping else _count_correct_unmapped
    recalls: list[WeightedValue] = []
    for is_test in word.folds:
        test_count = int(is_test.sum())
        recalls.append((count_correct(word, is_test) / max(test_count, 1), test_count))
    return recalls


def _compute_supervised_recall_chance(word: ScoredWord) -> list[WeightedValue]:
    return [
        average_weighted_values(fold)
        for fold in zip(*map(compute_supervised_recall, word.iter_shuffled_words()), strict=True)
    ]


def _make_fold_part(fold_index: int) -> Part:
    return Part(
        f"supervised_recall_{fold_index + 1}",
        lambda word: word.compute_once(compute_supervised_recall)[fold_index],
        lambda word: word.compute_once(_compute_supervised_recall_chance)[fold_index],
    )


def _average_folds(*recalls: Array) -> Array:
    """Return the mean over the folds that have test instances. A single word may have none in some folds."""
    return np.asarray(np.nansum(recalls, 0) / np.isfinite(recalls).sum(0))


SUPERVISED_RECALL = Score(
    "supervised_recall",
    "Sup R",
    "Supervised recall: the fraction of test instances that are correct when the other instances "
    "map clusters to senses.",
    [_make_fold_part(fold_index) for fold_index in range(TEST_FOLD_COUNT)],
    MeanOverWords(_average_folds),
    needs_folds=True,
)
