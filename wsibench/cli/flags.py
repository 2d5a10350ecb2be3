"""Parsers and actions for command-line flags."""

import argparse
import re
from collections.abc import Iterable


def parse_name_list(text: str) -> list[str]:
    """Split a comma-separated value such as `A,B` into non-empty names."""
    return [name.strip() for name in text.split(",") if name.strip()]


def parse_title_list(text: str) -> list[str]:
    r"""Split a value such as `A,B` at commas, except those inside brackets or escaped as `\,`."""
    items = re.split(r"(?<!\\),(?![^(\[]*[)\]])", text)
    return [item.strip().replace("\\,", ",") for item in items if item.strip()]


def has_override(overrides: Iterable[str], key: str) -> bool:
    return any(override.startswith(f"{key}=") for override in overrides)


def is_hydra_override(override: str) -> bool:
    """Return whether `override` sets an option of Hydra itself, such as its launcher."""
    return override.lstrip("+").startswith("hydra")


class StoreOnceAction(argparse.Action):
    """Reject a repeated flag, whose value would otherwise silently replace the first."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: object, flag: str | None = None
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"this command takes only one {flag}")
        setattr(namespace, self.dest, values)
