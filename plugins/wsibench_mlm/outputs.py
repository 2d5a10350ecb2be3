"""The model's outputs, through the cache. The model is loaded only on a cache miss."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from wsibench import Context, Language
from wsibench.toolkit import Array, Checkpoint, Hardware, cached_arrays, cached_model_outputs, unpack_strings
from wsibench_mlm.passages import extract_passage
from wsibench_mlm.patterns import get_default_pattern
lazy from wsibench_mlm.model import MaskedModel


@dataclass
class Outputs:
    """The model's outputs for some contexts. Each array has a row for each context."""

    substitutes: Array
    """The token IDs of the top substitutes, by descending logit."""
    logits: Array
    states: Array
    """The hidden states of the target and of the mask, in the shape (contexts, 2, size)."""
    token_means: Array
    """The mean state of all tokens in the passage, in the layers of the target and in those of the mask."""
    token_magnitudes: Array
    """The root mean square of those states."""


class Reader:
    """Runs a pretrained model over contexts.

    `patterns`, `top` and `window` are the options of `Mlm`. `layers` contains the layer ranges of the target and of the
    mask.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        language: Language,
        patterns: Sequence[str] | None,
        layers: Sequence[Sequence[float]],
        top: int,
        window: int,
        hardware: Hardware,
    ) -> None:
        self.checkpoint, self.hardware, self.window = checkpoint, hardware, window
        summary = cached_arrays("masked-model", checkpoint.version, lambda: self._model.get_summary())
        words, (self.fingerprint,) = unpack_strings(summary["words"]), unpack_strings(summary["fingerprint"])
        self.has_substitutes = any(words)
        lemmas = [language.lemmatize(word.lower()) if word else "" for word in words]
        self.lemmas, self.token_to_lemma = np.unique(lemmas, return_inverse=True)
        default_patterns = [get_default_pattern(language.code) if self.has_substitutes else "{target}"]
        self.has_default_pattern = patterns in (None, default_patterns)
        self.options = patterns or default_patterns, layers, top

    @cached_property
    def _model(self) -> MaskedModel:
        return MaskedModel(self.checkpoint, self.hardware)

    def read(self, groups: Sequence[Sequence[Context]]) -> list[Outputs]:
        """Return the outputs for each group of contexts."""
        outputs = cached_model_outputs(
            "masked-model",
            [self.checkpoint.version, astuple(self.hardware), self.options],
            [[extract_passage(context, self.window) for context in contexts] for contexts in groups],
            lambda passages: self._model.read(passages, *self.options),
            self.checkpoint.name,
        )
        return [Outputs(**arrays) for arrays in outputs]
