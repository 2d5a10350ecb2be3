"""Context-group discrimination (Schütze 1998). docs/schutze.md gives the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np

import wsibench
from wsibench import Between, Corpus, Inducer, OneOf, SenseModel, Word
from wsibench.toolkit import (
    PAD,
    Array,
    Reduction,
    SingleSense,
    WordSpace,
    check_minimum,
    compute_idf,
    require,
    select_content_words,
)
from wsibench_schutze.clustering import cluster_buckshot
from wsibench_schutze.features import select_top_neighbours
from wsibench_schutze.senses import SchutzeModel, WordVectors

_MAX_SELECTION_CONTEXTS = 100_000
"""The maximum number of contexts of the target used for local feature selection."""


@dataclass
class Schutze(Inducer):
    """Schütze 1998: second-order context vectors from an SVD, clustered by buckshot."""

    k: Annotated[int, Between(2, 30, log=True)] = 5
    """The number of senses."""
    features: Literal["global", "frequency", "chi2"] = "global"
    """The words that get vectors: the most frequent (global), or the target's neighbours by frequency or χ²."""
    words: int = 20_000
    """With global features, the number of most frequent content words that get a vector."""
    dimension_words: int = 2_000
    """With global features, the number of most frequent words that form the columns of the co-occurrence matrix."""
    local_words: int = 1_000
    """With local features, the maximum number of neighbours of the target that form the matrix rows and columns."""
    window: Annotated[int, OneOf(2, 5, 10, 25)] = 25
    """The number of tokens on each side, for both contexts and co-occurrence counts."""
    weighting: Annotated[Literal["count", "log", "ppmi"], OneOf("count", "log", "ppmi")] = "count"
    """How co-occurrence counts are weighted before they become word vectors."""
    svd: bool = True
    """Whether the word vectors are reduced by a singular value decomposition."""
    dimensions: int = 100
    """The number of dimensions that the SVD keeps."""
    power: Annotated[float, OneOf(0, 0.5)] = 0
    """Each dimension is scaled by its singular value to this power, so 0 weights all dimensions equally."""
    block: int = 1_000
    """The number of tokens per pseudo-document for IDF weighting, if the corpus has no document boundaries."""
    contexts: Annotated[int, OneOf(200, 2_000)] = 2_000
    """The maximum number of randomly sampled corpus contexts to cluster."""
    sample: int = 50
    """The number of those contexts that are clustered agglomeratively to initialise the centroids."""
    rounds: int = 5
    """The number of k-means iterations after the agglomerative clustering."""
    graded: Annotated[bool, OneOf(False, True)] = False
    """Whether to predict the cosine similarity to every sense instead of only the nearest sense."""

    cacheable = True
    supervision = "corpus"
    uses_corpus = True
    thread_safe = True
    presets: ClassVar = {
        "schutze_frequency": {"features": "frequency"},
        "schutze_frequency_terms": {"features": "frequency", "svd": False},
        "schutze_chi2": {"features": "chi2"},
        "schutze_chi2_terms": {"features": "chi2", "svd": False},
    }

    def __post_init__(self) -> None:
        check_minimum(1, self, "k", "words", "dimension_words", "local_words", "window", "dimensions", "block")
        check_minimum(1, self, "contexts", "sample")
        check_minimum(0, self, "rounds")
        require(self.sample <= 5000, "sample must be at most 5,000, because agglomeration takes cubic time")

    def prepare(self, words: Sequence[Word]) -> None:
        import sklearn.utils.extmath  # noqa: F401  # Its thread pool can be limited only after import.

        corpus = words[0].corpus
        self._content_word_ids, self._idf_weights = (
            select_content_words(corpus),
            compute_idf(corpus, self.block),
        )
        if self.features == "global":
            rows, columns = self._content_word_ids[: self.words], self._content_word_ids[: self.dimension_words]
            self._global_space = self._build_space(corpus, rows, columns)
        else:
            corpus.get_frequent_cooccurrences(self.window)

    def fit(self, word: Word) -> SenseModel:
        space, word_vectors = self._global_space if self.features == "global" else self._build_local_space(word)
        if self.svd and space.vectors.shape[1] < self.dimensions:
            word.note(f"the corpus yields fewer than {self.dimensions} dimensions")

        windows = self._sample_windows(word, self.contexts)
        if min(len(word.occurrences()), self.contexts) < self.sample:
            word.warn_low_frequency("the instances' own contexts were clustered too")
        vectors = space.compute_context_vectors(windows)
        if not vectors.any():
            word.note("no context contains a word with a vector, so there is one sense")
            return SingleSense()

        centroids = self._cluster_contexts(word, vectors[vectors.any(1)])
        keywords = np.array(
            [[word.corpus.vocabulary[word_id] for word_id in row] for row in space.find_keywords(centroids, windows)]
        )
        word_to_id = word_vectors.lexicon.word_to_id
        form_ids = np.array(sorted(word_to_id[form] for form in word.target.forms if form in word_to_id), int)
        return SchutzeModel(word_vectors, form_ids, centroids, self.window, self.graded, keywords)

    def _build_local_space(self, word: Word) -> tuple[WordSpace, WordVectors]:
        """Return the vectors of the target's highest-scoring neighbours."""
        corpus, windows = word.corpus, self._sample_windows(word, _MAX_SELECTION_CONTEXTS)
        context_counts = np.bincount(windows[windows != PAD], minlength=len(corpus.counts))
        word_ids = select_top_neighbours(
            context_counts, corpus.counts, self._content_word_ids, self.features, self.local_words
        )
        return self._build_space(corpus, word_ids, word_ids)

    def _build_space(self, corpus: Corpus, rows: Array, columns: Array) -> tuple[WordSpace, WordVectors]:
        """Return the vectors of `rows`, indexed by corpus word ID for fitting and by string for the model."""
        reduction = Reduction(self.weighting, self.dimensions if self.svd else None, self.power)
        space = WordSpace(rows, reduction.build_word_vectors(corpus, rows, columns, self.window), self._idf_weights)
        return space, WordVectors.from_space(space, corpus)

    def _sample_windows(self, word: Word, limit: int) -> Array:
        """Return up to `limit` corpus contexts of the target, plus its instances if fewer than `sample` are found."""
        windows = word.corpus.windows(word.occurrences(limit), self.window)
        if len(windows) < self.sample:
            windows = np.vstack([windows, word.corpus.encode(word.contexts, self.window)])
        return word.mask_target(windows)

    def _cluster_contexts(self, word: Word, vectors: Array) -> Array:
        if len(vectors) < self.k:
            word.note(f"there are too few contexts for {self.k} senses")
        return cluster_buckshot(vectors, self.k, self.sample, self.rounds, word.rng("buckshot"))


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("schutze", Schutze)
    registry.preset(Path(__file__).with_name("schutze_tuned.yaml"))
