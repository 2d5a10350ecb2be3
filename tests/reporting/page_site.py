"""The store and the pages that the tests of the leaderboard page share."""

import contextlib
import csv
import functools
import itertools
from pathlib import Path

import pytest

import wsibench
from tests.browsers import BrowserPage
from tests.helpers import write_plugin
from wsibench.cli.main import dispatch
from wsibench.registry.loading import load_registry

SPECIAL_CHARACTERS = "</script><img/src=x>&\"'"
WORDS = [f"w{n:02}" for n in range(20)] + [SPECIAL_CHARACTERS]
LONG_ROW_LABEL = "mine note=a_very_long_value_that_differs_from_the_other_only_at_its_end"
GOLD = [n % 2 for n in range(20)]
GOLD_BOARD, UNLABELLED_BOARD = "#file-gold-csv", "#file-plain-csv"
# The inducer labels 2k instances at random. With k=4, one word has an extra cluster, which rounding hides.
INDUCER_BODY = f"""ids = [int(context.text.split('private')[1].split()[0]) + 1 for context in word.contexts]
        labels = [word.rng(str(i)).integers(2) if i <= 2 * self.k else (i - 1) % 2 for i in ids]
        labels[0] = 2 if (self.k, word.name) == (4, "w00") else labels[0]
        return wsibench.Senses(labels, {{0: [{SPECIAL_CHARACTERS!r}]}})"""


def write_dataset(name, column_count):
    occurrences = (
        [word, f"{SPECIAL_CHARACTERS} private{n} <head>w</head>", f"secret{s}"]
        for word in WORDS
        for n, s in enumerate(GOLD)
    )
    with Path(name).open("w", newline="") as stream:
        csv.writer(stream).writerows(line[:column_count] for line in [["word", "context", "sense"], *occurrences])


@functools.cache
def build_site(directory):
    """Fill `directory` with pages of three boards: a private gold key, its instances unlabelled, and the demo."""
    directory.mkdir()
    with contextlib.chdir(directory):
        write_dataset("gold.csv", 3)
        write_dataset("plain.csv", 2)
        write_plugin(INDUCER_BODY, fields="k: int = 2\n    note: str = ''")
        registry = load_registry(["mine.py"])
        for name, notes in {"gold.csv": ["", LONG_ROW_LABEL.split("=")[1]], "plain.csv": [""]}.items():
            dataset = wsibench.load_dataset("file", path=name)
            for k, note, seed in itertools.product([2, 4], notes, [0, 1]):
                inducer = registry.create_instance("inducer", "mine", {"k": k, "note": note})
                wsibench.run(inducer, dataset, seed=seed, language="en", store="results", plugins=["mine.py"])
        wsibench.run("random", store="results")
        pages = {"page": ["ari"], "published": ["ari", "--publish"], "lower": ["conditional_entropy"]}
        pages |= {"adjusted": ["fuzzy_avg_adjusted"]}
        for name, options in pages.items():
            assert dispatch(["leaderboard", "--output", f"{name}.html", "--rank-by", *options]) == 0
    return directory


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    return build_site(tmp_path_factory.getbasetemp() / "leaderboard_site")


@pytest.fixture
def browser_page(browser, site_directory):
    browser_page = BrowserPage(browser, site_directory)
    browser_page.open("page.html")
    return browser_page
