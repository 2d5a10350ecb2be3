"""Read a directory in the CoarseWSD-20 layout."""

from collections.abc import Sequence

from wsibench.datasets.dataset import Dataset
from wsibench.errors import make_unknown_choice_error, require
from wsibench.io.diagnostics import ParseErrorCollector
from wsibench.io.files import File

_DATA_SUFFIX, _GOLD_SUFFIX = ".data.txt", ".gold.txt"


def is_coarsewsd(files: Sequence[File]) -> bool:
    """Return whether the files have the CoarseWSD-20 layout."""
    return any(file.uncompressed_path.name.endswith(_DATA_SUFFIX) for file in files)


def read_coarsewsd(files: Sequence[File], dataset: Dataset, split: str, encoding: str = "utf-8") -> None:
    """Add one split to the dataset.

    Each line of `WORD/SPLIT.data.txt` contains the index of the target token, then the tokens. The same line of
    `WORD/SPLIT.gold.txt` contains the label.
    """
    by_path = {file.uncompressed_path: file for file in files}
    splits = {path.name.removesuffix(_DATA_SUFFIX) for path in by_path if path.name.endswith(_DATA_SUFFIX)}
    if split not in splits:
        raise make_unknown_choice_error("split", split, splits)
    dataset.pos = "n"
    for path, file in by_path.items():
        if path.name != split + _DATA_SUFFIX:
            continue
        lines, gold_file = _read_lines(file, encoding), by_path.get(path.with_name(split + _GOLD_SUFFIX))
        labels = _read_lines(gold_file, encoding) if gold_file else [""] * len(lines)
        require(len(labels) == len(lines), f"{file}: has {len(lines)} lines, but {gold_file} has {len(labels)} labels")
        word, line_errors = path.parent.name or file.path.absolute().parent.name, ParseErrorCollector(str(file))
        for line_number, (line, label) in enumerate(zip(lines, labels, strict=True), 1):
            index, *tokens = line.split() or [""]
            with line_errors.catch_errors(line_number):
                require(index.isdecimal() and int(index) < len(tokens), "expected the index of one of its tokens")
                start = sum(len(token) + 1 for token in tokens[: int(index)])
                span = start, start + len(tokens[int(index)])
                dataset.add(
                    word,
                    " ".join(tokens),
                    label.strip(),
                    id=line_number,
                    span=span,
                    where=line_errors.format_location(line_number),
                )
        dataset.notes += line_errors.tolerate_single_error(len(lines) - len(line_errors.causes))


def _read_lines(file: File, encoding: str) -> list[str]:
    lines = list(file.iter_lines(encoding, "dataset.encoding"))
    while lines and not lines[-1].strip():
        lines.pop()
    return lines
