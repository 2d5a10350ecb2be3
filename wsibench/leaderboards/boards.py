"""A board: the ranked rows of one signature."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.datasets.suite import TEST_SUITE, TEST_SUITE_NAME
from wsibench.errors import InputError, make_unknown_choice_error, require
from wsibench.leaderboards.agreements import Agreements
from wsibench.leaderboards.grouping import group_rows
from wsibench.leaderboards.rows import Row, compute_row_p_values
from wsibench.leaderboards.verdict import RankedSystem, format_verdict, get_rank_key
from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.change_score import CHANGE_SPEARMAN
from wsibench.metrics.period_change import PERIOD_CHANGE_SPEARMAN
from wsibench.metrics.score import AcrossWords, Aggregator, MeanOverWords, Part, Score
from wsibench.stats import resampling
from wsibench.store.records import Benchmark, PluginScore, Record
from wsibench.store.repository import Store
from wsibench.text.names import split_language, split_name

_POS_NAMES = {"n": "nouns", "v": "verbs", "j": "adjectives", "r": "adverbs", "": "any"}
_ROUNDING_TOLERANCE = 1e-6
"""Stored parts are rounded, so a score counts as above its chance level only by more than this."""


@dataclass(eq=False)
class Board:
    benchmark: Benchmark
    score: Score
    """The score that the rows are ranked by."""
    rows: list[Row]
    """The finished rows, in the order of `selected_labels` if it is set, or else with ranked rows first, best first."""
    failed: list[Row]
    catalog: MetricCatalog
    store: Store
    selected_labels: Sequence[str] = ()
    """The labels of the rows that the user selected, in the user's order. Some may be missing from the board."""
    display_name: str = ""
    """The user's alias for the dataset."""
    supervision: Sequence[str] = ()
    """If set, the board has only the baselines and the rows with one of these kinds of supervision."""

    @property
    def title(self) -> str:
        return self.display_name or self.benchmark.title

    @property
    def words(self) -> list[str]:
        return next((row.measurements[0].words for row in self.rows if row.measurements), [])

    @property
    def is_unlabelled(self) -> bool:
        """Whether runs have finished on a dataset that has no gold labels."""
        return bool(self.rows) and not self.words

    @cached_property
    def agreements(self) -> Agreements:
        """The agreement between the runs. Computing it reads their stored predictions."""
        return Agreements(self.rows, self.store)

    @property
    def change_score(self) -> Score:
        """The one of the two scores of change that the board shows by default."""
        return PERIOD_CHANGE_SPEARMAN if PERIOD_CHANGE_SPEARMAN.name in self.benchmark.scores else CHANGE_SPEARMAN

    @cached_property
    def language_masks(self) -> dict[str, Array]:
        """The words of each language, if the dataset has several."""
        codes = np.array([split_language(word)[1].upper() for word in self.words])
        masks = {str(code): codes == code for code in np.unique(codes)}
        return masks if len(masks) > 1 and "" not in masks else {}

    @cached_property
    def change_intervals(self) -> dict[Row, tuple[float, float] | None]:
        """The 95% interval of `change_score`, for each row that has that score."""
        score = self.change_score
        parts = {row: row.get_parts(score) for row in self.rows if row.get_value(score) is not None}
        return dict(
            zip(parts, resampling.compute_bootstrap_intervals(score.combine, list(parts.values())), strict=True)
        )

    @cached_property
    def scored(self) -> list[Row]:
        """The rows that have the ranking score, including those whose coverage is too low for a rank."""
        return [row for row in self.rows if row.get_value(self.score) is not None]

    @property
    def ranked(self) -> list[Row]:
        return sorted((row for row in self.rows if row.rank), key=lambda row: row.rank or 0)

    @property
    def verdict(self) -> str:
        """The sentence that names the best row, and says whether its lead is significant."""
        ranking = [RankedSystem(r.label, r.get_value(self.score) or 0, r.p, r.plan.baseline) for r in self.ranked]
        return format_verdict(ranking, len(self.words)) if ranking and not self.score.descriptive else ""

    @property
    def official_score(self) -> Score:
        """The ranking score before it is adjusted for chance."""
        return self.catalog[self.catalog.get_base_name(self.score.name)]

    def has_score(self, name: str) -> bool:
        """Return whether any row has the score."""
        return name in self.catalog and any(row.get_value(self.catalog[name]) is not None for row in self.rows)

    def require_score(self, name: str) -> Score:
        """Return the score `name`. Raise `InputError` with a suggested fix if the results need rescoring for it."""
        score, official = self.catalog[name], self.catalog.get_base_name(name)
        if (
            (score.needs_groups or score.needs_periods)
            and self.words
            and not any(r.result.groups_hash for row in self.rows for r in row.records)
        ):
            raise InputError(
                f"the results on {self.benchmark.title} have no {name}, which needs a dataset with two groups. "
                "Choose one with --dataset, or add the score to earlier results with: wsibench rescore"
            )
        if (
            name != official
            and self.has_score(official)
            and not self.has_score(f"{official}_chance")
            and not self.has_score(name)
        ):
            raise InputError(
                f"the results on {self.benchmark.title} have no chance level for {official}. "
                f"Add it from the stored predictions with: wsibench rescore 'chance=[{official}]'"
            )
        return score

    def is_at_chance(self, row: Row, score: Score) -> bool:
        """Return whether the row's score is known to be no better than its own chance level."""
        value, official = row.get_value(score), self.catalog.get_base_name(score.name)
        if value is None or score.descriptive:
            return False
        if official != score.name:
            return value <= _ROUNDING_TOLERANCE
        chance = row.get_value(self.catalog[f"{official}_chance"])
        return chance is not None and score.orient_value(value - chance) <= _ROUNDING_TOLERANCE

    def is_tied_with_best(self, row: Row) -> bool:
        """Return whether `row` is not significantly different from the best row in the paired test."""
        return row.p is not None and not resampling.is_significant(row.p)

    def compute_language_scores(self, row: Row) -> dict[str, dict[str, float | None]]:
        """Return the official score and the dataset's other scores in each language, if it has several."""
        names = [self.official_score.name, *self.benchmark.scores] if self.language_masks else []
        scores = [self.catalog[name] for name in dict.fromkeys(names) if name in self.catalog]
        return {
            s.name: row.compute_group_scores(s, self.language_masks) for s in scores if row.get_value(s) is not None
        }

    def compute_breakdown(self, by: str) -> dict[Row, dict[str, float | None]]:
        """Return each row's ranking score for each `word`, or for each `pos`."""
        if by == "word":
            return {row: row.compute_word_scores(self.score) for row in self.scored}
        tags = np.array([split_name(word)[1] or self.benchmark.pos for word in self.words])
        groups = {name: tags == tag for tag, name in _POS_NAMES.items() if tag in tags}
        return {row: row.compute_group_scores(self.score, groups) for row in self.scored}


def load_boards(
    store: Store,
    dataset: str | None = None,
    *,
    rank_by: str | None = None,
    protocol: str | None = None,
    checksums: Iterable[str] = ("",),
    plugins: Callable[[], MetricCatalog] = MetricCatalog,
) -> list[Board]:
    """Return one board for each signature in the store.

    `dataset` is a name, a name and a variant, a file name, or a checksum prefix. `plugins` returns the scores of the
    available plugins. It is called only for a stored score that has a custom aggregation over words.
    """
    return [
        build_board(records, rank_by, store, plugins)
        for records in load_records_by_board(store, dataset, protocol, checksums)
    ]


def make_unique_titles(boards: Sequence[Board]) -> list[str]:
    """Return the title of each board, with a numeric suffix if several boards have that title."""
    counts = Counter(board.title for board in boards)
    return [
        board.title + (f" ({position})" if counts[board.title] > 1 else "") for position, board in enumerate(boards, 1)
    ]


def load_records_by_board(
    store: Store, dataset: str | None, protocol: str | None, checksums: Iterable[str] = ("",)
) -> list[list[Record]]:
    """Return the records of each board that matches `dataset`, `protocol` and `checksums`."""
    records = store.list_records(checksums)
    require(records, f"the store {store.root} contains no results; run an inducer first, or name another store")
    by_signature: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_signature[record.plan.benchmark.signature].append(record)
    groups = [(runs[-1].plan.benchmark, runs) for runs in by_signature.values()]
    if dataset is not None:
        titles = {benchmark.title for benchmark, _ in groups}
        prefix_matches = [
            (benchmark, runs) for benchmark, runs in groups if benchmark.variant.startswith(f"{dataset} ")
        ]
        groups = [
            (benchmark, runs) for benchmark, runs in groups if _is_dataset_match(benchmark, dataset)
        ] or prefix_matches
        if not groups:
            raise make_unknown_choice_error("dataset in the store", dataset, titles)
    if protocol is not None:
        groups = [(benchmark, runs) for benchmark, runs in groups if benchmark.protocol == protocol]
        require(groups, f"the store contains no such results under the protocol {protocol!r}")
    groups.sort(key=lambda group: (group[0].title, group[0].signature))
    return [runs for _, runs in groups]


def _is_dataset_match(benchmark: Benchmark, dataset: str) -> bool:
    if dataset == TEST_SUITE_NAME:
        return benchmark.title in TEST_SUITE and benchmark.protocol == "default"
    names = benchmark.name, benchmark.title, benchmark.variant
    checksums = benchmark.checksum, benchmark.contexts
    return dataset in names or (len(dataset) >= 6 and any(checksum.startswith(dataset) for checksum in checksums))


def build_board(
    records: Sequence[Record], rank_by: str | None, store: Store, plugins: Callable[[], MetricCatalog]
) -> Board:
    """Return the board of `records`, which have one signature and are sorted from oldest to newest."""
    benchmark, rows = records[-1].plan.benchmark, group_rows(records)
    stored_scores = {name: score for record in records for name, score in record.result.extra_scores.items()}
    catalog = MetricCatalog(_build_plugin_score(name, score, plugins) for name, score in stored_scores.items())
    finished = [row for row in rows if not row.error]
    failed = sorted((row for row in rows if row.error), key=lambda row: row.label)
    _mark_stale_groups(finished)
    # A plugin's primary score is unknown if no run has finished.
    primary_score = catalog[benchmark.headline if benchmark.headline in catalog else "coverage"]
    board = Board(benchmark, primary_score, finished, failed, catalog, store)
    if rank_by:
        board.score = board.require_score(rank_by)
    elif board.has_score(primary_score.adjusted_name):
        board.score = catalog[primary_score.adjusted_name]
    rank_board_rows(board)
    return board


def _mark_stale_groups(rows: Sequence[Row]) -> None:
    """Set `has_stale_groups` on the rows that may have been scored with an earlier grouping of the dataset."""
    results = sorted((record.result for row in rows for record in row.records), key=lambda result: result.update_time)
    # Of two groupings in a merged store, neither is known to be the current one.
    is_mixed = len({result.groups_hash for result in results} - {""}) > 1
    for row in rows:
        row.has_stale_groups = is_mixed or any(r.result.groups_hash != results[-1].groups_hash for r in row.records)


def _build_plugin_score(name: str, stored: PluginScore, plugins: Callable[[], MetricCatalog]) -> Score:
    """Build a plugin's score from its stored description. It can aggregate stored parts, but not compute new ones."""
    combine: Aggregator = MeanOverWords()
    if not stored.is_mean:
        installed = plugins().plugin_scores.get(name)
        has_same_parts = installed and tuple(part.name for part in installed.parts) == stored.parts
        combine = installed.combine if installed and has_same_parts else AcrossWords(None)
    parts = [Part(part, lambda word: None) for part in stored.parts]
    return Score(name, stored.column, stored.meaning, parts, combine, stored.lower_is_better, stored.descriptive)


def rank_board_rows(board: Board) -> None:
    """Sort the rows of `board`, and set each row's `rank`, `interval` and `p`."""
    score = board.score
    oriented_values = {
        row: score.orient_value(value) for row in board.rows if (value := row.get_value(score)) is not None
    }
    board.rows.sort(
        key=lambda row: (
            row not in oriented_values,
            not row.has_enough_coverage,
            get_rank_key(oriented_values.get(row, 0), row.plan.baseline, row.label),
        )
    )
    parts = {row: row.get_parts(score) for row in board.scored}
    for row, interval in zip(
        parts, resampling.compute_bootstrap_intervals(score.combine, list(parts.values())), strict=True
    ):
        row.interval = interval

    ranked, ranks = [row for row in board.scored if row.has_enough_coverage], dict[float, int]()
    for position, row in enumerate(ranked, 1):
        row.rank = ranks.setdefault(oriented_values[row], position)
    if ranked:
        for row, p in {ranked[0]: 1.0, **compute_row_p_values(score, ranked[0], ranked)}.items():
            row.p = p
