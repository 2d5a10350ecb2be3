"""Parse a Python file into its imports and a hash that ignores comments, docstrings and message texts."""

import ast
import hashlib
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from wsibench.io.atomic import write_atomic
from wsibench.io.redaction import get_cache_directory

_MESSAGE_FUNCTIONS = {
    "note",
    "warn_low_frequency",
    "add_note",
    "debug",
    "info",
    "warn",
    "warning",
    "error",
    "exception",
}
"""A call statement of one of these methods only reports its text arguments to the user."""
PARSED_SOURCES_NAME = "parsed-sources.json"
_MAX_CACHED_SOURCES = 1000


@dataclass(frozen=True)
class ParsedSource:
    hash: str
    imports: tuple[tuple[int, str], ...]
    """The number of leading dots and the dotted name of each import, including those inside functions."""


class _ParseCache:
    """The parsed sources by their checksum. They are kept in a file, since parsing would dominate a reused run."""

    def __init__(self) -> None:
        self._salt = hashlib.sha256(Path(__file__).read_bytes() + sys.version.encode()).digest()
        self._path, self._is_modified = get_cache_directory() / PARSED_SOURCES_NAME, False
        self._entries: dict[str, ParsedSource] = {}
        with suppress(OSError, msgspec.DecodeError):
            self._entries = msgspec.json.decode(self._path.read_bytes(), type=dict[str, ParsedSource])

    def get(self, source: bytes) -> ParsedSource:
        checksum = hashlib.sha256(self._salt + source).hexdigest()
        if checksum not in self._entries:
            self._entries[checksum], self._is_modified = _parse_source(source), True
        return self._entries[checksum]

    def save(self) -> None:
        if self._is_modified:
            self._is_modified = False
            with suppress(OSError):  # A read-only cache only costs time.
                write_atomic(self._path, msgspec.json.encode(dict(list(self._entries.items())[-_MAX_CACHED_SOURCES:])))


_get_parse_cache = cache(_ParseCache)


def parse_source(source: bytes) -> ParsedSource:
    """Return the hash and the imports of `source`. A compiled or invalid module is hashed by its bytes."""
    return _get_parse_cache().get(source)


def save_parsed_sources() -> None:
    """Keep the results of `parse_source` for later processes."""
    _get_parse_cache().save()


def _parse_source(source: bytes) -> ParsedSource:
    try:
        tree = ast.parse(source)
    except SyntaxError, ValueError:
        return ParsedSource(hashlib.sha256(source).hexdigest(), ())
    imports = []
    statements: list[ast.AST] = [tree]
    for node in statements:  # Expressions contain no statements, so they are not visited.
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            imports += [(node.level, prefix + alias.name) for alias in node.names]
        else:
            _remove_message(node)
        for name in ("body", "orelse", "finalbody", "handlers", "cases"):
            if block := getattr(node, name, None):
                block[:] = [statement for statement in block if not _is_docstring(statement)]
                statements += block
    return ParsedSource(hashlib.sha256(ast.dump(tree).encode()).hexdigest(), tuple(imports))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _remove_message(statement: ast.AST) -> None:
    """Delete the text arguments of `statement` if it raises an exception, checks a condition or logs a message."""
    match statement:
        case ast.Assert():
            statement.msg = None
        case ast.Raise(exc=ast.Call() as call):
            call.args = [argument for argument in call.args if not _is_text(argument)]
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name)) as call) if name in _MESSAGE_FUNCTIONS:
            call.args = [argument for argument in call.args if not _is_text(argument)]
        case ast.Expr(value=ast.Call(func=ast.Name(id="require"), args=[condition, message]) as call):
            call.args = [condition] if _is_text(message) else call.args


def _is_text(expression: ast.expr) -> bool:
    """Return whether `expression` is a string literal, an f-string, or a concatenation that includes one."""
    match expression:
        case ast.Constant(value=str()) | ast.JoinedStr():
            return True
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _is_text(left) or _is_text(right)
    return False
