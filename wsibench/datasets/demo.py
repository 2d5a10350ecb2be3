"""The built-in demo: nine words in sentences that a model wrote and labelled, or that a small grammar generates."""

import random
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wsibench.cache import cache
from wsibench.cache.download import DATA_DIRECTORY
from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import CorpusSource
from wsibench.datasets.dataset import Dataset, DatasetSource
from wsibench.datasets.tables.reader import TableReader
from wsibench.io.files import File
from wsibench.metrics.catalog import SEVEN_METRICS
from wsibench.text.language import Language
from wsibench.text.names import split_name

_ALTERNATIVES_PATTERN = re.compile(r"\{([^{}]*)\}")
_INSTANCES_PER_WORD, _DOCUMENTS_PER_TOPIC = 48, 200


@dataclass
class Demo(DatasetSource):
    """Nine familiar words in synthetic, model-labelled sentences."""

    def load(self) -> Dataset:
        warning = "The demo is synthetic and model-labelled: it shows the tool, and is no evidence."
        dataset, rng = (
            Dataset("demo", language="en", corpus="demo", caveat=warning, public=True, scores=SEVEN_METRICS),
            random.Random(1),
        )
        TableReader().read([File(DATA_DIRECTORY / "demo-instances.tsv")], dataset)
        for heading, *templates in _load_grammar()[1:] * _INSTANCES_PER_WORD:
            word, sense, _ = heading.split(" ", 2)
            if len(dataset.words[word]) < _INSTANCES_PER_WORD:
                dataset.add(word, _expand_template(rng.choice(templates), split_name(word)[0], rng), sense)
        return dataset


@dataclass
class DemoCorpus(CorpusSource):
    """Short synthetic documents on the demo's eighteen topics."""

    language = "en"

    def load(self, language: Language) -> Corpus:
        key = [sys.version, Path(__file__).read_text("utf-8"), _load_grammar()]
        cache.set_cached_text("examples", key, lambda: "\n".join(_generate_documents()))
        text = cache.get_cached_text("examples", key)
        documents = text.split("\n") if text else _generate_documents()
        # The tagger would be a download, which the demo must not need.
        return Corpus.from_texts(documents, language, "demo").without_tagger()


def _load_grammar() -> list[list[str]]:
    """Return the grammar's blocks of lines. The first contains filler sentences, and each other block is one topic.

    A topic's first line has its word, its sense and the nouns that replace `@`. Its sentence templates follow.
    """
    return [
        block.splitlines() for block in (DATA_DIRECTORY / "demo-grammar.txt").read_text(encoding="utf-8").split("\n\n")
    ]


def _expand_template(template: str, nouns: str, rng: random.Random) -> str:
    return _ALTERNATIVES_PATTERN.sub(lambda match: rng.choice(match[1].split("|")), template.replace("@", nouns))


def _generate_documents() -> Iterator[str]:
    rng, (filler, *topics) = random.Random(0), _load_grammar()
    for heading, *templates in topics * _DOCUMENTS_PER_TOPIC:
        yield _expand_template(
            " ".join(rng.sample(templates, 4) + rng.sample(filler, 3)), heading.split(" ", 2)[2], rng
        )
