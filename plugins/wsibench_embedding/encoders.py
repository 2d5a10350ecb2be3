"""The two ways in which a pretrained model gives a vector for a target in its context."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
import transformers
lazy from sentence_transformers import SentenceTransformer

from wsibench.toolkit import Array, Checkpoint, Hardware, InputFormat, ModelLoader, require, run_in_batches
from wsibench_embedding.tokens import Passage, encode_marked, encode_unmarked

DEFAULT_DEPTH = 0.75
"""The default layer, as a fraction of the number of layers."""
DEFAULT_MAX_LENGTH = 64


class HiddenStateEncoder:
    """The mean hidden state of the target's tokens in one layer of an encoder or a decoder.

    `layer` and `max_length` are the options of `Embedding`.
    """

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware, layer: int | None, max_length: int | None) -> None:
        loader, name, self._device = ModelLoader(checkpoint, hardware), checkpoint.name, hardware.device
        config = loader.load(transformers.AutoConfig.from_pretrained)
        require(not config.is_encoder_decoder, f"{name} is an encoder-decoder model. Use an encoder or a decoder")
        text_config = config.get_text_config()
        depth = text_config.num_hidden_layers
        layer = round(DEFAULT_DEPTH * depth) if layer is None else layer
        require(-depth - 1 <= layer <= depth, f"layer must be from {-depth - 1} to {depth} for {name}, not {layer}")
        self._layer = layer % (depth + 1)
        # Later layers are not loaded, except for one, because many models normalise the output of their last layer.
        text_config.num_hidden_layers, text_config.use_cache = min(self._layer + 1, depth), False

        self._tokenizer = loader.load_tokenizer()
        require(self._tokenizer.is_fast, f"the tokeniser of {name} gives no offsets, so it cannot locate the target")
        self._model, _ = loader.load_model(transformers.AutoModel, config=config)
        self.fingerprint = loader.prepare_model(self._model, self._model, self._tokenizer)
        input_format = InputFormat.from_model(self._tokenizer, text_config)
        self._format = replace(input_format, max_length=min(max_length or DEFAULT_MAX_LENGTH, input_format.max_length))

    def encode(self, passages: Sequence[Passage]) -> Array:
        """Return a vector for each passage."""
        encoded = encode_unmarked(self._tokenizer, passages, self._format)

        def forward(indices: list[int], tokens: Any, attention_mask: Any) -> tuple[Any]:
            output = self._model(input_ids=tokens, attention_mask=attention_mask, output_hidden_states=True)
            start, stop = torch.tensor([encoded[index][1:] for index in indices], device=self._device).T[..., None]
            positions = torch.arange(tokens.shape[1], device=self._device)
            is_target = (positions >= start) & (positions < stop)
            return ((output.hidden_states[self._layer].float() * is_target[..., None]).sum(1) / (stop - start),)

        (vectors,) = run_in_batches(forward, [passage.tokens for passage in encoded], self._device)
        return vectors.cpu().numpy()  # type: ignore[no-any-return]


class MarkedSentenceEncoder:
    """The output of a sentence-transformers model for the context, with markers around the target, as in XL-LEXEME.

    `markers` and `max_length` are the options of `Embedding`.
    """

    def __init__(
        self, checkpoint: Checkpoint, hardware: Hardware, markers: Sequence[str], max_length: int | None
    ) -> None:
        loader, self._device = ModelLoader(checkpoint, hardware), hardware.device
        self._model = loader.load(SentenceTransformer, device="cpu", model_kwargs={"dtype": loader.dtype})
        encoder = self._model.transformers_model
        require(encoder is not None, f"{checkpoint.name} has no transformer, so it cannot use the target's position")
        if "config.json" in checkpoint.files:
            loader.load_model(type(encoder))  # Unlike sentence-transformers, this rejects missing weights.
        self._tokenizer = loader.check_tokenizer(self._model.tokenizer)
        self.fingerprint = loader.prepare_model(self._model, encoder, self._tokenizer)
        self._model.to(loader.dtype)  # The modules after the transformer were loaded as float32.

        self._markers = [self._tokenizer.encode(marker, add_special_tokens=False) for marker in markers]
        # As special tokens, markers that occur in a context stay ordinary text.
        added_markers = [marker for marker in markers if marker in self._tokenizer.get_added_vocab()]
        self._tokenizer.add_tokens(added_markers, special_tokens=True)
        input_format = InputFormat.from_model(self._tokenizer, encoder.config)
        model_length = self._model.max_seq_length
        self._format = replace(input_format, max_length=min(max_length or model_length, model_length))

    def encode(self, passages: Sequence[Passage]) -> Array:
        """Return a vector for each passage."""
        encoded = encode_marked(self._tokenizer, passages, self._markers, self._format)

        def forward(indices: list[int], tokens: Any, attention_mask: Any) -> tuple[Any]:
            return (self._model({"input_ids": tokens, "attention_mask": attention_mask})["sentence_embedding"],)

        (vectors,) = run_in_batches(forward, [passage.tokens for passage in encoded], self._device)
        return vectors.float().cpu().numpy()  # type: ignore[no-any-return]
