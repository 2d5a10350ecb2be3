"""Run the candidates of a search as ordinary jobs, through Hydra's launcher."""

import logging
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from wsibench.cli.hydra.job import JobResult
from wsibench.cli.hydra.launching import launch_sweep
from wsibench.cli.settings import Job
from wsibench.errors import InputError, Unavailable
from wsibench.evaluation.request import generate_invocation_id
from wsibench.metrics.keys import has_graded_labels
from wsibench.store.records import Record
from wsibench.store.repository import Store
from wsibench.tuning.dev_sets import DevSet
from wsibench.tuning.search import TrialResult
from wsibench.tuning.space import Candidate


@dataclass
class TrialRunner:
    base_job: Job
    """Provides the inducer name, the corpus, the seed, the store and the other settings."""
    launcher_overrides: list[str]
    """The user's overrides of Hydra's settings."""
    metric: str = ""
    """The score to optimise; by default each dev set's primary metric."""
    _invocation: str = field(default_factory=generate_invocation_id)

    def build_job(self, candidate: Candidate, dev_set: DevSet) -> Job:
        settings = replace(
            self.base_job.settings,
            inducer=candidate.options,
            convert=candidate.convert_options,
            dataset=dict(dev_set.options),
            chance=[*self.base_job.settings.chance, *filter(None, [self.metric])],
        )
        choices = {**self.base_job.choices, "convert": candidate.convert, "dataset": dev_set.name}
        return Job(settings, choices, objective_metric=self.metric)

    def run_candidates(self, candidates: Sequence[Candidate], dev_sets: Sequence[DevSet]) -> list[list[JobResult]]:
        """Run each candidate on each dev set in one sweep. Return the results indexed by candidate, then dev set."""
        jobs = [self.build_job(candidate, dev_set) for candidate in candidates for dev_set in dev_sets]
        jobs = [replace(job, index=index) for index, job in enumerate(jobs)]
        results: list[JobResult] = []
        arguments = ["-m", f"+job=range({len(jobs)})", *self.launcher_overrides]
        if not launch_sweep(arguments, lambda config: jobs[config.job], results, self._invocation) or len(
            results
        ) != len(jobs):
            raise Unavailable("the search stopped. The same command resumes from its stored trials")
        results.sort(key=lambda result: result.job_index)
        return [results[start : start + len(dev_sets)] for start in range(0, len(jobs), len(dev_sets))]

    def run_trials(self, candidates: Sequence[Candidate], dev_sets: Sequence[DevSet]) -> list[TrialResult]:
        """Run the candidates, and return their mean objectives over `dev_sets`."""
        return [
            TrialResult(candidate, compute_mean_objective(results), explain_failure(results))
            for candidate, results in zip(candidates, self.run_candidates(candidates, dev_sets), strict=True)
        ]

    def load_record(self, result: JobResult) -> Record:
        """Return the stored record of a job that has succeeded."""
        assert result.plan
        return next(Store(result.store).find_reusable_records(result.plan))

    def has_graded_predictions(self, results: Sequence[JobResult]) -> bool:
        """Return whether the raw predictions of any of `results` have several labels for an instance."""
        keys = (Store(result.store).load_key(self.load_record(result), "raw") for result in results)
        return any(map(has_graded_labels, keys))

    def run_initial_candidate(self, initial_candidate: Candidate, dev_sets: Sequence[DevSet]) -> list[JobResult]:
        """Run the untuned inducer. Raise if it fails, since a search would only repeat the error."""
        (results,) = self.run_candidates([initial_candidate], dev_sets)
        if compute_mean_objective(results) is None:
            error_class = InputError if any(result.status == 2 for result in results) else Unavailable
            raise error_class(f"the untuned inducer failed, so it was not tuned: {explain_failure(results)}")
        for note in dict.fromkeys(note for result in results for note in result.notes):
            logging.getLogger("wsibench").warning("%s", note)
        return results


def explain_failure(results: Sequence[JobResult]) -> str:
    """Return why some of `results` have no objective, or an empty string if all have one."""
    reasons = ([*result.errors, result.unranked_reason, result.dry_run_report] for result in results)
    return "; ".join(dict.fromkeys(reason for group in reasons for reason in group if reason))


def compute_mean_objective(results: Sequence[JobResult]) -> float | None:
    """Return the mean of the objectives in `results`, or None if any of them is None."""
    values = [result.objective for result in results if result.objective is not None]
    return statistics.fmean(values) if len(values) == len(results) else None
