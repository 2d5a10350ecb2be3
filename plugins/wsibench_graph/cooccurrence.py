"""The co-occurrence graph of a corpus, with an edge between lemmas that share sentences significantly often."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from wsibench import Corpus, Language
from wsibench.toolkit import (
    PAD,
    Array,
    ArrayStore,
    Workshop,
    cached_in_parts,
    is_word,
    pack_strings,
    part_bytes,
    split_batches,
    unpack_strings,
)

if TYPE_CHECKING:  # Imported lazily, because it loads Numba.
    from wsibench_graph.sentences import SentenceCounter

MIN_SIGNIFICANCE = 6.63
"""The log-likelihood ratio at which p = .01. Edges with a lower weight are not stored."""
MAX_EDGES = 500
"""The maximum number of stored edges per lemma, selected by weight."""
_MIN_COOCCURRENCES = 2
_MEMORY_PER_POSITION = 500


def get_content_lemma(token: str, language: Language) -> str | None:
    """Return the lemma of a token in lower case, or None if the token is punctuation or a stop word."""
    word = token.lower()
    if not is_word(word) or word in language.stop_words:
        return None
    lemma = language.lemmatize(word)
    return None if lemma in language.stop_words else lemma


def compute_log_likelihood_ratio(
    pair_counts: Array, first_counts: Array | int, second_counts: Array, sentence_count: int
) -> Array:
    """Return Dunning's log-likelihood ratio, or 0 for a pair that co-occurs only once or no more often than expected.

    Parameters
    ----------
    pair_counts : array of int
        The number of sentences that contain both words of each pair.
    first_counts, second_counts : array of int
        The number of sentences that contain each of the two words.
    sentence_count : int
        The number of sentences.
    """
    from scipy.special import xlogy

    joint, a, b = (np.asarray(counts, float) for counts in (pair_counts, first_counts, second_counts))
    cells = sum(xlogy(n, n) for n in (joint, a - joint, b - joint, sentence_count - a - b + joint))
    margins = sum(xlogy(n, n) for n in (a, sentence_count - a, b, sentence_count - b))
    ratio = 2 * (cells - margins + xlogy(sentence_count, sentence_count))
    return np.where((joint >= _MIN_COOCCURRENCES) & (joint * sentence_count > a * b), ratio, 0)


@dataclass
class CorpusGraph:
    """The content lemmas of a corpus, which are the nodes, and the highest-weighted edges of each."""

    counter: SentenceCounter
    lemmas: list[str]
    word_to_node: Array
    """The node ID for each word ID of the corpus, or `PAD` if it has none."""
    sentence_count: int
    """The number of sentences."""
    frequencies: Array
    """The number of sentences that contain each node."""
    edges: Any
    """A sparse matrix of log-likelihood ratios, with a row for each node."""

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> CorpusGraph:
        """Return the graph of `corpus`. It depends on no option, so all runs share one cache entry."""
        from scipy.sparse import csr_array

        from wsibench_graph.sentences import SentenceCounter

        arrays = cached_in_parts("graph", corpus.key, lambda build_context: _build_graph(corpus, build_context))
        lemmas = unpack_strings(arrays["lemmas"])
        edges = csr_array((arrays["weights"], arrays["ends"], arrays["starts"]), shape=(len(lemmas), len(lemmas)))
        counter = SentenceCounter(corpus, arrays["node_of"])
        return cls(counter, lemmas, arrays["node_of"], int(arrays["sentences"]), arrays["frequencies"], edges)

    def compute_target_significance(self, spans: Array) -> Array:
        """Return the significance of each node's co-occurrence with the target that occurs at `spans`."""
        pairs, target_sentence_count = self.counter.count_cooccurrences(
            spans[:, 0], np.zeros(len(spans), int), _MIN_COOCCURRENCES
        )
        _, neighbour_nodes, pair_counts = pairs.T
        scores = np.zeros(len(self.lemmas))
        scores[neighbour_nodes] = compute_log_likelihood_ratio(
            pair_counts, target_sentence_count, self.frequencies[neighbour_nodes], self.sentence_count
        )
        return scores


def _assign_nodes(corpus: Corpus) -> tuple[list[str], Array]:
    """Return the lemmas of the content words that occur more than once, and the lemma index of each word ID."""
    lemma_to_node: dict[str, int] = {}
    word_to_node = np.full(len(corpus.counts), PAD, np.int32)
    for word_id in np.flatnonzero(corpus.counts >= _MIN_COOCCURRENCES).tolist():
        if lemma := get_content_lemma(corpus.vocabulary[word_id], corpus.language):
            word_to_node[word_id] = lemma_to_node.setdefault(lemma, len(lemma_to_node))
    return list(lemma_to_node), word_to_node


def select_top_edges(rows: Array, weights: Array, limit: int) -> Array:
    """Return the indices of the `limit` highest-weighted entries of each row, ordered by row."""
    order = np.lexsort((-weights, rows))
    ranks = np.arange(len(order)) - rows[order].searchsorted(rows[order])
    return order[ranks < limit]


def _build_graph(corpus: Corpus, build_context: Workshop) -> None:
    """Write the graph. Each shard has the edges of a range of nodes, counted in the sentences that contain them."""
    from wsibench_graph.sentences import SentenceCounter

    lemmas, word_to_node = _assign_nodes(corpus)
    counter = SentenceCounter(corpus, word_to_node)
    sentence_count, frequencies = counter.count_frequencies()

    def write_edges(nodes: slice, shard: ArrayStore) -> None:
        positions = corpus.positions(np.flatnonzero((word_to_node >= nodes.start) & (word_to_node < nodes.stop)))
        rows, columns, pair_counts = counter.count_cooccurrences(
            positions, word_to_node[corpus.words_at(positions)], _MIN_COOCCURRENCES
        )[0].T
        weights = compute_log_likelihood_ratio(pair_counts, frequencies[rows], frequencies[columns], sentence_count)
        (selected_edges,) = np.nonzero((weights >= MIN_SIGNIFICANCE) & (rows != columns))
        # Break ties in favour of the more frequent node.
        selected_edges = selected_edges[np.argsort(columns[selected_edges], kind="stable")]
        selected_edges = selected_edges[select_top_edges(rows[selected_edges], weights[selected_edges], MAX_EDGES)]
        lengths = np.bincount(rows[selected_edges] - nodes.start, minlength=nodes.stop - nodes.start)
        shard.put(ends=columns[selected_edges], weights=weights[selected_edges].astype(np.float32), lengths=lengths)

    node_batches = split_batches(frequencies, part_bytes() // _MEMORY_PER_POSITION)
    shards = build_context.run_stage("edges", write_edges, node_batches, "The graph of the corpus")
    graph = build_context.result
    graph.append(ends=np.empty(0, np.int32), weights=np.empty(0, np.float32))
    for shard in shards:
        graph.append(ends=shard["ends"], weights=shard["weights"])
    row_offsets = np.concatenate([[0], *(shard["lengths"] for shard in shards)]).cumsum().astype(np.int32)
    graph.put(
        lemmas=pack_strings(lemmas),
        node_of=word_to_node,
        frequencies=frequencies,
        starts=row_offsets,
        sentences=np.array(sentence_count),
    )
