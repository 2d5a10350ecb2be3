"""No result is lost after a crash or with a path that contains special characters."""

import os
import resource
import time
from pathlib import Path

import psutil
import pytest

from tests.helpers import CASES, COMMAND, run_subprocess, write_file, write_plugin

FAULTY_PLUGIN_OVERRIDE = f"plugins=[{CASES / 'plugins' / 'faulty.py'}]"


def list_working_directory():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_sweep_with_exiting_plugin_fails_only_that_run(rows, launcher):
    result = run_subprocess(
        "-m", FAULTY_PLUGIN_OVERRIDE, "inducer=faulty", "inducer.how=exit,abort,print", f"hydra/launcher={launcher}"
    )
    assert result.status == 1
    assert "debugging" in result.err and "debugging" not in result.out
    rows_by_label = rows()
    assert (
        "status 0" in rows_by_label["faulty how=exit"]["error"]
        and "Abort" in rows_by_label["faulty how=abort"]["error"]
    )
    assert rows_by_label["faulty how=print"]["status"] == "ok"


@pytest.mark.slow
def test_sweep_with_killed_plugin_continues_and_redirects_native_stdout(rows):
    body = "os.write(1, b'from C'); self.k == 2 and os.kill(os.getpid(), signal.SIGKILL); return np.arange(n) % 3"
    plugin_override = write_plugin(body)
    write_file("mine.py", "print('on import')\n" + Path("mine.py").read_text())
    result = run_subprocess("-m", plugin_override, "inducer=mine", "inducer.k=2,3")
    assert result.status == 1 and result.out.startswith("demo") and "from C" in result.err
    assert "memory" in rows()["mine"]["error"] and rows()["mine k=3"]["status"] == "ok"


@pytest.mark.slow
def test_check_with_exiting_plugin_reports_failure():
    result = run_subprocess("check", "faulty", FAULTY_PLUGIN_OVERRIDE, "inducer.how=exit")
    assert result.status == 1 and "FAIL  runs to the end" in result.out


@pytest.mark.slow
def test_worker_after_sweep_is_killed_terminates():
    plugin_override = write_plugin("Path('worker').write_text(str(os.getpid())); time.sleep(200)")
    with psutil.Popen([*COMMAND, plugin_override, "inducer=mine"]) as sweep:
        while sweep.poll() is None and not (Path("worker").exists() and Path("worker").read_text()):
            time.sleep(0.05)
        worker = psutil.Process(int(Path("worker").read_text()))
        sweep.kill()
    with pytest.raises(psutil.NoSuchProcess):  # A zombie process also counts as terminated.
        for _ in range(600):
            worker.cwd()
            time.sleep(0.05)


@pytest.mark.slow
def test_leaderboard_on_write_failure_preserves_previous_output(cli):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    cli("inducer=random")
    write_file("page.html", "earlier")
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert (
        run_subprocess("leaderboard", "--output", "page.html", preexec_fn=limit_file_size, env=environment).status == 2
    )
    assert Path("page.html").read_text() == "earlier" and list_working_directory() == ["page.html", "results"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["-m"]])
def test_sweep_with_hydra_chdir_preserves_results(rows, flags):
    write_file("uses.csv", "word,context,sense\nw,a w,x\nw,b w,y\n")
    arguments = (
        "inducer=mine",
        write_plugin("return range(n)"),
        "dataset=file",
        "dataset.path=uses.csv",
        "hydra.job.chdir=true",
    )
    assert run_subprocess(*flags, *arguments).status == 0
    assert rows()["mine"]["status"] == "ok"


def test_store_in_hydra_output_directory_is_rejected(cli):
    assert "deleted" in cli("inducer=random", "store=${hydra:runtime.output_dir}/results", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["2027_01_04", "a,b", "res[1]", "1e3", "007", "null", "true", "ré s=1", "it's", "{a}"])
def test_path_override_with_special_characters_is_parsed_literally(cli, name):
    write_file(f"data/{name}", "word,context,sense\nw,a w,x\nw,b w,y\n")
    os.chdir("data")
    cli("-m", "inducer=random", "dataset=file", f"dataset.path={name}", "store=../first")
    os.chdir("..")
    cli("-m", "inducer=random", "dataset=file", f"dataset.path=data/{name}", f"store={name}")
    assert list_working_directory() == sorted(["data", "first", name])


@pytest.mark.slow
def test_string_options_in_lists_and_dicts_remain_strings(cli, rows):
    fields = "tag: str = ''\n    words: list[str] | None = None\n    more: dict[str, list[str]] | None = None"
    plugin_override = write_plugin("return range(n)", fields=fields)
    cli(
        "-m",
        "inducer=mine",
        plugin_override,
        "inducer.tag=1_0,é",
        "inducer.words=[007,río]",
        "inducer.more={bank.n:[1.10,ü]}",
    )
    actual_params = [row["params"] for row in rows().values() if row["inducer"] == "mine"]
    assert actual_params == [
        {"tag": tag, "words": ["007", "río"], "more": {"bank.n": ["1.10", "ü"]}} for tag in ("1_0", "é")
    ]


@pytest.mark.slow
def test_sweep_with_union_enum_and_nested_options_parses_values(rows):
    fields = """size: int | str = "auto"
    kinds: list[Kind] = field(default_factory=lambda: [Kind.A])
    inner: Inner = Inner()
    steps: tuple = (lambda: 0,)"""
    plugin_override = write_plugin("assert self.kinds[-1] is self.inner.kind is Kind.B; return range(n)", fields=fields)
    class_definitions = """import enum
from dataclasses import dataclass, field
Kind = enum.Enum("Kind", "A B")

@dataclass(frozen=True)
class Inner:
    kind: Kind = Kind.A
"""
    write_file("mine.py", class_definitions + Path("mine.py").read_text())
    result = run_subprocess(
        "-m", "inducer=mine", plugin_override, "inducer.size=auto,3", "inducer.kinds=[A,B]", "inducer.inner.kind=B"
    )
    assert result.status == 0, result.err
    assert {row["params"]["size"] for row in rows().values() if row["inducer"] == "mine"} == {"auto", 3}


def test_sweep_with_no_jobs_reports_error(cli):
    assert "no job" in cli("-m", "inducer=key", "inducer.path=glob(*)", status=2).err
    assert "inducer" in cli("--cfg", "job").out
