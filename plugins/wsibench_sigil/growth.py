"""Neill's sections 5.3 and 5.4: choose the seeds, and grow the senses from them over the relevant words."""

import numpy as np

from wsibench.toolkit import Array, kernel


@kernel
def compute_seed_potentials(affinity: Array, seeds: Array, candidates: Array, threshold: float) -> Array:
    """Return the seed potential that the `seeds` would have with each of the `candidates` added.

    The potential is the harmonic mean, over the seeds, of the number of words assigned to a seed. A word is assigned
    to a seed if that seed's fraction of all seeds' `affinity` to the word is above `threshold`.
    """
    seed_affinity = np.zeros(affinity.shape[1])
    for seed in seeds:
        seed_affinity += affinity[seed]
    potentials, required_affinity = np.empty(len(candidates)), np.empty_like(seed_affinity)
    for i, candidate in enumerate(candidates):
        for w in range(len(required_affinity)):
            required_affinity[w] = threshold * (seed_affinity[w] + affinity[candidate, w])
        reciprocal_sum = 0.0
        for j in range(len(seeds) + 1):
            row, word_count = affinity[seeds[j] if j < len(seeds) else candidate], 0
            for w in range(len(required_affinity)):
                word_count += row[w] > required_affinity[w]
            reciprocal_sum += 1 / word_count
        potentials[i] = (len(seeds) + 1) / reciprocal_sum
    return potentials


def select_seeds(matrix: Array, relevance: Array, k: int, candidate_count: int, epsilon: float) -> list[int]:
    """Return `k` seeds: the best pair among the first `candidate_count` words, extended greedily one at a time."""
    affinity = matrix * relevance[:, None]  # n(s, w) P(W | s)
    np.fill_diagonal(affinity, 1e100)  # A seed always belongs to its own sense.

    def add_best_seed(seeds: list[int], candidates: Array) -> tuple[float, list[int]]:
        potentials = compute_seed_potentials(affinity, np.array(seeds), candidates, 1 - epsilon)
        return potentials.max(), [*seeds, int(candidates[potentials.argmax()])]

    candidate_count = min(candidate_count, len(affinity))
    pairs = (
        add_best_seed([first_seed], np.arange(first_seed + 1, candidate_count))
        for first_seed in range(candidate_count - 1)
    )
    _, seeds = max(pairs, key=lambda pair: pair[0])
    while len(seeds) < min(k, len(affinity)):
        _, seeds = add_best_seed(seeds, np.delete(np.arange(len(affinity)), seeds))
    return seeds[:k]


@kernel
def label_words(matrix: Array, relevance: Array, seeds: Array, smoothing: float) -> Array:
    """Return P(W = S_j | w) for each word and sense. In each round, each sense labels its best unlabelled word."""
    word_count, k = len(relevance), len(seeds)
    probabilities, is_labelled = np.zeros((word_count, k)), np.zeros(word_count, np.bool_)
    support, total = np.zeros((k, word_count)), np.zeros(word_count)
    newly_labelled = list(seeds)
    for sense, seed in enumerate(seeds):
        probabilities[seed, sense], is_labelled[seed] = relevance[seed], True
    while newly_labelled:
        for word in newly_labelled:
            for sense in range(k + 1):
                sums, weight = (support[sense], probabilities[word, sense]) if sense < k else (total, relevance[word])
                for w in range(word_count):
                    sums[w] += (matrix[word, w] + smoothing) * weight
        newly_labelled.clear()
        for sense in range(k):
            best_word, best_probability = -1, -1.0
            for w in range(word_count):
                if not is_labelled[w] and support[sense, w] > best_probability * total[w]:
                    best_word, best_probability = w, support[sense, w] / total[w]
            if best_word >= 0:
                for j in range(k):
                    probabilities[best_word, j] = relevance[best_word] * support[j, best_word] / total[best_word]
                is_labelled[best_word] = True
                newly_labelled.append(best_word)
    return probabilities
