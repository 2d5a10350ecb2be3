"""`inducer=key` adds the predictions of an external program to the leaderboard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import wsibench
from wsibench import Inducer, Word
from wsibench.toolkit import Supervision, match_key


@dataclass
class KeyFile(Inducer):
    """Predictions read from a key file that another program wrote."""

    path: Path
    """The key file, in which each line is `word instance label[/weight] ...`."""
    encoding: str = "utf-8"
    """The encoding of the key file."""
    supervision: Supervision | None = None
    """What the program has learnt from, which leaderboards show."""

    cacheable = True
    runtime_options = ("supervision",)
    uses_instance_ids = True
    answers_other_ids = True

    def prepare(self, words: Sequence[Word]) -> None:
        key = wsibench.read_key(self.path, self.encoding, option="inducer.encoding")
        instances = {word.name: dict.fromkeys(context.id for context in word.contexts) for word in words}
        match = match_key(key, instances)
        self.key = match.key
        for word in words:
            # Notes on target location do not apply to external predictions, so replace them.
            word.notes[:] = match.notes

    def induce(self, word: Word) -> dict[str, dict[str, float]]:
        return self.key.get(word.name, {})

    def resources(self) -> list[str]:
        return ["made elsewhere"]
