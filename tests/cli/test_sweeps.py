import os
import resource
import shutil
import signal
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.helpers import COMMAND, run_subprocess, write_file, write_plugin
from wsibench.cache import cache
from wsibench.store.repository import Store

INDUCER_NAMES = "sigil,aiku,schutze" if find_spec("kenlm") else "sigil,schutze"


def read_answer_files(rows):
    return {label: [Path(path).read_bytes() for path in row["answers"]] for label, row in rows.items()}


@pytest.mark.slow
def test_sweep_on_demo_beats_random_and_reuses_results(cli, rows):
    stdout = cli("-m", f"inducer={INDUCER_NAMES}").out
    assert "synthetic and model-labelled" in stdout
    assert max(map(len, stdout.splitlines())) <= 100 and len(stdout.splitlines()) <= 20
    assert "Acc H(s|c) Jacc Tau WNDCG F NMI F B3" in " ".join(stdout.split())
    scores = {label: row["metrics"]["entropy_reduction_adjusted"] for label, row in rows().items()}
    assert all(scores[name] > scores["random"] + 0.2 for name in INDUCER_NAMES.split(","))
    assert "running" not in cli("-m", f"inducer={INDUCER_NAMES}").err
    assert "running" in cli("inducer=sigil", "force=true").err


@pytest.mark.slow
def test_sweep_on_semeval2013_with_corpus_subset_beats_random(mirror, cli, rows):
    cli(
        "-m",
        f"inducer={INDUCER_NAMES}",
        "dataset=semeval2013",
        "dataset.subset=adjectives",
        "corpus=enwiki40m",
        "corpus.files=8",
    )
    rows_by_label = rows()
    for name in INDUCER_NAMES.split(","):
        metrics = rows_by_label[f"{name} corpus=enwiki40m[:8]"]["metrics"]
        assert metrics["coverage"] == 1
        assert metrics["fuzzy_bcubed"] > rows_by_label["random"]["metrics"]["fuzzy_bcubed"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("launcher", "module"), [("joblib", "hydra_joblib_launcher"), ("submitit_local", "hydra_submitit_launcher")]
)
def test_sweep_with_other_launcher_and_empty_cache_gives_same_answers(cli, rows, tmp_path, launcher, module):
    pytest.importorskip(f"hydra_plugins.{module}")
    arguments = "-m", f"inducer={INDUCER_NAMES},mine", write_plugin("return word.rng().integers(3, size=n)"), "seed=3"
    cli(*arguments)
    launcher_result = run_subprocess(
        *arguments,
        f"hydra/launcher={launcher}",
        "store=other",
        env={**os.environ, "WSIBENCH_CACHE": str(tmp_path / "c")},
    )
    assert launcher_result.status == 0, launcher_result.err
    assert "Signature" in launcher_result.out
    assert read_answer_files(rows("--store", "other")) == read_answer_files(rows())


@pytest.mark.slow
def test_sweep_with_failed_run_continues_and_retries_on_rerun(cli, rows):
    arguments = "-m", "inducer=mine,sigil", write_plugin("return [0] * n if Path('mended').exists() else 1 / 0")
    result = cli(*arguments, status=1)
    assert "mine failed (seed 0): ZeroDivisionError" in result.out
    assert (rows()["mine"]["status"], rows()["sigil"]["status"]) == ("failed", "ok")
    write_file("mended", "")
    assert "running sigil" not in cli(*arguments).err
    assert [row["status"] for row in cli("leaderboard", "--format", "json").json if row["label"] == "mine"] == ["ok"]


@pytest.mark.slow
def test_sweep_with_glob_reports_skipped_inducers(cli, rows, monkeypatch):
    monkeypatch.setattr("wsibench.neural.hardware.find_spec", lambda name: None)
    stderr = cli("-m", "inducer=glob(*,exclude=[aiku*,schutze_*])").err
    assert "skipped key: inducer=key needs inducer.path" in stderr
    assert "skipped mlm" in stderr
    assert {"sigil", "sigil_plus", "schutze"} <= rows().keys()


@pytest.mark.slow
def test_experiment_presets_produce_expected_rows(cli, rows):
    cli("experiment=neill", "dataset=demo")
    assert {"sigil k=2", "sigil k=3", "sigil", "sigil k=10"} <= rows().keys()
    if find_spec("kenlm"):
        cli("experiment=aiku", "dataset=demo")
        assert {"aiku", "aiku convert=a1000", "aiku convert=r5-a1000"} <= rows().keys()


@pytest.mark.slow
def test_sweep_over_conversion_and_protocol_runs_inducer_once(cli, rows):
    plugin_override = write_plugin("open('calls', 'a').write('.'); return word.rng().random((n, 3))")
    cli("-m", "inducer=mine", plugin_override, "convert=default,hard,top_n", "protocol=default,semeval2013-release")
    assert Path("calls").read_text() == "." * 9
    rows_by_label = rows("--protocol", "default")
    assert [
        rows_by_label[f"mine{suffix}"]["metrics"]["labels_per_instance"]
        for suffix in ("", " convert=hard", " convert=top_n")
    ] == [
        3,
        1,
        2,
    ]
    assert cli("leaderboard").out.count("Signature") == 2


@pytest.mark.slow
@pytest.mark.parametrize("method", [signal.SIGINT, signal.SIGKILL])
def test_sweep_after_interrupt_resumes(cli, rows, empty_cache, method):
    body = """from wsibench.toolkit import cached_directory
        def build(directory):
            (directory / "n").write_text("half")
            if self.k == 3 and not Path("waiting").exists():
                Path("waiting").touch(); time.sleep(200)
            (directory / "n").write_text("1")
        return [int((cached_directory("mine", self.k, build) / "n").read_text())] * n"""
    arguments = "-m", "inducer=mine", "inducer.k=2,3", write_plugin(body)
    restore_sigint_handler = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(
        [*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=restore_sigint_handler
    ) as child:
        while not Path("waiting").exists() and child.poll() is None:
            time.sleep(0.05)
        child.send_signal(method)
        assert "Traceback" not in child.communicate()[1]
    assert child.returncode in (130, -9)
    assert "mine k=3" not in rows()
    assert cli(*arguments).err.count("running") == 1
    assert rows()["mine k=3"]["status"] == "ok"


@pytest.mark.slow
def test_sweep_on_full_disk_fails_without_corrupting_state(cli, rows, empty_cache):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    result = run_subprocess(
        "-m", "inducer=random,sigil", preexec_fn=limit_file_size, env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    )
    assert result.status == 1 and "Traceback" not in result.err
    assert "corrupt" not in cli("-m", "inducer=random,sigil").err
    assert {row["status"] for row in rows().values()} == {"ok"}


@pytest.mark.slow
def test_concurrent_sweeps_share_store_and_cache(rows, empty_cache):
    body = """from wsibench.toolkit import cached_directory
        cached_directory("mine", 0, lambda directory: (open("builds", "a").write("."), time.sleep(2)))
        return word.rng().integers(self.k, size=n)"""
    arguments = [*COMMAND, "-m", "inducer=mine", write_plugin(body)]
    children = [
        subprocess.Popen([*arguments, f"inducer.k={k_values}"], stdout=subprocess.DEVNULL)
        for k_values in ("2,3", "3,4")
    ]
    assert [child.wait() for child in children] == [0, 0]
    assert Path("builds").read_text() == "."
    # The cache entry was built once, and `seconds` of every row includes its build time.
    assert all(rows()[label]["seconds"] >= 2 for label in ("mine", "mine k=3", "mine k=4"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "corruption",
    [
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"seed": 0', '"seed": "x"'),
        lambda text: text.replace('"format": 3', '"format": 99'),
        lambda text: text.replace('"words":["', '"words":["extra","'),
    ],
)
def test_corrupt_record_is_reported_and_recomputed(cli, rows, corruption):
    cli("inducer=random", "inducer.k=2")
    (path,) = [p for p in Path("results").rglob("*.json") if "random k=2" in p.read_text()]
    path.write_text(corruption(path.read_text()))
    result = cli("leaderboard")
    assert path.name in result.err and "random k=2" not in result.out
    cli("inducer=random", "inducer.k=2")
    assert "random k=2" in rows()


@pytest.mark.slow
def test_stores_merge_by_copying_and_contain_no_paths_or_text(cli, rows, tmp_path):
    cli("inducer=sigil", "corpus=file", f"corpus.path={write_file('a.txt', 'the river bank').absolute()}", "store=a")
    cli(
        "inducer=mine",
        write_plugin("open(os.path.abspath('absent'))").replace("[", f"[{tmp_path}/"),
        "store=b",
        status=1,
    )
    for name in "ab":
        shutil.copytree(name, "results", dirs_exist_ok=True)
    assert {"sigil corpus=a.txt", "mine"} <= rows().keys()
    records_json = "".join(record.to_json() for record in Store("results").list_records())
    assert str(tmp_path) not in records_json and "barges" not in records_json


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["inducer=sigl"], "Did you mean 'sigil'"),
        (["inducer.kk=2"], "Did you mean 'k'"),
        (["+inducer.kk=2"], "Did you mean 'k'"),
        (["sed=1"], "Did you mean 'seed'"),
        (["+sed=1"], "Did you mean 'seed'"),
        (["inducer.k=two"], "two"),
        (["inducer.k=0"], "at least 1"),
        (["inducer=schutze", "inducer.weighting=pmi"], "ppmi"),
        (["inducer=sigil,aiku"], "-m"),
        (["dataset=file"], "dataset.path"),
        (["language=ru"], "is in en"),
        (["leaderbord"], "Did you mean 'leaderboard'"),
        (["leaderboard"], "contains no results"),
        (["score", "a", "b"], "cannot be read"),
    ],
)
def test_cli_with_invalid_arguments_reports_usage_error(cli, arguments, message):
    assert message in cli(*arguments, status=2).err


@pytest.mark.slow
def test_cache_clear_preserves_store(cli, rows, empty_cache):
    store = empty_cache / "results"
    cli("inducer=sigil", f"store={store}")
    assert "corpus" in cli("cache").out
    cli("cache", "clear")
    assert not cache.list_cache_entries()
    assert "sigil" in rows("--store", store)


def test_cache_clear_removes_stale_directory_and_skips_active_one(cli, empty_cache):
    with cache.create_temporary_directory("sweeps") as stale_directory:
        pass
    with cache.create_temporary_directory("sweeps") as active_directory:
        assert "a running job is building them: 1" in cli("cache", "clear").out
        assert active_directory.exists()
    assert not stale_directory.exists()


def test_sweep_over_group_accepts_option_that_its_default_lacks(cli, rows):
    cli("-m", "inducer=graph,graph_tuned", "inducer.rounds=3", "inducer.min_size=2,3")
    assert [row["params"]["rounds"] for row in rows().values() if row["inducer"] == "graph"] == [3] * 4
    assert "unknown option of inducer=hdp 'rounds'" in cli("-m", "inducer=graph,hdp", "inducer.rounds=3", status=2).err
