"""List the pairs of a word's instances that share a label, with their agreements.

Under one key, the *agreement* of two instances is the sum, over the labels that they share, of 1 − |w₁ − w₂|.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from wsibench.compute.arrays import Array, concatenate_ranges
from wsibench.metrics.labelling import MAX_ARRAY_CELLS, Labelling
lazy from wsibench.metrics import kernels

PairBlock = tuple[Array, Array, list[Array]]
"""The first and the second instance of some pairs, and the pairs' agreements under each key."""

_BLOCK = 2**15
"""The approximate number of pairs per block, small enough to fit in the CPU cache."""


def iter_agreeing_pairs(sides: Sequence[Labelling]) -> Iterator[PairBlock]:
    """Yield blocks that contain each pair i ≤ j with positive agreement under all `sides` once, and possibly others."""
    pair_counts = [int((side.label_sizes**2).sum()) for side in sides]
    if not min(pair_counts):
        return
    if max(sides[0].size ** 2, *pair_counts) > MAX_ARRAY_CELLS:
        yield from _iter_pairs_in_blocks(sides, pivot=sides[pair_counts.index(min(pair_counts))])
        return
    matrices = [_compute_agreement_matrix(side) for side in sides]
    first, second = np.nonzero(np.triu(matrices[0]))
    yield first, second, [matrix[first, second] for matrix in matrices]


def _compute_agreement_matrix(side: Labelling) -> Array:
    """Return the matrix of agreements, by pairing each entry with all entries of its label."""
    sizes = side.label_sizes
    repeats = sizes[side.columns]
    partner_entries = np.argsort(side.columns, kind="stable")[
        concatenate_ranges((sizes.cumsum() - sizes)[side.columns], repeats)
    ]
    cells = np.repeat(side.rows * side.size, repeats) + side.rows[partner_entries]
    similarities = 1 - np.abs(np.repeat(side.weights, repeats) - side.weights[partner_entries])
    return np.bincount(cells, similarities, side.size**2).reshape(side.size, side.size)


def _iter_pairs_in_blocks(sides: Sequence[Labelling], pivot: Labelling) -> Iterator[PairBlock]:
    """Yield the pairs that share a label under the labelling `pivot`."""

    def to_sparse(side: Labelling) -> kernels.CsrMatrix:
        return side.starts, side.columns, side.weights

    order = np.argsort(pivot.columns, kind="stable")
    by_label = np.concatenate([[0], pivot.label_sizes.cumsum()]), pivot.rows[order], pivot.weights[order]
    transposed_indices, counts = order.argsort(), np.zeros(pivot.size, np.intp)
    start, capacity = 0, pivot.size + _BLOCK
    while start < pivot.size:
        second, pivot_agreements = np.empty(capacity, np.intp), np.empty(capacity)
        stop, pair_count = kernels.list_label_sharing_pairs(
            start, to_sparse(pivot), by_label, transposed_indices, counts, second, pivot_agreements
        )
        first, second = np.repeat(np.arange(start, stop), counts[start:stop]), second[:pair_count]
        if pair_count:
            agreements = [
                pivot_agreements[:pair_count]
                if side is pivot
                else kernels.compute_pair_agreements(to_sparse(side), len(side.labels), first, second)
                for side in sides
            ]
            yield first, second, agreements
        start = stop
