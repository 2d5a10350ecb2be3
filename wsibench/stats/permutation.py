"""Test whether a word's senses differ between groups, by permuting whole documents among the groups."""

import numpy as np

from wsibench.compute.arrays import Array, kernel
from wsibench.metrics.change import compute_distances
from wsibench.stats.document_counts import DocumentCounts

_MIN_EXCEEDANCES = 10
_BATCH_SIZE = 200
_MAX_BATCH_CELLS = 2**21


class PermutationTest:
    """A Monte Carlo permutation test that can be extended by more permutations. It is seeded, so it is repeatable.

    The statistic is Cochran's Q of each sense's proportions, summed over senses. A proportion's variance is estimated
    from its group's documents, which keeps the test valid if one group has longer or more homogeneous documents.
    """

    def __init__(self, counts: DocumentCounts) -> None:
        self._counts = counts
        # Each document has equal weight, so that one long document does not determine the null hypothesis.
        document_proportions = counts.counts / counts.sizes[counts.documents]
        self._null_proportions = np.bincount(counts.senses, document_proportions, counts.shape[0]) / len(counts.sizes)
        # A document's squared residual is (c − n·proportion)². These are its terms that are zero where c is zero.
        expected_counts = self._null_proportions[counts.senses] * counts.sizes[counts.documents]
        self._cell_terms = counts.counts * (counts.counts - 2 * expected_counts)
        self._observed = self._compute_statistics(*self._tabulate(1, None))[0]
        self.permutation_count = self.exceedance_count = 0
        self._distance_sum = 0.0
        self._rao_scott_p = counts.compute_rao_scott_p() if counts.sizes.max() > 1 else 0.0

    @property
    def p(self) -> float:
        """The larger of the permutation p value and the Rao-Scott p value.

        Permutation alone rejects too often if one group's documents have one sense each and another's are mixed.
        """
        return max((self.exceedance_count + 1) / (self.permutation_count + 1), self._rao_scott_p)

    @property
    def is_resolution_limited(self) -> bool:
        """Whether more permutations could give a much smaller `p`."""
        return self.exceedance_count < _MIN_EXCEEDANCES and self.p > self._rao_scott_p

    @property
    def mean_distance(self) -> float:
        """The mean Jensen-Shannon distance of the permuted tables."""
        return self._distance_sum / self.permutation_count

    def extend(self, max_permutations: int, max_exceedances: int = _MIN_EXCEEDANCES) -> None:
        """Draw permutations until either total is reached (Besag and Clifford 1991)."""
        batch_size = max(1, min(_BATCH_SIZE, _MAX_BATCH_CELLS // self._counts.table.size))
        while self.permutation_count < max_permutations and self.exceedance_count < max_exceedances:
            tables, *sums = self._tabulate(batch_size, seed=self.permutation_count)
            self.exceedance_count += int((self._compute_statistics(tables, *sums) >= self._observed * (1 - 1e-9)).sum())
            self._distance_sum += float(compute_distances(tables).sum())
            self.permutation_count += batch_size

    def _tabulate(self, table_count: int, seed: int | None) -> tuple[Array, Array, Array]:
        """Return the sums of `_sum_permuted_cells`. Without a `seed`, the documents keep their groups."""
        counts = self._counts
        cells = counts.documents, counts.senses, counts.counts, self._cell_terms
        shape = (table_count, *counts.shape)
        return _sum_permuted_cells(*cells, counts.sizes, counts.groups.copy(), shape, -1 if seed is None else seed)

    def _compute_statistics(self, tables: Array, term_sums: Array, squared_size_sums: Array) -> Array:
        null_proportions, totals = self._null_proportions[:, None], tables.sum(1, keepdims=True)
        squared_residuals = term_sums + null_proportions**2 * squared_size_sums[:, None]
        # The binomial variance is the lower bound, or a rare sense that is absent from a group would dominate.
        weights = totals**2 / np.maximum(squared_residuals, totals * null_proportions * (1 - null_proportions) + 1e-12)
        proportions = tables / totals
        mean_proportions = (weights * proportions).sum(2, keepdims=True) / weights.sum(2, keepdims=True)
        return np.asarray((weights * (proportions - mean_proportions) ** 2).sum((1, 2)).round(9))


@kernel
def _sum_permuted_cells(
    documents: Array,
    senses: Array,
    counts: Array,
    terms: Array,
    sizes: Array,
    groups: Array,
    shape: tuple[int, int, int],
    seed: int,
) -> tuple[Array, Array, Array]:
    """For each permutation of `groups`, sum `counts` and `terms` by sense and group, and `sizes`² by group.

    `shape` is (permutations, senses, groups). If `seed` is negative, `groups` is not permuted.
    """
    tables, term_sums, squared_size_sums = np.zeros(shape), np.zeros(shape), np.zeros((shape[0], shape[2]))
    np.random.seed(max(seed, 0))  # Numba's generator is separate from NumPy's, and local to the thread.
    for index in range(shape[0]):
        if seed >= 0:
            np.random.shuffle(groups)
        for document in range(len(groups)):
            squared_size_sums[index, groups[document]] += sizes[document] ** 2
        for cell in range(len(counts)):
            group = groups[documents[cell]]
            tables[index, senses[cell], group] += counts[cell]
            term_sums[index, senses[cell], group] += terms[cell]
    return tables, term_sums, squared_size_sums
