"""Read the archives of SemEval-2027 task 3, subtask 1. docs/semeval2027.md gives their layout."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

import msgspec

from wsibench.datasets.values import normalize_nfc
from wsibench.errors import InputError, require
from wsibench.io.diagnostics import ParseErrorCollector
from wsibench.io.files import File, find_files
from wsibench.metrics.keys import Key, Weights
from wsibench.text.names import add_language

LANGUAGES = ("EN", "ES", "IT", "NL", "RU", "SV")
USAGES_FILENAME, GOLD_FILENAME = "usages.jsonl", "subtask1.jsonl"

_Text = Annotated[str, msgspec.Meta(min_length=1)]


class Line(msgspec.Struct):
    word: _Text
    sentence_id: _Text

    def get_instance(self, language: str) -> tuple[str, str]:
        """Return the word and the ID that a dataset has for this line of the `language`'s file."""
        return add_language(normalize_nfc(self.word), language.lower()), normalize_nfc(self.sentence_id)


class UsageLine(Line):
    text: str
    start: Any = None
    end: Any = None
    period_label: Any = None


class LabelLine(Line):
    label: Annotated[list[int], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if len(set(self.label)) < len(self.label):
            raise ValueError("`label` has a repeated value")

    @property
    def weights(self) -> Weights:
        return dict.fromkeys(map(str, self.label), 1.0)


class GoldLine(LabelLine):
    period_label: _Text


@dataclass
class GoldArchive:
    key: Key = field(default_factory=dict)
    periods: dict[str, dict[str, str]] = field(default_factory=dict)
    """The period of each instance, by word and then by ID."""
    spellings: dict[str, dict[tuple[str, str], tuple[str, str]]] = field(default_factory=dict)
    """For each language, the word and ID in `key` of each word and ID as the archive spells them."""


def find_language_files(path: Path, filename: str) -> dict[str, File]:
    """Return each language's file `LANG/filename` in the archive or the directory at `path`."""
    files: dict[str, File] = {}
    for file in find_files(path):
        member_path = PurePosixPath(file.member) if file.member else file.path
        if member_path.name == filename and (language := member_path.parent.name) in LANGUAGES:
            require(language not in files, f"{path}: contains {language}/{filename} twice")
            files[language] = file
    return files


def require_language_files(path: Path, filename: str) -> dict[str, File]:
    files = find_language_files(path, filename)
    require(files, f"{path}: contains no LANG/{filename}, where LANG is one of {', '.join(LANGUAGES)}")
    return files


def iter_lines[T: Line](content: bytes, line_type: type[T], errors: ParseErrorCollector) -> Iterator[tuple[int, T]]:
    """Yield each valid line with its number. Invalid lines, and those that repeat an instance, go to `errors`."""
    decoder, first_line_numbers = msgspec.json.Decoder(line_type), dict[tuple[str, str], int]()
    # `File.iter_lines` removes each U+FEFF, which would shift the offsets in a text.
    for number, text in enumerate(content.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        if not text.strip():
            continue
        try:
            line = decoder.decode(text)
        except (ValueError, RecursionError) as error:
            errors.add(number, "not UTF-8 text" if isinstance(error, UnicodeError) else error)
            continue
        if (first_number := first_line_numbers.setdefault((line.word, line.sentence_id), number)) == number:
            yield number, line
        else:
            errors.add(number, f"repeats the word and sentence_id of line {first_number}")


def read_gold_archive(path: Path) -> GoldArchive:
    """Return the labels and the periods of all languages. Raise InputError with the invalid lines of a file."""
    gold = GoldArchive()
    for language, file in require_language_files(path, GOLD_FILENAME).items():
        errors, spellings = ParseErrorCollector(str(file)), gold.spellings.setdefault(language, {})
        for number, line in iter_lines(file.read(), GoldLine, errors):
            word, id = spellings[line.word, line.sentence_id] = line.get_instance(language)
            if id in gold.key.setdefault(word, {}):
                errors.add(number, "differs from an earlier word and sentence_id only in Unicode normalisation")
            gold.key[word][id], gold.periods.setdefault(word, {})[id] = line.weights, line.period_label
        errors.raise_if_errors()
        if not spellings:
            raise InputError(f"{file}: is empty")
    return gold
