from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import CASES, write_file
from wsibench import Dataset, InputError
from wsibench.cache import download

METRIC = "supervised_recall"
GOLD, SYSTEM = list("aaabbb"), [0, 0, 1, 1, 1, 2]
# Instance 0 is correct. Instance 2 is incorrect, since the rest of its cluster is b. The cluster of instance 3 has a
# tie, which resolves to a. The cluster of instance 5 has no mapping. With instances 2 and 3 held out, 3 is correct.
FOLDS = [[0], [2], [3], [5], [0, 2, 3]]
EXPECTED_RECALL = (1 + 0 + 0 + 0 + 2 / 3) / 5


def compute_recall(gold, system, folds, **options):
    return wsibench.score_labels(gold, system, [METRIC], folds=folds, **options)[METRIC]


def test_supervised_recall_matches_worked_example():
    assert compute_recall(GOLD, SYSTEM, FOLDS) == pytest.approx(EXPECTED_RECALL)


def test_supervised_recall_uses_unnormalized_weights():
    assert compute_recall(list("aabb"), [{"x": 1}, {"x": 1}, {"x": 3}, {"x": 1}], [[3]] * 5) == 1
    assert compute_recall(list("aabb"), [{"x": 1}] * 4, [[3]] * 5) == 0


def test_supervised_recall_unanswered_instance_counts_as_incorrect():
    assert compute_recall(list("aaa"), [0, 0, None], [[1, 2]] * 5) == 0.5
    assert compute_recall(list("aaa"), [None] * 3, [[1, 2]] * 5) == 0


def test_supervised_recall_without_mapping_compares_labels_directly():
    assert compute_recall(list("aabb"), ["b", "b", "b", None], [[0, 2, 3]] * 5, mapping=False) == pytest.approx(1 / 3)


def test_supervised_recall_weights_folds_equally_regardless_of_size():
    gold = {"right": dict.fromkeys("123", "a"), "wrong": dict(zip("123", "abc", strict=True))}
    system = {word: dict.fromkeys("123", "x") for word in gold}
    scores = wsibench.score(gold, system, folds=[{"right": ["1"]}, *[{"right": ["1"], "wrong": ["1", "2"]}] * 4])
    assert scores.metrics[METRIC] == pytest.approx((1 + 4 / 3) / 5)
    assert scores.by_word(METRIC) == {"right": 1, "wrong": 0}


def test_supervised_recall_chance_equals_mean_over_all_permutations():
    unique_permutations = set(permutations(SYSTEM))
    expected = np.mean([compute_recall(GOLD, list(permutation), FOLDS) for permutation in unique_permutations])
    actual = wsibench.score_labels(GOLD, SYSTEM, [f"{METRIC}_chance", f"{METRIC}_adjusted"], folds=FOLDS)
    chance = actual[f"{METRIC}_chance"]
    assert chance == pytest.approx(expected, abs=0.02)
    assert actual[f"{METRIC}_adjusted"] == pytest.approx((EXPECTED_RECALL - chance) / (1 - chance))


def test_score_folds_option_reads_and_validates_fold_files(cli):
    for name, labels in (("gold", GOLD), ("system", SYSTEM)):
        write_file(name, "".join(f"mill.n i{index} {label}\n" for index, label in enumerate(labels)))
    fold_paths = [str(write_file(f"fold{n}", "".join(f"mill i{i}\n" for i in fold))) for n, fold in enumerate(FOLDS)]
    command = "score", "gold", "system", "--json", "--folds"
    assert cli(*command, ",".join(fold_paths)).json["metrics"][METRIC] == pytest.approx(EXPECTED_RECALL)
    assert "exactly 5" in cli(*command, ",".join(fold_paths[:4]), status=2).err
    write_file(fold_paths[1], "mill i2\nmill i9\n")
    assert (
        "fold 2 has instances that are not in the gold key: mill.n i9"
        in cli(*command, ",".join(fold_paths), status=2).err
    )


def test_supervised_recall_without_folds_raises_without_download(cli, monkeypatch):
    monkeypatch.delattr(download, "fetch")
    keys = CASES / "official" / "gold.key", CASES / "official" / "system.key"
    assert METRIC not in cli("score", *keys).out
    assert "--folds" in cli("score", *keys, "--metrics", METRIC, status=2).err
    with pytest.raises(InputError, match="folds="):
        wsibench.score(*keys, [f"{METRIC}_adjusted"])


@pytest.mark.slow
def test_run_computes_supervised_recall_only_for_dataset_with_folds():
    dataset = Dataset(language="en")
    for sense in GOLD:
        dataset.add("mill", "the mill", sense)

    def run_with_folds(folds):
        dataset_with_folds = replace(dataset, folds=folds)
        return wsibench.run("one_cluster", dataset_with_folds, store="results", chance=[METRIC]).metrics.get(METRIC)

    assert run_with_folds([]) is None
    assert not any(METRIC in path.read_text() for path in Path("results").glob("records/**/*.json"))
    assert run_with_folds([{"mill": {"1"}}] * 5) == 0
    assert run_with_folds([{"mill": {"1", "4"}}] * 5) == 0.5  # Different folds invalidate the stored score.
    assert run_with_folds([]) is None


@pytest.fixture
def semeval2010_gold_path(mirror):
    return next(mirror.glob("NoahAmsel/**/all.key"))


def test_supervised_recall_semeval2010_key_needs_no_folds_option(semeval2010_gold_path, cli, empty_cache):
    assert METRIC not in cli("score", semeval2010_gold_path, semeval2010_gold_path).out
    assert not (empty_cache / "download").exists()
    assert (
        cli("score", semeval2010_gold_path, semeval2010_gold_path, "--json", "--metrics", METRIC).json["metrics"][
            METRIC
        ]
        > 0.98
    )


def test_supervised_recall_modified_semeval2010_key_raises(semeval2010_gold_path):
    gold = wsibench.read_key(semeval2010_gold_path)
    gold["access.n"].popitem()
    with pytest.raises(InputError, match="only to the SemEval-2010 gold key"):
        wsibench.score(gold, gold, [METRIC])


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"subset": "verbs"}, {"only": ["access.n", "bow.v"]}])
def test_supervised_recall_semeval2010_subset_run_matches_score(mirror, options):
    dataset = wsibench.load_dataset("semeval2010", **options)
    run = wsibench.run("random", dataset)
    assert run.metrics[METRIC] == wsibench.score(dataset.gold, run.answers, [METRIC]).metrics[METRIC] > 0
    assert f"{METRIC}_chance" not in run.metrics


@pytest.mark.slow
def test_semeval2010_leaderboard_shows_published_supervised_recall(mirror, cli, rows):
    assert "Sup R" in cli("inducer=one_cluster", "dataset=semeval2010", "entrants=true").out
    rows_by_label = rows("--rank-by", METRIC)
    assert round(rows_by_label["one_cluster"]["metrics"][METRIC], 3) == 0.587  # The task paper's MFS baseline.
    assert round(rows_by_label["Hermit"]["metrics"][METRIC], 3) == 0.583
    low, high = wsibench.compare("one_cluster", "singletons").metrics[METRIC].interval
    assert 0.5 < low < 0.587 < high
