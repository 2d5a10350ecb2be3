"""No output overwrites an input or an edited preset. The next write removes a killed writer's temporary file."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wsibench
from tests.helpers import CASES, write_file, write_plugin
from wsibench.io.atomic import open_atomic, write_atomic

DATASET_OVERRIDES = "dataset=file", "dataset.path=uses.csv"


@pytest.fixture(autouse=True)
def input_files(isolate_test):
    write_file("uses.csv", "word,context,sense\n" + "".join(f"w{n % 3},w{n % 3} {n},s{n % 2}\n" for n in range(18)))
    write_file("texts/a.csv", "text\nw0 one\nw1 two\n")
    for name in ("out.key", "gold.key"):
        write_file(name, "".join(f"w{n % 3} {n // 3 + 1} {n % 2}\n" for n in range(18)))


def assert_overwrite_rejected(cli, path, *command):
    content = Path(path).read_bytes()
    assert "cannot overwrite" in cli(*command, "--output", path, status=2).err
    assert Path(path).read_bytes() == content


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        ["export", "random", *DATASET_OVERRIDES],
        ["leaderboard"],
        ["leaderboard", "--view", "errors", "--rows", "random", *DATASET_OVERRIDES],
        ["senses", "inducer=one_cluster", *DATASET_OVERRIDES],
        ["senses", "bank.n", "inducer=one_cluster"],
        ["score", "gold.key", "out.key"],
    ],
)
def test_output_does_not_replace_dataset(cli, command):
    cli("inducer=random", *DATASET_OVERRIDES)
    Path("link.csv").symlink_to("uses.csv")
    for path in ("uses.csv", "texts/../uses.csv", "link.csv"):
        assert_overwrite_rejected(cli, path, *command)
    for _ in range(2):
        cli(*command, "--output", "other.csv")


@pytest.mark.slow
def test_output_does_not_replace_other_inputs_of_stored_runs(cli):
    cli("inducer=key", "inducer.path=out.key", *DATASET_OVERRIDES)
    cli("inducer=sigil", *DATASET_OVERRIDES, "corpus=file", "corpus.path=texts")
    cli("inducer=mine", write_plugin("return [0] * n"), *DATASET_OVERRIDES)
    for path in ("out.key", "texts/a.csv", "mine.py"):
        assert_overwrite_rejected(cli, path, "leaderboard", "--format", "csv")


def test_inputs_stay_protected_after_edit_or_move(cli, monkeypatch, tmp_path):
    cli("inducer=random", *DATASET_OVERRIDES, "store=project/results")
    write_file("uses.csv", Path("uses.csv").read_text() + "w0,w0 new,s1\n")
    shutil.move("project/results", "results")
    assert_overwrite_rejected(cli, "uses.csv", "leaderboard")
    cli("inducer=random", *DATASET_OVERRIDES)
    shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}_copy"))
    monkeypatch.chdir(tmp_path.with_name(f"{tmp_path.name}_copy"))
    assert_overwrite_rejected(cli, "uses.csv", "leaderboard")


def test_output_does_not_replace_dataset_of_format_2_store(cli):
    shutil.copytree(CASES / "format_2", ".", dirs_exist_ok=True)
    assert_overwrite_rejected(cli, "uses.csv", "leaderboard")


def test_library_output_does_not_replace_dataset():
    content, dataset = Path("uses.csv").read_bytes(), wsibench.load_dataset("file", path="uses.csv")
    run = wsibench.run("random", dataset, store="results")
    for write_output in (
        run.export,
        lambda path: wsibench.export("random", dataset, path),
        lambda path: wsibench.leaderboard(output=path),
        lambda path: wsibench.learn_words(["w0"], "random", dataset, output=path),
    ):
        with pytest.raises(wsibench.InputError, match="cannot overwrite"):
            write_output("uses.csv")
    assert Path("uses.csv").read_bytes() == content


@pytest.mark.slow
def test_tune_replaces_only_unedited_generated_preset(cli):
    plugin_override = write_plugin("return np.arange(n) % self.k")
    command = "tune", "mine", "inducer.k=2,3", "--dev", "uses.csv", "--trials", "2", plugin_override
    for _ in range(2):
        cli(*command, "--output", "best.yaml")
    assert_overwrite_rejected(cli, "best.yaml", "leaderboard", "--format", "json")
    shutil.copy("best.yaml", "used.yaml")
    cli("inducer=used.yaml", *DATASET_OVERRIDES)
    write_file("best.yaml", Path("best.yaml").read_text() + "# my remark\n")
    write_file("typed.yaml", "inducer: sigil\n")
    for path in ("best.yaml", "typed.yaml", "used.yaml"):
        assert_overwrite_rejected(cli, path, *command)


def test_next_write_removes_temporary_file_of_killed_process():
    script = """
import os
from wsibench.io.atomic import open_atomic
with open_atomic("output/table.csv") as stream:
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert list(Path("output").glob(".*.tmp"))
    write_file("output/.mine.tmp", "")
    with open_atomic("output/slow.csv") as stream:
        write_atomic("output/quick.csv", b"quick")  # Must not delete the temporary file of an active writer.
        stream.write(b"slow")
    assert sorted(path.name for path in Path("output").iterdir()) == [".mine.tmp", "quick.csv", "slow.csv"]
    assert Path("output/slow.csv").read_bytes() == b"slow"
