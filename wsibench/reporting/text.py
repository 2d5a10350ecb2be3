"""Render a table as plain text for the terminal."""

import textwrap
from collections.abc import Sequence

lazy from tabulate import tabulate

from wsibench.io.escaping import escape_control_characters
from wsibench.reporting.table import ScoreCell, Table

WIDTH = 100
"""Text is wrapped at this width."""
_MAX_WIDTH = 120
"""A table that is wider than this after wrapping is split into blocks of columns."""
_MIN_COLUMN_WIDTH = 14
_COLUMN_GAP = 2
_MARKERS = "≈†"


def render_text(table: Table) -> str:
    """Render `table` as its title, its verdict, its rows and its notes."""
    title, verdict, *notes = (
        _wrap_text(escape_control_characters(text), WIDTH) if len(text) > WIDTH else escape_control_characters(text)
        for text in (table.title, table.verdict, *table.notes, *table.remarks)
    )
    blocks = (
        block
        for part in table.parts
        for block in part.split_columns(
            part.key_column_count, lambda block: _measure_wrapped_width(block) <= _MAX_WIDTH
        )
    )
    heading = "\n".join(filter(None, [title, verdict]))
    return "\n\n".join(filter(None, [heading, *map(_render_grid, blocks), "\n".join(notes)])) + "\n"


def measure_text_width(table: Table) -> int:
    """Return the width of `table` if no cell is wrapped."""
    return _sum_widths([max(map(len, column)) for column in _format_columns(table)])


def _measure_wrapped_width(table: Table) -> int:
    return _sum_widths(_compute_column_widths(table, _format_columns(table)))


def _sum_widths(widths: Sequence[int]) -> int:
    return sum(widths) + _COLUMN_GAP * (len(widths) - 1)


def _wrap_text(text: str, width: int) -> str:
    """Wrap `text` at `width`. A longer word, such as a path, is not broken."""
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def _format_columns(table: Table) -> list[list[str]]:
    """Return the header lines and the cells of each column as plain text."""
    columns = []
    for column in table.columns:
        cells = _align_score_cells([*([column.group] if table.has_groups else []), column.title, *column.cells])
        has_score_cells = any(isinstance(cell, ScoreCell) for cell in column.cells)
        columns.append(cells if column.is_text or has_score_cells else _align_markers(cells))
    return columns


def _align_score_cells(cells: Sequence[str]) -> list[str]:
    """Return `cells` as plain text. Score cells are padded so that their numbers are aligned."""
    score_cells = [cell for cell in cells if isinstance(cell, ScoreCell)]
    marker_width = max((len(score_cell.markers) for score_cell in score_cells), default=0)
    spread_width = max((len(score_cell.spread) + 1 for score_cell in score_cells if score_cell.spread), default=0)
    return [
        cell.number + cell.markers.ljust(marker_width) + cell.spread.rjust(spread_width)
        if isinstance(cell, ScoreCell)
        else escape_control_characters(cell)
        for cell in cells
    ]


def _align_markers(cells: Sequence[str]) -> list[str]:
    """Pad the cells that have fewer trailing markers than others, so that the numbers are aligned."""
    marker_counts = [len(cell) - len(cell.rstrip(_MARKERS)) for cell in cells]
    max_count = max(marker_counts)
    return [cell + " " * (max_count - count) for cell, count in zip(cells, marker_counts, strict=True)]


def _compute_column_widths(table: Table, columns: Sequence[Sequence[str]]) -> list[int]:
    """Return the width of each column. Text columns shrink, but not below a word, until the table fits.

    The limit is `WIDTH` if that can be reached, and otherwise `_MAX_WIDTH`.
    """
    widths = [max(map(len, column)) for column in columns]
    min_widths = {
        index: max([_MIN_COLUMN_WIDTH, *(len(word) for cell in columns[index] for word in cell.split())])
        for index, column in enumerate(table.columns)
        if column.is_text
    }
    min_width = _sum_widths([min(width, min_widths.get(index, width)) for index, width in enumerate(widths)])
    limit = WIDTH if min_width <= WIDTH else _MAX_WIDTH
    while _sum_widths(widths) > limit and (indices := [i for i in min_widths if widths[i] > min_widths[i]]):
        widths[max(indices, key=widths.__getitem__)] -= 1
    return widths


def _render_grid(table: Table) -> str:
    columns = _format_columns(table)
    for column, cells, width in zip(table.columns, columns, _compute_column_widths(table, columns), strict=True):
        if column.is_text:
            cells[:] = [_wrap_text(cell, width or 1) for cell in cells]
    # The header is passed as a row, since tabulate would make each column two characters wider than its title.
    lines = tabulate(
        zip(*columns, strict=True),
        tablefmt="plain",
        colalign=["left" if column.is_text else "right" for column in table.columns],
        disable_numparse=True,
        preserve_whitespace=True,
    ).splitlines()
    header_rows = range(2 if table.has_groups else 1)
    header_height = sum(1 + max(cells[row].count("\n") for cells in columns) for row in header_rows)
    lines.insert(header_height, "─" * max(map(len, lines)))
    return "\n".join(line.rstrip() for line in lines)
