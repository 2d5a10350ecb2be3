from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import wsibench
from wsibench.toolkit import Reduction, WordSpace, l2_normalize
from wsibench_schutze.clustering import cluster_group_average
from wsibench_schutze.features import compute_chi_square, select_top_neighbours


@pytest.mark.parametrize("seed", range(8))
def test_cluster_group_average_matches_reference_implementation(seed):
    vectors = l2_normalize(np.random.default_rng(seed).normal(size=(14, 4)))
    clusters = [{i} for i in range(14)]
    while len(clusters) > 3:
        a, b = max(
            combinations(clusters, 2),
            key=lambda pair: np.mean([vectors[i] @ vectors[j] for i, j in combinations(pair[0] | pair[1], 2)]),
        )
        clusters = [c for c in clusters if c not in (a, b)] + [a | b]
    labels = cluster_group_average(vectors, 3)
    assert {frozenset(np.flatnonzero(labels == j).tolist()) for j in range(3)} == set(map(frozenset, clusters))


def test_compute_chi_square_matches_scipy():
    neighbour_counts, counts = np.array([30, 5, 65]), np.array([100, 400, 500])
    expected = [
        chi2_contingency([[n, c - n], [100 - n, 900 - c + n]], correction=False)[0]
        for n, c in zip(neighbour_counts, counts, strict=True)
    ]
    assert compute_chi_square(neighbour_counts, counts) == pytest.approx(np.array(expected) * [1, -1, 1])


def test_select_top_neighbours_with_chi2_drops_negative_associations():
    neighbour_counts, counts = np.array([30, 5, 65, 0]), np.array([100, 400, 500, 50])
    assert select_top_neighbours(neighbour_counts, counts, np.arange(4), "chi2", 10).tolist() == [0, 2]
    assert select_top_neighbours(neighbour_counts, counts, np.arange(4), "frequency", 10).tolist() == [2, 0, 1]


def test_reduction_matches_full_svd():
    counts = np.random.default_rng(0).integers(9, size=(12, 8))
    actual, expected = Reduction("count", 3, 0).transform_counts(counts), l2_normalize(np.linalg.svd(counts)[0][:, :3])
    assert actual @ actual.T == pytest.approx(expected @ expected.T, abs=1e-4)


def test_compute_context_vectors_returns_weighted_sum():
    space = WordSpace(np.array([2, 0]), np.eye(2), np.array([3.0, 9, 2]))
    assert space.compute_context_vectors(np.array([[2, 0, 1, 2], [1, -1, 1, 1]])) == pytest.approx(
        np.array([[0.8, 0.6], [0, 0]])
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [{"features": f, "svd": svd} for f in ("frequency", "chi2") for svd in (True, False)]
    + [{"weighting": "log"}, {"weighting": "ppmi", "graded": True}],
)
def test_schutze_variants_find_demo_senses(options):
    assert wsibench.run(wsibench.load_inducer("schutze", **options)).metrics["entropy_reduction_adjusted"] > 0.5


def test_schutze_with_tiny_corpus_reduces_dimensions_and_clusters():
    dataset = wsibench.Dataset()
    for text in ("The river bank flooded.", "A bank lends money.", "Money left the bank."):
        dataset.add("bank.n", text)
    notes = " ".join(wsibench.run(wsibench.load_inducer("schutze", k=9), dataset, "self").notes)
    assert "fewer than 100 dimensions" in notes and "too few contexts" in notes
