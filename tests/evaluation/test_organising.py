import gzip
import random
import shutil
import tarfile
import zipfile
from compression import zstd
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import v_measure_score

from tests.helpers import ROOT, write_file
from wsibench.cache import download
from wsibench.datasets.named import SemEval2010, SemEval2013
from wsibench.datasets.submission_report import check_submission
from wsibench.errors import InputError
from wsibench.io.files import File
from wsibench.metrics.keys import read_key

WORDS = ["bank.n", "add.v", "dark.j"]
SENSES = [index % 3 for index in range(12)]


def build_key_lines(labels=SENSES, prefix="c"):
    return [f"{word} {word}.{n} {prefix}{label}" for word in WORDS for n, label in enumerate(labels)]


def join_lines(lines):
    return "\n".join(lines) + "\n"


def write_zip(name, members):
    Path(name).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(name, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, content)


VALID_KEY = join_lines(build_key_lines())


@pytest.fixture(autouse=True)
def gold_key_file(isolate_test):
    write_file("gold.key", join_lines(build_key_lines(prefix="secret_sense")))


@pytest.fixture
def score_submissions(cli):
    def run_score_command(*arguments, status=0, gold="gold.key"):
        result = cli("score", gold, *arguments, "--format", "json", status=status)
        return {row["label"]: row for row in result.json if not row["baseline"]}, result.err

    return run_score_command


def test_score_directory_ranks_submissions_with_single_key_metrics(cli):
    random_labels = random.Random(0).choices(range(4), k=12)
    write_file("in/noise.key", join_lines(build_key_lines(random_labels)))
    write_file("in/perfect.key", VALID_KEY)
    rows = {row["label"]: row for row in cli("score", "gold.key", "in", "--json").json}
    assert set(rows) == {"perfect", "noise", "one_cluster", "singletons", "random"}
    assert (rows["perfect"]["rank"], rows["perfect"]["ranked_by"]) == (1, "hard_avg_adjusted")
    assert rows["noise"]["metrics"]["v_measure"] == pytest.approx(v_measure_score(SENSES, random_labels))
    single_key_metrics = cli("score", "gold.key", "in/noise.key", "--json").json["metrics"]
    assert {name: rows["noise"]["metrics"][name] for name in single_key_metrics} == pytest.approx(single_key_metrics)
    assert rows["noise"]["interval"] and rows["noise"]["p"]
    assert {path.name for path in Path().iterdir()} == {"gold.key", "in"}


def test_score_directory_accepts_varied_encodings_layouts_and_archives(score_submissions):
    write_file("in/windows.txt", VALID_KEY.replace("\n", "\r\n").encode("utf-8-sig"))
    write_file("in/tabs.tsv", VALID_KEY.replace(" ", "\t"))
    write_file("in/packed.key.gz", gzip.compress(VALID_KEY.encode()))
    write_file("in/zstandard.key.zst", zstd.compress(VALID_KEY.encode()))
    write_file("in/no words.key", join_lines(line.partition(" ")[2] for line in build_key_lines()))
    write_file("in/capitals.key", join_lines(line[:3].upper() + line[3:] for line in build_key_lines()))
    write_file("in/one/output/answer.txt", VALID_KEY)
    write_file("in/one/README.txt", "We used k-means.")
    write_file("in/two/run.1", VALID_KEY)
    write_file("in/two/run.2", VALID_KEY)
    write_file("in/twice.key", VALID_KEY)
    write_file("in/twice.txt", VALID_KEY)
    write_file("in/random.key", VALID_KEY)
    write_file("in/.DS_Store", b"\0")
    Path("in/nothing").mkdir()
    shutil.copy("gold.key", "in/gold.key")
    write_zip(
        "in/mac.zip",
        {"mac/a.key": VALID_KEY, "mac/b.key": VALID_KEY, "__MACOSX/mac/._a.key": "\0", "mac/paper.pdf": "%"},
    )
    rows, stderr = score_submissions("in", gold="in/gold.key")
    assert set(rows) == {
        *("windows", "tabs", "packed", "zstandard", "no words", "capitals", "one", "two/run.1", "two/run.2"),
        *("twice.key", "twice.txt", "random (submission)", "mac/a", "mac/b"),
    }
    assert {row["metrics"]["ari"] for row in rows.values()} == {1}
    assert stderr.count("scored; no errors") == len(rows)
    assert all(f"{name} is skipped" in stderr for name in ("README.txt", "paper.pdf", "nothing", "gold.key"))


def test_submissions_with_same_filename_are_named_by_directory(score_submissions):
    write_file("in/a/answer.txt", VALID_KEY)
    write_file("in/b/answer.txt", VALID_KEY)
    Path("in/c").mkdir()
    assert (
        set(score_submissions("in/a/answer.txt", "in/b/answer.txt")[0])
        == set(score_submissions("in/a", "in/b", "in/c")[0])
        == {"a", "b"}
    )


def test_validation_report_lists_every_error(score_submissions):
    invalid_key_lines = [f"bank.n bank.n.{n} c/x{n}" for n in range(12)] + build_key_lines()[12:-2]
    write_file(
        "in/bad.key",
        join_lines(
            [*invalid_key_lines, "stray", "stray", "add.v add.v.0 other", "add.v add.v.99 c", "new.n new.n.1 c"]
        ),
    )
    write_file("in/short.key", join_lines(["word instance label", *build_key_lines()[1:]]))
    rows, stderr = score_submissions("in", "--reports", "reports", status=1)
    report = Path("reports/bad.report.txt").read_text().splitlines()
    assert report[0] == "bad: not scored; 15 bad lines, 2 missing ids, 2 extra ids"
    assert all(f"bad line {n + 1}: the weight in 'c/x{n}'" in report[n + 1] for n in range(12))
    assert report[13].startswith("  bad lines 35-36: it has one field")
    assert report[14:18] == [
        "  bad line 37: line 13 gives 'add.v.0' other labels",
        "  missing from dark.j: dark.j.10 dark.j.11",
        "  extra on line 38: add.v add.v.99",
        "  extra on line 39: new.n new.n.1",
    ]
    assert (rows["bad"]["status"], rows["short"]["metrics"]["coverage"]) == ("failed", pytest.approx(35 / 36))
    assert "short: scored; 1 missing id, 1 extra id" in stderr
    assert join_lines(report) in score_submissions("in", status=1)[1]


def test_validation_report_does_not_leak_gold_key_order(score_submissions):
    write_file("gold.key", join_lines(sorted(build_key_lines(), key=lambda line: line.split()[2])))
    write_file("in/a.key", join_lines(build_key_lines()[12:]))
    assert f"missing from bank.n: {' '.join(f'bank.n.{n}' for n in range(12))}\n" in score_submissions("in")[1]


def test_invalid_submissions_do_not_prevent_scoring_valid_one(score_submissions):
    write_file("in/good.key", VALID_KEY)
    write_file("in/empty.key", "")
    write_file("in/commas.csv", VALID_KEY.replace(" ", ","))
    write_file("in/latin.key", "bank.n bank.n.0 é".encode("cp1252"))
    write_file("in/trial.key", "other.n other.n.1 c\n")
    write_file("in/cut.zip", b"PK\3\4")
    write_file("in/cut.key.gz", gzip.compress(VALID_KEY.encode())[:40])
    write_zip("in/hollow.zip", {})
    with tarfile.open("in/unix.tar.gz", "w:gz") as archive:
        archive.add("in/good.key")
    rows, stderr = score_submissions("in", status=1)
    assert len(rows) == 9
    assert [name for name, row in rows.items() if row["status"] == "ok"] == ["good"]
    expected_messages = "is empty", "bad lines 1-36", "not utf-8", "no instance in common", "not a zip", "unpack it"
    assert [message for message in expected_messages if message not in stderr] == []


@given(st.lists(st.lists(st.sampled_from(["bank.n", "bank.n.0", "c", "c/0", "c/2", "c/x", "/1", "!!"]), max_size=4)))
def test_check_submission_reports_invalid_line_iff_read_key_raises(fields):
    path, gold = write_file("any.key", join_lines(map(" ".join, fields))), read_key("gold.key")
    report, _ = check_submission("any", File(path), gold, gold, "utf-8")
    try:
        read_key(path)
    except InputError as error:
        assert f"line {min(report.bad_lines)}: " in str(error)
    else:
        assert not report.bad_lines


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["txt", "md", "csv", "tex", "html", "json"])
def test_leaderboard_in_every_format_omits_gold_labels_and_ids(cli, suffix):
    write_file("in/teamwork.key", VALID_KEY)
    write_file("in/bad.key", VALID_KEY + "bank.n bank.n.11 other\n")
    write_file("in/trial.key", "bank.n 1 c\n")
    cli("score", "gold.key", "in", "--output", f"board.{suffix}", status=1)
    leaderboard_text = Path(f"board.{suffix}").read_text()
    assert "teamwork" in leaderboard_text and "1 bad line" in leaderboard_text
    assert [secret for secret in ("secret", "bank.n.", str(Path.cwd())) if secret in leaderboard_text] == []


def test_score_directory_writes_pdf_and_bibtex(cli):
    write_file("in/teamwork.key", VALID_KEY)
    for name in ("board.pdf", "refs.bib"):
        cli("score", "gold.key", "in", "--output", name)
    assert Path("board.pdf").read_bytes().startswith(b"%PDF")
    assert "{rosenberg-hirschberg-2007-v," in Path("refs.bib").read_text()


def test_score_store_accepts_resubmission_and_supports_compare(cli, score_submissions):
    write_file("in/a.key", VALID_KEY)
    write_file("in/b.key", "broken\n")
    score_submissions("in", "--store", "kept", status=1)
    write_file("in/b.key", join_lines(build_key_lines([0] * 12)))
    rows, _ = score_submissions("in", "--store", "kept", "--rank-by", "ari")
    assert [(row["status"], row["ranked_by"]) for row in rows.values()] == [("ok", "ari")] * 2
    assert cli("compare", "a", "b", "--store", "kept", "--json").json["metrics"]["ari"]["difference"] == 1


def test_gold_senses_option_disables_mapping_only_for_named_submissions(score_submissions):
    write_file("in/a.key", VALID_KEY)
    write_file("in/b.key", VALID_KEY)
    rows, _ = score_submissions("in", "--gold-senses", "b", "--metrics", "jaccard,v_measure_adjusted")
    assert [rows[name]["metrics"]["jaccard"] for name in "ab"] == [1, 0]
    assert rows["a"]["metrics"]["v_measure_adjusted"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in", "--output", "in/a.txt"], "is being scored"),
        (["in", "--reports", "in"], "is being scored"),
        (["in", "--gold-senses", "b"], "unknown submission"),
        (["in", "--rank-by", "best"], "unknown score"),
        (["in", "--format", "xml"], "unknown format"),
        (["in", "--output", "board.doc"], "cannot infer a format"),
        (["in", "--rank-by", "clusters"], "cannot rank"),
        (["in", "absent"], "no such file"),
    ],
)
def test_score_directory_invalid_arguments_are_rejected(cli, arguments, message):
    write_file("in/a.txt", VALID_KEY)
    assert message in cli("score", "gold.key", *arguments, status=2).err
    assert [path.read_text() for path in Path("in").iterdir()] == [VALID_KEY]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "names", "options"),
    [
        (SemEval2013(), ["UoS wn", "Sapienza 1"], ["--gold-senses", "Sapienza 1"]),
        (SemEval2010(), ["Hermit", "KSU KDD"], ["--metrics", "supervised_recall"]),
    ],
)
def test_score_semeval_submissions_matches_published_leaderboard(
    mirror, score_submissions, rows, source, names, options
):
    for submission in source.entrants():
        if submission.name in names:
            write_file(f"in/{submission.name}.key", submission.path.read_bytes())
    gold = next(path for path in download.fetch(source.name) if path.name == "all.key")
    actual_rows, _ = score_submissions("in", *options, gold=gold)
    published_rows = rows("--store", ROOT / "leaderboards" / "results", "--dataset", source.name)
    for name in names:
        common_metrics = actual_rows[name]["metrics"].keys() & published_rows[name]["metrics"].keys()
        assert {published_rows[name]["ranked_by"], "jaccard", "v_measure"} <= common_metrics
        assert [
            m
            for m in common_metrics
            if actual_rows[name]["metrics"][m] != pytest.approx(published_rows[name]["metrics"][m])
        ] == []
        assert actual_rows[name]["interval"] == pytest.approx(published_rows[name]["interval"])


def test_submission_in_other_encoding_is_reported(cli):
    write_file("gold.key", VALID_KEY)
    write_file("in/utf16.txt", VALID_KEY.encode("utf-16"))
    assert "--encoding=utf-16" in cli("score", "gold.key", "in", status=1).err


@pytest.mark.slow
def test_score_in_processes_equals_serial_score(score_submissions, monkeypatch):
    noise = join_lines(build_key_lines(random.Random(0).choices(range(4), k=12)))
    write_zip("in/teams.zip", {"noise.key": noise, "perfect.key": VALID_KEY, "bad.key": "bank.n bank.n.0 c/x\n"})
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    expected = score_submissions("in", status=1)
    monkeypatch.setattr("wsibench.cli.commands.score_board._MIN_PARALLEL_INSTANCES", 0)
    monkeypatch.setattr("wsibench.evaluation.submissions.check_submission", None)  # Only the workers can read keys.
    assert score_submissions("in", status=1) == expected and len(expected[0]) == 3


def test_score_table_without_store_equals_table_of_all_scores(cli):
    write_file("in/noise.key", join_lines(build_key_lines(random.Random(0).choices(range(4), k=12))))
    arguments = "score", "gold.key", "in", "--verbose"
    assert cli(*arguments).out == cli(*arguments, "--store", "kept").out
