"""The cells of a paper's table: a score, with the best in bold, its uncertainty and its markers."""

from collections.abc import Sequence

from wsibench.leaderboards import notes
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.overall import Overall
from wsibench.leaderboards.rows import Row, compute_row_p_values
from wsibench.leaderboards.verdict import get_rank_key
from wsibench.metrics.score import Score
from wsibench.reporting.layout import Layout
from wsibench.reporting.table import ScoreCell, Table, format_number
from wsibench.stats import resampling

SIGNIFICANCE_MARKER = "*"
MISSING_CELL = ScoreCell("–")
_UNCERTAINTY_NOTES = {
    "±": "A score with ± is the mean over seeds, with its standard deviation.",
    "[": "Brackets show the 95% bootstrap interval over words, of the mean over seeds.",
}


def format_score_heading(score: Score) -> str:
    """Return the title of a score's column, with an arrow if lower is better."""
    return f"{score.column} ↓" if score.lower_is_better else score.column


def build_score_cells(
    board: Board, rows: Sequence[Row], score: Score, reference: Row | None, layout: Layout, *, mark_ties: bool = False
) -> dict[str, ScoreCell]:
    """Return the cell of each row that has the score, by label.

    The rows are tested against `reference` if it is given, and against the best row if `mark_ties` is set.
    """
    values = {row: value for row in rows if (value := row.get_value(score)) is not None}
    ranked = [] if score.descriptive else [row for row in values if row.has_enough_coverage]
    ranked.sort(key=lambda row: get_rank_key(score.orient_value(values[row]), row.plan.baseline, row.label))
    markers = dict.fromkeys(values, "")
    if not layout.no_marks:
        reference_p = compute_row_p_values(score, reference, values) if reference in values and ranked else {}
        best_p = compute_row_p_values(score, ranked[0], ranked) if mark_ties and ranked else {}
        for row in values:
            markers[row] = _format_test_markers(reference_p.get(row), best_p.get(row))
            markers[row] += notes.get_chance_marker(board, row, score)
    uncertainties = _format_uncertainties(score, list(values), layout.uncertainty)
    # The text is compared, so that all scores that display as the best are bold.
    texts = {row: format_number(value) for row, value in values.items()}
    return {
        row.label: ScoreCell(text, markers[row], uncertainties[row], is_best=row in ranked and text == texts[ranked[0]])
        for row, text in texts.items()
    }


def build_overall_cells(overall: Overall, reference: str, layout: Layout) -> dict[str, ScoreCell]:
    """Return the cell of each system's overall score, by label. Its uncertainty is always the interval."""
    texts = {label: format_number(value) for label, value in overall.values.items()}
    reference_p = overall.compute_p_values(reference) if reference in texts and not layout.no_marks else {}
    return {
        label: ScoreCell(
            text,
            "" if layout.no_marks else _format_test_markers(reference_p.get(label), overall.p_values.get(label)),
            "" if layout.uncertainty == "none" else _format_bracketed_interval(overall.get_interval(label)),
            is_best=text == next(iter(texts.values())),
        )
        for label, text in texts.items()
    }


def _format_test_markers(reference_p: float | None, best_p: float | None) -> str:
    return (SIGNIFICANCE_MARKER if resampling.is_significant(reference_p) else "") + notes.get_tie_marker(best_p)


def _format_bracketed_interval(interval: tuple[float, float] | None) -> str:
    return f"[{format_number(interval[0])}, {format_number(interval[1])}]" if interval else ""


def _format_uncertainties(score: Score, rows: Sequence[Row], uncertainty: str) -> dict[Row, str]:
    uncertainties = dict.fromkeys(rows, "")
    if uncertainty == "sd":
        uncertainties |= {row: f"±{format_number(row.compute_std(score))}" for row in rows if len(row.seeds) > 1}
    if uncertainty == "ci":
        intervals = resampling.compute_bootstrap_intervals(score.combine, [row.get_parts(score) for row in rows])
        uncertainties |= zip(rows, map(_format_bracketed_interval, intervals), strict=True)
    return uncertainties


def format_legend(table: Table, *, has_bold: bool) -> list[str]:
    """Return the legend for the score cells of `table`, if any. `has_bold` is whether the format supports bold text."""
    score_cells = [
        (column.title, cell) for column in table.columns for cell in column.cells if isinstance(cell, ScoreCell)
    ]
    sentences = []
    if any(title.startswith("adj ") for title, _ in score_cells):
        sentences.append("A score called adj is adjusted for chance, so that shuffled predictions get 0.")
    if any(title.endswith("↓") for title, _ in score_cells):
        sentences.append("↓ Lower is better.")
    if has_bold and any(score_cell.is_best for _, score_cell in score_cells):
        sentences.append("The best in each column is bold.")
    for prefix, note in _UNCERTAINTY_NOTES.items():
        if any(score_cell.spread.startswith(prefix) for _, score_cell in score_cells):
            sentences.append(note)
    if any(notes.TIE_MARKER in score_cell.markers for _, score_cell in score_cells):
        sentences.append(f"{notes.TIE_MARKER_NOTE}.")
    if any(notes.CHANCE_MARKER in score_cell.markers for _, score_cell in score_cells):
        sentences.append(f"{notes.CHANCE_MARKER_NOTE}.")
    return sentences
