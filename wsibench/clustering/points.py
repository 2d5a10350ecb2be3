"""The instances to cluster, as both pairwise distances and vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wsibench.clustering.options import Metric
from wsibench.compute.arrays import Array, l2_normalize

_DECIMALS = 10
"""Rounding makes the distance between copies of one vector exactly 0."""


@dataclass
class Points:
    distances: Array
    """A symmetric matrix with a zero diagonal. An unknown distance is replaced by the mean of the known ones."""
    metric: Metric
    is_known: Array | bool = True
    """Which of `distances` were given."""

    @classmethod
    def from_vectors(cls, vectors: Array, metric: Metric) -> Points:
        vectors = scale_vectors(vectors, metric)
        if metric == "cosine":
            distances = (1 - vectors @ vectors.T).clip(0).round(_DECIMALS)
            is_zero = ~vectors.any(1)
            distances[np.ix_(is_zero, is_zero)] = 0
        else:
            products = vectors @ vectors.T
            norms = products.diagonal()[:, None] + products.diagonal()
            squares = norms - 2 * products
            distances = np.sqrt(np.where(squares > norms * 10.0**-_DECIMALS, squares, 0))
        np.fill_diagonal(distances, 0)
        points = cls(distances, metric)
        points.vectors = vectors
        return points

    @classmethod
    def from_distances(cls, distances: Array, metric: Metric) -> Points:
        is_known = ~np.isnan(distances)
        np.fill_diagonal(is_known, False)
        distances = np.where(is_known, distances, distances[is_known].mean() if is_known.any() else 0)
        np.fill_diagonal(distances, 0)
        return cls(distances, metric, is_known)

    def __len__(self) -> int:
        return len(self.distances)

    @cached_property
    def mean_distance(self) -> float:
        return float(self.distances.sum() / max(len(self) * (len(self) - 1), 1))

    @cached_property
    def first_copies(self) -> Array:
        """For each point, the index of the first point that has the same distances to all others."""
        indices: dict[bytes, int] = {}
        return np.array([indices.setdefault(row.tobytes(), index) for index, row in enumerate(self.distances)])

    @property
    def squared_distances(self) -> Array:
        """The squared Euclidean distances. Between unit vectors, that is twice the cosine distance."""
        return 2 * self.distances if self.metric == "cosine" else self.distances**2

    @cached_property
    def vectors(self) -> Array:
        """If only distances were given, the coordinates from classical multidimensional scaling."""
        centred = self.squared_distances - self.squared_distances.mean(0)
        eigenvalues, eigenvectors = np.linalg.eigh((centred.mean(1, keepdims=True) - centred) / 2)
        return np.asarray(eigenvectors * np.sqrt(eigenvalues.clip(0)))


def scale_vectors(vectors: Array, metric: Metric) -> Array:
    """Return `vectors` as float64, with unit length if `metric` is the cosine distance."""
    vectors = np.ascontiguousarray(vectors, np.float64)
    return l2_normalize(vectors) if metric == "cosine" else vectors
