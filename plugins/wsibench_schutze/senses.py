"""The senses that `Schutze.fit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wsibench import Context, Corpus, SenseModel
from wsibench.toolkit import PAD, Array, Lexicon, WordSpace


@dataclass
class WordVectors:
    """A vector and a weight for each word of a lexicon."""

    lexicon: Lexicon
    vectors: Array
    weights: Array
    """The inverse document frequency log(N / n), where n of the corpus's N documents contain the word."""

    @classmethod
    def from_space(cls, space: WordSpace, corpus: Corpus) -> WordVectors:
        """Create word vectors from a `space` that uses the word IDs of `corpus`."""
        return cls(
            Lexicon.from_words([corpus.vocabulary[word_id] for word_id in space.words.tolist()]),
            space.vectors,
            space.weights,
        )

    @cached_property
    def space(self) -> WordSpace:
        return WordSpace(np.arange(len(self.weights)), self.vectors, self.weights)


@dataclass
class SchutzeModel(SenseModel):
    """A centroid for each sense of one target, with the largest sense first."""

    shared: WordVectors
    """With global features, all targets share these vectors. With local features, each has its own."""
    forms: Array
    """The lexicon IDs of the target's forms."""
    centroids: Array
    window: int
    graded: bool
    telling_words: Array
    """The keywords of each sense, with one row per sense."""

    def predict(self, contexts: Sequence[Context]) -> Array:
        """Return each context's nearest sense or, if `graded` is set, its cosine with every sense."""
        return self._predict_windows(self.shared.lexicon.encode(contexts, self.window))

    def predict_spans(self, corpus: Corpus, spans: Array) -> Array:
        return self._predict_windows(self.shared.lexicon.encode_spans(corpus, spans, self.window))

    def _predict_windows(self, windows: Array) -> Array:
        windows[np.isin(windows, self.forms)] = PAD
        cosines = self.shared.space.compute_context_vectors(windows) @ self.centroids.T
        # If a context has no in-vocabulary word, all senses tie and the first is selected.
        nearest = cosines.argmax(1)
        if not self.graded:
            return np.asarray(nearest)
        weights = np.maximum(cosines, 0).astype(float).round(6)
        is_zero_row = ~weights.any(1)
        weights[is_zero_row, nearest[is_zero_row]] = 1
        return np.asarray(weights)

    def describe(self) -> list[list[str]]:
        return list(self.telling_words.tolist())
