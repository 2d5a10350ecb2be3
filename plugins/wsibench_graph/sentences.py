"""Count sentence-level frequencies and co-occurrences of lemmas, without a corpus-sized table in memory."""

import numpy as np

from wsibench import Corpus
from wsibench.toolkit import PAD, Array, kernel

MAX_SENTENCE_LENGTH = 100
"""Longer sentences are split into chunks, since the number of pairs is quadratic in the sentence length."""


@kernel
def _count_sentence_frequencies(
    tokens: Array, spelling_to_node: Array, sentences: Array, node_count: int
) -> tuple[int, Array]:
    # The last element of each array is for `PAD`.
    counts, last_sentence, sentence_count = np.zeros(node_count + 1, np.int64), np.zeros(node_count + 1, np.int64), 0
    for sentence in range(len(sentences) - 1):
        for start in range(sentences[sentence], sentences[sentence + 1], MAX_SENTENCE_LENGTH):
            sentence_count += 1
            for token in tokens[start : min(start + MAX_SENTENCE_LENGTH, sentences[sentence + 1])]:
                counts[spelling_to_node[token]] += last_sentence[spelling_to_node[token]] != sentence_count
                last_sentence[spelling_to_node[token]] = sentence_count
    return sentence_count, counts[:PAD]


@kernel
def _count_pairs(
    tokens: Array, spelling_to_node: Array, source_ids: Array, bounds: Array, node_count: int, min_count: int
) -> Array:
    """Return rows of (source, node, co-occurrence count). `bounds` contains sentence spans grouped by source."""
    counts, last_sentence, seen_nodes = (
        np.zeros(node_count + 1, np.int32),
        np.full(node_count + 1, -1, np.int32),
        np.empty(node_count + 2, np.int32),
    )
    pairs, seen_count = [(np.int32(0), np.int32(0), np.int32(0))], 0
    for i, source_id in enumerate(source_ids):
        for token in tokens[bounds[i, 0] : bounds[i, 1]]:
            node = seen_nodes[seen_count] = spelling_to_node[token]
            seen_count += counts[node] == 0
            counts[node] += last_sentence[node] != i
            last_sentence[node] = i
        if i + 1 == len(source_ids) or source_ids[i + 1] != source_id:
            for node in seen_nodes[:seen_count]:
                if node != PAD and counts[node] >= min_count:
                    pairs.append((source_id, node, counts[node]))
                counts[node] = 0
            seen_count = 0
    return np.array(pairs)[1:]  # The first row is a placeholder for Numba's type inference.


class SentenceCounter:
    """The sentences of a corpus, as sets of nodes.

    Parameters
    ----------
    corpus : Corpus
        The corpus whose sentences are counted.
    word_to_node : array of int
        The node ID for each word ID of the corpus, or `PAD` if it has none.
    """

    def __init__(self, corpus: Corpus, word_to_node: Array) -> None:
        self._corpus, self._node_count = corpus, int(word_to_node.max(initial=PAD)) + 1
        self._spelling_to_node = word_to_node[corpus.word_of_spelling]

    def count_frequencies(self) -> tuple[int, Array]:
        """Return the number of sentences, and how many of them contain each node."""
        return _count_sentence_frequencies(
            self._corpus.cased_tokens, self._spelling_to_node, self._corpus.sentences, self._node_count
        )

    def count_cooccurrences(self, positions: Array, source_ids: Array, min_count: int) -> tuple[Array, int]:
        """Count the nodes in the sentences that contain `positions`, separately for each source.

        Parameters
        ----------
        positions, source_ids : array of int
            Token positions in ascending order, and the ID of the source word at each position.
        min_count : int
            A node that shares fewer sentences with a source is omitted.

        Returns
        -------
        pairs : array of shape (n, 3)
            A source ID, a node, and the number of sentences that they share.
        total : int
            The number of sentences per source, summed over sources.
        """
        sentences = self._corpus.sentences
        next_sentences = sentences.searchsorted(positions, side="right")
        starts = positions - (positions - sentences[next_sentences - 1]) % MAX_SENTENCE_LENGTH
        order = np.argsort(source_ids, kind="stable")
        order = order[(np.diff(starts[order], prepend=-1) != 0) | (np.diff(source_ids[order], prepend=-1) != 0)]
        bounds = np.stack([starts, np.minimum(starts + MAX_SENTENCE_LENGTH, sentences[next_sentences])], 1)[order]
        tokens, sorted_source_ids = self._corpus.cased_tokens, source_ids[order].astype(np.int32)
        return _count_pairs(
            tokens, self._spelling_to_node, sorted_source_ids, bounds, self._node_count, min_count
        ), len(order)
