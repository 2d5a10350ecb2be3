"""A preset file: an inducer with its options and its conversion, and how they were chosen."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from wsibench.errors import InputError
from wsibench.io.outputs import PRESET_SUFFIXES, check_output, write_output


@dataclass(frozen=True, kw_only=True)
class HeldOutGain:
    """The objective on dev words that were held out from the search."""

    words: int
    before: float
    after: float
    interval: tuple[float, float] | None = None
    """The 95% interval of the gain, from a paired bootstrap over words."""


@dataclass(frozen=True, kw_only=True)
class TuningSummary:
    """How `wsibench tune` chose a preset."""

    dev: tuple[str, ...]
    words: int
    """The number of dev words that the search used."""
    trials: int
    seed: int = 0
    corpus: str = ""
    before: float | None
    """The objective of the untuned inducer on those words."""
    score: float
    """The objective of the best trial. It is optimistically biased, since the trial was selected by this value."""
    held_out: HeldOutGain | None = None
    metric: str = ""
    """The score that was optimised, if it was not each dev set's primary metric."""
    ranges: dict[str, str] = field(default_factory=dict)


class Preset(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    inducer: str
    options: dict[str, Any] = {}
    convert: dict[str, Any] = {}
    """The conversion's `name`, and its options."""
    plugins: list[str] = []
    """The Python files that define the inducer or the conversion, relative to the preset's file."""
    tuning: TuningSummary | None = None


@dataclass(frozen=True)
class PresetFile:
    path: Path
    preset: Preset
    is_installed: bool = False
    """Whether a plugin registered it. Otherwise the user named the file."""

    @property
    def name(self) -> str:
        return get_preset_name(self.path)


def is_preset_file(name: str | Path) -> bool:
    return str(name).lower().endswith(PRESET_SUFFIXES)


def get_preset_name(path: str | Path) -> str:
    """Return the preset name for `path`: the file's stem, sanitised for use in `inducer=`."""
    name = re.sub(r"[^\w-]", "_", Path(path).stem, flags=re.ASCII)
    return name if name[:1].isalpha() else f"preset_{name}"


def read_preset(path: Path) -> Preset:
    try:
        return msgspec.yaml.decode(path.read_bytes(), type=Preset, strict=False)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: this is not a preset: {' '.join(str(error).split())}") from None


def check_preset_output(path: Path) -> None:
    """Raise InputError if `write_preset` is not allowed to replace the file at `path`."""
    check_output(path, replace_preset=_is_unedited(path))


def write_preset(preset: Preset, path: Path) -> None:
    """Write `preset` with a checksum. An existing preset is replaced only if it still matches its checksum."""
    write_output(path, _add_checksum(msgspec.yaml.encode(preset, enc_hook=str)), replace_preset=_is_unedited(path))


def _add_checksum(content: bytes) -> bytes:
    return f"# Written by wsibench tune. Checksum: {hashlib.sha256(content).hexdigest()[:16]}\n".encode() + content


def _is_unedited(path: Path) -> bool:
    content = path.read_bytes() if path.is_file() else b""
    return content == _add_checksum(content.partition(b"\n")[2])
