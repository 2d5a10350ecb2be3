"""Gibbs sampling of a hierarchical Dirichlet process in the Chinese restaurant franchise (Teh et al. 2006, 5.1).

Each token of a document is assigned to one of that document's tables, and each table has one topic.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from wsibench.toolkit import Array, inline_kernel, kernel

MAX_TOPICS = 100
"""The maximum number of topics in use at the same time."""
_UNASSIGNED = 2**32 - 1
_LANES = 4
"""A loop over the topics is vectorised if its length is a multiple of this number, which divides `MAX_TOPICS`."""


class Priors(NamedTuple):
    """The two concentrations, and the Dirichlet parameter of the topics."""

    gamma: float
    alpha: float
    eta: float


class SamplerState(NamedTuple):
    """The table and topic assignments, and their counts. A document's table IDs start at its first token's index."""

    token_tables: Array
    """The table of each token."""
    table_topics: Array
    """The topic of each table."""
    table_sizes: Array
    """The number of tokens at each table, which is 0 if the table is not in use."""
    counts: Array
    """The number of tokens of each feature (row) in each topic (column)."""
    topic_totals: Array
    """The number of tokens in each topic."""
    table_counts: Array
    """The number of tables of each topic."""


def sample_states(
    tokens: Array, bounds: Array, feature_count: int, priors: Priors, rng: np.random.Generator
) -> Iterator[SamplerState]:
    """Yield the state after each sweep, indefinitely. The first sweep initialises it, and later ones mutate it.

    Parameters
    ----------
    tokens : array of int
        The feature IDs of all documents, concatenated.
    bounds : array of int
        The start offset of each document in `tokens`, followed by the number of tokens.
    feature_count : int
        The number of distinct features.
    priors : Priors
        The parameters of the model.
    rng : numpy.random.Generator
        The random number generator.
    """
    # An unsigned index needs no check for a negative value.
    token_tables, table_topics, table_sizes = (np.full(len(tokens), value, np.uint32) for value in (_UNASSIGNED, 0, 0))
    counts = np.zeros((feature_count, MAX_TOPICS), np.int32)
    state = SamplerState(token_tables, table_topics, table_sizes, counts, np.zeros(MAX_TOPICS), np.zeros(MAX_TOPICS))
    order = rng.permutation(len(bounds) - 1)
    while True:
        _run_sweep(tokens, bounds, order, state, priors, rng)
        yield state


def find_most_probable_state(
    tokens: Array, bounds: Array, feature_count: int, priors: Priors, sweeps: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return each token's topic, and each topic's number of tables, in the most probable sampled state.

    Parameters
    ----------
    tokens, bounds, feature_count, priors, rng
        As for `sample_states`.
    sweeps : int
        The number of sweeps after the initialisation.
    """
    log_factorials = gammaln(np.arange(np.diff(bounds).max() + 1))
    log_rising = gammaln(priors.eta + np.arange(np.bincount(tokens).max() + 1)) - gammaln(priors.eta)
    best_score = -np.inf
    for _, state in zip(range(sweeps + 1), sample_states(tokens, bounds, feature_count, priors, rng), strict=False):
        score = compute_log_probability(state, priors, log_factorials, log_rising)
        if score > best_score:
            best_score, topics, table_counts = score, state.table_topics[state.token_tables], state.table_counts.copy()
    return topics, table_counts


@kernel
def compute_log_probability(state: SamplerState, priors: Priors, log_factorials: Array, log_rising: Array) -> float:
    """Return the log of the joint probability of the tokens and the state, up to a constant.

    `log_factorials[n]` is log Γ(n), and `log_rising[n]` is log Γ(eta + n) - log Γ(eta).
    """
    table_count, eta_sum = state.table_counts.sum(), len(state.counts) * priors.eta
    total: float = table_count * np.log(priors.alpha) - math.lgamma(table_count + priors.gamma)
    for size in state.table_sizes:
        total += log_factorials[max(size, 1)]
    for topic in np.flatnonzero(state.table_counts):
        total += np.log(priors.gamma) + math.lgamma(state.table_counts[topic])
        total += math.lgamma(eta_sum) - math.lgamma(eta_sum + state.topic_totals[topic])
        for count in state.counts[:, topic]:
            total += log_rising[count]
    return total


@kernel
def _run_sweep(
    tokens: Array, bounds: Array, order: Array, state: SamplerState, priors: Priors, rng: np.random.Generator
) -> None:
    """Sample a table for every token and a topic for every table, one document after another."""
    max_length = np.diff(bounds).max()
    topic_priors, buffers = np.empty(MAX_TOPICS), np.empty((3, max(MAX_TOPICS, max_length + 1)))
    table_tokens, repeat_counts = np.empty(max_length + 1, np.uint32), np.zeros(len(state.counts), np.int32)
    topic_limit = _set_topic_priors(state.table_counts, priors.gamma, topic_priors)
    for document in order:
        start, stop = bounds[document], bounds[document + 1]
        topic_limit, table_stop = _sample_tables(
            tokens, start, stop, state, priors, topic_priors, topic_limit, buffers, rng
        )
        topic_limit = _sample_topics(
            tokens,
            start,
            stop,
            table_stop,
            state,
            priors,
            topic_priors,
            topic_limit,
            buffers[0],
            table_tokens,
            repeat_counts,
            rng,
        )


@inline_kernel
def _set_topic_priors(table_counts: Array, gamma: float, topic_priors: Array) -> int:
    """Set each topic's prior weight, and return one more than the last index with a positive weight.

    The weight is the topic's number of tables. The first unused topic represents a new one, with weight `gamma`.
    """
    topic_limit, has_new_topic = 0, False
    for topic in range(len(table_counts)):
        topic_priors[topic] = table_counts[topic]
        if table_counts[topic] == 0 and not has_new_topic:
            topic_priors[topic], has_new_topic = gamma, True
        if topic_priors[topic] > 0:
            topic_limit = topic + 1
    return topic_limit


@inline_kernel
def _update_table_count(
    topic: int, delta: int, table_counts: Array, gamma: float, topic_priors: Array, topic_limit: int
) -> int:
    """Add `delta` (1 or -1) to the table count of `topic`. Return `topic_limit`, as `_set_topic_priors` does."""
    table_counts[topic] += delta
    topic_priors[topic] = table_counts[topic]
    if table_counts[topic] == 0 or table_counts[topic] == delta:
        return _set_topic_priors(table_counts, gamma, topic_priors)
    return topic_limit


@inline_kernel
def _search_cumulative(cumulative: Array, size: int, threshold: float) -> int:
    """Return the first index below `size` whose cumulative weight exceeds `threshold`."""
    index = 0
    for i in range(size - 1):  # Counting is faster than a search, since it has no branch to mispredict.
        index += cumulative[i] <= threshold
    return index


@inline_kernel
def _sample_tables(
    tokens: Array,
    start: int,
    stop: int,
    state: SamplerState,
    priors: Priors,
    topic_priors: Array,
    topic_limit: int,
    buffers: Array,
    rng: np.random.Generator,
) -> tuple[int, int]:
    """Resample the table of each token of one document. Return the new `topic_limit` and the end of its table IDs."""
    token_tables, table_topics, table_sizes, counts, topic_totals, table_counts = state
    gamma, alpha, eta = priors
    likelihoods, topic_cumulative, table_cumulative = buffers[0], buffers[1], buffers[2]
    eta_sum, table_stop = len(counts) * eta, start
    for i in range(start, stop):
        if token_tables[i] != _UNASSIGNED:
            table_stop = max(table_stop, token_tables[i] + 1)
    document_topics, document_sizes = table_topics[start:], table_sizes[start:]
    for i in range(np.uint64(start), np.uint64(stop)):
        feature, table = tokens[i], int(token_tables[i])
        if table != _UNASSIGNED:
            topic = table_topics[table]
            table_sizes[table] -= 1
            counts[feature, topic] -= 1
            topic_totals[topic] -= 1
            if table_sizes[table] == 0:
                topic_limit = _update_table_count(topic, -1, table_counts, gamma, topic_priors, topic_limit)

        new_table_weight, prior_sum, existing_table_weight = 0.0, 0.0, 0.0
        for topic in range(topic_limit):
            likelihoods[topic] = (counts[feature, topic] + eta) / (topic_totals[topic] + eta_sum)
            new_table_weight += topic_priors[topic] * likelihoods[topic]
            prior_sum += topic_priors[topic]
            topic_cumulative[topic] = new_table_weight
        for index in range(table_stop - start):
            existing_table_weight += document_sizes[index] * likelihoods[document_topics[index]]
            table_cumulative[index] = existing_table_weight

        threshold = rng.random() * (existing_table_weight + alpha * new_table_weight / prior_sum)
        if threshold < existing_table_weight:
            table = start + _search_cumulative(table_cumulative, table_stop - start, threshold)
        else:
            table = start
            while table_sizes[table]:
                table += 1
            table_stop = max(table_stop, table + 1)
            table_topics[table] = _search_cumulative(topic_cumulative, topic_limit, rng.random() * new_table_weight)
            topic_limit = _update_table_count(table_topics[table], 1, table_counts, gamma, topic_priors, topic_limit)
        token_tables[i], topic = table, table_topics[table]
        table_sizes[table] += 1
        counts[feature, topic] += 1
        topic_totals[topic] += 1
    return topic_limit, table_stop


@inline_kernel
def _sample_topics(
    tokens: Array,
    start: int,
    stop: int,
    table_stop: int,
    state: SamplerState,
    priors: Priors,
    topic_priors: Array,
    topic_limit: int,
    weights: Array,
    table_tokens: Array,
    repeat_counts: Array,
    rng: np.random.Generator,
) -> int:
    """Resample the topic of each table of one document, and return the new `topic_limit`."""
    token_tables, table_topics, table_sizes, counts, topic_totals, table_counts = state
    gamma, _, eta = priors
    eta_sum = len(counts) * eta
    for table in range(start, table_stop):
        if table_sizes[table] == 0:
            continue
        size, topic = 0, table_topics[table]
        for i in range(np.uint64(start), np.uint64(stop)):
            table_tokens[np.uint64(size)] = tokens[i]
            size += token_tables[i] == table
        for i in range(size):
            counts[table_tokens[i], topic] -= 1
        topic_totals[topic] -= size
        topic_limit = _update_table_count(topic, -1, table_counts, gamma, topic_priors, topic_limit)

        # The likelihood of the table's tokens is a product of per-token ratios, so no gamma function is needed.
        for topic in range(-(-topic_limit // _LANES) * _LANES):
            weights[topic] = topic_priors[topic]
        for i in range(size):
            feature = table_tokens[i]
            numerator_offset, denominator_offset = eta + repeat_counts[feature], eta_sum + i
            repeat_counts[feature] += 1
            for topic in range(-(-topic_limit // _LANES) * _LANES):
                weights[topic] *= (counts[feature, topic] + numerator_offset) / (
                    topic_totals[topic] + denominator_offset
                )
            if i % 16 == 15:
                _normalise_weights(weights, topic_limit)
        for topic in range(1, topic_limit):
            weights[topic] += weights[topic - 1]

        topic = table_topics[table] = _search_cumulative(weights, topic_limit, rng.random() * weights[topic_limit - 1])
        for i in range(size):
            counts[table_tokens[i], topic] += 1
            repeat_counts[table_tokens[i]] = 0
        topic_totals[topic] += size
        topic_limit = _update_table_count(topic, 1, table_counts, gamma, topic_priors, topic_limit)
    return topic_limit


@inline_kernel
def _normalise_weights(weights: Array, topic_limit: int) -> None:
    """Normalise `weights` to sum to 1, so that a long product does not underflow."""
    total = 0.0
    for topic in range(topic_limit):
        total += weights[topic]
    for topic in range(topic_limit):
        weights[topic] /= total
