"""Score a system's key against the gold key, or build a leaderboard of several submissions."""

import argparse
import json
import logging
from pathlib import Path

from wsibench.cli.flags import parse_name_list
from wsibench.metrics.catalog import PROTOCOLS, SCORER_VERSION, MetricCatalog, expand_metric_names
from wsibench.metrics.keys import Key, read_key
from wsibench.metrics.scorer import score_keys
from wsibench.metrics.supervised import Folds
lazy from wsibench.cli.commands.score_archive import score_archive
lazy from wsibench.cli.commands.score_board import score_board
lazy from wsibench.datasets.folds import load_official_folds, load_user_folds
lazy from wsibench.datasets.readers.semeval2027 import GOLD_FILENAME, find_language_files, read_gold_archive
lazy from wsibench.registry.loading import load_registry


def main(arguments: list[str]) -> int:
    args = _build_parser().parse_intermixed_args(arguments)
    catalog, requested_metrics = (
        MetricCatalog(),
        expand_metric_names([*(args.metrics or []), *filter(None, [args.rank_by])]),
    )
    is_archive = args.gold.suffix.lower() == ".zip" and find_language_files(args.gold, GOLD_FILENAME)
    # Loading the plugins takes as long as scoring, so load them only if a requested score may require one.
    if not (args.metrics or is_archive) or not all(name in catalog for name in requested_metrics):
        catalog = load_registry(args.plugins).catalog
    if is_archive:
        archive = read_gold_archive(args.gold)
        if _is_board_requested(args, archive_is_board=False):
            return score_board(args, archive.key, (), archive)
        return score_archive(args, archive, catalog)
    gold = read_key(args.gold, args.encoding, option="--encoding")
    folds: Folds = ()
    if args.folds or catalog.needs_folds(requested_metrics):
        if args.folds:
            folds = load_user_folds(gold, args.folds, args.encoding, "--encoding")
        else:
            folds = load_official_folds(gold, "--folds A,B,C,D,E")
    if _is_board_requested(args, archive_is_board=True):
        return score_board(args, gold, folds)
    _score_single_key(args, gold, folds, catalog)
    return 0


def _parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wsibench score", description=__doc__)
    parser.add_argument("gold", type=_parse_path, metavar="GOLD.key", help="or the gold archive of SemEval-2027")
    parser.add_argument("systems", type=_parse_path, nargs="+", metavar="KEY_OR_DIRECTORY")
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--metrics",
        type=parse_name_list,
        metavar="A,B",
        help="default: all that need no folds. NAME_chance and NAME_adjusted give any score's chance level",
    )
    parser.add_argument("--no-mapping", action="store_true", help="the key already uses the gold senses")
    parser.add_argument(
        "--folds",
        type=parse_name_list,
        default=[],
        metavar="A,B,C,D,E",
        help="five key files of test instances, for supervised_recall. The SemEval-2010 gold key needs none",
    )
    parser.add_argument("--protocol", choices=PROTOCOLS, default="default")
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument(
        "--plugins", type=parse_name_list, default=[], metavar="FILE,FILE", help="files that add scores"
    )

    board_group = parser.add_argument_group(
        "leaderboard", "A directory, a zip archive, several keys or any of these options produce a leaderboard."
    )
    board_group.add_argument(
        "--format", help="as for `wsibench leaderboard`: table, md, csv, latex, html, json and so on"
    )
    board_group.add_argument("--output", type=_parse_path, metavar="PATH")
    board_group.add_argument("--verbose", action="store_true", help="in the format table, show all columns and notes")
    board_group.add_argument("--view", choices=["ranking", "paper", "word", "pos"])
    board_group.add_argument(
        "--rank-by",
        metavar="SCORE",
        help="default: fuzzy_avg_adjusted if the gold key has graded labels, and else hard_avg_adjusted",
    )
    board_group.add_argument(
        "--gold-senses",
        type=parse_name_list,
        default=[],
        metavar="NAME,NAME",
        help="the submissions that need no mapping",
    )
    board_group.add_argument(
        "--reports", type=_parse_path, metavar="DIR", help="write each submission's report to a file there"
    )
    board_group.add_argument(
        "--store", type=_parse_path, metavar="DIR", help="save the scores, for `leaderboard` and `compare`"
    )
    return parser


def _is_board_requested(args: argparse.Namespace, *, archive_is_board: bool) -> bool:
    first_path, *other_paths = args.systems
    options = args.format, args.output, args.view, args.rank_by, args.gold_senses, args.reports, args.store
    return (
        bool(other_paths)
        or first_path.is_dir()
        or (archive_is_board and first_path.suffix.lower() == ".zip")
        or any(options)
        or args.verbose
    )


def _score_single_key(args: argparse.Namespace, gold: Key, folds: Folds, catalog: MetricCatalog) -> None:
    system, mapping = read_key(args.systems[0], args.encoding, option="--encoding"), not args.no_mapping
    scores = score_keys(
        gold, system, args.metrics or None, mapping=mapping, protocol=args.protocol, folds=folds, catalog=catalog
    )
    for note in scores.notes:
        logging.getLogger("wsibench").warning("%s", note)
    signature = f"protocol:{args.protocol}|mapping:{'yes' if mapping else 'no'}|scorer:{SCORER_VERSION}"
    if args.folds:
        signature += "|folds:own"
    if args.json:
        print(json.dumps({"metrics": scores.metrics, "signature": signature, "notes": scores.notes}, indent=1))
    else:
        width = max(27, *map(len, scores.metrics)) + 1
        for name, value in scores.metrics.items():
            print(name.ljust(width) + ("undefined" if value is None else f"{value:z9.4f}"))
        print(f"Signature: {signature}")
