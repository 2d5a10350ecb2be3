"""Render a table as LaTeX that fits a given width. Cell text is never interpreted as markup."""

import re
from collections.abc import Sequence

from wsibench.io.escaping import escape_control_characters
from wsibench.reporting.layout import WIDTHS_CM
from wsibench.reporting.table import ScoreCell, Table

_CHARACTERS_PER_CM = 6.6
"""An estimate for a small font. It affects only splitting and wrapping, since LaTeX shrinks what is still too wide."""
_WIDTH_TOLERANCE = 1.1
"""A table that exceeds the width by at most this factor is shrunk instead of split."""
_MAX_TEXT_FRACTION = 0.45
"""The maximum fraction of the width that a text column may take beside several other columns."""

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[]*`-"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "†": r"\dag{}", '"': "{''}"}
    | {
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "≈": r"$\approx$",
        "−": "$-$",
        "Δ": r"$\Delta$",
        "↓": r"$\downarrow$",
    }
)
_MATH_ESCAPES = str.maketrans({"†": r"\dagger", "±": r"\pm", "≈": r"{\approx}"})


def render_latex(table: Table, width: str = "page", label: str | None = None) -> str:
    """Render `table` as a LaTeX float, whose caption contains its title and notes."""
    max_width = round(WIDTHS_CM[width] * _CHARACTERS_PER_CM)
    blocks = [block for part in table.parts for block in _split_table(part, max_width)]
    environment = "table*" if width == "page" else "table"
    title = table.title if table.title.endswith((".", "?", "!")) else f"{table.title}."
    lines = [
        r"% This needs \usepackage{booktabs,graphicx}.",
        *(f"% {escape_control_characters(remark)}" for remark in table.remarks),
        rf"\begin{{{environment}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}\renewcommand{\arraystretch}{1.15}\sloppy",
        r"\providecommand{\resizebox}[3]{#3}% Without graphicx, a wide table is not shrunk.",
        "\n\\par\\medskip\n".join(_render_tabular(block, max_width) for block in blocks),
        rf"\caption{{{_escape_with_breaks(' '.join(filter(None, [title, table.verdict, *table.notes])), 28)}}}",
        *([rf"\label{{{label}}}"] if label else []),
        rf"\end{{{environment}}}",
    ]
    return "\n".join(filter(None, lines)) + "\n"


def _escape(text: str) -> str:
    return re.sub(r"\{-\}(?!\{-\})", "-", escape_control_characters(text).translate(_ESCAPES))


def _escape_with_breaks(text: str, max_word_length: int) -> str:
    """Escape `text`. Allow line breaks after `|` and `/`, and within a word that exceeds `max_word_length`."""
    # No newline remains once control characters are escaped, so a newline can mark each break point.
    text = re.sub(r"(?<=[|/])(?=[^\s|/]{8})", "\n", escape_control_characters(text))
    text = re.sub(rf"\S{{{max_word_length}}}(?=\S{{3}})", "\\g<0>\n", text)
    return r"\allowbreak{}".join(map(_escape, text.split("\n"))).replace(r"\dag{} ", r"\dag{}~")


def _estimate_cell_width(cell: str) -> float:
    """Estimate the width of `cell` in characters. A score's markers are stacked above its spread, in a smaller font."""
    if isinstance(cell, ScoreCell):
        return len(cell.number) + 0.7 * max(len(cell.markers), len(cell.spread))
    return len(cell)


def _estimate_table_width(table: Table, max_width: int) -> float:
    """Estimate the width of `table` in characters, after long text cells are wrapped."""
    widths = [
        min(max(map(_estimate_cell_width, [column.title, *column.cells])), max_width * _MAX_TEXT_FRACTION) + 2
        for column in table.columns
    ]
    return (
        sum(
            max(sum(widths[index] for index in columns), len(group) + 2) for group, columns in table.get_column_groups()
        )
        - 2
    )


def _split_table(table: Table, max_width: int) -> list[Table]:
    """Split `table` into blocks of columns that each fit `max_width`."""
    key_count = table.key_column_count
    if key_count > 2 and _estimate_table_width(table.select_columns(range(key_count)), max_width) > 0.6 * max_width:
        key_count = 1  # Too little width would remain.
    return table.split_columns(
        key_count, lambda block: _estimate_table_width(block, max_width) <= max_width * _WIDTH_TOLERANCE
    )


def _render_tabular(table: Table, max_width: int) -> str:
    # A score cell spans two LaTeX columns, so that the numbers are aligned regardless of their suffixes.
    spans = [2 if isinstance(cell, ScoreCell) else 1 for cell in table.rows[0]]
    column_spec = "".join(
        "r@{}l" if span == 2 else column.align for span, column in zip(spans, table.columns, strict=True)
    )
    header = [
        _render_centred_cell(title, span) if span == 2 else _render_cell(title, "l", max_width, _MAX_TEXT_FRACTION)
        for title, span in zip((column.title for column in table.columns), spans, strict=True)
    ]
    max_fraction = 0.8 if len(header) <= 2 else _MAX_TEXT_FRACTION
    body = [
        [_render_cell(cell, column.align, max_width, max_fraction) for cell in column.cells] for column in table.columns
    ]
    lines = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{column_spec}}}",
        r"\toprule",
        *(_render_group_header(table, spans) if table.has_groups else []),
        _render_row(header),
        r"\midrule",
        *map(_render_row, zip(*body, strict=True)),
        r"\bottomrule",
        r"\end{tabular}}",
    ]
    return "\n".join(lines)


def _render_group_header(table: Table, spans: Sequence[int]) -> list[str]:
    """Return the line with the titles of the groups, and the rules under them."""
    titles, rules, first_column = [], [], 1
    for title, columns in table.get_column_groups():
        span = sum(spans[index] for index in columns)
        titles.append(_render_centred_cell(title, span) if title else "")
        if title:
            rules.append(rf"\cmidrule(lr){{{first_column}-{first_column + span - 1}}}")
        first_column += span
    return [_render_row(titles), "".join(rules)]


def _render_row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _render_centred_cell(text: str, span: int) -> str:
    return rf"\multicolumn{{{span}}}{{c}}{{{_escape(text)}}}"


def _render_cell(cell: str, alignment: str, max_width: int, max_fraction: float) -> str:
    """Render `cell` as LaTeX. Text is wrapped if it is longer than `max_fraction` of `max_width`."""
    if isinstance(cell, ScoreCell):
        number = _escape(cell.number.replace("-", "−"))
        suffix = (
            f"$^{{{cell.markers}}}_{{{cell.spread}}}$".translate(_MATH_ESCAPES) if cell.markers or cell.spread else ""
        )
        return (rf"\textbf{{{number}}}" if cell.is_best else number) + f"&{suffix}"
    if alignment == "r":
        return re.sub(r"\\dag\{\}$", r"\\rlap{$^\\dag$}", _escape(re.sub(r"-(?=\d+\.\d)", "−", cell)))
    if len(cell) > max_width * max_fraction:
        return rf"\parbox[t]{{{max_fraction}\linewidth}}{{\raggedright {_escape_with_breaks(cell, 12)}\strut}}"
    return _escape(cell)
