"""Row identity, replacement and removal, and the data that a published store or page exposes."""

import gzip
import json
import pickle
import re
import shutil
from pathlib import Path

import pytest

import wsibench
from prune import prune
from tests.helpers import CASES, write_file, write_plugin
from wsibench.store.repository import Store

DATASET_OVERRIDES = "dataset=file", "dataset.path=uses.csv"


@pytest.fixture(autouse=True)
def small_dataset(isolate_test):
    write_file("uses.csv", "word,id,context,sense\n" + "".join(f"w,id{n},w {n},secret{n % 2}\n" for n in range(12)))


def write_key_override(name, cluster_count):
    return f"inducer.path={write_file(name, ''.join(f'w id{n} {n % cluster_count}{chr(10)}' for n in range(12)))}"


@pytest.fixture
def list_cluster_counts(cli):
    """A function that returns the label and the cluster count, or `failed`, of each non-baseline row."""

    def read_rows():
        actual_rows = cli("leaderboard", "--format", "json").json
        return [(row["label"], row["metrics"].get("clusters", "failed")) for row in actual_rows if not row["baseline"]]

    return lambda: sorted(read_rows(), key=str)


@pytest.mark.slow
def test_datasets_differing_in_spans_or_spaces_get_separate_boards(cli):
    write_file("spaces.csv", Path("uses.csv").read_text().replace("w 1,", "w  1,"))
    for path in [*(CASES / "tables" / "spans").iterdir(), "uses.csv", "spaces.csv"]:
        cli("inducer=random", "dataset=file", f"dataset.path={path}")
    assert len({row["signature"] for row in cli("leaderboard", "--format", "json").json}) == 4


@pytest.mark.slow
def test_plugin_files_with_same_inducer_name_keep_separate_rows(cli, list_cluster_counts):
    for file, clusters in [("a.py", 2), ("b.py", 3), ("a.py", 4)]:
        cli("inducer=mine", *DATASET_OVERRIDES, write_plugin(f"return np.arange(n) % {clusters}", file=file))
    assert list_cluster_counts() == [("mine (a.py)", 4), ("mine (b.py)", 3)]
    cli("inducer=mine", *DATASET_OVERRIDES, write_plugin("return np.arange(n) % 5", file="other/a.py"))
    assert sorted(clusters for _, clusters in list_cluster_counts()) == [3, 4, 5]


@pytest.mark.slow
def test_edited_key_replaces_row_and_different_key_file_adds_row(cli, list_cluster_counts):
    for clusters in (2, 3, 2, 4):
        cli("inducer=key", *DATASET_OVERRIDES, write_key_override("a/out.key", clusters))
        assert list_cluster_counts() == [("key path=out.key", clusters)]
    cli("inducer=key", *DATASET_OVERRIDES, write_key_override("moved/out.key", 4))
    assert list_cluster_counts() == [("key path=out.key", 4)]
    cli("inducer=key", *DATASET_OVERRIDES, write_key_override("b/out.key", 5))
    assert sorted(clusters for _, clusters in list_cluster_counts()) == [4, 5]


@pytest.mark.slow
def test_edited_corpus_replaces_row(cli, list_cluster_counts):
    for text in ("w one", "w two"):
        cli("inducer=sigil", *DATASET_OVERRIDES, "corpus=file", f"corpus.path={write_file('text.txt', text)}")
    assert [label for label, _ in list_cluster_counts()] == ["sigil corpus=text.txt"]


@pytest.mark.slow
def test_named_row_can_be_replaced_and_removed(cli, list_cluster_counts):
    cli("inducer=key", *DATASET_OVERRIDES, write_key_override("v1.key", 2))
    assert "running" not in cli("inducer=key", *DATASET_OVERRIDES, "inducer.path=v1.key", "name=Team A, run 1").err
    assert list_cluster_counts() == [("Team A, run 1", 2)]
    cli("inducer=key", *DATASET_OVERRIDES, write_key_override("v1.key", 3), "name=2027_01")
    cli("inducer=key", *DATASET_OVERRIDES, write_key_override("v2.key", 4), "name=Team A, run 1")
    assert list_cluster_counts() == [("2027_01", 3), ("Team A, run 1", 4)]

    assert "Did you mean" in cli("remove", "2027_01", "Team A", status=2).err and len(list_cluster_counts()) == 2
    cli("remove", "Team A, run 1")
    assert list_cluster_counts() == [("2027_01", 3)]
    wsibench.remove("2027_01")
    assert list_cluster_counts() == [] and not list(Path("results").glob("senses/*"))
    assert "corrupt" not in cli("leaderboard").err


@pytest.mark.slow
def test_row_after_naming_keeps_seeds(cli, rows):
    cli("-m", "inducer=random", "inducer.k=2", "seed=0,1", *DATASET_OVERRIDES)
    cli("inducer=random", "inducer.k=2", "name=Mine", *DATASET_OVERRIDES)
    assert rows()["Mine"]["seeds"] == [0, 1] and "random k=2" not in rows()


@pytest.mark.slow
def test_sweep_with_one_name_for_several_configurations_fails(cli, list_cluster_counts):
    arguments = (
        "-m",
        "inducer=mine",
        *DATASET_OVERRIDES,
        write_plugin("return np.arange(n) % self.k"),
        "inducer.k=2,3",
        "seed=0,1",
    )
    assert "several configurations" in cli(*arguments, "name=Ours", status=2).err
    cli(*arguments, "name=Ours k=${inducer.k}")
    assert dict(list_cluster_counts()) == {"Ours": 2, "Ours k=2": 2, "Ours k=3": 3}


def test_crash_after_plugin_edit_keeps_previous_result(cli, list_cluster_counts):
    valid_body = "return np.arange(n) % 2"
    cli("inducer=mine", *DATASET_OVERRIDES, write_plugin(valid_body))
    out = cli("inducer=mine", *DATASET_OVERRIDES, write_plugin("1 / 0"), status=1).out
    assert "mine (earlier version)" in out and "mine failed" in out
    prune(Store("results"))
    assert list_cluster_counts() == [("mine", "failed"), ("mine", 2)]
    result = cli("inducer=mine", *DATASET_OVERRIDES, write_plugin(valid_body))
    assert "running" not in result.err and "earlier" not in result.out and list_cluster_counts() == [("mine", 2)]


@pytest.mark.slow
def test_plugin_edit_marks_other_rows_outdated(cli, rows):
    cli("-m", "inducer=mine", *DATASET_OVERRIDES, write_plugin("return np.arange(n) % self.k"), "inducer.k=2,3")
    cli("inducer=mine", *DATASET_OVERRIDES, write_plugin("return np.arange(n) // self.k"))
    assert [label for label, row in rows().items() if row["outdated"]] == ["mine k=3"]


def read_all_text(directory):
    files = [path for path in Path(directory).rglob("*") if path.is_file()]
    return "".join((gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes()).decode() for p in files)


@pytest.mark.slow
def test_published_output_omits_private_gold_labels(cli):
    cli("inducer=key", *DATASET_OVERRIDES, write_key_override("out.key", 12))
    published = cli("leaderboard", "--format", "html", "--publish").out
    assert "secret" not in published + read_all_text("results") and "id7" not in published
    assert "secret" in cli("leaderboard", "--format", "html").out
    cli("inducer=key", *DATASET_OVERRIDES, "inducer.path=out.key", "dataset.public=true", "store=open")
    assert "secret" in cli("leaderboard", "--store", "open", "--format", "html", "--publish").out
    cli("inducer=random", *DATASET_OVERRIDES, "store=open")
    assert "secret" not in read_all_text("open")


def test_run_survives_pickle_round_trip():
    wsibench.run("random", store="results")
    run = wsibench.run("random", store="results")
    pickled, answers = pickle.dumps(run), run.answers
    shutil.rmtree("results")
    assert (pickle.loads(pickled).metrics, pickle.loads(pickled).answers) == (run.metrics, answers)


@pytest.mark.slow
def test_reading_store_modifies_no_files(cli):
    def get_modification_times():
        return {path: path.stat().st_mtime_ns for path in Path("results").rglob("*")}

    arguments = "-m", "inducer=random", "inducer.k=2,3", *DATASET_OVERRIDES
    cli(*arguments)
    previous_times = get_modification_times()
    cli(*arguments)
    cli("leaderboard")
    assert get_modification_times() == previous_times


@pytest.mark.slow
def test_api_run_with_entrants_scores_submissions(mirror, rows):
    wsibench.run("one_cluster", "semeval2013", store="results", entrants=True)
    assert rows()["Unimelb 50k"]["metrics"]["fuzzy_avg"] == pytest.approx(0.1731, abs=1e-4)


@pytest.fixture
def format_1_board():
    """A store that version 0.1.0 wrote, with its input files. The value is the board that 0.1.0 output."""
    shutil.copytree(CASES / "format_1", ".", dirs_exist_ok=True)
    return json.loads(Path("board.json").read_text())


def assert_rows_preserved(actual_rows, expected_rows):
    for old in expected_rows:
        (new,) = [row for row in actual_rows if (row["label"], row["status"]) == (old["label"], old["status"])]
        assert (new["seeds"], new["params"], new["error"]) == (old["seeds"], old["params"], old["error"])
        assert {name: new["metrics"][name] for name in old["metrics"]} == pytest.approx(old["metrics"], abs=1e-12)


def test_format_1_store_loads_all_rows(format_1_board, cli):
    actual_rows = cli("leaderboard", "--format", "json").json
    assert_rows_preserved(actual_rows, format_1_board)
    assert [row["rank"] for row in actual_rows] == [row["rank"] for row in format_1_board]
    assert "wsibench rescore" in cli("leaderboard").out
    assert "secret" not in cli("leaderboard", "--format", "html", "--publish").out


@pytest.mark.slow
@pytest.mark.parametrize("call", [["rescore"], ["inducer=random", "inducer.k=7"]])
def test_format_1_store_gets_chance_levels_from_stored_predictions(format_1_board, cli, call):
    assert "secret" in read_all_text("results")
    cli(*call, *DATASET_OVERRIDES)
    actual_rows = cli("leaderboard", "--format", "json").json
    assert_rows_preserved(actual_rows, [row for row in format_1_board if call == ["rescore"] or not row["baseline"]])
    assert len({row["signature"] for row in actual_rows}) == 1 and "secret" not in read_all_text("results")
    assert "random_graded" in [row["label"] for row in actual_rows]
    gold = wsibench.load_dataset("file", path="uses.csv").gold
    for row in (row for row in actual_rows if row["status"] == "ok"):
        values = [wsibench.score(gold, path).metrics["fuzzy_avg_adjusted"] for path in row["answers"]]
        assert row["rank"] and row["metrics"]["fuzzy_avg_adjusted"] == pytest.approx(sum(values) / len(values))


def test_rerun_replaces_format_1_row(format_1_board, cli):
    cli("inducer=mine", "plugins=[mine.py]", *DATASET_OVERRIDES)
    labels = [row["label"] for row in cli("leaderboard", "--format", "json").json]
    assert labels.count("mine") == labels.count("random") == 1 and not any(re.search("[#(]", label) for label in labels)


def test_resources_include_declared_dtype(cli):
    cli("inducer=mine", write_plugin("return [0] * n", fields="def versions(self, language): return {'dtype': 'int4'}"))
    assert "int4" in cli("leaderboard", "--format", "md").out
