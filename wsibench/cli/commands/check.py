"""Run the conformance tests on an inducer."""

import argparse
from collections.abc import Callable
from pathlib import Path

from wsibench.cli.flags import has_override
from wsibench.cli.hydra import worker
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.cli.plugin_arguments import load_plugins_quietly
from wsibench.cli.settings import Job
from wsibench.evaluation.conformance import CheckResult, run_checks
from wsibench.io.escaping import escape_control_characters
from wsibench.io.redaction import redact_for_log


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench check", description=__doc__)
    parser.add_argument("inducer", metavar="INDUCER")
    parser.add_argument(
        "overrides", nargs="*", help="such as inducer.k=3 plugins=[my_inducer.py], or dataset=NAME for a lookup inducer"
    )
    args = parser.parse_args(arguments)

    job = compose_job([f"inducer={args.inducer}", *args.overrides])
    job.create_component("inducer").check()
    has_dataset = has_override(args.overrides, "dataset")
    if has_dataset:
        job.load_task()  # An invalid dataset is a usage error, not a failed check.
    statuses = []
    try:
        with worker.keep_worker_running(__name__):
            for result in worker.call_in_worker(_run_in_worker, job, has_dataset, working_directory=str(Path.cwd())):
                _print_result(result)
                statuses.append(result.status)
    except worker.WorkerCrashError as error:
        _print_result(CheckResult("runs to the end", "FAIL", str(error)))
        return 1
    return int("FAIL" in statuses)


def _run_in_worker(send: Callable[[CheckResult], None], job: Job, has_dataset: bool) -> None:
    load_plugins_quietly(job.settings.plugins)
    for result in run_checks(job.create_component("inducer"), job.load_task().dataset if has_dataset else None):
        send(result)


def _print_result(result: CheckResult) -> None:
    line = f"{result.status:4}  {result.test}"
    print(escape_control_characters(f"{line}: {redact_for_log(result.detail)}" if result.detail else line), flush=True)
