"""The cache of rebuildable data. An entry is a directory, which is built once under a lock and then renamed."""

import logging
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy from filelock import FileLock, Timeout

from wsibench.cache.array_store import ArrayStore
from wsibench.cache.hashing import hash_values
from wsibench.cache.manifest import CACHE_MANIFEST_NAME, read_verified_manifest, write_cache_manifest
from wsibench.cache.source_hash import hash_function
from wsibench.compute import parallel
from wsibench.compute.arrays import Array
from wsibench.io.redaction import get_cache_directory

SHARDS_SUFFIX = ".parts"
"""The suffix of the directory, next to an entry, in which a resumable build stores its completed shards."""
RESPONSES_KIND = "llm-responses"
"""The kind of the replies of chat endpoints. They cost money, so `cache clear` keeps them unless they are named."""
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}")


@dataclass
class Timing:
    """The time of a run, in which each cache entry that it used counts once, with its original build time."""

    own_seconds: float = 0
    """The time that was spent outside the entries."""
    entry_seconds: dict[str, float] = field(default_factory=dict)


_entry_times: ContextVar[dict[str, tuple[float, float]] | None] = ContextVar("entry_times", default=None)
"""For each entry that the current run has used: its build time, and the time that the run spent on it."""


def get_entry_path(kind: str, key: object) -> Path:
    """Return the directory of an entry that depends only on `key`, and not on source code."""
    return get_cache_directory() / kind / hash_values(key)


def make_entry_lock(directory: Path) -> FileLock:
    """Return the file lock that a job acquires while it builds `directory`."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(directory.with_suffix(".lock"))


def get_versioned_entry_path(kind: str, key: object, build: Callable[..., object]) -> Path:
    """Return the directory of an entry that depends on `key` and on the source code of `build`."""
    return get_entry_path(kind, [key, hash_function(build)])


def has_entry(kind: str, key: object, build: Callable[..., object]) -> bool:
    """Return whether the entry exists and is valid, so that it would not be built."""
    return read_verified_manifest(get_versioned_entry_path(kind, key, build)) is not None


def get_or_build_directory(kind: str, key: object, build: Callable[[Path], object]) -> Path:
    """Return the directory of a cache entry, and build it first if it is missing or corrupt. Do not modify it.

    Parameters
    ----------
    kind
        The name under which `wsibench cache` lists the entry.
    key
        All data and options that determine the entry, as JSON values and arrays. The source code of the file that
        defines `build`, and of its transitive imports, is added to the key.
    build
        A function that writes the entry into the empty directory that it receives.
    """
    return get_or_build(get_versioned_entry_path(kind, key, build), build)


def get_or_build_arrays(kind: str, key: object, build: Callable[[], Mapping[str, Array]]) -> dict[str, Array]:
    """Return the arrays of `build()` through the cache. `kind` and `key` are as for `get_or_build_directory`.

    The arrays are read-only. Large ones are memory-mapped.
    """
    return dict(
        ArrayStore(
            get_or_build(
                get_versioned_entry_path(kind, key, build), lambda directory: ArrayStore(directory).put(**build())
            )
        )
    )


def get_or_build_array_batch(
    directories: Sequence[Path], build: Callable[[list[int]], Sequence[Mapping[str, Array]]]
) -> list[dict[str, Array]]:
    """Return the arrays of the entries at `directories`. One call of `build` computes all that are missing.

    `build` receives the indices of the missing entries. Its time is divided among them by their size.
    """

    def find_missing_indices() -> list[int]:
        indices = {directory: index for index, directory in enumerate(directories)}
        return [index for directory, index in indices.items() if read_verified_manifest(directory) is None]

    start = time.perf_counter()
    if find_missing_indices():
        # Concurrent jobs of a sweep request the same batch. One builds it, and the others wait.
        with make_entry_lock(get_entry_path(directories[0].parent.name, [path.name for path in directories])):
            if indices := find_missing_indices():
                build_start = time.perf_counter()
                entries = build(indices)
                sizes = [sum(array.nbytes for array in arrays.values()) for arrays in entries]
                seconds = (time.perf_counter() - build_start) / parallel.concurrent_worker_count.get()
                for index, arrays, size in zip(indices, entries, sizes, strict=True):
                    _put_arrays(directories[index], arrays, seconds * size / sum(sizes))
    elapsed_seconds = (time.perf_counter() - start) / parallel.concurrent_worker_count.get()
    for directory in directories:
        _record_entry_time(directory, read_verified_manifest(directory) or {}, elapsed_seconds / len(directories))
    return [dict(ArrayStore(directory)) for directory in directories]


def _put_arrays(directory: Path, arrays: Mapping[str, Array], build_seconds: float) -> None:
    with make_entry_lock(directory):
        if read_verified_manifest(directory) is None:
            build_with_manifest(directory, lambda path: ArrayStore(path).put(**arrays), lambda: build_seconds)


def get_or_build(
    directory: Path, build: Callable[[Path], object], get_previous_seconds: Callable[[], float] = float
) -> Path:
    """Return `directory`. If it is missing or corrupt, first run `build` in a temporary directory under a file lock.

    `get_previous_seconds` is called after the build. It returns the build time of the work reused from an interrupted
    attempt.
    """
    start, thread_fraction = time.perf_counter(), 1 / parallel.concurrent_worker_count.get()
    if (metadata := read_verified_manifest(directory)) is None:
        with make_entry_lock(directory):
            metadata = read_verified_manifest(directory) or build_with_manifest(directory, build, get_previous_seconds)
    _record_entry_time(directory, metadata, (time.perf_counter() - start) * thread_fraction)
    return directory


def _record_entry_time(directory: Path, metadata: Mapping[str, Any], elapsed_seconds: float) -> None:
    """Add an entry, and the entries that its build used, to the current timing. `metadata` is from its manifest."""
    if (entry_times := _entry_times.get()) is not None:
        name = f"{directory.parent.name}/{directory.name}"
        entry_times.setdefault(name, (metadata.get("seconds", 0), elapsed_seconds))
        for name, build_seconds in metadata.get("dependency_seconds", {}).items():
            entry_times.setdefault(name, (build_seconds, 0))


def build_with_manifest(
    directory: Path, build: Callable[[Path], object], get_previous_seconds: Callable[[], float] = float
) -> dict[str, Any]:
    """Build `directory` and write its manifest. The caller must have acquired the lock.

    Return the manifest's metadata. `seconds` is the build time, divided by the number of concurrent threads, plus
    `get_previous_seconds()`. It excludes the entries that `build` used, whose times are in `dependency_seconds`.
    """
    if directory.exists():
        logging.getLogger("wsibench").warning("a corrupt cache entry (%s) is rebuilt", directory.parent.name)
    partial_directory = directory.with_suffix(".partial")
    for stale_directory in (directory, partial_directory):
        shutil.rmtree(stale_directory, ignore_errors=True)
    partial_directory.mkdir()
    try:
        with measure_time() as timing:
            build(partial_directory)
        metadata = {"seconds": timing.own_seconds + get_previous_seconds(), "dependency_seconds": timing.entry_seconds}
        write_cache_manifest(partial_directory, **metadata)
        partial_directory.rename(directory)
    finally:
        shutil.rmtree(partial_directory, ignore_errors=True)
    return metadata


def set_cached_text(kind: str, key: object, build_text: Callable[[], str]) -> None:
    """Cache the result of `build_text()`, unless the cache already has a text for `key`."""
    get_or_build(
        get_entry_path(kind, key), lambda directory: (directory / "text").write_text(build_text(), encoding="utf-8")
    )


def get_cached_text(kind: str, key: object) -> str | None:
    """Return the text that `set_cached_text` stored, or None if it is missing or corrupt."""
    directory = get_entry_path(kind, key)
    return (directory / "text").read_text(encoding="utf-8") if read_verified_manifest(directory) else None


@contextmanager
def measure_time() -> Iterator[Timing]:
    """Yield the timing of the block, which is set when the block ends."""
    entry_times: dict[str, tuple[float, float]] = {}
    timing, start = Timing(), time.perf_counter()
    with _entry_times.set(entry_times):
        yield timing
    elapsed_seconds = (time.perf_counter() - start) / parallel.concurrent_worker_count.get()
    timing.own_seconds = elapsed_seconds - sum(spent for _, spent in entry_times.values())
    timing.entry_seconds = {name: build_seconds for name, (build_seconds, _) in entry_times.items()}


def sum_timings(timings: Sequence[Timing]) -> float:
    """Return the total seconds of the shards of a run. An entry that several of them used counts once."""
    entry_seconds = {name: seconds for timing in timings for name, seconds in timing.entry_seconds.items()}
    return sum(timing.own_seconds for timing in timings) + sum(entry_seconds.values())


@contextmanager
def create_temporary_directory(kind: str) -> Iterator[Path]:
    """Yield a new directory, which is locked during the block. `wsibench cache clear` removes any remaining files."""
    directory = get_entry_path(kind, uuid.uuid4().hex).with_suffix(".partial").absolute()
    try:
        with make_entry_lock(directory):
            directory.mkdir()
            yield directory
    finally:
        directory.with_suffix(".lock").unlink(missing_ok=True)


def list_cache_entries() -> dict[str, list[Path]]:
    """Return the complete and incomplete entries by kind. Unrelated files under the cache root are ignored."""
    entries_by_kind: dict[str, list[Path]] = {}
    for directory in sorted(get_cache_directory().glob("*/*/")):
        is_entry = (
            (directory / CACHE_MANIFEST_NAME).exists()
            or directory.suffix in (".partial", SHARDS_SUFFIX)
            or directory.parent.name == "download"
        )
        if is_entry and _ENTRY_NAME.fullmatch(directory.stem):
            entries_by_kind.setdefault(directory.parent.name, []).append(directory)
    return entries_by_kind


def remove_cache_entry(directory: Path) -> bool:
    """Remove the entry at `directory`. Return False without removing it if a running job has locked it."""
    try:
        with make_entry_lock(directory).acquire(blocking=False):
            shutil.rmtree(directory, ignore_errors=True)
    except Timeout:
        return False
    return True
