"""Quote command-line overrides as Hydra's grammar requires.

In unquoted values, Hydra rejects `é`, `~` and brackets, splits a file name at its commas, and parses `2027_01_04` as a
number. Hydra's parser is used to detect these cases.
"""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import ChoiceSweep, IntervalSweep, Override, Quote, QuotedString, RangeSweep
from hydra.errors import HydraException

from wsibench.inducers.ranges import Between, OneOf, Range
from wsibench.registry.options import Option

_NON_SWEEPABLE_KEYS = ("store", "name", "source_url")
_TEXT_TYPES = (str, Path, str | Path, str | None, Path | None, str | Path | None)


def quote_overrides(arguments: Sequence[str], options: Mapping[str, Sequence[Option]]) -> list[str]:
    """Return `arguments` with values quoted where required. `options` maps each key to its possible options."""
    results = []
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if equals and not key.startswith("-"):
            name = key.lstrip("+~")
            argument = f"{key}={_quote_value(name, value, options.get(name, []))}"
        results.append(argument)
    return results


def _quote_value(key: str, value: str, options: Sequence[Option]) -> str:
    is_text_scalar = key in _NON_SWEEPABLE_KEYS or any(option.type_hint in _TEXT_TYPES for option in options)
    may_be_file = is_text_scalar or any(Path in option.member_types for option in options)
    if may_be_file and os.path.exists(os.path.expanduser(value)):  # noqa: PTH110, PTH111  # These never raise.
        return _quote_string(value.replace("${", "\\${"))
    parsed = _parse_override(value)
    is_sweep_function = parsed and parsed.is_sweep_override() and value.endswith(")")
    if parsed and (is_sweep_function or "'" in value or '"' in value):
        return value
    if key in _NON_SWEEPABLE_KEYS:
        return _quote_string(value)
    if is_text_scalar and not (parsed and "${" in value):
        return ",".join(_quote_item(item.strip(), is_text=True) for item in value.split(","))
    kinds = {kind for option in options for kind in option.member_types if isinstance(kind, type)}
    contains_text = bool(kinds & {str, Path}) and not kinds & {int, float, bool}
    if parsed and (not contains_text or "${" in value):
        return value
    # A colon delimits items only in a dict, whose keys must remain unquoted.
    item_pattern = r"(?<=[:\[,])[^,:\[\]{}]+(?=[,\]}])" if value.startswith("{") else r"[^,\[\]{}]+"
    return re.sub(item_pattern, lambda match: _quote_item(match[0].strip(), contains_text), value)


def parse_sweep_range(value: str) -> Range | None:
    """Parse a sweep such as `2,3,5`, `range(2,9)` or `interval(0,1)`. Return None if `value` is not a sweep."""
    sweep = parsed.value() if (parsed := _parse_override(value)) and parsed.is_sweep_override() else None
    if isinstance(sweep, IntervalSweep):
        return Between(sweep.start or 0, sweep.end or 0, log="log" in sweep.tags)
    if isinstance(sweep, RangeSweep) and sweep.step == 1 and isinstance(sweep.start, int):
        return Between(sweep.start or 0, (sweep.stop or 0) - 1, log="log" in sweep.tags, integer=True)
    if parsed and isinstance(sweep, ChoiceSweep | RangeSweep):
        return OneOf(*(parse_override_value(text) for text in parsed.sweep_string_iterator()))
    return None


def parse_override_value(text: str) -> Any:
    """Parse `text` as a Hydra value. Return it unchanged if it is an existing path, a sweep or invalid syntax."""
    parsed = None if os.path.exists(text) else _parse_override(text)  # noqa: PTH110  # It never raises.
    return parsed.value() if parsed and not parsed.is_sweep_override() else text


def _quote_item(text: str, is_text: bool) -> str:
    parsed = _parse_override(text)
    parses_correctly = parsed and (not is_text or text == "null" or parsed.value() == text)
    return text if parses_correctly else _quote_string(text)


def _parse_override(value: str) -> Override | None:
    try:
        return OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return None


def _quote_string(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()
