"""Read instances from tables: user tables, concordances, or those of RUSSE, SemCor-WSI and word usage graphs."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from wsibench.datasets.dataset import Dataset
from wsibench.datasets.readers.splits import SplitFilter
from wsibench.datasets.tables.labels import resolve_row_senses
from wsibench.datasets.tables.parsed_row import TableRow
from wsibench.datasets.tables.spans import (
    count_head_tags,
    decrement_offset,
    find_form_span,
    has_word_prefix,
    join_concordance,
    parse_cell_spans,
    strip_head_tags,
)
from wsibench.datasets.tables.text_rows import RowReader
from wsibench.datasets.tables.words import resolve_row_words
from wsibench.datasets.values import normalize_nfc
from wsibench.errors import InputError, format_truncated_list, make_unknown_choice_error
from wsibench.io.diagnostics import ParseErrorCollector, WarningCounter
from wsibench.io.files import File
from wsibench.io.frames import FrameTable
from wsibench.io.spreadsheets import unescape_cell
from wsibench.io.table_reader import MissingHeaderError, is_export_header, normalize_column_name
from wsibench.text.names import split_name
from wsibench.text.target import Span

# The canonical name is first, followed by the aliases that public datasets and concordancers use.
COLUMNS = {
    "word": ("word", "lemma"),
    "context": ("context", "sentence"),
    "id": ("id", "identifier", "context_id"),
    "sense": ("sense", "gold_sense_id", "lexsn"),
    "pos": ("pos",),
    "span": ("span", "indexes_target_token", "positions", "position"),
    "start": ("start",),
    "end": ("end",),
    "split": ("split",),
    "group": ("group", "grouping", "period", "subcorpus"),
    "left": ("left", "left_context", "leftcontext", "context_left", "context_before", "before", "pre"),
    "keyword": ("keyword", "kwic", "node", "hit", "match", "query_item", "center", "centre", "target"),
    "right": ("right", "right_context", "rightcontext", "context_right", "context_after", "after", "post"),
}
_CONCORDANCE_COLUMNS = ("left", "keyword", "right")
RESERVED_COLUMNS = {name for column, names in COLUMNS.items() if column != "split" for name in names}
"""The names that would change how an occurrence table is read, if an extra column had one of them."""


@dataclass
class TableReader:
    """Reads tables into a dataset. The fields are the options of `dataset=file` that have the same names."""

    columns: Mapping[str, str | None] = field(default_factory=dict)
    encoding: str = "utf-8"
    sheet: str | None = None
    word: str | None = None
    weights: bool | None = None
    ignore_case: bool | None = None
    split: SplitFilter = field(default_factory=SplitFilter)

    def __post_init__(self) -> None:
        for column in self.columns:
            if column not in COLUMNS:
                raise make_unknown_choice_error("column", column, COLUMNS)
        self._user_columns = {
            column: normalize_column_name(str(name)) for column, name in self.columns.items() if name is not None
        }
        mapped_names = self._user_columns.values()
        self._column_aliases = {
            column: [name for name in names if name not in mapped_names] for column, names in COLUMNS.items()
        }
        self._column_aliases |= {column: [name] for column, name in self._user_columns.items()}

    def read(self, files: Iterable[File | FrameTable], dataset: Dataset, *, quotes: bool = True) -> list[TableRow]:
        """Add the rows of the files to the dataset, and return them. `RowReader` explains `quotes`."""
        warning_counter = WarningCounter()
        unused_columns: set[str] = set()
        rows: list[TableRow] = []
        error_collectors = []
        used_columns = {name for names in self._column_aliases.values() for name in names}
        for file in files:
            error_collectors.append(ParseErrorCollector(str(file)))
            reader = RowReader(
                file, self._is_header, error_collectors[-1], self.encoding, self.sheet, quotes, used_columns
            )
            rows += self._iter_rows(reader, warning_counter, unused_columns)
        rows = _drop_repeated_rows(rows, warning_counter)
        resolve_row_words(rows, self.ignore_case, warning_counter)
        resolve_row_senses(rows, self.weights, self.ignore_case, warning_counter)
        for row in rows:
            if row.line not in row.line_errors.causes:
                with row.line_errors.catch_errors(row.line):
                    dataset.add(
                        row.word,
                        row.text,
                        row.labels,
                        id=row.id,
                        span=row.span,
                        where=row.where,
                        group=row.group,
                        extra=row.extra,
                    )
        added_rows = [row for row in rows if row.line not in row.line_errors.causes]
        valid_row_counts = Counter(row.line_errors.file for row in added_rows)
        for line_errors in error_collectors:
            dataset.notes += line_errors.tolerate_single_error(valid_row_counts[line_errors.file])
        dataset.notes += warning_counter.format_notes()
        if unused_columns:
            dataset.notes.append(
                f"if one of {format_truncated_list(sorted(unused_columns), 6)} contains labels, "
                "set dataset.columns.sense"
            )
        return added_rows

    def _match_columns(self, header: Collection[str]) -> dict[str, str]:
        """Return the name in `header` of each canonical column that is present."""
        matched_columns = {
            column: name for column, names in self._column_aliases.items() for name in names[::-1] if name in header
        }
        if matched_columns.keys() >= set(_CONCORDANCE_COLUMNS):
            return matched_columns
        return {column: name for column, name in matched_columns.items() if column not in _CONCORDANCE_COLUMNS}

    def _is_header(self, header: Collection[str]) -> bool:
        matched_columns = self._match_columns(header)
        is_table = "context" in matched_columns and ("word" in matched_columns or bool(self.word))
        return matched_columns.keys() >= self._user_columns.keys() and (is_table or "keyword" in matched_columns)

    def _iter_rows(
        self, reader: RowReader, warning_counter: WarningCounter, unused_columns: set[str]
    ) -> Iterator[TableRow]:
        header: list[str] = []
        matched_columns: dict[str, str] = {}
        extra_columns: list[str] = []
        try:
            for line, row in reader:
                if list(row) != header:  # Only in JSON may it differ from row to row.
                    header, matched_columns = list(row), self._match_columns(row)
                    mapped_names = {name for column, name in matched_columns.items() if column not in ("pos", "split")}
                    extra_columns = [name for name in row if name and name not in mapped_names]
                    if "sense" not in matched_columns and "indexes_target_token" not in row:
                        unused_columns.update(row.keys() - matched_columns.values() - {"", "lemma"})
                if is_export_header(row) and reader.is_spreadsheet_format:
                    row = _unescape_export_row(row)
                cells = {column: row[name] for column, name in matched_columns.items()}
                if "context" not in cells and "keyword" not in cells:
                    reader.line_errors.add(
                        line, "the context is missing (map another name with dataset.columns.context)"
                    )
                elif self.split.should_keep_row(cells.get("split"), f"{reader.file}, line {line}"):
                    table_row = self._parse_row(reader.line_errors, line, cells, row, warning_counter)
                    table_row.extra = {name: row[name] for name in extra_columns}
                    yield table_row
        except MissingHeaderError as error:
            description = self._describe_missing_columns(error.candidates, isinstance(reader.file, FrameTable))
            raise InputError(f"{error}, {description}") from None

    def _describe_missing_columns(self, candidates: Sequence[Sequence[str]], is_frame: bool) -> str:
        """Name the required columns that are missing from the most complete of the `candidates` for the header."""
        is_concordance = self._user_columns.keys() & set(_CONCORDANCE_COLUMNS)
        default_columns = _CONCORDANCE_COLUMNS if is_concordance else ("context",) if self.word else ("word", "context")
        required_columns = dict.fromkeys([*default_columns, *self._user_columns])
        missing_columns = min(
            (
                [column for column in required_columns if set(self._column_aliases[column]).isdisjoint(header)]
                for header in [*candidates, []]
            ),
            key=len,
        )
        names = " and ".join(self._user_columns.get(column, column) for column in missing_columns)
        columns, example = f"{'column' if len(missing_columns) == 1 else 'columns'} {names}", missing_columns[0]
        if is_frame:
            return f"without the {columns}. Map other names as in load_dataset(frame, columns={{{example!r}: NAME}})"
        return f"and no line names the {columns}. Map other names as in dataset.columns.{example}=NAME"

    def _parse_row(
        self,
        line_errors: ParseErrorCollector,
        line: int,
        cells: dict[str, str],
        raw_row: dict[str, str],
        warning_counter: WarningCounter,
    ) -> TableRow:
        word, form = cells.get("word", "").strip(), ""
        # If there is a `lemma` column, `word` contains the surface form, unless it includes a part of speech.
        if "lemma" in self._column_aliases["word"] and raw_row.get("lemma", "").strip() and not split_name(word)[1]:
            word, form = raw_row["lemma"].strip(), word
        id, tag = (cells[column].strip() if column in cells else None for column in ("id", "pos"))
        row = TableRow(line_errors, line, normalize_nfc(self.word or word), "", None, id, cells.get("sense", ""), tag)
        row.from_graph = "indexes_target_token" in raw_row
        row.from_export, row.group = is_export_header(raw_row), cells.get("group", "")
        if row.from_export and cells.get("start", "").strip() and "context" in cells:
            row.text = cells["context"]  # A corpus may contain a literal `<head>`, so it is not markup here.
            row.span = _parse_span(row, cells, warning_counter)
            return row
        if "keyword" in cells and not ("context" in cells and row.word):
            row.text, row.span = join_concordance(*(cells[column] for column in _CONCORDANCE_COLUMNS))
            row.keyword = normalize_nfc(row.text[slice(*row.span)]) if row.span else ""
            return row
        # SemCor joins the words of a phrase by `_`, which no corpus does.
        marked_text = cells["context"].replace("_", " ") if "lexsn" in raw_row else cells["context"]
        row.text, row.span = strip_head_tags(marked_text)
        if count_head_tags(marked_text) > 1:
            warning_counter.add("had several <head> marks, so the first was used", row.where)
        row.span = row.span or _parse_span(row, cells, warning_counter)
        if not row.span and form and form != word:
            row.span = find_form_span(form, row.text)
        return row


def _drop_repeated_rows(rows: list[TableRow], warning_counter: WarningCounter) -> list[TableRow]:
    """Return `rows` without those that repeat an earlier row with its ID. Rows without an ID are all instances."""
    unique_rows: dict[object, TableRow] = {}
    for index, row in enumerate(rows):
        key = (row.id, row.word, row.tag, row.text, row.span, row.sense, row.group) if row.id else index
        if unique_rows.setdefault(key, row) is not row:
            warning_counter.add("repeated an earlier row with the same id, and counted only once", row.where)
    return list(unique_rows.values())


def _unescape_export_row(row: dict[str, str]) -> dict[str, str]:
    """Return a row of an export without the apostrophes that prevent formula injection in a spreadsheet."""
    unescaped_row = {name: unescape_cell(cell) for name, cell in row.items()}
    if unescaped_row["context"] != row["context"]:
        for name in ("start", "end"):
            unescaped_row[name] = decrement_offset(row[name])
    return unescaped_row


def _parse_span(row: TableRow, cells: dict[str, str], warning_counter: WarningCounter) -> Span | None:
    cell = cells.get("span", "").strip() or f"{cells.get('start', '')} {cells.get('end', '')}".strip()
    if not cell:
        return None
    spans = parse_cell_spans(cell, row.text, row.word)
    # The text may have been decomposed (NFD) after the offsets were computed.
    if (normalized_text := normalize_nfc(row.text)) != row.text and not _is_span_on_word(spans, row.text, row.word):
        normalized_spans = parse_cell_spans(cell, normalized_text, row.word)
        if _is_span_on_word(normalized_spans, normalized_text, row.word):
            row.text, spans = normalized_text, normalized_spans
    if not spans:
        warning_counter.add(
            "had a span that marks no characters as 4:8 would, so the target was searched for", row.where
        )
    elif len(spans) > 1:
        warning_counter.add("listed several spans, so the first one on the target was used", row.where)
    return spans[0] if spans else None


def _is_span_on_word(spans: list[Span], text: str, word: str) -> bool:
    return bool(spans) and has_word_prefix(word, normalize_nfc(text[slice(*spans[0])]))
