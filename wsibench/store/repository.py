"""The store: a directory of records and predictions. Each file is written atomically, under a content-derived name."""

import gzip
import hashlib
import logging
import lzma
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wsibench.errors import InputError, require
from wsibench.io.atomic import write_atomic
from wsibench.io.files import File
from wsibench.io.outputs import open_stores
from wsibench.metrics.keys import Key, format_key, read_key
from wsibench.stats.sense_summary import SummariesByWord
from wsibench.store.input_index import InputIndex
from wsibench.store.migrations.records import fill_missing_context_hashes, has_unindexed_input
from wsibench.store.records import Benchmark, Record, RunSpec
from wsibench.store.sense_summaries import decode_summaries, encode_summaries

_ARTIFACT_PATH = re.compile(r"(answers|senses)/[0-9a-f]{32}\.(key|json)\.(gz|xz)")
_SEED_PATTERN = re.compile(r"\.seed\d+\.")
_XZ_SUFFIX = ".xz"
"""The suffix that follows `.json` in the name of a compressed record."""
log = logging.getLogger("wsibench")


class Store:
    """Only the methods whose names start with `save`, `move`, `compress`, `put` or `delete` modify the directory."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        require(not self.root.is_file(), f"the store {root} is a file, and must be a directory")
        working_directory = Path.cwd()
        is_local = self.root.is_relative_to(working_directory) and working_directory.name
        self.relative_root = self.root.relative_to(working_directory) if is_local else Path()
        """The path from the working directory. It is empty if the store is outside the working directory."""
        self.inputs = InputIndex(self.root)
        open_stores[self.root] = self._has_input

    def _has_input(self, path: Path) -> bool:
        """Return whether a stored run used the file at `path` as input."""
        if path in self.inputs:
            return True
        first_paths = (next(directory.glob("*/[!.]*"), None) for directory in self.root.glob("records/file-*"))
        plans = (record.plan for record in map(self._read_record, filter(None, first_paths)) if record)
        return any(has_unindexed_input(plan, path) for plan in plans)

    def _get_record_path(self, plan: RunSpec, *, failed: bool = False) -> Path:
        dataset, row = map(_make_directory_name, (plan.benchmark.name, plan.name or plan.inducer.name))
        directory = self.root / "records" / f"{dataset}-{plan.benchmark.checksum[:12]}" / f"{row}-{plan.row_key[:16]}"
        suffix = "failed.json" if failed else "json"
        return directory / f"{plan.predictions_key[:16]}.seed{plan.seed}.{plan.conversion_key[:12]}.{suffix}"

    def save(self, record: Record) -> Path:
        """Write the record of a new run. A result replaces a failure of the same run, but never the other way round."""
        path = self._write_record(record)
        if not record.result.error:
            self._get_record_path(record.plan, failed=True).unlink(missing_ok=True)
        return path

    def move(self, record: Record) -> None:
        """Write a modified `record` that was read from the store, and delete its previous file."""
        path = self._write_record(record)
        if record.path and record.path != path:
            record.path.unlink(missing_ok=True)

    def _write_record(self, record: Record) -> Path:
        path = self._get_record_path(record.plan, failed=bool(record.result.error))
        write_atomic(path, record.to_json().encode())
        _get_compressed_path(path).unlink(missing_ok=True)
        return path

    def compress(self, record: Record) -> None:
        """Replace the file of a stored `record` by an xz-compressed one, and recompress the files that it references.

        This is slow, and is meant for a store that will be published. The previous files remain until `delete_unused`.
        """
        assert record.path
        files = {kind: self._recompress_artifact(name) for kind, name in record.result.files.items()}
        text = replace(record, result=replace(record.result, files=files)).to_json()
        path = _get_compressed_path(record.path)
        write_atomic(path, lzma.compress(text.encode()))
        if path != record.path:
            record.path.unlink()

    def _recompress_artifact(self, name: str) -> str:
        if name.endswith(_XZ_SUFFIX):
            return name
        # The lines of a key may be in any order, and sorted IDs compress better.
        lines = sorted(File(self.root / name).read().splitlines(keepends=True))
        pattern = "answers/{}.key.xz" if name.startswith("answers") else "senses/{}.json.xz"
        return self._put_artifact(pattern, lzma.compress(b"".join(lines)))

    def delete(self, records: Iterable[Record]) -> None:
        """Delete records that were read from the store, and the files that no other record references."""
        files: set[str] = set()
        for record in records:
            assert record.path
            record.path.unlink(missing_ok=True)
            files.update(record.result.files.values())
        self.delete_unused(files)

    def delete_unused(self, files: set[str]) -> None:
        """Delete the `files` that no record references. Corrupt records and those of a later format count too."""
        for path in self._find_record_paths("records/*/*/*.json"):
            with suppress(InputError):  # A corrupt compressed record is unrecoverable.
                files = files - {
                    match[0] for match in _ARTIFACT_PATH.finditer(File(path).read().decode(errors="replace"))
                }
        for name in files:
            (self.root / name).unlink(missing_ok=True)

    def put_key(self, key: Key) -> str:
        """Store `key`, and return its path within the store."""
        return self._put_artifact("answers/{}.key.gz", _gzip_text(format_key(key)))

    def put_senses(self, senses: SummariesByWord) -> str:
        """Store the summaries of each word's senses, and return its path within the store."""
        return self._put_artifact("senses/{}.json.gz", _gzip_text(encode_summaries(senses)))

    def _put_artifact(self, pattern: str, data: bytes) -> str:
        name = pattern.format(_compute_checksum(data))
        write_atomic(self.root / name, data)
        return name

    def load_key(self, record: Record, kind: str) -> Key:
        """Return the predictions of `record`. `kind` is `raw` or `scored`."""
        require(
            kind in record.result.files,
            f"the store keeps only the scores of {record.plan.row_name}, seed {record.plan.seed}. "
            "To get its predictions, run it again with force=True",
        )
        return read_key(self.root / record.result.files[kind])

    def load_sense_summaries(self, record: Record) -> SummariesByWord:
        """Return the summaries of each word's senses. The result is empty if the record has none."""
        if "senses" not in record.result.files:
            return {}
        try:
            return decode_summaries(File(self.root / record.result.files["senses"]).read())
        except (InputError, ValueError) as error:
            log.warning("the senses of %s are corrupt, and are skipped: %s", record.plan.row_name, error)
            return {}

    def find_reusable_records(self, plan: RunSpec) -> Iterator[Record]:
        """Yield the intact records with the raw predictions that `plan` would produce. An exact match comes first."""
        for path in self._find_reusable_paths(plan):
            if (record := self._read_record(path)) and self.is_intact(record):
                yield record

    def _find_reusable_paths(self, plan: RunSpec) -> Iterator[Path]:
        exact_paths = [
            path
            for path in (self._get_record_path(plan), _get_compressed_path(self._get_record_path(plan)))
            if path.exists()
        ]
        yield from exact_paths
        name = f"{plan.predictions_key[:16]}.seed{plan.seed}.????????????.json"
        yield from sorted(
            self._find_record_paths(f"records/*-{plan.benchmark.checksum[:12]}/*/{name}") - set(exact_paths)
        )

    def is_intact(self, record: Record) -> bool:
        """Return whether each file that `record` references still matches the checksum in its name."""
        files = [self.root / name for name in record.result.files.values()]
        return all(file.name.startswith(_compute_checksum(file.read_bytes())) for file in files)

    def is_latest(self, record: Record) -> bool:
        """Return whether no other version of the record's row, and no failure of its run, is more recent."""
        result_path, failure_path = self._get_record_path(record.plan), self._get_record_path(record.plan, failed=True)
        for path in self._find_record_paths(
            f"records/*-{record.plan.benchmark.checksum[:12]}/{result_path.parent.name}/[!.]*.json"
        ):
            can_supersede = _get_version_name(path) != _get_version_name(result_path) or path.name == failure_path.name
            if (
                can_supersede
                and (other_record := self._read_record(path))
                and other_record.result.time > record.result.time
            ):
                return False
        return True

    def list_records(self, datasets: Iterable[str] = ("",)) -> list[Record]:
        """Return all records, or those whose dataset checksum is in `datasets`, from the oldest to the newest."""
        patterns = {f"records/*{checksum[:12]}/*/[!.]*.json" for checksum in datasets}
        return fill_missing_context_hashes(self._read_matching(*patterns))

    def get_benchmark_records(self, benchmark: Benchmark) -> list[Record]:
        """Return the records that have the signature of `benchmark`, from the oldest to the newest."""
        records = self.list_records([benchmark.checksum])
        return [record for record in records if record.plan.benchmark.signature == benchmark.signature]

    def get_row_records(self, plan: RunSpec) -> list[Record]:
        """Return the records that have the `row_key` of `plan`, from the oldest to the newest."""
        return self._read_matching(
            f"records/*-{plan.benchmark.checksum[:12]}/{self._get_record_path(plan).parent.name}/[!.]*.json"
        )

    def get_default_records(self, benchmark: Benchmark, inducer: str) -> list[Record]:
        """Return the records of the row that is labelled `inducer`, from the oldest to the newest."""
        records = self._read_matching(
            f"records/*-{benchmark.checksum[:12]}/{_make_directory_name(inducer)}-*/[!.]*.json"
        )
        return [
            record
            for record in records
            if (record.plan.row_name, record.plan.benchmark.signature) == (inducer, benchmark.signature)
        ]

    def _read_matching(self, *patterns: str) -> list[Record]:
        paths = sorted(path for pattern in patterns for path in self._find_record_paths(pattern))
        return sorted(filter(None, map(self._read_record, paths)), key=lambda record: record.result.time)

    def _find_record_paths(self, pattern: str) -> set[Path]:
        """Return the record paths that match the glob `pattern`, with or without the `.xz` suffix."""
        return {path for suffix in ("", _XZ_SUFFIX) for path in self.root.glob(pattern + suffix)}

    def find_corrupt_records(self) -> dict[Path, str]:
        """Return the cause for each record that the other methods skip."""
        causes = {}
        for path in sorted(self._find_record_paths("records/*/*/[!.]*.json")):
            try:
                self._read_valid_record(path)
            except (OSError, ValueError) as error:
                causes[path] = str(error)
        return causes

    def _read_record(self, path: Path) -> Record | None:
        try:
            return self._read_valid_record(path)
        except (OSError, ValueError) as error:
            log.warning("the record %s is corrupt, and is skipped: %s", path, error)
            return None

    def _read_valid_record(self, path: Path) -> Record:
        record = Record.read(path)
        for name in record.result.files.values():
            if not (_ARTIFACT_PATH.fullmatch(name) and (self.root / name).exists()):
                raise ValueError(f"its file {name} is missing")
        return record


def _make_directory_name(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)[:40]


def _gzip_text(text: str) -> bytes:
    return gzip.compress(text.encode(), 6, mtime=0)


def _get_compressed_path(path: Path) -> Path:
    """Return the path that a record has once it is compressed."""
    return path.with_name(path.name.removesuffix(_XZ_SUFFIX) + _XZ_SUFFIX)


def _get_version_name(path: Path) -> str:
    """Return the part of a record's file name that is the same for all seeds, and for a result and a failure."""
    return _SEED_PATTERN.sub(".", path.name.removesuffix(_XZ_SUFFIX)).replace(".failed.", ".")


def _compute_checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def protect_store_inputs(root: str | Path) -> None:
    """Make `check_output` reject the inputs of the runs stored in `root`, for a command that stores no runs."""
    Store(root)  # The constructor registers the store in `open_stores`.
