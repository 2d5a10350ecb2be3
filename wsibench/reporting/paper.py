"""The main table of a paper: a row for each system, and a group of columns for each dataset."""

from collections.abc import Mapping, Sequence

from wsibench.leaderboards import notes
from wsibench.leaderboards.boards import Board, make_unique_titles
from wsibench.leaderboards.lookup import find_row_label
from wsibench.leaderboards.overall import Overall, build_overall
from wsibench.metrics.catalog import expand_metric_names
from wsibench.reporting.columns import make_system_column
from wsibench.reporting.layout import Layout
from wsibench.reporting.overview import OVERALL_NOTE
from wsibench.reporting.score_cells import (
    MISSING_CELL,
    SIGNIFICANCE_MARKER,
    build_overall_cells,
    build_score_cells,
    format_score_heading,
)
from wsibench.reporting.table import Column, Table
from wsibench.stats import resampling


def get_system_labels(boards: Sequence[Board]) -> list[str]:
    """Return the labels of the selected rows, or else of all rows with scores, in the order of the first board."""
    return list(boards[0].selected_labels or dict.fromkeys(row.label for board in boards for row in board.scored))


def build_paper_table(boards: Sequence[Board], metrics: Sequence[str] | None, layout: Layout) -> Table:
    """Return the main table. Each board shows its ranking score, and then `metrics` or else the official score."""
    labels, boards_by_title = get_system_labels(boards), dict(zip(make_unique_titles(boards), boards, strict=True))
    reference = labels[0]
    if layout.reference:
        reference = find_row_label([row for board in boards for row in board.scored], layout.reference)

    columns = [make_system_column(labels)]
    for title, board in boards_by_title.items():
        reference_row = next((row for row in board.scored if row.label == reference), None)
        for name in dict.fromkeys([board.score.name, *expand_metric_names(metrics or [board.official_score.name])]):
            score = board.require_score(name)
            cells_by_label = build_score_cells(board, board.scored, score, reference_row, layout, mark_ties=True)
            cells = [cells_by_label.get(label, MISSING_CELL) for label in labels]
            columns.append(Column(format_score_heading(score), cells, group=title))

    table = Table("Results", columns, notes.format_supervision_notes(boards, labels))
    if len(boards) > 1:
        _add_overall_column(table, build_overall(boards, boards[0].selected_labels), reference, layout)
    if len(labels) > 1 and not layout.no_marks:
        table.notes += _format_significance_notes(boards_by_title, reference)
    for title, board in boards_by_title.items():
        table.notes += notes.format_annotation_notes(title, board.scored)
        table.remarks += [f"{title}: {note}" for note in notes.format_row_notes(board)]
        table.remarks.append(f"Signature of {title}: {board.benchmark.signature}")
    table.notes += notes.list_caveats(boards)
    table.remarks += notes.format_cross_board_notes(boards_by_title, labels)
    return table


def _add_overall_column(table: Table, overall: Overall, reference: str, layout: Layout) -> None:
    table.remarks.append(overall.verdict)
    if overall.rows:
        cells = build_overall_cells(overall, reference, layout)
        column = Column("Overall", [cells.get(label, MISSING_CELL) for label in table.columns[0].cells])
        table.columns = [*table.columns, column]
        table.notes += [OVERALL_NOTE, *overall.format_notes()]


def _format_significance_notes(boards: Mapping[str, Board], reference: str) -> list[str]:
    """Return notes that explain `SIGNIFICANCE_MARKER`, and name the boards on which its absence is uninformative."""
    sentences = [
        f"{SIGNIFICANCE_MARKER} The score differs from that of {reference} (paired randomisation test over words, "
        f"p < {resampling.ALPHA} after Holm's correction within the column, for which baselines do not count)."
    ]
    for title, board in boards.items():
        if not any(row.label == reference for row in board.scored):
            sentences.append(f"{reference} has no score on {title}, so nothing is tested there.")
        elif not resampling.can_reach_significance(
            len(board.words), sum(not row.plan.baseline and row.label != reference for row in board.scored)
        ):
            sentences.append(f"{title} has too few words for the test to distinguish any rows.")
    return sentences
