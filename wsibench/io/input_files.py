"""The files that this process has used as input. `outputs.open_output` never replaces one of them."""

import os
from pathlib import Path

_input_paths: set[str] = set()


def register_input(path: Path) -> None:
    _input_paths.add(os.path.abspath(path))  # noqa: PTH100  # A corpus can have 100,000 files, and pathlib is slower.


def get_inputs() -> list[str]:
    """Return the absolute path of each registered file."""
    return sorted(_input_paths.copy())


def clear_inputs() -> None:
    _input_paths.clear()
