"""A plugin file can import sibling modules and run its functions in subprocesses."""

from pathlib import Path

import pytest

import wsibench
from tests.helpers import run_subprocess, write_file, write_plugin


def test_sibling_module_is_imported_from_each_plugin_directory():
    for directory, size in [("a", 2), ("b", 3), ("a", 2), ("a", 4)]:
        write_file(f"{directory}/helper.py", f"SIZE = {size}")
        write_plugin("import helper; return np.arange(n) % helper.SIZE", file=f"{directory}/mine.py")
        assert wsibench.run("mine", plugins=[f"{directory}/mine.py"], store="results").metrics["clusters"] == size


def test_sibling_modules_with_same_name_are_rejected(cli):
    for directory in "ab":
        write_file(f"{directory}/helper.py", "")
        write_plugin("import helper", name=directory, file=f"{directory}/mine.py")
    assert "different modules named helper" in cli("list", "plugins=[a/mine.py,b/mine.py]", status=2).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "expression"),
    [
        ("source/mine.py", "joblib.Parallel(2)(map(joblib.delayed(get_label), range(n)))"),
        ("source/random.py", "joblib.Parallel(2)(map(joblib.delayed(get_label), range(n)))"),
        ("source/mine.py", "multiprocessing.get_context('spawn').Pool(2).map(get_label, range(n))"),
    ],
)
def test_plugin_function_runs_in_subprocess(rows, file, expression):
    plugin_override = write_plugin(f"return {expression}", file=file)
    write_file("source/helper.py", "SIZE = 3")
    function_source = "import joblib, multiprocessing, helper\ndef get_label(index):\n    return index % helper.SIZE\n"
    write_file(file, Path(file).read_text() + function_source)
    result = run_subprocess("inducer=mine", plugin_override, "dataset.only=[bank.n]")
    assert result.status == 0, result.err
    assert rows()["mine"]["metrics"]["clusters"] == 3
