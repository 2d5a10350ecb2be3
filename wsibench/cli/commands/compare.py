"""Test the difference between two rows, on one dataset or over several."""

import argparse
import json
from dataclasses import asdict

from wsibench.cli.commands.leaderboard import add_board_options, load_selected_boards
from wsibench.leaderboards.comparison import compare_rows
from wsibench.leaderboards.selection import is_overall_requested
from wsibench.reporting.comparison import build_comparison_table
from wsibench.reporting.text import render_text


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench compare", description=__doc__)
    parser.add_argument("a", metavar="A", help="a row's label, such as 'sigil k=2', or an inducer with one row")
    parser.add_argument("b", metavar="B")
    add_board_options(parser)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="show every score, and not only the dataset's own")
    args = parser.parse_args(arguments)

    boards = load_selected_boards(args)
    result = compare_rows(boards, args.a, args.b, require_overall=is_overall_requested(args.dataset))
    if args.json:
        print(json.dumps(asdict(result), indent=1))
    else:
        print(render_text(build_comparison_table(result, verbose=args.verbose)), end="")
    return 0
