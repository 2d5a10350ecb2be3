"""Substitutes and hidden states of a target from a Hugging Face masked language model."""

from collections.abc import Sequence
from typing import Any

import torch

from wsibench.toolkit import (
    Array,
    Checkpoint,
    Hardware,
    InputFormat,
    ModelLoader,
    get_thread_count,
    pack_strings,
    run_in_batches,
)
from wsibench_mlm.loading import load_masked_model
from wsibench_mlm.passages import Passage
from wsibench_mlm.tokens import EncodedPassage, Encoder, decode_whole_words

_HEAD_BATCH_SIZES = {"cpu": 128, "cuda": 1024, "mps": 128}
"""The head predicts for this many masks at once. A large vocabulary needs a megabyte for each."""


class MaskedModel:
    """A pretrained model, loaded on `hardware`."""

    def __init__(self, checkpoint: Checkpoint, hardware: Hardware) -> None:
        loader = ModelLoader(checkpoint, hardware)
        self.tokenizer, model, has_head = load_masked_model(loader, checkpoint.name)
        self.fingerprint = loader.prepare_model(model, model.base_model, self.tokenizer)
        self.model, self.device = model, hardware.device
        # Without its head a model has no substitutes.
        self.words = decode_whole_words(self.tokenizer) if has_head else [""]
        token_ids = [token_id for token_id, word in enumerate(self.words) if word]
        self.candidates = torch.tensor(token_ids, dtype=torch.long, device=self.device)
        self.encoder = Encoder(self.tokenizer, InputFormat.from_model(self.tokenizer, model.config))

    def get_summary(self) -> dict[str, Array]:
        """Return the word that each token represents as a substitute, and the fingerprint of the weights."""
        return {"words": pack_strings(self.words), "fingerprint": pack_strings([self.fingerprint])}

    def read(
        self, passages: Sequence[Passage], patterns: Sequence[str], layers: Sequence[Sequence[float]], top: int
    ) -> dict[str, Array]:
        """Return the fields of `Outputs`. States and logits are the means over the patterns.

        `layers` contains the first and the last layer for the target, and then those for the mask.
        """
        states, last_states = zip(*(self._encode(passages, pattern, layers) for pattern in patterns), strict=True)
        previous_thread_count = torch.get_num_threads()
        torch.set_num_threads(get_thread_count())
        try:
            with torch.inference_mode():
                substitutes, logits = self._predict_substitutes(torch.stack(last_states), top)
        finally:
            torch.set_num_threads(previous_thread_count)
        position_states, means, magnitudes = torch.stack(states).mean(0).half().cpu().unbind(1)
        return {
            "substitutes": substitutes.int().cpu().numpy(),
            "logits": logits.cpu().numpy(),
            "states": position_states.numpy(),
            "token_means": means.numpy(),
            "token_magnitudes": magnitudes.numpy(),
        }

    def _encode(self, passages: Sequence[Passage], pattern: str, layers: Sequence[Sequence[float]]) -> list[Any]:
        """Return what `_encode_batch` returns, for all the passages."""
        encoded = self.encoder.encode(passages, pattern)

        def encode_rows(rows: list[int], tokens: Any, attention_mask: Any) -> tuple[Any, Any]:
            return self._encode_batch([encoded[row] for row in rows], tokens, attention_mask, layers)

        return run_in_batches(encode_rows, [passage.tokens for passage in encoded], self.device)

    def _encode_batch(
        self, batch: Sequence[EncodedPassage], tokens: Any, attention_mask: Any, layers: Sequence[Sequence[float]]
    ) -> tuple[Any, Any]:
        """Return the states, and the mask's state in the last layer, from which the head predicts.

        The states have the shape (passages, 3, 2, size). The three are a position's own state, and the mean and the
        root mean square over the passage. The two are for the target and for the mask.
        """
        start, stop, mask = torch.tensor([passage[1:] for passage in batch], device=self.device).T[..., None]
        output = self.model.base_model(tokens, attention_mask=attention_mask, output_hidden_states=True)
        positions = torch.arange(tokens.shape[1], device=self.device)
        is_target = (positions >= start) & (positions < stop)
        text_end = attention_mask.sum(1, keepdim=True) - len(self.encoder.suffix)
        is_text = (positions >= len(self.encoder.prefix)) & (positions < text_end) | is_target
        states = []
        for depths, is_selected in zip(layers, (is_target, positions == mask), strict=True):
            first, last = (round(depth * self.model.config.num_hidden_layers) for depth in depths)
            hidden = torch.stack(output.hidden_states[first : last + 1]).float()
            hidden = torch.nn.functional.normalize(hidden, dim=-1).mean(0)
            states.append(
                torch.stack(
                    [
                        _compute_masked_mean(hidden, is_selected),
                        _compute_masked_mean(hidden, is_text),
                        _compute_masked_mean(hidden**2, is_text).sqrt(),
                    ],
                    1,
                )
            )
        return torch.stack(states, 2), output.last_hidden_state.take_along_dim(mask[..., None], 1)[:, 0]

    def _predict_substitutes(self, last_states: Any, top: int) -> tuple[Any, Any]:
        """Return the `top` tokens and their logits. `last_states` has the shape (patterns, passages, size)."""
        top = min(top, len(self.candidates))
        parts = last_states.split(_HEAD_BATCH_SIZES[self.device], 1)
        top_results = [self._compute_logits(part).mean(0).topk(top) for part in parts]
        return self.candidates[torch.cat([part.indices for part in top_results])], torch.cat(
            [part.values for part in top_results]
        )

    def _compute_logits(self, states: Any) -> Any:
        """Run the head alone. Each architecture names it differently, so the encoder's output is replaced."""

        def replace_output(module: Any, inputs: Any, output: Any) -> None:
            output.last_hidden_state = states

        with self.model.base_model.register_forward_hook(replace_output):
            output = self.model(torch.tensor([[self.tokenizer.mask_token_id]], device=self.device))
        return output.logits[..., self.candidates].float()


def _compute_masked_mean(hidden: Any, is_selected: Any) -> Any:
    return (hidden * is_selected[..., None]).sum(1) / is_selected.sum(1, keepdim=True)
