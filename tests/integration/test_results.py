"""The library's results convert to frames, display in a notebook, and remain the plain values that they were."""

import dataclasses
import json
import pickle
import subprocess
import sys

import lxml.html
import pandas
import polars
import pytest
from polars.testing import assert_frame_equal

import wsibench
from wsibench.errors import InputError
from wsibench.io.html_fragment import MAX_COLUMNS, MAX_ROWS
from wsibench.reporting.notebook import render_notebook_html
from wsibench.reporting.table import Column, Table

MARKUP = "<script>alert(1)</script>"
FRAME = pandas.DataFrame(
    {
        "word": ["bank.n"] * 4 + ["bass.n"] * 2,
        "context": ["=river bank", "a river bank", f"{MARKUP} bank", "the bank lends", "river bass", "bass guitar"],
        "sense": ["river", "river", "money", None, "fish", "music"],
        "period": ["old", "old", "new", "new", "old", "new"],
    }
)


@dataclasses.dataclass
class ByKeyword(wsibench.Inducer):
    uses_corpus = False

    def induce(self, word):
        return ["water" if "river" in context.text else MARKUP for context in word.contexts]


def parse_display(result):
    root = lxml.html.fromstring(result._repr_html_())
    assert {element.tag for element in root.iter()} <= {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    return root


def get_cells(result):
    return [[cell.text or "" for cell in row] for row in parse_display(result).iterfind(".//tbody/tr")]


@pytest.fixture
def stored_run():
    return wsibench.run(ByKeyword(), FRAME, store="results", name=MARKUP)


def test_run_to_frame_matches_parquet_export():
    run = wsibench.run(ByKeyword(), FRAME)
    run.export("out.parquet")
    pandas.testing.assert_frame_equal(run.to_frame(), pandas.read_parquet("out.parquet"))
    assert_frame_equal(run.to_frame(library="polars"), polars.read_parquet("out.parquet"))
    assert pickle.loads(pickle.dumps(run)).to_frame(dataset=FRAME).equals(run.to_frame())
    dataset = wsibench.load_dataset(run.to_frame(), columns={"sense": "gold"})
    assert dataset.compute_checksum() == run.record.plan.benchmark.checksum


def test_to_frame_names_unknown_or_missing_library(monkeypatch):
    run = wsibench.run("random", FRAME)
    with pytest.raises(InputError, match="Did you mean 'polars'"):
        run.to_frame(library="polar")
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(InputError, match="pip install polars"):
        run.to_frame(library="polars")


def test_leaderboard_is_list_of_dicts_with_frame_and_display(stored_run):
    rows = wsibench.leaderboard()
    assert rows == json.loads(json.dumps(rows)) == pickle.loads(pickle.dumps(rows))
    for frame in (pandas.DataFrame(rows), rows.to_frame(), rows.to_frame(library="polars")):
        assert dict(zip(frame["label"], frame["ari"], strict=True)) == {row["label"]: row["ari"] for row in rows}
    assert list(map(json.loads, rows.to_frame()["params"])) == [row["params"] for row in rows]
    assert sum(MARKUP in row for row in get_cells(rows)) == 1
    assert len(repr(rows)) < 100


def test_leaderboard_displays_labelled_and_unlabelled_boards(stored_run):
    for frame in (FRAME.iloc[1:], FRAME.drop(columns="sense")):
        wsibench.run(ByKeyword(), frame, store="results", name=MARKUP)
    assert sum(MARKUP in row for row in get_cells(wsibench.leaderboard())) == 4  # The overview, and three boards.


def test_comparison_matches_command_and_has_frame_and_display(stored_run, cli):
    result = wsibench.compare(MARKUP, "random")
    assert json.loads(json.dumps(dataclasses.asdict(result))) == cli("compare", MARKUP, "random", "--json").json
    ari, frame = result.metrics["ari"], result.to_frame().set_index("metric")
    assert frame.index.tolist() == list(result.metrics)
    low, high = ari.interval
    assert frame.loc["ari"].to_dict() == {
        "a": ari.a, "b": ari.b, "difference": ari.difference, "low": low, "high": high, "p": ari.p
    }  # fmt: skip
    assert MARKUP in parse_display(result).text_content()


def test_runs_and_scores_display_their_values():
    dataset = wsibench.load_dataset(FRAME)
    runs = wsibench.run("random", dataset, seed=[0, 1], name=MARKUP)
    values = [f"{run.metrics['bcubed']:.3f}" for run in runs]
    assert ["bcubed", *values] in get_cells(runs)
    assert ["bcubed", values[1]] in get_cells(pickle.loads(pickle.dumps(runs))[1])
    assert get_cells(runs)[0][0] == dataset.headline
    assert get_cells(wsibench.score(dataset.gold, runs[0].answers, ["bcubed"])) == [["bcubed", values[0]]]
    assert "no labels" in parse_display(wsibench.run("random", FRAME.drop(columns="sense"))).text_content()


def test_dataset_displays_counts_by_word():
    assert get_cells(wsibench.load_dataset(FRAME)) == [["bank.n", "4", "3", "2"], ["bass.n", "2", "2", "2"]]


@pytest.mark.slow
def test_senses_have_frames_and_display():
    report = wsibench.learn_words(["bank.n", "quoll.n"], ByKeyword(), FRAME, save="saved")
    assert isinstance(report, wsibench.Report)
    assert report.to_frame(library="polars")["word", "sense", "uses", "share", "change"].rows() == [
        ("bank.n", MARKUP, 2, 0.5, 1),
        ("bank.n", "water", 2, 0.5, 1),
    ]
    uses = report.to_frame(by_group=True).set_index(["sense", "group"])["uses"]
    assert uses[uses > 0].to_dict() == {(MARKUP, "new"): 2, ("water", "old"): 2}
    assert "quoll.n" in parse_display(report).text_content()

    saved = wsibench.load_senses("saved", inducer=ByKeyword())
    for result in (report, saved, saved["bank.n"], saved.tag(FRAME)):
        assert ["bank.n", MARKUP, "50%"] in [row[:3] for row in get_cells(result)]
    assert all("[bank]" in row[-1] for row in get_cells(saved["bank.n"]))


def test_display_and_repr_of_large_results_are_bounded():
    key = {f"word{index}": {"1": "a", "2": "b"} for index in range(500)}
    assert len(repr(wsibench.score(key, key, ["ari"]))) < 100
    table = Table("x" * 10**6, [Column("title", ["y" * 10**4] * 1000)] * 100, [f"note {n}" for n in range(1000)])
    table.verdict = "The verdict."
    html = render_notebook_html(table)
    assert html.count("<td") == MAX_ROWS * MAX_COLUMNS and len(html) < 500_000
    assert html.index("The verdict.") < html.index("<table") < html.index("1,000 rows") < html.index("note 999")


@pytest.mark.slow
def test_run_and_display_import_no_frame_library():
    code = (
        "import sys, wsibench; wsibench.run('random', store='results')._repr_html_(); "
        "wsibench.leaderboard()._repr_html_(); wsibench.load_dataset('demo')._repr_html_(); print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "wsibench.results" in modules and not {"narwhals", "pandas", "polars"} & set(modules)
