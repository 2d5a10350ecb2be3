"""Neill's sections 5.1 to 5.3 for one target. They take most of SIGIL's time, so their result is cached."""

from dataclasses import astuple, dataclass, replace

import numpy as np

from wsibench import Corpus, Word
from wsibench.toolkit import Array, cached_arrays
from wsibench_sigil.neighbourhood import (
    build_candidate_mask,
    compute_similarity_matrix,
    count_target_cooccurrences,
    select_relevant_words,
    split_into_blocks,
)

_MIN_CACHED_SEEDS = 10
"""The seeds for k senses are a prefix of those for k + 1, so one cache entry serves every k up to this."""


@dataclass(frozen=True)
class SeedSelectionOptions:
    """The options of `Sigil` that affect seed selection. Words co-occur if at most `max_distance` tokens apart."""

    max_distance: int
    block: int | None
    min_cooccurrences: int
    relevant: int
    seed_candidates: int
    epsilon: float


@dataclass
class SeedSelection:
    """The relevant words of a target, their co-occurrences, and the seeds among them."""

    corpus: Corpus
    word_ids: Array
    """The corpus word ids of the relevant words."""
    relevance: Array
    """P(W | w) for each relevant word."""
    matrix: Array
    """n(w_i, w_j) for each pair of relevant words."""
    seeds: Array
    """The index of each seed in `word_ids`."""

    @property
    def word_strings(self) -> Array:
        return np.array([self.corpus.vocabulary[word_id] for word_id in self.word_ids.tolist()])


def _compute_selection(
    word: Word, candidate_mask: Array, user_seed_ids: list[int], sense_count: int, options: SeedSelectionOptions
) -> SeedSelection:
    from wsibench_sigil.growth import select_seeds

    corpus = word.corpus
    block_slices = split_into_blocks(corpus, options.block)
    target_counts = count_target_cooccurrences(word, options.max_distance, block_slices)
    word_ids = select_relevant_words(
        target_counts, corpus.counts, candidate_mask, options.min_cooccurrences, options.relevant
    )
    word_ids = np.array(list(dict.fromkeys([*user_seed_ids, *word_ids.tolist()])), np.int64)
    relevance = np.maximum(target_counts[word_ids], 1) / corpus.counts[word_ids]  # A user's seed may have a count of 0.
    matrix = compute_similarity_matrix(corpus, word_ids, options.max_distance, block_slices).astype(float)
    if user_seed_ids:
        seeds = list(range(len(user_seed_ids)))
    elif len(word_ids) < 2:
        seeds = list(range(len(word_ids)))
    else:
        seeds = select_seeds(matrix, relevance, sense_count, options.seed_candidates, options.epsilon)
    return SeedSelection(corpus, word_ids, relevance, matrix, np.array(seeds, np.int64))


def select_seeds_from_corpus(
    word: Word, candidate_mask: Array, user_seed_ids: list[int], sense_count: int, options: SeedSelectionOptions
) -> SeedSelection:
    """Select seeds from the target's contexts in the corpus, or read the result from the cache.

    Parameters
    ----------
    word : Word
        The target.
    candidate_mask : array of bool
        For each word of the corpus, whether it may be relevant.
    user_seed_ids : list of int
        The corpus word ids of the user's seeds. If empty, the seeds are selected automatically.
    sense_count : int
        The number of seeds to choose.
    options : SeedSelectionOptions
        The other options.
    """
    cached_sense_count = max(sense_count, _MIN_CACHED_SEEDS)

    def build() -> dict[str, Array]:
        selection = _compute_selection(word, candidate_mask, user_seed_ids, cached_sense_count, options)
        # The matrix is symmetric and contains counts, so store its lower triangle in the smallest sufficient dtype.
        pair_counts = selection.matrix[np.tri(len(selection.word_ids), k=-1, dtype=bool)]
        pair_counts = pair_counts.astype(np.min_scalar_type(int(pair_counts.max(initial=0))))
        return {
            "words": selection.word_ids,
            "relevance": selection.relevance,
            "matrix": pair_counts,
            "seeds": selection.seeds,
        }

    target = [word.occurrences(), word.corpus.lookup(word.target.forms)]
    arrays = cached_arrays(
        "sigil", [word.corpus.key, target, candidate_mask, user_seed_ids, cached_sense_count, astuple(options)], build
    )
    size = len(arrays["words"])
    lower_triangle = np.zeros((size, size), arrays["matrix"].dtype)
    lower_triangle[np.tri(size, k=-1, dtype=bool)] = arrays["matrix"]
    matrix = (lower_triangle + lower_triangle.T).astype(float)
    return SeedSelection(
        word.corpus, arrays["words"], arrays["relevance"], matrix, arrays["seeds"][: len(user_seed_ids) or sense_count]
    )


def select_seeds_from_instances(word: Word, sense_count: int, options: SeedSelectionOptions) -> SeedSelection:
    """Select seeds from the instances of `word`. The sample is small, so any content word may be relevant."""
    instance_word = word.with_contexts_as_corpus()
    candidate_mask = build_candidate_mask(instance_word.corpus, 1, 0)
    candidate_mask[instance_word.corpus.lookup(word.language.stop_words)] = False
    return _compute_selection(
        instance_word, candidate_mask, [], sense_count, replace(options, min_cooccurrences=1, block=None)
    )
