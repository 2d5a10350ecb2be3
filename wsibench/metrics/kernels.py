"""Compiled loops for large words. Small words do not import this module, because Numba is slow to load."""

import numpy as np

from wsibench.compute.arrays import Array, kernel

CsrMatrix = tuple[Array, Array, Array]
"""A CSR matrix: the start offset of each row, and the column and the weight of each entry."""


@kernel
def sum_weighted_inversions(permutations: Array, cost: Array) -> Array:
    """Return, for each row p of `permutations`, the sum of cost[i] · cost[j] over all i < j with p[i] > p[j]."""
    row_count, width = permutations.shape
    totals = np.zeros(row_count)
    for row in range(row_count):
        # A Fenwick tree stores the costs of the preceding items, from the last rank to the first.
        tree, total = np.zeros(width + 1), 0.0
        for i in range(width):
            node, prefix_sum = width - 1 - permutations[row, i], 0.0
            while node > 0:
                prefix_sum += tree[node]
                node &= node - 1
            total += prefix_sum * cost[row, i]
            node = width - permutations[row, i]
            while node <= width:
                tree[node] += cost[row, i]
                node += node & -node
        totals[row] = total
    return totals


@kernel
def list_label_sharing_pairs(
    start: int,
    side: CsrMatrix,
    by_label: CsrMatrix,
    transposed_indices: Array,
    counts: Array,
    second: Array,
    agreements: Array,
) -> tuple[int, int]:
    """List the pairs (i, j) with i ≤ j that share a label, from i = `start` on, until the output could overflow.

    `by_label` is the transpose of `side`, and `transposed_indices` is the index in it of each entry of `side`.
    The outputs are `counts` (the pair count of each i), `second` (the j of each pair) and `agreements`. Return the next
    i and the total pair count.
    """
    starts, labels, weights = side
    label_starts, members, member_weights = by_label
    instance_count, pair_count = len(starts) - 1, 0
    slots = np.full(instance_count, -1)  # The output index at which each j was last written.
    for i in range(start, instance_count):
        if pair_count + instance_count > len(second):
            return i, pair_count
        first_slot = pair_count
        for entry in range(starts[i], starts[i + 1]):
            for other_entry in range(transposed_indices[entry], label_starts[labels[entry] + 1]):
                j = members[other_entry]
                if slots[j] < first_slot:
                    slots[j], second[pair_count], agreements[pair_count] = pair_count, j, 0
                    pair_count += 1
                agreements[slots[j]] += 1 - abs(weights[entry] - member_weights[other_entry])
        counts[i] = pair_count - first_slot
    return instance_count, pair_count


@kernel
def compute_pair_agreements(side: CsrMatrix, label_count: int, first: Array, second: Array) -> Array:
    """Return the agreement of each pair of instances. Pairs with the same `first` should be adjacent."""
    starts, columns, weights = side
    agreements = np.zeros(len(first))
    weight_by_label, i = np.full(label_count, np.inf), first[0]  # The weights of instance i, by label.
    for pair in range(len(first)):
        if pair == 0 or first[pair] != i:
            weight_by_label[columns[starts[i] : starts[i + 1]]] = np.inf
            i = first[pair]
            weight_by_label[columns[starts[i] : starts[i + 1]]] = weights[starts[i] : starts[i + 1]]
        total = 0.0
        for entry in range(starts[second[pair]], starts[second[pair] + 1]):
            total += max(1 - abs(weight_by_label[columns[entry]] - weights[entry]), 0.0)
        agreements[pair] = total
    return agreements
