"""Chinese Whispers (Biemann 2006)."""

from typing import Any

import numpy as np

from wsibench.compute.arrays import Array, kernel


def run_chinese_whispers(graph: Any, rounds: int, rng: np.random.Generator) -> Array:
    """Return each node's label. Nodes start with unique labels, then adopt the highest-weighted neighbour label.

    Parameters
    ----------
    graph : sparse matrix in CSR format
        Row i contains the positive weight of each neighbour's influence on node i.
    rounds : int
        The maximum number of iterations over the nodes. Iteration stops early if no label changes.
    rng : numpy.random.Generator
        Determines the node order in each iteration, and breaks ties.
    """
    labels = np.arange(graph.shape[0])
    indptr, indices, weights = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data.astype(float)
    for _ in range(rounds):
        if not _update_labels(indptr, indices, weights, rng.permutation(len(labels)), rng.random(len(labels)), labels):
            break
    return labels


@kernel
def _update_labels(
    indptr: Array, indices: Array, weights: Array, order: Array, tie_breakers: Array, labels: Array
) -> bool:
    """Update `labels` in place, in `order`, and return whether any changed. Ties are broken by `tie_breakers`."""
    label_weights, changed = np.zeros(len(labels)), False
    for node in order:
        edges = range(indptr[node], indptr[node + 1])
        for edge in edges:
            label_weights[labels[indices[edge]]] += weights[edge]
        best_label = labels[node]
        for edge in edges:
            candidate_label = labels[indices[edge]]
            if (label_weights[candidate_label], tie_breakers[candidate_label]) > (
                label_weights[best_label],
                tie_breakers[best_label],
            ):
                best_label = candidate_label
        for edge in edges:
            label_weights[labels[indices[edge]]] = 0
        changed |= best_label != labels[node]
        labels[node] = best_label
    return changed
