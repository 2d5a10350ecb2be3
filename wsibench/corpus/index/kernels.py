"""The compiled loops over a corpus."""

import numpy as np

from wsibench.compute.arrays import Array, kernel
from wsibench.compute.prefetching import prefetch

_PREFETCH_DISTANCE, _TOKENS_PER_CACHE_LINE = 8, 16


@kernel
def encode_gaps(type_ids: Array, word_of_type: Array, word_count: int) -> tuple[Array, Array]:
    """Return the position gaps of `word_count` words, encoded as in `postings`, and each word's end offset."""
    # Each row has a word's last position, and its byte count (first pass) or next write offset (second pass).
    state = np.zeros((word_count, 2), np.uint32)
    for position in range(len(type_ids)):
        word_id = word_of_type[type_ids[position]]
        gap = position - state[word_id, 0]
        state[word_id, 0] = position
        state[word_id, 1] += 1 + (gap >= 2**7) + (gap >= 2**14) + (gap >= 2**21)
    total_bytes = 0
    for word_id in range(word_count):
        length = state[word_id, 1]
        state[word_id, 0], state[word_id, 1] = 0, total_bytes
        total_bytes += length
    gaps = np.empty(total_bytes, np.uint8)
    for position in range(len(type_ids)):
        word_id = word_of_type[type_ids[position]]
        gap, offset = position - state[word_id, 0], np.int64(state[word_id, 1])
        while gap >= 128:
            gaps[offset] = gap & 127
            gap, offset = gap >> 7, offset + 1
        gaps[offset] = gap | 128
        state[word_id, 0], state[word_id, 1] = position, offset + 1
    return gaps, state[:, 1].copy()


@kernel
def count_neighbours(
    type_ids: Array,
    positions: Array,
    bounds: Array,
    column_lookup: Array,
    documents: Array,
    max_distance: int,
    counts: Array,
) -> None:
    """Count in `counts[i]` the tokens around `positions[bounds[i]:bounds[i + 1]]`, in column `column_lookup[type]`."""
    prefetch_radius = min(max_distance, 4 * _TOKENS_PER_CACHE_LINE)
    for i in range(len(bounds) - 1):
        row, document = counts[i], 0
        for j in range(bounds[i], bounds[i + 1]):
            # A word's positions are far apart, so without prefetching, memory latency would dominate.
            position, future_position = positions[j], positions[min(j + _PREFETCH_DISTANCE, len(positions) - 1)]
            for prefetch_position in range(
                future_position - prefetch_radius,
                future_position + prefetch_radius + _TOKENS_PER_CACHE_LINE,
                _TOKENS_PER_CACHE_LINE,
            ):
                prefetch(type_ids, prefetch_position)
            if documents[document + 1] <= position:
                document += np.searchsorted(documents[document:], position, side="right") - 1
            start = max(position - max_distance, documents[document])
            stop = min(position + max_distance + 1, documents[document + 1])
            for neighbour in range(np.uint64(start), np.uint64(stop)):
                row[column_lookup[np.uint32(type_ids[neighbour])]] += 1
            row[column_lookup[type_ids[position]]] -= 1


@kernel
def count_documents(type_ids: Array, word_of_type: Array, documents: Array, word_count: int) -> Array:
    """Return the number of documents in which each of the `word_count` words occurs."""
    counts, last_document = np.zeros(word_count, np.int64), np.full(word_count, -1, np.int64)
    for document in range(len(documents) - 1):
        for type_id in type_ids[documents[document] : documents[document + 1]]:
            word_id = word_of_type[type_id]
            counts[word_id] += last_document[word_id] != document
            last_document[word_id] = document
    return counts
