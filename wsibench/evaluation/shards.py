"""Keep the output of each shard of a run in the cache, which the nodes of a cluster share."""

import logging
from pathlib import Path

import msgspec

from wsibench.cache import cache
from wsibench.errors import Unavailable
from wsibench.evaluation.identity import Identity
from wsibench.evaluation.induction import ShardOutput, induce_shard
from wsibench.evaluation.request import RunRequest
from wsibench.evaluation.task import Task
from wsibench.inducers.shards import Shard
from wsibench.store.records import RunSpec


def get_shard_output(task: Task, request: RunRequest, plan: RunSpec, identity: Identity, index: int) -> ShardOutput:
    """Return the output of shard `index` of `request.shards`. It is computed unless a job has finished it."""
    shard = Shard(index, request.shards)
    names = shard.select_names(list(task.dataset.words))
    if shard.count == 1:
        return induce_shard(task, request, plan, names)

    def build(directory: Path) -> None:
        message = "running shard %d of %d of %s on %s, seed %d"
        logging.getLogger("wsibench").info(
            message, index + 1, shard.count, plan.row_name, plan.benchmark.title, plan.seed
        )
        output = induce_shard(task, request, plan, names)
        if (reason := identity.explain_uncacheable()) and not plan.uncacheable_reason:
            raise Unavailable(f"shard {index + 1} was discarded, because {reason}")
        (directory / "output.json").write_bytes(msgspec.json.encode(output))

    # The key of an inducer that is not cacheable is already specific to this command.
    key = [plan.predictions_key, plan.seed, task.checksum, task.groups_hash, request.force and request.invocation]
    directory = cache.get_or_build_directory("shards", [key, index, shard.count], build)
    return msgspec.json.decode((directory / "output.json").read_bytes(), type=ShardOutput)
