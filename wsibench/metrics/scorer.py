"""Score a system's key against the gold key, word by word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Any

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.errors import make_unknown_choice_error, require
from wsibench.metrics.catalog import PROTOCOLS, MetricCatalog, expand_metric_names
from wsibench.metrics.change_score import Groups, count_groups
from wsibench.metrics.keys import Key
from wsibench.metrics.labelling import Labelling
from wsibench.metrics.matching import align_keys
from wsibench.metrics.period_change import PERIOD_CHANGE_SPEARMAN
from wsibench.metrics.score import Part, PartArrays, Score, VectorPart, WeightedValue, to_weighted_value
from wsibench.metrics.supervised import Folds
from wsibench.metrics.word import ScoredWord
from wsibench.text.names import split_language


@dataclass
class WordMetricTable:
    """The scores of a key, in the format of the store."""

    metrics: dict[str, float | None]
    """Each score over the whole key, or None where it is undefined."""
    words: list[str]
    parts: dict[str, list[list[float]]]
    """For each part, a list of its values by word, and a list of the words' weights."""
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if any([len(side) for side in part] != [len(self.words)] * 2 for part in self.parts.values()):
            raise ValueError("its scores by word are incomplete")

    def has_parts(self, score: Score) -> bool:
        return all(part.name in self.parts for part in score.parts)

    def get_part_arrays(self, score: Score) -> PartArrays:
        """Return the values and the weights of the score's parts, each shaped (words, parts)."""
        values, weights = np.array(
            [self.parts[name] for part in score.parts for name in self._get_column_names(part)], float
        ).transpose(1, 2, 0)
        return values, weights

    def _get_column_names(self, part: Part | VectorPart) -> Iterable[str]:
        if isinstance(part, Part):
            return [part.name]
        return takewhile(self.parts.__contains__, map(part.get_column_name, count()))

    def aggregate_score(self, score: Score) -> float | None:
        """Return the score over all words, computed from its parts."""
        return nan_to_none(score.combine(*self.get_part_arrays(score), np.ones((1, len(self.words))))[0])

    def round_parts(self) -> WordMetricTable:
        """Return a copy in which each word's values have seven decimals, which halves the size of a record.

        The parts of `period_change_spearman` are not rounded, since its ranks depend on their last digits.
        """
        exact_names = {name for part in PERIOD_CHANGE_SPEARMAN.parts for name in self._get_column_names(part)}
        parts = {
            name: part if name in exact_names else [list(map(_round_value, side)) for side in part]
            for name, part in self.parts.items()
        }
        return WordMetricTable(self.metrics, self.words, parts, self.notes)


@dataclass
class MetricResults(WordMetricTable):
    """The scores of a key: `metrics` by name, `by_word(name)`, and `notes` on data missing from the keys."""

    catalog: MetricCatalog = field(default_factory=MetricCatalog, repr=False, compare=False)

    def by_word(self, metric: str) -> dict[str, float | None]:
        """Return the score named `metric` for each word alone."""
        score = self.catalog[metric]
        require(self.has_parts(score), f"{metric} was not among the scores that were asked for")
        return dict(
            zip(self.words, map(nan_to_none, score.combine.score_by_word(*self.get_part_arrays(score))), strict=True)
        )


def _round_value(value: float) -> float:
    value = round(float(value), 7)
    return int(value) if value.is_integer() else value


def nan_to_none(value: Array | float) -> float | None:
    """Return the value as a float, or None if it is not finite."""
    return float(value) if np.isfinite(value) else None


def score_keys(
    gold: Key,
    system: Key,
    metrics: Iterable[str] | None = None,
    *,
    mapping: bool = True,
    protocol: str = "default",
    folds: Folds = (),
    groups: Groups | None = None,
    vector_distances: Mapping[str, tuple[float, float]] | None = None,
    catalog: MetricCatalog | None = None,
    gold_cache: dict[str, Labelling] | None = None,
) -> MetricResults:
    """Return the scores named in `metrics`, or else the catalog's defaults. See `wsibench.score`.

    `gold_cache` caches the results that depend only on `gold`. Pass the same dict to all calls with that key.
    """
    catalog = catalog or MetricCatalog()
    group_count = count_groups(groups)
    names = catalog.get_default_names(bool(folds), group_count) if metrics is None else expand_metric_names(metrics)
    requested_scores = [catalog[name] for name in names]
    for score in requested_scores:
        require(folds or not score.needs_folds, f"{score.name} needs test folds, and none were given")
        require(not groups or score.accepts_group_count(group_count), f"{score.name} needs exactly two groups")
        require(
            score.accepts_group_count(group_count),
            f"{score.name} needs the instances' groups, which a key does not contain. "
            "Score the key on its dataset: wsibench inducer=key inducer.path=KEY dataset=NAME",
        )
    if protocol not in PROTOCOLS:
        raise make_unknown_choice_error("protocol", protocol, PROTOCOLS)
    gold, system, notes = align_keys(gold, system)

    parts = {part.name: part for score in requested_scores for part in score.parts}
    values_by_part: dict[str, list[Any]] = {name: [] for name in sorted(parts)}
    gold_cache = {} if gold_cache is None else gold_cache
    for word in _iter_scored_words(
        gold, system, mapping, protocol, folds, groups or {}, vector_distances or {}, gold_cache
    ):
        for name, part in parts.items():
            try:
                value: Any = word.compute_once(part.measure)
                values_by_part[name].append(to_weighted_value(value) if isinstance(part, Part) else value)
            except Exception as error:
                error.add_note(f"in the score {name}, at the word {word.name!r}")
                raise

    part_columns = {
        column_name: [list(side) for side in zip(*pairs, strict=True)]
        for name, values in values_by_part.items()
        for column_name, pairs in _split_into_columns(parts[name], values).items()
    }
    scores = MetricResults({}, list(gold), part_columns, notes, catalog)
    scores.metrics = {score.name: scores.aggregate_score(score) for score in requested_scores}
    return scores


def _split_into_columns(part: Part | VectorPart, values: list[Any]) -> dict[str, list[WeightedValue]]:
    """Return the words' weighted values by stored name. A vector's missing items get the weight 0."""
    if isinstance(part, Part):
        return {part.name: values}
    return {
        part.get_column_name(index): [to_weighted_value(row[index] if index < len(row) else None) for row in values]
        for index in range(max(1, *map(len, values)))
    }


def _weight_languages(gold: Key, system: Key) -> dict[str, tuple[int, float]]:
    """Return the `language_index` and the `language_weight` of each word."""
    languages = {word: split_language(word)[1] for word in gold}
    word_counts = Counter(languages.values())
    indices = {language: index for index, language in enumerate(sorted(word_counts))}
    predicted = {languages[word] for word in gold if any(system.get(word, {}).values())} or set(word_counts)
    mean_count = len(gold) / len(word_counts)
    return {
        word: (indices[language], mean_count / word_counts[language] if language in predicted else 0)
        for word, language in languages.items()
    }


def _iter_scored_words(
    gold: Key,
    system: Key,
    mapping: bool,
    protocol: str,
    folds: Folds,
    groups: Groups,
    vector_distances: Mapping[str, tuple[float, float]],
    gold_arrays: dict[str, Labelling],
) -> Iterator[ScoredWord]:
    instance_count = sum(map(len, gold.values()))
    languages, group_count = _weight_languages(gold, system), count_groups(groups)
    results_by_shape: dict[object, dict[object, Any]] = {}
    for name, labelled in gold.items():
        if name not in gold_arrays:
            gold_arrays[name] = Labelling(list(labelled.values()))
        predictions, gold_labelling = system.get(name, {}), gold_arrays[name]
        group_indices = np.array([groups.get(name, {}).get(id, -1) for id in labelled]) if groups else None
        word = ScoredWord(
            name=name,
            ids=list(labelled),
            gold=gold_labelling,
            system=Labelling([predictions.get(id, {}) for id in labelled]),
            extra_predictions=[weights for id, weights in predictions.items() if weights and id not in labelled],
            includes_extra_predictions=protocol == "semeval2013-release",
            mapping=mapping,
            max_weight=max(1 / len(gold), gold_labelling.size / instance_count),
            folds=[np.array([id in fold.get(name, ()) for id in labelled]) for fold in folds],
            groups=() if group_indices is None else tuple(group_indices == np.arange(group_count)[:, None]),
            vector_distances=vector_distances.get(name),
            language_index=languages[name][0],
            language_weight=languages[name][1],
        )
        word.attach_shape_cache(results_by_shape)
        yield word
