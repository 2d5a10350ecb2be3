"""The fast paths for scoring large and very small words match the reference definitions."""

import math
from itertools import combinations

import numpy as np
import pytest

import wsibench
from wsibench import score_labels
from wsibench.evaluation import task
from wsibench.metrics import mapped, pairs, word


def generate_graded_labels(rng, instance_count, label_count, max_labels, min_weight=1):
    def generate_instance():
        sampled_labels = rng.integers(label_count, size=rng.integers(1, max_labels + 1))
        return {f"s{label:03}": int(rng.integers(min_weight, 4)) for label in sampled_labels} | {
            f"s{sampled_labels[0]:03}": 2
        }

    return [generate_instance() for _ in range(instance_count)]


@pytest.mark.slow
@pytest.mark.parametrize(("senses", "clusters"), [(20, 9), (3, 900)])
def test_fuzzy_bcubed_in_blocks_matches_single_array_result(monkeypatch, senses, clusters):
    rng = np.random.default_rng(0)
    keys = (
        generate_graded_labels(rng, 600, senses, 3, min_weight=0),
        [None, *generate_graded_labels(rng, 599, clusters, 3)],
    )
    metric_names = ["fuzzy_bcubed", "fuzzy_bcubed_chance"]
    expected = score_labels(*keys, metric_names)
    monkeypatch.setattr(pairs, "MAX_ARRAY_CELLS", 0)
    monkeypatch.setattr(pairs, "_BLOCK", 100)
    assert score_labels(*keys, metric_names) == pytest.approx(expected, abs=1e-12)


def compute_reference_graded_scores(gold, answer, sense_count):
    gold_weights, answer_weights = (
        {label: weight / max(weights.values()) for label, weight in weights.items()} for weights in (gold, answer)
    )
    union = sorted(gold_weights.keys() | answer_weights.keys())
    gold_ranking, answer_ranking = (
        sorted(union, key=lambda label: (weights.get(label, 0), label), reverse=True)
        for weights in (gold_weights, answer_weights)
    )

    def compute_distance(permutation):
        cost = [
            1 if i == target_index else 1 - (i + target_index - 1) / (2 * sense_count)
            for i, target_index in enumerate(permutation)
        ]
        return sum(
            cost[i] * cost[j] for i, j in combinations(range(len(permutation)), 2) if permutation[i] > permutation[j]
        )

    def compute_gain(label):
        low, high = sorted([gold_weights.get(label, 0), answer_weights.get(label, 0)])
        return low / high * (2 ** (1 + gold_weights.get(label, 0)) - 1) if high else 1

    def compute_dcg(gains):
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(gains))

    tau = 1 - compute_distance([answer_ranking.index(label) for label in gold_ranking]) / (
        compute_distance(range(len(union))[::-1]) or 1
    )
    dcg = compute_dcg(map(compute_gain, sorted(union, key=lambda label: -answer_weights.get(label, 0))))
    ideal_dcg = compute_dcg(sorted((2 ** (1 + weight) for weight in gold_weights.values()), reverse=True))
    return len(gold_weights.keys() & answer_weights.keys()) / len(union), tau, dcg / ideal_dcg


@pytest.mark.parametrize("labels", [4, 150])
def test_graded_metrics_match_reference_implementation(labels):
    rng = np.random.default_rng(0)
    gold, system = (
        generate_graded_labels(rng, 30, labels, 4, min_weight=0),
        generate_graded_labels(rng, 30, labels, labels, min_weight=0),
    )
    sense_count = len(set().union(*gold, *system))
    expected = np.mean(
        [compute_reference_graded_scores(*pair, sense_count) for pair in zip(gold, system, strict=True)], axis=0
    )
    actual = score_labels(gold, system, ["jaccard", "weighted_tau", "wndcg"], mapping=False)
    assert list(actual.values()) == pytest.approx(expected, abs=1e-12)


def test_mapped_metrics_with_deduplication_are_unchanged(monkeypatch):
    rng = np.random.default_rng(0)
    keys = generate_graded_labels(rng, 500, 6, 2), [None, *generate_graded_labels(rng, 499, 3, 2)]
    metric_names = ["jaccard", "weighted_tau", "wndcg", "single_sense_f"]
    monkeypatch.setattr(mapped, "_BLOCK_CELLS", 100)
    deduplicated_scores = score_labels(*keys, metric_names)
    monkeypatch.setattr(mapped, "DEDUPLICATION_THRESHOLD", 500)
    assert score_labels(*keys, metric_names) == pytest.approx(deduplicated_scores, abs=1e-12)


def test_score_small_words_with_memoization_is_unchanged(monkeypatch):
    rng = np.random.default_rng(0)
    gold = {f"w{n}": dict(enumerate(generate_graded_labels(rng, 3, 2, 1 + n % 2))) for n in range(200)}
    system = {name: dict(enumerate(rng.integers(-1, 3, size=3).tolist())) for name in gold}
    memoized_statistics = wsibench.score(gold, system).parts
    monkeypatch.setattr(word, "_TINY", 0)
    for name, statistic in wsibench.score(gold, system).parts.items():
        assert np.array(memoized_statistics[name]) == pytest.approx(np.array(statistic), abs=1e-12), name


def test_locate_targets_is_called_once_for_run_and_baselines(monkeypatch):
    calls, original_locate_targets = [], task.locate_targets
    monkeypatch.setattr(
        task, "locate_targets", lambda *arguments: calls.append(1) or original_locate_targets(*arguments)
    )
    run = wsibench.run(wsibench.load_inducer("random", k=2), wsibench.load_dataset("demo"), store="results", seed=1)
    assert len(calls) == 1
    assert (
        run.answers == wsibench.run(wsibench.load_inducer("random", k=2), wsibench.load_dataset("demo"), seed=1).answers
    )
