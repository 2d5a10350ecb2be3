"""Identify a file by its location, without storing its path."""

from pathlib import Path

from wsibench.cache.hashing import hash_values


def hash_location(path: Path, project_directory: Path) -> str:
    """Return a hash of where `path` is. It is unchanged if `project_directory` is copied or moved with the file."""
    resolved, base = path.expanduser().resolve(), project_directory.resolve()
    return hash_values(resolved.relative_to(base).as_posix() if resolved.is_relative_to(base) else str(resolved))
