"""Find the submitted key files, and name each after its file or directory."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from wsibench.errors import InputError, require
from wsibench.io import files
from wsibench.io.files import File

_DOCUMENT_PREFIXES = ("readme", "license", "licence", "metadata", "description")
_DOCUMENT_SUFFIXES = (".pdf", ".md", ".doc", ".docx", ".odt", ".rtf", ".tex", ".bib", ".py", ".sh", ".log")
_STRIPPED_SUFFIXES = (*files.DECOMPRESSORS, ".zip", ".key", ".txt", ".tsv", ".csv", ".out")
"""Suffixes to strip from a name. Any other suffix may distinguish two runs, as in `run.1` and `run.2`."""

log = logging.getLogger("wsibench")


def find_submissions(input_paths: Sequence[Path], gold: Path, *, expand_archives: bool = True) -> dict[str, File]:
    """Return the key files in `input_paths` (files, directories or zip archives), by submission name.

    Without `expand_archives`, an archive is one submission.
    """
    input_paths = list(dict.fromkeys(Path(os.path.abspath(path)) for path in input_paths))  # noqa: PTH100  # Preserves symlink names.
    file_by_path: dict[PurePath, File] = {}
    relative_paths: dict[PurePath, PurePath] = {}
    for path in input_paths:
        require(path.is_file() or path.is_dir(), f"{path}: no such file or directory")
        for file in _iter_key_files(path, gold, expand_archives):
            full_path = PurePath(str(file))
            file_by_path[full_path] = file
            is_common_root = len(input_paths) == 1 and full_path != path
            relative_paths[full_path] = full_path.relative_to(path if is_common_root else path.parent)
    require(file_by_path, f"there is no key to score in {', '.join(map(str, input_paths))}")
    names = _derive_names(list(relative_paths.values()))
    if len(set(names)) < len(names):  # As with */answer.txt, only the parent directories distinguish the files.
        names = _derive_names(
            [full_path.relative_to(os.path.commonpath(list(file_by_path))) for full_path in file_by_path]
        )
    return dict(zip(names, file_by_path.values(), strict=True))


def _iter_key_files(input_path: Path, gold: Path, expand_archives: bool) -> Iterator[File]:
    for file in _iter_files(input_path, expand_archives):
        if file.path.samefile(gold):
            log.warning("%s is skipped, since it is the gold key", file)
        elif _is_document(file):
            log.warning("%s is skipped, since its name is not that of a key", file)
        else:
            yield file


def _is_document(file: File) -> bool:
    has_document_prefix = file.suffix != ".key" and file.uncompressed_path.name.lower().startswith(_DOCUMENT_PREFIXES)
    return has_document_prefix or file.suffix in _DOCUMENT_SUFFIXES


def _iter_files(input_path: Path, expand_archives: bool) -> Iterator[File]:
    try:
        paths = files.find_paths(input_path)
    except InputError as error:  # One team's empty directory must not abort the search.
        log.warning("%s", error)
        return
    for directory in sorted(input_path.glob("[!._]*/")):
        if not any(path.is_relative_to(directory) for path in paths):
            log.warning("%s is skipped, since no file was found in it", directory)
    for path in paths:
        try:
            members = list(files.expand_archives([path])) if expand_archives else []
        except InputError:
            members = []
        # A corrupt or empty archive is yielded as a file, and is rejected in its own report.
        yield from members or [File(path)]


def _derive_names(relative_paths: Sequence[PurePath]) -> list[str]:
    """Return a name for each relative path: its first component, plus the components that disambiguate it."""
    name_parts = []
    for path in relative_paths:
        common_path = os.path.commonpath([other for other in relative_paths if other.parts[0] == path.parts[0]])
        name_parts.append([path.parts[0], *path.relative_to(common_path).parts])
    short_names = ["/".join(map(_strip_suffixes, parts)) for parts in name_parts]
    return [
        name if short_names.count(name) == 1 else "/".join(parts)
        for name, parts in zip(short_names, name_parts, strict=True)
    ]


def _strip_suffixes(name: str) -> str:
    while PurePath(name).suffix.lower() in _STRIPPED_SUFFIXES:
        name = PurePath(name).stem
    return name
