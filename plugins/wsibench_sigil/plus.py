"""`sigil_plus`: the target's contexts are clustered by average linkage, starting from SIGIL's senses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from wsibench import Between, Context, Corpus, OneOf, SenseModel, Word
from wsibench.toolkit import Array, SingleSense, check_minimum, require
from wsibench_sigil.clustering import (
    cluster_average_linkage,
    fit_centroids,
    fit_seeded_centroids,
    select_cores,
    smooth_vectors,
)
from wsibench_sigil.context_space import WINDOW_WIDTH, Collocates, ContextSpace
from wsibench_sigil.disambiguation import compute_sense_votes
from wsibench_sigil.sigil import Sigil

MAX_INSTANCES = 500
"""Average linkage takes quadratic time, so a word with more instances is clustered on a random sample of them."""
MAX_CORPUS_CONTEXTS = 5_000
Predictions = Array | list[dict[str, float]]


@dataclass
class SigilPlusModel(SenseModel):
    """A centroid for each sense of one target."""

    shared: ContextSpace
    """The word vectors, which all targets share."""
    forms: Array
    """The lexicon ids of the target's forms."""
    collocates: Collocates
    centroids: Array
    bonus: Array
    """The size-dependent term that is added to each sense's cosine similarity."""
    runner_up: float
    telling_words: Array
    """A row of keywords for each sense."""
    seeds: list[str] = field(default_factory=list)
    """The user's seed word of each sense, which is its label. If this is empty, the senses are numbered."""

    def predict(self, contexts: Sequence[Context]) -> Predictions:
        """Return weight 1 for the highest-scoring sense, and a lower weight for any within `runner_up` of it."""
        return self.predict_windows(self.shared.encode(contexts))

    def predict_spans(self, corpus: Corpus, spans: Array) -> Predictions:
        return self.predict_windows(self.shared.lexicon.encode_spans(corpus, spans, WINDOW_WIDTH))

    def predict_windows(self, windows: Array) -> Predictions:
        """Like `predict`, for windows of lexicon ids."""
        weights = self.compute_weights(windows)
        if not self.seeds:
            return weights
        return [
            {seed: weight for seed, weight in zip(self.seeds, row, strict=True) if weight} for row in weights.tolist()
        ]

    def compute_weights(self, windows: Array) -> Array:
        vectors = self.shared.embed_windows(self.shared.mask_windows(windows, self.forms), self.collocates)
        return compute_graded_weights(vectors @ self.centroids.T + self.bonus, self.runner_up)

    def describe(self) -> list[list[str]] | dict[str, list[str]]:
        keywords: list[list[str]] = self.telling_words.tolist()
        return dict(zip(self.seeds, keywords, strict=True)) if self.seeds else keywords


@dataclass
class SigilPlus(Sigil):
    """The target's contexts, clustered by average linkage from the cores of SIGIL's senses."""

    k: Annotated[int, Between(2, 30, log=True)] = 5
    """The maximum number of senses."""
    refine_contexts: Annotated[int, OneOf(0, 100, 300, 600)] = 300
    """This many random contexts from the corpus are clustered together with the instances."""
    weighting: Literal["count", "log", "ppmi"] = "ppmi"
    """How co-occurrence counts are weighted before they are reduced to word vectors."""
    word_order: Annotated[float, Between(0, 0.8)] = 0.3
    """The fraction of a context's vector that describes the two tokens on each side of the target, by position."""
    collocation_contexts: int = 2_000
    """The target's collocates, which have more weight in a context, are found in this many contexts from the corpus."""
    neighbours: Annotated[int, OneOf(0, 5, 10, 20)] = 10
    """Before the clustering, each context's vector moves towards this many of the nearest others."""
    pool: int = 10
    """SIGIL first grows this many senses, or k if that is more."""
    core: int = 5
    """This many typical contexts of each of SIGIL's senses start as one cluster; with 0, SIGIL is not run."""
    refine: int = 1
    """The number of rounds of k-means after the clustering, of which the last produces the predictions."""
    prior: Annotated[float, Between(0, 0.2)] = 0.05
    """A sense's score is its cosine plus this number times the logarithm of its size."""
    runner_up: Annotated[float, Between(0, 0.1)] = 0.0
    """Another sense is also predicted if its score is at most this far below the best; higher gives more labels."""

    cacheable = True
    supervision = "corpus"
    conversion = "as_given"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_minimum(
            0, self, "refine_contexts", "collocation_contexts", "neighbours", "pool", "core", "prior", "runner_up"
        )
        require(self.refine >= 1, "refine must be at least 1; for SIGIL without refinement, use inducer=sigil")
        require(
            self.refine_contexts <= MAX_CORPUS_CONTEXTS,
            f"refine_contexts must be at most {MAX_CORPUS_CONTEXTS:,}, since every pair of contexts is compared",
        )
        require(0 <= self.word_order <= 1, f"word_order must be between 0 and 1, not {self.word_order}")

    def prepare(self, words: Sequence[Word]) -> None:
        super().prepare(words)
        self._space = ContextSpace.from_corpus(words[0].corpus, self.window - 1, self.weighting, self.word_order)

    def fit(self, word: Word) -> SenseModel:
        space, forms = self._space, word.corpus.lookup(word.target.forms)
        instances, spans = _sample_instances(word), word.occurrences(self.refine_contexts)
        windows = space.mask_windows(
            np.vstack([space.encode(instances), word.corpus.windows(spans, WINDOW_WIDTH)]), forms
        )
        sample = word.corpus.windows(word.occurrences(self.collocation_contexts), WINDOW_WIDTH)
        collocates = space.find_collocates(space.mask_windows(sample, forms))
        vectors = space.embed_windows(windows, collocates)
        if not vectors.any():
            word.note("the corpus has no vector for any word of the contexts, so they all get one sense")
            return SingleSense()
        points = smooth_vectors(vectors, self.neighbours)
        seeds = [word.corpus.vocabulary[word_id] for word_id in self._get_user_seed_ids(word)]
        # The centroids are of the vectors before smoothing, so that a new context needs no neighbours.
        if seeds:
            means, sizes = fit_seeded_centroids(
                vectors, points, self._compute_votes(word, instances, spans), self.refine
            )
        else:
            initial_clusters = (
                select_cores(points, self._compute_votes(word, instances, spans), self.core) if self.core else []
            )
            means, sizes = fit_centroids(
                vectors, cluster_average_linkage(points, initial_clusters, self.k, 0.5 / self.k**2), self.refine
            )
        size_bonus, keywords = self.prior * np.log1p(sizes), space.find_keywords(means, windows)
        model = SigilPlusModel(space, forms, collocates, means, size_bonus, self.runner_up, keywords, seeds)
        if seeds:
            self._warn_unused_seeds(word, seeds, model.compute_weights(space.encode(word.contexts)))
        return model

    def _compute_votes(self, word: Word, instances: Sequence[Context], spans: Array) -> Array:
        """Return SIGIL's votes for the instances, and then for the corpus's contexts at `spans`."""
        selection = self._select_seeds(word, max(self.k, self.pool))
        votes = np.zeros((len(instances) + len(spans), max(len(selection.seeds), 1)))
        if len(selection.seeds):
            windows = selection.corpus.encode(instances, self.context)
            # Seeds that come from the instances alone cannot label the corpus's contexts.
            if selection.corpus is word.corpus:
                windows = np.vstack([windows, word.corpus.windows(spans, self.context)])
            votes[: len(windows)] = compute_sense_votes(windows, selection.word_ids, self._label_words(selection))
        return votes


def compute_graded_weights(scores: Array, margin: float) -> Array:
    """Return weight 1 for the best score, decreasing linearly to 0.5 at `margin` below it, and 0 beyond that."""
    if margin == 0:
        return np.asarray(np.eye(scores.shape[1])[scores.argmax(1)])
    gaps = scores.max(1, keepdims=True) - scores
    return np.where(gaps <= margin, 1 - gaps / (2 * margin), 0).round(3)


def _sample_instances(word: Word) -> list[Context]:
    rows = word.rng("instances").permutation(len(word.contexts))[:MAX_INSTANCES]
    return [word.contexts[row] for row in np.sort(rows)]
