"""The clustering methods. Each takes a number of clusters, a distance threshold, or either."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
lazy from scipy import sparse
lazy from scipy.cluster import hierarchy
lazy from scipy.spatial.distance import squareform
lazy from sklearn.cluster import HDBSCAN, AffinityPropagation, KMeans
lazy from sklearn.manifold import spectral_embedding

from wsibench.clustering.options import ClusteringOptions, Criterion
from wsibench.clustering.points import Points
from wsibench.compute.arrays import Array
lazy from wsibench.clustering.chinese_whispers import run_chinese_whispers
lazy from wsibench.clustering.correlation import run_correlation_clustering

MAX_CANDIDATE_COUNT = 15
"""Without `k`, a criterion such as the silhouette compares partitions of up to this many clusters."""
_THRESHOLD_QUANTILES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02)
_WHISPERS_ROUNDS = 20


@dataclass
class ClusteringMethod:
    """One method, applied to the points of one word. The labels that it returns have -1 for noise."""

    points: Points
    options: ClusteringOptions
    seed: int

    default_criterion: ClassVar[Criterion] = "silhouette"
    """If it is `auto`, the method determines the number of clusters itself, in `cluster_by_default`."""

    @property
    def min_cluster_size(self) -> int:
        return self.options.min_cluster_size or 1

    def cluster_by_default(self) -> Array:
        raise NotImplementedError

    def cluster_by_threshold(self, threshold: float) -> Array:
        raise NotImplementedError

    def iter_candidates(self, counts: range) -> Iterator[Array]:
        """Yield partitions from which to select one with a number of clusters in `counts`."""
        return map(self.cluster_by_threshold, self._list_thresholds())

    def _list_thresholds(self) -> list[float]:
        distances = self.points.distances[np.triu(self.points.is_known & np.ones_like(self.points.distances, bool), 1)]
        return list(dict.fromkeys(np.nextafter(np.quantile(distances, _THRESHOLD_QUANTILES), np.inf).tolist()))

    def _get_edge_weights(self, threshold: float) -> Array:
        """Return how far each known distance is below `threshold`, and 0 for an unknown one."""
        weights = (threshold - self.points.distances) * self.points.is_known
        np.fill_diagonal(weights, 0)
        return np.asarray(weights)


class CountingMethod(ClusteringMethod):
    """A method that takes the number of clusters. For a threshold, average linkage determines that number."""

    def cluster_by_count(self, count: int) -> Array:
        raise NotImplementedError

    def cluster_by_threshold(self, threshold: float) -> Array:
        average_linkage = Agglomerative(self.points, ClusteringOptions(linkage="average"), self.seed)
        count = len(np.unique(average_linkage.cluster_by_threshold(threshold)))
        return next(self.iter_candidates(range(count, count + 1)))

    def iter_candidates(self, counts: range) -> Iterator[Array]:
        for count in counts:
            if count >= len(np.unique(self.points.first_copies)):
                yield self.points.first_copies
                return
            yield self.cluster_by_count(count)


class Agglomerative(CountingMethod):
    """The partitions of scikit-learn's `AgglomerativeClustering`, from one tree that SciPy builds for all of them."""

    @cached_property
    def _tree(self) -> Array:
        linkage = self.options.linkage
        distances = np.sqrt(self.points.squared_distances) if linkage == "ward" else self.points.distances
        return np.asarray(hierarchy.linkage(squareform(distances, checks=False), linkage))

    def cluster_by_count(self, count: int) -> Array:
        # The merges are ranked, because SciPy cannot cut between two that have the same distance.
        ranks = np.arange(len(self._tree), dtype=float)
        return np.asarray(hierarchy.fcluster(self._tree, len(ranks) - count, "monocrit", monocrit=ranks))

    def cluster_by_threshold(self, threshold: float) -> Array:
        return np.asarray(hierarchy.fcluster(self._tree, np.nextafter(threshold, 0), "distance"))


class KMeansMethod(CountingMethod):
    def cluster_by_count(self, count: int) -> Array:
        return np.asarray(KMeans(count, n_init=10, random_state=self.seed).fit_predict(self._get_features(count)))

    def _get_features(self, count: int) -> Array:
        return self.points.vectors


class Spectral(KMeansMethod):
    """The two steps of scikit-learn's `SpectralClustering`. All counts share the eigenvectors."""

    _eigenvectors = np.empty((0, 0))

    def _get_features(self, count: int) -> Array:
        if count > self._eigenvectors.shape[1]:
            squares = self.points.squared_distances
            # The floor keeps an outlier connected to the graph.
            affinities = np.exp(-squares / squares.mean()).clip(1e-6)
            size = min(max(count, MAX_CANDIDATE_COUNT), len(self.points) - 1)
            options = {"n_components": size, "random_state": self.seed, "drop_first": False}
            self._eigenvectors = spectral_embedding(affinities, **options)
        return self._eigenvectors[:, :count]


class Hdbscan(ClusteringMethod):
    """A threshold cuts the hierarchy at one distance, which is DBSCAN*."""

    default_criterion = "auto"

    @property
    def min_cluster_size(self) -> int:
        return min(max(self.options.min_cluster_size or 5, 2), len(self.points))

    @cached_property
    def _estimator(self) -> Any:
        return HDBSCAN(self.min_cluster_size, metric="precomputed", copy=True).fit(self.points.distances)

    def cluster_by_default(self) -> Array:
        return np.asarray(self._estimator.labels_)

    def cluster_by_threshold(self, threshold: float) -> Array:
        return np.asarray(self._estimator.dbscan_clustering(threshold, self.min_cluster_size))

    def iter_candidates(self, counts: range) -> Iterator[Array]:
        yield self.cluster_by_default()
        yield from super().iter_candidates(counts)


class AffinityPropagationMethod(ClusteringMethod):
    """The similarity is the negative squared Euclidean distance. The preference is the similarity at the threshold."""

    default_criterion = "auto"

    def cluster_by_default(self) -> Array:
        return self._fit_predict()

    def cluster_by_threshold(self, threshold: float) -> Array:
        # A preference below the median oscillates with the default damping.
        square = 2 * threshold if self.points.metric == "cosine" else threshold**2
        return self._fit_predict(preference=-square, damping=0.9, convergence_iter=30, max_iter=500)

    def _list_thresholds(self) -> list[float]:
        """Few clusters need a preference that grows with the number of points."""
        max_factor = len(self.points) ** (1 if self.points.metric == "cosine" else 0.5)
        return list(self.points.mean_distance * np.geomspace(max_factor, 0.5, len(_THRESHOLD_QUANTILES)))

    def _fit_predict(self, **options: float) -> Array:
        # `catch_warnings` is not thread-safe. Without convergence, the last iteration's labels are used.
        warnings.filterwarnings("ignore", "Affinity propagation did not converge|All samples have mutually equal")
        estimator = AffinityPropagation(affinity="precomputed", random_state=self.seed, **options)
        return np.asarray(estimator.fit_predict(-self.points.squared_distances))


class ChineseWhispers(ClusteringMethod):
    """Points that are closer than the threshold are connected."""

    def cluster_by_threshold(self, threshold: float) -> Array:
        graph = sparse.csr_array(self._get_edge_weights(threshold).clip(0))
        return run_chinese_whispers(graph, _WHISPERS_ROUNDS, np.random.default_rng(self.seed))


class Correlation(ClusteringMethod):
    """Points that are closer than the threshold attract each other, and the others repel each other."""

    def cluster_by_threshold(self, threshold: float) -> Array:
        return run_correlation_clustering(self._get_edge_weights(threshold), np.random.default_rng(self.seed))


METHODS: dict[str, type[ClusteringMethod]] = {
    "agglomerative": Agglomerative,
    "kmeans": KMeansMethod,
    "spectral": Spectral,
    "hdbscan": Hdbscan,
    "affinity_propagation": AffinityPropagationMethod,
    "chinese_whispers": ChineseWhispers,
    "correlation": Correlation,
}
