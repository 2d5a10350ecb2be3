"""`wsibench senses`: exports, groups, agreement and the HTML report."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import read_csv_rows, run_subprocess, write_file, write_plugin
from wsibench.senses.predictor import Predictor
from wsibench.senses.word_list import read_words

RIVER_INDUCER_BODY = "return ['river' if 'river' in c.text else 'money' for c in word.contexts]"
CORPUS_OVERRIDES = ["corpus=file", "corpus.path=texts"]


@pytest.fixture
def period_arguments():
    """Write a two-period corpus and return its CLI overrides.

    `bank` changes, `bass` does not, and `mill` has one occurrence in each period, with different senses.
    """
    for period, river_count in [("old", 36), ("new", 4)]:
        lines = [f"The {'river' if n < river_count else 'cash'} bank {period}{n}." for n in range(40)]
        lines += [f"A {'river' if n % 2 else 'loud'} bass {period}{n}." for n in range(40)]
        lines.append("A river mill." if period == "old" else "A paper mill.")
        for index, line in enumerate(lines):
            write_file(f"texts/{period}/{index}.txt", line)
    return ["inducer=mine", write_plugin(RIVER_INDUCER_BODY), *CORPUS_OVERRIDES, "corpus.group=folder"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_senses_export_round_trips_every_occurrence_verbatim(cli, suffix):
    lines = ["Nothing here.", "They hid AK-47s in the “river bank’s” mud.", "=Banks lend, and a bank pays.", "A bank."]
    write_file("texts/a.txt", "\n".join(lines))
    result = cli(
        "senses", "bank.n", "quoll", "inducer=one_cluster", *CORPUS_OVERRIDES, "--contexts=2", f"--output=uses.{suffix}"
    )
    assert "2 of 4 contexts" in result.out and "'quoll' does not occur" in result.err
    dataset = wsibench.load_dataset("file", path=f"uses.{suffix}")
    occurrences = list(dataset.words["bank.n"].values())
    assert [
        (occurrence.text, occurrence.text[slice(*occurrence.span)], occurrence.extra["line"])
        for occurrence in occurrences
    ] == [
        (lines[1], "bank", "2"),
        (lines[2], "Banks", "3"),
        (lines[2], "bank", "3"),
        (lines[3], "bank", "4"),
    ]
    assert {Path(occurrence.extra["file"]).name for occurrence in occurrences} == {"a.txt"} and len(
        dataset.gold["bank.n"]
    ) == 4


def test_senses_export_of_table_preserves_gold_and_extra_columns(cli):
    write_file("in.csv", "word,context,sense,period,author\nbank.n,A river bank,r,old,A\nbank.n,A bank lends,m,new,B\n")
    arguments = ["dataset=file", "dataset.path=in.csv", "inducer=mine", write_plugin(RIVER_INDUCER_BODY)]
    cli("senses", *arguments, "--output=uses.csv")
    rows = [
        [row[name] for name in ("sense", "gold", "group", "author", "line", "start")]
        for row in read_csv_rows("uses.csv")
    ]
    assert rows == [["river", "r", "old", "A", "2", "8"], ["money", "m", "new", "B", "3", "2"]]
    assert "also read as input" in cli("senses", *arguments, "--output=in.csv", status=2).err


@pytest.mark.parametrize(
    "option", ["--output=uses.doc", "--output=file/uses.csv", "--output=file/a.html", "--save=file"]
)
def test_senses_invalid_output_is_rejected_before_induction(cli, option):
    write_file("file", "")
    plugin_override = write_plugin("Path('ran').touch()")
    assert re.search("uses.doc|file", cli("senses", "bank.n", "inducer=mine", plugin_override, option, status=2).err)
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.txt", "\ufeff# mine\r\nbank.n \r\n\r\nice  cream\r\nbank.n"),
        ("w.csv", '"bank.n",\n"ice cream",\n'),
        ("w.csv", "count;Word\n3;bank.n\n2;ice cream\n"),
    ],
)
def test_read_words_parses_text_and_csv_files(name, text):
    assert read_words(write_file(name, text)) == ["bank.n", "ice cream"]


def test_senses_accepts_words_from_files_and_arguments(cli):
    write_file("a.txt", "bank.n"), write_file("b.list", "bass.n")
    cli("senses", "a.txt", "--words=b.list", "water", "corpus=demo", "--seeds=1", "--output=uses.csv")
    assert {row["word"] for row in read_csv_rows("uses.csv")} == {"bank.n", "bass.n", "water"}
    assert "line 1: put one word" in cli("senses", write_file("c.txt", "bank\t12"), status=2).err


@pytest.mark.slow
def test_report_ranks_words_by_change_above_chance(cli, period_arguments):
    corpus = wsibench.load_corpus("file", path="texts", group="folder")
    report = wsibench.learn_words(["mill", "bass", "bank"], wsibench.load_inducer("mine", plugins=["mine.py"]), corpus)
    assert report.words["mill"].change.distance == 1
    assert [(word.word, word.change.is_clear) for word in report.ranking] == [
        ("bank", True),
        ("bass", False),
        ("mill", False),
    ]
    river_by_group = next(sense for sense in report.words["bank"].senses if sense.label == "river").by_group
    assert (river_by_group["old"].share, river_by_group["new"].share) == (0.9, 0.1)
    assert (river_by_group["old"].low, river_by_group["old"].high) == pytest.approx((0.7695, 0.9604), abs=1e-4)
    stdout = cli("senses", "mill", "bass", "bank", *period_arguments).out
    assert "90% (77–96)" in stdout and re.search(
        r"\nbank .* 0.73 .*\nbass .*\nmill .* 1.00† +too few documents", stdout
    )


def test_context_order_does_not_leak_groups(cli, period_arguments):
    write_plugin("return [2 * i // n for i in range(n)]")
    assert "Chance could explain" in cli("senses", "bank", *period_arguments).out


def test_learn_words_groups_differing_only_in_case_are_reported():
    dataset = wsibench.Dataset()
    for group in ("new", "NEW", "old"):
        dataset.add("bank.n", "By the bank", group=group)
    notes = wsibench.learn_words(["bank.n"], "random", dataset).notes
    assert any("'NEW', 'new' differ only in case" in note for note in notes)


@pytest.mark.slow
def test_file_left_open_by_plugin_is_flushed_at_exit():
    plugin_override = write_plugin("LOG.write('seen'); return [0] * n")
    write_file("mine.py", Path("mine.py").read_text() + "\nLOG = open('plugin.log', 'w')\n")
    run_subprocess("senses", "bank.n", "inducer=mine", plugin_override)
    assert Path("plugin.log").read_text() == "seen"


@dataclass
class HalfStable(wsibench.Inducer):
    """Label every context that contains "river" as `river`, and cluster the rest at random."""

    def induce(self, word):
        noise = word.rng().integers(3, size=len(word.contexts))
        return ["river" if "river" in c.text else int(n) for c, n in zip(word.contexts, noise, strict=True)]


def test_report_marks_unstable_senses(cli, period_arguments):
    corpus = wsibench.load_corpus("file", path="texts")
    word = wsibench.learn_words(["bank"], HalfStable(), corpus, against=["one_cluster", HalfStable()]).words["bank"]
    assert {sense.label for sense in word.senses if sense.is_unstable} == {"0", "1", "2"}
    assert 0.6 < word.seed_agreement < 0.9
    assert word.inducer_agreement == pytest.approx({"one_cluster": 0, "HalfStable": 1})
    stdout = cli("senses", "bank", "inducer=random", *CORPUS_OVERRIDES, "--against=sigil").out
    assert "unstable)" in stdout and "Agreement with sigil" in stdout and "pseudowords" in stdout


def test_predict_labels_array_and_nested_list_give_same_labels():
    matrix = np.random.default_rng(0).integers(1, 3, size=(50, 12))
    matrix[:, :2] = 0
    contexts = [wsibench.Context(str(n), "", (0, 0), wsibench.Language()) for n in range(50)]
    array_predictor, list_predictor = (
        Predictor(lambda _, a=a: a, "word", names={"10": "a", "3": "a"}) for a in (matrix, matrix.tolist())
    )
    assert array_predictor.predict_labels(contexts) == list_predictor.predict_labels(contexts)


@pytest.mark.slow
def test_html_report_over_size_limits_reports_truncation(cli):
    write_file("texts/a.txt", "".join(f"Word w{n % 201} stands here as {n}.\n" for n in range(201 * 60)))
    cli("senses", *(f"w{n}" for n in range(201)), "inducer=one_cluster", *CORPUS_OVERRIDES, "--output=page.html")
    page = Path("page.html").read_text()
    assert page.count("<section") == 200 and "Of 201 words" in page and re.search(r"sample of 5\d of 60 uses", page)
    assert not re.search(r"src=|href=\"[^#]|url\(", page)
