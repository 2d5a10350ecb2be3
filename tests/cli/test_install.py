"""Test the KenLM installer, Hydra's startup, and a read-only installation."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import write_file
from wsibench.cli.commands import install_kenlm
from wsibench.cli.hydra.compat import disable_help_validation


@pytest.fixture
def without_kenlm(monkeypatch):
    """KenLM cannot be imported, and pip can find no package."""
    write_file("hidden/kenlm.py", "raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(Path("hidden").absolute()))
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    monkeypatch.setenv("CXX", sys.executable)


def test_install_kenlm_when_already_installed_does_nothing(cli, without_kenlm):
    write_file("hidden/kenlm.py", "class Model: pass")
    assert cli("install-kenlm").err == "KenLM is already installed\n"


@pytest.mark.parametrize(
    ("tool", "suggested_fix"),
    [
        ("pip", "-m ensurepip"),
        ("compiler", "apt install g++"),
        ("make", "apt install make"),
        ("headers", "header files"),
    ],
)
def test_install_kenlm_with_missing_tool_reports_it_before_download(
    cli, without_kenlm, monkeypatch, tool, suggested_fix
):
    monkeypatch.setattr(install_kenlm, "find_spec", lambda _: None if tool == "pip" else object())
    if tool == "compiler":
        monkeypatch.setenv("CXX", "no-such-compiler -pthread")
    if tool == "make":
        monkeypatch.setenv("PATH", "")
    if tool == "headers":
        monkeypatch.setattr("sysconfig.get_path", lambda _: "empty")
    (line,) = cli("install-kenlm", status=1).err.splitlines()
    assert suggested_fix in line


def test_install_kenlm_on_download_failure_prints_pip_output(cli, without_kenlm, monkeypatch):
    pytest.importorskip("pip")
    monkeypatch.setattr(install_kenlm, "_check_tools", lambda: None)
    *output, message = cli("install-kenlm", status=1).err.splitlines()
    assert any("No matching distribution" in line for line in output)
    assert "could not download KenLM" in message


def test_disable_help_validation_on_exit_restores_argparse():
    original_attributes = dict(vars(argparse.ArgumentParser))
    with pytest.raises(KeyError), disable_help_validation():
        argparse.ArgumentParser().add_argument("--option", help=object())
        raise KeyError
    assert vars(argparse.ArgumentParser) == original_attributes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cache", "decorator", "saved"),
    [("cache", "kernel", 1), ("cache", "numba.njit(cache=True)", 1), ("blocked/cache", "kernel", 0)],
)
def test_kernel_with_unwritable_source_and_home_directories_runs(cache, decorator, saved):
    # A regular file at the path of each directory prevents even root from creating that directory.
    write_file("blocked", "")
    write_file("plugin/__pycache__", "")
    code = (
        f"from wsibench.toolkit import kernel\nimport numba\n@{decorator}\ndef twice(x): return 2 * x\nprint(twice(21))"
    )
    unwritable_home = str(Path("blocked/home").absolute())
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment.update(
        HOME=unwritable_home, USERPROFILE=unwritable_home, XDG_CACHE_HOME=unwritable_home, WSIBENCH_CACHE=cache
    )
    process = subprocess.run(
        [sys.executable, write_file("plugin/mine.py", code)], env=environment, capture_output=True, text=True
    )
    assert process.stdout == "42\n", process.stderr
    assert len(list(Path().rglob("*.nbi"))) == saved
