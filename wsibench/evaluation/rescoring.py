"""Score existing predictions, from entrants' keys or from a store, without running an inducer."""

import logging
from dataclasses import replace
from itertools import islice

from wsibench.compute.parallel import show_progress
from wsibench.datasets.dataset import Entrant
from wsibench.errors import InputError
from wsibench.evaluation import examples
from wsibench.evaluation.planning import describe_benchmark, plan_entrant_run, redact_notes
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.scoring import has_current_scores, score_predictions
from wsibench.evaluation.task import Task
from wsibench.metrics.catalog import SCORER_VERSION, add_derived_names
from wsibench.metrics.keys import Key, read_key
from wsibench.store.records import Record, Result
from wsibench.store.repository import Store

log = logging.getLogger("wsibench")


def score_entrants(task: Task, store: Store, request: RunRequest) -> None:
    """Score the keys that were submitted to the shared task. They are third-party data, so only scores are stored."""
    entrants = _get_entrants(task)
    if not entrants:
        log.warning("%s has no entrants' keys", task.dataset.name)
    for entrant in entrants:
        plan = plan_entrant_run(task, entrant, request.protocol)
        stored_records = [
            record for record in islice(store.find_reusable_records(plan), 1) if record.plan.row_key == plan.row_key
        ]
        if request.force or not stored_records or not has_current_scores(task, plan, stored_records[0].result, request):
            result = (
                stored_records[0].result
                if stored_records
                else Result(resources=["entrant" if entrant.mapping else "entrant, WordNet"])
            )
            store.save(Record(plan, score_predictions(task, plan, result, read_key(entrant.path), request)))


def _get_successful_records(task: Task, store: Store) -> list[Record]:
    records = store.list_records([task.checksum])
    return [
        record for record in records if record.plan.benchmark.contexts == task.text_checksum and not record.result.error
    ]


def has_stale_groups(task: Task, store: Store) -> bool:
    """Return whether the dataset has two groups, and a stored result was scored with different groups or none."""
    return bool(task.groups) and any(
        record.result.groups_hash != task.groups_hash for record in _get_successful_records(task, store)
    )


def rescore_stored_records(task: Task, store: Store, request: RunRequest) -> int:
    """Compute the missing scores of the stored results on this dataset. Return the number of updated records.

    Each record keeps its timestamp, so the leaderboards show the same versions as before.
    """
    stale_records = [
        record
        for record in _get_successful_records(task, store)
        if not has_current_scores(task, record.plan, record.result, request)
        or record.plan.benchmark.public > task.dataset.public
    ]
    if stale_records:
        log.info("scoring %d stored results on %s again", len(stale_records), task.dataset.name)
    updated_count, previous_sense_files = 0, set[str]()
    with show_progress("Scoring" if stale_records else "", len(stale_records)) as advance:
        for record in stale_records:
            if rescore_record(task, store, request, record):
                updated_count += 1
                previous_sense_files.update(name for kind, name in record.result.files.items() if kind == "senses")
            advance(1)
    store.delete_unused(previous_sense_files)
    return updated_count


def rescore_record(task: Task, store: Store, request: RunRequest, record: Record) -> bool:
    """Score the stored predictions of `record` again. Return False, with a warning, if they are not available."""
    try:
        store.move(_build_rescored_record(task, store, record, request))
    except InputError as error:
        log.warning("%s, seed %d, keeps its earlier scores: %s", record.plan.row_name, record.plan.seed, error)
        return False
    return True


def _build_rescored_record(task: Task, store: Store, record: Record, request: RunRequest) -> Record:
    current_benchmark = describe_benchmark(task, record.plan.benchmark.protocol)
    benchmark = replace(
        record.plan.benchmark, scores=current_benchmark.scores, public=current_benchmark.public, scorer=SCORER_VERSION
    )
    benchmark = replace(benchmark, notes=tuple(redact_notes(benchmark.notes, task.dataset)))
    plan, previous_result = replace(record.plan, benchmark=benchmark), record.result
    previous_result = replace(previous_result, notes=redact_notes(previous_result.notes, task.dataset))
    result = _merge_unloaded_plugin_scores(
        score_predictions(task, plan, previous_result, load_predictions(task, store, record), request), previous_result
    )
    senses = store.load_sense_summaries(record)
    if not benchmark.public and any(sense.gold for word_senses in senses.values() for sense in word_senses):
        # The summaries were stored while the gold labels counted as public.
        result = replace(
            result, files=result.files | {"senses": examples.store_sense_summaries(senses, benchmark, store)}
        )
    return replace(record, plan=plan, result=result)


def _merge_unloaded_plugin_scores(new_result: Result, old_result: Result) -> Result:
    """Keep the scores of plugins that are not loaded now, since they cannot be computed again."""
    unloaded_scores = {
        name: score for name, score in old_result.extra_scores.items() if name not in new_result.extra_scores
    }
    if not (unloaded_scores and new_result.scores and old_result.scores):
        return new_result
    # Only the scores of unloaded plugins are kept. A built-in score may no longer apply if the groups were removed.
    metric_names = add_derived_names(unloaded_scores)
    part_names = {
        part + suffix for score in unloaded_scores.values() for part in score.parts for suffix in ("", "_chance")
    }
    scores = replace(
        new_result.scores,
        metrics={name: value for name, value in old_result.scores.metrics.items() if name in metric_names}
        | new_result.scores.metrics,
        parts={name: part for name, part in old_result.scores.parts.items() if name in part_names}
        | new_result.scores.parts,
    )
    return replace(new_result, scores=scores, extra_scores=unloaded_scores | new_result.extra_scores)


def load_predictions(task: Task, store: Store, record: Record) -> Key:
    """Return the scored predictions of `record`, from the store or from the dataset's entrants."""
    if "scored" in record.result.files:
        if not store.is_intact(record):
            raise InputError("its stored predictions are corrupt")
        return store.load_key(record, "scored")
    for entrant in _get_entrants(task):
        if entrant.name == record.plan.label:
            return read_key(entrant.path)
    raise InputError("the store does not contain its predictions")


def _get_entrants(task: Task) -> list[Entrant]:
    return task.dataset.source.entrants() if task.dataset.source else []
