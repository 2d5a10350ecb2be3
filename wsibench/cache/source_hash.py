"""Hash Python files together with everything that they import: other source files, and library versions.

No hash depends on an absolute path, so a copy of a project gives the same hashes.
"""

import ast
import inspect
import os
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, ClassVar

from wsibench.cache import distributions
from wsibench.cache.hashing import hash_values
from wsibench.cache.source_parser import ParsedSource, parse_source, save_parsed_sources

PACKAGE_ROOT = Path(__file__).resolve().parents[1]
_TOOLKIT = PACKAGE_ROOT / "toolkit.py"
_EXCLUDED_FILES = {
    PACKAGE_ROOT / f"{name}.py"
    for name in (
        *("__init__", "errors", "version"),
        *(f"cache/{name}" for name in ("cache", "distributions", "download", "source_hash")),
        *(f"io/{name}" for name in ("atomic", "diagnostics", "input_files", "limits", "outputs", "redaction")),
        *(f"compute/{name}" for name in ("parallel", "precompilation")),
    )
}
"""These modules cannot affect a prediction or a score."""


class Timestamped:
    """Records when each subclass was defined, which approximates when its module was imported."""

    _definition_time: ClassVar[float]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls._definition_time = time.time()


@dataclass(frozen=True)
class SourceVersion:
    """The version of some Python files and of their transitive imports."""

    plugin_hash: str
    """A hash of the files outside the wsibench package."""
    harness_hash: str
    """A hash of the files of the wsibench package."""
    libraries: dict[str, str]
    """The version of each installed library that the files import, and of its dependencies."""
    files: frozenset[Path]

    @property
    def hash(self) -> str:
        return hash_values(self.plugin_hash, self.harness_hash, self.libraries)

    def find_modified_file(self, load_time: float) -> Path | None:
        """Return a file that was edited after its import, so that this process may run an older version of it.

        `load_time` is when the plugin was loaded, in seconds since the epoch.
        """
        specs = _get_module_specs()
        for file in sorted(self.files):
            if not file.is_relative_to(PACKAGE_ROOT) and file in specs:
                if not file.is_file():
                    return file
                snapshot = _get_snapshot(file, specs[file])
                is_newer_than_import = load_time < snapshot.modification_time <= time.time()
                if is_newer_than_import or snapshot.source != parse_source(file.read_bytes()):
                    return file
        return None


@dataclass(frozen=True)
class _Snapshot:
    """The content of a file when it was first hashed after the import that created `spec`."""

    spec: object
    source: ParsedSource
    modification_time: float


_snapshots: dict[Path, _Snapshot] = {}


@dataclass(frozen=True)
class _Module:
    """One file and its direct imports."""

    hash: str
    imported_files: set[Path]
    libraries: dict[str, str]


def get_source_version(roots: Iterable[Path]) -> SourceVersion:
    """Return the version of the Python files and package directories in `roots`."""
    pending = [file for root in roots for file in (root.rglob("*.py") if root.is_dir() else [root])]
    pending = [file if file.is_relative_to(PACKAGE_ROOT) else file.resolve() for file in pending]
    root_packages = {get_top_package(file) for file in pending if not file.is_relative_to(PACKAGE_ROOT)}
    specs = _get_module_specs() if root_packages else {}
    plugin_hashes: dict[Path, tuple[str, str]] = {}
    harness_hashes: dict[Path, str] = {}
    versions: dict[str, str] = {}
    while pending:
        file = pending.pop()
        if file in plugin_hashes or file in harness_hashes or file in _EXCLUDED_FILES:
            continue
        if file.is_relative_to(PACKAGE_ROOT):
            module = _load_harness_module(file)
            harness_hashes[file] = module.hash
        else:
            module = _resolve_imports(file, _get_snapshot(file, specs.get(file)).source, root_packages)
            plugin_hashes[file] = file.relative_to(get_top_package(file).parent).as_posix(), module.hash
        versions |= module.libraries
        pending += module.imported_files
    save_parsed_sources()
    return SourceVersion(
        hash_values(sorted(plugin_hashes.values())),
        hash_values(sorted(harness_hashes.values())),
        dict(sorted(versions.items())),
        frozenset({*plugin_hashes, *harness_hashes}),
    )


@cache
def hash_sources(*roots: str | Path) -> str:
    """Return the combined hash of `roots`. After files may have changed, call `hash_sources.cache_clear()`."""
    return get_source_version([PACKAGE_ROOT / "compute" / "arrays.py", *map(Path, roots)]).hash


def hash_function(function: Any) -> str:
    """Return a hash of the file that defines `function`, including its imports, or else of the function's source."""
    for attribute in ("py_func", "__wrapped__", "__func__", "func"):  # Numba, decorators, methods and partials
        function = getattr(function, attribute, function)
    if file := get_source_file(function):
        return hash_sources(file)
    try:
        return hash_values(inspect.getsource(function))
    except OSError, TypeError:
        return _generate_unique_hash(getattr(function, "__code__", function))


@cache
def _generate_unique_hash(code: object) -> str:
    """Return a hash that is valid for `code` in this process only."""
    return uuid.uuid4().hex


def get_source_file(value: object) -> Path | None:
    """Return the file that defines a class, function or module, or None if it has no file."""
    if isinstance(value, FunctionType):
        name = value.__code__.co_filename
    else:
        module = value if isinstance(value, ModuleType) else sys.modules.get(getattr(value, "__module__", ""))
        name = vars(module).get("__file__", "") if module else ""
    return Path(name).resolve() if name and os.path.isfile(name) else None  # noqa: PTH113  # It never raises.


def get_top_package(file: Path) -> Path:
    """Return the outermost package directory that contains `file`, or `file` if it is not in a package."""
    while (file.parent / "__init__.py").exists() and file.parent != file:
        file = file.parent
    return file


def _get_module_specs() -> dict[Path, object]:
    """Return the spec of each imported module by its file. Reloading a module replaces its spec."""
    modules = (module for module in list(sys.modules.values()) if type(module) is ModuleType)
    return {
        _resolve_path(name): vars(module).get("__spec__") or module
        for module in modules
        if isinstance(name := vars(module).get("__file__"), str)
    }


@cache
def _resolve_path(name: str) -> Path:
    directory, base_name = os.path.split(name)
    return Path(name).resolve() if os.path.islink(name) else _resolve_directory(directory) / base_name  # noqa: PTH114


@cache
def _resolve_directory(name: str) -> Path:
    return Path(name).resolve()


def _get_snapshot(file: Path, spec: object) -> _Snapshot:
    """Return the version of `file` that this process runs. `spec` is None if the file has not been imported."""
    if spec is None or file not in _snapshots or _snapshots[file].spec is not spec:
        _snapshots[file] = _Snapshot(spec, parse_source(file.read_bytes()), file.stat().st_mtime)
    return _snapshots[file]


@cache
def _load_harness_module(file: Path) -> _Module:
    return _resolve_imports(file, parse_source(file.read_bytes()), set())


@cache
def _get_toolkit_exports() -> dict[str, str]:
    """Return the module that defines each name of `wsibench.toolkit`, as `{"wsibench.toolkit.NAME": MODULE}`."""
    statements = [node for node in ast.parse(_TOOLKIT.read_bytes()).body if isinstance(node, ast.ImportFrom)]
    return {
        f"wsibench.toolkit.{alias.asname or alias.name}": str(node.module)
        for node in statements
        for alias in node.names
    }


def _resolve_imports(file: Path, source: ParsedSource, root_packages: set[Path]) -> _Module:
    """Resolve the imports of `file`. An installed library counts by its version, unless it is in `root_packages`."""
    module, locations = _Module(source.hash, set(), {}), {PACKAGE_ROOT.name: [PACKAGE_ROOT]}
    for level, name in source.imports:
        top, *rest = _get_toolkit_exports().get(name, name).split(".")
        if level:
            module.imported_files.update(_find_module_files(file.parents[level - 1], [top, *rest]))
        elif top not in sys.stdlib_module_names:
            if top not in locations:
                locations[top] = _find_top_module(top) or [file.parent / top]
            for location in locations[top]:
                is_root = location == PACKAGE_ROOT or location in root_packages
                if not is_root:
                    module.libraries.update(distributions.get_dependency_versions(location.parent, top))
                if is_root or not distributions.is_installed(location.parent, top):
                    module.imported_files.update(_find_module_files(location.parent, [top, *rest]))
    return module


def _find_top_module(name: str) -> list[Path]:
    """Return the directories or the file of a top-level module, without importing it."""
    try:
        spec = find_spec(name)
    except ImportError, ValueError:  # The module is in sys.modules and has no spec.
        file = getattr(sys.modules.get(name), "__file__", None)
        return [Path(file).resolve()] if file else []
    locations = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(location).resolve() for location in locations if location]


def _find_module_files(directory: Path, names: list[str]) -> Iterator[Path]:
    """Yield the files that an import of the dotted name `names` from `directory` executes."""
    for name in names:
        stem = os.path.join(directory, name)  # noqa: PTH118  # pathlib would dominate the time of a reused run.
        candidates = (stem + suffix for suffix in (os.sep + "__init__.py", *all_suffixes()))
        if file := next(filter(os.path.isfile, candidates), None):
            yield Path(file)
        if not os.path.isdir(stem):  # noqa: PTH112
            return
        directory = Path(stem)
