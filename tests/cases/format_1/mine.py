from dataclasses import dataclass

import wsibench


@dataclass
class Mine(wsibench.Inducer):
    k: int = 2

    def induce(self, word):
        return [int(context.text[-1]) % self.k for context in word.contexts]


@wsibench.hookimpl
def wsibench_register(registry):
    registry.inducer("mine", Mine)
    registry.score("size", lambda gold, system: len(gold))
