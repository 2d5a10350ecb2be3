"""Estimate the gain from tuning on held-out words."""

from collections.abc import Sequence

import numpy as np

from wsibench.metrics.score import Score
from wsibench.metrics.scorer import WordMetricTable
from wsibench.registry.presets import HeldOutGain
from wsibench.stats import resampling


def estimate_held_out_gain(results: Sequence[tuple[Score, WordMetricTable, WordMetricTable]]) -> HeldOutGain:
    """Return the mean objective before and after, given each set's score and its two runs on the held-out words."""
    values, gains = [], []
    for score, before, after in results:
        values.append([score.orient_value(run.metrics[score.name] or 0) for run in (before, after)])
        before_samples, after_samples = resampling.compute_bootstrap_scores(
            score.combine, [before.get_part_arrays(score), after.get_part_arrays(score)]
        )
        gains.append(before_samples - after_samples if score.lower_is_better else after_samples - before_samples)
    word_count = sum(len(before.words) for _, before, _ in results)
    interval = resampling.compute_percentile_interval(np.mean(gains, axis=0)) if word_count > len(results) else None
    before_mean, after_mean = np.mean(values, axis=0).round(4).tolist()
    return HeldOutGain(
        words=word_count,
        before=before_mean,
        after=after_mean,
        interval=interval and (round(interval[0], 4), round(interval[1], 4)),
    )
