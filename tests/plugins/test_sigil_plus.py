from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import wsibench
from wsibench import Context, Corpus, InputError, Word
from wsibench.text.target import Target
from wsibench.toolkit import PAD, l2_normalize
from wsibench_sigil import plus
from wsibench_sigil.clustering import cluster_average_linkage, select_cores, smooth_vectors
from wsibench_sigil.context_space import WINDOW_WIDTH, ContextSpace
from wsibench_sigil.offsets import count_by_offset


def make_random_points(seed, size=16):
    return l2_normalize(np.random.default_rng(seed).normal(size=(size, 5)))


def to_sets(groups):
    return {frozenset(map(int, rows)) for rows in groups}


def fit_sigil_plus(corpus=None, contexts=None, **options):
    corpus = corpus or wsibench.load_corpus("demo")
    word = Word("bank.n", Target("bank", "n", corpus.language), [], 7, corpus)
    word.contexts = contexts or corpus.contexts(word.occurrences(40))
    inducer = wsibench.load_inducer("sigil_plus", **options)
    inducer.prepare([word])
    return inducer.fit(word), word


@pytest.mark.parametrize("seed", range(10))
def test_average_linkage_with_initial_groups_matches_reference(seed):
    points, initial_groups = make_random_points(seed), [[0, 5, 9], [1, 2]]
    clusters = initial_groups + [[row] for row in range(16) if row not in (0, 5, 9, 1, 2)]
    while len(clusters) > 4:
        a, b = max(combinations(clusters, 2), key=lambda pair: (points[pair[0]] @ points[pair[1]].T).mean())
        clusters = [rows for rows in clusters if rows not in (a, b)] + [a + b]
    assert to_sets(cluster_average_linkage(points, list(map(np.array, initial_groups)), 4, 0)) == to_sets(clusters)


def test_average_linkage_with_minimum_size_creates_no_outlier_cluster():
    points = l2_normalize(np.array([[1, 0.5, 0]] * 10 + [[0.5, 1, 0]] * 10 + [[0, 0, 1]]))
    assert to_sets(cluster_average_linkage(points, [], 2, 0)) == to_sets([range(20), [20]])
    assert to_sets(cluster_average_linkage(points, [], 2, 0.1)) == to_sets([range(10), range(10, 20)])


def test_smooth_vectors_matches_reference_implementation():
    points = make_random_points(0)
    for point, smoothed in zip(points, smooth_vectors(points, 3), strict=True):
        _, *nearest = sorted(points, key=lambda other: -other @ point)[:4]
        assert smoothed == pytest.approx(l2_normalize(point / 3 + 2 / 3 * np.mean(nearest, axis=0)))


def test_select_cores_returns_typical_contexts_per_sense():
    points = l2_normalize(np.array([[0, 1], [1, 0.1], [1, 0], [1, 0.1], [0, 1]]))
    votes = np.array([[3, 1], [1, 0], [2, 0], [0, 0], [0, 1]])
    assert to_sets(select_cores(points, votes, 2)) == to_sets([[1, 2], [4]])


def test_count_by_offset_matches_reference_implementation():
    tokens = np.random.default_rng(0).integers(8, size=200)
    expected = np.zeros((8, 4, 8))
    for slot, offset in enumerate([-2, -1, 1, 2]):
        for i in range(max(0, -offset), min(200, 200 - offset)):
            expected[tokens[i], slot, tokens[i + offset]] += 1
    assert (
        count_by_offset(tokens, np.arange(tokens.max() + 1), 6, 3).tolist()
        == expected[:6, :, :3].reshape(6, -1).tolist()
    )


def test_find_collocates_assigns_strength_only_to_observed_slot():
    corpus = Corpus.from_texts(["river bank"] * 3 + ["red green blue"] * 8, cached=False)
    space = ContextSpace.from_corpus(corpus, 14, "ppmi", 0.3)
    collocates = space.find_collocates(corpus.windows(corpus.find(Target("bank", "n", corpus.language)), WINDOW_WIDTH))
    strength = np.log((3 + 1) / (3 * 3 / 30 + 1))
    assert collocates.words.tolist() == [corpus.numbers["river"]]
    assert collocates.strengths[0] == pytest.approx([strength, 0, strength, 0, 0])
    assert space.mask_windows(np.array([0, 1, space.size]), np.array([1])).tolist() == [0, PAD, PAD]


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"core": 0}, {"refine": 5}])
@pytest.mark.parametrize("k", [1, 2, 3])
def test_sigil_plus_with_k_returns_k_senses(k, options):
    model, word = fit_sigil_plus(k=k, **options)
    answers = model.predict(word.contexts)
    assert answers.shape == (40, k) and (answers.sum(1) == 1).all() and len(model.describe()) == k


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sigil", "sigil_plus"])
@pytest.mark.parametrize("seeds", [["loan", "river", "money"], ["loan", "river", "money", "water", "guitar", "the"]])
def test_sigil_with_manual_seeds_warns_about_each_unused_seed(name, seeds):
    dataset = wsibench.load_dataset("demo", only=["bank.n"])
    run = wsibench.run(wsibench.load_inducer(name, seeds=seeds, k=2), dataset)
    labels = {label for weights in run.answers["bank.n"].values() for label in weights}
    used_seeds = labels if name == "sigil_plus" else {seeds[int(label)] for label in labels}
    unused_seeds = {seed for seed in seeds if f"no instance has the sense of the seed {seed!r}" in run.notes}
    assert len(used_seeds) > 2 and unused_seeds == set(seeds) - used_seeds


def test_sigil_plus_with_manual_seeds_creates_one_sense_per_seed():
    fitted_word = wsibench.learn(
        "bank.n", wsibench.load_inducer("sigil_plus", seeds=["loan", "river"]), wsibench.load_corpus("demo")
    )
    loan, river = fitted_word.label(["The bank charges interest on savings", "Reeds grow on the muddy bank"])
    assert len(fitted_word.senses) == 2 and (loan, river) == ("loan", "river")


@pytest.mark.slow
def test_sigil_plus_without_core_skips_sigil_matrix(empty_cache):
    fit_sigil_plus(core=0)
    assert not list(empty_cache.glob("sigil/*/matrix.npy"))
    fit_sigil_plus()
    assert len(list(empty_cache.glob("sigil/*/matrix.npy"))) == 1


def test_sigil_plus_above_max_instances_clusters_sample(monkeypatch):
    sample_sizes = []
    monkeypatch.setattr(plus, "MAX_INSTANCES", 25)
    monkeypatch.setattr(plus, "smooth_vectors", lambda vectors, _: sample_sizes.append(len(vectors)) or vectors)
    model, word = fit_sigil_plus(refine_contexts=10)
    assert sample_sizes == [35] and len(model.predict(word.contexts)) == 40


def test_sigil_plus_with_duplicate_contexts_returns_one_sense():
    context = Context("0", "the muddy river bank", (16, 20), wsibench.Language())
    model, word = fit_sigil_plus(contexts=[replace(context, id=str(i)) for i in range(30)], refine_contexts=0)
    assert model.predict(word.contexts).tolist() == [[1]] * 30


@pytest.mark.slow
def test_predict_spans_matches_predict_on_contexts():
    texts = [context.text for context in fit_sigil_plus()[1].contexts]
    corpus = Corpus.from_texts(texts, cached=False)
    model, word = fit_sigil_plus(corpus, runner_up=0.2)
    spans = word.occurrences()
    answers = model.predict_spans(corpus, spans)
    assert answers == pytest.approx(model.predict(corpus.contexts(spans)))
    assert len(np.unique(answers, axis=0)) > 2


def test_compute_graded_weights_gives_second_sense_lower_weight():
    assert plus.compute_graded_weights(np.array([[0.5, 0.48, 0.4]]), 0.04).tolist() == [[1, 0.75, 0]]
    assert plus.compute_graded_weights(np.array([[0.5, 0.5]]), 0).tolist() == [[1, 0]]


@pytest.mark.parametrize("options", [{"refine_contexts": 50_000}, {"word_order": 2}, {"core": -1}, {"neighbours": -1}])
def test_sigil_plus_with_option_out_of_range_raises(options):
    with pytest.raises(InputError, match=next(iter(options))):
        wsibench.load_inducer("sigil_plus", **options)
