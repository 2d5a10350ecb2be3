"""The options of `cluster_vectors` and `cluster_distances`."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from wsibench.errors import check_minimum, make_unknown_choice_error, require
from wsibench.inducers.ranges import Between, OneOf, When

Method = Literal[
    "agglomerative", "kmeans", "spectral", "hdbscan", "affinity_propagation", "chinese_whispers", "correlation"
]
Criterion = Literal["auto", "fixed", "threshold", "silhouette", "calinski_harabasz"]
Linkage = Literal["average", "complete", "single", "ward"]
Metric = Literal["cosine", "euclidean"]
Noise = Literal["nearest", "singletons", "unanswered"]


@dataclass(kw_only=True)
class ClusteringOptions:
    """A clustering method, and how it determines the number of senses. Inherit from it to get these options."""

    clustering: Annotated[Method, OneOf(*get_args(Method))] = "agglomerative"
    """The clustering method."""
    criterion: Annotated[Criterion, OneOf(*get_args(Criterion))] = "auto"
    """What determines the number of senses. `auto` uses `threshold` or `k` if set, or else the method's default."""
    k: Annotated[int | None, Between(2, 15, log=True), When(criterion="fixed")] = None
    """The number of senses if the criterion is `fixed`. With any other criterion, it is the maximum."""
    threshold: Annotated[float | None, Between(0.05, 0.95), When(criterion="threshold")] = None
    """The distance below which instances have the same sense."""
    linkage: Annotated[Linkage, OneOf("average", "complete", "ward"), When(clustering="agglomerative")] = "average"
    """How agglomerative clustering measures the distance between two clusters."""
    metric: Metric = "cosine"
    """The distance between two vectors."""
    min_cluster_size: Annotated[int | None, Between(1, 10)] = None
    """The instances of a smaller cluster are noise; by default 5 for HDBSCAN, and otherwise 1."""
    noise: Noise = "nearest"
    """Whether a noise point joins the nearest cluster, becomes a sense of its own, or gets no prediction."""
    max_instances: int = 5000
    """If a word has more vectors, a sample of this size is clustered, and the others join the nearest centroid."""

    def __post_init__(self) -> None:
        choices = {"clustering": Method, "criterion": Criterion, "linkage": Linkage, "metric": Metric, "noise": Noise}
        for name, literal in choices.items():
            if getattr(self, name) not in get_args(literal):
                raise make_unknown_choice_error(name, getattr(self, name), get_args(literal))
        check_minimum(1, self, "max_instances", "k", "min_cluster_size")
        check_minimum(0, self, "threshold")
        require(self.criterion != "fixed" or self.k, "criterion=fixed needs k")
        require(self.criterion != "threshold" or self.threshold is not None, "criterion=threshold needs threshold")

    def resolve_criterion(self) -> Criterion:
        """Return the criterion that is used. It remains `auto` only if neither `threshold` nor `k` is set."""
        if self.criterion != "auto":
            return self.criterion
        return "threshold" if self.threshold is not None else "fixed" if self.k else "auto"
