"""Look up words and n-grams by 64-bit hash, as KenLM does."""

import numpy as np

from wsibench.toolkit import Array, kernel

_EMPTY = np.uint64(0)


@kernel
def mix_hash(state: np.uint64, value: int) -> np.uint64:
    state = (state + np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))


@kernel
def hash_rows(rows: Array) -> Array:
    """Return a hash of each row."""
    keys = np.empty(len(rows), np.uint64)
    for i in range(len(rows)):
        key = np.uint64(1)
        for j in range(rows.shape[1]):
            key = mix_hash(key, rows[i, j])
        keys[i] = key
    return keys


@kernel
def _find_slot(table: Array, key: np.uint64) -> np.int64:
    slot = np.int64((key >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))
    while table[slot] != key and table[slot] != _EMPTY:
        slot = slot + 1 if slot + 1 < len(table) else np.int64(0)
    return slot


@kernel
def find_slots(table: Array, keys: Array) -> Array:
    """Return each key's slot in the table. An absent key gets an empty slot."""
    slot_indices = np.empty(len(keys), np.int64)
    for i, key in enumerate(keys):
        slot_indices[i] = _find_slot(table, key)
    return slot_indices


@kernel
def _insert(table: Array, keys: Array) -> None:
    for key in keys:
        table[_find_slot(table, key)] = key


def find_row_indices(query_rows: Array, reference_rows: Array) -> Array:
    """Return the index in `reference_rows` of each of the `query_rows`, or -1 if it is absent."""
    keys = hash_rows(reference_rows)
    table = build_hash_table(keys)
    row_indices = np.full(len(table), -1, np.int32)
    row_indices[find_slots(table, keys)] = np.arange(len(reference_rows), dtype=np.int32)
    return np.asarray(row_indices[find_slots(table, hash_rows(query_rows))])


def build_hash_table(keys: Array) -> Array:
    """Return an open-addressing table of the distinct `keys`. Index separate value arrays with `find_slots`."""
    keys = np.sort(keys)  # The table is then filled sequentially, which is faster.
    table = np.zeros(int(1.5 * np.count_nonzero(keys[1:] != keys[:-1])) + 2, np.uint64)
    _insert(table, keys)
    return table
