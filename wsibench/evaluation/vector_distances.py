"""Measure how far apart an inducer's vectors are between a dataset's two groups, for `change_apd`."""

from collections.abc import Sequence

import numpy as np

from wsibench.compute.arrays import Array, l2_normalize
from wsibench.errors import InvalidPredictionError
from wsibench.evaluation.task import Task
from wsibench.inducers.execution import pin_thread_counts
from wsibench.inducers.inducer import Inducer, Word
from wsibench.inducers.opaque_ids import anonymize_word


def needs_vector_distances(task: Task, inducer: Inducer) -> bool:
    """Return whether `task` has two groups, and `inducer` may have vectors."""
    return task.group_count == 2 and type(inducer).compute_vectors is not Inducer.compute_vectors


def measure_vector_distances(task: Task, inducer: Inducer, words: Sequence[Word]) -> dict[str, tuple[float, float]]:
    """Return the APD and its chance level for each word that is in both groups. `inducer` was prepared for `words`."""
    distances = {}
    with pin_thread_counts(inducer):
        for word in words:
            groups = np.array([task.groups.get(word.name, {}).get(context.id, -1) for context in word.contexts])
            if not ((groups == 0).any() and (groups == 1).any()):
                continue
            vectors = inducer.compute_vectors(word if inducer.uses_instance_ids else anonymize_word(word))
            if vectors is None:
                continue
            vectors = np.asarray(vectors, float)
            if vectors.ndim != 2 or len(vectors) != len(groups) or not np.isfinite(vectors).all():
                raise InvalidPredictionError(
                    f"word {word.name!r}: compute_vectors must return finite values with a row for each of the "
                    f"{len(groups)} contexts, and returned the shape {vectors.shape}"
                )
            distances[word.name] = _compute_mean_distances(vectors[groups == 0], vectors[groups == 1])
    return distances


def _compute_mean_distances(first: Array, second: Array) -> tuple[float, float]:
    """Return the mean cosine distance of the pairs across the groups, and that of all pairs of distinct vectors.

    The second is the expectation of the first if the vectors are shuffled between the groups.
    """
    first, second = l2_normalize(first), l2_normalize(second)
    pooled = np.vstack([first, second])
    pair_sum = np.square(pooled.sum(0)).sum() - np.square(pooled).sum()
    return float(1 - first.mean(0) @ second.mean(0)), float(1 - pair_sum / (len(pooled) * (len(pooled) - 1)))
