"""Resumable cache builds. They write shards to disk, and keep the completed shards if they are interrupted."""

import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from wsibench.cache import cache
from wsibench.cache.array_store import ArrayStore, InMemoryArrayStore
from wsibench.cache.manifest import read_verified_manifest
from wsibench.compute import memory_limit
from wsibench.compute.arrays import Array
from wsibench.compute.parallel import map_in_threads
from wsibench.errors import InputError, Unavailable
from wsibench.io.redaction import get_cache_directory


class Workshop:
    """Manages the shards of one build. A shard is an `ArrayStore`, identified by a stage name and an index.

    Parameters
    ----------
    directory : Path or None
        The directory of the shards. If None, they are kept in memory.
    result : ArrayStore
        The store for the final arrays of the build.
    """

    def __init__(self, directory: Path | None, result: ArrayStore) -> None:
        self._directory, self.result = directory, result

    def build_shard(self, stage: str, index: int, build: Callable[[ArrayStore], object]) -> ArrayStore:
        """Return shard `index` of `stage`. Run `build` on it, unless a previous attempt has completed it."""
        if self._directory is None:
            build(store := InMemoryArrayStore())
            return store
        directory = self._directory / stage / str(index)
        if read_verified_manifest(directory) is None:
            directory.parent.mkdir(exist_ok=True)
            cache.build_with_manifest(directory, lambda empty_directory: build(ArrayStore(empty_directory)))
        return ArrayStore(directory)

    def run_stage[T](
        self, stage: str, build: Callable[[T, ArrayStore], object], items: Sequence[T], title: str = ""
    ) -> list[ArrayStore]:
        """Return one shard per item, built by `build(item, store)` in as many threads as the memory limit allows.

        `title` is the label of the progress bar.
        """
        shards = self.list_completed_shards(stage)

        def build_item(index: int) -> ArrayStore:
            return self.build_shard(stage, index, partial(build, items[index]))

        shards += map_in_threads(
            build_item, range(len(shards), len(items)), title, max_workers=memory_limit.get_max_concurrent_shards()
        )
        if self._directory and shards:
            (self._directory / stage / f"{len(shards)}.all").touch()
        return shards

    def load_completed_stage(self, stage: str) -> list[ArrayStore]:
        """Return the shards of `stage` if a previous attempt completed all of them, or else an empty list.

        Call this before rebuilding the input of a stage, if that input may have been discarded.
        """
        shards = self.list_completed_shards(stage)
        return shards if self._directory and (self._directory / stage / f"{len(shards)}.all").exists() else []

    def list_completed_shards(self, stage: str) -> list[ArrayStore]:
        """Return the completed shards of `stage`, up to the first incomplete one."""
        shards: list[ArrayStore] = []
        while self._directory and read_verified_manifest(directory := self._directory / stage / str(len(shards))):
            shards.append(ArrayStore(directory))
        return shards

    def discard_stage(self, stage: str) -> None:
        """Delete the shards of `stage`, when later stages no longer need them."""
        if self._directory:
            shutil.rmtree(self._directory / stage, ignore_errors=True)

    def require_disk_space(self, size: float, description: str) -> None:
        """Raise Unavailable unless the free disk space and the existing shards together amount to `size` bytes."""
        if self._directory is None:
            return
        available_bytes = shutil.disk_usage(self._directory).free + sum(
            path.stat().st_size for path in self._directory.rglob("*.npy")
        )
        if available_bytes < size:
            raise Unavailable(
                f"{description} needs about {size / 1e9:,.1f} GB of disk, but the cache in "
                f"{get_cache_directory()} has room for "
                f"{available_bytes / 1e9:,.1f} GB. Free some, as with `wsibench cache clear`, or set "
                "WSIBENCH_CACHE to a directory on a larger disk"
            )


def build_sharded(kind: str, key: object, build: Callable[[Workshop], object]) -> dict[str, Array]:
    """Return the arrays that `build` writes to `workshop.result`, through the cache.

    The shards are deleted when the build has ended. If it is interrupted or killed, the next attempt reuses them.

    Parameters
    ----------
    kind, key
        As for `get_or_build_directory`.
    build : callable
        Takes a `Workshop`. It should size its shards by `part_bytes()`.
    """
    entry_directory = cache.get_versioned_entry_path(kind, key, build)
    shards_root = entry_directory.with_suffix(cache.SHARDS_SUFFIX)

    previous_seconds = 0.0

    def build_entry(directory: Path) -> None:
        nonlocal previous_seconds
        # Shards of a different size are incompatible with the new ones.
        shards_directory = shards_root / str(memory_limit.part_bytes())
        if not shards_directory.exists():
            shutil.rmtree(shards_root, ignore_errors=True)
            shards_directory.mkdir(parents=True)
        previous_seconds = sum(
            manifest["seconds"]
            for shard_path in shards_directory.glob("*/*/")
            if (manifest := read_verified_manifest(shard_path))
        )
        try:
            build(Workshop(shards_directory, ArrayStore(directory)))
        except InputError:
            shutil.rmtree(shards_root)  # The corrected input will have a different key.
            raise
        shutil.rmtree(shards_root)

    return dict(
        ArrayStore(cache.get_or_build(entry_directory, build_entry, get_previous_seconds=lambda: previous_seconds))
    )
