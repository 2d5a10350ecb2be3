"""Label the occurrences of one word, and summarise the labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import zip_longest
from typing import Any

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.keys import get_top_label
from wsibench.senses.occurrences import OccurrenceSource, WordOccurrences
from wsibench.senses.predictor import NO_SENSE
from wsibench.senses.report import Occurrence, WordReport
from wsibench.senses.storage.writer import FittedWord
from wsibench.stats.group_comparison import compare_groups, compare_periods
from wsibench.stats.sense_summary import MAX_EXAMPLES, MAX_KEYWORDS, MAX_SENSES, SenseSummary

MAX_REPORT_WORDS = 200
"""The maximum number of words in an HTML report."""
_MAX_CONCORDANCE_LINES, _MAX_LINES_PER_WORD = 10_000, 1_000
_BATCH_SIZE = 4_096


@dataclass
class TaggedOccurrences:
    """The predicted senses of some or all occurrences of one word."""

    name: str
    fitted_word: FittedWord
    occurrences: WordOccurrences
    rows: Array
    """The labelled occurrences, in ascending order. `sense_indices` and `weights` have an item for each."""
    sense_names: list[str]
    sense_indices: Array
    """The sense of each occurrence, as an index into `sense_names`."""
    weights: Array

    @classmethod
    def from_fitted_word(
        cls, name: str, fitted_word: FittedWord, occurrences: WordOccurrences, rows: Array
    ) -> TaggedOccurrences:
        """Label the `occurrences` at `rows`."""
        label_indices: dict[str, int] = {}
        sense_indices, weights = np.empty(len(rows), np.int32), np.empty(len(rows))
        for start in range(0, len(rows), _BATCH_SIZE):
            batch = slice(start, start + _BATCH_SIZE)
            labels, weights[batch] = occurrences.predict_labels(fitted_word.predictor, rows[batch])
            for label in dict.fromkeys(labels):
                label_indices.setdefault(label, len(label_indices))
            sense_indices[batch] = list(map(label_indices.__getitem__, labels))
        return cls(name, fitted_word, occurrences, rows, list(label_indices), sense_indices, weights)

    def get_sense_indices(self, ids: list[str]) -> Array:
        """Return the sense index of each context id in `ids`."""
        return np.asarray(self.sense_indices[self.rows.searchsorted(self.occurrences.get_rows(ids))])

    def iter_batches(self) -> Iterator[dict[str, list[Any]]]:
        """Yield the rows of an export in batches."""
        for start in range(0, len(self.rows), _BATCH_SIZE):
            yield self._get_columns(np.arange(start, min(start + _BATCH_SIZE, len(self.rows))))

    def _get_columns(self, indices: Array) -> dict[str, list[Any]]:
        return self.occurrences.get_columns(self.rows[indices]) | {
            "word": [self.name] * len(indices),
            "sense": [self.sense_names[sense_index] for sense_index in self.sense_indices[indices].tolist()],
            "weight": self.weights[indices].tolist(),
        }

    def build_report(self, source: OccurrenceSource, word_count: int) -> WordReport:
        """Summarise the labels. `word_count` is the number of words in the whole report."""
        sizes = np.bincount(self.sense_indices).tolist()
        ranked_senses = [sense_index for sense_index, name in enumerate(self.sense_names) if name != NO_SENSE]
        ranked_senses.sort(key=lambda sense_index: (-sizes[sense_index], self.sense_names[sense_index]))
        grouped_occurrences = self._select_grouped_occurrences(source, ranked_senses)
        shares, change = compare_groups(*grouped_occurrences, source.group_names)

        line_count = min(_MAX_LINES_PER_WORD, _MAX_CONCORDANCE_LINES // min(word_count, MAX_REPORT_WORDS))
        permutation = np.random.default_rng(0).permutation(len(self.rows))
        examples = {
            sense_index: self._select_examples(sense_index, permutation) for sense_index in ranked_senses[:MAX_SENSES]
        }
        indices = np.unique(np.concatenate([permutation[:line_count], *examples.values()]))
        columns = self._get_columns(indices)
        rows = zip(*(columns[field.name] for field in fields(Occurrence)), strict=True)
        occurrences_by_index = {index: Occurrence(*row) for index, row in zip(indices.tolist(), rows, strict=True)}

        gold, group_sizes, senses = self._count_gold_labels(source), Counter[str](), []
        for sense_index in ranked_senses:
            label, size = self.sense_names[sense_index], sizes[sense_index]
            sense_examples = [occurrences_by_index[index] for index in examples.get(sense_index, [])]
            by_group = shares.get(sense_index, {})
            group_sizes.update({group: share.uses for group, share in by_group.items()})
            gold_counts = dict(sorted(gold.get(sense_index, {}).items()))
            share, keywords = size / len(self.rows), self._get_keywords(label)
            senses.append(
                SenseSummary(label, share, keywords, sense_examples, gold_counts, uses=size, by_group=by_group)
            )
        training_count = len(self.fitted_word.word.contexts) if self.fitted_word.config else None
        concordance = list(occurrences_by_index.values())
        return WordReport(
            self.name,
            len(self.occurrences),
            training_count,
            len(self.rows),
            senses,
            dict(group_sizes),
            change,
            concordance,
            period_changes=compare_periods(*grouped_occurrences, source.group_names),
        )

    def _select_grouped_occurrences(
        self, source: OccurrenceSource, ranked_senses: list[int]
    ) -> tuple[Array, Array, Array]:
        """Return the sense, the group and the document of each occurrence that has a sense and a group."""
        groups = self.occurrences.groups[self.rows]
        mask = np.isin(self.sense_indices, ranked_senses) & np.array(list(map(bool, source.group_names)))[groups]
        return self.sense_indices[mask], groups[mask], self.occurrences.documents[self.rows][mask]

    def _select_examples(self, sense_index: int, permutation: Array) -> Array:
        """Return the indices into `rows` of a sense's highest-confidence occurrences."""
        if self.fitted_word.config:
            for summary in self.fitted_word.summaries:
                if summary.label == self.sense_names[sense_index]:
                    return np.asarray(self.rows.searchsorted(self.occurrences.get_rows(summary.examples)))
        indices = permutation[self.sense_indices[permutation] == sense_index]
        return np.asarray(indices[np.argsort(-self.weights[indices], kind="stable")[:MAX_EXAMPLES]])

    def _get_keywords(self, name: str) -> list[str]:
        """Return the keywords of the sense `name`. The keywords of merged senses are interleaved."""
        keyword_lists = [
            words
            for label, words in self.fitted_word.keywords.items()
            if self.fitted_word.predictor.get_sense_name(label) == name
        ]
        return list(
            dict.fromkeys(word for same_rank_words in zip_longest(*keyword_lists) for word in same_rank_words if word)
        )[:MAX_KEYWORDS]

    def _count_gold_labels(self, source: OccurrenceSource) -> dict[int, Counter[str]]:
        labels = {id: get_top_label(weights) for id, weights in source.get_gold_labels(self.name).items() if weights}
        counts: dict[int, Counter[str]] = {}
        for sense_index, label in zip(self.get_sense_indices(list(labels)).tolist(), labels.values(), strict=True):
            counts.setdefault(sense_index, Counter())[label] += 1
        return counts
