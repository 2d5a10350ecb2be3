import tracemalloc
from statistics import fmean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

import wsibench
from tests.helpers import ROOT, write_file
from wsibench import InputError, score_labels
from wsibench.metrics.catalog import BUILT_IN_METRICS, MetricCatalog
from wsibench.metrics.word import ScoredWord

hard_pairs_strategy = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=2, max_size=30)
weights_strategy = st.dictionaries(st.sampled_from("abcd"), st.floats(0.05, 1), min_size=1)
graded_pairs_strategy = st.lists(st.tuples(weights_strategy, weights_strategy), min_size=1, max_size=12)


def score_contingency_table(*rows):
    pairs = [(sense, cluster) for cluster, row in enumerate(rows) for sense, n in enumerate(row) for _ in range(n)]
    return score_labels(*zip(*pairs, strict=True))


def test_score_labels_matches_neill_worked_examples():
    first, second = score_contingency_table((320, 39), (63, 62), (6, 10)), score_contingency_table((10, 350), (50, 70))
    third = score_contingency_table((80, 30), (20, 170))
    metric_names = ["accuracy", "conditional_entropy", "entropy_reduction"]
    assert [first[name] for name in metric_names] == pytest.approx([0.786, 0.637, 0.167], abs=1e-3)
    assert (second["accuracy_one_to_one"], second["accuracy"]) == pytest.approx((0.833, 0.875), abs=1e-3)
    assert [third[name] for name in metric_names[1:]] == pytest.approx([0.617, 0.328], abs=1e-3)
    assert score_contingency_table((389, 111))["conditional_entropy"] == pytest.approx(0.764, abs=1e-3)
    assert score_contingency_table((100, 200))["conditional_entropy"] == pytest.approx(0.918, abs=1e-3)


@given(hard_pairs_strategy)
def test_score_labels_matches_scikit_learn(pairs):
    gold, system = zip(*pairs, strict=True)
    actual = score_labels(gold, system, BUILT_IN_METRICS)
    assert actual["v_measure"] == pytest.approx(sk.v_measure_score(gold, system), abs=1e-9)
    assert actual["ari"] == pytest.approx(sk.adjusted_rand_score(gold, system), abs=1e-9)
    if len(set(gold)) > 1:
        assert actual["entropy_reduction"] == pytest.approx(sk.homogeneity_score(gold, system), abs=1e-9)
    if 1 < len(set(system)) < len(system) and 1 < len(set(gold)) < len(gold):
        entropy, mutual_information = sk.mutual_info_score(gold, gold), sk.mutual_info_score(gold, system)
        chance = sk.cluster.expected_mutual_information(sk.cluster.contingency_matrix(gold, system), len(gold))
        assert actual["entropy_reduction_adjusted"] == pytest.approx(
            (mutual_information - chance) / (entropy - chance), abs=1e-7
        )


@given(graded_pairs_strategy)
def test_graded_scores_are_bounded_and_invariant_to_ordered_relabelling(pairs):
    gold, system = zip(*pairs, strict=True)
    scores = score_labels(gold, system, BUILT_IN_METRICS)
    # Ties are broken by label, so the relabelling preserves the sort order.
    assert score_labels(gold, [{f"x{k}": w for k, w in a.items()} for a in system], BUILT_IN_METRICS) == pytest.approx(
        scores
    )
    for name, value in scores.items():
        if value is not None and not BUILT_IN_METRICS[name].descriptive and name != "conditional_entropy":
            assert value <= 1 + 1e-9
            assert value >= -1e-9 or name in ("ari", "entropy_reduction_adjusted", "weighted_tau")


@given(hard_pairs_strategy, st.permutations(range(6)))
def test_hard_scores_are_invariant_to_cluster_permutation(pairs, permutation):
    gold, system = zip(*pairs, strict=True)
    assert score_labels(gold, [permutation[c] for c in system], BUILT_IN_METRICS) == pytest.approx(
        score_labels(gold, system, BUILT_IN_METRICS)
    )


def compute_reference_fuzzy_bcubed(gold, system):
    labellings = [[{k: w / max(a.values()) for k, w in a.items()} for a in labelling] for labelling in (gold, system)]

    def compute_agreement(labelling, i, j):
        return sum(1 - abs(labelling[i][k] - labelling[j][k]) for k in labelling[i].keys() & labelling[j].keys())

    def compute_mean_ratio(labelling):
        partner_indices = [
            [j for j in range(len(labelling)) if j != i and labelling[i].keys() & labelling[j].keys()]
            for i in range(len(labelling))
        ]
        ratios = [
            [min(compute_agreement(s, i, j) for s in labellings) / compute_agreement(labelling, i, j) for j in js]
            for i, js in enumerate(partner_indices)
        ]
        return fmean(fmean(values) if values else 0 for values in ratios)

    a, b = map(compute_mean_ratio, labellings)
    return 2 * a * b / (a + b) if a + b else 0


@given(graded_pairs_strategy, st.sampled_from([1, 1, 1, 1, 1, 1, 1, 21]))
def test_fuzzy_bcubed_matches_reference_implementation(pairs, copy_count):
    gold, system = zip(*pairs * copy_count, strict=True)
    assert score_labels(gold, system, ["fuzzy_bcubed"])["fuzzy_bcubed"] == pytest.approx(
        compute_reference_fuzzy_bcubed(gold, system)
    )


def test_score_labels_half_unanswered_lowers_recall():
    gold = ["a", "b"] * 10
    scores = score_labels(gold, [*gold[:10], *[-1] * 10], mapping=False)
    assert scores["coverage"] == 0.5
    assert scores["jaccard"] == pytest.approx(2 * 1 * 0.5 / 1.5)


def test_score_ignores_instances_missing_from_gold_key(cli):
    write_file("gold", "w 1 a\nw 2 a\nw 3 b\n")
    write_file("same", "w 1 x\nw 2 y\nw 3 y\n")
    write_file("more", "w 1 x\nw 2 y\nw 3 y\nw 4 x\nv 1 z\n")
    superset_result = cli("score", "gold", "more", "--json")
    assert superset_result.json["metrics"] == cli("score", "gold", "same", "--json").json["metrics"]
    assert "2 predicted instances are not in the gold key" in superset_result.err


def test_score_keys_without_common_word_fails_and_names_both_words(cli):
    error = cli("score", write_file("gold", "bank.n 1 a"), write_file("system", "mill.n 1 a"), status=2).err
    assert "bank.n" in error and "mill.n" in error


def test_score_labels_unknown_metric_suggests_closest_name():
    with pytest.raises(InputError, match="fuzzy_nmi"):
        score_labels([1], [1], ["fuzzy_nim"])


@pytest.mark.slow
@pytest.mark.parametrize("clusters", [20, 20_000])
def test_score_labels_large_word_peak_memory_is_under_500_mb(clusters):
    rng = np.random.default_rng(0)
    gold, system = rng.integers(8, size=20_000), rng.permutation(20_000) % clusters
    tracemalloc.start()
    try:
        wsibench.score_labels(gold, system)
        assert tracemalloc.get_traced_memory()[1] < 500e6
    finally:
        tracemalloc.stop()


def test_docs_table_lists_every_metric():
    page = (ROOT / "docs" / "scores.md").read_text(encoding="utf-8")
    table = page.partition("| name | column | meaning |\n|---|---|---|\n")[2].partition("\n\n")[0]
    expected = [
        f"| `{metric.name}` | {metric.column} | {metric.meaning} |" for metric in MetricCatalog().base_scores.values()
    ]
    assert table.replace("\\|", "|").splitlines() == expected


@given(hard_pairs_strategy, st.sampled_from(["default", "semeval2013-release"]))
def test_fuzzy_bcubed_hard_keys_matches_general_formula(pairs, protocol):
    gold = {"w": {str(id): sense for id, (sense, _) in enumerate(pairs)}}
    system = {"w": {str(id): cluster or None for id, (_, cluster) in enumerate(pairs)} | {"outside": 1}}
    metric_names = ["fuzzy_bcubed", "fuzzy_bcubed_chance"]
    fast_path_metrics = wsibench.score(gold, system, metric_names, protocol=protocol).metrics
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ScoredWord, "has_only_hard_labels", lambda word: False)
        assert wsibench.score(gold, system, metric_names, protocol=protocol).metrics == pytest.approx(
            fast_path_metrics, abs=1e-12
        )
