"""The peak memory of a run."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy import psutil


@contextmanager
def track_peak_memory() -> Iterator[Callable[[], int]]:
    """Yield a function that returns the peak resident memory of this process since the block began, in bytes.

    Memory is sampled, because the peak that the OS reports would carry over from one job to the next. On Linux it
    excludes the pages of memory-mapped files, such as a corpus index, which the OS can reclaim.
    """
    process, stop_event, peak = psutil.Process(), threading.Event(), [0]

    def sample_memory() -> int:
        memory = process.memory_info()
        peak[0] = max(peak[0], memory.rss - getattr(memory, "shared", 0))
        return peak[0]

    def poll_memory() -> None:
        while not stop_event.wait(0.05):
            sample_memory()

    threading.Thread(target=poll_memory, daemon=True).start()
    try:
        yield sample_memory
    finally:
        stop_event.set()
