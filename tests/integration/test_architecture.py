"""Imports follow the layer order and have no cycles."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from tests.helpers import ROOT

# Each layer may import from itself and from the preceding layers.
LAYERS = [
    "version errors",
    "io compute",
    "cache",
    "text",
    "metrics",
    "stats",
    "corpus",
    "inducers",
    "clustering neural llm",
    "datasets",
    "registry",
    "store",
    "evaluation",
    "leaderboards",
    "reporting",
    "tuning",
    "senses",
    "results api toolkit __init__",
    "cli __main__",
]
LAYER_INDEX = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}
MODULE_PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in (ROOT / "wsibench").rglob("*.py")
}


def iter_imports(path):
    statements = ast.parse(path.read_text()).body
    runtime_statements = [
        s for s in statements if not (isinstance(s, ast.If) and ast.unparse(s.test) == "TYPE_CHECKING")
    ]
    for node in ast.walk(ast.Module(runtime_statements)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            qualified_names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULE_PATHS else node.module for name in qualified_names)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "import_module":
            yield from (argument.value for argument in node.args if isinstance(argument, ast.Constant))


def test_modules_import_only_same_or_lower_layers():
    for module, path in MODULE_PATHS.items():
        layer = module.split(".")[1]
        for name in iter_imports(path):
            package, *rest = name.split(".")
            assert not package.startswith("wsibench_"), f"{module} imports a plugin"
            assert package not in ("hydra", "omegaconf") or layer == "cli", f"{module} imports Hydra"
            assert package != "wsibench" or LAYER_INDEX[[*rest, "__init__"][0]] <= LAYER_INDEX[layer], (
                f"{module} imports {name}"
            )


def test_leaderboards_and_reporting_do_not_import_evaluation_or_cache():
    names = {
        name
        for module, path in MODULE_PATHS.items()
        if module.split(".")[1] in ("leaderboards", "reporting")
        for name in iter_imports(path)
    }
    assert not {name for name in names if name.startswith(("wsibench.evaluation", "wsibench.cache.cache"))}


def test_import_graph_has_no_cycles():
    order = list(
        TopologicalSorter({module: set(iter_imports(path)) for module, path in MODULE_PATHS.items()}).static_order()
    )
    assert MODULE_PATHS.keys() <= set(order)


@pytest.mark.parametrize("package", sorted((ROOT / "plugins").glob("wsibench_*")), ids=lambda path: path.name)
def test_plugins_import_only_public_api(package):
    wsibench_imports = {
        name for path in package.glob("*.py") for name in iter_imports(path) if name.startswith("wsibench")
    }
    assert {name for name in wsibench_imports if not name.startswith(package.name)} <= {"wsibench", "wsibench.toolkit"}


@pytest.mark.slow
def test_baseline_run_does_not_import_large_libraries():
    code = "import sys, wsibench; wsibench.run('random'); print(*sys.modules)"
    loaded_modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"hydra", "numba", "sklearn", "torch", "kenlm", "requests"} & set(loaded_modules)
