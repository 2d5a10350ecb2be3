"""Count the tokens of the replies that a run uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class TokenUsage:
    counts: list[int | None] = field(default_factory=list)
    """The tokens of each request and its reply, or None if the endpoint did not report them."""

    @property
    def total(self) -> int | None:
        """None if there was no request, or if a count is unknown."""
        return None if not self.counts or None in self.counts else sum(filter(None, self.counts))


current_usage: ContextVar[TokenUsage | None] = ContextVar("token_usage", default=None)


@contextmanager
def track_token_usage() -> Iterator[TokenUsage]:
    """Yield the usage of the block. A cached reply counts with its original tokens."""
    usage = TokenUsage()
    with current_usage.set(usage):
        yield usage
