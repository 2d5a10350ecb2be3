"""Cluster a word's instances: select the number of clusters, and assign the noise points."""

import numpy as np
lazy from sklearn.metrics import calinski_harabasz_score

from wsibench.clustering.centroids import Centroids
from wsibench.clustering.methods import MAX_CANDIDATE_COUNT, METHODS, ClusteringMethod
from wsibench.clustering.options import ClusteringOptions
from wsibench.clustering.points import Points
from wsibench.compute.arrays import Array
from wsibench.errors import require

_NOISE = -1


def cluster_vectors(vectors: Array, options: ClusteringOptions, rng: np.random.Generator) -> Array:
    """Return a label for each vector. The labels are numbered from 0 by descending size, and -1 is no prediction.

    Parameters
    ----------
    vectors : array of shape (instances, dimensions)
        Finite values.
    options : ClusteringOptions
        The method, and how it determines the number of clusters.
    rng : numpy.random.Generator
        Pass `word.rng()`.
    """
    vectors = np.asarray(vectors)
    require(
        vectors.ndim == 2 and vectors.size, f"vectors must have a row for each instance, not the shape {vectors.shape}"
    )
    is_finite = np.isfinite(vectors).all(1)
    require(is_finite.all(), f"row {is_finite.argmin()} of vectors contains NaN or infinity")
    sample = np.sort(rng.permutation(len(vectors))[: options.max_instances])
    sample_labels = _cluster_points(Points.from_vectors(vectors[sample], options.metric), options, rng)
    if len(sample) == len(vectors):
        return sample_labels
    labels = Centroids.from_labels(vectors[sample], sample_labels, options.metric).predict(vectors)
    labels[sample] = sample_labels
    return _renumber_by_size(labels)


def cluster_distances(distances: Array, options: ClusteringOptions, rng: np.random.Generator) -> Array:
    """Return a label for each instance, as `cluster_vectors` does, given the distances between the instances.

    Parameters
    ----------
    distances : array of shape (instances, instances)
        A symmetric matrix of non-negative values. NaN is an unknown distance, which is no edge in Chinese Whispers
        and correlation clustering, and the mean distance in the other methods.
    options, rng
        As for `cluster_vectors`.
    """
    distances = np.asarray(distances, np.float64)
    is_square = distances.ndim == 2 and distances.size and len(distances) == distances.shape[1]
    require(is_square, f"distances must be a square matrix, not of the shape {distances.shape}")
    require(np.allclose(distances, distances.T, atol=1e-5, equal_nan=True), "distances must be symmetric")
    require(
        not (distances < -1e-5).any() and not np.isinf(distances).any(), "distances must be finite and not negative"
    )
    return _cluster_points(Points.from_distances(((distances + distances.T) / 2).clip(0), options.metric), options, rng)


def _cluster_points(points: Points, options: ClusteringOptions, rng: np.random.Generator) -> Array:
    if not points.mean_distance or options.k == 1:
        return np.zeros(len(points), int)
    method = METHODS[options.clustering](points, options, int(rng.integers(2**31)))
    labels = _mark_noise(_select_partition(method), method)
    is_noise = labels == _NOISE
    if options.noise == "nearest":
        labels = _assign_noise(labels, points)
    elif options.noise == "singletons":
        labels[is_noise] = labels.max() + 1 + np.arange(is_noise.sum())
    return _renumber_by_size(labels)


def _select_partition(method: ClusteringMethod) -> Array:
    """Return the method's partition under the criterion of its options."""
    options, criterion = method.options, method.options.resolve_criterion()
    match method.default_criterion if criterion == "auto" else criterion:
        case "auto":
            return method.cluster_by_default()
        case "threshold":
            return method.cluster_by_threshold(options.threshold or 0)
        case "fixed":
            count = options.k or 1
            candidates = method.iter_candidates(range(count, count + 1))
            # Surplus clusters become noise, so a partition that has too many is better than one that has too few.
            return max(
                candidates, key=lambda labels: (_count_clusters(labels, method), _score_partition(labels, method))
            )
    candidates = method.iter_candidates(range(2, (options.k or MAX_CANDIDATE_COUNT) + 1))
    scored_candidates = ((_score_partition(labels, method), labels) for labels in candidates)
    score, labels = max(scored_candidates, key=lambda pair: pair[0])
    return labels if score > -np.inf else np.zeros_like(labels)


def _count_clusters(labels: Array, method: ClusteringMethod) -> int:
    return int(_mark_noise(labels, method).max() + 1)


def _score_partition(labels: Array, method: ClusteringMethod) -> float:
    """Return the silhouette or the Calinski-Harabasz index of `labels`, or minus infinity if it is undefined."""
    points, labels = method.points, _assign_noise(_mark_noise(labels, method), method.points)
    if not 1 < labels.max() + 1 < len(points):
        return -np.inf
    if method.options.criterion == "calinski_harabasz":
        return float(calinski_harabasz_score(points.vectors, labels))
    return _compute_silhouette(points.distances, labels)


def _compute_silhouette(distances: Array, labels: Array) -> float:
    """Return scikit-learn's `silhouette_score`, whose input validation takes most of the time for a small word."""
    members, sizes = labels[:, None] == np.arange(labels.max() + 1), np.bincount(labels)
    mean_distances = distances @ members / np.maximum(sizes - members, 1)
    within, between = mean_distances[members], np.where(members, np.inf, mean_distances).min(1)
    return float(np.mean((sizes[labels] > 1) * (between - within) / np.maximum(within, between).clip(1e-300)))


def _mark_noise(labels: Array, method: ClusteringMethod) -> Array:
    """Renumber `labels`, and mark the clusters that are too small, or not among the `k` largest, as noise."""
    labels = _renumber_by_size(labels[method.points.first_copies])  # Some methods separate copies of a point.
    count = np.count_nonzero(np.bincount(labels[labels != _NOISE]) >= method.min_cluster_size)
    return np.where(labels < min(count, method.options.k or count), labels, _NOISE)


def _assign_noise(labels: Array, points: Points) -> Array:
    """Move each noise point to the cluster whose members are nearest on average. Without clusters, create one."""
    is_noise = labels == _NOISE
    if is_noise.all():
        return np.zeros_like(labels)
    members = labels[:, None] == np.arange(labels.max() + 1)
    labels = labels.copy()
    labels[is_noise] = (points.distances[is_noise] @ (members / members.sum(0))).argmin(1)
    return labels


def _renumber_by_size(labels: Array) -> Array:
    """Return `labels` numbered from 0 by descending size, and then by first occurrence. Noise is unchanged."""
    is_clustered, renumbered = labels >= 0, np.full(len(labels), _NOISE)
    _, first_indices, inverse, sizes = np.unique_all(labels[is_clustered])
    renumbered[is_clustered] = np.argsort(np.lexsort((first_indices, -sizes)))[inverse]
    return renumbered
