"""Print the results in a store, or write them as a table, an HTML page or a figure."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from wsibench.cli.flags import StoreOnceAction, parse_name_list, parse_title_list
from wsibench.datasets.suite import TEST_SUITE_NAME
from wsibench.errors import require
from wsibench.inducers.supervision import SUPERVISION_NAMES
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.selection import select_boards
from wsibench.metrics.catalog import PROTOCOLS, MetricCatalog
from wsibench.reporting import output
from wsibench.reporting.layout import UNCERTAINTIES, WIDTHS_CM, Layout
from wsibench.reporting.render import VIEWS, render_error_analysis
from wsibench.store.repository import Store
lazy from wsibench.cli.errors_view import build_errors_view
lazy from wsibench.evaluation.examples import CachedExamples
lazy from wsibench.registry.loading import load_registry

_DATASET_HELP = "a name, a file's name, or a checksum from a signature"


def add_store_options(parser: argparse.ArgumentParser, *, several_datasets: bool = False) -> None:
    parser.add_argument("--store", default="results", metavar="DIR")
    if several_datasets:
        _add_list_argument(
            parser, "--dataset", f"each is {_DATASET_HELP}, or {TEST_SUITE_NAME}. 'A as NAME' renames it"
        )
    else:
        parser.add_argument("--dataset", action=StoreOnceAction, metavar="NAME", help=_DATASET_HELP)
    parser.add_argument("--protocol", choices=PROTOCOLS)


def add_board_options(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, several_datasets=True)
    parser.add_argument("--rank-by", metavar="SCORE", help="default: the dataset's primary metric, adjusted for chance")
    parser.add_argument(
        "--plugins", type=parse_name_list, default=[], metavar="FILE,FILE", help="files that add scores or references"
    )


def load_selected_boards(
    args: argparse.Namespace, rows: Sequence[str] = (), supervision: Sequence[str] = ()
) -> list[Board]:
    def load_catalog() -> MetricCatalog:
        return load_registry(args.plugins).catalog

    return select_boards(
        Store(args.store),
        args.dataset,
        rows,
        supervision=supervision,
        rank_by=args.rank_by,
        protocol=args.protocol,
        plugins=load_catalog,
    )


def _add_list_argument(parser: argparse.ArgumentParser, flag: str, help: str) -> None:
    parser.add_argument(flag, type=parse_title_list, action="extend", default=[], metavar="A,B", help=help)


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wsibench leaderboard", description=__doc__)
    add_argument = parser.add_argument
    add_board_options(parser)
    _add_list_argument(
        parser, "--rows", "the rows to show, in this order. 'A as NAME' renames one, and * matches any text"
    )
    _add_list_argument(
        parser, "--supervision", f"show only the baselines and such rows. Choices: {', '.join(SUPERVISION_NAMES)}"
    )
    add_argument("--format", choices=output.FORMATS.values(), help="default: by the extension of --output, or table")
    add_argument("--verbose", action="store_true", help="in the format table, show all columns and notes")
    add_argument("--output", type=Path, metavar="PATH")
    add_argument(
        "--view",
        choices=VIEWS,
        help=f"default: ranking, overview for {TEST_SUITE_NAME}, or paper for LaTeX with --rows",
    )
    _add_list_argument(
        parser,
        "--metrics",
        "the scores to show next to the primary metric. `seven` is Neill's two and SemEval-2013's five",
    )
    add_argument(
        "--publish", action="store_true", help="leave sentences, and gold labels that are not public, out of the page"
    )
    _add_list_argument(parser, "--drop", "columns to omit, by their title or the name of their score")

    add_argument = parser.add_argument_group("for a paper").add_argument
    add_argument(
        "--reference", metavar="ROW", help="the row that the others are tested against; default: the first of --rows"
    )
    add_argument(
        "--uncertainty", choices=UNCERTAINTIES, default="sd", help="± over seeds (the default), or a 95%% interval"
    )
    add_argument("--no-marks", action="store_true", help="omit the markers for significance and for chance")
    add_argument("--caption", metavar="TEXT", help="the table's title. The sentences that explain its marks follow")
    add_argument("--label", metavar="tab:NAME", help="default: tab: and the name of the output file")
    add_argument("--width", choices=WIDTHS_CM, help="an ACL column, the text of a plain article, or an ACL page")
    add_argument("--option", metavar="NAME", help="the horizontal axis of a figure of --view options")

    add_argument = parser.add_argument_group("for --view errors").add_argument
    add_argument(
        "overrides", nargs="*", help="where your own dataset is, as in the run: dataset=file dataset.path=uses.csv"
    )
    add_argument("--seed", type=int, help="default: each row's lowest seed")
    add_argument(
        "--words", type=parse_title_list, action="extend", default=[], metavar="A,B", help="default: all words"
    )
    add_argument(
        "--limit", type=int, metavar="N", help="how many instances; default: 10 in a table, and all in csv or json"
    )
    return parser


def main(arguments: list[str]) -> int:
    args = _build_parser().parse_intermixed_args(arguments)
    format = output.resolve_output_format(args.output, args.format)
    view = output.resolve_view(args.view, format, has_selected_rows=bool(args.rows), datasets=args.dataset)
    layout = Layout(**{field.name: getattr(args, field.name) for field in fields(Layout)})
    layout = output.validate_layout(layout, format, view, args.output)
    if view != "errors":
        require(not args.overrides, f"unexpected {' '.join(args.overrides)}. Write a flag, such as --dataset A,B")
        require(args.seed is args.limit is None and not args.words, "--seed, --words and --limit need --view errors")

    print_or_write(
        _render_view(load_selected_boards(args, args.rows, args.supervision), args, format, view, layout), args.output
    )
    return 0


def print_or_write(content: str | bytes, output_path: Path | None) -> None:
    if output_path:
        output.write_rendered_output(output_path, content)
    else:
        print(content, end="")


def _render_view(boards: list[Board], args: argparse.Namespace, format: str, view: str, layout: Layout) -> str | bytes:
    if view == "errors":
        return render_error_analysis(build_errors_view(boards, args, format), format, layout)
    examples = None
    if format == "html" and not args.publish:
        examples = CachedExamples()
    return output.render_output(boards, format, view, args.metrics, layout, args.plugins, examples)
