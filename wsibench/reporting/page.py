"""The self-contained HTML page. Jinja escapes the tables, and the scripts set all other text as text nodes."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from wsibench.cache.hashing import hash_values
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.notes import CHANCE_MARKER
from wsibench.reporting import unlabelled, views
from wsibench.reporting.descriptions import Descriptions, describe_markers
from wsibench.reporting.overview import build_overview_table
from wsibench.reporting.plot_data import ExampleSource, build_plot_data, round_for_reproducibility
from wsibench.reporting.table import Table
from wsibench.reporting.templating import render_template

__all__ = ["ExampleSource", "render_leaderboard_html"]


def render_leaderboard_html(
    boards: Sequence[Board], metrics: Sequence[str] | None, examples: ExampleSource | None
) -> str:
    """Return the HTML page. Without `examples`, it contains no sentences, instance IDs or non-public gold labels."""
    descriptions, sections = Descriptions(), []
    for board, anchor in zip(boards, _make_anchors(boards), strict=True):
        systems = {row.annotated_label: descriptions.describe_row(row) for row in board.rows}
        sections.append(
            {
                "anchor": anchor,
                "title": board.title,
                "about": descriptions.describe_dataset(board.benchmark),
                "caveat": board.benchmark.caveat,
                "systems": systems,
                "tables": _build_board_tables(board, metrics),
                "words": _build_word_sections(board, examples) if board.is_unlabelled else [],
                "plots": _serialize_for_script(build_plot_data(board, examples, systems)) if board.scored else None,
            }
        )
    scored_boards = [board for board in boards if board.scored]
    html = render_template(
        "leaderboard/page.html",
        sections=sections,
        overview=build_overview_table(scored_boards, run_notes=False) if len(scored_boards) > 1 else None,
        all_systems={
            row.label: descriptions.describe_system(row.plan) for board in scored_boards for row in board.scored
        },
        describe_markers=describe_markers,
        chance_marker=CHANCE_MARKER,
        round_value=round_for_reproducibility,
        stability=unlabelled.STABILITY_NOTE,
    )
    return html + "\n"


def _serialize_for_script(data: object) -> str:
    """Return JSON that cannot end a <script> element. Unlike Jinja's `tojson`, it does not escape non-ASCII text."""
    return json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _build_board_tables(board: Board, metrics: Sequence[str] | None) -> list[Table]:
    """Return a board's tables. The main one comes first."""
    main_table = views.build_ranking_table(board, metrics)
    if board.is_unlabelled:
        return [main_table, *unlabelled.build_pair_tables(board)]
    pos_tables = [views.build_breakdown_table(board, "pos", footer=False)] if board.scored else []
    return [main_table, *views.build_language_tables(board), *views.build_quoted_tables(board), *pos_tables]


def _make_anchors(boards: Sequence[Board]) -> list[str]:
    """Return the URL fragment of each board. Duplicate names get a hash of the board's signature as a suffix."""
    names = [re.sub(r"\W+", "-", board.benchmark.title).strip("-") for board in boards]
    counts = Counter([*names, "overview", ""])
    return [
        name if counts[name] == 1 else f"{name}-{hash_values(board.benchmark.signature)[:6]}"
        for name, board in zip(names, boards, strict=True)
    ]


def _build_word_sections(board: Board, examples: ExampleSource | None) -> list[dict[str, Any]]:
    """Return the senses of each word of an unlabelled board, with the sentences that the page may show."""
    sentences = examples.get_sentences(board.benchmark) if examples else {}
    words = []
    for word, group in groupby(unlabelled.list_row_senses(board), lambda row_sense: row_sense.word):
        row_senses, word_sentences = list(group), sentences.get(word, {})
        senses = [row_sense.sense for row_sense in row_senses]
        words.append(
            {
                "name": word,
                "table": Table("", unlabelled.make_sense_columns(row_senses)),
                "unstable": [sense.is_unstable for sense in senses],
                "examples": [[word_sentences[id] for id in sense.examples if id in word_sentences] for sense in senses],
            }
        )
    return words
