"""Load a directory of saved senses, and label other text with them."""

import copy
import threading
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.compute.parallel import map_buffered
from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import CorpusSource, DefaultCorpus
from wsibench.datasets.dataset import Dataset
from wsibench.datasets.frames import resolve_dataset
from wsibench.errors import InputError, format_truncated_list, require
from wsibench.evaluation.task import Task, open_corpus, resolve_language
from wsibench.inducers.execution import induce_words, pin_thread_counts
from wsibench.inducers.inducer import Inducer, Word
from wsibench.io.frames import Frame
from wsibench.reporting.notebook import render_notebook_html
from wsibench.senses.corpus_occurrences import CorpusOccurrences
from wsibench.senses.dataset_occurrences import DatasetOccurrences
from wsibench.senses.notebook import SenseReport, build_sense_table
from wsibench.senses.outputs import OutputPaths, open_outputs, reject_names_file, validate_output_paths
from wsibench.senses.predictor import Predictor
from wsibench.senses.report import WordReport
from wsibench.senses.storage.dependencies import DependencyResolver
from wsibench.senses.storage.names import NAMES_FILENAME, read_sense_names
from wsibench.senses.storage.serialization import Decoder, read_model_file
from wsibench.senses.storage.writer import BUILTIN_MODELS, FittedWord, predict_validation_labels
from wsibench.senses.tagging import TaggedOccurrences
from wsibench.senses.word_senses import WordSenses
from wsibench.stats.sense_summary import SenseSummary
from wsibench.text.language import Language
from wsibench.text.target import Context, Target

_CORRUPT_FILE_ERRORS = (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error)
_MAX_MISMATCH_FRACTION = 0.25
"""The fraction of validation contexts whose label may change, since rounding differs between hardware."""


class SavedSenses(Mapping[str, WordSenses]):
    """The saved senses in a directory, by word, as `wsibench.load_senses` returns them. Models are loaded lazily."""

    def __init__(self, resolver: DependencyResolver, encoding: str) -> None:
        self._resolver, self._directory, self._manifest = resolver, resolver.directory, resolver.manifest
        self._names = read_sense_names(self._directory / NAMES_FILENAME, self._manifest.words, encoding)
        self._decoder = Decoder(self._directory / self._manifest.models, lambda: resolver.external_state)
        self._lock = threading.Lock()
        self._last_loaded: tuple[str, WordSenses] | None = None
        self.language = resolver.language

    def __iter__(self) -> Iterator[str]:
        return iter(self._manifest.words)

    def __len__(self) -> int:
        return len(self._manifest.words)

    def __contains__(self, word: object) -> bool:
        return word in self._manifest.words

    def __getitem__(self, word: str) -> WordSenses:
        last_loaded = self._last_loaded
        if last_loaded is None or last_loaded[0] != word:
            last_loaded = self._last_loaded = word, WordSenses(self._load_word(word))
        return last_loaded[1]

    def _repr_html_(self) -> str:
        senses = (
            (word, SenseSummary[str](self._names.get(word, {}).get(s.label, s.label), s.share, s.words), None)
            for word, saved in self._manifest.words.items()
            for s in saved.senses
        )
        return render_notebook_html(build_sense_table(f"Saved senses, by {self._manifest.inducer.name}", senses))

    def tag(
        self, text: Corpus | Dataset | Frame, output: OutputPaths = None, *, language: Language | None = None
    ) -> SenseReport:
        """Label every occurrence of the saved words.

        Parameters
        ----------
        text
            A corpus, a frame, or a dataset such as `load_dataset("file", path="uses.csv")`.
        output
            A file or a list of files, as for `wsibench.learn_words`.
        language
            How a dataset is tokenised. The default is the tokenisation of the text that the senses were learnt from.

        Returns
        -------
        Report
            The shares of the senses in this text, by group if it has groups.
        """
        paths = validate_output_paths(output)
        reject_names_file(paths, self._directory)
        source = self._create_source(
            text if isinstance(text, Corpus) else resolve_dataset(text), language or self.language
        )
        with open_outputs(source, self._manifest.inducer.name, paths) as outputs:
            outputs.find_words({word: self._get_target(word) for word in self})
            names = outputs.requested_names
            if isinstance(source, DatasetOccurrences):
                outputs.report.notes += source.get_location_notes()
                if unsaved_words := [word for word in source.dataset.words if word not in names]:
                    outputs.report.notes.append(
                        f"no senses are saved for {format_truncated_list(unsaved_words)}, so those rows are skipped"
                    )

            def label_word(name: str) -> tuple[TaggedOccurrences, WordReport]:
                fitted_word, occurrences = self._load_word(names[name]), source.get_occurrences(name)
                tagged = TaggedOccurrences.from_fitted_word(name, fitted_word, occurrences, np.arange(len(occurrences)))
                return tagged, tagged.build_report(source, len(names))

            # Open the models' dependencies before any thread starts, since building them may use all cores.
            first_word = self._load_word(next(iter(names.values())))
            inducer = (
                Inducer if type(first_word.predictor.model) in BUILTIN_MODELS.values() else self._resolver.inducer_class
            )
            max_workers = len(names) if inducer.thread_safe and not inducer.serial_labelling else 1
            with pin_thread_counts(inducer):
                outputs.add_words(map_buffered(label_word, names, max_workers), "labelling")
        return outputs.report

    def _create_source(
        self, text: Corpus | Dataset, requested_language: Language
    ) -> CorpusOccurrences | DatasetOccurrences:
        saved_language = self.language
        language = (
            text.language
            if isinstance(text, Corpus)
            else resolve_language(text, requested_language.code, requested_language.tokenized)
        )
        require(
            language.code == saved_language.code,
            f"the senses are for language={saved_language.code}, but the text is in {language.code}",
        )
        language = replace(language, segmented=saved_language.segmented)
        if isinstance(text, Corpus):
            if text.language != language and isinstance(text.source, CorpusSource):
                text = open_corpus(text.source, language)
            return CorpusOccurrences(text)
        return DatasetOccurrences(Task(text, DefaultCorpus(), language, self._resolver.registry))

    def _get_target(self, word: str) -> Target:
        saved = self._manifest.words[word]
        return Target(saved.lemma, saved.pos, self.language)

    def _decode_contexts(self, rows: list[Any]) -> list[Context]:
        return [Context(id, text, (start, end), self.language) for id, text, start, end in rows]

    def _load_word(self, name: str) -> FittedWord:
        saved = self._manifest.words[name]
        path = self._decoder.directory / f"{saved.number}.npz"
        with self._lock:
            try:
                payload, arrays = read_model_file(path)
                word = Word(name, self._get_target(name), self._decode_contexts(payload["contexts"]), payload["seed"])
                summaries = [SenseSummary(*fields) for fields in payload["summaries"]]
                predict = self._load_predict_function(payload["model"], arrays) if payload["model"] else None
                validation_contexts, expected_labels, training_predictions = (
                    self._decode_contexts(payload["probes"]),
                    payload["probe_labels"],
                    payload["remembered"],
                )
            except InputError:
                raise
            except _CORRUPT_FILE_ERRORS as error:
                raise InputError(
                    f"{path}: the senses of {name} cannot be read ({type(error).__name__}: {error}). The directory is"
                    " corrupt, or the fields of the inducer's model have changed since it was saved"
                ) from None
            needs_plugin = not payload["model"] or payload["model"]["class"] not in BUILTIN_MODELS
            uses_instance_ids = needs_plugin and (
                self._manifest.uses_instance_ids or self._resolver.inducer_class.uses_instance_ids
            )
            predictor = Predictor(
                predict or self._refit_model(word),
                name,
                uses_instance_ids,
                training_predictions,
                self._names.get(name, {}),
            )
        mismatch_count = sum(
            map(str.__ne__, predict_validation_labels(predictor, validation_contexts), expected_labels, strict=False)
        )
        require(
            mismatch_count <= _MAX_MISMATCH_FRACTION * len(validation_contexts),
            f"{self._directory}: {mismatch_count} of {len(validation_contexts)} test sentences of {name} no longer"
            " get the sense that they had when it was saved. Use the versions of that time:"
            f" wsibench {self._manifest.wsibench}, and the same code of the inducer {self._manifest.inducer.name}",
        )
        return FittedWord(word, predictor, summaries, {sense.label: sense.words for sense in saved.senses}, None)

    def _load_predict_function(self, saved: Mapping[str, Any], arrays: list[Array]) -> Any:
        """Return the model's `predict`. Its class must be built in, or in the installed inducer's `model_classes`."""
        name = saved["class"]
        classes = BUILTIN_MODELS
        if name not in classes:
            classes = {cls.__name__: cls for cls in self._resolver.inducer_class.model_classes()}
        require(name in classes, f"{self._directory}: the inducer {self._manifest.inducer.name} has no model {name!r}")
        return self._decoder.decode(saved["tree"], arrays, classes[name]).predict

    def _refit_model(self, word: Word) -> Any:
        """Return the prediction function of a model that could not be saved, by rerunning its inducer on `word`."""
        training_word = Word(word.name, word.target, word.contexts, word.seed, self._resolver.corpus)
        inducer = copy.copy(self._resolver.inducer)
        return Predictor.from_predictions(inducer, induce_words(inducer, [training_word])[0]).predict
