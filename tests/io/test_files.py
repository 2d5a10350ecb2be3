"""Atomic writes: a failed write preserves the existing file."""

import os
import stat
import subprocess
import sys

import pytest

import wsibench
from wsibench.io.atomic import write_atomic


def test_write_key_on_failure_preserves_existing_file(tmp_path, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "out" / "answers.key"
    wsibench.write_key({"w": {"1": {"a": 1.0}}}, path)
    with pytest.raises(UnicodeError):
        wsibench.write_key({"w": {"1": {"\ud800": 1.0}}}, path)
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match=r"No space.*answers\.key"):
        wsibench.write_key({"w": {"1": {"b": 1.0}}}, path)
    assert path.read_text() == "w 1 a/1\n"
    assert list(path.parent.iterdir()) == [path]


def test_write_atomic_follows_symlink_and_preserves_permissions(tmp_path):
    target_path, link_path = tmp_path / "real", tmp_path / "link"
    target_path.write_text("old")
    target_path.chmod(0o640)
    link_path.symlink_to(target_path)
    write_atomic(link_path, b"new")
    assert link_path.is_symlink()
    assert (target_path.read_text(), stat.S_IMODE(target_path.stat().st_mode)) == ("new", 0o640)


def test_write_atomic_to_stdout_writes_directly(tmp_path):
    command = [
        sys.executable,
        "-c",
        "from wsibench.io.atomic import write_atomic; write_atomic('/dev/stdout', b'new')",
    ]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b"new"
    log_path = tmp_path / "log"
    log_path.write_text("old ")
    with log_path.open("a") as stream:
        subprocess.run(command, stdout=stream, check=True)
    assert log_path.read_text() == "old new"
