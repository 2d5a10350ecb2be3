"""Where the vectors of contexts come from: a pretrained model through the cache, or a file."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

from wsibench import Context
from wsibench.toolkit import (
    Array,
    Checkpoint,
    Hardware,
    VectorFile,
    cached_arrays,
    cached_model_outputs,
    pack_strings,
    require,
    unpack_strings,
)
lazy from wsibench_embedding.encoders import HiddenStateEncoder, MarkedSentenceEncoder

WordContexts = tuple[str, Sequence[Context]]
"""The name of a word, and some of its contexts."""

_CACHE_KIND = "embedding"


@dataclass
class ModelSource:
    """Runs a pretrained model. It is loaded only on a cache miss. The last three fields are options of `Embedding`."""

    checkpoint: Checkpoint
    hardware: Hardware
    layer: int | None
    markers: Sequence[str]
    max_length: int | None

    @property
    def uses_markers(self) -> bool:
        has_modules = "modules.json" in self.checkpoint.files
        require(
            has_modules or self.layer is not None or not self.checkpoint.may_be_partial,
            f"the hub cannot be reached, and the cached files of {self.checkpoint.repository!r} do not show whether it "
            "is a sentence-transformers model. Run once with a connection, or set layer to use a hidden state",
        )
        return self.layer is None and has_modules

    @property
    def _key(self) -> object:
        markers = self.markers if self.uses_markers else None
        return [self.checkpoint.version, astuple(self.hardware), self.layer, markers, self.max_length]

    @cached_property
    def _encoder(self) -> HiddenStateEncoder | MarkedSentenceEncoder:
        if self.uses_markers:
            return MarkedSentenceEncoder(self.checkpoint, self.hardware, self.markers, self.max_length)
        return HiddenStateEncoder(self.checkpoint, self.hardware, self.layer, self.max_length)

    def get_fingerprint(self) -> str:
        """Return a hash of the weights, which is the same for every copy of the model."""
        arrays = cached_arrays(_CACHE_KIND, self._key, lambda: {"hash": pack_strings([self._encoder.fingerprint])})
        return unpack_strings(arrays["hash"])[0]

    def embed(self, words: Sequence[WordContexts]) -> list[Array]:
        """Return the vectors of each word's contexts."""
        outputs = cached_model_outputs(
            _CACHE_KIND,
            self._key,
            [[(c.text[: c.span[0]], c.target, c.text[c.span[1] :]) for c in contexts] for _, contexts in words],
            lambda passages: {"vectors": self._encoder.encode(passages)},
            self.checkpoint.name,
        )
        return [arrays["vectors"] for arrays in outputs]


@dataclass
class FileSource:
    """Looks up vectors by word and instance ID."""

    file: VectorFile

    def get_fingerprint(self) -> str:
        """Saved senses accept any file of the same dimensions, since new instances need a new file."""
        return f"{self.file.dimension_count} dimensions"

    def embed(self, words: Sequence[WordContexts]) -> list[Array]:
        return [self.file.get_vectors(name, [context.id for context in contexts]) for name, contexts in words]
