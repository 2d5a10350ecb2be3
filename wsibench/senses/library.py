"""The library's functions for learning, saving and loading senses."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import DefaultCorpus
from wsibench.datasets.dataset import Dataset
from wsibench.errors import require
from wsibench.evaluation.task import build_task
from wsibench.inducers.inducer import Inducer
from wsibench.io.frames import Frame
from wsibench.registry.loading import load_registry
from wsibench.senses.corpus_occurrences import CorpusOccurrences
from wsibench.senses.dataset_occurrences import DatasetOccurrences
from wsibench.senses.learning import fit_words, induce_and_report
from wsibench.senses.notebook import SenseReport
from wsibench.senses.occurrences import OccurrenceSource
from wsibench.senses.outputs import OutputPaths
from wsibench.senses.saved_senses import SavedSenses
from wsibench.senses.storage.dependencies import DependencyResolver
from wsibench.senses.storage.manifest import read_manifest
from wsibench.senses.word_senses import WordSenses


def learn(word: str, inducer: str | Inducer, corpus: Corpus, *, seed: int = 0, contexts: int = 500) -> WordSenses:
    """Induce the senses of one word from a corpus.

    Parameters
    ----------
    word
        A lemma, optionally with its part of speech, as in `bank.n`.
    inducer
        An inducer, or the name of one.
    corpus
        A corpus from `load_corpus`.
    seed
        The seed of the sample of contexts, and of the inducer.
    contexts
        The maximum number of occurrences of the word that are sampled from `corpus`.
    """
    source = CorpusOccurrences(corpus, contexts)
    source.find_word(word)
    (senses,) = fit_words(source, [word], source.create_config(_resolve_inducer(inducer), seed), WordSenses)
    senses.notes.extend(source.notes)
    return senses


def learn_words(
    words: Iterable[str],
    inducer: str | Inducer,
    text: Corpus | Dataset | Frame,
    *,
    output: OutputPaths = None,
    save: str | Path | None = None,
    corpus: Corpus | None = None,
    seed: int = 0,
    contexts: int = 500,
    seeds: int | None = None,
    against: Iterable[str | Inducer] = (),
) -> SenseReport:
    """Induce the senses of any number of words, as `wsibench senses` does.

    Parameters
    ----------
    words
        Lemmas such as `bank.n`. Those that do not occur in `text` are listed in the report's `missing`.
    inducer
        An inducer, or the name of one.
    text
        The corpus, the dataset or the frame whose occurrences are labelled.
    output
        A file or a list of files: .csv, .tsv, .xlsx, .jsonl or .parquet for every occurrence, or .html for a report.
    save
        A directory in which to save the senses for `load_senses`.
    corpus
        If `text` is a dataset, the corpus that the inducer may use. The default is the dataset's default corpus.
    seed, contexts
        As for `learn`.
    seeds
        The number of seeds to compare. The default is 3 for up to 20 words without gold labels, and otherwise 1.
    against
        Other inducers, whose agreement with `inducer` is reported.

    Returns
    -------
    Report
        Its `words` have the senses with their shares by group and their stability. `ranking` orders them by change,
        and `to_frame()` has a row for each sense.
    """
    require(not isinstance(words, str), "pass a list of words, even for one")
    source: OccurrenceSource
    if isinstance(text, Corpus):
        require(
            corpus is None, "corpus= is for a dataset; a corpus that is labelled is also the one that is learnt from"
        )
        source = CorpusOccurrences(text, contexts)
    else:
        source = DatasetOccurrences(build_task(text, DefaultCorpus() if corpus is None else corpus, load_registry()))
    comparison_inducers: dict[str, Inducer] = {}
    for position, other in enumerate([against] if isinstance(against, str) else against, 1):
        name = _get_inducer_name(other)
        comparison_inducers[f"{name} ({position})" if name in comparison_inducers else name] = _resolve_inducer(other)
    main_inducer = _resolve_inducer(inducer)
    return induce_and_report(
        source,
        list(words),
        main_inducer,
        _get_inducer_name(inducer),
        seed=seed,
        seeds=seeds,
        against=comparison_inducers,
        output=output,
        save=save,
    )


def load_senses(
    directory: str | Path,
    *,
    plugins: Iterable[str | Path] = (),
    inducer: Inducer | None = None,
    learnt_from: Corpus | str | Path | None = None,
    encoding: str = "utf-8",
    **locations: Any,
) -> SavedSenses:
    """Load saved senses, with the sense names from `names.csv`.

    Parameters
    ----------
    directory
        The directory that they were saved in.
    plugins
        Python files to load as plugins. The contents of `directory` never cause wsibench to load code.
    inducer
        The inducer that learnt them, if it is not registered, as in a notebook.
    learnt_from
        The corpus that they were learnt with, or its path, if they need it and it has moved.
    encoding
        The encoding of `names.csv`.
    **locations
        The current location of a file or a pretrained model that they need, as in `model="models/roberta"`.

    Returns
    -------
    SavedSenses
        A mapping from each word to its `WordSenses`. Its method `tag` labels a whole corpus or dataset.
    """
    path = Path(directory).expanduser().absolute()
    return SavedSenses(
        DependencyResolver(path, read_manifest(path), load_registry(plugins), inducer, learnt_from, locations), encoding
    )


def _resolve_inducer(inducer: str | Inducer) -> Inducer:
    instance: Inducer = load_registry().create_instance("inducer", inducer) if isinstance(inducer, str) else inducer
    return instance


def _get_inducer_name(inducer: str | Inducer) -> str:
    return inducer if isinstance(inducer, str) else load_registry().get_instance_entry("inducer", inducer).name
