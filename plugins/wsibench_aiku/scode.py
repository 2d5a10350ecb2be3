"""Sampled pairs, and their S-CODE embedding on the unit sphere (Maron et al. 2010).

The updates amplify rounding errors, so no kernel uses fastmath, whose results depend on the processor.
"""

import math

import numpy as np

from wsibench.toolkit import Array, inline_kernel, kernel, l2_normalize, prefetch
from wsibench_aiku.simd import Lanes, compute_dot_product, compute_weighted_sum, load_vector, store_vector

_LANES = 16
"""Vectors are zero-padded to a multiple of this length, which fills one CPU cache line."""
_BLOCK = 128
_TAYLOR_COEFFICIENTS = tuple(np.float32(1 / (16**power * math.factorial(power))) for power in range(6, -1, -1))
"""The Taylor polynomial of exp(x / 16), from the highest power."""


@inline_kernel
def _draw_into(words: Array, cumulative_probabilities: Array, uniform: Array, drawn: Array) -> None:
    for i in range(len(words)):
        cumulative = cumulative_probabilities[i]
        for j in range(uniform.shape[1]):
            point, rank = uniform[i, j] * cumulative[-1], 0
            for bound in range(len(cumulative) - 1):
                rank += cumulative[bound] <= point
            drawn[i, j] = words[i, rank]


def draw_substitutes(words: Array, probabilities: Array, draw_count: int, rng: np.random.Generator) -> Array:
    """Sample `draw_count` of each context's `words` by their `probabilities`, with replacement."""
    drawn = np.empty((len(words), draw_count), np.int32)
    cumulative = probabilities.astype(np.float32).cumsum(1)
    _draw_into(words.astype(np.int32), cumulative, rng.random(drawn.shape, np.float32), drawn)
    return drawn


@inline_kernel
def _approximate_exp(x: np.float32) -> np.float32:
    """Return exp(x) for x from -4 to 0, to five digits. Unlike a call of the C library, this can be vectorised."""
    result = np.float32(0)
    for coefficient in _TAYLOR_COEFFICIENTS:
        result = result * x + coefficient
    for _ in range(4):
        result *= result
    return result


@inline_kernel
def _prefetch_vector(vectors: Array, row: int) -> None:
    """Prefetch the first two cache lines of a row. The CPU detects the sequential reads of any others."""
    prefetch(vectors, row * vectors.shape[1])
    prefetch(vectors, row * vectors.shape[1] + _LANES)


@inline_kernel
def _update_vectors(
    vectors: Array,
    other_vectors: Array,
    u_indices: Array,
    v_indices: Array,
    z_indices: Array,
    step_sizes: Array,
    repulsions: Array,
    z_constant: np.float32,
    lanes: Lanes,
) -> float:
    """Move each u towards its partner v and away from z. Return the sum of |u - v|² before the updates.

    Each stage loops over all the updates, so that the CPU can pipeline them. `z_indices` continues with the indices
    for the next call, whose vectors are prefetched. `repulsions` is a buffer as long as `u_indices`.
    """
    one, two, distance = np.float32(1), np.float32(2), np.float32(0)
    for i in range(len(u_indices)):
        _prefetch_vector(other_vectors, v_indices[i])
        repulsions[i] = compute_dot_product(
            load_vector(vectors, u_indices[i], lanes), load_vector(other_vectors, z_indices[i], lanes)
        )
    for i in range(len(u_indices)):
        repulsions[i] = step_sizes[i] * _approximate_exp(two * repulsions[i] - two) / z_constant
    for i in range(len(u_indices)):
        _prefetch_vector(other_vectors, z_indices[len(u_indices) + i])
        u, v, z = (
            load_vector(vectors, u_indices[i], lanes),
            load_vector(other_vectors, v_indices[i], lanes),
            load_vector(other_vectors, z_indices[i], lanes),
        )
        distance += two - two * compute_dot_product(u, v)
        moved = compute_weighted_sum((one - step_sizes[i] + repulsions[i], step_sizes[i], -repulsions[i]), (u, v, z))
        store_vector(
            vectors, u_indices[i], compute_weighted_sum((one / math.sqrt(compute_dot_product(moved, moved)),), (moved,))
        )
    return float(distance)


@kernel
def _run_pass(
    x: Array,
    y: Array,
    columns: Array,
    context_ids: Array,
    noise: Array,
    noise_offset: int,
    update_counts: Array,
    completed_passes: int,
    constants: Array,
    lanes: Lanes,
) -> float:
    """Update every pair once, a block of contexts at a time, reading `noise` from `noise_offset`.

    Return the mean of |u - v|².
    """
    z_constant, rate, decay = constants[0], constants[1], constants[2]
    total, repulsions = 0.0, np.empty(_BLOCK, np.float32)
    for start in range(0, columns.shape[1], _BLOCK):
        contexts = context_ids[start : start + _BLOCK]
        block_size, step_sizes = len(contexts), np.empty(len(contexts), np.float32)
        for column in range(len(columns)):
            substitutes = columns[column, start : start + block_size]
            step_sizes[:] = rate * decay / (decay + completed_passes * len(columns) + column)
            total += _update_vectors(
                x,
                y,
                contexts,
                substitutes,
                noise[0, noise_offset:],
                step_sizes,
                repulsions,
                z_constant,
                lanes,
            )
            for i, substitute in enumerate(substitutes):
                step_sizes[i] = rate * decay / (decay + update_counts[substitute])
                update_counts[substitute] += 1
            _update_vectors(
                y,
                x,
                substitutes,
                contexts,
                noise[1, noise_offset:],
                step_sizes,
                repulsions,
                z_constant,
                lanes,
            )
            noise_offset = (noise_offset + block_size) % columns.size
    return total / columns.size


def _allocate_aligned(row_count: int, width: int) -> Array:
    """Return a zero matrix whose rows are aligned to CPU cache lines."""
    buffer = np.zeros(row_count * width + 16, np.float32)
    return buffer[-buffer.ctypes.data % 64 // 4 :][: row_count * width].reshape(row_count, width)


def embed(
    drawn: Array,
    rng: np.random.Generator,
    dimensions: int = 25,
    z: float = 0.166,
    rate: float = 0.2,
    decay: float = 50,
    tolerance: float = 0.001,
    passes: int = 50,
) -> tuple[Array, Array]:
    """Return the vectors of the contexts and those of the substitutes.

    `drawn` has a row of substitutes for each context, numbered from 0 with no gap. The parameters after `rng` are
    the options of `Aiku` with the same names.
    """
    width = -(-dimensions // _LANES) * _LANES
    x, y = (_allocate_aligned(size, width) for size in (len(drawn), drawn.max() + 1))
    for side in (x, y):
        side[:, :dimensions] = l2_normalize(rng.uniform(-1, 1, (len(side), dimensions)))
    columns, context_ids = np.ascontiguousarray(drawn.T, np.uint32), np.arange(len(x), dtype=np.uint32)
    update_counts, constants = np.zeros(len(y), np.float32), np.array([z, rate, decay], np.float32)
    # The z of every update, from each side's empirical distribution. Each pass starts at a random offset.
    noise = np.stack([rng.choice(columns.ravel(), drawn.size), rng.integers(len(x), size=drawn.size, dtype=np.uint32)])
    noise = np.pad(noise, [(0, 0), (0, 2 * _BLOCK)], "wrap")  # A block and the next may wrap around the end.
    previous_distance = np.inf
    for completed_passes in range(passes):
        noise_offset = -int(rng.integers(drawn.size)) % drawn.size
        distance = _run_pass(
            x, y, columns, context_ids, noise, noise_offset, update_counts, completed_passes, constants, (0,) * width
        )
        if previous_distance - distance <= tolerance:
            break
        previous_distance = distance
    return x[:, :dimensions], y[:, :dimensions]
