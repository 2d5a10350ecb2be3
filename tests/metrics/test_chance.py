"""Random labels, labels based on file order, and abstention must not rank first on a leaderboard."""

import csv
import itertools
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

import wsibench
from tests.helpers import CASES, write_file, write_plugin
from wsibench.datasets.named import NAMED_DATASETS
from wsibench.metrics.catalog import BUILT_IN_METRICS, MetricCatalog

QUALITY_METRICS = [name for name, metric in BUILT_IN_METRICS.items() if not metric.descriptive]
BY_ORDER_OVERRIDE = f"plugins=[{CASES / 'plugins' / 'by_order.py'}]"
FAULTY_OVERRIDE = f"plugins=[{CASES / 'plugins' / 'faulty.py'}]"


def build_key(answers):
    return {"word": {str(index): answer for index, answer in enumerate(answers)}}


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["default", "semeval2013-release"])
@pytest.mark.parametrize(
    ("gold", "system"),
    [
        ("aabbc", ["x", "x", "y", "z", None]),
        ("aaaaa", "xxxyy"),
        (
            [{"a": 1, "b": 0.5}, "a", "b", {"a": 0.25, "b": 1}, "c"],
            [{"x": 1, "y": 0.3}, {"x": 0.7, "y": 1}, "x", "y", {}],
        ),
    ],
)
def test_chance_level_equals_mean_over_all_permutations(gold, system, protocol):
    def compute_scores(answers, metric_names):
        return wsibench.score(build_key(gold), build_key([*answers, "x"]), metric_names, protocol=protocol)

    permutation_statistics = [
        compute_scores(permutation, QUALITY_METRICS).parts for permutation in itertools.permutations(system)
    ]
    chance_statistics = compute_scores(system, [f"{name}_chance" for name in QUALITY_METRICS]).parts
    for statistic_name in permutation_statistics[0]:
        values, weights = np.array([statistics[statistic_name] for statistics in permutation_statistics])[..., 0].T
        expected = np.average(values, weights=weights) if weights.any() else 0
        has_closed_form = statistic_name.startswith(("fuzzy_bcubed", "v_measure", "paired_f", "ari", "conditional"))
        assert chance_statistics[f"{statistic_name}_chance"][0][0] == pytest.approx(
            expected, abs=3e-4 if has_closed_form else 0.04
        ), statistic_name


def test_fuzzy_bcubed_chance_large_word_with_duplicates_matches_shuffle_mean():
    rng = np.random.default_rng(0)
    gold = [{"a": 1, "b": rng.integers(1, 4) / 4} if rng.random() < 0.3 else "abc"[n % 3] for n in range(600)]
    system = [{"x": 1, "y": rng.integers(1, 3) / 2} if n % 3 else f"alone{n}" for n in range(600)]
    shuffled_scores = [
        wsibench.score_labels(gold, rng.permutation(system), ["fuzzy_bcubed"])["fuzzy_bcubed"] for _ in range(30)
    ]
    chance_level = wsibench.score_labels(gold, system, ["fuzzy_bcubed_chance"])["fuzzy_bcubed_chance"]
    assert chance_level == pytest.approx(np.mean(shuffled_scores), abs=0.002)


ANSWER_GENERATORS = {
    "hard": lambda rng: int(rng.integers(4)),
    "many clusters": lambda rng: int(rng.integers(40)),
    "skewed": lambda rng: int(rng.geometric(0.8)),
    "two weights": lambda rng: dict(enumerate(rng.random(2))),
    "many weights": lambda rng: dict(enumerate(rng.dirichlet([0.3] * 8) + 1e-6)),
    "near ties": lambda rng: {int(label): 1000 + rng.integers(9) for label in rng.integers(6, size=3)},
    "partial": lambda rng: int(rng.integers(3)) if rng.random() < 0.5 else None,
    "partial and graded": lambda rng: dict(enumerate(rng.random(3))) if rng.random() < 0.7 else None,
    "constant": lambda rng: 0,
    "constant and graded": lambda rng: {0: 1, 1: 0.5},
    "constant with rare abstention": lambda rng: 0 if rng.random() < 0.99 else None,
    "singletons": lambda rng: int(rng.integers(2**50)),
}


@pytest.mark.slow
@pytest.mark.parametrize("one_sense_word_count", [0, 20])
@pytest.mark.parametrize("shape", ANSWER_GENERATORS)
def test_adjusted_metrics_text_independent_answers_are_near_zero(shape, one_sense_word_count):
    rng = np.random.default_rng(len(shape))
    gold, system = {}, {}
    for word in range(40):
        senses = np.sort(rng.geometric(rng.uniform(0.3, 0.8), 80))
        labels = [{int(s): 1, int(s) + 1: 0.5} if rng.random() < 0.1 else int(s) for s in senses]
        gold[f"w{word}"] = dict(enumerate([0] * 80 if word < one_sense_word_count else labels))
        system[f"w{word}"] = {index: ANSWER_GENERATORS[shape](rng) for index in range(80)}
    metric_names = ["fuzzy_avg", "hard_avg", "bcubed", "fuzzy_nmi", "fuzzy_bcubed", "v_measure", "paired_f", "accuracy"]
    metric_names += ["conditional_entropy", "entropy_reduction"]
    system["w0"] = system["w39"] = {}  # The system abstains on whole words too.
    metric_names = {f"{name}_adjusted" for name in metric_names} | {
        MetricCatalog()[source.headline].adjusted_name for source in NAMED_DATASETS
    }
    assert {"ari_adjusted", "entropy_reduction_adjusted"} <= metric_names
    assert wsibench.score(gold, system, metric_names).metrics == pytest.approx(
        dict.fromkeys(metric_names, 0), abs=0.025
    )


def test_ari_leaderboard_constant_answer_ranks_at_chance(cli, rows):
    dataset = wsibench.Dataset(headline="ari")
    for word, index in itertools.product(range(4), range(10)):
        dataset.add(f"w{word}", f"w{word} {index}", index % 2 if word else 0)
    wsibench.run("one_cluster", dataset, store="results")
    row = rows()["one_cluster"]
    assert (row["ranked_by"], row["metrics"]["ari_adjusted"], row["metrics"]["ari"]) == ("ari_adjusted", 0, 0.25)
    assert re.search(r"System +adj ARI +95% CI +ARI +Chance", cli("leaderboard", "--verbose").out)


def test_adjusted_score_matches_formula_and_is_deterministic():
    gold, system = list("aaabbbcc"), [0, 0, 1, 1, 1, 1, 2, 0]
    scores = wsibench.score_labels(gold, system)
    for name in ("fuzzy_avg", "hard_avg", "bcubed", "ari"):
        chance = scores[f"{name}_chance"]
        assert scores[f"{name}_adjusted"] == pytest.approx((scores[name] - chance) / (1 - chance))
        assert wsibench.score_labels(gold, system, [f"{name}_chance"]) == {f"{name}_chance": chance}
    assert wsibench.score_labels([1, 1], [0, 0], ["bcubed", "bcubed_adjusted"]) == {
        "bcubed": 1,
        "bcubed_adjusted": 0,
    }
    assert wsibench.score_labels(gold, gold, ["conditional_entropy_adjusted"]) == {"conditional_entropy_adjusted": 1}


@pytest.mark.slow
def test_chance_levels_published_keys_match_expected_values(mirror):
    if not os.environ.get("WSIBENCH_EXPECTED"):
        pytest.skip("set WSIBENCH_EXPECTED to the directory that has chance.tsv")
    with Path(os.environ["WSIBENCH_EXPECTED"], "chance.tsv").open() as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            expected = {f"{row['score']}_{form}": float(row[form]) for form in ("chance", "adjusted")}
            actual = wsibench.score(mirror / row["gold"], mirror / row["system"], expected).metrics
            assert actual == pytest.approx(expected, abs=0.003)


@pytest.mark.slow
def test_semeval2013_random_baseline_ranks_first_only_on_official_metric(mirror, cli, rows):
    cli("inducer=one_cluster", "dataset=semeval2013", "entrants=true")
    official_rows, adjusted_rows = rows("--rank-by", "fuzzy_avg"), rows()
    assert next(iter(official_rows)) == "random_graded"
    assert official_rows["random_graded"]["metrics"]["fuzzy_avg"] == pytest.approx(0.215, abs=0.01)
    assert adjusted_rows["random_graded"]["metrics"]["fuzzy_avg_adjusted"] == pytest.approx(0, abs=0.015)
    assert (
        adjusted_rows["AI-KU r5-a1000"]["rank"]
        < adjusted_rows["AI-KU base"]["rank"]
        < adjusted_rows["random_graded"]["rank"]
    )


@pytest.fixture
def graded_arguments(cli):
    """Return CLI overrides for a graded dataset sorted by sense and an inducer that is correct on most instances."""
    lines = (f"w{w},{n // 20} w{w} {n},{'a/4 b/1' if n < 3 else 'ab'[n // 20]}\n" for w in range(12) for n in range(40))
    write_file("uses.csv", "word,context,sense\n" + "".join(lines))
    body = "return [None if i < self.silent else int(c.text[0]) ^ (i % 9 == 0) for i, c in enumerate(word.contexts)]"
    return "dataset=file", "dataset.path=uses.csv", "inducer=mine", write_plugin(body, fields="silent: int = 0")


def test_leaderboard_by_default_ranks_by_adjusted_primary_metric(graded_arguments, cli, rows):
    stdout = cli(*graded_arguments, "--verbose").out
    assert re.search(r"# +System +adj F avg +95% CI +F avg +Chance", stdout)
    assert re.search(r"^ *1 +mine ", stdout, re.MULTILINE) and "≈" not in stdout
    assert re.search("mine is best, and the lead over .* is significant", stdout) and "shuffled" in stdout
    rows_by_label = rows()
    assert rows_by_label["mine"]["ranked_by"] == "fuzzy_avg_adjusted" and "random_graded" in rows_by_label
    low, high = rows_by_label["mine"]["interval"]
    assert (
        low
        <= rows_by_label["mine"]["metrics"]["fuzzy_avg_adjusted"]
        <= high
        < rows_by_label["mine"]["metrics"]["fuzzy_avg"]
    )
    assert (
        not rows_by_label["mine"]["not_above_chance"]
        and "fuzzy_bcubed" in rows_by_label["one_cluster"]["not_above_chance"]
    )
    comparison = cli("compare", "mine", "random", "--json").json
    assert comparison["metric"] == next(iter(comparison["metrics"])) == "fuzzy_avg_adjusted"
    for view in (["--view", "overview"], ["--view", "word"], ["--format", "html"]):
        assert "fuzzy_avg_adjusted" in cli("leaderboard", *view).out
    assert re.search(
        r"System +F avg[ ±]+95% CI +Chance +adj F avg", cli("leaderboard", "--rank-by", "fuzzy_avg", "--verbose").out
    )


@pytest.mark.slow
def test_rescore_with_chance_option_adds_adjusted_metric(graded_arguments, cli, rows):
    cli(*graded_arguments)
    assert rows("--rank-by", "v_measure_adjusted")["mine"]["rank"] == 1
    assert "chance=[single_sense_f]" in cli("leaderboard", "--rank-by", "single_sense_f_adjusted", status=2).err
    assert "running" not in cli("rescore", *graded_arguments[:2], "chance=[single_sense_f]").err
    rows_by_label = rows("--rank-by", "single_sense_f_adjusted")
    assert (
        rows_by_label["mine"]["metrics"]["single_sense_f_adjusted"]
        > 0.5
        > 0.1
        > abs(rows_by_label["random"]["metrics"]["single_sense_f_adjusted"])
    )


def test_leaderboard_hard_dataset_shows_hard_metrics_by_default(cli):
    write_file("uses.csv", "word,context,sense\nw,a w,x\nw,b w,y\nv,a v,x\nv,b v,x\n")
    dataset = wsibench.load_dataset("file", path="uses.csv")
    dataset.headline = "hard_avg"
    wsibench.run("random", dataset, store="results")
    stdout = cli("leaderboard", "--format", "md").out
    assert "| V-M | Pair F |" in stdout and "WNDCG" not in stdout and "random_graded" not in stdout
    assert "The baselines one_cluster, random and singletons tie for best." in stdout
    assert "WNDCG" in cli("leaderboard", "--metrics", "seven").out


def test_split_by_position_sorted_file_scores_at_chance(graded_arguments, cli, rows):
    cli(*graded_arguments[:2], BY_ORDER_OVERRIDE, "inducer=by_order", "inducer.k=2")
    assert rows()["by_order k=2"]["metrics"]["ari"] == pytest.approx(0, abs=0.03)


def test_split_by_position_russe_scores_at_chance(mirror, cli, rows):
    cli("dataset=russe-wiki", BY_ORDER_OVERRIDE, "inducer=by_order", "inducer.k=2")
    assert rows()["by_order k=2"]["metrics"]["ari"] == pytest.approx(0, abs=0.03)


def test_context_order_is_independent_of_file_order_and_seed():
    recorded_orders = []

    def record_order(texts, seed):
        dataset = wsibench.Dataset(corpus="self")
        for text in texts:
            dataset.add("w", text)
        wsibench.run(wsibench.load_inducer("mine", plugins=["mine.py"]), dataset, seed=seed)
        recorded_orders.append(json.loads(Path("seen").read_text()))
        return recorded_orders[-1]

    order_expression = "[[c.text for c in word.contexts], word.corpus.tokens.tolist()]"
    write_plugin(
        f"import json; Path('seen').write_text(json.dumps({order_expression})); return [0] * n",
        fields="uses_corpus = True",
    )
    texts = [f"w {n // 2}" for n in range(30)]
    assert record_order(texts, 0) == record_order(texts[::-1], 1)
    assert sorted(recorded_orders[0][0]) == sorted(texts) and recorded_orders[0][0][::2] != recorded_orders[0][0][1::2]


def test_run_with_no_answers_or_unknown_ids_fails(cli, rows):
    error = cli("-m", FAULTY_OVERRIDE, "inducer=faulty", "inducer.how=nothing,by_position", status=1).err
    assert "made no prediction" in error and "a prediction for '0', which is not the id" in error
    assert {row["status"] for label, row in rows().items() if "faulty" in label} == {"failed"}


@pytest.mark.slow
def test_partial_coverage_is_reported_in_every_view_and_format(graded_arguments, cli, rows):
    cli("-m", *graded_arguments, "inducer.silent=1,3")
    rows_by_label = rows()
    assert rows_by_label["mine silent=1"]["rank"] == 1
    assert (list(rows_by_label)[-1], rows_by_label["mine silent=3"]["rank"]) == ("mine silent=3", None)
    for view, format in itertools.product(["ranking", "word", "pos", "overview"], ["table", "md", "latex", "html"]):
        stdout = cli("leaderboard", "--view", view, "--format", format).out.replace("\\", "")
        assert "97.5%" in stdout and "92.5%" in stdout
    for view, format in itertools.product(["ranking", "word"], ["csv", "json"]):
        assert "0.925" in cli("leaderboard", "--view", view, "--format", format).out
    assert "B covers only 92.5%" in cli("compare", "random", "mine silent=3").out


@pytest.mark.slow
def test_leaderboard_note_appears_once_in_every_format(cli):
    result = cli("-m", "inducer=sigil,schutze")
    assert (result.out + result.err).count("the corpus has no tags") == 1
    for view, format in itertools.product(["ranking", "word", "overview"], ["table", "md", "latex", "html"]):
        stdout = " ".join(cli("leaderboard", "--view", view, "--format", format).out.split())
        assert stdout.count("the corpus has no tags") == 1
    assert "the corpus has no tags" in cli("leaderboard", "--format", "csv").out
