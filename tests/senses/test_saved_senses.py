"""Saved senses reproduce their labels after loading, and no user data is lost."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import CASES, read_csv_rows, run_subprocess, write_file, write_plugin
from wsibench import InputError
from wsibench.registry.loading import load_registry
from wsibench.senses.storage.serialization import Decoder, Encoder, read_model_file, write_model_file

NEW_CONTEXTS = ["We approached the canal bank", "The bank raised interest rates on loans", "bank"]
INDUCERS = sorted(set(load_registry().entries["inducer"]) - {"key", "llm"})
"""`tests/llm` saves the senses of `llm`, with a mock endpoint."""
MODEL = "distilbert/distilbert-base-uncased"
SAVED_SENSES_DIRECTORY = CASES / "saved_senses"

FIT_PLUGIN_TEMPLATE = """
from dataclasses import dataclass
import numpy as np
import wsibench

@dataclass
class Lengths(wsibench.SenseModel):
    median: object

    def predict(self, contexts):
        return [int(len(context.text.strip()) > {read}) for context in contexts]

@dataclass
class Mine(wsibench.Inducer):
    def fit(self, word):
        median = np.median([len(context.text) for context in word.contexts])
        {made}
        return model

@wsibench.hookimpl
def wsibench_register(registry):
    registry.inducer("mine", Mine)
"""
SERIALIZABLE_PLUGIN = FIT_PLUGIN_TEMPLATE.format(read="self.median", made="model = Lengths(median)")


def read_identical_exports(first_path, second_path):
    assert Path(first_path).read_bytes() == Path(second_path).read_bytes()
    return read_csv_rows(first_path)


@pytest.fixture
def corpus_directory():
    demo = wsibench.load_dataset("demo")
    lines = [instance.text for word in ("bank.n", "bass.n") for instance in demo.words[word].values()]
    return write_file("texts/a.txt", "\n".join(lines)).parent


@pytest.mark.slow
@pytest.mark.parametrize("name", INDUCERS)
def test_saved_senses_of_every_inducer_reproduce_labels(name, cli):
    options = []
    if name.startswith(("aiku", "mlm", "embedding", "mosolova", "xl_lexeme")):
        pytest.importorskip("kenlm" if name.startswith("aiku") else "transformers")
        options = ["inducer.enrich=100"] if name.startswith("aiku") else [f"inducer.model={MODEL}"]
    training_arguments = [f"inducer={name}", *options, "--contexts=40", "--seeds=1", "--save=saved"]
    cli("senses", "bank.n", "corpus=demo", *training_arguments, "--output=before.csv")
    cli("tag", "saved", "corpus=demo", "--output=after.csv")
    rows = read_identical_exports("before.csv", "after.csv")
    assert len(rows) == 278 and all(row["sense"] for row in rows)
    assert read_model_file(next(Path("saved").glob("models-*/1.npz")))[0]["model"], "it was not saved as plain data"
    # The fast path over the corpus arrays must match the path over the exported text.
    cli("tag", "saved", "dataset=file", "dataset.path=before.csv", "--output=table.csv")
    assert [row["sense"] for row in read_csv_rows("table.csv")] == [row["sense"] for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sigil_plus", "aiku"])
def test_tag_in_new_process_after_cache_clear_reproduces_labels(name, cli, corpus_directory, empty_cache):
    if name == "aiku":
        pytest.importorskip("kenlm")
    corpus_overrides = ["corpus=file", f"corpus.path={corpus_directory}"]
    cli(
        "senses",
        "bank.n",
        "bass.n",
        f"inducer={name}",
        *corpus_overrides,
        "--contexts=30",
        "--save=s",
        "--output=before.csv",
    )
    cli("cache", "clear")
    assert run_subprocess("tag", "s", *corpus_overrides, "--output=after.csv").status == 0
    assert len({row["sense"] for row in read_identical_exports("before.csv", "after.csv")}) > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "is_plain"),
    [
        (SERIALIZABLE_PLUGIN, True),
        (FIT_PLUGIN_TEMPLATE.format(read="self.median()", made="model = Lengths(lambda: median)"), False),
        (
            FIT_PLUGIN_TEMPLATE.format(
                read="getattr(self, 'extra', 0)", made="model = Lengths(0); model.extra = median"
            ),
            False,
        ),
    ],
)
def test_tag_with_fit_plugin_requires_plugin_and_reproduces_labels(source, is_plain, cli):
    write_file("mine.py", source)
    cli("senses", "bank.n", "inducer=mine", "plugins=[mine.py]", "corpus=demo", "--save=s", "--output=before.csv")
    assert bool(read_model_file(next(Path("s").glob("models-*/1.npz")))[0]["model"]) == is_plain
    assert "plugins=[FILE]" in cli("tag", "s", "corpus=demo", status=2).err
    cli("tag", "s", "corpus=demo", "plugins=[mine.py]", "--output=after.csv")
    assert {row["sense"] for row in read_identical_exports("before.csv", "after.csv")} == {"0", "1"}


def test_tag_with_induce_only_plugin_does_not_require_plugin(cli):
    plugin_override = write_plugin("return word.rng().integers(3, size=n)")
    cli(
        "senses",
        "bank.n",
        "inducer=mine",
        plugin_override,
        "corpus=demo",
        "--contexts=99",
        "--save=s",
        "--output=before.csv",
    )
    bank_senses = wsibench.learn(
        "bank.n", wsibench.load_inducer("mine", plugins=["mine.py"]), wsibench.load_corpus("demo"), contexts=99
    )
    Path("mine.py").unlink()
    cli("tag", "s", "corpus=demo", "--output=after.csv")
    senses = {row["id"]: row["sense"] for row in read_identical_exports("before.csv", "after.csv")}
    assert [senses[id] for id in bank_senses.contexts] == list(
        map(str, bank_senses._fitted_word.word.rng().integers(3, size=99))
    )


def test_tag_with_function_predictor_reproduces_labels(cli):
    plugin_override = write_plugin(
        "return wsibench.Senses([2] * n, label=lambda cs: [int('river' in c.text) for c in cs])"
    )
    cli(
        "senses",
        "bank.n",
        "inducer=mine",
        plugin_override,
        "corpus=demo",
        "--contexts=30",
        "--save=s",
        "--output=before.csv",
    )
    cli("tag", "s", "corpus=demo", plugin_override, "--output=after.csv")
    assert {row["sense"] for row in read_identical_exports("before.csv", "after.csv")} == {"0", "1", "2"}


def test_tag_after_plugin_changes_predictions_fails(cli):
    write_file("mine.py", SERIALIZABLE_PLUGIN)
    cli("senses", "bank.n", "inducer=mine", "plugins=[mine.py]", "corpus=demo", "--save=s")
    write_file("mine.py", SERIALIZABLE_PLUGIN.replace(") > ", ") < "))
    assert "no longer get the sense" in cli("tag", "s", "corpus=demo", "plugins=[mine.py]", status=2).err


def test_tag_model_file_with_non_model_class_or_truncated_is_rejected(cli):
    cli("senses", "bank.n", "corpus=demo", "--save=s")
    path = next(Path("s").glob("models-*/1.npz"))
    payload, arrays = read_model_file(path)
    write_model_file(path, payload | {"model": payload["model"] | {"class": "SeedSelection"}}, arrays)
    assert "has no model 'SeedSelection'" in cli("tag", "s", "corpus=demo", status=2).err
    path.write_bytes(path.read_bytes()[:100])
    assert "corrupt" in cli("tag", "s", "corpus=demo", status=2).err


def test_tag_newer_format_version_is_rejected(cli):
    write_file("s/senses.json", json.dumps({"format": 2}))
    assert "upgrade" in cli("tag", "s", "corpus=demo", status=2).err


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("kenlm"), reason="needs KenLM")
def test_tag_accepts_moved_training_corpus_and_rejects_modified_one(cli, corpus_directory):
    cli("senses", "bank.n", "inducer=aiku", "corpus=file", f"corpus.path={corpus_directory}", "--seeds=1", "--save=s")
    cli("tag", "s", "corpus=demo", "--output=before.csv")
    corpus_directory.rename("moved")
    assert "--learnt-from" in cli("tag", "s", "corpus=demo", status=2).err
    cli("tag", "s", "corpus=demo", "--learnt-from=moved", "--output=after.csv")
    read_identical_exports("before.csv", "after.csv")
    write_file("moved/b.txt", "Another bank.")
    assert "differs" in cli("tag", "s", "corpus=demo", "--learnt-from=moved", status=2).err


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("kenlm"), reason="needs KenLM")
def test_tag_accepts_moved_language_model_and_rejects_modified_one(cli, corpus_directory):
    from tests.plugins.helpers import estimate_model, write_arpa_file

    cli("senses", "bank.n", "inducer=aiku", "dataset=demo", "corpus=self", "--save=own")
    assert wsibench.load_senses("own")["bank.n"].label(NEW_CONTEXTS)
    write_arpa_file(estimate_model(NEW_CONTEXTS)).rename("lm.arpa")
    cli("senses", "bank.n", "inducer=aiku", "inducer.model=lm.arpa", "dataset=demo", "corpus=self", "--save=s")
    expected_weights = wsibench.load_senses("s")["bank.n"].weights(NEW_CONTEXTS)
    Path("lm.arpa").rename("moved.arpa")
    assert "inducer.model=PATH" in cli("tag", "s", "dataset=demo", status=2).err
    cli("tag", "s", "dataset=demo", "inducer.model=moved.arpa")
    assert wsibench.load_senses("s", model="moved.arpa")["bank.n"].weights(NEW_CONTEXTS) == expected_weights
    write_file("moved.arpa", Path("moved.arpa").read_text() + "\n")
    assert "checksum" in cli("tag", "s", "dataset=demo", "inducer.model=moved.arpa", status=2).err
    assert "cannot be changed" in cli("tag", "s", "dataset=demo", "inducer.k=2", status=2).err


@pytest.fixture
def bank_senses():
    word_senses = wsibench.learn("bank.n", wsibench.load_inducer("sigil", k=3), wsibench.load_corpus("demo"))
    word_senses.save("s")
    return word_senses


def test_load_senses_round_trips_weights_and_senses(bank_senses):
    loaded = wsibench.load_senses("s")["bank.n"]
    assert loaded.weights(NEW_CONTEXTS) == bank_senses.weights(NEW_CONTEXTS) and loaded.senses == bank_senses.senses


@pytest.mark.slow
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_names_file_renames_and_merges_senses(bank_senses, cli, separator):
    cli("tag", "s", "corpus=demo", "--output=before.csv")
    write_file(
        "s/names.csv", "word,sense,name\r\nbank.n,0,a b\r\nBank.n,1.0, a b \r\nbank.n,2,\r\n".replace(",", separator)
    )
    cli("tag", "s", "corpus=demo", "--output=after.csv")
    expected_names = {"0": "a b", "1": "a b", "2": "2"}
    assert [row["sense"] for row in read_csv_rows("after.csv")] == [
        expected_names[row["sense"]] for row in read_csv_rows("before.csv")
    ]
    loaded, (original_weights,) = wsibench.load_senses("s")["bank.n"], bank_senses.weights(NEW_CONTEXTS[:1])
    assert loaded.weights(NEW_CONTEXTS[:1])[0]["a b"] == pytest.approx(
        original_weights.get("0", 0) + original_weights.get("1", 0)
    )
    assert {sense.label for sense in loaded.senses} <= {"a b", "2"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("bank.n,7,x", "line 2: unknown sense of bank.n '7'"),
        ("bnak.n,0,x", "Did you mean 'bank.n'"),
        ("bank.n,0,x\nbank.n,0,y", "an earlier line"),
        ("bank.n,0,river\nbank.n,1,River", "only in case"),
        ("bank.n,0,1\nbank.n,1,river", "give both the same name"),
    ],
)
def test_names_file_invalid_row_is_reported(bank_senses, cli, rows, message):
    write_file("s/names.csv", f"word,sense,name\n{rows}\n")
    assert message in cli("tag", "s", "corpus=demo", status=2).err


def test_save_never_overwrites_user_data(bank_senses, cli):
    bank_senses.save("s")
    assert len(list(Path("s").iterdir())) == 3
    assert "would be lost" in cli("senses", "bass.n", "corpus=demo", "--save=s", status=2).err
    write_file("s/names.csv", "word,sense,name,remark\nbank.n,0,,look again\n")
    bank_senses.save("s")
    assert "look again" in next(Path("s").glob("names-of-*.csv")).read_text()
    write_file("s/names.csv", "word,sense,name\nbank.n,0,river\n")
    with pytest.raises(InputError, match="renamed"):
        bank_senses.save("s")
    assert "belongs to" in cli("tag", "s", "corpus=demo", "--output=s/names.csv", status=2).err
    write_file("mine/thesis.txt", "")
    with pytest.raises(InputError, match="other files"):
        bank_senses.save("mine")


def test_senses_command_when_interrupted_leaves_files_unchanged(bank_senses, cli):
    plugin_override = write_plugin("if word.name == 'bass.n': raise KeyboardInterrupt\n        return [0] * n")
    write_file("uses.csv", "earlier")
    original_contents = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    for save_directory in ("s", "new"):
        options = ["--seeds=1", f"--save={save_directory}", "--output=uses.csv", "--output=page.html"]
        cli("senses", "bank.n", "bass.n", "inducer=mine", plugin_override, "corpus=demo", *options, status=130)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == original_contents


@dataclass
class Inner:
    array: np.ndarray


@dataclass
class Outer:
    parts: list[Inner]
    other: dict


def test_serialization_round_trip_preserves_types(tmp_path):
    value, arrays = Outer([Inner(np.float32([2]))], {(1, "a"): [frozenset("b"), np.int8(3), None, 0.1]}), []
    write_model_file(tmp_path / "x.npz", Encoder(tmp_path, "").encode(value, arrays), arrays)
    assert repr(Decoder(tmp_path, object).decode(*read_model_file(tmp_path / "x.npz"), Outer)) == repr(value)


@pytest.mark.parametrize("name", sorted(path.name for path in SAVED_SENSES_DIRECTORY.glob("*/")))
def test_load_senses_format_1_reproduces_labels(name):
    """These directories represent user data. Never regenerate them: if loading fails, fix the code."""
    if name.startswith("aiku"):
        pytest.importorskip("kenlm")
    wsibench.load_senses(SAVED_SENSES_DIRECTORY / name).tag(
        wsibench.load_dataset("file", path=SAVED_SENSES_DIRECTORY / "uses.csv"), "uses.csv"
    )
    assert [row["sense"] for row in read_csv_rows("uses.csv")] == [
        row[name] for row in read_csv_rows(SAVED_SENSES_DIRECTORY / "uses.csv")
    ]
    assert len({row["sense"] for row in read_csv_rows("uses.csv")}) > 1


def test_chinese_senses_of_format_1_keep_characters_as_tokens():
    """Version 0.2.0 saved this directory, and labelled the sentences of its corpus with alternating senses."""
    directory = CASES / "saved_senses_chinese"
    saved, expected = wsibench.load_senses(directory), ["0", "1"] * 12
    saved.tag(wsibench.load_corpus("file", path=directory / "corpus.txt", language="zh"), "uses.csv")
    assert [row["sense"] for row in read_csv_rows("uses.csv")] == expected
    assert saved["银行"].label((directory / "corpus.txt").read_text(encoding="utf-8").split()) == expected
