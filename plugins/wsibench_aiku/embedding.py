"""Draw a target's substitutes and embed them. This does not depend on k, so the result is cached."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsibench import Word
from wsibench.toolkit import Array, cached_arrays
from wsibench_aiku.scode import draw_substitutes, embed
from wsibench_aiku.substitutes import Substitutes, Vectors


@dataclass
class Embedding:
    """The substitutes that were sampled for one target, and their vectors on the unit sphere."""

    substitutes: Array
    """Their word IDs in the language model, in ascending order."""
    counts: Array
    """How often each was drawn."""
    points: Array
    drawn: Array
    """The draws of each of the word's instances."""


def embed_substitutes(
    word: Word,
    finder: Substitutes,
    instance_vectors: Vectors,
    corpus_windows: Array,
    draw_count: int,
    options: Mapping[str, Any],
) -> Embedding:
    """Draw substitutes for each context, and embed them by S-CODE.

    Parameters
    ----------
    word : Word
        The target, which provides the random seeds.
    finder : Substitutes
        Finds the substitutes of a window.
    instance_vectors : pair of arrays
        The substitutes of the word's instances, and their probabilities.
    corpus_windows : array
        The windows of the corpus contexts that are added to the instances.
    draw_count : int
        The number of substitutes to draw for each context.
    options : mapping
        The options of `scode.embed`.
    """

    def build_embedding() -> dict[str, Array]:
        drawn = draw_substitutes(
            *finder.append_corpus_vectors(instance_vectors, corpus_windows), draw_count, word.rng("pairs")
        )
        counts = np.bincount(drawn.ravel())
        (substitutes,) = np.nonzero(counts)
        id_to_index = np.cumsum(counts > 0) - 1
        _, points = embed(id_to_index[drawn], word.rng("s-code"), **options)
        instance_draws = drawn[: len(word.contexts)]
        return {"substitutes": substitutes, "counts": counts[substitutes], "points": points, "drawn": instance_draws}

    key = [finder.model.key, instance_vectors, corpus_windows, word.seed, draw_count, options]
    return Embedding(**cached_arrays("s-code", key, build_embedding))
