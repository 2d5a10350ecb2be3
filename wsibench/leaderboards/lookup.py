"""Look up boards, rows and runs by name."""

import re
from collections.abc import Sequence

from wsibench.errors import InputError, format_truncated_list, make_unknown_choice_error, require
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row
from wsibench.store.records import Record


def filter_boards_by_data(boards: Sequence[Board], checksum: str, text_checksum: str) -> list[Board]:
    """Return the boards of a dataset, or else those with its text and other gold labels, or else all `boards`."""
    same_text = [board for board in boards if board.benchmark.contexts == text_checksum]
    return [board for board in same_text if board.benchmark.checksum == checksum] or same_text or list(boards)


def find_boards(boards: Sequence[Board], names: Sequence[str], *, scored: bool = True) -> list[Board]:
    """Return the boards that have a row for each of `names`. If `scored`, ignore rows without a board's score."""
    rows_by_board = [board.scored if scored and not board.is_unlabelled else board.rows for board in boards]
    for name in names:
        if not any(_filter_rows_by_name(board_rows, name) for board_rows in rows_by_board):
            raise make_unknown_choice_error(
                "row with scores" if scored else "row",
                name,
                {row.label for board_rows in rows_by_board for row in board_rows},
            )
    matches = [
        board
        for board, board_rows in zip(boards, rows_by_board, strict=True)
        if all(_filter_rows_by_name(board_rows, name) for name in names)
    ]
    require(matches, f"{' and '.join(names)} have no results under one signature")
    return matches


def find_board(boards: Sequence[Board], names: Sequence[str], *, scored: bool = True) -> Board:
    """Return the only board that `find_boards` finds."""
    matches = find_boards(boards, names, scored=scored)
    if len(matches) > 1:
        titles = [f"{board.benchmark.title} ({board.benchmark.signature})" for board in matches]
        raise InputError(
            f"choose a leaderboard by --dataset (a name or checksum) or --protocol: {format_truncated_list(titles, 10)}"
        )
    return matches[0]


def find_row(rows: Sequence[Row], name: str) -> Row:
    """Return the row with the label `name`, or else the only row of the inducer or preset of that name."""
    matches = _filter_rows_by_name(rows, name)
    require(
        len(matches) == 1, f"{name} could be any of: {format_truncated_list([repr(row.label) for row in matches], 10)}"
    )
    return matches[0]


def find_row_label(rows: Sequence[Row], name: str) -> str:
    """Return the only label that matches `name` among `rows`, which may come from several boards."""
    by_label = {row.label: row for row in rows}
    if not _filter_rows_by_name(list(by_label.values()), name):
        raise make_unknown_choice_error("row", name, by_label)
    return find_row(list(by_label.values()), name).label


def match_row_labels(rows: Sequence[Row], name: str) -> list[str]:
    """Return the labels that match `name`, in which `*` is a wildcard, or else the only label of that name."""
    labels = {row.label for row in rows}
    if "*" not in name or name in labels:
        return [find_row_label(rows, name)]
    pattern = re.compile(".*".join(map(re.escape, name.split("*"))))
    matches = sorted(filter(pattern.fullmatch, sorted(labels)), key=_get_natural_sort_key)
    require(matches, f"no row matches {name!r}. Choices: {format_truncated_list(sorted(labels), 30)}")
    return matches


def _get_natural_sort_key(label: str) -> list[str | float]:
    """Return a key that sorts `k=2` before `k=10`."""
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?)", label)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def find_run_record(board: Board, name: str, seed: int | None) -> Record:
    """Return the named row's record for `seed`, by default the lowest. Its predictions must be in the store."""
    row = find_row(board.rows, name)
    if seed is not None and seed not in row.seeds:
        raise InputError(
            f"{row.label} has no seed {seed}; its seeds are {format_truncated_list(list(map(str, row.seeds)), 20)}"
        )
    record = row.records[0 if seed is None else row.seeds.index(seed)]
    description = "which is an entrant" if row.plan.is_submission else f"seed {record.plan.seed}"
    require(record.result.files, f"the store contains only the scores of {row.label}, {description}")
    require(board.store.is_intact(record), f"the stored predictions of {row.label} are corrupt; run it again")
    return record


def _filter_rows_by_name(rows: Sequence[Row], name: str) -> list[Row]:
    # A row that `--rows` has renamed still matches its name in the store.
    current_rows = [row for row in rows if not row.is_superseded]
    exact_matches = [row for row in rows if row.label == name] or [
        row for row in current_rows if row.plan.row_name == name
    ]
    return exact_matches or [row for row in current_rows if name in (row.plan.inducer.name, row.plan.label.split()[0])]
