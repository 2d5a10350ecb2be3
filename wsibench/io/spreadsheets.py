"""Escape CSV cells with a removable apostrophe, so that a spreadsheet does not evaluate or convert their text."""

import re

_FORMULA = r"[ \t\n]*[=+@-]"
# A spreadsheet would turn 01 and 1.10 into 1 and 1.1, round a long id, and read 1e5 as a number and 1-2 as a date.
_AUTO_CONVERTED = r"(?:0[0-9]+|[0-9]+\.[0-9]*0|[0-9]{16,}|[0-9]+[eE][0-9]+|[0-9]{1,2}[-/:][0-9]{1,2})$"

NEEDS_ESCAPE_PATTERN = f"^'*(?:{_FORMULA}|{_AUTO_CONVERTED})"
"""Matches text that must be prefixed with an apostrophe. The pattern is valid in both `re` and Arrow."""
ESCAPED_PATTERN = f"^'+(?:{_FORMULA}|{_AUTO_CONVERTED})"
"""Matches text from which `unescape_cell` removes an apostrophe."""

_ESCAPED_REGEX = re.compile(ESCAPED_PATTERN)


def unescape_cell(text: str) -> str:
    """Return the `text` of a cell without its escaping apostrophe, if it has one."""
    return text[1:] if _ESCAPED_REGEX.match(text) else text
