"""Resolve a model name to an exact version of its files, and download them."""

import logging
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path, PurePosixPath

lazy import huggingface_hub
lazy from huggingface_hub import constants, errors, utils

from wsibench.cache.hashing import hash_file, hash_values
from wsibench.errors import InputError, require
lazy from wsibench.io.transfer import RETRYABLE_STATUSES, find_root_cause

RETRY_DELAYS_SECONDS = (1, 3)
_PROBE_TIMEOUT_SECONDS = 30
_MAX_TIMEOUT_SECONDS = 86_400
# Other subdirectories contain exports for other runtimes, or the earlier checkpoints of a training run.
_MODEL_FILE = re.compile(r"(?:\d+_\w+/)?[^./][^/]*")
"""A file at the top level, or in the directory of a sentence-transformers module."""
_WEIGHTS_PATTERNS = ("model*.safetensors", "pytorch_model*.bin")
"""The formats of weights, in order of preference."""
_METADATA_SUFFIXES = {".json", ".txt", ".model", ".codes", ".spm", ".tiktoken"}


@dataclass(frozen=True)
class Checkpoint:
    """One version of a pretrained model. `find_checkpoint` returns it."""

    name: str
    """The name without its directory or organisation, such as `roberta-base`."""
    version: str
    """The hub's commit or the directory's checksum. It contains no path."""
    directory: Path
    files: tuple[str, ...]
    """The paths of the model's files within `directory`."""
    repository: str = ""
    """The hub repository from which missing files are downloaded."""
    may_be_partial: bool = False
    """Whether `files` is only what another program cached, because the repository could not be listed."""

    def download(self) -> Path:
        """Download the missing files, with retries, and return `directory`.

        `transformers` reports a failed download as a missing file, or uses defaults instead of the file. It must
        therefore load only from a complete local directory.
        """
        for file in self.files:
            if self.repository and not (self.directory / file).exists():
                _call_with_retries(
                    lambda file=file: huggingface_hub.hf_hub_download(  # type: ignore[misc]
                        self.repository, file, revision=self.directory.name
                    ),
                    f"cannot download {file} of the model {self.repository!r}",
                )
        return self.directory


def find_checkpoint(model: str) -> Checkpoint:
    """Return the current version of a model, without loading it or downloading its weights.

    Parameters
    ----------
    model : str
        A local directory if one exists, otherwise a name on the Hugging Face hub.
    """
    directory = Path(model).expanduser()
    if not directory.is_dir():
        return _resolve_hub_checkpoint(model)
    directory = directory.resolve()
    files = _list_local_files(directory)
    require(
        {"config.json", "modules.json"} & set(files), f"the directory {model} has no config.json, so it is not a model"
    )
    checksums = [(file, _compute_checksum(directory / file, _get_stat_signature(directory / file))) for file in files]
    return Checkpoint(directory.name, f"checksum {hash_values(checksums)}", directory, files)


def _list_local_files(directory: Path) -> tuple[str, ...]:
    paths = (path for pattern in ("*", "[0-9]*/*") for path in directory.glob(pattern) if path.is_file())
    return tuple(sorted(filter(_MODEL_FILE.fullmatch, (path.relative_to(directory).as_posix() for path in paths))))


@cache
def _resolve_hub_checkpoint(repository: str) -> Checkpoint:
    """Query the hub once per process, so that the commit that is recorded is also the one that is loaded."""

    def query_hub() -> Checkpoint:
        # Without a connection the download would retry for a long time, so one request tests it first.
        url = huggingface_hub.hf_hub_url(repository, "config.json")
        huggingface_hub.get_hf_file_metadata(url, timeout=_PROBE_TIMEOUT_SECONDS)
        directory = Path(huggingface_hub.hf_hub_download(repository, "config.json")).parent
        with utils.disable_progress_bars():  # This call caches the listing, for offline runs.
            huggingface_hub.snapshot_download(repository, revision=directory.name, allow_patterns="config.json")
        files = read_cached_listing(directory) or huggingface_hub.list_repo_files(repository, revision=directory.name)
        return create_checkpoint(directory, files)

    def query_hub_or_cache() -> Checkpoint:
        try:
            return query_hub()
        except Exception:  # The types of error depend on the hub's HTTP client.
            config = huggingface_hub.try_to_load_from_cache(repository, "config.json")
            if not isinstance(config, str) or not _select_weights(files := _list_local_files(Path(config).parent)):
                raise
            listing = read_cached_listing(Path(config).parent)
            return replace(create_checkpoint(Path(config).parent, listing or files), may_be_partial=not listing)

    def read_cached_listing(directory: Path) -> list[str]:
        try:
            return [file.path for file in huggingface_hub.get_cached_repo_tree(repository, revision=directory.name)]
        except errors.CachedRepoTreeNotFoundError:
            return []

    def create_checkpoint(directory: Path, files: Iterable[str]) -> Checkpoint:
        # The hub's cache stores the files of each commit in a directory named by the commit hash.
        model_files = list(filter(_MODEL_FILE.fullmatch, files))
        metadata = [file for file in model_files if PurePosixPath(file).suffix in _METADATA_SUFFIXES]
        # The weights are downloaded last, so a cached model that has them is complete.
        required_files = (*metadata, *_select_weights(model_files))
        return Checkpoint(Path(repository).name, f"commit {directory.name}", directory, required_files, repository)

    return _call_with_retries(
        query_hub_or_cache,
        f"the model {repository!r} is not a local directory, and it could not be fetched from the Hugging Face hub",
    )


def _select_weights(files: Iterable[str]) -> list[str]:
    """Return the weight files of each directory, in the preferred format that the directory has."""
    paths, paths_by_directory = list(map(PurePosixPath, files)), dict[PurePosixPath, list[str]]()
    for directory in dict.fromkeys(path.parent for path in paths):
        for pattern in _WEIGHTS_PATTERNS:
            if matches := [str(path) for path in paths if path.full_match(str(directory / pattern))]:
                paths_by_directory.setdefault(directory, matches)
    return [path for matches in paths_by_directory.values() for path in matches]


def _call_with_retries[T](request: Callable[[], T], message: str) -> T:
    """Return `request()`. If it fails permanently or too often, raise InputError with `message` and the cause."""
    # Users of a caching proxy often set a timeout of decades, which overflows whenever a new connection is opened.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    delays = list(RETRY_DELAYS_SECONDS)
    while True:
        try:
            return request()
        except Exception as error:  # The types of error depend on the hub's HTTP client.
            root_cause = find_root_cause(error)
            status = getattr(getattr(root_cause, "response", None), "status_code", None)
            cause = f"HTTP {status}" if status else str(root_cause).strip().partition("\n")[0] or repr(root_cause)
            is_permanent = isinstance(root_cause, ValueError | errors.OfflineModeIsEnabled)
            if is_permanent or status not in (None, *RETRYABLE_STATUSES) or not delays:
                raise InputError(
                    f"{message} ({cause}). Check the name and the connection, or pass a directory"
                ) from None
            logging.getLogger("wsibench").info("%s (%s); trying again in %s s", message, cause, delays[0])
            time.sleep(delays.pop(0))


def _get_stat_signature(path: Path) -> tuple[int, ...]:
    stat_result = path.stat()
    return stat_result.st_ino, stat_result.st_size, stat_result.st_mtime_ns, stat_result.st_ctime_ns


@cache
def _compute_checksum(path: Path, stat_signature: tuple[int, ...]) -> str:
    """Weights are large, so a process reads a file again only if its `stat_signature` has changed."""
    return hash_file(path)
