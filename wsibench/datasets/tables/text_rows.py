"""Read the rows of a frame, or of a table file in any format, with every cell as text."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from wsibench.datasets.tables.cells import format_cell_value, replace_excel_escapes
from wsibench.errors import require
from wsibench.io.diagnostics import ParseErrorCollector
from wsibench.io.files import File
from wsibench.io.frames import FrameTable
from wsibench.io.table_reader import RecordReader, Records


@dataclass
class RowReader:
    """Yields the number and the cells of each non-empty row. The first fields are those of `RecordReader`."""

    file: File | FrameTable
    is_header: Callable[[Collection[str]], bool]
    line_errors: ParseErrorCollector
    encoding: str = "utf-8"
    sheet: str | None = None
    quotes: bool = True
    """If False, a tab-separated file is treated as unquoted, unless its header is quoted."""
    used_columns: Collection[str] | None = None
    """The required columns, or None for all. Other columns are read as empty if they contain lists or bytes."""
    encoding_option: str = "dataset.encoding"
    """The name of the option that sets `encoding`, for error messages."""

    @property
    def is_spreadsheet_format(self) -> bool:
        """Whether the format is one that a spreadsheet opens."""
        return isinstance(self.file, File) and self.file.suffix not in (".json", ".jsonl", ".parquet", ".pq")

    def __iter__(self) -> Iterator[tuple[int, dict[str, str]]]:
        if isinstance(self.file, FrameTable):
            return self._format_records(self.file.read_records(self.is_header, self._should_read_column))
        file, reader = self.file, RecordReader(self.file, self.is_header, self.line_errors)
        require(file.suffix not in (".xls", ".ods"), f"{file}: this format is not read; save it as xlsx or CSV")
        if file.suffix in (".xlsx", ".xlsm"):
            return reader.read_worksheet(
                self.sheet, lambda value: replace_excel_escapes(format_cell_value(value), keep_length=False)
            )
        if file.is_parquet:
            return self._format_records(reader.read_parquet(self._should_read_column))
        lines = [
            replace_excel_escapes(line, keep_length=True)
            for line in file.iter_lines(self.encoding, self.encoding_option)
        ]
        first_line = next(filter(str.strip, lines), "").lstrip()
        if first_line.startswith(("{", "[{")) or file.suffix in (".json", ".jsonl"):
            read_json = reader.read_json_list if first_line.startswith("[") else reader.read_json_lines
            return self._format_records(read_json(lines))
        return reader.read_delimited(lines, quotes=self.quotes)

    def _should_read_column(self, name: str, is_scalar: bool) -> bool:
        return is_scalar or self.used_columns is None or name in self.used_columns

    def _format_records(self, records: Records) -> Records:
        for line_number, record in records:
            try:
                cells = {
                    name: replace_excel_escapes(format_cell_value(value), keep_length=True)
                    for name, value in record.items()
                }
            except RecursionError, UnicodeError:
                self.line_errors.add(line_number, "a value is nested too deeply, or is not UTF-8 text")
            else:
                if not cells or any(map(str.strip, cells.values())):
                    yield line_number, cells
