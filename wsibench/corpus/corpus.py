"""The corpus, from which inducers get contexts, counts and co-occurrences."""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from wsibench.cache import cache
from wsibench.cache.array_store import InMemoryArrayStore, for_scattered_reads
from wsibench.cache.hashing import hash_values
from wsibench.cache.resumable_build import Workshop, build_sharded
from wsibench.cache.source_hash import hash_sources
from wsibench.compute.arrays import Array, unpack_strings
from wsibench.compute.string_array import StringArray, StringIndex
from wsibench.corpus.index import cooccurrence
from wsibench.corpus.index.postings import Segment, iter_segments
from wsibench.corpus.index.types import get_spelling
from wsibench.corpus.readers.chunks import ChunkStream, ReadState
from wsibench.corpus.readers.plain import PlainTextReader
from wsibench.corpus.search import TargetFinder
from wsibench.corpus.summary import check_user_corpus, describe_empty_files
from wsibench.errors import require
from wsibench.text.language import Language
from wsibench.text.target import Context, Target
lazy from wsibench.corpus.index.build import build_index, write_replaced_index

PAD = -1
"""The ID that pads a window beyond the text boundary, and that replaces an out-of-vocabulary word."""
_TOKEN_BATCH_SIZE = 2**22


@dataclass(frozen=True)
class FileMetadata:
    """The names and groups of a corpus's files. The index does not depend on the location of the files."""

    names: Sequence[str] = ()
    groups: Sequence[str] = ()
    """The group of each file, if the files or their directories are the groups."""
    group_field: str | None = None
    """The field or the column that gives each document's group, if one does."""
    notes: Sequence[str] = ()
    """Messages about the files that were not read."""
    is_user_input: bool = False
    """Whether these are the user's files. If so, their language is checked, and their size is logged."""


class Corpus:
    """A tokenised and indexed text. Nothing is read until it is needed.

    Get one from `wsibench.load_corpus` or `Corpus.from_texts`. A *word* is a token in lower case, and its *ID*
    is its index in `vocabulary`. A *position* is a token's index in the corpus. A *span* is a row (start, stop) of
    positions, where `stop` is exclusive.

    Parameters
    ----------
    name : str
        The name that results and messages show.
    checksum : str
        A hash that changes whenever the text does.
    language : Language
        The language whose tokeniser is used.
    load : callable
        Returns the arrays of the index.
    files : FileMetadata, optional
        The names and the groups of its files.
    """

    def __init__(
        self,
        name: str,
        checksum: str,
        language: Language,
        load: Callable[[], Mapping[str, Array]],
        files: FileMetadata | None = None,
    ) -> None:
        self.name, self.checksum, self.language = name, checksum, language
        self._load, self._files = load, files or FileMetadata()
        self.source: object = None
        """The `CorpusSource` that the user loaded this corpus from. Saved senses record it, to reopen the corpus."""
        self.use_tagger = True
        """Whether `find` uses a tagger for English tokens that have no tags."""
        self._is_cached = True

    @classmethod
    def from_reader(
        cls,
        name: str,
        checksum: str,
        language: Language,
        read: Callable[[], ReadState],
        files: FileMetadata | None = None,
        *,
        cached: bool = True,
    ) -> Corpus:
        """Create a corpus from the output of a reader.

        Parameters
        ----------
        name, checksum, language, files
            As for `Corpus`.
        read : callable
            Starts reading. It may download files first, which does not count towards an inducer's time.
        cached : bool
            Whether to cache the index.
        """

        def build(state: ReadState, build_context: Workshop) -> None:
            build_index(state, language, build_context)
            require(len(build_context.result["typed"]) or not cached, f"the corpus {name} contains no text")

        def load() -> Mapping[str, Array]:
            if not cached:
                build(read(), Workshop(None, index := InMemoryArrayStore()))
                return dict(index)
            state, key = None, [corpus.key, corpus._files.group_field]
            if not cache.has_entry("corpus", key, build):
                state = read()
                logging.getLogger("wsibench").info("indexing the corpus %s", name)
            arrays = build_sharded("corpus", key, lambda build_context: build(state or read(), build_context))
            if corpus._files.is_user_input and not is_checked.is_set():
                check_user_corpus(name, arrays, language)
                is_checked.set()
            return arrays

        corpus, is_checked = cls(name, checksum, language, load, files), threading.Event()
        corpus._is_cached = cached
        return corpus

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[str],
        language: Language | None = None,
        name: str = "texts",
        *,
        cached: bool = True,
    ) -> Corpus:
        """Create a corpus from strings.

        Parameters
        ----------
        texts : iterable of str
            The documents.
        language : Language, optional
            The default is English.
        name : str
            The name that results and messages show.
        cached : bool
            Whether to cache the index.
        """
        documents, language = list(texts), language or Language()
        reader = PlainTextReader(tokenized=language.tokenized)

        def read_documents() -> ChunkStream:
            for document_number, text in enumerate(documents, 1):
                yield from reader.read_document(text, document_number)

        checksum = hash_values(documents)
        return cls.from_reader(name, checksum, language, lambda: ReadState(read_documents()), cached=cached)

    def replace_words(self, replacements: Mapping[str, str]) -> Corpus:
        """Return a copy in which some words are replaced, whatever their case, lemma or tag.

        Parameters
        ----------
        replacements : mapping
            The replacement of each word. The words are in lower case.
        """

        def build(build_context: Workshop) -> None:
            write_replaced_index(self._index, replacements, build_context)

        def load() -> Mapping[str, Array]:
            self.open()
            return build_sharded("corpus", copy.key, build)

        copy = Corpus(self.name, hash_values(self.checksum, replacements), self.language, load)
        copy.use_tagger = self.use_tagger
        return copy

    def without_tagger(self) -> Corpus:
        """Return a corpus with the same index, in which no tagger filters the occurrences of a target's forms."""
        copy = Corpus(self.name, self.checksum, self.language, self._load, self._files)
        copy.use_tagger, copy._is_cached = False, self._is_cached
        return copy

    @cached_property
    def key(self) -> str:
        """A hash of the text, the tokeniser, `use_tagger` and this code. Include it in the key of any derived data."""
        return hash_values(
            self.checksum, self.language.fingerprint, self.use_tagger, hash_sources(Path(__file__).parent)
        )

    def open(self) -> None:
        """Fetch and index the corpus now, if that has not been done."""
        self._index = self._load()

    @cached_property
    def _index(self) -> Mapping[str, Array]:
        return self._load()

    @cached_property
    def _random_access_tokens(self) -> Array:
        return for_scattered_reads(self.cased_tokens)

    def __len__(self) -> int:
        return len(self.cased_tokens)

    @property
    def notes(self) -> list[str]:
        """Messages for the user about how the corpus was read, such as which lines were skipped."""
        empty_file_notes = describe_empty_files(self._files.names, self._index) if self._files.is_user_input else []
        return [*self._files.notes, *empty_file_notes, *unpack_strings(self._index["notes"])]

    @cached_property
    def tokens(self) -> Array:
        """The word ID of each token. For a large corpus this array is first written to the cache.

        It takes four bytes of disk space per token. `words_at` does not need this array.
        """
        if len(self) <= _TOKEN_BATCH_SIZE:
            tokens = self.words_at(slice(None))
            tokens.flags.writeable = False
            return tokens

        def build(build_context: Workshop) -> None:
            build_context.require_disk_space(4 * len(self), "The array `corpus.tokens`")
            for start in range(0, len(self), _TOKEN_BATCH_SIZE):
                build_context.result.append(tokens=self.words_at(slice(start, start + _TOKEN_BATCH_SIZE)))

        return build_sharded("tokens", self.key, build)["tokens"]

    def words_at(self, positions: Array | slice) -> Array:
        """Return the word IDs of the tokens at an array or a slice of `positions`."""
        tokens = self.cased_tokens if isinstance(positions, slice) else self._random_access_tokens
        return np.asarray(self.word_of_spelling[tokens[positions]])

    @property
    def counts(self) -> Array:
        """The frequency of each word, indexed by word ID."""
        return self._index["counts"]

    @property
    def sentences(self) -> Array:
        """The position at which each sentence starts, followed by the length of the corpus."""
        return self._index["sentences"]

    @property
    def documents(self) -> Array:
        """The position at which each document starts, followed by the length of the corpus."""
        return self._index["documents"]

    @property
    def annotated(self) -> bool:
        """Whether the corpus has lemmas or part-of-speech tags."""
        return bool(self._index["annotated"])

    @cached_property
    def vocabulary(self) -> Sequence[str]:
        """The words, from the most frequent to the rarest."""
        return StringArray(self._index["words"], self._index["word_starts"])

    @cached_property
    def numbers(self) -> Mapping[str, int]:
        """The ID of each word, which is its index in `vocabulary`."""
        return StringIndex(self.vocabulary, self._index["word_directory"])

    @property
    def is_word_mask(self) -> Array:
        """For each word ID, whether the word starts with a letter or a digit, and so is not punctuation."""
        return self._index["are_words"]

    @property
    def cased_tokens(self) -> Array:
        """The index of each token in `spellings`."""
        return self._index["typed"]

    @cached_property
    def spellings(self) -> Sequence[str]:
        """The case-preserving tokens. A token has one entry per distinct lemma, tag and trailing whitespace."""
        return StringArray(self._index["types"], self._index["type_starts"], get_spelling)

    @property
    def word_of_spelling(self) -> Array:
        """The word ID of each of the `spellings`."""
        return self._index["word_of_type"]

    def lookup(self, words: Iterable[str]) -> Array:
        """Return the sorted IDs of the lowercase `words` that are in the vocabulary."""
        return np.array(sorted({self.numbers[word] for word in words if word in self.numbers}), np.int64)

    def positions(self, words: Array) -> Array:
        """Return the sorted positions of all the tokens whose word IDs are in the array `words`."""
        segment_positions = (np.sort(segment.decode_positions(np.asarray(words))[0]) for segment in self._segments)
        return np.concatenate([np.empty(0, np.int64), *segment_positions])

    @cached_property
    def _segments(self) -> list[Segment]:
        return list(iter_segments(self._index))

    def find(self, target: Target) -> Array:
        """Return the span of every occurrence of a target, in the order of the corpus.

        Parameters
        ----------
        target : Target
            A target of one token is found by its lemma and part of speech if the corpus has them. Otherwise a
            target is found by its inflected forms, and `can_infer_pos` tells whether its part of speech is checked.
        """
        return self._finder.find_spans(target)

    def can_infer_pos(self, target: Target) -> bool:
        """Return whether `find` infers the part of speech of a token that has no tag, from its case or with a tagger.

        Parameters
        ----------
        target : Target
            The target that is passed to `find`.
        """
        return self._finder.can_infer_pos(target)

    def explain_missing_target(self, target: Target) -> str | None:
        """Explain why `find` finds nothing although the forms of the target occur.

        Parameters
        ----------
        target : Target
            The target that was passed to `find`.

        Returns
        -------
        str or None
            The cause and a suggested fix. None if `target` is found, or if none of its forms occurs.
        """
        return self._finder.explain_missing_target(target)

    @cached_property
    def _finder(self) -> TargetFinder:
        return TargetFinder(self, self._index, is_cached=self._is_cached)

    def windows(self, spans: Array, width: int, *, sentence: bool = False, cased: bool = False) -> Array:
        """Return the word IDs around each span, as a matrix with `2 * width` columns.

        Parameters
        ----------
        spans : array of shape (n, 2)
            The spans, as `find` returns them. The tokens inside a span are excluded.
        width : int
            The number of tokens on each side. Positions outside the span's document are PAD.
        sentence : bool
            Whether a window stops at the ends of its sentence too.
        cased : bool
            Whether to return indices into `spellings` instead of word IDs.
        """
        starts, stops = _find_enclosing_bounds(self.sentences if sentence else self.documents, spans[:, 0])
        positions = np.hstack([spans[:, :1] + np.arange(-width, 0), spans[:, 1:] + np.arange(width)])
        tokens = self._random_access_tokens.take(positions, mode="clip")
        if not cased:
            tokens = self.word_of_spelling.take(tokens)
        return np.where((positions >= starts[:, None]) & (positions < stops[:, None]), tokens, PAD)

    def encode(self, contexts: Sequence[Context], width: int) -> Array:
        """Return the word IDs around the target of each context, in the layout of `windows`.

        Parameters
        ----------
        contexts : sequence of Context
            Contexts from outside the corpus. An out-of-vocabulary word becomes PAD.
        width : int
            The number of tokens on each side.
        """
        return encode_contexts(contexts, width, self.numbers)

    def contexts(self, spans: Array, width: int = 50) -> list[Context]:
        """Return the sentence of each span as a Context, whose id is the span's position.

        Parameters
        ----------
        spans : array of shape (n, 2)
            The spans, as `find` returns them.
        width : int
            The maximum number of tokens on each side of the target.
        """
        contexts = []
        for (start, stop), row in zip(spans, self.windows(spans, width, sentence=True, cased=True), strict=True):
            left, target, right = (
                " ".join(self.spellings[type_id] for type_id in type_ids.tolist() if type_id != PAD)
                for type_ids in (row[:width], self.cased_tokens[start:stop], row[width:])
            )
            target_start = len(left) + 1 if left else 0
            text = " ".join(filter(None, [left, target, right]))
            contexts.append(Context(str(start), text, (target_start, target_start + len(target)), self.language))
        return contexts

    def cooccurrences(self, rows: Array, columns: Array, reach: int, part: slice | None = None) -> Array:
        """Return a matrix that counts how often each row word has each column word near it in a document.

        Parameters
        ----------
        rows, columns : array of int
            Word IDs.
        reach : int
            The maximum distance in tokens. Neighbours have the distance 1.
        part : slice, optional
            Count only the row words at these positions. The default is the whole corpus.
        """
        if part is not None:
            return cooccurrence.scan_cooccurrences(self._index, rows, columns, reach, part)
        return cooccurrence.count_cooccurrences(self._index, self.key, rows, columns, reach)

    def get_frequent_cooccurrences(self, max_distance: int) -> Array:
        """Return the cached co-occurrences of frequent words, which make `cooccurrences` fast.

        Call this in `Inducer.prepare`, so that the counting uses all cores.

        Parameters
        ----------
        max_distance : int
            The maximum distance in tokens.
        """
        return cooccurrence.get_frequent_table(self._index, self.key, max_distance)

    def document_frequencies(self, block: int = 1000) -> tuple[Array, int]:
        """Return the number of documents in which each word occurs, and the number of documents.

        Parameters
        ----------
        block : int
            In a corpus that is not divided into documents, each run of this many tokens counts as one.
        """
        bounds = self.documents
        if not self._index["has_documents"] or len(bounds) == 2:
            bounds = np.append(np.arange(0, len(self), block), len(self))
        return cooccurrence.get_document_frequencies(self._index, self.key, bounds), len(bounds) - 1


def encode_contexts(contexts: Sequence[Context], width: int, word_to_id: Mapping[str, int]) -> Array:
    """Return the IDs of the `width` tokens on each side of each context's target. Unknown words become PAD."""
    rows, get_word_id = np.full((len(contexts), 2 * width), PAD, np.int32), word_to_id.get
    for row, context in zip(rows, contexts, strict=True):
        left, right = context.window(width)
        row[width - len(left) : width + len(right)] = [get_word_id(token.lower(), PAD) for token in left + right]
    return rows


def _find_enclosing_bounds(bounds: Array, positions: Array) -> tuple[Array, Array]:
    next_indices = bounds.searchsorted(positions, side="right")
    return bounds[next_indices - 1], bounds[next_indices]
