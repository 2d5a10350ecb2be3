"""Score the submissions to a shared task from their keys alone, as records for a leaderboard."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from wsibench.cache.hashing import hash_values
from wsibench.corpus.sources import SelfCorpus
from wsibench.datasets.dataset import Dataset
from wsibench.datasets.submission_report import ValidationReport, check_submission
from wsibench.errors import format_error, require
from wsibench.evaluation.baselines import get_baseline_names, run_baseline
from wsibench.evaluation.planning import describe_benchmark
from wsibench.evaluation.request import RunRequest, generate_invocation_id
from wsibench.evaluation.scoring import score_predictions
from wsibench.evaluation.task import Task
from wsibench.inducers.conversions import AsGiven
from wsibench.inducers.inducer import Inducer
from wsibench.io.files import File
from wsibench.metrics.catalog import SECONDARY_METRICS, SEMEVAL_2027_METRICS
from wsibench.metrics.flags import find_key_flags
from wsibench.metrics.keys import Key, has_graded_labels
from wsibench.metrics.matching import align_keys
from wsibench.metrics.supervised import SUPERVISED_RECALL, Folds
from wsibench.registry.loading import load_registry
from wsibench.registry.registry import Registry
from wsibench.store.records import ComponentSpec, Record, Result, RunSpec
from wsibench.text.language import Language


@dataclass(kw_only=True)
class SharedTask:
    """A gold key, and the settings for scoring submissions against it."""

    name: str
    gold: Key
    plugins: Sequence[str]
    """The plugin files that add scores."""
    protocol: str
    folds: Folds
    rank_by: str | None
    """The primary metric. The default is SemEval-2013's if any instance has several senses, else SemEval-2010's."""
    metrics: Sequence[str]
    """The scores to show beside the primary metric. If empty, the leaderboard shows its companion metrics."""
    periods: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """The period of each instance, by word and then by ID. With periods, the scores are those of SemEval-2027."""
    is_table_only: bool = False
    """Whether the records are only shown as a table. If so, they omit what it does not need."""
    invocation: str = field(default_factory=generate_invocation_id)

    @cached_property
    def registry(self) -> Registry:
        return load_registry(self.plugins)

    @cached_property
    def _labelled_gold(self) -> Key:
        return align_keys(self.gold, self.gold)[0]

    @cached_property
    def _task(self) -> Task:
        """The task of a dataset whose instances have ids and labels, but no text."""
        is_graded = has_graded_labels(self._labelled_gold)
        default_metric = SEMEVAL_2027_METRICS[0] if self.periods else "fuzzy_avg" if is_graded else "hard_avg"
        primary_metric = self.registry.catalog.get_base_name(self.rank_by or default_metric)
        require(
            not self.registry.catalog[primary_metric].descriptive,
            f"{primary_metric} describes a key, and cannot rank one",
        )
        scores = self.metrics or [
            *(SEMEVAL_2027_METRICS if self.periods else SECONDARY_METRICS.get(primary_metric, ())),
            *([SUPERVISED_RECALL.name] if self.folds else []),
        ]
        dataset = Dataset(self.name, gold=self.gold, headline=primary_metric, scores=tuple(scores), folds=self.folds)
        dataset.notes = find_key_flags(self.gold)[1]
        for word, by_id in self._labelled_gold.items():
            for id in by_id:
                dataset.add(word, "", id=id, group=self.periods.get(word, {}).get(id))
        return Task(dataset, SelfCorpus(), Language("en"), self.registry)

    @cached_property
    def _request(self) -> RunRequest:
        """The scoring options. Each baseline replaces the placeholder inducer and conversion."""
        chance = [name for name in self.metrics if self.registry.catalog.get_base_name(name) != name]
        return RunRequest(
            inducer=Inducer(),
            conversion=AsGiven(),
            protocol=self.protocol,
            chance=chance,
            all_scores=not self.is_table_only,
            invocation=self.invocation,
        )

    def score_baselines(self) -> list[Record]:
        """Run the automatic baselines, and return their records."""
        records = (run_baseline(self._task, self._request, name) for name in get_baseline_names(self._task))
        return [_remove_notes(Record(record.plan, replace(record.result, seconds=None))) for record in records]

    def check_key(self, name: str, file: File, encoding: str) -> tuple[ValidationReport, Key]:
        """Return the report of the key in `file`, and the key, which is empty if it is rejected."""
        return check_submission(name, file, self.gold, self._labelled_gold, encoding)

    def score_submission(self, report: ValidationReport, key: Key, *, mapping: bool) -> Record:
        """Return a submission's record. If it cannot be scored, the record and `report` contain the error."""
        name = report.name
        plan = RunSpec(
            benchmark=describe_benchmark(self._task, self.protocol),
            label=name,
            origin="submission",
            inducer=ComponentSpec(name="entrant", options={"name": name}, plugin="submission"),
            convert=ComponentSpec(name="as_given"),
            mapping=mapping,
            revision="" if self.is_table_only else hash_values(key),
        )
        if not report.is_rejected:
            result = Result(resources=["entrant" if mapping else "entrant, gold senses"])
            try:
                return _remove_notes(Record(plan, score_predictions(self._task, plan, result, key, self._request)))
            except Exception as error:  # A plugin's score may raise anything; the other submissions must continue.
                report.error = format_error(error)
        return Record(plan, Result(error=report.summary))


def _remove_notes(record: Record) -> Record:
    """A submission's notes are in its report, and a baseline's would only state that the instances have no text."""
    scores = record.result.scores and replace(record.result.scores, notes=[])
    return replace(record, result=replace(record.result, notes=[], scores=scores))
