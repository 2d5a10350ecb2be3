"""Cache a model's outputs by word, and compute the missing ones for many words at once."""

from collections.abc import Callable, Mapping, Sequence
from itertools import batched

import numpy as np

from wsibench.cache.cache import get_or_build_array_batch, get_versioned_entry_path
from wsibench.compute.arrays import Array, split_batches
from wsibench.compute.parallel import show_progress

_CHUNK_SIZE = 1024
"""The approximate number of inputs per call of the model. That is enough to batch by length, and an interrupt loses
little. It is also the maximum number of inputs per cache entry."""


def cached_model_outputs[T](
    kind: str,
    key: object,
    groups: Sequence[Sequence[T]],
    compute: Callable[[Sequence[T]], Mapping[str, Array]],
    title: str = "",
) -> list[dict[str, Array]]:
    """Return the outputs of `compute` for each group of inputs, through the cache.

    Each group has its own cache entries, so adding or changing one does not recompute the others.

    Parameters
    ----------
    kind, key
        As for `cached_arrays`. `key` must identify the model, the hardware and the options, but not the inputs.
    groups : sequence of sequence
        The inputs of each word, as JSON values. No group may be empty.
    compute : callable
        It receives the inputs of several groups, and returns arrays with a row for each. A row must not depend on
        the other inputs. It is not called if everything is cached, so let it load the model.
    title : str
        The label of the progress bar.
    """
    shards_by_group = [list(batched(group, _CHUNK_SIZE, strict=False)) for group in groups]
    shards = [shard for group_shards in shards_by_group for shard in group_shards]
    sizes = np.array([len(shard) for shard in shards])
    outputs = []
    with show_progress(title, sizes.sum()) as advance:
        for chunk in split_batches(sizes, _CHUNK_SIZE):

            def compute_shards(indices: list[int], chunk: slice = chunk) -> list[dict[str, Array]]:
                arrays = compute([item for index in indices for item in shards[chunk][index]])
                ends = sizes[chunk][indices].cumsum()
                bounds = zip(ends - sizes[chunk][indices], ends, strict=True)
                return [{name: array[start:end] for name, array in arrays.items()} for start, end in bounds]

            directories = [get_versioned_entry_path(kind, [key, shard], compute) for shard in shards[chunk]]
            outputs += get_or_build_array_batch(directories, compute_shards)
            advance(sizes[chunk].sum())
    remaining_outputs = iter(outputs)
    return [_concatenate([next(remaining_outputs) for _ in group_shards]) for group_shards in shards_by_group]


def _concatenate(shards: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}
