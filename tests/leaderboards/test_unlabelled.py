"""Runs on unlabelled data are evaluated by their agreement."""

from pathlib import Path

import pytest
from sklearn.metrics import adjusted_rand_score

from tests.helpers import write_file

DATASET_OVERRIDES = ["dataset=file", "dataset.path=uses.csv"]
WORDS = ["mill", "bank", "seal"]
# Each string contains the sense labels of a word's twelve instances. For `seal`, every run has one sense.
RUNS = {("A", 0): "aaaaaaaabbcc", ("A", 1): "xxxxxxxxyyyy", ("B", 0): "ppppqqqqrrrr"}


@pytest.fixture
def last_run_output(cli):
    write_file("uses.csv", "word,context\n" + "".join(f"{w},<b>old{n}</b> {w}\n" for w in WORDS for n in range(12)))
    source = f"""
from dataclasses import dataclass
import wsibench
from wsibench.evaluation.contexts import derive_word_seed

@dataclass
class Given(wsibench.Inducer):
    row: str = "A"

    cacheable = True

    def induce(self, word):
        labels = {RUNS!r}[self.row, int(word.seed == derive_word_seed(1, word.name))]
        return ["s" if word.name == "seal" else labels[int(c.text[6:].split("<")[0])] for c in word.contexts]

@wsibench.hookimpl
def wsibench_register(registry):
    registry.inducer("given", Given)
"""
    write_file("given.py", source)
    for row, seed in RUNS:
        result = cli(
            "inducer=given",
            "plugins=[given.py]",
            f"inducer.row={row}",
            f"name={row}",
            f"seed={seed}",
            *DATASET_OVERRIDES,
        )
    return result.out


def compute_ari(first, second):
    return adjusted_rand_score(list(RUNS[first]), list(RUNS[second]))


SEED_AGREEMENT = compute_ari(("A", 0), ("A", 1))
ROW_AGREEMENT = (compute_ari(("A", 0), ("B", 0)) + compute_ari(("A", 1), ("B", 0))) / 2


def test_unlabelled_board_shows_agreement(last_run_output, cli, rows):
    a, b = (rows()[name]["agreement"] for name in "AB")
    assert (a["seeds"], a["others"], b["rows"]["A"]) == pytest.approx((SEED_AGREEMENT, ROW_AGREEMENT, ROW_AGREEMENT))
    assert (a["unstable_senses"], b["unstable_senses"], b["seeds"]) == (4, None, None)
    assert f"{SEED_AGREEMENT:.3f}" in last_run_output and "may agree and still be wrong" in last_run_output
    for option in ("--verbose", "--format=md", "--format=latex", "--format=html"):
        text = cli("leaderboard", option).out
        assert all(
            part in text
            for part in (f"{SEED_AGREEMENT:.3f}", f"{ROW_AGREEMENT:.3f}", "b unstable", "dataset=pseudowords")
        )
    assert "seed_agreement" in cli("leaderboard", "--format", "csv").out


@pytest.mark.slow
def test_word_view_reports_sense_stability(last_run_output, cli):
    senses = cli("leaderboard", "--view", "word", "--format", "json").json
    mill_senses = [s for s in senses if (s["label"], s["word"]) == ("A", "mill")]
    assert [(s["sense"], s["stability_in_seeds"], s["unstable"]) for s in mill_senses] == [
        ("a", 1, False),
        ("b", 0.5, True),
        ("c", 0.5, True),
    ]
    assert (mill_senses[0]["share"], mill_senses[0]["stability_in_others"]) == pytest.approx((8 / 12, 0.5))


def test_page_shows_escaped_sentences_unless_published(last_run_output, cli):
    page = cli("leaderboard", "--format", "html").out
    assert "&lt;/b&gt; <mark>mill</mark>" in page and "<b>old" not in page
    assert "<mark>" not in cli("leaderboard", "--format", "html", "--publish").out


def test_compare_on_unlabelled_data_reports_agreement(last_run_output, cli):
    result = cli("compare", "A", "B", "--json").json
    assert result["agreement"]["words"] == {
        "mill": pytest.approx(ROW_AGREEMENT),
        "bank": pytest.approx(ROW_AGREEMENT),
        "seal": None,
    }
    assert result["metrics"]["clusters"]["difference"] == pytest.approx(-1 / 3)
    assert f"agreement of A and B is {ROW_AGREEMENT:.3f}" in cli("compare", "A", "B").out


@pytest.mark.slow
def test_agreement_excludes_corrupt_predictions(last_run_output, cli, rows):
    Path(rows()["B"]["answers"][0]).write_bytes(b"")
    assert rows()["B"]["agreement"] is None
    assert "corrupt" in cli("compare", "A", "B", status=2).err
