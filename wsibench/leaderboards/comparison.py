"""Compare two rows, on one board or over several."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wsibench.errors import InputError, require
from wsibench.io.diagnostics import pluralize
from wsibench.leaderboards import notes
from wsibench.leaderboards.agreements import Agreements
from wsibench.leaderboards.boards import Board, make_unique_titles
from wsibench.leaderboards.lookup import find_board, find_boards, find_row, find_row_label
from wsibench.leaderboards.overall import build_overall
from wsibench.leaderboards.rows import Row, format_coverage
from wsibench.leaderboards.verdict import format_p_value
from wsibench.metrics.score import Aggregator, MeanOverWords, PartArrays, Score
from wsibench.metrics.scorer import nan_to_none
from wsibench.stats import resampling

OVERALL_METRIC = "overall"
_MAX_LISTED_WORDS = 5


@dataclass
class Difference:
    """One score of two rows, the difference a − b, its 95% interval, and its uncorrected p-value."""

    a: float
    b: float
    difference: float
    interval: tuple[float, float] | None
    p: float | None


@dataclass
class Agreement:
    """The adjusted Rand index between two rows: its mean over words, its 95% interval, and its value by word."""

    value: float | None
    interval: tuple[float, float] | None
    words: dict[str, float | None]


@dataclass
class Comparison:
    """The result of `wsibench compare` for the rows `a` and `b`."""

    a: str
    b: str
    dataset: str
    signature: str
    caveat: str
    metrics: dict[str, Difference]
    """The score that the board is ranked by comes first. Over several datasets, the only score is `overall`."""
    metric: str
    """The score that determines which row wins each word."""
    wins: dict[str, dict[str, float]]
    """For `a` and for `b`, the words that it wins by the largest margins, with those margins."""
    words_won: dict[str, int]
    coverage: dict[str, float]
    """For `a` and for `b`, the fraction of instances that have a prediction."""
    notes: list[str]
    agreement: Agreement | None = None
    """The agreement between the two rows. It is set only on unlabelled data, where `wins` is empty."""
    verdict: str = ""
    """The conclusion in one sentence."""
    main_metrics: list[str] = field(default_factory=list)
    """The names in `metrics` that are the ranking score or the dataset's official scores."""
    datasets: dict[str, Difference] = field(default_factory=dict)
    """Over several datasets, the ranking score on each of them."""


def compare_rows(boards: Sequence[Board], a: str, b: str, *, require_overall: bool = False) -> Comparison:
    """Compare the rows named `a` and `b`, over the `boards` that have them both.

    If only one board has them, the result has all of its scores, unless `require_overall` is set.
    """
    common_boards = find_boards(boards, [a, b])
    scored_boards = [board for board in common_boards if not board.is_unlabelled]
    if require_overall or len(scored_boards) > 1:
        require(scored_boards, f"{a} and {b} have no scores on one of these datasets, so choose one with --dataset")
        labels = [find_row_label([row for board in scored_boards for row in board.scored], name) for name in (a, b)]
        return _compare_overall(boards if require_overall else scored_boards, *labels)
    return _compare_on_board(find_board(common_boards, [a, b]), a, b)


def _compare_overall(boards: Sequence[Board], a: str, b: str) -> Comparison:
    overall = build_overall(boards, [a, b])
    if overall.missing_reason:
        raise InputError(f"there is no overall score: {overall.missing_reason}")
    boards = [board for board in boards if board not in overall.excluded_boards]
    by_title = dict(zip(make_unique_titles(boards), boards, strict=True))
    pairs = {title: (find_row(board.scored, a), find_row(board.scored, b)) for title, board in by_title.items()}
    difference = Difference(
        overall.values[a],
        overall.values[b],
        overall.values[a] - overall.values[b],
        resampling.compute_percentile_interval(overall.bootstrap_scores[a] - overall.bootstrap_scores[b]),
        overall.compute_p_values(a, [b])[b],
    )
    scope = f"over {pluralize(len(boards), 'dataset')}"
    return Comparison(
        a=a,
        b=b,
        dataset=", ".join(by_title),
        signature=", ".join(board.benchmark.signature for board in boards),
        caveat=" ".join(notes.list_caveats(boards)),
        metrics={OVERALL_METRIC: difference},
        metric=OVERALL_METRIC,
        wins={},
        words_won={},
        coverage={side: min(row.coverage for row in overall.rows[label]) for side, label in (("a", a), ("b", b))},
        notes=[
            *overall.format_notes(),
            *(note for title, pair in pairs.items() for note in notes.format_annotation_notes(title, pair)),
            *notes.format_provenance_notes([row for pair in pairs.values() for row in pair]),
            *notes.format_cross_board_notes(by_title, [a, b]),
        ],
        verdict=_format_verdict(
            a, b, difference, scope, "the overall score", overall.word_count, overall.lower_is_better
        ),
        main_metrics=[OVERALL_METRIC],
        datasets={
            title: board_difference
            for title, pair in pairs.items()
            if (board_difference := _compare_score(by_title[title].score, *pair))
        },
    )


def _format_verdict(
    a: str, b: str, difference: Difference, scope: str, score_name: str, word_count: int, lower_is_better: bool
) -> str:
    if not difference.difference:
        return f"{a} and {b} are equal {scope}: {score_name} is {difference.a:z.3f}."
    winner, loser = (a, b) if (difference.difference < 0) == lower_is_better else (b, a)
    lead = f"{winner} leads {loser} {scope} by {abs(difference.difference):.3f} in {score_name}"
    if difference.p is None or not resampling.can_reach_significance(word_count, 1):
        return f"{lead}, but a test on {pluralize(word_count, 'word')} cannot tell if that is significant."
    conclusion = "and the lead is" if resampling.is_significant(difference.p) else "but the lead is not"
    return f"{lead}, {conclusion} significant ({format_p_value(difference.p)})."


def _compare_on_board(board: Board, a: str, b: str) -> Comparison:
    first, second = (find_row(board.rows if board.is_unlabelled else board.scored, name) for name in (a, b))
    coverage = {"a": first.coverage, "b": second.coverage}
    if board.is_unlabelled:
        for row in (first, second):
            require(row in board.agreements.rows, f"the stored predictions of {row.label} are corrupt; run it again")
        coverage = {"a": board.agreements.compute_coverage(first), "b": board.agreements.compute_coverage(second)}
    warnings = []
    for side, row in (("a", first), ("b", second)):
        if coverage[side] < 1:
            warnings.append(f"{side.upper()} covers only {format_coverage(coverage[side])} of the instances.")
        if row.plan.uses_instance_ids:
            warnings.append(f"{side.upper()} uses instance IDs, which can correlate with the gold labels.")
        if row.outdated:
            warnings.append(f"The code or the input of {side.upper()} has changed since it last finished.")
    result = Comparison(
        a=first.label,
        b=second.label,
        dataset=board.title,
        signature=board.benchmark.signature,
        caveat=board.benchmark.caveat,
        metrics={},
        metric="",
        wins={},
        words_won={},
        coverage=coverage,
        notes=[
            *warnings,
            *notes.format_provenance_notes([first, second]),
            *notes.format_run_notes(list(dict.fromkeys([first, second]))),
        ],
    )
    if board.is_unlabelled:
        _add_agreement(result, board.agreements, first, second)
    else:
        _add_scores(result, board, first, second)
    return result


def _add_agreement(result: Comparison, agreements: Agreements, first: Row, second: Row) -> None:
    row_agreement = agreements.compute_row_agreement(first, second)
    by_word = dict(zip(agreements.words, map(nan_to_none, row_agreement.values), strict=True))
    result.agreement = Agreement(row_agreement.mean, row_agreement.interval, by_word)
    for name, measure in (
        ("seed_agreement", agreements.compute_seed_agreement),
        ("clusters", agreements.count_clusters),
    ):
        a, b = measure(first), measure(second)
        if a.mean is not None and b.mean is not None:
            result.metrics[name] = _compute_difference(a.mean, b.mean, MeanOverWords(), a.parts, b.parts)
    result.main_metrics = list(result.metrics)
    result.verdict = f"{result.a} and {result.b} have no agreement to measure: both give each word one cluster."
    if row_agreement.mean is not None:
        interval = " (95% CI {:z.3f} to {:z.3f})".format(*row_agreement.interval) if row_agreement.interval else ""
        result.verdict = (
            f"{result.dataset} has no labels, so neither row is better. The agreement of {result.a} and {result.b} is "
            f"{row_agreement.mean:z.3f}{interval}."
        )


def _add_scores(result: Comparison, board: Board, first: Row, second: Row) -> None:
    names = dict.fromkeys([board.score.name, board.official_score.name, *first.metrics])
    scores = [board.catalog[name] for name in names if name in board.catalog and not board.catalog[name].descriptive]
    differences = {score.name: _compare_score(score, first, second) for score in scores}

    pairs = zip(board.words, *(row.compute_word_scores(board.score).values() for row in (first, second)), strict=True)
    margins = {word: board.score.orient_value(x - y) for word, x, y in pairs if x is not None and y is not None}
    wins = {
        side: sorted(
            ((word, sign * margin) for word, margin in margins.items() if sign * margin > 0), key=lambda x: -x[1]
        )
        for side, sign in (("a", 1), ("b", -1))
    }
    result.metrics = {name: difference for name, difference in differences.items() if difference}
    result.metric = board.score.name
    main_names = {board.score.name, board.official_score.name, board.benchmark.headline, *board.benchmark.scores}
    result.main_metrics = [name for name in result.metrics if name in main_names]
    if difference := result.metrics.get(board.score.name):
        result.verdict = _format_verdict(
            result.a,
            result.b,
            difference,
            f"on {board.title}",
            board.score.name,
            len(board.words),
            board.score.lower_is_better,
        )
    result.wins = {side: dict(words[:_MAX_LISTED_WORDS]) for side, words in wins.items()}
    result.words_won = {side: len(words) for side, words in wins.items()}


def _compare_score(score: Score, first: Row, second: Row) -> Difference | None:
    a, b = first.get_value(score), second.get_value(score)
    if a is None or b is None:
        return None
    return _compute_difference(a, b, score.combine, first.get_parts(score), second.get_parts(score))


def _compute_difference(
    a: float, b: float, combine: Aggregator, parts_a: PartArrays, parts_b: PartArrays
) -> Difference:
    (interval,) = resampling.compute_bootstrap_intervals(combine, [parts_a], parts_b)
    (p,) = resampling.compute_p_values(combine, parts_a, [parts_b])
    return Difference(a, b, a - b, interval, p)
