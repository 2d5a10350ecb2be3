"""A row of a board: one configuration on one benchmark, over its seeds."""

import math
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.io.diagnostics import strip_note_examples
from wsibench.metrics.catalog import add_derived_names
from wsibench.metrics.change_score import CHANGE_APD, CHANGE_SPEARMAN
from wsibench.metrics.period_change import PERIOD_CHANGE_SPEARMAN
from wsibench.metrics.score import PartArrays, Score
from wsibench.metrics.scorer import WordMetricTable, nan_to_none
from wsibench.stats import resampling
from wsibench.store.records import Record, RunSpec, has_sufficient_coverage

INSTANCE_ID_MARKER = "uses instance IDs"
_CHANGE_SCORE_NAMES = add_derived_names(score.name for score in (CHANGE_SPEARMAN, CHANGE_APD, PERIOD_CHANGE_SPEARMAN))


def format_coverage(coverage: float) -> str:
    """Format `coverage` as a percentage, rounded down so that 100% means every instance."""
    return f"{math.floor(coverage * 1000 + 1e-6) / 10:g}%"


@dataclass(eq=False)
class Row:
    label: str
    records: list[Record]
    """One record per seed. Either all of them have failed, or none."""
    history: list[Record] = field(default_factory=list)
    """All the records that belong to the row, including those that later ones replaced."""
    outdated: bool = False
    """Whether the board has a later run of this inducer with different code, or a later failure on different input."""
    stale_scores: frozenset[str] = frozenset()
    """The names of plugin scores that were computed by an earlier version of their code."""
    has_stale_groups: bool = False
    """Whether the row may have been scored with an earlier grouping of the dataset. If so, it has no change score."""
    replaced: Row | None = None
    """The earlier version that this row replaced, if any."""
    is_superseded: bool = False
    """Whether this is an earlier version, which is shown because it has more seeds than the current one."""
    is_current: bool = False
    """Whether the command that shows the board has run this row, or reused its result."""
    rank: int | None = None
    interval: tuple[float, float] | None = None
    p: float | None = None
    """The corrected p-value of the difference from the best row."""

    @property
    def plan(self) -> RunSpec:
        return self.records[0].plan

    @property
    def error(self) -> str | None:
        return self.records[0].result.error

    @property
    def has_predictions(self) -> bool:
        """Whether the store has its predictions. For a submission it has only scores."""
        return bool(self.records[0].result.files)

    @property
    def seeds(self) -> list[int]:
        return [record.plan.seed for record in self.records]

    @cached_property
    def measurements(self) -> list[WordMetricTable]:
        """The scores of each seed. There are none if the dataset has no labels."""
        return [record.result.scores for record in self.records if record.result.scores]

    @cached_property
    def _seed_values(self) -> dict[str, list[float]]:
        """The values of each stored score that all seeds define."""
        runs = [scores.metrics for scores in self.measurements] or [{}]
        values = {name: [v for run in runs if (v := run.get(name)) is not None] for name in runs[0]}
        return {
            name: seed_values
            for name, seed_values in values.items()
            if len(seed_values) == len(runs) and self._is_score_current(name)
        }

    def _is_score_current(self, name: str) -> bool:
        return name not in self.stale_scores and not (self.has_stale_groups and name in _CHANGE_SCORE_NAMES)

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The mean over seeds of each stored score."""
        return {name: statistics.fmean(values) for name, values in self._seed_values.items()}

    def _get_seed_values(self, score: Score) -> list[float]:
        """Return the value of `score` for each seed. If it is not stored, compute it from the stored parts."""
        if score.name in self._seed_values or not self._is_score_current(score.name):
            return self._seed_values.get(score.name, [])
        values = [run.aggregate_score(score) if run.has_parts(score) else None for run in self.measurements]
        return [value for value in values if value is not None] if None not in values else []

    def get_value(self, score: Score) -> float | None:
        """Return the mean of `score` over seeds, or None if the row does not have that score."""
        values = self._get_seed_values(score)
        return statistics.fmean(values) if values else None

    def compute_std(self, score: Score) -> float | None:
        """Return the standard deviation over seeds, if there are several."""
        values = self._get_seed_values(score)
        return float(np.std(values, ddof=1)) if len(values) > 1 else None

    @property
    def coverage(self) -> float:
        return self.metrics.get("coverage", 1)

    @property
    def has_enough_coverage(self) -> bool:
        return has_sufficient_coverage(self.coverage)

    @property
    def coverage_text(self) -> str:
        return format_coverage(self.coverage)

    @property
    def annotated_label(self) -> str:
        """The label, followed by any warnings that affect a comparison with other rows."""
        markers = [INSTANCE_ID_MARKER] if self.plan.uses_instance_ids else []
        if self.coverage < 1:
            markers.append(f"{self.coverage_text} coverage")
        if self.outdated:
            markers.append("earlier version")
        return f"{self.label} ({', '.join(markers)})" if markers else self.label

    @property
    def seconds(self) -> float | None:
        times = [record.result.seconds for record in self.records if record.result.seconds is not None]
        return statistics.fmean(times) if times else None

    @property
    def latest_plan(self) -> RunSpec:
        """The plan of the latest run. It has the declarations that a user can change without changing the row."""
        return max(self.records, key=lambda record: record.result.time).plan

    @property
    def supervision(self) -> str:
        return self.latest_plan.supervision

    @property
    def provenance(self) -> str:
        """The declared source and dev sets as a phrase, or an empty string."""
        source_url, dev_sets = self.latest_plan.source_url, ", ".join(self.latest_plan.dev_sets)
        return "; ".join(filter(None, [source_url and f"source {source_url}", dev_sets and f"developed on {dev_sets}"]))

    @property
    def tokens(self) -> int | None:
        """The mean number of tokens of a run, if it used a chat model."""
        counts = [record.result.tokens for record in self.records if record.result.tokens is not None]
        return round(statistics.fmean(counts)) if counts else None

    @property
    def resources(self) -> str:
        if self.plan.baseline:
            return "baseline"
        # With several languages, the name of a version ends in the language's code.
        dtypes = {value for name, value in self.plan.versions.items() if name.partition(" ")[0] == "dtype"}
        return ", ".join([*self.records[0].result.resources, *sorted(dtypes), *(["tuned"] if self.plan.tuning else [])])

    @property
    def notes(self) -> list[str]:
        """The notes of all seeds. Of those that differ only in the words that they list, the first seed's is kept."""
        first_record_by_note: dict[str, Record] = {}
        notes = []
        for record in self.records:
            for note in record.notes:
                if first_record_by_note.setdefault(strip_note_examples(note), record) is record:
                    notes.append(note)
        return notes

    def get_parts(self, score: Score) -> PartArrays:
        """Return the values and the weights of the score's parts for each word, taken over all seeds."""
        return score.combine.merge_seeds([run.get_part_arrays(score) for run in self.measurements])

    def compute_word_scores(self, score: Score) -> dict[str, float | None]:
        values = np.mean(
            [score.combine.score_by_word(*run.get_part_arrays(score)) for run in self.measurements], axis=0
        )
        return dict(zip(self.measurements[0].words, map(nan_to_none, values), strict=True))

    def compute_group_scores(self, score: Score, groups: Mapping[str, Array]) -> dict[str, float | None]:
        """Return the score on each group of words, which is given as a mask."""
        counts = np.array(list(groups.values()), float)
        values = np.mean([score.combine(*run.get_part_arrays(score), counts) for run in self.measurements], axis=0)
        return dict(zip(groups, map(nan_to_none, values), strict=True))


def compute_row_p_values(score: Score, reference: Row, rows: Iterable[Row]) -> dict[Row, float | None]:
    """Return the corrected p-value of the difference from `reference` in `score`, for each other row of `rows`."""
    others = [row for row in rows if row is not reference]
    stratum = resampling.Stratum(score.combine, [row.get_parts(score) for row in (reference, *others)])
    p_values = resampling.compute_corrected_p_values([stratum], [row.plan.baseline for row in others])
    return dict(zip(others, p_values, strict=True))
