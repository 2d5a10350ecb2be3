"""The terminal's default output: a verdict and one table, with only the notes that are needed to read them."""

from collections.abc import Sequence
from dataclasses import replace

from wsibench.errors import format_truncated_list
from wsibench.leaderboards import notes
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.overall import build_overall
from wsibench.reporting import overview, unlabelled, views
from wsibench.reporting.table import Column, Table
from wsibench.reporting.text import WIDTH, measure_text_width

_CURRENT_MARKER = "*"
_LEGEND = {
    _CURRENT_MARKER: "in this command",
    notes.TIE_MARKER: "not significantly worse",
    notes.CHANCE_MARKER: "no better than chance",
}
_OPTIONAL_TITLES = ("Supervision", "Clusters", "Time")
"""The columns that are kept only if the table is narrow enough, by descending priority."""


def build_board_summary(board: Board, metrics: Sequence[str] | None, *, run_notes: bool) -> list[Table]:
    """Return the board's main table in short form. A multilingual dataset also has its tables by language."""
    if board.is_unlabelled:
        table, rows = unlabelled.build_summary_table(board), board.agreements.rows
    else:
        table, rows = views.build_ranking_table(board, metrics), board.rows
        official, benchmark = board.official_score, board.benchmark
        shown_names = {board.score.name, benchmark.headline, *benchmark.scores, *(metrics or [])}
        titles = {official.name: official.column, f"{official.name}_chance": "Chance"}
        omitted_titles = [title for name, title in titles.items() if name not in shown_names]
        table = table.drop_columns([*omitted_titles, "Seeds", "Cover", "Resources"])
    are_current = [row.is_current for row in rows]
    table = _shorten_table(
        table, [board], [row.label for row in rows], are_current, notes.format_row_warnings(board), run_notes=run_notes
    )
    table.notes.append(f"Signature: {board.benchmark.signature}")
    return [table, *views.build_language_tables(board)]


def build_overview_summary(boards: Sequence[Board], *, run_notes: bool) -> Table:
    """Return the overview of `boards`, which all have scores, without the systems that lack an overall score."""
    overall = build_overall(boards, boards[0].selected_labels)
    current_labels = {row.label for board in boards for row in board.rows if row.is_current}
    all_labels = overview.list_overview_labels(boards, overall)
    labels = [
        label for label in all_labels if label in overall.rows or label in current_labels or overall.missing_reason
    ]
    warnings = [overview.format_score_note(boards), *overall.format_notes()]
    annotated_labels = {row.label: row.annotated_label for board in boards for row in board.scored}
    if omitted_labels := [annotated_labels.get(label, label) for label in all_labels if label not in labels]:
        warnings.append(f"Not ranked on every dataset, and so omitted: {format_truncated_list(omitted_labels)}.")
    warnings += [f"{board.title}: {failure}" for board in boards for failure in notes.format_failures(board)]
    table = overview.tabulate_systems(boards, overall, labels, run_notes=False).drop_columns(["Mean rank"])
    return _shorten_table(
        table, boards, labels, [label in current_labels for label in labels], warnings, run_notes=run_notes
    )


def _shorten_table(
    table: Table,
    boards: Sequence[Board],
    labels: Sequence[str],
    are_current: Sequence[bool],
    warnings: Sequence[str],
    *,
    run_notes: bool,
) -> Table:
    """Mark the rows of the current command, drop the optional columns that do not fit, and replace the notes."""
    if any(are_current):
        marks = Column.from_text("", (_CURRENT_MARKER if is_current else "" for is_current in are_current))
        table = replace(table, columns=[marks, *table.columns], key_column_count=table.key_column_count + 1)
    for title in reversed(_OPTIONAL_TITLES):
        if measure_text_width(table) > WIDTH:
            table = table.drop_columns([title])

    markers = {_CURRENT_MARKER} if any(are_current) else set()
    markers |= {char for column in table.columns if not column.is_text for cell in column.cells for char in cell}
    legend = [f"{marker} {meaning}." for marker, meaning in _LEGEND.items() if marker in markers]
    names = {(board, name) for board in boards for row in board.rows for name in row.metrics if name in board.catalog}
    lower_is_better_titles = {
        board.catalog[name].column for board, name in names if board.catalog[name].lower_is_better
    }
    legend += [f"Lower {column.title} is better." for column in table.columns if column.title in lower_is_better_titles]
    footer = [" ".join([*legend, "--verbose shows more."]), *warnings]
    if all(column.title != "Supervision" for column in table.columns):
        footer += notes.format_supervision_notes(boards, labels, 2)
    if run_notes:
        row_notes = ((row.label, note) for board in boards for row in board.rows for note in row.notes)
        footer += notes.truncate_notes([f"Note on {note}" for note in notes.summarize_run_notes(row_notes)])
    footer += notes.list_caveats(boards)
    return replace(table, notes=footer, remarks=[])
