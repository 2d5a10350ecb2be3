"""Stream the records of a CSV, TSV, JSON Lines, JSON list, xlsx or Parquet file. Datasets and corpora share this."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, Protocol

lazy import openpyxl
lazy import pyarrow
lazy import pyarrow.parquet
lazy from pyarrow import types

from wsibench.errors import InputError, format_truncated_list, require
from wsibench.io import limits
from wsibench.io.diagnostics import pluralize
from wsibench.io.files import File, check_expansion, open_zip

Records = Iterator[tuple[int, dict[str, Any]]]
"""The number of each line or row, with its values by normalised column name."""

_HEADER_SEARCH_LINES = 30
_MAX_COLUMN_NAME_LENGTH = 200
_PARQUET_BATCH_SIZE = 256
_QUOTED_CELLS = re.compile(r'(?:(?:"(?:[^"\t]++|"")*+"|[^"\t\n]*+)[\t\n])*+')
_QUOTED_CELLS_WITH_TABS = re.compile(r'(?:(?:"(?:[^"]++|"")*+"|(?!")[^\t\n]*+)[\t\n])*+')
_UNTERMINATED_CELL = re.compile(r'(?:"(?:[^"]++|"")*+)?')
_REQUIRES_QUOTING = re.compile(r'(?:^|\t)"[^"\t]*?(?:""|[,\n])', re.MULTILINE)


class MissingHeaderError(InputError):
    """No line of a file names the required columns. `candidates` has the names in each line that was tried."""

    def __init__(self, message: str, candidates: Sequence[Sequence[str]]) -> None:
        super().__init__(message)
        self.candidates = candidates


class JsonNumber(str):
    """The literal text of a number in JSON. It is not converted, because the sense 1.10 is not the sense 1.1."""


_JSON_DECODER = json.JSONDecoder(parse_int=JsonNumber, parse_float=JsonNumber)


class LineErrors(Protocol):
    """Collects the malformed lines of a file."""

    def add(self, line_number: int, cause: str) -> None: ...

    def build_error(self) -> InputError: ...


@lru_cache(maxsize=1024)
def normalize_column_name(text: str) -> str:
    """Normalise a column name for comparison: `Left Context` becomes `left_context`."""
    return "_".join(unicodedata.normalize("NFC", text).lower().split())


def is_export_header(names: Collection[str]) -> bool:
    """Return whether `names` are the columns of an occurrence table that wsibench exported."""
    return all(name in names for name in ("weight", "word", "sense", "context", "start", "end"))


def parse_column_names(source: object, names: Sequence[str], is_header: Callable[[list[str]], bool]) -> list[str]:
    """Return the normalised `names` of a table with a schema. Raise InputError for a missing or duplicate column."""
    header = _normalize_names(names)
    if not is_header(header):
        raise MissingHeaderError(f"{source}: its columns are {format_truncated_list(names, 12) or 'none'}", [header])
    _check_unique_names(header, str(source))
    return header


def _check_unique_names(header: list[str], location: str) -> None:
    duplicates = format_truncated_list(sorted({name for name in header if name and header.count(name) > 1}))
    require(not duplicates, f"{location}: two columns are named {duplicates}")


def find_header(lines: Iterable[str], is_header: Callable[[list[str]], bool]) -> tuple[int, str, list[str]] | None:
    """Return the index, the delimiter and the column names of the first line that `is_header` accepts, if any."""
    return next((header for header in _iter_header_candidates(lines) if is_header(header[2])), None)


def _iter_header_candidates(lines: Iterable[str]) -> Iterator[tuple[int, str, list[str]]]:
    csv.field_size_limit(limits.MAX_LINE_LENGTH)
    for index, line in enumerate(islice(lines, _HEADER_SEARCH_LINES)):
        for delimiter in "\t,;|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            yield index, delimiter, _normalize_names(cells)


@dataclass
class RecordReader:
    """Reads the records of one file. Malformed lines are added to `line_errors`."""

    file: File
    is_header: Callable[[Collection[str]], bool]
    """Returns whether a line is the header, given its normalised cells. Any lines above the header are skipped."""
    line_errors: LineErrors

    def read_delimited(self, lines: Iterable[str], *, quotes: bool = True, sample_size: int | None = None) -> Records:
        """Yield the non-empty rows of CSV or TSV.

        Parameters
        ----------
        lines : iterable of str
            The lines of the file.
        quotes : bool
            If False, a tab-separated file is unquoted unless its header is quoted.
        sample_size : int, optional
            The number of characters from which the quoting of a tab-separated file is detected. The default is all.
        """
        remaining_lines = iter(lines)
        head = _read_sample(remaining_lines, sample_size)
        if not (match := find_header(head, self.is_header)):
            first_line = next(filter(str.strip, head), "").lstrip()
            candidates = [names for *_, names in _iter_header_candidates(head)]
            raise MissingHeaderError(f"{self.file}: the file starts with {first_line[:80]!r}", candidates)
        header_index, delimiter, header = match
        is_quoted = delimiter != "\t" or _is_quoted_tsv(head[header_index:], header, quotes, sample_size is None)
        reader = csv.reader(
            (f"{line}\n" for line in chain(head[header_index + 1 :], remaining_lines)),
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
            skipinitialspace=f"{delimiter} " in head[header_index],
            strict=True,
        )
        self._check_header(header, header_index + 1)
        column_count = max(index + 1 for index, name in enumerate(header) if name)
        for line_number, cells in self._iter_csv_rows(reader, header_index + 1):
            if not _is_data_row(cells, header):
                continue
            # Cells past the last named column indicate a separator inside the text.
            if len(cells) < column_count or any(map(str.strip, cells[len(header) :])):
                counts = f"{pluralize(len(cells), 'cell')} under {pluralize(column_count, 'column')}"
                cause = "a missing cell, or a separator, quotation mark or line break inside the text"
                self.line_errors.add(line_number, f"{counts} (look for {cause})")
            else:
                yield line_number, dict(zip(header, cells + [""] * len(header), strict=False))

    def _iter_csv_rows(self, reader: Any, header_line_number: int) -> Iterator[tuple[int, list[str]]]:
        has_lost_rows = False
        while True:
            line_number = header_line_number + reader.line_num + 1
            try:
                cells = next(reader)
            except StopIteration:
                break
            except csv.Error as error:
                self.line_errors.add(line_number, f"a quotation mark is not closed or doubled ({error})")
                has_lost_rows |= header_line_number + reader.line_num > line_number
            else:
                yield line_number, cells
        if has_lost_rows:
            raise self.line_errors.build_error()

    def _check_header(self, header: list[str], line_number: int) -> None:
        _check_unique_names(header, f"{self.file}, line {line_number}")

    def read_json_lines(self, lines: Iterable[str]) -> Records:
        """Yield the object on each line."""
        return self._read_json_objects(
            (number, _parse_json(line)) for number, line in enumerate(lines, 1) if line.strip()
        )

    def read_json_list(self, lines: Iterable[str]) -> Records:
        """Yield the objects of one list. The whole file is read at once."""
        values = _parse_json("\n".join(lines))
        require(isinstance(values, list), f"{self.file}: not a JSON list of objects, nor one object on each line")
        return self._read_json_objects(enumerate(values, 1))

    def _read_json_objects(self, values: Iterable[tuple[int, Any]]) -> Records:
        for line_number, value in values:
            if isinstance(value, dict):
                yield line_number, dict(zip(map(normalize_column_name, value), value.values(), strict=True))
            else:
                self.line_errors.add(line_number, "expected one JSON object on each line, or one list of objects")

    def read_worksheet(self, sheet_name: str | None, format_value: Callable[[object], str]) -> Records:
        """Yield the non-empty rows of `sheet_name`, or of the only sheet with a header, formatted as text."""
        file = self.file
        require(not file.archive, f"{file}: extract the workbook from the archive")
        open_zip(file.path).close()
        try:
            workbook = openpyxl.load_workbook(io.BytesIO(file.read()), read_only=True, data_only=True)
            sheets = {}
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # Some writers store wrong dimensions, which would truncate rows.
                sheets[sheet.title] = [list(map(format_value, row)) for row in sheet.iter_rows(values_only=True)]
        except Exception as error:  # openpyxl propagates any exception from its parsers.
            raise InputError(f"{file}: not a readable workbook: {error}") from None
        candidates = [
            (title, index, _normalize_names(cells))
            for title, rows in sheets.items()
            for index, cells in enumerate(rows[:_HEADER_SEARCH_LINES])
            if sheet_name in (None, title)
        ]
        headers = [candidate for candidate in candidates if self.is_header(candidate[2])]
        if not headers:
            message = f"{file}: the sheets that were searched are {sheet_name or format_truncated_list(sheets)}"
            raise MissingHeaderError(message, [names for *_, names in candidates])
        titles = list(dict.fromkeys(title for title, *_ in headers))
        require(
            len(titles) == 1,
            f"{file}: the sheets {format_truncated_list(titles)} all contain instances; set dataset.sheet",
        )
        title, header_index, header = headers[0]
        self._check_header(header, header_index + 1)
        for row_number, cells in enumerate(sheets[title][header_index + 1 :], header_index + 2):
            if _is_data_row(cells, header):
                yield row_number, dict(zip(header, cells + [""] * len(header), strict=False))

    def read_parquet(self, should_read: Callable[[str, bool], bool]) -> Records:
        """Yield the rows. `should_read` selects a column by its name, and by whether it has a scalar type."""
        file = self.file
        # Parquet needs random access, which a pipe, a member of a zip archive and a compressed file do not support.
        needs_buffering = file.member or file.path.suffix.lower() != file.suffix or not file.path.is_file()
        try:
            with (
                io.BytesIO(file.read()) if needs_buffering else file.path.open("rb") as stream,
                pyarrow.parquet.ParquetFile(stream, buffer_size=2**20, pre_buffer=False) as table,
            ):
                yield from self._read_parquet_batches(table, should_read)
        except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{file}: not a readable Parquet table, so fetch or save it again: {cause}") from None

    def _read_parquet_batches(self, table: Any, should_read: Callable[[str, bool], bool]) -> Records:
        file, schema = self.file, table.schema_arrow
        header = parse_column_names(file, schema.names, self.is_header)
        names = {column.name: name for column, name in zip(schema, header, strict=True)}
        selected = [column.name for column in schema if should_read(names[column.name], _is_scalar_type(column.type))]
        row_groups = map(table.metadata.row_group, range(table.num_row_groups))
        check_expansion(file.path, sum(group.total_byte_size for group in row_groups))
        row_count = byte_count = 0
        for batch in table.iter_batches(_PARQUET_BATCH_SIZE, columns=selected, use_threads=False):
            byte_count += batch.nbytes  # The metadata counts a dictionary-encoded value only once.
            check_expansion(file.path, byte_count)
            for record in batch.to_pylist():
                row_count += 1
                yield row_count, {name: record.get(column) for column, name in names.items()}
            if file.on_progress:
                file.on_progress(row_count / table.metadata.num_rows)


def _read_sample(lines: Iterator[str], sample_size: int | None) -> list[str]:
    """Consume lines until they contain `sample_size` characters, or all of them if it is None."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line) + 1
        if sample_size is not None and size > sample_size:
            break
    return sample


def _is_quoted_tsv(lines: list[str], header: list[str], quotes: bool, is_complete: bool) -> bool:
    """Return whether `lines` are quoted: spreadsheets quote tab-separated cells, and most corpora do not."""
    text = "\n".join([*lines, ""])

    def is_valid(cells_pattern: re.Pattern[str]) -> bool:
        end = match.end() if (match := cells_pattern.match(text)) else 0
        return end == len(text) or (not is_complete and bool(_UNTERMINATED_CELL.fullmatch(text, end)))

    if (is_export_header(header) or len(header) == 1) and is_valid(_QUOTED_CELLS_WITH_TABS):
        return True
    return bool(text.startswith('"') or (quotes and _REQUIRES_QUOTING.search(text))) and is_valid(_QUOTED_CELLS)


def _is_data_row(cells: list[str], header: list[str]) -> bool:
    """Return False for an empty row, and for the repeated `header` of concatenated files."""
    return any(map(str.strip, cells)) and (
        max(map(len, cells)) > _MAX_COLUMN_NAME_LENGTH
        or normalize_column_name(cells[0]) != header[0]
        or _normalize_names(cells) != header
    )


def _normalize_names(cells: Iterable[str]) -> list[str]:
    return [normalize_column_name(cell[:_MAX_COLUMN_NAME_LENGTH]) for cell in cells]


def _is_scalar_type(arrow_type: Any) -> bool:
    """Return whether an Arrow type is text, a number, a boolean or a date."""
    arrow_type = arrow_type.value_type if types.is_dictionary(arrow_type) else arrow_type
    predicates = (types.is_string, types.is_large_string, types.is_integer, types.is_floating, types.is_boolean)
    return any(predicate(arrow_type) for predicate in (*predicates, types.is_date))


def _parse_json(text: str) -> Any:
    """Return the value, or None if `text` is not JSON."""
    try:
        return _JSON_DECODER.decode(text)
    except ValueError, RecursionError:
        return None
