"""Scores of the published keys match the output of the official scorers."""

import csv
import os
from pathlib import Path

import numpy as np
import pytest

import wsibench

EXPECTED_DIRECTORY = os.environ.get("WSIBENCH_EXPECTED")


def load_expected_rows(name):
    if not EXPECTED_DIRECTORY:
        return [pytest.param(None, marks=pytest.mark.skip(reason="set WSIBENCH_EXPECTED to the organisers' figures"))]
    with (Path(EXPECTED_DIRECTORY) / f"{name}.tsv").open() as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    return [pytest.param(row, id=f"{Path(row.get('gold', 'folds')).name}-{Path(row['system']).name}") for row in rows]


@pytest.mark.slow
@pytest.mark.parametrize("row", load_expected_rows("semeval2013"))
def test_score_semeval2013_keys_matches_official_scorer(row, mirror):
    gold, system = mirror / row["gold"], mirror / row["system"]
    options = {"mapping": row["mapping"] == "yes", "protocol": row["protocol"]}
    expected = {name: float(value) for name, value in list(row.items())[4:] if value}
    expected_single_sense_f = expected.pop("single_sense_f", None)
    assert wsibench.score(gold, system, expected, **options).metrics == pytest.approx(expected, abs=1e-6)
    if expected_single_sense_f is not None:
        scores = wsibench.score(gold.with_name("all.singlesense.key"), system, ["single_sense_f"], **options)
        assert scores.metrics["single_sense_f"] == pytest.approx(expected_single_sense_f, abs=1e-6)


@pytest.mark.parametrize("row", load_expected_rows("semeval2010"))
def test_score_semeval2010_keys_matches_official_scorer(row, mirror):
    metrics = wsibench.score(mirror / row["gold"], mirror / row["system"], ["v_measure", "paired_f"]).metrics
    assert metrics["v_measure"] == pytest.approx(float(row["v_measure"]), abs=5e-4)
    assert metrics["paired_f"] == pytest.approx(float(row["paired_f"]), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("row", load_expected_rows("semeval2010-supervised"))
def test_supervised_recall_semeval2010_keys_matches_official_scorer(row, mirror):
    (gold,) = mirror.glob("NoahAmsel/**/all.key")
    scores = wsibench.score(gold, mirror / row["system"], ["supervised_recall"])
    for fold in range(1, 6):
        recalls, sizes = scores.parts[f"supervised_recall_{fold}"]
        assert np.dot(recalls, sizes) == pytest.approx(int(row[f"correct_{fold}"]))
    assert scores.metrics["supervised_recall"] == pytest.approx(float(row["supervised_recall"]), abs=1e-6)


@pytest.mark.slow
def test_semeval2013_submissions_reproduce_aiku_paper_scores(mirror, cli, rows):
    cli("inducer=one_cluster", "dataset=semeval2013", "entrants=true", "protocol=semeval2013-release")
    row = rows()["AI-KU base"]
    metric_names = ["jaccard", "weighted_tau", "wndcg", "fuzzy_nmi", "fuzzy_bcubed"]
    assert [round(row["metrics"][name], 3) for name in metric_names] == [0.197, 0.620, 0.387, 0.065, 0.390]
    assert row["answers"] == []
    assert "quoted from their authors" in cli("leaderboard", "--verbose").out
    cli("inducer=one_cluster", "dataset=semeval2013", "dataset.subset=single-sense", "entrants=true", "store=single")
    assert round(rows("--store", "single")["AI-KU base"]["metrics"]["single_sense_f"], 3) == 0.641


@pytest.mark.slow
@pytest.mark.parametrize(("split", "expected"), [("test", 0.7455), ("dev", 0.7365)])
def test_bcubed_one_cluster_on_semcor_matches_expected_value(mirror, split, expected):
    gold = wsibench.load_dataset("semcor-wsi", split=split).gold
    system = {word: dict.fromkeys(instance_labels, 0) for word, instance_labels in gold.items()}
    assert wsibench.score(gold, system, ["bcubed"]).metrics["bcubed"] == pytest.approx(expected, abs=5e-5)


def test_ari_adagram_on_russe_matches_expected_value(mirror):
    (path,) = [p for p in mirror.glob("nlpub/**/*.csv") if "baseline" in p.name]
    gold = wsibench.load_dataset("russe-wiki").gold
    system = wsibench.load_dataset("file", path=path, columns={"sense": "predict_sense_id"}).gold
    assert wsibench.score(gold, system, ["ari"]).metrics["ari"] == pytest.approx(0.392449, abs=1e-6)
