"""The entry point of a run, which the command line and the library share, and its result."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from wsibench.cache.source_hash import PACKAGE_ROOT
from wsibench.datasets.dataset import Dataset
from wsibench.datasets.frames import resolve_dataset
from wsibench.errors import InputError
from wsibench.evaluation.baselines import run_baselines
from wsibench.evaluation.execution import execute_run, resolve_conversion
from wsibench.evaluation.export import build_prediction_table, export_predictions
from wsibench.evaluation.planning import plan_run
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.rescoring import has_stale_groups, rescore_stored_records, score_entrants
from wsibench.evaluation.task import Task
from wsibench.io.diagnostics import remove_source_details
from wsibench.io.frames import Frame, FrameLibrary, build_frame
from wsibench.io.input_files import get_inputs
from wsibench.io.redaction import get_cache_directory
from wsibench.metrics.keys import Key
from wsibench.store.migrations.records import needs_rescoring
from wsibench.store.records import Record, RunSpec
from wsibench.store.repository import Store


@dataclass(frozen=True, repr=False)
class Run:
    """The result of `wsibench.run`. It can be pickled."""

    record: Record
    _source: Key | Store = field(compare=False)
    """The predictions, or the store that they are read from on first access."""
    _dataset: Dataset | None = field(default=None, compare=False)
    _language: str | None = field(default=None, compare=False)
    _detailed_notes: tuple[str, ...] = field(default=(), compare=False)
    """The dataset's notes with the lines that they cite. The store omits those if the gold labels are hidden."""

    @cached_property
    def answers(self) -> Key:
        """The predictions as they were scored: weights by word, then by instance id, then by label."""
        return self._source.load_key(self.record, "scored") if isinstance(self._source, Store) else self._source

    @property
    def metrics(self) -> dict[str, float | None]:
        """The scores by name. There are none if the dataset has no labels."""
        return self.record.result.scores.metrics if self.record.result.scores else {}

    @property
    def notes(self) -> list[str]:
        """Warnings and other notes about the dataset and this run."""
        details = {remove_source_details(note): note for note in self._detailed_notes}
        return [details.get(note, note) for note in self.record.notes]

    def export(self, path: str | Path, dataset: Dataset | Frame | None = None) -> None:
        """Write the predictions as a table, with each instance's context, gold label and extra columns.

        Parameters
        ----------
        path
            A file with the extension `.csv`, `.tsv`, `.xlsx`, `.jsonl` or `.parquet`.
        dataset
            The dataset or frame of the run. It is needed only if the run was pickled, which omits the dataset.

        Raises
        ------
        InputError
            If the dataset has changed since the run, or if the table exceeds the format's limits.
        """
        export_predictions(self.record.plan, self.answers, self._resolve_dataset(dataset), path, self._language)

    def to_frame(self, *, library: FrameLibrary = "pandas", dataset: Dataset | Frame | None = None) -> Any:
        """Return the table that `export` writes, as a frame.

        Parameters
        ----------
        library
            `pandas` or `polars`.
        dataset
            As for `export`.
        """
        table = build_prediction_table(self.record.plan, self.answers, self._resolve_dataset(dataset), self._language)
        return build_frame(table, library)

    def _resolve_dataset(self, dataset: Dataset | Frame | None) -> Dataset:
        dataset = self._dataset if dataset is None else dataset
        if dataset is None:
            raise InputError("a run that was pickled has no contexts, so pass its dataset as dataset=")
        return resolve_dataset(dataset)

    def __reduce__(self) -> tuple[type[Run], tuple[Record, Key]]:
        return type(self), (self.record, self.answers)  # The store may be inaccessible where the run is unpickled.

    def __repr__(self) -> str:
        plan = self.record.plan
        headline = plan.benchmark.headline
        primary_metrics = {
            name: self.metrics[name] for name in (f"{headline}_adjusted", headline) if name in self.metrics
        }
        return f"<Run of {plan.row_name} on {plan.benchmark.title}: {primary_metrics}>"


def run_task(task: Task, request: RunRequest, on_start: Callable[[RunSpec], None] = lambda plan: None) -> Run:
    """Execute `request` on `task`. Both the command line and the library call this.

    If `request.store` is set, first update the leaderboard: rescore outdated results, run the
    baselines, and score the entrants if `request.entrants` is set. `on_start` is then called with the plan.
    If the run fails, the failure is stored and the exception is re-raised.
    """
    request, store = resolve_conversion(task.registry, request), request.store
    task.registry.catalog.get_chance_names(request.chance)  # Reject an unknown score before any work is done.
    plan, identity = plan_run(task, request)
    if store and task.dataset.gold:
        if needs_rescoring(store.root, task.checksum) or has_stale_groups(task, store):
            rescore_stored_records(task, store, request)
        run_baselines(task, request)
        if request.entrants:
            score_entrants(task, store, request)
    if store:
        _record_inputs(store)
    on_start(plan)
    record, predictions = execute_run(task, request, plan, identity)
    return Run(record, predictions, task.dataset, task.language.code, tuple(task.dataset.notes))


def _record_inputs(store: Store) -> None:
    """Add the user's files that this process has read to `store.inputs`, so that no output overwrites them."""
    excluded = tuple(
        f"{directory.absolute()}{os.sep}" for directory in (store.root, get_cache_directory(), PACKAGE_ROOT)
    )
    store.inputs.add(Path(path) for path in get_inputs() if not path.startswith(excluded))
