"""Sparse contingency tables of a word's clusters and gold senses."""

import math
from functools import cached_property

import numpy as np

from wsibench.compute.arrays import Array, concatenate_ranges


class Contingency:
    """One contingency table for each row of `orders`, a permutation of the cluster labels over the instances.

    Only nonzero cells are stored: `table`, `cluster`, `sense` and `count` have one item per cell.
    """

    def __init__(self, senses: Array, clusters: Array, orders: Array) -> None:
        senses, self.sense_sizes = renumber_labels(senses)
        clusters, self.cluster_sizes = renumber_labels(clusters)
        self.table_count, self.size = orders.shape
        shape = self.table_count, len(self.cluster_sizes), len(self.sense_sizes)
        cells = np.ravel_multi_index((np.arange(self.table_count)[:, None], clusters[orders], senses), shape)
        cells, self.count = np.unique(cells, return_counts=True)
        self.table, self.cluster, self.sense = np.unravel_index(cells, shape)

    @property
    def is_permutation_invariant(self) -> bool:
        """Whether all shuffles have equal scores, because one side has a single label, or one label per instance."""
        return bool({len(self.cluster_sizes), len(self.sense_sizes)} & {1, self.size})

    @cached_property
    def sense_entropy(self) -> float:
        return compute_entropy(self.sense_sizes)

    @cached_property
    def cluster_entropy(self) -> float:
        return compute_entropy(self.cluster_sizes)

    @property
    def joint_entropy(self) -> float:
        return compute_entropy(self.count[self.table == 0])


def renumber_labels(labels: Array) -> tuple[Array, Array]:
    """Return `labels` renumbered consecutively from 0, and the instance count of each label."""
    sizes = np.bincount(labels)
    return ((sizes > 0).cumsum() - 1)[labels], sizes[sizes > 0]


def compute_entropy(counts: Array) -> float:
    """Return −Σ p log₂ p for p = `counts` / Σ `counts`. All counts must be positive."""
    probabilities = counts / counts.sum()
    return abs(float(probabilities @ np.log2(probabilities)))


def compute_expected_mutual_information(cluster_sizes: Array, sense_sizes: Array) -> float:
    """Return the mean mutual information over all shuffles of the instances, in bits (Vinh et al. 2009)."""
    n = int(cluster_sizes.sum())
    log_factorial = np.concatenate([[0], np.log(np.arange(1, n + 1)).cumsum()])

    def compute_log_binomial(a: Array | int, b: Array) -> Array:
        return np.asarray(log_factorial[a] - log_factorial[b] - log_factorial[a - b])

    # Clusters of equal size contribute equal terms, and so do senses.
    sizes, multiplicities = np.unique(cluster_sizes, return_counts=True)
    total = 0.0
    for sense_size, sense_multiplicity in zip(*np.unique(sense_sizes, return_counts=True), strict=True):
        min_overlap = np.maximum(1, sizes + sense_size - n)
        overlap_counts = np.minimum(sizes, sense_size) - min_overlap + 1
        overlap, cluster_size = concatenate_ranges(min_overlap, overlap_counts), np.repeat(sizes, overlap_counts)
        probability = np.exp(
            compute_log_binomial(sense_size, overlap)
            + compute_log_binomial(n - sense_size, cluster_size - overlap)
            - compute_log_binomial(n, cluster_size)
        )
        information = overlap / n * np.log2(n * overlap / (cluster_size * sense_size))
        total += float(sense_multiplicity * (np.repeat(multiplicities, overlap_counts) @ (probability * information)))
    return total


def count_pairs(sizes: Array) -> int:
    """Return the number of pairs of instances that share a label, given the instance count of each label."""
    return int((sizes * (sizes - 1)).sum()) // 2


def compute_expected_shared_pairs(first_sizes: Array, second_sizes: Array) -> float:
    """Return the mean, over all shuffles, of the number of pairs that share a label in both clusterings."""
    return count_pairs(first_sizes) * count_pairs(second_sizes) / max(math.comb(int(first_sizes.sum()), 2), 1)


def compute_adjusted_rand_index(shared_pairs: float, first_sizes: Array, second_sizes: Array) -> float:
    """Return the ARI of two clusterings, or NaN if both have one cluster or both have only singletons."""
    expected_pairs = compute_expected_shared_pairs(first_sizes, second_sizes)
    denominator = (count_pairs(first_sizes) + count_pairs(second_sizes)) / 2 - expected_pairs
    return (shared_pairs - expected_pairs) / denominator if denominator else math.nan
