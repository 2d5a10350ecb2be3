"""Open a command's output file. Every output that the user names is written through `open_output`."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from wsibench.errors import InputError
from wsibench.io.atomic import is_stream, open_atomic
from wsibench.io.input_files import get_inputs

PRESET_SUFFIXES = (".yaml", ".yml")
_PRESET_FIELD = re.compile(rb"^\W*inducer\s*:", re.MULTILINE)

open_stores: dict[Path, Callable[[Path], bool]] = {}
"""For each store that this process has opened, a function that returns whether its runs used a file as input."""


def check_output(path: Path, *, replace_preset: bool = False) -> None:
    """Raise InputError if `path` is an input of this process or of a stored run, or a preset.

    `replace_preset` allows a preset that is not an input.
    """
    if not path.exists() or is_stream(path):
        return
    advice = "Choose another output path, or delete the file first"
    if _is_input(path):
        raise InputError(f"cannot overwrite {path}: it is also read as input. {advice}")
    for root, has_input in open_stores.copy().items():
        if has_input(path):
            raise InputError(f"cannot overwrite {path}: a run in the store {root.name} used it as input. {advice}")
    if not replace_preset and path.suffix.lower() in PRESET_SUFFIXES and _PRESET_FIELD.search(path.read_bytes()):
        raise InputError(
            f"cannot overwrite {path}: it is a preset that was edited, or that this command did not write. {advice}"
        )


def _is_input(path: Path) -> bool:
    output_status = path.stat()
    for input_path in get_inputs():
        with suppress(OSError):  # The input has been deleted.
            if os.path.samestat(os.stat(input_path), output_status):  # noqa: PTH116
                return True
    return False


@contextmanager
def open_output(path: str | Path, *, replace_preset: bool = False) -> Iterator[BinaryIO]:
    """Open `path` as `open_atomic` does, after `check_output`."""
    check_output(Path(path), replace_preset=replace_preset)
    with open_atomic(path) as stream:
        yield stream
        check_output(Path(path), replace_preset=replace_preset)  # The block may have read more inputs.


def write_output(path: str | Path, data: bytes, *, replace_preset: bool = False) -> None:
    with open_output(path, replace_preset=replace_preset) as stream:
        stream.write(data)
