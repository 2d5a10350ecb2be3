"""The output files of sense induction. They are opened before the computation, and published when it completes."""

from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from wsibench.compute.parallel import show_progress
from wsibench.errors import InputError, format_truncated_list, require
from wsibench.evaluation.export import open_occurrence_table
from wsibench.inducers.execution import gather_notes
from wsibench.io import limits
from wsibench.io.outputs import open_output
from wsibench.io.table_writer import Batch, check_table_path
from wsibench.senses.notebook import SenseReport
from wsibench.senses.occurrences import OccurrenceSource
from wsibench.senses.report import WordReport
from wsibench.senses.storage.names import NAMES_FILENAME
from wsibench.senses.storage.writer import SensesWriter, open_senses_writer
from wsibench.senses.tagging import TaggedOccurrences
from wsibench.stats.group_comparison import mark_significant
from wsibench.text.target import Target
lazy from wsibench.senses.page import render_senses_html

OutputPaths = str | Path | Iterable[str | Path] | None
_HTML_SUFFIXES = (".html", ".htm")


def validate_output_paths(output: OutputPaths) -> list[Path]:
    """Return the paths in `output`. Raise InputError if one has an unknown format."""
    requested_paths = [output] if isinstance(output, str | Path) else output or []
    paths = list(dict.fromkeys(Path(path).expanduser() for path in requested_paths))
    for path in paths:
        require(not path.is_dir(), f"{path}: this is a directory; specify a file name")
        if not _is_html(path):
            try:
                check_table_path(path)
            except InputError as error:
                raise InputError(f"{error}, and that of a page in .html") from None
    return paths


def reject_names_file(paths: Iterable[Path], senses_directory: Path) -> None:
    """Raise InputError if one of the output `paths` is the file of sense names in `senses_directory`."""
    require(
        (senses_directory / NAMES_FILENAME).resolve() not in [path.resolve() for path in paths],
        f"{NAMES_FILENAME} belongs to the saved senses; choose another name for the output",
    )


def _is_html(path: Path) -> bool:
    return path.suffix.lower() in _HTML_SUFFIXES


def _format_case_variant_notes(groups: Sequence[str]) -> list[str]:
    """Return a note about groups that differ only in case, since they may be two spellings of one group."""
    spellings = Counter(group.casefold() for group in groups)
    case_variants = [repr(group) for group in groups if spellings[group.casefold()] > 1]
    if not case_variants:
        return []
    return [
        f"the groups {format_truncated_list(case_variants)} differ only in case, and are counted "
        "separately; spell them "
        "identically to merge them"
    ]


@dataclass
class OutputWriter:
    """Writes the labels of each word as it is added, and accumulates the report."""

    source: OccurrenceSource
    report: SenseReport
    table_writers: dict[Path, Callable[[Batch], None]] = field(default_factory=dict)
    html_streams: list[BinaryIO] = field(default_factory=list)
    senses_writer: SensesWriter | None = None
    requested_names: dict[str, str] = field(default_factory=dict)
    """Maps the name in `source` of each word that will be labelled to the name by which it was requested."""

    def find_words(self, words: Mapping[str, Target | None]) -> None:
        """Look up `words` in `source`. Add missing words to the report, or raise InputError if all are missing."""
        counts: dict[str, int] = {}
        for word, target in words.items():
            try:
                name, count = self.source.find_word(word, target)
            except InputError as error:
                self.report.missing[word] = str(error)
                continue
            if name not in counts or name == word:
                self.requested_names[name], counts[name] = word, count
        error_messages = list(self.report.missing.values())
        if not counts:
            suffix = (
                f" (nor was any other of the {len(error_messages):,} words found)" if len(error_messages) > 1 else ""
            )
            raise InputError(error_messages[0] + suffix if error_messages else "name at least one word")
        for path in self.table_writers:
            check_table_path(path, sum(counts.values()))
        oversized_words = [name for name, count in counts.items() if count > limits.MAX_INSTANCES_PER_WORD]
        if oversized_words and self.table_writers:
            self.report.notes.append(
                f"a dataset is limited to {limits.MAX_INSTANCES_PER_WORD:,} occurrences of a word, so take a sample "
                "of the rows"
                f" of {format_truncated_list(oversized_words)} before you read the table back"
            )

    def add_words(self, results: Generator[tuple[TaggedOccurrences, WordReport]], title: str) -> None:
        """Write the labels of each word of `requested_names` as `results` yields it. `title` names the progress bar."""
        notes_by_word = {}
        with show_progress(title, len(self.requested_names)) as advance, closing(results):
            for tagged, word_report in results:
                self.report.words[tagged.name], notes_by_word[tagged.name] = word_report, tagged.fitted_word.word.notes
                for batch in tagged.iter_batches() if self.table_writers else ():
                    for write_batch in self.table_writers.values():
                        write_batch(batch)
                if self.senses_writer:
                    shares = {sense.label: sense.share for sense in word_report.senses}
                    self.senses_writer.add_word(tagged.fitted_word, shares)
                advance(1)
        self.report.notes += gather_notes(notes_by_word)


@contextmanager
def open_outputs(
    source: OccurrenceSource,
    inducer_name: str,
    output: OutputPaths,
    save: str | Path | None = None,
    words: Sequence[str] = (),
) -> Iterator[OutputWriter]:
    """Yield the outputs for the senses that an inducer finds in `source`. `words` are the words to save in `save`."""
    outputs, paths = (
        OutputWriter(
            source, SenseReport(inducer_name, source.name, caveat=source.caveat, group_years=source.group_years)
        ),
        validate_output_paths(output),
    )
    with ExitStack() as stack:
        try:
            if save is not None:
                reject_names_file(paths, Path(save).expanduser())
                outputs.senses_writer = stack.enter_context(open_senses_writer(save, words))
            for path in paths:
                if _is_html(path):
                    outputs.html_streams.append(stack.enter_context(open_output(path)))
                else:
                    outputs.table_writers[path] = stack.enter_context(open_occurrence_table(path, source.columns))
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be written: {error.strerror}") from None
        yield outputs

        report = outputs.report
        report.notes = list(
            dict.fromkeys([*source.notes, *_format_case_variant_notes(source.group_names), *report.notes])
        )
        mark_significant([word.change for word in report.words.values() if word.change])
        mark_significant([step.change for word in report.words.values() for step in word.period_changes])
        for stream in outputs.html_streams:
            stream.write(render_senses_html(report).encode(errors="replace"))
