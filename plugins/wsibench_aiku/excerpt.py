"""Export the subset of a model that some texts need. KenLM scores them with it as with the full model."""

from collections.abc import Iterable, Sequence

import numpy as np

from wsibench.toolkit import Array
from wsibench_aiku.hashing import hash_rows
from wsibench_aiku.tables import Tables
from wsibench_aiku.text import MARKER_TOKENS


def format_arpa_excerpt(tables: Tables, words: Sequence[str], texts: Array) -> str:
    """Return ARPA text with the n-grams that occur in any row of `texts`. A row may have `PAD` at both ends."""
    tokens = np.append(np.arange(len(MARKER_TOKENS), dtype=texts.dtype), texts)
    # An n-gram can start only where the model contains its prefix of length n - 1.
    starts = np.arange(len(tokens))
    remaining_lengths = np.append(
        np.ones(len(MARKER_TOKENS), int), np.tile(np.arange(texts.shape[1], 0, -1), len(texts))
    )
    header, sections = [], []
    for n in range(1, tables.max_order + 1):
        starts = starts[remaining_lengths[starts] >= n]
        grams = tokens[starts[:, None] + np.arange(n)]
        _, first_indices, inverse = np.unique(hash_rows(grams), return_index=True, return_inverse=True)
        present_indices, probability, backoff = tables.get_weights(grams[first_indices])
        starts = starts[np.isin(inverse, present_indices, kind="table")]
        header.append(f"ngram {n}={len(present_indices)}\n")
        sections.append(f"\n\\{n}-grams:\n")
        columns = [map(words.__getitem__, column) for column in grams[first_indices[present_indices]].T.tolist()]
        fields: list[Iterable[object]] = [probability.tolist(), map(" ".join, zip(*columns, strict=True))]
        if n < tables.max_order:
            sections += map("{:.6f}\t{}\t{:.6f}\n".format, *fields, backoff.tolist(), strict=True)
        else:
            sections += map("{:.6f}\t{}\n".format, *fields, strict=True)
    return "".join(["\\data\\\n", *header, *sections, "\n\\end\\\n"])
