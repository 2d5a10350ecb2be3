"""Delete rows from a store, with all of their seeds, failures and previous versions."""

import argparse
import logging

from wsibench.cli.commands.leaderboard import add_store_options
from wsibench.leaderboards.removal import remove_rows
from wsibench.store.repository import Store


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench remove", description=__doc__)
    parser.add_argument("labels", nargs="+", metavar="ROW", help="a row's whole label, such as 'sigil k=2'")
    add_store_options(parser)
    args = parser.parse_args(arguments)

    removed_count = remove_rows(Store(args.store), args.labels, args.dataset, args.protocol)
    logging.getLogger("wsibench").info("removed %s (runs: %d)", ", ".join(args.labels), removed_count)
    return 0
