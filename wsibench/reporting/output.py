"""Choose the format of a board's output, and write it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from wsibench.datasets.suite import TEST_SUITE_NAME
from wsibench.errors import InputError, make_unknown_choice_error, require
from wsibench.io.outputs import write_output
from wsibench.leaderboards.boards import Board
from wsibench.reporting.layout import Layout
from wsibench.reporting.render import TABLE_FORMATS, VIEWS, render_boards, require_scored_boards
lazy from wsibench.registry.loading import load_registry
lazy from wsibench.reporting.figures import render_figure
lazy from wsibench.reporting.page import ExampleSource
lazy from wsibench.reporting.references import render_bibliography

FIGURE_FORMATS = ("pdf", "svg", "png")
FORMATS = {".txt": "table", ".tex": "latex"} | {
    f".{name}": name for name in ("md", "csv", "json", "html", "bib", *FIGURE_FORMATS)
}


def resolve_output_format(path: Path | None, format: str | None = None) -> str:
    """Return `format` if it is given, or else the format that the extension of `path` implies."""
    suffix = path.suffix.lower() if path else ""
    if format is None:
        require(
            not suffix or suffix in FORMATS,
            f"cannot infer a format from the extension of {path}. Use {', '.join(FORMATS)}, or add --format",
        )
        return FORMATS.get(suffix, "table")
    require(path or format not in FIGURE_FORMATS, f"a figure needs a file: add --output figure.{format}")
    suffix_format = FORMATS.get(suffix, format)
    require(
        suffix_format == format or not {suffix_format, format} & set(FIGURE_FORMATS),
        f"{path} would have the format {format}, which does not match its extension",
    )
    return format


def resolve_view(view: str | None, format: str, *, has_selected_rows: bool, datasets: Sequence[str] = ()) -> str:
    """Return `view` after checking that `format` supports it, or the default view if it is None."""
    if view is None:
        if format == "latex" and has_selected_rows:
            return "paper"
        return "overview" if TEST_SUITE_NAME in datasets and format in (*TABLE_FORMATS, "csv", "json") else "ranking"
    if view not in VIEWS:
        raise make_unknown_choice_error("view", view, VIEWS)
    if format in FIGURE_FORMATS:
        require(view not in ("errors", "pos"), f"the view {view} has no figure; ranking, options and word have one")
    require((format, view) != ("bib", "errors"), "the view errors has no references; omit --view")
    if format == "html":
        require(view not in ("paper", "options", "errors"), f"the page has no view {view}; choose another format")
    return view


def validate_layout(layout: Layout, format: str, view: str, path: Path | None) -> Layout:
    """Reject `layout` options that do not apply to `format` and `view`, and derive a default label from `path`."""
    is_table, is_figure = format in TABLE_FORMATS, format in FIGURE_FORMATS
    has_score_cells = is_table and view in ("paper", "options")
    applicability = {
        "verbose": (format == "table", "the format table, since the others are always complete"),
        "drop": (is_table, "a table"),
        "caption": (is_table, "a table"),
        "label": (format == "latex", "LaTeX"),
        "width": (format == "latex" or is_figure, "LaTeX or a figure"),
        "option": (is_figure and view == "options", "a figure of --view options"),
        "uncertainty": (has_score_cells, "a table of --view paper or options"),
        "no_marks": (has_score_cells, "a table of --view paper or options"),
        "reference": (has_score_cells or (view == "options" and not is_figure), "a table of --view paper or options"),
    }
    for name, (applies, scope) in applicability.items():
        is_set = getattr(layout, name) not in (getattr(Layout, name), [])
        require(applies or not is_set, f"--{name.replace('_', '-')} applies only to {scope}")
    name = re.sub(r"[^A-Za-z0-9]+", "-", path.stem) if path and path.suffix else view
    return replace(layout, label=layout.label or f"tab:{name}")


def render_output(
    boards: Sequence[Board],
    format: str,
    view: str,
    metrics: Sequence[str] | None,
    layout: Layout,
    plugins: Iterable[str | Path] = (),
    examples: ExampleSource | None = None,
) -> str | bytes:
    """Render `boards` as text, as a figure or as a bibliography, to which `plugins` may add entries."""
    if format == "bib":
        return render_bibliography(boards, load_registry(plugins), metrics)
    if format in FIGURE_FORMATS:
        require(not metrics, "a figure shows one score; choose it with --rank-by, and not with --metrics")
        return render_figure(require_scored_boards(boards), format, view, layout)
    return render_boards(boards, format, view, metrics, examples=examples, layout=layout)


def write_rendered_output(path: Path, data: str | bytes) -> None:
    try:
        write_output(path, data.encode(errors="backslashreplace") if isinstance(data, str) else data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
