"""Render a table as Markdown. Cell text is never interpreted as markup."""

import re

from wsibench.io.escaping import escape_control_characters
from wsibench.reporting.table import ScoreCell, Table

_MARKDOWN_SPECIAL_PATTERN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|(?<=http):|(?<=https):|(?<=www)\.")
_HTML_ESCAPES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})


def render_markdown(table: Table) -> str:
    def escape_text(text: str) -> str:
        return _MARKDOWN_SPECIAL_PATTERN.sub(r"\\\g<0>", escape_control_characters(text)).translate(_HTML_ESCAPES)

    def format_cell(text: str) -> str:
        if isinstance(text, ScoreCell) and text.is_best:
            return f"**{text.number}**{escape_text(text.removeprefix(text.number))}"
        return escape_text(text)

    header = [escape_text(column.full_title) for column in table.columns]
    rule = ["---" if column.is_text else "--:" for column in table.columns]
    rows = [header, rule, *(list(map(format_cell, row)) for row in table.rows)]
    title = f"## {escape_text(table.title)}" if table.title else ""
    body = "\n".join(f"| {' | '.join(row)} |" for row in rows) if table.rows else ""
    notes = "\n".join(f"- {escape_text(note)}" for note in [*table.notes, *table.remarks])
    return "\n\n".join(filter(None, [title, escape_text(table.verdict), body, notes])) + "\n"
