"""The entry point: dispatch to a subcommand, and report user errors as a single message."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from wsibench.cli import GC_THRESHOLD, skip_final_collection
from wsibench.cli.messages import configure_logging
from wsibench.errors import DryRun, InputError, Unavailable, make_unknown_choice_error
from wsibench.io.input_files import clear_inputs
from wsibench.io.outputs import open_stores
from wsibench.version import VERSION
lazy from wsibench.cli.hydra import worker

# Each command is a lazily imported module of `wsibench.cli.commands` with a function `main`.
COMMANDS = (
    "score",
    "leaderboard",
    "compare",
    "export",
    "tune",
    "remove",
    "rescore",
    "verify",
    "senses",
    "tag",
    "list",
    "check",
    "cache",
    "install-kenlm",
)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(GC_THRESHOLD)
    status = dispatch(sys.argv[1:])
    skip_final_collection()
    sys.exit(status)


def dispatch(arguments: Sequence[str]) -> int:
    """Run a command. Return 0 on success, 1 if a run failed, or 2 for invalid arguments or unreadable input."""
    log = configure_logging()
    clear_inputs()
    open_stores.clear()
    try:
        status = _run_command(list(arguments))
        sys.stdout.flush()
    except DryRun as report:
        print(report)
        return 0
    except InputError as error:
        log.error("%s", error)
        return 2
    except BrokenPipeError:  # The reader closed the pipe, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (Unavailable, OSError) as error:
        log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        log.error("interrupted; the same command will reuse the runs and the cached steps that were finished")
        return 130
    return status


def _run_command(arguments: list[str]) -> int:
    command = arguments[0] if arguments else ""
    if "--version" in arguments:
        print(f"wsibench {VERSION}")
        return 0
    if command in COMMANDS:
        module_name, arguments = command.replace("-", "_"), arguments[1:]
    elif command == "help" or {"-h", "--help"} & set(arguments):
        module_name = "help"
    elif command.isalpha():
        raise make_unknown_choice_error("command", command, COMMANDS)
    else:
        with worker.keep_worker_running("wsibench.cli.hydra.job"):
            return int(import_module("wsibench.cli.commands.sweep").main(arguments))
    return int(import_module(f"wsibench.cli.commands.{module_name}").main(arguments))
