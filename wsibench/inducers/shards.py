"""Split the words of a run into shards, which separate jobs compute."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsibench.errors import require
from wsibench.inducers.inducer import Inducer

MAX_SHARDS = 1000
"""Slurm's default limit on the size of a job array."""


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    def select_names(self, names: Sequence[str]) -> Sequence[str]:
        """Return this shard's words. Interleaving balances a list that is sorted by frequency."""
        return names[self.index :: self.count]


def check_shard_count(shard_count: int) -> None:
    require(1 <= shard_count <= MAX_SHARDS, f"shards must be between 1 and {MAX_SHARDS:,}, not {shard_count}")


def check_shardable(inducer: Inducer) -> None:
    require(
        inducer.get_supervision() != "llm",
        "shards must be 1 for a chat model, since each shard would have its own budget of tokens",
    )


def can_prepare_subset(inducer: Inducer) -> bool:
    """Return whether a word's predictions are known not to depend on the other words that `prepare` receives."""
    return bool(inducer.words_at_a_time) or type(inducer).prepare is Inducer.prepare
