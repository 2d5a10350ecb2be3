"""Map a function over items in separate processes, for work that holds the global interpreter lock, such as scoring."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

lazy from threadpoolctl import threadpool_limits

from wsibench.cli import GC_THRESHOLD
from wsibench.cli.plugin_arguments import load_plugins_quietly
from wsibench.compute.parallel import get_thread_count

_worker_function: Callable[[Any], Any]


@contextmanager
def map_in_processes[T, R](
    function: Callable[[T], R], items: Sequence[T], plugin_files: Sequence[str], *, serial: bool
) -> Iterator[Iterator[R]]:
    """Yield an iterator of `function(item)`. Unless `serial` is set, the items are processed while the block runs.

    `function` is pickled once for each process, so it can keep state between items.
    """
    worker_count = min(get_thread_count(), len(items))
    if serial or worker_count < 2:
        yield map(function, items)
        return
    thread_count = get_thread_count() // worker_count
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(worker_count, context, _initialize_worker, (function, plugin_files, thread_count))
    try:
        yield pool.map(_call_worker_function, items)
    except BaseException:
        pool.kill_workers()
        raise
    pool.shutdown()


def _initialize_worker(function: Callable[[Any], Any], plugin_files: Sequence[str], thread_count: int) -> None:
    global _worker_function
    _worker_function = function
    os.environ["OMP_NUM_THREADS"] = str(thread_count)
    threadpool_limits(thread_count)
    gc.set_threshold(GC_THRESHOLD)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports the interruption.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    load_plugins_quietly(plugin_files)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call_worker_function(item: object) -> Any:
    return _worker_function(item)
