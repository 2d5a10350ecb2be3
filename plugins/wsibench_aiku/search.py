"""Exact search for a window's most probable substitutes, over the full vocabulary of a back-off model.

A word's score is its unigram score, plus its value in one run from each of the model's `tables`. The windows are sorted
so that adjacent ones share their longest runs, and only the runs that differ are undone and added.

The scores form a matrix with an upper bound for each column, so only a few columns are scanned for the top words.
"""

import numpy as np

from wsibench.toolkit import Array, inline_kernel, jit_fastmath, kernel, map_in_threads
from wsibench_aiku.tables import Tables

EXCLUDED_SCORE = -1e30
"""The score of a word that is excluded from the substitutes."""
_MIN_SCORE = -1e6
"""A strict lower bound on the scores of all other words."""
_BATCH_SIZE = 4000


@inline_kernel
def _add_run(words: Array, values: Array, scores: Array, previous_scores: Array, upper_bounds: Array) -> None:
    """Add a run to `scores`, and save the old values in `previous_scores`. `len(upper_bounds)` is a power of two."""
    mask = np.uint32(len(upper_bounds) - 1)
    for i in range(len(words)):
        word = words[i]
        previous_scores[i] = scores[word]
        scores[word] = score = previous_scores[i] + values[i]
        upper_bounds[word & mask] = max(upper_bounds[word & mask], score)


@inline_kernel
def _undo_run(words: Array, scores: Array, previous_scores: Array) -> None:
    for i in range(len(words)):
        scores[words[i]] = previous_scores[i]


@jit_fastmath
def _compute_column_maxima(values: Array, maxima: Array) -> None:
    """Treat `values` as a matrix with `len(maxima)` columns, and write each column's maximum to `maxima`."""
    for i in range(len(maxima)):
        maxima[i] = values[i]
    for start in range(len(maxima), len(values), len(maxima)):
        row = values[start : start + len(maxima)]
        for i in range(len(row)):
            maxima[i] = row[i] if row[i] > maxima[i] else maxima[i]


@jit_fastmath
def _count_at_least(values: Array, threshold: np.float32) -> np.int32:
    count = np.int32(0)
    for i in range(len(values)):
        count = np.int32(count + (values[i] >= threshold))
    return count


@inline_kernel
def _find_threshold(upper_bounds: Array, min_count: int, guess: np.float32) -> np.float32:
    """Return a score that `min_count` of the `upper_bounds` reach, and not many more, by bisection from `guess`."""
    low, high, step, threshold = _MIN_SCORE, -_MIN_SCORE, 0.25, float(guess)
    while high - low > 0.01:
        count = _count_at_least(upper_bounds, np.float32(threshold))
        if min_count <= count <= 1.2 * min_count:
            return np.float32(threshold)
        low, high = (threshold, high) if count >= min_count else (low, threshold)
        threshold, step = min(max((low + high) / 2, threshold - step), threshold + step), 2 * step
    return np.float32(low)


@inline_kernel
def _select_top(
    scores: Array, upper_bounds: Array, threshold: np.float32, columns: Array, top_words: Array, top_scores: Array
) -> bool:
    """Stably sort the top words that reach `threshold` into `top_words`. Return whether `top_words` is full."""
    column_count = 0
    for column in range(len(upper_bounds)):
        columns[column_count] = column
        column_count += upper_bounds[column] >= threshold
    size = 0
    for start in range(0, len(scores), len(upper_bounds)):
        row = scores[start : start + len(upper_bounds)]
        for column in columns[:column_count]:
            score = row[column]
            if score >= threshold and (size < len(top_words) or score > top_scores[size - 1]):
                size = min(size + 1, len(top_words))
                index = np.uint64(size - 1)
                while index > 0 and top_scores[index - np.uint64(1)] < score:
                    top_words[index], top_scores[index] = (
                        top_words[index - np.uint64(1)],
                        top_scores[index - np.uint64(1)],
                    )
                    index -= np.uint64(1)
                top_words[index], top_scores[index] = start + column, score
    return size == len(top_words)


@kernel
def _search_batch(
    scores: Array,
    words: Array,
    values: Array,
    runs: Array,
    order: Array,
    column_count: int,
    top_words: Array,
    top_scores: Array,
) -> None:
    columns = np.empty(column_count + 1, np.uint32)
    # Row i of these arrays is the state after adding the window's i longest runs.
    previous_scores = np.empty((runs.shape[1], len(scores)), np.float32)
    upper_bounds = np.empty((runs.shape[1] + 1, column_count), np.float32)
    _compute_column_maxima(scores, upper_bounds[0])
    added_count, previous_runs, threshold = 0, runs[order[0]], np.float32(0)
    for i in order:
        window_runs, shared_count = runs[i], 0
        while (
            shared_count < added_count
            and window_runs[shared_count, 0] == previous_runs[shared_count, 0]
            and window_runs[shared_count, 1] == previous_runs[shared_count, 1]
        ):
            shared_count += 1
        for level in range(added_count - 1, shared_count - 1, -1):
            _undo_run(words[previous_runs[level, 0] : previous_runs[level, 1]], scores, previous_scores[level])
        added_count, previous_runs = shared_count, window_runs
        while added_count < len(window_runs) and window_runs[added_count, 0] < window_runs[added_count, 1]:
            run = slice(window_runs[added_count, 0], window_runs[added_count, 1])
            _compute_column_maxima(upper_bounds[added_count], upper_bounds[added_count + 1])
            _add_run(words[run], values[run], scores, previous_scores[added_count], upper_bounds[added_count + 1])
            added_count += 1
            # An upper bound does not decrease with its scores. After a long run, recomputing the maxima is faster.
            if run.stop - run.start > len(scores) // 16:
                _compute_column_maxima(scores, upper_bounds[added_count])
        min_count = top_words.shape[1]
        while True:
            min_count += min_count // 4 + 1
            threshold = _find_threshold(upper_bounds[added_count], min_count, threshold)
            if (
                _select_top(scores, upper_bounds[added_count], threshold, columns, top_words[i], top_scores[i])
                or threshold == _MIN_SCORE
            ):
                break


def search_substitutes(tables: Tables, unigrams: Array, windows: Array, top: int) -> tuple[Array, Array]:
    """Return each window's `top` words, and their log10 probabilities up to a constant.

    `unigrams` contains each word's log10 probability plus its back-off weight, or `EXCLUDED_SCORE`.
    """
    top = min(top, int(np.count_nonzero(unigrams > EXCLUDED_SCORE)))
    top_words, scores = np.zeros((len(windows), top), np.int32), np.zeros((len(windows), top), np.float32)
    runs = tables.find_runs(windows)
    runs = np.take_along_axis(runs, np.argsort(runs[..., :1] - runs[..., 1:], axis=1, kind="stable"), 1)
    order = np.lexsort(runs[:, :3, 0].T[::-1])
    # With this many columns, scanning the upper bounds takes about as long as scanning the selected columns.
    column_count = 2 ** int(np.log2(len(unigrams) * top) / 2 + 0.5)
    initial_scores = np.pad(unigrams, (0, -len(unigrams) % column_count), constant_values=EXCLUDED_SCORE)
    map_in_threads(
        lambda batch: _search_batch(
            initial_scores.copy(), tables.words, tables.values, runs, batch, column_count, top_words, scores
        ),
        [order[start : start + _BATCH_SIZE] for start in range(0, len(order), _BATCH_SIZE)],
    )
    return top_words, scores
