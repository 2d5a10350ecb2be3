"""Learn the senses of many words incrementally, so that only a few models are in memory at once."""

import copy
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.compute.parallel import show_progress
from wsibench.errors import InputError, require
from wsibench.evaluation.summaries import get_inducer_keywords, summarise_senses
from wsibench.inducers.execution import WordPredictions, map_word_predictions
from wsibench.inducers.inducer import Inducer
from wsibench.senses.dataset_occurrences import DatasetOccurrences
from wsibench.senses.notebook import SenseReport
from wsibench.senses.occurrences import OccurrenceSource
from wsibench.senses.outputs import OutputPaths, open_outputs
from wsibench.senses.predictor import Predictor
from wsibench.senses.report import WordReport
from wsibench.senses.storage.dependencies import TrainingConfig
from wsibench.senses.storage.writer import FittedWord
from wsibench.senses.tagging import TaggedOccurrences
from wsibench.stats.agreement import SystemLabellings, compute_pair_agreement

MAX_DETAILED_WORDS, DEFAULT_SEED_COUNT = 20, 3
"""Unlabelled words are learnt with `DEFAULT_SEED_COUNT` seeds by default if there are at most `MAX_DETAILED_WORDS`."""


def fit_words[T](
    source: OccurrenceSource,
    names: Sequence[str],
    config: TrainingConfig,
    callback: Callable[[FittedWord], T],
    selected_names: Iterable[str] | None = None,
) -> Generator[T]:
    """Learn the senses of each word in a thread pool, and yield `callback(fitted_word)` in the order of `names`.

    With `selected_names`, only those are learnt, as they would be among all `names`.
    """
    config.inducer.check()
    selection = set(names if selected_names is None else selected_names)
    batch_size = config.inducer.words_at_a_time if source.is_sampled else None
    for batch in batched(names, batch_size or len(names), strict=False):
        if selection.isdisjoint(batch):
            continue
        words, inducer = deque(source.create_word(name, config) for name in batch), copy.copy(config.inducer)

        def fit_word(predictions: WordPredictions, inducer: Inducer = inducer) -> T:
            summaries = summarise_senses(predictions, {})
            keywords = get_inducer_keywords(predictions) | {sense.label: sense.words for sense in summaries}
            predictor = Predictor.from_predictions(inducer, predictions)
            return callback(FittedWord(predictions.word, predictor, summaries, keywords, config))

        yield from map_word_predictions(
            inducer, words, fit_word, selected_names=selection, serial=inducer.serial_labelling
        )


@dataclass(frozen=True)
class LearningOptions:
    seed: int
    seed_count: int
    should_label_all: bool
    """Whether all occurrences are labelled, or only those that the inducer receives."""
    should_save: bool


@dataclass
class LabelledWord:
    tagged: TaggedOccurrences
    comparison_labels: list[Array]
    """The senses of the training contexts under each further seed, and then under each other inducer."""


@dataclass
class LearningPlan:
    """The words to learn, with all that determines their labels."""

    source: OccurrenceSource
    names: list[str]
    inducer: Inducer
    against: Mapping[str, Inducer]
    options: LearningOptions

    @cached_property
    def config(self) -> TrainingConfig:
        return self.source.create_config(self.inducer, self.options.seed)

    def label_words[T](
        self, callback: Callable[[LabelledWord], T], selected_names: Sequence[str] | None = None
    ) -> Generator[T]:
        """Learn and label the words, or only `selected_names`. Yield the result of `callback` for each, in order."""
        config, seed = self.config, self.options.seed
        comparisons = [(self.inducer, seed + offset) for offset in range(1, self.options.seed_count)]
        comparisons += [(inducer, seed) for inducer in self.against.values()]
        comparison_labels = [self._predict_comparison_labels(*comparison, selected_names) for comparison in comparisons]

        def label_word(fitted_word: FittedWord) -> T:
            name, ids = fitted_word.word.name, [context.id for context in fitted_word.word.contexts]
            occurrences = self.source.get_occurrences(name)
            rows = np.arange(len(occurrences)) if self.options.should_label_all else np.sort(occurrences.get_rows(ids))
            tagged = TaggedOccurrences.from_fitted_word(name, fitted_word, occurrences, rows)
            return callback(LabelledWord(tagged, [labels[name] for labels in comparison_labels]))

        return fit_words(self.source, self.names, config, label_word, selected_names)

    def _predict_comparison_labels(
        self, inducer: Inducer, seed: int, selected_names: Sequence[str] | None
    ) -> dict[str, Array]:
        """Learn the words with another `inducer` or `seed`, and return its labels for the contexts of `config`."""

        def label_word(fitted_word: FittedWord) -> tuple[str, Array]:
            name = fitted_word.word.name
            occurrences = self.source.get_occurrences(name)
            rows = occurrences.get_rows([context.id for context in self.source.create_word(name, self.config).contexts])
            return name, TaggedOccurrences.from_fitted_word(name, fitted_word, occurrences, rows).sense_indices

        labels, config = {}, self.source.create_config(inducer, seed)
        with show_progress("agreement", len(selected_names or self.names)) as advance:
            for name, sense_indices in fit_words(self.source, self.names, config, label_word, selected_names):
                labels[name] = sense_indices
                advance(1)
        return labels

    def build_report(self, labelled: LabelledWord) -> tuple[TaggedOccurrences, WordReport]:
        """Return the word's labels, and their summary with the agreement between seeds and between inducers."""
        tagged, other_seed_count = labelled.tagged, self.options.seed_count - 1
        summary = tagged.build_report(self.source, len(self.names))
        labels = tagged.get_sense_indices([context.id for context in tagged.fitted_word.word.contexts])
        for name, other_labels in zip(self.against, labelled.comparison_labels[other_seed_count:], strict=True):
            summary.inducer_agreement[name] = compute_pair_agreement(labels, other_labels)
        if other_seed_count:
            labellings = SystemLabellings([labels, *labelled.comparison_labels[:other_seed_count]])
            summary.seed_agreement, stability = labellings.compute_seed_agreement(), labellings.compute_seed_stability()
            for sense in summary.senses:
                sense.stability = stability.get(tagged.sense_names.index(sense.label))
        return tagged, summary


def induce_and_report(
    source: OccurrenceSource,
    words: Sequence[str],
    inducer: Inducer,
    title: str,
    *,
    seed: int,
    seeds: int | None,
    against: Mapping[str, Inducer],
    output: OutputPaths,
    save: str | Path | None,
    label_words: Callable[..., Generator[tuple[TaggedOccurrences, WordReport]]] = LearningPlan.label_words,
) -> SenseReport:
    """Learn, label, write and summarise. `title` names the inducer; see `wsibench.learn_words` for the rest.

    `label_words` has the signature of its default, and may compute the labels in other processes.
    """
    require(seeds is None or seeds >= 1, f"seeds must be at least 1, not {seeds}")
    for candidate in (inducer, *against.values()):
        candidate.check()
    with open_outputs(source, title, output, save, _get_saved_names(source, words)) as outputs:
        outputs.find_words(dict.fromkeys(words))
        names = list(outputs.requested_names)
        if seeds is None:
            # Each seed of a chat model costs money.
            is_cheap = len(names) <= MAX_DETAILED_WORDS and inducer.get_supervision() != "llm"
            seeds = DEFAULT_SEED_COUNT if is_cheap and not any(map(source.get_gold_labels, names)) else 1
        should_label_all = bool(outputs.table_writers) or any(source.group_names)
        options = LearningOptions(seed, seeds, should_label_all, should_save=save is not None)
        plan = LearningPlan(source, names, inducer, against, options)
        outputs.add_words(label_words(plan, plan.build_report), title)
    return outputs.report


def _get_saved_names(source: OccurrenceSource, words: Sequence[str]) -> list[str]:
    """Return the names under which `words` would be saved. A dataset may spell them differently."""
    names = list(words)
    if isinstance(source, DatasetOccurrences):
        for word in words:
            with suppress(InputError):
                names.append(source.find_word(word)[0])
    return names
