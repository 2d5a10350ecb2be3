"""Register the registry's dataclasses as Hydra config groups, and convert composed configs to jobs."""

import dataclasses
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import hydra
import msgspec
from hydra.core.config_store import ConfigNode, ConfigStore
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from wsibench.cli.hydra.overrides import parse_sweep_range, quote_overrides
from wsibench.cli.plugin_arguments import extract_plugin_files, replace_preset_paths
from wsibench.cli.settings import MISSING_VALUE, SHARD_KEY, Job, Settings, get_schema_fields
from wsibench.errors import InputError, make_unknown_choice_error
from wsibench.inducers.ranges import OneOf
from wsibench.registry.loading import load_registry
from wsibench.registry.options import Option, get_declared_options
from wsibench.registry.registry import BASE_CLASSES, Registry


def prepare_hydra(arguments: list[str]) -> list[str]:
    """Register every component in Hydra's config store, and return `arguments` normalised for Hydra's parser."""
    files = extract_plugin_files(arguments)
    registry, store = load_registry(files), ConfigStore.instance()
    store.store("settings", Settings(plugins=files), package="_global_")
    register_output_directory(MISSING_VALUE)
    options: dict[str, list[Option]] = {}
    for kind in BASE_CLASSES:
        store.repo[kind] = {}
        for name, entry in registry.entries[kind].items():
            store.repo[kind][f"{name}.yaml"] = _LazyConfigNode(kind, name, get_schema_fields(entry))
            for option in get_declared_options(entry.value).values():
                options.setdefault(f"{kind}.{option.name}", []).append(option)
    overrides = quote_overrides(
        [replace_preset_paths(argument) for argument in arguments if not argument.lstrip("+").startswith("plugins=")],
        options,
    )
    return _allow_options_of_swept_groups(overrides, registry)


def _allow_options_of_swept_groups(overrides: list[str], registry: Registry) -> list[str]:
    """Validate the options of each swept group against its choices, and mark them with `++`.

    Hydra first composes a config without the sweep, so it would validate them against the group's default.
    """
    values = dict(override.partition("=")[::2] for override in overrides)
    for kind in BASE_CLASSES:
        sweep = parse_sweep_range(values[kind]) if kind in values else None
        keys = [key for key in values if key.startswith(f"{kind}.")]
        if not isinstance(sweep, OneOf):
            continue
        for name in filter(registry.entries[kind].__contains__, map(str, sweep.values)):
            valid_names = get_declared_options(registry.get_entry(kind, name).value)
            for option in {key.split(".")[1] for key in keys} - valid_names.keys():
                raise make_unknown_choice_error(f"option of {kind}={name}", option, valid_names)
        overrides = [f"++{override}" if override.partition("=")[0] in keys else override for override in overrides]
    return overrides


def register_output_directory(directory: str) -> None:
    """Make Hydra write its own files to `directory`."""
    node = {"dir": directory.replace("${", r"\${")}
    ConfigStore.instance().store("sweep_directory", {"run": node, "sweep": node}, package="hydra")


class _LazyConfigNode(ConfigNode):
    """The structured config of a component. It is built on first use, since a command uses only a few of them."""

    def __init__(self, kind: str, name: str, fields: list[tuple[str, Any, Any]]) -> None:
        self.name, self.group, self.package, self.provider = f"{name}.yaml", kind, None, None
        self._class_name, self._fields = f"{kind}={name}", fields

    @cached_property
    def node(self) -> Any:  # type: ignore[override]
        fields = [
            (name, hint, dataclasses.field(default_factory=lambda value=value: value))  # type: ignore[misc]
            for name, hint, value in self._fields
        ]
        return OmegaConf.structured(dataclasses.make_dataclass(self._class_name, fields))

    def __copy__(self) -> ConfigNode:
        return ConfigNode(self.name, self.node, self.group, self.package, self.provider)

    def __deepcopy__(self, memo: object) -> _LazyConfigNode:
        return self  # Hydra copies its whole store for each config that it composes.


@contextmanager
def translate_hydra_errors() -> Iterator[None]:
    """Convert Hydra and OmegaConf exceptions to an `InputError` with a single message."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        if (launcher := name.partition("_")[0]) in ("joblib", "submitit") and group == "hydra/launcher":
            raise InputError(f"no launcher {name!r} is installed: pip install hydra-{launcher}-launcher") from None
        raise make_unknown_choice_error(group or "config", name, error.options or []) from None
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        config_class, key = getattr(cause, "object_type", None), getattr(cause, "key", None)
        if dataclasses.is_dataclass(config_class) and key not in (
            field_names := [field.name for field in dataclasses.fields(config_class)]
        ):
            owner_suffix = "" if config_class is Settings else f" of {getattr(config_class, '__name__', '')}"
            raise make_unknown_choice_error(f"option{owner_suffix}", key, field_names) from None
        lines = dict.fromkeys(re.split(r"\n\s*(?:full_key|See http)", str(e))[0] for e in (error, cause))
        raise InputError(": ".join(lines)) from None


def build_job(config: DictConfig, choices: Mapping[str, str]) -> Job:
    """Return the job that a composed config describes."""
    field_names = [field.name for field in dataclasses.fields(Settings)]
    for name in set(config) - {*field_names, "hydra", SHARD_KEY}:
        raise make_unknown_choice_error("option", name, field_names)
    with translate_hydra_errors():
        values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, field_names), resolve=True)
    try:
        settings = msgspec.convert(values, Settings, strict=False)  # An environment variable is resolved as text.
    except msgspec.ValidationError as error:
        raise InputError(f"an option has an invalid value: {error}") from None
    return Job(settings, {kind: choices[kind] for kind in BASE_CLASSES})


def compose_job(overrides: list[str]) -> Job:
    """Return the job that `overrides` describe, for a command that is not a sweep."""
    overrides = prepare_hydra(overrides)
    with translate_hydra_errors(), hydra.initialize_config_module("wsibench.conf", version_base="1.3"):
        config = hydra.compose("config", overrides, return_hydra_config=True)
    return build_job(config, config.hydra.runtime.choices)
