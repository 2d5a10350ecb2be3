"""Finding and timing the original tools."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def find_peer_file(peer, name):
    matches = [path for path in [peer.parent / name, peer / name, *peer.rglob(name)] if path.is_file()]
    return matches[0] if matches else sys.exit(f"no {name} in {peer}")


def time_command(command, source=os.devnull, target=os.devnull):
    """Return the wall time of `command` in seconds, with stdin from `source` and stdout to `target`."""
    with Path(source).open("rb") as input_stream, Path(target).open("wb") as output_stream:
        start = time.perf_counter()
        process = subprocess.run(
            list(map(str, command)), stdin=input_stream, stdout=output_stream, stderr=subprocess.PIPE
        )
    if process.returncode:
        sys.exit(process.stderr.decode()[-2000:])
    return time.perf_counter() - start


@contextmanager
def pin_to_one_core():
    """Restrict this process and its child processes to one CPU core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def time_call(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start
