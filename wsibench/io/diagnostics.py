"""Collect the warnings and parse errors of an input file, so that they are all reported together."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePath

from wsibench.errors import InputError, format_truncated_list

_LOCATION_PREFIX = " (first: "
_SKIPPED_INSTANCE_PREFIX = "1 instance was left out"
_TRAILING_PARENTHESES = re.compile(r" \((?:[^()]|\([^()]*\))*\)$")
_NUMBER = re.compile(r"\d[\d,]*")
_MAX_DETAILED_LINES = 10
_MAX_LISTED_LINES = 200


class LimitExceededError(InputError):
    """The input exceeds a documented limit, so reading stops immediately."""


def pluralize(count: int, noun: str) -> str:
    """Return `count` followed by the singular or plural of `noun`, such as `1 line` or `2,000 lines`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def strip_directories(location: str) -> str:
    """Strip the directories from a `location` such as `/data/uses.csv, line 3`, as notes are stored and published."""
    return PurePath(location).name


def format_first_location(location: str, word: str = "") -> str:
    """Return the note suffix that cites the `word` and `location` of the first case, or "" if both are empty."""
    description = ", ".join(part for part in (word, strip_directories(location)) if part)
    return f"{_LOCATION_PREFIX}{description})" if description else ""


def remove_source_details(note: str) -> str:
    """Return `note` without the line, the ID and the cause that it cites, which can reveal a gold label."""
    return (
        _SKIPPED_INSTANCE_PREFIX if note.startswith(_SKIPPED_INSTANCE_PREFIX) else note.partition(_LOCATION_PREFIX)[0]
    )


def strip_note_examples(note: str) -> str:
    """Return `note` without its trailing parentheses, which cite its first case or the affected words."""
    return _TRAILING_PARENTHESES.sub("", note)


def group_notes[T: Hashable](
    owner_notes: Iterable[tuple[T, str]], *, ignore_location: bool = False
) -> dict[str, list[T]]:
    """Map each distinct note to its owners, such as rows or words, in order of first appearance.

    Parameters
    ----------
    owner_notes : iterable of pairs
        Each pair is an owner and a note about it.
    ignore_location : bool
        Whether to merge notes that differ only in the location of their first case. The merged note has no location.
    """
    cases_by_text: defaultdict[str, list[tuple[T, str]]] = defaultdict(list)
    for owner, note in owner_notes:
        cases_by_text[note.partition(_LOCATION_PREFIX)[0] if ignore_location else note].append((owner, note))
    groups = {}
    for common_text, cases in cases_by_text.items():
        notes = {note for _, note in cases}
        groups[notes.pop() if len(notes) == 1 else common_text] = list(dict.fromkeys(owner for owner, _ in cases))
    return groups


def group_notes_by_kind[T: Hashable](owner_notes: Iterable[tuple[T, str]]) -> dict[str, list[T]]:
    """Map one text for each kind of note to its owners, most frequent first.

    Notes of one kind differ only in their numbers and in the cases that they cite. If a kind has several variants, its
    text is the first variant, with the count of the others in place of the cases.
    """
    cases_by_kind: defaultdict[str, list[tuple[T, str]]] = defaultdict(list)
    for owner, note in owner_notes:
        cases_by_kind[_NUMBER.sub("", strip_note_examples(note))].append((owner, note))
    groups = {}
    for cases in sorted(cases_by_kind.values(), key=len, reverse=True):
        text, *others = dict.fromkeys(note for _, note in cases)
        if others:
            text = f"{strip_note_examples(text)} (and {pluralize(len(others), 'similar warning')})"
        groups[text] = list(dict.fromkeys(owner for owner, _ in cases))
    return groups


@dataclass
class WarningCounter:
    """Counts warnings by message, and records the location of the first case of each."""

    noun: str = "row"
    _counts: Counter[str] = field(default_factory=Counter)
    _first_locations: dict[str, str] = field(default_factory=dict)

    def add(self, message: str, location: str, word: str = "") -> None:
        """Count one case. `message` continues a sentence that starts with the count, as in `3 rows ...`."""
        self._counts[message] += 1
        if message not in self._first_locations:
            self._first_locations[message] = format_first_location(location, word)

    def format_notes(self) -> list[str]:
        """Return one note for each distinct message."""
        return [
            f"{pluralize(count, self.noun)} {message}{self._first_locations[message]}"
            for message, count in self._counts.items()
        ]


@dataclass
class ParseErrorCollector:
    """The lines of one file that cannot be parsed, each with the cause of its error."""

    file: str
    causes: dict[int, str] = field(default_factory=dict)

    def format_location(self, line_number: int) -> str:
        return f"{self.file}, line {line_number}"

    def add(self, line_number: int, cause: object) -> None:
        self.causes.setdefault(line_number, str(cause).removeprefix(f"{self.format_location(line_number)}: "))

    @contextmanager
    def catch_errors(self, line_number: int) -> Iterator[None]:
        """Record an InputError as the error of `line_number`, and suppress it. `LimitExceededError` propagates."""
        try:
            yield
        except LimitExceededError:
            raise
        except InputError as error:
            self.add(line_number, error)

    def build_error(self) -> InputError:
        """Return one InputError that lists all invalid lines."""
        line_numbers = sorted(self.causes)
        message = "; ".join(
            f"line {line_number}: {self.causes[line_number]}" for line_number in line_numbers[:_MAX_DETAILED_LINES]
        )
        if remaining_lines := [str(line_number) for line_number in line_numbers[_MAX_DETAILED_LINES:]]:
            message += (
                f"; these lines cannot be read either: {format_truncated_list(remaining_lines, _MAX_LISTED_LINES)}"
            )
        return InputError(f"{self.file}, {message}")

    def raise_if_errors(self) -> None:
        """Raise InputError if any line is invalid."""
        if self.causes:
            raise self.build_error()

    def tolerate_single_error(self, valid_count: int) -> list[str]:
        """Return a note for a single invalid line. Raise InputError instead if `valid_count` < 2, or for several."""
        if len(self.causes) > 1 or valid_count < 2:
            self.raise_if_errors()
        file_name = strip_directories(self.file)
        return [
            f"{_SKIPPED_INSTANCE_PREFIX}, at {file_name}, line {line_number}: {cause}"
            for line_number, cause in self.causes.items()
        ]
