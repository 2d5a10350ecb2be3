"""Check a stored record against its dataset: its signature, its files, its scores, and a rerun of some words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wsibench.cache.hashing import hash_values
from wsibench.errors import InputError, Unavailable, format_truncated_list
from wsibench.evaluation.execution import convert_predictions
from wsibench.evaluation.induction import induce_shard
from wsibench.evaluation.planning import describe_benchmark, plan_run
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.rescoring import load_predictions
from wsibench.evaluation.scoring import compute_scores
from wsibench.evaluation.task import Task
from wsibench.metrics.keys import Weights
from wsibench.metrics.scorer import WordMetricTable
from wsibench.store.records import Benchmark, Record, RunSpec
from wsibench.store.repository import Store

_SCORE_TOLERANCE = 1e-6
"""A word's stored values have seven decimals."""
_WEIGHT_TOLERANCE = 1e-4
"""Processors round the weights of a prediction differently."""


class MismatchError(Exception):
    """A record differs from what is computed now."""


class NotCheckableError(Exception):
    """A check needs something that the store or this installation does not have."""


def check_signature(task: Task, stored: Benchmark) -> None:
    """Raise `MismatchError` unless `stored` describes the dataset of `task` and the installed scorer."""
    current = describe_benchmark(task, stored.protocol)
    if stored.signature != current.signature or stored.checksum != current.checksum:
        raise MismatchError(f"its signature is {stored.signature}, but that of the dataset is {current.signature}")
    if stored.headline != current.headline:
        raise MismatchError(f"its primary metric is {stored.headline}, but that of the dataset is {current.headline}")


def check_scores(task: Task, store: Store, record: Record) -> list[str]:
    """Recompute the scores of `record` from its predictions. Return the names of those that need a missing plugin."""
    plan, stored, catalog = record.plan, record.result.scores, task.registry.catalog
    if not store.is_intact(record):
        raise MismatchError("one of its files has the wrong checksum")
    if stored is None:
        return []
    if not (plan.is_submission or "scored" in record.result.files):
        raise NotCheckableError("the predictions were pruned")
    try:
        predictions = load_predictions(task, store, record)
    except InputError as error:
        raise (NotCheckableError if plan.is_submission else MismatchError)(str(error)) from None
    # A leaderboard also derives scores from the parts alone.
    names = [name for name in stored.metrics if name in catalog]
    derived_names = [*catalog.base_scores, *(f"{name}_chance" for name in catalog.base_scores)]
    names += [name for name in derived_names if name in catalog and stored.has_parts(catalog[name])]
    try:
        computed = compute_scores(task, plan, record.result, predictions, names)
    except InputError as error:
        raise MismatchError(str(error)) from None
    if differences := list(_iter_score_differences(stored, computed)):
        raise MismatchError(format_truncated_list(differences, 3))
    return [name for name in stored.metrics if name not in catalog]


def _iter_score_differences(stored: WordMetricTable, computed: WordMetricTable) -> Iterator[str]:
    if stored.words != computed.words:
        yield "its scores are for other words"
        return
    for name, value in computed.metrics.items():
        if name in stored.metrics and not _is_close(stored.metrics[name], value):
            yield f"{name} is stored as {stored.metrics[name]}, but is {value}"
    for name, part in computed.parts.items():
        if not _is_close(stored.parts.get(name), part):
            yield f"the values of {name} by word differ"


def _is_close(stored: object, computed: object) -> bool:
    """None stands for an undefined value."""
    return np.allclose(np.array(stored, float), np.array(computed, float), 0, _SCORE_TOLERANCE, equal_nan=True)


def check_rerun(task: Task, store: Store, record: Record, word_count: int, sampling_seed: int) -> None:
    """Run the inducer of `record` on `word_count` sampled words, and compare the predictions with the stored ones."""
    plan = record.plan
    names = sorted(task.dataset.words, key=lambda name: hash_values(sampling_seed, name))[:word_count]
    try:
        task, request = _build_rerun(task, plan)
        output = induce_shard(task, request, plan, names)
    except (InputError, Unavailable) as error:
        raise NotCheckableError(str(error)) from None
    computed = convert_predictions({name: output.words[name].predictions for name in names}, request.conversion)
    stored = store.load_key(record, "scored")
    differing_counts = {
        name: sum(
            not _has_close_weights(stored.get(name, {}).get(id, {}), computed[name].get(id, {}))
            for id in task.dataset.words[name]
        )
        for name in names
    }
    if words := [
        f"{name} ({count:,} of {len(task.dataset.words[name]):,})" for name, count in differing_counts.items() if count
    ]:
        raise MismatchError(f"a rerun gives other predictions for {format_truncated_list(words, 3)}")


def _build_rerun(task: Task, plan: RunSpec) -> tuple[Task, RunRequest]:
    """Return the task and the request that repeat `plan`. The corpus is that of `task`, or else the one of its name."""
    registry = task.registry
    if plan.inducer.files or plan.convert.files:
        raise NotCheckableError("its options name files, which a store does not contain")
    for kind, component in (("inducer", plan.inducer), ("convert", plan.convert)):
        if component.name not in registry.entries[kind]:
            raise NotCheckableError(f"{kind}={component.name} is not installed")
    request = RunRequest(
        inducer=registry.create_instance("inducer", plan.inducer.name, plan.inducer.options),
        conversion=registry.create_instance("convert", plan.convert.name, plan.convert.options),
        seed=plan.seed,
    )
    if request.inducer.get_supervision() == "llm":
        raise NotCheckableError("the requests to a chat model may cost money")
    if not _has_inputs(task, request, plan) and plan.corpus and plan.corpus["name"] in registry.entries["corpus"]:
        task = replace(task, corpus_source=registry.create_instance("corpus", plan.corpus["name"]), notes=[])
    if not _has_inputs(task, request, plan):
        raise NotCheckableError(
            "it used another corpus or language. Pass corpus=, language= or tokenized= as for the run"
        )
    return task, request


def _has_inputs(task: Task, request: RunRequest, plan: RunSpec) -> bool:
    current = plan_run(task, request)[0]
    inputs = [(run.corpus and run.corpus["checksum"], run.language, run.tokenized) for run in (current, plan)]
    return inputs[0] == inputs[1]


def _has_close_weights(stored: Weights, computed: Weights) -> bool:
    return all(
        abs(stored.get(label, 0) - computed.get(label, 0)) <= _WEIGHT_TOLERANCE * max(computed.values(), default=0)
        for label in stored.keys() | computed.keys()
    )
