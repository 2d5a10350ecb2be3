"""Convert the typed cell values of a frame, or of a workbook, JSON or Parquet file, to text."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from wsibench.datasets.values import is_missing
from wsibench.metrics.keys import escape_key_field

_EXCEL_CONTROL = re.compile(r"_x00[01][0-9A-F]_")
_WORKBOOK_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


class StructuredCell(str):
    """A cell whose value is a list or a dict. Its text is the items joined by spaces, as for tokens or offsets."""

    value: Sequence[Any] | dict[Any, Any]

    def to_label_fields(self) -> list[str]:
        """Return the items as the fields `label/weight` of a key. Raise ValueError if they are not valid senses."""
        pairs = self.value.items() if isinstance(self.value, dict) else map(_split_label_and_weight, self.value)
        texts = ((format_cell_value(label), format_cell_value(weight)) for label, weight in pairs)
        return [f"{escape_key_field(label)}/{weight}" for label, weight in texts if label and weight]


def _split_label_and_weight(item: object) -> tuple[object, object]:
    """Return the label and the weight of an item in a list of senses."""
    if isinstance(item, dict) and "weight" in item:
        item = [*(value for name, value in item.items() if name != "weight"), item["weight"]]
    if isinstance(item, list | tuple) and len(item) == 2:  # Parquet represents a dict as a list of pairs.
        return item[0], item[1]
    if isinstance(item, list | tuple | dict):
        raise ValueError('the senses must be a list of labels, or weights by label as in {"a": 4, "b": 1}')
    return item, 1


def format_cell_value(value: object) -> str:
    """Return a value as text."""
    if isinstance(value, list | tuple | dict):
        return _make_structured_cell(value)
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():  # A workbook has a single numeric type.
        return str(int(value))
    if isinstance(value, datetime):  # pandas and workbooks store a date as a timestamp at midnight.
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode()
    return str(value).encode(errors="replace").decode()


def _make_structured_cell(value: Sequence[Any] | dict[Any, Any]) -> StructuredCell:
    items = list(value)
    if isinstance(value, dict):
        items = [value["start"], value["end"]] if value.keys() == {"start", "end"} else list(value.values())
    cell = StructuredCell(" ".join(filter(None, map(format_cell_value, items))))
    cell.value = value
    return cell


def replace_excel_escapes(text: str, *, keep_length: bool) -> str:
    """Replace Excel's escapes of control characters, such as `_x000D_` for a carriage return, by spaces.

    In a workbook an escape counts as one character. A program that copied it into another file counted all seven,
    so `keep_length` keeps that file's spans valid.
    """
    if "_x" not in text or isinstance(text, StructuredCell):
        return text
    if keep_length:
        return _EXCEL_CONTROL.sub(" " * len("_x000D_"), text)
    return _WORKBOOK_ESCAPE.sub(lambda escape: "_" if escape[1] == "005F" else " ", text)
