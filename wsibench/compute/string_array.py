"""Array-backed containers for millions of strings. Unlike lists and dicts, they open at once and use little memory."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import overload

import numpy as np

from wsibench.compute.arrays import Array, unpack_strings

_BATCH_SIZE = 2**16
_LOOKUP_CACHE_SIZE = 2**17


def compute_string_offsets(packed: Array) -> Array:
    """Return the start offset of each string in the result of `pack_strings`, followed by `len(packed)`."""
    return np.append(0, np.flatnonzero(packed == ord("\n")) + 1).astype(np.min_scalar_type(len(packed)))


class StringArray(Sequence[str]):
    """A sequence of strings that are decoded on access.

    Parameters
    ----------
    packed, offsets : array
        The results of `pack_strings` and of `compute_string_offsets`.
    transform : callable, optional
        A function that is applied to each decoded string.
    """

    def __init__(self, packed: Array, offsets: Array, transform: Callable[[str], str] = str) -> None:
        self._packed, self._offsets, self._transform = packed, offsets, transform
        self._packed_view, self._offsets_view = packed.data, offsets.data  # Memoryviews index faster than arrays.

    def __len__(self) -> int:
        return len(self._offsets) - 1

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        selection = range(len(self))[index]
        if isinstance(selection, int):
            return self._transform(
                str(self._packed_view[self._offsets_view[selection] : self._offsets_view[selection + 1] - 1], "utf-8")
            )
        if selection.step != 1 or not selection:
            return [self[item_index] for item_index in selection]
        return list(
            map(
                self._transform,
                unpack_strings(self._packed[self._offsets[selection.start] : self._offsets[selection.stop]]),
            )
        )

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _BATCH_SIZE):
            yield from self[start : start + _BATCH_SIZE]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | StringArray) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __add__(self, other: list[str]) -> list[str]:
        return [*self, *other]

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 1000 else f"{self[:10]} and {len(self) - 10:,} more"


def build_hash_index(entries: Iterable[tuple[str, int]]) -> Array:
    """Return a sorted array of the (string hash, index) pairs of `entries`, for `search_hash_index`."""
    hash_index = np.fromiter((zlib.crc32(text.encode()) << 32 | index for text, index in entries), np.uint64)
    hash_index.sort()
    return hash_index


def search_hash_index(hash_index: Array, text: str) -> list[int]:
    """Return the indices for `text` in `hash_index`. They may include those of other strings with the same hash."""
    key = zlib.crc32(text.encode(errors="replace"))
    position, indices = int(hash_index.searchsorted(np.uint64(key << 32))), []
    while position < len(hash_index) and (entry := hash_index.item(position)) >> 32 == key:
        indices.append(entry & 0xFFFFFFFF)
        position += 1
    return indices


class StringIndex(Mapping[str, int]):
    """Maps each string to its index in `strings`, using a `hash_index` from `build_hash_index`."""

    def __init__(self, strings: Sequence[str], hash_index: Array) -> None:
        @lru_cache(_LOOKUP_CACHE_SIZE)
        def find_index(text: str) -> int | None:
            return next((index for index in search_hash_index(hash_index, text) if strings[index] == text), None)

        self._strings, self._find_index = strings, find_index

    def __len__(self) -> int:
        return len(self._strings)

    def __iter__(self) -> Iterator[str]:
        return iter(self._strings)

    def __getitem__(self, text: str) -> int:
        index = self._find_index(text) if isinstance(text, str) else None
        if index is None:
            raise KeyError(text)
        return index
