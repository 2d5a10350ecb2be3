"""Extended B-cubed (Amigó et al. 2009), which compares the sets of labels of each pair of instances."""

from collections.abc import Sequence

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics import hard
from wsibench.metrics.labelling import Labelling, deduplicate_instances
from wsibench.metrics.pairs import iter_agreeing_pairs
from wsibench.metrics.score import Part, Score, WeightedValue
from wsibench.metrics.word import ScoredWord


def _compute_extended_bcubed(word: ScoredWord) -> WeightedValue:
    """Return the harmonic mean of the mean precision and the mean recall of the word's instances.

    Two instances share c clusters and g gold senses. An instance's precision is the mean of min(c, g) / c over the
    instances with c > 0, including itself. Its recall is the mean of min(c, g) / g over those with g > 0.
    """
    if word.has_only_hard_labels():
        value = word.compute_once(hard.compute_bcubed)[0]
    else:
        value = _compute_f_score(word, word.get_identity_permutation())[0]
    return value, word.language_weight


def _compute_chance(word: ScoredWord) -> WeightedValue:
    if word.has_only_hard_labels():
        return word.compute_once(hard.compute_bcubed_chance)[0], word.language_weight
    values = [
        value for batch in word.iter_permutation_batches(fraction=1 / 3) for value in _compute_f_score(word, batch)
    ]
    return float(np.mean(values)), word.language_weight


def _compute_f_score(word: ScoredWord, permutations: Array) -> list[float]:
    """Return the score for each permutation of the predictions."""
    gold_sets, gold_ids, gold_neighbour_counts = word.gold.compute_once(_index_label_sets)
    system_sets, system_ids, system_neighbour_counts = word.system.compute_once(_index_label_sets)
    scores = []
    for permuted_ids in system_ids[permutations]:
        instances, counts = deduplicate_instances(gold_ids, permuted_ids)
        gold_rows, system_rows = gold_ids[instances], permuted_ids[instances]
        precision_sums, recall_sums = np.zeros((2, len(instances)))
        for first, second, (shared_senses, shared_clusters) in iter_agreeing_pairs(
            [gold_sets.take(gold_rows), system_sets.take(system_rows)]
        ):
            overlaps = np.minimum(shared_senses, shared_clusters)
            precision_sums += _sum_over_partners(first, second, overlaps / np.maximum(shared_clusters, 1), counts)
            recall_sums += _sum_over_partners(first, second, overlaps / np.maximum(shared_senses, 1), counts)
        precision = np.average(precision_sums / system_neighbour_counts[system_rows], weights=counts)
        recall = np.average(recall_sums / gold_neighbour_counts[gold_rows], weights=counts)
        scores.append(float(2 * precision * recall / (precision + recall)))
    return scores


def _index_label_sets(labelling: Labelling) -> tuple[Labelling, Array, Array]:
    """Return the distinct label sets, each instance's set, and how many instances share a label with each set."""
    index_by_set: dict[frozenset[str], int] = {}
    ids = np.array([index_by_set.setdefault(labels, len(index_by_set)) for labels in get_label_sets(labelling)])
    label_sets, set_sizes = Labelling([dict.fromkeys(labels, 1.0) for labels in index_by_set]), np.bincount(ids)
    neighbour_counts = np.zeros(len(set_sizes))
    for first, second, (shared_labels,) in iter_agreeing_pairs([label_sets]):
        neighbour_counts += _sum_over_partners(first, second, shared_labels > 0, set_sizes)
    return label_sets, ids, neighbour_counts


def get_label_sets(labelling: Labelling) -> Sequence[frozenset[str]]:
    """Return each instance's labels that have a positive weight. Instances with none share an extra label."""
    return [frozenset([label for label in answer if answer[label] > 0] or [""]) for answer in labelling.answers]


def _sum_over_partners(first: Array, second: Array, values: Array, counts: Array) -> Array:
    """Return the sum of `values` over each item's pairs. A pair is listed once, and an item has `counts` copies."""
    forward = np.bincount(first, values * counts[second], len(counts))
    return forward + np.bincount(second, values * counts[first] * (first != second), len(counts))


EXTENDED_BCUBED = Score(
    "extended_bcubed",
    "xB3",
    "Extended B-cubed F-score, which allows several labels and ignores their weights; a plain mean over words.",
    [Part("extended_bcubed", _compute_extended_bcubed, _compute_chance)],
)
