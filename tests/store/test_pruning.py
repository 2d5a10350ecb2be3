from pathlib import Path

import pytest

from prune import prune as prune_store
from tests.helpers import write_plugin
from wsibench.store.repository import Store


def prune_results():
    prune_store(Store("results"))


def read_stored_files():
    return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


@pytest.mark.slow
def test_prune_preserves_scores(cli, rows):
    for body in ("return range(n)", "return word.rng().integers(3, size=n)"):
        cli("-m", "inducer=mine", write_plugin(body), "seed=0,1")
    rows_before = rows()
    prune_results()
    rows_after = rows()
    for field in ("metrics", "interval", "rank", "notes"):
        assert [row[field] for row in rows_after.values()] == [row[field] for row in rows_before.values()]
    seeds = {label: row["seeds"] for label, row in rows_after.items()}
    assert seeds == {"mine": [0, 1], "random": [0, 1], "one_cluster": [0], "singletons": [0]}
    assert [
        len(list(Path("results").glob(pattern))) for pattern in ("records/*/mine-*/*", "answers/*", "senses/*")
    ] == [
        2,
        4,
        1,
    ]
    assert {path.suffix for path in read_stored_files()} == {".xz", ".txt"}  # The index of inputs is plain text.


@pytest.mark.slow
def test_pruned_store_is_reused_and_exports_answers_of_first_seed(cli, rows):
    sweep_arguments = [
        "-m",
        "inducer=mine",
        write_plugin("return word.rng().random((n, 3))"),
        "convert=hard",
        "seed=0,1",
    ]
    cli(*sweep_arguments)
    cli("export", "mine", "--output=before.csv")
    prune_results()
    pruned_contents = read_stored_files()
    assert "running" not in cli(*sweep_arguments).err
    prune_results()
    assert read_stored_files() == pruned_contents
    cli("export", "mine", "--output=after.csv")
    assert Path("after.csv").read_bytes() == Path("before.csv").read_bytes()
    assert (
        "only the scores of mine convert=hard, seed 1"
        in cli("export", "mine", "--seed=1", "--output=a.csv", status=2).err
    )

    # Pruning deleted the raw answers, so a different conversion reruns the inducer.
    assert "running" in cli(*sweep_arguments[:3], "convert=as_given").err
    cli(*sweep_arguments, "force=true")
    assert len(list(Path("results").glob("records/*/mine-*/*"))) == 3
    assert rows()["mine convert=hard"]["seeds"] == [0, 1]


def test_corrupt_compressed_record_is_reported_and_rerun(cli, rows):
    run_arguments = ["inducer=mine", write_plugin("return range(n)")]
    cli(*run_arguments)
    prune_results()
    (record_path,) = Path("results").glob("records/*/mine-*/*")
    record_path.write_bytes(record_path.read_bytes()[:200])
    assert f"{record_path.name} is corrupt" in cli("leaderboard").err
    assert "running" in cli(*run_arguments).err
    assert rows()["mine"]["seeds"] == [0] and not record_path.exists()
