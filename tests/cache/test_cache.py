"""A corrupt cache entry is rebuilt, and an intact one is not read again."""

import json
import os
from pathlib import Path

import pytest

from tests.helpers import write_file
from wsibench.cache import manifest


def zero_second_half(path):
    data, stat_result = path.read_bytes(), path.stat()
    path.write_bytes(data[: len(data) // 2].ljust(len(data), b"\0"))
    os.utime(path, ns=(stat_result.st_atime_ns, stat_result.st_mtime_ns))


@pytest.mark.slow
@pytest.mark.parametrize(
    "corruption", [zero_second_half, lambda path: path.write_bytes(path.read_bytes()[:50]), Path.unlink]
)
def test_cache_with_corrupt_entry_rebuilds_it(cli, rows, empty_cache, corruption):
    cli("inducer=schutze")
    expected_metrics = rows()["schutze"]["metrics"]
    for pattern in ("word-vectors/*/vectors.npy", "corpus/*/typed.npy", "corpus/*/seal.json"):
        corruption(next(empty_cache.glob(pattern)))
        assert "corrupt cache entry" in cli("inducer=schutze", "force=true").err
        assert rows()["schutze"]["metrics"] == expected_metrics


def test_cached_directory_with_intact_entry_skips_checksum(empty_cache, monkeypatch):
    from wsibench.toolkit import cached_directory

    def build(directory):
        (directory / "data").write_text(json.dumps(1))

    entry_directory = cached_directory("kind", 0, build)
    monkeypatch.setattr("wsibench.cache.manifest._compute_checksum", None)
    assert cached_directory("kind", 0, build) == entry_directory


def test_nodes_that_share_an_entry_verify_it_once_for_each_boot(monkeypatch):
    path = write_file("entry/data", "text")
    manifest.write_cache_manifest(path.parent)
    checked_boot_times, compute_checksum = [], manifest._compute_checksum
    monkeypatch.setattr(
        manifest, "_compute_checksum", lambda path: checked_boot_times.append(boot_time) or compute_checksum(path)
    )
    monkeypatch.setattr("psutil.boot_time", lambda: boot_time)
    for boot_time in (1, 2, 1, 2, 3, 1):  # noqa: B007
        assert manifest.read_verified_manifest(path.parent)
    assert checked_boot_times == [1, 2, 3]
    path.write_text("other")
    assert manifest.read_verified_manifest(path.parent) is None
