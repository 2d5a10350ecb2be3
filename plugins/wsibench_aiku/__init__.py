"""AI-KU (Başkaya, Sert, Cirik and Yuret 2013). docs/aiku.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np

import wsibench
from wsibench import Between, Corpus, Inducer, Language, OneOf, SenseModel, Word
from wsibench.toolkit import PAD, Array, Lexicon, TrainingPredictions, Unavailable, check_minimum, require

# The other modules load Numba, so they are imported lazily.
if TYPE_CHECKING:
    from wsibench_aiku.models import LanguageModel
    from wsibench_aiku.substitutes import Substitutes, Vectors


@dataclass
class Aiku(Inducer):
    """Başkaya et al. 2013: n-gram substitute vectors, embedded by S-CODE and clustered by k-means."""

    k: Annotated[int, Between(2, 30, log=True)] = 22
    """The number of senses."""
    model: Path | None = None
    """A language model, as an ARPA file or a KenLM binary, to use instead of one estimated from the corpus."""
    order: int = 4
    """The maximum n-gram order of the estimated model."""
    prune: list[int] = field(default_factory=lambda: [0, 0, 1])
    """The count up to which n-grams of each order are pruned, where the last value applies to all higher orders."""
    min_count: int = 20
    """Words with a lower corpus frequency than this are replaced by one placeholder in the model."""
    min_words: int = 1_000
    """In a small corpus, `min_count` is lowered until the model's vocabulary has this many words."""
    cased: bool = False
    """Whether the estimated model is case-sensitive."""
    candidates: int = 2_000
    """With a KenLM binary, the number of most frequent corpus words that are scored as substitutes."""
    enrich: Annotated[int, OneOf(0, 2_000, 20_000)] = 20_000
    """The maximum number of random corpus contexts that are clustered together with the instances."""
    window: Annotated[int, OneOf(1, 2, 3)] = 3
    """The number of tokens on each side of the target, within its sentence, that determine its substitutes."""
    top: Annotated[int, OneOf(20, 100)] = 100
    """The number of most probable substitutes kept for each context."""
    route: Annotated[Literal["scode", "plain"], OneOf("scode", "plain")] = "scode"
    """Cluster the S-CODE embedding of the substitutes (scode), or the contexts' substitute vectors (plain)."""
    draws: int = 100
    """The number of substitutes sampled for each context, with replacement."""
    dimensions: Annotated[int, OneOf(10, 25, 50)] = 25
    """The number of dimensions of the S-CODE embedding."""
    z: float = 0.166
    """S-CODE's normalising constant, where a smaller value pushes random pairs further apart."""
    rate: float = 0.2
    """S-CODE's initial learning rate."""
    decay: float = 50
    """The number of updates after which a vector's learning rate is halved."""
    tolerance: float = 0.001
    """S-CODE stops when a pass lowers the mean squared distance of the pairs by no more than this."""
    passes: int = 50
    """The maximum number of S-CODE passes over the pairs."""
    restarts: int = 3
    """The number of k-means runs, of which the best result is kept."""

    cacheable = True
    supervision = "corpus"
    uses_corpus = True
    thread_safe = True
    words_at_a_time = 50
    unsaved_field = "shared"
    presets: ClassVar = {"aiku_plain": {"route": "plain"}}

    def __post_init__(self) -> None:
        check_minimum(1, self, "k", "min_count", "min_words", "candidates", "window", "top", "draws", "passes")
        check_minimum(1, self, "restarts")
        check_minimum(0, self, "enrich", "tolerance")
        require(2 <= self.dimensions <= 512, "dimensions must be between 2 and 512")
        require(min(self.z, self.rate, self.decay) > 0, "z, rate and decay must be above 0")
        require(2 <= self.order <= 6, f"order must be between 2 and 6, which KenLM takes, not {self.order}")
        require(
            self.prune[:1] == [0] and self.prune == sorted(self.prune),
            "prune must start with 0 and never decrease, as in [0,0,1]",
        )

    def check(self) -> None:
        if find_spec("kenlm") is None:
            raise Unavailable("aiku needs KenLM, which is not installed (run `wsibench install-kenlm`)")

    def resources(self) -> list[str]:
        return [self.model.name] if self.model else []

    def prepare(self, words: Sequence[Word]) -> None:
        import sklearn.cluster  # noqa: F401  # The harness can limit its threads only once it is loaded.

        self._substitutes = self.reopen(words[0].language, words[0].corpus)
        self._windows = {w.name: self._substitutes.encode_instance_windows(w.target.forms, w.contexts) for w in words}
        notes = self._get_model_notes(np.vstack(list(self._windows.values())))
        for word in words:
            word.notes += notes

    @classmethod
    def model_classes(cls) -> list[type[SenseModel]]:
        from wsibench_aiku.senses import ContextClusters, SubstituteClusters

        return [ContextClusters, SubstituteClusters]

    def reopen(self, language: Language, corpus: Corpus | None) -> Substitutes:
        """Return the language model, which is too large to be saved with the senses."""
        from wsibench_aiku.models import CorpusModel, load_model_file
        from wsibench_aiku.substitutes import Substitutes

        assert corpus is not None
        model: LanguageModel
        if self.model:
            model = load_model_file(self.model, corpus, self.candidates)
        else:
            model = CorpusModel(corpus, self.order, self.prune, self.min_count, self.min_words, self.cased)
        model.open(self.window)
        return Substitutes(model, self.window, self.top)

    def _get_model_notes(self, windows: Array) -> list[str]:
        model = self._substitutes.model
        unknown_fraction = (windows == model.unknown_id).sum() / (windows != PAD).sum()
        if self.model or unknown_fraction > 0.2:
            return [*model.notes, f"{unknown_fraction:.0%} of the contexts' tokens are unknown to the model"]
        return model.notes

    def fit(self, word: Word) -> SenseModel:
        instance_vectors, corpus_windows = (
            self._substitutes.get_instance_vectors(self._windows[word.name]),
            self._sample_corpus_windows(word),
        )
        if self.route == "plain":
            return self._cluster_contexts(
                word, self._substitutes.append_corpus_vectors(instance_vectors, corpus_windows)
            )
        return self._cluster_substitutes(word, instance_vectors, corpus_windows)

    def _sample_corpus_windows(self, word: Word) -> Array:
        """Return the windows of a sample of the target's contexts in the corpus."""
        spans = word.occurrences(self.enrich)
        if self.enrich and not len(spans):
            word.note("the target was not found in the corpus, so only the instances' own contexts were clustered")
        return self._substitutes.encode_corpus_windows(word, spans)

    def _cluster_substitutes(self, word: Word, instance_vectors: Vectors, corpus_windows: Array) -> SenseModel:
        """Draw substitutes, embed them by S-CODE, run k-means on them, and count each instance's draws."""
        from wsibench_aiku.embedding import embed_substitutes
        from wsibench_aiku.senses import SubstituteClusters, count_draws

        options = {name: getattr(self, name) for name in ("dimensions", "z", "rate", "decay", "tolerance", "passes")}
        embedding = embed_substitutes(word, self._substitutes, instance_vectors, corpus_windows, self.draws, options)
        kmeans = self._fit_kmeans(word, embedding.points, len(embedding.substitutes), embedding.counts)
        predictions = count_draws(embedding.drawn, embedding.substitutes, kmeans.labels_, kmeans.n_clusters)
        return SubstituteClusters(
            shared=self._substitutes,
            forms=np.array(sorted(word.target.forms)),
            fitted=TrainingPredictions.from_contexts(word.contexts, predictions),
            substitutes=self._build_lexicon(embedding.substitutes),
            clusters=kmeans.labels_,
            counts=embedding.counts,
            draws=self.draws,
            seed=word.seed,
        )

    def _cluster_contexts(self, word: Word, vectors: Vectors) -> SenseModel:
        """Run k-means on the substitute vectors themselves."""
        from wsibench_aiku.senses import ContextClusters, to_sparse_matrix

        substitutes = np.unique(vectors[0])
        points = to_sparse_matrix(vectors, len(self._substitutes.model.words))[:, substitutes]
        kmeans = self._fit_kmeans(word, points, len(np.unique(np.hstack(vectors), axis=0)))
        return ContextClusters(
            shared=self._substitutes,
            forms=np.array(sorted(word.target.forms)),
            fitted=TrainingPredictions.from_contexts(word.contexts, kmeans.labels_[: len(word.contexts)]),
            substitutes=self._build_lexicon(substitutes),
            centroids=kmeans.cluster_centers_,
        )

    def _build_lexicon(self, substitutes: Array) -> Lexicon:
        return Lexicon.from_words([self._substitutes.model.words[word_id] for word_id in substitutes.tolist()])

    def _fit_kmeans(self, word: Word, points: Any, distinct_count: int, weights: Array | None = None) -> Any:
        from sklearn.cluster import KMeans

        if distinct_count < self.k:
            word.note(f"there are too few distinct points for {self.k} clusters")
        seed = int(word.rng("k-means").integers(2**31))
        kmeans = KMeans(min(self.k, distinct_count), n_init=self.restarts, random_state=seed)
        return kmeans.fit(points, sample_weight=weights)


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("aiku", Aiku)
    registry.preset(Path(__file__).with_name("aiku_tuned.yaml"))
