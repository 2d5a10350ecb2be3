"""Export a dataset's instances as a table: as the input of an inducer, or with predictions and gold labels."""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wsibench.datasets.dataset import Dataset, Instance, list_instances
from wsibench.datasets.semeval2027_submission import write_submission
from wsibench.datasets.tables.reader import RESERVED_COLUMNS
from wsibench.evaluation.contexts import locate_targets
from wsibench.evaluation.passages import verify_contexts, verify_dataset
from wsibench.io.redaction import make_paths_relative
from wsibench.io.table_writer import (
    MAX_XLSX_CELL_LENGTH,
    OCCURRENCE_COLUMNS,
    WEIGHT_DECIMALS,
    Batch,
    build_arrow_table,
    check_table_path,
    open_table,
)
from wsibench.metrics.keys import Key, Weights, format_labels, get_top_label
from wsibench.store.records import RunSpec
from wsibench.text.language import Language
from wsibench.text.target import Span

_COLUMNS = (*OCCURRENCE_COLUMNS, "all_senses", "gold")
_INSTANCE_COLUMNS = ("id", "word", "context", "start", "end")
_TRUNCATED_LENGTH = 1000


def is_submission_path(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".zip"


def export_predictions(
    plan: RunSpec, predictions: Key, dataset: Dataset, path: str | Path, language: str | None = None
) -> int:
    """Write one row for each instance, in the dataset's order, and return the number of rows.

    Parameters
    ----------
    plan, predictions
        The plan of the run, and its predictions as they were scored.
    dataset
        The dataset of the run. It may also contain words that `dataset.only` excluded from the run.
    path
        The file to write. `open_table` describes the formats. A zip archive is a submission to SemEval-2027.
    language
        The language in which to search for unmarked targets. Only a baseline needs it, since its plan has none.

    Raises
    ------
    InputError
        If the checksums of `dataset` differ from those of the run, or if the table exceeds the format's limits.
    """
    if is_submission_path(path):
        write_submission(predictions, dataset := verify_contexts(plan, predictions, dataset), path)
        return len(dataset)
    dataset = verify_dataset(plan, predictions, dataset)
    check_table_path(path, len(dataset))
    columns, batches = _build_prediction_batches(plan, predictions, dataset, language)
    with open_occurrence_table(path, columns) as write_batch:
        for batch in batches:
            write_batch(batch)
    return len(dataset)


def build_prediction_table(plan: RunSpec, predictions: Key, dataset: Dataset, language: str | None) -> Any:
    """Return the rows of `export_predictions` as an Arrow table."""
    dataset = verify_dataset(plan, predictions, dataset)
    return build_arrow_table(*_build_prediction_batches(plan, predictions, dataset, language))


def _build_prediction_batches(
    plan: RunSpec, predictions: Key, dataset: Dataset, language: str | None
) -> tuple[list[str], Iterator[Batch]]:
    """Return the columns of an export, and an iterator with a batch of rows for each word."""
    run_language = Language(plan.language or language or dataset.language or "en", plan.tokenized)
    instance_columns = InstanceColumns(dataset)

    def iter_batches() -> Iterator[Batch]:
        for word in locate_targets(dataset, run_language, 0, None):
            spans = {context.id: context.span for context in word.contexts}
            spans = {id: spans[id] for id in dataset.words[word.name]}
            weights = [predictions.get(word.name, {}).get(id, {}) for id in spans]
            yield instance_columns.get_batch(word.name, spans) | _get_prediction_columns(weights)

    return [*OCCURRENCE_COLUMNS, "all_senses", *instance_columns.added_names], iter_batches()


def export_instances(dataset: Dataset, path: str | Path, language: Language) -> int:
    """Write the input of an inducer as a table, for embedding it elsewhere, and return the number of rows.

    The table has no gold labels, groups or source lines, and a word's rows are in an order that depends only on their
    text. `language` is the one in which unmarked targets are searched for.
    """
    check_table_path(path, len(dataset))
    words = locate_targets(dataset, language, 0, None)
    with open_table(path, _INSTANCE_COLUMNS) as write_batch:
        for word in words:
            rows = [(c.id, word.name, c.text, *c.span) for c in word.contexts]
            write_batch(dict(zip(_INSTANCE_COLUMNS, zip(*rows, strict=True), strict=True)))
    for note in dict.fromkeys(note for word in words for note in word.notes):
        logging.getLogger("wsibench").warning("%s", note)
    return len(dataset)


def _get_prediction_columns(predictions: Sequence[Weights]) -> dict[str, list[Any]]:
    return {
        "sense": [get_top_label(weights) if weights else None for weights in predictions],
        "weight": [
            round(max(weights.values()) / sum(weights.values()), WEIGHT_DECIMALS) if weights else None
            for weights in predictions
        ],
        "all_senses": list(map(_format_label_cell, predictions)),
    }


@contextmanager
def open_occurrence_table(path: str | Path, columns: Sequence[str]) -> Iterator[Callable[[Batch], None]]:
    """Open an export as `open_table` does. In xlsx, a cell of an extra column is truncated if it exceeds the limit."""
    truncated_columns = set(columns) - set(OCCURRENCE_COLUMNS) if Path(path).suffix.lower() == ".xlsx" else ()
    with open_table(path, columns) as write_batch:
        yield lambda batch: write_batch({**batch, **{name: _truncate_cells(batch, name) for name in truncated_columns}})


def _truncate_cells(batch: Batch, column: str) -> list[str | None]:
    cells = list(batch[column])
    for index, cell in enumerate(cells):
        if len(cell or "") > MAX_XLSX_CELL_LENGTH:
            cells[index] = cell[:_TRUNCATED_LENGTH] + " …"
            message = "the %s of %s, id %s, is too long for a workbook, and was truncated"
            logging.getLogger("wsibench").warning(message, column, batch["word"][index], batch["id"][index])
    return cells


class InstanceColumns:
    """The columns of an export whose cells come from `dataset`."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        instances = list_instances(dataset)
        file_names = list(dict.fromkeys(_get_source_location(instance)[0] for instance in instances))
        self._relative_file_names = dict(zip(file_names, make_paths_relative(file_names), strict=True))
        self.extra_names = _get_extra_column_names(instances)
        """The export name of each of the dataset's extra columns."""
        self.added_names = [*(["gold"] if dataset.gold else []), *self.extra_names.values()]
        """The columns that are not among `OCCURRENCE_COLUMNS`."""

    def get_batch(self, word: str, spans: Mapping[str, Span]) -> dict[str, list[Any]]:
        """Return the cells of the instances of `word` whose IDs are the keys of `spans`."""
        instances, gold = [self._dataset.words[word][id] for id in spans], self._dataset.gold.get(word, {})
        locations = list(map(_get_source_location, instances))
        return {
            "id": list(spans),
            "word": [word] * len(spans),
            "context": [instance.text for instance in instances],
            "start": [start if start < end else None for start, end in spans.values()],
            "end": [end if start < end else None for start, end in spans.values()],
            "file": [self._relative_file_names[file] or None for file, _ in locations],
            "line": [line for _, line in locations],
            "group": [instance.group or None for instance in instances],
            "gold": [_format_label_cell(gold.get(id, {})) for id in spans],
            **{
                column: [instance.extra.get(name) or None for instance in instances]
                for name, column in self.extra_names.items()
            },
        }


def _get_source_location(instance: Instance) -> tuple[str, int | None]:
    """Return the file and line of `instance`. If the dataset is itself an export, return the original location."""
    if _has_source_columns(instance):
        return instance.extra["file"], int(instance.extra["line"])
    return instance.location


def _has_source_columns(instance: Instance) -> bool:
    return bool(instance.extra.get("file") and re.fullmatch(r"[0-9]{1,15}", instance.extra.get("line", "")))


def _format_label_cell(weights: Weights) -> str | None:
    """Return a single label unchanged, and several in key format, by descending weight."""
    if len(weights) < 2:
        return next(iter(weights), None)
    return format_labels(dict(sorted(weights.items(), key=lambda item: (-item[1], item[0]))))


def _get_extra_column_names(instances: Sequence[Instance]) -> dict[str, str]:
    """Return the export name of each extra column, avoiding names that are reserved when the file is read back."""
    names = dict.fromkeys(name for instance in instances for name in instance.extra)
    if all(map(_has_source_columns, instances)):
        del names["file"], names["line"]
    used_names = {*_COLUMNS, *RESERVED_COLUMNS}
    columns = {}
    for name in names:
        column = name
        while column in used_names or (column != name and column in names):
            column = f"dataset_{column}"
        used_names.add(column)
        columns[name] = column
    return columns
