"""Assign an ID to each distinct string, in a compiled hash table that does not need the GIL."""

import numpy as np

from wsibench.compute.arrays import Array, kernel
from wsibench.compute.string_array import compute_string_offsets

_EMPTY_SLOT = -1


@kernel
def _find_slot(slots: Array, hashes: Array, key: np.uint64) -> np.uint64:
    """Return the slot that contains the ID of `key`, or else the empty slot in which to insert it."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] != _EMPTY_SLOT and hashes[slots[slot]] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def _rehash(slots: Array, hashes: Array) -> None:
    for string_id, key in enumerate(hashes):
        slots[_find_slot(slots, hashes, key)] = string_id


@kernel
def _assign_ids(characters: Array, starts: Array, slots: Array, hashes: Array, size: int) -> tuple[Array, Array]:
    keys = np.empty(len(starts) - 1, np.uint64)
    for i in range(len(keys)):
        key = np.uint64(1)
        for offset in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
            key = (key + np.uint64(characters[offset])) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(32)
        keys[i] = key
    # A separate loop lets the CPU overlap the table reads.
    string_ids, new_indices, initial_size = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64), size
    for i, key in enumerate(keys):
        slot = _find_slot(slots, hashes, key)
        if slots[slot] == _EMPTY_SLOT:
            slots[slot], hashes[size], new_indices[size - initial_size] = size, key, i
            size += 1
        string_ids[i] = slots[slot]
    return string_ids, new_indices[: size - initial_size].copy()


@kernel
def gather_strings(characters: Array, starts: Array, indices: Array) -> Array:
    """Concatenate the strings at `indices`. String i is `characters[starts[i]:starts[i + 1]]`."""
    size = 0
    for i in indices:
        size += starts[i + 1] - starts[i]
    joined, offset = np.empty(size, characters.dtype), 0
    for i in indices:
        for letter in characters[starts[i] : starts[i + 1]]:
            joined[offset] = letter
            offset += 1
    return joined


class StringInterner:
    """Assigns IDs to strings in order of first appearance.

    Strings are identified by a 64-bit hash. For 20 million strings, the probability of a collision is 1 in 100,000.
    """

    def __init__(self) -> None:
        self._size, self._hashes, self._slots = 0, np.empty(0, np.uint64), np.empty(0, np.int32)

    def __len__(self) -> int:
        return self._size

    def add_strings(self, characters: Array, starts: Array) -> tuple[Array, Array]:
        """Return the ID of each string `characters[starts[i]:starts[i + 1]]`, and each i that received a new ID."""
        required_capacity = self._size + len(starts)
        if required_capacity > len(self._hashes):
            existing_hashes = self._hashes[: self._size]
            self._slots = np.full(2 ** (required_capacity * 3 // 2).bit_length(), _EMPTY_SLOT, np.int32)
            self._hashes = np.empty(len(self._slots) * 2 // 3 + 1, np.uint64)
            self._hashes[: self._size] = existing_hashes
            _rehash(self._slots, existing_hashes)
        string_ids, new_indices = _assign_ids(characters, starts, self._slots, self._hashes, self._size)
        self._size += len(new_indices)
        return string_ids, new_indices

    def add_packed(self, packed: Array) -> tuple[Array, Array]:
        """Return the ID of each string that `pack_strings` joined, and the new strings, packed in the same way."""
        starts = compute_string_offsets(packed).astype(np.int64)
        string_ids, new_indices = self.add_strings(packed, starts)
        return string_ids, gather_strings(packed, starts, new_indices)
