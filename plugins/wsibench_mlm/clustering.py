"""Cluster a word's instances by their cosines, and weight the clusters for each instance."""

import numpy as np

from wsibench.toolkit import Array

MAX_CLUSTERED_INSTANCES = 3000
"""If a word has more instances, a sample of this size is clustered."""
_WEIGHT_TEMPERATURE = 0.02


def cluster_instances(
    cosines: Array, k: int, relative_threshold: float, threshold: float, min_cluster_size: int
) -> Array:
    """Return the similarity of each instance to each sense. The senses are sorted by descending size.

    Average linkage merges clusters while their distance is below `relative_threshold` times the mean distance, or below
    `threshold`. The `k` largest clusters with at least `min_cluster_size` members are the senses. An early merge cannot
    be undone, so each instance is then compared with the senses again.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(cosines) < 2:
        return np.ones((len(cosines), 1))
    # Rounding makes the distance between copies of one context exactly 0.
    distances = squareform(np.maximum(1 - cosines, 0).round(5), checks=False)
    labels = fcluster(linkage(distances, "average"), max(threshold, relative_threshold * distances.mean()), "distance")
    members = labels[:, None] == _find_largest_clusters(labels, min_cluster_size)[:k]
    nearest = (cosines @ (members / members.sum(0))).argmax(1)
    return reassign_instances(cosines, np.where(members.any(1), members.argmax(1), nearest), min_cluster_size)


def reassign_instances(cosines: Array, labels: Array, min_cluster_size: int) -> Array:
    """Return each instance's similarity to each cluster that is nearest to enough instances, largest first."""
    similarities = _compute_centroid_similarities(cosines, labels)
    similarities = similarities[:, _find_largest_clusters(similarities.argmax(1), min_cluster_size)]
    return similarities[:, _find_largest_clusters(similarities.argmax(1), 1)]


def _find_largest_clusters(labels: Array, min_cluster_size: int) -> Array:
    """Return the labels with at least `min_cluster_size` instances, most frequent first; if none, only the first."""
    sizes = np.bincount(labels)
    return np.argsort(-sizes, kind="stable")[: max(np.count_nonzero(sizes >= min_cluster_size), 1)]


def _compute_centroid_similarities(cosines: Array, labels: Array) -> Array:
    """Return each instance's cosine with the centroid of each cluster.

    The instance is left out of its own cluster's centroid, or else it would always stay in a small cluster.
    """
    members = labels[:, None] == np.arange(labels.max() + 1)
    sums = cosines @ members
    squared_norms = (sums * members).sum(0)
    left_out = members & (members.sum(0) > 1)
    self_similarities = cosines.diagonal()[:, None]
    return np.asarray(
        (sums - left_out * self_similarities)
        / np.sqrt(np.maximum(squared_norms - left_out * (2 * sums - self_similarities), 1e-12))
    )


def compute_sense_weights(similarities: Array, min_weight: float) -> Array:
    """Return weight 1 for the top sense. Others decay exponentially with the gap, and are 0 below `min_weight`."""
    weights = np.minimum(np.exp((similarities - similarities.max(1, keepdims=True)) / _WEIGHT_TEMPERATURE), 0.99).round(
        4
    )
    weights[np.arange(len(similarities)), similarities.argmax(1)] = 1
    return np.where(weights >= min_weight, weights, 0)
