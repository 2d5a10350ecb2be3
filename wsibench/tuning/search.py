"""Search a space with Optuna's tree-structured Parzen estimator."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

lazy import optuna

from wsibench.tuning.space import Candidate, SearchSpace

log = logging.getLogger("wsibench")


@dataclass(frozen=True)
class TrialResult:
    candidate: Candidate
    objective: float | None
    failure_reason: str = ""
    """Why `objective` is None."""


ObjectiveFunction = Callable[[Sequence[Candidate]], Sequence[TrialResult]]
"""A function that runs candidates."""


def run_search(
    space: SearchSpace, evaluate: ObjectiveFunction, trial_count: int, batch_size: int, seed: int
) -> list[TrialResult]:
    """Return the result of each trial. `batch_size` trials are run at a time.

    The first trial is the starting configuration, as far as the ranges allow. The sampler is seeded, so a second
    search repeats the same trials, whose results are read from the store, before it runs new ones.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # Some versions of Optuna mark these two options experimental.
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, constant_liar=batch_size > 1)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial(space.get_start_parameters())

    states = optuna.trial.TrialState
    completed: list[TrialResult] = []
    while len(completed) < trial_count:
        batch = [study.ask() for _ in range(min(batch_size, trial_count - len(completed)))]
        candidates = [space.sample_candidate(trial) for trial in batch]
        for trial, result in zip(batch, evaluate(candidates), strict=True):
            study.tell(trial, result.objective, state=states.FAIL if result.objective is None else states.COMPLETE)
            completed.append(result)
            title = f"trial {len(completed)} of {trial_count}"
            if result.objective is None:
                log.warning("%s failed, with %s: %s", title, result.candidate.format_overrides(), result.failure_reason)
            else:
                best = max(other.objective for other in completed if other.objective is not None)
                log.info("%s", f"{title}: {result.objective:z.4f} (best so far: {best:z.4f})")
    return completed
