"""Copy a user's ARPA file into the strict layout that KenLM reads.

Toolkits differ in what they write around the n-grams, and in their tabs, spaces and blank lines.
"""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from wsibench.toolkit import File, InputError, require

_COMPRESSIONS = {b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\xfd7zXZ": ".xz"}
_BYTE_ENCODING = "latin-1"
"""This encoding maps each byte to one character and back, so the words keep whatever encoding they have."""
_BYTE_ORDER_MARK = "\ufeff".encode().decode(_BYTE_ENCODING)
_COUNT_PATTERN = re.compile(r"ngram ?(\d+) ?= ?(\d+)")

Lines = Iterator[tuple[int, list[str]]]
"""The line number and the fields of each non-blank line."""


def write_standard_arpa(source: Path, target: Path) -> None:
    """Write the model in `source`, which may be compressed, to `target`. Raise `InputError` if it is malformed."""
    # `File` infers the compression from the suffix, so a file with the wrong suffix is read through a copy.
    suffix, name_suffix = _detect_compression(source), source.suffix.lower()
    is_misnamed = suffix != name_suffix if suffix else name_suffix in _COMPRESSIONS.values()
    input_path = target.with_name(f"copy{suffix}") if is_misnamed else source
    if is_misnamed:
        shutil.copyfile(source, input_path)
    try:
        with target.open("w", encoding=_BYTE_ENCODING, newline="\n") as stream:
            _copy_model(_iter_lines(File(input_path)), stream)
    except InputError as error:
        raise InputError(f"{source}: {str(error).removeprefix(str(input_path)).lstrip(':, ')}") from None
    if is_misnamed:
        input_path.unlink()


def _detect_compression(path: Path) -> str:
    """Return the suffix that matches the magic bytes of `path`, or "" if it is not compressed."""
    with path.open("rb") as stream:
        start = stream.read(8)
    return next((suffix for magic, suffix in _COMPRESSIONS.items() if start.startswith(magic)), "")


def _iter_lines(file: File) -> Lines:
    require(
        b"\0" not in next(file.iter_blocks(), b""),
        "it is neither an ARPA file in UTF-8 nor a KenLM binary. Unpack it, or save it as UTF-8",
    )
    for line_number, line in enumerate(file.iter_lines(_BYTE_ENCODING), 1):
        # Only tabs and spaces separate fields. Any other whitespace may be part of a word.
        fields = line.removeprefix(_BYTE_ORDER_MARK).replace("\t", " ").split(" ")
        if fields := list(filter(None, fields)):
            yield line_number, fields


def _copy_model(lines: Lines, stream: TextIO) -> None:
    _skip_preamble(lines)
    counts, heading = _read_counts(lines)
    stream.write("\\data\\\n")
    stream.writelines(f"ngram {n}={count}\n" for n, count in enumerate(counts, 1))
    for n, count in enumerate(counts, 1):
        require(heading == f"\\{n}-grams:", f"the heading \\{n}-grams: was expected instead of {heading[:40]}")
        stream.write(f"\n{heading}\n")
        ngram_count, heading = _copy_section(lines, stream, n, is_highest_order=n == len(counts))
        require(ngram_count == count, f"its header says ngram {n}={count}, but it contains {ngram_count} such n-grams")
    require(heading == "\\end\\", f"\\end\\ was expected instead of {heading[:40]}")
    stream.write("\n\\end\\\n")


def _skip_preamble(lines: Lines) -> None:
    for _, fields in lines:
        if fields == ["\\data\\"]:
            return
        # These look like ARPA files, but their numbers mean something else.
        require(
            fields[0] not in ("iARPA", "qARPA"),
            f"it is in IRSTLM's format {fields[0]}. Convert it to ARPA with compile-lm --text=yes",
        )
    raise InputError("it has no line \\data\\, so it is not an ARPA file")


def _read_counts(lines: Lines) -> tuple[list[int], str]:
    """Return the number of n-grams of each order, and the heading that follows."""
    counts: list[int] = []
    for line_number, fields in lines:
        text = " ".join(fields)
        if counts and text.startswith("\\"):
            return counts, text
        match = _COUNT_PATTERN.fullmatch(text)
        if not match or int(match[1]) != len(counts) + 1:
            raise InputError(f"line {line_number} should have the form ngram {len(counts) + 1}=COUNT")
        counts.append(int(match[2]))
    raise InputError("it is truncated in its header")


def _copy_section(lines: Lines, stream: TextIO, n: int, *, is_highest_order: bool) -> tuple[int, str]:
    """Copy the n-grams of one order. Return their number, and the heading that follows."""
    for ngram_count, (line_number, fields) in enumerate(lines):
        if fields[0].startswith("\\"):
            return ngram_count, " ".join(fields)
        probability, words, backoff = fields[0], fields[1 : n + 1], fields[n + 1 :]
        if len(words) < n or len(backoff) > 1 or not all(map(_is_number, [probability, *backoff])):
            if next(lines, None) is None:
                break
            raise InputError(
                f"line {line_number} should contain a log probability, a {n}-gram and at most one back-off weight"
            )
        # Nothing backs off from the highest order, and KenLM rejects a weight there.
        line_end = f"\t{backoff[0]}\n" if backoff and not is_highest_order else "\n"
        stream.write(f"{probability}\t{' '.join(words)}{line_end}")
    raise InputError(f"it is truncated in its {n}-grams")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
