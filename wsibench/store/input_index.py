"""A store's index of the files that its runs used as input. It contains hashes of locations, and no path."""

from collections.abc import Iterable
from pathlib import Path

from wsibench.cache.hashing import hash_values
from wsibench.cache.locations import hash_location
from wsibench.io.atomic import write_atomic


class InputIndex:
    """The directory `inputs` of the store at `store_root`. Each file lists the inputs of one command."""

    def __init__(self, store_root: Path) -> None:
        self._directory, self._project_directory = store_root / "inputs", store_root.parent

    def add(self, paths: Iterable[Path]) -> None:
        hashes = sorted({location for path in paths for location in self._hash_locations(path)})
        file = self._directory / f"{hash_values(hashes)}.txt"
        if hashes and not file.exists():
            write_atomic(file, "".join(f"{location}\n" for location in hashes).encode())

    def __contains__(self, path: Path) -> bool:
        hashes = self._hash_locations(path)
        return any(
            hashes.intersection(file.read_text("ascii", "replace").split()) for file in self._directory.glob("*.txt")
        )

    def _hash_locations(self, path: Path) -> set[str]:
        """Hash `path` in two ways, so that it is found after moving either the whole project or only the store."""
        return {hash_location(path, self._project_directory)[:16], hash_values(str(path.resolve()))[:16]}
