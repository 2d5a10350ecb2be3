"""Read a vector for each instance from an npz or Parquet file."""

import pickle
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
lazy import pyarrow
lazy import pyarrow.compute
lazy import pyarrow.parquet

from wsibench.compute.arrays import Array
from wsibench.errors import InputError, format_truncated_list, require
from wsibench.io.files import File, check_expansion, open_zip
from wsibench.io.table_reader import normalize_column_name

_VECTOR_COLUMNS = ("vector", "vectors", "embedding", "embeddings")


def read_vector_file(path: Path) -> tuple[list[Any], list[Any], Array]:
    """Return the word, the ID and the vector of each row. Raise InputError if their shapes do not match."""
    require(path.is_file(), f"{path}: there is no such file")
    words, ids, vectors = (_read_parquet if File(path).is_parquet else _read_npz)(path)
    require(
        vectors.ndim == 2 and vectors.shape[1] and vectors.dtype.kind in "fiub",
        f"{path}: vectors must be a matrix of numbers with a row for each instance, but it has the shape "
        f"{vectors.shape} and the dtype {vectors.dtype}",
    )
    for name, values in {"words": words, "ids": ids}.items():
        require(
            values.shape == (len(vectors),),
            f"{path}: {name} must have a value for each of the {len(vectors):,} vectors, not the shape {values.shape}",
        )
    return words.tolist(), ids.tolist(), vectors


def _read_npz(path: Path) -> list[Array]:
    require(zipfile.is_zipfile(path), f"{path}: neither an npz archive nor a Parquet file")
    with open_zip(path) as archive:
        members, arrays = {name.removesuffix(".npy"): name for name in archive.namelist()}, []
        for name in ("words", "ids", "vectors"):
            require(
                name in members,
                f"{path}: expected the arrays ids, words and vectors, but found {format_truncated_list(members, 8)}",
            )
            try:
                with archive.open(members[name]) as stream:
                    arrays.append(_read_array(stream))
            except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
                raise InputError(f"{path}: the array {name} cannot be read: {error}") from None
    return arrays


def _read_array(stream: IO[bytes]) -> Array:
    """Read an npy file. An object array is accepted if it has only strings and integers, as pandas saves a column."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if not dtype.hasobject:
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
    try:
        items = list(_InertUnpickler(stream).load().state[-1])
    except Exception:  # A corrupt pickle can raise any exception.
        items = [None]
    if not all(type(item) in (str, int) for item in items):
        raise ValueError("it contains Python objects. Convert it with np.stack, or with astype(str)")
    return np.array(items, object).reshape(shape)


class _InertObject:
    """Replaces every class and function that a pickle names, and only stores the state that it is given."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


class _InertUnpickler(pickle.Unpickler):
    """Reads the plain values of a pickle without importing or calling anything that it names."""

    def find_class(self, module: str, name: str) -> type:
        return _InertObject


def _read_parquet(path: Path) -> list[Array]:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            row_groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_expansion(path, sum(group.total_byte_size for group in row_groups))
            names = _select_columns(path, file.schema_arrow)
            table = file.read(names)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: not a readable Parquet table: {' '.join(str(error).split())}") from None
    require(len(table), f"{path}: has no rows")
    words, ids = (np.array(table[name].to_pylist(), object) for name in names[:2])
    lengths = pyarrow.compute.list_value_length(table[names[2]]).fill_null(0).to_numpy()
    common_length = np.bincount(lengths).argmax()
    for row in np.flatnonzero(lengths != common_length)[:1]:
        raise InputError(
            f"{path}: the vector of word {words[row]!r}, id {ids[row]!r} has {lengths[row]} dimensions, but most have "
            f"{common_length}"
        )
    return [words, ids, pyarrow.compute.list_flatten(table[names[2]]).to_numpy().reshape(len(table), common_length)]


def _select_columns(path: Path, schema: Any) -> list[str]:
    """Return the names of the columns of words, IDs and vectors. The last may have any name if it is the only list."""
    names = {normalize_column_name(name): name for name in schema.names}
    list_types = pyarrow.ListType | pyarrow.LargeListType | pyarrow.FixedSizeListType
    lists = [field.name for field in schema if isinstance(field.type, list_types)]
    lists = [name for name in lists if normalize_column_name(name) in _VECTOR_COLUMNS] or lists
    selected = [names.get("word") or names.get("words", ""), names.get("id") or names.get("ids", ""), *lists]
    require(
        all(selected) and len(selected) == 3,
        f"{path}: expected the columns word, id and vector, which is a list of numbers, but found "
        f"{format_truncated_list(schema.names, 12)}",
    )
    return selected
