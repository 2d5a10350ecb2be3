"""Serialise a sense model as JSON and NumPy arrays, and deserialise it. Nothing is pickled.

A file never selects a class. The caller passes the model's class, and nested classes come from the type
annotations of its fields.
"""

import dataclasses
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from wsibench.cache.hashing import hash_values
from wsibench.compute.arrays import Array
from wsibench.io.atomic import write_atomic
from wsibench.registry.options import get_declared_options

_COLLECTION_TYPES = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_SHARED_FIELD = "shared"


class SerializationError(Exception):
    """A model contains a value other than numbers, strings, arrays, collections and dataclasses."""


def write_model_file(path: Path, payload: object, arrays: list[Array]) -> None:
    """Write an npz file that contains the JSON `payload` and the `arrays` that it references by index."""
    with path.open("wb") as stream:
        np.savez(stream, *arrays, tree=np.frombuffer(json.dumps(payload).encode(), np.uint8))
        stream.flush()
        os.fsync(stream.fileno())


def copy_model_file(source: Path, destination: Path) -> None:
    """Copy a model's file to another directory, with the files of shared fields that are missing there."""
    copies = {path: destination.with_name(path.name) for path in source.parent.glob("shared-*.npz")}
    for path, copy_path in (copies | {source: destination}).items():
        if not copy_path.exists():
            write_atomic(copy_path, path.read_bytes())


def read_model_file(path: Path) -> tuple[Any, list[Array]]:
    """Return the payload and the arrays that `write_model_file` wrote."""
    with np.load(path, allow_pickle=False) as file:
        return json.loads(file["tree"].tobytes()), [file[f"arr_{index}"] for index in range(len(file) - 1)]


class Encoder:
    """Encodes models as JSON payloads. A field named `shared` is written to one file for all models that share it.

    Parameters
    ----------
    directory : Path
        Where the files of shared fields are written.
    unsaved_field : str
        Fields with this name are omitted. The last omitted value is kept as `unsaved_value`.
    """

    def __init__(self, directory: Path, unsaved_field: str) -> None:
        self.directory, self.unsaved_field = directory, unsaved_field
        self.unsaved_value: object = None
        self._last_shared: tuple[object, str] | None = None

    def encode(self, value: Any, arrays: list[Array]) -> Any:
        """Return the payload of `value`, and append its arrays to `arrays`. Raise SerializationError if unsupported."""
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            arrays.append(np.asarray(value))
            return {"array" if isinstance(value, np.ndarray) else "scalar": len(arrays) - 1}
        if type(value) in _COLLECTION_TYPES.values():
            return {type(value).__name__: [self.encode(item, arrays) for item in value]}
        if type(value) is dict:
            return {"dict": [[self.encode(part, arrays) for part in pair] for pair in value.items()]}
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            names = [field.name for field in dataclasses.fields(value) if field.init]
            return {"fields": {name: self._encode_field(name, getattr(value, name), arrays) for name in names}}
        raise SerializationError(f"it contains a {type(value).__name__}")

    def _encode_field(self, name: str, value: object, arrays: list[Array]) -> Any:
        if name == self.unsaved_field:
            self.unsaved_value = value
            return {"unsaved": None}
        if name != _SHARED_FIELD:
            return self.encode(value, arrays)
        if self._last_shared is None or self._last_shared[0] is not value:
            shared_arrays: list[Array] = []
            payload = self.encode(value, shared_arrays)
            self._last_shared = value, hash_values(payload, shared_arrays)
            write_model_file(_get_shared_path(self.directory, self._last_shared[1]), payload, shared_arrays)
        return {"shared": self._last_shared[1]}


class Decoder:
    """Decodes payloads to models. `directory` is as for `Encoder`, and `reopen` returns the omitted value."""

    def __init__(self, directory: Path, reopen: Callable[[], object]) -> None:
        self.directory, self.reopen = directory, reopen
        self._last_shared: tuple[str, object] | None = None

    def decode(self, payload: Any, arrays: list[Array], cls: Any) -> Any:
        """Return the value of `payload`. `cls` is the dataclass that `payload`, or each item in it, may represent."""
        if not isinstance(payload, dict):
            return payload
        ((kind, content),) = payload.items()
        if kind in _COLLECTION_TYPES:
            return _COLLECTION_TYPES[kind](self.decode(item, arrays, cls) for item in content)
        match kind:
            case "array":
                return arrays[content]
            case "scalar":
                return arrays[content][()]
            case "dict":
                return {self.decode(key, arrays, cls): self.decode(item, arrays, cls) for key, item in content}
            case "unsaved":
                return self.reopen()
            case "shared":
                if self._last_shared is None or self._last_shared[0] != content:
                    self._last_shared = (
                        content,
                        self.decode(*read_model_file(_get_shared_path(self.directory, content)), cls),
                    )
                return self._last_shared[1]
            case "fields":
                fields = get_declared_options(cls)
                field_types = {
                    name: next(filter(dataclasses.is_dataclass, fields[name].member_types), None) for name in content
                }
                return cls(**{name: self.decode(item, arrays, field_types[name]) for name, item in content.items()})
        raise ValueError(f"{kind!r} is no known kind of value")


def _get_shared_path(directory: Path, checksum: str) -> Path:
    if not checksum.isalnum():
        raise ValueError(f"{checksum!r} is no checksum")
    return directory / f"shared-{checksum}.npz"
