"""Register the built-in datasets, corpora and conversions, in the same way as any plugin does."""

from wsibench.corpus import sources
from wsibench.datasets.demo import Demo, DemoCorpus
from wsibench.datasets.named import NAMED_DATASETS
from wsibench.datasets.pseudowords import Pseudowords
from wsibench.datasets.semeval2027 import SemEval2027
from wsibench.datasets.user import FileDataset
from wsibench.inducers import conversions
from wsibench.registry.registry import Registry, hookimpl


@hookimpl
def wsibench_register(registry: Registry) -> None:
    registry.dataset("demo", Demo)
    for source in NAMED_DATASETS:
        registry.dataset(source.name, source)
    registry.dataset("semeval2027", SemEval2027)
    registry.dataset("pseudowords", Pseudowords)
    registry.dataset("file", FileDataset)

    registry.corpus("default", sources.DefaultCorpus)
    registry.corpus("demo", DemoCorpus)
    registry.corpus("enwiki40m", sources.Enwiki40m)
    registry.corpus("wikitext103", sources.Wikitext103)
    registry.corpus("self", sources.SelfCorpus)
    registry.corpus("file", sources.FileCorpus)

    registry.conversion("default", conversions.DefaultConversion)
    registry.conversion("as_given", conversions.AsGiven)
    registry.conversion("hard", conversions.Hard)
    registry.conversion("threshold", conversions.Threshold)
    registry.conversion("top_n", conversions.TopN)
    registry.conversion("a1000", conversions.A1000)
    registry.conversion("r5-a1000", conversions.R5A1000)
