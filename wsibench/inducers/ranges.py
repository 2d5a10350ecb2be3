"""The values that `wsibench tune` may try for an option. Declare them as `k: Annotated[int, Between(2, 30)] = 5`."""

import math
from dataclasses import dataclass

from wsibench.errors import require


@dataclass(frozen=True)
class Between:
    """All numbers from `low` to `high`, both included. They are integers if the option is an `int`.

    Parameters
    ----------
    low, high
        The minimum and the maximum value.
    log
        Whether to search on a logarithmic scale, which suits sizes and rates.
    integer
        Whether to try only integers, even for an option that is a `float`.
    """

    low: float
    high: float
    log: bool = False
    integer: bool = False

    def __post_init__(self) -> None:
        require(math.isfinite(self.high - self.low), "a range must have finite ends")
        require(self.low <= self.high, f"a range must start with its least value, not {self.low} to {self.high}")
        require(self.low > 0 or not self.log, "a logarithmic range must start above 0")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}" + (", logarithmic" if self.log else "")


class OneOf:
    """One of the given values.

    Parameters
    ----------
    *values
        The values to try. Use a few of them instead of `Between` if each new value reruns an expensive step.
    """

    def __init__(self, *values: object) -> None:
        require(values, "a range needs at least one value")
        self.values = values

    def __str__(self) -> str:
        return ", ".join(map(str, self.values))


Range = Between | OneOf


class When:
    """A condition on other options, without which an option has no effect and is not searched.

    Declare it beside the range: `Annotated[float, Between(0, 1), When(method="threshold")]`.

    Parameters
    ----------
    **values
        For each option, which must be declared earlier, the value that it must have, or a tuple of alternatives.
    """

    def __init__(self, **values: object) -> None:
        require(values, "a condition needs at least one option")
        self.values = {name: value if isinstance(value, tuple) else (value,) for name, value in values.items()}

    def __str__(self) -> str:
        return " and ".join(f"{name} is {' or '.join(map(str, values))}" for name, values in self.values.items())
