"""Compare a word's senses between groups of its occurrences, such as periods, and test the change for significance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.change import compute_change
from wsibench.metrics.period_change import sort_periods
from wsibench.stats.document_counts import DocumentCounts
from wsibench.stats.sense_summary import SenseProportion
lazy from wsibench.stats.permutation import PermutationTest

FALSE_DISCOVERY_RATE = 0.05
MIN_DOCUMENTS = 4
"""A group is tested only if the word occurs in this many of its documents. With fewer, two groups cannot reach 0.05."""
_ISO_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d)?")
_INITIAL_PERMUTATIONS = 1000
_INITIAL_EXCEEDANCES = 50


@dataclass
class SenseChange:
    """How much the proportions of a word's senses differ between its groups."""

    distance: float
    """The Jensen-Shannon distance between the groups: 0 for equal proportions, and 1 for no sense in common."""
    chance: float | None = None
    """The mean distance when whole documents are assigned to the groups at random. It is None if `p` is."""
    p: float | None = None
    """The p value of that permutation test, or None if fewer than two groups have enough documents."""
    is_clear: bool = False
    """Whether the change is significant, after the correction for the number of tested words."""
    untested_groups: tuple[str, ...] = ()
    """The groups with too few documents. If there is a `p`, these are excluded from `distance` too."""
    _test: PermutationTest | None = field(default=None, repr=False, compare=False)
    """It is kept until `mark_significant`, which may need more permutations."""

    @property
    def excess_distance(self) -> float:
        """The distance minus its chance level."""
        return self.distance - (self.chance or 0)


@dataclass
class PeriodChange:
    """The change between two consecutive periods in which a word occurs."""

    from_period: str
    to_period: str
    change: SenseChange


def compare_groups(
    senses: Array, groups: Array, documents: Array, group_names: Sequence[str]
) -> tuple[dict[int, dict[str, SenseProportion]], SenseChange | None]:
    """Return the proportions by sense and group name, and the word's change if it occurs in several groups.

    Parameters
    ----------
    senses, groups, documents : array of int
        The sense, the index in `group_names` and the document of each occurrence.
    """
    if not len(senses):
        return {}, None
    (sense_ids, senses), (group_ids, groups) = (np.unique(ids, return_inverse=True) for ids in (senses, groups))
    names = [group_names[index] for index in group_ids]
    counts = DocumentCounts.from_occurrences(senses, groups, documents)
    intervals = np.stack(counts.compute_proportion_intervals(), axis=-1).tolist()
    proportions = {
        sense: {
            name: SenseProportion(int(counts.table[row, column]), *intervals[row][column])
            for column, name in enumerate(names)
        }
        for row, sense in enumerate(sense_ids.tolist())
    }
    return proportions, _test_change(counts, senses, groups, documents, names) if len(names) > 1 else None


def compare_periods(senses: Array, groups: Array, documents: Array, group_names: Sequence[str]) -> list[PeriodChange]:
    """Test each two consecutive periods, if the groups are three or more periods. See `compare_groups`."""
    rows_by_period = [(name, np.flatnonzero(groups == index)) for name, index in _order_periods(tuple(group_names))]
    changes = []
    for (from_period, first), (to_period, second) in pairwise(item for item in rows_by_period if len(item[1])):
        rows, pair_groups = np.concatenate([first, second]), np.repeat([0, 1], [len(first), len(second)])
        occurrences = np.unique(senses[rows], return_inverse=True)[1], pair_groups, documents[rows]
        change = _test_change(DocumentCounts.from_occurrences(*occurrences), *occurrences, [from_period, to_period])
        changes.append(PeriodChange(from_period, to_period, change))
    return changes


@lru_cache(maxsize=1)
def _order_periods(group_names: tuple[str, ...]) -> list[tuple[str, int]]:
    """Return each group's name and index in chronological order, or nothing unless they are three or more periods.

    Groups are periods if their names are all integers, all dates such as `2020-03`, or all contain different years.
    """
    indices = {name: index for index, name in enumerate(group_names) if name}
    if all(map(str.isdecimal, indices)):
        names = sorted(indices, key=int)
    else:
        names = sort_periods(indices)
        years = [match[0] for name in names if (match := re.search(r"\d{4}", name))]
        if len(set(years)) < len(names) and not all(map(_ISO_DATE.fullmatch, names)):
            return []
    return [(name, indices[name]) for name in names] if len(names) > 2 else []


def _test_change(
    counts: DocumentCounts, senses: Array, groups: Array, documents: Array, names: Sequence[str]
) -> SenseChange:
    """`counts` summarises the three arrays, whose senses and groups are numbered without gaps."""
    is_testable = np.bincount(counts.groups) >= MIN_DOCUMENTS
    untested_groups = tuple(name for name, testable in zip(names, is_testable, strict=True) if not testable)
    if is_testable.sum() < 2:
        return SenseChange(compute_change(counts.table), untested_groups=untested_groups)
    if untested_groups:
        mask = is_testable[groups]
        counts = DocumentCounts.from_occurrences(senses[mask], is_testable.cumsum()[groups[mask]] - 1, documents[mask])
    test = PermutationTest(counts)
    test.extend(_INITIAL_PERMUTATIONS, _INITIAL_EXCEEDANCES)
    extensible_test = test if test.is_resolution_limited else None
    return SenseChange(
        compute_change(counts.table), test.mean_distance, test.p, False, untested_groups, extensible_test
    )


def mark_significant(changes: Sequence[SenseChange]) -> None:
    """Set `is_clear` by the Benjamini-Hochberg procedure, at `FALSE_DISCOVERY_RATE`.

    The more words are tested, the smaller the p value that the procedure needs. A test is therefore extended until
    its word is significant or its p value is no longer limited by the number of permutations.
    """
    while True:
        p_values = sorted(result.p for result in changes if result.p is not None)
        passing = [p for rank, p in enumerate(p_values, 1) if p <= FALSE_DISCOVERY_RATE * rank / len(p_values)]
        threshold, was_extended = max(passing, default=-1), False
        for result in changes:
            result.is_clear = result.p is not None and result.p <= threshold
            if (test := result._test) and not result.is_clear and test.is_resolution_limited:
                test.extend(2 * test.permutation_count)
                result.p, was_extended = test.p, True
        if not was_extended:
            break
    for result in changes:
        result._test = None
