"""Match the lines of a key to the instances of a gold key or a dataset.

`wsibench score`, `dataset.key` and `inducer=key` all use `match_key`, so they match instances identically.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from wsibench.errors import InputError, format_truncated_list, require
from wsibench.io import limits
from wsibench.io.diagnostics import WarningCounter, format_first_location, pluralize
from wsibench.metrics.flags import find_key_flags, remove_flags
from wsibench.metrics.keys import Key, KeyFromFile, format_instance_location, parse_labels
from wsibench.text.names import split_language, split_name

InstanceIdsByWord = Mapping[str, Collection[str]]
"""The ids of each word's instances."""

_UNIFIED_ID = re.compile(r"(?:.*\.)?d\d+\.s\d+\.t\d+")


class WordNameIndex:
    """Looks up a word by a variant spelling of its name: `bank`, `Bank.N` or `bank-n` for `bank.n`."""

    def __init__(self, words: Iterable[str]) -> None:
        self._by_lemma: defaultdict[str, list[str]] = defaultdict(list)
        for word in words:
            self._by_lemma[split_name(word)[0].lower()].append(word)

    def find(self, name: str) -> list[str]:
        """Return the word `name`, or else all with the same lemma and no conflicting part of speech or language."""
        lemma, pos = split_name(name)
        words = self._by_lemma.get(lemma.lower(), [])
        if name in words:
            return [name]
        if language := split_language(name)[1]:
            words = [word for word in words if split_language(word)[1] in (language, "")]
        words = [word for word in words if not pos or split_name(word)[1] in (pos, "")]
        return [word for word in words if split_name(word)[0] == lemma] or words


@dataclass
class KeyMatch:
    """The result of `match_key`."""

    key: Key = field(default_factory=dict)
    """The labels under the words of the instances, in the key's order. It includes unknown IDs of these words."""
    notes: list[str] = field(default_factory=list)


def match_key(key: Key, instances: InstanceIdsByWord, owner: str = "the dataset") -> KeyMatch:
    """Match each line of `key` to the instance that it refers to.

    The ID must match exactly. The word may differ in case, and in the notation or presence of the part of speech. If
    the ID is unambiguous, the word may be spelt differently, or be absent as in the unified WSD format.

    Parameters
    ----------
    key : dict
        A key, as `read_key` returns it.
    instances : dict
        The ids of each word's instances.
    owner : str
        The name of the source of `instances`, used in messages.

    Returns
    -------
    KeyMatch
        `key` contains the labels under the words of `instances`, and `notes` the warnings for the user.

    Raises
    ------
    InputError
        If no line names an instance, or if a line could belong to two words.
    """
    key_name = key.path if isinstance(key, KeyFromFile) else "the key"
    require(key, f"{key_name} is empty")
    resolver = _WordResolver(key, instances)
    if resolver.starts_with_ids:
        key = resolver.add_word_column()
        resolver = _WordResolver(key, instances)
    match, id_match_warnings, match_count = KeyMatch(), WarningCounter("line"), 0
    unmatched: list[str] = []
    renamed_words: dict[str, str] = {}
    unknown_word_count = 0
    for key_word, weights_by_id in key.items():
        candidates = resolver.names.find(key_word)
        for id, weights in weights_by_id.items():
            word = resolver.resolve_word(key_word, id, candidates)
            if word is None:
                if len(candidates) == 1 and id not in instances[candidates[0]]:
                    match.key.setdefault(candidates[0], {})[id] = weights
                if weights:
                    unmatched.append(format_instance_location(key, key_word, id))
                    unknown_word_count += not candidates
                continue
            if match.key.setdefault(word, {}).setdefault(id, weights) != weights:
                raise InputError(
                    f"{format_instance_location(key, key_word, id) or key_name}: instance {id!r} of {word!r} "
                    "is listed twice"
                )
            if word not in candidates:
                id_match_warnings.add(
                    f"spelt the word differently from {owner}, and matched by id",
                    format_instance_location(key, key_word, id),
                )
            elif word != key_word:
                renamed_words[key_word] = word
            match_count += 1
    if not match_count:
        raise InputError(
            f"{key_name} has no instance in common with {owner}: it has {_format_example(key, resolver.names)!r}, "
            f"and {owner} has {_format_example(instances, WordNameIndex(key))!r}. Both must use the same words and ids"
        )
    match.notes = [*(key.notes if isinstance(key, KeyFromFile) else []), *id_match_warnings.format_notes()]
    if renamed_words:
        key_word, word = next(iter(renamed_words.items()))
        match.notes.append(
            f"the key writes {pluralize(len(renamed_words), 'word')} in another way, as {key_word!r} for {word!r}"
        )
    if unmatched:
        note = (
            f"{pluralize(len(unmatched), 'predicted instance')} {'is' if len(unmatched) == 1 else 'are'} not in {owner}"
        )
        if unknown_word_count:
            note += f", which does not have the word of {unknown_word_count:,}"
        match.notes.append(note + format_first_location(unmatched[0]))
    return match


class _WordResolver:
    """Resolves which word a line of the key belongs to."""

    def __init__(self, key: Key, instances: InstanceIdsByWord) -> None:
        self.key, self.instances, self.names = key, instances, WordNameIndex(instances)

    @cached_property
    def _words_by_id(self) -> dict[str, list[str]]:
        words = defaultdict(list)
        for word, ids in self.instances.items():
            for id in ids:
                words[id].append(word)
        return dict(words)

    @cached_property
    def _ids_are_unique(self) -> bool:
        sides = self.key, self.instances
        return all(len(set().union(*side.values())) == sum(map(len, side.values())) for side in sides)

    def resolve_word(self, key_word: str, id: str, candidates: list[str]) -> str | None:
        """Return the word that has instance `id`. `candidates` are the words that `key_word` may refer to."""
        if candidates == [key_word]:
            return key_word if id in self.instances[key_word] else None
        # A numeric or very short ID is a sequence number, which could collide with an ID of another word.
        if not candidates and len(id) > 3 and not id.isdecimal() and self._ids_are_unique:
            candidates = self._words_by_id.get(id, [])
        # A line that names the word exactly takes precedence over this one.
        matching_words = [
            word for word in candidates if id in self.instances[word] and id not in self.key.get(word, ())
        ]
        return self._get_unique_word(matching_words, key_word, id)

    def _get_unique_word(self, matching_words: list[str], key_word: str, id: str) -> str | None:
        if len(matching_words) > 1:
            location = format_instance_location(self.key, key_word, id) or "the key"
            raise InputError(
                f"{location}: `{key_word} {id}` could belong to any of "
                f"{format_truncated_list(matching_words)}; write the word in full"
            )
        return matching_words[0] if matching_words else None

    @property
    def starts_with_ids(self) -> bool:
        """Whether the lines of a key file are `instance label ...`, with no word."""
        if not isinstance(self.key, KeyFromFile) or any(map(self.names.find, self.key)):
            return False
        return any(first_field in self._words_by_id for first_field in self.key)

    def add_word_column(self) -> Key:
        """Return the key reparsed as `instance label ...`, with each word looked up by the instance ID."""
        assert isinstance(self.key, KeyFromFile)
        key = KeyFromFile(self.key.path)
        key.notes = self.key.notes
        for id, weights_by_label in self.key.items():
            for label, other_weights in weights_by_label.items():
                location = format_instance_location(self.key, id, label)
                require(len(weights_by_label) == 1, f"{location}: instance {id!r} is listed twice, with other labels")
                word = self._get_unique_word(self._words_by_id.get(id, []), id, label) or id
                try:
                    key.setdefault(word, {})[id] = parse_labels([label]) | other_weights
                except ValueError as error:
                    raise InputError(f"{location}: {error}") from None
                key.line_numbers.setdefault(word, {})[id] = self.key.line_numbers[id][label]
        return key


def _format_example(side: InstanceIdsByWord, other_names: WordNameIndex) -> str:
    """Return a word and an ID from `side`, preferring a word that `other_names` also contains."""
    word = next(filter(other_names.find, side), next(iter(side), ""))
    return f"{word} {next(iter(side.get(word, [])), '')}".strip()


def align_keys(gold: Key, system: Key) -> tuple[Key, Key, list[str]]:
    """Return the labelled part of the gold key, the system key under the gold key's words, and notes for the user."""
    _require_word_column(gold)
    check_limits(gold)
    flags, notes = find_key_flags(gold)
    if isinstance(gold, KeyFromFile):
        notes += gold.notes
    labelled = select_labelled_instances(gold, flags)
    require(labelled, "the gold key labels no instance")
    require(system, "the system key is empty")
    match = match_key(system, gold, "the gold key")
    check_limits(match.key, senses=False)
    predictions = match.key
    if flags:
        # A system that uses the gold senses may copy their flags.
        predictions = {
            word: {id: remove_flags(flags, weights) or weights for id, weights in weights_by_id.items()}
            for word, weights_by_id in predictions.items()
        }
    if missing_words := [word for word in labelled if word not in predictions]:
        notes.append(
            "these words are missing from the system key, and have no predictions: "
            f"{format_truncated_list(missing_words)}"
        )
    return labelled, predictions, [*match.notes, *notes]


def select_labelled_instances(gold: Key, flags: set[str]) -> Key:
    """Return the instances of a gold key that have a sense, without the labels in `flags`."""
    if flags:
        gold = {
            word: {id: remove_flags(flags, weights) for id, weights in weights_by_id.items()}
            for word, weights_by_id in gold.items()
        }
    return {
        word: labelled
        for word, weights_by_id in gold.items()
        if (labelled := {id: w for id, w in weights_by_id.items() if w})
    }


def check_limits(key: Key, *, senses: bool = True) -> None:
    """Raise InputError if a word has too many instances or, unless `senses` is False, too many senses."""
    for word, weights_by_id in key.items():
        require(
            len(weights_by_id) <= limits.MAX_INSTANCES_PER_WORD,
            f"{word!r} has more instances than the limit of {limits.MAX_INSTANCES_PER_WORD:,}",
        )
        if senses and len(set().union(*weights_by_id.values())) > limits.MAX_SENSES_PER_WORD:
            raise InputError(
                f"{word!r} has more gold senses than the limit of {limits.MAX_SENSES_PER_WORD:,}. "
                "Check that the gold labels are senses, and not ids or texts"
            )


def _require_word_column(gold: Key) -> None:
    """Reject lines of the form `instance sense ...`, which would be read as many words of one instance each."""
    if not isinstance(gold, KeyFromFile) or not gold or any(len(weights_by_id) > 1 for weights_by_id in gold.values()):
        return
    unlabelled_count = sum(not any(weights_by_id.values()) for weights_by_id in gold.values())
    if unlabelled_count > len(gold) / 2 or all(map(_UNIFIED_ID.fullmatch, gold)):
        raise InputError(
            f"{gold.path}: the key has no word column, and senses are scored word by word. Start each line with its "
            "word, or pass the key with its XML file: dataset=file dataset.path=FILE.data.xml dataset.key=KEY"
        )
