"""The cache of compiled kernels."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import write_file


def import_kernel():
    spec = importlib.util.spec_from_file_location("module", "module.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.double


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("size", [0, 40])
def test_kernel_with_truncated_cache_file_is_compiled_and_cached_again(monkeypatch, pattern, size):
    monkeypatch.syspath_prepend(".")
    write_file("module.py", "from wsibench.toolkit import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n")
    assert import_kernel()(1) == 2
    (path,) = Path().rglob(pattern)
    path.write_bytes(path.read_bytes()[:size])
    for expected_hits in (0, 1):
        double = import_kernel()
        assert (double(2), double.stats.cache_hits.total()) == (4, expected_hits)


@pytest.mark.slow
def test_precompiled_kernels_are_those_that_demo_calls(empty_cache):
    code = """
import importlib, wsibench
from numba.core.sigutils import normalize_signature
from wsibench.compute.precompilation import list_kernels
for name in ("sigil", "aiku", "schutze"):
    wsibench.run(name, store=None)
for module, name, argument_types in list_kernels():
    signatures = getattr(importlib.import_module(module), name).signatures
    assert normalize_signature(argument_types)[0] in signatures, f"update {name} in kernels.tsv from {signatures}"
"""
    subprocess.run([sys.executable, "-c", code], check=True)
