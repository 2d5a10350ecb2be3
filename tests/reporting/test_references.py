import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.helpers import ROOT, write_file, write_plugin
from wsibench.cache.download import DATA_DIRECTORY
from wsibench.datasets.named import NAMED_DATASETS
from wsibench.errors import InputError
from wsibench.leaderboards.boards import load_boards
from wsibench.metrics.catalog import MetricCatalog
from wsibench.registry.bibliographies import read_bibliography
from wsibench.registry.loading import load_registry
from wsibench.reporting.references import render_bibliography
from wsibench.store.repository import Store
from wsibench.version import VERSION

PLUGIN_BIBLIOGRAPHY = """\
% inducer mine: own-2020 schutze-1998-automatic
@string{place = "A Journal"}
@article{own-2020,
  author = {{The Authors}}, title = {{A} Title}, journal = place, year = 2020
}
@misc{unused, title = {Another}}
"""


def render_references(store="results", dataset=None, plugins=(), metrics=None):
    return render_bibliography(load_boards(Store(store), dataset), load_registry(plugins), metrics)


def parse_entry_comments(text):
    """Return the comments above each entry, by its key."""
    return {key: comments for comments, key in re.findall(r"((?:%.*\n)+)@\w+\{(.*),", text)}


def read_builtin_bibliographies():
    return [read_bibliography(path) for path in [DATA_DIRECTORY / "references.bib", *load_registry().bibliographies]]


def test_bibliography_of_published_board_cites_only_its_components():
    text = render_references(ROOT / "leaderboards" / "results", "semeval2013")
    cited = parse_entry_comments(text)
    for key, purpose in {
        "jurgens-klapaftis-2013-semeval": "the dataset semeval2013",
        "kumar-vassilvitskii-2010-generalized": "the score weighted_tau",
        "neill-2002-fully": "the system sigil",
        "hope-keller-2013-uos": "the entrant UoS wn",
        "ansell-etal-2021-polylm": "the quoted results of PolyLM",
        "liu-etal-2019-roberta": "the model roberta-large",
    }.items():
        assert purpose in cited[key]
    assert len(cited) == text.count("@")
    assert not {"pedersen-2010-duluth", "loureiro-etal-2021-analysis"} & cited.keys()
    assert "No reference is known for the corpus enwiki40m (credit: Wikipedia contributors)" in text
    assert "No reference is known for the entrant Sapienza 1 " in text


def test_builtin_bibliographies_cover_datasets_and_scores_without_duplicates():
    files = read_builtin_bibliographies()
    cited = {key for file in files for _, _, keys in file.citations for key in keys}
    assert sorted(key for file in files for key in file.entries) == sorted(cited)
    assert [source.name for source in NAMED_DATASETS if not files[0].get_citation_keys("dataset", source.name)] == []
    evaluative_scores = [name for name, score in MetricCatalog().base_scores.items() if not score.descriptive]
    assert [name for name in evaluative_scores if not files[0].get_citation_keys("score", name)] == [
        "accuracy_one_to_one"
    ]


@pytest.mark.slow
def test_plugin_bibliography_adds_references_without_invalidating_results(cli):
    run_arguments = "inducer=mine", write_plugin("return range(n)")
    assert "running mine" in cli(*run_arguments).err
    write_file("later/mine.py", Path("mine.py").read_text())
    write_file("later/mine.bib", PLUGIN_BIBLIOGRAPHY)
    assert "No reference is known for the system mine." in render_references(plugins=["mine.py"])
    text = render_references(plugins=["later/mine.py"], metrics=["ari"])
    assert {"own-2020", "schutze-1998-automatic", "hubert-arabie-1985-comparing"} <= parse_entry_comments(text).keys()
    assert "@string{place" in text and "unused" not in text
    write_file("mine.bib", PLUGIN_BIBLIOGRAPHY)
    assert "running mine" not in cli(*run_arguments).err


def test_read_bibliography_with_unclosed_entry_reports_key():
    with pytest.raises(InputError, match=r"broken\.bib: the braces of the entry 'open'"):
        read_bibliography(write_file("broken.bib", "@misc{open, title = {A}\n"))


@pytest.mark.skipif(not (shutil.which("bibtex") and shutil.which("pdflatex")), reason="needs bibtex and pdflatex")
def test_bibliography_entries_compile_with_bibtex_and_latex(cli):
    write_file("mine.bib", PLUGIN_BIBLIOGRAPHY)
    write_file("gold.key", "bank.n 1 a\nbank.n 2 b\n")
    write_file("in/team@misc{x.key", "bank.n 1 a\nbank.n 2 b\n")
    cli("score", "gold.key", "in", "--store", "results")
    cli("inducer=mine", write_plugin("return range(n)"))
    text = render_references(plugins=["mine.py"])
    assert "the entrant team(at)misc{x" in text
    uncited_entries = [
        entry for file in read_builtin_bibliographies() for entry in file.entries.values() if entry not in text
    ]
    write_file("refs.bib", "\n".join([text, *uncited_entries]))
    body = r"\nocite{*}\bibliographystyle{plain}\bibliography{refs}"
    write_file("paper.tex", rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    for command in (["pdflatex", "-halt-on-error"], ["bibtex"], ["pdflatex", "-halt-on-error"]):
        subprocess.run([*command, "paper"], check=True, capture_output=True, stdin=subprocess.DEVNULL)
    assert "Warning" not in Path("paper.blg").read_text()
    assert Path("paper.bbl").read_text().count(r"\bibitem") == len(parse_entry_comments(text)) + len(uncited_entries)


def test_citation_file_version_matches_package():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == VERSION
