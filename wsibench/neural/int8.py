"""Run a model's linear layers on 8-bit integers, through the oneDNN kernels in PyTorch.

PyTorch's built-in dynamic quantisation uses one scale for a whole batch. A few outlier dimensions then reduce the
precision of the others, and a context's state depends on the other contexts of its batch. Here each token has its own
scale, and outlier dimensions are first scaled down, as in SmoothQuant (Xiao et al. 2023).
"""

from collections import defaultdict
from typing import Any

import numpy as np
import torch

from wsibench.compute.arrays import Array, jit_fastmath
from wsibench.neural.tokens import InputFormat

_CALIBRATION_SENTENCES = [
    "The old harbour was closed in 1998, and most of the families who had fished there moved inland.",
    '"Why would anyone pay $40 (or even more) for that?" she asked, but he didn\'t answer.',
    "Prices rose by 3% after the government said that it would not raise interest rates this year.",
    "Вчера мы долго гуляли по городу, а вечером пошли в театр.",
    "Die Kinder spielten im Garten, bis es dunkel wurde.",
]
"""These sentences identify the outlier dimensions, which depend on the model and hardly on the text."""
_ZERO_POINT = 128
"""Inputs are unsigned bytes, in which this value represents 0."""
_MAX_WEIGHT = 63
"""Weights have seven bits, because AVX2 adds two products in 16 bits, which eight would overflow."""


def quantise_encoder(encoder: Any, tokenizer: Any) -> None:
    """Replace each linear layer of the encoder by an `Int8Linear`."""
    inputs = defaultdict(list)

    def record_inputs(layer: Any, arguments: Any) -> None:
        inputs[layer].append(arguments[0].reshape(-1, layer.in_features))

    layers = {name: layer for name, layer in encoder.named_modules() if isinstance(layer, torch.nn.Linear)}
    for layer in layers.values():
        layer.register_forward_pre_hook(record_inputs)
    max_length = InputFormat.from_model(tokenizer, encoder.config).max_length
    with torch.inference_mode():
        for sentence in _CALIBRATION_SENTENCES:
            tokens = tokenizer.encode(sentence, truncation=True, max_length=max_length)
            encoder(torch.tensor([tokens]))
        for name, layer in layers.items():
            if layer in inputs:
                encoder.set_submodule(name, Int8Linear(layer, torch.cat(inputs.pop(layer))))


class Int8Linear(torch.nn.Module):  # type: ignore[misc]
    """A quantised approximation of a linear `layer`. `sample` contains typical inputs, one per row."""

    def __init__(self, layer: Any, sample: Any) -> None:
        super().__init__()
        centre = sample.median(0).values
        deviation = (sample - centre).square().mean(0).sqrt()
        # The square root splits the scale of an outlier dimension evenly between the inputs and the weights.
        divisors = (deviation + deviation.median() / 2 + 1e-9).sqrt()
        self.centre, self.factors = centre.numpy(), (1 / divisors).numpy()
        self.offsets = layer(centre)

        weights = layer.weight * divisors
        self.scales = weights.abs().amax(1).clamp_min(1e-12) / _MAX_WEIGHT
        integers = (weights / self.scales[:, None]).round()
        self.packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)
        self.zeros = torch.zeros(len(integers), dtype=torch.long)
        # oneDNN is faster without an input zero point, so this bias subtracts the contribution of `_ZERO_POINT`.
        self.correction = -_ZERO_POINT * integers.sum(1) * self.scales

    def forward(self, states: Any) -> Any:
        rows = states.reshape(-1, states.shape[-1]).contiguous().numpy()
        integers, row_scales = map(torch.from_numpy, _quantise_rows(rows, self.centre, self.factors))
        # The inputs and the output have scale 1 and zero point 0, and no activation function is applied.
        inputs, output, post_operation = (integers, 1.0, 0), (1.0, 0, torch.float32), ("none", (), "")
        weights = self.packed, self.scales, self.zeros
        products = torch.ops.onednn.qlinear_pointwise(*inputs, *weights, self.correction, *output, *post_operation)
        return torch.addcmul(self.offsets, products, row_scales, out=products).view(*states.shape[:-1], -1)


@jit_fastmath
def _quantise_rows(rows: Array, centre: Array, factors: Array) -> tuple[Array, Array]:
    """Return `(rows - centre) * factors` as bytes, and the quantisation scale of each row."""
    integers, scales = np.empty(rows.shape, np.uint8), np.empty((len(rows), 1), np.float32)
    magnitudes = np.empty(rows.shape[1], np.float32)
    # Positive floats are in the same order as their bits, and the compiler vectorises only the maximum of integers.
    bits = magnitudes.view(np.int32)
    for i in range(len(rows)):
        for j in range(len(magnitudes)):
            magnitudes[j] = abs((rows[i, j] - centre[j]) * factors[j])
        max_bits = np.int32(0)
        for j in range(len(magnitudes)):
            max_bits = max(max_bits, bits[j])
        bits[0] = max_bits
        scales[i, 0] = max(magnitudes[0], np.float32(1e-12)) / np.float32(_ZERO_POINT - 1)
        inverse_scale, rounded_zero = np.float32(1) / scales[i, 0], np.float32(_ZERO_POINT + 0.5)
        for j in range(len(magnitudes)):
            integers[i, j] = np.int32((rows[i, j] - centre[j]) * factors[j] * inverse_scale + rounded_zero)
    return integers, scales
