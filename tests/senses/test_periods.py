from itertools import pairwise

import lxml.html
import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon

import wsibench
from tests.helpers import write_file, write_plugin
from wsibench.stats.group_comparison import compare_periods

SECOND_SENSE_COUNTS = {"<b>1850": 4, "c. 1900": 6, "1950s": 32, "2000": 30}
"""By period, of 40 occurrences. The names are not in alphabetical order."""


@pytest.fixture
def plugin():
    rows = [
        f"bank,bank {index} {int(index < count)},{period}"
        for period, count in SECOND_SENSE_COUNTS.items()
        for index in range(40)
    ]
    write_file("uses.csv", "\n".join(["word,context,group", *rows]))
    return write_plugin("return [int(c.text[-1]) for c in word.contexts]")


def test_only_pair_of_periods_with_real_change_is_significant(plugin):
    inducer, dataset = (
        wsibench.load_inducer("mine", plugins=["mine.py"]),
        wsibench.load_dataset("file", path="uses.csv"),
    )
    steps = wsibench.learn_words(["bank"], inducer, dataset).words["bank"].period_changes
    assert [(step.from_period, step.to_period, step.change.is_clear) for step in steps] == [
        ("<b>1850", "c. 1900", False),
        ("c. 1900", "1950s", True),
        ("1950s", "2000", False),
    ]
    assert steps[1].change.distance == pytest.approx(jensenshannon([6, 34], [32, 8], base=2))


def test_page_plots_shares_in_chronological_order(plugin, cli):
    output = cli(
        "senses", "bank", "inducer=mine", plugin, "dataset=file", "dataset.path=uses.csv", "--output", "page.html"
    ).out
    assert ["c.", "1900", "1950s", f"{jensenshannon([6, 34], [32, 8], base=2):.2f}"] in [
        line.split()[:4] for line in output.splitlines()
    ]
    (figure,) = lxml.html.parse("page.html").xpath("//figure")
    points = [point.split(",") for point in figure.xpath(".//polyline/@points")[1].split()]
    assert [100 - float(y) for _, y in points] == [2.5 * count for count in SECOND_SENSE_COUNTS.values()]
    assert figure.xpath(".//text/text()")[3:] == list(SECOND_SENSE_COUNTS)


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["1", "10", "2"], ["1", "2", "10"]),
        (["", "2020-03", "2020-11", "2021-01"], ["2020-03", "2020-11", "2021-01"]),
        (["1850", "1900"], []),
        (["fiction", "news", "speech"], []),
        (["fiction 1990", "news 1990", "news 2000"], []),
        (["1850", "1900", "unknown"], []),
    ],
)
def test_groups_are_periods_only_if_their_order_is_known(names, expected):
    groups = np.arange(len(names))
    steps = compare_periods(np.zeros_like(groups), groups, groups, names)
    assert [(step.from_period, step.to_period) for step in steps] == list(pairwise(expected))
