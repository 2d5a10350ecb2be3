"""The environment of the Python subprocesses that wsibench starts."""

import os
import sys


def get_subprocess_environment() -> dict[str, str]:
    """Return this process's environment, in which `python -P` finds the same modules as this process, and no others."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
