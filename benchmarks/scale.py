"""Run the three-way comparison on SemEval-2013 from an empty cache, and measure its time, memory and disk (on Linux).

    python benchmarks/scale.py corpus=enwiki40m --beside CHECKOUT
    python benchmarks/scale.py corpus=file corpus.path=FOLDER memory=2GB

CHECKOUT is the source of another version, such as 0.1.0. Each side first runs on two files of enwiki40m, so that
Numba's compilation is not timed. Downloads do not count towards the cache. With a local WSIBENCH_MIRROR they take
under a second. The last column is the median time of `wsibench senses` for three more words, in the same cache.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from peers import time_call

COMPARISON = ["-m", "inducer=sigil,aiku,schutze", "dataset=semeval2013"]
NEW_WORDS = ["bank.n", "plant.n", "charge.v"]


def get_private_memory(process: psutil.Process) -> int:
    """Return the memory of a process and its children, excluding file-backed pages."""
    total = 0
    with suppress(psutil.Error):
        for member in [process, *process.children(recursive=True)]:
            memory = member.memory_info()
            total += memory.rss - memory.shared
    return total


def measure_checkout(checkout: Path, overrides: list[str], directory: Path) -> str:
    """Return a row of the table for the version in `checkout`."""
    cache_directory = directory / "cache"
    paths = os.pathsep.join(map(str, [checkout, checkout / "plugins"]))
    environment = os.environ | {"PYTHONPATH": paths, "WSIBENCH_CACHE": str(cache_directory)}

    def start_command(*arguments: str) -> psutil.Popen:
        return psutil.Popen(
            [sys.executable, "-m", "wsibench", *arguments], env=environment, cwd=directory, stdout=sys.stderr
        )

    def wait_for_success(process: psutil.Popen) -> None:
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, process.args)

    cache_directory.mkdir()
    wait_for_success(start_command(*COMPARISON, "corpus=enwiki40m", "corpus.files=2", "store=first"))
    for kind in cache_directory.iterdir():
        if kind.is_file():
            kind.unlink()
        elif kind.name != "download":
            shutil.rmtree(kind)

    before, initial_free_bytes = resource.getrusage(resource.RUSAGE_CHILDREN), shutil.disk_usage(directory).free
    start_time, process, peak_memory, peak_disk = time.perf_counter(), start_command(*COMPARISON, *overrides), 0, 0
    while process.poll() is None:
        peak_memory, peak_disk = (
            max(peak_memory, get_private_memory(process)),
            max(peak_disk, initial_free_bytes - shutil.disk_usage(directory).free),
        )
        time.sleep(0.1)
    wait_for_success(process)
    seconds, after = time.perf_counter() - start_time, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_utilization = (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / seconds
    cache_bytes = sum(path.stat().st_size for path in cache_directory.glob("*/*/*") if path.parts[-3] != "download")
    gigabytes = " | ".join(f"{size / 1e9:.2f} GB" for size in (peak_memory, cache_bytes, peak_disk))
    senses_seconds = statistics.median(
        time_call(wait_for_success, start_command("senses", word, *overrides))[1] for word in NEW_WORDS
    )
    return f"| {checkout.name} | {seconds:.0f} s | {cpu_utilization:.2f} | {gigabytes} | {senses_seconds:.1f} s |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("overrides", nargs="+", help="a path in them must be absolute")
    parser.add_argument("--beside", type=lambda path: Path(path).resolve(strict=True))
    args = parser.parse_args()
    print("| | time | cores busy | memory | cache | most disk | `senses` |\n|---|--:|--:|--:|--:|--:|--:|")
    for source in filter(None, [args.beside, Path(__file__).resolve().parent.parent]):
        with tempfile.TemporaryDirectory() as temporary_directory:
            print(measure_checkout(source, args.overrides, Path(temporary_directory)), flush=True)
