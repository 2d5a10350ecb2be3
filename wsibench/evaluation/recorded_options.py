"""Convert options to the form in which they are stored: JSON values, without absolute paths or credentials."""

import dataclasses
import inspect
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wsibench.cache.hashing import hash_files, hash_values, list_input_files
from wsibench.cache.locations import hash_location
from wsibench.io.redaction import MASK, is_secret_option, mask_credentials, register_secret
from wsibench.registry.options import Option, get_declared_options, to_builtin

_ABSOLUTE_PATH = re.compile(r"(?:/\w[\w .-]*){2,}/?")


class RecordedOptions:
    """The options of one inducer or conversion.

    Attributes
    ----------
    values
        Each option as a JSON value, except for an inducer's `runtime_options`. A path is reduced to its last component.
    checksums
        A hash for each option that `values` does not describe completely.
    locations
        A hash for each of those options that is unchanged when the option's files are edited.
    files
        The files whose contents are in `checksums`.
    unhashable
        The names of the options whose values are arbitrary objects, such as functions or estimators.
    """

    def __init__(self, instance: object, project_directory: Path) -> None:
        self.checksums: dict[str, str] = {}
        self.locations: dict[str, str] = {}
        self.files: list[Path] = []
        self.unhashable: list[str] = []
        self._project_directory = project_directory
        self.values = {
            name: self._record(name, getattr(instance, name), option)
            for name, option in get_declared_options(type(instance)).items()
            if name not in getattr(instance, "runtime_options", ())
        }

    def _record(self, name: str, value: Any, option: Option) -> Any:
        if isinstance(value, Path):
            return self._record_path(name, value)
        if isinstance(value, str) and value and is_secret_option(name.rpartition(".")[2]):
            register_secret(value)
            return MASK
        if isinstance(value, str):
            return self._record_text(name, value)
        if dataclasses.is_dataclass(value) and type(value) not in option.member_types and value is not option.default:
            self.unhashable.append(name)  # The source of its class is not part of the key.
        if isinstance(value, set | frozenset):
            value = sorted(value, key=repr)
        value = to_builtin(value)
        if isinstance(value, Mapping):
            return {str(key): self._record(f"{name}.{key}", item, option) for key, item in value.items()}
        if isinstance(value, list):
            return [self._record(f"{name}.{index}", item, option) for index, item in enumerate(value)]
        if value is None or isinstance(value, str | int | float):
            return value
        if value is not option.default:
            self.unhashable.append(name)
            self.checksums[name] = self.locations[name] = _hash_description(value)
        return getattr(value, "__name__", type(value).__name__)

    def _record_path(self, name: str, path: Path) -> str:
        files = list_input_files(path)
        content_hash = hash_files(files.values())
        self.checksums[name] = content_hash if path.expanduser().is_file() else hash_values(list(files), content_hash)
        self.locations[name] = hash_location(path, self._project_directory)
        self.files += files.values()
        return path.name

    def _record_text(self, name: str, text: str) -> str:
        # `/` and `.` are more likely to be separators than paths. `os.path` never raises on invalid paths.
        if os.sep in text and any(map(str.isalnum, text)) and os.path.exists(text):  # noqa: PTH110
            if Path(text).is_file():
                return self._record_path(name, Path(text))
            self.checksums[name] = self.locations[name] = hash_location(Path(text), self._project_directory)
            return Path(text).name
        redacted = Path(text).name if _ABSOLUTE_PATH.fullmatch(text) else mask_credentials(text)
        if redacted != text:
            self.checksums[name] = hash_values(text)
        return redacted


def _hash_description(value: Any) -> str:
    """Return a hash that usually differs between two objects. It separates rows, and never justifies reuse."""
    source = ""
    with suppress(OSError, TypeError):
        source = inspect.getsource(value)
    return hash_values(re.sub(r" at 0x[0-9a-f]+", "", repr(value)), source)
