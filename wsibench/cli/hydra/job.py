"""Run one job of a sweep. It may run on another machine, so it writes its result to a file and never raises."""

import sys
import traceback
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from wsibench.cache.hashing import hash_values
from wsibench.cli.hydra import worker
from wsibench.cli.plugin_arguments import load_plugins_quietly
from wsibench.cli.settings import Job
from wsibench.errors import DryRun, InputError, InvalidPredictionError, Unavailable, format_error, require
from wsibench.evaluation import runner
from wsibench.evaluation.execution import execute_shard, record_failure
from wsibench.evaluation.objective import explain_missing_objective, get_objective_value
from wsibench.inducers.shards import Shard
from wsibench.io.redaction import mask_credentials, redact_for_store
from wsibench.registry.options import MissingOptionError
from wsibench.store.records import RunSpec
from wsibench.store.repository import Store


@dataclass(frozen=True)
class Sweep:
    """The state shared by all jobs of a sweep."""

    working_directory: str
    """The directory in which the command was invoked. Paths are relative to it, wherever Hydra runs the job."""
    output_directory: str
    """The directory to which the jobs write their results."""
    skip_unavailable: bool
    """Whether to skip an inducer with a missing dependency or required option, as under `glob`."""
    invocation: str
    """The `RunRequest.invocation` of every job."""


@dataclass
class JobResult:
    job_index: int = 0
    status: int = 0
    store: str = ""
    plan: RunSpec | None = None
    objective: float | None = None
    """The chance-adjusted primary metric (higher is better), or None for a run that a leaderboard would not rank."""
    unranked_reason: str = ""
    """Why a run that finished has no `objective`."""
    dry_run_report: str = ""
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def run_job(make_job: Callable[[], Job], sweep: Sweep) -> JobResult:
    """Run the job in the worker process, write its result to `sweep.output_directory`, and return the result."""
    result = JobResult()
    try:
        job = make_job()
        result.job_index = job.index
        for latest_result in worker.call_in_worker(
            _run_in_worker, job, sweep, working_directory=sweep.working_directory
        ):
            result = latest_result
    except InputError as error:
        _record_error(result, error)
    except worker.WorkerCrashError as error:
        result.status, plan = 1, result.plan
        location = f", in the run of {plan.row_name} on {plan.benchmark.title}, seed {plan.seed}" if plan else ""
        result.errors.append(f"{error}{location}")
        if plan:
            record_failure(Store(result.store), plan, str(error))
    temporary_path = Path(sweep.output_directory) / f"{uuid.uuid4().hex}.partial"
    temporary_path.write_bytes(msgspec.json.encode(result))
    temporary_path.rename(temporary_path.with_suffix(".outcome"))
    return result


def read_job_results(directory: Path) -> list[JobResult]:
    """Return the job results in `directory`, in order of completion."""
    paths = sorted(directory.glob("*.outcome"), key=lambda path: path.stat().st_mtime_ns)
    return [msgspec.json.decode(path.read_bytes(), type=JobResult) for path in paths]


def prepare_worker() -> None:
    """Load the installed plugins in the worker, while the main process composes the first job."""
    with suppress(InputError):  # The main process reports it.
        load_plugins_quietly([])


def _run_in_worker(send: Callable[[JobResult], None], job: Job, sweep: Sweep) -> None:
    """Send the job result twice: just before the inducer starts, in case the process crashes, and on completion."""
    result = JobResult(job.index)
    try:
        load_plugins_quietly(job.settings.plugins)
        _execute_job(job, sweep, result, send)
    except (Exception, SystemExit) as error:
        _record_error(result, error)
    send(result)


def _execute_job(job: Job, sweep: Sweep, result: JobResult, send: Callable[[JobResult], None]) -> None:
    job.apply_limits()
    if job.run_shard:
        job.run_shard(Shard(job.shard_index or 0, job.settings.shards))
        return
    try:
        request = replace(job.build_request(), invocation=sweep.invocation)
        if sweep.skip_unavailable:
            request.inducer.check()
    except (MissingOptionError, Unavailable) as error:
        if not sweep.skip_unavailable:
            raise
        result.notes.append(f"skipped {job.choices['inducer']}: {error}")
        return
    store_root = Store(job.settings.store).root
    require(
        not store_root.is_relative_to(sweep.output_directory),
        "the store cannot be in Hydra's output directory, which is deleted",
    )
    task = job.load_task()
    if job.shard_index is not None:
        execute_shard(task, request, job.shard_index)
        return
    result.notes += task.dataset.notes

    def on_start(plan: RunSpec) -> None:
        _reserve_name(plan, store_root, Path(sweep.output_directory))
        result.store, result.plan = str(store_root), plan
        send(result)

    try:
        run = runner.run_task(task, request, on_start)
    except DryRun as report:
        assert result.plan
        result.dry_run_report = f"{result.plan.row_name} on {result.plan.benchmark.title}: {report}"
        result.plan = None  # No leaderboard is printed.
        return
    result.notes, result.objective = (
        run.notes,
        get_objective_value(run.record, task.registry.catalog, job.objective_metric),
    )
    result.unranked_reason = explain_missing_objective(run.record, task.registry.catalog, job.objective_metric)


def _reserve_name(plan: RunSpec, store_root: Path, sweep_directory: Path) -> None:
    """Raise `InputError` if another configuration of this sweep has reserved `plan.name`, to prevent overwriting."""
    if plan.name:
        reservation_directory = sweep_directory / hash_values(str(store_root), plan.row_key)
        reservation_directory.mkdir(exist_ok=True)
        if not any(reservation_directory.iterdir()):
            (reservation_directory / plan.unnamed_row_key).touch()
        require(
            [path.name for path in reservation_directory.iterdir()] == [plan.unnamed_row_key],
            f"name={plan.name} would name several configurations of this sweep, so {plan.label} was not run. "
            "Put what varies into the name, as in 'name=Ours k=${inducer.k}'",
        )


def _record_error(result: JobResult, error: BaseException) -> None:
    result.status = 2 if isinstance(error, InputError) else 1
    # Only the worker process knows the values of the credentials.
    result.errors.append(mask_credentials(str(error) if isinstance(error, InputError) else format_error(error)))
    if not isinstance(error, InputError | Unavailable | InvalidPredictionError | OSError | SystemExit):
        # An unexpected exception indicates a bug, so print the traceback.
        sys.stderr.write(redact_for_store("".join(traceback.format_exception(error))))
