"""Derive the group of each file from its directory or its file name."""

from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

PATH_GROUPINGS = ("folder", "file")


def derive_groups_from_paths(names: Sequence[str], by: str) -> list[str]:
    """Return a group name for each path in `names`. `by` is `folder` or `file`.

    The common prefix of all paths is removed. With `folder`, only the first remaining directory is used.
    """
    paths = [Path(name).absolute() for name in names]
    if by == "folder":
        paths = [path.parent for path in paths]
    common_depth = min(len(Path(commonpath(paths)).parts), max(len(path.parts) for path in paths) - 1)
    group_parts = slice(common_depth, common_depth + 1 if by == "folder" else None)
    return ["/".join(path.parts[group_parts]) for path in paths]
