"""Word vectors from co-occurrence counts, and the second-order context vectors that are summed from them."""

from dataclasses import astuple, dataclass

import numpy as np
lazy from scipy.sparse import csr_array
lazy from sklearn.utils.extmath import randomized_svd

from wsibench.cache import cache
from wsibench.compute.arrays import Array, l2_normalize
from wsibench.corpus.corpus import PAD, Corpus

_MAX_ROWS_FROM_TABLE = 6000


def select_content_words(corpus: Corpus) -> Array:
    """Return the IDs of the words of `corpus` that are neither stop words nor punctuation, most frequent first."""
    is_content = corpus.is_word_mask.copy()
    is_content[corpus.lookup(corpus.language.stop_words)] = False
    return np.flatnonzero(is_content)


def compute_idf(corpus: Corpus, block_size: int = 1000) -> Array:
    """Return log(N / n) for each word, where n of the corpus's N documents contain the word.

    In a corpus of one document that would be 0 for every word, so there all words get the weight 1.

    Parameters
    ----------
    corpus : Corpus
        The text to count.
    block_size : int
        If the corpus is not divided into documents, this many tokens count as one.
    """
    frequencies, document_count = corpus.document_frequencies(block_size)
    return np.log(document_count / np.maximum(frequencies, 1)) if document_count > 1 else np.ones(len(frequencies))


@dataclass(frozen=True)
class Reduction:
    """A transformation of co-occurrence counts into L2-normalised word vectors.

    Parameters
    ----------
    weighting : {"count", "log", "ppmi"}
        Use the counts as they are, as log(1 + count), or as positive pointwise mutual information.
    dimensions : int or None
        The number of dimensions that a singular value decomposition keeps. With None there is no decomposition.
    power : float
        The vectors are the rows of U·S^power, where U and S come from the decomposition.
    """

    weighting: str
    dimensions: int | None
    power: float

    def transform_counts(self, counts: Array) -> Array:
        """Return a vector for each row of the matrix `counts`."""
        matrix = counts.astype(np.float32, order="C")
        # The matrix may take a quarter of a gigabyte, so it is weighted in place.
        if self.weighting == "log":
            np.log1p(matrix, out=matrix)
        elif self.weighting == "ppmi":
            expected = np.outer(matrix.sum(1), matrix.sum(0) / np.maximum(matrix.sum(), 1))
            matrix /= np.maximum(expected, 1e-20, out=expected)
            np.log(np.maximum(matrix, 1, out=matrix), out=matrix)
        if self.dimensions and matrix.size:
            _, singular_values, axes = randomized_svd(
                matrix, min(self.dimensions, *matrix.shape), n_iter=4, random_state=0
            )
            is_above_tolerance = singular_values > 1e-5 * singular_values[0]  # Smaller values are rounding errors.
            matrix = matrix @ axes[is_above_tolerance].T * singular_values[is_above_tolerance] ** (self.power - 1)
        return l2_normalize(matrix)

    def build_word_vectors(self, corpus: Corpus, rows: Array, columns: Array, max_distance: int) -> Array:
        """Return word vectors from the co-occurrences in a corpus. The result is cached.

        Parameters
        ----------
        corpus : Corpus
            The text to count.
        rows : array of int
            The IDs of the words that get a vector.
        columns : array of int
            The IDs of the words whose co-occurrences with them are counted.
        max_distance : int
            Words co-occur if they are at most this many tokens apart.
        """
        # For one large matrix, a scan of the corpus is faster than building the table of frequent words.
        is_large = len(rows) > _MAX_ROWS_FROM_TABLE
        if not is_large:
            corpus.get_frequent_cooccurrences(max_distance)

        def build() -> dict[str, Array]:
            if is_large:
                counts = corpus.cooccurrences(columns, rows, max_distance, slice(None)).T
            else:
                counts = corpus.cooccurrences(rows, columns, max_distance)
            return {"vectors": self.transform_counts(counts)}

        return cache.get_or_build_arrays(
            "word-vectors", [corpus.key, rows, columns, max_distance, astuple(self)], build
        )["vectors"]


class WordSpace:
    """Word vectors, from which the vectors of contexts are summed.

    Parameters
    ----------
    words : array of int
        The corpus's IDs of the words that have a vector.
    vectors : array
        A row for each of those words.
    weights : array
        A weight for every word of the corpus, such as the result of `compute_idf`.
    """

    def __init__(self, words: Array, vectors: Array, weights: Array) -> None:
        self.words, self.vectors, self.weights = words, vectors, weights[words].astype(np.float32)
        self._word_to_row = np.full(len(weights) + 1, PAD, np.int32)  # The last element is for PAD.
        self._word_to_row[words] = np.arange(len(words))

    def compute_context_vectors(self, windows: Array, position_weights: Array | None = None) -> Array:
        """Return the weighted sum of each window's word vectors, L2-normalised.

        Parameters
        ----------
        windows : array of int
            A row of word IDs for each context, as returned by `Corpus.windows` and `Corpus.encode`.
        position_weights : array, optional
            An additional weight for each column of `windows`.
        """
        rows = self._word_to_row[windows]
        valid_rows, starts = rows[rows != PAD], np.append(0, (rows != PAD).sum(1).cumsum())
        weights = self.weights[valid_rows]
        if position_weights is not None:
            weights *= position_weights[np.nonzero(rows != PAD)[1]]
        return l2_normalize(csr_array((weights, valid_rows, starts), (len(rows), len(self.words))) @ self.vectors)

    def find_keywords(self, means: Array, windows: Array, word_count: int = 8) -> Array:
        """Return, for each centroid, the IDs of the words that best distinguish it from the other centroids.

        Parameters
        ----------
        means : array
            A row for each centroid.
        windows : array of int
            The contexts that were clustered. Only their 1,000 most frequent words are considered.
        word_count : int
            The number of words for each centroid.
        """
        directions = means - means.mean(0) if len(means) > 1 else means
        directions = directions[:, : self.vectors.shape[1]]
        rows = self._word_to_row[windows]
        rows, counts = np.unique(rows[rows != PAD], return_counts=True)
        rows = rows[np.argsort(-counts, kind="stable")[:1000]]
        return self.words[rows[np.argsort(-directions @ self.vectors[rows].T, kind="stable")[:, :word_count]]]


def compute_centroids(vectors: Array, clusters: Array, iteration_count: int = 0) -> Array:
    """Return the L2-normalised centroid of each cluster, largest cluster first. An empty cluster is dropped.

    Parameters
    ----------
    vectors : array
        A unit vector for each context.
    clusters : array of int
        The cluster of each context.
    iteration_count : int
        The number of spherical k-means iterations to run, starting from `clusters`.
    """
    for _ in range(iteration_count + 1):
        labels, sizes = np.unique(clusters, return_counts=True)
        means = l2_normalize(
            (labels[np.argsort(-sizes, kind="stable"), None] == clusters).astype(vectors.dtype) @ vectors
        )
        clusters = (vectors @ means.T).argmax(1)
    return means
