"""Recompute the scores of a store's rows from their predictions and the datasets. The store is never modified."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from wsibench.cli.commands.leaderboard import add_store_options
from wsibench.cli.flags import has_override, parse_title_list
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.process_pool import map_in_processes
from wsibench.cli.stored_runs import load_benchmark_task, reject_flag_overrides
from wsibench.errors import InputError, format_error, require
from wsibench.evaluation.task import Task
from wsibench.evaluation.verification import (
    MismatchError,
    NotCheckableError,
    check_rerun,
    check_scores,
    check_signature,
)
from wsibench.io.diagnostics import group_notes, pluralize
from wsibench.io.escaping import escape_control_characters
from wsibench.leaderboards.lookup import filter_boards_by_data
from wsibench.leaderboards.rows import Row
from wsibench.leaderboards.selection import select_boards
from wsibench.store.records import Benchmark, Record
from wsibench.store.repository import Store

_MIN_PARALLEL_ROWS = 20


@dataclass
class _Findings:
    """The results of the checks on one leaderboard."""

    failures: list[str] = field(default_factory=list)
    omissions: list[tuple[str, str]] = field(default_factory=list)
    """What was not checked, and why."""
    scored_count: int = 0
    rerun_count: int = 0

    def run_check(self, subject: str, omission: str, check: Callable[[], object]) -> bool:
        """Return whether `check` passes, and otherwise record why not. `omission` says what it could not do."""
        try:
            check()
        except NotCheckableError as error:
            self.omissions.append((subject, f"{omission} ({error})"))
        except Exception as error:  # A plugin may raise anything, and the other rows must still be checked.
            self.failures.append(f"{subject}: {error if isinstance(error, MismatchError) else format_error(error)}")
        else:
            return True
        return False

    def format_lines(self, title: str) -> list[str]:
        summary = f"{title}: the scores of {pluralize(self.scored_count, 'run')} are confirmed"
        summary += f", and the predictions of {pluralize(self.rerun_count, 'row')}" if self.rerun_count else ""
        omissions = [f"  {reason}: {'; '.join(subjects)}" for reason, subjects in group_notes(self.omissions).items()]
        return [summary, *omissions, *(f"  FAIL {failure}" for failure in self.failures)]


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("wsibench verify", description=__doc__)
    parser.add_argument(
        "overrides", nargs="*", help="plugins=[FILE], or the dataset= and corpus= options of runs on your own files"
    )
    add_store_options(parser, several_datasets=True)
    parser.add_argument(
        "--rows", type=parse_title_list, default=[], metavar="A,B", help="default: all. * is a wildcard"
    )
    parser.add_argument(
        "--rerun", type=int, default=0, metavar="N", help="also run each installed inducer on N sampled words"
    )
    parser.add_argument("--seed", type=int, default=0, help="the seed of that sample (default 0)")
    return parser


def main(arguments: list[str]) -> int:
    args = _build_parser().parse_intermixed_args(arguments)
    require(args.rerun >= 0, f"--rerun must be at least 0, not {args.rerun}")
    reject_flag_overrides(args.overrides)
    job, store = compose_job(args.overrides), Store(args.store)
    job.apply_limits()
    corrupt_records = store.find_corrupt_records()
    for path, cause in corrupt_records.items():
        print(escape_control_characters(f"FAIL {path.relative_to(store.root)}: {cause}"))
    if corrupt_records and not store.list_records():
        return 1
    boards = select_boards(store, args.dataset, args.rows, protocol=args.protocol, plugins=lambda: job.registry.catalog)
    if has_override(args.overrides, "dataset"):
        task = job.load_task()
        boards = filter_boards_by_data(boards, task.checksum, task.text_checksum)

    failure_count, items = len(corrupt_records), [(board.benchmark, board.rows) for board in boards]
    is_small = sum(len(board.rows) for board in boards) < _MIN_PARALLEL_ROWS
    with map_in_processes(partial(_verify_board, args), items, job.settings.plugins, serial=is_small) as results:
        for board, findings in zip(boards, results, strict=True):
            print(*map(escape_control_characters, findings.format_lines(board.title)), sep="\n", flush=True)
            failure_count += len(findings.failures)
    print(f"{pluralize(failure_count, 'check')} failed." if failure_count else "No check failed.")
    return int(bool(failure_count))


def _verify_board(args: argparse.Namespace, board: tuple[Benchmark, list[Row]]) -> _Findings:
    (benchmark, rows), findings = board, _Findings()
    try:
        has_dataset = has_override(args.overrides, "dataset")
        task = (
            compose_job(args.overrides).load_task() if has_dataset else load_benchmark_task(benchmark, args.overrides)
        )
    except InputError as error:
        labels = ", ".join(row.label for row in rows)
        findings.failures.append(f"{labels}: the dataset cannot be loaded: {error}. Pass dataset= as for the runs")
        return findings
    for row in rows:
        _verify_row(args, task, row, findings)
    return findings


def _verify_row(args: argparse.Namespace, task: Task, row: Row, findings: _Findings) -> None:
    store, confirmed_records = Store(args.store), []
    for record in row.records:
        subject = f"{row.label}, seed {record.plan.seed}"

        def check_record(record: Record = record, subject: str = subject) -> None:
            check_signature(task, record.plan.benchmark)
            if names := check_scores(task, store, record):
                findings.omissions.append((subject, f"not checked without its plugin ({', '.join(names)})"))

        if findings.run_check(subject, "not checked", check_record):
            confirmed_records.append(record)
    findings.scored_count += sum(record.result.scores is not None for record in confirmed_records)
    if args.rerun and confirmed_records and not row.plan.is_submission:
        rerun = partial(check_rerun, task, store, confirmed_records[0], args.rerun, args.seed)
        findings.rerun_count += findings.run_check(row.label, "not rerun", rerun)
