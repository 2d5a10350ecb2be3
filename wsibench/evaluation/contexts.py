"""Convert a dataset to the input of an inducer: its words, with each target located and without gold labels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum

from wsibench.cache.hashing import hash_values
from wsibench.corpus.corpus import Corpus
from wsibench.datasets.dataset import Dataset, Instance
from wsibench.errors import InputError, format_truncated_list
from wsibench.inducers.inducer import Word
from wsibench.io.diagnostics import format_first_location
from wsibench.metrics.matching import check_limits
from wsibench.text.capitalization import has_expected_case, is_case_informative
from wsibench.text.codes import MULTIPLE_LANGUAGES
from wsibench.text.language import Language
from wsibench.text.names import split_language
from wsibench.text.target import Context, Span, Target, has_same_stem


class LocationWarning(Enum):
    """Why the located span of a target may be wrong. Each value completes the message `3 of 50 contexts ...`."""

    EMPTY = "had no text"
    SIMILAR = "contained no known form of the target, so the most similar word was used"
    ABSENT = "did not contain the target, so the middle of the context was used"
    AMBIGUOUS = "contained the target more than once, with no mark, so the first was used"
    MOVED = "had a span that cut through a word, so the nearest form of the target was used"
    OTHER_WORD = "had a span or mark on a word that is no known form of the target; it was used as given"


@dataclass(frozen=True)
class _Location:
    span: Span
    warning: LocationWarning | None = None
    is_off_target: bool = False
    """Whether the span is probably not on the target at all."""


def locate_targets(dataset: Dataset, language: Language, seed: int, corpus: Corpus | None) -> list[Word]:
    """Return the words of `dataset` as input for an inducer. Their notes count the targets that were guessed.

    Raises InputError if `dataset` exceeds a limit, or if most contexts of a word in a file have no target.
    """
    check_limits(dataset.gold)
    words = []
    cases_by_warning: defaultdict[LocationWarning, list[tuple[Word, Instance]]] = defaultdict(list)
    misses: defaultdict[str, list[Instance]] = defaultdict(list)
    for name, instances in dataset.words.items():
        word = Word(
            name,
            Target(*dataset.get_lemma_and_pos(name), get_word_language(name, language)),
            [],
            derive_word_seed(seed, name),
            corpus,
        )
        contexts = []
        for instance in instances.values():
            location = _locate_target(word.target, instance)
            contexts.append(Context(instance.id, instance.text, location.span, word.language))
            if location.warning:
                cases_by_warning[location.warning].append((word, instance))
            # Instances without a source location may omit the target on purpose, as in the tests of an inducer.
            if location.is_off_target and instance.where:
                misses[name].append(instance)
        word.contexts = sort_contexts_by_hash(contexts)
        words.append(word)
    _require_targets(dataset, misses, language)
    for warning, cases in cases_by_warning.items():
        word, first_instance = cases[0]
        note = f"{len(cases):,} of {len(dataset):,} contexts {warning.value}"
        note += format_first_location(first_instance.where or f"id {first_instance.id}", word.name)
        for word in words:
            word.note(note)
    return words


def get_word_language(name: str, dataset_language: Language) -> Language:
    """Return the language of the word `name`, which is part of the name in a dataset of several languages."""
    code = dataset_language.code == MULTIPLE_LANGUAGES and split_language(name)[1]
    return Language(code, dataset_language.tokenized) if code else dataset_language


def copy_words_for_run(words: Iterable[Word], seed: int, corpus: Corpus | None) -> list[Word]:
    """Return copies of `words` with another `seed` and `corpus`, without locating the targets again.

    The result equals that of `locate_targets`. Copying prevents one inducer's mutations from affecting the next.
    """
    return [
        Word(
            word.name,
            replace(word.target),
            [Context(context.id, context.text, context.span, context.language) for context in word.contexts],
            derive_word_seed(seed, word.name),
            corpus,
            list(word.notes),
        )
        for word in words
    ]


def _require_targets(dataset: Dataset, misses: dict[str, list[Instance]], language: Language) -> None:
    """Raise InputError if most contexts of a word, or of `dataset`, are off target. A single context never raises."""

    def count_nonempty(instances: Iterable[Instance]) -> int:
        return sum(bool(instance.text.strip()) for instance in instances)

    # Empty contexts indicate a wrong column only if they are most of the whole dataset.
    names = [
        name
        for name, instances in misses.items()
        if count_nonempty(instances) > max(1, count_nonempty(dataset.words[name].values()) / 2)
    ]
    if not names and sum(map(len, misses.values())) > max(1, len(dataset) / 2):
        names = list(misses)
    if not names:
        return
    name, *other_names = names
    suffix = f", and the same applies to {format_truncated_list(other_names)}" if other_names else ""
    raise InputError(
        f"{len(misses[name]):,} of the {len(dataset.words[name]):,} contexts of {name!r} do not contain the target, or "
        f"have a span on another word (first: {misses[name][0].where}){suffix}. Check the columns, that spans count "
        f"characters from 0, and that language={language.code} is right; or mark each target as <head>word</head>"
    )


def sort_contexts_by_hash(contexts: Iterable[Context]) -> list[Context]:
    """Return `contexts` in a pseudorandom order that depends only on their text.

    Many files are sorted by sense, so the file order would leak the gold labels.
    """
    duplicate_groups = defaultdict(list)
    for context in contexts:
        duplicate_groups[context.text, context.span].append(context)
    contexts_by_hash = {}
    for (text, span), duplicates in duplicate_groups.items():
        if len(duplicates) > 1:
            duplicates.sort(key=lambda context: hash_values(context.id))
        # The hash includes `duplicate_number`, so that duplicates do not stay adjacent.
        for duplicate_number, context in enumerate(duplicates, 1):
            contexts_by_hash[hash_values(text, span, duplicate_number)] = context
    return [contexts_by_hash[sort_key] for sort_key in sorted(contexts_by_hash)]


def derive_word_seed(seed: int, name: str) -> int:
    """Return the seed of the word `name`, which is independent of the other words of the run."""
    return int(hash_values(seed, name)[:7], 16)


def locate_instance(word: Word, instance: Instance) -> Context:
    """Return `instance` as a context of `word`. If the target had to be guessed, add a note to `word`."""
    location = _locate_target(word.target, instance)
    if location.warning:
        word.note(f"some contexts {location.warning.value}")
    return Context(instance.id, instance.text, location.span, word.language)


def _locate_target(target: Target, instance: Instance) -> _Location:
    if instance.span is None:
        return _search_target(target, instance.text, instance.within or (0, len(instance.text)))
    return _verify_span(target, instance.text, instance.span)


def _search_target(target: Target, text: str, within: Span) -> _Location:
    """Locate a target that is not marked."""
    if not text:  # The instances of a key file have no text.
        return _Location((0, 0), LocationWarning.EMPTY, is_off_target=True)
    if matches := list(target.find(text, within)):
        if len(matches) > 1 and is_case_informative(target):
            matches = [span for span in matches if _has_expected_case(target, text, span)] or matches
        return _Location(matches[0], LocationWarning.AMBIGUOUS if len(set(matches)) > 1 else None)
    span = target.guess_span(text, within)
    if surface_form := text[slice(*span)]:
        return _Location(span, LocationWarning.SIMILAR, is_off_target=not has_same_stem(surface_form, target.lemma))
    return _Location(span, LocationWarning.ABSENT if text.strip() else LocationWarning.EMPTY, is_off_target=True)


def _has_expected_case(target: Target, text: str, span: Span) -> bool:
    return has_expected_case(target, text[slice(*span)], text[: span[0]].rstrip()[-1:])


def _verify_span(target: Target, text: str, span: Span) -> _Location:
    """Validate the `span` from a dataset, and move it only if it splits a word."""
    splits_word = _has_boundary_inside_word(text, span)
    is_same_stem = has_same_stem(text[slice(*span)], target.lemma)
    # The stem is tested first, because a language's dictionary is slow to load.
    if is_same_stem and not splits_word:
        return _Location(span)
    inner_matches = list(target.find(text, span))
    if span in inner_matches or (inner_matches and not splits_word):
        return _Location(span)
    all_matches = list(target.find(text, (0, len(text))))
    if splits_word and all_matches:
        return _Location(min(all_matches, key=lambda other: abs(other[0] - span[0])), LocationWarning.MOVED)
    # A marked whole word may be an irregular form, unless the target appears elsewhere in `text`.
    return _Location(
        span, LocationWarning.OTHER_WORD, is_off_target=not is_same_stem and (splits_word or bool(all_matches))
    )


def _has_boundary_inside_word(text: str, span: Span) -> bool:
    """Only cased letters count, because other scripts may omit the space between words."""
    boundary_pairs = (text[offset - 1 : offset + 1] for offset in span if 0 < offset < len(text))
    return any(all(letter.lower() != letter.upper() for letter in pair) for pair in boundary_pairs)
