"""Write a corpus of any size for scalability tests: python benchmarks/generate_corpus.py FOLDER 1100

The second argument is the number of files, each with a million words. The words follow Zipf's law with unbounded ranks,
and each depends on the previous two, so the vocabulary and the n-gram count keep growing as in real text. The
frequent words use the spellings of enwiki40m, so that a dataset's targets occur. The text has no meaning.
"""

import sys
from pathlib import Path

import numpy as np

import wsibench
from wsibench.toolkit import Array, kernel, map_in_threads, pack_strings

WORDS_PER_FILE, WORDS_PER_DOCUMENT, WORDS_PER_SENTENCE = 10**6, 2500, 22
REAL_WORD_COUNT, HEAD_SIZE, HEAD_PROBABILITY, TAIL_EXPONENT = 200_000, 8000, 0.85, 0.65
"""The frequency of the first HEAD_SIZE words decays as 1 / rank, and that of the others faster."""


@kernel
def _hash_to_uniform(a: int, b: int, c: int) -> float:
    """Return a number between 0 and 1 that depends on the three arguments alone."""
    state = np.uint64(0)
    for value in (a, b, c):
        state = (state + np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return float(state >> np.uint64(11)) / 2**53


@kernel
def _generate_ranks(seed: int) -> Array:
    """Return the word ranks of a file. Each is sampled conditionally on the previous two, one or zero words."""
    ranks = np.zeros(WORDS_PER_FILE, np.int64)
    for i in range(2, len(ranks)):
        order_draw, quantile = _hash_to_uniform(seed, i, 0), _hash_to_uniform(seed, i, 1)
        successor_index = int(min((1 - quantile) ** -2.5, 1e15))
        if order_draw < 0.8:
            quantile = _hash_to_uniform(ranks[i - 2] if order_draw < 0.25 else -1, ranks[i - 1], successor_index)
        if quantile < HEAD_PROBABILITY:
            ranks[i] = int((HEAD_SIZE + 1) ** (quantile / HEAD_PROBABILITY)) - 1
        else:
            ranks[i] = int(min(HEAD_SIZE * ((1 - quantile) / (1 - HEAD_PROBABILITY)) ** (-1 / TAIL_EXPONENT), 1e15))
    return ranks


@kernel
def _render_text(ranks: Array, letters: Array, starts: Array, seed: int) -> Array:
    """Return the text, with a sentence on each line."""
    text, offset = np.empty(64 * len(ranks), np.uint8), 0
    for i, rank in enumerate(ranks):
        if rank < len(starts) - 1:
            for letter in letters[starts[rank] : starts[rank + 1] - 1]:
                text[offset], offset = letter, offset + 1
        else:
            text[offset], offset = ord("q"), offset + 1
            while rank:
                text[offset], offset, rank = ord("a") + rank % 26, offset + 1, rank // 26
        punctuation_draw = _hash_to_uniform(seed, i, 2) * WORDS_PER_SENTENCE
        if punctuation_draw < 2.3:
            text[offset], offset = ord(".") if punctuation_draw < 1 else ord(","), offset + 1
        text[offset], offset = ord("\n") if punctuation_draw < 1 else ord(" "), offset + 1
    return text[:offset]


def main(output_directory: Path, file_count: int) -> None:
    packed_words = pack_strings(
        [word for word in wsibench.load_corpus("enwiki40m").vocabulary[:REAL_WORD_COUNT] if word.isalpha()]
    )
    starts = np.append(0, np.flatnonzero(packed_words == ord("\n")) + 1)
    output_directory.mkdir(parents=True)

    def write_file(file_index: int) -> None:
        with (output_directory / f"wiki_{file_index:05}").open("wb") as stream:
            for document_index, ranks in enumerate(
                np.split(_generate_ranks(file_index), WORDS_PER_FILE // WORDS_PER_DOCUMENT)
            ):
                text = _render_text(ranks, packed_words, starts, -1 - file_index * WORDS_PER_FILE - document_index)
                stream.write(b'<doc id="%d">\n%b\n</doc>\n' % (document_index, text.tobytes()))

    map_in_threads(write_file, range(file_count), "Writing the corpus")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
