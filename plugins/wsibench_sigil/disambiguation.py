"""Neill's section 5.5: the words of a context vote for its sense."""

import numpy as np

from wsibench.toolkit import Array


def compute_sense_votes(windows: Array, word_ids: Array, probabilities: Array) -> Array:
    """Return, for each context and sense, the sum of P(W = S_j | w) over the context's relevant words.

    `windows` has a row of word ids for each context. `probabilities` has a row for each of the relevant `word_ids`.
    """
    order = np.argsort(word_ids)
    rows = order[np.minimum(word_ids[order].searchsorted(windows), len(word_ids) - 1)]
    return np.asarray(np.einsum("cw,cws->cs", word_ids[rows] == windows, probabilities[rows]))
