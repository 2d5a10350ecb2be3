"""Senseval's two flags among gold labels: `P` marks a proper name, and `U` an occurrence that fits no sense."""

from collections.abc import Iterable

from wsibench.io.diagnostics import WarningCounter
from wsibench.metrics.keys import Key, KeyFromFile, Weights, format_instance_location

FLAG_WARNING = "had Senseval's flag P (proper name) or U (unassignable); a flag is no sense, and is not scored"


def detect_flags(labels: Iterable[str]) -> set[str]:
    """Return the flags among a file's `labels`. There are none if the file uses capital letters as sense labels."""
    capitals = {label for label in labels if len(label) == 1 and "A" <= label <= "Z"}
    return capitals if capitals <= {"P", "U"} else set()


def remove_flags(flags: set[str], weights: Weights) -> Weights:
    """Return one instance's `weights` without the labels in `flags`."""
    senses = {label: weight for label, weight in weights.items() if label not in flags}
    return senses if any(senses.values()) else {}


def find_key_flags(key: Key) -> tuple[set[str], list[str]]:
    """Return the flags that a gold key uses, and a note that counts them.

    Only a key file has flags. Labels passed from Python or read from a table are always senses.
    """
    if not isinstance(key, KeyFromFile):
        return set(), []
    flags = detect_flags(label for instances in key.values() for weights in instances.values() for label in weights)
    warning_counter = WarningCounter("gold instance")
    for word, instances in key.items():
        for id, weights in instances.items():
            if flags & weights.keys():
                warning_counter.add(FLAG_WARNING, format_instance_location(key, word, id))
    return flags, warning_counter.format_notes()
