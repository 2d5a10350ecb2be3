"""The lemmas and tags of a corpus: their representation in the index, and their use in matching a target.

The *name* of a tagged token's type is `form<TAB>lemmas<TAB>tag`, with a space between alternative lemmas. Where the
tokeniser splits a tagged word such as `book-keeping` into pieces, the name of each piece ends in `<TAB>piece`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.compute.string_array import build_hash_index, search_hash_index
from wsibench.corpus.readers.chunks import Contraction, TaggedWord
from wsibench.errors import format_truncated_list
from wsibench.text.language import Language, is_word
from wsibench.text.lemmas import MIN_PLAUSIBLE_LEMMA_FRACTION, is_plausible_lemma, parse_lemmas
from wsibench.text.tags import PENN_BRACKETS, get_allowed_parts_of_speech
from wsibench.text.target import Target

_POS_NAMES = {"n": "a noun", "v": "a verb", "j": "an adjective", "r": "an adverb"}
# If a larger fraction of the words has unknown tags, the tag set is treated as unknown.
_MAX_UNKNOWN_TAG_RATE = 0.1


class AnnotatedType(NamedTuple):
    """The fields of a type name. An untagged token has only a form."""

    form: str
    lemmas: str = ""
    tag: str = ""
    piece: str = ""

    @classmethod
    def from_name(cls, name: str) -> AnnotatedType:
        return cls(*name.split("\t"))


def tokenise_tagged_word(word: TaggedWord | Contraction, language: Language) -> tuple[str, list[str]]:
    """Return the written form of `word`, and the type name of each token that it would produce as plain text."""
    if not isinstance(word, Contraction):
        form = PENN_BRACKETS.get(word[0], word[0]).strip()
        return form, _build_type_names(form, [word], language)
    component_names = [name for part in word.words for name in tokenise_tagged_word(part, language)[1]]
    if [AnnotatedType.from_name(name).form for name in component_names] == language.tokenize(word.form):
        return word.form, component_names  # the tokeniser splits it where the treebank does, as with do and n't
    return word.form, _build_type_names(word.form, word.words, language)


def _build_type_names(form: str, analyses: Sequence[TaggedWord], language: Language) -> list[str]:
    """Return the type names of `form`, with the lemmas and tags of all `analyses`."""
    lemma_names, tags = [], []
    for word, lemma, tag in analyses:
        for name in parse_lemmas(word, lemma):
            lemma_names.append(name if name.isascii() and name.isalpha() else "".join(language.tokenize(name)))
        tags.append("_".join(tag.split()).strip("_"))
    lemmas, tag = " ".join(filter(None, lemma_names)), "|".join(filter(None, tags))
    tokens = language.tokenize(form)
    if not lemmas and not tag:
        return tokens
    if len(tokens) == 1 or not (lemmas or "-" in form):
        return [f"{token}\t{lemmas}\t{tag}" for token in tokens]
    # Only one piece carries the lemma, so that `bank's` with the lemma bank is found once.
    head_index = next((token_index for token_index, token in enumerate(tokens) if is_word(token)), 0)
    return [
        f"{token}\t{lemmas if token_index == head_index else ''}\t{tag}\tpiece"
        for token_index, token in enumerate(tokens)
    ]


def validate_annotations(types: Sequence[str], counts: Array) -> tuple[dict[str, Array], list[str]]:
    """Estimate whether the lemmas and tags of a corpus are reliable.

    Parameters
    ----------
    types, counts
        The name and the frequency of each type.

    Returns
    -------
    tuple
        The flags for the index, which `Annotations` reads, and the notes for the user.
    """
    tag_counts: Counter[str] = Counter()
    lemma_count = lemma_like_count = inflected_count = 0
    for (form, lemmas, tag, piece), count in zip(map(AnnotatedType.from_name, types), counts.data, strict=True):
        if form[0].isalpha() and not piece:
            tag_counts[tag] += count
            if lemmas:
                lemma_count += count
                lemma_like_count += count if is_plausible_lemma(form, lemmas) else 0
                inflected_count += count if lemmas != form.lower() else 0
    total = tag_counts.total()
    del tag_counts[""]
    unknown_tags = Counter(
        {tag: count for tag, count in tag_counts.items() if get_allowed_parts_of_speech(tag) is None}
    )
    notes = []
    if not tag_counts:
        notes.append("The corpus has lemmas but no tags, so a target matches every part of speech.")
    if unknown_tags:
        examples = format_truncated_list([tag for tag, _ in unknown_tags.most_common()])
        notes.append(
            f"Some tags of the corpus are not known ({examples}), so {unknown_tags.total():,} of its {total:,} words"
            " can match any part of speech. If these are not tags, set corpus.columns."
        )
    flags = {
        "known_tag_set": np.array(unknown_tags.total() <= _MAX_UNKNOWN_TAG_RATE * tag_counts.total()),
        # In some corpora the lemma column copies the forms, and with a wrong corpus.columns it has arbitrary values.
        "lemmatised": np.array(
            inflected_count > 0.01 * lemma_count and lemma_like_count > MIN_PLAUSIBLE_LEMMA_FRACTION * lemma_count
        ),
    }
    return flags, notes


def build_lemma_index(types: Iterable[str]) -> Array:
    """Return the hash index from lemmas to type IDs that `Annotations` queries."""
    return build_hash_index(
        (lemma, type_id) for type_id, name in enumerate(types) for lemma in AnnotatedType.from_name(name).lemmas.split()
    )


class Annotations:
    """Selects the types of a tagged corpus that match a target.

    A type matches if it has the target's lemma or one of its forms, unless a recognised lemma or tag excludes it.

    Parameters
    ----------
    types : sequence of str
        The types of the corpus.
    word_to_id : mapping
        The ID of each word of the corpus.
    index : mapping
        The arrays of the corpus.
    """

    def __init__(self, types: Sequence[str], word_to_id: Mapping[str, int], index: Mapping[str, Array]) -> None:
        self._type_names, self._word_to_id, self._index = types, word_to_id, index

    def find_matching_types(self, target: Target) -> Array:
        """Return the IDs of the types that match a single-token `target`."""
        return np.array([type_id for type_id, reason in self._find_candidates(target).items() if not reason], np.int64)

    def get_exclusion_reasons(self, target: Target) -> dict[int, str]:
        """Return, by type ID, why each type with a form or the lemma of `target` is excluded."""
        return {type_id: reason for type_id, reason in self._find_candidates(target).items() if reason}

    def _find_candidates(self, target: Target) -> dict[int, str]:
        lemma = "".join(target.language.tokenize(target.lemma.lower()))
        word_ids = [self._word_to_id[form] for form in target.forms if form in self._word_to_id]
        form_matches = np.flatnonzero(np.isin(self._index["word_of_type"], word_ids)).tolist()
        lemma_candidates = search_hash_index(self._index["lemma_directory"], lemma)
        type_ids = sorted(
            {
                *form_matches,
                *(
                    candidate_id
                    for candidate_id in lemma_candidates
                    if lemma in AnnotatedType.from_name(self._type_names[candidate_id]).lemmas.split()
                ),
            }
        )
        return {
            type_id: self._get_exclusion_reason(AnnotatedType.from_name(self._type_names[type_id]), lemma, target)
            for type_id in type_ids
        }

    def _get_exclusion_reason(self, token: AnnotatedType, lemma: str, target: Target) -> str:
        """Return why `token` does not match `target`, or an empty string if it matches."""
        lemmas = token.lemmas.split()
        if lemma not in lemmas and token.piece:
            return "as part of a longer word"
        if not self._is_tag_compatible(token.tag, target.pos):
            return f"with the tag {token.tag}, which does not mark {_POS_NAMES[target.pos]}"
        if lemma not in lemmas and self._index["lemmatised"]:
            for other_lemma in lemmas:
                if other_lemma.isalpha() and (
                    other_lemma in self._word_to_id or target.language.is_known_word(other_lemma)
                ):
                    return f"with the lemma {other_lemma!r}"
        return ""

    def _is_tag_compatible(self, tag: str, pos: str) -> bool:
        allowed_pos = get_allowed_parts_of_speech(tag)
        if not pos or allowed_pos is None:
            return True
        if not allowed_pos:
            # In an unknown tag set, a tag that resembles a preposition tag may denote a noun.
            return not self._index["known_tag_set"]
        return pos in allowed_pos
