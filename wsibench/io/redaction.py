"""Remove credentials and local absolute paths from text that is stored, published or logged."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

lazy import platformdirs

MASK = "***"
_SECRET_NAME = r"(?:\w*_)?(?:api_?key|password|passwd|secret|secret_key|credentials?|(?:access|auth|api|hf)_token)"
_SECRET_PARAMETER = re.compile(rf"([?&](?:{_SECRET_NAME}|key|token|sig|[\w-]*signature)=)[^&\s'\"]+", re.IGNORECASE)
# A password can contain unescaped `/` and `@`. A colon followed by digits and `/` starts a port number instead.
USER_INFO = re.compile(r"(?<=://)([^\s/:]*:(?!\d+/)\S*|[^\s/]+)@")
_DIRECTORIES = re.compile(r"""(?<![\w./:~*])(?:[A-Za-z]:)?(?:[/\\][^\s/\\'",:]+)+[/\\](?=[^\s/\\])""")
_MIN_SECRET_LENGTH = 6
"""Shorter values are placeholders, and masking them would corrupt unrelated text."""

_secrets: set[str] = set()


def is_secret_option(name: str) -> bool:
    """Return whether an option with this name contains a credential, such as `api_key`."""
    return bool(re.fullmatch(_SECRET_NAME, name, re.IGNORECASE))


def register_secret(value: object) -> None:
    """Make `mask_credentials` mask `value` wherever it appears."""
    if isinstance(value, str) and len(value) >= _MIN_SECRET_LENGTH:
        _secrets.add(value)


def mask_credentials(text: str) -> str:
    """Mask the registered secrets, and the user information and secret query parameters of URLs."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _SECRET_PARAMETER.sub(rf"\1{MASK}", USER_INFO.sub(f"{MASK}@", text))


def get_cache_directory() -> Path:
    return Path(os.environ.get("WSIBENCH_CACHE") or platformdirs.user_cache_dir("wsibench")).expanduser()


def redact_for_log(text: str) -> str:
    """Mask credentials, and write paths relative to the working directory, the cache or the home directory."""
    prefixes = {os.path.expanduser("~"): "~"}  # noqa: PTH111  # pathlib raises if there is no home directory.
    if os.environ.get("WSIBENCH_CACHE"):
        prefixes[str(get_cache_directory().absolute())] = "$WSIBENCH_CACHE"
    prefixes[str(Path.cwd())] = "."
    for prefix in sorted(prefixes, key=len, reverse=True):
        if Path(prefix).name:  # The root directory is a prefix of every path.
            pattern = rf"(?<![\w./~]){re.escape(prefix)}"
            if prefixes[prefix] == ".":
                text = re.sub(pattern + re.escape(os.sep), "", text)
            text = re.sub(rf"{pattern}(?![\w-]|\.\w)", prefixes[prefix], text)
    return mask_credentials(text)


def redact_for_store(text: str) -> str:
    """Apply `redact_for_log`, and shorten each remaining absolute path to its last component."""
    return _DIRECTORIES.sub("", redact_for_log(text))


def make_paths_relative(names: Sequence[str]) -> list[str]:
    """Return the file names in `names` without their local prefix. Relative names are unchanged.

    A downloaded file becomes relative to its cache entry, a file under the working directory relative to that, and
    any other file relative to the common directory of those files.
    """
    cache_directory, working_directory = get_cache_directory().absolute(), Path.cwd()
    relative_names: dict[str, str] = {}
    external_paths: dict[str, Path] = {}
    for name in dict.fromkeys(names):
        path = Path(name)
        if path.absolute().is_relative_to(cache_directory / "download"):
            relative_names[name] = "/".join(path.absolute().relative_to(cache_directory).parts[2:])
        elif not path.is_absolute():
            relative_names[name] = name
        elif path.is_relative_to(working_directory) and working_directory.name:
            relative_names[name] = str(path.relative_to(working_directory))
        else:
            external_paths[name] = path
    if external_paths:
        common_directory = os.path.commonpath([path.parent for path in external_paths.values()])
        relative_names |= {name: str(path.relative_to(common_directory)) for name, path in external_paths.items()}
    return [relative_names[name] for name in names]
