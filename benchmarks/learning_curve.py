"""Score the corpus systems on the dev pool with corpora of growing size, and print a table.

    python benchmarks/learning_curve.py 25 80 248 FOLDER FOLDER --store DIR --figure docs/learning_curve.svg

A number stands for that many files of enwiki40m. The figure needs Matplotlib.
"""

import argparse

import numpy as np

import wsibench
from ablation import DevSet
from wsibench import Corpus
from wsibench.toolkit import Array
from wsibench.tuning.dev_sets import DEV_POOLS

SYSTEMS = ["sigil", "sigil_plus", "aiku", "schutze", "graph", "hdp"]
ALL_WORDS_ROW = 2
"""The row of `DevSet.counts` in which each word counts once. The resamples follow it."""


def score_system(system: str, corpus: Corpus, dev_sets: list[DevSet], store: str) -> Array:
    """Return the mean of the adjusted primary metrics of `dev_sets`, followed by that of each resample of words."""
    dev_set_scores = []
    for dev_set in dev_sets:
        run = wsibench.run(system, dev_set.dataset, corpus, store=store)
        dev_set_scores.append(dev_set.score_key(run.answers)[ALL_WORDS_ROW:])
    return np.mean(dev_set_scores, axis=0)


def compute_interval(values: Array) -> Array:
    return np.percentile(values[..., 1:], [2.5, 97.5], axis=-1)


def print_table(sizes: list[int], curves: dict[str, Array]) -> None:
    print("| tokens |", " | ".join(f"{size / 1e6:.0f}M" for size in sizes), "| last − first | 95% interval |")
    print("|---|" + "--:|" * (len(sizes) + 2))
    for system, curve in curves.items():
        change = curve[-1] - curve[0]
        cells = [*(f"{value:.3f}" for value in curve[:, 0]), f"{change[0]:+.3f}"]
        cells.append("{:+.3f} to {:+.3f}".format(*compute_interval(change)))
        print(f"| `{system}` |", " | ".join(cells).replace("0.", ".").replace("-", "−"), "|")


def plot_curves(sizes: list[int], curves: dict[str, Array], path: str) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": ""})
    figure, axes = plt.subplots(figsize=(6.4, 3.8), layout="constrained")
    for (system, curve), marker in zip(curves.items(), "osD^vP", strict=False):
        (line,) = axes.plot(sizes, curve[:, 0], marker=marker, label=system)
        axes.fill_between(sizes, *compute_interval(curve), color=line.get_color(), alpha=0.1, linewidth=0)
    axes.set(xscale="log", xlabel="Tokens in the corpus", ylabel="Adjusted score on the dev pool", ylim=(0, None))
    axes.set_xticks(sizes, [f"{size / 1e6:.0f}M" for size in sizes])
    axes.minorticks_off()
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--systems", nargs="+", default=SYSTEMS)
    parser.add_argument("--store", required=True, help="finished runs are taken from it")
    parser.add_argument("--figure")
    args = parser.parse_args()

    pool = [DevSet(wsibench.load_dataset(name, **options)) for name, options in DEV_POOLS["dev-pool"].items()]
    corpora = [
        wsibench.load_corpus("enwiki40m", files=int(name))
        if name.isdecimal()
        else wsibench.load_corpus("file", path=name)
        for name in args.corpora
    ]
    curves = {
        system: np.array([score_system(system, corpus, pool, args.store) for corpus in corpora])
        for system in args.systems
    }
    print_table(list(map(len, corpora)), curves)
    if args.figure:
        plot_curves(list(map(len, corpora)), curves, args.figure)
