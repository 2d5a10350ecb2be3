"""A stored result is reused only if its plugin declares it cacheable and its declared inputs are unchanged."""

import os
import shutil
import subprocess
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import wsibench
from tests.helpers import ROOT, run_subprocess, write_file, write_plugin
from wsibench.cache.source_hash import PACKAGE_ROOT
from wsibench.cache.source_parser import parse_source
from wsibench.evaluation.identity import Identity
from wsibench.registry.loading import load_registry
from wsibench.store.repository import Store

DATASET_OVERRIDES = "dataset=file", "dataset.path=uses.csv"


@pytest.fixture(autouse=True)
def small_dataset(isolate_test):
    write_file("uses.csv", "word,context,sense\n" + "".join(f"w,w {n},s{n % 2}\n" for n in range(12)))


@pytest.fixture
def run_sweep(rows):
    """Return a function that runs `mine` in a subprocess and returns (run reasons, cluster count, seeds)."""

    def run_sweep_subprocess(*arguments, python_path=()):
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        environment["PYTHONPATH"] = os.pathsep.join([*python_path, *filter(None, [os.environ.get("PYTHONPATH")])])
        result = run_subprocess("-m", "inducer=mine", *DATASET_OVERRIDES, *arguments, env=environment)
        assert result.status == 0, result.err
        row = rows()["mine"]
        return get_reasons(result), row["metrics"]["clusters"], row["seeds"]

    return run_sweep_subprocess


def get_reasons(result):
    return [line.partition(": ")[2] for line in result.err.splitlines() if line.startswith("running")]


def run_stored(inducer, **options):
    return wsibench.run(inducer, wsibench.load_dataset("file", path="uses.csv"), store="results", **options)


def prepend_source(text):
    write_file("mine.py", text + Path("mine.py").read_text())


def write_parquet(value):
    pyarrow.parquet.write_table(pyarrow.table({"k": [value]}), "k.parquet")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "set_input"),
    [
        ("__import__('pyarrow.parquet').parquet.read_table('k.parquet')['k'][0].as_py()", write_parquet),
        ("int(os.environ['CLUSTER_' + 'COUNT'])", lambda value: os.environ.update(CLUSTER_COUNT=str(value))),
        ("int(os.popen('cat k.txt').read())", lambda value: write_file("k.txt", str(value))),
    ],
)
def test_uncacheable_inducer_undeclared_input_gives_new_result(cli, rows, monkeypatch, expression, set_input):
    monkeypatch.setenv("CLUSTER_COUNT", "1")
    plugin_override = write_plugin(f"return np.arange(n) % ({expression})", cacheable=False)
    for cluster_count in (2, 2, 3):
        set_input(cluster_count)
        assert get_reasons(cli("inducer=mine", *DATASET_OVERRIDES, plugin_override)) == [
            "the inducer does not set cacheable"
        ]
        assert rows()["mine"]["metrics"]["clusters"] == cluster_count


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_uncacheable_inducer_averages_only_seeds_of_one_command(run_sweep, launcher):
    plugin_override = write_plugin("return np.arange(n) % 2", cacheable=False)
    assert run_sweep(plugin_override, "seed=0,1", f"hydra/launcher={launcher}")[2] == [0, 1]
    assert run_sweep(plugin_override, "seed=2,3")[2] == [2, 3]


@dataclass
class Counting(wsibench.Inducer):
    cacheable = True

    def induce(self, word):
        with Path("calls").open("a") as calls:
            calls.write(".")
        return word.rng().integers(3, size=len(word.contexts))


@dataclass
class CountingSubclass(Counting):
    pass


@pytest.mark.slow
def test_run_with_several_seeds_equals_separate_runs(rows):
    runs = run_stored(CountingSubclass(), seed=range(3))
    assert rows()["CountingSubclass"]["seeds"] == rows()["random"]["seeds"] == [0, 1, 2]
    assert [run.answers for run in runs] == [run_stored(Counting(), seed=seed).answers for seed in range(3)]
    assert rows()["Counting"]["seeds"] == [0, 1, 2]
    with pytest.raises(wsibench.InputError, match="at least one"):
        run_stored(Counting(), seed=[])


@pytest.mark.parametrize(("inducer", "expected_calls"), [(Counting(), "."), (CountingSubclass(), "..")])
def test_cacheable_is_not_inherited(inducer, expected_calls):
    run_stored(inducer)
    run_stored(inducer)
    assert Path("calls").read_text() == expected_calls


def test_builtin_components_are_cacheable():
    registry = load_registry()
    entries = [*registry.entries["inducer"].values(), *registry.entries["convert"].values()]
    builtin_entries = [entry for entry in entries if entry.provider.is_builtin and entry.name != "default"]
    assert [entry.name for entry in builtin_entries if not vars(entry.value).get("cacheable")] == []


def test_class_without_source_file_is_not_reused(monkeypatch):
    notebook = types.ModuleType("notebook")
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    write_plugin("return np.arange(n) % SIZE")
    exec(Path("mine.py").read_text(), vars(notebook))
    for notebook.SIZE in (2, 3):
        assert run_stored(notebook.Mine()).metrics["clusters"] == notebook.SIZE


@dataclass
class WithFunction(wsibench.Inducer):
    function: Callable = len

    cacheable = True

    def induce(self, word):
        return [index % self.function(word.contexts) for index in range(len(word.contexts))]


def test_option_that_is_an_object_is_not_reused():
    for cluster_count in (2, 3):
        inducer = WithFunction(lambda contexts, count=cluster_count: count)
        assert run_stored(inducer).metrics["clusters"] == cluster_count
    assert not run_stored(WithFunction()).record.plan.uncacheable_reason


@pytest.mark.slow
@pytest.mark.parametrize("statement", ["import helper", "lazy import helper", ""])
def test_edited_sibling_module_invalidates_result(run_sweep, statement):
    plugin_override = write_plugin(f"{'' if statement else 'import helper; '}return np.arange(n) % helper.get_size()")
    prepend_source(statement)
    write_file("helper.py", "def get_size():\n    from deeper import SIZE\n    return SIZE\n")
    write_file("deeper.py", "SIZE = 2\n")
    assert run_sweep(plugin_override, "seed=0,1") == (["no stored result"] * 2, 2, [0, 1])
    write_file("deeper.py", '"""A docstring."""\n\nSIZE = 2  # and a comment\n')
    assert run_sweep(plugin_override, "seed=0,1") == ([], 2, [0, 1])
    write_file("deeper.py", "SIZE = 3\n")
    assert run_sweep(plugin_override, "seed=1,2") == (
        ["the inducer's source code changed", "no stored result"],
        3,
        [1, 2],
    )


@pytest.mark.slow
def test_module_edited_after_import_is_not_stored_as_new_version(run_sweep):
    write_plugin("return np.arange(n) % 2")
    script = f"""
import pathlib, time, mine, wsibench
time.sleep(0.02)
pathlib.Path("mine.py").write_text({Path("mine.py").read_text().replace("% 2", "% 3")!r})
run = wsibench.run(mine.Mine(), wsibench.load_dataset("file", path="uses.csv"), store="results")
print(run.record.plan.uncacheable_reason)
"""
    output = subprocess.check_output([sys.executable, "-B", "-c", script], text=True)
    assert output == "mine.py was edited after this process imported it\n"
    assert run_sweep("plugins=[mine.py]")[1] == 3


@pytest.mark.slow
def test_upgraded_library_is_reported_as_rerun_reason(run_sweep, rows):
    def install_library(version):
        write_file("site/lib/__init__.py", f"SIZE = {version}")
        write_file("site/some_lib.dist-info/METADATA", f"Name: some-lib\nVersion: {version}.0\n")
        write_file("site/some_lib.dist-info/RECORD", "lib/__init__.py,,\n")

    plugin_override = write_plugin("import lib; return np.arange(n) % lib.SIZE")
    install_library(2)
    assert run_sweep(plugin_override, python_path=["site"]) == (["no stored result"], 2, [0])
    assert run_sweep(plugin_override, python_path=["site"]) == ([], 2, [0])
    install_library(3)
    assert run_sweep(plugin_override, python_path=["site"]) == (["some-lib 2.0 -> 3.0"], 3, [0])
    assert {"python", "numpy", "scikit-learn"} <= rows()["mine"]["versions"].keys()


@pytest.mark.slow
def test_declared_version_invalidates_result(cli, rows):
    fields = "def versions(self, language): return {'model': Path('commit').read_text()}"
    command = "inducer=mine", *DATASET_OVERRIDES, write_plugin("return [0, 1] * (n // 2)", fields=fields)
    for commit, expected in [("abc", ["no stored result"]), ("abc", []), ("def", ["model abc -> def"])]:
        write_file("commit", commit)
        assert get_reasons(cli(*command)) == expected
        assert rows()["mine"]["versions"]["model"] == commit


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda: Path("model/a.txt").rename("model/b.txt"),
        lambda: write_file("model/a.txt", "edited"),
        lambda: write_file("model/.hidden", ""),
        lambda: write_file("linked/c.txt", "edited"),
    ],
)
def test_path_option_is_hashed_by_names_and_contents(cli, change):
    write_file("model/a.txt", "a")
    Path("model/link").symlink_to(write_file("linked/c.txt", "c").parent.absolute())
    Path("model/loop").symlink_to(Path("model").absolute())
    command = (
        "inducer=mine",
        *DATASET_OVERRIDES,
        write_plugin("return np.arange(n) % 2", fields="model: Path = Path('model')"),
    )
    cli(*command)
    assert get_reasons(cli(*command)) == []
    change()
    assert get_reasons(cli(*command)) == ["inducer.model changed"]


@pytest.mark.slow
def test_text_option_that_is_a_separator_is_not_a_path(cli, rows):
    plugin_override = write_plugin("return [0, 1] * (n // 2)", fields=r"sep: str = '-'; pattern: str = r'\w+\s+'")
    for run_count in (1, 0):
        assert len(get_reasons(cli("inducer=mine", *DATASET_OVERRIDES, plugin_override, "inducer.sep=/"))) == run_count
    assert rows()["mine sep=/"]["params"] == {"sep": "/", "pattern": r"\w+\s+"}


@pytest.mark.slow
def test_copied_project_reuses_keys_and_hashes_copied_inputs(run_sweep, rows, monkeypatch, tmp_path):
    monkeypatch.chdir(write_file("first/uses.csv", Path("uses.csv").read_text()).parent)
    write_file("size.txt", "2")
    plugin_override = write_plugin(
        "return np.arange(n) % int(self.file.read_text())", fields="file: Path = Path('size.txt')"
    )
    run_sweep(plugin_override)
    shutil.copytree(tmp_path / "first", tmp_path / "nested" / "second")
    monkeypatch.chdir(tmp_path / "nested" / "second")
    record_paths = [record.path for record in Store("results").list_records()]
    assert run_sweep(plugin_override) == ([], 2, [0])
    assert [record.path for record in Store("results").list_records()] == record_paths
    write_file("size.txt", "3")
    assert run_sweep(plugin_override) == (["inducer.file changed"], 3, [0])
    assert [label for label in rows() if "mine" in label] == ["mine"]


@pytest.mark.slow
def test_second_checkout_with_reworded_messages_reuses_results():
    command = "-m", "inducer=sigil,schutze", "store=results"
    assert run_subprocess(*command).status == 0
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(PACKAGE_ROOT, "checkout/wsibench", ignore=ignore)
    shutil.copytree(ROOT / "conf", "checkout/wsibench/conf", ignore=ignore)
    shutil.copytree(ROOT / "plugins", "checkout", ignore=ignore, dirs_exist_ok=True)
    environment = os.environ | {"PYTHONPATH": str(Path("checkout").absolute())}

    def replace_text(file, old, new):
        source = Path("checkout", file).read_text()
        assert old in source
        write_file(Path("checkout", file), source.replace(old, new))

    replace_text("wsibench/corpus/corpus.py", "contains no text", "is empty")
    replace_text("wsibench/inducers/execution.py", "was assigned to one cluster", "is in one cluster")
    replace_text("wsibench_sigil/sigil.py", "must be above 0", "must be positive")
    assert get_reasons(run_subprocess(*command, env=environment)) == []
    replace_text("wsibench/inducers/lexicon.py", "CONTEXT_WIDTH = 50", "CONTEXT_WIDTH = 51")
    assert get_reasons(run_subprocess(*command, env=environment))[0] == "wsibench's source code changed"


@pytest.mark.parametrize(
    ("template", "is_ignored"),
    [
        ("raise ValueError(f'{x} TEXT')", True),
        ("require(x > 0, 'TEXT')", True),
        ("log.warning('TEXT %s', x)", True),
        ("assert x, 'TEXT'", True),
        ("def f():\n    'TEXT'\n    return 1  # TEXT", True),
        ("prompt = 'TEXT'", False),
        ("require(x == 'TEXT', 'message')", False),
        ("log.info('%s', train('TEXT'))", False),
        ("model.load('TEXT')", False),
        ("label = model.info('TEXT')", False),
    ],
)
def test_source_hash_ignores_only_messages_and_comments(template, is_ignored):
    first_hash, second_hash = (parse_source(template.replace("TEXT", text).encode()).hash for text in ("a", "b"))
    assert (first_hash == second_hash) == is_ignored


def test_package_hash_covers_only_code_that_affects_predictions():
    identity = Identity("inducer", wsibench.load_inducer("sigil"), load_registry(), Path.cwd())
    files = {f.relative_to(PACKAGE_ROOT).as_posix() for f in identity.source.files if f.is_relative_to(PACKAGE_ROOT)}
    expected = {"inducers/opaque_ids.py", "compute/arrays.py", "inducers/lexicon.py", "text/target.py"}
    assert expected <= files
    assert not [name for name in files if name.startswith(("leaderboards", "reporting", "cli", "store"))]


COMPONENTS_TEMPLATE = """
from dataclasses import dataclass
from pathlib import Path
import wsibench

@dataclass
class Fewer(wsibench.Conversion):
    cacheable = {cacheable}

    def convert(self, weights):
        return {{str(int(label) % int(Path("size").read_text())): 1 for label in weights}}

@wsibench.hookimpl
def wsibench_register(registry):
    registry.conversion("fewer", Fewer)
    registry.score("mine", lambda gold, system: int(Path("value").read_text()), cacheable={cacheable})
"""


@pytest.mark.slow
@pytest.mark.parametrize("cacheable", [False, True])
def test_conversion_and_score_are_reused_only_if_cacheable(cli, rows, cacheable):
    plugin_override = f"plugins=[{write_file('more.py', COMPONENTS_TEMPLATE.format(cacheable=cacheable))}]"
    for size, value in [(2, 5), (3, 7)]:
        write_file("size", str(size))
        write_file("value", str(value))
        result = cli("inducer=sigil", "corpus=self", "convert=fewer", *DATASET_OVERRIDES, plugin_override)
        cli("inducer=singletons", "convert=fewer", *DATASET_OVERRIDES, plugin_override)
    assert get_reasons(result) == []
    metrics = rows()["singletons convert=fewer"]["metrics"]
    actual = metrics["clusters"], metrics["mine"], rows()["random"]["metrics"]["mine"]
    assert actual == ((2, 5, 5) if cacheable else (3, 7, 7))


def test_edited_metric_is_not_mixed_with_previous_version(cli, rows):
    def write_metric_plugin(value):
        hook = f"def wsibench_register(registry):\n    registry.score('mine', lambda gold, system: {value})"
        return f"plugins=[{write_file('score.py', f'import wsibench\n@wsibench.hookimpl\n{hook}')}]"

    cli("inducer=random", "inducer.k=2", *DATASET_OVERRIDES, write_metric_plugin(1))
    cli("inducer=random", *DATASET_OVERRIDES, write_metric_plugin(2))
    assert rows()["random"]["metrics"]["mine"] == 2 and "mine" not in rows()["random k=2"]["metrics"]
    cli("rescore", *DATASET_OVERRIDES, write_metric_plugin(2))
    assert rows()["random k=2"]["metrics"]["mine"] == 2


def test_cached_step_is_rebuilt_after_code_change(cli, rows):
    for size in (2, 3):
        body = f"""from wsibench.toolkit import cached_arrays
        return cached_arrays("mine", n, lambda: {{"labels": np.arange(n) % {size}}})["labels"]"""
        cli("inducer=mine", *DATASET_OVERRIDES, write_plugin(body))
        assert rows()["mine"]["metrics"]["clusters"] == size
