"""An inducer receives opaque IDs unless it sets `uses_instance_ids`, and then its row is marked."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

import pytest

import wsibench
from tests.helpers import CASES, write_file, write_plugin

BY_ID_PLUGIN = CASES / "plugins" / "by_id.py"
DATASET_OVERRIDES = "dataset=file", "dataset.path=uses.csv"
LOOKUP_BODY = "return [{f'use{i}': i // 10 for i in range(20)}[c.id] for c in word.contexts]"


@pytest.fixture(autouse=True)
def sorted_dataset(isolate_test):
    lines = (f"w{w},use{n},w{w} {n},s{n // 10}\n" for w in range(15) for n in range(20))
    write_file("uses.csv", "word,id,context,sense\n" + "".join(lines))


@dataclass
class RecordingModel(wsibench.SenseModel):
    calls: list

    def predict(self, contexts):
        self.calls.append([(context.id, context.text) for context in contexts])
        return {context.id: context.text for context in contexts}


@dataclass
class RecordingInducer(wsibench.Inducer):
    calls: list = field(default_factory=list, init=False)

    def prepare(self, words):
        self.calls.append([(context.id, word.notes[:]) for word in words for context in word.contexts])

    def fit(self, word):
        return RecordingModel(self.calls)


def make_dataset(indices, id_prefix, group_size):
    dataset = wsibench.Dataset()
    for word, index in itertools.product(["mill", "mill.n"], indices):
        dataset.add(word, f"mill {index % 6} mill", "a", id=f"{id_prefix}{index}", group=index // group_size)
    return dataset


@pytest.mark.parametrize("run", [wsibench.run, lambda inducer, data: wsibench.learn_words(data.words, inducer, data)])
def test_inducer_input_is_independent_of_order_ids_and_groups(run):
    first, second = RecordingInducer(), RecordingInducer()
    run(first, make_dataset(range(9), "early", 3))
    run(second, make_dataset(range(8, -1, -1), "late", 5))
    assert first.calls == second.calls
    assert len({opaque_id for opaque_id, _ in first.calls[0]}) == 18


def test_predictions_by_opaque_id_map_to_original_instances():
    dataset = make_dataset(range(9), "id", 3)
    expected = {instance.id: {instance.text: 1} for instance in dataset.words["mill"].values()}
    assert wsibench.run(RecordingInducer(), dataset).answers["mill"] == expected
    report = wsibench.learn_words(["mill"], RecordingInducer(), dataset)
    assert [occurrence.sense for occurrence in report.words["mill"].concordance] == [
        f"mill {index % 6} mill" for index in range(9)
    ]


@pytest.mark.slow
def test_sorting_by_id_scores_chance(cli, rows):
    cli("inducer=by_id", "inducer.k=2", f"plugins=[{BY_ID_PLUGIN}]", *DATASET_OVERRIDES)
    assert rows()["by_id k=2"]["metrics"]["ari"] == pytest.approx(0, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["russe-bts", "semeval2010", "dwug-de"])
def test_sorting_by_id_scores_chance_on_public_data(mirror, name):
    run = wsibench.run("by_id", name, plugins=[BY_ID_PLUGIN])
    assert run.metrics[f"{run.record.plan.benchmark.headline}_adjusted"] == pytest.approx(0, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        LOOKUP_BODY,
        "return {f'use{i}': i // 10 for i in range(20)}",
        "return [{'use1': 0}.get(c.id) for c in word.contexts]",
    ],
)
def test_lookup_without_flag_fails_with_hint(cli, body):
    assert "set uses_instance_ids = True" in cli("inducer=mine", write_plugin(body), *DATASET_OVERRIDES, status=1).err


@pytest.mark.slow
def test_lookup_row_is_marked_in_every_format(cli, rows):
    plugin_override = write_plugin(LOOKUP_BODY, fields="k: int = 2; uses_instance_ids = True")
    cli("-m", "inducer=mine", "inducer.k=2,3", plugin_override, *DATASET_OVERRIDES)
    assert rows()["mine"]["metrics"]["ari"] == 1
    assert {label for label, row in rows().items() if row["uses_instance_ids"]} == {"mine", "mine k=3"}
    views = [["--view", view] for view in ("ranking", "paper", "options", "word", "pos", "overview")]
    views.append(["--view", "errors", "--rows", "mine,random", *DATASET_OVERRIDES])
    for view, format in itertools.product(views, ["table", "md", "latex", "csv", "json"]):
        output = " ".join(cli("leaderboard", *view, "--format", format).out.split())
        assert ("uses_instance_ids" if format in ("csv", "json") else "uses instance IDs") in output, (view, format)
    assert "uses instance IDs" in cli("leaderboard", "--format", "html", "--publish").out
    assert "A uses instance IDs" in cli("compare", "mine", "random").out
    for view in (["ranking"], ["options"], ["word", "--rows", "mine,random"]):
        cli("leaderboard", "--output", "figure.svg", "--view", *view)
        assert "uses instance" in Path("figure.svg").read_text(), view


def test_check_skips_tests_that_cannot_apply_to_lookup(cli):
    plugin_override = write_plugin(LOOKUP_BODY, fields="uses_instance_ids = True")

    def get_statuses(*overrides, status=0):
        return [
            line.split()[0]
            for line in cli("check", "mine", plugin_override, *overrides, status=status).out.splitlines()
        ]

    assert get_statuses() == ["skip"] * 7
    assert get_statuses(*DATASET_OVERRIDES) == ["ok"] * 3 + ["skip"] * 4
    assert get_statuses("dataset=demo", status=1)[0] == "FAIL"
    wsibench.check(wsibench.load_inducer("mine", plugins=["mine.py"]), wsibench.load_dataset("file", path="uses.csv"))
