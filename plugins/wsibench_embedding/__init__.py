"""Any encoder with any clustering method. docs/embedding.md gives the method."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

import wsibench
from wsibench import Corpus, Inducer, Language, SenseModel, Word
from wsibench.toolkit import (
    Array,
    Centroids,
    ClusteringOptions,
    PairScoreFile,
    Precision,
    Supervision,
    TrainingPredictions,
    VectorFile,
    check_minimum,
    check_neural_extra,
    cluster_distances,
    cluster_vectors,
    find_checkpoint,
    require,
    select_hardware,
)
from wsibench_embedding.senses import EmbeddingModel, PairScoreModel
from wsibench_embedding.sources import FileSource, ModelSource

ENGLISH_MODEL, MULTILINGUAL_MODEL = "FacebookAI/roberta-large", "FacebookAI/xlm-roberta-large"
_MIN_LENGTH = 8


@dataclass
class Embedding(ClusteringOptions, Inducer):
    """Vectors from a pretrained model or from a file, clustered by one of seven methods."""

    model: str | None = None
    """A Hugging Face name or a local directory; by default RoBERTa-large, or XLM-RoBERTa-large outside English."""
    layer: int | None = None
    """The layer of the target's hidden state, where 0 is the input and -1 the last; by default at 3/4 of the depth."""
    markers: list[str] = field(default_factory=lambda: ["<t>", "</t>"])
    """The texts around the target for a sentence-transformers model, whose output is used unless `layer` is set."""
    max_length: int | None = None
    """The maximum number of tokens of a context; by default 64, or a sentence-transformers model's own limit."""
    rescale: bool | None = None
    """Whether to divide each dimension by its root mean square over the word; by default only for hidden states."""
    precision: Precision = "float32"
    """The dtype in which the model runs, where `auto` selects the fastest that the hardware supports."""
    vectors: Path | None = None
    """An npz or Parquet file with a vector for each instance, which replaces the model."""
    pairs: Path | None = None
    """A table with a similarity score for pairs of instances, which replaces the model."""
    encoding: str = "utf-8"
    """The character encoding of the `pairs` file."""
    supervision: Supervision | None = None
    """What the source has learnt from; by default `pretrained` for a model, and undeclared for a file."""

    cacheable = True
    thread_safe = True
    serial_labelling = True
    words_at_a_time = 50
    unsaved_field = "source"
    runtime_options = ("supervision",)
    presets: ClassVar = {
        "xl_lexeme": {
            "model": "pierluigic/xl-lexeme",
            "supervision": "supervised",
            "criterion": "threshold",
            "threshold": 0.5,
        },
        "mosolova": {
            "model": "google-bert/bert-large-uncased",
            "layer": -1,
            "max_length": 512,
            "rescale": False,
            "metric": "euclidean",
            "criterion": "silhouette",
            "k": 14,
        },
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        require(not (self.vectors and self.pairs), "set either vectors or pairs, not both")
        require(len(self.markers) == 2, "markers must be the texts before and after the target, as in ['<t>','</t>']")
        check_minimum(_MIN_LENGTH, self, "max_length")
        self._file = self.vectors or self.pairs
        self.uses_instance_ids = self._file is not None

    def get_supervision(self) -> Supervision | None:
        if self.supervision or self._file:
            return self.supervision
        return "supervised" if "xl-lexeme" in (self.model or "").lower() else "pretrained"

    def check(self) -> None:
        if not self._file:
            check_neural_extra()

    def _create_model_source(self, language: Language) -> ModelSource:
        checkpoint = find_checkpoint(self.model or (ENGLISH_MODEL if language.code == "en" else MULTILINGUAL_MODEL))
        return ModelSource(checkpoint, select_hardware(self.precision), self.layer, self.markers, self.max_length)

    def reopen(self, language: Language, corpus: Corpus | None) -> FileSource | ModelSource:
        return FileSource(VectorFile(self.vectors)) if self.vectors else self._create_model_source(language)

    def versions(self, language: Language) -> dict[str, str]:
        if self._file:
            return {}
        source = self._create_model_source(language)
        pooling = "modules" if source.uses_markers else "target"
        return {"model": source.checkpoint.version, "pooling": pooling, **asdict(source.hardware)}

    def checksums(self, language: Language) -> dict[str, str]:
        return {"vectors" if self.vectors else "model": self.reopen(language, None).get_fingerprint()}

    def resources(self) -> list[str]:
        source = None if self.pairs else self._source
        return [source.checkpoint.name if isinstance(source, ModelSource) else "made elsewhere"]

    def prepare(self, words: Sequence[Word]) -> None:
        if self.pairs:
            self._pair_scores = PairScoreFile(self.pairs, self.encoding)
            return
        self._source = self.reopen(words[0].language, None)
        vectors = self._source.embed([(word.name, word.contexts) for word in words])
        self._vectors = {word.name: word_vectors for word, word_vectors in zip(words, vectors, strict=True)}

    def fit(self, word: Word) -> SenseModel:
        if self.pairs:
            distances = self._pair_scores.get_distances(word.name, [context.id for context in word.contexts])
            labels = cluster_distances(distances, self, word.rng())
            return PairScoreModel(TrainingPredictions.from_contexts(word.contexts, labels))
        scales = self._compute_scales(self._vectors[word.name])
        vectors = self._vectors[word.name] / scales
        labels = cluster_vectors(vectors, self, word.rng())
        centroids = Centroids.from_labels(vectors, labels, self.metric)
        fitted = TrainingPredictions.from_contexts(word.contexts, labels)
        return EmbeddingModel(self._source, word.name, scales, centroids, fitted)

    def compute_vectors(self, word: Word) -> Array | None:
        return None if self.pairs else self._vectors[word.name] / self._compute_scales(self._vectors[word.name])

    def _compute_scales(self, vectors: Array) -> Array:
        """Return the divisor of each dimension. In hidden states, a few large dimensions dominate the distances."""
        is_hidden_state = isinstance(self._source, ModelSource) and not self._source.uses_markers
        if not (is_hidden_state if self.rescale is None else self.rescale):
            return np.ones(1)
        scales = np.sqrt(np.square(vectors, dtype=float).mean(0))
        return np.where(scales > 0, scales, 1)


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("embedding", Embedding)
