"""Read and build pandas and Polars frames. Neither library is imported unless the user asks for it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any, Literal, get_args

lazy import narwhals
lazy import numpy as np
lazy from narwhals.typing import IntoFrame

from wsibench.errors import InputError, make_unknown_choice_error, require
from wsibench.io.table_reader import Records, parse_column_names
from wsibench.io.table_writer import build_arrow_table

type Frame = IntoFrame
"""A pandas DataFrame, or a Polars DataFrame or LazyFrame."""
FrameLibrary = Literal["pandas", "polars"]

FRAME_NAME = "frame"
"""Replaces the file name in messages and exports."""
_NON_SCALAR_TYPES = (list, tuple, dict, set, frozenset, bytes)


class FrameTable:
    """A frame as the input of the table reader. The named levels of a pandas index count as columns."""

    def __init__(self, native_frame: Frame) -> None:
        try:
            frame = narwhals.from_native(native_frame, pass_through=True)
        except narwhals.exceptions.DuplicateError as error:
            raise InputError(f"{self}: {' '.join(str(error).split())}") from None
        require(
            isinstance(frame, narwhals.DataFrame | narwhals.LazyFrame),
            f"expected a dataset, or a pandas or Polars frame, not a value of type {type(native_frame).__name__}",
        )
        self._frame = frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame

    def __str__(self) -> str:
        return FRAME_NAME

    def read_records(
        self, is_header: Callable[[Collection[str]], bool], should_read: Callable[[str, bool], bool]
    ) -> Records:
        """Yield the rows, numbered from 1. `should_read` selects a cell by its column, and by whether it is scalar."""
        index_columns = self._get_index_columns()
        header = parse_column_names(self, [str(name) for name in [*index_columns, *self._frame.columns]], is_header)
        rows = zip(*index_columns.values(), self._frame.iter_rows(), strict=True)
        for row_number, (*index_values, values) in enumerate(rows, 1):
            cells = zip(header, [*index_values, *values], strict=True)
            yield row_number, {name: _to_builtin(v) if should_read(name, _is_scalar(v)) else None for name, v in cells}

    def _get_index_columns(self) -> dict[object, Iterator[object]]:
        """Return the values of each named index level, unless a column has its name."""
        index = narwhals.maybe_get_index(self._frame)
        return (
            {
                name: iter(index.get_level_values(level))
                for level, name in enumerate(index.names)
                if name is not None and name not in self._frame.columns
            }
            if index is not None
            else {}
        )


def _is_scalar(value: object) -> bool:
    return not isinstance(value, (*_NON_SCALAR_TYPES, np.ndarray))


def _to_builtin(value: object) -> object:
    """Convert the NumPy values and the sets in `value` to the types that the Parquet reader yields."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, dict):
        return {key: _to_builtin(item) for key, item in value.items()}
    return list(map(_to_builtin, value)) if isinstance(value, list | tuple) else value


def build_frame(table: Any, library: FrameLibrary) -> Any:
    """Return the Arrow `table` as a frame of `library`. Raise InputError if that is unknown or not installed."""
    if library not in get_args(FrameLibrary):
        raise make_unknown_choice_error("frame library", library, get_args(FrameLibrary))
    require(find_spec(library), f"to_frame(library={library!r}) needs {library}; install it: pip install {library}")
    return narwhals.from_arrow(table, backend=library).to_native()


def build_frame_from_rows(
    rows: Sequence[Sequence[Any]], column_types: Mapping[str, type], library: FrameLibrary
) -> Any:
    """Return `rows` as a frame of `library`. Each row has a value, or None, for each item of `column_types`."""
    batch = {name: [row[index] for row in rows] for index, name in enumerate(column_types)}
    return build_frame(build_arrow_table(column_types, [batch]), library)
