"""Compatibility of Hydra 1.3 with Python 3.14 and later. Hydra 1.4 does not need this module."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def disable_help_validation() -> Iterator[None]:
    """Disable argparse's validation of help strings while a Hydra application runs.

    Since Python 3.14, argparse formats each help string when its option is added, to detect errors early.
    One of Hydra's help values is an object and not a string, so the validation raises an exception.
    """
    # ArgumentParser inherits the method, so deleting this attribute restores the validation.
    argparse.ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]
    try:
        yield
    finally:
        del argparse.ArgumentParser._check_help  # type: ignore[attr-defined]
