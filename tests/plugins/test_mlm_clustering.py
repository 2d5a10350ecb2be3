"""The steps of `mlm` that follow the pretrained model. They need no PyTorch."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from wsibench import Context, Language, Word
from wsibench.text.target import Target
from wsibench.toolkit import l2_normalize
from wsibench_mlm import Mlm, clustering
from wsibench_mlm.background import Background
from wsibench_mlm.merging import merge_close_clusters
from wsibench_mlm.outputs import Outputs
from wsibench_mlm.patterns import get_default_pattern
from wsibench_mlm.points import Inflections
from wsibench_mlm.sampling import sample_words
from wsibench_mlm.views import compute_mean_distance

HIDDEN_SIZE = 96


def cluster_vectors(vectors, k=10, relative=1, threshold=0, min_cluster_size=2):
    return clustering.cluster_instances(vectors @ vectors.T, k, relative, threshold, min_cluster_size).argmax(1)


def is_same_partition(labels, other_labels):
    return len(set(labels)) == len(set(other_labels)) == len(set(zip(labels, other_labels, strict=True)))


def make_outputs(states):
    """Return `Outputs` with `states` for both the target and the mask, and no substitutes."""
    stacked_states, count = np.stack([states, states], 1), len(states)
    return Outputs(
        np.zeros((count, 0), int),
        np.zeros((count, 0)),
        stacked_states,
        np.zeros_like(stacked_states),
        np.ones_like(stacked_states),
    )


def fit_mlm(states, background, **options):
    """Return a model fitted on `states`, its contexts, and the mutable list of outputs that its reader returns."""
    contexts = [Context(str(n), f"bank {n}", (0, 4), Language()) for n in range(len(states))]
    next_outputs = [make_outputs(states)]
    reader = SimpleNamespace(
        read=lambda _: next_outputs, has_substitutes=False, lemmas=np.array([""]), token_to_lemma=np.zeros(1, int)
    )
    inducer, word = Mlm(**options), Word("bank.n", Target("bank", "n", Language()), contexts, 0)
    inducer.create_reader, inducer._load_background = lambda _: reader, lambda *_: background
    inducer.prepare([word])
    return inducer.fit(word), contexts, next_outputs


def test_cluster_instances_selects_sense_count():
    for sense_count in (1, 2, 4):
        expected_labels = np.arange(40) % sense_count
        cosines = np.where(expected_labels[:, None] == expected_labels, 0.9, 0.1) + 0.1 * np.eye(40)
        assert is_same_partition(clustering.cluster_instances(cosines, 10, 1, 0.37, 2).argmax(1), expected_labels)


def test_cluster_instances_creates_no_cluster_for_outliers():
    axes = np.eye(5)
    vectors = l2_normalize(
        np.vstack([[axes[0] + axes[1]] * 9, [axes[0] + axes[2]] * 6, axes[3] + 0.1 * axes[2], axes[4]])
    )
    assert cluster_vectors(vectors, k=2, relative=0.5)[:16].tolist() == [0] * 9 + [1] * 7


def merge_by_definition(distances, labels, min_separation):
    def compute_separation(pair):
        first, second = (np.flatnonzero(labels == label) for label in pair)
        dispersions = [
            np.mean([distances[i, j] for i, j in itertools.combinations(members, 2)] or [1])
            for members in (first, second)
        ]
        share = min(len(first), len(second)) / len(labels)
        return distances[np.ix_(first, second)].mean() - 0.3 * np.mean(dispersions) + 0.073 * np.log(share)

    while pair := min(itertools.combinations(set(labels), 2), key=compute_separation, default=None):
        if compute_separation(pair) >= min_separation:
            break
        labels = np.where(labels == pair[0], pair[1], labels)
    return labels


def test_merge_close_clusters_matches_definition():
    cluster_counts = set()
    for seed in range(30):
        rng = np.random.default_rng(seed)
        labels = rng.choice(6, 25, p=[0.4, 0.2, 0.2, 0.1, 0.05, 0.05])
        vectors = l2_normalize(rng.normal(size=(6, 8))[labels] + rng.normal(size=(25, 8)))
        distances, min_separation = 1 - vectors @ vectors.T, rng.uniform(0.4, 0.9)
        merged = merge_close_clusters(distances, labels, min_separation)
        assert is_same_partition(merged, merge_by_definition(distances, labels, min_separation))
        cluster_counts.add(len(set(merged)))
    assert cluster_counts >= {1, 2, 3, 4}


def test_separation_merges_topics_of_one_sense_but_keeps_distant_sense():
    rng, topics = np.random.default_rng(0), np.arange(60) % 3
    sense_vectors, topic_vectors = rng.normal(size=(2, 3, HIDDEN_SIZE))
    states = sense_vectors[topics // 2] + 0.5 * topic_vectors[topics] + 0.2 * rng.normal(size=(60, HIDDEN_SIZE))
    background = Background(np.zeros((3, 1, HIDDEN_SIZE), np.float32), np.ones((3, 1)), 0.55)
    for separation, expected_labels in [(None, topics), (0.81, topics // 2)]:
        model, contexts, _ = fit_mlm(states, background, relative=0.1, separation=separation, passage_share=0)
        assert is_same_partition(model.predict(contexts).argmax(1), expected_labels)


def test_centroid_similarities_equal_leave_one_out_cosines():
    vectors, labels = l2_normalize(np.random.default_rng(0).normal(size=(12, 5))), np.arange(12) % 3
    other_members = [[np.delete(vectors, i, 0)[np.delete(labels, i) == sense] for sense in range(3)] for i in range(12)]
    expected = [[vectors[i] @ l2_normalize(group.mean(0)) for group in other_members[i]] for i in range(12)]
    assert clustering._compute_centroid_similarities(vectors @ vectors.T, labels) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("seed", range(20))
def test_cluster_instances_respects_k_and_min_cluster_size(seed):
    rng = np.random.default_rng(seed)
    instance_count, k, min_cluster_size = rng.integers(1, 40), rng.integers(1, 8), rng.integers(1, 4)
    vectors = l2_normalize(rng.normal(size=(instance_count, 6)))
    similarities = clustering.cluster_instances(vectors @ vectors.T, k, 0.7, 0, min_cluster_size)
    sizes = np.bincount(similarities.argmax(1), minlength=similarities.shape[1]).tolist()
    assert (
        len(sizes) <= k and sizes == sorted(sizes, reverse=True) and sizes[-1] >= min(min_cluster_size, instance_count)
    )


def test_cluster_instances_with_duplicate_contexts_returns_one_sense():
    vectors = l2_normalize(np.tile(np.random.default_rng(0).normal(size=HIDDEN_SIZE).astype(np.float32), (30, 1)))
    assert not cluster_vectors(vectors, relative=0.9).any()


def test_compute_sense_weights_adds_second_label_only_for_near_tie():
    weights = clustering.compute_sense_weights(np.array([[0.6, 0.2], [0.4, 0.401]]), 0.9)
    assert weights == pytest.approx(np.array([[1, 0], [0.9512, 1]]))


def test_inflections_remove_makes_clusters_match_senses():
    sense, plural = np.arange(40) % 2, np.arange(40) // 20
    views = np.stack([l2_normalize(np.column_stack([np.ones(40), 0.2 * (2 * sense - 1), 0.3 * (2 * plural - 1)]))] * 3)
    forms = np.array(["bank", "banks"])[plural]
    for fraction, expected in ((0, plural), (0.6, sense)):
        assert is_same_partition(
            cluster_vectors(Inflections.fit(views, forms, fraction).remove(views, forms)[0]), expected
        )
    assert Inflections.fit(views, forms, 0.6).remove(views[:, :1], np.array(["banked"])) == pytest.approx(views[:, :1])


def test_compute_mean_distance_matches_mean_cosine_distance():
    views = l2_normalize(np.random.default_rng(0).normal(1, size=(3, 9, 5)))
    assert compute_mean_distance(views) == pytest.approx(np.mean([pdist(view, "cosine") for view in views[:2]]))


@pytest.fixture(scope="module")
def synthetic_data():
    """A function that generates a word's states, and the background of such words. Axis 0 always encodes the case."""
    rng = np.random.default_rng(0)

    def generate_states(senses):
        centres = rng.normal(size=HIDDEN_SIZE) + 0.35 * rng.normal(size=(max(senses) + 1, HIDDEN_SIZE))
        case_offsets = 6 * rng.choice([-1, 1], (len(senses), 1)) * np.eye(HIDDEN_SIZE)[0]
        return (
            centres[senses] * (1 - np.eye(HIDDEN_SIZE)[0])
            + case_offsets
            + 0.3 * rng.normal(size=(len(senses), HIDDEN_SIZE))
        )

    return generate_states, Background.estimate([make_outputs(generate_states([0] * 6 + [1] * 2)) for _ in range(100)])


def test_background_whitening_suppresses_variance_common_to_all_words(synthetic_data):
    generate_states, background = synthetic_data
    senses = np.arange(60) % 2
    word_states = generate_states(senses)
    fit_results = [fit_mlm(word_states, optional_background)[:2] for optional_background in (background, None)]
    assert [is_same_partition(model.predict(contexts).argmax(1), senses) for model, contexts in fit_results] == [
        True,
        False,
    ]


def test_mlm_with_low_spread_word_returns_one_sense(synthetic_data):
    generate_states, background = synthetic_data
    word_states = generate_states([0] * 60)
    assert (
        fit_mlm(word_states, background)[0].fitted.answers.shape[1]
        == 1
        < fit_mlm(word_states, None)[0].fitted.answers.shape[1]
    )


def test_mlm_predict_assigns_unsampled_and_new_contexts_to_their_sense(synthetic_data, monkeypatch):
    generate_states, background = synthetic_data
    monkeypatch.setattr("wsibench_mlm.MAX_CLUSTERED_INSTANCES", 30)
    senses = np.arange(100) % 2
    word_states = generate_states(senses)
    model, contexts, next_outputs = fit_mlm(word_states[:80], background)
    next_outputs[0] = make_outputs(word_states[80:])
    new_contexts = [Context("new", f"bank, new {n}", (0, 4), Language()) for n in range(20)]
    assert is_same_partition(model.predict([*contexts, *new_contexts]).argmax(1), senses)


def test_sample_words_returns_content_words_with_several_occurrences():
    lines = [f"The {noun} and it were there {n}" for n in range(6) for noun in ("barn", "Barns", "river")]
    words = sample_words([*lines, "a short barn", "the rare quokka was in it"], Language(), 100)
    assert sorted((len(word), {occurrence.target for occurrence in word}) for word in words) == [
        (6, {"river"}),
        (8, {"barn", "Barns"}),
    ]


def test_get_default_pattern_depends_on_language():
    assert [get_default_pattern(Language(code).code) for code in ("deu", "vep")] == [
        "{target} und {mask}",
        "{target} & {mask}",
    ]
