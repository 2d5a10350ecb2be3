"""Validate one submission: find all its malformed lines and its missing and extra ids."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from wsibench.errors import InputError, require
from wsibench.io.diagnostics import pluralize
from wsibench.io.files import File, open_zip
from wsibench.metrics.keys import (
    Key,
    KeyFromFile,
    escape_key_field,
    iter_key_lines,
    parse_labels,
    read_key,
    unescape_key_field,
)
from wsibench.metrics.matching import WordNameIndex, match_key

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".rar", ".7z")


@dataclass
class ValidationReport:
    """The validation errors of one submission. It contains no gold label, so it may be shown to the submitter."""

    name: str
    error: str = ""
    """Why the whole file cannot be read, or cannot be matched to the gold key."""
    bad_lines: dict[int, str] = field(default_factory=dict)
    """The error message of each malformed line, by line number."""
    missing_ids: dict[str, list[str]] = field(default_factory=dict)
    """The ids of each word that have a gold label and no prediction."""
    extra_lines: dict[int, str] = field(default_factory=dict)
    """The word and the id of each line that names no instance of the gold key."""
    notes: list[str] = field(default_factory=list)

    @property
    def is_rejected(self) -> bool:
        return bool(self.error or self.bad_lines)

    @property
    def summary(self) -> str:
        """The error counts. They quote nothing from the file or the gold key, so they may be published."""
        counts = {"bad line": len(self.bad_lines)}
        if not self.error:
            counts |= {"missing id": sum(map(len, self.missing_ids.values())), "extra id": len(self.extra_lines)}
        formatted_counts = [pluralize(count, noun) for noun, count in counts.items() if count]
        return ", ".join(formatted_counts) or ("the whole file is rejected" if self.error else "no errors")

    def format_lines(self) -> Iterator[str]:
        """Yield the report as text, with the summary first."""
        yield f"{self.name}: {'not scored' if self.is_rejected else 'scored'}; {self.summary}"
        yield from self.format_details()

    def format_details(self) -> Iterator[str]:
        if self.error:
            yield f"  error: {self.error}"
        by_cause = defaultdict(list)
        for line_number, cause in self.bad_lines.items():
            by_cause[cause].append(line_number)
        for cause, line_numbers in by_cause.items():
            yield f"  bad {'line' if len(line_numbers) == 1 else 'lines'} {_format_ranges(line_numbers)}: {cause}"
        yield from (f"  missing from {word}: {' '.join(ids)}" for word, ids in self.missing_ids.items())
        yield from (f"  extra on line {line_number}: {instance}" for line_number, instance in self.extra_lines.items())
        yield from (f"  note: {note}" for note in self.notes)


def _format_ranges(line_numbers: list[int]) -> str:
    """Return ascending numbers as ranges, such as `1-3, 7`."""
    runs = (
        [line_number for _, line_number in run]
        for _, run in groupby(enumerate(line_numbers), lambda pair: pair[1] - pair[0])
    )
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def check_submission(name: str, file: File, gold: Key, scored_gold: Key, encoding: str) -> tuple[ValidationReport, Key]:
    """Return the report and the key, which is empty if rejected. `scored_gold` is the scored subset of `gold`."""
    report = ValidationReport(name)
    try:
        _reject_archive(file)
        try:
            key = read_key(file, encoding)
        except InputError:
            _compare_with_gold(_parse_leniently(file, encoding, report), gold, scored_gold, report)
            if report.is_rejected:
                return report, {}
            raise
        assert isinstance(key, KeyFromFile)
        _compare_with_gold(key, gold, scored_gold, report)
        return report, key
    except InputError as error:
        report.error = str(error).replace(str(file), file.uncompressed_path.name)
        return report, {}


def _reject_archive(file: File) -> None:
    if file.suffix == ".zip" and not file.member:
        require(open_zip(file.path).namelist(), f"{file}: the archive is empty")
    require(file.suffix not in _ARCHIVE_SUFFIXES, f"{file}: no key can be read from this archive, so unpack it")


def _parse_leniently(file: File, encoding: str, report: ValidationReport) -> KeyFromFile:
    """Return the instances in `file`, and add to `report` every line that `read_key` would reject.

    The instance of a malformed line is kept, so that it is not reported as missing too.
    """
    key = KeyFromFile(str(file))
    for line_number, fields in iter_key_lines(file, encoding, "--encoding"):
        if len(fields) == 1:
            report.bad_lines[line_number] = (
                "it has one field, where a key has `word instance label ...` with spaces between"
            )
            continue
        word, id = map(unescape_key_field, fields[:2])
        first_line = key.line_numbers.setdefault(word, {}).setdefault(id, line_number)
        try:
            weights = parse_labels(fields[2:])
        except ValueError as error:
            report.bad_lines[line_number], weights = str(error), {"unreadable": 1.0}
        if key.setdefault(word, {}).setdefault(id, weights) != weights and first_line not in report.bad_lines:
            report.bad_lines.setdefault(line_number, f"line {first_line} gives {fields[1]!r} other labels")
    require(key or not report.bad_lines, "no line can be read")
    return key


def _compare_with_gold(key: KeyFromFile, gold: Key, scored_gold: Key, report: ValidationReport) -> None:
    """Add to `report` the ids that are missing from `key`, and the lines that match no instance in `gold`."""
    match = match_key(key, gold, "the gold key")
    report.notes = match.notes
    for word, instances in scored_gold.items():
        if ids := [escape_key_field(id) for id in instances if not match.key.get(word, {}).get(id)]:
            # Many gold keys are sorted by sense, so their original order would leak the labels.
            report.missing_ids[escape_key_field(word)] = sorted(ids, key=lambda id: (len(id), id))

    word_names = WordNameIndex(gold)
    gold_words = {submitted_word: word_names.find(submitted_word) for submitted_word in key}
    matched_by_word = {
        (word, id) for submitted_word in key for word in gold_words[submitted_word] for id in key[submitted_word]
    }
    # These were matched by id alone, from a line with a misspelt word or with none.
    matched_by_id = {
        id for word, predictions in match.key.items() for id in predictions if (word, id) not in matched_by_word
    }
    for submitted_word, line_numbers in key.line_numbers.items():
        for id, line_number in line_numbers.items():
            is_known = (
                any(id in gold[word] for word in gold_words[submitted_word])
                if gold_words[submitted_word]
                else matched_by_id & {submitted_word, id}
            )
            if not is_known:
                report.extra_lines[line_number] = f"{escape_key_field(submitted_word)} {escape_key_field(id)}"
    report.extra_lines = dict(sorted(report.extra_lines.items()))
