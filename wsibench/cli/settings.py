"""The settings of one job as built-in values, and the components created from them. Independent of Hydra."""

import os
from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from wsibench.compute import memory_limit
from wsibench.errors import check_minimum
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.task import Task, build_task
from wsibench.inducers.shards import check_shard_count
from wsibench.registry.loading import load_registry
from wsibench.registry.options import get_declared_options, to_builtin
from wsibench.registry.registry import Registration, Registry
from wsibench.store.repository import Store

MISSING_VALUE = "???"
"""Hydra's marker for a missing value."""
SHARD_KEY = "_shard"
"""The config key through which Hydra sweeps over the shards."""


@dataclass
class Settings:
    """The options of the four config groups, and the top-level options. docs/sweeps.md describes them."""

    inducer: Any = MISSING_VALUE
    dataset: Any = MISSING_VALUE
    corpus: Any = MISSING_VALUE
    convert: Any = MISSING_VALUE
    seed: int = 0
    store: str = "results"
    name: str = ""
    source_url: str = ""
    dev_sets: list[str] = field(default_factory=list)
    language: str | None = None
    tokenized: bool = False
    protocol: str = "default"
    mapping: bool = True
    chance: list[str] = field(default_factory=list)
    entrants: bool = False
    force: bool = False
    shards: int = 1
    threads: int | None = None
    memory: str | None = None
    plugins: list[str] = field(default_factory=list)


@dataclass
class Job:
    settings: Settings
    choices: Mapping[str, str]
    """The selected name in each config group."""
    index: int = 0
    """Identifies the job's result within a sweep."""
    objective_metric: str = ""
    """The score whose adjusted value is the job's objective; by default the dataset's primary metric."""
    shard_index: int | None = None
    """If set, the job only computes this shard, for a later job that merges the shards."""
    run_shard: Any = None
    """A function that computes a `Shard` of another command than a run."""

    def __post_init__(self) -> None:
        check_minimum(0, self.settings, "seed")
        check_shard_count(self.settings.shards)
        check_minimum(1, self.settings, "threads")
        if self.settings.memory is not None:
            memory_limit.parse_byte_size(self.settings.memory)

    def apply_limits(self) -> None:
        """Apply the job's `threads` and `memory` limits to this process."""
        if self.settings.threads:
            os.environ["OMP_NUM_THREADS"] = str(self.settings.threads)
        if self.settings.memory:
            os.environ[memory_limit.MEMORY_LIMIT_VARIABLE] = self.settings.memory

    @property
    def registry(self) -> Registry:
        return load_registry(self.settings.plugins)

    def create_component(self, kind: str) -> Any:
        """Create the selected inducer, dataset source, corpus source or conversion, according to `kind`."""
        # Pass only changed options, so that the others keep the identity of their default objects.
        return self.registry.create_instance(kind, self.choices[kind], self.get_changed_options(kind))

    def get_changed_options(self, kind: str) -> dict[str, Any]:
        """Return the options of the group `kind` that differ from the selected component's defaults."""
        defaults = _get_option_defaults(self.registry.get_entry(kind, self.choices[kind]))
        configured_options = getattr(self.settings, kind).items()
        return {
            key: value
            for key, value in configured_options
            if value != MISSING_VALUE and (key not in defaults or value != defaults[key])
        }

    def build_request(self) -> RunRequest:
        settings = self.settings
        return RunRequest(
            inducer=self.create_component("inducer"),
            conversion=self.create_component("convert"),
            seed=settings.seed,
            store=Store(settings.store),
            name=settings.name,
            source_url=settings.source_url,
            dev_sets=settings.dev_sets,
            protocol=settings.protocol,
            mapping=settings.mapping,
            chance=settings.chance,
            entrants=settings.entrants,
            force=settings.force,
            shards=settings.shards,
        )

    def load_task(self) -> Task:
        """Return the dataset with its corpus. The task is cached per process, so a sweep reads its dataset once."""
        settings, dataset, corpus = self.settings, self.create_component("dataset"), self.create_component("corpus")
        cache_slot = get_task_cache_slot(
            repr(dataset), repr(corpus), settings.language, settings.tokenized, self.registry
        )
        if not cache_slot:
            cache_slot.append(build_task(dataset, corpus, self.registry, settings.language, settings.tokenized))
        return cache_slot[0]


def _get_option_defaults(entry: Registration) -> dict[str, Any]:
    """Return each option's value in the preset, or else its default, or else `MISSING_VALUE`."""
    values = {
        name: entry.options.get(name, option.default) for name, option in get_declared_options(entry.value).items()
    }
    return {name: MISSING_VALUE if value is MISSING else to_builtin(value) for name, value in values.items()}


def get_schema_fields(entry: Registration) -> list[tuple[str, Any, Any]]:
    """Return each option's name, type and default. Hydra validates only primitive types, and the registry the rest."""
    fields, defaults = [], _get_option_defaults(entry)
    for option in get_declared_options(entry.value).values():
        value = defaults[option.name]
        if _is_config_value(value):  # Other defaults, such as functions, are omitted from the schema.
            hint = option.type_hint if option.type_hint in (int, float, bool, str) and value is not None else Any
            fields.append((option.name, hint, value))
    return fields


def _is_config_value(value: object) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_config_value, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | float | str | Path)


@lru_cache(maxsize=8)
def get_task_cache_slot(*key: object) -> list[Task]:
    """Return the mutable cache slot for `key`: a list that is empty until the task has been loaded."""
    return []
