"""Print a sense report to the terminal."""

import logging

from rich.console import Console
from rich.text import Text

from wsibench.io.escaping import escape_control_characters
from wsibench.reporting.table import Table
from wsibench.reporting.text import WIDTH, render_text
from wsibench.senses import views
from wsibench.senses.learning import MAX_DETAILED_WORDS
from wsibench.senses.report import Report, WordReport
from wsibench.stats.sense_summary import MAX_SENSES

_MAX_TABLE_SENSES = 6


def print_sense_report(report: Report) -> None:
    """Print each word's senses for up to `MAX_DETAILED_WORDS` words, and an overview table for more than one word."""
    for note in [*report.notes, *views.format_missing_word_notes(report)]:
        logging.getLogger("wsibench").warning("%s", note)
    footer_notes = [*views.format_reliability_notes(report), report.caveat]
    if len(report.words) <= MAX_DETAILED_WORDS:
        for word in report.words.values():
            print(
                escape_control_characters(
                    f"{word.word} by {report.inducer}: {views.format_occurrence_counts(word, report.source)}"
                )
            )
            _print_word_report(report, word)
            print()
    else:
        footer_notes.insert(0, "To read the senses of so many words, add --output senses.html.")
    if len(report.words) > 1:
        print(render_text(views.build_overview_table(report)))
    if any(footer_notes):
        print(render_text(Table("", notes=list(filter(None, footer_notes)))), end="")


def _print_word_report(report: Report, word: WordReport) -> None:
    console = Console(width=WIDTH)
    for sense in word.senses[:MAX_SENSES]:
        heading = escape_control_characters(f"{views.format_sense_heading(sense)}: ")
        console.print(Text.assemble("\n", (heading, "bold"), escape_control_characters(", ".join(sense.words))))
        for occurrence in sense.examples:
            left, target, right = map(escape_control_characters, occurrence.to_excerpt(90))
            lines = Text.assemble(left, (f"[{target}]", "bold yellow"), right).wrap(console, WIDTH - 4)
            for line_index, line in enumerate(lines):
                line.rstrip()
                console.print(Text.assemble("    " if line_index else "  - ", line))
    if len(word.senses) > MAX_SENSES:
        print(f"\nThese are the {MAX_SENSES} largest of {len(word.senses):,} senses.")
    if agreement := views.format_agreement(word):
        print("\n" + render_text(Table(agreement)), end="")
    for table in (
        views.build_gold_table(word),
        views.build_group_table(report, word, _MAX_TABLE_SENSES),
        views.build_period_table(report, word),
    ):
        if table.rows:
            print("\n" + render_text(table), end="")
