"""Argument handling shared by the `senses` and `tag` commands."""

import argparse


def add_output_arguments(parser: argparse.ArgumentParser, input_description: str) -> None:
    """Add `--output` and `--encoding`. `input_description` names the input file in the help for `--encoding`."""
    parser.add_argument(
        "--output",
        action="append",
        default=[],
        metavar="FILE",
        help="write every occurrence to a .csv, .tsv, .xlsx, .jsonl or .parquet file, or a page to .html; repeatable",
    )
    parser.add_argument("--encoding", default="utf-8", help=f"the encoding of {input_description} (default utf-8)")
