"""The external dependencies of saved senses: an inducer's code, and possibly its corpus or pretrained model."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from wsibench.corpus.corpus import Corpus
from wsibench.corpus.sources import CorpusSource, FileCorpus
from wsibench.errors import InputError, require
from wsibench.evaluation.task import open_corpus
from wsibench.inducers.inducer import Inducer
from wsibench.io.redaction import is_secret_option
from wsibench.registry.loading import load_registry
from wsibench.registry.options import get_declared_options, to_builtin
from wsibench.registry.registry import Registry
from wsibench.senses.storage.manifest import Manifest, SavedComponent, SavedCorpus
from wsibench.text.language import Language

CORPUS_TEXTS_FILENAME = "corpus.json"
"""With `corpus=self`, the file in the models directory that contains the texts of the corpus."""


def open_corpus_source(source: CorpusSource, language: Language) -> Corpus:
    """Return the corpus of `source`, and record `source` so that saved senses can reopen the corpus."""
    corpus = open_corpus(source, language)
    corpus.source = source
    return corpus


@dataclass(frozen=True)
class TrainingConfig:
    """The inducer, seed, language and corpus with which senses were learnt."""

    inducer: Inducer
    seed: int
    language: Language
    corpus: Corpus | None
    source: CorpusSource | Corpus | None = None
    """The source of `corpus`, if a dataset selected or modified it."""
    replacements: Mapping[str, str] = field(default_factory=dict)
    dataset_texts: list[str] | None = None
    """The texts of `corpus`, if they are the contexts of a dataset."""

    def to_saved_corpus(self) -> SavedCorpus | None:
        if self.corpus is None:
            return None
        source = self.corpus if self.source is None else self.source
        resolved_source = source.source if isinstance(source, Corpus) else source
        component = (
            describe_saved_component("corpus", resolved_source)
            if resolved_source and self.dataset_texts is None
            else None
        )
        return SavedCorpus(
            self.corpus.name, self.corpus.checksum, component, dict(self.replacements), self.corpus.use_tagger
        )


def _is_unsaved_option(cls: type, name: str) -> bool:
    is_declared = issubclass(cls, Inducer) and name in (*cls.runtime_options, *cls.unsaved_options)
    return is_declared or is_secret_option(name)


def describe_saved_component(kind: str, instance: object) -> SavedComponent:
    """Return the name and the options of an inducer or a source. Unsaved options and non-JSON values are omitted."""
    options = {}
    for name in filterfalse(partial(_is_unsaved_option, type(instance)), get_declared_options(type(instance))):
        try:
            options[name] = json.loads(json.dumps(to_builtin(getattr(instance, name)), default=_to_absolute_path))
        except TypeError:
            continue
    return SavedComponent(load_registry().get_instance_entry(kind, instance).name, options)


def _to_absolute_path(path: Path) -> str:
    return str(Path(path).expanduser().absolute())


@dataclass
class DependencyResolver:
    """Lazily resolves the dependencies of the senses in `directory`, and verifies their checksums."""

    directory: Path
    manifest: Manifest
    registry: Registry
    inducer_override: Inducer | None
    corpus_override: Corpus | str | Path | None
    locations: Mapping[str, Any]
    """Overrides for the options that locate files and pretrained models, and values of the unsaved options."""

    def __post_init__(self) -> None:
        for name in self.locations.keys() - self.manifest.checksums.keys():
            require(
                _is_unsaved_option(self.inducer_class, name),
                f"inducer.{name} cannot be changed for saved senses; to learn others, run `wsibench senses` again",
            )

    @property
    def language(self) -> Language:
        return Language(self.manifest.language, self.manifest.tokenized, segmented=self.manifest.segmented)

    @cached_property
    def inducer_class(self) -> type[Inducer]:
        if self.inducer_override is not None:
            return type(self.inducer_override)
        cls: type[Inducer] = self.registry.get_entry(
            "inducer", self._resolve_name("inducer", self.manifest.inducer)
        ).value
        return cls

    def _resolve_name(self, kind: str, saved: SavedComponent) -> str:
        entries = self.registry.entries[kind]
        names = [
            name
            for name, entry in entries.items()
            if saved.name in (name, entry.value.__name__) and not entry.is_preset
        ]
        require(
            names,
            f"{self.directory}: these senses need the {kind} {saved.name}, which is not installed. Install its plugin,"
            " or name its file with plugins=[FILE]",
        )
        return saved.name if saved.name in names else names[0]

    def _create_component(self, kind: str, saved: SavedComponent, overrides: Mapping[str, Any]) -> Any:
        name = self._resolve_name(kind, saved)
        # A later version may have dropped an option.
        cls = self.registry.get_entry(kind, name).value
        options = {key: value for key, value in saved.options.items() if not _is_unsaved_option(cls, key)}
        valid_options = get_declared_options(cls)
        return self.registry.create_instance(
            kind, name, {key: value for key, value in {**options, **overrides}.items() if key in valid_options}
        )

    @cached_property
    def inducer(self) -> Inducer:
        """The inducer with its saved options, after verifying the checksums of its files and models."""
        inducer: Inducer = self.inducer_override or self._create_component(
            "inducer", self.manifest.inducer, self.locations
        )
        inducer.check()
        expected_checksums = self.manifest.checksums
        try:
            actual_checksums = inducer.checksums(self.language) if expected_checksums else {}
        except InputError as error:
            options = " and ".join(f"inducer.{name}=PATH" for name in expected_checksums)
            raise InputError(
                f"{self.directory}: {error}. These senses need it; specify its path with {options}"
            ) from None
        for name, checksum in expected_checksums.items():
            require(
                actual_checksums.get(name) == checksum,
                f"{self.directory}: the {name} is not the one that these senses were learnt with (its checksum is"
                f" {actual_checksums.get(name)}, not {checksum}). Specify its path with inducer.{name}=PATH",
            )
        return inducer

    @cached_property
    def corpus(self) -> Corpus | None:
        """The corpus that the senses were learnt with, if their inducer used one."""
        saved = self.manifest.corpus
        if saved is None:
            return None
        message = f"{self.directory}: these senses need the corpus {saved.name} (checksum {saved.checksum})"
        suggested_fix = "Specify its path with --learnt-from PATH, or with learnt_from= in the library"
        try:
            corpus = self._open_corpus(saved)
        except InputError as error:
            raise InputError(f"{message}: {error}. {suggested_fix}") from None
        if saved.replacements:
            corpus = corpus.replace_words(saved.replacements)
        require(corpus.checksum == saved.checksum, f"{message}, but the text of {corpus.name} differs. {suggested_fix}")
        require(corpus.language == self.language, f"{message}, loaded with the language and tokeniser that it had")
        if saved.source and saved.source.name == "file" and "wrapped" not in saved.source.options:
            corpus = self._open_corpus(saved, wrapped=False)  # Version 0.2.0 had no such option, and joined no lines.
            corpus = corpus.replace_words(saved.replacements) if saved.replacements else corpus
        return corpus if saved.use_tagger else corpus.without_tagger()

    def _open_corpus(self, saved: SavedCorpus, **overrides: object) -> Corpus:
        if isinstance(self.corpus_override, Corpus):
            return self.corpus_override
        if (texts_path := self.directory / self.manifest.models / CORPUS_TEXTS_FILENAME).exists():
            return Corpus.from_texts(json.loads(texts_path.read_bytes()), self.language, saved.name)
        if self.corpus_override is not None and not (saved.source and "path" in saved.source.options):
            return open_corpus(FileCorpus(Path(self.corpus_override)), self.language)
        if saved.source is None:
            raise InputError("it was created from strings, so it has no path")
        overrides |= {} if self.corpus_override is None else {"path": self.corpus_override}
        return open_corpus(self._create_component("corpus", saved.source, overrides), self.language)

    @cached_property
    def external_state(self) -> object:
        """The state of the models that was too large to save."""
        return self.inducer.reopen(self.language, self.corpus)
