"""Turn the model's outputs for a word's contexts into the points that are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wsibench import Context
from wsibench.toolkit import Array, l2_normalize
from wsibench_mlm.background import Background
from wsibench_mlm.outputs import Outputs, Reader
from wsibench_mlm.views import Standardisation


@dataclass
class Space:
    """The state that all the targets of a run share."""

    reader: Reader
    background: Background | None

    def compute_views(self, outputs: Outputs, standardisation: Standardisation) -> Array:
        """Return the three states of each context, whitened if there is a background."""
        views = standardisation.compute_views(outputs)
        return self.background.whiten(views) if self.background else views


@dataclass
class Points:
    """A vector for each context, in a dense and a sparse part. Together they have length 1."""

    states: Array
    substitutes: Any
    """A sparse matrix, with a column for each lemma of the model's vocabulary."""

    def compute_cosines(self) -> Array:
        """Return the cosine of each pair of points."""
        return np.asarray(self.states @ self.states.T + self.substitutes @ self.substitutes.T, float)

    def __getitem__(self, rows: Array) -> Points:
        return Points(self.states[rows], self.substitutes[rows])


@dataclass
class Inflections:
    """The offset of each inflected form of the target. It is subtracted, as tense and number are not senses."""

    forms: Array
    offsets: Array

    @classmethod
    def fit(cls, views: Array, forms: Array, fraction: float) -> Inflections:
        """Compute offsets as a `fraction` of the difference between each form's mean and the mean of all `views`."""
        centred, unique_forms = views - views.mean(1, keepdims=True), np.unique(forms)
        centred[2] = 0  # The passage as a whole hardly depends on the target's form.
        groups = (centred[:, forms == form] for form in unique_forms)
        # Adding 2 shrinks the offset of a rare form, whose mean mostly reflects the sense of its few instances.
        return cls(unique_forms, np.array([fraction * group.sum(1) / (group.shape[1] + 2) for group in groups]))

    def remove(self, views: Array, forms: Array) -> Array:
        views = views.copy()
        for form, offset in zip(self.forms, self.offsets, strict=True):
            views[:, forms == form] -= offset[:, None]
        return l2_normalize(views)


@dataclass
class Projection:
    """The mapping from one word's contexts to points. It is fitted on the word's instances."""

    standardisation: Standardisation
    inflections: Inflections
    centre: Array
    """The vector subtracted from each view: a fraction of the word's mean."""
    own_lemmas: Array
    """The target's own lemma and forms, as text. They are excluded from the substitutes."""
    temperature: float
    shares: Array
    """The weights of the three views and of the substitutes in a cosine. Their sum is 1."""

    def remove_centre(self) -> Projection:
        """Return a copy that subtracts no fraction of the word's mean."""
        return replace(self, centre=np.zeros_like(self.centre))

    def project_contexts(self, contexts: Sequence[Context], outputs: Outputs, space: Space) -> Points:
        """Return the points of the contexts, for which the model gave these `outputs`."""
        views = self.inflections.remove(space.compute_views(outputs, self.standardisation), get_target_forms(contexts))
        norms = np.sqrt(self.shares).astype(np.float32)
        states = np.hstack(list(l2_normalize(views - self.centre[:, None]) * norms[:3, None, None]))
        return Points(states, self._build_substitute_vectors(outputs, space.reader) * norms[3])

    def _build_substitute_vectors(self, outputs: Outputs, reader: Reader) -> Any:
        """Return the substitutes' weights, summed by lemma, as a sparse unit vector for each context."""
        from scipy.sparse import csr_array

        lemmas = reader.token_to_lemma[outputs.substitutes]
        weights = np.exp((outputs.logits - outputs.logits[:, :1]) / self.temperature)
        weights[np.isin(reader.lemmas, self.own_lemmas)[lemmas]] = 0
        rows = np.repeat(np.arange(len(lemmas)), lemmas.shape[1])
        vectors = csr_array((weights.ravel(), (rows, lemmas.ravel())), (len(lemmas), len(reader.lemmas)))
        return (vectors / np.sqrt(np.maximum((vectors**2).sum(1), 1e-30))[:, None]).tocsr()


def get_target_forms(contexts: Sequence[Context]) -> Array:
    """Return the target of each context as it is written, in lower case."""
    return np.array([context.target.lower() for context in contexts], str)
