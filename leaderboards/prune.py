"""Prune this directory's store to the data that its boards need: python leaderboards/prune.py"""

from dataclasses import replace
from pathlib import Path

from wsibench.leaderboards.boards import load_boards
from wsibench.leaderboards.rows import Row
from wsibench.store.records import Record
from wsibench.store.repository import Store


def select_published_records(row: Row) -> list[Record]:
    """Return the records of `row` to publish. Only the first seed keeps its senses and its scored predictions."""
    first, *other_records = row.records
    if all(record.result.scores == first.result.scores for record in other_records):
        other_records = []  # The system ignores the seed.
    files = dict(first.result.files)
    if files.get("raw") != files.get("scored"):
        files.pop("raw", None)
    return [_replace_files(first, files), *(_replace_files(record, {}) for record in other_records)]


def _replace_files(record: Record, files: dict[str, str]) -> Record:
    return replace(record, result=replace(record.result, files=files))


def prune(store: Store) -> None:
    """Delete superseded records, and compress the retained data of the others."""
    records = store.list_records()
    boards = load_boards(store)
    retained_records = {
        record.path: record for board in boards for row in board.rows for record in select_published_records(row)
    }
    failed_paths = {record.path for board in boards for row in board.failed for record in row.records}
    for record in records:
        if record.path in retained_records and (record.path.suffix != ".xz" or record != retained_records[record.path]):
            store.compress(retained_records[record.path])
    store.delete(record for record in records if record.path not in retained_records.keys() | failed_paths)
    store.delete_unused({name for record in records for name in record.result.files.values()})


if __name__ == "__main__":
    prune(Store(Path(__file__).with_name("results")))
