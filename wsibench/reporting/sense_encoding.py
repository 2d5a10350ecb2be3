"""A compact encoding of sense summaries, which are most of the page. `decodeSenses` in its scripts is the inverse.

Each distinct string is stored once, as plain text, so that a text search still shows what a page discloses.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from wsibench.stats.sense_summary import SenseSummary

_DIGITS = "".join(character for character in map(chr, range(40, 127)) if character not in "<>\\")
"""Characters that need no escape in JSON within HTML. The first half ends an integer, and the second continues it."""
_BASE = len(_DIGITS) // 2

type SensesByWordIndex = Mapping[int, Sequence[SenseSummary[str]]]


@cache
def _encode_integer(value: int) -> str:
    """Return the digits of `value`, most significant first."""
    value, digit = divmod(value, _BASE)
    text = _DIGITS[digit]
    while value > 0:
        value, digit = divmod(value, _BASE)
        text = _DIGITS[_BASE + digit] + text
    return text


def encode_senses(systems: Sequence[SensesByWordIndex]) -> dict[str, Any]:
    """Return the string table, and each system's senses of each word as one string.

    `!` separates senses, and a space separates their fields. A field is a sequence of integers, each of which is an
    index into the string table, a count or a percentage. Frequent strings have the shortest indices.
    """
    string_counts = Counter(
        string
        for system in systems
        for senses in system.values()
        for sense in senses
        for string in (sense.label, *sense.words, *sense.examples, *sense.gold)
    )
    codes = {string: _encode_integer(index) for index, (string, _) in enumerate(string_counts.most_common())}

    def encode_sense(sense: SenseSummary[str]) -> str:
        strings: list[Iterable[str]] = [[sense.label, *sense.words], sense.examples, sense.gold]
        integers = [round(sense.share * 100), *sense.gold.values()]
        fields = ["".join(codes[string] for string in field) for field in strings]
        return " ".join([*fields, "".join(map(_encode_integer, integers))])

    return {
        "digits": _DIGITS,
        "strings": list(codes),
        "systems": [
            {index: "!".join(map(encode_sense, senses)) for index, senses in system.items()} for system in systems
        ],
    }
