"""The table that every format renders. Cell text is never markup."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import groupby


class ScoreCell(str):
    """A cell with a score, its markers and its ± or interval. Some formats style these parts separately."""

    number: str
    markers: str
    spread: str
    is_best: bool

    def __new__(cls, number: str, markers: str = "", spread: str = "", *, is_best: bool = False) -> ScoreCell:
        cell = super().__new__(cls, f"{number}{markers} {spread}".rstrip())
        cell.number, cell.markers, cell.spread, cell.is_best = number, markers, spread, is_best
        return cell


class NumberCell(str):
    """The text of a number, with its exact `value`, by which the HTML page sorts."""

    value: float | None

    def __new__(cls, text: str, value: float | None) -> NumberCell:
        cell = super().__new__(cls, text)
        cell.value = value
        return cell


@dataclass(frozen=True)
class Column:
    """A column of numbers, or of text if `is_text` is set."""

    title: str
    cells: Sequence[str]
    description: str = ""
    _: KW_ONLY
    is_text: bool = False
    ascending: bool = False
    """Whether an ascending sort puts the best row first."""
    group: str = ""
    """A title that it shares with the adjacent columns, such as the name of a dataset."""

    @classmethod
    def from_text(cls, title: str, cells: Iterable[str], description: str = "") -> Column:
        return cls(title, list(cells), description, is_text=True, ascending=True)

    @property
    def full_title(self) -> str:
        return " ".join(filter(None, [self.group, self.title]))

    @property
    def align(self) -> str:
        return "l" if self.is_text else "r"


@dataclass
class Table:
    title: str
    columns: Sequence[Column] = ()
    notes: list[str] = field(default_factory=list)
    below: Table | None = None
    """Additional columns, which are rendered as a second table in narrow formats."""
    key_column_count: int = 1
    """The number of leading columns that identify a row. They are repeated if a wide table is split."""
    remarks: list[str] = field(default_factory=list)
    """Notes for the author, which are excluded from the caption in a paper."""
    verdict: str = ""
    """The conclusion in one sentence, which every format shows before the rows."""

    @classmethod
    def from_rows(
        cls, title: str, header: Sequence[str], rows: Sequence[Sequence[str]], align: str, notes: Iterable[str] = ()
    ) -> Table:
        """Return the table of `rows`. `align` has `l` for each column of text, and `r` for each column of numbers."""
        columns = [
            Column(name, cells, is_text=alignment == "l")
            for name, alignment, *cells in zip(header, align, *rows, strict=True)
        ]
        return cls(title, columns, list(notes))

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    @property
    def has_groups(self) -> bool:
        return any(column.group for column in self.columns)

    @property
    def parts(self) -> list[Table]:
        return [part for part in (self, self.below) if part and part.rows]

    def select_columns(self, indices: Sequence[int]) -> Table:
        """Return the table with only the columns at `indices`."""
        key_column_count = sum(index < self.key_column_count for index in indices)
        return replace(self, columns=[self.columns[index] for index in indices], key_column_count=key_column_count)

    def get_column_groups(self) -> list[tuple[str, list[int]]]:
        """Return the title and the column indices of each group. An ungrouped column forms its own group."""
        titles = [column.group for column in self.columns]
        runs = (list(columns) for _, columns in groupby(range(len(titles)), lambda index: titles[index] or index))
        return [(titles[columns[0]], columns) for columns in runs]

    def split_columns(self, key_column_count: int, is_within_width: Callable[[Table], bool]) -> list[Table]:
        """Split the table into blocks that each start with the key columns. A group that fits is not split."""
        key_columns = list(range(key_column_count))

        def can_fit(columns: list[int]) -> bool:
            return is_within_width(self.select_columns([*key_columns, *columns]))

        blocks: list[list[int]] = [[]]
        for _, group in self.get_column_groups()[key_column_count:]:
            for columns in [group] if can_fit(group) else [[index] for index in group]:
                if blocks[-1] and not can_fit([*blocks[-1], *columns]):
                    blocks.append([])
                blocks[-1] += columns
        return [self.select_columns([*key_columns, *block]) for block in blocks]

    def drop_columns(self, titles: Collection[str]) -> Table:
        """Return the table without the columns that have one of these titles, with or without their group."""
        table = self.select_columns(
            [index for index, column in enumerate(self.columns) if {column.title, column.full_title}.isdisjoint(titles)]
        )
        below = self.below and self.below.drop_columns(titles)
        table.below = below if below and len(below.columns) > below.key_column_count else None
        return table


def format_number(value: float | None, decimals: int = 3, suffix: str = "") -> NumberCell:
    return NumberCell(("" if value is None else f"{value:z.{decimals}f}") + suffix, value)


def format_percentage(fraction: float) -> str:
    """Return `fraction` as a whole percentage. Only 0 gives "0%", and only 1 gives "100%"."""
    text = f"{fraction:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if 0 < fraction < 1 else text


def format_interval(interval: tuple[float, float] | None, *, lower_is_better: bool = False) -> NumberCell:
    """Return the text of `interval`, whose value is its worse bound."""
    if not interval:
        return format_number(None)
    return NumberCell(" to ".join(map(format_number, interval)), max(interval) if lower_is_better else min(interval))


def format_duration(seconds: float | None) -> NumberCell:
    if seconds is None:
        return format_number(None)
    if seconds >= 600:
        return NumberCell(f"{seconds / 60:.0f}m", seconds)
    return format_number(seconds, 1 if seconds < 10 else 0, "s")
