"""A run's time counts each cache entry once, with its original build time."""

import time

import numpy as np
import pytest

from wsibench.cache.cache import get_or_build_arrays, measure_time, sum_timings


@pytest.mark.parametrize("order", [["a", "b"], ["b", "a"]])
def test_entry_used_inside_builds_counts_once_in_every_run(empty_cache, monkeypatch, order):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    def build_table():
        clock[0] += 100
        return {"values": np.zeros(1)}

    def build_word():
        clock[0] += 1
        return get_or_build_arrays("test", "table", build_table)

    for keys in (order, order, ["a"], ["b"], ["c"]):
        with measure_time() as timing:
            for key in keys:
                get_or_build_arrays("test", key, build_word)
        assert sum_timings([timing]) == pytest.approx(100 + len(keys))
