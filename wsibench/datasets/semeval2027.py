"""`dataset=semeval2027`: the organisers' input archive, with an optional gold archive."""

from dataclasses import dataclass
from pathlib import Path

from wsibench.datasets.dataset import Dataset, DatasetSource
from wsibench.datasets.readers.semeval2027 import (
    USAGES_FILENAME,
    GoldArchive,
    UsageLine,
    iter_lines,
    read_gold_archive,
    require_language_files,
)
from wsibench.datasets.values import is_valid_span
from wsibench.errors import InputError, make_unknown_choice_error, require
from wsibench.io.diagnostics import ParseErrorCollector, WarningCounter
from wsibench.io.files import File
from wsibench.metrics.extended_bcubed import EXTENDED_BCUBED
from wsibench.metrics.period_change import PERIOD_CHANGE_SPEARMAN
from wsibench.text.codes import MULTIPLE_LANGUAGES
from wsibench.text.names import split_language
from wsibench.text.target import Span

NAME = "semeval2027"
WORD_COLUMN, ID_COLUMN = "task_word", "sentence_id"
"""The extra columns that have each instance's word and ID as the archive spells them."""


@dataclass
class SemEval2027(DatasetSource):
    """SemEval-2027 task 3, subtask 1, from the organisers' archives. A word is named with its language: `bank@en`."""

    path: Path
    """The input archive, or the directory that it was unpacked into."""
    key: Path | None = None
    """The gold archive, if you have one."""
    subset: str = "all"
    """One language, such as `SV`, or `all`."""

    credit = "the SemEval-2027 task 3 organisers"

    def load(self) -> Dataset:
        files, subset = require_language_files(self.path, USAGES_FILENAME), self.subset.upper()
        if subset not in ("ALL", *files):
            raise make_unknown_choice_error(f"language of {self.path.name}", self.subset, ["all", *files])
        files = files if subset == "ALL" else {subset: files[subset]}
        dataset = Dataset(
            NAME,
            language=MULTIPLE_LANGUAGES if len(files) > 1 else next(iter(files)).lower(),
            headline=EXTENDED_BCUBED.name,
            scores=(PERIOD_CHANGE_SPEARMAN.name,),
            variant=self.path.name if subset == "ALL" else f"{self.path.name} {subset}",
            subset="all" if subset == "ALL" else subset,
        )
        gold, warnings = read_gold_archive(self.key) if self.key else GoldArchive(), WarningCounter("line")
        for language, file in files.items():
            _add_usages(dataset, language, file, gold, warnings)
        dataset.notes += warnings.format_notes()
        if self.key:
            self._attach_gold(dataset, gold, {language.lower() for language in files})
        return dataset

    def _attach_gold(self, dataset: Dataset, gold: GoldArchive, languages: set[str]) -> None:
        dataset.gold = {word: labels for word, labels in gold.key.items() if split_language(word)[1] in languages}
        require(dataset.gold, f"{self.key}: has none of the languages of {self.path.name}")
        for word, labels in dataset.gold.items():
            for id in sorted(labels.keys() - dataset.words.get(word, {}).keys())[:1]:
                raise InputError(f"{self.key}: has word {word!r}, sentence_id {id!r}, which {self.path.name} does not")
        if unlabelled_count := len(dataset) - sum(map(len, dataset.gold.values())):
            dataset.notes.append(f"{unlabelled_count:,} instances are not in the gold archive, and will not be scored")


def _add_usages(dataset: Dataset, language: str, file: File, gold: GoldArchive, warnings: WarningCounter) -> None:
    errors, content = ParseErrorCollector(str(file)), file.read()
    require(content.strip(), f"{file}: is empty")
    for number, line in iter_lines(content, UsageLine, errors):
        (word, id), location = line.get_instance(language), errors.format_location(number)
        if (span := _parse_span(line)) is None:
            warnings.add("had no valid start and end, so the target was searched for", location, word)
        period = gold.periods.get(word, {}).get(id, line.period_label)
        extra = {WORD_COLUMN: line.word, ID_COLUMN: line.sentence_id}
        with errors.catch_errors(number):
            dataset.add(word, line.text, id=id, span=span, where=location, group=period, extra=extra)
    errors.raise_if_errors()


def _parse_span(line: UsageLine) -> Span | None:
    try:
        span = int(line.start), int(line.end)
    except TypeError, ValueError:
        return None
    return span if is_valid_span(span, line.text) else None
