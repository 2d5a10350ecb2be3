"""The occurrences of words in a corpus."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.corpus.corpus import Corpus
from wsibench.corpus.provenance import SourceMap
from wsibench.errors import InputError, require
from wsibench.evaluation.contexts import derive_word_seed, sort_contexts_by_hash
from wsibench.inducers.inducer import Inducer, Word
from wsibench.inducers.lexicon import CONTEXT_WIDTH
from wsibench.senses.occurrences import OccurrenceSource, WordOccurrences
from wsibench.senses.predictor import Predictor, WeightedLabels
from wsibench.senses.storage.dependencies import TrainingConfig
from wsibench.text.names import split_name
from wsibench.text.target import Context, Target


class CorpusOccurrences(OccurrenceSource):
    """A corpus, from which at most `sample_size` contexts of a word are sampled for an inducer."""

    is_sampled = True

    def __init__(self, corpus: Corpus, sample_size: int = 500) -> None:
        require(sample_size >= 1, f"contexts must be at least 1, not {sample_size}")
        self.corpus, self.name, self.sample_size = corpus, corpus.name, sample_size
        self._targets: dict[str, Target] = {}

    @cached_property
    def source_map(self) -> SourceMap:
        return SourceMap(self.corpus)

    @property
    def checksum(self) -> str:
        return f"{self.corpus.key} {self.sample_size}"

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [*self.corpus.notes, self.corpus.language.missing_resources_note]))

    @property
    def group_names(self) -> list[str]:
        return self.source_map.group_names

    def find_word(self, word: str, target: Target | None = None) -> tuple[str, int]:
        lemma, pos = (target.lemma, target.pos) if target else split_name(word)
        target = self._targets[word] = Target(lemma, pos, self.corpus.language)
        if count := len(self.corpus.find(target)):
            return word, count
        raise InputError(
            self.corpus.explain_missing_target(target) or f"{word!r} does not occur in the corpus {self.name}"
        )

    def get_occurrences(self, name: str) -> WordOccurrences:
        return _CorpusWordOccurrences(self.corpus, self.source_map, self.corpus.find(self._targets[name]))

    def create_config(self, inducer: Inducer, seed: int) -> TrainingConfig:
        return TrainingConfig(inducer, seed, self.corpus.language, self.corpus if inducer.uses_corpus else None)

    def create_word(self, name: str, config: TrainingConfig) -> Word:
        word = Word(name, self._targets[name], [], derive_word_seed(config.seed, name), self.corpus)
        spans = word.occurrences(self.sample_size)
        word.contexts = sort_contexts_by_hash(
            _CorpusWordOccurrences(self.corpus, self.source_map, spans).get_contexts(np.arange(len(spans)))
        )
        return word


class _CorpusWordOccurrences(WordOccurrences):
    def __init__(self, corpus: Corpus, source_map: SourceMap, spans: Array) -> None:
        self._corpus, self._source_map, self._spans = corpus, source_map, spans
        starts = spans[:, 0]
        self.groups = source_map.get_group_indices(starts)
        self.documents = corpus.documents.searchsorted(starts, side="right") - 1

    def get_contexts(self, rows: Array) -> list[Context]:
        raw_contexts = self._source_map.get_raw_contexts(self._spans[rows], CONTEXT_WIDTH)
        records = zip(
            self._spans[rows, 0].tolist(), raw_contexts.texts, raw_contexts.starts, raw_contexts.ends, strict=True
        )
        return [
            Context(str(position), text, (start, end), self._corpus.language) for position, text, start, end in records
        ]

    def get_rows(self, ids: Sequence[str]) -> Array:
        return np.asarray(self._spans[:, 0].searchsorted(list(map(int, ids))))

    def get_columns(self, rows: Array) -> dict[str, list[Any]]:
        source_map, starts = self._source_map, self._spans[rows, 0]
        raw_contexts = source_map.get_raw_contexts(self._spans[rows], CONTEXT_WIDTH)
        file_names, group_names = source_map.file_names, source_map.group_names
        return {
            "id": list(map(str, starts.tolist())),
            "context": raw_contexts.texts,
            "start": raw_contexts.starts,
            "end": raw_contexts.ends,
            "file": [file_names[index] for index in source_map.get_file_indices(starts).tolist()],
            "line": source_map.get_line_numbers(starts).tolist(),
            "group": [group_names[index] for index in self.groups[rows].tolist()],
            "date": [None] * len(rows),
        }

    def predict_labels(self, predictor: Predictor, rows: Array) -> WeightedLabels:
        return predictor.predict_span_labels(self._corpus, self._spans[rows]) or super().predict_labels(predictor, rows)
