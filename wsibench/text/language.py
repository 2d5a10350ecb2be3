"""The tokens, sentence boundaries, inflected forms and stop words of a language."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, pairwise

import regex
lazy import simplemma
lazy import stopwordsiso
lazy from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from wsibench.cache.source_hash import hash_sources
from wsibench.text.codes import get_dictionary_code, get_stop_list_code, normalize_language_code
from wsibench.text.emphasis import strip_emphasis
from wsibench.text.segmentation import (
    CLOSING_MARKS,
    SENTENCE_END_MARKS,
    UNSPACED_LANGUAGES,
    WORD_SEPARATOR,
    separate_words,
)
lazy from wsibench.text.dictionaries import get_inflected_forms

# Calls pass `concurrent=False`, or else `regex` would release the GIL at each match, and wait to reacquire it.
_LETTERS = r"[[\w\p{M}]--\p{Han}]+"
_WORD = rf"\d+(?:[.,]\d+)+|{_LETTERS}|\.{{2,}}|-{{2,}}|\S"
_UNSPACED_WORD = _WORD.replace(_LETTERS, r"[\w\p{M}]+")
_CLITICS = r"(?i:\p{L}+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b)"
# The first two alternatives only skip the slow clitic search, for a plain ASCII word and for common punctuation.
_ENGLISH_WORD = rf"[A-Za-z]++(?![\w\p{{M}}'])|[,;:()\"]|{_CLITICS}|{_WORD}"
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_QUOTES = {**dict.fromkeys("’‘", "'"), **dict.fromkeys(["“", "”", "„", "«", "»", "``", "''"], '"')}
_CHARACTER = regex.compile(r"``|['’‘]{2}|\X")
"""Matches a sequence that is normalized to at most one letter or punctuation mark of a token."""
_ABBREVIATION = regex.compile(r"\W*(?:(?:\p{L}\.)+|(?:Mrs?|Ms|Dr|Prof|St|Mt|Gen|Sen|Rev|vs)\.)")

BOUNDARY_NEVER, BOUNDARY_UNLESS_LOWERCASE, BOUNDARY_ALWAYS = 0, 1, 2
"""Whether a sentence ends after a chunk: never, unless a lowercase letter follows, or always."""


def is_word(token: str) -> bool:
    """Return whether `token` starts with a letter or a digit, and so is not punctuation."""
    return token[:1].isalnum()


@dataclass(frozen=True)
class Language:
    """The tokeniser, inflected forms and stop words of one language. The corpus and the instances share them.

    Text is split at whitespace into *chunks*, and each chunk is tokenised independently of its neighbours.
    So each distinct chunk of a corpus needs to be tokenised only once. In a language that is written without
    spaces, ICU's word boundaries delimit the chunks too.

    Parameters
    ----------
    code : str
        An ISO 639 code or a language tag. `de`, `deu`, `DE` and `de-DE` all become `de`.
    tokenized : bool
        Whether the text is already tokenised. If so, each chunk is a token and each line is a sentence.
    assumed : bool
        Whether the language is only the default, since neither the user nor the dataset named one.
    segmented : bool
        Whether ICU's word boundaries are used. If False, each Han character is a token, as in senses saved by 0.2.0.
    """

    code: str = "en"
    tokenized: bool = False
    assumed: bool = field(default=False, compare=False, repr=False, kw_only=True)
    segmented: bool = field(default=True, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "code", normalize_language_code(self.code))
        object.__setattr__(self, "segmented", self.segmented or self.tokenized or self.code not in UNSPACED_LANGUAGES)

    @classmethod
    def from_options(cls, code: str | None, tokenized: bool) -> Language:
        """Return the language of the options `language` and `tokenized`. Without a `code`, English is assumed."""
        return cls(code or "en", tokenized, assumed=not code)

    @property
    def is_unspaced(self) -> bool:
        """Whether a text has no spaces between its words, so that ICU finds their boundaries."""
        return self.code in UNSPACED_LANGUAGES and self.segmented and not self.tokenized

    @property
    def fingerprint(self) -> list[object]:
        """Everything that determines the tokens and the forms, for use in a cache key."""
        resource_codes = [get_dictionary_code(self.code), get_stop_list_code(self.code)]
        return [self.code, self.tokenized, self.segmented, resource_codes, hash_sources(__file__)]

    @property
    def missing_resources_note(self) -> str | None:
        """A message about the missing resources of this language, or None if it has inflections and stop words."""
        limitations = []
        if not self.has_lemmas:
            limitations.append(
                "no inflected forms are known, so a target is found only as it is spelt or by a corpus's lemmas"
            )
        if not get_stop_list_code(self.code):
            limitations.append("no stop words are known, so function words count as context")
        return f"For language={self.code}, {', and '.join(limitations)}." if limitations else None

    def split(self, chunk: str) -> list[str]:
        """Return the tokens of `chunk`, which is a string without whitespace."""
        if chunk.isascii() and chunk.isalpha():
            return [chunk]
        return _compile_pattern(self._token_pattern).findall(self._normalize_text(chunk), concurrent=False)

    def split_many(self, chunks: Sequence[str]) -> tuple[list[str], list[bool]]:
        """Tokenise `chunks` in one batch, which is several times faster than calling `split` on each.

        Returns
        -------
        tokens : list of str
            The tokens of all chunks, with a space after those of each chunk.
        changed : list of bool
            For each chunk, whether normalization changed it, for example by replacing curly quotes.
        """
        text = self._normalize_text(" ".join([*chunks, ""]))
        tokens = _compile_pattern(f" |{self._token_pattern}").findall(text, concurrent=False)
        return tokens, list(map(str.__ne__, chunks, text.split(" ")[:-1], strict=True))

    def split_original_text(self, chunk: str, tokens: Sequence[str]) -> list[str]:
        """Split `chunk` into the original substring of each of its `tokens`. Their concatenation equals `chunk`."""
        if len(tokens) < 2:
            return [chunk] if tokens else []
        characters: Sequence[str] = chunk
        ends = list(accumulate(map(len, tokens)))
        if ends[-1] != len(chunk):
            characters = _CHARACTER.findall(chunk, concurrent=False)
            normalized_ends = list(accumulate(len(self._normalize_text(character)) for character in characters))
            ends = [bisect_right(normalized_ends, end) for end in ends]
        return ["".join(characters[start:stop]) for start, stop in pairwise([0, *ends[:-1], len(characters)])]

    @property
    def _token_pattern(self) -> str:
        if self.tokenized:
            return "[^ ]+"
        if self.is_unspaced:
            return _UNSPACED_WORD
        return _ENGLISH_WORD if self.code == "en" else _WORD

    def _normalize_text(self, text: str) -> str:
        """Return `text` in NFC form, without invisible characters and with straight quotes."""
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
        if self.tokenized:
            return text
        if self.code in ("ru", "uk", "be", "bg"):
            text = text.replace("\u0301", "")  # stress marks
        for quote, straight_quote in _QUOTES.items():
            text = text.replace(quote, straight_quote)
        return text

    def classify_boundary(self, chunk: str) -> int:
        """Return the `BOUNDARY_*` constant that specifies whether a sentence ends after `chunk`."""
        if self.tokenized or not (stem := chunk.rstrip(CLOSING_MARKS)) or stem[-1] not in SENTENCE_END_MARKS:
            return BOUNDARY_NEVER
        if _ABBREVIATION.fullmatch(unicodedata.normalize("NFC", chunk), concurrent=False):
            return BOUNDARY_NEVER
        return BOUNDARY_UNLESS_LOWERCASE if stem.rstrip(SENTENCE_END_MARKS) else BOUNDARY_ALWAYS

    def separate_chunks(self, text: str) -> str:
        """Return `text` with whitespace between all its chunks. Only an unspaced language needs any to be inserted."""
        return separate_words(text, self.code) if self.is_unspaced else text

    def split_chunks(self, text: str) -> list[str]:
        """Split `text` after each space, and between the words of an unspaced language. No character is removed."""
        return self.separate_chunks(text).replace(" ", f" {WORD_SEPARATOR}").split(WORD_SEPARATOR)

    def tokenize(self, text: str) -> list[str]:
        """Return the tokens of `text`, with their case preserved."""
        return [token for chunk in self.separate_chunks(text).split() for token in self.split(chunk)]

    def split_sentences(self, text: str) -> list[list[str]]:
        """Return the sentences of `text`, each as a list of tokens."""
        sentences: list[list[str]] = [[]]
        boundary = BOUNDARY_NEVER
        for chunk in self.separate_chunks(text if self.tokenized else strip_emphasis(text)).split():
            if boundary > chunk[0].islower():
                sentences.append([])
            sentences[-1] += self.split(chunk)
            boundary = self.classify_boundary(chunk)
        return sentences

    def lemmatize(self, token: str) -> str:
        """Return the lemma of `token` in lower case, or the token itself if the language has no dictionary."""
        dictionary = get_dictionary_code(self.code)
        if not dictionary:
            return token
        return simplemma.lemmatize(token, dictionary).lower()

    def is_known_word(self, word: str) -> bool:
        """Return whether `word` is in the dictionary of this language."""
        dictionary = get_dictionary_code(self.code)
        return dictionary is not None and simplemma.is_known(word, dictionary)

    def get_forms(self, lemma: str, pos: str = "") -> frozenset[str]:
        """Return a lemma and its inflected forms, in lower case.

        Parameters
        ----------
        lemma : str
            A lemma of one word.
        pos : str
            `n`, `v`, `j` or `r`, to get only the forms of that part of speech. It is ignored except for English.
        """
        dictionary = get_dictionary_code(self.code)
        return get_inflected_forms(dictionary, lemma.lower(), pos) if dictionary else frozenset([lemma.lower()])

    @property
    def has_lemmas(self) -> bool:
        """Whether there is a dictionary of lemmas and inflected forms for this language."""
        return get_dictionary_code(self.code) is not None

    @property
    def stop_words(self) -> frozenset[str]:
        """The function words in lower case. The set is empty if there is no list for this language."""
        return _load_stop_words(self.code)


@cache
def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.V1)


@cache
def _load_stop_words(code: str) -> frozenset[str]:
    if code == "en":  # the ISO list for English has 1,300 entries, "computer" and "world" among them
        return frozenset([*ENGLISH_STOP_WORDS, "n't"])
    library_code = get_stop_list_code(code)
    return frozenset(stopwordsiso.stopwords(library_code) if library_code else [])
