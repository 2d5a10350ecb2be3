"""Senses as the topics of a hierarchical Dirichlet process (Lau et al. 2012). docs/hdp.md gives the method."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

import wsibench
from wsibench import Between, Inducer, OneOf, SenseModel, Word
from wsibench.toolkit import Array, SingleSense, check_minimum, require
from wsibench_hdp.features import WINDOW_WIDTH, Documents, Features, extract_corpus_passages, extract_instance_passages
from wsibench_hdp.senses import HdpModel

_LOW_FREQUENCY_THRESHOLD = 100
"""With fewer corpus contexts than this, a low-frequency warning is added for the target."""


@dataclass
class Hdp(Inducer):
    """Lau et al. 2012: a topic model of the target's contexts, which chooses its own number of senses."""

    contexts: Annotated[int, OneOf(300, 1_000, 2_000)] = 2_000
    """The maximum number of randomly sampled corpus contexts that are modelled together with the instances."""
    sentences: Annotated[int, OneOf(0, 1)] = 1
    """The number of sentences on each side of the target's sentence that are included in a context."""
    positions: int = 3
    """The number of words on each side of the target that are also used as positional features."""
    positional_stop_words: Annotated[bool, OneOf(False, True)] = False
    """Whether stop words are positional features too, instead of being removed before positions are counted."""
    min_count: Annotated[int, Between(5, 40, log=True)] = 11
    """The minimum number of occurrences of a feature in the target's contexts."""
    gamma: Annotated[float, Between(0.01, 1, log=True)] = 0.1
    """The concentration of the topics that all contexts share, so a higher value gives more senses."""
    alpha: Annotated[float, Between(0.05, 2, log=True)] = 1.0
    """The concentration within a context, so a higher value spreads a context over more senses."""
    eta: Annotated[float, Between(0.2, 2, log=True)] = 0.5
    """The pseudo-count of every feature in a topic, so a higher value gives fewer and broader senses."""
    sweeps: int = 300
    """The number of passes that the Gibbs sampler makes over the contexts."""

    cacheable = True
    supervision = "corpus"
    uses_corpus = True
    thread_safe = True

    def __post_init__(self) -> None:
        check_minimum(0, self, "contexts", "sentences", "positions")
        check_minimum(1, self, "min_count", "sweeps")
        require(self.positions <= WINDOW_WIDTH, f"positions must be at most {WINDOW_WIDTH}, not {self.positions}")
        for name in ("gamma", "alpha", "eta"):
            value = getattr(self, name)
            require(1e-6 <= value <= 1e6, f"{name} must be between 0.000001 and 1,000,000, not {value}")

    def fit(self, word: Word) -> SenseModel:
        documents = self.build_documents(word)
        if not len(documents.tokens):
            word.note(f"no feature occurs min_count={self.min_count} times, so there is one sense")
            return SingleSense()
        counts, table_counts = self._sample_topics(word, documents)
        if len(table_counts) == 1:
            word.note("the sampler found only one topic")
        topics = (counts + self.eta) / (counts + self.eta).sum(0)
        prior = self.alpha * table_counts / (table_counts.sum() + self.gamma)
        return HdpModel(self._make_feature_extractor(word), self.sentences, documents.names, topics, prior)

    def build_documents(self, word: Word) -> Documents:
        """Return the frequent features of the word's instances, and then those of its contexts in the corpus."""
        spans = word.occurrences(self.contexts)
        if len(spans) < min(_LOW_FREQUENCY_THRESHOLD, self.contexts):
            word.warn_low_frequency("its topics are estimated from few contexts other than the instances")
        passages = extract_instance_passages(word.contexts, self.sentences)
        passages += extract_corpus_passages(word.corpus, spans, self.sentences)
        return (
            self._make_feature_extractor(word)
            .extract_documents(passages, word.language)
            .drop_rare_features(self.min_count)
        )

    def _make_feature_extractor(self, word: Word) -> Features:
        return Features(np.array(sorted(word.target.forms)), self.positions, self.positional_stop_words)

    def _sample_topics(self, word: Word, documents: Documents) -> tuple[Array, Array]:
        """Return each feature's count in each topic, and each topic's number of tables. The largest topic is first."""
        from wsibench_hdp.franchise import MAX_TOPICS, Priors, find_most_probable_state

        tokens, feature_count = documents.tokens, len(documents.names)
        priors = Priors(float(self.gamma), float(self.alpha), float(self.eta))
        topics, table_counts = find_most_probable_state(
            tokens, documents.bounds, feature_count, priors, self.sweeps, word.rng("gibbs")
        )
        if table_counts.all():
            word.note(f"the sampler reached its limit of {MAX_TOPICS} topics")
        counts = np.zeros((feature_count, MAX_TOPICS))
        np.add.at(counts, (tokens, topics), 1)
        active_topics = np.argsort(-counts.sum(0), kind="stable")[: np.count_nonzero(table_counts)]
        return counts[:, active_topics], table_counts[active_topics]


@wsibench.hookimpl
def wsibench_register(registry: wsibench.Registry) -> None:
    registry.inducer("hdp", Hdp)
    registry.preset(Path(__file__).with_name("hdp_tuned.yaml"))
