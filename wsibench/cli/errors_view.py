"""Select the instances for `wsibench leaderboard --view errors`."""

import argparse
from collections.abc import Sequence

from wsibench.cli.stored_runs import load_stored_runs
from wsibench.errors import make_unknown_choice_error, require
from wsibench.evaluation.passages import load_passages
from wsibench.leaderboards.boards import Board
from wsibench.reporting.error_analysis import ErrorAnalysis, analyse_errors
from wsibench.reporting.render import TABLE_FORMATS

_DEFAULT_TABLE_LIMIT = 10


def build_errors_view(boards: Sequence[Board], args: argparse.Namespace, format: str) -> ErrorAnalysis:
    labels = boards[0].selected_labels
    require(not args.publish, "--view errors shows texts and gold labels, so it cannot go with --publish")
    require(len(labels) in (1, 2), "--view errors needs one row, or two to compare: --rows A or --rows A,B")
    require(args.limit is None or args.limit > 0, f"--limit must be at least 1, not {args.limit}")
    board, records, task = load_stored_runs(boards, labels, args.seed, args.overrides)
    require(not board.is_unlabelled, f"{board.title} has no labels. `wsibench compare` shows where two rows disagree")
    passages_by_word = load_passages(records[0].plan, board.words, task.dataset, task.language.code)
    for word in args.words:
        if word not in passages_by_word:
            raise make_unknown_choice_error("word", word, passages_by_word)
    limit = args.limit or (_DEFAULT_TABLE_LIMIT if format in TABLE_FORMATS else None)
    runs = dict(zip(labels, records, strict=True))
    return analyse_errors(
        board, runs, task.dataset.gold, {word: passages_by_word[word] for word in args.words or passages_by_word}, limit
    )
