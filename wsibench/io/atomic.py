"""Write a file atomically: a failure or a crash leaves the previous version unchanged."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

lazy from filelock import FileLock

_TEMPORARY_NAME = re.compile(r"\.[0-9a-f]{12}\.tmp")


def write_atomic(path: str | Path, data: bytes) -> None:
    """Replace the content of `path` by `data`. See `open_atomic`."""
    with open_atomic(path) as stream:
        stream.write(data)


def is_stream(path: Path) -> bool:
    """Return whether `path` is a pipe or a device, which is written directly."""
    # `/dev/stdout` is a link to a regular file when the shell redirects it, and that file must not be replaced.
    return path.absolute().parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


@contextmanager
def open_atomic(path: str | Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` if the block ends without an exception.

    Missing parent directories are created, a symbolic link is followed, and an existing file keeps its permissions.

    Raises
    ------
    OSError
        If the file cannot be written. The error names `path`.
    """
    if is_stream(Path(path)):
        with Path(path).open("ab") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    is_in_block = False
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            target.open("ab").close()  # A rename would replace even a read-only file.
        with reserve_temporary_path(target.parent) as temporary:
            with temporary.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, temporary)
                is_in_block = True
                yield stream
                is_in_block = False
                stream.flush()
                os.fsync(stream.fileno())
            temporary.replace(target)
    except OSError as error:
        if is_in_block and (error.filename or not error.errno):  # The error concerns another file.
            raise
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused path in `directory` for a file or a directory, which is deleted when the block ends.

    The path is locked during the block. Temporary paths without a lock were left by a killed process, and are deleted.
    """
    for name in filter(_TEMPORARY_NAME.fullmatch, os.listdir(directory)):  # noqa: PTH208  # It is faster.
        # The timeout of a lock that another process holds is an OSError.
        with suppress(OSError), _lock_temporary_path(directory / name):
            pass
    temporary = directory / f".{uuid.uuid4().hex[:12]}.tmp"
    with _lock_temporary_path(temporary):
        yield temporary


@contextmanager
def _lock_temporary_path(path: Path) -> Iterator[None]:
    """Lock `path` without waiting. Delete it and its lock file when the block ends."""
    lock_path = path.with_suffix(".lock")
    lock = FileLock(lock_path, blocking=False, thread_local=False)
    lock.acquire()
    try:
        yield
    finally:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
        lock.release()
        lock_path.unlink(missing_ok=True)
