"""Trivial baselines, and an inducer that reads external predictions."""

from dataclasses import dataclass

import numpy as np

import wsibench
from wsibench import Inducer, Word
from wsibench.toolkit import Array, check_minimum
from wsibench_baselines.key_file import KeyFile


@dataclass
class OneCluster(Inducer):
    """Baseline: one cluster for each word."""

    cacheable = True
    supervision = "corpus"
    baseline = True

    def induce(self, word: Word) -> list[int]:
        return [0] * len(word.contexts)


@dataclass
class Singletons(Inducer):
    """Baseline: one cluster for each instance."""

    cacheable = True
    supervision = "corpus"
    baseline = True

    def induce(self, word: Word) -> range:
        return range(len(word.contexts))


@dataclass
class Random(Inducer):
    """Baseline: one of k clusters, at random."""

    k: int = 5
    """The number of clusters."""

    cacheable = True
    supervision = "corpus"
    baseline = True

    def __post_init__(self) -> None:
        check_minimum(1, self, "k")

    def induce(self, word: Word) -> Array:
        return word.rng().integers(self.k, size=len(word.contexts))


@dataclass
class RandomGraded(Inducer):
    """Baseline: two clusters, with a random weight for each. It is run on datasets with graded labels."""

    cacheable = True
    supervision = "corpus"
    baseline = True
    graded_only = True

    def induce(self, word: Word) -> Array:
        # The weights are uniform on a grid of hundredths. A word with many instances then has few distinct
        # predictions, which speeds up scoring.
        weights = np.ones((len(word.contexts), 2))
        rng = word.rng()
        secondary_cluster = rng.integers(2, size=len(weights))
        weights[np.arange(len(weights)), secondary_cluster] = rng.integers(1, 101, size=len(weights)) / 100
        return weights


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("one_cluster", OneCluster)
    registry.inducer("singletons", Singletons)
    registry.inducer("random", Random)
    registry.inducer("random_graded", RandomGraded)
    registry.inducer("key", KeyFile)
