"""The senses that `Graph.fit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wsibench import Context, SenseModel
from wsibench.toolkit import Array, unpack_strings
from wsibench_graph.cooccurrence import get_content_lemma


@dataclass
class GraphModel(SenseModel):
    """The lemmas that vote for each sense of one target, with the largest sense first."""

    lemmas: Array
    """The lemmas as packed text, so that the model needs no corpus."""
    votes: Array
    """The vote of each lemma (row) for each sense (column)."""
    forms: Array
    """The forms of the target, which never vote."""
    window: int
    decay: float
    telling_words: Array
    """For each sense, its most significant lemmas, joined by tabs."""

    def predict(self, contexts: Sequence[Context]) -> Array:
        """Return each sense's fraction of the votes of each context's words."""
        lemma_to_row = {lemma: row for row, lemma in enumerate(unpack_strings(self.lemmas))}
        forms = set(self.forms.tolist())

        @cache
        def get_vote_row(token: str) -> int | None:
            return (
                None
                if token.lower() in forms
                else lemma_to_row.get(get_content_lemma(token, contexts[0].language) or "")
            )

        votes = np.zeros((len(contexts), self.votes.shape[1]))
        for context_votes, context in zip(votes, contexts, strict=True):
            left, right = context.window(self.window)
            token_distances = [*enumerate(reversed(left), 1), *enumerate(right, 1)]
            distance_rows = [
                (distance, row) for distance, token in token_distances if (row := get_vote_row(token)) is not None
            ]
            context_votes += (
                np.array([distance**-self.decay for distance, _ in distance_rows])
                @ self.votes[[row for _, row in distance_rows]]
            )
        # A context in which no word votes is assigned the largest sense.
        votes[~votes.any(1), 0] = 1
        return np.asarray((votes / votes.sum(1, keepdims=True)).round(6))

    def describe(self) -> list[list[str]]:
        """Return the lemmas of each sense that co-occur most significantly with the target."""
        return [words.split("\t") for words in self.telling_words.tolist()]
