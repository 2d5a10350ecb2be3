"""A target's contexts as windows of a model's words, and their substitute vectors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from wsibench import Context, Word
from wsibench.toolkit import PAD, Array, cached_arrays
from wsibench_aiku.models import LanguageModel

Vectors = tuple[Array, Array]
"""For each context, its top substitutes and their probabilities, which sum to 1."""


@dataclass
class Substitutes:
    """Finds the `top` substitutes of a target from the `width` tokens on each side of it."""

    model: LanguageModel
    width: int
    top: int
    _word_ids_by_corpus: dict[str, dict[int, int]] = field(default_factory=dict, repr=False)
    """For each corpus key, the model's word ID for each spelling ID encoded so far."""

    def encode_instance_windows(self, forms: Collection[str], contexts: Sequence[Context]) -> Array:
        """Return the window of each context of a target that has these `forms`."""
        rows = np.full((len(contexts), 2 * self.width), PAD, np.int32)
        for row, context in zip(rows, contexts, strict=True):
            left, right = context.window(self.width, sentence=True)
            row[self.width - len(left) : self.width + len(right)] = self._encode(forms, left + right)
        return self._add_sentence_markers(rows)

    def encode_corpus_windows(self, word: Word, spans: Array) -> Array:
        """Return the window of each of the target's `spans` in the corpus. Its other occurrences count as unknown."""
        rows = word.corpus.windows(spans, self.width, sentence=True, cased=True)
        spelling_ids, inverse = np.unique(rows[rows != PAD], return_inverse=True)
        spelling_to_id = self._word_ids_by_corpus.setdefault(word.corpus.key, {})
        new_spellings = [spelling_id for spelling_id in spelling_ids.tolist() if spelling_id not in spelling_to_id]
        spelling_to_id.update(
            zip(
                new_spellings,
                self.model.encode([word.corpus.spellings[spelling_id] for spelling_id in new_spellings]),
                strict=True,
            )
        )
        word_ids = np.array([spelling_to_id[spelling_id] for spelling_id in spelling_ids.tolist()], np.int32)
        word_ids[np.isin(word.corpus.word_of_spelling[spelling_ids], word.corpus.lookup(word.target.forms))] = (
            self.model.unknown_id
        )
        rows[rows != PAD] = word_ids[inverse]
        return self._add_sentence_markers(rows)

    def _encode(self, forms: Collection[str], tokens: list[str]) -> list[int]:
        """Return the model's word IDs for `tokens`. A second occurrence of the target counts as an unknown word."""
        unknown_id, word_ids = self.model.unknown_id, self.model.encode(tokens)
        return [
            unknown_id if token.lower() in forms else word_id for token, word_id in zip(tokens, word_ids, strict=True)
        ]

    def _add_sentence_markers(self, rows: Array) -> Array:
        """Put <s> and </s> where a sentence starts or ends inside a window."""
        for outward_columns, marker in ((rows[:, self.width - 1 :: -1], "<s>"), (rows[:, self.width :], "</s>")):
            outward_columns[(outward_columns == PAD).cumsum(1) == 1] = self.model.word_to_id[marker]
        return rows

    def compute_vectors(self, windows: Array, *, verify: bool = False) -> Vectors:
        """Return each window's top substitutes and their probabilities. If `verify` is true, KenLM verifies them."""
        search = self.model.find_verified_substitutes if verify else self.model.find_substitutes
        words, scores = search(windows, self.top)
        weights = np.exp(np.float32(np.log(10)) * (scores - scores.max(1, keepdims=True)).astype(np.float32))
        return words, weights / weights.sum(1, keepdims=True)

    def get_instance_vectors(self, windows: Array) -> Vectors:
        """Return the vectors, verified by KenLM. They are cached, so that a later run need not load KenLM."""

        def build_vectors() -> dict[str, Array]:
            words, probabilities = self._compute_deduplicated(windows, verify=True)
            return {"words": words, "probabilities": probabilities}

        arrays = cached_arrays("substitutes", [self.model.key, windows, self.top], build_vectors)
        return arrays["words"], arrays["probabilities"]

    def append_corpus_vectors(self, instance_vectors: Vectors, windows: Array) -> Vectors:
        """Return `instance_vectors` followed by the vectors of `windows`, which are too many to cache."""
        if not len(windows):
            return instance_vectors
        corpus_vectors = self._compute_deduplicated(windows, verify=False)
        return np.vstack([instance_vectors[0], corpus_vectors[0]]), np.vstack([instance_vectors[1], corpus_vectors[1]])

    def _compute_deduplicated(self, windows: Array, *, verify: bool) -> Vectors:
        unique_windows, inverse = np.unique(windows, axis=0, return_inverse=True)
        words, probabilities = self.compute_vectors(unique_windows, verify=verify)
        return words[inverse.ravel()], probabilities[inverse.ravel()]
