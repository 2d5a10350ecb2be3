"""Scores of whether a system ranks the words by their change between two groups as the gold labels do."""

from collections.abc import Mapping

import numpy as np

from wsibench.metrics.change import compute_change
from wsibench.metrics.correlation import RankCorrelation
from wsibench.metrics.labelling import Labelling
from wsibench.metrics.period_change import sort_periods
from wsibench.metrics.score import Part, Score
from wsibench.metrics.word import ScoredWord

Groups = Mapping[str, Mapping[str, int]]
"""The group index of each instance, by word and then by ID. Instances in no group are omitted."""


def index_groups(group_names: Mapping[str, Mapping[str, str]]) -> Groups:
    """Number the groups of some instances: two by name, and more chronologically. Return nothing for one group."""
    names = {name for by_id in group_names.values() for name in by_id.values()}
    if len(names) < 2:
        return {}
    indices = {name: index for index, name in enumerate(sorted(names) if len(names) == 2 else sort_periods(names))}
    return {word: {id: indices[name] for id, name in by_id.items()} for word, by_id in group_names.items()}


def count_groups(groups: Groups | None) -> int:
    return 1 + max((max(by_id.values(), default=-1) for by_id in (groups or {}).values()), default=-1)


def _compute_labelling_change(labelling: Labelling, word: ScoredWord) -> float:
    counts = [np.bincount(labelling.hard_labels[mask], minlength=len(labelling.labels) + 1) for mask in word.groups]
    return compute_change(np.transpose(counts))


def compute_gold_change(word: ScoredWord) -> float:
    """Return the Jensen-Shannon distance between the gold senses of the two groups."""
    return _compute_labelling_change(word.gold, word)


def compute_system_change(word: ScoredWord) -> float:
    """Return the Jensen-Shannon distance between the clusters of the two groups."""
    return _compute_labelling_change(word.system, word)


def _get_vector_distance(word: ScoredWord) -> float | None:
    return word.vector_distances[0] if word.vector_distances else None


def _get_chance_vector_distance(word: ScoredWord) -> float | None:
    return word.vector_distances[1] if word.vector_distances else None


_GOLD_CHANGE = Part("gold_change", compute_gold_change, compute_gold_change)
CHANGE_SPEARMAN = Score(
    "change_spearman",
    "Change",
    "Spearman's correlation, over words, of the system's change between two groups with the gold's change.",
    [_GOLD_CHANGE, Part("system_change", compute_system_change)],
    RankCorrelation(),
    needs_groups=True,
)
CHANGE_APD = Score(
    "change_apd",
    "APD",
    "Spearman's correlation, over words, of the mean cosine distance between two groups' vectors with the gold change.",
    [_GOLD_CHANGE, Part("vector_distance", _get_vector_distance, _get_chance_vector_distance, uses_predictions=False)],
    RankCorrelation(),
    needs_groups=True,
)
