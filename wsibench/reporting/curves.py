"""Group rows into curves of a score against one option."""

from collections import defaultdict
from collections.abc import Sequence

from wsibench.errors import format_truncated_list, make_unknown_choice_error, require
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import INSTANCE_ID_MARKER, Row
from wsibench.reporting.options import (
    find_varying_options,
    get_option_sort_key,
    get_row_options,
    group_option_rows,
)


def resolve_plot_option(boards: Sequence[Board], option: str | None) -> str:
    """Return the option to plot against. `option` may be None if only one option varies."""
    names = dict.fromkeys(
        name for board in boards for rows in group_option_rows(board) for name in find_varying_options(rows)
    )
    require(names, "no option varies among the rows; run a sweep, such as: wsibench -m inducer=sigil inducer.k=2,3,5")
    if option is None:
        names = dict.fromkeys(name for name in names if name != "inducer") or names
        require(len(names) == 1, f"choose the horizontal axis with --option: {format_truncated_list(names, 30)}")
        return next(iter(names))
    option = option.removeprefix("inducer.")
    if option not in names:
        raise make_unknown_choice_error("option that varies", option, names)
    return option


def group_curves(board: Board, option: str) -> dict[str, list[Row]]:
    """Group the rows that differ only in `option` by curve name, sorted by the value of `option`.

    A group of one row is omitted, unless the user selected that row.
    """
    rows_by_key = defaultdict(list)
    for rows in group_option_rows(board):
        for row in rows:
            fixed_options = {
                name: value for name, value in get_row_options(row).items() if name.split(".")[0] != option != name
            }
            singleton_label = "" if option in get_row_options(row) else row.label
            key = sorted(fixed_options.items()), row.plan.inducer.home, _format_warning(row), singleton_label
            rows_by_key[repr(key)].append(row)
    groups = [rows for rows in rows_by_key.values() if len(rows) > 1 or board.selected_labels]
    names = [_get_common_words(rows) for rows in groups]
    if "" in names or len(set(names)) < len(names):
        names = [format_truncated_list([row.label for row in rows], 1) for rows in groups]
    return {
        name + _format_warning(rows[0]): sorted(
            rows, key=lambda row: get_option_sort_key(get_row_options(row).get(option))
        )
        for name, rows in zip(names, groups, strict=True)
    }


def _format_warning(row: Row) -> str:
    markers = {INSTANCE_ID_MARKER: row.plan.uses_instance_ids, "earlier version": row.outdated}
    markers["partial coverage"] = not row.has_enough_coverage
    text = ", ".join(marker for marker, applies in markers.items() if applies)
    return text and f" ({text})"


def _get_common_words(rows: Sequence[Row]) -> str:
    """Return the words common to all labels, such as `sigil` for `sigil k=2` and `sigil k=3`."""
    return " ".join(word for word in rows[0].label.split() if all(word in row.label.split() for row in rows))
