"""From the input archive of SemEval-2027 to a scored submission."""

import csv
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml

import wsibench
from tests.helpers import write_file, write_plugin
from wsibench import InputError

INPUT = "dataset=semeval2027", "dataset.path=input.zip"
METRICS = ["extended_bcubed", "period_change_spearman"]
# The plugin predicts the digit that ends each text, which is the gold sense.
PERFECT_BODY = "return [int(c.text[-1]) for c in word.contexts]"


def generate_lines(words):
    rng = np.random.default_rng(0)
    for word in words:
        for period in ("1800-1849", "1850-1899", "1900-1949"):
            for index, sense in enumerate(rng.binomial(2, rng.random(), 12).tolist()):
                text = f"\ufeffThe {word} of {sense}"
                usage = {"text": text, "start": 5, "end": 5 + len(word), "period_label": period}
                yield {"word": word, "sentence_id": f"0{period[:4]} e\u0301{index}", "label": [sense], **usage}


LINES = {"EN": list(generate_lines(["bank", "mill_nn", "AC/DC"])), "SV": list(generate_lines(["bank", "a\u030ar"]))}


def write_archive(path, members):
    Path(path).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, lines in members.items():
            texts = (line if isinstance(line, str) else json.dumps(line, ensure_ascii=False) for line in lines)
            archive.writestr(name, "\n".join(texts))


def write_submission(path, **lines_by_language):
    write_archive(path, {f"{language}_subtask1.jsonl": lines for language, lines in lines_by_language.items()})


def read_submission(path):
    with zipfile.ZipFile(path) as archive:
        return {name: list(map(json.loads, archive.read(name).splitlines())) for name in archive.namelist()}


@pytest.fixture(autouse=True)
def write_task():
    usages = {
        language: [{k: v for k, v in line.items() if k != "label"} for line in LINES[language]] for language in LINES
    }
    write_archive("input.zip", {f"test/{language}/usages.jsonl": lines for language, lines in usages.items()})
    write_archive("gold.zip", {f"{language}/subtask1.jsonl": lines for language, lines in LINES.items()})


@pytest.mark.parametrize("gold", [[], ["dataset.key=gold.zip"]], ids=["without gold", "with gold"])
def test_two_commands_write_submission_with_ids_as_spelt(cli, gold):
    cli("inducer=mine", write_plugin(PERFECT_BODY), *INPUT, *gold)
    cli("export", "mine", "--output", "submission.zip", *INPUT)
    assert read_submission("submission.zip") == {
        f"{language}_subtask1.jsonl": [
            {name: line[name] for name in ("word", "sentence_id", "label")} for line in lines
        ]
        for language, lines in LINES.items()
    }
    assert cli("score", "gold.zip", "submission.zip", "--json").json["metrics"] == pytest.approx(
        dict.fromkeys(METRICS, 1)
    )


def test_each_language_is_prepared_and_run_in_its_own_language_without_periods(cli):
    fields = "prepare = lambda self, words: print({w.language.code for w in words}, file=open('calls', 'a'))"
    body = """print(word.target.lemma, word.language.code, *word.contexts, file=open("inputs", "a"))
        return [0 if c.target == word.target.lemma or word.target.pos else None for c in word.contexts]"""
    cli("inducer=mine", write_plugin(body, fields=fields), *INPUT)
    assert Path("calls").read_text().split() == ["{'en'}", "{'sv'}"]
    inputs = Path("inputs").read_text()
    assert [line.split()[:2] for line in inputs.splitlines()] == [
        ["bank", "en"],
        ["mill", "en"],
        ["AC/DC", "en"],
        ["bank", "sv"],
        ["år", "sv"],
    ]
    assert "1850-" not in inputs and "01850" not in inputs
    assert wsibench.leaderboard()[0]["agreement"]["coverage"] == 1


def test_board_scores_equal_those_of_exported_submission_in_each_language(cli, rows):
    body = 'return [None if i == 0 else {f"c{i % 3}": 0.2, "other": float(i % 2)} for i in range(n)]'
    output = cli("-m", "inducer=mine", write_plugin(body), *INPUT, "dataset.key=gold.zip").out
    assert "extended_bcubed by language" in output and "period_change_spearman by language" in output
    assert "5 instances had no prediction" in cli("export", "mine", "--output", "submission.zip", *INPUT).err
    result, row = cli("score", "gold.zip", "submission.zip", "--json").json, rows()["mine"]
    for name in METRICS:
        assert row["metrics"][name] == pytest.approx(result["metrics"][name])
        assert row["languages"][name] == pytest.approx(
            {code: result["languages"][code][name] for code in LINES}, abs=1e-6
        )
        assert rows()["one_cluster"]["metrics"][name] == pytest.approx(result["one_cluster"][name])
        assert row["metrics"][f"{name}_chance"] is not None
        assert cli("compare", "mine", "random", "--json").json["metrics"][name]["p"] > 0
    singletons = rows()["singletons"]
    by_language = singletons["languages"]["period_change_spearman"]
    assert singletons["metrics"]["period_change_spearman"] == pytest.approx(np.mean(list(by_language.values())))
    assert row["interval"] and row["change_interval"]


@pytest.mark.slow
def test_corpus_inducer_gets_corpus_of_each_language(cli, rows):
    body = "return [0 if word.corpus.language.code == word.language.code else None] * n"
    plugin = write_plugin(body, fields="uses_corpus = True")
    words = "dataset.only=[bank]"
    cli("inducer=mine", plugin, *INPUT, "dataset.key=gold.zip", words, "corpus=self")
    assert rows()["mine corpus=self"]["metrics"]["coverage"] == 1
    assert "several languages" in cli("inducer=mine", plugin, *INPUT, "corpus=demo", status=2).err
    assert "dataset.subset" in cli("senses", "bank@sv", "inducer=random", *INPUT, status=2).err
    cli("senses", "bank", "inducer=random", *INPUT, "dataset.subset=sv")


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--metric", "period_change_spearman"]], ids=["default", "change"])
def test_tune_optimizes_either_score(cli, flags):
    plugin = write_plugin("return [int(c.text[-1]) % self.k for c in word.contexts]", fields="k: int = 1")
    dev = "--dev", "semeval2027", "dataset.path=input.zip", "dataset.key=gold.zip"
    cli("tune", "mine", plugin, "inducer.k=1,3", "--trials", 6, *dev, *flags)
    preset = yaml.safe_load(Path("mine_tuned.yaml").read_text())
    assert (preset["options"], preset["tuning"]["score"]) == ({"k": 3}, 1)
    assert preset["tuning"]["metric"] == "".join(flags[1:])


def test_invalid_input_is_reported_and_invalid_span_is_searched_for():
    write_archive("spans.zip", {"SV/usages.jsonl": [LINES["SV"][0] | {"start": "5"}, LINES["SV"][1] | {"end": 900}]})
    dataset = wsibench.load_dataset("semeval2027", path="spans.zip")
    assert [instance.span for instance in dataset.words["bank@sv"].values()] == [(5, 9), None]
    assert dataset.language == "sv" and "1 line had no valid start and end" in dataset.notes[0]
    write_archive(
        "broken.zip", {"SV/usages.jsonl": [LINES["SV"][0], "{", LINES["SV"][0], {"word": "a", "sentence_id": "1"}]}
    )
    for options, message in [
        ({"path": "broken.zip"}, "line 2: .*line 3: repeats .* line 1; line 4: .*`text`"),
        ({"path": "gold.zip"}, "contains no LANG/usages.jsonl"),
        ({"path": "spans.zip", "key": "gold.zip"}, "has word 'bank@sv', sentence_id .* which spans.zip does not"),
        ({"path": "input.zip", "subset": "DE"}, "Choices: EN, SV, all"),
    ]:
        with pytest.raises(InputError, match=message):
            wsibench.load_dataset("semeval2027", **options)


def test_archive_of_other_dataset_is_rejected(cli):
    cli("inducer=random")
    assert "needs dataset=semeval2027" in cli("export", "random", "--output", "submission.zip", status=2).err


def test_bad_archive_gets_one_report_of_all_faults(cli):
    first, *others = LINES["EN"]
    labels = [[], [1, 1], [True], ["1"], 1, [1.0]]
    bad_lines = [line | {"label": label} for line, label in zip(others, labels, strict=False)]
    english = [first, first, "{", first | {"sentence_id": "unknown"}, *bad_lines, *others[7:]]
    swedish = ["\ufeff" + json.dumps(LINES["SV"][0]), *LINES["SV"][1:]]
    members = {"EN_subtask1.jsonl": english, "run/SV_subtask1.jsonl": swedish, "en_subtask1.jsonl": []}
    write_archive("bad.zip", members | {"__MACOSX/._EN_subtask1.jsonl": ["?"], "EN_subtask2.jsonl": ["?"]})
    result = cli("score", "gold.zip", "bad.zip", status=2)
    assert not result.out and "2 layout errors; EN_subtask1.jsonl: 8 bad lines, 7 missing ids, 1 extra id" in result.err
    for cause in [
        "at the root",
        "no language of the gold",
        "byte order mark",
        "repeats",
        "repeated value",
        "line 4: bank unknown",
        others[6]["sentence_id"],
    ]:
        assert cause in result.err
    assert "cannot be read" in cli("score", "gold.zip", write_file("text.zip", "text"), status=2).err


def test_directory_of_archives_makes_board(cli):
    write_submission("teams/perfect.zip", **LINES)
    write_submission("teams/swedish.zip", SV=LINES["SV"])
    write_submission("teams/broken.zip", EN=LINES["EN"][1:])
    result = cli("score", "gold.zip", "teams", "--json", status=1)
    rows = {row["label"]: row for row in result.json}
    assert (rows["perfect"]["rank"], rows["perfect"]["ranked_by"]) == (1, "extended_bcubed_adjusted")
    assert rows["swedish"]["rank"] is None and rows["swedish"]["languages"]["extended_bcubed"] == {"EN": None, "SV": 1}
    assert [rows["swedish"]["metrics"][name] for name in METRICS] == pytest.approx([1, 1])
    assert rows["broken"]["error"] == "EN_subtask1.jsonl: 1 missing id" and "one_cluster" in rows
    assert "without EN" in cli("score", "gold.zip", "teams/swedish.zip").err


def test_scores_equal_organisers_figures(cli):
    expected_directory = Path(os.environ.get("WSIBENCH_EXPECTED") or pytest.skip("needs WSIBENCH_EXPECTED"))
    archives = (expected_directory.parent / "cases" / "semeval2027" / f"{name}.zip" for name in ("gold", "submission"))
    result = cli("score", *archives, "--json").json
    with (expected_directory / "semeval2027.tsv").open() as stream:
        expected = {
            row["language"]: {name: float(row[name]) for name in METRICS}
            for row in csv.DictReader(stream, delimiter="\t")
        }
    for language, metrics in (result["languages"] | {"average": result["metrics"]}).items():
        assert metrics == pytest.approx(expected.pop(language), abs=1e-9)
    assert not expected
