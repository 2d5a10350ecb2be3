"""Log progress, warnings and errors to stderr, one line per message."""

import logging
import sys

from wsibench.io.escaping import escape_control_characters
from wsibench.io.redaction import redact_for_log


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "note: ", logging.ERROR: "error: "}.get(record.levelno, "")
        # `sys.stderr` is looked up on each call, because a progress bar replaces it.
        print(f"{prefix}{escape_control_characters(redact_for_log(record.getMessage()))}", file=sys.stderr)


def configure_logging() -> logging.Logger:
    """Configure the `wsibench` logger to write to stderr, and return it."""
    log = logging.getLogger("wsibench")
    log.handlers, log.propagate = [_StderrHandler()], False
    log.setLevel(logging.INFO)
    return log
