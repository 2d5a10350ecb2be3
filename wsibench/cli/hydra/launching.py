"""Run jobs through Hydra, with the launcher and sweeper that the user selected."""

import logging
import math
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

lazy import hydra
lazy from omegaconf import DictConfig

from wsibench.cache import cache
from wsibench.cli.hydra.compat import disable_help_validation
from wsibench.cli.hydra.job import JobResult, Sweep, read_job_results, run_job
from wsibench.cli.hydra.job_cache import MULTIRUN_FLAGS
from wsibench.cli.settings import SHARD_KEY, Job
from wsibench.errors import InputError, format_error
from wsibench.inducers.shards import check_shard_count
lazy from wsibench.cli.hydra.config import prepare_hydra, register_output_directory, translate_hydra_errors


def launch_sweep(
    arguments: list[str],
    make_job: Callable[[DictConfig], Job],
    results: list[JobResult],
    invocation: str,
    *,
    skip_unavailable: bool = False,
) -> bool:
    """Run the Hydra application, and return False if the launcher itself failed.

    `make_job` converts each composed config to a job. The job results are appended to `results`, even if
    the sweep is interrupted.
    """
    arguments = prepare_hydra(arguments)
    # The directory is in the cache, which cluster nodes share.
    with cache.create_temporary_directory("sweeps") as sweep_directory:
        sweep = Sweep(str(Path.cwd()), str(sweep_directory), skip_unavailable, invocation)

        def evaluate_config(config: DictConfig) -> float:
            """Return the objective for Hydra's sweepers, or `-inf` for a failed run."""
            objective = run_job(lambda: make_job(config), sweep).objective
            return -math.inf if objective is None else objective

        register_output_directory(sweep.output_directory)
        os.environ["HYDRA_FULL_ERROR"] = "1"  # Otherwise Hydra prints an exception and exits, instead of raising it.
        # Hydra requires contiguous overrides, so move the multirun flag to the front.
        sys.argv = ["wsibench", *sorted(arguments, key=lambda argument: argument not in MULTIRUN_FLAGS)]
        launched = True
        try:
            with translate_hydra_errors(), disable_help_validation():
                hydra.main("pkg://wsibench.conf", "config", version_base="1.3")(evaluate_config)()
        except InputError:
            raise
        except Exception as error:  # A launcher process was killed, or the cluster rejected the jobs.
            logging.getLogger("wsibench").error(
                "the launcher failed: %s. Its files are in %s", format_error(error), sweep_directory
            )
            launched = False
        finally:
            results += read_job_results(sweep_directory)
            if launched:
                shutil.rmtree(sweep_directory, ignore_errors=True)
    return launched


def launch_shards(
    arguments: list[str],
    make_job: Callable[[DictConfig], Job],
    shard_count: int,
    invocation: str,
    *,
    skip_unavailable: bool = False,
) -> None:
    """Launch a job for each shard of each config. Whatever merges the shards later computes any that are missing."""
    check_shard_count(shard_count)

    def make_shard_job(config: DictConfig) -> Job:
        return replace(make_job(config), shard_index=config[SHARD_KEY])

    results: list[JobResult] = []
    arguments = ["-m", *arguments, f"+{SHARD_KEY}=range({shard_count})"]
    launch_sweep(arguments, make_shard_job, results, invocation, skip_unavailable=skip_unavailable)
    for error in dict.fromkeys(error for result in results if result.status == 1 for error in result.errors):
        logging.getLogger("wsibench").warning("a shard failed, and is tried once more: %s", error)


def run_jobs(jobs: Sequence[Job], results: list[JobResult], invocation: str) -> None:
    """Run jobs that are already composed one after another, as Hydra's default launcher does."""
    with cache.create_temporary_directory("sweeps") as sweep_directory:
        sweep = Sweep(str(Path.cwd()), str(sweep_directory), skip_unavailable=False, invocation=invocation)
        try:
            for job in jobs:
                results.append(run_job(partial(replace, job), sweep))
        finally:
            shutil.rmtree(sweep_directory, ignore_errors=True)
