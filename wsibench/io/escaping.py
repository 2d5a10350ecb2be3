"""Escape user-supplied text for terminal output."""

import re

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def escape_control_characters(text: str) -> str:
    """Return `text` with control characters escaped. Those that are whitespace, such as line breaks, become spaces."""
    return _CONTROL_CHARACTER.sub(lambda match: " " if match[0].isspace() else repr(match[0])[1:-1], text)
