"""Write a directory of saved senses. It changes only after all words are written, and no user file is replaced."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from wsibench.compute.arrays import Array
from wsibench.errors import format_truncated_list, require
from wsibench.inducers.inducer import SenseModel, SingleSense, Word
from wsibench.io.atomic import reserve_temporary_path, write_atomic
from wsibench.senses.nearest_sense import NearestSense
from wsibench.senses.predictor import Predictor
from wsibench.senses.storage.dependencies import CORPUS_TEXTS_FILENAME, TrainingConfig, describe_saved_component
from wsibench.senses.storage.manifest import (
    MANIFEST_FILENAME,
    MODELS_DIRECTORY_PATTERN,
    Manifest,
    SavedSense,
    SavedWord,
    read_manifest,
)
from wsibench.senses.storage.names import NAMES_FILENAME, read_sense_names, write_sense_names
from wsibench.senses.storage.serialization import Decoder, Encoder, copy_model_file, write_model_file
from wsibench.stats.sense_summary import SenseSummary
from wsibench.text.target import Context
from wsibench.version import VERSION

BUILTIN_MODELS: dict[str, type[SenseModel]] = {"SingleSense": SingleSense, "NearestSense": NearestSense}
"""The models that need no plugin."""
_MAX_VALIDATION_CONTEXTS = 12


@dataclass(frozen=True)
class SavedModel:
    """A file from `SensesWriter.write_model`, with what that method returned."""

    path: Path
    has_dependencies: bool


@dataclass
class FittedWord:
    """The fitted senses of one word."""

    word: Word
    predictor: Predictor
    summaries: list[SenseSummary[str]]
    """The senses of the word's contexts, under the inducer's labels."""
    keywords: Mapping[str, list[str]]
    """The keywords by label, including senses that none of the word's contexts has."""
    config: TrainingConfig | None
    """None for senses that were loaded."""
    saved_model: SavedModel | None = None
    """The model, if another process has fitted it."""


def predict_validation_labels(predictor: Predictor, contexts: Sequence[Context]) -> list[str]:
    """Return the inducer's labels for `contexts`. A space is appended to each, so that no model matches its text."""
    unseen_contexts = [Context(context.id, context.text + " ", context.span, context.language) for context in contexts]
    return replace(predictor, training_predictions={}, names={}).predict_labels(unseen_contexts)[0]


@contextmanager
def open_senses_writer(directory: str | Path, words: Sequence[str]) -> Iterator[SensesWriter]:
    """Yield a writer for `words`. The senses are committed to `directory` if the block exits without an exception."""
    directory = Path(directory).expanduser()
    require(directory.is_dir() or not directory.exists(), f"{directory}: this is a file; saved senses need a directory")
    is_new = not directory.exists()
    if not is_new and not (directory / MANIFEST_FILENAME).exists():
        names = sorted(path.name for path in directory.iterdir())
        unrelated_files = [
            name for name in names if not name.startswith(".") and not re.match(MODELS_DIRECTORY_PATTERN, name)
        ]
        require(
            not unrelated_files,
            f"{directory}: this directory contains other files ({format_truncated_list(unrelated_files)}); choose a "
            "new or empty directory",
        )
    _check_replaceable(directory, words)
    directory.mkdir(parents=True, exist_ok=True)
    try:
        with reserve_temporary_path(directory) as staging_directory:
            staging_directory.mkdir()
            writer = SensesWriter(staging_directory)
            yield writer
            _commit(directory, writer)
    finally:
        if is_new and not any(directory.iterdir()):
            directory.rmdir()


def _check_replaceable(directory: Path, words: Sequence[str]) -> Manifest | None:
    """Return the existing manifest in `directory`, if any. Raise InputError if replacing it would lose data."""
    if not (directory / MANIFEST_FILENAME).exists():
        return None
    previous_manifest = read_manifest(directory)
    require(
        not read_sense_names(directory / NAMES_FILENAME, previous_manifest.words),
        f"{directory}: senses were renamed in {NAMES_FILENAME}, and those names would not apply to new senses; "
        "choose another directory",
    )
    lost_words = [word for word in previous_manifest.words if word not in words]
    require(
        not lost_words,
        f"{directory}: the senses of {format_truncated_list(lost_words)} are saved here and would be lost; "
        "choose another directory",
    )
    return previous_manifest


def _commit(directory: Path, writer: SensesWriter) -> None:
    """After each step, `directory` contains either the previous senses or the new ones."""
    manifest = writer.manifest
    assert manifest is not None
    previous_manifest = _check_replaceable(directory, list(manifest.words))
    writer.directory.rename(directory / manifest.models)
    # The previous `names.csv` renames no sense, but the user may have added comments to it.
    if previous_manifest and (directory / NAMES_FILENAME).exists():
        write_sense_names(unedited_path := directory / manifest.models / NAMES_FILENAME, previous_manifest.words)
        if unedited_path.read_bytes() != (directory / NAMES_FILENAME).read_bytes():
            (directory / NAMES_FILENAME).rename(directory / f"names-of-{previous_manifest.models}.csv")
        unedited_path.unlink()
    write_atomic(directory / MANIFEST_FILENAME, msgspec.json.format(msgspec.json.encode(manifest)))
    write_sense_names(directory / NAMES_FILENAME, manifest.words)
    if previous_manifest:
        shutil.rmtree(directory / previous_manifest.models, ignore_errors=True)


class SensesWriter:
    """Writes the model of each word to `directory`. All words must be learnt with the same `TrainingConfig`."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.manifest: Manifest | None = None
        self._encoder = Encoder(directory, "")
        self._decoder = Decoder(directory, lambda: self._encoder.unsaved_value)

    def add_word(self, fitted_word: FittedWord, shares: Mapping[str, float] | None = None) -> None:
        """Write one word's senses. `shares` cover all its occurrences, if more than a sample was labelled."""
        word, config = fitted_word.word, fitted_word.config
        assert config is not None
        manifest = self.manifest = self.manifest or self._create_manifest(config)
        file_number = len(manifest.words) + 1
        path = self.directory / f"{file_number}.npz"
        if saved_model := fitted_word.saved_model:
            copy_model_file(saved_model.path, path)
            has_dependencies = saved_model.has_dependencies
        else:
            has_dependencies = self.write_model(fitted_word, path)
        if has_dependencies:
            self._record_dependencies(manifest, config)

        shares = shares or {sense.label: sense.share for sense in fitted_word.summaries}
        all_labels = dict.fromkeys([*shares, *fitted_word.keywords])
        senses = [SavedSense(s, round(shares.get(s, 0), 4), fitted_word.keywords.get(s, [])) for s in all_labels]
        manifest.words[word.name] = SavedWord(word.target.lemma, word.target.pos, file_number, senses)

    def write_model(self, fitted_word: FittedWord, path: Path) -> bool:
        """Write one word's model to `path` in `directory`. Return whether loading it needs the corpus or a model."""
        word, config = fitted_word.word, fitted_word.config
        assert config is not None
        self._encoder.unsaved_field = config.inducer.unsaved_field
        by_id = {context.id: context for context in word.contexts}
        examples = [by_id[id] for sense in fitted_word.summaries for id in sense.examples]
        top_examples = [by_id[sense.examples[0]] for sense in fitted_word.summaries]
        validation_contexts = list(
            dict.fromkeys([*top_examples, *examples, *word.contexts[:_MAX_VALIDATION_CONTEXTS]])
        )[:_MAX_VALIDATION_CONTEXTS]
        if fitted_word.predictor.model is not None and not fitted_word.predictor.model.can_be_validated:
            validation_contexts = []
        expected_labels = predict_validation_labels(fitted_word.predictor, validation_contexts)

        arrays: list[Array] = []
        model = self._encode_model(fitted_word, arrays, validation_contexts, expected_labels)
        payload = {
            "model": model,
            "seed": word.seed,
            "contexts": _encode_contexts(word.contexts if model is None else examples),
            "probes": _encode_contexts(validation_contexts),
            "probe_labels": expected_labels,
            "remembered": fitted_word.predictor.training_predictions,
            "summaries": [[s.label, s.share, s.words, s.examples] for s in fitted_word.summaries],
        }
        write_model_file(path, payload, arrays if model else [])
        return model is None or self._encoder.unsaved_value is not None

    def _create_manifest(self, config: TrainingConfig) -> Manifest:
        return Manifest(
            wsibench=VERSION,
            language=config.language.code,
            tokenized=config.language.tokenized,
            segmented=config.language.segmented,
            seed=config.seed,
            inducer=describe_saved_component("inducer", config.inducer),
            uses_instance_ids=config.inducer.uses_instance_ids,
            corpus=config.to_saved_corpus(),
            models=f"models-{self.directory.stem.lstrip('.')}",
        )

    def _record_dependencies(self, manifest: Manifest, config: TrainingConfig) -> None:
        if config.dataset_texts is not None and not (self.directory / CORPUS_TEXTS_FILENAME).exists():
            write_atomic(self.directory / CORPUS_TEXTS_FILENAME, json.dumps(config.dataset_texts).encode())
        manifest.checksums = manifest.checksums or dict(config.inducer.checksums(config.language))
        for name in manifest.checksums:
            location = manifest.inducer.options.get(name)
            if isinstance(location, str) and Path(location).exists():
                manifest.inducer.options[name] = str(Path(location).absolute())

    def _encode_model(
        self,
        fitted_word: FittedWord,
        arrays: list[Array],
        validation_contexts: list[Context],
        expected_labels: list[str],
    ) -> Any:
        """Return the model's class name and payload, or None if it does not survive a serialisation round trip.

        In that case the word's contexts are saved, and the inducer is run on them again when they are loaded.
        """
        model, config = fitted_word.predictor.model, fitted_word.config
        assert config is not None
        if model is None or type(model) not in [*BUILTIN_MODELS.values(), *config.inducer.model_classes()]:
            return None
        try:
            payload = self._encoder.encode(model, arrays)
            decoded_model = self._decoder.decode(payload, arrays, type(model))
            decoded_labels = predict_validation_labels(
                replace(fitted_word.predictor, predict=decoded_model.predict), validation_contexts
            )
            is_equivalent = decoded_labels == expected_labels and not _has_unsaved_attributes(model, decoded_model)
        except Exception:  # A plugin's class may raise anything when it is constructed from its fields alone.
            return None
        return {"class": type(model).__name__, "tree": payload} if is_equivalent else None


def _has_unsaved_attributes(model: SenseModel, decoded_model: SenseModel) -> bool:
    """Return whether `model` has attributes that `decoded_model` does not, other than those its class computes."""
    return any(not hasattr(type(model), name) for name in vars(model).keys() - vars(decoded_model).keys())


def _encode_contexts(contexts: Sequence[Context]) -> list[tuple[str, str, int, int]]:
    return [(context.id, context.text, *context.span) for context in contexts]
