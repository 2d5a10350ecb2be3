"""Find the installed distribution that provides a module, its version, and the versions of its dependencies.

The results are memoized, because a process keeps running the version that it imported.
"""

import hashlib
import re
from functools import cache
from importlib import metadata
from pathlib import Path

_TOP_LEVEL_NAME = re.compile(r"^(\w+)(?:/|\.[\w.-]*(?:py|so|pyd),)", re.MULTILINE)
_PYTHON_FILE = re.compile(r"^(?!\.\.|__editable__).*\.py,.*$", re.MULTILINE)


@cache
def _index_distributions(directory: Path) -> dict[str, list[metadata.Distribution]]:
    """Return the distributions that are installed in `directory`, by the name of each top-level module.

    `metadata.packages_distributions` is equivalent, but takes several times as long as a fully reused sweep may take.
    """
    distributions_by_module: dict[str, list[metadata.Distribution]] = {}
    for distribution in metadata.distributions(path=[str(directory)]):
        names = (distribution.read_text("top_level.txt") or "").split() or _TOP_LEVEL_NAME.findall(
            distribution.read_text("RECORD") or ""
        )
        for name in set(names) or [_normalize_name(distribution.name).replace("-", "_")]:
            distributions_by_module.setdefault(name, []).append(distribution)
    return distributions_by_module


@cache
def is_installed(directory: Path, module: str) -> bool:
    """Return whether the top-level `module` was installed into `directory`, and so is not editable source code."""
    is_site_directory = directory.name in ("site-packages", "dist-packages")
    return any(
        is_site_directory or distribution.read_text("RECORD")
        for distribution in _index_distributions(directory).get(module, [])
    )


@cache
def get_dependency_versions(directory: Path, module: str) -> dict[str, str]:
    """Return the versions of the distribution that provides the top-level `module` and of all its dependencies."""
    versions: dict[str, str] = {}
    pending = [
        _read_distribution_info(distribution) for distribution in _index_distributions(directory).get(module, [])
    ]
    while pending:
        name, version, requirements = pending.pop()
        if name not in versions:
            versions[name] = version
            pending += filter(None, map(_find_distribution_info, requirements))
    return versions


@cache
def _find_distribution_info(name: str) -> tuple[str, str, list[str]] | None:
    try:
        return _read_distribution_info(metadata.distribution(name))
    except metadata.PackageNotFoundError:
        return None


def _read_distribution_info(distribution: metadata.Distribution) -> tuple[str, str, list[str]]:
    """Return the name and the version of `distribution`, and the names of its requirements."""
    fields = distribution.metadata
    version = fields["Version"]
    if distribution.read_text("direct_url.json"):
        # A distribution from a directory or a repository may be reinstalled with the same version number.
        # Only its Python files count, because the other files can contain the path of the installation.
        python_files = _PYTHON_FILE.findall(distribution.read_text("RECORD") or "")
        version += "+" + hashlib.sha256("".join(sorted(python_files)).encode()).hexdigest()[:8]
    requirements = (line for line in fields.get_all("Requires-Dist") or [] if "extra" not in line.partition(";")[2])
    return (
        _normalize_name(fields["Name"]),
        version,
        [_normalize_name(re.split(r"[^\w.-]", line)[0]) for line in requirements],
    )


def _normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
