"""Keep concurrent requests within a total number of tokens."""

import threading
from dataclasses import dataclass

from wsibench.errors import Unavailable

_budget_changed = threading.Condition()
"""It is not a field, so that an inducer that has a budget can be copied and pickled."""


@dataclass
class TokenBudget:
    """Each request reserves an upper bound of its tokens before it is sent, and then records the actual number."""

    spent: int = 0
    reserved: int = 0

    def reserve(self, token_count: int, limit: int | None) -> None:
        """Wait until `token_count` fits into `limit`. Raise `Unavailable` if it cannot."""
        with _budget_changed:
            while limit is not None and self.spent + self.reserved + token_count > limit:
                if not self.reserved:
                    raise Unavailable(
                        f"stopped after {self.spent:,} tokens, because the next request may use up to {token_count:,} "
                        f"and max_total_tokens is {limit:,}. The replies are cached, so a new run continues from here"
                    )
                _budget_changed.wait()
            self.reserved += token_count

    def release(self, reserved_count: int, spent_count: int) -> None:
        with _budget_changed:
            self.reserved -= reserved_count
            self.spent += spent_count
            _budget_changed.notify_all()
