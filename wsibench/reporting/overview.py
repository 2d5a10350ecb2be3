"""The overview: each system's overall score, and its ranking score on each dataset."""

import statistics
from collections.abc import Sequence

from wsibench.io.diagnostics import group_notes
from wsibench.leaderboards import notes
from wsibench.leaderboards.boards import Board, make_unique_titles
from wsibench.leaderboards.overall import Overall, build_overall
from wsibench.leaderboards.rows import compute_row_p_values
from wsibench.reporting.columns import (
    make_interval_column,
    make_score_column,
    make_supervision_column,
    make_system_column,
)
from wsibench.reporting.table import Column, Table, format_number

OVERALL_NOTE = "Overall is the mean of the ranking scores. Intervals and tests resample words within datasets."


def build_overview_table(boards: Sequence[Board], *, run_notes: bool = True) -> Table:
    """Return the overview of `boards`, which all have scores."""
    overall = build_overall(boards, boards[0].selected_labels)
    return tabulate_systems(boards, overall, list_overview_labels(boards, overall), run_notes=run_notes)


def list_overview_labels(boards: Sequence[Board], overall: Overall) -> list[str]:
    """Return the selected rows, or else those with an overall score and then the others that are not submissions."""
    run_labels = {row.label for board in boards for row in board.scored if row.has_predictions}
    return list(boards[0].selected_labels or dict.fromkeys([*overall.values, *sorted(run_labels)]))


def tabulate_systems(boards: Sequence[Board], overall: Overall, labels: Sequence[str], *, run_notes: bool) -> Table:
    """Return the overview of the systems in `labels`."""
    boards_by_title = dict(zip(make_unique_titles(boards), boards, strict=True))
    supervisions = (
        ", ".join(dict.fromkeys(row.supervision for board in boards for row in board.scored if row.label == label))
        for label in labels
    )
    table = Table(
        "Overview",
        [
            make_system_column(labels),
            *(_make_overall_columns(overall, labels) if overall.rows else []),
            *(_make_dataset_column(board, title, labels) for title, board in boards_by_title.items()),
            *([_make_mean_rank_column(overall, labels)] if overall.rows else []),
            make_supervision_column(supervisions),
        ],
        verdict=overall.verdict,
    )
    table.notes = [
        *([OVERALL_NOTE, *overall.format_notes()] if overall.rows else []),
        *(["Only a system that is ranked on every dataset has one."] if 0 < len(overall.rows) < len(labels) else []),
        f"{notes.TIE_MARKER_NOTE}.",
        f"{notes.CHANCE_MARKER_NOTE}.",
        *notes.list_caveats(boards),
        format_score_note(boards),
    ]
    table.remarks = [f"Signature of {title}: {b.benchmark.signature}" for title, b in boards_by_title.items()]
    if run_notes:
        table.remarks += notes.format_provenance_notes([row for board in boards for row in board.scored])
        table.remarks += notes.format_cross_board_notes(boards_by_title, labels)
    return table


def format_score_note(boards: Sequence[Board]) -> str:
    """Return a sentence that names the ranking score of each board."""
    titles_by_score = group_notes(zip(make_unique_titles(boards), (board.score.name for board in boards), strict=True))
    return "Ranked by " + "; ".join(f"{name} on {', '.join(titles)}" for name, titles in titles_by_score.items()) + "."


def _make_overall_columns(overall: Overall, labels: Sequence[str]) -> list[Column]:
    cells = [
        format_number(overall.values.get(label), suffix=notes.get_tie_marker(overall.p_values.get(label)))
        for label in labels
    ]
    return [
        Column("Overall", cells, OVERALL_NOTE, ascending=overall.lower_is_better),
        make_interval_column("Overall", map(overall.get_interval, labels), lower_is_better=overall.lower_is_better),
    ]


def _make_dataset_column(board: Board, title: str, labels: Sequence[str]) -> Column:
    """Return the ranking scores on `board`. The systems in `labels` are tested against the best of them."""
    ranked = [row for row in board.ranked if row.label in labels]
    p_values = {row: row.p for row in ranked[1:]}
    if 0 < len(ranked) < len(board.ranked):
        p_values = compute_row_p_values(board.score, ranked[0], ranked)
    cells = {}
    for row in board.scored:
        markers = notes.get_tie_marker(p_values.get(row)) + notes.get_chance_marker(board, row, board.score)
        suffix = markers + row.annotated_label.removeprefix(row.label)
        cells[row.label] = format_number(row.get_value(board.score), suffix=suffix)
    return make_score_column(board, board.score, (cells.get(label, format_number(None)) for label in labels), title)


def _make_mean_rank_column(overall: Overall, labels: Sequence[str]) -> Column:
    ranks = {label: [row.rank or 0 for row in rows] for label, rows in overall.rows.items()}
    mean_ranks = {
        label: statistics.fmean(
            1 + sum(others[index] < rank for others in ranks.values()) for index, rank in enumerate(system_ranks)
        )
        for label, system_ranks in ranks.items()
    }
    description = "The mean of the system's ranks, among the systems that have an overall score. Lower is better."
    return Column(
        "Mean rank", [format_number(mean_ranks.get(label), 1) for label in labels], description, ascending=True
    )
