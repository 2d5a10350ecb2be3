"""Select, order and rename the datasets and rows to show."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from wsibench.datasets.suite import TEST_SUITE, TEST_SUITE_NAME
from wsibench.errors import format_truncated_list, require
from wsibench.inducers.supervision import check_supervision
from wsibench.leaderboards.boards import Board, load_boards, rank_board_rows
from wsibench.leaderboards.lookup import match_row_labels
from wsibench.leaderboards.rows import Row
from wsibench.metrics.catalog import MetricCatalog
from wsibench.store.repository import Store


def select_boards(
    store: Store,
    datasets: Sequence[str] = (),
    rows: Sequence[str] = (),
    *,
    supervision: Sequence[str] = (),
    rank_by: str | None = None,
    protocol: str | None = None,
    plugins: Callable[[], MetricCatalog] = MetricCatalog,
) -> list[Board]:
    """Return the boards of `datasets`, restricted to `rows`. Each item may have the form `NAME as NEW NAME`.

    Empty `datasets` selects all that have one of the rows, and empty `rows` selects all rows. `supervision` keeps only
    the baselines and the rows that have one of its values. See `load_boards` for the other parameters.
    """
    for name in supervision:
        check_supervision(name)
    boards_by_signature: dict[str, Board] = {}
    for dataset, alias in map(_parse_alias, datasets or [""]):
        boards = load_boards(store, dataset or None, rank_by=rank_by, protocol=protocol, plugins=plugins)
        for board in _sort_suite_boards(boards) if dataset == TEST_SUITE_NAME else boards:
            board.display_name = alias
            boards_by_signature.setdefault(board.benchmark.signature, filter_by_supervision(board, supervision))
    if not rows:
        return list(boards_by_signature.values())
    display_names = _resolve_display_names(
        [row for board in boards_by_signature.values() for row in [*board.rows, *board.failed]], rows
    )
    boards = [_filter_board_rows(board, display_names) for board in boards_by_signature.values()]
    empty_titles = [board.title for board in boards if not board.rows and not board.failed]
    require(
        not (datasets and empty_titles) or TEST_SUITE_NAME in datasets,
        f"none of the selected rows has a result on {format_truncated_list(empty_titles)}",
    )
    return [board for board in boards if board.rows or board.failed]


def is_overall_requested(datasets: Sequence[str]) -> bool:
    """Return whether the `datasets` of `select_boards` are a request for an overall score."""
    return len(datasets) > 1 or TEST_SUITE_NAME in datasets


def _sort_suite_boards(boards: Sequence[Board]) -> list[Board]:
    """Return `boards` in the order of the test suite, and log a warning if the suite is incomplete."""
    if missing := [name for name in TEST_SUITE if all(board.benchmark.name != name for board in boards)]:
        logging.getLogger("wsibench").warning("%s lacks results on %s", TEST_SUITE_NAME, ", ".join(missing))
    return sorted(boards, key=lambda board: TEST_SUITE.index(board.benchmark.name))


def filter_by_supervision(board: Board, names: Sequence[str]) -> Board:
    """Return `board` with only the baselines and the rows in `names`, which are ranked and tested among themselves."""
    if not names:
        return board

    def select_rows(rows: Sequence[Row]) -> list[Row]:
        return [replace(row, rank=None, p=None) for row in rows if row.plan.baseline or row.supervision in names]

    filtered = replace(board, rows=select_rows(board.rows), failed=select_rows(board.failed), supervision=tuple(names))
    rank_board_rows(filtered)
    return filtered


def _parse_alias(selector: str) -> tuple[str, str]:
    name, _, alias = selector.partition(" as ")
    return name.strip(), alias.strip()


def _resolve_display_names(rows: Sequence[Row], selectors: Sequence[str]) -> dict[str, str]:
    """Map the label of each selected row to its display name, in the order of `selectors`."""
    display_names: dict[str, str] = {}
    for selector in selectors:
        name, alias = (selector, "") if any(row.label == selector for row in rows) else _parse_alias(selector)
        for label in match_row_labels(rows, name):
            display_names[label] = alias or display_names.get(label, label)
    duplicates = [repr(name) for name, count in Counter(display_names.values()).items() if count > 1]
    require(
        not duplicates, f"several rows would be called {format_truncated_list(duplicates)}; give each a distinct name"
    )
    return display_names


def _filter_board_rows(board: Board, display_names: dict[str, str]) -> Board:
    """Return `board` with only the rows in `display_names`, which are ranked and tested among themselves."""

    def select_rows(rows: Sequence[Row]) -> list[Row]:
        return [
            replace(row, label=display_names[row.label], rank=None, p=None)
            for row in rows
            if row.label in display_names
        ]

    filtered = replace(
        board,
        rows=select_rows(board.rows),
        failed=select_rows(board.failed),
        selected_labels=list(display_names.values()),
    )
    rank_board_rows(filtered)
    # A new board is needed, since this one has cached its rows in the order of their ranks.
    return replace(filtered, rows=sorted(filtered.rows, key=lambda row: filtered.selected_labels.index(row.label)))
