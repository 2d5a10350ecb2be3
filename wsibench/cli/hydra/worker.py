"""A subprocess that runs plugin code, so that a crash fails one job and not the whole sweep.

It persists across jobs, so that libraries and datasets are loaded once. Its stdout is redirected to stderr.
"""

import gc
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any

from wsibench.cli import GC_THRESHOLD, skip_final_collection
from wsibench.compute.subprocesses import get_subprocess_environment

_PREEMPTION_SIGNALS = ("SIGTERM", "SIGUSR1", "SIGUSR2")
"""Slurm sends these to all processes of a job. If the launcher handles one, to requeue the job, the worker survives it,
so that no failure is recorded."""
_process: subprocess.Popen[bytes] | None = None


class WorkerCrashError(Exception):
    """The worker exited before its function returned. The message gives the exit status or the signal."""


def _start_worker(module: str) -> subprocess.Popen[bytes]:
    """Start the worker unless it is running. On startup it imports `module`, and calls its `prepare_worker` if any."""
    global _process
    if _process is None or _process.poll() is not None:
        environment = get_subprocess_environment()
        signals = [name for name in _PREEMPTION_SIGNALS if _is_handled(name)]
        command = [sys.executable, "-P", "-m", __name__, module, *signals]
        _process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
    return _process


def _is_handled(signal_name: str) -> bool:
    return hasattr(signal, signal_name) and signal.getsignal(signal.Signals[signal_name]) != signal.SIG_DFL


@contextmanager
def keep_worker_running(module: str) -> Iterator[None]:
    """Start the worker early, so that `module` is imported before the first job. Shut it down on exit."""
    _start_worker(module)
    try:
        yield
    finally:
        if _process is not None:
            with suppress(BrokenPipeError):
                _process.communicate()


def call_in_worker(function: Callable[..., None], *arguments: object, working_directory: str) -> Iterator[Any]:
    """Run `function(send, *arguments)` in the worker, in the given working directory. Yield each `send` value."""
    process = _start_worker(function.__module__)
    assert process.stdin and process.stdout
    try:
        process.stdin.write(pickle.dumps((working_directory, dict(os.environ), pickle.dumps((function, arguments)))))
        process.stdin.flush()
        while (message := pickle.load(process.stdout)) is not None:
            yield message
    except EOFError, BrokenPipeError, pickle.UnpicklingError:
        raise WorkerCrashError(_describe_exit_status(process.wait())) from None
    except BaseException:
        process.kill()
        raise


def _describe_exit_status(status: int) -> str:
    if status >= 0:
        return f"the process exited with status {status} before it had finished"
    signal_description = signal.strsignal(-status) or ""
    hint = ", perhaps for lack of memory" if signal_description.startswith("Killed") else ""
    return f"the process was ended by signal {-status} ({signal_description}){hint}"


def _survive_signal(number: signal.Signals) -> None:
    """Handle the signal by doing nothing. Unlike an ignored signal, it can still terminate a plugin's subprocesses."""
    signal.signal(number, lambda *_: None)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: signal.signal(number, signal.SIG_DFL))


def _serve_requests() -> None:
    for name in sys.argv[2:]:
        _survive_signal(signal.Signals[name])
    # Reserve the two pipes for requests and replies. Plugins and their C libraries print to stderr.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # On Windows, NumPy's import deadlocks if stdin is a pipe that another thread is reading.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if os.isatty(2):  # A debugger needs the terminal.
        with suppress(OSError):
            os.dup2(os.open("/dev/tty", os.O_RDONLY), 0)
    if hasattr(os, "register_at_fork"):  # Forked children would keep the pipe open after the worker exits.
        os.register_at_fork(after_in_child=replies.close)

    request_queue: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_read_requests, args=(requests, request_queue), daemon=True).start()
    getattr(import_module(sys.argv[1]), "prepare_worker", lambda: None)()

    def send(message: object) -> None:
        replies.write(pickle.dumps(message))
        replies.flush()

    while request := request_queue.get():
        working_directory, environment, payload = request
        os.chdir(working_directory)
        os.environ.update(environment)
        function, arguments = pickle.loads(payload)
        function(send, *arguments)
        request_queue.task_done()
        send(None)


def _read_requests(requests: IO[bytes], request_queue: queue.Queue[Any]) -> None:
    """Enqueue each request. When the parent closes the pipe, terminate the worker, even during a job."""
    with suppress(EOFError):
        while True:
            request_queue.put(pickle.load(requests))
    if request_queue.unfinished_tasks:
        os._exit(1)
    request_queue.put(None)


if __name__ == "__main__":
    gc.set_threshold(GC_THRESHOLD)
    try:
        _serve_requests()
    except KeyboardInterrupt, BrokenPipeError:
        os._exit(130)  # The parent reports the interruption.
    skip_final_collection()
