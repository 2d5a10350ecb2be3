"""Compare word sense induction systems as SemEval does. docs/library.md describes this API."""

from wsibench.version import VERSION as __version__

# Imports are lazy, so that `wsibench --help` and `wsibench score` start quickly.
lazy from wsibench.api import (
    compare,
    export,
    leaderboard,
    load_corpus,
    load_dataset,
    load_inducer,
    remove,
    run,
    score,
    score_labels,
)
lazy from wsibench.corpus.corpus import Corpus
lazy from wsibench.corpus.sources import CorpusSource
lazy from wsibench.datasets.dataset import Dataset, DatasetSource
lazy from wsibench.errors import InputError, Unavailable
lazy from wsibench.evaluation.conformance import check
lazy from wsibench.inducers.conversions import Conversion
lazy from wsibench.inducers.inducer import Inducer, SenseModel, Senses, Word
lazy from wsibench.inducers.ranges import Between, OneOf, When
lazy from wsibench.metrics.keys import read_key, write_key
lazy from wsibench.metrics.score import AcrossWords, MeanOverWords, Part, Score
lazy from wsibench.metrics.word import ScoredWord
lazy from wsibench.registry.registry import Registry, hookimpl
lazy from wsibench.senses.library import learn, learn_words, load_senses
lazy from wsibench.senses.report import Report
lazy from wsibench.senses.saved_senses import SavedSenses
lazy from wsibench.senses.word_senses import WordSenses
lazy from wsibench.text.language import Language
lazy from wsibench.text.target import Context

__all__ = [
    "AcrossWords",
    "Between",
    "Context",
    "Conversion",
    "Corpus",
    "CorpusSource",
    "Dataset",
    "DatasetSource",
    "Inducer",
    "InputError",
    "Language",
    "MeanOverWords",
    "OneOf",
    "Part",
    "Registry",
    "Report",
    "SavedSenses",
    "Score",
    "ScoredWord",
    "SenseModel",
    "Senses",
    "Unavailable",
    "When",
    "Word",
    "WordSenses",
    "__version__",
    "check",
    "compare",
    "export",
    "hookimpl",
    "leaderboard",
    "learn",
    "learn_words",
    "load_corpus",
    "load_dataset",
    "load_inducer",
    "load_senses",
    "read_key",
    "remove",
    "run",
    "score",
    "score_labels",
    "write_key",
]
