"""A command changes only the rows that it runs, and format 2 stores load without data loss."""

import json
import shutil
from pathlib import Path

import pytest

import wsibench
from tests.helpers import CASES, ROOT, write_file, write_plugin

DATASET_OVERRIDES = "dataset=file", "dataset.path=uses.csv"
RESULT_FIELDS = "seeds", "metrics", "interval", "outdated", "notes", "params"


def select_results(rows, excluded_prefix):
    return {
        label: [row[field] for field in RESULT_FIELDS]
        for label, row in rows.items()
        if not label.startswith(excluded_prefix)
    }


@pytest.fixture
def format_2_rows(isolate_test):
    """Copy a store that version 0.2.0 wrote, with its input files. Return the rows that 0.2.0 reported for it."""
    shutil.copytree(CASES / "format_2", ".", dirs_exist_ok=True)
    return json.loads(Path("board.json").read_text())


def test_format_2_store_loads_all_rows_unchanged(format_2_rows, cli):
    rows = cli("leaderboard", "--format", "json").json
    for row, expected in zip(rows, format_2_rows, strict=True):
        row["metrics"] = {name: row["metrics"][name] for name in expected["metrics"]}
        assert {name: row[name] for name in expected} == expected
    assert [row["label"] for row in rows if row["uses_instance_ids"]] == ["key path=out.key"]


def test_format_2_rows_are_replaced_without_duplicates(format_2_rows, cli, rows):
    results_before = select_results(rows(), ("mine", "key"))
    assert "earlier version had seed=1,2" in cli("inducer=mine", "plugins=[mine.py]", *DATASET_OVERRIDES, "seed=7").err
    assert {label: row["seeds"] for label, row in rows().items() if "mine" in label} == {
        "mine": [7],
        "mine [2 seeds]": [1, 2],
    }
    cli("inducer=key", "inducer.path=out.key", *DATASET_OVERRIDES)
    assert [label for label in rows() if "key" in label] == ["key path=out.key"]
    assert select_results(rows(), ("mine", "key")) == results_before


@pytest.mark.slow
def test_run_in_published_store_preserves_other_rows(mirror, cli, rows):
    published_directory = ROOT / "leaderboards" / "results"
    shutil.copytree(
        published_directory,
        "results",
        ignore=lambda directory, names: (
            [] if Path(directory).name != "records" else [n for n in names if not n.startswith("russe-bts")]
        ),
    )
    rows_before, original_contents = rows(), {path: path.read_bytes() for path in Path("results").rglob("*.xz")}
    cli("-m", "inducer=mine", write_plugin("return np.arange(n) % 2"), "dataset=russe-bts", "seed=0,5")
    assert select_results(rows(), "mine") == select_results(rows_before, "mine")

    # This row has format 2, so it cannot be reused.
    error = cli("inducer=schutze", "dataset=russe-bts").err
    assert "schutze now has seed=0, and its earlier version had seed=0,1,2" in error
    rows_after = rows()
    assert rows_after.pop("schutze")["seeds"] == [0]
    rows_after["schutze"] = rows_after.pop("schutze [3 seeds]") | {"outdated": False}
    assert select_results(rows_after, "mine") == select_results(rows_before, "mine")
    assert all(path.read_bytes() == content for path, content in original_contents.items())


@pytest.mark.slow
def test_version_with_more_seeds_is_retained_until_matched_or_removed(cli, rows):
    write_file("uses.csv", "word,context,sense\n" + "".join(f"w,w {n},s{n % 2}\n" for n in range(12)))

    def run_version(cluster_count, seeds):
        error = cli(
            "-m", "inducer=mine", write_plugin(f"return np.arange(n) % {cluster_count}"), *DATASET_OVERRIDES, seeds
        ).err
        return "earlier version had" in error

    def get_versions():
        return {label: (row["metrics"]["clusters"], row["seeds"]) for label, row in rows().items() if "mine" in label}

    assert not run_version(2, "seed=0,1,2")
    assert run_version(3, "seed=0")
    assert get_versions() == {"mine": (3, [0]), "mine [3 seeds]": (2, [0, 1, 2])}
    assert cli("compare", "mine", "mine [3 seeds]", "--json").json["b"] == "mine [3 seeds]"
    cli("remove", "mine")
    assert get_versions() == {"mine": (2, [0, 1, 2])}
    assert not run_version(4, "seed=0,1,2")
    assert get_versions() == {"mine": (4, [0, 1, 2])}
    assert run_version(5, "seed=0,1")
    cli("remove", "mine [3 seeds]")
    assert get_versions() == {"mine": (5, [0, 1])}


def test_rescore_named_dataset_with_changed_text_reports_skip_reason(cli):
    dataset = wsibench.load_dataset("demo")
    dataset.add("bank.n", "A context that the current demo does not have: bank", "river")
    wsibench.run("one_cluster", dataset, store="results")
    error = cli("rescore").err
    assert "skipped demo" in error and "its text has changed" in error and "Pass dataset=" not in error
