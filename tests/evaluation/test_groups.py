"""Groups are passed to the change metric and never to an inducer."""

import csv
import io
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import spearmanr

import wsibench
from tests.helpers import write_file, write_plugin
from wsibench.metrics.correlation import RankCorrelation
from wsibench.metrics.scorer import score_keys
from wsibench.stats import resampling

DATASET_OVERRIDES = ["dataset=file", "dataset.path=uses.csv"]
NOISY_INDUCER_BODY = (
    "return [c.text.split()[1] if r > .3 else 'x' for c, r in zip(word.contexts, word.rng().random(n))]"
)


def write_dataset(column="period", group=lambda n: n // 20):
    """Write uses.csv. The higher `word_index`, the more of the word's last 20 occurrences have the sense `new`."""
    lines = [f"word,context,sense,{column}"]
    for word_index, word in enumerate(["mill", "bank", "plant", "crane", "seal", "bat", "club", "pen"]):
        for n in range(40):
            sense = "new" if n >= 38 - 2 * word_index or n % 7 == 0 else "old"
            lines.append(f"{word},{word} {sense} {n},{sense},{group(n)}")
    return write_file("uses.csv", "\n".join(lines))


def compute_expected_correlation(answers_path):
    dataset, changes = wsibench.load_dataset("file", path="uses.csv"), []
    for key in (dataset.gold, wsibench.read_key(answers_path)):
        changes.append([])
        for word, instances in dataset.words.items():
            pairs = [(i.group, *key[word][i.id]) for i in instances.values()]
            counts = [[pairs.count((group, label)) for label in ("old", "new", "x")] for group in "01"]
            changes[-1].append(round(jensenshannon(*counts, base=2), 9))
    return spearmanr(*changes).statistic


def assert_change_correlation(row):
    assert row["metrics"]["change_spearman"] == pytest.approx(
        np.mean([compute_expected_correlation(path) for path in row["answers"]])
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dwug-en", "dwug-de"])
def test_gold_change_dwug_matches_published_values(mirror, name):
    paths = list(mirror.rglob(f"{name.replace('-', '_')}/stats/opt/stats_groupings.csv"))
    if not paths:
        pytest.skip("the mirror lacks the organisers' statistics")
    published_rows = csv.DictReader(paths[0].read_text().splitlines(), delimiter="\t")
    expected = {row["lemma"]: float(row["change_graded"]) for row in published_rows}
    dataset = wsibench.load_dataset(name)
    groups = {
        word: {id: int(group) - 1 for id, group in instance_groups.items()}
        for word, instance_groups in dataset.get_groups().items()
    }
    scores = score_keys(dataset.gold, dataset.gold, ["change_spearman"], groups=groups)
    actual = dict(zip(scores.words, scores.parts["gold_change"][0], strict=True))
    assert {word.partition(".")[0]: value for word, value in actual.items()} == pytest.approx(expected, abs=1e-9)
    assert scores.metrics["change_spearman"] == pytest.approx(1)


@pytest.mark.slow
def test_leaderboard_shows_change_correlation_in_every_format(cli, rows):
    write_dataset()
    cli("-m", "inducer=mine", write_plugin(NOISY_INDUCER_BODY), *DATASET_OVERRIDES, "seed=0,1")
    rows_by_label = rows()
    assert_change_correlation(rows_by_label["mine"])
    assert "change_spearman" not in rows_by_label["one_cluster"]["metrics"] | rows_by_label["singletons"]["metrics"]
    low, high = rows_by_label["mine"]["change_interval"]
    assert low < rows_by_label["mine"]["metrics"]["change_spearman"] < high
    for format in ("table", "md", "latex", "html"):
        assert f"{low:.3f} to {high:.3f}" in cli("leaderboard", "--format", format).out
    csv_rows = csv.DictReader(io.StringIO(cli("leaderboard", "--format", "csv").out))
    assert [float(csv_row["change_low"]) for csv_row in csv_rows if csv_row["label"] == "mine"] == [low]
    difference = cli("compare", "mine", "random", "--json").json["metrics"]["change_spearman"]
    assert difference["interval"][0] < difference["difference"] < difference["interval"][1]
    assert rows("--rank-by", "change_spearman_adjusted")["mine"]["rank"] == 1


@pytest.mark.slow
def test_change_correlation_after_group_edit_is_recomputed_or_omitted(cli, rows):
    write_dataset("other")
    cli("inducer=mine", write_plugin(NOISY_INDUCER_BODY), *DATASET_OVERRIDES)
    original_row = rows()["mine"]
    assert "change_spearman" not in original_row["metrics"]
    assert "two groups" in cli("leaderboard", "--rank-by", "change_spearman", status=2).err
    write_dataset()
    cli("rescore", *DATASET_OVERRIDES)
    assert_change_correlation(rows()["mine"])
    shutil.copytree("results", "earlier")

    write_dataset(group=lambda n: n % 3 % 2)
    assert "running" not in cli("inducer=random", *DATASET_OVERRIDES).err
    assert_change_correlation(rows()["mine"])
    assert (rows()["mine"]["signature"], rows()["mine"]["seconds"]) == (
        original_row["signature"],
        original_row["seconds"],
    )

    (record_directory,) = Path("earlier").glob("records/*/mine-*")
    shutil.copytree(record_directory, Path("results", *record_directory.parts[1:]), dirs_exist_ok=True)
    assert "change_spearman" not in rows()["mine"]["metrics"]
    assert "wsibench rescore" in cli("leaderboard").out

    write_dataset("other")
    cli("inducer=random", *DATASET_OVERRIDES)
    assert not [row for row in rows().values() if "change_spearman" in row["metrics"]]


def test_rank_correlation_on_resamples_matches_scipy():
    rng = np.random.default_rng(0)
    values, weights = rng.integers(5, size=(12, 4)) / 5, np.ones((12, 4))
    weights[3, :2] = 0
    counts = rng.integers(3, size=(5, 12))
    for row, actual in zip(counts, RankCorrelation()(values, weights, counts), strict=True):
        seeds = [
            np.repeat(values[:, column : column + 2], row * weights[:, column].astype(int), axis=0) for column in (0, 2)
        ]
        assert actual == pytest.approx(np.mean([spearmanr(seed).statistic for seed in seeds]))


def test_paired_correlation_test_controls_type_1_error_and_has_power():
    rng, ones = np.random.default_rng(0), np.ones((46, 2))

    def is_null_rejected(noise):
        gold = rng.normal(size=46)
        a, b = (np.c_[gold, scale * (gold + rng.normal(0, sd, 46))] for scale, sd in ((1, 1), (100, noise)))
        return resampling.compute_p_values(RankCorrelation(), (a, ones), [(b, ones)], 199)[0] < 0.05

    assert np.mean([is_null_rejected(1) for _ in range(300)]) < 0.08
    assert np.mean([is_null_rejected(20) for _ in range(100)]) > 0.8


def test_inducers_and_checksums_ignore_groups_and_extra_columns():
    recorded_contexts, checksums = [], set()

    @dataclass
    class Spy(wsibench.Inducer):
        def induce(self, word):
            recorded_contexts.append([dict(vars(context), language=None) for context in word.contexts])
            return [0] * len(word.contexts)

    for order, group in ((range(9), None), (range(9), "secret"), (range(8, -1, -1), "secret")):
        dataset = wsibench.Dataset()
        for n in order:
            dataset.add("mill", f"mill {n % 6}", "a", id=n, group=group and f"{group}{n // 5}", extra={"year": group})
        wsibench.run(Spy(), dataset)
        checksums.add((dataset.compute_checksum(), dataset.compute_text_checksum()))
    assert recorded_contexts[0] == recorded_contexts[1] == recorded_contexts[2] and "secret" not in repr(
        recorded_contexts
    )
    assert len(checksums) == 2


def test_load_dataset_reads_groups_from_column_directory_or_file():
    def load_groups(path, **options):
        return list(wsibench.load_dataset("file", path=path, **options).get_groups()["mill"].values())

    write_file("a.jsonl", '{"word": "mill", "context": "a mill", "Period": 1850, "genre": " news "}')
    assert load_groups("a.jsonl") == ["1850"]
    assert load_groups("a.jsonl", group="Genre") == ["news"]
    with pytest.raises(wsibench.InputError, match="no instance has the group 'era'"):
        load_groups("a.jsonl", group="era")
    for name in ("old/a.csv", "old/deep/b.csv", "new/a.csv"):
        write_file(f"all/{name}", "word,context,sense\nmill,a mill,x")
    assert load_groups("all", group="folder") == ["new", "old", "old"]
    assert load_groups("all", group="file") == ["new/a.csv", "old/a.csv", "old/deep/b.csv"]
    assert "needs two groups" in wsibench.load_dataset("file", path="all", group="file").notes[0]


def test_score_change_metric_on_key_files_fails_and_suggests_key_inducer(cli):
    write_file("gold.key", "mill 1 a")
    assert "inducer=key" in cli("score", "gold.key", "gold.key", "--metrics", "change_spearman", status=2).err
