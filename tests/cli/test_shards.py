"""A run or a word list that is split into shards gives the serial result, and finished shards are kept."""

import json
import signal
import time
from pathlib import Path

import psutil
import pytest

import wsibench
from tests.helpers import COMMAND, run_subprocess, write_file, write_plugin
from wsibench.cache.cache import Timing, sum_timings
from wsibench.store.repository import Store

LOG_WORD = "Path('log').open('a').write(word.name + ' '); "


def load_results(store, label):
    records = [record for record in Store(store).list_records() if record.plan.label == label]
    # The name of a stored file is the hash of its content.
    return {r.plan.seed: (r.result.files, r.result.scores, r.result.notes, r.result.resources) for r in records}


def read_logged_words():
    words = Path("log").read_text().split()
    Path("log").write_text("")
    return words


@pytest.mark.slow
@pytest.mark.parametrize(("inducer", "shard_count"), [("sigil", 2), ("aiku", 4), ("graph", 11)])
def test_sharded_run_equals_serial_run(cli, inducer, shard_count):
    cli("-m", f"inducer={inducer}", "seed=0,1", "store=serial")
    result = cli(f"inducer={inducer}", "seed=0,1", f"shards={shard_count}", "store=sharded")
    assert f"running shard {shard_count} of {shard_count}" in result.err
    assert len(load_results("serial", inducer)) == 2
    assert load_results("sharded", inducer) == load_results("serial", inducer)


def test_shard_prepares_all_words_unless_inducer_declares_independence(cli):
    fields = "def prepare(self, words): self.count = len(words)"
    arguments = "inducer=mine", write_plugin("return [f'{self.count}.{i % 2}' for i in range(n)]", fields=fields)
    cli(*arguments, "store=serial")
    cli(*arguments, "shards=2", "store=sharded")
    assert load_results("sharded", "mine") == load_results("serial", "mine") != {}

    fields = "words_at_a_time = 50\n    def prepare(self, words): Path('log').open('a').write(f'{len(words)} ')"
    cli("inducer=mine", write_plugin("return range(n)", fields=fields), "shards=2")
    assert read_logged_words() == ["5", "4"]


@pytest.mark.parametrize("is_cacheable", [True, False])
def test_repeated_command_computes_only_missing_shards(cli, rows, is_cacheable):
    words = list(wsibench.load_dataset("demo").words)
    body = LOG_WORD + f"assert word.name != {words[1]!r} or Path('fixed').exists(); return range(n)"
    arguments = "inducer=mine", write_plugin(body, cacheable=is_cacheable), "shards=3"
    assert "a shard failed" in cli(*arguments, status=1).err
    assert set(read_logged_words()) == {*words[::3], words[1], *words[2::3]}
    write_file("fixed", "")
    cli(*arguments)
    assert sorted(read_logged_words()) == sorted(words[1::3] if is_cacheable else words)
    assert rows()["mine"]["status"] == "ok"
    cli(*arguments, "force=true")
    assert sorted(read_logged_words()) == sorted(words)


def test_stored_run_computes_no_shard(cli):
    arguments = "inducer=mine", write_plugin(LOG_WORD + "return np.arange(n) % 4")
    cli(*arguments)
    assert len(read_logged_words()) == 9
    cli(*arguments, "shards=3")
    assert read_logged_words() == []


def test_sum_timings_counts_shared_cache_entry_once():
    assert sum_timings([Timing(1, {"index": 10, "a": 100}), Timing(2, {"index": 10})]) == 113


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shards=0"], "between 1 and 1,000"),
        (["shards=1001"], "between 1 and 1,000"),
        (["-m", "shards=2", "hydra/sweeper=basic"], "default sweeper"),
        (["shards=2", "inducer=llm", "inducer.model=m", "inducer.base_url=http://127.0.0.1:9"], "budget"),
        (["senses", "bank.n", "hydra/launcher=joblib"], "shards=8"),
    ],
)
def test_invalid_use_of_shards_is_rejected(cli, arguments, message):
    assert message in cli(*arguments, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["bank.n", "river", "money", "absent", "plant.n", "corpus=demo", "inducer=schutze", "--against=sigil"],
        ["dataset=demo", "inducer=aiku", "--seeds=2"],
        ["dataset=demo", "inducer=random"],
    ],
)
def test_sharded_senses_equal_serial_senses(cli, arguments):
    def learn_senses(name, *overrides):
        outputs = f"--output={name}.csv", f"--output={name}.html", f"--save={name}"
        result = cli("senses", *arguments, *overrides, *outputs)
        cli("tag", name, "dataset=demo", f"--output={name}-tagged.csv")
        manifest = json.loads(next(Path(name).glob("*.json")).read_text())
        files = [Path(name + suffix).read_text() for suffix in (".csv", ".html", "-tagged.csv", "/names.csv")]
        return (
            result.out,
            files,
            manifest | {"models": sorted(p.name for p in Path(name, manifest["models"]).iterdir())},
        )

    assert learn_senses("sharded", "shards=3") == learn_senses("serial")


def test_repeated_senses_command_reuses_shards(cli):
    arguments = "senses", "dataset=demo", "inducer=mine", write_plugin(LOG_WORD + "return np.arange(n) % 5"), "shards=2"
    first = cli(*arguments)
    assert len(read_logged_words()) == 9
    assert cli(*arguments).out == first.out and read_logged_words() == []
    cli(*arguments, "seed=1")
    assert len(read_logged_words()) == 9


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_shards_run_through_launcher(cli, launcher):
    arguments = "inducer=mine", write_plugin(LOG_WORD + "return word.rng().integers(3, size=n)")
    sharding = "shards=2", f"hydra/launcher={launcher}", f"inducer.k={len(launcher)}"
    assert run_subprocess(*arguments, *sharding, "store=sharded").status == 0
    assert len(read_logged_words()) == 9
    cli(*arguments, sharding[2], "store=serial")
    assert load_results("sharded", f"mine k={len(launcher)}") == load_results("serial", f"mine k={len(launcher)}") != {}
    result = run_subprocess("senses", "dataset=demo", *arguments[:2], *sharding)
    assert result.out == cli("senses", "dataset=demo", *arguments[:2]).out


@pytest.mark.slow
def test_preemption_signal_that_launcher_handles_records_no_failure(rows):
    body = "Path('worker').write_text(str(os.getpid()))\n        while not Path('go').exists(): time.sleep(0.05)"
    arguments = "-m", write_plugin(f"{body}\n        return range(n)"), "inducer=mine", "hydra/launcher=submitit_local"
    with psutil.Popen([*COMMAND, *arguments]) as sweep:
        while sweep.poll() is None and not (Path("worker").exists() and Path("worker").read_text()):
            time.sleep(0.05)
        worker = psutil.Process(int(Path("worker").read_text()))
        for process in (worker.parent(), worker):
            process.send_signal(signal.SIGTERM)
        write_file("go", "")
    assert sweep.returncode == 0 and rows()["mine"]["status"] == "ok"
