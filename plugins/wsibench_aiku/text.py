"""The corpus encoded for a language model: with the model's word IDs, and markers around each sentence."""

from dataclasses import dataclass

import numpy as np

from wsibench import Corpus
from wsibench.toolkit import Array, count_values, kernel
from wsibench_aiku.sorting import get_word_dtype

UNK, BOS, EOS = 0, 1, 2
MARKER_TOKENS = ["<unk>", "<s>", "</s>"]
PLACEHOLDER = "<rare>"
SPECIAL_TOKENS = (*MARKER_TOKENS, "<UNK>", PLACEHOLDER)


def escape_special_token(token: str) -> str:
    """Escape a token that is spelt like a special token, such as <s>, so that it stays ordinary text."""
    return f"\\{token}" if token in SPECIAL_TOKENS else token


@kernel
def _fill_rows(tokens: Array, spelling_to_id: Array, sentences: Array, rows: Array) -> None:
    row, last_column = 0, rows.shape[1] - 1
    for sentence in range(len(sentences) - 1):
        start, stop = sentences[sentence], sentences[sentence + 1]
        for position in range(start, stop + 1):
            for column in range(last_column):
                rows[row, column] = rows[row - 1, column + 1] if position > start else UNK
            if position == start:
                rows[row, last_column - 1] = BOS
            rows[row, last_column] = spelling_to_id[tokens[position]] if position < stop else EOS
            row += 1


@dataclass
class EncodedCorpus:
    """A corpus with the vocabulary of a model."""

    corpus: Corpus
    words: list[str]
    """The special tokens, the words by descending frequency, and the placeholder if any word needs it."""
    spelling_to_id: Array
    """The index in `words` of each of the corpus's spellings."""
    counts: Array
    """How often each of the words is followed by a word or by </s>."""
    min_count: int
    """The frequency threshold that was applied."""

    @classmethod
    def from_corpus(cls, corpus: Corpus, min_count: int, min_words: int, cased: bool) -> EncodedCorpus:
        """Replace words rarer than `min_count` by a placeholder. Lower that threshold until `min_words` are kept."""
        names, counts, spelling_to_index = corpus.vocabulary, corpus.counts, corpus.word_of_spelling
        if cased:
            names, counts, spelling_to_index = _count_cased_words(corpus, min_count)
            if np.count_nonzero(counts >= min_count) < min_words:
                names, counts, spelling_to_index = _count_cased_words(corpus, 1)
        min_count = int(min(min_count, counts[min(min_words, len(counts)) - 1]))
        kept_count = int(np.count_nonzero(counts >= min_count))
        words = [*MARKER_TOKENS, *map(escape_special_token, names[:kept_count])]
        counts = np.append([0, len(corpus.sentences) - 1, 0], counts[:kept_count])
        if rare_count := len(corpus) - counts[len(MARKER_TOKENS) :].sum():
            words, counts = [*words, PLACEHOLDER], np.append(counts, rare_count)
        spelling_to_id = (len(MARKER_TOKENS) + np.minimum(spelling_to_index, kept_count)).astype(
            get_word_dtype(len(words))
        )
        return cls(corpus, words, spelling_to_id, counts, min_count)

    def build_ngram_rows(self, sentences: slice, order: int) -> Array:
        """Return a row for each token of the sentences and for each </s>, with the `order` tokens that end there.

        The positions before <s> contain <unk>, which occurs nowhere else.
        """
        bounds = self.corpus.sentences[sentences.start : sentences.stop + 1]
        rows = np.empty((bounds[-1] - bounds[0] + len(bounds) - 1, order), self.spelling_to_id.dtype)
        _fill_rows(self.corpus.cased_tokens, self.spelling_to_id, bounds, rows)
        return rows


def _count_cased_words(corpus: Corpus, min_count: int) -> tuple[list[str], Array, Array]:
    """Return the case-sensitive tokens by descending frequency, their counts, and the index of each spelling.

    A token whose case-insensitive count is below `min_count` is omitted, and its index is past the end.
    """
    (candidates,) = np.nonzero(corpus.counts[corpus.word_of_spelling] >= min_count)
    word_to_id: dict[str, int] = {}
    candidate_ids = np.array(
        [word_to_id.setdefault(corpus.spellings[n], len(word_to_id)) for n in candidates.tolist()], np.int64
    )
    counts = np.bincount(candidate_ids, count_values(corpus.cased_tokens, len(corpus.spellings))[candidates]).astype(
        np.int64
    )
    order, names = np.argsort(-counts, kind="stable"), list(word_to_id)
    spelling_to_index = np.full(len(corpus.spellings), len(names))
    spelling_to_index[candidates] = order.argsort()[candidate_ids]
    return [names[n] for n in order.tolist()], counts[order], spelling_to_index
