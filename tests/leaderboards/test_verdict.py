"""The verdict, the terminal's short output, and the overall score of several datasets."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import wsibench
from tests.helpers import ROOT, write_file, write_plugin
from wsibench.datasets.suite import TEST_SUITE
from wsibench.io.diagnostics import group_notes_by_kind
from wsibench.leaderboards.verdict import RankedSystem, format_verdict
from wsibench.metrics.score import MeanOverWords
from wsibench.reporting.table import Column, Table
from wsibench.reporting.text import render_text
from wsibench.stats import resampling

PUBLISHED_STORE = ROOT / "leaderboards" / "results"
# The inducer gives the first `k` instances of each word the wrong label.
INDUCER_BODY = "return [int(c.text.split()[0]) % 2 ^ (int(c.text.split()[0]) < self.k) for c in word.contexts]"


def write_dataset(name, word_count, instance_count=20):
    lines = (f"{name}{w},{n} {name}{w},s{n % 2}\n" for w in range(word_count) for n in range(instance_count + 2 * w))
    return write_file(f"{name}.csv", "word,context,sense\n" + "".join(lines))


def run_sweep(cli, paths, values, *arguments):
    overrides = "inducer=mine", f"inducer.k={values}", "dataset=file", f"dataset.path={paths}"
    return cli("-m", write_plugin(INDUCER_BODY, fields="k: int = 99"), *overrides, *arguments)


def build_stratum(*systems):
    return resampling.Stratum(MeanOverWords(), [(values[:, None], np.ones((len(values), 1))) for values in systems])


@pytest.mark.parametrize(
    ("ranking", "word_count", "expected"),
    [
        ([("a", 2, 1, False)], 50, "Only a is ranked."),
        ([("a", 2, 1, False), ("b", 2, 1, False)], 50, "a and b tie for best."),
        (
            [("a", 2, 1, False), ("b", 1, 0.01, False), ("z", 0, 0.02, True)],
            50,
            "a is best, and the lead over b is significant (p = 0.010).",
        ),
        (
            [("a", 2, 1, False), ("b", 1, 0.01, False), ("z", 0, 0.0504, True)],
            50,
            "a is best, but the lead over z is not significant (p = 0.0504).",
        ),
        (
            [("a", 2, 1, False), ("y", 1, 0.01, True), ("z", 0, 0.02, True)],
            50,
            "a is best, and the lead over every baseline is significant (largest p = 0.020).",
        ),
        (
            [("z", 2, 1, True), ("a", 1, 0.3, False), ("b", 0, 0.2, False)],
            50,
            "The baseline z is best, but the lead over a and b is not significant.",
        ),
        (
            [("a", 2, 1, False), ("b", 1, 0.125, False)],
            4,
            "a is best, but a test on 4 words cannot tell if the lead is significant.",
        ),
    ],
)
def test_verdict_names_best_system_and_significance(ranking, word_count, expected):
    assert format_verdict([RankedSystem(*system) for system in ranking], word_count) == expected


def test_overall_p_value_matches_enumeration_of_swaps_within_datasets():
    rng = np.random.default_rng(0)
    datasets = [rng.random((2, size)) + np.array([[0.2], [0]]) for size in (3, 7)]
    margins = np.concatenate([(a - b) / len(a) / len(datasets) for a, b in datasets])
    differences = np.array([margins @ signs for signs in itertools.product([1, -1], repeat=len(margins))])
    expected = np.mean(np.abs(differences) >= abs(differences[0]) - 1e-12)
    assert resampling.compute_mean_p_values([build_stratum(*dataset) for dataset in datasets]) == [expected]


def test_overall_interval_resamples_equal_datasets_independently():
    values = np.random.default_rng(0).random(30)
    expected = stats.bootstrap(
        [values, values], lambda a, b, axis: (a.mean(axis) + b.mean(axis)) / 2, method="percentile", rng=0
    ).confidence_interval
    (scores,) = resampling.compute_mean_bootstrap_scores([build_stratum(values)] * 2)
    assert resampling.compute_percentile_interval(scores) == pytest.approx(tuple(expected), abs=0.008)


def test_long_label_wraps_only_between_words():
    label = "mine note=" + "x" * 40 + " convert=r5-a1000"
    numbers = [Column(f"score {index}", ["0.123"]) for index in range(20)]
    text = render_text(Table("", [Column.from_text("System", [label]), *numbers]))
    assert all(word in text.split() for word in label.split())
    assert max(map(len, text.splitlines())) <= 120 and text.count("0.123") == 20


def test_notes_that_differ_in_counts_or_words_form_one_kind():
    notes = [("a", "other"), ("a", "3 rows are empty (x, y)"), ("b", "1,200 rows are empty (z)"), ("c", "other")]
    assert group_notes_by_kind([*notes, ("c", notes[1][1])]) == {
        "3 rows are empty (and 1 similar warning)": ["a", "b", "c"],
        "other": ["a", "c"],
    }


@pytest.mark.slow
def test_baselines_do_not_count_in_holm_correction(cli, rows):
    write_dataset("a", 8)
    output = run_sweep(cli, "a.csv", "0,2,4").out
    # Each row loses on all eight words, so its uncorrected p-value is 2 / 2**8.
    assert {label: row["p"] for label, row in rows().items() if row["rank"] > 1} == {
        **dict.fromkeys(["mine k=2", "mine k=4"], 2 * 2 / 2**8),
        **dict.fromkeys(["one_cluster", "singletons", "random"], 2 / 2**8),
    }
    verdict = "mine k=0 is best, and the lead over every other system is significant (largest p = 0.016)."
    assert verdict in output and verdict in cli("leaderboard", "--rows", "mine*").out


@pytest.mark.slow
def test_sweep_prints_one_short_table_and_marks_its_rows(cli):
    write_dataset("a", 8)
    run_sweep(cli, "a.csv", "0,2")
    output = run_sweep(cli, "a.csv", "2,4", "seed=0,1").out
    assert len(output.splitlines()) <= 20 and output.count("System") == 1
    assert re.findall(r"^\* +\d +(mine k=\d)", output, re.MULTILINE) == ["mine k=2", "mine k=4"]
    assert re.search(r"System +adj ER +± +95% CI", output)
    assert "Resources" not in output and "Resources" in run_sweep(cli, "a.csv", "2", "--verbose").out
    assert "applies only to" in cli("leaderboard", "--verbose", "--format", "md", status=2).err


@pytest.mark.slow
def test_overall_score_is_the_same_in_every_output(cli, rows):
    write_dataset("a", 4), write_dataset("b", 5, 30), write_dataset("c", 3)
    output = run_sweep(cli, "a.csv,b.csv", "0,3").out
    assert "mine k=0 is best over 2 datasets, and the lead over mine k=3 is significant (p = 0.004)." in output
    assert output.count("System") == 1
    run_sweep(cli, "c.csv", "0")

    values = [
        rows("--dataset", name)["mine k=3"]["metrics"]["entropy_reduction_adjusted"] for name in ("a.csv", "b.csv")
    ]
    result = cli("compare", "mine k=0", "mine k=3", "--dataset", "a.csv,b.csv,c.csv", "--json").json
    (name, difference), *others = result["metrics"].items()
    assert (name, others, difference["p"]) == ("overall", [], 2 / 2**9)
    assert difference["difference"] == pytest.approx(1 - np.mean(values))
    assert "omits file c.csv" in result["notes"][0]
    assert cli("compare", "mine k=0", "mine k=3", "--dataset", "b.csv,a.csv", "--json").json["metrics"] == {
        "overall": difference
    }
    assert wsibench.compare("mine k=0", "mine k=3", dataset=["a.csv", "b.csv"]).metrics["overall"].p == 2 / 2**9
    assert cli("compare", "mine k=3", "mine k=0").out.startswith("mine k=0 leads mine k=3 over 2 datasets by")

    row = rows("--view", "overview", "--rows", "mine*")["mine k=3"]
    assert (row["overall"], row["overall_p"]) == (pytest.approx(np.mean(values)), 2 / 2**9)
    assert [1 - row["overall_high"], 1 - row["overall_low"]] == pytest.approx(difference["interval"])
    paper_row = cli("leaderboard", "--view", "paper", "--rows", "mine*", "--format", "md").out
    assert f"| {row['overall']:.3f}\\* \\[{row['overall_low']:.3f}, {row['overall_high']:.3f}\\] |" in paper_row
    # Four or five words cannot give significance, but nine can.
    overview = cli("leaderboard", "--view", "overview", "--dataset", "a.csv,b.csv").out
    assert re.search(rf"mine k=3 +{row['overall']:.3f} .* {values[0]:.3f}≈ +{values[1]:.3f}≈", overview)
    assert rows("--view", "overview")["mine k=3"]["overall"] is None


@pytest.mark.slow
def test_variants_of_one_dataset_have_no_overall_score(cli):
    write_dataset("a", 8)
    output = run_sweep(cli, "a.csv", "0,3", "protocol=default,semeval2013-release").out
    assert "Overall" not in output and output.count("System") == 2
    assert "variants of one dataset" in cli("compare", "mine k=0", "mine k=3", status=2).err
    assert "There is no overall score" in cli("leaderboard", "--view", "overview").out


@pytest.mark.slow
def test_overview_caption_has_verdict_but_no_run_notes(cli):
    latex = cli("leaderboard", "--store", PUBLISHED_STORE, "--dataset", "test-suite", "--format", "latex").out
    (caption,) = (line for line in latex.splitlines() if line.startswith(r"\caption"))
    assert f"is best over {len(TEST_SUITE)} datasets" in caption
    assert "Note on" not in caption and "% Note on" in latex and len(caption) < 1500


@pytest.mark.slow
def test_suite_name_runs_and_shows_its_datasets(cli, monkeypatch, mirror):
    for module in ("cli.commands.sweep", "leaderboards.boards", "leaderboards.selection"):
        monkeypatch.setattr(f"wsibench.{module}.TEST_SUITE", ("russe-wiki", "demo"))
    cli("inducer=random", "dataset=russe-wiki")
    assert "lacks results on demo" in cli("leaderboard", "--dataset", "test-suite").err
    assert "over 2 datasets" in cli("inducer=random", "dataset=test-suite").out
    assert len(list(Path("results/records").iterdir())) == 2
    assert re.search(r"Overall +95% CI +russe-wiki +demo", cli("leaderboard", "--dataset", "test-suite").out)
