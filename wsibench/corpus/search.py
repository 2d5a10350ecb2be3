"""Find the occurrences of a target in a corpus, by its forms, its lemma and its part of speech."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from wsibench.cache import cache
from wsibench.compute.arrays import Array
from wsibench.compute.string_array import StringArray
from wsibench.corpus import pos_evidence
from wsibench.corpus.index.annotations import AnnotatedType, Annotations
from wsibench.corpus.index.types import get_type_name
from wsibench.text.capitalization import is_case_informative
from wsibench.text.tags import get_part_of_speech
from wsibench.text.target import Target
lazy from wsibench.text import tagger

if TYPE_CHECKING:
    from wsibench.corpus.corpus import Corpus

_TAGGING_BATCH_SIZE = 2**17


class TargetFinder:
    """Implements the methods of `Corpus` that take a target. `index` has the arrays of `corpus`.

    A *candidate* has a form or the lemma of the target, and no tag that excludes it.
    """

    def __init__(self, corpus: Corpus, index: Mapping[str, Array], *, is_cached: bool) -> None:
        self._corpus, self._is_cached = corpus, is_cached
        self._type_names = StringArray(index["types"], index["type_starts"], get_type_name)
        treebank_tokens = StringArray(index["types"], index["type_starts"], pos_evidence.to_treebank_token)
        self._get_treebank_token = lru_cache(maxsize=2**18)(treebank_tokens.__getitem__)
        self._annotations = Annotations(self._type_names, corpus.numbers, index)

    def find_spans(self, target: Target) -> Array:
        if self._corpus.language.is_unspaced:
            return self._find_unspaced(target)
        spans = self._find_candidates(target)
        has_pos = len(target.pattern) == 1 and (target.pos or self.can_infer_pos(target))
        return spans[self._match_pos(target, spans)] if has_pos and len(spans) else spans

    def _find_unspaced(self, target: Target) -> Array:
        """ICU makes a word one token or several, depending on its context. A tagged corpus has its own tokens."""
        single_token = _convert_to_single_token(target)
        spans = self._find_candidates(single_token)
        is_annotated_word = self._corpus.annotated and (len(spans) or self._explain_exclusion(single_token))
        if is_annotated_word or len(target.pattern) == len(single_token.pattern):
            return spans
        spans = np.vstack([spans, self._find_candidates(target)])
        return np.asarray(spans[spans[:, 0].argsort()])

    def _find_candidates(self, target: Target) -> Array:
        corpus = self._corpus
        if corpus.annotated and len(target.pattern) == 1:
            starts = self._find_type_positions(self._annotations.find_matching_types(target))
        else:
            pattern = [corpus.lookup(forms) for forms in target.pattern]
            rarest_offset = int(np.argmin([corpus.counts[word_ids].sum() for word_ids in pattern]))
            starts = corpus.positions(pattern[rarest_offset]) - rarest_offset
            if len(pattern) > 1:
                starts = starts[starts >= 0]
                sentence_ends = corpus.sentences[corpus.sentences.searchsorted(starts, side="right")]
                starts = starts[starts + len(pattern) <= sentence_ends]
                for offset, word_ids in enumerate(pattern):
                    starts = starts[np.isin(corpus.words_at(starts + offset), word_ids)]
        return np.stack([starts, starts + len(target.pattern)], axis=1).astype(np.int64)

    def _find_type_positions(self, type_ids: Array) -> Array:
        positions = self._corpus.positions(np.unique(self._corpus.word_of_spelling[type_ids]))
        return np.asarray(positions[np.isin(self._corpus.cased_tokens[positions], type_ids)])

    def can_infer_pos(self, target: Target) -> bool:
        if self._corpus.language.code == "en":
            return self._corpus.use_tagger and bool(target.pos) and len(target.pattern) == 1
        return is_case_informative(target) and self._has_capitalized_nouns

    @cached_property
    def _has_capitalized_nouns(self) -> bool:
        return pos_evidence.has_capitalized_nouns(self._corpus.cased_tokens, self._corpus.spellings)

    def _match_pos(self, target: Target, spans: Array) -> Array:
        """Return whether each of the candidate `spans` has the part of speech of `target`."""
        target_types = self._corpus.cased_tokens[spans[:, 0]]
        type_ids = np.unique(target_types)
        tags = [AnnotatedType.from_name(self._type_names[type_id]).tag for type_id in type_ids.tolist()]
        is_tagged = np.isin(target_types, type_ids[[bool(tag) for tag in tags]])
        is_match = is_tagged.copy()
        if target.pos and not self._corpus.annotated:
            # These tags are suffixes, as in `mill_nn`. If the target has one, a token without it is another word.
            is_match = np.isin(target_types, type_ids[[get_part_of_speech(tag) == target.pos for tag in tags]])
            if is_match.any():
                return is_match
        should_infer = self.can_infer_pos(target) and not is_tagged.all()
        is_match[~is_tagged] = self._infer_pos_matches(target, spans[~is_tagged]) if should_infer else True
        return is_match

    def _infer_pos_matches(self, target: Target, spans: Array) -> Array:
        if is_case_informative(target):
            return pos_evidence.match_case(self._get_windows(spans, 1, 0), self._corpus.spellings, target)

        def build() -> dict[str, Array]:
            matches = []
            for batch in np.array_split(spans, len(spans) // _TAGGING_BATCH_SIZE + 1):
                windows = self._get_windows(batch, tagger.LEFT_WIDTH, tagger.RIGHT_WIDTH)
                matches.append(pos_evidence.match_tags(windows, self._get_treebank_token, target.pos))
            return {"is_match": np.concatenate(matches)}

        key = [self._corpus.key, target.pos, spans]
        return (cache.get_or_build_arrays("tagging", key, build) if self._is_cached else build())["is_match"]

    def _get_windows(self, spans: Array, left_width: int, right_width: int) -> Array:
        """Return the type IDs of each target and of the tokens around it. `right_width` is at most `left_width`."""
        windows = self._corpus.windows(spans, left_width, sentence=True, cased=True)[:, : left_width + right_width]
        return np.insert(windows, left_width, self._corpus.cased_tokens[spans[:, 0]], axis=1)

    def explain_missing_target(self, target: Target) -> str | None:
        corpus = self._corpus
        if len(self.find_spans(target)):
            return None
        target = _convert_to_single_token(target) if corpus.language.is_unspaced else target
        if candidate_count := len(self._find_candidates(target)):
            advice = ", or set corpus.use_tagger=false" if corpus.language.code == "en" else ""
            return (
                f"The forms of {target.lemma!r} occur {_format_times(candidate_count)} in the corpus {corpus.name}, but"
                f" never with the target's part of speech. To match every form, write {target.lemma.lower()!r}{advice}."
            )
        return self._explain_exclusion(target) if corpus.annotated else None

    def _explain_exclusion(self, target: Target) -> str | None:
        """Return the lemmas and tags that exclude the forms of `target`, or None if none does."""
        if len(target.pattern) > 1 or not (exclusion_reasons := self._annotations.get_exclusion_reasons(target)):
            return None
        type_ids = self._corpus.cased_tokens[self._find_type_positions(np.array(list(exclusion_reasons)))]
        causes = Counter(exclusion_reasons[type_id] for type_id in type_ids.tolist())
        cause_summary = "; ".join(f"{count:,} {cause}" for cause, count in causes.most_common(3))
        return (
            f"The forms of {target.lemma!r} occur {_format_times(len(type_ids))} in the corpus {self._corpus.name}, but"
            f" its annotation excludes them all ({cause_summary}). Check the target's lemma and part of speech, or set"
            " corpus.columns=[word] to ignore the corpus's lemmas and tags."
        )


def _convert_to_single_token(target: Target) -> Target:
    return replace(target, language=replace(target.language, tokenized=True))


def _format_times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
