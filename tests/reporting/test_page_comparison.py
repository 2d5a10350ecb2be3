"""Tests of the leaderboard page's comparison of two systems."""

import itertools

import numpy as np
import pytest
from selenium.webdriver.support.select import Select

from tests.browsers import browser as browser
from tests.helpers import write_file
from tests.reporting.page_site import GOLD_BOARD
from tests.reporting.page_site import browser_page as browser_page
from tests.reporting.page_site import site_directory as site_directory
from wsibench.metrics.catalog import MetricCatalog
from wsibench.reporting import plot_data
from wsibench.stats import pairwise, resampling

COMPARISON = f"{GOLD_BOARD} .comparison"


def select_options(browser_page, *choices):
    for position, choice in enumerate(choices, 1):
        menu = browser_page.find_element(f"{COMPARISON} label:nth-child({position}) select")
        Select(menu).select_by_visible_text(choice)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "score", "aggregation"),
    [
        ("page.html", "ari", "The total is the mean of the word scores."),
        ("lower.html", "conditional_entropy", "The total is the mean of the word scores."),
        ("adjusted.html", "fuzzy_avg_adjusted", "then combined, and then adjusted for chance"),
    ],
)
def test_comparison_matches_compare_command(browser_page, site_directory, cli, page, score, aggregation):
    browser_page.open(page)
    for pair in [("random", "singletons"), ("singletons", "random"), ("one_cluster", "mine"), ("mine k=4", "mine")]:
        comparison = cli(
            "compare", *pair, "--store", site_directory / "results", "--dataset=gold.csv", "--rank-by", score, "--json"
        ).json
        select_options(browser_page, *pair)
        total = "In total, A − B is {difference:+z.3f}, 95% CI {interval[0]:z.3f} to {interval[1]:z.3f}, p = {p:.4f}."
        (text,) = browser_page.map_elements(COMPARISON)
        assert total.format(**comparison["metrics"][score]) in text and aggregation in text
        assert "Of 21 words, A wins {a}, B wins {b},".format(**comparison["words_won"]) in text
    words = browser_page.map_elements(f"{COMPARISON} td.name")
    assert words[-1] == next(iter(comparison["wins"]["b"]))
    browser_page.find_element(f"{COMPARISON} .opens").click()
    browser_page.find_element("dialog [name=next]").click()
    assert browser_page.map_elements("dialog :is(h2, h3)") == [words[1], *pair]


@pytest.mark.slow
def test_comparison_without_senses_offers_no_click(browser_page):
    select_options(browser_page, "random", "random")
    (text,) = browser_page.map_elements(COMPARISON)
    assert "the same system" in text and "Click" not in text


@pytest.mark.slow
def test_comparison_on_large_dataset_first_lists_words_with_senses(browser_page, site_directory, cli, monkeypatch):
    monkeypatch.setattr(plot_data, "_MAX_WORDS", 5)
    page = cli("leaderboard", "--store", site_directory / "results", "--format=html").out
    (site_directory / "truncated.html").write_text(page)
    browser_page.open("truncated.html")
    rows, has_senses = f"{COMPARISON} tbody tr", "e.querySelector('.opens') !== null"
    assert browser_page.map_elements(rows, has_senses) == [True] * 5
    assert "Of 21 words" in browser_page.map_elements(COMPARISON)[0]
    select_options(browser_page, "mine", "mine k=4", "all 21")
    assert sorted(browser_page.map_elements(rows, has_senses)) == [False] * 16 + [True] * 5


@pytest.mark.parametrize("word_count", [1, 6, 300])
@pytest.mark.parametrize("name", ["ari", "fuzzy_avg_adjusted", "supervised_recall", "change_spearman"])
def test_pairwise_statistics_match_those_of_each_pair_alone(name, word_count):
    score, generator = MetricCatalog()[name], np.random.default_rng(0)
    shape = word_count, len(score.parts)
    rows = [(generator.random(shape), generator.integers(4, size=shape).astype(float)) for _ in range(3)]
    rows.append(rows[0])
    pairs = list(itertools.combinations(rows, 2))
    with np.errstate(invalid="ignore"):
        p_values = pairwise.compute_pairwise_p_values(
            score.combine, rows, is_function_of_means=name != "change_spearman"
        )
        assert p_values == [resampling.compute_p_values(score.combine, a, [b])[0] for a, b in pairs]
        assert pairwise.compute_pairwise_intervals(score.combine, rows) == [
            resampling.compute_bootstrap_intervals(score.combine, [a], b)[0] for a, b in pairs
        ]


@pytest.mark.slow
def test_comparison_says_when_total_is_weighted_mean(cli):
    write_file("sizes.csv", "word,context,sense\n" + "a,a x,1\na,a y,2\n" * 4 + "b,b x,1\nb,b y,1\nb,b z,2\n")
    cli("inducer=random", "dataset=file", "dataset.path=sizes.csv")
    assert "The total is a weighted mean" in cli("leaderboard", "--format=html", "--rank-by=ari").out
