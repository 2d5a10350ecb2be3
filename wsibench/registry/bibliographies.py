"""A BibTeX file whose comments declare what each entry is cited for, as in `% inducer mine: smith-2020-senses`."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from wsibench.errors import require
from wsibench.io.files import File

CITATION_KINDS = {
    "dataset": "the dataset",
    "corpus": "the corpus",
    "score": "the score",
    "inducer": "the system",
    "model": "the model",
    "entrant": "the entrant",
    "quoted": "the quoted results of",
}
"""Each kind of citable component, with the phrase that introduces its name."""

_CITATION = re.compile(rf"^%+[ \t]*({'|'.join(CITATION_KINDS)}) ([^:\n]+):(.+)$", re.MULTILINE)
_ENTRY_START = re.compile(r"^[ \t]*@(\w+)\s*\{\s*([^,\s}]*)", re.MULTILINE)


@dataclass(frozen=True)
class Bibliography:
    path: Path
    entries: dict[str, str]
    """The text of each entry, by its key."""
    definitions: list[str]
    """The `@string` and `@preamble` commands, which its entries may need."""
    citations: list[tuple[str, str, list[str]]]
    """Triples of a kind, a name pattern with the wildcard `*`, and the keys to cite."""

    def get_citation_keys(self, kind: str, name: str) -> list[str]:
        """Return the citation keys for the component with this `kind` and `name`."""
        return [
            key
            for citation_kind, pattern, keys in self.citations
            if citation_kind == kind and fnmatchcase(name, pattern)
            for key in keys
        ]


def get_bibliography_path(module: Path) -> Path:
    """Return the path of a plugin's bibliography. No code names the file, so adding it invalidates no result."""
    return module.with_name("references.bib") if module.stem == "__init__" else module.with_suffix(".bib")


def read_bibliography(path: Path) -> Bibliography:
    """Parse the file at `path`. Raise InputError if it is not text, or if an entry has unclosed braces."""
    text = "\n".join(File(path).iter_lines())
    entries, definitions = {}, []
    for start in _ENTRY_START.finditer(text):
        command, key, end = start[1].lower(), start[2], _find_closing_brace(text, start.start())
        require(end, f"{path}: the braces of the entry {key!r} are not closed")
        if command in ("string", "preamble"):
            definitions.append(text[start.start() : end].strip())
        elif command != "comment":
            entries[key] = text[start.start() : end].strip()
    citations = [
        (kind, name.strip(), keys.replace(",", " ").split())
        for kind, names, keys in _CITATION.findall(text)
        for name in names.split(",")
    ]
    return Bibliography(path, entries, definitions, citations)


def _find_closing_brace(text: str, start: int) -> int | None:
    """Return the offset after the brace that closes the first opening brace at or after `start`."""
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return None
