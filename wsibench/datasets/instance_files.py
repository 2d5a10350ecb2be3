"""Files in which another program gives a vector for each instance, or a score for each pair of instances."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from wsibench.compute.arrays import Array
from wsibench.datasets.tables.cells import format_cell_value
from wsibench.datasets.tables.text_rows import RowReader
from wsibench.datasets.values import normalize_nfc
from wsibench.errors import InputError, format_truncated_list, require
from wsibench.io.diagnostics import ParseErrorCollector
from wsibench.io.files import File
from wsibench.io.spreadsheets import unescape_cell
from wsibench.io.table_reader import MissingHeaderError
from wsibench.io.vector_files import read_vector_file
from wsibench.metrics.matching import WordNameIndex

_PAIR_COLUMNS = ("word", "id1", "id2", "score")


def _normalize_cell(value: object) -> str:
    """An export in CSV prefixes an apostrophe to an ID such as `007`, which another program may pass on."""
    return normalize_nfc(unescape_cell(format_cell_value(value).strip()))


class _WordLookup:
    """Finds a dataset's word among the `words` of the file at `path`, which may spell it as `bank` or `bank-n`."""

    def __init__(self, path: Path, words: Iterable[str]) -> None:
        self._path, self._words = path, list(words)
        self._index = WordNameIndex(self._words)

    def find(self, word: str) -> str:
        matches = self._index.find(_normalize_cell(word))
        require(matches, f"{self._path}: has no word {word!r}; its words are {format_truncated_list(self._words)}")
        require(len(matches) == 1, f"{self._path}: the word {word!r} could be {' or '.join(matches)}")
        return matches[0]


class VectorFile:
    """The vectors in a file, by word and instance ID. Raises `InputError` for a repeated ID, NaN or a wrong shape.

    Parameters
    ----------
    path : Path
        An npz archive with the arrays `ids`, `words` and `vectors`, or a Parquet table with the columns `id`, `word`
        and `vector`.
    """

    def __init__(self, path: Path) -> None:
        self._path = path = path.expanduser()
        words, ids, self._vectors = read_vector_file(path)
        self._rows: defaultdict[str, dict[str, int]] = defaultdict(dict)
        is_finite = np.isfinite(self._vectors).all(1).tolist()
        for row, (word, id) in enumerate(zip(map(_normalize_cell, words), map(_normalize_cell, ids), strict=True)):
            if (first_row := self._rows[word].setdefault(id, row)) != row:
                raise InputError(f"{path}: word {word!r}, id {id!r} is repeated, at the indices {first_row} and {row}")
            if not is_finite[row]:
                raise InputError(f"{path}: the vector of word {word!r}, id {id!r} contains NaN or infinity")
        self._words = _WordLookup(path, self._rows)

    @property
    def dimension_count(self) -> int:
        """The length of each vector."""
        return int(self._vectors.shape[1])

    def get_vectors(self, word: str, ids: Sequence[str]) -> Array:
        """Return the vector of each of `ids`. Raise `InputError` if one is missing."""
        rows, ids = self._rows[self._words.find(word)], list(map(_normalize_cell, ids))
        if missing_ids := [id for id in ids if id not in rows]:
            raise InputError(
                f"{self._path}: has no vector for word {word!r}, id {min(missing_ids)!r} ({len(missing_ids):,} of its "
                f"{len(ids):,} instances have none; the file has IDs such as {next(iter(rows))!r})"
            )
        return self._vectors[[rows[id] for id in ids]]


class PairScoreFile:
    """The similarities in a file, by word and pair of instance IDs. Raises `InputError` for a repeated pair or NaN.

    Parameters
    ----------
    path : Path
        A table with the columns `word`, `id1`, `id2` and `score`, in any format that a dataset can have.
    encoding : str
        The encoding of a text file.
    """

    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        self._path = path = path.expanduser()
        self._scores: defaultdict[str, dict[tuple[str, str], float]] = defaultdict(dict)
        errors = ParseErrorCollector(str(path))
        reader = RowReader(
            File(path), set(_PAIR_COLUMNS).issubset, errors, encoding, None, True, _PAIR_COLUMNS, "inducer.encoding"
        )
        try:
            for line_number, row in reader:
                word, first_id, second_id, text = (_normalize_cell(row.get(name, "")) for name in _PAIR_COLUMNS)
                score, pair = _parse_score(text), (first_id, second_id)
                if not (word and first_id and second_id):
                    errors.add(line_number, "the word or an ID is empty")
                elif not math.isfinite(score):
                    errors.add(line_number, f"the score of word {word!r}, IDs {pair} is {text!r}, not a finite number")
                elif pair in self._scores[word]:
                    errors.add(line_number, f"word {word!r}, IDs {pair} are repeated")
                errors.raise_if_errors()
                self._scores[word][pair] = score
        except MissingHeaderError as error:
            raise InputError(f"{error}, and no line names the columns word, id1, id2 and score") from None
        errors.raise_if_errors()
        require(self._scores, f"{path}: has no pairs")
        self._max_score = max(1, *(max(scores.values()) for scores in self._scores.values()))
        self._words = _WordLookup(path, self._scores)

    def get_distances(self, word: str, ids: Sequence[str]) -> Array:
        """Return the matrix of distances between `ids`, with NaN for a pair that has no score.

        A distance is 1 minus the score, or the file's highest score minus it if that is above 1. The two orders of a
        pair are averaged. Raise `InputError` if an instance is in no pair.
        """
        if len(ids) == 1:
            return np.zeros((1, 1))
        indices = {_normalize_cell(id): index for index, id in enumerate(ids)}
        sums, counts, paired_ids = np.zeros((len(ids), len(ids))), np.zeros((len(ids), len(ids))), set[str]()
        for (first_id, second_id), score in self._scores[self._words.find(word)].items():
            paired_ids.update((first_id, second_id))
            if first_id in indices and second_id in indices:
                cell = indices[first_id], indices[second_id]
                sums[cell], counts[cell] = score, 1
        if missing_ids := indices.keys() - paired_ids:
            raise InputError(f"{self._path}: has no score for word {word!r}, id {min(missing_ids)!r}")
        counts += counts.T
        return np.asarray(self._max_score - (sums + sums.T) / np.where(counts, counts, np.nan))


def _parse_score(text: str) -> float:
    """Return the number in `text`, which may have a decimal comma, or NaN."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
