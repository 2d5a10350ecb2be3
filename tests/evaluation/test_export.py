"""A stored run is written as a table, joined to its dataset."""

import json
import pickle
from dataclasses import dataclass
from pathlib import Path

import pytest

import wsibench
from tests.helpers import write_file, write_plugin
from wsibench.cli.commands import export
from wsibench.errors import InputError

DATASET_OVERRIDES = ["dataset=file", "dataset.path=uses.csv"]
DATASET_CSV = """word,context,sense,period,Author,weight,pos
mill,- the old mills,building,old,Ann,3,NN
mill,a pepper <head>mill</head>,,new,=Bo,4,NN
bank,the bank,river/4 money/1,new,,5,NN
"""
GRADED_INDUCER_BODY = (
    "return [None if 'pepper' in c.text else {'a': 0.25, 'b c': 0.5 + word.seed % 2} for c in word.contexts]"
)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def stored_runs(cli):
    write_file("uses.csv", DATASET_CSV)
    cli("-m", "inducer=mine", write_plugin(GRADED_INDUCER_BODY), *DATASET_OVERRIDES, "seed=0,3")


def test_export_joins_answers_to_dataset(stored_runs):
    export.main(["mine", "--output", "out.jsonl", *DATASET_OVERRIDES])
    first_row, second_row, third_row = read_jsonl("out.jsonl")
    weights = first_row.pop("all_senses"), first_row.pop("weight")
    assert weights in [("b%20c/0.5 a/0.25", 0.6667), ("b%20c/1.5 a/0.25", 0.8571)]
    assert first_row == {
        "id": "1",
        "word": "mill.n",
        "sense": "b c",
        "context": "- the old mills",
        "start": 10,
        "end": 15,
        "file": "uses.csv",
        "line": 2,
        "group": "old",
        "gold": "building",
        "author": "Ann",
        "dataset_weight": "3",
        "dataset_pos": "NN",
    }
    assert (second_row["sense"], second_row["gold"], second_row["context"], second_row["start"]) == (
        None,
        None,
        "a pepper mill",
        9,
    )
    assert third_row["gold"] == "river/4 money/1"


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_export_round_trips_with_all_weights(stored_runs, rows, suffix):
    path = f"out.{suffix}"
    export.main(["mine", "--output", path, "--seed", "3", "dataset.path=uses.csv"])
    answers = wsibench.read_key(rows()["mine"]["answers"][1])
    nonempty_answers = {
        word: {id: weights for id, weights in word_answers.items() if weights} for word, word_answers in answers.items()
    }
    assert wsibench.load_dataset("file", path=path, columns={"sense": "all_senses"}).gold == nonempty_answers
    original = wsibench.load_dataset("file", path="uses.csv")
    assert (
        wsibench.load_dataset("file", path=path, columns={"sense": "gold"}).compute_checksum()
        == original.compute_checksum()
    )
    reloaded = wsibench.load_dataset("file", path=path)
    assert reloaded.gold == {"mill.n": {"1": {"b c": 1}}, "bank.n": {"1": {"b c": 1}}}
    wsibench.run("random", reloaded).export("again.jsonl")
    assert [(occurrence["file"], occurrence["line"], occurrence["author"]) for occurrence in read_jsonl("again.jsonl")][
        1
    ] == ("uses.csv", 3, "=Bo")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "edit", "message"),
    [
        (["mine"], None, "dataset.path=PATH"),
        (["mien", *DATASET_OVERRIDES], None, "Did you mean 'mine'"),
        (["mine", "--seed", "1", *DATASET_OVERRIDES], None, "its seeds are 0, 3"),
        (["mine", "seed=3", *DATASET_OVERRIDES], None, "--seed"),
        (["mine", *DATASET_OVERRIDES], ("old mills", "new mills"), "texts or spans differ"),
        (["mine", *DATASET_OVERRIDES], ("building", "house"), "gold labels differ"),
    ],
)
def test_export_invalid_arguments_or_changed_dataset_raises(stored_runs, arguments, edit, message):
    if edit:
        write_file("uses.csv", DATASET_CSV.replace(*edit))
    with pytest.raises(InputError, match=message):
        export.main([*arguments, "--output", "out.csv"])
    assert not Path("out.csv").exists()


def test_export_subset_of_named_dataset_needs_no_overrides(cli):
    word = next(iter(wsibench.load_dataset("demo").words))
    cli("inducer=random", f"dataset.only=[{word}]")
    export.main(["random", "--output", "out.jsonl"])
    assert {occurrence["word"] for occurrence in read_jsonl("out.jsonl")} == {word}


def test_export_unpickled_run_requires_dataset():
    dataset = wsibench.load_dataset("demo")
    run = pickle.loads(pickle.dumps(wsibench.run("random", dataset)))
    with pytest.raises(InputError, match="pass its dataset"):
        run.export("out.jsonl")
    run.export("out.jsonl", dataset)
    assert len(read_jsonl("out.jsonl")) == len(dataset)


def test_export_xlsx_truncates_long_extra_cell():
    dataset = wsibench.Dataset()
    dataset.add("mill", "a mill", extra={"page": "x" * 40_000})
    wsibench.run("one_cluster", dataset).export("out.xlsx")
    assert wsibench.load_dataset("file", path="out.xlsx").words["mill"]["1"].extra["page"] == "x" * 1000 + " …"


@pytest.mark.slow
def test_weight_is_fraction_of_total_in_every_export():
    @dataclass
    class Counts(wsibench.Inducer):
        uses_corpus = False

        def induce(self, word):
            return [{"a": 20, "b": 10} if "old" in context.text else {"b": 7} for context in word.contexts]

    dataset = wsibench.load_dataset("file", path=write_file("uses.csv", DATASET_CSV), only=["mill.n"])
    wsibench.run(Counts(), dataset, store="results", name="counts").export("run.jsonl")
    wsibench.export("counts", dataset, "stored.jsonl")
    wsibench.learn_words(["mill.n"], Counts(), dataset, output="learnt.jsonl", save="saved")
    wsibench.load_senses("saved", inducer=Counts()).tag(dataset, "tagged.jsonl")
    for name in ("run", "stored", "learnt", "tagged"):
        assert [(row["sense"], row["weight"]) for row in read_jsonl(f"{name}.jsonl")] == [("a", 0.6667), ("b", 1)]
