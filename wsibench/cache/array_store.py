"""Named arrays that are written and read in chunks, so that none of them needs to fit in memory."""

import mmap
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from wsibench.compute.arrays import Array

_MMAP_THRESHOLD_BYTES = 2**22
_MIN_RANDOM_ACCESS_BYTES = 2**28
"""A smaller file is soon entirely in the page cache, so read-ahead only speeds it up."""


def for_scattered_reads(array: Array) -> Array:
    """Return a second memory map of an `array` from an `ArrayStore`, with read-ahead disabled for random access.

    By default the OS reads many pages around each item, and so rereads a file that does not fit in memory many times.
    """
    original_map = array.base
    if (
        not isinstance(original_map, np.memmap)
        or array.nbytes < _MIN_RANDOM_ACCESS_BYTES
        or not hasattr(mmap, "MADV_RANDOM")
    ):
        return array
    random_access_map: Any = np.memmap(
        str(original_map.filename), original_map.dtype, "r", original_map.offset, original_map.shape
    )
    random_access_map.base.madvise(mmap.MADV_RANDOM)
    return np.asarray(random_access_map)


class ArrayStore(Mapping[str, Array]):
    """A directory of arrays, each in a `.npy` file. A lookup memory-maps the file if it is large.

    Parameters
    ----------
    directory : Path
        An existing directory.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._headers: dict[str, tuple[tuple[int, ...], np.dtype[Any], int]] = {}

    def __iter__(self) -> Iterator[str]:
        return (path.stem for path in sorted(self.directory.glob("*.npy")))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Array:
        if name not in self:
            raise KeyError(name)
        path = self._get_path(name)
        array = np.asarray(np.load(path, mmap_mode="r" if path.stat().st_size > _MMAP_THRESHOLD_BYTES else None))
        array.flags.writeable = False
        return array

    def __contains__(self, name: object) -> bool:
        return self._get_path(str(name)).exists()

    def put(self, **arrays: Array) -> None:
        """Write complete arrays, each under the name of its keyword."""
        for name, array in arrays.items():
            np.save(self._get_path(name), array, allow_pickle=False)

    def append(self, **arrays: Array) -> None:
        """Append rows to the array that each keyword names. The first rows of an array determine its dtype."""
        for name, rows in arrays.items():
            if not self._get_path(name).exists():
                self.put(**{name: np.ascontiguousarray(rows)})
                continue
            shape, dtype, offset = self._read_header(name)
            shape = (shape[0] + len(rows), *shape[1:])
            with self._get_path(name).open("r+b") as stream:
                # NumPy pads the header, so the row count can grow in place.
                npy.write_array_header_1_0(stream, {"descr": dtype.str, "fortran_order": False, "shape": shape})
                stream.seek(0, 2)
                stream.write(np.ascontiguousarray(rows.astype(dtype, casting="safe", copy=False)).data)
            self._headers[name] = shape, dtype, offset

    def read_rows(self, name: str, start: int, stop: int) -> Array:
        """Read rows `start:stop` of the array `name`. Unlike a slice of a memory map, this causes no read-ahead."""
        shape, dtype, offset = self._read_header(name)
        row_size = prod(shape[1:])
        offset += int(start) * row_size * dtype.itemsize
        return np.fromfile(self._get_path(name), dtype, int(stop - start) * row_size, offset=offset).reshape(
            -1, *shape[1:]
        )

    def _get_path(self, name: str) -> Path:
        return self.directory / f"{name}.npy"

    def _read_header(self, name: str) -> tuple[tuple[int, ...], np.dtype[Any], int]:
        """Return the shape, the dtype and the file offset of the data of the array `name`."""
        if name not in self._headers:
            with self._get_path(name).open("rb") as stream:
                npy.read_magic(stream)
                shape, _, dtype = npy.read_array_header_1_0(stream)
                self._headers[name] = shape, dtype, stream.tell()
        return self._headers[name]


class InMemoryArrayStore(ArrayStore):
    """An `ArrayStore` without files, for data that is too small to be worth caching."""

    def __init__(self) -> None:
        self._arrays: dict[str, Array] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __getitem__(self, name: str) -> Array:
        # Numba would compile each kernel a second time for writeable arrays.
        array = self._arrays[name].view()
        array.flags.writeable = False
        return array

    def put(self, **arrays: Array) -> None:
        self._arrays |= arrays

    def append(self, **arrays: Array) -> None:
        for name, rows in arrays.items():
            self._arrays[name] = np.concatenate([self._arrays.get(name, rows[:0]), rows])

    def read_rows(self, name: str, start: int, stop: int) -> Array:
        return self._arrays[name][start:stop].copy()
