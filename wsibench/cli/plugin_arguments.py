"""Extract plugin files and preset files from command-line arguments, and load them."""

import logging
import re
from collections.abc import Sequence

from wsibench.cli.flags import parse_name_list
from wsibench.cli.messages import configure_logging
from wsibench.registry.loading import load_registry
from wsibench.registry.presets import get_preset_name, is_preset_file


def extract_plugin_files(arguments: list[str]) -> list[str]:
    """Return the files in `plugins=`, and preset files in `inducer=`. They must be loaded before Hydra starts."""
    values = [argument.partition("=")[2] for argument in arguments if argument.lstrip("+").startswith("plugins=")]
    matches = re.findall(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]+))""", values[-1].strip("[]")) if values else []
    inducers = [
        name
        for override in arguments
        if override.startswith("inducer=")
        for name in parse_name_list(override.partition("=")[2])
    ]
    return ["".join(name).strip() for name in matches] + [name for name in inducers if is_preset_file(name)]


def load_plugins_quietly(plugin_files: Sequence[str]) -> None:
    """Load the plugins in a worker without warnings. The main process has already reported load failures."""
    configure_logging().setLevel(logging.ERROR)
    try:
        load_registry(plugin_files)
    finally:
        configure_logging()


def replace_preset_paths(argument: str) -> str:
    """Return `argument` with each preset file in `inducer=` replaced by its preset name."""
    if not argument.startswith("inducer="):
        return argument
    values = argument.partition("=")[2].split(",")
    return "inducer=" + ",".join(get_preset_name(value) if is_preset_file(value) else value for value in values)
