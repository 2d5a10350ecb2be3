"""Language models that find a window's most probable substitutes: estimated from a corpus, or loaded from a file."""

import logging
import re
import tempfile
import threading
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from wsibench import Corpus
from wsibench.toolkit import (
    PAD,
    Array,
    InputError,
    Workshop,
    cached_directory,
    cached_in_parts,
    hash_file,
    hash_values,
    pack_strings,
    require,
    unpack_strings,
)
from wsibench_aiku import arpa, kneser_ney, tables
from wsibench_aiku.excerpt import format_arpa_excerpt
from wsibench_aiku.search import EXCLUDED_SCORE, search_substitutes
from wsibench_aiku.standard_arpa import write_standard_arpa
from wsibench_aiku.text import EOS, PLACEHOLDER, SPECIAL_TOKENS, EncodedCorpus, escape_special_token

TOLERANCE = 1e-4
_INVALID_CHARACTER = re.compile("[\ufffd\v\f]")
"""A word cannot be passed to KenLM if it is not UTF-8, or if it contains whitespace."""
_DISK_PER_TOKEN_AND_ORDER = 6
"""The approximate disk usage in bytes while the n-grams are counted."""
_VERIFY_BATCH_SIZE = 1000


def load_model_file(path: Path, corpus: Corpus, candidates: int) -> LanguageModel:
    """Return the model in an ARPA file or a KenLM binary. Only a binary needs the `corpus` and `candidates`."""
    path = path.expanduser()
    require(path.is_file(), f"{path}: no such file")
    with path.open("rb") as stream:
        if stream.read(7) == b"mmap lm":
            return BinaryModel(path, corpus, candidates)

    def build(directory: Path) -> None:
        write_standard_arpa(path, directory / "model.arpa")
        # The parser in `arpa` does no validation, so KenLM must accept the file first.
        _load_kenlm(directory / "model.arpa", str(path))

    directory = cached_directory("language-model", hash_file(path), build)
    return ArpaModel(directory / "model.arpa", directory.name, str(path))


class LanguageModel:
    """A language model that predicts substitutes for the target position.

    A window is a row of word IDs, half of them on each side of the target. Positions beyond <s> and </s> are `PAD`.
    """

    key: object
    notes: list[str]
    words: list[str]
    name: str
    """The name used in messages."""

    def open(self, window: int) -> None:
        """Prepare the model for at most `window` tokens on each side of the target."""
        raise NotImplementedError

    def find_substitutes(self, windows: Array, top: int) -> tuple[Array, Array]:
        """Return each window's `top` words, and their log10 probabilities up to a constant."""
        raise NotImplementedError

    def find_verified_substitutes(self, windows: Array, top: int) -> tuple[Array, Array]:
        """Return the same words as `find_substitutes`, with the probabilities that KenLM computes."""
        return self.find_substitutes(windows, top)

    @cached_property
    def word_to_id(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    @property
    def unknown_id(self) -> int:
        return next(self.word_to_id[marker] for marker in (PLACEHOLDER, "<unk>", "<UNK>") if marker in self.word_to_id)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        """Return each token's word ID. A token is tried as written, and then in lower, title and upper case."""
        get_word_id, unknown = self.word_to_id.get, self.unknown_id

        def encode_token(token: str) -> int:
            forms = token, token.lower(), token.capitalize(), token.upper()
            return next(
                (word_id for form in forms if (word_id := get_word_id(escape_special_token(form))) is not None), unknown
            )

        return list(map(encode_token, tokens))

    def score_with_kenlm(self, kenlm: Any, window: Array, candidates: Iterable[int]) -> list[float]:
        """Return the log10 probability of `window` with each of the `candidates` at the target position."""
        left, right = (
            [self.words[word_id] for word_id in side if word_id != PAD] for side in window.reshape(2, -1).tolist()
        )
        starts_sentence = left[:1] == ["<s>"]
        before, after = " ".join(left[1:] if starts_sentence else left), " ".join(right)
        score, words = kenlm.score, self.words
        return [score(f"{before} {words[word_id]} {after}", starts_sentence, False) for word_id in candidates]


def _load_kenlm(path: Path, name: str) -> Any:
    import kenlm

    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(path), config)
    except OSError as error:
        raise InputError(f"{name}: KenLM cannot load it: {_format_kenlm_error(str(error))}") from None


def _format_kenlm_error(message: str) -> str:
    """Return KenLM's `message` without the C++ source location."""
    cause = re.split(r"threw \w+(?: because `.*?')?\.|^Cannot read model '.*?' \(", message)[-1].strip(" )")
    return f"it is truncated ({cause})" if "End of file" in message else cause


class IndexedModel(LanguageModel):
    """A model whose n-grams can be enumerated. An index of them gives the exact top substitutes."""

    def open(self, window: int) -> None:
        index = self._get_or_build_index(window)
        self.words, self.notes, self.tables = (
            unpack_strings(index["vocabulary"]),
            unpack_strings(index["notes"]),
            tables.Tables(index),
        )
        self._unigrams = np.where(
            index["excluded"], np.float32(EXCLUDED_SCORE), index["probability"] + index["backoff"]
        )

    def _get_or_build_index(self, window: int) -> dict[str, Array]:
        """Return the arrays that `tables.build_index` and `_write_metadata` write, through the cache."""
        raise NotImplementedError

    def _write_metadata(self, words: list[str], notes: list[str], workshop: Workshop) -> None:
        excluded = np.array([word in SPECIAL_TOKENS or bool(_INVALID_CHARACTER.search(word)) for word in words])
        require(not excluded.all(), f"{self.name}: the model has no word")
        workshop.result.put(vocabulary=pack_strings(words), excluded=excluded, notes=pack_strings(notes))

    def get_kenlm_model(self, texts: Array) -> Any:
        """Return a KenLM model that contains at least the n-grams needed for `texts`, which are rows of word IDs."""
        raise NotImplementedError

    def find_substitutes(self, windows: Array, top: int) -> tuple[Array, Array]:
        return search_substitutes(self.tables, self._unigrams, windows, top)

    def find_verified_substitutes(self, windows: Array, top: int) -> tuple[Array, Array]:
        top_words, index_scores = self.find_substitutes(windows, top)
        kenlm_scores = np.empty(index_scores.shape)
        for start in range(0, len(windows), _VERIFY_BATCH_SIZE):
            batch_slice = slice(start, start + _VERIFY_BATCH_SIZE)
            filled_windows = np.insert(
                windows[batch_slice].repeat(top_words.shape[1], 0),
                windows.shape[1] // 2,
                top_words[batch_slice].ravel(),
                1,
            )
            score_window = partial(self.score_with_kenlm, self.get_kenlm_model(filled_windows))
            kenlm_scores[batch_slice] = list(
                map(score_window, windows[batch_slice], top_words[batch_slice].tolist(), strict=True)
            )
        # KenLM sums in single precision, which matters once an unknown word has the log10 probability -100.
        error = np.abs((kenlm_scores - kenlm_scores[:, :1]) - (index_scores - index_scores[:, :1])) - 4e-7 * np.abs(
            kenlm_scores
        )
        if not error.max() <= TOLERANCE:
            raise RuntimeError(f"KenLM and the index of {self.name} disagree by {error.max():.2g} (log10)")
        return top_words, kenlm_scores


class CorpusModel(IndexedModel):
    """A model that is estimated from a corpus. It is stored only as its index.

    The parameters are the options of `Aiku`.
    """

    def __init__(
        self, corpus: Corpus, order: int, prune: Sequence[int], min_count: int, min_words: int, cased: bool
    ) -> None:
        self._corpus, self._order, self._prune = corpus, order, prune
        self._min_count, self._min_words, self._cased = min_count, min_words, cased
        self.name = f"the model of {corpus.name}"
        self.key = [corpus.key, order, prune, min_count, min_words, cased]

    def _get_or_build_index(self, window: int) -> dict[str, Array]:
        corpus, order, window = self._corpus, self._order, min(window, self._order - 1)

        def build(workshop: Workshop) -> None:
            workshop.require_disk_space(_DISK_PER_TOKEN_AND_ORDER * order * len(corpus), f"Estimating {self.name}")
            logging.getLogger("wsibench").info("estimating a %d-gram model of %s", order, corpus.name)
            text = EncodedCorpus.from_corpus(corpus, self._min_count, self._min_words, self._cased)
            batches = kneser_ney.estimate_model(text, order, self._prune, workshop)
            self._write_metadata(text.words, self._format_notes(text, batches[0]["fell_back"]), workshop)
            tables.build_index(batches, order, window, EOS, workshop, with_weights=True)

        return cached_in_parts("language-model", [self.key, window], build)

    def _format_notes(self, text: EncodedCorpus, fallback_orders: Array) -> list[str]:
        notes = []
        if text.min_count < self._min_count:
            notes.append(f"the corpus is small, so the model keeps words seen {text.min_count} times")
        if len(fallback_orders):
            notes.append(
                f"the Kneser-Ney discounts of order {', '.join(map(str, fallback_orders))} cannot be estimated from "
                "this corpus, so the fallback values 0.5, 1 and 1.5 were used"
            )
        return notes

    def get_kenlm_model(self, texts: Array) -> Any:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "excerpt.arpa")
            path.write_bytes(format_arpa_excerpt(self.tables, self.words, texts).encode())
            return _load_kenlm(path, self.name)


class ArpaModel(IndexedModel):
    """A user's model, in an ARPA file that KenLM accepts."""

    def __init__(self, path: Path, key: str, name: str) -> None:
        self.path, self.key, self.name = path, key, name
        self._kenlm, self._load_lock = None, threading.Lock()

    def _get_or_build_index(self, window: int) -> dict[str, Array]:
        def build(workshop: Workshop) -> None:
            words, orders = arpa.read_arpa(self.path)
            if not {"<unk>", "<UNK>"} & set(words):  # KenLM then adds <unk> with this probability.
                unigrams = orders[0]
                orders[0] = arpa.Ngrams(
                    np.append(unigrams.tokens, np.int32(len(words)))[:, None],
                    np.append(unigrams.probability, np.float32(-100)),
                    np.append(unigrams.backoff, np.float32(0)),
                )
                words.append("<unk>")
            self._write_metadata(words, [], workshop)
            tables.build_index(
                arpa.build_batches(orders), len(orders), window, words.index("</s>"), workshop, with_weights=False
            )

        return cached_in_parts("model-index", [self.key, window], build)

    def get_kenlm_model(self, texts: Array) -> Any:
        with self._load_lock:  # The threads of a run, one per target word, share one instance.
            if self._kenlm is None:
                self._kenlm = _load_kenlm(self.path, self.name)
        return self._kenlm


class BinaryModel(LanguageModel):
    """A KenLM binary. Its n-grams cannot be enumerated, so the most frequent corpus words are scored one by one."""

    def __init__(self, path: Path, corpus: Corpus, candidates: int) -> None:
        self.name, self.kenlm = str(path), _load_kenlm(path, str(path))
        self._corpus, self._candidate_count = corpus, candidates
        self.key = [hash_file(path), corpus.key, candidates]
        self.notes = [
            f"a binary model cannot be indexed, so only the corpus's {candidates:,} most frequent words were tried"
        ]

    def open(self, window: int) -> None:
        self.words = ["<unk>", "<s>", "</s>"]
        if PLACEHOLDER in self.kenlm:
            self.words.append(PLACEHOLDER)
        marker_count = len(self.words)
        self._add_words(self._corpus.vocabulary[: self._candidate_count])
        # Each of those words is a candidate in every case variant that the model contains.
        self._candidates = np.arange(marker_count, len(self.words))
        require(len(self._candidates), f"{self.name}: the model has none of the corpus's most frequent words")
        self._add_words(self._corpus.spellings)

    def _add_words(self, tokens: Iterable[str]) -> None:
        for token in tokens:
            for form in map(
                escape_special_token, dict.fromkeys([token, token.lower(), token.capitalize(), token.upper()])
            ):
                if form not in self.word_to_id and form in self.kenlm:
                    self.word_to_id[form] = len(self.words)
                    self.words.append(form)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        previous_size = len(self.words)
        self._add_words(token_list := list(tokens))
        if len(self.words) > previous_size:  # Cache keys must identify the words that the new IDs denote.
            self.key = hash_values(self.key, self.words[previous_size:])
        return super().encode(token_list)

    def find_substitutes(self, windows: Array, top: int) -> tuple[Array, Array]:
        top, candidates = min(top, len(self._candidates)), self._candidates.tolist()
        top_words, scores = np.empty((len(windows), top), np.int32), np.empty((len(windows), top))
        for i, window in enumerate(windows):
            candidate_scores = np.array(self.score_with_kenlm(self.kenlm, window, candidates))
            order = np.argsort(-candidate_scores, kind="stable")[:top]
            top_words[i], scores[i] = self._candidates[order], candidate_scores[order]
        return top_words, scores
