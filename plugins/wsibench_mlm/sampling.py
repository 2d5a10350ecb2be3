"""Sample words and their contexts from unlabelled text, to estimate a `Background`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import numpy as np
import regex

from wsibench import Context, Language
from wsibench.toolkit import File, require

_WORD = regex.compile(r"(?<![\p{L}\p{M}'’-])\p{L}[\p{L}\p{M}]+(?![\p{L}\p{M}'’-])")
_MAX_LINES = 100_000
_MIN_WORDS_PER_LINE = 5
_MIN_OCCURRENCES, _MAX_OCCURRENCES = 4, 8
_MIN_WORDS = 50
SAMPLE_SIZE = 2000
"""Twice as many contexts gave no better senses on the dev sets."""


def sample_words_from_file(path: Path, encoding: str, language: Language) -> list[list[Context]]:
    """Return a sample of words from a file that has a sentence or a paragraph on each line."""
    words = sample_words(File(path.expanduser()).iter_lines(encoding, "inducer.encoding"), language, SAMPLE_SIZE)
    require(
        len(words) >= _MIN_WORDS,
        f"{path}: this text is too short for a background. It needs {_MIN_WORDS} content words that each occur "
        f"in {_MIN_OCCURRENCES} lines, and has {len(words)}. Provide several thousand sentences, "
        "each on a line of its own",
    )
    return words


def sample_words(lines: Iterable[str], language: Language, size: int) -> list[list[Context]]:
    """Return a few contexts of each of many content words, about `size` in all, from the first lines of a text.

    A word is sampled with a probability proportional to its frequency, since target words tend to be frequent.
    """
    lemma_occurrences = defaultdict(list)
    for line in dict.fromkeys(islice(lines, _MAX_LINES)):
        matches = list(_WORD.finditer(line))
        if len(matches) < _MIN_WORDS_PER_LINE:
            continue
        # Two occurrences in one line are too similar, so only the last is kept.
        for lemma, span in {language.lemmatize(match[0].lower()): match.span() for match in matches}.items():
            if lemma not in language.stop_words:
                lemma_occurrences[lemma].append((line, span))

    rng = np.random.default_rng(0)
    frequent_words = [occurrences for occurrences in lemma_occurrences.values() if len(occurrences) >= _MIN_OCCURRENCES]
    words: list[list[Context]] = []
    for occurrences in sorted(frequent_words, key=lambda occurrences: rng.exponential() / len(occurrences)):
        if size <= 0:
            break
        sampled_occurrences = (occurrences[i] for i in rng.permutation(len(occurrences))[:_MAX_OCCURRENCES])
        words.append([Context("", line, span, language) for line, span in sampled_occurrences])
        size -= len(words[-1])
    return words
