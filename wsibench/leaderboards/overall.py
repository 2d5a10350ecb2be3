"""The overall score of each system: the mean of its ranking scores on several datasets."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.errors import format_truncated_list
from wsibench.io.diagnostics import pluralize
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row
from wsibench.leaderboards.verdict import RankedSystem, format_verdict, get_rank_key
from wsibench.stats import resampling


@dataclass
class Overall:
    """Systems that are all ranked on each of `boards`. There are none if `missing_reason` is set."""

    boards: list[Board]
    rows: dict[str, list[Row]]
    """Each system's row on each board, by label."""
    excluded_boards: Sequence[Board] = ()
    """The boards on which some of the systems are not ranked."""
    missing_reason: str = ""
    """The reason why there is no overall score."""

    @property
    def lower_is_better(self) -> bool:
        return any(board.score.lower_is_better for board in self.boards)

    @property
    def word_count(self) -> int:
        return sum(len(board.words) for board in self.boards)

    @cached_property
    def values(self) -> dict[str, float]:
        """The overall score of each system, best first."""
        means = {
            label: statistics.fmean(row.get_value(b.score) or 0 for b, row in zip(self.boards, rows, strict=True))
            for label, rows in self.rows.items()
        }
        sign = -1 if self.lower_is_better else 1
        return dict(
            sorted(means.items(), key=lambda item: get_rank_key(sign * item[1], self.is_baseline(item[0]), item[0]))
        )

    def is_baseline(self, label: str) -> bool:
        return self.rows[label][0].plan.baseline

    def _get_strata(self, labels: Sequence[str]) -> list[resampling.Stratum]:
        return [
            resampling.Stratum(board.score.combine, [self.rows[name][index].get_parts(board.score) for name in labels])
            for index, board in enumerate(self.boards)
        ]

    @cached_property
    def bootstrap_scores(self) -> dict[str, Array]:
        """Each system's overall score in each resample. A dataset of one word cannot be resampled, which gives NaN."""
        if any(len(board.words) < 2 for board in self.boards) or not self.rows:
            return {label: np.array([np.nan]) for label in self.rows}
        return dict(
            zip(self.rows, resampling.compute_mean_bootstrap_scores(self._get_strata([*self.rows])), strict=True)
        )

    def get_interval(self, label: str) -> tuple[float, float] | None:
        return resampling.compute_percentile_interval(self.bootstrap_scores[label]) if label in self.rows else None

    def compute_p_values(self, reference: str, labels: Sequence[str] = ()) -> dict[str, float | None]:
        """Return the corrected p-value of the difference from `reference`, for `labels` or else for all others."""
        labels = labels or [label for label in self.rows if label != reference]
        strata, are_baselines = self._get_strata([reference, *labels]), list(map(self.is_baseline, labels))
        return dict(zip(labels, resampling.compute_corrected_p_values(strata, are_baselines), strict=True))

    @cached_property
    def p_values(self) -> dict[str, float | None]:
        """The corrected p-value of each other system's difference from the best one."""
        return self.compute_p_values(next(iter(self.values))) if self.rows else {}

    @property
    def verdict(self) -> str:
        if self.missing_reason:
            return f"There is no overall score: {self.missing_reason}."
        ranking = [
            RankedSystem(label, value, self.p_values.get(label), self.is_baseline(label))
            for label, value in self.values.items()
        ]
        return format_verdict(ranking, self.word_count, f" over {pluralize(len(self.boards), 'dataset')}")

    def format_notes(self) -> list[str]:
        """Return a note that names the datasets which the overall score omits, if any."""
        titles = format_truncated_list([board.title for board in self.excluded_boards], 10)
        return [f"The overall score omits {titles}, where not every system is ranked."] if titles else []


def build_overall(boards: Sequence[Board], labels: Sequence[str] = ()) -> Overall:
    """Return the overall scores of the systems in `labels`, over the boards on which all of them are ranked.

    By default, the systems are those that are ranked on every board.
    """
    # The order of the boards determines their resamples, so it must not depend on the user's order.
    boards = sorted(boards, key=lambda board: board.benchmark.signature)
    if not boards:
        return Overall([], {}, missing_reason="no dataset has scores")
    is_selection = bool(labels)
    labels = labels or sorted(set.intersection(*({row.label for row in board.ranked} for board in boards)))
    included = [board for board in boards if {row.label for row in board.ranked}.issuperset(labels)]
    rows = {label: [row for board in included for row in board.ranked if row.label == label] for label in labels}
    if not included:
        return Overall([], {}, missing_reason="no dataset has a rank for every selected system")
    if not rows or (
        not is_selection and _has_only_baselines(rows.values()) and not _has_only_baselines(b.ranked for b in boards)
    ):
        return Overall(
            [], {}, missing_reason="no system is ranked on every dataset. Choose some with --dataset or --rows"
        )
    if missing_reason := _find_incompatibility(included):
        return Overall([], {}, missing_reason=missing_reason)
    return Overall(included, rows, [board for board in boards if board not in included])


def _has_only_baselines(row_lists: Iterable[Sequence[Row]]) -> bool:
    return all(row.plan.baseline for rows in row_lists for row in rows)


def _find_incompatibility(boards: Sequence[Board]) -> str:
    """Return the reason why the mean over `boards` or its test would be invalid, or an empty string."""
    if boards[0].score.descriptive:
        return f"neither direction of {boards[0].score.name} is better"
    for first, second in combinations(boards, 2):
        a, b = first.benchmark, second.benchmark
        is_same_source = a.contexts == b.contexts or (a.name == b.name and not a.is_user_dataset)
        if is_same_source and not set(first.words).isdisjoint(second.words):
            return (
                f"{first.title} and {second.title} are variants of one dataset. Choose one with --dataset (a name or "
                "checksum) or --protocol"
            )
        if first.score.lower_is_better != second.score.lower_is_better:
            return f"{first.score.name} and {second.score.name} have opposite directions. Choose one with --rank-by"
    return ""
