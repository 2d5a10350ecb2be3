from dataclasses import dataclass
from pathlib import Path

import wsibench


@dataclass
class Mine(wsibench.Inducer):
    def induce(self, word):
        return word.rng().integers(int(Path("size.txt").read_text()), size=len(word.contexts))


@wsibench.hookimpl
def wsibench_register(registry):
    registry.inducer("mine", Mine)
