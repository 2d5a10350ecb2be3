"""Neill's sections 5.1 and 5.2: the words relevant to a target, and their similarity matrix."""

from collections.abc import Sequence

import numpy as np

from wsibench import Corpus, Word
from wsibench.toolkit import PAD, Array


def build_candidate_mask(corpus: Corpus, min_count: int, stop_words: int) -> Array:
    """Return, for each word of the corpus, whether it is frequent enough to be relevant and is not a stop word."""
    candidate_mask: Array = corpus.is_word_mask & (corpus.counts >= min_count)
    candidate_mask[np.flatnonzero(candidate_mask)[:stop_words]] = False
    return candidate_mask


def split_into_blocks(corpus: Corpus, block_size: int | None) -> list[slice | None]:
    """Split `corpus` into slices of `block_size` tokens. A slice of None denotes the whole corpus."""
    return [slice(start, start + block_size) for start in range(0, len(corpus), block_size)] if block_size else [None]


def count_target_cooccurrences(word: Word, max_distance: int, block_slices: Sequence[slice | None]) -> Array:
    """Return n(W, w), the number of times that each word w occurs within `max_distance` tokens of the target."""
    corpus, spans = word.corpus, word.occurrences()
    total = np.zeros(len(corpus.counts), np.int64)
    for block in block_slices:
        block_spans = spans[slice(*spans[:, 0].searchsorted([block.start, block.stop]))] if block else spans
        counts = np.zeros_like(total)
        for start in range(0, len(block_spans), 100_000):
            windows = word.mask_target(corpus.windows(block_spans[start : start + 100_000], max_distance))
            counts += np.bincount(windows[windows != PAD], minlength=len(counts))
        total += _drop_singletons(counts) if block else counts
    return total


def select_relevant_words(
    target_counts: Array, counts: Array, candidate_mask: Array, min_count: int, max_words: int
) -> Array:
    """Return the candidates of highest P(W | w) = n(W, w) / n(w), among those with n(W, w) >= `min_count`."""
    (candidates,) = np.nonzero(candidate_mask & (target_counts >= min_count))
    return candidates[np.argsort(-target_counts[candidates] / counts[candidates], kind="stable")[:max_words]]


def compute_similarity_matrix(
    corpus: Corpus, words: Array, max_distance: int, block_slices: Sequence[slice | None]
) -> Array:
    """Return n(w_i, w_j) over the whole corpus. If it is split into blocks, pairs seen once in a block are dropped."""
    total = np.zeros((len(words), len(words)), np.int64)
    for block in block_slices:
        counts = corpus.cooccurrences(words, words, max_distance, block)
        total += _drop_singletons(counts) if block else counts
    np.fill_diagonal(total, 0)
    return total


def _drop_singletons(counts: Array) -> Array:
    return np.where(counts > 1, counts, 0)
