"""The tables and figures for a paper."""

import csv
import io
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

import wsibench
from tests.helpers import ROOT, write_file, write_plugin
from wsibench.leaderboards.selection import select_boards
from wsibench.reporting.error_analysis import evaluate_instances
from wsibench.reporting.figures import build_figure
from wsibench.reporting.layout import Layout
from wsibench.store.repository import Store

SPECIAL_CHARACTERS = r"=$\undefined{x}$_&%#[b]<i>"
DATASET_ONE = ("dataset=file", "dataset.path=one.csv")
PRIMARY_METRIC = "entropy_reduction_adjusted"


@pytest.fixture
def grid_plugin(cli, tmp_path_factory):
    """Two datasets of ten words, and an inducer that labels `k` instances of each word at random."""
    for name, size in (("one", 16), ("two", 18)):
        lines = (f"w{w}.n,{n % 2} w{w} use{n},s{n % 2}\n" for w in range(10) for n in range(size))
        write_file(f"{name}.csv", "word,context,sense\n" + "".join(lines))
    plugin_override = write_plugin(
        "return [int(c.text[0]) if i >= self.k else word.rng(str(i)).integers(2) for i, c in enumerate(word.contexts)]",
        fields="k: int = 2\n    idle: bool = False",
    )
    cached_store = tmp_path_factory.getbasetemp() / "grid"
    if not cached_store.exists():
        cli("-m", plugin_override, "inducer=mine", "inducer.k=0,2,12", "seed=0,1", *DATASET_ONE)
        cli("-m", plugin_override, "inducer=mine", "inducer.k=2,12", "dataset=file", "dataset.path=two.csv")
        shutil.move("results", cached_store)
    shutil.copytree(cached_store, "results")
    return plugin_override


def render_markdown_table(cli, *arguments):
    """Return the cells of the only table, and the complete output."""
    out = cli("leaderboard", "--format", "md", *arguments).out
    lines = [line[2:-2].replace("\\", "").split(" | ") for line in out.splitlines() if line.startswith("|")]
    return [lines[0], *lines[2:]], out


def get_word_scores(cli, label, score):
    word_rows = cli(
        "leaderboard", "--dataset", "one.csv", "--view", "word", "--format", "json", "--rank-by", score
    ).json
    return np.array([row["value"] for row in word_rows if row["label"] == label])


@pytest.mark.slow
def test_paper_view_uses_requested_order_and_aliases(grid_plugin, cli, rows):
    selection = ("--rows", r"mine k=12 as Ours (A, B),random as C\, D", "--rows", "mine k=0", "--view", "paper")
    (header, *cells), out = render_markdown_table(cli, "--dataset", "two.csv as Two,one.csv as One", *selection)
    assert (
        out == render_markdown_table(cli, "--dataset", "two.csv as Two", "--dataset", "one.csv as One", *selection)[1]
    )
    assert header == ["System", "Two adj ER", "Two ER", "One adj ER", "One ER", "Overall"]
    assert [row[0] for row in cells] == ["Ours (A, B)", "C, D", "mine k=0"]
    expected_row = rows("--dataset", "one.csv")["mine k=12"]
    assert cells[0][3] == f"{expected_row['metrics'][PRIMARY_METRIC]:.3f} ±{expected_row['spread'][PRIMARY_METRIC]:.3f}"
    assert cells[2][1:4] == ["–", "–", "**1.000*** ±0.000"] and cells[0][1].startswith("**")

    (_, first, *_), _ = render_markdown_table(cli, "--dataset", "one.csv", *selection, "--uncertainty", "ci")
    assert (
        "from that of Ours" in render_markdown_table(cli, "--rows", "mine", *selection, "--reference", "mine k=12")[1]
    )
    assert first[1].endswith("[{:.3f}, {:.3f}]".format(*expected_row["interval"]))


def test_selected_rows_are_ranked_within_selection_in_every_view(grid_plugin, cli, rows):
    selection = ("--dataset", "one.csv", "--rows", "singletons,mine k=*")
    assert [(label, row["rank"]) for label, row in rows(*selection).items()] == [
        ("singletons", 3),
        ("mine k=0", 1),
        ("mine k=12", 2),
    ]
    for view in ("overview", "pos", "options"):
        assert [row[0] for row in render_markdown_table(cli, *selection, "--view", view)[0][1:]] == list(
            rows(*selection)
        )
    assert [row["label"] for row in wsibench.leaderboard(dataset=["one.csv"], rows=["random as R", "mine"])] == [
        "R",
        "mine",
    ]


def test_row_label_selects_same_configuration_on_every_dataset(grid_plugin, cli):
    cli("remove", "mine", "--dataset", "two.csv")
    (_, row), _ = render_markdown_table(cli, "--rows", "mine", "--view", "paper")
    assert len(row) == 3  # On two.csv, `mine k=12` is the inducer's only row, but it must not be substituted.


def test_paper_view_bolds_minimum_if_lower_is_better(grid_plugin, cli):
    selection = ("--dataset", "one.csv", "--rows", "one_cluster,mine", "--metrics", "conditional_entropy,clusters")
    (header, worse, better), out = render_markdown_table(cli, *selection, "--view", "paper", "--no-marks")
    assert header[2].endswith("↓") and "Lower is better" in out and "†" not in out
    assert [cell.startswith("**") for cell in (worse[2], better[2], worse[3], better[3])] == [False, True, False, False]


def test_differences_and_significance_markers_match_scipy(grid_plugin, cli):
    cli(grid_plugin, "inducer=mine", "inducer.k=1", "inducer.idle=true", *DATASET_ONE)
    selection = ("--dataset", "one.csv", "--rank-by", "accuracy")
    option_rows = cli("leaderboard", *selection, "--view", "options", "--format", "json").json
    assert [(row["option.k"], row["option.idle"]) for row in option_rows] == [
        (0, False),
        (1, True),
        (2, False),
        (12, False),
    ]
    variant_rows, reference_scores = (
        [row for row in option_rows if row["label"] != "mine"],
        get_word_scores(cli, "mine", "accuracy"),
    )
    raw_p_values = []
    for row in variant_rows:
        variant_scores = get_word_scores(cli, row["label"], "accuracy")
        assert (row["reference"], row["difference"]) == (
            "mine",
            pytest.approx(variant_scores.mean() - reference_scores.mean()),
        )
        assert row["difference_low"] <= row["difference"] <= row["difference_high"]
        scipy_result = stats.permutation_test(
            (variant_scores, reference_scores), lambda x, y, axis: (x - y).mean(axis), permutation_type="samples"
        )
        raw_p_values.append(scipy_result.pvalue)
    low, middle, high = sorted(raw_p_values)
    holm = np.minimum(1, np.maximum.accumulate([3 * low, 2 * middle, high]))
    assert sorted(row["p"] for row in variant_rows) == pytest.approx(holm)

    (_, *cells), _ = render_markdown_table(
        cli, *selection, "--view", "paper", "--rows", "mine *,mine", "--reference", "mine"
    )
    marked_labels = {row[0] for row in cells if "*" in row[1].replace("**", "")}
    assert marked_labels == {row["label"] for row in variant_rows if row["p"] < 0.05} and 0 < len(marked_labels) < 3


def test_drop_removes_any_column(grid_plugin, cli):
    for view in ("ranking", "paper", "options", "pos"):
        selection = ("--dataset", "one.csv", "--view", view)
        table, _ = render_markdown_table(cli, *selection)
        for index in (0, len(table[0]) - 1):
            remaining_table, _ = render_markdown_table(cli, *selection, "--drop", table[0][index])
            assert remaining_table == [row[:index] + row[index + 1 :] for row in table]
    (header, *_), out = render_markdown_table(cli, "--view", "paper", "--drop", PRIMARY_METRIC)
    assert len(header) == 4 and "adjusted" not in out
    assert "Time" not in cli("leaderboard", "--drop", "Time").out


def test_compare_formats_negative_interval_unambiguously(grid_plugin, cli):
    assert re.search(r"-0\.\d+ to -0\.\d+", cli("compare", "mine k=12", "mine", "--dataset", "one.csv").out)


def test_evaluate_instances_fit_equals_instance_bcubed_f1():
    rng = np.random.default_rng(0)
    gold, system = ({str(n): {str(rng.integers(size)): 1.0} for n in range(30)} for size in (3, 4))
    del system["0"]
    results = evaluate_instances(gold, system)
    assert (results["0"].cluster, results["0"].fit) == (None, 0)
    for id in system:
        cluster, sense = ({other for other in key if key[other] == key[id]} for key in (system, gold))
        precision, recall = len(cluster & sense) / len(cluster), len(cluster & sense) / len(sense)
        assert (results[id].size, results[id].fit) == (len(cluster), pytest.approx(stats.hmean([precision, recall])))
    assert evaluate_instances({"1": {"a": 1}}, {"1": {"b": 1}}, mapping=False)["1"].fit == 0


@pytest.mark.slow
def test_errors_view_lists_misclustered_instances(grid_plugin, cli):
    for name, misclustered in (("A", ("w3", "use4")), ("B", ("w7", "use5"))):
        body = f"return [int(c.text[0]) ^ (tuple(c.text.split()[1:]) == {misclustered}) for c in word.contexts]"
        cli(write_plugin(body, name.lower(), f"{name}.py"), f"inducer={name.lower()}", f"name={name}", *DATASET_ONE)
    view_arguments = ("leaderboard", "--view", "errors", *DATASET_ONE)
    worst, *others = cli(*view_arguments, "--rows", "A", "--format", "json").json
    assert (worst["context"], worst["gold"], worst["mostly"]) == ("0 w3 use4", "s0", "s1")
    assert worst["context"][worst["start"] : worst["end"]] == "w3" and {row["word"] for row in others} == {"w3.n"}
    out = cli(*view_arguments, "--rows", "A,B", "--limit", "2").out
    assert re.findall(r"\[w\d\] use\d+", out) == ["[w7] use5", "[w3] use4"]
    assert cli(*view_arguments, "--rows", "A", "--words", "w7.n", "--format", "json").json == []
    assert "0 of the 0" in cli(*view_arguments, "--rows", "mine k=0", "--format", "latex").out

    assert "specify where" in cli("leaderboard", "--view", "errors", "--rows", "A", status=2).err
    assert "gold labels" in cli(*view_arguments, "--rows", "A", "--publish", status=2).err
    write_file("one.csv", Path("one.csv").read_text().replace("use4", "edited"))
    assert "differ from those" in cli(*view_arguments, "--rows", "A", status=2).err


def test_figures_plot_board_values(grid_plugin, cli, rows):
    rows_by_label, store = rows("--dataset", "one.csv"), Store("results")
    score_by_label = {label: row["metrics"][PRIMARY_METRIC] for label, row in rows_by_label.items()}

    (axes,) = build_figure(select_boards(store, ["one.csv"], ["mine k=12", "mine"]), "ranking", Layout()).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["mine k=12", "mine"]
    assert axes.lines[0].get_xydata().tolist() == [[end, 0] for end in rows_by_label["mine k=12"]["interval"]]
    assert axes.lines[3].get_xydata().tolist() == [[score_by_label["mine"], 1]]

    (axes,) = build_figure(select_boards(store, ["one.csv"], ["mine*", "singletons"]), "options", Layout()).axes
    assert axes.lines[0].get_xydata().tolist() == [
        [0, 1],
        [2, score_by_label["mine"]],
        [12, score_by_label["mine k=12"]],
    ]
    assert list(axes.lines[1].get_ydata()) == [score_by_label["singletons"]] * 2

    (axes,) = build_figure(select_boards(store, ["one.csv"], ["mine k=12", "mine"]), "word", Layout()).axes
    x, y = np.array(axes.collections[0].get_offsets()).T
    assert axes.get_ylabel().startswith("mine k=12:") and y == pytest.approx(
        get_word_scores(cli, "mine k=12", PRIMARY_METRIC)
    )
    assert axes.get_xlabel().startswith("mine:") and x == pytest.approx(get_word_scores(cli, "mine", PRIMARY_METRIC))


def test_figure_files_are_valid_and_reproducible(grid_plugin, cli):
    selection = {
        "dataset": f"one.csv as {SPECIAL_CHARACTERS}",
        "rows": [f"mine as {SPECIAL_CHARACTERS}", "mine k=12 as _b"],
    }
    for view, suffix, magic_bytes in (
        ("ranking", "pdf", b"%PDF"),
        ("options", "svg", b"<?xml"),
        ("word", "png", b"\x89PNG"),
    ):
        flags = ("--dataset", selection["dataset"], "--rows", ",".join(selection["rows"]), "--view", view)
        cli("leaderboard", *flags, "--output", f"a.{suffix}")
        wsibench.leaderboard(**selection, view=view, output=f"b.{suffix}")
        assert Path(f"a.{suffix}").read_bytes().startswith(magic_bytes)
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()
    assert "scorer:1" in ElementTree.parse("a.svg").find("{*}title").text
    assert b"Type3" not in Path("a.pdf").read_bytes()


def test_table_output_does_not_import_matplotlib(cli):
    cli("inducer=random")
    code = "import sys, wsibench; wsibench.leaderboard(output='a.tex'); assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_bib_output_cites_dataset(cli):
    cli("leaderboard", "--store", ROOT / "leaderboards/results", "--dataset", "semeval2010", "--output", "refs.bib")
    assert re.search(r"@inproceedings\{[^@]*Manandhar", Path("refs.bib").read_text())


def test_leaderboard_with_invalid_arguments_writes_no_output(grid_plugin, cli):
    for arguments, expected_message in [
        ("--output out.docx", "extension"),
        ("--output out.pdf --format table", "extension"),
        ("--format png", "needs a file"),
        ("--output out.pdf --view pos", "no figure"),
        ("--output out.pdf --view word", "two systems"),
        ("--output out.pdf --view options --option idle", "Choices: k"),
        ("--output out.csv --drop Time", "only to a table"),
        ("--output out.tex --drop Tme", "Did you mean 'Time'"),
        ("--output out.tex --label a}b", "a label"),
        ("--output out.tex --rows mime", "Did you mean 'mine'"),
        ("--output out.tex --view paper --reference nobody", "unknown row"),
        ("--output out.tex --view errors", "needs one row"),
        ("--output out.tex --limit 3", "--view errors"),
        ("--output out.tex dataset=demo", "unexpected"),
    ]:
        assert expected_message in cli("leaderboard", *arguments.split(), status=2).err
    assert "several rows" in cli("leaderboard", "--rows", "mine* as Ours", status=2).err
    assert "none of" in cli("leaderboard", "--dataset", "one.csv,two.csv", "--rows", "mine k=0", status=2).err
    with pytest.raises(SystemExit):
        cli("remove", "mine", "--dataset", "one.csv", "--dataset", "two.csv")
    assert not list(Path().glob("out.*"))


def test_csv_output_escapes_formula_in_row_alias(grid_plugin, cli):
    out = cli(
        "leaderboard", "--rows", f"mine as {SPECIAL_CHARACTERS},mine k=12", "--view", "options", "--format", "csv"
    ).out
    assert next(csv.DictReader(io.StringIO(out)))["label"] == f"'{SPECIAL_CHARACTERS}"


def test_option_table_shows_list_in_override_syntax(cli):
    cli("-m", "inducer=sigil", "inducer.seeds=[river,money],[water,loan]", "dataset.only=[bank.n]")
    lines = cli("leaderboard", "--view", "options", "--format", "md").out.replace("\\", "").splitlines()
    assert [line.split("|")[2].strip() for line in lines if line.startswith("| sigil")] == [
        "[river,money]",
        "[water,loan]",
    ]


ACL = r"\documentclass[11pt,twocolumn]{article}\setlength\textwidth{16cm}\setlength\columnsep{0.6cm}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_fit_requested_width(grid_plugin, cli):
    long_name = "a name that is a good deal longer than any column should be"
    selection = ("--rows", f"mine as {SPECIAL_CHARACTERS},mine k=12 as {long_name}", "--caption", SPECIAL_CHARACTERS)
    views = [
        ("--metrics", "seven", "--uncertainty", "ci", "--label", "tab:main"),
        ("--view", "options"),
        ("--view", "ranking"),
        ("--view", "errors", *DATASET_ONE),
    ]
    widths = ("column", "article", "page")
    text = {
        w: "".join(cli("leaderboard", *selection, *v, "--format", "latex", "--width", w).out for v in views)
        for w in widths
    }
    article = r"\documentclass{article}"
    for preamble, width in [(ACL, "column"), (ACL, "page"), (article, "article"), (article, "page")]:
        write_file(
            "a.tex", rf"{preamble}\usepackage{{booktabs,graphicx}}\begin{{document}}x {text[width]}\end{{document}}"
        )
        process = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a"], capture_output=True)
        assert process.returncode == 0 and b"Overfull \\hbox" not in process.stdout, process.stdout.decode(
            errors="replace"
        )
        labels = re.findall(r"\\newlabel\{(.*?)\}", Path("a.aux").read_text())
        assert "tab:main" in labels and len(set(labels)) == len(labels) == 6
