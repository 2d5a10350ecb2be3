"""Import a plugin from a Python file, so that it can import its sibling modules and use subprocesses."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import cache_from_source, find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

lazy import cloudpickle

from wsibench.cache.hashing import hash_values
from wsibench.cache.source_parser import parse_source
from wsibench.errors import require

_added_directories: list[Path] = []
"""The plugin directories that this module has appended to `sys.path`."""
_sibling_names: set[str] = set()
"""The top-level modules that the loaded plugin files import from those directories."""


def find_siblings(plugin_file: Path) -> dict[str, list[Path]]:
    """Return the files of each sibling module or package that `plugin_file` imports, directly or indirectly."""
    directory, siblings, pending = plugin_file.parent, dict[str, list[Path]](), [plugin_file]
    while pending:
        for level, dotted_name in parse_source(pending.pop().read_bytes()).imports:
            name = dotted_name.partition(".")[0]
            if level or name in siblings or name in sys.stdlib_module_names or name == "wsibench":
                continue
            if (directory / name / "__init__.py").is_file():
                siblings[name] = sorted((directory / name).rglob("*.py"))
            elif (directory / f"{name}.py").is_file():
                siblings[name] = [directory / f"{name}.py"]
            pending += siblings.get(name, [])
    return siblings


def activate_directories(plugin_files: Sequence[Path]) -> None:
    """Append the directories of `plugin_files` to `sys.path`, in place of those of the previous plugin files.

    Modules from the previous directories are unloaded, so that an edited or a different module is imported again.
    """
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__file__", None) if name.partition(".")[0] in _sibling_names else None
        if file and any(Path(file).is_relative_to(directory) for directory in _added_directories):
            del sys.modules[name]
            with suppress(OSError):
                Path(cache_from_source(file)).unlink()  # Bytecode misses an edit within one second.
    for directory in _added_directories:
        if str(directory) in sys.path:
            sys.path.remove(str(directory))
    importers: dict[str, Path] = {}
    for plugin_file in plugin_files:
        for name in find_siblings(plugin_file):
            importer = importers.setdefault(name, plugin_file)
            require(
                importer.parent == plugin_file.parent,
                f"the plugins {importer} and {plugin_file} import different modules named {name}. Rename one of them",
            )
    _sibling_names.update(importers, (file.stem for file in plugin_files))
    existing_directories = {Path(entry).resolve() for entry in sys.path}
    directories = dict.fromkeys(file.parent for file in plugin_files)
    _added_directories[:] = [directory for directory in directories if directory not in existing_directories]
    sys.path += map(str, _added_directories)
    PathFinder.invalidate_caches()


def import_plugin_file(path: Path) -> ModuleType:
    """Execute the file at `path` as a new module. Bytecode is not used, because it misses an edit within one second."""
    is_importable = _is_importable(path)
    name = path.stem if is_importable else f"wsibench_plugin_{hash_values(str(path))}"
    spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))  # type: ignore[arg-type]
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    if not is_importable:
        cloudpickle.register_pickle_by_value(module)  # A joblib worker could not import it.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _is_importable(path: Path) -> bool:
    """Return whether `import STEM` finds `path`, and has not been used to import it already."""
    if "." in path.stem or path.stem in sys.modules:
        return False
    spec = find_spec(path.stem)
    return bool(spec and spec.origin and Path(spec.origin).resolve() == path)
