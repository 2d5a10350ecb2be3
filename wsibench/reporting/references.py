"""The BibTeX entries for the datasets, corpora, scores and systems on some boards."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence

from wsibench.cache.download import DATA_DIRECTORY
from wsibench.io.escaping import escape_control_characters
from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.quoted import select_quoted_results
from wsibench.leaderboards.rows import Row
from wsibench.metrics.catalog import expand_metric_names
from wsibench.registry.bibliographies import CITATION_KINDS, Bibliography, read_bibliography
from wsibench.registry.registry import Registry

Subject = tuple[str, str]
"""The kind and the name of something that may have references."""

log = logging.getLogger("wsibench")


def render_bibliography(boards: Sequence[Board], registry: Registry, metrics: Sequence[str] | None = None) -> str:
    """Return a BibTeX file, whose comments state what each entry is cited for and what has no reference.

    `metrics` replaces the scores that each board shows beside its primary score, as it does in a table.
    """
    files = [read_bibliography(path) for path in [DATA_DIRECTORY / "references.bib", *registry.bibliographies]]
    subjects = {subject for board in boards for subject in _iter_board_subjects(board, metrics)}
    sources: dict[str, Bibliography] = {}
    purposes: defaultdict[str, list[str]] = defaultdict(list)
    missing_notes = []
    for kind, name in sorted(subjects, key=lambda subject: (list(CITATION_KINDS).index(subject[0]), subject[1])):
        citations = dict(_iter_citations(files, kind, name))
        if not citations:
            missing_notes.append(
                f"No reference is known for {CITATION_KINDS[kind]} {name}{_format_credit(registry, kind, name)}."
            )
        for key, source in citations.items():
            first_source = sources.setdefault(key, source)
            if first_source.entries[key] != source.entries[key]:
                log.warning(
                    "%s and %s differ on the entry %r, and the first is used", first_source.path, source.path, key
                )
            purposes[key].append(f"Cited for {CITATION_KINDS[kind]} {name}.")

    titles = ", ".join(dict.fromkeys(board.benchmark.title for board in boards))
    blocks = [_format_comments([f"References for the results on {titles}.", *missing_notes])]
    blocks += dict.fromkeys(definition for source in sources.values() for definition in source.definitions)
    blocks += [f"{_format_comments(purposes[key])}\n{source.entries[key]}" for key, source in sources.items()]
    return "\n\n".join(blocks) + "\n"


def _iter_board_subjects(board: Board, metrics: Sequence[str] | None) -> Iterator[Subject]:
    yield "dataset", board.benchmark.name
    if board.is_unlabelled:
        yield "score", "ari"  # It measures how well runs agree.
    for name in [
        board.score.name,
        *expand_metric_names(metrics or [*board.benchmark.scores, board.benchmark.headline]),
    ]:
        if board.has_score(name) and not board.catalog[name].descriptive:
            yield "score", board.catalog.get_base_name(name)
    for row in board.rows:
        yield from _iter_row_subjects(row)
    yield from (("quoted", result.system) for result in select_quoted_results(board))


def _iter_row_subjects(row: Row) -> Iterator[Subject]:
    plan = row.plan
    if plan.inducer.name in ("entrant", "key"):
        # A team may enter several tasks under one name, with a paper for each.
        yield "entrant", f"{plan.row_name} of {plan.benchmark.name}"
        return
    yield "inducer", plan.inducer.name
    corpora = plan.corpus["name"].split("+") if plan.corpus else []
    # A corpus slice has a name such as enwiki40m[:10].
    yield from (("corpus", name.partition("[:")[0]) for name in corpora if name != "self")
    yield from (("model", name) for name in row.records[0].result.resources if name not in corpora)
    if plan.tuning:
        yield from (("dataset", name) for name in plan.tuning.dev)


def _iter_citations(files: Sequence[Bibliography], kind: str, name: str) -> Iterator[tuple[str, Bibliography]]:
    """Yield each key to cite, with the file that contains its entry. A file may cite an entry of another."""
    for file in files:
        for key in file.get_citation_keys(kind, name):
            if source := next((candidate for candidate in [file, *files] if key in candidate.entries), None):
                yield key, source
            else:
                log.warning("%s cites %r for %s %s, but has no such entry", file.path, key, CITATION_KINDS[kind], name)


def _format_credit(registry: Registry, kind: str, name: str) -> str:
    """Return the credit of a dataset or a corpus, or an empty string if it declares none."""
    entry = registry.entries[kind].get(name) if kind in ("dataset", "corpus") else None
    return f" (credit: {entry.value.credit})" if entry and entry.value.credit else ""


def _format_comments(lines: Sequence[str]) -> str:
    # BibTeX starts an entry at any @, even after a %.
    return "\n".join(f"% {escape_control_characters(line).replace('@', '(at)')}" for line in lines)
