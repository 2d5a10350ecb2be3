"""Compile the kernels of the demo on a spare core, while the first run after an installation compiles them too.

Numba uses one core per process. `data/kernels.tsv` lists the kernels in the order of their first use. The background
process starts from the end, and each process finds the other's results in Numba's cache.
"""

import atexit
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

lazy from numba.core.sigutils import normalize_signature

from wsibench.compute.parallel import get_thread_count
from wsibench.compute.subprocesses import get_subprocess_environment

_KERNELS_PATH = Path(__file__).parents[1] / "data" / "kernels.tsv"


def list_kernels() -> list[tuple[str, ...]]:
    """Return the module, the name and the argument types of each kernel."""
    return [tuple(line.split("\t")) for line in _KERNELS_PATH.read_text(encoding="utf-8").splitlines()]


def start_precompilation(missing_function: Callable[..., object]) -> None:
    """Start the background process if `missing_function`, which is not in Numba's cache, is the first listed kernel."""
    is_first = (missing_function.__module__, missing_function.__name__) == list_kernels()[0][:2]
    if is_first and get_thread_count() > 1:
        _start_process()


@cache
def _start_process() -> None:
    environment = get_subprocess_environment() | {"OMP_NUM_THREADS": "1"}
    streams: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([sys.executable, "-P", "-m", __name__], env=environment, **streams)
    atexit.register(process.wait)
    atexit.register(process.kill)


if __name__ == "__main__":
    for module, name, argument_types in reversed(list_kernels()):
        getattr(import_module(module), name).compile(normalize_signature(argument_types)[0])
