"""The text form of option values, for row labels and tables."""

import json


def format_option_value(value: object) -> str:
    """Return `value` in the syntax of a command-line override."""
    if isinstance(value, list):
        return f"[{','.join(map(format_option_value, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{format_option_value(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, str) else json.dumps(value)
