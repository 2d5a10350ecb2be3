import contextlib
import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.helpers import CommandResult
from tests.tiny_models import save_tiny_bert
from wsibench.cli.hydra import worker
from wsibench.cli.main import dispatch
from wsibench.cli.settings import get_task_cache_slot
from wsibench.io.input_files import clear_inputs
from wsibench.io.outputs import open_stores

MIRROR = Path(os.environ.get("WSIBENCH_MIRROR") or "/nowhere")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    os.environ["WSIBENCH_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def isolate_test(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clear_inputs()
    open_stores.clear()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WSIBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def transformers():
    return pytest.importorskip("transformers", reason="needs the extra `neural`")


@pytest.fixture
def save_tiny_model(transformers):
    return save_tiny_bert


def require_mirror():
    if not MIRROR.is_dir():
        pytest.skip("needs the public data: set WSIBENCH_MIRROR to a directory")
    return MIRROR


@pytest.fixture(scope="session")
def mirror():
    return require_mirror()


@pytest.fixture(autouse=True)
def skip_tagger_without_mirror(monkeypatch):
    """Skip a test when it would download the tagger."""
    if not MIRROR.is_dir():
        monkeypatch.setattr("wsibench.text.tagger._load_model", require_mirror)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Return a function that runs a command in this process, without a worker, and asserts its exit `status`."""

    def call_in_process(function, *arguments, working_directory):
        messages = []
        with contextlib.chdir(working_directory), contextlib.redirect_stdout(sys.stderr):
            function(messages.append, *arguments)
        return messages

    monkeypatch.setattr(worker, "call_in_worker", call_in_process)
    monkeypatch.setattr(worker, "keep_worker_running", contextlib.nullcontext)

    def run_command(*arguments, status=0):
        capsys.readouterr()
        get_task_cache_slot.cache_clear()
        result = CommandResult(dispatch([str(argument) for argument in arguments]), *capsys.readouterr())
        assert result.status == status, result.err
        assert status != 2 or "Traceback" not in result.err
        return result

    return run_command


@pytest.fixture
def rows(cli):
    def get_rows_by_label(*arguments):
        return {row["label"]: row for row in cli("leaderboard", "--format", "json", *arguments).json}

    return get_rows_by_label
