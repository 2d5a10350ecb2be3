"""The sense counts of one word by document. The document is the unit of every test and interval of change.

Occurrences within one document tend to share a sense, so they are not independent.
"""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
lazy from scipy.special import chdtrc, stdtrit

from wsibench.compute.arrays import Array

_QUANTILE = 0.975


@dataclass
class DocumentCounts:
    """A sparse table of documents by senses. `documents`, `senses` and `counts` have one item per nonzero cell."""

    documents: Array
    senses: Array
    counts: Array
    groups: Array
    """The group index of each document."""
    shape: tuple[int, int]
    """The number of senses and the number of groups."""

    @classmethod
    def from_occurrences(cls, senses: Array, groups: Array, documents: Array) -> DocumentCounts:
        """Count occurrences by their sense, group and document index. A document is split if it spans groups."""
        sense_count, group_count = int(senses.max()) + 1, int(groups.max()) + 1
        units, unit_indices = np.unique(documents.astype(np.int64) * group_count + groups, return_inverse=True)
        cells, counts = np.unique(unit_indices * sense_count + senses, return_counts=True)
        return cls(
            *np.divmod(cells, sense_count), counts.astype(float), units % group_count, (sense_count, group_count)
        )

    @cached_property
    def sizes(self) -> Array:
        """The number of occurrences in each document."""
        return np.bincount(self.documents, self.counts)

    @cached_property
    def table(self) -> Array:
        """The counts by sense and group."""
        return self._sum_by_group(self.counts)

    def _sum_by_group(self, cell_values: Array) -> Array:
        indices = np.ravel_multi_index((self.senses, self.groups[self.documents]), self.shape)
        return np.bincount(indices, cell_values, self.shape[0] * self.shape[1]).reshape(self.shape)

    def compute_proportion_intervals(self) -> tuple[Array, Array, Array]:
        """Return each sense's proportion in each group, and the lower and upper bounds of its 95% interval.

        This is the Wilson interval for the effective sample size (Korn and Graubard 1998). If every document has one
        occurrence, it is the ordinary Wilson interval.
        """
        proportions, sizes = self.table / self.table.sum(0), self.effective_sizes
        z = NormalDist().inv_cdf(_QUANTILE)
        centres = (proportions * sizes + z**2 / 2) / (sizes + z**2)
        half_widths = z * np.sqrt(sizes * proportions * (1 - proportions) + z**2 / 4) / (sizes + z**2)
        return (
            proportions,
            np.clip(centres - half_widths, 0, proportions),
            np.clip(centres + half_widths, proportions, 1),
        )

    def compute_rao_scott_p(self) -> float:
        """Return the asymptotic p value of Pearson's chi-square test on the effective sample sizes."""
        proportions, sizes = self.table / self.table.sum(0), self.effective_sizes
        pooled_proportions = (proportions * sizes).sum(1, keepdims=True) / sizes.sum(1, keepdims=True)
        statistic = (sizes * (proportions - pooled_proportions) ** 2 / np.maximum(pooled_proportions, 1e-12)).sum()
        degrees_of_freedom = (np.count_nonzero(pooled_proportions) - 1) * (self.shape[1] - 1)
        return float(chdtrc(degrees_of_freedom, statistic)) if degrees_of_freedom else 1.0

    @cached_property
    def effective_sizes(self) -> Array:
        """The number of independent occurrences that would give each proportion its jackknife variance."""
        totals, document_counts = self.table.sum(0), np.bincount(self.groups)
        proportions = self.table / totals
        # Deleting a document of size n with c of the sense shifts the proportion p by (n·p − c) / (total − n).
        scales = np.maximum(totals[self.groups] - self.sizes, 1) ** -2.0
        cell_proportions = proportions[self.senses, self.groups[self.documents]]
        cell_terms = self.counts * (self.counts - 2 * cell_proportions * self.sizes[self.documents])
        squared_shifts = self._sum_by_group(cell_terms * scales[self.documents])
        squared_shifts += proportions**2 * np.bincount(self.groups, self.sizes**2 * scales)

        # Kish's effective size assumes one sense per document. It applies where the data show no variance.
        kish_sizes = totals**2 / np.bincount(self.groups, self.sizes**2)
        has_variance = (squared_shifts > 1e-12) & (proportions > 0) & (proportions < 1)
        degrees_of_freedom = np.maximum(document_counts - 1, 1)
        correction = (NormalDist().inv_cdf(_QUANTILE) / stdtrit(degrees_of_freedom, _QUANTILE)) ** 2
        variances = np.where(has_variance, squared_shifts, 1) * degrees_of_freedom / document_counts
        sizes = np.where(has_variance, correction * proportions * (1 - proportions) / variances, kish_sizes)
        # A few documents can be similar by chance, so the worst case has the weight of one more document.
        sizes = (document_counts + 1) / (document_counts / sizes + 1 / np.minimum(kish_sizes, sizes))
        return np.where(document_counts == totals, totals, np.minimum(sizes, totals))
