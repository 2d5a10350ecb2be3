"""A repeated command reuses the jobs that Hydra composed, unless they could differ."""

import pytest

from tests.helpers import write_file, write_plugin
from wsibench.cli.hydra.job_cache import compose_job


def test_repeated_sweep_runs_same_jobs_without_hydra(cli, rows, monkeypatch, empty_cache):
    arguments = "-m", "inducer=random", "inducer.k=2,3", "seed=0,1"
    expected = cli(*arguments).out
    monkeypatch.setattr("hydra.main", None)
    assert cli(*arguments).out == expected
    cli("remove", "random k=2")
    cli(*arguments)
    assert rows()["random k=2"]["seeds"] == [0, 1]


def test_changed_default_of_plugin_is_composed_again():
    for default in (2, 3):
        job = compose_job(["inducer=mine", write_plugin("return range(n)", fields=f"k: int = {default}")])
        assert job.settings.inducer == {"k": default}


def test_interpolation_is_resolved_in_each_command(monkeypatch):
    for seed in (1, 2):
        monkeypatch.setenv("SEED", str(seed))
        assert compose_job(["seed=${oc.env:SEED}"]).settings.seed == seed


def test_new_file_turns_sweep_into_path(cli, rows):
    text, arguments = (
        "word,context,sense\nw,a w,x\nw,b w,y\n",
        ("-m", "inducer=random", "dataset=file", "dataset.path=a,b"),
    )
    cli(*arguments, status=2)
    write_file("a,b", text)
    cli(*arguments)
    assert rows()["random"]["status"] == "ok"


@pytest.mark.parametrize(
    ("field", "overrides"),
    [
        ("api_key: str = ''", ["inducer.api_key=hunter22"]),
        ("api_key: str = 'hunter22'", []),
        ("url: str = ''", ["inducer.url=http://me:hunter22@127.0.0.1"]),
    ],
)
def test_credentials_are_not_cached(empty_cache, field, overrides):
    assert "hunter22" in str(compose_job(["inducer=mine", write_plugin("return range(n)", fields=field), *overrides]))
    assert not any(b"hunter22" in path.read_bytes() for path in empty_cache.rglob("*") if path.is_file())


def test_unwritable_cache_does_not_fail_command(monkeypatch):
    monkeypatch.setenv("WSIBENCH_CACHE", str(write_file("file", "") / "cache"))
    assert compose_job(["seed=3"]).settings.seed == 3
