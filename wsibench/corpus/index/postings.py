"""The positions of each word. They are stored separately for each *segment* of the corpus.

A segment lists its words, and for each word the gaps between its positions. A gap takes one byte for every seven
bits, low bits first, and its last byte has the top bit set. So a position takes about two bytes, whatever its value.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wsibench.compute.arrays import Array, concatenate_ranges


@dataclass
class Segment:
    """The positions of the words in the tokens from `start` to `stop`."""

    start: int
    stop: int
    words: Array
    """The IDs of the words that occur, in ascending order."""
    ends: Array
    """The offset in `gaps` at which each word's gaps end."""
    gaps: Array

    def decode_positions(self, words: Array) -> tuple[Array, Array]:
        """Return the concatenated positions of `words`, and the offsets that delimit each word's positions."""
        indices = np.minimum(self.words.searchsorted(words.astype(self.words.dtype)), len(self.words) - 1)
        starts = np.where(indices > 0, self.ends[indices - 1], 0).astype(np.int64)
        lengths = np.where(self.words[indices] == words, self.ends[indices] - starts, 0)
        data = self.gaps[concatenate_ranges(starts, lengths)]

        stops = np.append(0, np.flatnonzero(data >= 128) + 1)
        shifts = 7 * concatenate_ranges(np.zeros(len(stops) - 1, np.int64), np.diff(stops))
        sums = np.append(0, ((data & 127).astype(np.int64) << shifts).cumsum())[stops]
        bounds = stops.searchsorted(np.append(0, lengths.cumsum()))
        # The cumulative sums span all words, but each word's gaps are relative to the start of the segment.
        return self.start + sums[1:] - sums[bounds[:-1]].repeat(np.diff(bounds)), bounds


def iter_segments(index: Mapping[str, Array]) -> Iterator[Segment]:
    """Yield the segments of `index`. `index["segments"]` has their offsets in the tokens, words and gaps."""
    for (start, first_word, first_gap), (stop, last_word, last_gap) in pairwise(index["segments"].tolist()):
        word_slice = slice(first_word, last_word)
        yield Segment(
            start,
            stop,
            index["segment_words"][word_slice],
            index["gap_ends"][word_slice],
            index["gaps"][first_gap:last_gap],
        )
