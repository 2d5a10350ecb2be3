"""The index of a back-off model: one table of substitutes for each alignment of an n-gram with the target position.

An n-gram's *gain* is its log probability minus its backed-off log probability. The log probability of a window with a
substitute is then a constant, plus the gain and the back-off weight of each n-gram of the model that covers the target
position. A table groups those values by the context tokens, and so gives one *run* of words and values for a window.

A model is passed in *batches*, which contain log10 weights under keys that end in the order, such as `grams3`: `grams`
with their `probability` and `gain`, and `contexts` with their `backoff`. The first batch has `probability1` for all
words. Any key may be missing from a batch.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress

import numpy as np

from wsibench.toolkit import Array, ArrayStore, Workshop, for_scattered_reads, inline_kernel, kernel, part_bytes
from wsibench_aiku.hashing import hash_rows
from wsibench_aiku.sorting import Buckets, get_word_dtype, partition_rows, sort_rows

Batch = Mapping[str, Array]

_MEMORY_PER_RECORD = 100
_DISK_PER_RECORD = 24
"""The size in bytes of an entry in its table and in the final index, which briefly exist together."""
_COPY_CHUNK_SIZE = 2**24


def iter_alignments(order: int, window: int) -> Iterator[tuple[int, int]]:
    """Yield each alignment of an n-gram with the target position, as its token counts before and after it."""
    return ((a, b) for a in range(window + 1) for b in range(window + 1) if 0 < a + b < order)


def _get_key_width(vocabulary_size: int) -> int:
    """Return the number of bytes per token in the keys of a model with `vocabulary_size` words."""
    return -(-(vocabulary_size - 1).bit_length() // 8)


def _assign_buckets(context_tokens: Array, bucket_count: int) -> Array:
    return np.asarray(hash_rows(context_tokens) >> np.uint64(32)).astype(np.uint32) % np.uint32(bucket_count)


@kernel
def _merge_duplicates(tokens: Array, values: Array, key_width: int) -> tuple[Array, Array, Array, Array]:
    """Sum the values of equal n-grams. `tokens` is sorted, and has the word at the target position in column 0.

    Return the key and the end index of each run, the words, and their values.
    """
    context_length = tokens.shape[1] - 1
    keys, ends = np.empty((len(tokens), context_length * key_width), np.uint8), np.empty(len(tokens), np.uint32)
    words, sums = np.empty(len(tokens), tokens.dtype), np.zeros((values.shape[1], len(tokens)), np.float32)
    run_count = entry_count = 0
    for i in range(len(tokens)):
        is_new = i == 0
        for column in range(1, context_length + 1):
            is_new |= tokens[i, column] != tokens[i - 1, column]
        if is_new:
            for column in range(context_length):
                for byte in range(key_width):
                    keys[run_count, column * key_width + byte] = tokens[i, column + 1] >> 8 * byte & 255
            run_count += 1
        entry_count += is_new or tokens[i, 0] != tokens[i - 1, 0]
        words[entry_count - 1], ends[run_count - 1] = tokens[i, 0], entry_count
        for column in range(values.shape[1]):
            sums[column, entry_count - 1] += values[i, column]
    return keys[:run_count], ends[:run_count], words[:entry_count], sums[:, :entry_count]


@dataclass
class _Builder:
    """Builds the tables of a model of `vocabulary_size` words, in which `eos_id` is the ID of </s>."""

    batches: Sequence[Batch]
    order: int
    window: int
    vocabulary_size: int
    eos_id: int
    workshop: Workshop
    with_weights: bool

    @cached_property
    def lengths(self) -> Array:
        """How many n-grams and contexts each batch (column) has of each order (row, counted from 0)."""
        names = [(f"gain{n}", f"backoff{n}") for n in range(self.order + 1)]
        return np.array(
            [[len(b.get(gain, ())) + len(b.get(backoff, ())) for b in self.batches] for gain, backoff in names]
        )

    def write(self, pattern: tuple[int, int], table: ArrayStore) -> None:
        before, after = pattern
        n, stage = before + after + 1, f"records {before} {after}"
        names = ["values"]
        if self.with_weights and before == min(n - 1, self.window):  # One table of each order is enough for them.
            names += ["probabilities", "backoffs"] if n < self.order else ["probabilities"]
        bucket_count = int(self.lengths[n].sum()) * _MEMORY_PER_RECORD // part_bytes() + 1
        batches = list(compress(self.batches, self.lengths[n])) or [{}]
        buckets = Buckets(
            self.workshop.run_stage(stage, partial(self._partition_records, pattern, len(names), bucket_count), batches)
        )
        run_offsets, entry_count = [0], 0
        table.append(starts=np.zeros(1, np.uint32))
        for bucket in range(bucket_count):
            rows = sort_rows(buckets.read(bucket), range(n), self.vocabulary_size)
            keys, ends, words, values = _merge_duplicates(
                rows[:, :n], rows[:, n:].view(np.float32), _get_key_width(self.vocabulary_size)
            )
            table.append(keys=keys, starts=entry_count + ends, words=words, **dict(zip(names, values, strict=True)))
            run_offsets.append(run_offsets[-1] + len(keys))
            entry_count += len(words)
        table.put(buckets=np.array(run_offsets))
        self.workshop.discard_stage(stage)

    def _partition_records(
        self, pattern: tuple[int, int], value_count: int, bucket_count: int, batch: Batch, store: ArrayStore
    ) -> None:
        """Write one record per gain and per back-off weight: the substitute, the key, and `value_count` values."""
        before, after = pattern
        n, dtype = before + after + 1, get_word_dtype(self.vocabulary_size)
        grams, contexts = (batch.get(f"{name}{n}", np.zeros((0, n), dtype)) for name in ("grams", "contexts"))
        gain, probability, backoff = (
            batch.get(f"{name}{n}", np.zeros(0)) for name in ("gain", "probability", "backoff")
        )
        rows = np.zeros((len(grams) + len(contexts), n + value_count * 4 // np.dtype(dtype).itemsize), dtype)
        gram_rows, context_rows = np.split(rows, [len(grams)])
        for output_column, column in enumerate([before, *range(before), *range(before + 1, n)]):
            gram_rows[:, output_column], context_rows[:, output_column] = grams[:, column], contexts[:, column]
        # A back-off weight applies only where another token of the window follows.
        is_followed = (contexts[:, -1] != self.eos_id) & (after < self.window)
        values: list[tuple[Array | int, Array | int]] = [(gain, backoff * is_followed), (probability, 0), (0, backoff)]
        for column, (gram_value, context_value) in enumerate(values[:value_count]):
            gram_rows[:, n:].view(np.float32)[:, column] = gram_value
            context_rows[:, n:].view(np.float32)[:, column] = context_value
        partition_rows(rows, _assign_buckets(rows[:, 1:n], bucket_count), bucket_count, store)


def build_index(
    batches: Sequence[Batch], order: int, window: int, eos_id: int, workshop: Workshop, *, with_weights: bool
) -> None:
    """Write the index of a model to `workshop.result`.

    Parameters
    ----------
    batches : sequence of mapping
        The model.
    order, window : int
        The maximum n-gram order, and the maximum number of tokens on each side of the target.
    eos_id : int
        The word ID of </s>.
    workshop : Workshop
        Stores the intermediate shards.
    with_weights : bool
        Whether to keep each n-gram's own probability and back-off weight too, for `Tables.get_weights`.
    """
    probability = batches[0]["probability1"]
    backoff = np.zeros_like(probability)
    for batch in batches:
        if "contexts1" in batch:
            backoff[batch["contexts1"][:, 0]] = batch["backoff1"]
    builder = _Builder(batches, order, window, len(probability), eos_id, workshop, with_weights)
    shapes = list(iter_alignments(order, window))
    workshop.require_disk_space(
        _DISK_PER_RECORD * sum(builder.lengths[a + b + 1].sum() for a, b in shapes), "The model's index"
    )
    tables = workshop.run_stage("tables", builder.write, shapes, "The language model: indexing (5 of 5)")

    index = workshop.result
    offsets = np.cumsum([0, *(len(table["words"]) for table in tables)])
    index.put(probability=probability, backoff=backoff, shapes=np.array(shapes), offsets=offsets)
    for table_index, table in enumerate(tables):
        for name, array in table.items():
            # The search takes the runs of all tables from the same two arrays.
            target = name if name in ("words", "values") else f"{name}{table_index}"
            for start in range(0, max(len(array), 1), _COPY_CHUNK_SIZE):
                index.append(**{target: array[start : start + _COPY_CHUNK_SIZE]})


@inline_kernel
def _find_runs(context_tokens: Array, low: Array, high: Array, keys: Array, starts: Array, runs: Array) -> None:
    """Write to `runs` the start and the stop for each row of tokens, by bisection in `keys[low[i]:high[i]]`."""
    key_width, is_active = keys.shape[1] // context_tokens.shape[1], True
    # All rows advance in lockstep, so that their memory reads overlap.
    while is_active:
        is_active = False
        for i in range(len(low)):
            if low[i] >= high[i]:
                continue
            middle, difference, is_active = (low[i] + high[i]) // 2, 0, True
            for column in range(context_tokens.shape[1]):
                token = 0
                for byte in range(key_width):
                    token |= keys[middle, column * key_width + byte] << 8 * byte
                difference = (token - context_tokens[i, column]) or difference
            if difference == 0:
                runs[i, 0], runs[i, 1] = starts[middle], starts[middle + 1]
            low[i] += (difference <= 0) * (middle + 1 - low[i])
            high[i] += (difference >= 0) * (middle - high[i])


@kernel
def _find_words(words: Array, runs: Array, query_words: Array) -> Array:
    """Return the index in `words` of each of the `query_words` within its run, or -1."""
    indices = np.full(len(runs), -1)
    for i, (start, stop) in enumerate(runs):
        index = start + np.searchsorted(words[start:stop], query_words[i])
        if index < stop and words[index] == query_words[i]:
            indices[i] = index
    return indices


class Tables:
    """Provides lookups in the arrays that `build_index` wrote."""

    def __init__(self, index: Mapping[str, Array]) -> None:
        index = {name: for_scattered_reads(array) for name, array in index.items()}
        self._index, self.words, self.values = index, index["words"], index["values"]
        self.offsets = index["offsets"]
        """The index in `words` and `values` at which each table starts."""
        self.shapes: list[list[int]] = index["shapes"].tolist()
        self.max_order = max(map(sum, self.shapes)) + 1
        """The length of the longest n-grams in any table."""

    def find_runs(self, windows: Array) -> Array:
        """Return the start and the stop in `words` and `values` of the run for each window and each table."""
        width, runs = windows.shape[1] // 2, np.empty((len(windows), len(self.shapes), 2), np.int64)
        for table_index, (before, after) in enumerate(self.shapes):
            runs[:, table_index] = self._find_table_runs(table_index, windows[:, width - before : width + after])
        return runs

    def _find_table_runs(self, table_index: int, context_tokens: Array) -> Array:
        context_tokens = np.ascontiguousarray(context_tokens, np.int32)
        bounds, keys, starts = (self._index[f"{name}{table_index}"] for name in ("buckets", "keys", "starts"))
        buckets, runs = _assign_buckets(context_tokens, len(bounds) - 1), np.zeros((len(context_tokens), 2), np.int64)
        _find_runs(context_tokens, bounds[buckets], bounds[buckets + 1], keys, starts, runs)
        return np.asarray(self.offsets[table_index] + runs)

    def get_weights(self, grams: Array) -> tuple[Array, Array, Array]:
        """Return the indices of the `grams` that the model contains, and their log10 probabilities and back-offs."""
        n = grams.shape[1]
        if n == 1:
            (present_indices,) = np.nonzero(grams[:, 0] >= 0)
            return (
                present_indices,
                self._index["probability"][grams[present_indices, 0]],
                self._index["backoff"][grams[present_indices, 0]],
            )
        table_index = max(table_index for table_index, shape in enumerate(self.shapes) if sum(shape) == n - 1)
        target_column = self.shapes[table_index][0]
        indices = _find_words(
            self.words,
            self._find_table_runs(table_index, np.delete(grams, target_column, 1)),
            grams[:, target_column].astype(np.int64),
        )
        (present_indices,) = np.nonzero(indices >= 0)
        indices = indices[present_indices] - self.offsets[table_index]
        probability, backoff = self._index[f"probabilities{table_index}"], self._index.get(f"backoffs{table_index}")
        return (
            present_indices,
            probability[indices],
            np.zeros(len(present_indices), np.float32) if backoff is None else backoff[indices],
        )
