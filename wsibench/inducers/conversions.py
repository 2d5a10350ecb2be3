"""The choices of `convert=`. A conversion turns an inducer's raw weights into the prediction that is scored."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from wsibench.cache.source_hash import Timestamped
from wsibench.errors import check_minimum, require
from wsibench.inducers.ranges import Between
from wsibench.metrics.keys import Weights, get_top_label


class Conversion(Timestamped):
    """The base class of conversions. A conversion is a dataclass, and its fields are its options."""

    cacheable: ClassVar[bool] = False
    """Whether stored results may be reused, because they depend only on the weights, the options and the code.

    A subclass does not inherit this attribute.
    """

    def convert(self, weights: Weights) -> Weights:
        """Return the prediction for one instance, given its raw `weights` by label, which are never empty."""
        raise NotImplementedError


@dataclass
class AsGiven(Conversion):
    """Keep the inducer's weights. A hard label has weight 1."""

    cacheable = True

    def convert(self, weights: Weights) -> Weights:
        return weights


@dataclass
class DefaultConversion(AsGiven):
    """Use the conversion of the inducer's own paper."""


@dataclass
class Hard(Conversion):
    """Keep only the highest-weighted label."""

    cacheable = True

    def convert(self, weights: Weights) -> Weights:
        return {get_top_label(weights): 1.0}


@dataclass
class Threshold(Conversion):
    """Keep the labels that have at least `share` of the instance's weight, and always the highest-weighted label."""

    share: Annotated[float, Between(0.1, 0.5)] = 0.2
    """The minimum fraction of the instance's total weight that a label needs."""

    cacheable = True

    def __post_init__(self) -> None:
        require(0 <= self.share <= 1, f"share must be between 0 and 1, not {self.share}")

    def convert(self, weights: Weights) -> Weights:
        min_weight = min(self.share * sum(weights.values()), max(weights.values()))
        return {label: weight for label, weight in weights.items() if weight >= min_weight}


@dataclass
class TopN(Conversion):
    """Keep the `n` highest-weighted labels."""

    n: Annotated[int, Between(2, 3)] = 2
    """The number of labels to keep."""

    cacheable = True

    def __post_init__(self) -> None:
        check_minimum(1, self, "n")

    def convert(self, weights: Weights) -> Weights:
        return dict(sorted(weights.items(), key=lambda item: (-item[1], item[0]))[: self.n])


@dataclass
class A1000(Conversion):
    """AI-KU's second submission: add 1,000 to each count."""

    minimum: float = 0
    """Labels with a lower weight are dropped first, except for the highest-weighted label."""
    add: float = 1000
    """The constant added to the weight of each label that is kept."""

    cacheable = True

    def __post_init__(self) -> None:
        check_minimum(0, self, "add")

    def convert(self, weights: Weights) -> Weights:
        min_weight = min(self.minimum, max(weights.values()))
        return {label: weight + self.add for label, weight in weights.items() if weight >= min_weight}


@dataclass
class R5A1000(A1000):
    """AI-KU's third submission: drop counts under 5, then add 1,000."""

    minimum: float = 5

    cacheable = True
