"""A manifest records the checksums of the files in a directory, so that corruption is detected."""

import json
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import psutil

CACHE_MANIFEST_NAME = "seal.json"
_MAX_BOOT_TIMES = 256
"""A manifest remembers this many boots, so each node that shares a cache verifies an entry only once per boot."""


def write_cache_manifest(directory: Path, **metadata: object) -> None:
    """Record the checksum of each file in `directory`, together with `metadata`."""
    files = sorted(path for path in directory.rglob("*") if path.is_file())
    checksums = {path.relative_to(directory).as_posix(): _compute_checksum(path) for path in files}
    verification = {"stats": _get_stat_signature(directory, checksums), "boot_times": [_get_boot_time()]}
    _save_manifest(directory, {**metadata, "checksums": checksums, **verification})


def read_verified_manifest(directory: Path) -> dict[str, Any] | None:
    """Return the manifest of `directory`, or None if the manifest or any file is missing or corrupt.

    The files are read only if they may have changed since they were last verified: after a write, or after a
    reboot, which may lose unflushed blocks.
    """
    try:
        manifest: dict[str, Any] = json.loads((directory / CACHE_MANIFEST_NAME).read_bytes())
        signature = _get_stat_signature(directory, manifest["checksums"])
        boot_times = manifest["boot_times"] if manifest.get("stats") == signature else []
        if (boot_time := _get_boot_time()) not in boot_times:
            if any(_compute_checksum(directory / name) != checksum for name, checksum in manifest["checksums"].items()):
                return None
            with suppress(OSError):  # A read-only cache is verified each time.
                _save_manifest(
                    directory, manifest | {"stats": signature, "boot_times": [boot_time, *boot_times][:_MAX_BOOT_TIMES]}
                )
    except OSError, ValueError, KeyError, TypeError:
        return None
    return manifest


def _get_boot_time() -> int:
    return round(psutil.boot_time())


def _get_stat_signature(directory: Path, names: dict[str, int]) -> list[list[int]]:
    """Return values that change with any write to the files."""
    stats = [(directory / name).stat() for name in names]
    return [[stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns] for stat in stats]


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _save_manifest(directory: Path, manifest: dict[str, Any]) -> None:
    temporary_path = directory / f".{uuid.uuid4().hex[:8]}"
    temporary_path.write_text(json.dumps(manifest))
    temporary_path.replace(directory / CACHE_MANIFEST_NAME)
