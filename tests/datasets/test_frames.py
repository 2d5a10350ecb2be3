"""A frame is read as the same table in a file is, and every function that takes a dataset takes a frame."""

import datetime
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas
import polars
import pytest

import wsibench
from tests.helpers import write_file
from wsibench.errors import InputError

COLUMNS = {
    "word": ["bank.n", "bank.n", "bank.n", "bass.n"],
    "context": ["the bank of the river", "the bank lent money", "the bank raised its rates", "the bass swam away"],
}
GOLD = {"bank.n": {"1": {"1": 1}, "3": {"2": 1}}, "bass.n": {"1": {"1": 1}}}


def make_frame(**columns):
    return pandas.DataFrame(COLUMNS | {"sense": [1, None, 2, 1]} | columns)


def get_contents(dataset):
    return dataset.compute_checksum(), dataset.compute_text_checksum(), dataset.get_groups(), dataset.headline


def load_file(path, **options):
    return wsibench.load_dataset("file", path=path, **options)


@pytest.mark.parametrize(
    "labels",
    [
        [1.0, np.nan, 2.0, 1.0],
        ["1", None, "2", "1"],
        pandas.array([1, pandas.NA, 2, 1], "Int64"),
        pandas.array(["1", pandas.NA, "2", "1"], "string[pyarrow]"),
        pandas.Categorical([1, None, 2, 1]),
        pandas.Series([1, pandas.NaT, "2", np.float32(1)], dtype=object),
        [[1], [], np.array([2]), {1}],
        [{1: 1}, None, {"2": np.int64(1)}, 1],
    ],
    ids=["float", "text", "nullable", "arrow", "categorical", "mixed", "lists", "dicts"],
)
def test_load_dataset_reads_labels_of_any_dtype(labels):
    assert wsibench.load_dataset(make_frame(sense=labels)).gold == GOLD


@pytest.mark.parametrize("convert", [lambda f: f, polars.from_pandas, lambda f: polars.from_pandas(f).lazy()])
def test_frame_matches_csv_and_parquet(convert):
    frame = make_frame(
        start=[4, 4, None, 4],
        end=[8, 8, None, 8],
        period=pandas.to_datetime(["1900-01-01", None, "2000-01-01", "2000-01-01"]),
        split=["dev", "dev", "dev", "test"],
    ).rename(columns={"word": "Term"})
    frame["Term"] = frame["Term"].astype("category")
    frame.astype({"sense": "Int64"}).to_csv("uses.csv", index=False)  # In CSV, 1.0 is a different label from 1.
    frame.to_parquet("uses.parquet")
    options = {"columns": {"word": "Term"}, "split": "dev"}
    dataset = wsibench.load_dataset(convert(frame), **options)
    assert dataset.get_groups() == {"bank.n": {"1": "1900-01-01", "3": "2000-01-01"}}
    for path in ("uses.csv", "uses.parquet"):
        assert get_contents(dataset) == get_contents(load_file(path, **options))
        assert wsibench.run("random", dataset).metrics == wsibench.run("random", load_file(path, **options)).metrics


@pytest.mark.parametrize("span", [(4, 8), [4, 8], np.array([4, 8]), [[4, 8]], {"end": 8, "start": 4}, "4:8"])
def test_load_dataset_reads_structured_spans(span):
    frame = make_frame(span=[span, span, None, span])
    for table in (frame, polars.DataFrame(COLUMNS | {"span": [[4, 8], [4, 8], None, [4, 8]]})):
        instances = wsibench.load_dataset(table).words["bank.n"].values()
        assert [instance.span for instance in instances] == [(4, 8), (4, 8), None]


def test_load_dataset_reads_named_index_and_ignores_unnamed_index():
    frame = make_frame(id=list("abcd"))
    expected = get_contents(wsibench.load_dataset(frame))
    for indexed in (
        frame.set_index("id"),
        frame.set_index("id", drop=False),
        frame.set_index(["word", "id"]),
        frame.set_axis([9, 9, 0, 3]),
    ):
        assert get_contents(wsibench.load_dataset(indexed)) == expected


def test_load_dataset_keeps_scalar_extra_columns_only():
    frame = make_frame(vector=list(np.eye(4)), Date=datetime.date(2001, 2, 3))
    frame[7] = "x"
    assert wsibench.load_dataset(frame).words["bass.n"]["1"].extra == {"vector": "", "date": "2001-02-03", "7": "x"}


def test_load_dataset_applies_key_only_and_numeric_column_names():
    write_file("gold.key", "bank.n 2 money\nbass.n 1 fish\n")
    frame = make_frame().set_axis([0, 1, 2], axis="columns")
    dataset = wsibench.load_dataset(frame, columns={"word": 0, "context": "1"}, key="gold.key", only=["bank.n"])
    assert dataset.gold == {"bank.n": {"2": {"money": 1}}}


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pandas.DataFrame(), {}, "its columns are none, without the columns word and context"),
        (make_frame().iloc[:0], {}, "frame: contains no instance"),
        (polars.DataFrame(COLUMNS).clear().lazy(), {}, "frame: contains no instance"),
        (make_frame().drop(columns="context"), {}, r"load_dataset\(frame, columns={'context': NAME}\)"),
        (make_frame()[["word", "context", "word"]], {}, "unique column names.*'word' 2 times"),
        (make_frame(Word="x"), {}, "two columns are named word"),
        (make_frame(word=[None, "bank.n", None, "bass.n"]), {}, "frame, line 1: the word is missing; line 3"),
        (make_frame(), {"path": "uses.csv"}, "unknown option of a frame 'path'"),
        (make_frame(), {"group": "file"}, "needs files"),
        (make_frame(), {"split": "dev"}, "has no split 'dev'"),
        (make_frame()["word"], {}, "not a value of type Series"),
        (COLUMNS, {}, "not a value of type dict"),
    ],
)
def test_load_dataset_names_cause_of_invalid_frame(frame, options, message):
    with pytest.raises(InputError, match=message):
        wsibench.load_dataset(frame, **options)


@pytest.mark.parametrize("arguments", [[make_frame()], ["mine", make_frame()], [polars.DataFrame(COLUMNS)]])
def test_dataset_constructor_rejects_frame(arguments):
    with pytest.raises(InputError, match=r"load_dataset\(frame\)"):
        wsibench.Dataset(*arguments)


def test_frame_as_key_or_corpus_is_rejected():
    frame = polars.DataFrame(COLUMNS)
    with pytest.raises(InputError, match=r"load_dataset\(frame\)\.gold"):
        wsibench.score(frame, GOLD)
    with pytest.raises(InputError, match="from_texts"):
        wsibench.run("random", "demo", frame)


@pytest.mark.slow
def test_different_frames_have_separate_boards():
    frames = [make_frame(), make_frame(sense=[1, 2, 2, 1]), make_frame(span="4:8")]
    for index, frame in enumerate(frames):
        wsibench.run("random", frame, store="results", name=f"run{index}")
    assert len({row["variant"] for row in wsibench.leaderboard()}) == 3
    for index, frame in enumerate(frames):
        labels = {row["label"] for row in wsibench.leaderboard(dataset=frame)}
        assert labels & {"run0", "run1", "run2"} == {f"run{index}"}
        wsibench.export(f"run{index}", frame, "out.csv")
        assert pandas.read_csv("out.csv")["context"].tolist() == COLUMNS["context"]
    assert wsibench.compare("run1", "random", dataset=frames[1]).a == "run1"

    with pytest.raises(InputError, match="run2"):
        wsibench.remove("run2", dataset=frames[0])
    wsibench.remove("run2", dataset=frames[2])
    assert "run2" not in {row["label"] for row in wsibench.leaderboard()}
    with pytest.raises(InputError, match="no results on this dataset"):
        wsibench.leaderboard(dataset=frames[0].iloc[:3])


def test_export_command_needs_file_of_frame(cli):
    wsibench.run("random", make_frame(), store="results", name="mine")
    assert "dataset=file dataset.path=PATH" in cli("export", "mine", "--output", "out.csv", status=2).err
    make_frame().to_parquet("uses.parquet")
    cli("export", "mine", "--output", "out.csv", "dataset=file", "dataset.path=uses.parquet")
    assert len(pandas.read_csv("out.csv")) == 4


def test_pickled_run_exports_with_frame():
    run = wsibench.run("random", make_frame())
    run.export("expected.csv")
    pickle.loads(pickle.dumps(run)).export("out.csv", make_frame())
    assert Path("out.csv").read_text() == Path("expected.csv").read_text()


@pytest.mark.slow
def test_learn_words_and_tag_take_frame():
    report = wsibench.learn_words(["bank.n"], "random", make_frame(), save="saved")
    assert report.words["bank.n"].uses == 3
    assert wsibench.load_senses("saved").tag(polars.DataFrame(COLUMNS).head(2)).words["bank.n"].uses == 2


def test_check_takes_frame():
    @dataclass
    class Lookup(wsibench.Inducer):
        uses_instance_ids, uses_corpus = True, False

        def induce(self, word):
            return [None if context.id == "c" else "sense" for context in word.contexts]

    with pytest.raises(AssertionError, match=r"bank\.n c has no prediction"):
        wsibench.check(Lookup(), make_frame(id=list("abcd")))
