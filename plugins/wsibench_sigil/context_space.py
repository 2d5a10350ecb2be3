"""The vectors by which `sigil_plus` describes a context."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from wsibench import Context, Corpus
from wsibench.toolkit import (
    PAD,
    Array,
    Lexicon,
    Reduction,
    WordSpace,
    cached_arrays,
    compute_idf,
    l2_normalize,
    select_content_words,
)

WINDOW_WIDTH = 50
_DISTANCE_WEIGHTS = np.abs(np.delete(np.arange(-WINDOW_WIDTH, WINDOW_WIDTH + 1), WINDOW_WIDTH)) ** -0.5
_MAX_WORDS = 30_000
_TOPIC_COLUMNS, _TOPIC_DIMENSIONS = 2_000, 100
_POSITIONAL_COLUMNS, _POSITIONAL_DIMENSIONS = 500, 50
_SLOTS = WINDOW_WIDTH + np.arange(-2, 2)
"""The columns of a window that contain the two words on each side of the target."""
_SLOT_WEIGHTS = np.array([0.5, 1, 1, 0.5], np.float32)
_MAX_COLLOCATION_DISTANCE = 5


@dataclass
class Collocates:
    """The words that co-occur with one target more often than expected by chance."""

    words: Array
    """The lexicon ids of those words."""
    strengths: Array
    """A row for each word: its positive PMI with the target within five tokens, and then in each of the four slots."""


@dataclass
class ContextSpace:
    """Represents a context by its topic and by the words in the two slots on each side of the target.

    In each array indexed by word id, the last row represents PAD and out-of-vocabulary words.
    """

    lexicon: Lexicon
    """The most frequent words of the corpus, with the same ids as in the corpus."""
    topic_words: Array
    """The ids of the words that have a row in `topics`."""
    topics: Array
    kinds: Array
    """A positional vector for each word, computed from its adjacent words."""
    rarity: Array
    """Each word's inverse document frequency."""
    shares: Array
    """Each word's relative frequency in the corpus."""
    word_order: float
    """The fraction of a context's vector that is allocated to the words in the slots."""

    @classmethod
    def from_corpus(cls, corpus: Corpus, max_distance: int, weighting: str, word_order: float) -> ContextSpace:
        """Learn the word vectors, or read them from the cache.

        Parameters
        ----------
        corpus : Corpus
            The text from which the word vectors are learnt.
        max_distance : int
            Words co-occur if they are at most this many tokens apart.
        weighting : str
            How the counts are weighted, as in `Reduction`.
        word_order : float
            The fraction of a context's vector that is allocated to the words in the slots.
        """
        topic_words = select_content_words(corpus)[:_MAX_WORDS]
        topics = Reduction(weighting, _TOPIC_DIMENSIONS, 0.5).build_word_vectors(
            corpus, topic_words, topic_words[:_TOPIC_COLUMNS], max_distance
        )
        lexicon_size = int(topic_words.max(initial=min(_MAX_WORDS, len(corpus.counts)) - 1)) + 1
        idf = np.append(compute_idf(corpus)[:lexicon_size], 0).astype(np.float32)
        frequencies = corpus.counts[:lexicon_size] / max(len(corpus), 1)
        reduction = Reduction(weighting, _POSITIONAL_DIMENSIONS, 0.5)

        def build() -> dict[str, Array]:
            from wsibench_sigil.offsets import count_by_offset

            counts = count_by_offset(corpus.cased_tokens, corpus.word_of_spelling, lexicon_size, _POSITIONAL_COLUMNS)
            return {"vectors": np.pad(reduction.transform_counts(counts), ((0, 1), (0, 0)))}

        positional_vectors = cached_arrays("word-vectors", [corpus.key, "kinds", astuple(reduction)], build)["vectors"]
        return cls(
            Lexicon.from_words(corpus.vocabulary[:lexicon_size]),
            topic_words,
            topics,
            positional_vectors,
            idf,
            frequencies,
            word_order,
        )

    @property
    def size(self) -> int:
        """The number of words in the lexicon."""
        return len(self.shares)

    def encode(self, contexts: Sequence[Context]) -> Array:
        """Return a window of word ids for each context."""
        return self.lexicon.encode(contexts, WINDOW_WIDTH)

    def mask_windows(self, windows: Array, forms: Array) -> Array:
        """Return the windows with PAD for the target's `forms`, and for the words that have no vector."""
        return np.where((windows >= self.size) | np.isin(windows, forms), PAD, windows)

    def find_collocates(self, windows: Array) -> Collocates:
        """Return the target's collocates, given its corpus `windows` after `mask_windows`."""
        near_words = windows[:, WINDOW_WIDTH - _MAX_COLLOCATION_DISTANCE : WINDOW_WIDTH + _MAX_COLLOCATION_DISTANCE]
        samples = [near_words, *windows[:, _SLOTS].T]
        strengths = np.stack([self._compute_ppmi(sample[sample != PAD]) for sample in samples], axis=1)
        words = np.flatnonzero(strengths.any(1))
        return Collocates(words, strengths[words].astype(np.float32))

    def _compute_ppmi(self, sample: Array) -> Array:
        """Return each word's positive PMI with the sample. Adding 1 to both counts damps that of rare words."""
        observed, expected = np.bincount(sample, minlength=self.size), self.shares * len(sample)
        return np.asarray(np.log(np.maximum((observed + 1) / (expected + 1), 1)))

    def embed_windows(self, windows: Array, collocates: Collocates) -> Array:
        """Return a unit vector for each masked window. Rare words, nearby words and collocates have more weight."""
        strengths = np.zeros((self.size + 1, collocates.strengths.shape[1]), np.float32)
        strengths[collocates.words] = collocates.strengths

        topic_space = WordSpace(self.topic_words, self.topics, self.rarity**0.5 * (1 + 2 * strengths[:, 0]))
        topic_vectors = topic_space.compute_context_vectors(windows, _DISTANCE_WEIGHTS)

        words, slots = windows[:, _SLOTS], np.arange(len(_SLOTS))
        weights = _SLOT_WEIGHTS * (1 + self.rarity[words]) ** 0.5 * (1 + strengths[words, 1 + slots])
        positional_vectors = self.kinds[words] * weights[:, :, None]
        order_vectors = l2_normalize(positional_vectors.reshape(len(windows), len(slots) * self.kinds.shape[1]))
        return l2_normalize(
            np.hstack([topic_vectors * (1 - self.word_order) ** 0.5, order_vectors * self.word_order**0.5])
        )

    def find_keywords(self, means: Array, windows: Array) -> Array:
        """Return a row of keywords for each centroid in `means`, selected from the masked `windows`."""
        rows = WordSpace(self.topic_words, self.topics, self.rarity).find_keywords(means, windows)
        return np.array([[self.lexicon.words[word_id] for word_id in row] for row in rows])
