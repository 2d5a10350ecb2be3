"""The scores of a hard clustering. Each instance is assigned its highest-weighted label, in both keys.

In the formulas, n is the word's number of instances, and n(c, s) the number that have cluster c and gold sense s.
Unpredicted instances form one extra cluster.
"""

import math
from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from wsibench.compute.arrays import Array
from wsibench.metrics.contingency import (
    Contingency,
    compute_adjusted_rand_index,
    compute_expected_mutual_information,
    compute_expected_shared_pairs,
    count_pairs,
    renumber_labels,
)
from wsibench.metrics.score import MeanOverWords, Part, Score, WeightedValue
from wsibench.metrics.word import ScoredWord, cache_by_shape


@cache_by_shape
def _build_table(word: ScoredWord) -> Contingency:
    return Contingency(word.gold.hard_labels, word.system.hard_labels, word.get_identity_permutation())


def _build_shuffled_tables(word: ScoredWord) -> list[Contingency]:
    return [
        Contingency(word.gold.hard_labels, word.system.hard_labels, orders)
        for orders in word.iter_permutation_batches()
    ]


def _compute_accuracies(table: Contingency) -> Array:
    max_counts = np.zeros((table.table_count, len(table.cluster_sizes)))
    np.maximum.at(max_counts, (table.table, table.cluster), table.count)
    return np.asarray(max_counts.sum(1) / table.size)


@cache_by_shape
def compute_accuracy(word: ScoredWord) -> float:
    """Return the sum over clusters c of the largest n(c, s), divided by n (Neill 2002)."""
    return float(_compute_accuracies(_build_table(word))[0])


def _compute_accuracy_chance(word: ScoredWord) -> float:
    return float(
        np.concatenate([_compute_accuracies(table) for table in word.compute_once(_build_shuffled_tables)]).mean()
    )


ACCURACY = Score(
    "accuracy",
    "Acc",
    "The fraction of instances that are correct when each cluster is mapped to its most frequent sense.",
    [Part("accuracy", compute_accuracy, _compute_accuracy_chance)],
)


@cache_by_shape
def compute_accuracy_one_to_one(word: ScoredWord) -> float:
    """Return the largest sum of n(c, s) over pairs that share no cluster and no sense, divided by n."""
    table = _build_table(word)
    # Of the clusters that contain a single sense, only the largest for each sense can be assigned. Dropping the
    # others keeps the matrix small for a key that has a cluster for each instance.
    is_pure = table.count == table.cluster_sizes[table.cluster]
    rows = np.where(is_pure, len(table.cluster_sizes) + table.sense, table.cluster)
    rows, _ = renumber_labels(rows)
    matrix = np.zeros((rows.max() + 1, len(table.sense_sizes)))
    np.maximum.at(matrix, (rows, table.sense), table.count)
    return float(matrix[linear_sum_assignment(matrix, maximize=True)].sum() / table.size)


ACCURACY_ONE_TO_ONE = Score(
    "accuracy_one_to_one",
    "Acc 1:1",
    "The fraction of instances that are correct under the best one-to-one assignment of clusters to senses.",
    [Part("accuracy_one_to_one", compute_accuracy_one_to_one)],
)


@cache_by_shape
def _compute_information(word: ScoredWord) -> float:
    """Return the mutual information I = H(sense) + H(cluster) − H(sense, cluster), in bits."""
    table = _build_table(word)
    information = table.sense_entropy + table.cluster_entropy - table.joint_entropy
    return min(max(information, 0.0), table.sense_entropy)


@cache_by_shape
def _compute_information_chance(word: ScoredWord) -> float:
    table = _build_table(word)
    if table.is_permutation_invariant:
        return _compute_information(word)
    return compute_expected_mutual_information(table.cluster_sizes, table.sense_sizes)


def _make_information_part(name: str, formula: Callable[[Contingency, float], float | WeightedValue | None]) -> Part:
    """Return a part that is linear in the mutual information, so that its chance level has a closed form."""
    return Part(
        name,
        lambda word: formula(_build_table(word), _compute_information(word)),
        lambda word: formula(_build_table(word), _compute_information_chance(word)),
    )


def compute_conditional_entropy(table: Contingency, information: float) -> float:
    """Return H(sense | cluster) = H(sense) − I, in bits."""
    return table.sense_entropy - information


CONDITIONAL_ENTROPY = Score(
    "conditional_entropy",
    "H(s|c)",
    "The uncertainty about the sense that is left once the cluster is known, in bits.",
    [_make_information_part("conditional_entropy", compute_conditional_entropy)],
    lower_is_better=True,
)


def compute_entropy_reduction(table: Contingency, information: float) -> float | None:
    """Return I / H(sense) (Neill 2002). It is undefined for a word that has one sense."""
    return information / table.sense_entropy if len(table.sense_sizes) > 1 else None


ENTROPY_REDUCTION = Score(
    "entropy_reduction",
    "ER",
    "The fraction of the uncertainty about the sense that the cluster removes.",
    [_make_information_part("entropy_reduction", compute_entropy_reduction)],
)


def compute_entropy_reduction_adjusted(word: ScoredWord) -> float | None:
    """Return (I − E[I]) / (H(sense) − E[I]), where E[I] is the mean of I over all shuffles."""
    table = _build_table(word)
    if len(table.sense_sizes) == 1:
        return None
    if table.is_permutation_invariant:
        return 0.0
    chance_information = _compute_information_chance(word)
    return (_compute_information(word) - chance_information) / (table.sense_entropy - chance_information)


ENTROPY_REDUCTION_ADJUSTED = Score(
    "entropy_reduction_adjusted",
    "adj ER",
    "The entropy reduction of each word above its chance level, which is 0 for predictions that ignore the text.",
    [Part("entropy_reduction_adjusted", compute_entropy_reduction_adjusted)],
    adjusted="entropy_reduction_adjusted",
)


def compute_neill_significance(word: ScoredWord) -> float | None:
    """Return 1 if the entropy reduction exceeds (clusters − 1) / n, and else 0 (Neill 2002)."""
    table = _build_table(word)
    reduction = compute_entropy_reduction(table, _compute_information(word))
    if reduction is None:
        return None
    return float(reduction > (len(table.cluster_sizes) - 1) / table.size + 1e-12)


NEILL_SIGNIFICANT = Score(
    "neill_significant",
    "Signif",
    "The fraction of words whose entropy reduction passes Neill's criterion.",
    [Part("neill_significant", compute_neill_significance)],
)


def compute_v_measure(table: Contingency, information: float) -> WeightedValue:
    """Return 2 I / (H(sense) + H(cluster)), or 1 if both are 0, with weight n (Rosenberg and Hirschberg 2007)."""
    entropy_sum = table.sense_entropy + table.cluster_entropy
    return 2 * information / entropy_sum if entropy_sum else 1.0, table.size


V_MEASURE = Score(
    "v_measure",
    "V-M",
    "V-measure: the harmonic mean of the clusters' homogeneity and completeness.",
    [_make_information_part("v_measure", compute_v_measure)],
)


def _compute_paired_f_from_table(table: Contingency, shared_pairs: float) -> WeightedValue:
    pair_count = sum(count_pairs(sizes) + int((sizes == 1).sum()) for sizes in (table.cluster_sizes, table.sense_sizes))
    return 2 * shared_pairs / pair_count, table.size


@cache_by_shape
def compute_paired_f(word: ScoredWord) -> WeightedValue:
    """Return 2 · shared pairs / (pairs within a cluster + pairs within a sense), with weight n.

    As in the SemEval-2010 scorer, a singleton counts as one pair. That pair is shared only if the instance is a
    singleton in both keys.
    """
    table = _build_table(word)
    is_shared_singleton = (table.cluster_sizes[table.cluster] == 1) & (table.sense_sizes[table.sense] == 1)
    return _compute_paired_f_from_table(table, count_pairs(table.count) + int(is_shared_singleton.sum()))


@cache_by_shape
def _compute_paired_f_chance(word: ScoredWord) -> WeightedValue:
    table = _build_table(word)
    expected_shared_singletons = (table.cluster_sizes == 1).sum() * (table.sense_sizes == 1).sum() / table.size
    return _compute_paired_f_from_table(
        table, compute_expected_shared_pairs(table.cluster_sizes, table.sense_sizes) + expected_shared_singletons
    )


PAIRED_F = Score(
    "paired_f",
    "Pair F",
    "Paired F-score: how well the pairs within a cluster match the pairs within a sense.",
    [Part("paired_f", compute_paired_f, _compute_paired_f_chance)],
)

HARD_AVG = Score(
    "hard_avg",
    "H avg",
    "The geometric mean of V-measure and paired F-score: the usual primary metric of SemEval-2010.",
    [*V_MEASURE.parts, *PAIRED_F.parts],
    MeanOverWords(lambda v_measure, paired_f: np.sqrt(v_measure * paired_f)),
)


def _compute_ari_from_table(table: Contingency, shared_pairs: float) -> WeightedValue:
    ari = compute_adjusted_rand_index(shared_pairs, table.cluster_sizes, table.sense_sizes)
    return 1.0 if math.isnan(ari) else ari, table.size


@cache_by_shape
def compute_ari(word: ScoredWord) -> WeightedValue:
    """Return (shared − E[shared]) / (mean of the two sides' pairs − E[shared]), with weight n.

    Shared pairs are within both a cluster and a sense (Hubert and Arabie 1985). Two equal clusterings score 1,
    even if both have one cluster.
    """
    table = _build_table(word)
    return _compute_ari_from_table(table, count_pairs(table.count))


@cache_by_shape
def _compute_ari_chance(word: ScoredWord) -> WeightedValue:
    table = _build_table(word)
    return _compute_ari_from_table(table, compute_expected_shared_pairs(table.cluster_sizes, table.sense_sizes))


ARI = Score(
    "ari",
    "ARI",
    "Adjusted Rand index: agreement on pairs of instances above chance. One cluster for one sense scores 1.",
    [Part("ari", compute_ari, _compute_ari_chance)],
)


def _compute_bcubed_by_table(table: Contingency) -> Array:
    squares = table.count**2 / table.size
    precision = np.bincount(table.table, squares / table.cluster_sizes[table.cluster])
    recall = np.bincount(table.table, squares / table.sense_sizes[table.sense])
    return np.asarray(2 * precision * recall / (precision + recall))


@cache_by_shape
def compute_bcubed(word: ScoredWord) -> WeightedValue:
    """Return the harmonic mean of precision and recall, with weight n (Bagga and Baldwin 1998).

    Precision is the sum of n(c, s)² / n(c), divided by n. Recall is the sum of n(c, s)² / n(s), divided by n.
    """
    return float(_compute_bcubed_by_table(_build_table(word))[0]), word.gold.size


def compute_bcubed_chance(word: ScoredWord) -> WeightedValue:
    if _build_table(word).is_permutation_invariant:
        return compute_bcubed(word)
    values = np.concatenate([_compute_bcubed_by_table(table) for table in word.compute_once(_build_shuffled_tables)])
    return float(values.mean()), word.gold.size


BCUBED = Score(
    "bcubed",
    "B3",
    "B-cubed F-score: for each instance, how well its cluster matches its sense.",
    [Part("bcubed", compute_bcubed, compute_bcubed_chance)],
)
