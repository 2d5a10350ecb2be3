"""Record all inputs that determine the result of a run, before it starts."""

import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass, replace
from pathlib import Path

from wsibench.cache.hashing import hash_file, hash_values
from wsibench.cache.locations import hash_location
from wsibench.cache.source_hash import hash_sources
from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import DefaultCorpus
from wsibench.datasets.dataset import Dataset, Entrant
from wsibench.errors import Unavailable
from wsibench.evaluation.display_name import format_run_name, matches_preset
from wsibench.evaluation.identity import Identity
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.task import Task
from wsibench.inducers.inducer import Inducer
from wsibench.inducers.supervision import UNDECLARED, check_supervision
from wsibench.io.diagnostics import remove_source_details
from wsibench.io.redaction import redact_for_store
from wsibench.metrics.catalog import SECONDARY_METRICS
from wsibench.metrics.change_score import CHANGE_APD, CHANGE_SPEARMAN
from wsibench.metrics.period_change import PERIOD_CHANGE_SPEARMAN
from wsibench.registry.registry import get_preset_file
from wsibench.store.records import Benchmark, ComponentSpec, RunSpec
from wsibench.text.language import Language


def plan_run(task: Task, request: RunRequest) -> tuple[RunSpec, Identity]:
    """Return the plan of the run that `request` asks for, and the identity of its inducer."""
    hash_sources.cache_clear()  # Files may have been edited since the last run.
    inducer, language, language_tasks = request.inducer, task.language, task.split_by_language(request.inducer)
    corpora = [corpus for part in language_tasks if (corpus := part.get_inducer_corpus(inducer)) is not None]
    project_directory = request.store.root.parent if request.store else Path.cwd()
    identity = Identity("inducer", inducer, task.registry, project_directory)
    conversion = Identity("convert", request.conversion, task.registry, project_directory)

    # A component that is not cacheable gets a new version in each command, so that the seeds of two commands are
    # neither reused nor averaged.
    uncacheable_reason = identity.explain_uncacheable()
    inducer_invocation = uncacheable_reason and request.invocation
    conversion_invocation = conversion.explain_uncacheable() and request.invocation
    convert = replace(conversion.choice, code=hash_values(conversion.source.hash, conversion_invocation))

    source_hashes = {"plugin": identity.source.plugin_hash, "harness": identity.source.harness_hash}
    if corpora:
        source_hashes["corpus"] = "+".join(corpus.key for corpus in corpora)
    declared_versions = {
        name if len(language_tasks) == 1 else f"{name} ({part.language.code})": version
        for part in language_tasks
        for name, version in _get_declared_versions(inducer, part.language).items()
    }
    versions = {"python": platform.python_version(), **identity.source.libraries, **declared_versions}
    preset_file = get_preset_file(inducer)
    user_preset = preset_file if preset_file and not preset_file.is_installed else None
    plan = RunSpec(
        benchmark=describe_benchmark(task, request.protocol),
        label=format_run_name(task, request, identity.choice, convert),
        name=request.name,
        # This hash identifies stored rows, so changing its inputs would duplicate them.
        origin=hash_values(
            identity.choice.home,
            convert.home,
            identity.options.locations,
            conversion.options.locations,
            _get_corpus_origin(language_tasks, project_directory) if corpora else None,
            user_preset and hash_location(user_preset.path, project_directory),
        ),
        inducer=identity.choice,
        convert=convert,
        seed=request.seed,
        corpus=_describe_corpora(corpora) if corpora else None,
        language="" if inducer.baseline else language.code,
        tokenized=language.tokenized and not inducer.baseline,
        mapping=request.mapping,
        baseline=inducer.baseline,
        uses_instance_ids=inducer.uses_instance_ids,
        supervision=check_supervision(inducer.get_supervision() or UNDECLARED),
        source_url=redact_for_store(request.source_url),
        dev_sets=tuple(map(redact_for_store, request.dev_sets)),
        revision=hash_values(source_hashes, identity.choice.version, versions, language.code, inducer_invocation),
        source_hashes=source_hashes,
        versions={name: redact_for_store(version) for name, version in versions.items()},
        tuning=preset_file.preset.tuning if preset_file and matches_preset(request, identity.choice, convert) else None,
        uncacheable_reason=uncacheable_reason,
    )
    return plan, identity


def _describe_corpora(corpora: Sequence[Corpus]) -> dict[str, str]:
    names = dict.fromkeys(corpus.name for corpus in corpora)
    return {"name": "+".join(names), "checksum": "+".join(corpus.checksum for corpus in corpora)}


def _get_declared_versions(inducer: Inducer, language: Language) -> Mapping[str, str]:
    try:
        inducer.check()
    except Unavailable:  # The run will fail with this error, and its plan is needed to record that.
        return {}
    return {name: str(version) for name, version in inducer.versions(language).items()}


def plan_entrant_run(task: Task, entrant: Entrant, protocol: str) -> RunSpec:
    """Return the plan for scoring a key that was submitted to a shared task."""
    return RunSpec(
        benchmark=describe_benchmark(task, protocol),
        label=entrant.name,
        origin="entrant",
        inducer=ComponentSpec(name="entrant", options={"name": entrant.name}),
        convert=ComponentSpec(name="as_given"),
        mapping=entrant.mapping,
        revision=hash_file(entrant.path),
    )


def describe_benchmark(task: Task, protocol: str) -> Benchmark:
    dataset = task.dataset
    scores = tuple(dataset.scores or SECONDARY_METRICS.get(dataset.headline, ()))
    if task.groups and {CHANGE_SPEARMAN.name, PERIOD_CHANGE_SPEARMAN.name}.isdisjoint(scores):
        scores += ((CHANGE_SPEARMAN if task.group_count == 2 else PERIOD_CHANGE_SPEARMAN).name,)
    if task.group_count == 2 and CHANGE_APD.name not in scores:
        scores += (CHANGE_APD.name,)
    return Benchmark(
        name=dataset.name,
        variant=dataset.variant,
        subset=dataset.subset,
        checksum=task.checksum,
        contexts=task.text_checksum,
        protocol=protocol,
        headline=dataset.headline,
        scores=scores,
        caveat=dataset.caveat,
        pos=dataset.pos,
        public=dataset.public,
        notes=tuple(redact_notes(dataset.notes, dataset)),
        is_dev_split=dataset.split == "dev",
        without_semeval_lemmas=dataset.without_semeval_lemmas,
    )


def redact_notes(notes: Iterable[str], dataset: Dataset) -> list[str]:
    """Return `notes` as they may be stored. If the gold labels of `dataset` are hidden, no note cites a line."""
    if dataset.gold and not dataset.public:
        notes = map(remove_source_details, notes)
    return list(map(redact_for_store, notes))


def _get_corpus_origin(language_tasks: Sequence[Task], project_directory: Path) -> object:
    """Return a value that identifies the corpus. It is unchanged by edits, so that a rerun replaces the row."""
    task = language_tasks[0]
    if all(isinstance(part.corpus_source, DefaultCorpus) or part.has_default_corpus for part in language_tasks):
        return "default"
    options: dict[str, object] = vars(task.corpus_source) if is_dataclass(task.corpus_source) else {}
    if not any(isinstance(value, Path) for value in options.values()):
        return task.corpus.checksum
    return {
        name: hash_location(value, project_directory) if isinstance(value, Path) else repr(value)
        for name, value in options.items()
    }
