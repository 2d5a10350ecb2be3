import re
from pathlib import Path

import pytest
import yaml

import wsibench
from tests.helpers import run_subprocess, write_file, write_plugin

PLUGIN_FIELDS = """k: __import__("typing").Annotated[int, wsibench.Between(2, 8)] = 7
    noise: float = 0.0"""
# The plugin predicts correctly only with k = 3, and appends each word that it processes to the file `calls`.
PLUGIN_BODY = """print(word.name, self.k, self.noise, file=open("calls", "a"))
        return [int(c.text.split()[1]) % self.k for c in word.contexts]"""


@pytest.fixture
def plugin_override():
    write_file(
        "uses.csv", "word,context,sense\n" + "".join(f"w{w},w{w} {n},{n % 3}\n" for w in range(9) for n in range(24))
    )
    return write_plugin(PLUGIN_BODY, fields=PLUGIN_FIELDS)


def read_calls():
    return [tuple(line.split()) for line in Path("calls").read_text().splitlines()]


@pytest.mark.slow
def test_tune_finds_best_options_and_writes_runnable_preset(plugin_override, cli, rows):
    stdout = cli(
        "tune", "mine", plugin_override, "--dev", "uses.csv", "--trials", 12, "inducer.k=2,3,7", "convert=hard"
    ).out
    preset = yaml.safe_load(Path("mine_tuned.yaml").read_text())
    assert (preset["options"], preset["convert"]) == ({"k": 3}, {"name": "hard"})
    tuning, held_out = preset["tuning"], preset["tuning"]["held_out"]
    assert (tuning["dev"], tuning["trials"], tuning["words"], tuning["score"]) == (["uses.csv"], 12, 6, 1)
    assert (held_out["words"], held_out["after"]) == (3, 1) and held_out["before"] < 0.1 < held_out["interval"][0]
    assert "On 3 held-out words" in stdout and "inducer=mine_tuned.yaml" in stdout

    # The held-out words were run last, and only by the untuned and by the tuned inducer.
    held_out_words = {word for word, *_ in read_calls()[-3:]}
    assert (
        [k for word, k, _ in read_calls() if word in held_out_words]
        == [k for _, k, _ in read_calls()[-6:]]
        == [*"777333"]
    )

    dataset_overrides = "dataset=file", "dataset.path=uses.csv", "store=final"
    assert (
        "Tuned in 12 trials on 6 words of uses.csv: mine_tuned (dev score 1.000"
        in cli("inducer=mine_tuned.yaml", *dataset_overrides, "--verbose").out
    )
    cli("inducer=mine_tuned.yaml", "inducer.k=4", *dataset_overrides)
    rows_by_label = rows("--store", "final")
    assert (rows_by_label["mine_tuned"]["tuning"]["trials"], rows_by_label["mine_tuned"]["convert"]) == (
        12,
        {"name": "hard"},
    )
    assert rows_by_label["mine_tuned k=4"]["tuning"] is None
    assert (
        rows_by_label["mine_tuned"]["inducer"] == "mine" and rows_by_label["mine_tuned k=4"]["metrics"]["clusters"] == 4
    )
    assert wsibench.run("mine_tuned.yaml", wsibench.load_dataset("file", path="uses.csv")).metrics["ari"] == 1


@pytest.mark.slow
def test_tune_with_more_trials_resumes_from_store(plugin_override, cli):
    arguments = "tune", "mine", plugin_override, "--dev", "uses.csv", "--words", 9, "inducer.noise=interval(0,1)"
    assert "no unbiased estimate" in cli(*arguments, "--trials", 3).out
    initial_calls = read_calls()
    assert initial_calls[0][1:] == ("7", "0.0") and len({call[1:] for call in initial_calls}) == 3
    cli(*arguments, "--trials", 4)
    assert read_calls()[: len(initial_calls)] == initial_calls and len(read_calls()) == len(initial_calls) + 9


@pytest.mark.slow
def test_tune_with_graded_answers_searches_conversion(plugin_override, cli):
    body = """weights = word.rng().random((n, 3)) * 0.9
        weights[np.arange(n), [int(c.text.split()[1]) % 3 for c in word.contexts]] = 1
        return weights"""
    write_file("uses.csv", Path("uses.csv").read_text().replace(" 0,0\n", " 0,0/4 1/1\n"))
    plugin_override, table_override = (
        write_plugin(body, fields="table: Path | None = None"),
        f"inducer.table={write_file('table.txt', 'x')}",
    )
    cli("tune", "mine", plugin_override, table_override, "--dev", "uses.csv", "--trials", 6, "--output", "presets/best")
    assert "running best on" in cli("inducer=presets/best.yaml", "dataset=file", "dataset.path=uses.csv").err
    preset = yaml.safe_load(Path("presets/best.yaml").read_text())
    assert preset["convert"]["name"] != "as_given" and preset["plugins"] == ["../mine.py"]
    assert preset["options"] == {"table": "../table.txt"}
    assert preset["tuning"]["held_out"]["after"] > preset["tuning"]["held_out"]["before"] + 0.2


@pytest.mark.slow
def test_tune_with_hard_labels_searches_conversions_only_on_request(plugin_override, cli):
    def tune_conversions(*overrides):
        output = cli("tune", "mine", plugin_override, "--dev", "uses.csv", "--trials", 6, *overrides).out
        return {row["convert"]["name"] for row in wsibench.leaderboard()}, "Conversions were not searched" in output

    assert tune_conversions() == ({"as_given"}, True)
    assert tune_conversions("convert=hard,top_n", "--output", "other") == ({"as_given", "hard", "top_n"}, False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("k", "reason"), [(1, r"it labelled 87\.5% of the instances"), (3, ".*expected a prediction for each instance")]
)
def test_tune_excludes_failed_and_incomplete_trials(plugin_override, cli, k, reason):
    body = """labels = [int(c.text.split()[1]) % 3 for c in word.contexts]
        return [[-1] * 3 + labels[3:], np.arange(n) % 2, None][self.k - 1]"""
    result = cli(
        "tune", "mine", write_plugin(body), "--dev", "uses.csv", f"inducer.k={k},2", "convert=hard", "--trials=8"
    )
    failure_count = len(re.findall(rf"Trial \d failed: {reason}", result.out))
    assert len(re.findall(rf"trial \d of 8 failed, with inducer\.k={k} ", result.err)) == failure_count > 0
    assert yaml.safe_load(Path("mine_tuned.yaml").read_text())["options"] == {"k": 2}


@pytest.mark.slow
def test_tune_with_joblib_launcher_writes_same_preset(plugin_override, cli):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    arguments = "tune", "mine", plugin_override, "--dev", "uses.csv", "--trials", "4", "--parallel", "2"
    cli(*arguments, "--output", "serial")
    result = run_subprocess(*arguments, "--output", "joblib", "store=other", "hydra/launcher=joblib")
    assert result.status == 0, result.err
    assert Path("joblib.yaml").read_text() == Path("serial.yaml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dev", "semeval2013"], "is a test set"),
        (["--dev", "uses.csv,dwug-de"], "is a test set"),
        (["--dev", "splits.csv", "dataset.split=test"], "is a test set"),
        (["--dev", "dev-pol"], "Did you mean 'dev-pool'"),
        (["--dev", "unlabelled.csv"], "no labels"),
        (["--dev", "uses.csv", "inducer.kk=1,2"], "Did you mean 'inducer.k'"),
        (["--dev", "uses.csv", "--output", "sigil"], "name of an inducer"),
        (["--dev", "uses.csv", "--output", "notes.yaml"], "not overwritten"),
        (["--dev", "uses.csv", "--trials", "0"], "at least 1"),
    ],
)
def test_tune_with_invalid_arguments_fails_before_first_trial(plugin_override, cli, arguments, message):
    write_file("splits.csv", "word,context,sense,split\nw,w 1,a,test\nw,w 2,b,dev\n")
    write_file("unlabelled.csv", "word,context\nw,w 1\n")
    write_file("notes.yaml", "mine: precious")
    assert message in cli("tune", "mine", plugin_override, *arguments, status=2).err
    assert not Path("calls").exists()


@pytest.mark.slow
def test_job_returns_objective_to_hydra(plugin_override, cli, rows, monkeypatch):
    from hydra._internal.core_plugins.basic_sweeper import BasicSweeper

    job_returns, original_sweep = [], BasicSweeper.sweep
    monkeypatch.setattr(
        BasicSweeper, "sweep", lambda *arguments, **kwargs: job_returns.extend(original_sweep(*arguments, **kwargs)[0])
    )
    cli("-m", "inducer=mine", plugin_override, "inducer.k=3,7", "dataset=file", "dataset.path=uses.csv")
    expected = [rows()[label]["metrics"]["entropy_reduction_adjusted"] for label in ("mine k=3", "mine")]
    assert [job.return_value for job in job_returns] == pytest.approx(expected)


@pytest.mark.slow
def test_dev_pool_shares_no_lemma_with_semeval_datasets(mirror):
    from wsibench.tuning.dev_sets import DEV_POOLS

    def list_lemmas(dataset):
        return [dataset.get_lemma_and_pos(word)[0] for word in dataset.words]

    pool_lemmas = [
        lemma
        for name, options in DEV_POOLS["dev-pool"].items()
        for lemma in list_lemmas(wsibench.load_dataset(name, **options))
    ]
    assert len(pool_lemmas) == 163
    assert not set(pool_lemmas) & {
        *list_lemmas(wsibench.load_dataset("semeval2010")),
        *list_lemmas(wsibench.load_dataset("semeval2013")),
    }
