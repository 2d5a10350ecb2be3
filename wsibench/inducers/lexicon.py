"""A list of words that a sense model stores as text, so that the model needs no corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wsibench.compute.arrays import Array, pack_strings, unpack_strings
from wsibench.corpus.corpus import PAD, Corpus, encode_contexts
from wsibench.text.target import Context

CONTEXT_WIDTH = 50
"""An occurrence in a corpus becomes a context with at most this many tokens of its sentence on each side."""


@dataclass
class Lexicon:
    """Maps each word of a list to its index as its ID, and encodes contexts as windows of those IDs."""

    packed: Array

    @classmethod
    def from_words(cls, words: Sequence[str]) -> Lexicon:
        """Return the lexicon of the `words`. Tokens are looked up in lower case."""
        return cls(pack_strings(words))

    @cached_property
    def words(self) -> list[str]:
        return unpack_strings(self.packed)

    @cached_property
    def word_to_id(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    def encode(self, contexts: Sequence[Context], width: int) -> Array:
        """Return the IDs of the `width` tokens on each side of each context's target. Other words become PAD."""
        return encode_contexts(contexts, width, self.word_to_id)

    def encode_spans(self, corpus: Corpus, spans: Array, width: int) -> Array:
        """Return the result of `encode` for the contexts of `spans` in any `corpus`, without building their text."""
        if corpus.key not in self._id_tables:
            corpus_ids = np.array([corpus.numbers.get(word, PAD) for word in self.words], np.int64)
            # IDs beyond the end of the table, and PAD itself, map to its last entry.
            table = np.full(corpus_ids.max(initial=0) + 2, PAD, np.int32)
            table[corpus_ids[corpus_ids != PAD]] = np.flatnonzero(corpus_ids != PAD)
            self._id_tables[corpus.key] = table
        table, clipped_width = self._id_tables[corpus.key], min(width, CONTEXT_WIDTH)
        windows = table[np.minimum(corpus.windows(spans, clipped_width, sentence=True), len(table) - 1)]
        return np.pad(windows, ((0, 0), (width - clipped_width, width - clipped_width)), constant_values=PAD)

    @cached_property
    def _id_tables(self) -> dict[str, Array]:
        """For each corpus key, a lookup table from the corpus's word IDs to the lexicon's."""
        return {}
