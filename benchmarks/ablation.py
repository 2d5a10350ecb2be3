"""Score variants of an inducer on dev sets, and print them as a table. The ablation and grid scripts use this."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

import wsibench
from wsibench import Corpus, Dataset, Inducer, Language
from wsibench.evaluation.contexts import locate_targets
from wsibench.inducers.execution import pin_thread_counts
from wsibench.toolkit import Array, hash_values
from wsibench.tuning.dev_sets import split_dev_words

RESAMPLE_COUNT = 2_000


class DevSet:
    """A dev set, and the metric that evaluates it. Its contexts are tokenised once, which is slower than a run."""

    def __init__(
        self, dataset: Dataset, metric: str = "", corpus: Corpus | None = None, seeds: Sequence[int] = (0,)
    ) -> None:
        self.dataset, self.metric = dataset, metric or f"{dataset.headline}_adjusted"
        self.runs = [locate_targets(dataset, Language(dataset.language), seed, corpus) for seed in seeds]
        for words in self.runs[1:]:
            words[:] = [replace(word, contexts=first.contexts) for word, first in zip(words, self.runs[0], strict=True)]

        # Each row has a weight per word. The rows are: seen words, held-out words, all words, then the resamples.
        names = list(dataset.gold)
        seen = np.isin(names, split_dev_words(dataset.words, None)[0])
        resamples = np.random.default_rng(len(names)).multinomial(
            len(names), [1 / len(names)] * len(names), RESAMPLE_COUNT
        )
        self.counts = np.vstack([seen, ~seen, np.ones(len(names)), resamples])

    def score_inducer(self, inducer: Inducer) -> Array:
        """Return the score for each row of `counts`, as a mean over the seeds."""
        results = []
        for words in self.runs:
            inducer.prepare(words)
            with pin_thread_counts(inducer):
                key = {
                    word.name: dict(zip([c.id for c in word.contexts], inducer.induce(word).answers, strict=True))
                    for word in words
                }
            results.append(self.score_key(key))
        return np.asarray(np.mean(results, axis=0))

    def score_key(self, key: Mapping[str, Any]) -> Array:
        """Return the score of the predictions in `key` for each row of `counts`."""
        scores = wsibench.score(self.dataset.gold, key, [self.metric])
        score = scores.catalog[self.metric]
        return np.asarray(score.combine(*scores.get_part_arrays(score), self.counts))


def sample_dataset(dataset: Dataset, max_instances: int, word_count: int | None = None) -> Dataset:
    """Return a sample of the dataset's words and of their labelled instances, selected by hashes of names and ids."""
    dataset = dataset.select_words(sorted(dataset.gold, key=hash_values)[:word_count])
    selected_ids = {
        word: sorted(ids, key=lambda id: hash_values(word, id))[:max_instances] for word, ids in dataset.gold.items()
    }
    instances, gold = (
        {word: {id: value for id, value in table[word].items() if id in selected_ids[word]} for word in table}
        for table in (dataset.words, dataset.gold)
    )
    return replace(dataset, words=instances, gold=gold)


def build_variants(name: str, changes: Sequence[Mapping[str, Any] | str]) -> dict[str, Inducer]:
    """Return an inducer for each change, by its label. A change is a set of options, as a dict or in JSON."""
    options = [json.loads(change) if isinstance(change, str) else change for change in changes]
    return {
        " ".join(f"`{option}={value}`" for option, value in overrides.items()): wsibench.load_inducer(name, **overrides)
        for overrides in options
    }


def print_table(dev_sets: Sequence[DevSet], inducers: Mapping[str, Inducer], extra_sets: Sequence[DevSet] = ()) -> None:
    """Print each inducer's scores, and its mean change from the first, with an interval from a paired bootstrap.

    The `extra_sets` get one column each, for all their words, and are excluded from the change.
    """
    titles = [f"{dev_set.dataset.name} {part}" for dev_set in dev_sets for part in ("seen", "held out")]
    titles += ["change", "95% interval", *(dev_set.dataset.name for dev_set in extra_sets)]
    print("| variant |", " | ".join(titles), "|")
    print("|---|" + "--:|" * len(titles))
    reference_scores = None
    for label, inducer in inducers.items():
        scores = np.array([dev_set.score_inducer(inducer) for dev_set in dev_sets])
        cells = [f"{value:.3f}" for value in scores[:, :2].ravel()]
        if reference_scores is None:
            reference_scores = scores
            cells += ["", ""]
        else:
            change, *resampled = (scores - reference_scores).mean(0)[2:]
            cells += [f"{change:+.3f}", "{:+.3f} to {:+.3f}".format(*np.percentile(resampled, [2.5, 97.5]))]
        cells += [f"{dev_set.score_inducer(inducer)[2]:.3f}" for dev_set in extra_sets]
        print(f"| {label} |", " | ".join(cells).replace("0.", ".").replace("-", "−"), "|", flush=True)
