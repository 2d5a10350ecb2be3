"""Write and validate a submission archive of SemEval-2027 task 3, subtask 1."""

import codecs
import logging
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import msgspec

from wsibench.datasets.readers.semeval2027 import GoldArchive, LabelLine, iter_lines
from wsibench.datasets.submission_report import ValidationReport
from wsibench.errors import InputError, require
from wsibench.io.diagnostics import ParseErrorCollector, pluralize
from wsibench.io.files import File, open_zip
from wsibench.io.outputs import open_output
from wsibench.metrics.keys import Key, Weights
from wsibench.text.names import split_language
lazy from wsibench.datasets.dataset import Dataset
lazy from wsibench.datasets.semeval2027 import ID_COLUMN, NAME, WORD_COLUMN

_MEMBER_SUFFIX = "_subtask1.jsonl"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def write_submission(predictions: Key, dataset: Dataset, path: str | Path) -> None:
    """Write every instance of `dataset` once, with the labels that have a positive weight in `predictions`."""
    require(dataset.name == NAME, f"{path}: an archive is a submission, which needs dataset={NAME}. Write a table")
    lines_by_language, unanswered_count = defaultdict(list), 0
    for word, instances in dataset.words.items():
        answers = [predictions.get(word, {}).get(id, {}) for id in instances]
        unanswered_count += sum(not weights for weights in answers)
        for instance, labels in zip(instances.values(), _convert_to_integers(answers), strict=True):
            line = LabelLine(instance.extra[WORD_COLUMN], instance.extra[ID_COLUMN], labels)
            lines_by_language[split_language(word)[1].upper()].append(line)
    with open_output(Path(path).expanduser()) as stream, zipfile.ZipFile(stream, "w") as archive:
        for language, lines in lines_by_language.items():
            member = zipfile.ZipInfo(language + _MEMBER_SUFFIX)  # Its fixed date makes the archive reproducible.
            archive.writestr(member, msgspec.json.Encoder().encode_lines(lines), zipfile.ZIP_DEFLATED)
    if unanswered_count:
        message = "%s had no prediction. The task requires a label, so each word's got one extra cluster"
        logging.getLogger("wsibench").warning(message, pluralize(unanswered_count, "instance"))


def _convert_to_integers(answers: list[Weights]) -> list[list[int]]:
    """Return each instance's labels, which keep their values if all are integers. Those with none share a new one."""
    label_lists = [[label for label, weight in weights.items() if weight > 0] for weights in answers]
    labels = sorted({label for label_list in label_lists for label in label_list})
    numbers = list(map(int, labels)) if all(map(_INTEGER.fullmatch, labels)) else list(range(len(labels)))
    number_by_label, extra_number = dict(zip(labels, numbers, strict=True)), max(numbers, default=-1) + 1
    return [sorted(number_by_label[label] for label in label_list) or [extra_number] for label_list in label_lists]


@dataclass
class ArchiveReport(ValidationReport):
    """The faults of a submission archive. Any of them makes the organisers' script reject a language."""

    layout_errors: list[str] = field(default_factory=list)
    members: list[ValidationReport] = field(default_factory=list)
    """The report of each language's file that has faults."""

    @property
    def is_rejected(self) -> bool:
        return bool(self.error or self.layout_errors or self.members)

    @property
    def summary(self) -> str:
        layout_summaries = [pluralize(len(self.layout_errors), "layout error")] if self.layout_errors else []
        member_summaries = (f"{member.name}: {member.summary}" for member in self.members)
        return "; ".join([*layout_summaries, *member_summaries]) or super().summary

    def format_details(self) -> Iterator[str]:
        yield from super().format_details()
        yield from (f"  error: {error}" for error in self.layout_errors)
        for member in self.members:
            yield f"  {member.name}:"
            yield from (f"  {line}" for line in member.format_details())


def check_archive(name: str, path: Path, gold: GoldArchive) -> tuple[ArchiveReport, Key]:
    """Return the report of the submission at `path`, and its key, which is empty if it is rejected."""
    report, key = ArchiveReport(name), Key()
    try:
        with open_zip(path) as archive:
            for language, member in _find_members(archive.namelist(), gold, report).items():
                key |= _check_member(File(path, archive, member), gold.spellings[language], report)
    except InputError as error:
        report.error = str(error).replace(str(path), path.name)
    return report, {} if report.is_rejected else key


def _find_members(names: list[str], gold: GoldArchive, report: ArchiveReport) -> dict[str, str]:
    """Return the member of each language of `gold` that was submitted."""
    members: dict[str, str] = {}
    for name in names:
        filename = PurePosixPath(name).name
        if not filename.endswith(_MEMBER_SUFFIX) or filename.startswith("."):
            continue
        language = filename.removesuffix(_MEMBER_SUFFIX)
        if language not in gold.spellings:
            report.layout_errors.append(f"{name} is for no language of the gold archive: {', '.join(gold.spellings)}")
        elif language in members:
            report.layout_errors.append(f"{filename} is in the archive twice")
        else:
            members[language] = name
            report.layout_errors += [f"{name} must be at the root of the archive"] if name != filename else []
    if not members and not report.layout_errors:
        report.layout_errors.append(f"the archive has no file LANG{_MEMBER_SUFFIX}")
    if members and (missing_languages := [language for language in gold.spellings if language not in members]):
        report.notes.append(f"the means are over the submitted languages, without {', '.join(missing_languages)}")
    return members


def _check_member(file: File, instances: dict[tuple[str, str], tuple[str, str]], archive_report: ArchiveReport) -> Key:
    """Return the key in one language's `file`. `instances` is that language's item of `GoldArchive.spellings`."""
    content, errors = file.read(), ParseErrorCollector(str(file))
    report, key, missing = ValidationReport(file.member), Key(), dict(instances)
    if content.startswith(codecs.BOM_UTF8):
        errors.add(1, "the file starts with a byte order mark. Save it as plain UTF-8")
    for number, line in iter_lines(content, LabelLine, errors):
        if instance := missing.pop((line.word, line.sentence_id), None):
            key.setdefault(instance[0], {})[instance[1]] = line.weights
        else:
            report.extra_lines[number] = f"{line.word} {line.sentence_id}"
    report.bad_lines = errors.causes
    for word, id in sorted(missing):  # The order of a gold file could reveal its labels.
        report.missing_ids.setdefault(word, []).append(id)
    if report.bad_lines or report.missing_ids or report.extra_lines:
        archive_report.members.append(report)
    return key
