"""Add the automatic baselines to a leaderboard."""

from dataclasses import replace

from wsibench.evaluation.execution import execute_run, resolve_conversion
from wsibench.evaluation.planning import describe_benchmark, plan_run
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.rescoring import rescore_record, rescore_stored_records
from wsibench.evaluation.scoring import has_current_scores, has_requested_scores
from wsibench.evaluation.task import Task
from wsibench.inducers.conversions import DefaultConversion
from wsibench.metrics.keys import has_graded_labels
from wsibench.store.migrations.records import has_comparable_hashes
from wsibench.store.records import Record


def run_baselines(task: Task, request: RunRequest) -> None:
    """Run each baseline that is missing from the leaderboard, with the seed, store and protocol of `request`.

    A row from a previous invocation keeps its seeds and predictions, and only its missing scores are computed.
    """
    store, benchmark = request.store, describe_benchmark(task, request.protocol)
    assert store is not None
    for name in get_baseline_names(task):
        records = [record for record in store.get_default_records(benchmark, name) if not record.result.error]
        if all(record.result.invocation == request.invocation for record in records):
            run_baseline(task, request, name)
        elif not benchmark.public and any(record.plan.benchmark.public for record in records):
            rescore_stored_records(task, store, request)  # This removes the gold labels from the store.
        else:
            for record in records:
                is_current = has_current_scores if has_comparable_hashes(record.plan) else has_requested_scores
                if "scored" in record.result.files and not is_current(task, record.plan, record.result, request):
                    rescore_record(task, store, request, record)


def run_baseline(task: Task, request: RunRequest, name: str) -> Record:
    """Run the baseline `name` with the seed, store and protocol of `request`."""
    inducer = task.registry.create_instance("inducer", name)
    request = replace(
        request,
        inducer=inducer,
        conversion=DefaultConversion(),
        name="",
        source_url="",
        dev_sets=(),
        mapping=True,
        force=False,
        shards=1,
    )
    request = resolve_conversion(task.registry, request)
    return execute_run(task, request, *plan_run(task, request))[0]


def get_baseline_names(task: Task) -> list[str]:
    is_graded = task.dataset.headline == "fuzzy_avg" or has_graded_labels(task.dataset.gold)
    return [
        name
        for name, entry in task.registry.entries["inducer"].items()
        if entry.value.baseline and not entry.is_preset and (is_graded or not entry.value.graded_only)
    ]
