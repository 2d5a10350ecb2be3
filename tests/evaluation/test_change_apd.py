import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, jensenshannon, pdist
from scipy.stats import spearmanr

from tests.helpers import write_plugin

DATASET = "dataset=file", "dataset.path=uses.csv"
EMBEDDING = "inducer=embedding", "inducer.vectors=vectors.npz", "inducer.k=1", "name=vectors", *DATASET


@pytest.fixture
def instances():
    rng = np.random.default_rng(0)
    rows = [
        (f"w{word}", index, f"w{word} {index}", int(rng.random() < word / 9 * (index % 2)), index % 2)
        for word in range(9)
        for index in range(30)
    ]
    table = pd.DataFrame(rows, columns=["word", "id", "context", "sense", "group"])
    table.to_csv("uses.csv", index=False)
    vectors = np.eye(4)[table.sense] + rng.normal(0, 0.6, (len(table), 4))
    np.savez("vectors.npz", ids=table.id, words=table.word, vectors=vectors)
    return table.assign(vector=list(vectors))


def compute_reference_scores(instances):
    changes = []
    for _, word in instances.groupby("word"):
        first, second = (group for _, group in word.groupby("group"))
        gold = jensenshannon(*(np.bincount(group.sense, minlength=2) for group in (first, second)))
        between = cdist(np.stack(first.vector), np.stack(second.vector), "cosine").mean()
        changes.append((round(gold, 9), between, pdist(np.stack(word.vector), "cosine").mean()))
    gold, *predicted = zip(*changes, strict=True)
    return [spearmanr(gold, distances).statistic for distances in predicted]


def get_scores(row):
    return [row["metrics"].get(name) for name in ("change_apd", "change_apd_chance")]


def test_change_apd_matches_reference_and_is_shown_only_with_vectors(instances, cli, rows):
    assert "APD" not in cli("inducer=random", *DATASET).out
    assert "APD" in cli(*EMBEDDING).out
    assert get_scores(rows()["vectors"]) == pytest.approx(compute_reference_scores(instances))
    assert get_scores(rows()["random"]) == [None, None]


def test_changed_groups_never_keep_earlier_distances(instances, cli, rows):
    cli(*EMBEDDING)
    assert "running" not in cli(*EMBEDDING).err
    regrouped = instances.assign(group=instances.id // 15)
    regrouped.drop(columns="vector").to_csv("uses.csv", index=False)
    cli("rescore", *DATASET)
    assert get_scores(rows()["vectors"]) == [None, None]
    assert "the groups changed" in cli(*EMBEDDING).err
    assert get_scores(rows()["vectors"]) == pytest.approx(compute_reference_scores(regrouped))


def test_invalid_vectors_fail_run(instances, cli):
    plugin = write_plugin("return [0] * n", fields="compute_vectors = lambda self, word: np.ones(3)")
    assert "a row for each of the 30 contexts" in cli("inducer=mine", plugin, *DATASET, status=1).err
