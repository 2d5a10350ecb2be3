from tests.helpers import ROOT
from wsibench.datasets.named import NAMED_DATASETS
from wsibench.inducers.supervision import SUPERVISION_NAMES
from wsibench.leaderboards.quoted import read_quoted_results
from wsibench.leaderboards.selection import select_boards
from wsibench.metrics.catalog import MetricCatalog
from wsibench.reporting.views import build_quoted_tables
from wsibench.store.repository import Store


def build_tables(dataset, **options):
    (board,) = select_boards(Store(ROOT / "leaderboards" / "results"), [dataset], **options)
    return build_quoted_tables(board)


def test_quoted_results_name_known_datasets_scores_and_supervisions():
    results, catalog = read_quoted_results(), MetricCatalog()
    assert {result.dataset.split()[0] for result in results} <= {source.name for source in NAMED_DATASETS}
    assert all(name in catalog for result in results for name in result.scores)
    assert {result.supervision for result in results} <= set(SUPERVISION_NAMES)


def test_quoted_table_has_blank_for_unpublished_score_and_lists_caveats():
    (table,) = build_tables("dwug-en")
    assert [row[:4] for row in table.rows] == [
        ("GPT-4", "0.340", "", "llm"),
        ("XL-LEXEME", "0.270", "0.886", "supervised"),
    ]
    assert [note.partition(":")[0] for note in table.notes] == ["GPT-4", "XL-LEXEME"]


def test_quoted_table_follows_supervision_filter():
    (table,) = build_tables("semeval2013", supervision=["corpus"])
    assert [row[0] for row in table.rows] == ["AutoSense"]
    assert build_tables("dwug-en", supervision=["corpus"]) == []
