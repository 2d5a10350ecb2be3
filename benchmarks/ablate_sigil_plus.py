"""Print the ablation table of docs/sigil_plus.md: python benchmarks/ablate_sigil_plus.py [OPTIONS ...]

Each argument is a JSON object of options that differ from the defaults. If there are any, they replace the table's
rows. Only the dev pool is used.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import wsibench
from ablation import DevSet, build_variants, print_table
from wsibench import Context, Word
from wsibench.toolkit import Array
from wsibench.tuning.dev_sets import DEV_POOLS
from wsibench_sigil import SigilPlus

SEEDS = (0, 1)
OPTION_OVERRIDES: list[dict[str, Any]] = [
    {"core": 0},
    {"core": 1000},
    {"collocation_contexts": 0},
    {"word_order": 0},
    {"neighbours": 0},
    {"refine_contexts": 0},
    {"prior": 0},
    {"runner_up": 0.04},
]


@dataclass
class RandomStart(SigilPlus):
    """`sigil_plus` with SIGIL's votes randomly permuted across the contexts."""

    def _compute_votes(self, word: Word, instances: Sequence[Context], spans: Array) -> Array:
        return word.rng("random start").permutation(super()._compute_votes(word, instances, spans))


def main() -> None:
    corpus = wsibench.load_corpus("enwiki40m")
    datasets = [wsibench.load_dataset(name, **options) for name, options in DEV_POOLS["dev-pool"].items()]
    inducers = {"`sigil_plus`": SigilPlus()}
    if len(sys.argv) == 1:
        inducers["SIGIL's votes shuffled"] = RandomStart()
    inducers |= build_variants("sigil_plus", sys.argv[1:] or OPTION_OVERRIDES)
    print_table([DevSet(dataset, corpus=corpus, seeds=SEEDS) for dataset in datasets], inducers)


if __name__ == "__main__":
    main()
