"""The senses that `Embedding.fit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsibench import Context, InputError, SenseModel
from wsibench.toolkit import Array, Centroids, TrainingPredictions
from wsibench_embedding.sources import FileSource, ModelSource


@dataclass
class EmbeddingModel(SenseModel):
    """The senses of one word, as the centroids of its clusters."""

    source: FileSource | ModelSource
    word: str
    scales: Array
    """The divisor of each dimension of a vector."""
    centroids: Centroids
    fitted: TrainingPredictions

    @property
    def can_be_validated(self) -> bool:
        return isinstance(self.source, ModelSource)  # A later file need not contain the training instances.

    def predict(self, contexts: Sequence[Context]) -> Array:
        """Return the label of each context's nearest centroid."""
        return self.fitted.predict(contexts, self._predict_new)

    def _predict_new(self, contexts: Sequence[Context]) -> Array:
        (vectors,) = self.source.embed([(self.word, contexts)])
        return self.centroids.predict(vectors / self.scales)


@dataclass
class PairScoreModel(SenseModel):
    """The senses of one word that were induced from pair scores. They apply only to the instances that were scored."""

    fitted: TrainingPredictions

    can_be_validated = False

    def predict(self, contexts: Sequence[Context]) -> Array:
        return self.fitted.predict(contexts, _reject_new_contexts)


def _reject_new_contexts(contexts: Sequence[Context]) -> Array:
    raise InputError(f"senses from pair scores cannot label a new context, such as id {contexts[0].id!r}. Use vectors")
