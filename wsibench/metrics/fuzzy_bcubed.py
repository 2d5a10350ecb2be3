"""SemEval-2013's fuzzy B-cubed (Jurgens and Klapaftis 2013), and its mean with fuzzy NMI.

`pairs.py` defines the *agreement* of two instances under a key. The *partners* of an instance are the other instances
that share a label with it.
"""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.fuzzy_nmi import FUZZY_NMI
from wsibench.metrics.labelling import DEDUPLICATION_THRESHOLD, Labelling, deduplicate_instances
from wsibench.metrics.pairs import iter_agreeing_pairs
from wsibench.metrics.score import MeanOverWords, Part, Score
from wsibench.metrics.word import ScoredWord, cache_by_shape

_QUANTIZATION_LEVELS = 1024
"""The chance level quantises agreements to multiples of 1 / `_QUANTIZATION_LEVELS`."""
_MIN_DENOMINATOR = np.finfo(float).tiny


def _count_partners(side: Labelling) -> Array:
    """Return each instance's number of partners, or 1 if it has none."""

    @cache
    def get_instance_bitset(label: int) -> int:
        """Return the instances that have `label`, as the bits of an integer."""
        has_label = np.zeros(side.size, bool)
        has_label[side.rows[side.columns == label]] = True
        return int.from_bytes(np.packbits(has_label).tobytes())

    @cache
    def count_instances_with_any_label(labels: frozenset[int]) -> int:
        union = 0
        for label in labels:
            union |= get_instance_bitset(label)
        return union.bit_count()

    counts = np.bincount(side.rows, side.label_sizes[side.columns], side.size)  # Exact for single-label instances.
    columns, starts = side.columns.tolist(), side.starts.tolist()
    for instance in np.flatnonzero(side.lengths > 1).tolist():
        counts[instance] = count_instances_with_any_label(frozenset(columns[starts[instance] : starts[instance + 1]]))
    return np.asarray(np.maximum(counts - 1, 1))


def _count_partners_by_side(word: ScoredWord) -> list[Array]:
    """Return the numbers of partners of the gold key's instances, under the gold key and under the system's."""
    _, system = word.compute_once(ScoredWord.build_fuzzy_labellings)
    return [word.gold.compute_once(_count_partners), system.compute_once(_count_partners)[: word.gold.size]]


def _compute_equivalence_classes(side: Labelling) -> Array:
    """Return a class ID for each instance. Instances of one class have equal agreements with all other instances."""
    has_shared_label = np.bincount(side.rows, side.label_sizes[side.columns] > 1, side.size) > 0
    return np.where(has_shared_label, side.answer_ids + 1, 0)


def _iter_pair_blocks(
    sides: Sequence[Labelling], partner_counts: Sequence[Array]
) -> Iterator[tuple[Array, list[Array], list[Array]]]:
    """Yield blocks of the pairs with positive agreement under all `sides`. Equivalent pairs are listed once.

    A block contains each pair's multiplicity and, for each side, its agreement and its weight. The weight is the sum of
    1 / `partner_counts` over the pair's two instances.
    """
    multiplicities, instance_weights = np.ones(sides[0].size), [1 / counts for counts in partner_counts]
    if sides[0].size > DEDUPLICATION_THRESHOLD:
        instances, multiplicities = deduplicate_instances(*map(_compute_equivalence_classes, sides))
        multiplicities, instance_weights = (
            multiplicities.astype(float),
            [weights[instances] for weights in instance_weights],
        )
        # An instance may represent others that share no label with it. Drop singleton labels, or it would match them.
        sides = [side.take(instances).select_labels(side.label_sizes > 1) for side in sides]
    for first, second, agreements in iter_agreeing_pairs(sides):
        pair_counts = multiplicities.take(first) * multiplicities.take(second)
        diagonal = np.flatnonzero(first == second)
        # No instance is paired with itself.
        pair_counts[diagonal] = (pair_counts[diagonal] - multiplicities[first[diagonal]]) / 2
        yield pair_counts, agreements, [weights.take(first) + weights.take(second) for weights in instance_weights]


def _count_others_with_same_label(labels: Array, has_label: Array) -> Array:
    """Return, for each instance, how many others have the same label, or 0 if it has none."""
    sorted_labels = np.sort(labels)
    return np.where(has_label, sorted_labels.searchsorted(labels, "right") - sorted_labels.searchsorted(labels) - 1, 0)


def _compute_hard_bcubed(word: ScoredWord) -> list[float]:
    cells = word.system.hard_labels * len(word.gold.labels) + word.gold.hard_labels
    joint_counts = _count_others_with_same_label(cells, word.system.lengths > 0)
    return [
        float((joint_counts / partner_counts).mean()) for partner_counts in word.compute_once(_count_partners_by_side)
    ]


def _compute_hard_bcubed_chance(word: ScoredWord) -> list[float]:
    same_label_counts = [
        _count_others_with_same_label(side.hard_labels, side.lengths > 0) for side in (word.gold, word.system)
    ]
    sides = zip(same_label_counts, reversed(same_label_counts), word.compute_once(_count_partners_by_side), strict=True)
    return [
        float((counts / partner_counts).mean() * other_counts.mean() / (word.gold.size - 1))
        for counts, other_counts, partner_counts in sides
    ]


@cache_by_shape
def compute_fuzzy_bcubed(word: ScoredWord) -> list[float]:
    """Return the gold side and the system side of fuzzy B-cubed.

    For one side, each instance averages min(gold agreement, system agreement) / (this side's agreement) over its
    partners on this side. The side's value is the mean over the instances.
    """
    if word.has_only_hard_labels():
        return _compute_hard_bcubed(word)
    totals = [0.0, 0.0]
    for pair_counts, agreements, weights in _iter_pair_blocks(
        [word.gold, word.system], word.compute_once(_count_partners_by_side)
    ):
        min_agreements = np.minimum(*agreements) * pair_counts
        for side, agreement in enumerate(agreements):
            totals[side] += float(min_agreements / np.maximum(agreement, _MIN_DENOMINATOR) @ weights[side])
    return [total / word.gold.size for total in totals]


def _compute_histograms(side: Labelling, partner_counts: Array) -> tuple[Array, Array, Array]:
    """Return the quantised agreement levels and, for each, the pair count and the pairs' weight in the side's mean."""
    counts, weights = np.zeros((2, _QUANTIZATION_LEVELS * side.lengths.max() + 1))
    for pair_counts, (agreement,), (weight,) in _iter_pair_blocks([side], [partner_counts]):
        level = np.maximum((agreement * _QUANTIZATION_LEVELS + 0.5).astype(np.intp), agreement > 0)
        np.add.at(counts, level, pair_counts)
        np.add.at(weights, level, pair_counts * weight)
    levels = np.flatnonzero(counts[1:]) + 1
    return levels, counts[levels], weights[levels]


def _compute_gold_histograms(gold: Labelling) -> tuple[Array, Array, Array]:
    return _compute_histograms(gold, gold.compute_once(_count_partners))


@cache_by_shape
def _compute_fuzzy_bcubed_chance(word: ScoredWord) -> list[float]:
    """Return both sides' means over all shuffles, in closed form.

    After a shuffle, the other side's agreement of a pair is that of a random pair. So a pair with agreement `a`
    contributes E[min(a, other)] / a.
    """
    if word.has_only_hard_labels():
        return _compute_hard_bcubed_chance(word)
    size, sides = word.gold.size, (word.gold, word.system)
    if min(side.label_sizes.max(initial=0) for side in sides) < 2:
        return [0.0, 0.0]  # All agreements under that side are 0 for every shuffle.
    gold, system = (
        word.gold.compute_once(_compute_gold_histograms),
        _compute_histograms(word.system, word.compute_once(_count_partners_by_side)[1]),
    )
    values = []
    for (levels, _, weights), (other_levels, counts, _) in ((gold, system), (system, gold)):
        positions = other_levels.searchsorted(levels)  # The number of `other_levels` below each of `levels`.
        count_below, total_below = (
            np.concatenate([[0], terms.cumsum()])[positions] for terms in (counts, counts * other_levels)
        )
        expected = (total_below + levels * (counts.sum() - count_below)) / (size * (size - 1) / 2)
        values.append(float(weights @ (expected / levels)) / size)
    return values


def _make_side_part(name: str, side_index: int) -> Part:
    return Part(
        name,
        lambda word: compute_fuzzy_bcubed(word)[side_index],
        lambda word: _compute_fuzzy_bcubed_chance(word)[side_index],
    )


def _compute_harmonic_mean(a: Array, b: Array) -> Array:
    return np.asarray(2 * a * b / np.maximum(a + b, _MIN_DENOMINATOR))


FUZZY_BCUBED = Score(
    "fuzzy_bcubed",
    "F B3",
    "Fuzzy B-cubed: how well pairs of instances agree under the clusters, given how they agree under the senses.",
    [_make_side_part("fuzzy_bcubed_gold", 0), _make_side_part("fuzzy_bcubed_system", 1)],
    MeanOverWords(_compute_harmonic_mean),
)

FUZZY_AVG = Score(
    "fuzzy_avg",
    "F avg",
    "The geometric mean of fuzzy NMI and fuzzy B-cubed: the usual primary metric of SemEval-2013.",
    [*FUZZY_NMI.parts, *FUZZY_BCUBED.parts],
    MeanOverWords(lambda nmi, gold, system: np.sqrt(nmi * _compute_harmonic_mean(gold, system))),
)
