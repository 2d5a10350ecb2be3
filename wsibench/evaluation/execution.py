"""Execute one planned run: reuse or compute its predictions, convert them, score them and store the result."""

import logging
import time
from contextlib import suppress
from dataclasses import replace

from wsibench.errors import DryRun, format_error
from wsibench.evaluation.display_name import get_default_conversion
from wsibench.evaluation.identity import Identity
from wsibench.evaluation.induction import merge_shard_outputs
from wsibench.evaluation.planning import plan_run, redact_notes
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.reuse import explain_rerun, find_reusable_record
from wsibench.evaluation.scoring import has_current_scores, score_predictions
from wsibench.evaluation.shards import get_shard_output
from wsibench.evaluation.task import Task
from wsibench.evaluation.vector_distances import needs_vector_distances
from wsibench.inducers.conversions import AsGiven, Conversion, DefaultConversion
from wsibench.inducers.predictions import parse_predictions
from wsibench.io.redaction import redact_for_store
from wsibench.metrics.keys import Key
from wsibench.registry.registry import Registry
from wsibench.store.records import Record, Result, RunSpec
from wsibench.store.repository import Store

_METADATA_FIELDS = ("benchmark", "tuning", "supervision", "source_url", "dev_sets")
"""These fields of a plan can change without a change of its keys."""


def resolve_conversion(registry: Registry, request: RunRequest) -> RunRequest:
    """Return `request` with `convert=default` replaced by the conversion that the preset or the inducer names."""
    if not isinstance(request.conversion, DefaultConversion):
        return request
    return replace(request, conversion=registry.create_instance("convert", *get_default_conversion(request.inducer)))


def execute_run(task: Task, request: RunRequest, plan: RunSpec, identity: Identity) -> tuple[Record, Key | Store]:
    """Return the record of the run, with its predictions or the store that contains them.

    `identity` describes the inducer. If the run fails, the failure is stored and the exception is re-raised.
    """
    try:
        return _execute_run(task, request, plan, identity)
    except DryRun:
        raise
    except (Exception, SystemExit) as error:
        if request.store:
            record_failure(request.store, plan, format_error(error))
        error.add_note(f"in the run of {plan.row_name} on {plan.benchmark.title}, seed {plan.seed}")
        raise


def execute_shard(task: Task, request: RunRequest, index: int) -> None:
    """Compute one shard of a run for a later `execute_run`, unless the store has the run's predictions."""
    request = resolve_conversion(task.registry, request)
    plan, identity = plan_run(task, request)
    if not find_reusable_record(request, plan):
        get_shard_output(task, request, plan, identity, index)


def record_failure(store: Store, plan: RunSpec, cause: str) -> None:
    with suppress(OSError):  # A full disk is a likely cause of the failure, and must not hide it.
        store.save(Record(plan, Result(error=redact_for_store(cause))))


def _execute_run(task: Task, request: RunRequest, plan: RunSpec, identity: Identity) -> tuple[Record, Key | Store]:
    store, previous = request.store, find_reusable_record(request, plan)
    has_other_groups = previous and previous.result.vector_groups != task.groups_hash
    if needs_new_vectors := has_other_groups and needs_vector_distances(task, request.inducer):
        previous = None  # A store contains no vectors.
    if store and previous and _is_complete(task, request, plan, previous):
        has_same_metadata = all(getattr(previous.plan, name) == getattr(plan, name) for name in _METADATA_FIELDS)
        if not (has_same_metadata and store.is_latest(previous)):
            # The code or a file was reverted to this version, so the leaderboard must show it again.
            previous = Record(plan, replace(previous.result, time=time.time(), invocation=request.invocation))
            store.save(previous)
        return previous, store

    if store and previous and "raw" in previous.result.files:
        result = replace(previous.result, time=time.time(), invocation=request.invocation)
        raw_predictions = dict(store.load_key(previous, "raw"))
    else:
        if not plan.baseline:
            cause = "the groups changed" if needs_new_vectors else explain_rerun(request, plan)
            message = f"running {plan.row_name} on {plan.benchmark.title}, seed {plan.seed}"
            logging.getLogger("wsibench").info("%s", f"{message}: {cause}" if cause else message)
        outputs = [get_shard_output(task, request, plan, identity, index) for index in range(request.shards)]
        result, raw_predictions = merge_shard_outputs(task, request, plan, outputs)
        result = replace(result, reusable=not identity.explain_uncacheable())  # A file may have changed meanwhile.
    predictions = convert_predictions(raw_predictions, request.conversion)
    result = score_predictions(task, plan, result, predictions, request)
    if store:
        file = result.files["raw"] if predictions is raw_predictions else store.put_key(predictions)
        result = replace(result, files=result.files | {"scored": file})
        store.save(Record(plan, replace(result, notes=redact_notes(result.notes, task.dataset))))
    return Record(plan, result), predictions


def _is_complete(task: Task, request: RunRequest, plan: RunSpec, record: Record) -> bool:
    is_same_run = (record.plan.row_key, record.plan.conversion_key) == (plan.row_key, plan.conversion_key)
    return is_same_run and has_current_scores(task, plan, record.result, request)


def convert_predictions(raw_predictions: Key, conversion: Conversion) -> Key:
    if type(conversion) is AsGiven:
        return raw_predictions
    return {
        word: parse_predictions([conversion.convert(dict(w)) if w else None for w in by_id.values()], list(by_id))
        for word, by_id in raw_predictions.items()
    }
