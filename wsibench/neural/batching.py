"""Run a model over token sequences in batches."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np
lazy import torch

from wsibench.compute.parallel import map_in_threads

_BATCH_TOKENS = {"cpu": 640, "cuda": 16384, "mps": 2048}
_PADDED_DEVICES = {"cuda", "mps"}
"""On these devices a small batch costs more than padding. On a CPU, the time is proportional to the token count."""


def run_in_batches(
    forward: Callable[[list[int], Any, Any], Sequence[Any]], sequences: Sequence[Sequence[int]], device: str
) -> list[Any]:
    """Call `forward` on batches of `sequences`, and return its outputs with a row for each sequence, in order.

    Parameters
    ----------
    forward : callable
        It receives the indices of a batch's sequences, their token IDs, which may be padded on the right, and the
        attention mask. It returns a tuple of tensors that have a row for each sequence. It must be thread-safe.
    sequences : sequence of sequence of int
        The token IDs of each input.
    device : str
        The device of the model.
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    batches = list(_iter_batches(lengths, _BATCH_TOKENS[device], allow_padding=device in _PADDED_DEVICES))

    def run_batch(indices: list[int]) -> Sequence[Any]:
        mask = np.arange(lengths[indices].max()) < lengths[indices, None]
        tokens = np.zeros(mask.shape, np.int64)
        tokens[mask] = np.fromiter(chain.from_iterable(sequences[index] for index in indices), np.int64)
        with torch.inference_mode():  # The mode is thread-local.
            return forward(indices, torch.from_numpy(tokens).to(device), torch.from_numpy(mask).long().to(device))

    previous_thread_count = torch.get_num_threads()
    torch.set_num_threads(1)  # On a CPU, a batch for each core is faster than all cores on one batch.
    try:
        outputs = map_in_threads(run_batch, batches, serial=device != "cpu")
    finally:
        torch.set_num_threads(previous_thread_count)
    order = np.argsort(np.concatenate(batches)).tolist()
    return [torch.cat(parts)[order] for parts in zip(*outputs, strict=True)]


def _iter_batches(lengths: Any, tokens_per_batch: int, *, allow_padding: bool) -> Iterator[list[int]]:
    """Yield the indices of each batch, by descending length. Without padding, a batch has only one length."""
    order = np.argsort(-lengths, kind="stable").tolist()
    if allow_padding:
        while order:
            batch_size = max(tokens_per_batch // lengths[order[0]], 1)
            yield order[:batch_size]
            del order[:batch_size]
    for length, group in groupby(order, lengths.__getitem__):
        indices = list(group)
        batch_count = -(-len(indices) * length // max(tokens_per_batch, length))
        yield from (batch.tolist() for batch in np.array_split(indices, batch_count))
