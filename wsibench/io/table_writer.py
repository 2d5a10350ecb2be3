"""Write a table in batches, as CSV, TSV, xlsx, JSON Lines or Parquet.

An export has one row for each occurrence, and the columns of `OCCURRENCE_COLUMNS`:

id            The ID of the occurrence, which is unique within its word.
word          The word, such as `bank.n`.
sense         The highest-weighted sense. It is empty if no sense was predicted.
weight        That sense's fraction of the occurrence's total weight, rounded to `WEIGHT_DECIMALS`.
context       The original text.
start, end    The span of the target, so that `context[start:end]` is the target. These are two numbers, because
              a spreadsheet would read `4:12` as a time.
file, line    The source location of the occurrence.
group         Its period or sub-corpus, if it has one.

Other columns may be added. `dataset=file` reads such a file back, with `sense` as the gold label.
"""

import codecs
import errno
import io
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

lazy import msgspec
lazy import openpyxl
lazy import pyarrow
lazy import pyarrow.compute as compute
lazy import pyarrow.csv
lazy import pyarrow.parquet
lazy from lxml.etree import SerialisationError
lazy from openpyxl.cell import WriteOnlyCell

from wsibench.errors import InputError, require
from wsibench.io.outputs import open_output
from wsibench.io.spreadsheets import ESCAPED_PATTERN, NEEDS_ESCAPE_PATTERN

OCCURRENCE_COLUMNS = ("id", "word", "sense", "weight", "context", "start", "end", "file", "line", "group")
WEIGHT_DECIMALS = 4
MAX_XLSX_ROWS = 2**20 - 1
"""The maximum number of rows in a worksheet, excluding the header."""
MAX_XLSX_CELL_LENGTH = 32_767

Batch = Mapping[str, Sequence[Any]]
"""The values of a batch of rows, by column. None is an empty cell."""
_WriteFunction = Callable[[Any], object]
"""Writes one Arrow table."""

_NUMERIC_COLUMN_TYPES: dict[str, type] = {"weight": float, "start": int, "end": int, "line": int}
_OTHER_FORMATS_ADVICE = "Write .csv, .jsonl or .parquet instead"
# XML cannot contain most control characters, so Excel writes them as `_x000C_`. Text of that form is escaped too.
_XLSX_ESCAPE_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_table_path(path: str | Path, row_count: int = 0) -> None:
    """Raise InputError unless `open_table` can write `path`. Call it before any expensive computation.

    Parameters
    ----------
    path : str or Path
        The output path. Its extension selects the format.
    row_count : int, optional
        The number of rows, if it is known. It is checked against the row limit of xlsx.
    """
    suffix = Path(path).suffix.lower()
    require(suffix in _WRITERS, f"{path}: the name of a table must end in one of {', '.join(_WRITERS)}")
    require(not Path(path).expanduser().is_dir(), f"{path}: this is a directory; specify a file name")
    require(
        suffix != ".xlsx" or row_count <= MAX_XLSX_ROWS,
        f"{path}: a worksheet is limited to {MAX_XLSX_ROWS:,} rows, and this table has at least {row_count:,}. "
        f"{_OTHER_FORMATS_ADVICE}",
    )


@contextmanager
def open_table(
    path: str | Path,
    columns: Sequence[str] | Mapping[str, type],
    open_file: Callable[[Path], AbstractContextManager[BinaryIO]] = open_output,
) -> Iterator[Callable[[Batch], None]]:
    """Open a table, and yield a function that writes a batch of rows, given as a list for each column.

    The file is written atomically: an existing file is replaced only if the block ends without an exception.

    In CSV and TSV, text that a spreadsheet would evaluate or convert is prefixed with an apostrophe, which `start` and
    `end` count in a `context`. Those formats also replace each carriage return, NUL and BOM by a space.

    Parameters
    ----------
    path : str or Path
        Its extension is `.csv`, `.tsv`, `.xlsx`, `.jsonl` or `.parquet`.
    columns : list of str, or dict
        The names of the columns. They contain text, except for `weight`, `start`, `end` and `line`.
        A dict gives the type of each column instead: `str`, `int`, `float` or `bool`.
    open_file : callable
        Opens `path` for writing. The default raises InputError for an input file.

    Raises
    ------
    InputError
        If the format is unknown, or as soon as a batch exceeds a limit of xlsx.
    OSError
        If the file cannot be written.
    """
    check_table_path(path)
    schema = _build_schema(columns)
    suffix, row_count = Path(path).suffix.lower(), 0

    with open_file(Path(path).expanduser()) as stream, _WRITERS[suffix](stream, schema) as write_table:

        def write_batch(batch: Batch) -> None:
            nonlocal row_count
            table = _to_arrow_table(batch, schema)
            if suffix == ".xlsx":
                check_table_path(path, row_count + len(table))
                _check_cell_lengths(table, path, row_count)
            row_count += len(table)
            write_table(table)

        yield write_batch


def build_arrow_table(columns: Sequence[str] | Mapping[str, type], batches: Iterable[Batch]) -> Any:
    """Return the Arrow table that `open_table` would write to Parquet, given at least one batch."""
    schema = _build_schema(columns)
    return pyarrow.concat_tables([_to_arrow_table(batch, schema) for batch in batches]).combine_chunks()


def _build_schema(columns: Sequence[str] | Mapping[str, type]) -> Any:
    types = (
        columns if isinstance(columns, Mapping) else {name: _NUMERIC_COLUMN_TYPES.get(name, str) for name in columns}
    )
    arrow_types = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    return pyarrow.schema({name: arrow_types[column_type] for name, column_type in types.items()})


def _to_arrow_table(batch: Batch, schema: Any) -> Any:
    return pyarrow.table([_to_arrow_array(batch[column.name], column.type) for column in schema], schema=schema)


def _to_arrow_array(values: Sequence[Any], column_type: Any) -> Any:
    """Return `values` as an Arrow array. NaN becomes null, and a number in a text column becomes a string."""
    try:
        return pyarrow.array(values, column_type, from_pandas=True)
    except pyarrow.ArrowTypeError, pyarrow.ArrowInvalid, pyarrow.ArrowNotImplementedError, UnicodeError:
        if column_type != pyarrow.string():
            raise
    # A file name may contain bytes that are not valid Unicode.
    return pyarrow.array(
        [None if value is None else str(value).encode(errors="replace") for value in values], column_type
    )


def _get_text_columns(table: Any) -> list[str]:
    return [column.name for column in table.schema if column.type == "string"]


def _escape_cells(table: Any, pattern: str) -> Any:
    """Prefix an apostrophe to each text cell that matches `pattern`, and shift the span of each escaped context."""
    columns = {name: table[name] for name in table.column_names}
    for name in _get_text_columns(table):
        matches = compute.match_substring_regex(columns[name], pattern).fill_null(False)
        if not compute.any(matches).as_py():
            continue
        escaped = compute.binary_join_element_wise("'", columns[name], "")
        columns[name] = compute.if_else(matches, escaped, columns[name])
        if name == "context":
            for offset_column in columns.keys() & {"start", "end"}:
                columns[offset_column] = compute.add(columns[offset_column], matches.cast("int64"))
    return pyarrow.table(columns)


def _replace_unsupported_characters(table: Any) -> Any:
    """Replace CR, NUL and BOM by spaces. Reading a text file does not preserve them, which would shift the spans."""
    for name in _get_text_columns(table):
        # A search of the raw bytes is many times faster than a replacement that finds nothing.
        data = b"".join(chunk.buffers()[2] or b"" for chunk in table[name].chunks)
        if b"\r" in data or b"\0" in data or (b"\xef" in data and codecs.BOM_UTF8 in data):
            replaced = compute.replace_substring_regex(table[name], r"[\r\x00\x{feff}]", " ")
            table = table.set_column(table.column_names.index(name), name, replaced)
    return table


@contextmanager
def _open_delimited_writer(stream: BinaryIO, schema: Any, delimiter: str) -> Iterator[_WriteFunction]:
    stream.write(codecs.BOM_UTF8)  # Without a BOM, Excel does not read the file as UTF-8.
    names = _escape_cells(pyarrow.table({"name": schema.names}), NEEDS_ESCAPE_PATTERN)["name"].to_pylist()
    header = schema.empty_table().rename_columns(names).schema
    with pyarrow.csv.CSVWriter(stream, header, write_options=pyarrow.csv.WriteOptions(delimiter=delimiter)) as writer:
        yield lambda table: writer.write(
            _escape_cells(_replace_unsupported_characters(table), NEEDS_ESCAPE_PATTERN).rename_columns(names)
        )


@contextmanager
def _open_json_lines_writer(stream: BinaryIO, schema: Any) -> Iterator[_WriteFunction]:
    encoder = msgspec.json.Encoder()
    # Readers drop a BOM that is not escaped.
    yield lambda table: stream.write(encoder.encode_lines(table.to_pylist()).replace(codecs.BOM_UTF8, rb"\ufeff"))


@contextmanager
def _open_parquet_writer(stream: BinaryIO, schema: Any) -> Iterator[_WriteFunction]:
    with pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        yield writer.write_table


def _check_cell_lengths(table: Any, path: str | Path, row_offset: int) -> None:
    """Raise InputError for text that Excel would truncate. Excel counts UTF-16 code units, so an emoji counts twice."""
    for name in _get_text_columns(table):
        for row_number, text in enumerate(table[name].to_pylist(), row_offset + 2):
            if text and max(len(text.encode("utf-16-le")) // 2, len(_escape_xlsx_text(text))) > MAX_XLSX_CELL_LENGTH:
                raise InputError(
                    f"{path}: the {name} in row {row_number:,} is longer than the {MAX_XLSX_CELL_LENGTH:,} characters "
                    f"that a cell can contain. {_OTHER_FORMATS_ADVICE}"
                )


def _escape_xlsx_text(text: str) -> str:
    return _XLSX_ESCAPE_PATTERN.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


@contextmanager
def _open_xlsx_writer(stream: BinaryIO, schema: Any) -> Iterator[_WriteFunction]:
    # Writing a workbook is slow, so it starts only when all batches are known to be within the limits.
    tables: list[Any] = []
    yield tables.append

    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("uses")
    sheet.freeze_panes = "A2"

    def make_cell(name: str, value: object) -> object:
        if not isinstance(value, str):
            return value
        text_cell = WriteOnlyCell(sheet, _escape_xlsx_text(value))
        text_cell.data_type = "s"  # Otherwise `=1+1` would be a formula, and `#N/A` an error.
        if name == "sense":
            text_cell.number_format = "@"  # A label that the user types here stays text too.
        return text_cell

    # After a failed write, the objects that openpyxl leaves open would raise again when they are collected.
    archive = io.BytesIO()
    try:
        sheet.append([make_cell("", name) for name in schema.names])
        for table in tables:
            # A CSV file may have been saved as a workbook, so the reader unescapes the cells of workbooks too.
            for row in _escape_cells(table, ESCAPED_PATTERN).to_pylist():
                sheet.append([make_cell(name, value) for name, value in row.items()])
        sheet.close()
    except SerialisationError as error:
        with suppress(SerialisationError, StopIteration):
            sheet._writer.close()
        code = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
        raise OSError(code, f"{os.strerror(code)}, in the temporary directory {tempfile.gettempdir()}") from None
    workbook.save(archive)
    stream.write(archive.getbuffer())


_WRITERS: dict[str, Callable[[BinaryIO, Any], AbstractContextManager[_WriteFunction]]] = {
    ".csv": partial(_open_delimited_writer, delimiter=","),
    ".tsv": partial(_open_delimited_writer, delimiter="\t"),
    ".xlsx": _open_xlsx_writer,
    ".jsonl": _open_json_lines_writer,
    ".parquet": _open_parquet_writer,
}
