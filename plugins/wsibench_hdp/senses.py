"""The senses that `Hdp.fit` returns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wsibench import Context, SenseModel
from wsibench.toolkit import Array
from wsibench_hdp.features import Features, extract_instance_passages

_INFERENCE_ITERATIONS = 20
_BATCH_SIZE = 500


@dataclass
class HdpModel(SenseModel):
    """The topics of one target, with the largest first. Each topic is a sense."""

    features: Features
    sentences: int
    names: Array
    """The features as text, so that the model needs no corpus."""
    topics: Array
    """P(feature | topic), with a row for each feature and a column for each topic."""
    prior: Array
    """The weight of each topic in a document before any of its tokens is seen."""

    def predict(self, contexts: Sequence[Context]) -> Array:
        """Return each topic's fraction of the features of each context."""
        batches = (contexts[start : start + _BATCH_SIZE] for start in range(0, len(contexts), _BATCH_SIZE))
        return np.vstack([np.zeros((0, len(self.prior))), *map(self._predict_batch, batches)])

    def _predict_batch(self, contexts: Sequence[Context]) -> Array:
        proportions = np.zeros((len(contexts), len(self.prior)))
        passages = extract_instance_passages(contexts, self.sentences)
        documents = self.features.extract_documents(passages, contexts[0].language).select_features(self.names)
        document_ids = np.arange(len(contexts)).repeat(np.diff(documents.bounds))
        np.add.at(proportions, (document_ids, infer_topics(self.topics[documents.tokens], document_ids, self.prior)), 1)
        proportions[~proportions.any(1), 0] = 1  # A context with no known feature is assigned the largest topic.
        return np.asarray((proportions / proportions.sum(1, keepdims=True)).round(6))

    def describe(self) -> list[list[str]]:
        """Return the ten most probable features of each topic."""
        return [self.names[np.argsort(-topic, kind="stable")[:10]].tolist() for topic in self.topics.T]


def infer_topics(likelihoods: Array, document_ids: Array, prior: Array) -> Array:
    """Return the most probable topic of each token, with the topics fixed.

    This is the Gibbs update with expected counts instead of sampled counts, so it is deterministic.

    Parameters
    ----------
    likelihoods : array of shape (tokens, topics)
        P(token | topic).
    document_ids : array of shape (tokens,)
        The document of each token, in ascending order.
    prior : array of shape (topics,)
        The Dirichlet parameter of a document's mixture of topics.
    """
    _, starts, lengths = np.unique(document_ids, return_index=True, return_counts=True)
    posteriors = np.zeros_like(likelihoods)
    for _ in range(_INFERENCE_ITERATIONS):
        mixtures = prior + np.add.reduceat(posteriors, starts)
        posteriors = likelihoods * (mixtures.repeat(lengths, 0) - posteriors)
        posteriors /= posteriors.sum(1, keepdims=True)
    return np.asarray(posteriors.argmax(1))
