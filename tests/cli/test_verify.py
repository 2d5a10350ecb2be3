"""`wsibench verify` confirms an intact store, and names the row of each kind of difference."""

import json
from pathlib import Path

import pytest

from tests.helpers import write_file, write_plugin
from wsibench.store.repository import Store

BODY = "return word.rng().integers(self.k + Path('changed').exists(), size=n)"


@pytest.fixture
def plugin(cli):
    cli("-m", "inducer=mine", plugin_override := write_plugin(BODY), "inducer.k=3", "seed=0,1")
    return plugin_override


def find_record_path(seed=0):
    return next(Path("results").glob(f"records/*/mine-*/*.seed{seed}.*.json"))


def edit_record(edit, seed=0):
    fields = json.loads(find_record_path(seed).read_text())
    edit(fields)
    find_record_path(seed).write_text(json.dumps(fields))


def read_store():
    return {path: path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


def test_intact_store_is_confirmed_and_unchanged(cli, plugin):
    files = read_store()
    out = cli("verify", plugin, "--rerun=2").out
    assert "the scores of 8 runs are confirmed, and the predictions of 4 rows" in out and "not" not in out
    assert read_store() == files


def swap_word_values(fields):
    fields["scores"]["parts"]["ari"][0].reverse()  # The mean is unchanged.


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda fields: fields["scores"]["metrics"].update(ari=0.5), "ari is stored as 0.5"),
        (lambda fields: fields["scores"]["metrics"].update(ari=None), "ari is stored as None"),
        (swap_word_values, "the values of ari by word differ"),
        (lambda fields: (swap_word_values(fields), fields["scores"]["metrics"].clear()), "by word differ"),
        (lambda fields: fields["scores"]["words"].reverse(), "other words"),
        (lambda fields: fields["benchmark"].update(checksum="0" * 32), "its signature is data:000"),
        (lambda fields: fields["benchmark"].update(contexts="0" * 32), "text:000"),
        (lambda fields: fields["benchmark"].update(scorer=9), "scorer:9"),
        (lambda fields: fields["benchmark"].update(headline="ari"), "its primary metric is ari"),
        (lambda fields: fields.update(files=json.loads(find_record_path(0).read_text())["files"]), "is stored as"),
    ],
)
def test_edited_record_fails(cli, plugin, edit, message):
    edit_record(edit, seed=1)
    (failure,) = (line for line in cli("verify", status=1).out.splitlines() if "FAIL" in line)
    assert "mine k=3, seed 1" in failure and message in failure


@pytest.mark.parametrize("kind", ["scored", "senses"])
def test_changed_or_missing_file_fails(cli, plugin, kind):
    path = Path("results", json.loads(find_record_path().read_text())["files"][kind])
    path.write_bytes(path.read_bytes() + b"\0")
    assert "FAIL mine k=3, seed 0: one of its files has the wrong checksum" in cli("verify", status=1).out
    path.unlink()
    assert "/mine-" in cli("verify", status=1).out


def test_truncated_record_fails(cli, plugin):
    find_record_path().write_text("{")
    assert "/mine-" in cli("verify", status=1).out


def test_pruned_seed_is_listed(cli, plugin):
    edit_record(lambda fields: fields.update(files={}), seed=1)
    assert "not checked (the predictions were pruned): mine k=3, seed 1" in cli("verify").out


def test_rerun_detects_changed_behaviour(cli, plugin):
    write_file("changed", "")
    cli("verify", plugin)
    assert "FAIL mine k=3: a rerun gives other predictions" in cli("verify", plugin, "--rerun=1", status=1).out
    assert "not rerun (inducer=mine is not installed): mine k=3" in cli("verify", "--rerun=1").out
    cli("verify", plugin, "--rerun=1", "--rows=random")


@pytest.mark.slow
def test_rerun_uses_stored_options_conversion_and_corpus(cli):
    cli("inducer=sigil", "inducer.k=3", "convert=top_n", "corpus=self", "seed=4")
    assert "the predictions of 1 row" in cli("verify", "--rerun=2", "--rows=sigil").out


def test_own_dataset_needs_its_file(cli):
    write_file("uses.csv", text := "word,context,sense\nw,a w,x\nw,b w,y\nw,c w,y\n")
    dataset = "dataset=file", "dataset.path=uses.csv"
    cli("inducer=random", *dataset)
    assert "the dataset cannot be loaded" in cli("verify", status=1).out
    assert "3 runs are confirmed" in cli("verify", *dataset).out
    write_file("uses.csv", text.replace("c w,y", "c w,x"))
    assert "FAIL random, seed 0: its signature" in cli("verify", *dataset, status=1).out


def test_declared_source_and_dev_sets_reach_only_their_row(cli, rows, plugin):
    url = "https://example.org/a/b?x=1,2#top"
    cli("inducer=mine", plugin, "inducer.k=3", f"source_url={url}", "dev_sets=[senseval2,semeval2007]")
    by_label = rows()
    assert (by_label["mine k=3"]["source_url"], by_label["mine k=3"]["dev_sets"]) == (url, ["senseval2", "semeval2007"])
    assert by_label["mine k=3"]["seeds"] == [0, 1] and not by_label["random"]["source_url"]
    assert f"source {url}; developed on senseval2, semeval2007" in " ".join(cli("leaderboard", "--verbose").out.split())
    assert len(Store("results").list_records()) == 8
