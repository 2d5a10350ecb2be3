"""The display name of a run: the inducer's preset, and the options that differ from it."""

from collections.abc import Mapping
from dataclasses import MISSING
from typing import Any

from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.task import Task
from wsibench.inducers.inducer import Inducer
from wsibench.io.option_values import format_option_value
from wsibench.io.redaction import MASK
from wsibench.registry.options import get_declared_options, to_builtin
from wsibench.registry.registry import get_preset_file
from wsibench.store.records import ComponentSpec


def format_run_name(task: Task, request: RunRequest, inducer: ComponentSpec, convert: ComponentSpec) -> str:
    """Return a display name such as `sigil k=2 convert=as_given`."""
    name, changed_options = _find_nearest_preset(request, inducer, convert)
    for language_task in task.split_by_language(request.inducer):
        if request.inducer.uses_corpus and not language_task.has_default_corpus:
            changed_options["corpus"] = language_task.corpus.name
    if request.inducer.uses_corpus and not task.is_tagger_enabled:
        changed_options["corpus.use_tagger"] = False
    if not request.inducer.baseline:
        if task.language.code != (task.dataset.language or "en"):
            changed_options["language"] = task.language.code
        if task.language.tokenized:
            changed_options["tokenized"] = True
    if not request.mapping:
        changed_options["mapping"] = False
    return " ".join([name, *(f"{option}={format_option_value(value)}" for option, value in changed_options.items())])


def matches_preset(request: RunRequest, inducer: ComponentSpec, convert: ComponentSpec) -> bool:
    """Return whether no option of the inducer or of the conversion differs from the preset."""
    return not _find_nearest_preset(request, inducer, convert)[1]


def _find_nearest_preset(
    request: RunRequest, inducer: ComponentSpec, convert: ComponentSpec
) -> tuple[str, dict[str, Any]]:
    """Return the name of the preset, and the options of the inducer and of the conversion that differ from it."""
    presets = {inducer.name: {}, **request.inducer.presets}
    if preset_file := get_preset_file(request.inducer):
        presets = {preset_file.name: {**presets.get(preset_file.preset.inducer, {}), **preset_file.preset.options}}
    changes_by_preset = {
        name: _get_changed_options(inducer, request.inducer, preset) for name, preset in presets.items()
    }
    name = min(changes_by_preset, key=lambda name: len(changes_by_preset[name]))
    changed_options = changes_by_preset[name]

    default_name, default_options = get_default_conversion(request.inducer)
    if convert.name != default_name:
        changed_options["convert"], default_options = convert.name, {}
    changed_options |= {
        f"convert.{option}": value
        for option, value in _get_changed_options(convert, request.conversion, default_options).items()
    }
    return name, changed_options


def get_default_conversion(inducer: Inducer) -> tuple[str, dict[str, Any]]:
    """Return the name and the options of the conversion that `convert=default` resolves to."""
    preset_file = get_preset_file(inducer)
    options = dict(preset_file.preset.convert) if preset_file else {}
    return options.pop("name", inducer.conversion), options


def _get_changed_options(choice: ComponentSpec, instance: object, preset: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that differ from `preset`, or from their defaults if `preset` does not set them."""
    defaults = {name: preset.get(name, option.default) for name, option in get_declared_options(type(instance)).items()}
    return {
        name: choice.options[name]
        for name, default in defaults.items()
        if (default is MISSING or to_builtin(getattr(instance, name)) != to_builtin(default))
        and choice.options.get(name, MASK) != MASK
    }
