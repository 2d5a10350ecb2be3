"""Rows as the cells of a grid of options: an ablation, or a sweep."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wsibench.errors import require
from wsibench.io.option_values import format_option_value
from wsibench.leaderboards import notes
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.comparison import Difference
from wsibench.leaderboards.lookup import find_row_label
from wsibench.leaderboards.rows import Row, compute_row_p_values
from wsibench.metrics.catalog import expand_metric_names
from wsibench.reporting.export import get_row_provenance
from wsibench.reporting.layout import Layout
from wsibench.reporting.score_cells import MISSING_CELL, build_score_cells, format_score_heading
from wsibench.reporting.table import Table, format_interval, format_number
from wsibench.stats import resampling


def get_row_options(row: Row) -> dict[str, Any]:
    """Return the value of every user-settable option of `row`, by option name."""
    plan = row.plan
    options = {"inducer": plan.inducer.name, **plan.inducer.options, "convert": plan.convert.name}
    options |= {f"convert.{name}": value for name, value in plan.convert.options.items()}
    if plan.corpus:
        name = plan.corpus["name"]
        options["corpus"] = f"file #{plan.corpus['checksum'][:6]}" if name == "file" else name
    if not plan.baseline and plan.language:
        options |= {"language": plan.language, "tokenized": plan.tokenized, "mapping": plan.mapping}
    return options


def get_option_sort_key(value: object) -> tuple[bool, float, str]:
    """Return a key that sorts numbers by value, and all other values after them."""
    return (False, value, "") if isinstance(value, int | float) else (True, 0, format_option_value(value))


def find_varying_options(rows: Sequence[Row]) -> list[str]:
    """Return the options that have more than one value, among the rows that have them."""
    values: defaultdict[str, list[Any]] = defaultdict(list)
    for row in rows:
        for name, value in get_row_options(row).items():
            if value not in values[name]:
                values[name].append(value)
    return [name for name, distinct_values in values.items() if len(distinct_values) > 1]


def group_option_rows(board: Board) -> list[list[Row]]:
    """Return the selected rows as one list, or else a list for each inducer whose options vary, sorted by those."""
    if board.selected_labels:
        return [board.scored]
    by_inducer = defaultdict(list)
    for row in board.scored:
        if row.has_predictions and not row.is_superseded:  # Submissions have no options.
            by_inducer[row.plan.inducer.name].append(row)
    return [_sort_by_options(rows) for rows in by_inducer.values() if find_varying_options(rows)]


def _sort_by_options(rows: Sequence[Row]) -> list[Row]:
    names = find_varying_options(rows)
    return sorted(rows, key=lambda row: [get_option_sort_key(get_row_options(row).get(name)) for name in names])


@dataclass
class Grid:
    """Rows of one board that are tested against one of them."""

    board: Board
    rows: list[Row]
    reference: Row

    @cached_property
    def differences(self) -> dict[Row, Difference]:
        """The difference of each other row from `reference`. Each p-value is corrected for the number of those rows."""
        score, others = self.board.score, [row for row in self.rows if row is not self.reference]
        base, parts = self.reference.get_parts(score), [row.get_parts(score) for row in others]
        intervals = resampling.compute_bootstrap_intervals(score.combine, parts, base)
        p_values = compute_row_p_values(score, self.reference, others).values()
        differences = {}
        for row, interval, p in zip(others, intervals, p_values, strict=True):
            a, b = row.get_value(score) or 0, self.reference.get_value(score) or 0
            differences[row] = Difference(a, b, a - b, interval, p)
        return differences


def build_option_grids(boards: Sequence[Board], reference: str | None) -> list[Grid]:
    """Return the grids of `boards`. The default `reference` is the first selected row, or has the fewest overrides."""
    label = reference and find_row_label([row for board in boards for row in board.scored], reference)
    option_grids = []
    for board in boards:
        reference_row = next((row for row in board.scored if row.label == label), None)
        for rows in group_option_rows(board):
            require(
                reference_row or not label,
                f"the reference {label} has no score on {board.title}; choose with --dataset",
            )
            default_row = (
                rows[0]
                if board.selected_labels
                else min(rows, key=lambda row: (row.plan.label.count("="), row.plan.label))
            )
            base = reference_row or default_row
            option_grids.append(Grid(board, rows if base in rows else [base, *rows], base))
    require(option_grids, "no inducer has rows that differ in an option; run a sweep, or choose the rows with --rows")
    return option_grids


def build_option_table(grid: Grid, metrics: Sequence[str] | None, layout: Layout) -> Table:
    """Return a table with a column for each option that varies, and each row's difference from the reference."""
    board, names = grid.board, find_varying_options(grid.rows)
    scores = [
        board.require_score(name) for name in dict.fromkeys([board.score.name, *expand_metric_names(metrics or [])])
    ]
    columns = [build_score_cells(board, grid.rows, score, None, layout) for score in scores]
    cells = []
    for row in grid.rows:
        row_options, test_cells = get_row_options(row), ["", "", ""]
        if difference := grid.differences.get(row):
            test_cells = [
                f"{difference.difference:+z.3f}",
                format_interval(difference.interval),
                format_number(difference.p, 4),
            ]
        values = [format_option_value(row_options[name]) if name in row_options else "" for name in names]
        cells.append(
            [row.annotated_label, *values, *(column.get(row.label, MISSING_CELL) for column in columns), *test_cells]
        )
    header = ["System", *names, *map(format_score_heading, scores), "Δ", "95% CI", "p"]
    align = "l" * (1 + len(names)) + "r" * (len(scores) + 3)
    result = Table.from_rows(f"{board.title}: {board.score.column} by option", header, cells, align)
    result.key_column_count = 1 + len(names)
    result.notes = [
        f"Δ is the difference in {board.score.column} from {grid.reference.label}, with its bootstrap interval over "
        "words. Its p is from a paired randomisation test, after Holm's correction for the rows of this table "
        "that are not baselines.",
        *notes.list_caveats([board]),
    ]
    result.remarks = [
        *notes.format_row_notes(board),
        *notes.format_run_notes(grid.rows),
        f"Signature: {board.benchmark.signature}",
    ]
    return result


def build_option_dicts(grid: Grid) -> list[dict[str, Any]]:
    """Return a dict for each row. docs/papers.md lists the fields."""
    board, names, option_dicts = grid.board, find_varying_options(grid.rows), []
    for row in grid.rows:
        row_options, difference = get_row_options(row), grid.differences.get(row)
        low, high = (difference and difference.interval) or (None, None)
        option_dicts.append(
            {"dataset": board.benchmark.name, "variant": board.benchmark.variant, "label": row.label}
            | {f"option.{name}": row_options[name] for name in names if name in row_options}
            | {"metric": board.score.name, "value": row.get_value(board.score), "sd": row.compute_std(board.score)}
            | {"reference": grid.reference.label, "difference": difference and difference.difference}
            | {"difference_low": low, "difference_high": high, "p": difference and difference.p}
            | get_row_provenance(board, row)
        )
    return option_dicts
