"""Write the predictions of a stored run as a table, with each instance's context, gold label and extra columns.

Without ROW, write the instances of a dataset, with no labels, for embedding them elsewhere.
"""

import argparse
import logging
import re
from dataclasses import fields

from wsibench.cli.commands.leaderboard import add_store_options
from wsibench.cli.flags import has_override
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.settings import Settings
from wsibench.cli.stored_runs import load_stored_runs
from wsibench.errors import InputError, require
from wsibench.evaluation.export import export_instances, export_predictions, is_submission_path
from wsibench.io.table_writer import check_table_path
from wsibench.leaderboards.boards import load_boards
from wsibench.store.repository import Store, protect_store_inputs


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench export", description=__doc__)
    parser.add_argument(
        "row", metavar="ROW", nargs="?", help="a row's label, such as 'sigil k=2', or an inducer with one row"
    )
    parser.add_argument(
        "overrides", nargs="*", help="where your own dataset is, as in the run: dataset=file dataset.path=uses.csv"
    )
    parser.add_argument(
        "--output",
        required=True,
        metavar="FILE",
        help="a .csv, .tsv, .xlsx, .jsonl or .parquet file, or a .zip submission to SemEval-2027",
    )
    add_store_options(parser)
    parser.add_argument("--seed", type=int, help="default: the row's lowest seed")
    args = parser.parse_intermixed_args(arguments)

    if not is_submission_path(args.output):
        check_table_path(args.output)
    # A label such as 'sigil k=2' also contains an equals sign.
    if args.row and re.match(rf"\+*(?:{'|'.join(field.name for field in fields(Settings))})[\w.]*=", args.row):
        args.row, args.overrides = None, [args.row, *args.overrides]
    try:
        summary = _export_row(args) if args.row else _export_dataset(args)
    except OSError as error:
        raise InputError(f"cannot write {args.output}: {error.strerror}") from None
    logging.getLogger("wsibench").info("wrote %s to %s", summary, args.output)
    return 0


def _export_row(args: argparse.Namespace) -> str:
    boards = load_boards(Store(args.store), args.dataset, protocol=args.protocol)
    board, (record,), task = load_stored_runs(boards, [args.row], args.seed, args.overrides)
    predictions = board.store.load_key(record, "scored")
    row_count = export_predictions(record.plan, predictions, task.dataset, args.output, task.language.code)
    return f"{row_count:,} occurrences of {record.plan.row_name}, seed {record.plan.seed},"


def _export_dataset(args: argparse.Namespace) -> str:
    overrides = [*([f"dataset={args.dataset}"] if args.dataset else []), *args.overrides]
    require(
        has_override(overrides, "dataset"), "name a ROW to export its predictions, or dataset=NAME for the instances"
    )
    require(args.seed is args.protocol is None, "--seed and --protocol need a ROW")
    protect_store_inputs(args.store)
    task = compose_job(overrides).load_task()
    for note in task.dataset.notes:
        logging.getLogger("wsibench").warning("%s", note)
    return f"{export_instances(task.dataset, args.output, task.language):,} instances"
