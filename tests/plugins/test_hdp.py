from collections import Counter
from dataclasses import replace
from itertools import islice, product
from math import factorial, prod

import numpy as np
import pytest
from scipy.special import gammaln, poch

from wsibench import Context, Corpus, Language, Word
from wsibench.text.target import Target
from wsibench.toolkit import InputError
from wsibench_hdp import Hdp
from wsibench_hdp.features import Documents, Features, extract_corpus_passages, extract_instance_passages
from wsibench_hdp.franchise import MAX_TOPICS, Priors, compute_log_probability, find_most_probable_state, sample_states
from wsibench_hdp.senses import infer_topics

DOCUMENTS = [[0, 0, 1], [1, 2], [], [2]]


def generate_partitions(items):
    if not items:
        yield []
        return
    for rest in generate_partitions(items[1:]):
        yield [[items[0]], *rest]
        for i in range(len(rest)):
            yield [*rest[:i], [items[0], *rest[i]], *rest[i + 1 :]]


def compute_crp_probability(groups, concentration):
    weight = prod(concentration * factorial(len(group) - 1) for group in groups)
    return weight / poch(concentration, sum(map(len, groups)))


def freeze_groups(groups):
    return frozenset(map(frozenset, groups))


def group_indices(labels):
    return freeze_groups(np.flatnonzero(labels == label).tolist() for label in set(labels.tolist()))


def flatten_documents(documents):
    return np.array([t for d in documents for t in d], np.uint32), np.cumsum([0, *map(len, documents)])


def compute_exact_posterior(documents, feature_count, priors):
    """Return the probability of every pair of a table assignment and a partition of the tokens into topics."""
    tokens, bounds = flatten_documents(documents)
    joint = {}
    token_indices = [list(range(start, start + len(d))) for start, d in zip(bounds, documents, strict=False)]
    for seating in product(*map(generate_partitions, token_indices)):
        tables = [table for document in seating for table in document]
        for table_partition in generate_partitions(tables):
            topics = [[index for table in topic for index in table] for topic in table_partition]
            weight = prod(compute_crp_probability(d, priors.alpha) for d in seating) * compute_crp_probability(
                table_partition, priors.gamma
            )
            for topic in topics:
                weight *= prod(poch(priors.eta, n) for n in Counter(tokens[topic]).values())
                weight /= poch(feature_count * priors.eta, len(topic))
            joint[freeze_groups(tables), freeze_groups(topics)] = weight
    total = sum(joint.values())
    return {state: weight / total for state, weight in joint.items()}


def make_state_key(state):
    return group_indices(state.token_tables), group_indices(state.table_topics[state.token_tables])


@pytest.mark.slow
@pytest.mark.parametrize("priors", [Priors(0.1, 1.0, 0.5), Priors(1.5, 0.7, 0.2)])
def test_sample_states_matches_exact_posterior(priors):
    posterior, sample_count = compute_exact_posterior(DOCUMENTS, 3, priors), 30_000
    states = islice(sample_states(*flatten_documents(DOCUMENTS), 3, priors, np.random.default_rng(0)), sample_count)
    state_counts = Counter(
        (state.token_tables.tobytes(), state.table_topics[state.token_tables].tobytes()) for state in states
    )
    frequencies = Counter()
    for labels, count in state_counts.items():
        frequencies[tuple(group_indices(np.frombuffer(buffer, np.int32)) for buffer in labels)] += count / sample_count
    assert set(frequencies) <= set(posterior)
    assert sum(abs(frequencies[state] - p) for state, p in posterior.items()) / 2 < 0.05
    for topic_count in range(1, 5):
        expected = sum(p for state, p in posterior.items() if len(state[1]) == topic_count)
        assert sum(p for state, p in frequencies.items() if len(state[1]) == topic_count) == pytest.approx(
            expected, abs=0.015
        )


def test_compute_log_probability_matches_exact_value_up_to_constant():
    priors, n = Priors(1.5, 0.7, 0.2), np.arange(7)
    posterior, tables = compute_exact_posterior(DOCUMENTS, 3, priors), (gammaln(n), np.log(poch(priors.eta, n)))
    differences = [
        compute_log_probability(state, priors, *tables) - np.log(posterior[make_state_key(state)])
        for state in islice(sample_states(*flatten_documents(DOCUMENTS), 3, priors, np.random.default_rng(0)), 200)
    ]
    assert np.ptp(differences) < 1e-9


def test_find_most_probable_state_returns_posterior_mode():
    priors = Priors(0.5, 0.2, 0.05)
    posterior = compute_exact_posterior(DOCUMENTS, 3, priors)
    topics, _ = find_most_probable_state(*flatten_documents(DOCUMENTS), 3, priors, 500, np.random.default_rng(0))
    assert group_indices(topics) == max(posterior, key=posterior.get)[1]


def test_hdp_with_disjoint_vocabularies_finds_separate_topics():
    rng = np.random.default_rng(0)
    documents = [(rng.integers(100, size=200) + 100 * (i % 3)).tolist() for i in range(30)]
    topics, _ = find_most_probable_state(*flatten_documents(documents), 300, Priors(1.0, 1.0, 0.1), 50, rng)
    dominant_topics = [np.bincount(row).argmax() for row in topics.reshape(30, 200)]
    assert group_indices(np.array(dominant_topics)) == group_indices(np.arange(30) % 3)


def test_hdp_topic_count_is_capped_at_max_topics():
    documents = [[i] * 3 for i in range(3 * MAX_TOPICS)]
    topics, tables = find_most_probable_state(
        *flatten_documents(documents), len(documents), Priors(1e6, 1.0, 1e-6), 3, np.random.default_rng(0)
    )
    assert set(topics.tolist()) == set(range(MAX_TOPICS))
    assert tables.all()


def test_infer_topics_assigns_ambiguous_token_to_document_topic():
    ambiguous_token, second_topic_token = [0.11, 0.1], [0.001, 0.2]
    likelihoods = np.array([ambiguous_token, ambiguous_token, second_topic_token, second_topic_token])
    assert infer_topics(likelihoods, np.array([0, 2, 2, 2]), np.array([0.5, 0.5])).tolist() == [0, 1, 1, 1]


TEXT = "Frogs sing. Herons waited. The boats reached the bank of a muddy river, not banks. Otters swam. Owls hunt."


def make_context(text, target="bank"):
    start = text.index(target)
    return Context("1", text, (start, start + len(target)), Language())


def extract_features(passages, positions=2, stop_words=False):
    documents = Features(np.array(["bank", "banks"]), positions, stop_words).extract_documents(passages, Language())
    return sorted(documents.names[documents.tokens].tolist())


@pytest.mark.parametrize(
    ("stop_words", "positional"),
    [(False, ["boat -2", "reach -1", "muddy +1", "river +2"]), (True, ["reach -2", "the -1", "of +1", "a +2"])],
)
def test_extract_documents_returns_bag_and_positional_features(stop_words, positional):
    bag = ["heron", "wait", "boat", "reach", "muddy", "river", "otter", "swim"]
    assert extract_features(extract_instance_passages([make_context(TEXT)], 1), 2, stop_words) == sorted(
        bag + positional
    )


@pytest.mark.parametrize("sentences", [0, 1, 5])
@pytest.mark.parametrize(
    ("text", "target"),
    [(TEXT, "bank"), ("Frogs sing. Herons wait. Bank swallows nest. Owls hunt. Cats sleep.", "Bank"), ("bank", "bank")],
)
def test_corpus_and_instance_passages_give_same_features(text, target, sentences):
    corpus = Corpus.from_texts(["Other documents come first.", text, "More documents follow."], cached=False)
    spans = corpus.positions(corpus.lookup(["bank"]))[:, None] + np.arange(2)
    expected = extract_features(extract_instance_passages([make_context(text, target)], sentences))
    assert extract_features(extract_corpus_passages(corpus, spans, sentences)) == expected


def test_drop_rare_features_removes_tokens_and_updates_bounds():
    documents = Documents(
        np.array(["a", "b", "c"]), np.array([0, 2, 1, 2, 0]), np.array([0, 2, 3, 5])
    ).drop_rare_features(2)
    assert documents.names[documents.tokens].tolist() == ["a", "c", "c", "a"]
    assert documents.bounds.tolist() == [0, 2, 2, 4]


def generate_two_sense_contexts(count):
    rng = np.random.default_rng(0)
    topics = [["river", "mud", "boat", "fish", "reed", "shore"], ["money", "loan", "credit", "cash", "debt", "teller"]]
    texts = [" ".join([*rng.choice(topics[i % 2], 4), "bank", *rng.choice(topics[i % 2], 4)]) for i in range(count)]
    return [replace(make_context(text), id=str(i)) for i, text in enumerate(texts)]


def make_bank_word(contexts, texts):
    return Word("bank.n", Target("bank", "n", Language()), contexts, 0, Corpus.from_texts(texts, cached=False))


def test_hdp_finds_two_senses_and_labels_new_contexts():
    contexts = generate_two_sense_contexts(300)
    model = Hdp().fit(make_bank_word(contexts[:20], [c.text for c in contexts[40:]]))
    new_contexts = contexts[20:40]
    answers = model.predict(new_contexts)
    assert group_indices(answers.argmax(1)) == group_indices(np.arange(20) % 2)
    assert np.array_equal(answers, np.vstack([model.predict([context]) for context in new_contexts]))
    assert model.predict([make_context("bank")])[0, 0] == 1
    assert model.predict([]).shape == (0, answers.shape[1])
    assert "river" in model.describe()[answers[0].argmax()]


def test_hdp_with_target_missing_from_corpus_fits_on_instances():
    word = make_bank_word(generate_two_sense_contexts(100), ["Nothing relevant stands here."])
    assert group_indices(Hdp().fit(word).predict(word.contexts).argmax(1)) == group_indices(np.arange(100) % 2)
    assert any("is rare" in note for note in word.notes)


def test_hdp_with_no_frequent_feature_returns_one_sense():
    word = make_bank_word([make_context("bank")], ["Nothing relevant stands here."])
    assert Hdp().fit(word).predict(word.contexts) == [0]
    assert any("one sense" in note for note in word.notes)


@pytest.mark.parametrize("options", [{"gamma": 0}, {"eta": float("nan")}, {"sweeps": 0}, {"positions": 101}])
def test_hdp_with_invalid_option_raises(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Hdp(**options)
