"""The coordinates of the page's plot of each sense's share over time."""

import math
from dataclasses import dataclass

from wsibench.senses.report import WordReport

MAX_PLOTTED_SENSES = 6
"""The page's style sheet has a colour and a dash pattern for each."""
_MAX_AXIS_LABELS = 5


@dataclass
class PeriodPlot:
    """Coordinates are percentages of the plot area, from its top left corner. Periods are evenly spaced."""

    points_by_sense: dict[str, list[tuple[float, float]]]
    axis_labels: list[tuple[float, str]]


def build_period_plot(word: WordReport) -> PeriodPlot:
    """Return the plot of a word that has `period_changes`."""
    periods = [word.period_changes[0].from_period, *(step.to_period for step in word.period_changes)]
    positions = {period: round(100 * index / (len(periods) - 1), 2) for index, period in enumerate(periods)}
    points_by_sense = {
        sense.label: [
            (x, round(100 - 100 * sense.by_group[period].share, 2) if period in sense.by_group else 100)
            for period, x in positions.items()
        ]
        for sense in word.senses[:MAX_PLOTTED_SENSES]
    }
    labelled = periods[:: math.ceil(len(periods) / _MAX_AXIS_LABELS)]
    return PeriodPlot(points_by_sense, [(positions[period], period) for period in labelled])
