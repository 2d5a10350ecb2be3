"""Exceptions that are reported as a single message, without a traceback."""

from collections.abc import Collection, Iterable
lazy import difflib


class InputError(ValueError):
    """Invalid arguments or unreadable input. The message names the cause."""


class Unavailable(RuntimeError):
    """An inducer cannot run in this environment. The message suggests a fix."""


class InvalidPredictionError(Exception):
    """An inducer returned something that is not a valid prediction."""


class DryRun(Exception):
    """An inducer stopped before its work, as its options request. The message describes that work."""


def format_error(error: BaseException) -> str:
    """Format `error` and its notes as one line. An unexpected exception is prefixed with its type name."""
    is_expected = isinstance(error, InputError | Unavailable | InvalidPredictionError)
    text = str(error) if is_expected else f"{type(error).__name__}: {error}"
    return " ".join(", ".join([text.rstrip(": "), *getattr(error, "__notes__", [])]).split())


def require(condition: object, message: str) -> None:
    """Raise `InputError(message)` if `condition` is false."""
    if not condition:
        raise InputError(message)


def check_minimum(minimum: float, options: object, *names: str) -> None:
    """Raise `InputError` if any attribute of `options` listed in `names` is less than `minimum`. None is allowed."""
    for name in names:
        value = getattr(options, name)
        require(value is None or value >= minimum, f"{name} must be at least {minimum}, not {value}")


def make_unknown_choice_error(kind: str, name: object, valid_names: Iterable[str]) -> InputError:
    """Return an `InputError` for a `name` that is not in `valid_names`, suggesting the closest match."""
    choices = sorted(valid_names)
    close_matches = difflib.get_close_matches(str(name), choices, n=1, cutoff=0.5)
    hint = f" Did you mean {close_matches[0]!r}?" if close_matches else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choices: {format_truncated_list(choices, 30) or 'none'}.")


def format_truncated_list(names: Collection[str], limit: int = 3) -> str:
    """Join the first `limit` of `names` with commas, and append the number of omitted names."""
    suffix = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(list(names)[:limit]) + suffix
