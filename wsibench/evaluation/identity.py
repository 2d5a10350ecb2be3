"""The declared identity of an inducer or a conversion: its source code, its options, and whether it is cacheable."""

import time
from pathlib import Path

from wsibench.cache.hashing import hash_values
from wsibench.cache.locations import hash_location
from wsibench.cache.source_hash import PACKAGE_ROOT, get_source_file, get_source_version, get_top_package
from wsibench.evaluation.recorded_options import RecordedOptions
from wsibench.inducers.conversions import Conversion
from wsibench.inducers.inducer import Inducer
from wsibench.registry.registry import Registry
from wsibench.store.records import ComponentSpec

_HARNESS_ROOTS = {
    "inducer": [PACKAGE_ROOT / name for name in ("evaluation/contexts.py", "inducers/execution.py", "corpus")],
    "convert": [PACKAGE_ROOT / "inducers/predictions.py"],
}
"""The harness code that affects the output of each kind of component. Its imports are included."""


class Identity:
    """The version of one inducer or conversion at the time when its run is planned.

    Parameters
    ----------
    kind : {"inducer", "convert"}
        The registry group of `instance`.
    project_directory
        File locations are hashed relative to this directory.
    """

    def __init__(self, kind: str, instance: Inducer | Conversion, registry: Registry, project_directory: Path) -> None:
        self._instance, self._creation_time = instance, time.time()
        self._kind_name = "inducer" if kind == "inducer" else "conversion"
        entry = registry.get_instance_entry(kind, instance)
        self._class_file = get_source_file(type(instance))
        roots = [
            file if file.is_relative_to(PACKAGE_ROOT) else get_top_package(file)
            for file in filter(None, [self._class_file, entry.provider.file])
        ]
        self.source = get_source_version([*roots, *_HARNESS_ROOTS[kind]])
        self.options = RecordedOptions(instance, project_directory)
        is_installed = entry.provider.version or entry.provider.is_builtin
        location_hash = (
            hash_location(self._class_file, project_directory) if self._class_file and not is_installed else None
        )
        self.choice = ComponentSpec(
            name=entry.name,
            options=self.options.values,
            files=self.options.checksums,
            plugin=Path(entry.plugin).name,
            home=location_hash or hash_values(entry.plugin),
            version=entry.provider.version,
            code=self.source.plugin_hash,
            is_builtin=entry.provider.is_builtin,
        )

    def explain_uncacheable(self) -> str:
        """Return why a result of this component cannot be reused, or an empty string if it can."""
        cls = type(self._instance)
        if "cacheable" not in vars(cls) or not self._instance.cacheable:
            return f"the {self._kind_name} does not set cacheable"
        if self._class_file is None:
            return f"the {self._kind_name} has no source file"
        if self.options.unhashable:
            return f"the option {self.options.unhashable[0]} is an object, which cannot be compared between runs"
        if file := self.source.find_modified_file(cls._definition_time):
            return f"{file.name} was edited after this process imported it"
        for file in self.options.files:
            if not file.exists() or self._creation_time < file.stat().st_mtime <= time.time():
                return f"{file.name} changed during the run"
        return ""
