"""`embedding` with vectors or pair scores that another program computed."""

import json
import pickle
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wsibench
from tests.helpers import read_csv_rows, write_file
from wsibench import InputError
from wsibench.toolkit import PairScoreFile, VectorFile

DATASET = "dataset=file", "dataset.path=uses.csv"
INSTANCES = pd.DataFrame(
    [(word, str(id), f"The {word[:-2]} of {id}.", f"s{id % 3}") for word in ("bank.n", "café.n") for id in range(12)],
    columns=["word", "id", "context", "sense"],
)
VECTORS = np.eye(3)[INSTANCES.id.astype(int) % 3] + np.random.default_rng(0).normal(0, 0.05, (24, 3))
ARRAYS = {"ids": INSTANCES.id.to_numpy(str), "words": INSTANCES.word.to_numpy(str), "vectors": VECTORS}
PAIRS = pd.DataFrame(
    [(word, a, b, float(a % 3 == b % 3)) for word in ("bank.n", "café.n") for a, b in combinations(range(12), 2)],
    columns=["word", "id1", "id2", "score"],
)


@pytest.fixture(autouse=True)
def write_dataset():
    INSTANCES.to_csv("uses.csv", index=False)


def run_embedding(**options):
    return wsibench.run(wsibench.load_inducer("embedding", **options), wsibench.load_dataset("file", path="uses.csv"))


def test_exported_instances_have_no_labels_and_their_vectors_give_a_row(cli, rows):
    cli("export", "--output", "instances.parquet", *DATASET)
    table = pd.read_parquet("instances.parquet")
    assert list(table) == ["id", "word", "context", "start", "end"] and list(table.id) != list(INSTANCES.id)
    assert [row.context[row.start : row.end] for row in table.itertuples()] == [word[:-2] for word in table.word]
    table.assign(vector=list(np.eye(3)[table.id.astype(int) % 3])).to_parquet("vectors.parquet")
    cli("inducer=embedding", "inducer.vectors=vectors.parquet", *DATASET)
    row = rows()["embedding vectors=vectors.parquet"]
    assert (row["metrics"]["ari"], row["uses_instance_ids"], row["supervision"]) == (1, True, "undeclared")


def test_order_of_exported_instances_is_independent_of_file_order(cli):
    cli("export", *DATASET, "--output", "first.csv")
    INSTANCES.sort_values(["word", "sense"]).to_csv("sorted.csv", index=False)
    wsibench.export(None, wsibench.load_dataset("file", path="sorted.csv"), "second.csv")
    assert read_csv_rows("first.csv") == read_csv_rows("second.csv")
    assert "name a ROW" in cli("export", "--output", "third.csv", status=2).err
    assert "uses.csv" in cli("export", *DATASET, "--output", "uses.csv", status=2).err


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"ids": INSTANCES.id.to_numpy(object), "words": INSTANCES.word.to_numpy(object)},
        {"ids": INSTANCES.id.to_numpy(int)},
        {"ids": INSTANCES.id.to_numpy(float)},
        {"words": np.char.encode(ARRAYS["words"], "utf-8")},
        {"words": ["Bank"] * 12 + ["cafe\u0301-n"] * 12},
        {"vectors": np.asfortranarray(VECTORS.astype(">f2"))},
        {name: array[::-1] for name, array in ARRAYS.items()},
    ],
    ids=["clean", "objects", "integers", "floats", "bytes", "spelling", "float16", "reversed"],
)
def test_npz_as_users_save_it_gives_same_result(changes):
    np.savez_compressed("vectors.npz", **ARRAYS | changes)
    assert run_embedding(vectors="vectors.npz").metrics["ari"] == 1


def replace_row(array, row, value):
    array = array.copy()
    array[row] = value
    return array


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {name: np.delete(array, [15, 17], 0) for name, array in ARRAYS.items()},
            "no vector for word 'café.n', id '3'",
        ),
        ({name: array[:12] for name, array in ARRAYS.items()}, "no word 'café.n'"),
        ({"ids": replace_row(ARRAYS["ids"], [4, 6], "2")}, "'bank.n', id '2' is repeated, at the indices 2 and 4"),
        ({"vectors": replace_row(VECTORS, [5, 7], np.nan)}, "word 'bank.n', id '5' contains NaN"),
        ({"vectors": replace_row(VECTORS, 13, np.inf)}, "word 'café.n', id '1' contains NaN or infinity"),
        ({"vectors": VECTORS.T}, r"each of the 3 vectors, not the shape \(24,\)"),
        ({"vectors": VECTORS[:, None]}, r"shape \(24, 1, 3\)"),
        ({"vectors": VECTORS[:, :0]}, r"shape \(24, 0\)"),
        ({"vectors": pd.Series(list(VECTORS)).to_numpy()}, "vectors cannot be read: it contains Python objects"),
        ({"words": None}, "words cannot be read"),
    ],
)
def test_invalid_npz_names_first_case(changes, message):
    np.savez("vectors.npz", **ARRAYS | changes)
    with pytest.raises(InputError, match=message):
        run_embedding(vectors="vectors.npz")


def test_unreadable_vector_files_raise():
    np.savez("unnamed.npz", VECTORS)
    np.save("matrix.npy", VECTORS)
    INSTANCES.to_parquet("instances.parquet")
    INSTANCES.assign(embedding=[*VECTORS[:5], [1.0], *VECTORS[6:]]).to_parquet("ragged.parquet")
    write_file("truncated.parquet", Path("ragged.parquet").read_bytes()[:-20])
    messages = {
        "unnamed.npz": "expected the arrays ids, words and vectors, but found arr_0",
        "matrix.npy": "neither an npz archive nor a Parquet file",
        "instances.parquet": "expected the columns word, id and vector",
        "ragged.parquet": "word 'bank.n', id '5' has 1 dimensions, but most have 3",
        "truncated.parquet": "not a readable Parquet table",
    }
    for name, message in messages.items():
        with pytest.raises(InputError, match=message):
            VectorFile(Path(name))


class CreatesFile:
    def __reduce__(self):
        return write_file, ("created", "")


def test_object_array_never_runs_code():
    np.savez("vectors.npz", **ARRAYS | {"ids": np.array([CreatesFile()] * 24)})
    with pytest.raises(InputError, match="Python objects"):
        VectorFile(Path("vectors.npz"))
    assert not Path("created").exists()
    assert pickle.loads(pickle.dumps(CreatesFile())).exists()


def test_saved_senses_label_instances_of_new_vector_file(cli):
    np.savez("vectors.npz", **ARRAYS)
    cli(
        "senses",
        "bank.n",
        "inducer=embedding",
        "inducer.vectors=vectors.npz",
        *DATASET,
        "--save",
        "saved",
        "--output",
        "old.csv",
    )
    sense_by_id = {row["id"]: row["sense"] for row in read_csv_rows("old.csv")}
    write_file("new.csv", "word,id,context\nbank.n,x,A bank.\nbank.n,y,Another bank.\n")
    np.savez("new.npz", ids=["y", "x"], words=["bank.n"] * 2, vectors=np.eye(3)[[2, 1]])
    arguments = "tag", "saved", "dataset=file", "dataset.path=new.csv", "--output", "tagged.csv"
    cli(*arguments, "inducer.vectors=new.npz")
    assert [row["sense"] for row in read_csv_rows("tagged.csv")] == [sense_by_id["1"], sense_by_id["2"]]
    np.savez("new.npz", ids=["y", "x"], words=["bank.n"] * 2, vectors=np.eye(2))
    assert "2 dimensions, not 3 dimensions" in cli(*arguments, "inducer.vectors=new.npz", status=2).err


def test_rescale_equalizes_dominant_dimension():
    noise = np.random.default_rng(0).normal(0, 100, (24, 1))
    np.savez("vectors.npz", **ARRAYS | {"vectors": np.hstack([np.tile(VECTORS, 4), noise])})
    assert run_embedding(vectors="vectors.npz").metrics["ari"] < 0.5
    assert run_embedding(vectors="vectors.npz", rescale=True).metrics["ari"] == 1


@pytest.mark.parametrize(
    "write_pairs",
    [
        lambda: PAIRS.to_csv("pairs.csv", index=False),
        lambda: PAIRS.to_csv("pairs.csv", sep=";", decimal=",", encoding="utf-8-sig"),
        lambda: PAIRS.to_json("pairs.jsonl", orient="records", lines=True),
        lambda: PAIRS.assign(score=1 + 3 * PAIRS.score).to_parquet("pairs.parquet"),
    ],
    ids=["csv", "semicolons", "json lines", "scale from 1 to 4"],
)
def test_pair_scores_give_senses(write_pairs):
    write_pairs()
    (path,) = Path().glob("pairs.*")
    assert run_embedding(pairs=path, clustering="correlation", threshold=0.5).metrics["ari"] == 1


def test_saved_senses_from_pair_scores_reject_new_contexts(cli):
    PAIRS.to_csv("pairs.csv", index=False)
    cli("senses", "bank.n", "inducer=embedding", "inducer.pairs=pairs.csv", *DATASET, "--save", "saved")
    cli("tag", "saved", *DATASET, "--output", "tagged.csv")
    assert len({row["sense"] for row in read_csv_rows("tagged.csv")}) == 3
    with pytest.raises(InputError, match="cannot label a new context"):
        wsibench.load_senses("saved")["bank.n"].label(["A new bank."])


def test_pair_distances_average_both_orders_and_leave_others_unknown():
    write_file("pairs.csv", "word,id1,id2,score\nw,a,b,0.2\nw,b,a,0.4\nw,c,b,-1\nw,c,other,1\n")
    distances = PairScoreFile(Path("pairs.csv")).get_distances("w", ["a", "b", "c"])
    assert distances[[0, 1, 1, 2, 0], [1, 0, 2, 1, 2]] == pytest.approx([0.7, 0.7, 2, 2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (PAIRS.query("id1 != 4 and id2 != 4 or word != 'bank.n'"), "no score for word 'bank.n', id '4'"),
        (pd.concat([PAIRS, PAIRS[3:5]]), r"line 134: word 'bank.n', IDs \('0', '4'\) are repeated"),
        (PAIRS.assign(score=PAIRS.score.where(PAIRS.index < 2)), "line 4: .* not a finite number"),
        (pd.concat([PAIRS, pd.DataFrame({"word": ["Total"], "score": [36]})]), "line 134: the word or an ID is empty"),
        (PAIRS.rename(columns={"id1": "a"}), "no line names the columns word, id1, id2 and score"),
    ],
    ids=["missing", "repeated", "nan", "total row", "header"],
)
def test_invalid_pair_scores_name_first_case(pairs, message):
    pairs.to_csv("pairs.csv", index=False)
    with pytest.raises(InputError, match=message):
        run_embedding(pairs="pairs.csv")


def test_declared_supervision_updates_row_without_rerun(cli, rows):
    np.savez("vectors.npz", **ARRAYS)
    arguments = "inducer=embedding", "inducer.vectors=vectors.npz", *DATASET
    cli(*arguments)
    assert "running" not in cli(*arguments, "inducer.supervision=supervised").err
    assert [row["supervision"] for row in rows().values() if not row["baseline"]] == ["supervised"]
    assert "supervision" not in json.dumps([row["label"] for row in rows().values()])
