"""Convert each occurrence of the target to a document: a bag of lemmas, and positional features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wsibench import Context, Corpus, Language
from wsibench.toolkit import PAD, Array, is_word

WINDOW_WIDTH = 100
"""The maximum number of tokens on each side of the target in a passage, regardless of sentence length."""
_MIN_LEMMA_LENGTH = 3
"""The original implementation drops lemmas with fewer letters than this."""
_MAX_LEMMA_LENGTH = 50
"""Longer tokens are not words, and would increase the item size of the fixed-width `names` array."""


@dataclass
class Passages:
    """The words around occurrences of the target."""

    words: list[str]
    """The distinct words, in lower case."""
    windows: Array
    """One row per occurrence, with `WINDOW_WIDTH` indices into `words` on each side, padded with `PAD`."""

    def __add__(self, other: Passages) -> Passages:
        shifted = np.where(other.windows == PAD, PAD, other.windows + len(self.words))
        return Passages(self.words + other.words, np.vstack([self.windows, shifted]))


def extract_corpus_passages(corpus: Corpus, spans: Array, sentences: int) -> Passages:
    """Return the sentence of each span, with `sentences` more sentences on each side."""
    sentence_indices = corpus.sentences.searchsorted(spans[:, :1], side="right") - 1
    starts, stops = (
        corpus.sentences.take(indices, mode="clip")
        for indices in (sentence_indices - sentences, sentence_indices + sentences + 1)
    )
    in_bounds = np.hstack(
        [spans[:, :1] + np.arange(-WINDOW_WIDTH, 0) >= starts, spans[:, 1:] + np.arange(WINDOW_WIDTH) < stops]
    )
    windows = np.where(in_bounds, corpus.windows(spans, WINDOW_WIDTH), PAD)
    is_token = windows != PAD
    word_ids, windows[is_token] = np.unique(windows[is_token], return_inverse=True)
    return Passages([corpus.vocabulary[word_id] for word_id in word_ids.tolist()], windows)


def extract_instance_passages(contexts: Sequence[Context], sentences: int) -> Passages:
    """Return the target's sentence in each context, with `sentences` more sentences on each side."""
    word_to_index: dict[str, int] = {}
    windows = np.full((len(contexts), 2 * WINDOW_WIDTH), PAD)
    for window, context in zip(windows, contexts, strict=True):
        left, right = _get_context_tokens(context, sentences)
        row = [word_to_index.setdefault(token.lower(), len(word_to_index)) for token in left + right]
        window[WINDOW_WIDTH - len(left) : WINDOW_WIDTH + len(right)] = row
    return Passages(list(word_to_index), windows)


def _get_context_tokens(context: Context, sentences: int) -> tuple[list[str], list[str]]:
    before, after = context.surrounding_sentences
    left = [token for sentence in before[-sentences - 1 :] for token in sentence]
    right = [token for sentence in after[: sentences + 1] for token in sentence]
    return left[-WINDOW_WIDTH:], right[:WINDOW_WIDTH]


@lru_cache(maxsize=2**19)
def _lemmatise_word(word: str, language: Language) -> tuple[str, bool]:
    """Return the word's lemma, or "" for punctuation, and whether it is a content word."""
    if not is_word(word):
        return "", False
    lemma, stop_words = language.lemmatize(word), language.stop_words
    too_short = lemma.isascii() and len(lemma) < _MIN_LEMMA_LENGTH
    return lemma, not (too_short or word in stop_words or lemma in stop_words)


@dataclass
class Documents:
    """The features of a sequence of passages."""

    names: Array
    """The distinct features as text, in sorted order. A positional one is written as `river -1`."""
    tokens: Array
    """The features of all documents, concatenated, as indices into `names`."""
    bounds: Array
    """The start offset of each document in `tokens`, followed by the number of tokens."""

    def select_features(self, names: Array) -> Documents:
        """Return the documents restricted to the features in `names`, which must be sorted."""
        is_retained = np.isin(self.names, names)[self.tokens]
        new_indices = names.searchsorted(self.names).astype(np.uint32)
        return Documents(names, new_indices[self.tokens[is_retained]], np.append(0, is_retained.cumsum())[self.bounds])

    def drop_rare_features(self, min_count: int) -> Documents:
        """Return the documents restricted to the features that occur at least `min_count` times."""
        return self.select_features(self.names[np.bincount(self.tokens, minlength=len(self.names)) >= min_count])


@dataclass
class Features:
    """The feature extractor that converts one target's passages to documents."""

    forms: Array
    """The forms of the target, which are never features."""
    positions: int
    positional_stop_words: bool

    def extract_documents(self, passages: Passages, language: Language) -> Documents:
        """Return each passage's content lemmas, and its lemmas nearest to the target with their positions."""
        lemmas, windows, content_mask = self._lemmatise(passages, language)
        rows, columns = np.nonzero(content_mask)
        offsets = _compute_offsets(windows != PAD if self.positional_stop_words else content_mask)
        positional_rows, positional_columns = np.nonzero((offsets != 0) & (np.abs(offsets) <= self.positions))

        # Each code encodes a (lemma, offset) pair. Offset 0 denotes a bag-of-words feature.
        suffixes = [f" {offset:+}" if offset else "" for offset in range(-self.positions, self.positions + 1)]
        bag_codes = windows[rows, columns] * len(suffixes)
        positional_codes = (
            windows[positional_rows, positional_columns] * len(suffixes) + offsets[positional_rows, positional_columns]
        )
        codes, tokens = np.unique(np.append(bag_codes, positional_codes) + self.positions, return_inverse=True)
        code_names = [lemmas[code // len(suffixes)] + suffixes[code % len(suffixes)] for code in codes.tolist()]
        names, name_indices = np.unique(np.array(code_names, str), return_inverse=True)

        rows = np.append(rows, positional_rows)
        order = np.argsort(rows, kind="stable")
        return Documents(names, name_indices[tokens[order]], rows[order].searchsorted(np.arange(len(windows) + 1)))

    def _lemmatise(self, passages: Passages, language: Language) -> tuple[list[str], Array, Array]:
        """Return the distinct lemmas, the windows as lemma indices, and the mask of content words."""
        forms = set(self.forms.tolist())
        lemma_to_index: dict[str, int] = {}
        # The last entry is never set, so that PAD stays PAD.
        lemma_indices, content_mask = np.full(len(passages.words) + 1, PAD), np.zeros(len(passages.words) + 1, bool)
        for i, word in enumerate(passages.words):
            lemma, is_content = _lemmatise_word(word, language)
            if lemma and word not in forms and len(lemma) <= _MAX_LEMMA_LENGTH:
                lemma_indices[i], content_mask[i] = lemma_to_index.setdefault(lemma, len(lemma_to_index)), is_content
        return list(lemma_to_index), lemma_indices[passages.windows], content_mask[passages.windows]


def _compute_offsets(mask: Array) -> Array:
    """Return each token's signed distance from the target, counting only tokens in `mask`, or 0 outside `mask`."""
    left = -mask[:, :WINDOW_WIDTH][:, ::-1].cumsum(1)[:, ::-1]
    return np.where(mask, np.hstack([left, mask[:, WINDOW_WIDTH:].cumsum(1)]), 0)
