"""Build a leaderboard of several submissions, for `wsibench score`."""

import argparse
import sys
from functools import partial
from pathlib import Path

from wsibench.cli.commands.leaderboard import print_or_write
from wsibench.cli.process_pool import map_in_processes
from wsibench.datasets.readers.semeval2027 import GoldArchive
from wsibench.datasets.semeval2027_submission import check_archive
from wsibench.datasets.submission_report import ValidationReport
from wsibench.datasets.submissions import find_submissions
from wsibench.errors import make_unknown_choice_error, require
from wsibench.evaluation.submissions import SharedTask
from wsibench.io.escaping import escape_control_characters
from wsibench.io.files import File
from wsibench.io.outputs import write_output
from wsibench.leaderboards.boards import build_board
from wsibench.metrics.catalog import expand_metric_names
from wsibench.metrics.keys import Key
from wsibench.metrics.supervised import Folds
from wsibench.reporting import output
from wsibench.reporting.layout import Layout
from wsibench.reporting.render import TABLE_FORMATS
from wsibench.store.records import Record
from wsibench.store.repository import Store, protect_store_inputs

_MIN_PARALLEL_INSTANCES = 60_000
"""With fewer instances in all submissions together, starting processes would take longer than it saves."""


def score_board(args: argparse.Namespace, gold: Key, folds: Folds, archive: GoldArchive | None = None) -> int:
    """Report on each submission, and print the leaderboard. Return 1 if any submission could not be scored.

    If `gold` is from the `archive` of SemEval-2027, each submission is an archive too.
    """
    # The output options are validated before scoring, which can take minutes.
    format = _resolve_format(args)
    view = output.resolve_view(args.view, format, has_selected_rows=False)
    layout = output.validate_layout(Layout(verbose=args.verbose), format, view, args.output)
    _check_output_paths(args)
    if Path("results").is_dir():
        protect_store_inputs("results")
    submissions = find_submissions(args.systems, args.gold, expand_archives=not archive)
    for name in set(args.gold_senses) - submissions.keys():
        raise make_unknown_choice_error("submission", name, submissions)
    task = SharedTask(
        name=args.gold.name,
        gold=gold,
        plugins=args.plugins,
        protocol=args.protocol,
        folds=folds,
        rank_by=args.rank_by,
        metrics=expand_metric_names(args.metrics or []),
        periods=archive.periods if archive else {},
        is_table_only=not args.store and format in TABLE_FORMATS,
    )
    is_small = len(submissions) * sum(map(len, gold.values())) < _MIN_PARALLEL_INSTANCES
    score_submission = partial(_score_submission, args, archive, task)
    with map_in_processes(score_submission, list(submissions.items()), args.plugins, serial=is_small) as results:
        records = task.score_baselines()
        for report, record in results:
            records.append(record)
            _write_report(report, args.reports)
    # Submissions have no stored predictions, so their board does not read the store.
    store, board_records = Store(args.store or Path()), records
    if args.store:
        for record in records:
            store.save(record)
        board_records = store.get_benchmark_records(records[-1].plan.benchmark)
    board = build_board(board_records, args.rank_by, store, lambda: task.registry.catalog)
    print_or_write(output.render_output([board], format, view, args.metrics, layout, args.plugins), args.output)
    return int(any(record.result.error for record in records))


def _score_submission(
    args: argparse.Namespace, archive: GoldArchive | None, task: SharedTask, submission: tuple[str, File]
) -> tuple[ValidationReport, Record]:
    name, file = submission
    report, key = check_archive(name, file.path, archive) if archive else task.check_key(name, file, args.encoding)
    return report, task.score_submission(report, key, mapping=not (args.no_mapping or name in args.gold_senses))


def _resolve_format(args: argparse.Namespace) -> str:
    requested_format = "json" if args.json else args.format
    if requested_format and requested_format not in output.FORMATS.values():
        raise make_unknown_choice_error("format", requested_format, output.FORMATS.values())
    return output.resolve_output_format(args.output, requested_format)


def _check_output_paths(args: argparse.Namespace) -> None:
    """Reject output paths inside the input paths, where they could overwrite a key or later be read as one."""
    for output_path in filter(None, [args.output, args.reports, args.store]):
        for input_path in [args.gold, *args.systems]:
            require(
                not output_path.resolve().is_relative_to(input_path.resolve()),
                f"{output_path} would be written into {input_path}, which is being scored. Choose a path outside it",
            )


def _write_report(report: ValidationReport, output_directory: Path | None) -> None:
    lines = [f"{escape_control_characters(line)}\n" for line in report.format_lines()]
    if output_directory:
        write_output(output_directory / f"{report.name}.report.txt", "".join(lines).encode(errors="backslashreplace"))
        lines = lines[:2] if report.error else lines[:1]
    sys.stderr.writelines(lines)
