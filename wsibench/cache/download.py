"""Download public files on first use, verify the SHA-256 of each, and store them in the cache.

`data/sources.tsv` lists each file: the name of its file set, its URL, its size and its checksum.
`data/archives.tsv` lists the file sets that the host also serves as one archive: name, URL and approximate size.
"""

import hashlib
import logging
import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache as memo
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wsibench.cache import cache
from wsibench.compute.parallel import show_progress
from wsibench.errors import InputError, require
from wsibench.io.redaction import mask_credentials
lazy from wsibench.io.transfer import Client, TransferError

HOST = "https://raw.githubusercontent.com/"
DATA_DIRECTORY = Path(__file__).parents[1] / "data"
MAX_CONCURRENT_DOWNLOADS = 4
"""The maximum number of files that are downloaded concurrently."""

log = logging.getLogger("wsibench")


@dataclass(frozen=True)
class RemoteFile:
    """A public file: its URL, its size in bytes (0 if unknown) and its checksum."""

    url: str
    size: int
    sha256: str

    @property
    def path(self) -> str:
        """The file's path in a mirror: `OWNER/REPOSITORY/COMMIT/...`."""
        return self.url.removeprefix(HOST).removeprefix("https://")

    @property
    def short_path(self) -> str:
        """The file's path in the cache. Readers need its name and two parents, and Windows limits path lengths."""
        return "/".join(self.path.split("/")[-3:])


@dataclass(frozen=True)
class Archive:
    """A `.tar.gz` of a whole commit, which contains all files of a file set."""

    url: str
    size: int


@memo
def list_remote_files(name: str) -> list[RemoteFile]:
    """Return the files of the file set `name`, in the order of `sources.tsv`."""
    return [RemoteFile(url, int(size), sha256) for url, size, sha256 in _read_rows("sources.tsv", name)]


def _read_rows(table: str, name: str) -> list[list[str]]:
    rows = (line.split("\t") for line in (DATA_DIRECTORY / table).read_text(encoding="utf-8").splitlines())
    return [row[1:] for row in rows if row[0] == name]


def fetch(name: str, requested_files: Sequence[RemoteFile] | None = None) -> list[Path]:
    """Return the local paths of the files of a file set, and download those that are missing from the cache.

    Parameters
    ----------
    name : str
        The name of the file set in `sources.tsv`.
    requested_files : sequence of RemoteFile, optional
        The files to fetch. The default is the whole file set.
    """
    requested_files = list_remote_files(name) if requested_files is None else requested_files
    directory = cache.get_entry_path("download", name)
    targets = {remote: directory / remote.short_path for remote in requested_files}
    with cache.make_entry_lock(directory):
        missing = _find_missing(targets)
        if archive := _select_archive(name, list(missing)):
            _download_archive(name, archive, missing, directory)
        _download_files(name, _find_missing(missing))
    return [targets[remote] for remote in requested_files]


def download_file(url: str, sha256: str) -> Path:
    """Return the local copy of a public file, and download it if it is missing from the cache.

    The download is retried, verified and mirrored in the same way as those of the built-in datasets.

    Parameters
    ----------
    url : str
        The file's URL. Choose one whose content never changes, such as a file at a fixed commit.
    sha256 : str
        The file's SHA-256 checksum as 64 hexadecimal digits, as `sha256sum FILE` prints it.

    Returns
    -------
    pathlib.Path
        The file in the cache. Its name is the last part of `url`. Do not change the file.

    Raises
    ------
    InputError
        If the file cannot be fetched, or its checksum differs from `sha256`.
    """
    require(re.fullmatch("[0-9a-fA-F]{64}", sha256), f"the sha256 of {url} must be 64 hexadecimal digits: {sha256!r}")
    remote = RemoteFile(url, 0, sha256.lower())
    directory = cache.get_entry_path("download", remote.sha256)
    target = directory / _make_file_name(url)
    with cache.make_entry_lock(directory):
        _download_files(target.name, _find_missing({remote: target}))
    return target


def _make_file_name(url: str) -> str:
    """Return the last part of a URL as a file name that is valid and short enough on every system."""
    name = unquote(urlsplit(url).path.rpartition("/")[2])
    return re.sub(r"[^\w.+ -]", "_", name)[-60:].strip(". ") or "file"


def _find_missing(targets: Mapping[RemoteFile, Path]) -> dict[RemoteFile, Path]:
    """Return the `targets` that do not exist or whose checksum is wrong."""
    missing = {}
    for remote, target in targets.items():
        if not target.exists():
            missing[remote] = target
        elif _compute_sha256(target) != remote.sha256:
            log.warning("%s has the wrong checksum, so it is fetched again", target)
            missing[remote] = target
    return missing


def _compute_sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _get_mirror() -> str:
    return os.environ.get("WSIBENCH_MIRROR", "").rstrip("/")


def _select_archive(name: str, missing: Sequence[RemoteFile]) -> Archive | None:
    """Return the set's archive if it is at most twice as large as the missing files. A mirror has no archives."""
    if _get_mirror():
        return None
    for url, size in _read_rows("archives.tsv", name):
        if int(size) <= 2 * sum(remote.size for remote in missing):
            return Archive(url, int(size))
    return None


def _download_archive(name: str, archive: Archive, targets: Mapping[RemoteFile, Path], directory: Path) -> None:
    """Extract `targets` from `archive`. After a failure, the files that were not yet extracted remain missing."""
    # A file's URL path starts with OWNER/REPOSITORY/COMMIT/, and its member name with one top-level directory.
    remotes_by_member = {remote.path.split("/", 3)[3]: remote for remote in targets}
    try:
        with _reserve_partial_path(directory / "archive") as archive_path:
            with _report_download(name, archive.size) as advance, Client() as client:
                client.save(archive.url, archive_path, advance)
            with tarfile.open(archive_path, "r:gz") as members:
                for member in members:
                    remote = remotes_by_member.get(member.name.partition("/")[2])
                    if remote and member.isfile() and (content := members.extractfile(member)):
                        with (
                            _write_verified(remote, targets[remote]) as partial_path,
                            partial_path.open("wb") as output,
                        ):
                            shutil.copyfileobj(content, output)
    except (TransferError, tarfile.TarError, zlib.error, EOFError, OSError) as error:
        log.info("could not use the archive %s: %s. The files are fetched one by one", archive.url, error)


def _download_files(name: str, targets: Mapping[RemoteFile, Path]) -> None:
    """Download `targets` concurrently. The first failure cancels the others, and completed files are kept."""
    if not targets:
        return

    def download_remote(remote: RemoteFile) -> None:
        try:
            with _write_verified(remote, targets[remote]) as partial_path:
                client.save(_resolve_url(remote), partial_path, advance)
        except TransferError as error:
            raise InputError(_format_failure(remote, targets[remote], error)) from None

    pool = ThreadPoolExecutor(MAX_CONCURRENT_DOWNLOADS)
    try:
        with _report_download(name, sum(remote.size for remote in targets)) as advance, Client() as client:
            for future in as_completed([pool.submit(download_remote, remote) for remote in targets]):
                future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _resolve_url(remote: RemoteFile) -> str:
    if _get_mirror() and remote.url.startswith(HOST):
        return f"{_get_mirror()}/{remote.path}"
    return remote.url


def _format_failure(remote: RemoteFile, target: Path, cause: Exception) -> str:
    message = (
        f"could not fetch {_resolve_url(remote)}: {cause}. Completed files are kept, so the same command will "
        f"continue from here. You can also save {remote.url} as {target}"
    )
    if remote.url.startswith(HOST):
        message += f", or set WSIBENCH_MIRROR to a directory or URL that mirrors {HOST}"
    return mask_credentials(message)


@contextmanager
def _report_download(name: str, size: int) -> Iterator[Callable[[float], None]]:
    """Log a download, and yield the function that advances its progress bar. There is no bar if `size` is 0."""
    log.info("fetching %s%s", name, f" ({size / 1e6:.1f} MB)" if size else "")
    with show_progress(f"Fetching {name}" if size else "", size) as advance:
        yield advance


@contextmanager
def _write_verified(remote: RemoteFile, target: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `target` only if its checksum equals `remote.sha256`."""
    with _reserve_partial_path(target) as partial_path:
        yield partial_path
        if (actual_sha256 := _compute_sha256(partial_path)) != remote.sha256:
            raise TransferError(f"its SHA-256 checksum is {actual_sha256}, and should be {remote.sha256}")
        partial_path.replace(target)


@contextmanager
def _reserve_partial_path(target: Path) -> Iterator[Path]:
    """Yield a path next to `target`, which is deleted afterwards. The caller must have locked the cache entry."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial_path = target.with_name(f"{target.name}.part")
    try:
        yield partial_path
    finally:
        partial_path.unlink(missing_ok=True)
