"""The options of one run, other than the dataset and the corpus."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from wsibench.errors import check_minimum, make_unknown_choice_error
from wsibench.inducers.conversions import Conversion
from wsibench.inducers.inducer import Inducer
from wsibench.inducers.shards import check_shardable
from wsibench.metrics.catalog import PROTOCOLS
from wsibench.store.repository import Store


def generate_invocation_id() -> str:
    return uuid.uuid4().hex[:16]


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """The options of one run, from the command line or the library. `wsibench.run` describes the fields."""

    inducer: Inducer
    conversion: Conversion
    seed: int = 0
    store: Store | None = None
    name: str = ""
    source_url: str = ""
    dev_sets: Sequence[str] = ()
    protocol: str = "default"
    mapping: bool = True
    chance: Sequence[str] = ()
    entrants: bool = False
    force: bool = False
    shards: int = 1
    all_scores: bool = True
    """If False, the built-in scores that a leaderboard's table does not show are not computed."""
    invocation: str = field(default_factory=generate_invocation_id)
    """Identifies the command or the library call. The runs of all its seeds share it."""

    def __post_init__(self) -> None:
        check_minimum(0, self, "seed")
        if self.shards > 1:
            check_shardable(self.inducer)
        if self.protocol not in PROTOCOLS:
            raise make_unknown_choice_error("protocol", self.protocol, PROTOCOLS)
