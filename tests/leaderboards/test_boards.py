import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import wsibench
from tests.helpers import write_file, write_plugin
from wsibench.metrics.score import AcrossWords, MeanOverWords
from wsibench.stats import resampling

SPECIAL_CHARACTERS = "=1+<script>alert(1)</script>|\\input{x}_&%$#[bold]"


def build_mean_terms(values):
    return values[:, None], np.ones((len(values), 1))


@pytest.mark.parametrize("mean", [MeanOverWords(), AcrossWords(np.mean)])
@pytest.mark.parametrize("words", [8, 40])
def test_p_values_and_intervals_match_scipy(words, mean):
    a, b = np.random.default_rng(words).random((2, words)) + np.array([[0.1], [0]])
    scipy_result = stats.permutation_test(
        (a, b), lambda x, y, axis: (x - y).mean(axis), permutation_type="samples", random_state=0
    )
    assert resampling.compute_p_values(mean, build_mean_terms(a), [build_mean_terms(b)])[0] == pytest.approx(
        scipy_result.pvalue, abs=1e-9 if words == 8 else 0.02
    )
    expected_interval = stats.bootstrap([a], np.mean, method="percentile", random_state=0).confidence_interval
    assert resampling.compute_bootstrap_intervals(mean, [build_mean_terms(a)])[0] == pytest.approx(
        tuple(expected_interval), abs=0.02
    )
    assert resampling.compute_p_values(mean, build_mean_terms(a), [build_mean_terms(a)]) == [1]


def test_holm_correction_returns_adjusted_p_values():
    assert resampling.apply_holm_correction([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.fixture
def twenty_word_results(cli):
    """Twenty words, and an inducer that labels `k` instances of each at random and the rest correctly."""
    lines = (f"w{w}.{'nv'[w % 2]},{n % 2} w{w},s{n % 2}\n" for w in range(20) for n in range(20))
    write_file("uses.csv", "word,context,sense\n" + "".join(lines))
    plugin_override = write_plugin(
        "return [int(c.text[0]) if i >= self.k else word.rng(str(i)).integers(2) for i, c in enumerate(word.contexts)]"
    )
    cli("-m", plugin_override, "inducer=mine", "inducer.k=0,2,16", "seed=0,1", "dataset=file", "dataset.path=uses.csv")


@pytest.mark.slow
def test_leaderboard_reports_ranks_markers_and_spread(twenty_word_results, cli, rows):
    rows_by_label = rows()
    assert list(rows_by_label)[:3] == ["mine k=0", "mine", "mine k=16"]
    assert [row["tied_with_best"] for row in rows_by_label.values()] == [True, False, False, False, False, False]
    row, gold = rows_by_label["mine"], wsibench.load_dataset("file", path="uses.csv").gold
    values = [wsibench.score(gold, path).metrics["fuzzy_avg"] for path in row["answers"]]
    assert (row["metrics"]["fuzzy_avg"], row["spread"]["fuzzy_avg"]) == pytest.approx(
        (np.mean(values), np.std(values, ddof=1))
    )
    assert row["interval"][0] < row["metrics"]["entropy_reduction_adjusted"] < row["interval"][1]
    assert not row["not_above_chance"] and "accuracy" in rows_by_label["singletons"]["not_above_chance"]
    assert list(rows("--rank-by", "conditional_entropy"))[-1] == "one_cluster"
    assert re.search(r"System +nouns +verbs", cli("leaderboard", "--view", "pos").out)
    assert len(cli("leaderboard", "--view", "word", "--format", "json").json) == 6 * 20

    result = cli("compare", "mine", "mine k=16", "--json").json
    expected = row["metrics"]["ari"] - rows_by_label["mine k=16"]["metrics"]["ari"]
    assert result["metrics"]["ari"]["difference"] == pytest.approx(expected)
    assert result["metrics"]["ari"]["p"] < 0.001
    assert "A wins 20 words" in cli("compare", "mine", "mine k=16").out


@pytest.mark.slow
def test_compare_with_imported_copy_of_key_reports_no_difference(cli, rows):
    cli("inducer=schutze")
    shutil.copy(rows()["schutze"]["answers"][0], "theirs.key.gz")
    cli("inducer=key", "inducer.path=theirs.key.gz")
    metrics = cli("compare", "schutze", "key", "--json").json["metrics"]
    assert {(metric["difference"], metric["p"]) for metric in metrics.values()} == {(0, 1)}


@pytest.mark.slow
def test_overview_omits_mean_of_incomplete_row(twenty_word_results, cli):
    cli("inducer=random")
    assert "no system is ranked on every dataset" in cli("leaderboard", "--view", "overview").out
    cli("inducer=sigil")
    cli("inducer=sigil", "dataset=file", "dataset.path=uses.csv", "corpus=self", "name=sigil")
    lines = cli("leaderboard", "--view", "overview", "--format", "md").out.splitlines()
    header, *rows = ([cell.strip() for cell in line.split("|")] for line in lines if line.startswith("|"))
    mean_ranks = {row[1]: row[header.index("Mean rank")] for row in rows}
    assert mean_ranks["random"] and not mean_ranks["mine"]
    assert "over 2 datasets" in cli("compare", "random", "singletons").out


@pytest.mark.slow
@pytest.mark.parametrize("format", ["table", "md", "csv", "json", "latex", "html"])
def test_demo_table_includes_synthetic_warning_and_signature(cli, format):
    cli("inducer=random")
    for view in ("ranking", "word", "pos", "overview"):
        arguments = "leaderboard", "--format", format, "--view", view
        out = cli(*arguments).out
        assert "synthetic and model-labelled" in out
        assert "scorer:1" in (cli(*arguments, "--verbose").out if (format, view) == ("table", "overview") else out)


@pytest.fixture
def special_text_plugin(cli):
    rows = [
        [
            SPECIAL_CHARACTERS,
            f"<img src=x onerror=alert(1)> <head>w</head> private{n} \x1b[2J",
            SPECIAL_CHARACTERS + str(n % 2),
        ]
        for n in range(6)
    ]
    with Path("=a_b&c.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([["word", "context", "sense"], *rows, ["v", "a v", "x"]])
    plugin_override = write_plugin(
        "return wsibench.Senses([self.name] * n, {self.name: [self.name]})",
        fields=f"k: int = 2\n    name: str = {SPECIAL_CHARACTERS!r}",
    )
    cli("-m", plugin_override, "inducer=mine", "inducer.k=2,3", "dataset=file", "dataset.path==a_b&c.csv")
    return plugin_override


@pytest.mark.slow
def test_output_formats_escape_user_text(special_text_plugin, cli):
    assert "<script>" not in cli("leaderboard", "--view", "word", "--format", "md").out
    assert "<script>alert" not in cli("leaderboard", "--format", "html").out
    assert "\\input" not in cli("leaderboard", "--view", "word", "--format", "latex").out
    cells = [
        c for row in csv.reader(io.StringIO(cli("leaderboard", "--view", "word", "--format", "csv").out)) for c in row
    ]
    assert f"'{SPECIAL_CHARACTERS}" in cells and not any(cell.startswith("=") for cell in cells)
    out = cli(
        "senses", SPECIAL_CHARACTERS, special_text_plugin, "inducer=mine", "dataset=file", "dataset.path==a_b&c.csv"
    ).out
    assert "[bold]" in out and "\x1b" not in out


@pytest.mark.slow
def test_published_page_omits_sentences(special_text_plugin, cli):
    assert "private" in cli("leaderboard", "--format", "html").out
    assert "private" not in cli("leaderboard", "--format", "html", "--publish").out


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_with_special_characters_compiles(special_text_plugin, cli):
    tables = "".join(cli("leaderboard", "--format", "latex", "--view", view).out for view in ("ranking", "word"))
    write_file(
        "paper.tex",
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}x {tables}\end{{document}}",
    )
    process = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout
