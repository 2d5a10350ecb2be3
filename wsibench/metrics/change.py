"""How much a word's senses differ between groups of its occurrences, such as periods or sub-corpora.

Each function takes a table of counts, with a row for each sense and a column for each group.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

_FloatArray = NDArray[np.float64]


def compute_change(counts: ArrayLike) -> float:
    """Return the Jensen-Shannon distance, in base 2, between the groups' distributions of senses.

    It is 0 if all groups have the same sense distribution, and 1 if no two groups have a sense in common.
    For k groups it is sqrt((H(mean distribution) − mean H(distribution)) / log2 k), where H is the entropy in bits.
    For two groups that is the standard definition. Groups have equal weight, regardless of their size.

    Parameters
    ----------
    counts : array of shape (senses, groups)
        Groups with no occurrence of the word are ignored.

    Returns
    -------
    float
        NaN if fewer than two groups have an occurrence.
    """
    table = _drop_empty_rows_and_columns(counts)
    return float(compute_distances(table)) if table.shape[1] > 1 else math.nan


def _drop_empty_rows_and_columns(counts: ArrayLike) -> _FloatArray:
    table = np.asarray(counts, dtype=np.float64)
    nonempty: _FloatArray = table[table.any(axis=1)][:, table.any(axis=0)]
    return nonempty


def compute_distances(tables: _FloatArray) -> _FloatArray:
    """Return the Jensen-Shannon distance of each table. The last two axes are the senses and the groups."""
    proportions = tables / tables.sum(axis=-2, keepdims=True)
    ratios = np.divide(
        proportions, proportions.mean(axis=-1, keepdims=True), out=np.ones(proportions.shape), where=proportions > 0
    )
    divergence = (proportions * np.log2(ratios)).sum(axis=-2).mean(axis=-1)
    distances: _FloatArray = np.sqrt(np.clip(divergence / math.log2(tables.shape[-1]), 0, 1))
    return distances
