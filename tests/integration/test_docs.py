import dataclasses
import re
import statistics
from pathlib import Path

import pytest
import scipy.stats

import wsibench
from generate_reference import PAGES
from tests.helpers import ROOT
from tests.llm.mock_endpoint import TOKENS_PER_REQUEST, make_completion, start_endpoint
from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.scorer import score_keys

DOCS = ROOT / "docs"


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.slow
def test_library_examples_run():
    examples = read_code_blocks("library.md", "python")
    assert len(examples) >= 5
    exec("\n".join(examples), {})


@pytest.mark.slow
def test_plugin_tutorial_adds_leaderboard_row(cli, rows):
    source = read_code_blocks("plugins.md", "python")[0]
    assert source == (DOCS / "example" / "bag_of_words.py").read_text()
    Path("bag_of_words.py").write_text(source)
    for line in read_code_blocks("plugins.md", "sh")[0].splitlines():
        cli(*line.replace("'", "").split()[1:])
    assert "bag_of_words k=2" in rows()


def test_plugin_reference_examples_run(empty_cache):
    namespace = {"wsibench": wsibench, "dataclass": dataclasses.dataclass, "statistics": statistics, "scipy": scipy}
    exec("\n".join(read_code_blocks("plugins.md", "python")[1:]), namespace)
    wsibench.check(namespace["ByLength"]())
    wsibench.check(namespace["ByPosition"](clustering="kmeans", k=2))
    with start_endpoint() as endpoint:
        endpoint.respond = lambda body: make_completion('{"synonym": "shore"}')
        inducer = namespace["BySynonym"](base_url=endpoint.url, model="mock", key_variable="NO_KEY")
        record = wsibench.run(inducer, wsibench.load_dataset("demo", only=["bank.n"])).record
    assert record.plan.supervision == "llm" and record.result.tokens >= len(endpoint.bodies) * TOKENS_PER_REQUEST > 0
    key = {f"w{size}": {str(n): {str(n % size): 1.0} for n in range(9)} for size in (1, 2, 3)}
    scores = score_keys(key, key, ["polysemy"], catalog=MetricCatalog([namespace["polysemy"]]))
    assert scores.metrics == pytest.approx({"polysemy": 1})


@pytest.mark.slow
def test_example_of_own_vectors_adds_leaderboard_row(cli, rows):
    export_command, run_command = read_code_blocks("embedding.md", "sh")[1:3]
    cli(*export_command.split()[1:])
    exec(read_code_blocks("embedding.md", "python")[0], {})
    cli(*run_command.split()[1:])
    assert rows()["embedding vectors=vectors.npz"]["metrics"]["entropy_reduction_adjusted"] > 0.5


@pytest.mark.slow
def test_semeval2027_tutorial_prints_its_table(cli, mirror):
    exec(read_code_blocks("semeval2027.md", "python")[0], {})
    for command in "".join(read_code_blocks("semeval2027.md", "sh")[1:]).splitlines():
        output = cli(*command.split()[1:]).out
    assert output == read_code_blocks("semeval2027.md", "text")[0]


def test_example_table_loads_as_dataset():
    Path("uses.csv").write_text(read_code_blocks("data.md", "csv")[0])
    assert wsibench.load_dataset("file", path="uses.csv").gold == {"bank.n": {"1": {"river": 1}, "2": {"money": 1}}}


@pytest.mark.parametrize("file_name", PAGES)
def test_reference_page_matches_source(file_name):
    assert (DOCS / file_name).read_text() == PAGES[file_name](), "run `make reference`"


def test_relative_link_targets_exist():
    for page in [ROOT / "README.md", ROOT / "leaderboards" / "README.md", ROOT / "CONTRIBUTING.md", *DOCS.glob("*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
