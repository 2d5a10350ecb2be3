"""`wsibench [-m] overrides`: an ordinary Hydra application, which prints its leaderboards on completion."""

import logging
import re
from collections import defaultdict
from pathlib import Path

lazy from hydra.core.hydra_config import HydraConfig
lazy from omegaconf import DictConfig

from wsibench.cli.flags import parse_name_list
from wsibench.cli.hydra.job import JobResult
from wsibench.cli.hydra.job_cache import JobCache
from wsibench.cli.hydra.launching import launch_shards, launch_sweep, run_jobs
from wsibench.cli.plugin_arguments import extract_plugin_files
from wsibench.cli.settings import Job
from wsibench.datasets.suite import TEST_SUITE, TEST_SUITE_NAME
from wsibench.errors import require
from wsibench.evaluation.request import generate_invocation_id
from wsibench.io.diagnostics import group_notes, remove_source_details
from wsibench.io.escaping import escape_control_characters
from wsibench.leaderboards.boards import Board, load_boards
from wsibench.leaderboards.grouping import warn_dropped_seeds
from wsibench.leaderboards.notes import summarize_run_notes
from wsibench.leaderboards.overall import build_overall
from wsibench.registry.loading import load_registry
from wsibench.reporting.layout import Layout
from wsibench.reporting.render import render_boards
from wsibench.store.repository import Store
lazy from wsibench.cli.hydra import config

log = logging.getLogger("wsibench")


def main(arguments: list[str]) -> int:
    verbose = "--verbose" in arguments
    arguments = _expand_test_suite([argument for argument in arguments if argument != "--verbose"])
    results: list[JobResult] = []
    invocation = generate_invocation_id()
    try:
        launched = _launch(arguments, results, invocation)
    finally:
        _log_messages(results, verbose=verbose)
        _print_boards(results, extract_plugin_files(arguments), invocation, Layout(verbose=verbose))
    require(
        results or not launched or _is_info_only(arguments),
        "the sweep has no job. Check its ranges, and note that glob(...) matches the names of choices, and not files",
    )
    return max([0 if launched else 1, *(result.status for result in results)])


def _is_info_only(arguments: list[str]) -> bool:
    return any(argument.startswith(("--cfg", "--info", "-c", "-i")) for argument in arguments)


def _launch(arguments: list[str], results: list[JobResult], invocation: str) -> bool:
    """Run the sweep as `launch_sweep` does, after its shards if it has any."""
    skip_unavailable = any(argument.startswith("inducer=") and "glob(" in argument for argument in arguments)
    shard_counts = [int(match[1]) for argument in arguments if (match := re.fullmatch(r"\+*shards=(\d+)", argument))]
    if shard_counts and shard_counts[-1] > 1 and not _is_info_only(arguments):
        require(not any("hydra/sweeper=" in argument for argument in arguments), "shards needs the default sweeper")
        # The merging jobs must run on the same kind of node as the shards, so they use the launcher too.
        arguments = ["-m", *arguments]
        launch_shards(arguments, _build_job, shard_counts[-1], invocation, skip_unavailable=skip_unavailable)
        return launch_sweep(arguments, _build_job, results, invocation, skip_unavailable=skip_unavailable)

    job_cache = JobCache(arguments)
    if jobs := job_cache.load():
        run_jobs(jobs, results, invocation)
        return True

    def record_job(composed_config: DictConfig) -> Job:
        jobs.append(_build_job(composed_config))
        return jobs[-1]

    launched = launch_sweep(arguments, record_job, results, invocation, skip_unavailable=skip_unavailable)
    if launched and len(jobs) == len(results):
        job_cache.save(jobs)
    return launched


def _expand_test_suite(arguments: list[str]) -> list[str]:
    """Replace the name of the test suite in `dataset=` by a sweep over its datasets."""
    expanded = []
    for argument in arguments:
        key, _, value = argument.partition("=")
        if key == "dataset" and TEST_SUITE_NAME in (names := parse_name_list(value)):
            members = (member for name in names for member in (TEST_SUITE if name == TEST_SUITE_NAME else [name]))
            expanded += ["--multirun", f"dataset={','.join(dict.fromkeys(members))}"]
        else:
            expanded.append(argument)
    return expanded


def _build_job(composed_config: DictConfig) -> Job:
    return config.build_job(composed_config, HydraConfig.get().runtime.choices)


def _get_note_row_name(result: JobResult, note: str) -> str:
    """Return the row name of `result`, or "" if `note` is about the dataset."""
    return (
        result.plan.row_name
        if result.plan and {note, remove_source_details(note)}.isdisjoint(result.plan.benchmark.notes)
        else ""
    )


def _log_messages(results: list[JobResult], *, verbose: bool) -> None:
    """Log each distinct error, and each kind of note. With `verbose`, log each distinct note."""
    row_notes = [(_get_note_row_name(result, note), note) for result in results for note in result.notes]
    if verbose:
        for note, row_names in group_notes(row_notes).items():
            rows = ", ".join(filter(None, row_names))
            log.warning("%s", f"{rows}: {note}" if rows else note)
    else:
        for line in summarize_run_notes(row_notes):
            log.warning("%s", line)
    for error in dict.fromkeys(error for result in results for error in result.errors):
        log.error("%s", error)


def _print_boards(results: list[JobResult], plugins: list[str], invocation: str, layout: Layout) -> None:
    """Print the leaderboards that the jobs ran on, with the rows of the jobs marked."""
    plans_by_store = defaultdict(list)
    for result in results:
        if result.dry_run_report:
            print(escape_control_characters(result.dry_run_report))
        if result.plan and result.status != 2 and Path(result.store, "records").exists():
            plans_by_store[result.store].append(result.plan)
    for store, plans in plans_by_store.items():
        checksums, row_keys = {plan.benchmark.checksum for plan in plans}, {plan.row_key for plan in plans}
        signatures = {plan.benchmark.signature for plan in plans}
        boards = load_boards(Store(store), checksums=checksums, plugins=lambda: load_registry(plugins).catalog)
        for board in boards:
            warn_dropped_seeds(board.rows, invocation)
            for row in board.rows:
                row.is_current = row.plan.row_key in row_keys and not row.outdated
        print(_render_sweep([board for board in boards if board.benchmark.signature in signatures], layout), end="")


def _render_sweep(boards: list[Board], layout: Layout) -> str:
    """Render `boards`. Several with an overall score are summarized in the overview, unless `layout` is verbose."""
    scored_boards = [board for board in boards if board.scored]
    has_overview = len(scored_boards) > 1 and not build_overall(scored_boards).missing_reason
    separate_boards = [board for board in boards if layout.verbose or not has_overview or not board.scored]
    texts = [render_boards(separate_boards, run_notes=False, layout=layout)]
    if has_overview:
        texts.append(render_boards(scored_boards, view="overview", run_notes=False, layout=layout))
    return "\n".join(filter(None, texts))
