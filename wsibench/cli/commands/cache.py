"""Show the contents of the cache, or clear it. The store is never modified."""

import argparse
from pathlib import Path

from wsibench.cache import cache
from wsibench.cache.source_parser import PARSED_SOURCES_NAME
from wsibench.errors import make_unknown_choice_error
from wsibench.io.redaction import get_cache_directory
from wsibench.reporting.table import Table
from wsibench.reporting.text import render_text


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench cache", description=__doc__)
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument(
        "kinds", nargs="*", metavar="KIND", help=f"default: all, but clear keeps {cache.RESPONSES_KIND}"
    )
    args = parser.parse_args(arguments)

    contents = cache.list_cache_entries()
    for kind in args.kinds:
        if kind not in contents:
            raise make_unknown_choice_error("kind of entry", kind, contents)
    kinds, notes = args.kinds or list(contents), []
    if args.action == "clear" and not args.kinds and cache.RESPONSES_KIND in kinds:
        kinds.remove(cache.RESPONSES_KIND)
        notes.append(
            f"The replies of chat endpoints were kept. To delete them: wsibench cache clear {cache.RESPONSES_KIND}"
        )
    if args.action == "clear" and not args.kinds:
        (get_cache_directory() / PARSED_SOURCES_NAME).unlink(missing_ok=True)
    rows, locked_count = [], 0
    for kind in kinds:
        sizes = {directory: _get_directory_size(directory) for directory in contents[kind]}
        listed_sizes = [
            size for directory, size in sizes.items() if args.action == "show" or cache.remove_cache_entry(directory)
        ]
        rows += [[kind, f"{len(listed_sizes):,}", f"{sum(listed_sizes) / 1e6:,.1f}"]] if listed_sizes else []
        locked_count += len(sizes) - len(listed_sizes)
    state = "is empty" if not contents else "no longer contains:" if args.action == "clear" else "contains:"
    notes += [f"Entries kept, since a running job is building them: {locked_count:,}"] if locked_count else []
    table = Table.from_rows(
        f"The cache at {get_cache_directory()} {state}", ["Kind", "Entries", "MB"], rows, "lrr", notes
    )
    print(render_text(table), end="")
    return 0


def _get_directory_size(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())
