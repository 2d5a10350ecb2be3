"""Schütze's local feature selection: the neighbours of the target that get word vectors."""

import numpy as np

from wsibench.toolkit import Array


def compute_chi_square(context_counts: Array, corpus_counts: Array) -> Array:
    """Return each word's χ² for co-occurring with the target, negated if it co-occurs less often than expected.

    `context_counts` counts each word in the target's contexts, and `corpus_counts` in the whole corpus.
    """
    context_total, corpus_total = float(context_counts.sum()), float(corpus_counts.sum())
    deviation = context_counts * corpus_total - corpus_counts * context_total
    denominator = corpus_counts * (corpus_total - corpus_counts) * context_total * abs(corpus_total - context_total)
    return np.asarray(corpus_total * deviation * np.abs(deviation) / np.maximum(denominator, 1))


def select_top_neighbours(
    context_counts: Array, corpus_counts: Array, candidates: Array, criterion: str, limit: int
) -> Array:
    """Return at most `limit` of `candidates` in descending order of `criterion`, which is `frequency` or `chi2`.

    Words that never co-occur with the target are excluded. With `chi2`, so are words with no positive association.
    """
    scores = context_counts if criterion == "frequency" else compute_chi_square(context_counts, corpus_counts)
    word_ids = candidates[scores[candidates] > 0]
    return word_ids[np.argsort(-scores[word_ids], kind="stable")[:limit]]
