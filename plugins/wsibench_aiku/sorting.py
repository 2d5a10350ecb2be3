"""External sort of rows of word IDs: partition them into buckets on disk, and sort one bucket at a time."""

from collections.abc import Iterable, Sequence

import numpy as np

from wsibench.toolkit import Array, ArrayStore, kernel


def get_word_dtype(vocabulary_size: int) -> type[np.unsignedinteger]:
    """Return the dtype for the IDs of `vocabulary_size` words."""
    return np.uint16 if vocabulary_size <= 2**16 else np.uint32


@kernel
def _sort_by_key(rows: Array, keys: Array, key_count: int, out: Array) -> Array:
    """Copy `rows` to `out` by a stable counting sort on `keys`. Return the start index of each key."""
    starts = np.zeros(key_count + 2, np.uint32)
    for key in keys:
        starts[key + 2] += 1
    for key in range(key_count):
        starts[key + 2] += starts[key + 1]
    for i in range(len(rows)):
        position = starts[keys[i] + 1]
        starts[keys[i] + 1] = position + 1
        for column in range(rows.shape[1]):
            out[position, column] = rows[i, column]
    return starts[:-1]


def sort_rows(rows: Array, columns: Iterable[int], vocabulary_size: int) -> Array:
    """Return `rows` sorted by `columns`, of which the last is the primary key. `rows` is overwritten."""
    buffer = np.empty_like(rows)
    for column in columns:
        _sort_by_key(rows, rows[:, column], vocabulary_size, buffer)
        rows, buffer = buffer, rows
    return rows


def partition_rows(rows: Array, buckets: Array, bucket_count: int, store: ArrayStore) -> None:
    """Write `rows` to `store`, grouped by their `buckets`, which are indices below `bucket_count`."""
    partitioned_rows = np.empty_like(rows)
    starts = _sort_by_key(rows, buckets, bucket_count, partitioned_rows)
    store.put(rows=partitioned_rows, starts=starts)


class Buckets:
    """The rows that `partition_rows` wrote to several stores."""

    def __init__(self, stores: Sequence[ArrayStore]) -> None:
        self._stores = [(store, store["starts"]) for store in stores]

    def read(self, bucket: int) -> Array:
        """Return all the rows of one bucket."""
        return np.concatenate([store.read_rows("rows", *starts[bucket : bucket + 2]) for store, starts in self._stores])
