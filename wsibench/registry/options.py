"""The fields of a dataclass as options: their types, their descriptions, and building an instance from them."""

import ast
import dataclasses
import enum
import inspect
import itertools
import textwrap
import typing
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from wsibench.errors import InputError, make_unknown_choice_error
from wsibench.inducers.ranges import Range, When
from wsibench.io import files
from wsibench.io.redaction import is_secret_option, register_secret


class MissingOptionError(InputError):
    """An option that has no default was not given."""


@dataclass(frozen=True)
class Option:
    name: str
    type_hint: Any
    default: Any
    """It is `dataclasses.MISSING` if the option is required."""
    range: Range | None = None
    """The values that `wsibench tune` tries."""
    condition: When | None = None
    """When it tries them."""

    @property
    def member_types(self) -> tuple[Any, ...]:
        """The type and its nested type arguments: for `list[str] | None`, these include `str`."""
        return _flatten_type(self.type_hint)

    def format_range(self, value_range: Range) -> str:
        """Describe `value_range` with the condition under which it is searched."""
        return f"{value_range} if {self.condition}" if self.condition else str(value_range)


def _flatten_type(hint: Any) -> tuple[Any, ...]:
    member_types = [hint]
    for member_type in member_types:
        member_types += typing.get_args(member_type)
    return tuple(member_types)


@lru_cache(maxsize=256)
def _get_type_hints(cls: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the types of the fields, without and with their `Annotated` metadata."""
    return typing.get_type_hints(cls), typing.get_type_hints(cls, include_extras=True)


def get_declared_options(cls: Any) -> dict[str, Option]:
    """Return the options of a dataclass, by name."""
    hints, annotated_hints = _get_type_hints(cls)
    options = {}
    for f in dataclasses.fields(cls):
        if f.init:
            default = f.default if f.default_factory is MISSING else f.default_factory()
            metadata = _flatten_type(annotated_hints[f.name])
            value_range = next((item for item in metadata if isinstance(item, Range)), None)
            condition = next((item for item in metadata if isinstance(item, When)), None)
            options[f.name] = Option(f.name, hints[f.name], default, value_range, condition)
    return options


def get_option_descriptions(cls: type) -> dict[str, str]:
    """Return the docstring that follows each field of `cls` or of its base classes."""
    docstrings = {}
    for base in reversed(cls.__mro__):
        try:
            definition = ast.parse(textwrap.dedent(inspect.getsource(base))).body[0]
        except OSError, TypeError, SyntaxError:  # The class has no source.
            continue
        for pair in itertools.pairwise(getattr(definition, "body", [])):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    docstrings[name] = " ".join(text.split())
    return docstrings


def build_from_options(cls: Any, values: Mapping[str, Any], display_name: str) -> Any:
    """Validate `values` and return an instance of `cls`. Errors use `display_name`, such as `inducer=sigil`."""
    options = get_declared_options(cls)
    for name in values.keys() - options.keys():
        raise make_unknown_choice_error(f"option of {display_name}", name, options)
    for name in options.keys() - values.keys():
        if options[name].default is MISSING:
            raise MissingOptionError(f"{display_name} needs {display_name.partition('=')[0]}.{name}=...")
    for name in filter(is_secret_option, values):
        register_secret(values[name])
    try:
        converted = {name: _convert_value(options[name], value) for name, value in values.items()}
        for path in (value for value in converted.values() if isinstance(value, Path)):
            with suppress(InputError):  # The code that reads a missing path reports it.
                files.find_paths(path)  # This registers the files as inputs, even if the command never reads them.
        return cls(**converted)
    except InputError as error:
        raise InputError(f"{display_name}: {error}") from None


def _convert_value(option: Option, value: Any) -> Any:
    """Convert `value` to the type of `option`, or raise InputError."""
    if dataclasses.is_dataclass(option.type_hint) and isinstance(value, Mapping):
        return build_from_options(option.type_hint, value, option.name)
    members = {
        member.name: member
        for member_type in option.member_types
        if isinstance(member_type, enum.EnumType)
        for member in list[Any](member_type)
    }

    def normalise_item(item: Any) -> Any:
        """Convert the NumPy scalars in `item` to Python numbers, and enum names to enum members."""
        if type(item) in (list, tuple):
            return type(item)(map(normalise_item, item))
        if type(item) is dict:
            return {key: normalise_item(element) for key, element in item.items()}
        if type(item).__module__ == "numpy" and not item.shape:
            return item.item()
        return members.get(item, item) if isinstance(item, str) else item

    value = normalise_item(value)
    try:
        # msgspec expects enum values, not members.
        raw_value = msgspec.to_builtins(value) if members else value
        return msgspec.convert(raw_value, option.type_hint, strict=False, dec_hook=_decode_custom_type)
    except msgspec.ValidationError as error:
        literals = (
            typing.get_args(member_type)
            for member_type in option.member_types
            if typing.get_origin(member_type) is typing.Literal
        )
        if choices := [*members, *map(str, itertools.chain(*literals))]:
            raise make_unknown_choice_error(option.name, to_builtin(value), choices) from None
        raise InputError(f"{option.name} cannot be {value!r}. {error}.") from None
    except TypeError:  # msgspec cannot check this type, so the class must validate it.
        return value


def _decode_custom_type(target_type: type, value: Any) -> Any:
    return Path(value) if target_type is Path else value


def to_builtin(value: Any) -> Any:
    """Convert `value` to the built-in types that JSON and Hydra support."""
    if isinstance(value, enum.Enum):
        return value.name
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if type(value) is dict:
        return {key: to_builtin(item) for key, item in value.items()}
    value = value.tolist() if type(value).__module__ == "numpy" else value
    return list(map(to_builtin, value)) if isinstance(value, list | tuple) else value
