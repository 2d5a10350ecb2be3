"""Time what users wait for, here and in another version: python benchmarks/against_release.py SITE [WORKLOAD ...]

SITE is a directory into which that version was installed with `pip install --no-deps --target SITE`. The two versions
alternate, and each has its own cache. Each time is the median of its repetitions.
"""

import os
import shutil
import statistics
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import wsibench
from peers import time_command

DEMO = ["-m", "inducer=sigil,aiku,schutze"]
SEMCOR_STEP = 16


def time_wsibench(*arguments, **variables):
    """The working directory has the file `site`, with the version's path."""
    variables = {"PYTHONPATH": Path("site").read_text(), "WSIBENCH_CACHE": Path("cache").absolute()} | variables
    assignments = [f"{name}={value}" for name, value in variables.items()]
    return time_command(["env", *assignments, sys.executable, "-m", "wsibench", *arguments])


def time_first_demo():
    for _ in range(2):
        with tempfile.TemporaryDirectory() as directory:
            variables = {"NUMBA_CACHE_DIR": f"{directory}/numba", "WSIBENCH_CACHE": f"{directory}/cache"}
            yield time_wsibench(*DEMO, f"store={directory}/store", **variables)


def time_repeated_sweep():
    time_wsibench(*DEMO)
    for _ in range(7):
        yield time_wsibench(*DEMO)


def time_reworded_sweep():
    """The results are stored, but the command line is new."""
    time_wsibench(*DEMO)
    for index in range(7):
        yield time_wsibench(*DEMO, f"memory={1000 + index}MB")


def time_senses():
    time_wsibench("senses", "bank.n", "corpus=enwiki40m")
    for word in ["plant.n", "charge.v", "seal.n", "spring.n", "draw.v", "bright.j", "cell.n"]:
        yield time_wsibench("senses", word, "corpus=enwiki40m")


def time_ten_submissions():
    rng = np.random.default_rng(0)

    def write_random_key(path, sense_count, label_count):
        def generate_labels():
            return {str(label): rng.random() for label in rng.integers(sense_count, size=label_count)}

        wsibench.write_key({f"w{word}.n": {str(n): generate_labels() for n in range(100)} for word in range(500)}, path)

    write_random_key("gold.key", 8, 1)
    for index in range(10):
        write_random_key(f"submissions/team{index}.key", 20, 5)
    for _ in range(2):
        yield time_wsibench("score", "gold.key", "submissions")


def time_semcor(inducer):
    """Run on one core, on every `SEMCOR_STEP`th word. The corpus is indexed first, by a run on two other words."""
    words = list(wsibench.load_dataset("semcor-wsi").words)
    for selection in (words[1:3], words[::SEMCOR_STEP]):
        only = ",".join(f'"{word}"' for word in selection)
        seconds = time_wsibench(f"inducer={inducer}", "dataset=semcor-wsi", f"dataset.only=[{only}]", "threads=1")
    return seconds


def time_sigil_tuned():
    yield time_semcor("sigil_tuned")


def time_hdp():
    yield time_semcor("hdp")


WORKLOADS = [
    time_first_demo,
    time_repeated_sweep,
    time_reworded_sweep,
    time_senses,
    time_ten_submissions,
    time_sigil_tuned,
    time_hdp,
]

if __name__ == "__main__":
    sites = [os.path.realpath(sys.argv[1]), os.environ.get("PYTHONPATH", "")]
    root = Path(tempfile.mkdtemp())
    directories = [root / "other", root / "current"]
    for directory, site in zip(directories, sites, strict=True):
        directory.mkdir()
        (directory / "site").write_text(site)
    for workload in WORKLOADS:
        name = workload.__name__.removeprefix("time_")
        if name in sys.argv[2:] or not sys.argv[2:]:
            runs, times = [workload(), workload()], [[], []]
            while None not in times[1]:
                for directory, run, version_times in zip(directories, runs, times, strict=True):
                    with chdir(directory):
                        version_times.append(next(run, None))
            other, current = (statistics.median(version_times[:-1]) for version_times in times)
            print(f"| {name} | {other:.2f} s | {current:.2f} s | {other / current:.1f} |", flush=True)
    shutil.rmtree(root)
