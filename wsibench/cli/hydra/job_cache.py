"""Remember the jobs that Hydra composed, so that a repeated command need not import Hydra or compose them again."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from importlib import metadata, resources
from pathlib import Path

import msgspec

from wsibench.cache import cache
from wsibench.cache.hashing import hash_values
from wsibench.cli.plugin_arguments import extract_plugin_files
from wsibench.cli.settings import Job, Settings, get_schema_fields
from wsibench.io.redaction import is_secret_option, mask_credentials
from wsibench.registry.loading import load_registry
from wsibench.registry.registry import BASE_CLASSES
lazy from wsibench.cli.hydra import config

MULTIRUN_FLAGS = ("-m", "--multirun")
_SETTING_OVERRIDE = re.compile(rf"(?:{'|'.join(field.name for field in fields(Settings))})(?:\.\w+)*=[^($]*")
"""An override of a setting without a sweep function or an interpolation, either of which may vary between calls."""


class JobCache:
    """The cached jobs of one command line. A command that uses any other feature of Hydra is never cached."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._key = _compute_key(list(arguments))

    def load(self) -> list[Job]:
        """Return the jobs, or an empty list if they are not cached."""
        text = self._key and cache.get_cached_text("jobs", self._key)
        return msgspec.json.decode(text, type=list[Job]) if text else []

    def save(self, jobs: list[Job]) -> None:
        """Cache `jobs`, unless they may contain a credential, or JSON would change one of their values."""
        if not self._key:
            return
        text = msgspec.json.encode(jobs, enc_hook=str).decode()
        has_credentials = mask_credentials(text) != text or any(map(is_secret_option, re.findall(r"\w+", text)))
        if not has_credentials and msgspec.json.decode(text, type=list[Job]) == jobs:
            with suppress(OSError):  # A read-only cache only costs time.
                cache.set_cached_text("jobs", self._key, lambda: text)


def compose_job(overrides: list[str]) -> Job:
    """Return the job that `overrides` describe, for a command that is not a sweep."""
    job_cache = JobCache(overrides)
    if not (jobs := job_cache.load()):
        job_cache.save(jobs := [config.compose_job(overrides)])
    return jobs[0]


def _compute_key(arguments: list[str]) -> str:
    """Return a hash of all that Hydra's result depends on, or an empty string if it must not be cached."""
    is_plain = all(argument in MULTIRUN_FLAGS or _SETTING_OVERRIDE.fullmatch(argument) for argument in arguments)
    if not (is_plain and all(map(str.isprintable, arguments))):
        return ""
    entries = load_registry(extract_plugin_files(arguments)).entries
    schemas = repr([{name: get_schema_fields(entry) for name, entry in entries[kind].items()} for kind in BASE_CLASSES])
    if "${" in schemas:
        return ""
    sources = [*sorted(Path(__file__).parents[1].rglob("*.py")), resources.files("wsibench.conf") / "config.yaml"]
    # The name of an existing file is quoted, and so is not a sweep.
    are_files = [os.path.exists(os.path.expanduser(argument.partition("=")[2])) for argument in arguments]  # noqa: PTH110, PTH111
    return hash_values(
        arguments, are_files, schemas, [file.read_text("utf-8") for file in sources], metadata.version("hydra-core")
    )
