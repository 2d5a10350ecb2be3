"""Print an ablation table of docs/mlm.md: python benchmarks/ablate_mlm.py TABLE [OPTIONS ...]

TABLE is english, multilingual, fast, fast-multilingual or precision. For the first two, each further argument is a JSON
object of options that differ from the defaults. If there are any, they replace the table's rows. It uses dev sets only.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np

import wsibench
from ablation import DevSet, build_variants, print_table, sample_dataset
from wsibench import Dataset, Inducer, Language
from wsibench.tuning.dev_sets import DEV_POOLS
from wsibench_mlm import Mlm
from wsibench_mlm.background import Background
from wsibench_mlm.outputs import Reader

MAX_INSTANCES = 100
"""Each word is subsampled to the instance count of the SemEval test words."""
FEW_INSTANCES = 22
SEMCOR_WORD_COUNT = 250
COMPONENT_ABLATIONS = [
    {"mask_share": 0},
    {"substitute_share": 0},
    {"passage_share": 0},
    {"form_share": 0},
    {"caution": 0},
]


@dataclass
class WithoutWhitening(Mlm):
    """The background provides only the reference scale for a word's dispersion."""

    def _load_background(self, reader: Reader, language: Language) -> Background | None:
        background = super()._load_background(reader, language)
        return replace(background, factors=np.ones_like(background.factors))


@dataclass
class WithoutBackground(Mlm):
    def _load_background(self, reader: Reader, language: Language) -> Background | None:
        return None


def load_dev_pool() -> list[DevSet]:
    return [
        DevSet(sample_dataset(wsibench.load_dataset(name, **options), MAX_INSTANCES))
        for name, options in DEV_POOLS["dev-pool"].items()
    ]


def build_inducers(changes: list[dict[str, object]]) -> dict[str, Inducer]:
    if sys.argv[2:]:
        return {"`mlm`": Mlm()} | build_variants("mlm", sys.argv[2:])
    backgrounds = {"no whitening": WithoutWhitening(), "no background": WithoutBackground()}
    return {"`mlm`": Mlm()} | backgrounds | build_variants("mlm", changes)


def print_english_table() -> None:
    rare_words = DevSet(
        sample_dataset(wsibench.load_dataset("semcor-wsi", split="dev"), MAX_INSTANCES, SEMCOR_WORD_COUNT), "bcubed"
    )
    inducers = build_inducers([*COMPONENT_ABLATIONS, {"centre": 0.3}, {"runner_up": 0.5}, {"k": 1}])
    print_table(load_dev_pool(), inducers, extra_sets=[rare_words])


def load_multilingual_pool(max_instances: int) -> list[Dataset]:
    """Return the sets of `dev-multilingual`, and a sample of `dwug-sv` in which each word has few instances."""
    datasets = [wsibench.load_dataset(name, **options) for name, options in DEV_POOLS["dev-multilingual"].items()]
    sample = replace(sample_dataset(datasets[-1], FEW_INSTANCES), name=f"dwug-sv/{FEW_INSTANCES}")
    return [*(sample_dataset(dataset, max_instances) for dataset in datasets), sample]


def print_multilingual_table() -> None:
    datasets = load_multilingual_pool(200)
    separations = [{"separation": value} for value in (0, 0.77, 0.85)]
    inducers = build_inducers([*separations, *COMPONENT_ABLATIONS, {"centre": 0}, {"k": 1}])
    print_table([DevSet(dataset, "ari") for dataset in datasets], inducers, [DevSet(datasets[2], "ari_adjusted")])


def print_fast_multilingual_table() -> None:
    inducers = build_variants("mlm_fast", [{"separation": value} for value in (0.81, 0, 0.77, 0.85)])
    print_table([DevSet(dataset, "ari") for dataset in load_multilingual_pool(60)], inducers)


def print_fast_table() -> None:
    print_table(load_dev_pool(), {"`mlm`": Mlm(), "`mlm_fast`": wsibench.load_inducer("mlm_fast")})


def print_precision_table() -> None:
    inducers = {name: wsibench.load_inducer("mlm_fast", precision=name) for name in ("float32", "int8")}
    print_table(load_dev_pool()[1:], inducers)


if __name__ == "__main__":
    tables = {
        "english": print_english_table,
        "multilingual": print_multilingual_table,
        "fast": print_fast_table,
        "fast-multilingual": print_fast_multilingual_table,
        "precision": print_precision_table,
    }
    if len(sys.argv) < 2 or sys.argv[1] not in tables:
        sys.exit(__doc__)
    tables[sys.argv[1]]()
