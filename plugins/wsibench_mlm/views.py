"""The three hidden states by which a context is described."""

from dataclasses import dataclass

import numpy as np

from wsibench.toolkit import Array, l2_normalize
from wsibench_mlm.outputs import Outputs


@dataclass
class Standardisation:
    """The mean and standard deviation of the states of all tokens in a word's contexts.

    Without standardising, a few very large dimensions would dominate every cosine.
    """

    mean: Array
    spread: Array

    @classmethod
    def fit(cls, outputs: Outputs) -> Standardisation:
        mean = outputs.token_means.mean(0, np.float64)
        mean_square = (outputs.token_magnitudes.astype(float) ** 2).mean(0)
        return cls(mean.astype(np.float32), np.sqrt(np.maximum(mean_square - mean**2, 1e-8)).astype(np.float32))

    def compute_views(self, outputs: Outputs) -> Array:
        """Return unit vectors in the shape (3, contexts, size): the target, the mask, and the passage's mean."""
        target, mask = ((outputs.states - self.mean) / self.spread).swapaxes(0, 1)
        passage = (outputs.token_means[:, 0] - self.mean[0]) / self.spread[0]
        return l2_normalize(np.stack([target, mask, passage]))


def compute_mean_distance(views: Array) -> float:
    """Return the mean distance between two contexts, by the states of the target and of the mask."""
    context_count = views.shape[1]
    if context_count < 2:
        return 0.0
    # The squared length of a sum of vectors is the sum of their dot products.
    cosine_sum = (views[:2].sum(1, np.float64) ** 2).sum(1).mean()
    return float(max(context_count**2 - cosine_sum, 0) / (context_count * (context_count - 1)))
