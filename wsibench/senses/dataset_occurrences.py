"""The occurrences of words in a dataset."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wsibench.cache.hashing import hash_values
from wsibench.compute.arrays import Array
from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import DefaultCorpus
from wsibench.datasets.dataset import Dataset, Instance, list_corpus_texts, list_instances
from wsibench.errors import make_unknown_choice_error, require
from wsibench.evaluation.contexts import copy_words_for_run, locate_targets
from wsibench.evaluation.export import InstanceColumns
from wsibench.evaluation.task import Task
from wsibench.inducers.inducer import Inducer, Word
from wsibench.io.table_writer import OCCURRENCE_COLUMNS
from wsibench.metrics.keys import Weights
from wsibench.senses.occurrences import OccurrenceSource, WordOccurrences
from wsibench.senses.storage.dependencies import TrainingConfig
from wsibench.text.codes import MULTIPLE_LANGUAGES
from wsibench.text.names import split_name
from wsibench.text.target import Context, Target

_DOCUMENT_COLUMNS = ("document", "document_id", "doc", "doc_id")
_DATE_COLUMNS = ("date", "year")
_YEAR_PATTERN = re.compile(r"\b[0-9]{4}\b")


class DatasetOccurrences(OccurrenceSource):
    """A dataset. An inducer receives all instances of a word, without sampling."""

    is_sampled = False

    def __init__(self, task: Task) -> None:
        require(
            task.language.code != MULTIPLE_LANGUAGES,
            "the dataset has several languages, and senses are learnt in one. Select it with dataset.subset",
        )
        self.task, self.dataset = task, task.dataset
        self.name, self.caveat = task.dataset.name, task.dataset.caveat
        if self.name == "file":
            self.name = task.dataset.variant
        self._requested_words: dict[str, None] = {}
        self._corpus: Corpus | None = None

    @property
    def checksum(self) -> str:
        return self.task.text_checksum

    @property
    def notes(self) -> list[str]:
        return [*self.dataset.notes, *self.task.notes, *([] if self._corpus is None else self._corpus.notes)]

    @cached_property
    def group_names(self) -> list[str]:
        return sorted({instance.group for instance in list_instances(self.dataset)})

    @cached_property
    def date_column(self) -> str:
        """The extra column that contains each instance's date, or an empty string if there is none."""
        return next((name for name in _DATE_COLUMNS if name in self.instance_columns.extra_names), "")

    @property
    def group_years(self) -> dict[str, str]:
        years_by_group = defaultdict(set)
        for instance in list_instances(self.dataset):
            years_by_group[instance.group].update(_YEAR_PATTERN.findall(instance.extra.get(self.date_column, "")))
        return {
            group: f"{min(years)}–{max(years)}" if len(years) > 1 else min(years)
            for group, years in years_by_group.items()
            if group and years and not re.search("[0-9]{4}", group)
        }

    @cached_property
    def instance_columns(self) -> InstanceColumns:
        return InstanceColumns(self.dataset)

    @property
    def columns(self) -> list[str]:
        return [*OCCURRENCE_COLUMNS, *self.instance_columns.added_names]

    @cached_property
    def document_column(self) -> str:
        """The extra column that names each instance's document, or an empty string if there is none."""
        if column := next((name for name in _DOCUMENT_COLUMNS if name in self.instance_columns.extra_names), ""):
            return column
        # An export names each instance's file. A file that spans several groups contains several documents.
        pairs = {(instance.extra.get("file"), instance.group) for instance in list_instances(self.dataset)}
        return "file" if len(pairs) == len(dict(pairs)) else ""

    def find_word(self, word: str, target: Target | None = None) -> tuple[str, int]:
        name = _resolve_word_name(self.dataset, word)
        self._requested_words[name] = None
        return name, len(self.dataset.words[name])

    @cached_property
    def _words(self) -> dict[str, Word]:
        """Only the requested words are located, so that an error in another word is ignored."""
        return {
            word.name: word
            for word in locate_targets(self.dataset.select_words(self._requested_words), self.task.language, 0, None)
        }

    def get_occurrences(self, name: str) -> WordOccurrences:
        instances = list(self.dataset.words[name].values())
        contexts_by_id = {context.id: context for context in self._words[name].contexts}
        return _DatasetWordOccurrences(self, name, instances, [contexts_by_id[instance.id] for instance in instances])

    def get_location_notes(self) -> list[str]:
        """Return the notes about targets whose span had to be guessed."""
        return next(iter(self._words.values())).notes

    def create_config(self, inducer: Inducer, seed: int) -> TrainingConfig:
        task, corpus = self.task, self.task.get_inducer_corpus(inducer)
        if corpus is None:
            return TrainingConfig(inducer, seed, task.language, None)
        self._corpus, source = corpus, task.corpus_source
        if corpus.name == "self":
            texts = list_corpus_texts(self.dataset)
            return TrainingConfig(
                inducer,
                seed,
                task.language,
                corpus,
                dataset_texts=texts if hash_values(texts) == corpus.checksum else None,
            )
        if type(source) is DefaultCorpus:
            default_corpus = self.dataset.corpus
            source = (
                default_corpus
                if isinstance(default_corpus, Corpus)
                else task.registry.create_instance("corpus", default_corpus)
            )
        return TrainingConfig(inducer, seed, task.language, corpus, source, self.dataset.replacements)

    def create_word(self, name: str, config: TrainingConfig) -> Word:
        return copy_words_for_run([self._words[name]], config.seed, config.corpus)[0]

    def get_gold_labels(self, name: str) -> Mapping[str, Weights]:
        return self.dataset.gold.get(name, {})


@dataclass
class _DatasetWordOccurrences(WordOccurrences):
    source: DatasetOccurrences
    word: str
    instances: list[Instance]
    located_contexts: list[Context]

    def __post_init__(self) -> None:
        group_indices = {name: group_index for group_index, name in enumerate(self.source.group_names)}
        self.groups = np.array([group_indices[instance.group] for instance in self.instances])
        column = self.source.document_column
        # An instance without a document name counts as a separate document.
        document_names = [instance.extra.get(column) or f"\0{index}" for index, instance in enumerate(self.instances)]
        self.documents = np.unique(np.array(document_names, object), return_inverse=True)[1]

    def get_contexts(self, rows: Array) -> list[Context]:
        # Return copies, because a context caches its tokens on first access.
        selected_contexts = (self.located_contexts[row] for row in rows)
        return [Context(context.id, context.text, context.span, context.language) for context in selected_contexts]

    def get_rows(self, ids: Sequence[str]) -> Array:
        rows = {instance.id: row for row, instance in enumerate(self.instances)}
        return np.array([rows[id] for id in ids], int)

    def get_columns(self, rows: Array) -> dict[str, list[Any]]:
        spans = {self.instances[row].id: self.located_contexts[row].span for row in rows}
        columns = self.source.instance_columns.get_batch(self.word, spans)
        columns["date"] = [self.instances[row].extra.get(self.source.date_column) or None for row in rows]
        # Reports also show these cells, so none of them may be None.
        return columns | {
            "start": [start for start, _ in spans.values()],
            "end": [end for _, end in spans.values()],
            **{name: [cell or "" for cell in columns[name]] for name in ("file", "group")},
        }


def _resolve_word_name(dataset: Dataset, word: str) -> str:
    """Return the name of `word` in `dataset`. Both `bank` and `bank.n` match `bank-n`."""
    if word in dataset.words:
        return word
    lemma, pos = split_name(word)
    names = [name for name in dataset.words if dataset.get_lemma_and_pos(name) in ((lemma, pos), (lemma, ""))]
    names = names or [name for name in dataset.words if split_name(name)[0] == word]
    if len(names) != 1:
        raise make_unknown_choice_error(f"word of the dataset {dataset.name}", word, names or dataset.words)
    return names[0]
