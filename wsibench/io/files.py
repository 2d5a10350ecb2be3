"""Find and read input files, including compressed ones, and enforce the documented limits."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from compression import zstd
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

from wsibench.errors import InputError, format_truncated_list, require
from wsibench.io import limits
from wsibench.io.directories import walk_files
from wsibench.io.input_files import register_input

DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    # Large dumps are compressed with `--long=31`, whose window exceeds the default limit.
    **dict.fromkeys([".zst", ".zstd"], partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})),
}
_METADATA_PREFIXES = (
    *("__MACOSX", "Thumbs.db", "desktop.ini", "~$", "_SUCCESS", "_metadata", "_common_metadata"),
    *(".DS_Store", "._", ".git", ".cache", ".~lock", ".ipynb_checkpoints"),
)
_READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile, RuntimeError)


@dataclass(frozen=True)
class File:
    """A file on disk, or a member of the zip archive at `path`."""

    path: Path
    archive: zipfile.ZipFile | None = None
    member: str = ""
    on_progress: Callable[[float], None] | None = field(default=None, compare=False)
    """A callback that receives the fraction of the file that has been read."""

    def __post_init__(self) -> None:
        register_input(self.path)

    def __reduce__(self) -> tuple[Callable[[Path, str], File], tuple[Path, str]]:
        return _reopen_file, (self.path, self.member)

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def uncompressed_path(self) -> PurePath:
        """The path without its compression extension: `data/uses.csv` for `data/uses.csv.gz`."""
        path = PurePath(str(self))
        return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path

    @property
    def suffix(self) -> str:
        """The lowercase extension that identifies the format: `.csv` for `uses.CSV.gz`."""
        return self.uncompressed_path.suffix.lower()

    @property
    def size(self) -> int:
        """The size in bytes, before the decompression that its extension implies. It is 0 for a pipe."""
        return self.archive.getinfo(self.member).file_size if self.archive else self.path.stat().st_size

    @property
    def is_parquet(self) -> bool:
        """Whether the file has Parquet's extension or magic bytes. A download cache often drops the extension."""
        if self.suffix in (".parquet", ".pq"):
            return True
        # A pipe can be read only once.
        return self.path.is_file() and next(self.iter_blocks(8), b"").startswith(b"PAR1\x15")

    def iter_blocks(self, block_size: int = 2**20) -> Iterator[bytes]:
        """Yield the decompressed bytes in blocks of `block_size`."""
        decompress = DECOMPRESSORS.get(PurePath(str(self).lower()).suffix)
        try:
            with self.archive.open(self.member) if self.archive else self.path.open("rb") as raw_stream:
                stream = decompress(raw_stream) if decompress else raw_stream
                decompressed_size = 0
                while block := stream.read(block_size):
                    decompressed_size += len(block)
                    if decompress:
                        check_expansion(self.path, decompressed_size)
                    if self.on_progress and self.size:
                        self.on_progress(raw_stream.tell() / self.size)
                    yield block
        except _READ_ERRORS as error:
            raise InputError(f"{self}: cannot be read: {getattr(error, 'strerror', '') or error}") from None

    def read(self) -> bytes:
        """Return all the decompressed bytes."""
        return b"".join(self.iter_blocks())

    def iter_text(self, encoding: str, option: str, block_size: int = 2**20) -> Iterator[str]:
        """Yield the text in blocks, without BOMs and with each line terminator converted to a line feed.

        Parameters
        ----------
        encoding : str
            The encoding of the file.
        option : str
            The name of the option that sets the encoding, for error messages.
        block_size : int
            The number of bytes that are decoded at a time.
        """
        decoder = io.IncrementalNewlineDecoder(_make_decoder(encoding), translate=True)
        advice, line_count = format_encoding_advice(option), 0
        for block in chain(self.iter_blocks(block_size), [b""]):
            try:
                text = decoder.decode(block, final=not block).replace("\ufeff", "")
            except UnicodeError as error:
                line_number = line_count + block[: getattr(error, "start", 0)].count(b"\n") + 1
                raise InputError(f"{self}, line {line_number}: not {encoding} text. {advice}") from None
            require("\0" not in text, f"{self}: contains NUL bytes, so it is not {encoding} text. {advice}")
            line_count += text.count("\n")
            yield text

    def iter_lines(self, encoding: str = "utf-8", option: str = "encoding") -> Iterator[str]:
        """Yield the lines of `iter_text`, without their terminators."""
        incomplete_line, line_count = "", 0
        for text in self.iter_text(encoding, option):
            lines = (incomplete_line + text).split("\n")
            require(
                len(lines[0]) <= limits.MAX_LINE_LENGTH,
                f"{self}, line {line_count + 1}: longer than the limit of {limits.MAX_LINE_LENGTH:,} characters",
            )
            incomplete_line = lines.pop()
            line_count += len(lines)
            yield from lines
        if incomplete_line:
            yield incomplete_line


def _reopen_file(path: Path, member: str) -> File:
    return File(path, open_zip(path) if member else None, member)


def format_encoding_advice(option: str) -> str:
    """Return the suggested fix for a decoding error. `option` is the name of the option that sets the encoding."""
    return (
        f"Save it as UTF-8, or name its encoding: {option}=cp1252 for Western European text from Windows or Excel, "
        f'{option}=utf-16 for Excel\'s "Unicode Text"'
    )


def _make_decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # rejects codecs that are not text encodings
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


def check_expansion(path: Path, size: int) -> None:
    """Raise InputError if the decompressed `size` of `path`, in bytes, exceeds the expansion limit."""
    require(
        size <= max(limits.ALLOWED_EXPANSION_BYTES, limits.MAX_EXPANSION_RATIO * path.stat().st_size),
        f"{path}: expands past the limit of {limits.MAX_EXPANSION_RATIO} times its size; unpack it yourself",
    )


def open_zip(path: Path) -> zipfile.ZipFile:
    """Open a zip archive. Raise InputError if it is corrupt or exceeds the expansion limit."""
    try:
        archive = zipfile.ZipFile(path)
    except (*_READ_ERRORS, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None
    check_expansion(path, sum(member.file_size for member in archive.infolist()))
    return archive


def find_paths(pattern: str | Path, notes: list[str] | None = None) -> list[Path]:
    """Return the sorted paths of the files that match `pattern`, which is a file name, a directory or a glob.

    A file that several links lead to is returned once. If hidden files are skipped, a note is appended to `notes`.
    """
    expanded_path, hidden_names = Path(pattern).expanduser(), []

    def is_excluded(path: Path) -> bool:
        if path.name.startswith(".") and not path.name.startswith(_METADATA_PREFIXES):
            hidden_names.append(path.name)
        return not _is_user_file(PurePath(path.name))

    roots = [expanded_path] if expanded_path.exists() else map(Path, glob.glob(str(expanded_path), recursive=True))  # noqa: PTH207
    paths = {path for root in roots for path in (walk_files(root, is_excluded) if root.is_dir() else [root])}
    paths_by_target: dict[str, Path] = {}
    for path in sorted(paths, key=lambda path: (path.is_symlink(), len(path.parts), path)):
        require(path.exists(), f"{path}: this symbolic link leads to no file")
        paths_by_target.setdefault(os.path.realpath(path), path)
    file_paths = paths_by_target.values()
    if hidden_names and notes is not None:
        notes.append(
            f"these hidden files or directories were not read: {format_truncated_list(sorted(set(hidden_names)))}"
        )
    require(
        file_paths,
        f"{pattern}: {'the directory contains no file' if expanded_path.exists() else 'no such file or directory'}",
    )
    for path in file_paths:
        register_input(path)
    return sorted(file_paths)


def find_files(pattern: str | Path, notes: list[str] | None = None) -> Iterator[File]:
    """Yield the files of `find_paths`, with each zip archive replaced by its members."""
    return expand_archives(find_paths(pattern, notes))


def expand_archives(file_paths: Iterable[Path]) -> Iterator[File]:
    """Yield a `File` for each of `file_paths`, with each zip archive replaced by its members."""
    for path in file_paths:
        if path.suffix.lower() == ".zip":
            archive = open_zip(path)
            names = (name for name in archive.namelist() if not name.endswith("/"))
            yield from (File(path, archive, name) for name in sorted(names) if _is_user_file(PurePath(name)))
        else:
            yield File(path)


def _is_user_file(path: PurePath) -> bool:
    """Return False for a hidden or metadata file, as created by file managers, editors and Parquet writers."""
    return not any(part.startswith((".", *_METADATA_PREFIXES)) for part in path.parts)
