"""Compute an inducer's raw predictions for a dataset, and record the run time and notes."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from wsibench.cache import cache
from wsibench.compute.peak_memory import track_peak_memory
from wsibench.errors import InvalidPredictionError
from wsibench.evaluation import examples
from wsibench.evaluation.contexts import copy_words_for_run
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.summaries import summarise_senses
from wsibench.evaluation.task import Task
from wsibench.evaluation.vector_distances import measure_vector_distances, needs_vector_distances
from wsibench.inducers.execution import WordPredictions, gather_notes, induce_words
from wsibench.inducers.opaque_ids import LOOKUP_HINT
from wsibench.io.redaction import redact_for_store
from wsibench.llm.usage import track_token_usage
from wsibench.metrics.keys import Key, Weights
from wsibench.stats.sense_summary import MAX_SENSES, SenseSummary
from wsibench.store.records import Result, RunSpec


@dataclass
class WordOutput:
    predictions: dict[str, Weights]
    notes: list[str]
    senses: list[SenseSummary[str]]
    vector_distances: tuple[float, float] | None


@dataclass
class ShardOutput:
    """What an inducer produced for the words of one shard. A run that is not split has one shard."""

    words: dict[str, WordOutput] = field(default_factory=dict)
    resources: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    timing: cache.Timing = field(default_factory=cache.Timing)
    peak_memory: int = 0
    tokens: int | None = None


def induce_shard(task: Task, request: RunRequest, plan: RunSpec, names: Iterable[str]) -> ShardOutput:
    """Run the inducer on the words in `names`. Their predictions are the same as in a run on all words."""
    request.inducer.check()
    output, by_word = ShardOutput(), list[WordPredictions]()
    vector_distances: dict[str, tuple[float, float]] = {}
    selected_names = set(names)
    # Downloads and the location of targets are not timed.
    language_tasks = task.split_by_language(request.inducer)
    corpora = [language_task.get_inducer_corpus(request.inducer) for language_task in language_tasks]
    word_lists = [
        copy_words_for_run(t.words, plan.seed, corpus) for t, corpus in zip(language_tasks, corpora, strict=True)
    ]
    with (
        track_peak_memory() as get_peak_memory,
        cache.measure_time() as output.timing,
        track_token_usage() as token_usage,
    ):
        for language_task, corpus, words in zip(language_tasks, corpora, word_lists, strict=True):
            inducer = copy.copy(request.inducer)  # `prepare` mutates it, and the caller's instance must stay unchanged.
            if corpus is not None:
                corpus.open()
                output.resources.append(corpus.name)
                output.notes += [*corpus.notes, *language_task.notes]
            elif language_task.language.missing_resources_note and not (inducer.baseline or inducer.answers_other_ids):
                output.notes.append(language_task.language.missing_resources_note)
            if selected_words := [word for word in words if word.name in selected_names]:
                by_word += induce_words(inducer, words, plan.row_name, selected_names)
                if needs_vector_distances(task, inducer):
                    vector_distances |= measure_vector_distances(task, inducer, selected_words)
                output.resources += inducer.resources()
        output.peak_memory, output.tokens = get_peak_memory(), token_usage.total
    for result in by_word:
        name, has_summaries = result.word.name, request.store and not plan.baseline
        senses = summarise_senses(result, task.dataset.gold.get(name, {}))[:MAX_SENSES] if has_summaries else []
        output.words[name] = WordOutput(result.weights, result.word.notes, senses, vector_distances.get(name))
    return output


def merge_shard_outputs(
    task: Task, request: RunRequest, plan: RunSpec, outputs: Sequence[ShardOutput]
) -> tuple[Result, Key]:
    """Return the run's result, which has no scores yet, and its raw predictions. They are written to the store."""
    language_tasks = task.split_by_language(request.inducer)
    words = [word for language_task in language_tasks for word in language_task.words]
    unordered_outputs = {name: word_output for output in outputs for name, word_output in output.words.items()}
    by_word = {word.name: unordered_outputs[word.name] for word in words}
    raw_predictions = {name: output.predictions for name, output in by_word.items()}
    word_notes = gather_notes({name: output.notes for name, output in by_word.items()})
    if not any(weights for by_id in raw_predictions.values() for weights in by_id.values()):
        location_notes = {note for language_task in language_tasks for note in language_task.words[0].notes}
        hints = [note for note in word_notes if note not in location_notes][:1]
        hints = hints or ([] if request.inducer.uses_instance_ids else [LOOKUP_HINT])
        raise InvalidPredictionError(". ".join(["the inducer made no prediction", *hints]))

    files = {"raw": request.store.put_key(raw_predictions)} if request.store else {}
    if request.store and not plan.baseline:
        senses = {name: output.senses for name, output in by_word.items()}
        files["senses"] = examples.store_sense_summaries(senses, plan.benchmark, request.store)
        examples.cache_sentences(words, plan.benchmark)
    notes = dict.fromkeys(note for output in outputs for note in output.notes)
    result = Result(
        seconds=round(cache.sum_timings([output.timing for output in outputs]), 3),
        peak_memory=max(output.peak_memory for output in outputs),
        tokens=sum(filter(None, (output.tokens for output in outputs))) or None,
        vector_distances={name: output.vector_distances for name, output in by_word.items() if output.vector_distances},
        vector_groups=task.groups_hash if needs_vector_distances(task, request.inducer) else "",
        resources=list(dict.fromkeys(redact_for_store(name) for output in outputs for name in output.resources)),
        notes=[redact_for_store(note) for note in [*notes, *word_notes]],
        invocation=request.invocation,
        files=files,
    )
    return result, raw_predictions
