"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), equal to KenLM's `lmplz`."""

from collections.abc import Sequence

import numpy as np

from wsibench.toolkit import Array, ArrayStore, Workshop
from wsibench_aiku.counting import PRUNED_COLUMN, TOTAL_COLUMN, NgramCounter, NgramCounts
from wsibench_aiku.hashing import find_row_indices
from wsibench_aiku.text import BOS, EncodedCorpus

FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)


def estimate_discounts(counts_of_counts: Array) -> Array | None:
    """Return the discounts for adjusted counts of 0, 1, 2, and 3 or more, or None if they cannot be estimated."""
    n = counts_of_counts[1:5]
    if not n[:3].all():
        return None
    k = np.arange(1, 4)
    discount_values = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
    return np.append(0, discount_values) if (discount_values > 0).all() else None


def interpolate_probabilities(
    ngram_counts: NgramCounts, discount_values: Array, lower_probability: Array | float
) -> tuple[Array, Array, Array]:
    """Return each n-gram's probability, its lower-order term, and each context's back-off weight.

    `lower_probability` is the probability of each n-gram without its first word.
    """
    total, lengths = ngram_counts.sums[:, TOTAL_COLUMN], np.diff(ngram_counts.starts)
    backoff = (ngram_counts.sums[:, 1:4] @ discount_values[1:] + ngram_counts.sums[:, PRUNED_COLUMN]) / total
    backed_off = backoff.repeat(lengths) * lower_probability
    discounted = (ngram_counts.counts - discount_values.take(ngram_counts.counts, mode="clip")) / total.repeat(lengths)
    return discounted + backed_off, backed_off, backoff


def estimate_model(text: EncodedCorpus, order: int, prune: Sequence[int], workshop: Workshop) -> list[ArrayStore]:
    """Estimate a model, and return it in the batch format of `tables`.

    The first batch contains the unigrams, and under `fell_back` the orders that use `FALLBACK_DISCOUNTS`. The
    parameters are those of `NgramCounter`.
    """
    if batches := workshop.load_completed_stage("model"):
        return batches
    counter = NgramCounter(text, order, prune)
    bigrams, bucket_stores = counter.count_ngrams(workshop)
    unigrams = _count_unigrams(bigrams, counter.vocabulary_size)
    estimated_discounts = [estimate_discounts(unigrams.counts_of_counts)]
    for n in range(2, order + 1):
        estimated_discounts.append(
            estimate_discounts(
                np.sum([shard[f"counts_of_counts{n}"] for shard in (bigrams if n == 2 else bucket_stores)], 0)
            )
        )
    discount_values = [
        np.array(FALLBACK_DISCOUNTS) if order_discounts is None else order_discounts
        for order_discounts in estimated_discounts
    ]
    # Order 0 is uniform over all words except <s>.
    unigram_probability, _, _ = interpolate_probabilities(
        unigrams, discount_values[0], 1 / (counter.vocabulary_size - 1)
    )
    unigram_probability[BOS] = 1

    def write_batch(location: tuple[int, int] | None, batch: ArrayStore) -> None:
        if location is None:
            fallback_orders = np.flatnonzero([order_discounts is None for order_discounts in estimated_discounts]) + 1
            batch.put(probability1=_compute_log10(unigram_probability), fell_back=fallback_orders)
            return
        group, bucket = location
        lower_grams, probability = unigrams.grams, unigram_probability
        for n in range(2, order + 1):
            ngram_counts = NgramCounts.load(bigrams[group] if n == 2 else bucket_stores[bucket], n)
            suffixes = ngram_counts.grams[:, 1] if n == 2 else find_row_indices(ngram_counts.grams[:, 1:], lower_grams)
            probability, backed_off, backoff = interpolate_probabilities(
                ngram_counts, discount_values[n - 1], probability[suffixes]
            )
            lower_grams = ngram_counts.grams
            # All the buckets of a group need its bigrams, but only the first writes them.
            if n > 2 or bucket == counter.groups[group].start:
                weights = {
                    "grams": ngram_counts.grams,
                    "probability": _compute_log10(probability),
                    "gain": _compute_log10(probability / backed_off),
                }
                batch.put(**{f"{name}{n}": array for name, array in weights.items()})
                batch.put(
                    **{
                        f"contexts{n - 1}": ngram_counts.grams[ngram_counts.starts[:-1], :-1],
                        f"backoff{n - 1}": _compute_log10(backoff),
                    }
                )

    locations = [(group, bucket) for group, buckets in enumerate(counter.groups) for bucket in buckets]
    batches = workshop.run_stage("model", write_batch, [None, *locations], "The language model: smoothing (4 of 5)")
    workshop.discard_stage("counts")
    workshop.discard_stage("bigrams")
    return batches


def _count_unigrams(bigrams: Sequence[ArrayStore], vocabulary_size: int) -> NgramCounts:
    """Return the unigram counts. A word's adjusted count is the number of distinct bigrams that end with it."""
    counts = np.zeros(vocabulary_size, np.uint32)
    for shard in bigrams:
        counts += np.bincount(shard["last_words"], minlength=vocabulary_size).astype(np.uint32)
    words, context_starts = np.arange(vocabulary_size), np.array([0, vocabulary_size], np.int32)
    return NgramCounts.from_rows(words[:, None], words, np.ones(vocabulary_size, np.uint32), counts, context_starts, 0)


def _compute_log10(values: Array) -> Array:
    return np.asarray(np.log10(values.astype(np.float32)))
