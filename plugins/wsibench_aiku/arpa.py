"""Read a model from an ARPA file, and convert it to the batch format of `tables`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wsibench.toolkit import Array, kernel, map_in_threads
from wsibench_aiku.hashing import build_hash_table, find_row_indices, find_slots, mix_hash

_TAB, _NEWLINE, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"\t\n +-.09e"
_BATCH_SIZE = 2**21


@dataclass
class Ngrams:
    """The n-grams of one order, with log10 weights."""

    tokens: Array
    probability: Array
    backoff: Array


@kernel
def _parse_float(data: Array, position: int) -> tuple[float, int]:
    """Return the next float on the line, or 0 if there is none, and the position after it."""
    while data[position] <= _SPACE and data[position] != _NEWLINE:
        position += 1
    sign, digits, scale, step, exponent, exponent_sign = 1.0, 0.0, 1.0, 1.0, 0, 0
    while data[position] > _SPACE:
        byte = data[position]
        if _ZERO <= byte <= _NINE:
            if exponent_sign:
                exponent = 10 * exponent + byte - _ZERO
            else:
                digits, scale = 10 * digits + byte - _ZERO, scale * step
        elif byte == _POINT:
            step = 10.0
        elif byte == _MINUS:
            sign, exponent_sign = (sign, -1) if exponent_sign else (-1.0, 0)
        elif byte | 32 == _E:
            exponent_sign = 1
        elif byte != _PLUS:  # inf
            digits = 99.0
        position += 1
    return sign * digits / scale * (10.0 ** (exponent_sign * exponent) if exponent_sign else 1.0), position


@kernel
def _parse_section(data: Array, position: int, count: int, n: int) -> tuple[Array, Array, Array]:
    """Parse `count` lines. Return the hash of each word, the two weights, and the span of each unigram's word."""
    keys, weights = np.empty((count, n), np.uint64), np.empty((2, count), np.float32)
    spans = np.empty((count if n == 1 else 0, 2), np.int64)
    for i in range(count):
        while data[position] <= _SPACE:
            position += 1
        weights[0, i], position = _parse_float(data, position)
        for j in range(n):
            while data[position] <= _SPACE:
                position += 1
            key, start = np.uint64(1), position
            while data[position] > _SPACE or data[position] not in (_SPACE, _TAB, _NEWLINE, 13):
                key = mix_hash(key, data[position])
                position += 1
            keys[i, j] = key
            if n == 1:
                spans[i] = start, position
        weights[1, i], position = _parse_float(data, position)
    return keys, weights, spans


def read_arpa(path: Path) -> tuple[list[str], list[Ngrams]]:
    """Return the words and the n-grams. Lines are not validated, so `path` must be plain text that KenLM accepts."""
    text = path.read_bytes()
    position = text.index(b"\\1-grams:")
    counts = [int(count) for count in re.findall(rb"^ngram +\d+ *= *(\d+)", text[:position], re.MULTILINE)]
    starts = [position := text.index(b"\n\\%d-grams:" % n, position - 1) + 10 for n in range(1, len(counts) + 1)]
    data = np.frombuffer(text, np.uint8)

    keys, _, spans = _parse_section(data, starts[0], counts[0], 1)
    words = [text[start:stop].decode(errors="replace") for start, stop in spans.tolist()]
    table = build_hash_table(keys.ravel())
    word_ids = np.zeros(len(table), np.int32)
    word_ids[find_slots(table, keys.ravel())] = np.arange(len(words))

    def read_section(n: int) -> Ngrams:
        keys, weights, _ = _parse_section(data, starts[n - 1], counts[n - 1], n)
        return Ngrams(word_ids[find_slots(table, keys.ravel())].reshape(-1, n), *weights)

    return words, map_in_threads(read_section, range(1, len(counts) + 1))


def _compute_gains(orders: Sequence[Ngrams], grams: Ngrams) -> Array:
    """Return each n-gram's log probability minus its backed-off log probability."""

    def compute_backoff_probability(rows: Array) -> Array:
        lower = orders[rows.shape[1] - 2]
        suffixes, contexts = (find_row_indices(subgrams, lower.tokens) for subgrams in (rows[:, 1:], rows[:, :-1]))
        suffix_probability = np.append(lower.probability, np.float32(0))[suffixes]
        if (pruned := suffixes < 0).any():  # SRILM may keep an n-gram without its suffix
            suffix_probability[pruned] = compute_backoff_probability(rows[pruned, 1:])
        return np.asarray(suffix_probability + np.append(lower.backoff, np.float32(0))[contexts])

    return np.asarray(grams.probability - compute_backoff_probability(grams.tokens))


def build_batches(orders: Sequence[Ngrams]) -> list[dict[str, Array]]:
    """Return the model in the batches that `tables` describes."""
    unigrams = orders[0]
    model_batches = [{"probability1": unigrams.probability, "contexts1": unigrams.tokens, "backoff1": unigrams.backoff}]
    gains = map_in_threads(lambda grams: _compute_gains(orders, grams), orders[1:])
    for n, (grams, gain) in enumerate(zip(orders[1:], gains, strict=True), 2):
        for start in range(0, max(len(gain), 1), _BATCH_SIZE):
            batch_slice = slice(start, start + _BATCH_SIZE)
            has_backoff = grams.backoff[batch_slice] != 0
            batch = {
                "grams": grams.tokens[batch_slice],
                "probability": grams.probability[batch_slice],
                "gain": gain[batch_slice],
                "contexts": grams.tokens[batch_slice][has_backoff],
                "backoff": grams.backoff[batch_slice][has_backoff],
            }
            model_batches.append({f"{name}{n}": array for name, array in batch.items()})
    return model_batches
