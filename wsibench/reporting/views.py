"""Build the tables for each view of a board."""

from collections.abc import Sequence

from wsibench.leaderboards import notes
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.quoted import select_quoted_results
from wsibench.leaderboards.rows import Row
from wsibench.metrics.catalog import expand_metric_names
from wsibench.metrics.change_score import CHANGE_APD
from wsibench.metrics.score import Score
from wsibench.reporting import unlabelled
from wsibench.reporting.columns import (
    make_cost_columns,
    make_coverage_column,
    make_interval_column,
    make_score_column,
    make_seeds_column,
    make_supervision_column,
    make_system_column,
)
from wsibench.reporting.table import Column, NumberCell, Table, format_number
from wsibench.store.records import MIN_COVERAGE

_RESOURCES_DESCRIPTION = (
    "The corpus, model or inventory that the system uses, a model's dtype, and whether it was tuned. An entrant took "
    "part in the shared task, and a baseline ignores the text."
)


def _format_score_cell(board: Board, row: Row, score: Score, suffix: str = "") -> NumberCell:
    return format_number(row.get_value(score), suffix=notes.get_chance_marker(board, row, score) + suffix)


def _make_row_score_column(board: Board, score: Score, title: str = "") -> Column:
    return make_score_column(board, score, (_format_score_cell(board, row, score) for row in board.rows), title)


def _get_primary_scores(board: Board) -> list[Score]:
    """Return the ranking score, followed by its official form, its chance level and its adjusted form."""
    official = board.official_score
    others = [official.name, f"{official.name}_chance", official.adjusted_name]
    return [
        board.score,
        *(board.catalog[name] for name in dict.fromkeys(others) if name != board.score.name and board.has_score(name)),
    ]


def build_ranking_table(
    board: Board, metrics: Sequence[str] | None = None, *, narrow: bool = False, run_notes: bool = True
) -> Table:
    """Return the main table. `metrics` replaces the dataset's own scores, and `narrow` puts them in a second table."""
    requested_scores = [board.require_score(name) for name in expand_metric_names(metrics or [])]
    if board.is_unlabelled:
        return unlabelled.build_summary_table(board, run_notes)
    if not board.rows:
        return Table(board.title, [make_system_column([])], notes.format_footer(board, run_notes))
    primary_scores = _get_primary_scores(board)
    default_names = [name for name in (*board.benchmark.scores, board.benchmark.headline) if name in board.catalog]
    if not board.has_score(CHANGE_APD.name):  # Few inducers have vectors.
        default_names = [name for name in default_names if name != CHANGE_APD.name]
    fixed_scores = [*primary_scores, board.catalog["clusters"]]
    other_scores = [
        score
        for score in requested_scores or [board.catalog[name] for name in default_names]
        if score not in fixed_scores
    ]

    rows, name = board.rows, board.score.name
    rank_description = f"The rank by {name}. A row that covers under {MIN_COVERAGE:.0%} of the instances has none."
    key_columns = [
        Column("#", [format_number(row.rank, 0) for row in rows], rank_description, ascending=True),
        make_system_column(row.annotated_label for row in rows),
    ]
    main_columns = [_make_row_score_column(board, board.score)]
    if has_seeds := any(len(row.seeds) > 1 for row in rows):
        cells = [format_number(row.compute_std(board.score)) for row in rows]
        description = f"The standard deviation of {name} over seeds. Lower is more stable."
        main_columns.append(Column("±", cells, description, ascending=True))
    main_columns.append(
        make_interval_column(name, (row.interval for row in rows), lower_is_better=board.score.lower_is_better)
    )
    main_columns += [
        _make_row_score_column(board, s, "Chance" if s.name.endswith("_chance") else "") for s in primary_scores[1:]
    ]
    score_columns = []
    for score in other_scores:
        score_columns.append(_make_row_score_column(board, score))
        if score is board.change_score:
            score_columns.append(make_interval_column(score.name, map(board.change_intervals.get, rows), "Change CI"))
    cluster_counts = (format_number(row.metrics.get("clusters"), 1) for row in rows)
    score_columns += [make_score_column(board, board.catalog["clusters"], cluster_counts), *make_cost_columns(rows)]
    metadata_columns = [
        make_seeds_column(len(row.seeds) for row in rows),
        make_coverage_column(row.coverage for row in rows),
        make_supervision_column(row.supervision for row in rows),
        Column.from_text("Resources", (row.resources for row in rows), _RESOURCES_DESCRIPTION),
    ]

    table = Table(
        f"{board.title}: {len(board.words):,} words, ranked by {name}",
        [*key_columns, *main_columns, *([] if narrow else score_columns), *metadata_columns],
        below=Table("", [*key_columns, *score_columns], key_column_count=2) if narrow else None,
        key_column_count=2,
    )
    table.verdict = board.verdict
    table.notes = [
        *notes.format_chance_notes(board),
        notes.format_marker_note(board, [*primary_scores, *other_scores]),
        f"The interval is that of {board.score.column}, from a bootstrap over words."
        + (" Scores are means over seeds, and ± is its standard deviation." if has_seeds else ""),
        *([notes.format_change_note(board)] if board.change_score in [*primary_scores, *other_scores] else []),
        "The paired tests are against the best row, with Holm's correction for the rows that are not baselines.",
        *notes.format_footer(board, run_notes),
    ]
    return table


def build_language_tables(board: Board) -> list[Table]:
    """Return a table for each of the dataset's scores with a column for each language, if it has several."""
    values_by_row = {row: board.compute_language_scores(row) for row in board.scored}
    tables = []
    for name in dict.fromkeys(name for values in values_by_row.values() for name in values):
        score, columns = board.catalog[name], [make_system_column(row.annotated_label for row in values_by_row)]
        for language in board.language_masks:
            cells = (format_number(values.get(name, {}).get(language)) for values in values_by_row.values())
            columns.append(make_score_column(board, score, cells, language, f"In the language {language} alone.\n"))
        columns.append(
            make_score_column(board, score, (format_number(r.get_value(score)) for r in values_by_row), "All")
        )
        tables.append(Table(f"{board.title}: {name} by language", columns))
    return tables


def build_quoted_tables(board: Board) -> list[Table]:
    """Return the results that others have published. Without their keys, they have no chance level or rank."""
    if not (results := select_quoted_results(board)):
        return []
    score_names = dict.fromkeys(name for result in results for name in result.scores)
    columns = [
        Column.from_text("System", (r.system for r in results), "A system whose predictions are unavailable."),
        *(
            make_score_column(board, board.catalog[name], (format_number(r.scores.get(name)) for r in results))
            for name in score_names
        ),
        make_supervision_column(result.supervision for result in results),
        Column.from_text("Source", (result.source for result in results), "The source of the scores."),
    ]
    caveats = [f"{result.system}: {result.caveat}." for result in results if result.caveat]
    return [Table(f"{board.title}: quoted from their authors, not rescored or adjusted", columns, caveats)]


def build_breakdown_table(board: Board, by: str, *, footer: bool = True) -> Table:
    """Return the ranking score by `word` or by `pos`."""
    values = board.compute_breakdown(by)
    groups = list(next(iter(values.values())))
    if by == "word":
        columns = [Column.from_text("Word", groups)]
        columns += [Column(row.annotated_label, list(map(format_number, v.values()))) for row, v in values.items()]
    else:
        columns = [make_system_column(row.annotated_label for row in values)]
        for pos in groups:
            prefix = f"On the {'words that have no part of speech' if pos == 'any' else pos} alone.\n"
            cells = (format_number(scores[pos]) for scores in values.values())
            columns.append(make_score_column(board, board.score, cells, pos, prefix))
    title = f"{board.title}: {board.score.name} by {'word' if by == 'word' else 'part of speech'}"
    return Table(title, columns, notes.format_footer(board) if footer else [])
