"""Draw boards with Matplotlib, at the size at which a paper prints them."""

import io
import math
import textwrap
from collections.abc import Sequence
from itertools import cycle

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from wsibench.errors import require
from wsibench.io.escaping import escape_control_characters
from wsibench.io.option_values import format_option_value
from wsibench.leaderboards.boards import Board, make_unique_titles
from wsibench.leaderboards.notes import list_caveats
from wsibench.leaderboards.rows import Row
from wsibench.metrics.score import Score
from wsibench.reporting.curves import group_curves, resolve_plot_option
from wsibench.reporting.layout import WIDTHS_CM, Layout
from wsibench.reporting.options import get_option_sort_key, get_row_options
from wsibench.reporting.paper import get_system_labels

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""The Okabe-Ito palette, which is distinguishable with colour blindness."""
_GREY = "#777777"
_MARKERS = "os^Dv*PX"
_MAX_LABELLED_WORDS = 12
_LINE_HEIGHT_CM = 0.36
"""The height of a line of text, in centimetres."""
_CHARACTERS_PER_CM = 6
_NO_DATE_METADATA: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def render_figure(boards: Sequence[Board], format: str, view: str, layout: Layout) -> bytes:
    """Return the figure of a view as a `pdf`, `svg` or `png` file. The same boards give the same bytes."""
    style = {
        # User-supplied text is never parsed as mathematics or as LaTeX.
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        # Publishers reject Matplotlib's default, which is Type 3 fonts.
        "pdf.fonttype": 42,
        "svg.hashsalt": "wsibench",
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        buffer, signatures = io.BytesIO(), "; ".join(f"{b.title}: {b.benchmark.signature}" for b in boards)
        metadata = {"Title": escape_control_characters(signatures), **_NO_DATE_METADATA[format]}
        build_figure(boards, view, layout).savefig(buffer, format=format, dpi=300, metadata=metadata)
    return buffer.getvalue()


def build_figure(boards: Sequence[Board], view: str, layout: Layout) -> Figure:
    """Return the figure of a view, with a panel for each board."""
    width = WIDTHS_CM[layout.width or ("column" if len(boards) == 1 else "page")]
    if view == "options":
        figure = _plot_option_curves(boards, resolve_plot_option(boards, layout.option), width)
    elif view == "word":
        figure = _plot_word_scatter(boards, width)
    else:
        figure = _plot_intervals(boards, width)
    if caveats := " ".join(list_caveats(boards)):
        text = _wrap_text(caveats, width)
        figure.suptitle(text, fontsize=7, color=_GREY)
        _increase_height(figure, text.count("\n") + 1)
    return figure


def _wrap_text(text: str, centimetres: float) -> str:
    return textwrap.fill(escape_control_characters(text), int(centimetres * _CHARACTERS_PER_CM))


def _increase_height(figure: Figure, line_count: int) -> None:
    figure.set_figheight(figure.get_figheight() + line_count * _LINE_HEIGHT_CM / 2.54)


def _format_axis_title(score: Score) -> str:
    return escape_control_characters(score.column) + (" (lower is better)" if score.lower_is_better else "")


def _create_panels(
    boards: Sequence[Board], width: float, height: float, column_count: int
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a titled panel per board, in at most `column_count` columns. Sizes are in centimetres."""
    row_count = math.ceil(len(boards) / column_count)
    column_count = math.ceil(len(boards) / row_count)
    figure = Figure((width / 2.54, row_count * height / 2.54), layout="constrained")
    panels = [figure.add_subplot(row_count, column_count, index + 1) for index in range(len(boards))]
    for axes, title in zip(panels, make_unique_titles(boards), strict=True):
        axes.set_title(_wrap_text(title, 0.6 * width / column_count))
    return figure, panels


def _plot_intervals(boards: Sequence[Board], width: float) -> Figure:
    labels = get_system_labels(boards)
    names = [_wrap_text(label, 3.5) for label in labels]
    line_count = max(name.count("\n") + 1 for name in names)
    figure, panels = _create_panels(boards, width, 1.9 + _LINE_HEIGHT_CM * line_count * len(labels), int(width // 4))
    for axes, board in zip(panels, boards, strict=True):
        for row in board.scored:
            position, colour = labels.index(row.label), _GREY if row.plan.baseline else _COLOURS[0]
            if row.interval:
                axes.plot(row.interval, [position, position], color=colour, linewidth=1.2)
            axes.plot([_get_score_value(board, row)], [position], "o", color=colour, markersize=3.5)
            if warning := row.annotated_label.removeprefix(row.label):
                end = row.interval[1] if row.interval else _get_score_value(board, row)
                axes.annotate(warning, (end, position), (2, 0), textcoords="offset points", va="center", fontsize=6)
        axes.set_yticks(range(len(labels)), names)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.set_xlabel(f"{_format_axis_title(board.score)}, 95% CI")
        axes.grid(color="#E5E5E5", linewidth=0.5)
        spec = axes.get_subplotspec()
        axes.tick_params(labelleft=spec is None or spec.is_first_col())
    return figure


def _get_score_value(board: Board, row: Row) -> float:
    return row.get_value(board.score) or 0


def _plot_option_curves(boards: Sequence[Board], option: str, width: float) -> Figure:
    curves_by_board = [(board, group_curves(board, option)) for board in boards]
    curves_by_board = [(board, board_curves) for board, board_curves in curves_by_board if board_curves]
    require(curves_by_board, f"no rows differ in {option} alone; choose the rows to draw with --rows")
    figure, panels = _create_panels([board for board, _ in curves_by_board], width, 5.2, int(width // 5))
    names = dict.fromkeys(name for _, board_curves in curves_by_board for name in board_curves)
    styles = dict(zip(names, zip(cycle(_COLOURS), cycle(_MARKERS)), strict=False))
    legend: dict[str, Line2D] = {}
    for axes, (board, board_curves) in zip(panels, curves_by_board, strict=True):
        # A single baseline, or a row without the option, is drawn as a horizontal reference line.
        plotted_rows = [row for rows in board_curves.values() for row in rows if len(rows) > 1 or not row.plan.baseline]
        positions = _configure_option_axis(axes, option, plotted_rows)
        axes.set_ylabel(f"{_format_axis_title(board.score)}, 95% CI")
        for name, rows in board_curves.items():
            colour, marker = styles[name]
            if rows[0] not in positions:
                legend[name] = axes.axhline(_get_score_value(board, rows[0]), color=colour, linestyle="--", linewidth=1)
                continue
            x, y = [positions[row] for row in rows], [_get_score_value(board, row) for row in rows]
            (legend[name],) = axes.plot(x, y, color=colour, marker=marker, markersize=4, linewidth=1, fillstyle="none")
            for row in rows:
                if row.interval:
                    axes.vlines(positions[row], *row.interval, color=colour, linewidth=2.5, alpha=0.25)
    texts = [_wrap_text(name, width - 2) for name in legend]
    column_count = max(1, min(len(texts), int(width // (1.3 + max(map(len, texts)) / _CHARACTERS_PER_CM))))
    figure.legend(
        legend.values(), texts, loc="outside lower center", ncols=column_count, frameon=False, columnspacing=1
    )
    _increase_height(figure, math.ceil(sum(text.count("\n") + 1 for text in texts) / column_count))
    return figure


def _configure_option_axis(axes: Axes, option: str, rows: Sequence[Row]) -> dict[Row, float]:
    """Configure the x-axis, and return the x-coordinate of each row that has `option`."""
    values = {row: get_row_options(row)[option] for row in rows if option in get_row_options(row)}
    ticks = {format_option_value(value): value for value in sorted(values.values(), key=get_option_sort_key)}
    if not all(type(value) in (int, float) for value in ticks.values()):
        ticks = {text: position for position, text in enumerate(ticks)}
    elif ticks and 0 < 20 * min(ticks.values()) <= max(ticks.values()):
        axes.set_xscale("log")
        axes.minorticks_off()
    tick_labels = list(ticks)[:: math.ceil(len(ticks) / 10) or 1]
    axes.set_xticks([ticks[text] for text in tick_labels], [_wrap_text(text, 2.5) for text in tick_labels])
    if sum(map(len, tick_labels)) > 24:
        axes.tick_params("x", labelrotation=90)
    axes.set_xlabel(escape_control_characters(option))
    return {row: ticks[format_option_value(value)] for row, value in values.items()}


def _plot_word_scatter(boards: Sequence[Board], width: float) -> Figure:
    require(len(boards[0].selected_labels) == 2, "a figure by word compares two systems; name them with --rows A,B")
    for board in boards:
        require(len(board.scored) == 2, f"only {board.scored[0].label} has scores on {board.title}; use --dataset")
    column_count = min(len(boards), int(width // 5))
    figure, panels = _create_panels(boards, width, width / column_count, column_count)
    points_by_board = []
    for axes, board in zip(panels, boards, strict=True):
        first, second = (row.compute_word_scores(board.score) for row in board.scored)
        points = {word: (x, y) for word, y in first.items() if y is not None and (x := second[word]) is not None}
        require(points, f"{board.score.name} has no value for single words; choose another score with --rank-by")
        values = [value for point in points.values() for value in point]
        margin = 0.08 * (max(values) - min(values)) or 0.05
        limits = min(values) - margin, max(values) + margin
        axes.plot(limits, limits, color=_GREY, linewidth=0.6)
        xs, ys = zip(*points.values(), strict=True)
        axes.scatter(xs, ys, s=9, color=_COLOURS[0], alpha=0.7, linewidths=0)
        y_title, x_title = (f"{row.annotated_label}: {_format_axis_title(board.score)}" for row in board.scored)
        label_width = 0.75 * width / column_count
        axes.set(
            xlim=limits,
            ylim=limits,
            xlabel=_wrap_text(x_title, label_width),
            ylabel=_wrap_text(y_title, label_width),
            aspect="equal",
        )
        points_by_board.append(points)
    figure.draw_without_rendering()  # Label positions depend on the final layout of the panels.
    for axes, points in zip(panels, points_by_board, strict=True):
        _label_words(axes, points)
    return figure


def _label_words(axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    """Label the words that are furthest from the diagonal. Skip a label that would overlap or exceed the axes."""
    display_points = axes.transData.transform(list(points.values()))
    occupied_boxes = [Bbox.from_bounds(x, y, 0, 0).padded(1) for x, y in display_points]
    for word in sorted(points, key=lambda word: -abs(points[word][0] - points[word][1]))[:_MAX_LABELLED_WORDS]:
        for alignment, offset in (("right", -3), ("left", 3)):
            text = axes.annotate(
                escape_control_characters(word), points[word], (offset, 0), textcoords="offset points", in_layout=False
            )
            text.set(ha=alignment, va="center", size=6)
            box = text.get_window_extent()
            if not box.count_overlaps(occupied_boxes) and axes.bbox.x0 <= box.x0 and box.x1 <= axes.bbox.x1:
                occupied_boxes.append(box)
                break
            text.remove()
