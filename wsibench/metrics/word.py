"""The gold labels and a system's predictions for one word, which are the input of every score."""

import math
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.metrics.keys import Weights
from wsibench.metrics.labelling import MAX_ARRAY_CELLS, Labelling

_SHUFFLED_PREDICTION_COUNT = 300_000
"""The total number of predictions shuffled per dataset. It keeps a chance level's standard error below .002."""
_MIN_SHUFFLES, _MAX_SHUFFLES = 2, 2000
_TINY, _MAX_SHAPES = 10, 5000

# NumPy guarantees that the stream of RandomState is stable. Constructing one takes longer than scoring a small word,
# so one instance is reseeded for each word.
_RANDOM, _RANDOM_LOCK = np.random.RandomState(0), threading.Lock()


@dataclass(frozen=True)
class ScoredWord:
    """One word of the gold key, with the system's predictions for the same instances in the same order.

    `gold.answers` and `system.answers` contain each instance's weights by label.
    """

    name: str
    ids: Sequence[str]
    gold: Labelling
    system: Labelling
    extra_predictions: Sequence[Weights] = ()
    """The system's predictions for instances of this word that are not in the gold key."""
    includes_extra_predictions: bool = False
    """Whether the fuzzy scores include `extra_predictions`, as the scorers released in 2013 did."""
    mapping: bool = True
    """Whether clusters are mapped to gold senses before the scores that compare instance by instance."""
    max_weight: float = 1
    """The maximum weight of this word in a mean over the dataset's words."""
    folds: Sequence[Array] = ()
    """For each test fold, if there are any, a mask of the instances that are in it."""
    groups: Sequence[Array] = ()
    """For each of the dataset's groups, if it has several, a mask of the instances that are in it."""
    vector_distances: tuple[float, float] | None = None
    """The mean cosine distance of the inducer's vectors between the two groups, and its chance level."""
    language_index: int = 0
    """The index of the word's language, among those of the gold key."""
    language_weight: float = 1
    """The weight that makes a mean over words the mean over languages. It is 0 in a language with no predictions."""
    _memoized_results: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    _results_by_shape: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def compute_once[T](self, function: Callable[[ScoredWord], T]) -> T:
        """Return `function(self)`, memoized so that several scores can share one computation."""
        if function not in self._memoized_results:
            self._memoized_results[function] = function(self)
        result: T = self._memoized_results[function]
        return result

    def has_only_hard_labels(self) -> bool:
        """Return whether no instance has several gold labels or several predicted labels."""
        return bool(self.gold.lengths.max() <= 1 and self.system.lengths.max() <= 1)

    def attach_shape_cache(self, results_by_shape: dict[object, dict[object, Any]]) -> None:
        """Share the results of `cache_by_shape` functions with the other words registered in `results_by_shape`.

        A dataset may have thousands of very small words. Many have the same *shape*: the same gold labels and the same
        hard clusters, up to renaming.
        """
        gold, system = self.gold, self.system
        if gold.size > _TINY or system.lengths.max() > 1 or self.extra_predictions or not self.mapping:
            return
        label_to_id = {len(system.labels): -1}  # Unpredicted instances are distinguished from ordinary clusters.
        clusters = tuple(label_to_id.setdefault(label, len(label_to_id)) for label in system.hard_labels.tolist())
        shape = gold.lengths.tobytes(), gold.columns.tobytes(), gold.weights.tobytes(), clusters
        if shape in results_by_shape or len(results_by_shape) < _MAX_SHAPES:
            object.__setattr__(self, "_results_by_shape", results_by_shape.setdefault(shape, {}))

    def get_identity_permutation(self) -> Array:
        """Return the identity permutation, in the format that `iter_permutation_batches` yields."""
        return np.arange(self.gold.size)[None]

    def iter_permutation_batches(self, cells_per_shuffle: int = 0, fraction: float = 1) -> Iterator[Array]:
        """Yield batches of shuffles. A row maps each gold instance to the instance whose prediction it receives.

        `cells_per_shuffle` is the caller's memory use for one shuffle. It affects the batch size, but not the shuffles.
        `fraction` is the fraction of the shuffles to yield.
        """
        permutations = self.compute_once(_generate_shuffles)[: self._compute_shuffle_count(fraction)]
        batch_size = max(1, MAX_ARRAY_CELLS // max(cells_per_shuffle, self.gold.size))
        for start in range(0, len(permutations), batch_size):
            yield permutations[start : start + batch_size]

    def _compute_shuffle_count(self, fraction: float) -> int:
        # The variance of a word's score decreases with its size, and its effect on the dataset's score with its weight.
        full_count = min(_SHUFFLED_PREDICTION_COUNT * self.max_weight / self.gold.size, _MAX_SHUFFLES)
        return max(math.ceil(fraction * full_count), _MIN_SHUFFLES)

    def iter_shuffled_words(self) -> Iterator[ScoredWord]:
        """Yield this word with its predictions randomly permuted, once for each shuffle."""
        for batch in self.iter_permutation_batches(fraction=1 / 3):  # Scoring them one by one is slow.
            for permutation in batch:
                yield replace(self, system=self.system.take(permutation))

    def build_fuzzy_labellings(self) -> tuple[Labelling, Labelling]:
        """Return the gold and system labels that the fuzzy scores compare. The gold key's instances come first."""
        if not (self.includes_extra_predictions and self.extra_predictions):
            return self.gold, self.system
        unlabelled: list[Weights] = [{} for _ in self.extra_predictions]
        return Labelling([*self.gold.answers, *unlabelled]), Labelling([*self.system.answers, *self.extra_predictions])


def _generate_shuffles(word: ScoredWord) -> Array:
    with _RANDOM_LOCK:
        _RANDOM.seed(zlib.crc32(word.name.encode()))
        return _RANDOM.random_sample((word._compute_shuffle_count(1), word.gold.size)).argsort(1)


def cache_by_shape[T](function: Callable[[ScoredWord], T]) -> Callable[[ScoredWord], T]:
    """Memoize `function` across all words of one shape (see `ScoredWord.attach_shape_cache`).

    The function must not depend on the names of the word or of its labels, on its ids, folds, groups or shuffles.
    """

    @wraps(function)
    def call_memoized(word: ScoredWord) -> T:
        if function not in word._results_by_shape:
            word._results_by_shape[function] = function(word)
        result: T = word._results_by_shape[function]
        return result

    return call_memoized
