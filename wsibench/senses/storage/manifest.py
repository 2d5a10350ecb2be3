"""The file `senses.json`, which describes a directory of saved senses. docs/senses.md specifies the format."""

from pathlib import Path
from typing import Annotated, Any

import msgspec

from wsibench.errors import InputError, require

FORMAT = 1
MANIFEST_FILENAME = "senses.json"
MODELS_DIRECTORY_PATTERN = r"^models-[0-9a-f]{12}$"


class SavedComponent(msgspec.Struct):
    """An inducer or a corpus source: its registered name, or else its class name, and its options."""

    name: str
    options: dict[str, Any]


class SavedCorpus(msgspec.Struct):
    name: str
    checksum: str
    source: SavedComponent | None = None
    replacements: dict[str, str] = {}
    """The words that a dataset of pseudo-words replaced in it."""
    use_tagger: bool = False


class SavedSense(msgspec.Struct):
    label: str
    share: float
    words: list[str]


class SavedWord(msgspec.Struct):
    lemma: str
    pos: str
    number: int
    """Its model is in the file `NUMBER.npz`."""
    senses: list[SavedSense]


class Manifest(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    wsibench: str
    """The version that wrote it."""
    language: str
    tokenized: bool
    segmented: bool = False
    """See `Language`. Version 0.2.0 wrote neither this field nor `SavedCorpus.use_tagger`."""
    seed: int
    inducer: SavedComponent
    uses_instance_ids: bool = False
    """Version 0.2.0 did not write it, so the attribute of the inducer's class counts too."""
    corpus: SavedCorpus | None
    checksums: dict[str, str] = {}
    """The checksum of each file or pretrained model that is needed, by the option that locates it."""
    models: Annotated[str, msgspec.Meta(pattern=MODELS_DIRECTORY_PATTERN)]
    """The directory that contains the models."""
    words: dict[str, SavedWord] = {}


class _FormatHeader(msgspec.Struct):
    format: int


def read_manifest(directory: Path) -> Manifest:
    """Return the manifest in `directory`. Raise InputError if it is missing, corrupt or of a newer format."""
    path = directory / MANIFEST_FILENAME
    require(
        path.is_file(), f"{directory}: there are no saved senses here; `wsibench senses WORD --save DIR` saves some"
    )
    try:
        version = msgspec.json.decode(path.read_bytes(), type=_FormatHeader).format
        require(
            version <= FORMAT, f"{directory}: these senses have the format {version}; upgrade wsibench to open them"
        )
        return msgspec.json.decode(path.read_bytes(), type=Manifest)
    except msgspec.DecodeError as error:
        raise InputError(f"{path}: this file is corrupt, or wsibench did not write it ({error})") from None
