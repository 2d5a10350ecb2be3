"""The variation among the contexts of ordinary words, as a reference for that of a target."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wsibench.toolkit import Array, l2_normalize
from wsibench_mlm.outputs import Outputs
from wsibench_mlm.views import Standardisation, compute_mean_distance

BUILT_IN_DIRECTORY = Path(__file__).with_name("backgrounds")
"""The directory with a background for each default model. File names contain the model's name and fingerprint."""
_DIRECTION_COUNT = 64


@dataclass
class Background:
    """Word-independent statistics of the hidden states, estimated once from unlabelled text.

    Much of the variation between the contexts of a word is the same for all words: case, tense, position in the
    sentence. Those directions are shrunk, so that target-specific variation dominates.
    """

    directions: Array
    """For each view, the directions of highest within-word variance."""
    factors: Array
    """Each direction is multiplied by its factor, which is at most 1."""
    spread: float
    """The mean distance between two contexts of one word, after whitening."""

    @classmethod
    def estimate(cls, words: Sequence[Outputs]) -> Background:
        """Estimate a background from the model's outputs for a few contexts of each of many words."""
        views = [Standardisation.fit(outputs).compute_views(outputs) for outputs in words]
        deviations = np.concatenate([word_views - word_views.mean(1, keepdims=True) for word_views in views], 1)
        variances, axes = np.linalg.eigh(deviations.mT @ deviations)
        # Adding the mean variance makes the whitening mild. The other directions keep the factor 1.
        factors = (variances + variances.mean(1, keepdims=True) + 1e-12)[:, -_DIRECTION_COUNT:] ** -0.5
        background = cls(axes.mT[:, -_DIRECTION_COUNT:], factors / factors[:, :1], 0)
        background.spread = float(
            np.mean([compute_mean_distance(background.whiten(word_views)) for word_views in views])
        )
        return background

    def whiten(self, views: Array) -> Array:
        """Shrink the directions in each view, and return unit vectors."""
        removed = (views @ self.directions.mT) * (1 - self.factors[:, None])
        return l2_normalize(views - removed @ self.directions)

    def save(self, path: Path) -> None:
        np.savez(path, directions=self.directions.astype(np.float16), factors=self.factors, spread=self.spread)

    @classmethod
    def load_built_in(cls, fingerprint: str) -> Background | None:
        """Return the background of the model with this `fingerprint`, or None if none is bundled."""
        path = next(BUILT_IN_DIRECTORY.glob(f"*.{fingerprint}.npz"), None)
        if path is None:
            return None
        with np.load(path) as saved:
            return cls(saved["directions"].astype(np.float32), saved["factors"], float(saved["spread"]))
