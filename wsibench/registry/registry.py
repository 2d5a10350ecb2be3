"""The registry of inducers, datasets, corpora, conversions and scores, and the hook that populates it."""

import dataclasses
import inspect
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pluggy

from wsibench.corpus.sources import CorpusSource
from wsibench.datasets.dataset import DatasetSource
from wsibench.errors import InputError, make_unknown_choice_error
from wsibench.inducers.conversions import Conversion
from wsibench.inducers.inducer import Inducer
from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.score import Part, Score, WeightsMeasure
from wsibench.registry.options import build_from_options, get_declared_options
from wsibench.registry.presets import PresetFile, read_preset

hookimpl = pluggy.HookimplMarker("wsibench")
_hookspec = pluggy.HookspecMarker("wsibench")

BASE_CLASSES = {"inducer": Inducer, "dataset": DatasetSource, "corpus": CorpusSource, "convert": Conversion}
"""The base class of each kind of component, by the name of its Hydra group."""
PRESET_ATTRIBUTE = "_wsibench_preset"
"""The name of the inducer attribute that stores the preset file from which the inducer was created."""


def get_preset_file(inducer: Inducer) -> PresetFile | None:
    return vars(inducer).get(PRESET_ATTRIBUTE)


class Hooks:
    @_hookspec
    def wsibench_register(self, registry: Registry) -> None:
        """Register the plugin's components, as in `registry.inducer("mine", Mine)`."""


class DuplicateNameError(InputError):
    """Two plugins register the same name."""


@dataclass(frozen=True)
class Provider:
    """The plugin that registered an entry."""

    name: str = ""
    """Its entry point, or the path of its file."""
    version: str = ""
    """The version of its distribution. It is empty for a plugin file."""
    is_builtin: bool = False
    file: Path | None = None
    """The file that defines its hook."""
    load_time: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Registration:
    """One component that a plugin has registered."""

    name: str
    """For a preset, this is the name of its inducer."""
    value: Any
    provider: Provider
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that a preset sets."""
    file: PresetFile | None = None
    """The file of a preset that has one."""

    @property
    def plugin(self) -> str:
        """The name of the plugin, or the path of a preset file that the user gave."""
        return str(self.file.path) if self.file and not self.file.is_installed else self.provider.name

    @property
    def is_preset(self) -> bool:
        return bool(self.options or self.file)

    @property
    def summary(self) -> str:
        if self.file and (tuning := self.file.preset.tuning):
            return f"A preset of {self.name}, tuned in {tuning.trials} trials on {', '.join(tuning.dev)}."
        return f"A preset of {self.name}." if self.is_preset else _get_docstring_summary(self.value)


def _get_docstring_summary(value: Any) -> str:
    doc = inspect.cleandoc(value.__doc__ or "")
    # A dataclass that has no docstring gets its signature as one.
    return "" if doc.startswith(f"{getattr(value, '__name__', '')}(") else doc.partition("\n")[0]


class Registry:
    """The registered components, by kind and name. Each plugin's `wsibench_register` hook receives an instance."""

    def __init__(self, provider: Provider | None = None) -> None:
        self.entries: dict[str, dict[str, Registration]] = {kind: {} for kind in [*BASE_CLASSES, "score"]}
        self.bibliographies: list[Path] = []
        """The BibTeX files of the plugins."""
        self._provider = provider or Provider()

    def inducer(self, name: str, inducer: type[Inducer]) -> None:
        """Register a dataclass as `inducer=NAME`, and each of its presets under the preset's name."""
        self._add_class("inducer", name, inducer)
        for preset, options in inducer.presets.items():
            self._add("inducer", preset, Registration(name, inducer, self._provider, options))

    def preset(self, path: Path) -> None:
        """Register a preset file, such as the output of `wsibench tune`, by its name. Register its inducer first."""
        self.add_preset(PresetFile(path, read_preset(path), is_installed=True))

    def add_preset(self, file: PresetFile) -> None:
        """Add a preset. A user's file replaces an installed preset file of the same name."""
        try:
            base = self.get_entry("inducer", file.preset.inducer)
        except InputError as error:
            raise InputError(f"{file.path}: {error}") from None
        if (existing := self.entries["inducer"].get(file.name)) and existing.file and existing.file.is_installed:
            del self.entries["inducer"][file.name]
        declared_options, preset_options = get_declared_options(base.value), dict(file.preset.options)
        for name in preset_options.keys() & declared_options.keys():
            # It is relative to the preset's file.
            if Path in declared_options[name].member_types and isinstance(preset_options[name], str):
                preset_options[name] = file.path.parent / Path(preset_options[name]).expanduser()
        file = dataclasses.replace(file, preset=msgspec.structs.replace(file.preset, options=preset_options))
        options = {**base.options, **preset_options}
        self._add("inducer", file.name, dataclasses.replace(base, options=options, file=file))

    def dataset(self, name: str, source: type[DatasetSource]) -> None:
        """Register a dataclass as `dataset=NAME`."""
        self._add_class("dataset", name, source)

    def corpus(self, name: str, source: type[CorpusSource]) -> None:
        """Register a dataclass as `corpus=NAME`."""
        self._add_class("corpus", name, source)

    def conversion(self, name: str, conversion: type[Conversion]) -> None:
        """Register a dataclass as `convert=NAME`."""
        self._add_class("convert", name, conversion)

    def score(
        self, score: str | Score, function: Callable[..., float | None] | None = None, *, cacheable: bool = False
    ) -> None:
        """Register a score, which is then computed for every run.

        Parameters
        ----------
        score
            A `wsibench.Score`, or the name of a simple score for which higher is better and words are averaged.
        function
            For a simple score, `function(gold, system)`. It is given two lists with the weights of each instance
            of one word, and returns the word's score, or None where that is undefined.
        cacheable
            For a simple score, `Score.cacheable`.
        """
        if isinstance(score, str):
            if function is None:
                raise TypeError(f"the score {score!r} needs a function")
            score = Score(
                score,
                score,
                _get_docstring_summary(function),
                [Part(score, WeightsMeasure(function))],
                cacheable=cacheable,
            )
        self._add("score", score.name, Registration(score.name, score, self._provider))

    def _add_class(self, kind: str, name: str, cls: type) -> None:
        base = BASE_CLASSES[kind]
        if not (isinstance(cls, type) and issubclass(cls, base) and dataclasses.is_dataclass(cls)):
            raise TypeError(f"{name!r} must be a @dataclass that subclasses wsibench.{base.__name__}")
        self._add(kind, name, Registration(name, cls, self._provider))

    def _add(self, kind: str, name: str, entry: Registration) -> None:
        if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
            raise TypeError(f"the name {name!r} must be made of letters, digits, - and _")
        if existing := self.entries[kind].get(name):
            raise DuplicateNameError(f"the {kind} {name!r} comes from both {existing.plugin} and {entry.plugin}")
        if kind == "score":
            self._check_score(entry.value, entry.plugin)
        self.entries[kind][name] = entry

    def _check_score(self, score: Score, plugin: str) -> None:
        """Raise DuplicateNameError if `score` or one of its parts has the name of a different registered one."""
        catalog = MetricCatalog(entry.value for entry in self.entries["score"].values())
        if score.name in catalog:
            raise DuplicateNameError(f"the score {score.name!r} comes from both wsibench and {plugin}")
        parts = {part.name: part for other in catalog.base_scores.values() for part in other.parts}
        for part in score.parts:
            if parts.get(part.name, part) != part:
                raise DuplicateNameError(
                    f"the score {score.name!r} of {plugin} has a part {part.name!r}, as another has"
                )

    def update(self, other: Registry) -> None:
        """Add all entries and bibliographies of `other`."""
        for kind, entries in other.entries.items():
            for name, entry in entries.items():
                self._add(kind, name, entry)
        self.bibliographies += other.bibliographies

    def get_entry(self, kind: str, name: str) -> Registration:
        if name not in self.entries[kind]:
            raise make_unknown_choice_error(kind, name, self.entries[kind])
        return self.entries[kind][name]

    def create_instance(self, kind: str, name: str, options: Mapping[str, Any] | None = None) -> Any:
        """Return a new instance of the class that is registered as `name`, with `options` applied."""
        entry = self.get_entry(kind, name)
        instance = build_from_options(entry.value, {**entry.options, **(options or {})}, f"{kind}={name}")
        if entry.file:
            vars(instance)[PRESET_ATTRIBUTE] = entry.file  # That also works for a frozen dataclass.
        return instance

    def get_instance_entry(self, kind: str, instance: object) -> Registration:
        """Return the entry for the class of `instance`. An unregistered class, as in a notebook, gets a new entry."""
        entries = (
            entry for entry in self.entries[kind].values() if entry.value is type(instance) and not entry.is_preset
        )
        return next(entries, Registration(type(instance).__name__, type(instance), Provider("unregistered")))

    @cached_property
    def catalog(self) -> MetricCatalog:
        """The built-in scores, and those of the plugins."""
        return MetricCatalog(entry.value for entry in self.entries["score"].values())
