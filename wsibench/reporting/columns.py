"""The columns that the tables of several views share, each with its description for the HTML page."""

from collections.abc import Iterable, Sequence

from wsibench.inducers.supervision import SUPERVISION_DESCRIPTION
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row, format_coverage
from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.score import Score
from wsibench.reporting.table import Column, NumberCell, format_duration, format_interval


def describe_score_direction(score: Score) -> str:
    if score.descriptive:
        return "Neither direction is better."
    return "Lower is better." if score.lower_is_better else "Higher is better."


def describe_score(score: Score, catalog: MetricCatalog) -> str:
    """Return the full name, meaning and direction of `score`. For an adjusted score, add the unadjusted one."""
    official = catalog[catalog.get_base_name(score.name)]
    text = f"{score.name}: {score.meaning} {describe_score_direction(score)}"
    return text if official.name == score.name else f"{text}\n{official.name}: {official.meaning}"


def make_system_column(labels: Iterable[str]) -> Column:
    description = "One configuration of a system: its name, and the options that differ from its defaults."
    return Column.from_text("System", labels, description)


def make_score_column(board: Board, score: Score, cells: Iterable[str], title: str = "", prefix: str = "") -> Column:
    """Return a column of values of `score`. Its default `title` is the score's, and `prefix` starts its description."""
    description = prefix + describe_score(score, board.catalog)
    return Column(title or score.column, list(cells), description, ascending=score.lower_is_better)


def make_interval_column(
    name: str, intervals: Iterable[tuple[float, float] | None], title: str = "95% CI", *, lower_is_better: bool = False
) -> Column:
    description = f"The 95% confidence interval of {name}, from a bootstrap over words. It sorts by its worse end."
    cells = [format_interval(interval, lower_is_better=lower_is_better) for interval in intervals]
    return Column(title, cells, description, ascending=lower_is_better)


def make_seeds_column(counts: Iterable[int]) -> Column:
    cells = [NumberCell(str(count), count) for count in counts]
    return Column("Seeds", cells, "How many runs, each with its own seed, the row has.")


def make_coverage_column(coverages: Iterable[float]) -> Column:
    cells = [NumberCell(format_coverage(coverage), coverage) for coverage in coverages]
    return Column("Cover", cells, "The fraction of the instances that have a prediction. Higher is better.")


def make_supervision_column(supervisions: Iterable[str]) -> Column:
    return Column.from_text("Supervision", supervisions, SUPERVISION_DESCRIPTION)


def make_cost_columns(rows: Sequence[Row]) -> list[Column]:
    """Return the column of times, and that of tokens if any of `rows` has used a chat model."""
    if all(row.tokens is None for row in rows):
        return [_make_time_column(rows)]
    cells = [NumberCell("" if row.tokens is None else f"{row.tokens:,}", row.tokens) for row in rows]
    description = "The tokens that one run sends to a chat model and receives from it, from an empty cache."
    return [_make_time_column(rows), Column("Tokens", cells, description, ascending=True)]


def _make_time_column(rows: Sequence[Row]) -> Column:
    description = "The time of one run from an empty cache, in seconds (s) or minutes (m). Lower is faster."
    return Column("Time", [format_duration(row.seconds) for row in rows], description, ascending=True)
