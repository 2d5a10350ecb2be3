"""Change between groups, and agreement between labellings."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import adjusted_rand_score

from wsibench.metrics.change import compute_change
from wsibench.stats.agreement import compute_mean_agreement, compute_pair_agreement, compute_stability


def test_compute_change_equals_jensen_shannon_distance():
    table = np.array([[30, 2, 0], [5, 9, 0], [0, 4, 0], [0, 0, 0]])
    assert compute_change(table) == pytest.approx(jensenshannon(table[:, 0], table[:, 1], base=2))
    assert compute_change(np.diag([3, 50, 7])) == pytest.approx(1)
    assert compute_change([[1, 2, 4], [3, 6, 12]]) == 0
    assert math.isnan(compute_change([[3, 0], [4, 0]]))


def test_agreement_equals_adjusted_rand_index():
    first_labels, noise = np.random.default_rng(0).integers(4, size=(2, 200))
    second_labels = np.where(noise == 0, 9, first_labels)
    assert compute_pair_agreement(first_labels, second_labels.astype(str)) == pytest.approx(
        adjusted_rand_score(first_labels, second_labels)
    )
    assert compute_mean_agreement([first_labels, first_labels + 1, second_labels]) == pytest.approx(
        (1 + 2 * adjusted_rand_score(first_labels, second_labels)) / 3
    )


def test_mean_agreement_excludes_pairs_of_trivial_clusterings():
    assert math.isnan(compute_mean_agreement([[0, 0, 0], [1, 1, 1]]))
    assert math.isnan(compute_mean_agreement([[0, 1, 2], [2, 1, 0]]))
    assert math.isnan(compute_mean_agreement([[], []]))
    assert compute_mean_agreement([[0, 0, 0], [0, 0, 0], [0, 1, 1]]) == 0


def test_compute_stability_matches_worked_examples():
    assert compute_stability(list("aaaabc"), [[0, 0, 0, 0, 1, 1], [5, 5, 6, 6, 7, 8]]) == {
        "a": 0.75,
        "b": 0.75,
        "c": 0.75,
    }
    assert compute_stability([0, 0, 0, 1], [[0, 0, 0, 0]]) == {0: 0.75, 1: 0.25}
    assert math.isnan(compute_stability([0], [])[0])
