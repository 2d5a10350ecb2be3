"""Count the n-grams of a corpus in shards, for Kneser-Ney smoothing.

N-grams are partitioned into buckets by their penultimate word (Brants et al. 2007). An n-gram is then in the same
bucket as all n-grams that share its context, its left extensions, and the shorter n-gram that it backs off to. A very
frequent word has several buckets, selected by the preceding word. That splits only the bigram counts, which are summed
afterwards. A bucket exceeds the shard size only if one pair of words, such as "of the", occurs more often than a shard
has rows.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

import numpy as np

from wsibench.toolkit import Array, ArrayStore, Workshop, kernel, part_bytes
from wsibench_aiku.sorting import Buckets, partition_rows, sort_rows
from wsibench_aiku.text import BOS, UNK, EncodedCorpus

TOTAL_COLUMN, PRUNED_COLUMN = 0, 4
"""Column indices of `NgramCounts.sums`. Columns 1 to 3 count the kept n-grams of count 1, 2, and 3 or more."""


@dataclass
class NgramCounts:
    """A subset of the n-grams of one order that remain after pruning, complete for each of its contexts.

    A count is *adjusted*: it is the number of distinct words seen before the n-gram. N-grams of the highest order, and
    those that start a sentence, keep their raw counts.
    """

    grams: Array
    counts: Array
    starts: Array
    """The index of the first n-gram of each context, followed by the number of n-grams."""
    sums: Array
    """For each context: the total count, the number of n-grams for each discount, and the total pruned count."""
    counts_of_counts: Array
    """The number of n-grams, before pruning, with the count 0, 1, 2, 3, 4, and more."""

    @classmethod
    def from_rows(
        cls, rows: Array, row_indices: Array, raw_counts: Array, counts: Array, starts: Array, prune_threshold: int
    ) -> NgramCounts:
        """Aggregate the n-grams `rows[row_indices]`, and prune those with `raw_counts <= prune_threshold`."""
        kept_indices, starts, sums, counts_of_counts = _prune_and_sum(raw_counts, counts, starts, prune_threshold)
        return cls(rows[row_indices[kept_indices]], counts[kept_indices], starts, sums, counts_of_counts)

    def save(self, store: ArrayStore) -> None:
        store.put(**{f"{name}{self.grams.shape[1]}": array for name, array in vars(self).items()})

    @classmethod
    def load(cls, store: Mapping[str, Array], n: int) -> NgramCounts:
        return cls(*(store[f"{field.name}{n}"] for field in fields(cls)))


@kernel
def _prune_and_sum(
    raw_counts: Array, counts: Array, starts: Array, prune_threshold: int
) -> tuple[Array, Array, Array, Array]:
    kept_indices, kept_starts = np.empty(len(counts) + 1, np.uint32), np.zeros(len(starts), np.uint32)
    sums, counts_of_counts = np.empty((len(starts), 5), np.uint32), np.zeros(6, np.int64)
    kept_count = context_count = 0
    for context in range(len(starts) - 1):
        for column in range(5):
            sums[context_count, column] = 0
        for gram in range(starts[context], starts[context + 1]):
            count, is_kept = counts[gram], raw_counts[gram] > prune_threshold
            counts_of_counts[min(count, 5)] += 1
            sums[context_count, TOTAL_COLUMN] += count
            sums[context_count, min(count, 3)] += is_kept & (count > 0)
            sums[context_count, PRUNED_COLUMN] += 0 if is_kept else count
            kept_indices[kept_count] = gram
            kept_count += is_kept
        # A context whose n-grams are all pruned has the back-off weight 1, which need not be stored.
        context_count += kept_count > kept_starts[context_count]
        kept_starts[context_count] = kept_count
    return kept_indices[:kept_count], kept_starts[: context_count + 1], sums[:context_count], counts_of_counts


@kernel
def _compute_shared_context_lengths(rows: Array) -> Array:
    """Return for each row how many context tokens, from right to left, equal those of the previous row."""
    shared_lengths = np.zeros(len(rows), np.uint8)
    for i in range(1, len(rows)):
        is_equal = True
        for column in range(rows.shape[1] - 2, -1, -1):
            is_equal &= rows[i, column] == rows[i - 1, column]
            shared_lengths[i] += is_equal
    return shared_lengths


@kernel
def _count_distinct(
    rows: Array, shared_lengths: Array, n: int, vocabulary_size: int
) -> tuple[Array, Array, Array, Array]:
    """Return each distinct n-gram's row index, raw count and adjusted count, and each context's start index."""
    last_row, raw_counts, counts = (
        np.empty(len(rows), np.int32),
        np.empty(len(rows), np.uint32),
        np.empty(len(rows), np.uint32),
    )
    starts, word_to_gram = np.empty(len(rows) + 1, np.int32), np.full(vocabulary_size, -1, np.int32)
    first_column, gram_count, context_count, extension_start = rows.shape[1] - n, 0, 0, 0
    for i in range(len(rows)):
        if rows[i, first_column] == UNK:
            continue
        if shared_lengths[i] < n - 1:
            starts[context_count] = gram_count
            context_count += 1
        if shared_lengths[i] < n:
            extension_start = i  # The word before the context changes at this row.
        gram = word_to_gram[rows[i, rows.shape[1] - 1]]
        if gram < starts[context_count - 1]:
            word_to_gram[rows[i, rows.shape[1] - 1]] = gram_count
            last_row[gram_count], raw_counts[gram_count], counts[gram_count] = i, 1, 1
            gram_count += 1
        else:
            raw_counts[gram] += 1
            counts[gram] += (first_column == 0) | (rows[i, first_column] == BOS) | (last_row[gram] < extension_start)
            last_row[gram] = i
    starts[context_count] = gram_count
    return last_row[:gram_count], raw_counts[:gram_count], counts[:gram_count], starts[: context_count + 1]


class NgramCounter:
    """Counts the n-grams of a text.

    Parameters
    ----------
    text : EncodedCorpus
        The corpus to count.
    order : int
        The maximum n-gram order.
    prune : sequence of int
        An n-gram that occurs at most `prune[n - 1]` times is pruned. The last value applies to all higher orders.
    """

    def __init__(self, text: EncodedCorpus, order: int, prune: Sequence[int]) -> None:
        self.text, self.order, self.vocabulary_size = text, order, len(text.words)
        self.prune = [*prune, *[prune[-1]] * order]
        self.rows_per_shard = part_bytes() // (8 * order + 30)
        self.groups: list[range] = []
        """The buckets of each range of word IDs. Only a range of a single word has more than one."""
        self._first_bucket, self._bucket_count = np.empty((2, self.vocabulary_size), np.uint32)
        ends, word, bucket = text.counts.cumsum(), 0, 0
        while word < self.vocabulary_size:
            stop = max(int(ends.searchsorted(ends[word] - text.counts[word] + self.rows_per_shard, "right")), word + 1)
            bucket_count = max(-(-int(text.counts[word]) // self.rows_per_shard), 1)
            self._first_bucket[word:stop], self._bucket_count[word:stop] = bucket, bucket_count
            self.groups.append(range(bucket, bucket + bucket_count))
            word, bucket = stop, bucket + bucket_count

    def count_ngrams(self, workshop: Workshop) -> tuple[list[ArrayStore], list[ArrayStore]]:
        """Return one store of bigram `NgramCounts` per group, and one store of the higher orders per bucket."""
        bucket_stores = workshop.load_completed_stage("counts") or self._count_buckets(workshop)

        def merge_bigrams(group: range, store: ArrayStore) -> None:
            self._write_bigram_counts([bucket_stores[bucket] for bucket in group], store)

        return workshop.run_stage(
            "bigrams", merge_bigrams, self.groups, "The language model: bigrams (3 of 5)"
        ), bucket_stores

    def _count_buckets(self, workshop: Workshop) -> list[ArrayStore]:
        corpus, bucket_count = self.text.corpus, self.groups[-1].stop
        boundaries = corpus.sentences.searchsorted([*range(0, len(corpus), self.rows_per_shard), len(corpus)])
        blocks = [slice(*bounds) for bounds in pairwise(np.unique(boundaries).tolist())]

        def partition_block(sentences: slice, store: ArrayStore) -> None:
            rows = self.text.build_ngram_rows(sentences, self.order)
            word, previous_word = rows[:, -2], rows[:, -3 if self.order > 2 else -1]
            # No word precedes <s>, so its rows would all go into one bucket. Any of its buckets is valid.
            previous_word = np.where(word == BOS, np.arange(len(rows), dtype=np.uint32), previous_word)
            partition_rows(
                rows, self._first_bucket.take(word) + previous_word % self._bucket_count.take(word), bucket_count, store
            )

        buckets = Buckets(workshop.run_stage("rows", partition_block, blocks, "The language model: reading (1 of 5)"))

        def count_bucket(bucket: int, store: ArrayStore) -> None:
            self._count(sort_rows(buckets.read(bucket), range(self.order - 1), self.vocabulary_size), store)

        shards = workshop.run_stage(
            "counts", count_bucket, range(bucket_count), "The language model: counting (2 of 5)"
        )
        workshop.discard_stage("rows")
        return shards

    def _count(self, rows: Array, store: ArrayStore) -> None:
        """Count the n-grams that end the rows, which are sorted by their contexts from right to left."""
        shared_lengths = _compute_shared_context_lengths(rows)
        row_indices, raw_counts, counts, _ = _count_distinct(rows, shared_lengths, 2, self.vocabulary_size)
        store.put(bigrams=rows[row_indices, -2:], plain=raw_counts, counts=counts)
        for n in range(3, self.order + 1):
            NgramCounts.from_rows(
                rows[:, -n:], *_count_distinct(rows, shared_lengths, n, self.vocabulary_size), self.prune[n - 1]
            ).save(store)

    def _write_bigram_counts(self, buckets: Sequence[ArrayStore], store: ArrayStore) -> None:
        """Write the `NgramCounts` of a group's bigrams, and the last word of each bigram, pruned or not."""
        grams, raw_counts, counts = (
            np.concatenate([bucket[name] for bucket in buckets]) for name in ("bigrams", "plain", "counts")
        )
        row_indices = np.arange(len(grams))
        if len(buckets) > 1:
            _, row_indices, inverse = np.unique(grams[:, 1], return_index=True, return_inverse=True)
            raw_counts, counts = (np.bincount(inverse, values).astype(np.uint32) for values in (raw_counts, counts))
        contexts = grams[row_indices, 0].astype(np.int64)
        starts = np.flatnonzero(np.diff(contexts, prepend=-1, append=self.vocabulary_size)).astype(np.int32)
        NgramCounts.from_rows(grams, row_indices, raw_counts, counts, starts, self.prune[1]).save(store)
        store.put(last_words=grams[row_indices, 1])
