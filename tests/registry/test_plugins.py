import hashlib
import http.server
import re
import threading
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

import wsibench
from tests.helpers import ROOT, write_file, write_plugin
from wsibench.registry.loading import load_registry
from wsibench.registry.options import get_declared_options, get_option_descriptions
from wsibench.registry.registry import BASE_CLASSES


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "coverage", "labels"),
    [
        ("return np.arange(n) % 2 - 1", 0.5, 1),
        ("return [np.int8(1), 'a/b c'] * (n // 2)", 1, 1),
        ("return np.ones((n, 3), np.float32)", 1, 3),
        ("return [{0: 0.7, 'x': 0.3}] * n", 1, 2),
        ("import scipy.sparse; return scipy.sparse.eye(n).tocsr()", 1, 1),
    ],
)
def test_inducer_predictions_are_accepted_in_each_supported_type(cli, rows, body, coverage, labels):
    cli("inducer=mine", write_plugin(body))
    metrics = rows()["mine"]["metrics"]
    assert (metrics["coverage"], metrics["labels_per_instance"]) == (coverage, labels)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "index"),
    [
        ("return [float('nan') if i == 2 else 0 for i in range(n)]", 2),
        ("return np.array([[1, np.inf if i == 7 else 0] for i in range(n)])", 7),
        ("return [0] * 3", 3),
    ],
)
def test_invalid_prediction_error_names_plugin_word_and_instance(cli, rows, body, index):
    plugin_override = write_plugin(f"Path('text').write_text(word.contexts[{index}].text); {body}")
    error = cli("-m", "inducer=mine,random", plugin_override, status=1).err
    instances = wsibench.load_dataset("demo").words["bank.n"].values()
    (instance,) = (repr(instance.id) for instance in instances if instance.text == Path("text").read_text())
    assert (
        all(substring in error for substring in ("mine", "bank.n", f"instance {instance}")) and "Traceback" not in error
    )
    assert rows()["random"]["status"] == "ok"


def test_run_with_single_cluster_reports_cause(cli):
    assert "every instance was assigned to one cluster, since k is 1" in cli("inducer=schutze", "inducer.k=1").err


def test_gold_labels_are_unreachable_from_inducer_input():
    import gc

    dataset, reachable_objects = wsibench.Dataset(), []
    for index in range(4):
        dataset.add("w", f"text {index} w", f"secret{index % 2}")

    @dataclass
    class SpyInducer(wsibench.Inducer):
        def induce(self, word):
            frontier = [word]
            for _ in range(8):
                frontier = [referent for referent in gc.get_referents(*frontier) if not callable(referent)]
                reachable_objects.extend(referent for referent in frontier if isinstance(referent, str | dict))
            return [0] * 4

    wsibench.run(SpyInducer(), dataset)
    assert "text 3 w" in reachable_objects and "secret" not in repr(reachable_objects)


@pytest.mark.slow
def test_plugin_file_edit_invalidates_stored_results(cli, rows):
    for body, clusters in [("return [0] * n", 1), ("return range(n)", 48), ("return [0] * n", 1)]:
        cli("inducer=mine", write_plugin(body))
        assert [row["metrics"]["clusters"] for label, row in rows().items() if "mine" in label] == [clusters]


def test_plugin_appears_in_list_and_help(cli):
    plugin_override = write_plugin("return [0] * n")
    assert "mine" in cli("list", plugin_override).out and "mine" in cli("--help", plugin_override).out
    assert "inducer.k" in cli("list", "mine", plugin_override).out
    assert "4,664" in cli("list").out


def test_plugin_options_are_parsed_by_declared_type(cli, rows):
    fields = (
        "k: int | None = None\n    sizes: tuple[int, ...] = (1, 2)\n    file: Path = Path('a')\n    f: object = max"
    )
    plugin_override = write_plugin("return [self.f(self.sizes) + (self.k or 0)] * n", fields=fields)
    write_file("a", "")
    cli("inducer=mine", plugin_override, "inducer.sizes=[3,4]", "inducer.k=1")
    assert wsibench.read_key(rows()["mine k=1 sizes=[3,4]"]["answers"][0])["bank.n"]["1"] == {"5": 1}


def test_plugin_with_import_error_is_reported_and_skipped(cli):
    error = cli("inducer=random", f"plugins=[{write_file('broken.py', 'import absent_module')}]").err
    assert "broken.py" in error and "absent_module" in error


def test_duplicate_name_error_names_both_plugins(cli):
    error = cli("list", write_plugin("pass", name="sigil"), status=2).err
    assert "wsibench_sigil" in error and "mine.py" in error


def test_plugin_registers_dataset_corpus_conversion_and_metric(cli, rows):
    write_file(
        "more.py",
        """
from dataclasses import dataclass
import wsibench

@dataclass
class Tiny(wsibench.DatasetSource):
    size: int = 4
    def load(self):
        dataset = wsibench.Dataset("tiny")
        for n in range(self.size):
            dataset.add("bank.n", ["river bank", "money bank"][n % 2], str(n % 2))
        return dataset

@dataclass
class Notes(wsibench.CorpusSource):
    def load(self, language):
        return wsibench.Corpus.from_texts(["river bank mud", "money bank loan"], language, "notes")

@dataclass
class Same(wsibench.Conversion):
    def convert(self, weights):
        return {"same": 1}

@wsibench.hookimpl
def wsibench_register(registry):
    registry.dataset("tiny", Tiny)
    registry.corpus("notes", Notes)
    registry.conversion("same", Same)
    registry.score("size", lambda gold, system: len(gold))
""",
    )
    cli("plugins=[more.py]", "dataset=tiny", "dataset.size=6", "corpus=notes", "convert=same")
    metrics = rows("--rank-by", "size")["sigil convert=same corpus=notes"]["metrics"]
    assert (metrics["size"], metrics["clusters"]) == (6, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["sigil", "sigil_plus", "schutze", "schutze_chi2", "aiku", "aiku_plain", "one_cluster", "singletons", "random"],
)
def test_builtin_inducer_passes_conformance_check(cli, name):
    if name.startswith("aiku") and not find_spec("kenlm"):
        pytest.skip("needs KenLM")
    assert "FAIL" not in cli("check", name).out


@pytest.mark.parametrize(
    ("body", "test"),
    [
        ("return [-1] * n", "predicts every instance"),
        ("return np.random.random((n, 2))", "is deterministic"),
        ("return [1 // (n - 1)] * n", "accepts one instance"),
        ("return [c.text[0] for c in word.contexts]", "accepts an empty context"),
    ],
)
def test_check_reports_nonconforming_inducer(cli, body, test):
    assert f"FAIL  {test}" in cli("check", "mine", write_plugin(body), status=1).out
    with pytest.raises(AssertionError, match=test):
        wsibench.check(wsibench.load_inducer("mine", plugins=["mine.py"]))


@pytest.mark.slow
def test_senses_command_shows_gold_only_with_dataset(cli):
    dataset_output = cli("senses", "bank.n", "inducer=sigil", "inducer.k=2").out
    assert "[bank]" in dataset_output and "Gold" in dataset_output and "model-labelled" in dataset_output
    corpus_output = cli(
        "senses", "water", "inducer=mine", write_plugin("return np.arange(n) % 2"), "corpus=demo", "--contexts=40"
    ).out
    assert "Sense 0 (50%, unstable): " in corpus_output and "[water]" in corpus_output and "Gold" not in corpus_output
    assert "does not occur" in cli("senses", "quoll.n", "corpus=demo", status=2).err


@pytest.mark.parametrize("name", ["sigil", "sigil_plus", "schutze", "mine"])
def test_fitted_word_labels_new_sentences(name):
    write_plugin("return [int(bool({'river', 'muddy', 'canal'} & set(word.neighbours(c)))) for c in word.contexts]")
    inducer = wsibench.load_inducer(name, k=2, plugins=["mine.py"])
    fitted_word = wsibench.learn("bank.n", inducer, wsibench.load_corpus("demo"))
    canal, river, loan = fitted_word.label(
        ["We approached the canal bank", "a muddy river bank", "The bank raised interest rates on loans"]
    )
    assert canal == river != loan


def test_sense_examples_exclude_duplicate_sentences(tmp_path):
    (tmp_path / "text.txt").write_text("The bank is muddy.\n" * 5 + "A bank lends.\n")
    fitted_word = wsibench.learn("bank.n", "one_cluster", wsibench.load_corpus("file", path=tmp_path / "text.txt"))
    texts = [fitted_word.contexts[id].text for id in fitted_word.senses[0].examples]
    assert len(texts) == len(set(texts)) == 2


def test_fallback_predictor_is_consistent_and_order_independent():
    inducer = wsibench.load_inducer("bag_of_words", k=4, plugins=[ROOT / "docs" / "example" / "bag_of_words.py"])
    fitted_bank = wsibench.learn("bank.n", inducer, wsibench.load_corpus("demo"), contexts=120)
    for sense in fitted_bank.senses:
        assert fitted_bank.label([fitted_bank.contexts[id].text for id in sense.examples]) == [sense.label] * len(
            sense.examples
        )
    new_sentences = [
        "a muddy river bank",
        "The bank raised interest rates",
        "bank",
        "The bank lends to the canal company",
    ]
    assert (
        fitted_bank.label(new_sentences)
        == [fitted_bank.label([sentence])[0] for sentence in new_sentences]
        == fitted_bank.label(new_sentences[::-1])[::-1]
    )


def test_list_command_describes_plugin_options(cli):
    plugin_override = write_plugin(
        "return [0] * n", fields='k: int = 2\n    """The number of senses."""\n    other: int = 1'
    )
    assert re.search(r"inducer.k +2 +int +The number of senses\.", cli("list", "mine", plugin_override).out)


@pytest.mark.slow
def test_builtin_options_all_have_descriptions():
    registry = load_registry()
    entries = [entry.value for kind in BASE_CLASSES for entry in registry.entries[kind].values()]
    assert [
        (cls, name) for cls in entries for name in get_declared_options(cls) if name not in get_option_descriptions(cls)
    ] == []


METRICS_PLUGIN_SOURCE = """
import numpy as np
import wsibench
from scipy.stats import spearmanr

def count(side):
    return lambda word: len(getattr(word, side).labels)

def errors(word):
    return np.mean(word.gold.hard_labels != word.system.hard_labels), word.gold.size

@wsibench.hookimpl
def wsibench_register(registry):
    registry.score("sometimes", lambda gold, system: None if len(gold) < 10 else 0.25)
    parts = [wsibench.Part("errors", errors)]
    registry.score(wsibench.Score("errors", "Err", "Wrong labels.", parts, lower_is_better=True))
    parts = [wsibench.Part("senses_in_gold", count("gold")), wsibench.Part("senses_found", count("system"))]
    rho = wsibench.AcrossWords(lambda a, b: spearmanr(a, b).statistic if np.ptp(a) * np.ptp(b) else np.nan)
    registry.score(wsibench.Score("polysemy", "Rho", "Correlation of the numbers of senses.", parts, rho))
"""


@pytest.mark.slow
def test_plugin_metric_supports_ranking_chance_and_intervals(cli, rows):
    write_file("scores.py", METRICS_PLUGIN_SOURCE)
    lines = (f"w{w},{n % w} w{w},{n % w}\n" for w in range(2, 9) for n in range(3 * w))
    write_file("uses.csv", "word,context,sense\n" + "".join(lines))
    write_plugin("return [c.text[0] for c in word.contexts]")
    cli("plugins=[mine.py,scores.py]", "inducer=mine", "dataset=file", "dataset.path=uses.csv", "chance=[errors]")

    rows_by_errors = rows("--rank-by", "errors")
    metrics = rows_by_errors["mine"]["metrics"]
    assert (
        rows_by_errors["mine"]["rank"] == 1 and "Lower Err is better" in cli("leaderboard", "--metrics", "errors").out
    )
    assert (metrics["sometimes"], metrics["errors"], metrics["errors_adjusted"]) == (0.25, 0, 1)
    assert metrics["errors_chance"] == pytest.approx(1 - 21 / 105, abs=0.01)
    assert metrics["polysemy"] == pytest.approx(1)
    assert rows("--rank-by", "polysemy")["mine"]["interval"] is None
    assert rows("--rank-by", "polysemy", "--plugins", "scores.py")["mine"]["interval"] == pytest.approx([1, 1])
    assert "Wrong labels. Lower is better." in cli("list", "errors", "plugins=[scores.py]").out


def test_dataset_plugin_uses_toolkit_reader_and_download(cli, rows):
    data_path = write_file(
        "source.csv", "word,context,sense\nbank.n,river bank,a\nbank.n,money bank,b\nmill.n,a mill,a\n"
    )
    checksum = hashlib.sha256(data_path.read_bytes()).hexdigest()
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = f"""
from dataclasses import dataclass
import wsibench
from wsibench.toolkit import download_file, read_dataset

@dataclass
class Ours(wsibench.DatasetSource):
    def load(self):
        dataset = read_dataset(download_file("http://127.0.0.1:{server.server_port}/source.csv", "{checksum}"))
        dataset.name = "ours"
        return dataset

@wsibench.hookimpl
def wsibench_register(registry):
    registry.dataset("ours", Ours)
"""
        cli(f"plugins=[{write_file('ours.py', source)}]", "inducer=singletons", "dataset=ours", "dataset.only=[bank.n]")
        server.shutdown()
    assert (rows()["singletons"]["dataset"], rows()["singletons"]["metrics"]["clusters"]) == ("ours", 2)
