"""Write options.md and api.md from the docstrings in the source: python docs/generate_reference.py"""

import ast
import inspect
import re
import textwrap
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

import wsibench
import wsibench.toolkit
from wsibench.cli.commands.list import build_component_table
from wsibench.registry.loading import load_registry
from wsibench.registry.options import get_option_descriptions
from wsibench.registry.registry import BASE_CLASSES
from wsibench.reporting.markdown import render_markdown

_GENERATED_NOTE = "`make reference` generates this page from the docstrings in the source."


def render_options() -> str:
    """Return a page with one table for each built-in inducer, dataset, corpus and conversion."""
    registry = load_registry()
    blocks = ["# Options", f"{_GENERATED_NOTE} `wsibench list NAME` prints the same tables, and those of plugins."]
    for kind in BASE_CLASSES:
        for name, entry in registry.entries[kind].items():
            if entry.provider.is_builtin and not entry.is_preset:
                table = replace(build_component_table(registry, kind, name), title="")
                blocks += [f"## {kind}={name}", entry.summary]
                # The docstrings mark code with backticks, which the table renderer escapes.
                blocks += [render_markdown(table).strip().replace("\\`", "`")] if table.rows else []
    return "\n\n".join(blocks) + "\n"


def render_api() -> str:
    """Return a page with the functions and classes that `wsibench` and `wsibench.toolkit` export."""
    blocks = ["# API reference", f"{_GENERATED_NOTE} [The library](library.md) has examples."]
    for module in (wsibench, wsibench.toolkit):
        blocks.append(f"## {module.__name__}")
        for name in sorted(module.__all__, key=str.lower):
            value = getattr(module, name)
            is_duplicate = module is wsibench.toolkit and name in wsibench.__all__
            if (inspect.isclass(value) or inspect.isfunction(value)) and not is_duplicate:
                blocks += [f"### {name}", *_render_definition(name, value)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _render_definition(name: str, value: Any) -> list[str]:
    """Return the signature and docstring of a function, or of a class and its documented public members."""
    (node,) = ast.parse(textwrap.dedent(inspect.getsource(value))).body
    if isinstance(node, ast.FunctionDef):
        return _render_function(name, node)
    assert isinstance(node, ast.ClassDef)
    blocks = [_convert_numpydoc(ast.get_docstring(node) or "")]
    if is_dataclass(value):
        descriptions = get_option_descriptions(value).items()
        blocks.append("\n".join(f"- `{field}`: {text}" for field, text in descriptions if not field.startswith("_")))
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and not member.name.startswith("_") and ast.get_docstring(member):
            blocks += _render_function(f"{name}.{member.name}", member)
    return blocks


def _render_function(name: str, node: ast.FunctionDef) -> list[str]:
    for parameter in ast.walk(node.args):
        if isinstance(parameter, ast.arg):
            parameter.annotation = None
    parameters = re.sub(r"^(self|cls)(, )?", "", ast.unparse(node.args))
    is_property = any(ast.unparse(decorator).endswith("property") for decorator in node.decorator_list)
    signature = name if is_property else f"{name}({parameters})"
    return [f"**`{signature}`**", _convert_numpydoc(ast.get_docstring(node) or "")]


def _convert_numpydoc(docstring: str) -> str:
    """Convert the sections of a NumPy-style docstring to Markdown lists."""
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    blocks = [summary.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = (entry.partition("\n") for entry in re.split(r"\n+(?=\S)", body.strip()))
        items = (f"- `{term}` {' '.join(description.split())}".rstrip() for term, _, description in entries)
        blocks += [f"*{title}*", "\n".join(items)]
    return "\n\n".join(blocks)


PAGES = {"options.md": render_options, "api.md": render_api}

if __name__ == "__main__":
    for file_name, render_page in PAGES.items():
        Path(__file__).with_name(file_name).write_text(render_page(), encoding="utf-8")
