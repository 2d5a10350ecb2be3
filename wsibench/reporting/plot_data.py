"""The data from which the page's scripts draw a board's plots and show its senses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.rows import Row
from wsibench.reporting.columns import describe_score_direction
from wsibench.reporting.curves import group_curves
from wsibench.reporting.options import get_row_options
from wsibench.reporting.pair_data import build_pair_data
from wsibench.reporting.sense_encoding import SensesByWordIndex, encode_senses
from wsibench.stats.sense_summary import SummariesByWord
from wsibench.store.records import Benchmark, Record
from wsibench.text.excerpts import Excerpt

_MAX_ROWS = 40
"""The maximum number of top-ranked rows in the plots, in addition to the baselines."""
_MAX_WORDS = 100
"""The maximum number of words, largest first, that are in the heat map and have their senses on the page."""


class ExampleSource(Protocol):
    """A source of data that is never in a store, and that only a private page may show."""

    def get_sentences(self, benchmark: Benchmark) -> Mapping[str, Mapping[str, Excerpt]]:
        """Return the text before each target, the target and the text after it, by word and id."""

    def get_senses(self, record: Record) -> SummariesByWord:
        """Return the summaries of each word's senses with their gold labels, if those are not public."""


def round_for_reproducibility(value: float | None) -> float | None:
    """Round `value` to 9 decimals, because further digits may differ between machines."""
    return None if value is None else round(value, 9) + 0.0  # Adding 0 turns −0 into 0.


def build_plot_data(board: Board, examples: ExampleSource | None, descriptions: Mapping[str, str]) -> dict[str, Any]:
    """Return a board's plot data, in which a word is an index into `words`. `descriptions` is keyed by row label."""
    rows = [row for position, row in enumerate(board.scored) if position < _MAX_ROWS or row.plan.baseline]
    words, sizes = board.words, rows[0].measurements[0].parts["coverage"][1]
    word_indices = sorted(sorted(range(len(words)), key=lambda index: -sizes[index])[:_MAX_WORDS])
    senses = [_load_sense_summaries(board, row, word_indices, examples) for row in rows]
    systems = [
        _build_system_data(board, row, list(row_senses)) | {"about": descriptions[row.annotated_label]}
        for row, row_senses in zip(rows, senses, strict=True)
    ]
    all_sentences, sentences = examples.get_sentences(board.benchmark) if examples else {}, {}
    for index in word_indices:
        example_ids = {id for row_senses in senses for sense in row_senses.get(index, []) for id in sense.examples}
        sentences[index] = [
            [id, *excerpt] for id, excerpt in all_sentences.get(words[index], {}).items() if id in example_ids
        ]
    return {
        "metric": board.score.name,
        "direction": describe_score_direction(board.score),
        "lower": board.score.lower_is_better,
        "words": words,
        "sizes": sizes,
        "mapped": word_indices,
        "allRows": len(board.scored),
        "systems": systems,
        "comparison": build_pair_data(board, rows),
        "curves": _build_curve_data(board),
        "senses": encode_senses(senses),
        "sentences": sentences,
    }


def _build_system_data(board: Board, row: Row, sense_word_indices: Sequence[int]) -> dict[str, Any]:
    words = board.words
    values = row.compute_word_scores(board.score)
    first_seed_values = replace(row, records=row.records[:1]).compute_word_scores(board.score)
    return {
        "label": row.annotated_label,
        "baseline": row.plan.baseline,
        "seeds": row.seeds,
        "value": round_for_reproducibility(row.get_value(board.score)),
        "interval": row.interval and list(map(round_for_reproducibility, row.interval)),
        "words": [round_for_reproducibility(values[word]) for word in words],
        "firstSeed": {
            index: round_for_reproducibility(first_seed_values[words[index]])
            for index in sense_word_indices
            if len(row.seeds) > 1
        },
    }


def _load_sense_summaries(
    board: Board, row: Row, word_indices: Sequence[int], examples: ExampleSource | None
) -> SensesByWordIndex:
    """Return the sense summaries of the row's first seed for the words at `word_indices`."""
    record, words = row.records[0], board.words
    senses = (examples and examples.get_senses(record)) or board.store.load_sense_summaries(record)
    redacted_fields: dict[str, Any] = {}
    if examples is None:
        redacted_fields = {"examples": []} if board.benchmark.public else {"examples": [], "gold": {}}
    return {
        index: [replace(sense, **redacted_fields) for sense in senses[words[index]]]
        for index in word_indices
        if senses.get(words[index])
    }


def _build_curve_data(board: Board) -> list[dict[str, Any]]:
    """Return the score as a function of `k`, for the ranked rows that differ only in `k`."""
    curve_data = []
    for name, rows in sorted(group_curves(board, "k").items()):
        plotted_rows = [
            row for row in rows if row.rank and not row.outdated and isinstance(get_row_options(row).get("k"), int)
        ]
        if len(plotted_rows) > 1:
            curve_data.append(
                {
                    "label": name,
                    "points": [
                        [get_row_options(row)["k"], round_for_reproducibility(row.get_value(board.score))]
                        for row in plotted_rows
                    ],
                }
            )
    return curve_data
