"""Buckshot (Cutting et al. 1992): agglomerate a sample, then refine on all the contexts."""

import numpy as np

from wsibench.toolkit import Array, compute_centroids


def cluster_group_average(vectors: Array, k: int) -> Array:
    """Return cluster labels for unit `vectors`, repeatedly merging the pair whose union has the highest mean cosine.

    SciPy's `average` differs: it counts only the pairs that cross the two clusters.
    """
    # sums[a, b] is the sum of the cosines between the members of the clusters a and b.
    sums = vectors.astype(float) @ vectors.astype(float).T
    sizes, labels = np.ones(len(vectors)), np.arange(len(vectors))
    while len(sizes) > k:
        within_sums, merged_sizes = sums.diagonal(), sizes[:, None] + sizes
        mean_cosines = (within_sums[:, None] + within_sums + 2 * sums - merged_sizes) / (
            merged_sizes * (merged_sizes - 1)
        )
        np.fill_diagonal(mean_cosines, -np.inf)
        a, b = sorted(divmod(int(mean_cosines.argmax()), len(sizes)))
        sums[a] += sums[b]
        sums[:, a] += sums[:, b]
        sizes[a] += sizes[b]
        sums, sizes = np.delete(np.delete(sums, b, 0), b, 1), np.delete(sizes, b)
        labels = np.where(labels == b, a, labels - (labels > b))
    return labels


def cluster_buckshot(vectors: Array, k: int, sample_size: int, rounds: int, rng: np.random.Generator) -> Array:
    """Return the unit centroids of at most `k` clusters, largest first, after `rounds` of k-means on all vectors."""
    sampled_vectors = vectors[rng.permutation(len(vectors))[: max(sample_size, k)]]
    initial_centroids = compute_centroids(sampled_vectors, cluster_group_average(sampled_vectors, k))
    return (
        compute_centroids(vectors, (vectors @ initial_centroids.T).argmax(1), rounds - 1)
        if rounds
        else initial_centroids
    )
