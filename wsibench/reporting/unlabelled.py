"""Tables for the board of an unlabelled dataset: the agreement between its runs, and each word's senses."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from wsibench.errors import format_truncated_list
from wsibench.leaderboards import notes
from wsibench.leaderboards.agreements import PerWordValues
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row
from wsibench.metrics.scorer import nan_to_none
from wsibench.reporting.columns import (
    make_cost_columns,
    make_coverage_column,
    make_interval_column,
    make_score_column,
    make_seeds_column,
    make_supervision_column,
    make_system_column,
)
from wsibench.reporting.table import Column, NumberCell, Table, format_number, format_percentage
from wsibench.stats.agreement import STABILITY_THRESHOLD
from wsibench.stats.sense_summary import MAX_SENSES, SenseSummary, SummariesByWord

_PREVIEW_SENSE_COUNT, _MAX_PAIRS = 20, 30
"""The number of table rows that the main view shows for senses, and for pairs of rows."""
_PREVIEW_KEYWORD_COUNT = 4

_VERDICT = "The dataset has no labels, so nothing was scored. Runs may agree and still be wrong."
STABILITY_NOTE = (
    "The senses are those of each row's lowest seed. Seeds and Others measure how well a sense is reproduced by the "
    "row's other seeds, and by the other rows: the mean Jaccard overlap with the cluster most like it. "
    f"A sense is unstable if Seeds is under {STABILITY_THRESHOLD}."
)
_OVERLAP_DESCRIPTION = "the mean Jaccard overlap with the cluster most like it. Higher is more stable."


class RowSense(NamedTuple):
    """A sense of one word in one row of a board."""

    word: str
    row: Row
    sense: SenseSummary[str]


def _make_agreement_column(title: str, subject: str, agreements: Iterable[PerWordValues]) -> Column:
    description = f"The agreement {subject}: the adjusted Rand index, as a mean over words. Higher is closer agreement."
    return Column(title, [format_number(agreement.mean) for agreement in agreements], description)


def _format_unstable_count(senses: SummariesByWord, count: int | None) -> NumberCell:
    return NumberCell("" if count is None else f"{count:,} of {sum(map(len, senses.values())):,}", count)


def build_summary_table(board: Board, run_notes: bool = True) -> Table:
    """Return the main table, with a line for each row."""
    agreements, rows = board.agreements, board.agreements.rows
    seed_agreements = list(map(agreements.compute_seed_agreement, rows))
    cluster_counts = (format_number(agreements.count_clusters(row).mean, 1) for row in rows)
    columns = [
        make_system_column(row.annotated_label for row in rows),
        make_seeds_column(len(agreements.seeds[row]) for row in rows),
        _make_agreement_column("Agree", "among the row's seeds", seed_agreements),
        make_interval_column("Agree", (agreement.interval for agreement in seed_agreements)),
        _make_agreement_column(
            "Others", "with the other rows, without baselines", map(agreements.compute_mean_row_agreement, rows)
        ),
        make_score_column(board, board.catalog["clusters"], cluster_counts),
        Column(
            "Unstable",
            [_format_unstable_count(agreements.get_senses(row), agreements.count_unstable_senses(row)) for row in rows],
            "How many senses of the row's lowest seed its other seeds do not reproduce. Lower is more stable.",
            ascending=True,
        ),
        make_coverage_column(map(agreements.compute_coverage, rows)),
        *make_cost_columns(rows),
        make_supervision_column(row.supervision for row in rows),
    ]
    footer = [
        "Agree is the agreement among a row's seeds, and Others its "
        "agreement with the other rows. Unstable counts the senses that its other seeds do not reproduce.",
        *notes.AGREEMENT_NOTES,
    ]
    if invariant_labels := [row.label for row in agreements.rows if agreements.is_seed_invariant(row)]:
        footer.append(
            "These rows gave the same clusters at every seed, so judge them by Others: "
            f"{format_truncated_list(invariant_labels, 8)}."
        )
    if any(len(seeds) == 1 for seeds in agreements.seeds.values()):
        footer.append("To see how well a row's seeds agree, run it with several: wsibench -m seed=0,1,2 ...")
    footer.append("`wsibench export ROW --output uses.csv` writes a row's predictions beside their contexts.")
    title = f"{board.title}: {len(agreements.words):,} words, no labels"
    return Table(title, columns, [*footer, *notes.format_footer(board, run_notes)], verdict=_VERDICT)


def build_pair_tables(board: Board) -> list[Table]:
    """Return the table of pairwise agreement between rows, if there are several rows."""
    agreements = board.agreements
    sorted_pairs = sorted(
        agreements.get_row_pairs(), key=lambda pair: -(agreements.compute_row_agreement(*pair).mean or 0)
    )
    pairs = sorted_pairs[:_MAX_PAIRS]
    pair_agreements = [agreements.compute_row_agreement(*pair) for pair in pairs]
    columns = [
        Column.from_text("A", (a.label for a, _ in pairs), "One row of the leaderboard."),
        Column.from_text("B", (b.label for _, b in pairs), "The row that it is compared with."),
        _make_agreement_column("Agree", "of A and B", pair_agreements),
        make_interval_column("Agree", (agreement.interval for agreement in pair_agreements)),
    ]
    table = Table(f"{board.title}: agreement between rows", columns, key_column_count=2)
    if len(sorted_pairs) > _MAX_PAIRS:
        table.notes = [
            f"These {_MAX_PAIRS} of {len(sorted_pairs):,} pairs agree best. `wsibench compare` gives any pair."
        ]
    return [table] if pairs else []


def list_row_senses(board: Board) -> list[RowSense]:
    """Return the largest senses of each word in each row, ordered by word."""
    agreements = board.agreements
    return [
        RowSense(word, row, sense)
        for word in agreements.words
        for row in agreements.rows
        for sense in agreements.get_senses(row)[word][:MAX_SENSES]
    ]


def build_sense_dicts(board: Board) -> list[dict[str, Any]]:
    """Return a dict for each word, row and sense. docs/leaderboards.md lists the fields."""
    agreements = board.agreements
    seed_agreements = {
        row: dict(zip(agreements.words, agreements.compute_seed_agreement(row).values, strict=True))
        for row in agreements.rows
    }
    return [
        {
            "dataset": board.benchmark.name,
            "variant": board.benchmark.variant,
            "label": row.label,
            "uses_instance_ids": row.plan.uses_instance_ids,
            "seed": agreements.seeds[row][0],
            "word": word,
            "seed_agreement": nan_to_none(seed_agreements[row][word]),
            "sense": sense.label,
            "share": sense.share,
            "stability_in_seeds": sense.stability,
            "stability_in_others": sense.cross_system_stability,
            "unstable": sense.is_unstable,
            "words": sense.words,
            "examples": sense.examples,
            "signature": board.benchmark.signature,
        }
        for word, row, sense in list_row_senses(board)
    ]


def make_sense_columns(row_senses: Sequence[RowSense], max_keywords: int | None = None) -> list[Column]:
    """Return the columns of a table of senses, without the column of their words."""
    senses = [row_sense.sense for row_sense in row_senses]
    return [
        make_system_column(row_sense.row.label for row_sense in row_senses),
        Column.from_text(
            "Sense",
            (sense.label + (" unstable" if sense.is_unstable else "") for sense in senses),
            f"The label that the system gave the sense. It is unstable if Seeds is under {STABILITY_THRESHOLD}.",
        ),
        Column(
            "Share",
            [NumberCell(format_percentage(sense.share), sense.share) for sense in senses],
            "The fraction of the word's instances for which this is the highest-weighted sense.",
        ),
        Column(
            "Seeds",
            [format_number(sense.stability, 2) for sense in senses],
            f"How well the row's other seeds reproduce the sense: {_OVERLAP_DESCRIPTION}",
        ),
        Column(
            "Others",
            [format_number(sense.cross_system_stability, 2) for sense in senses],
            f"How well the other rows reproduce the sense: {_OVERLAP_DESCRIPTION}",
        ),
        Column.from_text(
            "Keywords",
            (", ".join(sense.words[:max_keywords]) for sense in senses),
            "Words that distinguish this sense from the word's other senses.",
        ),
    ]


def build_senses_table(board: Board, *, show_all: bool) -> Table:
    """Return the table of each word's senses. Unless `show_all` is true, it is truncated to about one screen."""
    row_senses = list_row_senses(board)
    words = {row_sense.word for row_sense in (row_senses if show_all else row_senses[:_PREVIEW_SENSE_COUNT])}
    row_senses = [row_sense for row_sense in row_senses if row_sense.word in words]
    columns = [
        Column.from_text("Word", (row_sense.word for row_sense in row_senses)),
        *make_sense_columns(row_senses, None if show_all else _PREVIEW_KEYWORD_COUNT),
    ]
    table = Table(f"{board.title}: senses by word", columns, key_column_count=3)
    table.notes = [STABILITY_NOTE]
    if len(words) < len(board.agreements.words):
        table.notes.append(
            f"These are {len(words):,} of {len(board.agreements.words):,} words. For all of them, use "
            "`wsibench leaderboard --view word`, or `--output senses.html` for a page with examples."
        )
    if show_all:
        table.notes += notes.format_footer(board)
    return table


def build_agreement_dict(board: Board, row: Row) -> dict[str, Any] | None:
    """Return the agreement statistics of `row`, or None if it has no stored predictions."""
    agreements = board.agreements
    if row not in agreements.rows:
        return None
    seed_agreement = agreements.compute_seed_agreement(row)
    return {
        "seeds": seed_agreement.mean,
        "seeds_interval": seed_agreement.interval,
        "others": agreements.compute_mean_row_agreement(row).mean,
        "rows": {
            other.label: agreements.compute_row_agreement(row, other).mean for other in agreements.get_other_rows(row)
        },
        "clusters": agreements.count_clusters(row).mean,
        "coverage": agreements.compute_coverage(row),
        "unstable_senses": agreements.count_unstable_senses(row),
    }
