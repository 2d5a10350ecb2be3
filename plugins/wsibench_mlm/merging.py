"""Merge the clusters of a word that are too close to be different senses."""

import numpy as np

from wsibench.toolkit import Array

_DISPERSION_WEIGHT = 0.3
_SIZE_WEIGHT = 0.073


def merge_close_clusters(distances: Array, labels: Array, min_separation: float) -> Array:
    """Merge the two least separated clusters while their separation is below `min_separation`. Return the new labels.

    `distances` are between the instances, in units of the background's spread. Unlike a fraction of the word's own mean
    distance, that scale can show that a word has only one sense.
    """
    members = (labels[:, None] == np.unique(labels)).astype(float)
    while members.shape[1] > 1:
        separations = _compute_separations(distances, members)
        first, second = np.unravel_index(separations.argmin(), separations.shape)
        if separations[first, second] >= min_separation:
            break
        members[:, first] += members[:, second]
        members = np.delete(members, second, 1)
    return np.asarray(members.argmax(1))


def _compute_separations(distances: Array, members: Array) -> Array:
    """Return the separation of each pair of clusters, which are the columns of `members`.

    It is the mean distance between the two. It is lower if they are dispersed, since noisy contexts are far from
    everything, and if one is small, since a few similar contexts are usually a topic or a phrase.
    """
    sizes = members.sum(0)
    sums = members.T @ distances @ members
    dispersions = np.where(sizes > 1, sums.diagonal() / np.maximum(sizes * (sizes - 1), 1), 1)
    separations = (
        sums / np.outer(sizes, sizes)
        - _DISPERSION_WEIGHT * np.add.outer(dispersions, dispersions) / 2
        + _SIZE_WEIGHT * np.log(np.minimum.outer(sizes, sizes) / len(members))
    )
    np.fill_diagonal(separations, np.inf)
    return np.asarray(separations)
