"""Label contexts with the senses that a chat model has defined."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from wsibench import Context, SenseModel
from wsibench.toolkit import Array, ChatClient, ChatRequest, TrainingPredictions
from wsibench_llm.prompting import build_labelling_requests

UNANSWERED = -1


@dataclass
class Inventory:
    """The senses of one word."""

    word: dict[str, str]
    """The lemma and the part of speech, as they are sent."""
    definitions: list[str]
    """It is empty if the model gave no valid proposal."""


class Labeller:
    """Labels contexts in batches. `instructions` is the rendered prompt, and the sizes are options of `Llm`."""

    def __init__(self, client: ChatClient, instructions: str, window: int, batch_size: int) -> None:
        self._client, self._instructions, self._window, self._batch_size = client, instructions, window, batch_size

    def build_requests(self, inventory: Inventory, contexts: Sequence[Context]) -> list[ChatRequest[Any]]:
        """Return a request for each batch of `contexts`, or none if there is no choice of senses."""
        if len(inventory.definitions) < 2:
            return []
        return build_labelling_requests(
            self._instructions, inventory.word, inventory.definitions, contexts, self._window, self._batch_size
        )

    def label_words(self, words: Sequence[tuple[Inventory, Sequence[Context]]]) -> list[tuple[Array, str]]:
        """Return the labels of each word's contexts, and the cause if any is `UNANSWERED`."""
        requests = [self.build_requests(inventory, contexts) for inventory, contexts in words]
        replies = iter(self._client.fetch_replies([request for group in requests for request in group], "labelling"))
        results = []
        for (inventory, contexts), word_requests in zip(words, requests, strict=True):
            labels, error = np.full(len(contexts), 0 if len(inventory.definitions) == 1 else UNANSWERED), ""
            for index in range(len(word_requests)):
                reply, start = next(replies), index * self._batch_size
                if reply.value is not None:
                    labels[start : start + self._batch_size] = np.array(msgspec.structs.astuple(reply.value)) - 1
                error = error or reply.error
            results.append((labels, error))
        return results


@dataclass
class LlmModel(SenseModel):
    """The senses of one word, as definitions."""

    labeller: Labeller
    inventory: Inventory
    fitted: TrainingPredictions

    can_be_validated = False

    def predict(self, contexts: Sequence[Context]) -> Array:
        """Return each context's label. Unlike in other models, it can depend on the other contexts of its batch."""
        return self.fitted.predict(contexts, lambda unseen: self.labeller.label_words([(self.inventory, unseen)])[0][0])

    def describe(self) -> list[list[str]]:
        return [[definition] for definition in self.inventory.definitions]
