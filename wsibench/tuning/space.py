"""The options that a search may vary, and the values that each may take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from wsibench.errors import make_unknown_choice_error, require
from wsibench.inducers.ranges import Between, OneOf, Range
from wsibench.io.redaction import is_secret_option
from wsibench.registry.options import Option, get_declared_options, to_builtin
from wsibench.registry.registry import Registry

DEFAULT_CONVERSIONS = ("hard", "as_given", "threshold", "top_n")
"""The conversions that an inducer with graded predictions is tried with, in addition to its default."""


@dataclass(frozen=True)
class Candidate:
    """One configuration: options of the inducer, and a conversion with its options."""

    options: dict[str, Any]
    convert: str
    convert_options: dict[str, Any] = field(default_factory=dict)

    def format_overrides(self) -> str:
        """Return the configuration as command-line overrides, without credentials."""
        overrides = [f"inducer.{name}={value}" for name, value in self.options.items() if not is_secret_option(name)]
        overrides += [f"convert={self.convert}", *(f"convert.{name}={v}" for name, v in self.convert_options.items())]
        return " ".join(overrides)


class SearchSpace:
    """The declared ranges of an inducer and of the conversions, with the user's overrides applied.

    Parameters
    ----------
    registry, inducer
        The registry, and the inducer's name in it.
    start
        The baseline configuration.
    user_ranges
        The user's ranges, by keys such as `inducer.k`, `convert` and `convert.share`. They replace declared ones.
    fixed_keys
        The keys to which the user gave a single value.
    is_graded
        Whether the inducer gives several labels for some instance. If not, conversions are searched only on request.
    """

    def __init__(
        self,
        registry: Registry,
        inducer: str,
        start: Candidate,
        user_ranges: Mapping[str, Range],
        fixed_keys: set[str],
        is_graded: bool = True,
    ) -> None:
        self._registry, self._start = registry, start
        self._options = _get_prefixed_options("inducer", registry.get_entry("inducer", inducer).value)
        self._start_values = vars(registry.create_instance("inducer", inducer, start.options))
        self._user_ranges, self._fixed_keys = user_ranges, fixed_keys

        # An option of one conversion, such as `convert.share`, is invalid for the others.
        is_fixed = any(key.partition(".")[0] == "convert" for key in fixed_keys)
        self.skips_conversions = not is_graded and not any(key.partition(".")[0] == "convert" for key in user_ranges)
        is_fixed |= self.skips_conversions
        conversion_names = user_ranges.get(
            "convert", OneOf(*dict.fromkeys([start.convert, *([] if is_fixed else DEFAULT_CONVERSIONS)]))
        )
        require(
            isinstance(conversion_names, OneOf),
            "write the conversions as a list of names, as in convert=hard,threshold",
        )
        self.ranges = self._get_ranges(self._options) | {"convert": conversion_names}
        self._all_options = dict(self._options)
        for name in conversion_names.values if isinstance(conversion_names, OneOf) else ():
            options = self._get_conversion_options(str(name))
            self._all_options |= options
            self.ranges |= {} if self.skips_conversions else self._get_ranges(options)
        valid_keys = {"convert", *self._all_options}
        for key in user_ranges.keys() - valid_keys:
            raise make_unknown_choice_error("option to tune", key, valid_keys)
        self._remove_unreachable_ranges()

    def _remove_unreachable_ranges(self) -> None:
        """Remove each range of the inducer whose condition can never hold. Raise InputError if it is the user's."""
        for index, (key, option) in enumerate(self._options.items()):
            for name, required_values in option.condition.values.items() if option.condition else ():
                parent_key = f"inducer.{name}"
                require(
                    parent_key in list(self._options)[:index],
                    f"the condition of {key} names {name}, which is not an option that is declared before it",
                )
                parent_range = self.ranges.get(parent_key) or OneOf(self._start_values[name])
                if isinstance(parent_range, OneOf) and not _matches_any(parent_range.values, required_values):
                    require(key not in self._user_ranges, f"{key} has an effect only if {option.condition}")
                    self.ranges.pop(key, None)

    def format_ranges(self) -> dict[str, str]:
        """Describe each range, with its condition."""
        return {
            key: self._all_options[key].format_range(values) if key in self._all_options else str(values)
            for key, values in self.ranges.items()
        }

    def _get_conversion_options(self, name: str) -> dict[str, Option]:
        return _get_prefixed_options("convert", self._registry.get_entry("convert", name).value)

    def _get_ranges(self, options: Mapping[str, Option]) -> dict[str, Range]:
        ranges = {
            key: self._user_ranges.get(key, option.range)
            for key, option in options.items()
            if key not in self._fixed_keys
        }
        return {key: value_range for key, value_range in ranges.items() if value_range}

    def sample_candidate(self, trial: Any) -> Candidate:
        """Return the candidate that an Optuna trial suggests."""
        options = self._start.options | self._sample_options(trial, self._options, self._start_values)
        convert = _suggest_value(trial, "convert", self.ranges["convert"], is_integer=False)
        start_options = self._start.convert_options if convert == self._start.convert else {}
        start_values = vars(self._registry.create_instance("convert", convert, start_options))
        convert_options = self._sample_options(trial, self._get_conversion_options(convert), start_values)
        return Candidate(options, convert, start_options | convert_options)

    def _sample_options(
        self, trial: Any, options: Mapping[str, Option], start_values: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Sample the options in their order. One whose condition does not hold keeps its starting value."""
        sampled: dict[str, Any] = {}
        for key, option in options.items():
            conditions = option.condition.values.items() if option.condition else ()
            values = {**start_values, **sampled}
            if key in self.ranges and all(_matches_any([values.get(name)], required) for name, required in conditions):
                is_integer = int in option.member_types and float not in option.member_types
                sampled[option.name] = _suggest_value(trial, key, self.ranges[key], is_integer=is_integer)
        return sampled

    def get_start_parameters(self) -> dict[str, Any]:
        """Return the starting values that are within their ranges, as Optuna parameters."""
        conversion = self._registry.create_instance("convert", self._start.convert, self._start.convert_options)
        values = {f"inducer.{name}": value for name, value in self._start_values.items()}
        values |= {"convert": self._start.convert} | {
            f"convert.{name}": option_value for name, option_value in vars(conversion).items()
        }
        parameters: dict[str, Any] = {}
        for key in values.keys() & self.ranges.keys():
            value, value_range = to_builtin(values[key]), self.ranges[key]
            if isinstance(value_range, Between):
                if isinstance(value, int | float) and value_range.low <= value <= value_range.high:
                    parameters[key] = value
            elif value in (choices := list(map(to_builtin, value_range.values))):
                parameters[key] = choices.index(value)
        return parameters


def _matches_any(values: Iterable[object], required_values: Iterable[object]) -> bool:
    return any(to_builtin(value) in to_builtin(list(required_values)) for value in values)


def _get_prefixed_options(kind: str, cls: type) -> dict[str, Option]:
    return {f"{kind}.{name}": option for name, option in get_declared_options(cls).items()}


def _suggest_value(trial: Any, key: str, value_range: Range, *, is_integer: bool) -> Any:
    if isinstance(value_range, OneOf):
        # Optuna receives indices into the list, since it cannot store values such as lists.
        return to_builtin(value_range.values[trial.suggest_categorical(key, list(range(len(value_range.values))))])
    if is_integer or value_range.integer:
        return trial.suggest_int(key, round(value_range.low), round(value_range.high), log=value_range.log)
    # Three digits keep labels short, and make a trial's stored run the same on every machine.
    value = trial.suggest_float(key, value_range.low, value_range.high, log=value_range.log)
    return min(max(float(f"{value:.3g}"), value_range.low), value_range.high)
