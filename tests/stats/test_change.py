"""The significance test and confidence intervals for change between groups use the document as the sampling unit."""

import itertools

import numpy as np
import pytest
from scipy.stats import binomtest, fisher_exact

import wsibench
from tests.helpers import write_file, write_plugin
from wsibench.stats.group_comparison import compare_groups, mark_significant

GROUP_NAMES = [f"group{index}" for index in range(20)]


def compare_documents(documents_by_group):
    """Compare groups that are given as lists of documents, each a list of senses."""
    rows = [
        (sense, group, 1000 * group + index)
        for group, documents in enumerate(documents_by_group)
        for index, document in enumerate(documents)
        for sense in document
    ]
    return compare_groups(*np.array(rows).T, GROUP_NAMES)


def make_independent_documents(table):
    return [[[sense] for sense, count in enumerate(column) for _ in range(count)] for column in np.array(table).T]


@pytest.mark.slow
@pytest.mark.parametrize(
    "groups",
    [
        pytest.param([(8, 30, 0.5), (8, 30, 0.5)], id="few_books"),
        pytest.param([(6, 50, 0.5), (200, 1, 0.5)], id="books_and_snippets"),
        pytest.param([(8, 30, 0.3), (60, 30, 30)], id="pure_and_mixed"),
        pytest.param([(10, 10, 1)] * 5, id="five_groups"),
    ],
)
def test_bursty_documents_without_change_keep_false_discovery_rate(groups):
    """Each group is (document count, median length, Dirichlet concentration of a document's senses)."""
    rng, changes, is_covered = np.random.default_rng(0), [], []

    def draw_document(proportions, length, concentration):
        size = max(1, int(length * rng.lognormal())) if length > 1 else 1
        return rng.choice(3, size, p=rng.dirichlet(concentration * proportions))

    for _ in range(300):
        true_proportions = rng.dirichlet([2, 2, 2])
        documents = [[draw_document(true_proportions, *options) for _ in range(count)] for count, *options in groups]
        proportions, change = compare_documents(documents)
        changes.append(change)
        is_covered += [
            proportions[s]["group0"].low <= true_proportions[s] <= proportions[s]["group0"].high for s in proportions
        ]
    assert np.mean([change.p < 0.05 for change in changes]) < 0.08
    assert np.mean(is_covered) > 0.91
    # Without any change, the false discovery rate is the probability that a study has a discovery.
    studies = list(itertools.batched(changes, 5, strict=True))
    for study in studies:
        mark_significant(study)
    discovery_count = sum(any(change.is_clear for change in study) for study in studies)
    assert binomtest(discovery_count, len(studies), 0.05, alternative="greater").pvalue > 0.01


def test_change_in_many_bursty_documents_is_significant():
    _, change = compare_documents([[[0] * 9] * 18 + [[1] * 9] * 2, [[0] * 9] * 4 + [[1] * 9] * 16])
    assert change.p < 0.002 and change.distance > 2 * change.chance


def test_independent_occurrences_match_fisher_and_wilson():
    table = [[12, 7], [8, 13]]
    proportions, change = compare_documents(make_independent_documents(table))
    assert change.p == pytest.approx(fisher_exact(table).pvalue, abs=0.06)
    proportion = proportions[0]["group0"]
    assert (proportion.low, proportion.high) == pytest.approx(tuple(binomtest(12, 20).proportion_ci(method="wilson")))


def test_chance_distance_decreases_with_sample_size():
    small, large = (compare_documents(make_independent_documents(np.full((3, 3), n)))[1] for n in (3, 300))
    assert small.chance > 5 * large.chance > 0 and small.p == large.p == 1


@pytest.mark.slow
def test_large_change_among_1000_words_is_significant():
    rng, groups = np.random.default_rng(0), np.arange(200) % 20
    senses = [groups % 10, *rng.integers(10, size=(999, 200))]
    changes = [compare_groups(word, groups, np.arange(200), GROUP_NAMES)[1] for word in senses]
    mark_significant(changes)
    assert changes[0].distance == pytest.approx(0.88, abs=0.005)
    assert [index for index, change in enumerate(changes) if change.is_clear] == [0]


def test_group_with_too_few_documents_is_not_tested():
    many_documents = [[0] * 5] * 6, [[1] * 5] * 6
    _, change = compare_documents([many_documents[0], [[1] * 500] * 3])
    assert (change.distance, change.p, change.untested_groups) == (1, None, ("group1",))
    _, change = compare_documents([many_documents[0], [[0, 1]], many_documents[1]])
    assert (change.distance, change.untested_groups) == (1, ("group1",)) and change.p < 0.01


def test_change_from_one_outlier_document_is_not_significant_in_corpus_or_export(cli):
    for period, book in itertools.product(["1850", "1900"], range(8)):
        topic, count = ("village", 150) if (period, book) == ("1900", 0) else ("tower", 20)
        write_file(f"books/{period}/{book}.txt", f"The {topic} castle. {'More text follows here. ' * 30}\n" * count)
    plugin_override = write_plugin("return ['village' if 'village' in c.text else 'tower' for c in word.contexts]")
    inducer = wsibench.load_inducer("mine", plugins=["mine.py"])
    corpus = wsibench.load_corpus("file", path="books", group="folder")
    reports = [wsibench.learn_words(["castle.n"], inducer, corpus, output="uses.csv", seeds=1)]
    reports.append(wsibench.learn_words(["castle.n"], inducer, wsibench.load_dataset("file", path="uses.csv"), seeds=1))
    for word in (report.words["castle.n"] for report in reports):
        proportion = next(sense for sense in word.senses if sense.label == "village").by_group["1900"]
        assert word.change.p > 0.3 and not word.change.is_clear
        assert proportion.share == pytest.approx(0.52, abs=0.005) and proportion.low < 0.1 and proportion.high > 0.9

    result = cli(
        "senses",
        "castle.n",
        "inducer=mine",
        plugin_override,
        "corpus=file",
        "corpus.path=books/*/0.txt",
        "corpus.group=folder",
    )
    assert "too few documents" in result.out and "p =" not in result.out
