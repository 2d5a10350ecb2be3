"""The memory limit of resumable builds. It determines the size of their shards, and never affects their results."""

import os
import re

from wsibench.errors import InputError, require

MEMORY_LIMIT_VARIABLE = "WSIBENCH_MEMORY"
DEFAULT_MEMORY_LIMIT = "1GB"
_MIN_LIMIT_BYTES = 100 * 10**6
_DEFAULT_SHARD_BYTES = 250 * 10**6
_SIZE_PATTERN = re.compile(r"\s*(\d+(?:\.\d+)?) *([MGT])(I?)B?\s*")


def parse_byte_size(text: str) -> int:
    """Parse a memory size such as `8GB`, `8G`, `512MiB` or `1.5 GB`, and return it in bytes."""
    match = _SIZE_PATTERN.fullmatch(text.upper())
    if not match:
        raise InputError(f"memory must be a number with a unit, such as 500MB or 8GB, not {text!r}")
    size = int(float(match[1]) * (1024 if match[3] else 1000) ** (2 + "MGT".index(match[2])))
    require(size >= _MIN_LIMIT_BYTES, f"memory must be at least {_MIN_LIMIT_BYTES // 10**6}MB, not {text}")
    return size


def get_memory_limit() -> int:
    """Return the memory limit in bytes."""
    return parse_byte_size(os.environ.get(MEMORY_LIMIT_VARIABLE) or DEFAULT_MEMORY_LIMIT)


def part_bytes() -> int:
    """Return the memory in bytes that building one shard may use.

    It is independent of the number of cores, so that an interrupted build can resume with a different number.
    """
    return min(get_memory_limit() // 2, max(_DEFAULT_SHARD_BYTES, get_memory_limit() // 16))


def get_max_concurrent_shards() -> int:
    """Return the number of shards that can be built concurrently within the memory limit."""
    return get_memory_limit() // part_bytes()
