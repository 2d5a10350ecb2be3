"""Compute the missing scores of stored results from their predictions, without running the inducers again."""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace

from wsibench.cli.flags import has_override
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.settings import Job
from wsibench.cli.stored_runs import load_benchmark_task
from wsibench.errors import InputError, require
from wsibench.evaluation.baselines import run_baselines
from wsibench.evaluation.rescoring import rescore_stored_records
from wsibench.evaluation.task import Task
from wsibench.store.records import Benchmark
from wsibench.store.repository import Store

log = logging.getLogger("wsibench")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench rescore", description=__doc__)
    parser.add_argument(
        "overrides",
        nargs="*",
        help="such as chance=[wndcg] plugins=[my_score.py]. Without dataset=, all named datasets are rescored",
    )
    parser.add_argument("--store", metavar="DIR", help="default: results")
    args = parser.parse_intermixed_args(arguments)

    job = compose_job([*args.overrides, *([f"store={args.store}"] if args.store else [])])
    store = Store(job.settings.store)
    benchmarks = {
        (record.plan.benchmark.checksum, record.plan.benchmark.contexts): record.plan.benchmark
        for record in store.list_records()
    }
    require(benchmarks, f"the store {store.root} contains no results")
    if has_override(args.overrides, "dataset"):
        task = job.load_task()
        require(
            (task.checksum, task.text_checksum) in benchmarks, "the store has no results on the dataset as it is now"
        )
        _rescore_task(job, task, store)
    else:
        for task in _load_named_tasks(args.overrides, list(benchmarks.values())):
            _rescore_task(job, task, store)
    return 0


def _load_named_tasks(overrides: list[str], benchmarks: list[Benchmark]) -> Iterator[Task]:
    """Yield a task for each of `benchmarks` that can be loaded by name, and log a warning for the others."""
    for benchmark in benchmarks:
        try:
            task = load_benchmark_task(benchmark, overrides)
        except InputError as error:
            log.warning("skipped %s: %s. Pass dataset= and its options as you did for the runs", benchmark.title, error)
            continue
        if (task.checksum, task.text_checksum) == (benchmark.checksum, benchmark.contexts):
            yield task
        else:
            log.warning(
                "skipped %s (%s): its text has changed since these results were stored, so they keep their scores. "
                "To score the current text, run the inducers again. If the runs used dataset options, repeat them here",
                benchmark.title,
                benchmark.signature,
            )


def _rescore_task(job: Job, task: Task, store: Store) -> None:
    request = job.build_request()
    updated_count = rescore_stored_records(task, store, request)
    log.info("%s: %d results were given new scores", task.dataset.name, updated_count)
    # A leaderboard written by a previous version may be missing a baseline.
    plans = [
        record.plan
        for record in store.list_records([task.checksum])
        if record.plan.baseline and record.plan.benchmark.contexts == task.text_checksum
    ]
    for protocol, seed in sorted({(plan.benchmark.protocol, plan.seed) for plan in plans}):
        run_baselines(task, replace(request, protocol=protocol, seed=seed))
