"""Render a table as an HTML fragment of bounded size, for a notebook. Every string becomes a text node."""

from collections.abc import Sequence
lazy from xml.etree import ElementTree

from wsibench.io.escaping import escape_control_characters

MAX_ROWS, MAX_COLUMNS, MAX_NOTES = 50, 30, 20
_MAX_CELL_LENGTH, _MAX_PARAGRAPH_LENGTH = 200, 1000

HtmlColumn = tuple[str, Sequence[str], bool]
"""A column's title, its cells, and whether they are text rather than numbers."""


def render_html_fragment(
    title: str, columns: Sequence[HtmlColumn], notes: Sequence[str] = (), verdict: str = ""
) -> str:
    """Return a `div` with `title`, `verdict`, the first rows of `columns`, and `notes`."""
    # Without these classes, Jupyter typesets any text between two dollar signs as a formula.
    root = ElementTree.Element("div", {"class": "tex2jax_ignore mathjax_ignore"})
    for text, style in ((title, "font-weight:bold"), (verdict, "")):
        if text:
            _add_text_element(root, "p", text, style, _MAX_PARAGRAPH_LENGTH)
    row_count = len(columns[0][1]) if columns else 0
    if row_count:
        _add_table(root, columns[:MAX_COLUMNS], min(row_count, MAX_ROWS))
    truncation_notes = [
        f"These are the first {limit} of {count:,} {noun}."
        for noun, count, limit in (("rows", row_count, MAX_ROWS), ("columns", len(columns), MAX_COLUMNS))
        if count > limit
    ]
    for note in [*truncation_notes, *_select_notes(list(filter(None, notes)))]:
        _add_text_element(root, "p", note, "font-size:smaller;margin:0", _MAX_PARAGRAPH_LENGTH)
    return ElementTree.tostring(root, encoding="unicode", method="html")


def _add_table(root: ElementTree.Element, columns: Sequence[HtmlColumn], row_count: int) -> None:
    table = ElementTree.SubElement(root, "table")
    header = ElementTree.SubElement(ElementTree.SubElement(table, "thead"), "tr")
    body = ElementTree.SubElement(table, "tbody")
    rows = [ElementTree.SubElement(body, "tr") for _ in range(row_count)]
    for title, cells, is_text in columns:
        style = "text-align:left" if is_text else "text-align:right;white-space:nowrap"
        _add_text_element(header, "th", title, style, _MAX_CELL_LENGTH)
        for row, cell in zip(rows, cells, strict=False):
            _add_text_element(row, "td", cell, style, _MAX_CELL_LENGTH)


def _select_notes(notes: list[str]) -> list[str]:
    """Return the first and the last of many `notes`, since a caveat and a signature come last."""
    half = MAX_NOTES // 2
    if len(notes) <= MAX_NOTES + 1:
        return notes
    return [*notes[:half], f"{len(notes) - MAX_NOTES:,} notes are omitted here.", *notes[-half:]]


def _add_text_element(parent: ElementTree.Element, tag: str, text: str, style: str, max_length: int) -> None:
    element = ElementTree.SubElement(parent, tag, style=style)
    element.text = escape_control_characters(text[:max_length]) + ("…" if len(text) > max_length else "")
