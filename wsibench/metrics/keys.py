"""Read and write SemEval key files, in which a line is `word instance label[/weight] ...`."""

import math
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from wsibench.io.atomic import write_atomic
from wsibench.io.diagnostics import ParseErrorCollector, WarningCounter
from wsibench.io.files import File

Weights = dict[str, float]
"""The weight of each label of one instance. It is empty if the instance has no label."""
Key = dict[str, dict[str, Weights]]
"""Labels by word, and then by instance id. The weights are kept as written, and the scorer rescales them."""

_SPACES = [chr(code) for code in range(0x3001) if chr(code).isspace()]
_ESCAPES = {char: "".join(f"%{byte:02X}" for byte in char.encode()) for char in [*_SPACES, *"/!%\0\ufeff"]}
_CHARACTER_BY_ESCAPE = {escape: char for char, escape in _ESCAPES.items()}
# Only the sequences in `_ESCAPES` are decoded, so WordNet's `add%2:30:00::` needs no escaping.
_ESCAPED = re.compile("|".join(_CHARACTER_BY_ESCAPE))
_UNSAFE = re.compile(rf"[\s/\0\ufeff]|!(?=!)|(?={_ESCAPED.pattern})%")
_DECIMAL = re.compile(r"\d*[.,]\d+(?:[eE][-+]?\d+)?|\d+[eE]-\d+")
_NUMBER = re.compile(rf"\d+|{_DECIMAL.pattern}")
_MISJOINED_WEIGHT = re.compile(r"([^/]+)[:=,;|]([01]\.\d+(?:[eE]-\d+)?)")


class KeyFromFile(dict[str, dict[str, Weights]]):
    """A key that records the line number of each instance, for use in messages."""

    def __init__(self, path: str = "") -> None:
        super().__init__()
        self.path = path
        self.line_numbers: dict[str, dict[str, int]] = {}
        self.notes: list[str] = []


def format_instance_location(key: Key, word: str, id: str) -> str:
    """Return the file and line of an instance, or an empty string if `key` was not read from a file."""
    if isinstance(key, KeyFromFile) and (line := key.line_numbers.get(word, {}).get(id)):
        return f"{key.path}, line {line}"
    return ""


def escape_key_field(text: str) -> str:
    """Return a word, id or label as it is written in a key, with spaces and slashes escaped as in a URL."""
    return text if text.isalnum() else _UNSAFE.sub(lambda match: _ESCAPES[match[0]], text)


def unescape_key_field(text: str) -> str:
    """Invert `escape_key_field`."""
    return _ESCAPED.sub(lambda match: _CHARACTER_BY_ESCAPE[match[0]], text) if "%" in text else text


def parse_labels(fields: list[str]) -> Weights:
    """Parse `label[/weight] ...` fields. Return {} if all weights are 0. Raise ValueError if a field is invalid."""
    weights: Weights = {}
    is_weighted = True
    for field in fields:
        label, slash, weight_text = field.rpartition("/")
        if not slash:
            is_weighted, label, weight_text = False, field, "1"
        try:
            weight = float(weight_text)
        except ValueError:
            raise ValueError(f"the weight in {field!r} is not a number (write a slash as %2F)") from None
        if not 0 <= weight < math.inf:
            raise ValueError(f"the weight in {field!r} is negative or not finite")
        if not label:
            raise ValueError(f"{field!r} has a weight but no label")
        weights[unescape_key_field(label) if "%" in label else label] = weight
    if not is_weighted:
        _check_weight_separators(fields)
        return dict.fromkeys(weights, 1.0)
    return weights if any(weights.values()) else {}


def _check_weight_separators(fields: list[str]) -> None:
    """Raise ValueError if `fields` look like labels and decimal weights that are not joined by a slash."""
    labels, weights = fields[::2], fields[1::2]
    if len(fields) > 1 and len(labels) == len(weights) and all(map(_NUMBER.fullmatch, weights)):
        # `1.1 1.2` can be two labels, and `P` and `U` are Senseval's flags.
        has_label = not all(_DECIMAL.fullmatch(label) or label in ("P", "U") for label in labels)
        if has_label and any(map(_DECIMAL.fullmatch, weights)):
            raise _make_separator_error(labels[0], weights[0])
    for field in fields:
        if not field.isalnum() and (match := _MISJOINED_WEIGHT.fullmatch(field)):
            raise _make_separator_error(match[1], match[2])


def _make_separator_error(label: str, weight: str) -> ValueError:
    return ValueError(
        f"{weight} looks like a weight. Write {label}/{weight.replace(',', '.')}, or add /1 to each label if it is none"
    )


def _is_label_and_count(fields: list[str]) -> bool:
    """Return whether `fields` alternate between non-numeric labels and numbers, as in `c0 12 c1 3`."""
    return len(fields) % 2 == 0 and all(
        "/" not in label and not _NUMBER.fullmatch(label) and _NUMBER.fullmatch(count)
        for label, count in zip(fields[::2], fields[1::2], strict=True)
    )


def iter_key_lines(file: File, encoding: str, option: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the fields of each line of a key file, skipping blank lines and comments."""
    for line_number, line in enumerate(file.iter_lines(encoding, option), 1):
        if fields := unicodedata.normalize("NFC", line).partition("!!")[0].split():
            yield line_number, fields


def read_key(path: str | Path | File, encoding: str = "utf-8", *, option: str = "encoding") -> Key:
    """Read a key file, plain or compressed.

    Parameters
    ----------
    path : str, Path or File
        The file. Each line is `word instance label[/weight] ...`.
    encoding : str
        The encoding of the file.
    option : str
        The option by which the user sets the encoding. An error message names it.

    Returns
    -------
    dict
        The weight of each label, by word and then by instance id. It is empty for an instance whose line has no
        label, or only weights of zero.

    Raises
    ------
    InputError
        If any line cannot be read. The message names all such lines.
    """
    file = path if isinstance(path, File) else File(Path(path).expanduser())
    key, parse_errors, warning_counter = KeyFromFile(str(file)), ParseErrorCollector(str(file)), WarningCounter("line")
    count_line: tuple[int, list[str]] | None = None
    has_only_counts = True
    for line_number, fields in iter_key_lines(file, encoding, option):
        if has_only_counts and fields[2:]:
            has_only_counts, count_line = _is_label_and_count(fields[2:]), count_line or (line_number, fields[2:4])
        try:
            if len(fields) < 2:
                raise ValueError("expected `word instance label[/weight] ...`, separated by spaces")
            word, id, weights = unescape_key_field(fields[0]), unescape_key_field(fields[1]), parse_labels(fields[2:])
            # An exact duplicate is unambiguous, and two published SemEval-2013 keys have some.
            if key.setdefault(word, {}).setdefault(id, weights) != weights:
                raise ValueError(f"instance {fields[1]!r} of {fields[0]!r} is listed twice, with other labels")
        except ValueError as error:
            parse_errors.add(line_number, error)
            continue
        key.line_numbers.setdefault(word, {}).setdefault(id, line_number)
        if fields[2:] and not weights:
            warning_counter.add(
                "had only weights of zero, which counts as no prediction", f"{file}, line {line_number}"
            )
    # On one line, `c0 1` can be two labels. If every line has this form, the numbers are weights.
    if has_only_counts and count_line:
        parse_errors.add(count_line[0], _make_separator_error(*count_line[1]))
    parse_errors.raise_if_errors()
    key.notes = warning_counter.format_notes()
    return key


def format_labels(weights: Weights) -> str:
    """Return one instance's labels as a key writes them: `label/weight ...`."""
    return " ".join(_format_fields(weights, {label: escape_key_field(label) for label in weights}))


def _format_fields(weights: Weights, escaped_labels: dict[str, str]) -> list[str]:
    return [f"{escaped_labels[label]}/{float(weight)!r}".removesuffix(".0") for label, weight in weights.items()]


def format_key(key: Key) -> str:
    """Return the text of a key file."""
    lines = []
    for word, instances in key.items():
        escaped_word = escape_key_field(word)
        escaped_labels = {label: escape_key_field(label) for label in set().union(*instances.values())}
        for instance, weights in instances.items():
            lines.append(
                " ".join([escaped_word, escape_key_field(instance), *_format_fields(weights, escaped_labels)]) + "\n"
            )
    return "".join(lines)


def write_key(key: Key, path: str | Path) -> None:
    """Write a key file in UTF-8. If writing fails, an existing file at `path` is left unchanged.

    Parameters
    ----------
    key : dict
        The weight of each label, by word and then by instance id.
    path : str or Path
        The file to write.
    """
    write_atomic(Path(path).expanduser(), format_key(key).encode())


def has_graded_labels(key: Key) -> bool:
    """Return whether any instance has several labels."""
    return any(len(weights) > 1 for by_id in key.values() for weights in by_id.values())


def get_top_label(weights: Weights) -> str:
    """Return the highest-weighted label. On a tie, return the smallest label in code-point order."""
    return min(weights, key=lambda label: (-weights[label], label))
