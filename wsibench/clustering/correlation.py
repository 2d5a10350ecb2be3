"""Correlation clustering (Bansal, Blum and Chawla 2004), by local search."""

import numpy as np

from wsibench.compute.arrays import Array, kernel

_RESTART_COUNT = 10
_MIN_GAIN = 1e-9


def run_correlation_clustering(weights: Array, rng: np.random.Generator) -> Array:
    """Return labels that locally maximise the sum of `weights` within clusters. The diagonal must be 0.

    That minimises the total of the positive weights between clusters and the negative weights within them. Each
    restart alternates between moving single nodes and moving whole clusters, until neither improves the sum.
    """
    best_labels, best_total = np.arange(len(weights)), 0.0
    for _ in range(_RESTART_COUNT):
        labels, total = np.arange(len(weights)), -1.0
        while True:
            _move_nodes(weights, rng.permutation(len(labels)), labels)
            labels = np.unique(labels, return_inverse=True)[1]
            cluster_weights = _sum_by_cluster(weights, labels)
            previous_total, total = total, cluster_weights.trace()
            if total <= previous_total + _MIN_GAIN:
                break
            np.fill_diagonal(cluster_weights, 0)
            merged_labels = np.arange(len(cluster_weights))
            _move_nodes(cluster_weights, rng.permutation(len(merged_labels)), merged_labels)
            labels = merged_labels[labels]
        if total > best_total:
            best_labels, best_total = labels, total
    return best_labels


@kernel
def _move_nodes(weights: Array, order: Array, labels: Array) -> None:
    """Move each node, in `order`, to the cluster to which its weights have the highest sum, until none moves.

    Unused labels have the sum 0, so a node can also start a new cluster.
    """
    label_weights, has_moved = np.zeros(len(labels)), True
    while has_moved:
        has_moved = False
        for node in order:
            label_weights[:] = 0
            for other in range(len(labels)):
                label_weights[labels[other]] += weights[node, other]
            best_label = label_weights.argmax()
            if label_weights[best_label] > label_weights[labels[node]] + _MIN_GAIN:
                labels[node], has_moved = best_label, True


@kernel
def _sum_by_cluster(weights: Array, labels: Array) -> Array:
    """Return the total weight between each pair of clusters."""
    sums = np.zeros((labels.max() + 1, labels.max() + 1))
    for node in range(len(labels)):
        for other in range(len(labels)):
            sums[labels[node], labels[other]] += weights[node, other]
    return sums
