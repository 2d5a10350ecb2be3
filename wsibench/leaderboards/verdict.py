"""The sentence that names the best system, and says whether its lead is significant."""

from collections.abc import Sequence
from typing import NamedTuple

from wsibench.errors import format_truncated_list
from wsibench.io.diagnostics import pluralize
from wsibench.stats import resampling

_MAX_NAMES = 3
_MIN_SHOWN_P = 0.001


class RankedSystem(NamedTuple):
    """A system's score in a ranking, and the result of its paired test."""

    label: str
    value: float
    p: float | None
    """The corrected p-value of the difference from the best system."""
    is_baseline: bool


def get_rank_key(oriented_value: float, is_baseline: bool, label: str) -> tuple[float, bool, str]:
    """Return a key that sorts the highest value first, and a baseline before another system with an equal value."""
    return -oriented_value, not is_baseline, label


def format_p_number(p: float) -> str:
    """Format `p` as `0.031` or `< 0.001`, with enough digits to show on which side of `ALPHA` it is."""
    return f"< {_MIN_SHOWN_P}" if p < _MIN_SHOWN_P else f"{p:.{4 if round(p, 3) == resampling.ALPHA else 3}f}"


def format_p_value(p: float) -> str:
    """Format `p` as `p = 0.031` or `p < 0.001`."""
    return f"p {'= ' if p >= _MIN_SHOWN_P else ''}{format_p_number(p)}"


def format_verdict(ranking: Sequence[RankedSystem], word_count: int, scope: str = "") -> str:
    """Return the verdict on `ranking`, which are sorted best first. `scope` follows the word "best"."""
    best_systems = [system for system in ranking if system.value == ranking[0].value]
    others = ranking[len(best_systems) :]
    names = _join_names([system.label for system in best_systems])
    if all(system.is_baseline for system in best_systems):
        names = f"The baseline{'s' * (len(best_systems) > 1)} {names}"
    subject = f"{names} is best{scope}" if len(best_systems) == 1 else f"{names} tie for best{scope}"
    if not others:
        return f"{subject}." if len(best_systems) > 1 else f"Only {best_systems[0].label} is ranked{scope}."

    non_baselines = [system for system in others if not system.is_baseline]
    if not resampling.can_reach_significance(word_count, sum(not other.is_baseline for other in ranking[1:])):
        return f"{subject}, but a test on {pluralize(word_count, 'word')} cannot tell if the lead is significant."
    if tied := [other for other in others if not resampling.is_significant(other.p)]:
        p_text = f" ({format_p_value(p)})" if len(tied) == 1 and (p := tied[0].p) is not None else ""
        return (
            f"{subject}, but the lead over {_join_names([other.label for other in tied])} is not significant{p_text}."
        )
    others_text = (
        "every baseline"
        if not non_baselines
        else non_baselines[0].label
        if len(non_baselines) == 1
        else "every other system"
    )
    p_text = format_p_value(max(other.p or 0 for other in non_baselines or others))
    p_text = f"largest {p_text}" if len(non_baselines or others) > 1 else p_text
    return f"{subject}, and the lead over {others_text} is significant ({p_text})."


def _join_names(names: Sequence[str]) -> str:
    if 1 < len(names) <= _MAX_NAMES:
        return f"{', '.join(names[:-1])} and {names[-1]}"
    return format_truncated_list(names, _MAX_NAMES)
