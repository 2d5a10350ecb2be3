"""The table of `wsibench compare`."""

from collections.abc import Mapping

from wsibench.leaderboards import notes
from wsibench.leaderboards.comparison import Agreement, Comparison, Difference
from wsibench.reporting.overview import OVERALL_NOTE
from wsibench.reporting.table import Table, format_interval, format_number


def build_comparison_table(result: Comparison, *, verbose: bool = False) -> Table:
    """Return a row for each dataset, or else for each of the dataset's own scores. `verbose` adds the other scores."""
    differences = {name: d for name, d in result.metrics.items() if verbose or name in result.main_metrics}
    table = _tabulate_differences("Dataset" if result.datasets else "Score", differences | result.datasets)
    table.verdict = result.verdict
    table.notes = [f"A is {result.a}, and B is {result.b}."]
    table.notes += _format_agreement_notes(result.agreement) if result.agreement else []
    for side, words in result.wins.items():
        margins = ", ".join(f"{word} (+{margin:.3f})" for word, margin in words.items())
        margin_text = f", most of all {margins}" if margins else ""
        table.notes.append(f"{side.upper()} wins {result.words_won[side]} words by {result.metric}{margin_text}.")
    table.notes += [
        OVERALL_NOTE if result.datasets else "The interval is a bootstrap over words.",
        "Each p is from its own paired test, uncorrected.",
        *(result.notes if verbose else notes.truncate_notes(result.notes)),
        *filter(None, [result.caveat]),
        *([f"Signature: {result.signature}"] if verbose or not result.datasets else []),
    ]
    return table


def _tabulate_differences(heading: str, differences: Mapping[str, Difference]) -> Table:
    rows = [
        [
            name,
            format_number(d.a),
            format_number(d.b),
            f"{d.difference:+z.3f}",
            format_interval(d.interval),
            format_number(d.p, 4),
        ]
        for name, d in differences.items()
    ]
    return Table.from_rows("", [heading, "A", "B", "A − B", "95% CI", "p"], rows, "lrrrrr")


def _format_agreement_notes(agreement: Agreement) -> list[str]:
    sorted_values = sorted((value, word) for word, value in agreement.words.items() if value is not None)
    lines = []
    if (word_count := min(5, len(sorted_values) // 2)) > 0:
        for extreme, words in (("most", sorted_values[::-1][:word_count]), ("least", sorted_values[:word_count])):
            lines.append(
                f"They agree {extreme} on {', '.join(f'{word} ({format_number(v, 2)})' for v, word in words)}."
            )
    return [*lines, *notes.AGREEMENT_NOTES]
