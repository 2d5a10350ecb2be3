"""What the library returns: the results of the lower layers, with their frames and their display in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

lazy import pyarrow

from wsibench.errors import format_truncated_list
from wsibench.evaluation import runner
from wsibench.io.diagnostics import pluralize
from wsibench.io.frames import FrameLibrary, build_frame, build_frame_from_rows
from wsibench.leaderboards import comparison
from wsibench.leaderboards.boards import Board
from wsibench.metrics.scorer import MetricResults
from wsibench.reporting import views
from wsibench.reporting.comparison import build_comparison_table
from wsibench.reporting.export import encode_nested_value
from wsibench.reporting.notebook import render_notebook_html
from wsibench.reporting.overview import build_overview_table
from wsibench.reporting.table import Column, Table, format_number

_MAX_DISPLAYED_BOARDS = 10


def convert_to_subclass[T](result: Any, subclass: type[T]) -> T:
    """Return an instance of `subclass` with the fields of the dataclass `result`."""
    return subclass(**{field.name: getattr(result, field.name) for field in fields(result)})


class Run(runner.Run):
    """The result of `wsibench.run` for one seed."""

    def _repr_html_(self) -> str:
        return RunList([self])._repr_html_()


class RunList(list[Run]):
    """The result of `wsibench.run` for several seeds."""

    def _repr_html_(self) -> str:
        plans = [run.record.plan for run in self]
        titles = dict.fromkeys(f"{plan.row_name} on {plan.benchmark.title}" for plan in plans)
        metrics = [(f"Seed {plan.seed}", run.metrics) for plan, run in zip(plans, self, strict=True)]
        notes = [
            *(note for run in self for note in run.notes),
            *("The dataset has no labels, so there are no scores." for run in self if not run.metrics),
            *(plan.benchmark.caveat for plan in plans),
        ]
        primary_names = [plan.benchmark.headline + suffix for plan in plans for suffix in ("_adjusted", "")]
        return render_notebook_html(_build_score_table(format_truncated_list(titles), metrics, notes, primary_names))


class Scores(MetricResults):
    """The result of `wsibench.score`."""

    def __repr__(self) -> str:
        return f"<Scores of {pluralize(len(self.words), 'word')}: {self.metrics}>"

    def _repr_html_(self) -> str:
        title = f"Scores of {pluralize(len(self.words), 'word')}"
        return render_notebook_html(_build_score_table(title, [("Value", self.metrics)], self.notes))


def _build_score_table(
    title: str,
    metrics_by_column: Sequence[tuple[str, Mapping[str, float | None]]],
    notes: Iterable[str],
    primary_names: Iterable[str] = (),
) -> Table:
    """Return a row for each score, with those in `primary_names` first."""
    all_names = dict.fromkeys(name for _, metrics in metrics_by_column for name in metrics)
    names = list(dict.fromkeys(name for name in primary_names if name in all_names) | all_names)
    columns = [
        Column(column_title, [format_number(metrics.get(name)) for name in names])
        for column_title, metrics in metrics_by_column
    ]
    return Table(title, [Column.from_text("Score", names), *columns], list(dict.fromkeys(notes)))


class Leaderboard(list[dict[str, Any]]):
    """The result of `wsibench.leaderboard`: a list with a dict for each row of `boards`."""

    def __init__(self, rows: Iterable[dict[str, Any]] = (), boards: Sequence[Board] = ()) -> None:
        super().__init__(rows)
        self._boards = boards

    def to_frame(self, *, library: FrameLibrary = "pandas") -> Any:
        """Return a `pandas` or `polars` frame with a column for each key. A list or a dict becomes JSON text."""
        names = dict.fromkeys(name for row in self for name in row)
        columns = {name: [encode_nested_value(row.get(name)) for row in self] for name in names}
        return build_frame(pyarrow.table(columns), library)

    def __reduce__(self) -> tuple[type[Leaderboard], tuple[list[dict[str, Any]]]]:
        return Leaderboard, (list(self),)  # A board refers to its store and to plugins, which cannot be pickled.

    def __repr__(self) -> str:
        titles = [board.title for board in self._boards]
        return (
            f"<Leaderboard of {pluralize(len(self), 'row')}{' on ' if titles else ''}{format_truncated_list(titles)}>"
        )

    def _repr_html_(self) -> str | None:
        """Return None after unpickling, so that a notebook shows the `repr`."""
        tables = [views.build_ranking_table(board) for board in self._boards[:_MAX_DISPLAYED_BOARDS]]
        if len(scored_boards := [board for board in self._boards if board.scored]) > 1:
            tables.insert(0, build_overview_table(scored_boards, run_notes=False))
        if omitted_titles := [board.title for board in self._boards[_MAX_DISPLAYED_BOARDS:]]:
            tables.append(Table(f"Pass dataset= to see {format_truncated_list(omitted_titles, 20)}"))
        return render_notebook_html(*tables) or None


class Comparison(comparison.Comparison):
    """The result of `wsibench.compare`."""

    def to_frame(self, *, library: FrameLibrary = "pandas") -> Any:
        """Return a `pandas` or `polars` frame with a row for each item of `metrics` and of `datasets`."""
        differences = [*self.metrics.items(), *self.datasets.items()]
        rows = [(name, d.a, d.b, d.difference, *(d.interval or (None, None)), d.p) for name, d in differences]
        column_types = {"metric": str} | dict.fromkeys(("a", "b", "difference", "low", "high", "p"), float)
        return build_frame_from_rows(rows, column_types, library)

    def __repr__(self) -> str:
        return f"<Comparison of {self.a} and {self.b} on {self.dataset}: {dict(list(self.metrics.items())[:1])}>"

    def _repr_html_(self) -> str:
        return render_notebook_html(build_comparison_table(self))
