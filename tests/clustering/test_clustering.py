from itertools import product
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score, silhouette_score

from wsibench import InputError
from wsibench.clustering.correlation import run_correlation_clustering
from wsibench.clustering.options import Method
from wsibench.toolkit import Centroids, ClusteringOptions, cluster_distances, cluster_vectors, l2_normalize

METHODS = get_args(Method)
CRITERIA = [{}, {"k": 3}, {"threshold": 0.4}, {"criterion": "silhouette"}, {"criterion": "calinski_harabasz"}]


def make_blobs(sizes=(20, 12, 8), noise=0.08, seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    return np.eye(12)[labels] + np.random.default_rng(seed).normal(0, noise, (len(labels), 12)), labels


def get_labels(vectors, **options):
    return cluster_vectors(vectors, ClusteringOptions(**options), np.random.default_rng(0))


def get_labels_from_distances(distances, **options):
    return cluster_distances(distances, ClusteringOptions(**options), np.random.default_rng(0))


@pytest.mark.parametrize("criterion", CRITERIA, ids=str)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_criterion_recovers_separated_clusters(method, criterion):
    vectors, expected = make_blobs()
    assert get_labels(vectors, clustering=method, **criterion).tolist() == expected.tolist()
    distances = squareform(pdist(vectors, "cosine"))
    assert get_labels_from_distances(distances, clustering=method, **criterion).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("linkage", "metric"), [*product(["average", "complete", "single"], ["cosine", "euclidean"]), ("ward", "euclidean")]
)
@pytest.mark.parametrize("seed", range(3))
def test_agglomerative_equals_scikit_learn(linkage, metric, seed):
    vectors, _ = make_blobs(noise=0.4, seed=seed)
    threshold = float(np.quantile(pdist(vectors, metric), 0.1))
    for options, arguments in [
        ({"k": 4}, {"n_clusters": 4}),
        ({"threshold": threshold}, {"n_clusters": None, "distance_threshold": threshold}),
    ]:
        expected = cluster.AgglomerativeClustering(linkage=linkage, metric=metric, **arguments).fit_predict(vectors)
        assert adjusted_rand_score(expected, get_labels(vectors, linkage=linkage, metric=metric, **options)) == 1


@pytest.mark.parametrize(
    ("criterion", "score"), [("silhouette", silhouette_score), ("calinski_harabasz", calinski_harabasz_score)]
)
@pytest.mark.parametrize("seed", range(3))
def test_criterion_selects_best_of_scikit_learn_partitions(criterion, score, seed):
    vectors, _ = make_blobs((9, 8, 7, 6, 5), noise=0.3, seed=seed)
    partitions = [cluster.AgglomerativeClustering(k, linkage="average").fit_predict(vectors) for k in range(2, 9)]
    expected = max(partitions, key=lambda labels: score(vectors, labels))
    assert adjusted_rand_score(expected, get_labels(vectors, criterion=criterion, metric="euclidean", k=8)) == 1


def test_methods_that_choose_their_own_count_equal_scikit_learn():
    vectors, _ = make_blobs(noise=0.25)
    expected = cluster.HDBSCAN(copy=True).fit_predict(vectors)
    labels = get_labels(vectors, clustering="hdbscan", metric="euclidean", noise="unanswered")
    assert -1 in expected and adjusted_rand_score(expected, labels) == 1 and np.array_equal(labels < 0, expected < 0)
    expected = cluster.AffinityPropagation(random_state=0).fit_predict(l2_normalize(vectors))
    assert adjusted_rand_score(expected, get_labels(vectors, clustering="affinity_propagation")) == 1


def test_spectral_equals_scikit_learn():
    vectors, _ = make_blobs(noise=0.3)
    gamma = 1 / squareform(pdist(vectors, "sqeuclidean")).mean()
    expected = cluster.SpectralClustering(3, gamma=gamma, random_state=0).fit_predict(vectors)
    assert adjusted_rand_score(expected, get_labels(vectors, clustering="spectral", metric="euclidean", k=3)) == 1


def iter_partitions(size):
    if not size:
        yield []
        return
    for labels in iter_partitions(size - 1):
        yield from ([*labels, label] for label in range(max(labels, default=-1) + 2))


@pytest.mark.parametrize("seed", range(10))
def test_correlation_clustering_reaches_brute_force_optimum(seed):
    weights = squareform(np.random.default_rng(seed).normal(size=21))

    def sum_weights(labels):
        return (weights * np.equal.outer(labels, labels)).sum()

    labels = run_correlation_clustering(weights, np.random.default_rng(0))
    assert sum_weights(labels) == pytest.approx(max(map(sum_weights, iter_partitions(7))))


@pytest.mark.parametrize(("noise", "expected"), [("nearest", [1, 0]), ("singletons", [2, 3]), ("unanswered", [-1, -1])])
def test_noise_option_decides_labels_of_small_clusters(noise, expected):
    vectors = np.array([[0], [0.1], [0.2], [0.3], [0.4], [10], [10.1], [10.2], [8], [-3]])
    labels = get_labels(vectors, metric="euclidean", threshold=1, min_cluster_size=2, noise=noise)
    assert labels.tolist() == [0] * 5 + [1] * 3 + expected


def test_k_with_threshold_is_maximum():
    vectors, _ = make_blobs()
    assert set(get_labels(vectors, threshold=0.4, k=2)) == {0, 1}
    assert set(get_labels(vectors, threshold=0.4, k=9)) == {0, 1, 2}


@pytest.mark.parametrize("method", ["chinese_whispers", "correlation"])
def test_graph_methods_use_only_known_distances(method):
    distances = np.full((6, 6), np.nan)
    for first, second, distance in [(0, 1, 0), (1, 2, 0), (3, 4, 0), (4, 5, 0), (2, 3, 1)]:
        distances[first, second] = distances[second, first] = distance
    assert get_labels_from_distances(distances, clustering=method, threshold=0.5).tolist() == [0, 0, 0, 1, 1, 1]


def test_vectors_beyond_max_instances_join_nearest_centroid():
    vectors, expected = make_blobs((60, 40, 20))
    assert get_labels(vectors, max_instances=30).tolist() == expected.tolist()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_centroids_predict_nearest_mean(metric):
    vectors = np.array([[1, 0], [1, 0.2], [10, 10], [9, 10], [-5, -5]])
    centroids = Centroids.from_labels(vectors, np.array([0, 0, 1, 1, -1]), metric)
    assert centroids.predict(np.array([[1, 1], [20, 2]])).tolist() == ([1, 0] if metric == "cosine" else [0, 1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(-1, 1), st.integers(0, 1)), min_size=1, max_size=7),
    st.sampled_from(CRITERIA),
    st.sampled_from(["cosine", "euclidean"]),
)
def test_degenerate_vectors_get_labels_ordered_by_size(method, rows, criterion, metric):
    labels = get_labels(np.array(rows), clustering=method, metric=metric, **criterion)
    sizes = np.bincount(labels)
    assert len(labels) == len(rows) and sizes.all() and (np.diff(sizes) <= 0).all()
    assert len(sizes) <= min(criterion.get("k", 7), len(set(rows)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: get_labels(np.ones(3)), r"shape \(3,\)"),
        (lambda: get_labels([[0, 1], [np.nan, 1]]), "row 1 of vectors contains NaN"),
        (lambda: get_labels_from_distances(np.ones((2, 3))), "square"),
        (lambda: get_labels_from_distances([[0, 1], [2, 0]]), "symmetric"),
        (lambda: get_labels_from_distances([[0, -1], [-1, 0]]), "not negative"),
        (lambda: ClusteringOptions(clustering="k-means"), "Did you mean 'kmeans'"),
        (lambda: ClusteringOptions(criterion="fixed"), "needs k"),
        (lambda: ClusteringOptions(criterion="threshold"), "needs threshold"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(InputError, match=message):
        call()
