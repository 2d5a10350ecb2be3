"""Count the words at fixed distances from each word. This module loads Numba, so it is imported lazily."""

import numpy as np

from wsibench.toolkit import Array, kernel

_OFFSETS = (-2, -1, 1, 2)


@kernel
def count_by_offset(tokens: Array, spelling_to_word: Array, row_count: int, column_count: int) -> Array:
    """Count the co-occurrences of the `row_count` and the `column_count` most frequent words at each offset.

    `tokens` and `spelling_to_word` are the corpus's `cased_tokens` and `word_of_spelling`.
    """
    counts = np.zeros((row_count, len(_OFFSETS), column_count), np.uint32)
    for i in range(len(tokens)):
        word_id = spelling_to_word[tokens[i]]
        if word_id < row_count:
            for slot, offset in enumerate(_OFFSETS):
                if 0 <= i + offset < len(tokens) and spelling_to_word[tokens[i + offset]] < column_count:
                    counts[word_id, slot, spelling_to_word[tokens[i + offset]]] += 1
    return counts.reshape(row_count, -1)
