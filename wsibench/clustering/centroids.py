"""Assign new vectors to the nearest cluster."""

from dataclasses import dataclass

import numpy as np

from wsibench.clustering.options import Metric
from wsibench.clustering.points import scale_vectors
from wsibench.compute.arrays import Array


@dataclass
class Centroids:
    """The mean vector of each cluster. It can be a field of a `SenseModel`."""

    vectors: Array
    metric: Metric

    @classmethod
    def from_labels(cls, vectors: Array, labels: Array, metric: Metric = "cosine") -> Centroids:
        """Return the centroids of `vectors`, given the `labels` that `cluster_vectors` returned for them."""
        members = labels == np.arange(labels.max() + 1)[:, None]
        means = members @ scale_vectors(vectors, metric) / members.sum(1, keepdims=True)
        return cls(scale_vectors(means, metric), metric)

    def predict(self, vectors: Array) -> Array:
        """Return the label of the nearest centroid for each of `vectors`, or -1 if there is no centroid."""
        if not len(self.vectors):
            return np.full(len(vectors), -1)
        products = scale_vectors(vectors, self.metric) @ self.vectors.T
        return np.asarray((2 * products - (self.vectors**2).sum(1)).argmax(1))
