"""A cache of compiled functions that processes can share. It subclasses a private class of Numba."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numba.cpython.hashing  # noqa: F401  # It defines symbols to which compiled code may refer.
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from wsibench.compute.precompilation import start_precompilation


class RecoveringCache(FunctionCache):  # type: ignore[misc]
    """Treats an unreadable entry as missing, so that the function is compiled and cached again."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class would import all of the compiler, which takes longer than most commands' kernels run.
        rtsys.initialize(target_context)
        try:
            with self._make_lock():
                overload = self._load_overload(sig, target_context)
        except Exception:  # Unpickling a corrupt file can raise anything.
            overload = None
            with suppress(OSError):
                self.flush()
        if overload is None:
            start_precompilation(self._py_func)
        return overload

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception), self._make_lock():  # The disk is full, or a corrupt index is read-only.
            super().save_overload(sig, data)

    def _make_lock(self) -> FileLock:
        """Numba writes an index and a data file separately, so concurrent processes could mismatch them."""
        return FileLock(Path(self.cache_path, "numba.lock"))
