"""Render boards as text, in the requested format and view."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from wsibench.errors import make_unknown_choice_error, require
from wsibench.leaderboards.boards import Board
from wsibench.reporting import error_analysis, export, options, summary, unlabelled, views
from wsibench.reporting.latex import render_latex
from wsibench.reporting.layout import Layout
from wsibench.reporting.markdown import render_markdown
from wsibench.reporting.overview import build_overview_table
from wsibench.reporting.paper import build_paper_table
from wsibench.reporting.score_cells import format_legend, format_score_heading
from wsibench.reporting.table import Table
from wsibench.reporting.text import render_text
lazy from wsibench.reporting.page import ExampleSource, render_leaderboard_html

VIEWS = ("ranking", "paper", "options", "errors", "word", "pos", "overview")
TABLE_FORMATS = ("table", "md", "latex")
_DEFAULT_LAYOUT = Layout()


def render_boards(
    boards: Sequence[Board],
    format: str = "table",
    view: str = "ranking",
    metrics: Sequence[str] | None = None,
    *,
    examples: ExampleSource | None = None,
    run_notes: bool = True,
    layout: Layout = _DEFAULT_LAYOUT,
) -> str:
    """Render `boards` as one string.

    An HTML page without `examples` is safe to publish. Pass `run_notes=False` only if the user has just seen them.
    """
    if format == "html":
        return render_leaderboard_html(boards, metrics, examples)
    if format not in TABLE_FORMATS:
        return _serialize_rows(_build_dicts(boards, view, layout), format)
    # `drop` names the columns of the complete table.
    if format == "table" and view in ("ranking", "overview") and not (layout.verbose or layout.drop):
        tables = _build_summaries(boards, view, metrics, run_notes=run_notes)
    else:
        tables = _build_tables(boards, view, metrics, layout, narrow=format != "md", run_notes=run_notes)
    return _render_tables(tables, boards, format, layout)


def render_error_analysis(analysis: error_analysis.ErrorAnalysis, format: str, layout: Layout) -> str:
    """Render the `errors` view, which needs the dataset as well as the store."""
    if format not in TABLE_FORMATS:
        return _serialize_rows(error_analysis.build_error_dicts(analysis), format)
    return _render_tables(
        [error_analysis.build_error_table(analysis, narrow=format != "md")], [analysis.board], format, layout
    )


def require_scored_boards(boards: Sequence[Board]) -> list[Board]:
    """Return the boards that have scores. Raise `InputError` if there are none."""
    scored_boards = [board for board in boards if board.scored]
    require(scored_boards, "this view needs scores, but the rows have failed or their dataset has no labels")
    return scored_boards


def _serialize_rows(rows: Sequence[dict[str, Any]], format: str) -> str:
    return export.to_json(rows) if format == "json" else export.to_csv(rows)


def _build_dicts(boards: Sequence[Board], view: str, layout: Layout) -> list[dict[str, Any]]:
    if view == "options":
        return [
            row
            for grid in options.build_option_grids(require_scored_boards(boards), layout.reference)
            for row in options.build_option_dicts(grid)
        ]
    if view == "overview":
        return export.build_overview_dicts(boards)
    if view not in ("word", "pos"):
        return export.build_row_dicts(boards)
    rows = [row for board in boards if board.scored for row in export.build_breakdown_dicts(board, view)]
    if view == "word":
        rows += [sense for board in boards if board.is_unlabelled for sense in unlabelled.build_sense_dicts(board)]
    return rows


def _build_summaries(
    boards: Sequence[Board], view: str, metrics: Sequence[str] | None, *, run_notes: bool
) -> list[Table]:
    if view == "overview":
        return [summary.build_overview_summary(require_scored_boards(boards), run_notes=run_notes)]
    return [table for board in boards for table in summary.build_board_summary(board, metrics, run_notes=run_notes)]


def _build_tables(
    boards: Sequence[Board], view: str, metrics: Sequence[str] | None, layout: Layout, *, narrow: bool, run_notes: bool
) -> list[Table]:
    if view == "paper":
        return [build_paper_table(require_scored_boards(boards), metrics, layout)]
    if view == "options":
        return [
            options.build_option_table(grid, metrics, layout)
            for grid in options.build_option_grids(require_scored_boards(boards), layout.reference)
        ]
    if view == "overview":
        return [build_overview_table(require_scored_boards(boards), run_notes=run_notes)]
    tables = []
    if view == "ranking":
        for board in boards:
            tables += [
                views.build_ranking_table(board, metrics, narrow=narrow, run_notes=run_notes),
                *views.build_language_tables(board),
                *views.build_quoted_tables(board),
            ]
            if board.is_unlabelled:
                tables += [*unlabelled.build_pair_tables(board), unlabelled.build_senses_table(board, show_all=False)]
        return tables
    tables = [views.build_breakdown_table(board, view) for board in boards if board.scored]
    if view == "word":
        tables += [unlabelled.build_senses_table(board, show_all=True) for board in boards if board.is_unlabelled]
    return tables


def _render_tables(tables: Sequence[Table], boards: Sequence[Board], format: str, layout: Layout) -> str:
    dropped_titles, texts = _resolve_dropped_titles(tables, boards, layout.drop), []
    for table_number, full_table in enumerate(tables, 1):
        output_table = full_table.drop_columns(dropped_titles)
        require(output_table.columns, "--drop leaves no column")
        notes = [*format_legend(output_table, has_bold=format != "table"), *output_table.notes]
        output_table = replace(output_table, title=layout.caption or output_table.title, notes=notes)
        if format == "latex":
            label = layout.label and layout.label + (f"-{table_number}" if table_number > 1 else "")
            texts.append(render_latex(output_table, layout.width or "page", label))
        else:
            texts.append(render_markdown(output_table) if format == "md" else render_text(output_table))
    return "\n".join(texts)


def _resolve_dropped_titles(tables: Sequence[Table], boards: Sequence[Board], names: Sequence[str]) -> set[str]:
    """Return the titles of the columns in `names`. Each name is a column title or a score name."""
    parts = [part for full_table in tables for part in (full_table, full_table.below) if part]
    valid_titles = {title for part in parts for column in part.columns for title in (column.title, column.full_title)}
    dropped_titles = set()
    for name in names:
        scores = [board.catalog[name] for board in boards if name in board.catalog]
        titles = valid_titles & {name, *(score.column for score in scores), *map(format_score_heading, scores)}
        if not titles:
            raise make_unknown_choice_error("column", name, valid_titles)
        dropped_titles |= titles
    return dropped_titles
