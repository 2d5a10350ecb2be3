import time

import numpy as np
import pytest

from wsibench.cache.cache import measure_time, sum_timings
from wsibench.neural import output_cache
from wsibench.toolkit import cached_model_outputs, run_in_batches


def test_only_changed_groups_are_recomputed(empty_cache, monkeypatch):
    monkeypatch.setattr(output_cache, "_CHUNK_SIZE", 4)
    calls = []

    def compute_squares(inputs):
        calls.append(inputs)
        return {"squares": np.square(inputs)}

    for groups in ([[1, 2], [3], [1, 2], list(range(10, 19))], [[3], [5, 6], list(range(10, 19))]):
        calls.clear()
        outputs = cached_model_outputs("test", "key", groups, compute_squares)
        assert [arrays["squares"].tolist() for arrays in outputs] == [np.square(group).tolist() for group in groups]
    assert calls == [[5, 6]]


def test_cached_group_counts_with_its_share_of_original_time(empty_cache, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def compute_slowly(inputs):
        clock[0] += 10 * len(inputs)
        return {"values": np.array(inputs)}

    for groups, expected_seconds in [([[1], [2, 3, 4]], 40), ([[2, 3, 4]], 30), ([[1], [5]], 20)]:
        with measure_time() as timing:
            cached_model_outputs("test", "key", groups, compute_slowly)
        assert sum_timings([timing]) == pytest.approx(expected_seconds)


@pytest.mark.parametrize("is_padded", [False, True])
def test_batches_cover_each_sequence_once_and_restore_order(transformers, monkeypatch, is_padded):
    monkeypatch.setattr("wsibench.neural.batching._PADDED_DEVICES", {"cpu"} if is_padded else set())
    rng, masks = np.random.default_rng(0), []
    sequences = [rng.integers(1, 9, length).tolist() for length in [*rng.integers(1, 40, 200), 700]]

    def sum_tokens(indices, tokens, mask):
        masks.append(mask)
        return ((tokens * mask).sum(1),)

    assert run_in_batches(sum_tokens, sequences, "cpu")[0].tolist() == list(map(sum, sequences))
    assert all(mask.all() for mask in masks) != is_padded
    assert (len(masks) < 15) == is_padded
