"""How `sigil_plus` clusters context vectors, starting from SIGIL's labels."""

import numpy as np

from wsibench.toolkit import Array, compute_centroids, l2_normalize


def smooth_vectors(vectors: Array, neighbours: int) -> Array:
    """Move each unit vector two thirds of the way to the mean of its nearest `neighbours`."""
    neighbours = min(neighbours, len(vectors) - 1)
    if neighbours < 1:
        return vectors
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    nearest = np.argpartition(-cosines, neighbours - 1, axis=1)[:, :neighbours]
    return l2_normalize(vectors + 2 * vectors[nearest].mean(1))


def select_cores(vectors: Array, votes: Array, size: int) -> list[Array]:
    """Return, for each of SIGIL's senses, the rows of the `size` contexts that are nearest to its centroid.

    Parameters
    ----------
    vectors : array
        A unit vector for each context.
    votes : array
        SIGIL's votes for each context and sense. A context without votes belongs to no sense.
    size : int
        The maximum number of contexts in a core.
    """
    voted_rows = np.flatnonzero(votes.any(1))
    senses = votes[voted_rows].argmax(1)
    core_rows = []
    for sense in np.unique(senses):
        rows = voted_rows[senses == sense]
        typicality = vectors[rows] @ vectors[rows].mean(0)
        core_rows.append(rows[np.argsort(-typicality, kind="stable")[:size]])
    return core_rows


def fit_centroids(vectors: Array, clusters: list[Array], round_count: int) -> tuple[Array, Array]:
    """Run k-means from the rows in `clusters`. Return the centroids and the sizes of the non-empty clusters."""
    labels = np.repeat(np.arange(len(clusters)), [len(rows) for rows in clusters])
    means = compute_centroids(vectors[np.concatenate(clusters)], labels)
    for _ in range(round_count - 1):
        means = compute_centroids(vectors, (vectors @ means.T).argmax(1))
    used_clusters, sizes = np.unique((vectors @ means.T).argmax(1), return_counts=True)
    return means[used_clusters], sizes


def fit_seeded_centroids(vectors: Array, points: Array, votes: Array, round_count: int) -> tuple[Array, Array]:
    """Return a centroid and a size for every seed, in the order of the columns of `votes`.

    Parameters
    ----------
    vectors, points : array
        A unit vector for each context, before and after smoothing.
    votes : array
        SIGIL's votes for each context and seed.
    round_count : int
        The number of k-means rounds. A sense that would become empty keeps its previous members.
    """
    vote_fractions = votes / np.maximum(votes.sum(1, keepdims=True), 1e-300)
    senses = np.arange(votes.shape[1])[:, None]
    # Each sense starts with the contexts where it has the most votes, and the one where its vote fraction is highest.
    members = ((vote_fractions.argmax(1) == senses) & votes.any(1)) | (
        np.arange(len(votes)) == vote_fractions.argmax(0)[:, None]
    )
    for round_vectors in [points, *[vectors] * (round_count - 1)]:
        nearest = (round_vectors @ l2_normalize(members @ round_vectors).T).argmax(1) == senses
        members = np.where(nearest.any(1, keepdims=True), nearest, members)
    means = l2_normalize(members @ vectors)
    return means, np.bincount((vectors @ means.T).argmax(1), minlength=len(means))


def cluster_average_linkage(vectors: Array, groups: list[Array], k: int, min_cluster_fraction: float) -> list[Array]:
    """Repeatedly merge the two clusters of highest mean cosine, and return the rows of at most `k` clusters.

    The last merges often only add a few outliers to one large cluster. So the result is the last level with `k`
    large clusters, or else the level with the most among those with under `10 * k` clusters. The contexts of smaller
    clusters are omitted.

    Parameters
    ----------
    vectors : array
        A unit vector for each context.
    groups : list of arrays
        Each array contains rows that start as one cluster. Every other row starts as a singleton.
    k : int
        The maximum number of clusters.
    min_cluster_fraction : float
        A cluster is large if it contains at least this fraction of the contexts.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(vectors) < 2:
        return [np.arange(len(vectors))]
    # A mean of cosines is a dot product of means, so each member of a group can be replaced by the group's mean.
    points = vectors.copy()
    for rows in groups:
        points[rows] = vectors[rows].mean(0)
    distances = np.maximum(1 - points @ points.T, 0)
    for rows in groups:
        distances[np.ix_(rows, rows)] = 0
    tree = linkage(squareform(distances, checks=False), "average")

    best_clusters = [np.arange(len(vectors))]
    for cluster_count in range(k, 10 * k):
        large_clusters = [
            rows
            for rows in _group_rows_by_label(fcluster(tree, cluster_count, "maxclust"))
            if len(rows) >= min_cluster_fraction * len(vectors)
        ]
        if len(large_clusters) > len(best_clusters):
            best_clusters = large_clusters
        if len(best_clusters) >= k:
            break
    return best_clusters[:k]


def _group_rows_by_label(labels: Array) -> list[Array]:
    return sorted((np.flatnonzero(labels == label) for label in np.unique(labels)), key=len, reverse=True)
