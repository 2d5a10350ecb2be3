"""Look up stored runs by row name, and load the dataset on which they were run."""

from collections.abc import Sequence

from wsibench.cli.flags import has_override
from wsibench.cli.hydra.job_cache import compose_job
from wsibench.errors import require
from wsibench.evaluation.task import Task
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.lookup import filter_boards_by_data, find_board, find_run_record
from wsibench.registry.options import get_declared_options
from wsibench.store.records import Benchmark, Record


def load_stored_runs(
    boards: Sequence[Board], names: Sequence[str], seed: int | None, overrides: list[str]
) -> tuple[Board, list[Record], Task]:
    """Return the unique board with the rows `names`, their records, and the task from `overrides` or the board."""
    reject_flag_overrides(overrides)
    task = None
    if has_override(overrides, "dataset"):
        task = compose_job(overrides).load_task()
        # If none matches, the caller's dataset validation reports the difference.
        boards = filter_boards_by_data(boards, task.checksum, task.text_checksum)
    board = find_board(boards, names, scored=False)
    records = [find_run_record(board, name, seed) for name in names]
    if task is None:
        require(
            not board.benchmark.is_user_dataset or overrides,
            f"a store contains no text, so specify where {board.benchmark.title} is: add "
            "dataset=file dataset.path=PATH",
        )
        task = load_benchmark_task(board.benchmark, overrides)
    return board, records, task


def reject_flag_overrides(overrides: Sequence[str]) -> None:
    """Raise InputError for `seed=` and `store=`, which commands on stored runs take as flags."""
    for override in overrides:
        name = override.partition("=")[0]
        require(name not in ("seed", "store"), f"write --{name} VALUE instead of {override}")


def load_benchmark_task(benchmark: Benchmark, overrides: Sequence[str]) -> Task:
    """Load the dataset with the name, split and subset of `benchmark`, then `overrides`, without verification."""
    job = compose_job([f"dataset={benchmark.name}", *overrides])
    valid_options, user_options = (
        get_declared_options(job.registry.get_entry("dataset", benchmark.name).value),
        job.get_changed_options("dataset"),
    )
    stored_options = {"subset": benchmark.subset, "without_semeval_lemmas": benchmark.without_semeval_lemmas}
    if benchmark.is_dev_split:
        stored_options["split"] = "dev"
    job.settings.dataset |= {
        name: value for name, value in stored_options.items() if name in valid_options and name not in user_options
    }
    return job.load_task()
