"""Render a report on senses as a self-contained HTML file."""

from urllib.parse import quote

from wsibench.datasets.values import normalize_nfc
from wsibench.reporting.table import Table
from wsibench.reporting.templating import render_template
from wsibench.senses import views
from wsibench.senses.period_plot import build_period_plot
from wsibench.senses.report import Occurrence, Report, WordReport
from wsibench.senses.tagging import MAX_REPORT_WORDS
from wsibench.stats.sense_summary import MAX_SENSES
from wsibench.text.excerpts import Excerpt, split_at_span, split_overflow

_MAX_OVERVIEW_ROWS = 5_000
_MAX_GROUP_TABLE_CELLS = 40_000
_MAX_TARGET_LENGTH = 160


def _format_section_id(word: str) -> str:
    """Return the ID of the section of `word`. It is percent-encoded, so it is also a valid URL fragment."""
    return f"word-{quote(word, errors='backslashreplace')}"


def _split_context(occurrence: Occurrence) -> tuple[str, Excerpt, str]:
    """Apply `split_overflow` to the context in NFC, the form in which the page's script searches for a query."""
    span = occurrence.start, min(occurrence.end, occurrence.start + _MAX_TARGET_LENGTH)
    left, target, right = map(normalize_nfc, split_at_span(occurrence.context, span))
    return split_overflow((left, target, right))


def _move_change_after_word(overview: Table) -> Table:
    """Return `overview` with its columns on change directly after the word, so that a narrow screen shows both."""
    indices = range(1, len(overview.columns))
    return overview.select_columns(
        [0, *sorted(indices, key=lambda index: overview.columns[index].title not in views.CHANGE_COLUMNS)]
    )


def render_senses_html(report: Report) -> str:
    """Return the HTML of `report`. The template escapes all text, and the script never inserts any."""
    overview, words = (
        _move_change_after_word(views.build_overview_table(report, _MAX_OVERVIEW_ROWS)),
        views.get_ordered_words(report)[:MAX_REPORT_WORDS],
    )

    def get_max_sense_columns(word: WordReport) -> int:
        column_budget = _MAX_GROUP_TABLE_CELLS // len(words) // len(views.get_largest_groups(word))
        return min(column_budget, MAX_SENSES)

    return render_template(
        "senses/page.html",
        report=report,
        overview=overview,
        words=words,
        get_max_sense_columns=get_max_sense_columns,
        max_senses=MAX_SENSES,
        views=views,
        format_section_id=_format_section_id,
        build_period_plot=build_period_plot,
        split_context=_split_context,
    )
