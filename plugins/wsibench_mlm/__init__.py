"""Hidden states and substitutes from a masked language model. docs/mlm.md gives the method."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np

import wsibench
from wsibench import Between, Corpus, Inducer, Language, SenseModel, Word
from wsibench.toolkit import (
    Array,
    Checkpoint,
    Precision,
    TrainingPredictions,
    check_minimum,
    check_neural_extra,
    find_checkpoint,
    hash_file,
    require,
    select_hardware,
)
from wsibench_mlm.background import BUILT_IN_DIRECTORY, Background
from wsibench_mlm.clustering import (
    MAX_CLUSTERED_INSTANCES,
    cluster_instances,
    compute_sense_weights,
    reassign_instances,
)
from wsibench_mlm.languages import Defaults, get_language_defaults
from wsibench_mlm.merging import merge_close_clusters
from wsibench_mlm.outputs import Outputs, Reader
from wsibench_mlm.points import Inflections, Projection, Space, get_target_forms
from wsibench_mlm.sampling import sample_words_from_file
from wsibench_mlm.senses import Centroids, MlmModel
from wsibench_mlm.views import Standardisation, compute_mean_distance

_LAYERS, _MASK_LAYERS = [0.6, 0.8], [0.9, 1.0]
_AMBIGUOUS_SPREAD = 1.15
"""The ratio of the mean context distance of an ambiguous word to that of the background's words."""


@dataclass
class Mlm(Inducer):
    """A masked language model's hidden states and substitutes, clustered by average linkage."""

    k: Annotated[int, Between(2, 30, log=True)] = 10
    """The maximum number of senses per word."""
    model: str | None = None
    """A Hugging Face name or a local directory; by default RoBERTa, or XLM-RoBERTa outside English."""
    size: Literal["large", "base"] = "large"
    """The size of the default model, of which `base` is over three times as fast."""
    precision: Precision = "auto"
    """The dtype in which the model runs, where `auto` selects the fastest that the hardware supports."""
    patterns: list[str] | None = None
    """Texts that replace the target in its sentence, as in "{target} (or even {mask})", whose outputs are averaged."""
    window: int = 20
    """The maximum number of words on each side of the target, within its sentence, that are passed to the model."""
    layers: list[float] = field(default_factory=_LAYERS.copy)
    """The first and the last layer in which the target's state is averaged, as fractions of the model's depth."""
    mask_layers: list[float] = field(default_factory=_MASK_LAYERS.copy)
    """The first and the last layer in which the mask's state is averaged."""
    top: int = 200
    """The number of most probable substitutes kept for each context."""
    temperature: Annotated[float, Between(1, 10, log=True)] = 4
    """The substitutes' logits are divided by this before the softmax, so a higher value flattens the distribution."""
    background: Path | None = None
    """A plain text file from which general context variation is estimated; the default models include an estimate."""
    encoding: str = "utf-8"
    """The character encoding of the `background` file."""
    form_share: Annotated[float, Between(0, 1)] = 0.5
    """The fraction of the mean offset of an inflected form, such as "banks", that is subtracted from its states."""
    centre: Annotated[float | None, Between(0, 0.8)] = None
    """The fraction of the word's mean that is subtracted from its states; by default 0 in English, otherwise 0.3."""
    mask_share: Annotated[float, Between(0, 0.5)] = 0.3
    """The weight of the mask's state in the cosine of two contexts, where the target's state has the remainder."""
    substitute_share: Annotated[float, Between(0, 0.3)] = 0.15
    """The weight of the substitutes in that cosine."""
    passage_share: Annotated[float, Between(0, 0.2)] = 0.1
    """The weight of the mean state of the whole passage in that cosine."""
    relative: Annotated[float | None, Between(0.8, 1.15)] = None
    """Clusters merge below this multiple of the word's mean distance; by default 0.98 in English, otherwise 0.94."""
    caution: Annotated[float | None, Between(0, 3)] = None
    """For n instances, `relative` is multiplied by 1 + caution / n; by default 1.5 in English, otherwise 0.5."""
    threshold: float | None = None
    """Clusters whose distance is below this always merge."""
    separation: Annotated[float | None, Between(0.6, 0.95)] = None
    """Senses whose separation is below this are then merged; by default 0 (none) in English, otherwise 0.81."""
    smallest: int = 2
    """The minimum size of a sense, below which a cluster's instances are reassigned to the nearest other cluster."""
    runner_up: Annotated[float, Between(0.5, 1)] = 1
    """The minimum weight of a secondary sense in a prediction (the top sense has 1), so lower gives more labels."""

    cacheable = True
    supervision = "pretrained"
    thread_safe = True
    serial_labelling = True
    words_at_a_time = 50
    unsaved_field = "reader"
    presets: ClassVar = {"mlm_fast": {"size": "base", "mask_share": 0.35, "substitute_share": 0.2, "passage_share": 0}}

    def __post_init__(self) -> None:
        check_minimum(1, self, "k", "window", "top", "smallest")
        require(self.temperature > 0, "temperature must be above 0")
        check_minimum(0, self, "relative", "caution", "separation")
        for name in ("form_share", "centre", "mask_share", "substitute_share", "passage_share", "runner_up"):
            require(0 <= (getattr(self, name) or 0) <= 1, f"{name} must be between 0 and 1")
        for name in ("layers", "mask_layers"):
            depths = getattr(self, name)
            require(
                len(depths) == 2 and 0 <= depths[0] <= depths[1] <= 1,
                f"{name} must be the first and last as fractions of the depth, as in [0.6,0.8]",
            )
        require(self.patterns != [], "patterns must contain at least one pattern, or be null")
        for pattern in self.patterns or []:
            counts = pattern.count("{target}"), pattern.count("{mask}")
            require(max(counts) == 1, f"the pattern {pattern!r} needs {{target}} or {{mask}}, each at most once")

    def check(self) -> None:
        check_neural_extra()

    def versions(self, language: Language) -> dict[str, str]:
        return {
            "model": self._find_checkpoint(language).version,
            **asdict(select_hardware(self.precision)),
            "backgrounds": hash_file(BUILT_IN_DIRECTORY),
        }

    def _find_checkpoint(self, language: Language) -> Checkpoint:
        return find_checkpoint(self.model or get_language_defaults(language.code).models[self.size])

    def resources(self) -> list[str]:
        return [self._space.reader.checkpoint.name]

    def create_reader(self, language: Language) -> Reader:
        """Return the pretrained model, configured with these options for `language`."""
        layers, hardware = [self.layers, self.mask_layers], select_hardware(self.precision)
        return Reader(self._find_checkpoint(language), language, self.patterns, layers, self.top, self.window, hardware)

    def reopen(self, language: Language, corpus: Corpus | None) -> Reader:
        return self.create_reader(language)

    def checksums(self, language: Language) -> dict[str, str]:
        return {"model": self.create_reader(language).fingerprint}

    def prepare(self, words: Sequence[Word]) -> None:
        language = words[0].language
        reader = self.create_reader(language)
        self._space = Space(reader, self._load_background(reader, language))
        self._settings = self._override_defaults(get_language_defaults(language.code))
        self._outputs: dict[str, Outputs] = {}
        for word, outputs in zip(words, reader.read([word.contexts for word in words]), strict=True):
            self._outputs[word.name] = outputs
            if not reader.has_substitutes:
                word.note("the model has no head that predicts masked words, so only its hidden states were used")
            if not self._space.background:
                word.note(
                    "there is no background for this model with these layers and patterns, so words of one sense "
                    "tend to be split. To estimate one, set inducer.background to a file of plain text"
                )

    def _load_background(self, reader: Reader, language: Language) -> Background | None:
        if self.background:
            return Background.estimate(reader.read(sample_words_from_file(self.background, self.encoding, language)))
        uses_defaults = (self.layers, self.mask_layers, reader.has_default_pattern) == (_LAYERS, _MASK_LAYERS, True)
        return Background.load_built_in(reader.fingerprint) if uses_defaults else None

    def _override_defaults(self, defaults: Defaults) -> Defaults:
        overrides = {name: getattr(self, name) for name in ("centre", "relative", "caution", "separation")}
        return replace(defaults, **{name: value for name, value in overrides.items() if value is not None})

    def fit(self, word: Word) -> SenseModel:
        outputs = self._outputs[word.name]
        standardisation = Standardisation.fit(outputs)
        views = self._space.compute_views(outputs, standardisation)
        projection = self._fit_projection(word, standardisation, views)
        points = projection.project_contexts(word.contexts, outputs, self._space)

        sample_indices = np.sort(word.rng().permutation(len(word.contexts))[:MAX_CLUSTERED_INSTANCES])
        sample_points = points[sample_indices]
        cosines, relative_threshold = sample_points.compute_cosines(), self._compute_relative_threshold(views)
        sample_similarities = cluster_instances(cosines, self.k, relative_threshold, self.threshold or 0, self.smallest)
        if self._settings.separation and self._space.background:
            # `separation` is calibrated for distances without `centre`, and with the default shares.
            shares = self._compute_view_weights(Mlm.mask_share, Mlm.passage_share, Mlm.substitute_share)
            reference = replace(projection.remove_centre(), shares=shares)
            reference_points = reference.project_contexts(word.contexts, outputs, self._space)[sample_indices]
            distances = (1 - reference_points.compute_cosines()) / self._space.background.spread
            labels = merge_close_clusters(distances, sample_similarities.argmax(1), self._settings.separation)
            sample_similarities = reassign_instances(cosines, labels, self.smallest)
        centroids = Centroids.from_points(sample_points, sample_similarities.argmax(1), self._space.reader.lemmas)
        similarities = centroids.compute_cosines(points, self._space.reader.lemmas)
        similarities[sample_indices] = sample_similarities
        fitted = TrainingPredictions.from_contexts(word.contexts, compute_sense_weights(similarities, self.runner_up))
        return MlmModel(self._space, projection, centroids, self.runner_up, fitted)

    def compute_vectors(self, word: Word) -> Array:
        """Return the hidden states that are clustered, without the substitutes. They are not centred."""
        outputs = self._outputs[word.name]
        standardisation = Standardisation.fit(outputs)
        projection = self._fit_projection(word, standardisation, self._space.compute_views(outputs, standardisation))
        return projection.remove_centre().project_contexts(word.contexts, outputs, self._space).states

    def _fit_projection(self, word: Word, standardisation: Standardisation, views: Array) -> Projection:
        """Estimate the offsets of the word's inflected forms, and the mean of all its states."""
        forms = get_target_forms(word.contexts)
        inflections = Inflections.fit(views, forms, self.form_share)
        centre = self._settings.centre * inflections.remove(views, forms).mean(1)
        target_forms = np.array(sorted({word.target.lemma.lower(), *word.target.forms}))
        weights = self._compute_view_weights(self.mask_share, self.passage_share, self.substitute_share)
        return Projection(standardisation, inflections, centre, target_forms, self.temperature, weights)

    def _compute_view_weights(self, mask_share: float, passage_share: float, substitute_share: float) -> Array:
        """Return the weights of the target, the mask, the passage and the substitutes, scaled to a sum of 1."""
        has_substitutes = self._space.reader.has_substitutes
        mask, substitutes = (mask_share, substitute_share) if has_substitutes else (0, 0)
        other_weights = [mask, passage_share, substitutes]
        weights = np.array([max(1 - sum(other_weights), 0), *other_weights])
        return np.asarray(weights / weights.sum())

    def _compute_relative_threshold(self, views: Array) -> float:
        """Return the multiple of the word's mean distance below which clusters merge.

        It is higher for a word with few instances, which are weak evidence of a second sense. It is also higher for a
        word whose contexts have a small mean distance, as is typical of a word with one sense.
        """
        relative = self._settings.relative * (1 + self._settings.caution / views.shape[1])
        if background := self._space.background:
            relative *= (_AMBIGUOUS_SPREAD * background.spread / max(compute_mean_distance(views), 1e-6)) ** 0.5
        return float(relative)


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("mlm", Mlm)
