"""Score a run's predictions, and check whether stored scores are up to date."""

import time
from collections.abc import Iterable
from dataclasses import replace

from wsibench.cache.hashing import hash_values
from wsibench.cache.source_hash import PACKAGE_ROOT, get_source_version, get_top_package, hash_sources
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.task import Task
from wsibench.metrics.keys import Key
from wsibench.metrics.score import MeanOverWords
from wsibench.metrics.scorer import WordMetricTable, score_keys
from wsibench.registry.registry import Registration
from wsibench.store.records import PluginScore, Result, RunSpec

_SLOW_CHANCE_METRICS = (
    "jaccard",
    "weighted_tau",
    "wndcg",
    "single_sense_f",
    "accuracy_one_to_one",
    "supervised_recall",
)
"""These metrics are recomputed for each shuffle, which takes seconds, so their chance level is only on request."""


def score_predictions(task: Task, plan: RunSpec, result: Result, predictions: Key, request: RunRequest) -> Result:
    """Return `result` with the scores of `predictions`, including the chance levels in `request.chance`."""
    if not task.dataset.gold:
        return result
    catalog, folds = task.registry.catalog, task.dataset.folds
    previous_names = [name for name in (result.scores.metrics if result.scores else []) if name in catalog]
    names = [*_get_default_names(task, request), *_get_requested_names(task, plan, request.chance)]
    names += catalog.filter_computable(previous_names, bool(folds), task.group_count)
    scores = compute_scores(task, plan, result, predictions, names)
    return replace(
        result,
        scores=scores.round_parts(),
        scoring_time=time.time(),
        scoring=_hash_scorer(task),
        extra_scores=_describe_plugin_scores(task, request),
    )


def compute_scores(
    task: Task, plan: RunSpec, result: Result, predictions: Key, names: Iterable[str]
) -> WordMetricTable:
    """Return the scores in `names`. Of `result`, only the vector distances are used."""
    return score_keys(
        task.dataset.gold,
        predictions,
        dict.fromkeys(names),
        mapping=plan.mapping,
        protocol=plan.benchmark.protocol,
        folds=task.dataset.folds,
        groups=task.groups,
        vector_distances=result.vector_distances if result.vector_groups == task.groups_hash else {},
        catalog=task.registry.catalog,
        gold_cache=task.gold_arrays,
    )


def has_current_scores(task: Task, plan: RunSpec, result: Result, request: RunRequest) -> bool:
    """Return whether `result` has the default and the requested scores, from the scorer that is installed now."""
    if not task.dataset.gold:
        return True
    return (
        result.scores is not None
        and result.scoring == _hash_scorer(task)
        and result.scores.metrics.keys() >= set(_get_default_names(task, request))
        and has_requested_scores(task, plan, result, request)
    )


def has_requested_scores(task: Task, plan: RunSpec, result: Result, request: RunRequest) -> bool:
    """Return whether `result` has the leaderboard's columns, `request.chance`, and each plugin's current score."""
    return (
        result.scores is not None
        and result.scores.metrics.keys() >= set(_get_requested_names(task, plan, request.chance))
        and result.extra_scores.items() >= _describe_plugin_scores(task, request).items()
    )


def _get_default_names(task: Task, request: RunRequest) -> list[str]:
    catalog = task.registry.catalog
    names = catalog.get_default_names(bool(task.dataset.folds), task.group_count)
    if request.all_scores:
        return names
    return [
        name
        for name, score in catalog.base_scores.items()
        if name in names and (score.descriptive or name in catalog.plugin_scores)
    ]


def _get_requested_names(task: Task, plan: RunSpec, chance: Iterable[str]) -> list[str]:
    catalog, has_folds, group_count = task.registry.catalog, bool(task.dataset.folds), task.group_count
    columns = [
        name for name in plan.benchmark.scores if name not in _SLOW_CHANCE_METRICS and not catalog[name].descriptive
    ]
    required_names = catalog.get_chance_names([plan.benchmark.headline, *chance])
    names = [
        *plan.benchmark.scores,
        *required_names,
        *(f"{catalog.get_base_name(name)}_chance" for name in columns),
    ]
    # One command may ask for `chance=[supervised_recall]` on several datasets, of which only some have folds.
    return catalog.filter_computable(names, has_folds, group_count)


def _hash_scorer(task: Task) -> str:
    """Return a hash of the scorer's code, and of the dataset's folds and groups, which its checksums do not cover."""
    scorer_hash = hash_sources(PACKAGE_ROOT / "metrics")
    folds = [[[word, sorted(ids)] for word, ids in fold.items()] for fold in task.dataset.folds]
    scorer_hash = hash_values(scorer_hash, folds) if folds else scorer_hash
    return f"{scorer_hash}+{task.groups_hash}" if task.groups_hash else scorer_hash


def _describe_plugin_scores(task: Task, request: RunRequest) -> dict[str, PluginScore]:
    return {name: _describe_score(entry, request.invocation) for name, entry in task.registry.entries["score"].items()}


def _describe_score(entry: Registration, invocation: str) -> PluginScore:
    score, provider = entry.value, entry.provider
    source = get_source_version([get_top_package(provider.file)] if provider.file else [])
    is_cacheable = score.cacheable and provider.file and not source.find_modified_file(provider.load_time)
    return PluginScore(
        code=hash_values(source.plugin_hash, source.libraries),
        invocation="" if is_cacheable else invocation,
        column=score.column,
        meaning=score.meaning,
        parts=tuple(part.name for part in score.parts),
        lower_is_better=score.lower_is_better,
        descriptive=score.descriptive,
        is_mean=score.combine == MeanOverWords(),
    )
