"""Remove rows from a store."""

from collections.abc import Sequence

from wsibench.errors import format_truncated_list, make_unknown_choice_error, require
from wsibench.leaderboards.boards import load_records_by_board
from wsibench.leaderboards.grouping import group_rows
from wsibench.store.records import Record
from wsibench.store.repository import Store


def remove_rows(store: Store, labels: Sequence[str], dataset: str | None, protocol: str | None) -> int:
    """Delete all seeds, failures and earlier versions of the rows with these labels. Return the number of runs.

    Nothing is deleted unless each label names a row of exactly one of the selected boards.
    """
    rows = [row for records in load_records_by_board(store, dataset, protocol) for row in group_rows(records)]
    records: dict[object, Record] = {}
    for label in labels:
        matches = [row for row in rows if row.label == label]
        if not matches:
            raise make_unknown_choice_error("row", label, {row.label for row in rows})
        boards = {f"{row.plan.benchmark.title} ({row.plan.benchmark.signature})" for row in matches}
        require(
            len(boards) == 1,
            f"{label} is on several leaderboards; choose one by --dataset or --protocol: "
            f"{format_truncated_list(sorted(boards), 10)}",
        )
        records |= {record.path: record for record in matches[0].history}
    store.delete(records.values())
    return len(records)
