"""Small helpers for NumPy arrays, and the decorators that compile loops with Numba."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
lazy import numba

lazy from wsibench.compute.jit_cache import RecoveringCache

Array = NDArray[Any]


def _configure_numba_cache() -> None:
    """Make Numba cache compiled code in `WSIBENCH_CACHE` if the home directory is not writable.

    Numba writes next to the source file, or else in the home directory. In a read-only installation both may fail.
    This runs on import, so that it also applies to plugins that call Numba directly.
    """
    cache_directory = os.environ.get("WSIBENCH_CACHE")
    if cache_directory and not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111 (pathlib raises if there is no home)
        os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(cache_directory).expanduser().absolute() / "numba"))


_configure_numba_cache()


def kernel[F: Callable[..., Any]](function: F, *, fastmath: bool = False) -> F:
    """Compile a function with Numba. It releases the GIL, so several threads can run it at once.

    The compiled code is cached for later runs if Numba has a writable directory.

    Parameters
    ----------
    function : callable
        A function of numbers and NumPy arrays that Numba can compile.
    fastmath : bool, default=False
        Whether the compiler may reorder floating-point operations, and assume that no value is NaN.
    """
    flags = {"reassoc", "contract", "nsz", "arcp", "nnan"} if fastmath else False
    # Without inlining, a fastmath function that another kernel calls rounds differently when it is freshly compiled
    # than when it is loaded from Numba's cache.
    return _compile_lazily(function, fastmath=flags, forceinline=fastmath)


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function as `kernel` does, but inline it into the kernels that call it, and count no references.

    Parameters
    ----------
    function : callable
        A function of numbers and NumPy arrays that Numba can compile. It must neither allocate nor return an array.
    """
    return _compile_lazily(function, forceinline=True, _nrt=False)


def _compile_lazily[F: Callable[..., Any]](function: F, **options: object) -> F:
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # Numba found no writable cache directory, so each process compiles it again.
        dispatcher._cache = RecoveringCache(function)
    return cast(F, dispatcher)


def jit_fastmath[F: Callable[..., Any]](function: F) -> F:
    """Compile a function as `kernel` does, but let the compiler reorder floating-point sums to vectorise them.

    Parameters
    ----------
    function : callable
        A function of numbers and NumPy arrays that Numba can compile. No value in it may be NaN.
    """
    return kernel(function, fastmath=True)


def concatenate_ranges(starts: Array, lengths: Array) -> Array:
    """Return the concatenation of `range(start, start + length)` for each of `starts` and `lengths`.

    Parameters
    ----------
    starts, lengths : array of int
        The first value and the length of each range.
    """
    ends = np.cumsum(lengths)
    total = ends[-1] if len(ends) else 0
    return cast(Array, (starts - ends + lengths).repeat(lengths) + np.arange(total))


def split_batches(sizes: Array, batch_size: int) -> list[slice]:
    """Split a list into consecutive slices. In each, the sizes of all items but the last sum to less than `batch_size`.

    Parameters
    ----------
    sizes : array of int
        The size of each item of the list.
    batch_size : int
        The target total size of a slice.
    """
    batch_indices = (sizes.cumsum() - sizes) // batch_size
    return [
        slice(*bounds)
        for bounds in pairwise([*np.flatnonzero(np.diff(batch_indices, prepend=-1)).tolist(), len(sizes)])
    ]


def count_values(values: Array, size: int) -> Array:
    """Count the occurrences of each value. Unlike `np.bincount`, this makes no 64-bit copy of a large input.

    Parameters
    ----------
    values : array of int
        Integers from 0 to `size - 1`.
    size : int
        The length of the result.
    """
    counts = np.zeros(size, np.int64)
    np.add.at(counts, values, 1)
    return counts


def l2_normalize(vectors: Array) -> Array:
    """Return `vectors` scaled to an L2 norm of 1. A zero vector is unchanged.

    Parameters
    ----------
    vectors : array
        One vector, or a matrix with a vector in each row.
    """
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return cast(Array, vectors / np.where(norms > 0, norms, 1))


def pack_strings(strings: Sequence[str]) -> Array:
    """Encode `strings` as one byte array, which can be cached. `unpack_strings` is the inverse.

    Parameters
    ----------
    strings : sequence of str
        The strings. None of them may contain a line break.
    """
    return np.frombuffer("\n".join([*strings, ""]).encode(), np.uint8)


def unpack_strings(packed: Array) -> list[str]:
    """Return the strings that `pack_strings` encoded.

    Parameters
    ----------
    packed : array of uint8
        The result of `pack_strings`.
    """
    return packed.tobytes().decode().split("\n")[:-1]
