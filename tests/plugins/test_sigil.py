from itertools import combinations
from statistics import harmonic_mean

import numpy as np
import pytest

import wsibench
from wsibench import Corpus, InputError
from wsibench_sigil import neighbourhood
from wsibench_sigil.disambiguation import compute_sense_votes
from wsibench_sigil.growth import label_words, select_seeds


def make_random_matrix(seed, size=14):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.integers(1, 60, (size, size)) * (rng.random((size, size)) < 0.4), 1)
    return (upper + upper.T).astype(float), rng.random(size)


def compute_reference_potential(matrix, relevance, seeds):
    word_counts = [1] * len(seeds)
    for word in set(range(len(matrix))) - set(seeds):
        affinities = [matrix[seed, word] * relevance[seed] for seed in seeds]
        for j, affinity in enumerate(affinities):
            word_counts[j] += affinity > 0 and affinity / sum(affinities) > 0.95
    return harmonic_mean(word_counts)


@pytest.mark.parametrize("seed", range(10))
def test_select_seeds_matches_reference_implementation(seed):
    matrix, relevance = make_random_matrix(seed)
    seeds = select_seeds(matrix, relevance, 5, 8, 0.05)
    max_potential = max(compute_reference_potential(matrix, relevance, pair) for pair in combinations(range(8), 2))
    assert compute_reference_potential(matrix, relevance, seeds[:2]) == pytest.approx(max_potential)
    for k in range(2, 5):
        max_potential = max(
            compute_reference_potential(matrix, relevance, [*seeds[:k], w]) for w in range(14) if w not in seeds[:k]
        )
        assert compute_reference_potential(matrix, relevance, seeds[: k + 1]) == pytest.approx(max_potential)
    assert select_seeds(matrix, relevance, 3, 8, 0.05) == seeds[:3]


@pytest.mark.parametrize("seed", range(10))
def test_label_words_matches_reference_implementation(seed):
    matrix, relevance = make_random_matrix(seed)
    seeds = [3, 0, 7]
    labelled = {word: np.eye(3)[j] * relevance[word] for j, word in enumerate(seeds)}
    while len(labelled) < 14:
        candidates = {
            w: sum((matrix[i, w] + 0.1) * labelled[i] for i in labelled)
            / sum((matrix[i, w] + 0.1) * relevance[i] for i in labelled)
            for w in range(14)
            if w not in labelled
        }
        for j in range(min(3, len(candidates))):
            best_word = max(candidates, key=lambda w: candidates[w][j])
            labelled[best_word] = relevance[best_word] * candidates.pop(best_word)
    assert label_words(matrix, relevance, np.array(seeds), 0.1) == pytest.approx(
        np.array([labelled[w] for w in range(14)])
    )


def test_compute_sense_votes_sums_table_rows_of_context_words():
    words = ["securities", "borrowers", "holiday", "river", "canal", "approached", "behind", "we", "the"]
    table = np.array([[489, 0], [452, 4], [322, 119], [0, 610], [21, 443], [45, 68], [5, 26]])
    window = np.array([[words.index(word) for word in ["we", "approached", "the", "canal"]] + [-1]])
    assert compute_sense_votes(window, np.arange(7), table).tolist() == [[66, 511]]


def test_similarity_matrix_with_blocks_drops_singleton_pairs():
    corpus = Corpus.from_texts(["a b", "a b", "a c", "a c"], cached=False)
    word_ids = np.array([corpus.numbers[word] for word in "abc"])
    counts = [
        neighbourhood.compute_similarity_matrix(
            corpus, word_ids, 14, neighbourhood.split_into_blocks(corpus, block_size)
        )[0]
        for block_size in (None, 6)
    ]
    assert np.array(counts).tolist() == [[0, 2, 2], [0, 2, 0]]


@pytest.mark.parametrize("seeds", [["loan", "river"], {"bank.n": ["loan", "river"]}])
def test_sigil_with_manual_seeds_creates_one_sense_per_seed(seeds):
    fitted_word = wsibench.learn("bank.n", wsibench.load_inducer("sigil", seeds=seeds), wsibench.load_corpus("demo"))
    assert fitted_word.label(["The bank charges interest on savings", "Reeds grow on the muddy bank"]) == ["0", "1"]
    assert {sense.words[0] for sense in fitted_word.senses} == {"loan", "river"}


def test_sigil_with_seed_missing_from_corpus_raises():
    with pytest.raises(InputError, match="'quoll'"):
        wsibench.run(wsibench.load_inducer("sigil", seeds=["quoll", "river"]))


@pytest.mark.slow
def test_sigil_sweep_over_k_reuses_cached_matrix(cli, empty_cache):
    cli("-m", "inducer=sigil", "inducer.k=2,3,10")
    assert len(list(empty_cache.glob("sigil/*/matrix.npy"))) == 9


def test_sigil_with_no_relevant_context_word_has_lower_confidence():
    fitted_word = wsibench.learn("bank.n", wsibench.load_inducer("sigil", k=2), wsibench.load_corpus("demo"))
    uninformative_weights, informative_weights = fitted_word.weights(["Zzyx bank", "the muddy river bank"])
    assert sum(uninformative_weights.values()) == pytest.approx(1)
    assert max(uninformative_weights.values()) < max(informative_weights.values())


def test_refine_option_is_accepted_only_by_sigil_plus():
    with pytest.raises(InputError, match="refine"):
        wsibench.load_inducer("sigil", refine=5)
    with pytest.raises(InputError, match="use inducer=sigil"):
        wsibench.load_inducer("sigil_plus", refine=0)
    assert [wsibench.load_inducer(name).conversion for name in ("sigil", "sigil_plus")] == ["hard", "as_given"]


@pytest.mark.parametrize("seed", ["banks", "Bank"])
def test_sigil_with_target_form_as_seed_raises(seed):
    corpus = wsibench.Corpus.from_texts(["The bank lent money.", "Banks line the river."])
    with pytest.raises(wsibench.InputError, match="is a form of the target"):
        wsibench.learn("bank.n", wsibench.load_inducer("sigil", seeds=[seed, "river"]), corpus)
