"""Render tables for a notebook's `_repr_html_`."""

from wsibench.io.html_fragment import render_html_fragment
from wsibench.reporting.table import Table


def render_notebook_html(*tables: Table) -> str:
    """Return `tables` as HTML, each with its verdict and notes. A large table is truncated."""
    return "\n".join(
        render_html_fragment(
            part.title,
            [(column.full_title, column.cells, column.is_text) for column in part.columns],
            [*part.notes, *part.remarks],
            part.verdict,
        )
        for table in tables
        for part in filter(None, [table, table.below])
    )
