"""Count word co-occurrences. Memory use does not grow with the size of the corpus."""

from collections.abc import Mapping

import numpy as np

from wsibench.cache import cache
from wsibench.compute.arrays import Array, split_batches
from wsibench.compute.parallel import get_thread_count, map_in_threads
from wsibench.corpus.index.postings import iter_segments
lazy from wsibench.corpus.index.kernels import count_documents, count_neighbours

_POSITION_BATCH_SIZE = 2**18
_FIRST_COMMON, _LAST_COMMON = 100, 6000
"""The co-occurrences of the words in this ID range are cached in a table.

Words with lower IDs make up half of the text, and few methods use them. Their table is built on first use.
"""
_SMALL = 10**6
"""Below this number of tokens, it is faster to scan the corpus than to read from the cache."""


def get_frequent_table(index: Mapping[str, Array], key: str, max_distance: int) -> Array:
    """Return the cached co-occurrence table of the frequent words. `key` is `Corpus.key`."""
    if len(index["typed"]) < _SMALL:
        return np.zeros((0, 0), np.int32)
    word_ids = np.arange(_FIRST_COMMON, min(_LAST_COMMON, len(index["counts"])))

    def build() -> dict[str, Array]:
        counts = scan_cooccurrences(index, word_ids, word_ids, max_distance)
        # The table is symmetric, so the row of word i needs only the columns up to i.
        return {"counts": np.concatenate([np.empty(0, counts.dtype), *(row[: i + 1] for i, row in enumerate(counts))])}

    return cache.get_or_build_arrays("cooccurrences", [key, max_distance], build)["counts"]


def _get_top_table(index: Mapping[str, Array], key: str, max_distance: int) -> Array:
    """Return the cached co-occurrences of the IDs below `_FIRST_COMMON` (rows) and below `_LAST_COMMON` (columns)."""
    word_ids = np.arange(min(_LAST_COMMON, len(index["counts"])))

    def build() -> dict[str, Array]:
        return {"counts": scan_cooccurrences(index, word_ids[:_FIRST_COMMON], word_ids, max_distance)}

    return cache.get_or_build_arrays("cooccurrences", [key, max_distance, "top"], build)["counts"]


def count_cooccurrences(index: Mapping[str, Array], key: str, rows: Array, columns: Array, max_distance: int) -> Array:
    """Return the co-occurrences of `rows` and `columns`. Pairs that no table contains are counted in the corpus."""
    if not len(table := get_frequent_table(index, key, max_distance)):
        return scan_cooccurrences(index, rows, columns, max_distance)
    common_rows, common_columns = rows < _LAST_COMMON, columns < _LAST_COMMON
    counts: Array = np.empty(
        (len(rows), len(columns)), _select_count_dtype(index, np.append(rows, columns), max_distance)
    )
    counts[~common_rows] = scanned_counts = scan_cooccurrences(index, rows[~common_rows], columns, max_distance)
    if not np.array_equal(rows, columns):
        scanned_counts = scan_cooccurrences(index, columns[~common_columns], rows, max_distance)
    counts[:, ~common_columns] = scanned_counts.T
    row_ids, column_ids = rows[common_rows, None], columns[common_columns]
    larger, smaller = np.maximum(row_ids, column_ids), np.minimum(row_ids, column_ids)
    row_offsets = larger - _FIRST_COMMON
    offsets = row_offsets * (row_offsets + 1) // 2 + smaller - _FIRST_COMMON
    common_counts = table.take(offsets, mode="clip").astype(counts.dtype, copy=False)
    if (is_top := smaller < _FIRST_COMMON).any():
        common_counts[is_top] = _get_top_table(index, key, max_distance)[smaller[is_top], larger[is_top]]
    counts[np.ix_(common_rows, common_columns)] = common_counts
    return counts


def get_document_frequencies(index: Mapping[str, Array], key: str, bounds: Array) -> Array:
    """Return the document frequency of each word. `bounds` contains the start position of each document."""

    def build() -> dict[str, Array]:
        return {"counts": count_documents(index["typed"], index["word_of_type"], bounds, len(index["counts"]))}

    if len(index["typed"]) < _SMALL:
        return build()["counts"]
    return cache.get_or_build_arrays("cooccurrences", [key, "documents", len(bounds), bounds[:2]], build)["counts"]


def _select_count_dtype(index: Mapping[str, Array], word_ids: Array, max_distance: int) -> type:
    return np.int32 if 2 * max_distance * int(index["counts"][word_ids].max(initial=0)) < 2**31 else np.int64


def scan_cooccurrences(
    index: Mapping[str, Array], rows: Array, columns: Array, max_distance: int, position_range: slice | None = None
) -> Array:
    """Count the `columns` words around each occurrence of the `rows` words. See `Corpus.cooccurrences`."""
    token_count, frequencies = len(index["typed"]), index["counts"][rows]
    # All other words are counted in dummy columns. Using eight avoids data dependencies between increments.
    counts: Array = np.zeros((len(rows), len(columns) + 8), _select_count_dtype(index, rows, max_distance))
    if not len(rows):
        return counts[:, : len(columns)]
    column_dtype = np.uint16 if len(columns) + 8 <= 2**16 else np.uint32
    column_lookup = np.resize((len(columns) + np.arange(4096) % 8).astype(column_dtype), len(index["counts"]))
    column_lookup[columns] = np.arange(len(columns))
    column_lookup = column_lookup[index["word_of_type"]]
    start, stop, _ = (position_range or slice(None)).indices(token_count)
    segments = [segment for segment in iter_segments(index) if segment.start < stop and segment.stop > start]

    def count_batch(batch: slice) -> None:
        for segment in segments:
            positions, bounds = segment.decode_positions(rows[batch])
            if position_range is not None:
                (selected_indices,) = np.nonzero((positions >= start) & (positions < stop))
                positions, bounds = positions[selected_indices], selected_indices.searchsorted(bounds)
            # Restrict the binary search for a position's document to the documents of this segment.
            first, last = index["documents"].searchsorted([segment.start, segment.stop], side="right")
            documents = index["documents"][first - 1 : last + 1]
            count_neighbours(index["typed"], positions, bounds, column_lookup, documents, max_distance, counts[batch])

    batch_size = min(_POSITION_BATCH_SIZE * max(len(segments), 1), max(frequencies.sum() // get_thread_count(), 2**14))
    title = "Counting co-occurrences" if frequencies.sum() > 2**23 else ""
    map_in_threads(count_batch, split_batches(frequencies, batch_size), title)
    return counts[:, : len(columns)]
