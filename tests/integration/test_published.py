"""The published boards, and the marked tables of the docs, match the published store."""

import pytest

from doc_tables import DATASETS, TUNED_SYSTEMS, Results, update_tables
from tests.helpers import ROOT
from write import LEADERBOARD_DIRECTORY, PAGES, STORE, write_boards
from wsibench.datasets.suite import TEST_SUITE
from wsibench.inducers.supervision import UNDECLARED
from wsibench.leaderboards.quoted import select_quoted_results


@pytest.fixture(scope="module")
def results():
    return Results(STORE)


@pytest.mark.slow
def test_published_boards_match_store(tmp_path, results):
    write_boards(tmp_path, results)
    published = {path.name for path in LEADERBOARD_DIRECTORY.iterdir() if path.suffix in (".md", ".html")} - {
        "README.md"
    }
    assert {path.name for path in tmp_path.iterdir()} == published
    assert [
        name for name in published if (tmp_path / name).read_bytes() != (LEADERBOARD_DIRECTORY / name).read_bytes()
    ] == []
    assert sum(path.stat().st_size for path in STORE.rglob("*")) < 15e6
    assert (tmp_path / "index.html").stat().st_size < 5e6


@pytest.mark.slow
def test_marked_tables_match_store(results):
    texts = {page.name: page.read_text() for page in PAGES}
    assert [name for name, text in texts.items() if update_tables(text, results) != text] == []
    assert update_tables(texts["chance.md"].replace("| random_graded |", "| edited |"), results) == texts["chance.md"]


@pytest.mark.slow
def test_published_scores_are_those_of_stored_predictions(cli, mirror, results):
    lines = cli("verify", "--store", STORE).out.splitlines()
    confirmed_counts = {line.partition(":")[0]: int(line.split()[4]) for line in lines if line.endswith("confirmed")}
    assert all(confirmed_counts[name] >= len(board.rows) for name, board in results.boards.items())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dwug-de", "russe-bts", "dwug-en"])
def test_corpus_inducers_repeat_published_predictions(cli, mirror, name):
    """If this fails after an intended change, republish the rows with `make corpus-runs boards`."""
    rows = ",".join(f"{system}*" for system in TUNED_SYSTEMS)
    assert (
        "predictions of 11 rows" in cli("verify", "--store", STORE, "--dataset", name, "--rows", rows, "--rerun=2").out
    )


def test_contributed_rows_declare_supervision_source_and_dev_sets(results):
    built_in_plugins = {path.name for path in (ROOT / "plugins").iterdir()}
    for board in results.boards.values():
        for row in board.rows:
            plan = row.latest_plan
            assert plan.is_submission or row.has_predictions, f"{row.label} has no predictions"
            if not plan.is_submission and (plan.inducer.name == "key" or plan.inducer.plugin not in built_in_plugins):
                assert plan.supervision != UNDECLARED and plan.source_url and plan.dev_sets, row.label


def test_random_graded_beats_2013_submissions_only_on_official_score(results):
    submissions = [row.label for row in results.boards["semeval2013"].rows if row.plan.is_submission]
    best = max(results.get_value("semeval2013", label, "fuzzy_avg") for label in submissions)
    assert results.get_value("semeval2013", "random_graded", "fuzzy_avg") > best
    assert results.get_value("semeval2013", "random_graded") == pytest.approx(0, abs=0.005)


def find_won_datasets(results, a, b):
    """Return the datasets on which `a` beats `b`, as docs/comparison.md uses the word."""
    return {
        name for name in DATASETS if results.compute_difference(name, a, b) > 0 and results.is_significant(name, a, b)
    }


def test_every_system_is_ranked_on_every_test_set(results):
    systems = {"mlm", "mlm_fast", "sigil_plus", *TUNED_SYSTEMS, *(f"{name}_tuned" for name in TUNED_SYSTEMS)}
    assert set(results.boards) == set(DATASETS) == set(TEST_SUITE)
    for board in results.boards.values():
        assert systems | {"random", "one_cluster", "singletons"} <= {row.label for row in board.ranked}
        assert not board.failed


def test_comparison_claims_about_sigil_match_store(results):
    assert find_won_datasets(results, "sigil", "random") == {"semeval2013", "semeval2010", "coarsewsd20", "semcor-wsi"}
    assert find_won_datasets(results, "sigil", "aiku") == {"semeval2013"}
    assert find_won_datasets(results, "random", "sigil") == {"russe-test"}
    assert len(find_won_datasets(results, "schutze", "sigil")) == 6
    assert not find_won_datasets(results, "sigil", "schutze")
    for name in DATASETS:
        assert results.compute_difference(name, "sigil_tuned", "hdp_tuned") < 0
        assert results.compute_difference(name, "sigil_tuned", "schutze_tuned") < 0


@pytest.mark.slow
def test_comparison_overall_claims_match_store(results):
    for supervision, best_label in [("pretrained", "mlm"), ("corpus", "sigil_plus")]:
        overall = results.build_overall(supervision)
        assert next(iter(overall.values)) == best_label
        assert max(overall.p_values.values()) < 0.01
    assert [label for label in overall.values if not overall.is_baseline(label)][-1] == "sigil"
    assert overall.get_interval("sigil")[0] > 0
    assert overall.compute_p_values("sigil", ["sigil_tuned"])["sigil_tuned"] > 0.01


def test_comparison_claims_about_tuning_match_store(results):
    improved_datasets = {name: find_won_datasets(results, f"{name}_tuned", name) for name in TUNED_SYSTEMS}
    assert max(improved_datasets, key=lambda name: len(improved_datasets[name])) == "hdp"
    assert improved_datasets["sigil"] == {"russe-test"}
    assert improved_datasets["aiku"] == {"semeval2013", "semeval2010", "russe-test"}
    assert results.get_value("coarsewsd20", "aiku_tuned") < results.get_value("coarsewsd20", "aiku") / 2


@pytest.mark.parametrize("name", DATASETS)
def test_comparison_recommends_best_systems(results, name):
    assert results.boards[name].ranked[0].label == "mlm"
    assert all(results.compute_difference(name, "sigil_plus", other) > 0 for other in TUNED_SYSTEMS)


def compare_with_quoted(results, name, label):
    """Return, by quoted system, whether row `label` scores higher, and whether its interval contains the score."""
    board = results.build_official_board(name)
    (row,) = (row for row in board.rows if row.label == label)
    low, high = row.interval
    scores = {quoted.system: quoted.scores[board.score.name] for quoted in select_quoted_results(board)}
    return {system: (row.get_value(board.score) > score, low < score < high) for system, score in scores.items()}


@pytest.mark.slow
def test_comparison_claims_about_quoted_scores_match_store(results):
    for name in ["semeval2013", "semeval2010"]:
        comparisons = compare_with_quoted(results, name, "mlm")
        assert comparisons["PolyLM large"] == comparisons["BERT-large substitutes"] == (True, True)
        assert comparisons["GlossReader's encoder"][1]
    comparisons = compare_with_quoted(results, "russe-bts", "mlm")
    assert comparisons["ELMo substitutes"] == (True, True) and comparisons["GlossReader's encoder"][1]
    assert compare_with_quoted(results, "semeval2010", "sigil_plus")["AutoSense"] == (True, False)
    assert compare_with_quoted(results, "semeval2013", "sigil_plus")["AutoSense"][1]


@pytest.mark.parametrize("name", DATASETS)
def test_one_cluster_scores_zero_on_every_board(results, name):
    assert results.get_value(name, "one_cluster") == pytest.approx(0, abs=1e-9)


def test_official_ari_of_one_cluster_exceeds_corpus_systems_on_usage_graphs(results):
    corpus_systems = ["sigil_plus", *TUNED_SYSTEMS, *(f"{name}_tuned" for name in TUNED_SYSTEMS)]
    for name in ["dwug-en", "dwug-de", "nordiachange"]:
        assert max(results.get_value(name, system, "ari") for system in corpus_systems) < results.get_value(
            name, "one_cluster", "ari"
        )
        assert name in find_won_datasets(results, "mlm", "one_cluster")


def test_incomplete_rows_are_those_in_the_readme(results):
    int8_datasets = {"coarsewsd20", "semcor-wsi", "dwug-en"}
    for name in DATASETS:
        for label in ["mlm", "mlm_fast"]:
            assert results.get_row(name, label).resources.endswith("int8" if name in int8_datasets else "float32")
    embedding_datasets = {name for name in DATASETS if "embedding" in {row.label for row in results.boards[name].rows}}
    assert embedding_datasets == {"semeval2013", "dwug-de-sense", "nordiachange"}
