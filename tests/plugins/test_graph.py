from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency

from wsibench import Context, Corpus, Language, Word
from wsibench.text.target import Target
from wsibench.toolkit import InputError, pack_strings, run_chinese_whispers, unpack_strings
from wsibench_graph import Graph, cooccurrence
from wsibench_graph.cooccurrence import MIN_SIGNIFICANCE, CorpusGraph, compute_log_likelihood_ratio, select_top_edges
from wsibench_graph.senses import GraphModel

TOPICS = [
    ["river", "mud", "boat", "fish", "willow", "shore"],
    ["money", "loan", "credit", "cash", "debt", "teller"],
    ["piano", "violin", "song", "choir", "drum", "flute"],
]


def compute_reference_ratio(joint_count, first_count, second_count, total):
    table = [
        [joint_count, first_count - joint_count],
        [second_count - joint_count, total - first_count - second_count + joint_count],
    ]
    return chi2_contingency(table, correction=False, lambda_="log-likelihood")[0]


def generate_sentences(count, target=("bank",)):
    """Return `count` sentences. The first two of every six contain `target`, one for each of its two senses."""
    rng = np.random.default_rng(0)
    tokenized_sentences = []
    for i in range(count):
        words = rng.choice(TOPICS[min(i % 6, 2)], 4).tolist()
        tokenized_sentences.append([*words[:2], *target, *words[2:]] if i % 6 < 2 else words)
    return tokenized_sentences


def build_corpus(tokenized_sentences):
    """The sentences are random words, so they have no parts of speech."""
    return Corpus.from_texts(map(" ".join, tokenized_sentences)).without_tagger()


def make_context(text):
    return Context(text, text, (text.index("bank"), text.index("bank") + 4), Language())


def fit_graph(corpus, texts, **options):
    word = Word("bank.n", Target("bank", "n", Language()), [make_context(text) for text in texts], 0, corpus)
    inducer = Graph(**options)
    inducer.prepare([word])
    return inducer.fit(word), word


def test_compute_log_likelihood_ratio_matches_scipy():
    scores = compute_log_likelihood_ratio(np.array([30, 40, 2, 1]), 40, np.array([100, 40, 500, 1]), 1000)
    expected = [compute_reference_ratio(30, 40, 100, 1000), compute_reference_ratio(40, 40, 40, 1000), 0, 0]
    assert scores == pytest.approx(expected)


def test_corpus_graph_matches_reference_implementation(monkeypatch, empty_cache):
    monkeypatch.setattr(cooccurrence, "_MEMORY_PER_POSITION", 10**7)
    tokenized_sentences = generate_sentences(300)
    word_counts = Counter(word for sentence in tokenized_sentences for word in set(sentence))
    pair_counts = Counter(pair for sentence in tokenized_sentences for pair in permutations(set(sentence), 2))
    ratios = {
        (a, b): compute_reference_ratio(n, word_counts[a], word_counts[b], 300)
        for (a, b), n in pair_counts.items()
        if n > 1 and n * 300 > word_counts[a] * word_counts[b]
    }
    expected = {pair: ratio for pair, ratio in ratios.items() if ratio >= MIN_SIGNIFICANCE}
    corpus = build_corpus(
        [["the", *(word.replace("boat", "Boats") for word in sentence), "!"] for sentence in tokenized_sentences]
    )
    graph = CorpusGraph.from_corpus(corpus)
    actual = {(graph.lemmas[a], graph.lemmas[b]): weight for (a, b), weight in graph.edges.todok().items()}
    assert actual == pytest.approx(expected, rel=1e-5)
    scores = graph.compute_target_significance(corpus.find(Target("bank", "n", Language())))
    assert scores[graph.lemmas.index("boat")] == pytest.approx(ratios["bank", "boat"])


def test_corpus_graph_splits_long_sentence():
    graph = CorpusGraph.from_corpus(build_corpus([["river"] * 250, ["mud"] * 100]))
    assert (graph.sentence_count, graph.frequencies.tolist()) == (4, [3, 1])


def test_select_top_edges_returns_highest_weights_per_node():
    assert select_top_edges(np.array([1, 0, 1, 1, 0]), np.array([1.0, 2, 5, 3, 4]), 2).tolist() == [4, 1, 2, 3]


@pytest.mark.parametrize("seed", range(5))
def test_chinese_whispers_separates_two_cliques_and_isolated_node(seed):
    weights = np.zeros((11, 11))
    weights[:5, :5] = weights[5:10, 5:10] = 1
    weights[4, 5] = weights[5, 4] = 0.5
    np.fill_diagonal(weights, 0)
    classes = run_chinese_whispers(csr_array(weights), 20, np.random.default_rng(seed))
    assert classes.tolist() == [classes[0]] * 5 + [classes[5]] * 5 + [10]
    assert len(set(classes.tolist())) == 3


@pytest.mark.parametrize("seed", range(5))
def test_chinese_whispers_assigns_highest_weighted_neighbour_class(seed):
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((60, 60)) * (rng.random((60, 60)) < 0.08), 1)
    weights = upper + upper.T
    classes = run_chinese_whispers(csr_array(weights), 100, rng)
    for node in np.flatnonzero(weights.any(1)):
        assert np.bincount(classes, weights[node]).argmax() == classes[node]


@pytest.mark.parametrize("weighting", ["top", "log", "linear"])
def test_graph_finds_two_senses_and_labels_new_contexts(weighting):
    model, _ = fit_graph(build_corpus(generate_sentences(600)), ["bank"], weighting=weighting)
    assert sorted(map(sorted, model.describe())) == sorted(map(sorted, TOPICS[:2]))
    new_contexts = [make_context(text) for text in ["Boats by the bank", "a bank loan", "the muddy river bank", "bank"]]
    answers = model.predict(new_contexts)
    assert answers[0].argmax() == answers[2].argmax() != answers[1].argmax()
    assert answers[3].tolist() == [1, 0]
    assert np.array_equal(answers, np.vstack([model.predict([context]) for context in new_contexts]))


def test_graph_model_vote_decays_with_distance_and_excludes_target():
    votes = np.array([[1.0, 0], [0, 1], [0, 1]])
    model = GraphModel(pack_strings(["river", "loan", "bank"]), votes, np.array(["bank", "banks"]), 3, 1, np.array([]))
    assert model.predict([make_context("loan loan , the bank river banks")]).tolist() == [[0.75, 0.25]]


def test_graph_with_spread_propagates_votes_to_outside_words():
    corpus = build_corpus([*generate_sentences(600), *[["heron", "willow"]] * 20, *[["usury", "debt"]] * 20])
    texts = ["heron bank", "river bank", "usury bank", "loan bank"]
    model, word = fit_graph(corpus, texts, spread=0.5)
    heron, river, usury, loan = model.predict(word.contexts).argmax(1)
    assert heron == river != usury == loan
    assert "heron" not in unpack_strings(fit_graph(corpus, texts, spread=0)[0].lemmas)


def test_graph_with_target_missing_from_corpus_fits_on_instances():
    texts = ["river mud bank boat fish", "money loan bank cash debt", "willow bank shore", "credit bank teller"]
    model, word = fit_graph(build_corpus(generate_sentences(600, target=())), texts)
    first, second, third, fourth = model.predict(word.contexts).argmax(1)
    assert first == third != second == fourth
    assert any("is rare" in note for note in word.notes)


@pytest.mark.parametrize("text", ["the of and", "Nothing relevant stands here.", "bank bank"])
def test_graph_with_no_edges_returns_one_sense(text):
    model, word = fit_graph(Corpus.from_texts([text]), ["a bank loan"])
    assert model.predict(word.contexts) == [0]
    assert any("one sense" in note for note in word.notes)


@pytest.mark.parametrize("options", [{"edges": 501}, {"neighbours": 0}, {"decay": -1}, {"spread": 2}])
def test_graph_with_invalid_option_raises(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Graph(**options)
