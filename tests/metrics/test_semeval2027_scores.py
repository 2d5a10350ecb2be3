from collections import Counter
from itertools import pairwise, permutations
from statistics import fmean, harmonic_mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import spearmanr

from wsibench.metrics import pairs
from wsibench.metrics.catalog import MetricCatalog
from wsibench.metrics.change_score import index_groups
from wsibench.metrics.period_change import compute_scipy_distance
from wsibench.metrics.scorer import score_keys
from wsibench.stats import resampling

PERIODS = ["c. 1750", "1800-1849", "late 1800s", "1900", "undated"]
LABEL_SETS = st.frozensets(st.sampled_from("abcd"), min_size=1, max_size=3)


def compute_reference_bcubed(gold, system):
    def average_ratios(first, second):
        return fmean(
            fmean(min(len(a & b), len(c & d)) / len(a & b) for b, d in zip(first, second, strict=True) if a & b)
            for a, c in zip(first, second, strict=True)
        )

    return harmonic_mean([average_ratios(system, gold), average_ratios(gold, system)])


def to_key(sets_by_word):
    return {
        word: {str(index): dict.fromkeys(labels, 1.0) for index, labels in enumerate(sets)}
        for word, sets in sets_by_word.items()
    }


def score_word(gold, system, name="extended_bcubed"):
    return score_keys(to_key({"w": gold}), to_key({"w": system}), [name]).metrics[name]


@given(st.lists(st.tuples(LABEL_SETS, LABEL_SETS), min_size=1, max_size=12), st.booleans())
def test_extended_bcubed_matches_definition(instances, is_hard):
    gold, system = ([{min(labels)} if is_hard else labels for labels in side] for side in zip(*instances, strict=True))
    assert score_word(gold, system) == pytest.approx(compute_reference_bcubed(gold, system), abs=1e-12)


def test_extended_bcubed_in_blocks_matches_definition(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_ARRAY_CELLS", 1)
    rng = np.random.default_rng(0)
    gold, system = ([set(rng.choice(list(labels), 2)) for _ in range(60)] for labels in ("abcde", "abcdefghijklmnop"))
    assert score_word(gold, system) == pytest.approx(compute_reference_bcubed(gold, system), abs=1e-12)


def test_extended_bcubed_ignores_weights_and_puts_unanswered_instances_together():
    gold = [{"a"}, {"a", "b"}, {"b"}, {"b"}]
    system = {"w": {"0": {"x": 0.1, "y": 5, "z": 0}, "1": {"z": 2}}}
    expected = compute_reference_bcubed(gold, [{"x", "y"}, {"z"}, {"none"}, {"none"}])
    assert score_keys(to_key({"w": gold}), system, ["extended_bcubed"]).metrics["extended_bcubed"] == pytest.approx(
        expected
    )


def test_extended_bcubed_chance_is_mean_over_permutations():
    gold, system = [{"a"}, {"a", "b"}, {"b"}, {"c"}, {"c"}], [{"x"}, {"x"}, {"x", "y"}, {"y"}, {"z"}]
    expected = fmean(compute_reference_bcubed(gold, shuffled) for shuffled in permutations(system))
    assert score_word(gold, system, "extended_bcubed_chance") == pytest.approx(expected, abs=0.01)


def generate_task(seed, word_counts):
    """Return the gold sets, the system's sets and the periods, by word. Some periods have under ten instances."""
    rng, gold, system, periods = np.random.default_rng(seed), {}, {}, {}
    for word in (f"w{index}@{language}" for language, count in word_counts.items() for index in range(count)):
        periods[word] = [period for period in PERIODS for _ in range(rng.choice([0, 9, 10, 25, 30]))] or ["1900"]
        gold[word], system[word] = ([set(rng.choice(list("abcd"), 2)) for _ in periods[word]] for _ in range(2))
    return gold, system, periods


def score_task(gold, system, periods, names):
    groups = index_groups({word: {str(index): name for index, name in enumerate(row)} for word, row in periods.items()})
    return score_keys(to_key(gold), to_key(system), names, groups=groups)


def compute_reference_changes(sets, periods):
    counts = {period: Counter() for period in PERIODS if period in periods}
    for labels, period in zip(sets, periods, strict=True):
        counts[period].update(dict.fromkeys(labels, 1 / len(labels)))
    return [
        jensenshannon(*([counts[period][label] for label in "abcd"] for period in pair), base=2)
        for pair in pairwise(counts)
        if min(map(periods.count, pair)) >= 10
    ]


def compute_reference_correlation(gold, system, periods, words):
    changes = (
        [d for word in words for d in compute_reference_changes(side[word], periods[word])] for side in (gold, system)
    )
    return spearmanr(*changes).statistic


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_means_over_submitted_languages(seed):
    gold, system, periods = generate_task(seed, {"en": 9, "ru": 4, "sv": 5})
    languages = [[word for word in gold if word.endswith(code)] for code in ("en", "sv")]
    submitted = {word: system[word] for words in languages for word in words}
    metrics = score_task(gold, submitted, periods, ["extended_bcubed", "period_change_spearman"]).metrics
    assert metrics == pytest.approx(
        {
            "extended_bcubed": fmean(
                fmean(compute_reference_bcubed(gold[w], system[w]) for w in words) for words in languages
            ),
            "period_change_spearman": fmean(compute_reference_correlation(gold, system, periods, w) for w in languages),
        }
    )


def test_period_size_is_sum_of_fractional_counts_as_in_organisers_script():
    score = MetricCatalog()["period_change_spearman"]
    pair_counts = []
    for labels in ({"a", "b"}, set("abcdefg")):  # The seven counts sum to 9.999999999999996.
        sets, periods = {"w": [labels] * 10 + [{"a"}] * 10}, {"w": ["1800"] * 10 + ["1900"] * 10}
        pair_counts.append(score_task(sets, sets, periods, [score.name]).parts["gold_period_change"][1])
    assert pair_counts == [[1], [0]]


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=20))
def test_distance_equals_scipy_to_last_bit(counts):
    first, second = np.array([(1, 3), *counts]).T / 3
    assert compute_scipy_distance(first, second) == np.nan_to_num(jensenshannon(first, second, base=2.0))


def test_period_change_of_one_cluster_is_zero():
    gold, _, periods = generate_task(0, {"en": 6})
    names = ["period_change_spearman", "period_change_spearman_chance"]
    assert score_task(
        gold, {word: [{"x"}] * len(gold[word]) for word in gold}, periods, names
    ).metrics == dict.fromkeys(names, 0)


def test_period_change_chance_uses_mean_distance_of_shuffles():
    gold, system, periods = generate_task(1, {"en": 1})
    ((word, sets),), rng = system.items(), np.random.default_rng(0)
    expected = np.mean([compute_reference_changes(rng.permutation(sets), periods[word]) for _ in range(400)], axis=0)
    score = MetricCatalog()["period_change_spearman_chance"]
    values, _ = score_task(gold, system, periods, [score.name]).get_part_arrays(score)
    assert len(expected) and values[0, 1 + len(expected) :] == pytest.approx(expected, abs=0.015)


def test_period_change_resamples_whole_words_and_averages_seeds():
    gold, system, periods = generate_task(2, {"en": 30})
    score, words = MetricCatalog()["period_change_spearman"], list(gold)
    perfect, noisy = (score_task(gold, side, periods, [score.name]).get_part_arrays(score) for side in (gold, system))
    counts = np.random.default_rng(0).integers(0, 3, (1, 30))
    expected = compute_reference_correlation(gold, system, periods, np.repeat(words, counts[0]))
    assert score.combine(*noisy, counts) == pytest.approx([expected])
    assert score.combine(*score.combine.merge_seeds([perfect, noisy]), counts) == pytest.approx([(1 + expected) / 2])
    different, same = resampling.compute_p_values(
        score.combine, perfect, [noisy, score.combine.merge_seeds([perfect] * 2)]
    )
    assert different < 0.01 and same == 1
