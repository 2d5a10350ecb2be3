"""The instances with a system's largest errors, and those on which two systems differ most."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.notes import INSTANCE_ID_NOTE
from wsibench.metrics.keys import Key, Weights, get_top_label
from wsibench.reporting.table import Table, format_number
from wsibench.store.records import Record
from wsibench.text.excerpts import Excerpt, truncate_excerpt

_CONTEXT_CHARACTERS = 60
"""The maximum number of characters that a table shows on each side of the target."""


@dataclass(frozen=True)
class InstanceResult:
    """One system's result on one instance."""

    cluster: str | None = None
    """The system's highest-weighted label, or None if it made no prediction."""
    mostly: str | None = None
    """The majority gold sense of `cluster`."""
    size: int = 0
    """The number of labelled instances in `cluster`."""
    fit: float = 0
    """The instance's B-cubed F1. It is 1 if the cluster contains all instances of its gold sense, and no others."""


@dataclass(frozen=True)
class ErrorCase:
    word: str
    id: str
    gold: str
    passage: Excerpt
    results: tuple[InstanceResult, ...]
    """One result per system."""


@dataclass(frozen=True)
class ErrorAnalysis:
    board: Board
    runs: Mapping[str, Record]
    """The run of each of the one or two systems, by its label."""
    cases: list[ErrorCase]
    total_count: int
    """The number of cases before `limit` is applied."""


def evaluate_instances(
    gold: Mapping[str, Weights], predictions: Mapping[str, Weights], mapping: bool = True
) -> dict[str, InstanceResult]:
    """Evaluate each labelled instance of one word. If `mapping` is false, a label must equal the gold sense."""
    senses = {id: get_top_label(weights) for id, weights in gold.items() if weights}
    clusters = {id: get_top_label(predictions[id]) for id in senses if predictions.get(id)}
    sense_sizes, cluster_sizes = Counter(senses.values()), Counter(clusters.values())
    overlap_sizes = Counter((cluster, senses[id]) for id, cluster in clusters.items())
    majority_senses: dict[str, str] = {}
    for cluster, sense in sorted(overlap_sizes, key=lambda pair: (-overlap_sizes[pair], pair)):
        majority_senses.setdefault(cluster, sense)

    results = dict.fromkeys(senses, InstanceResult())
    for id, cluster in clusters.items():
        sense = senses[id]
        bcubed_f1 = 2 * overlap_sizes[cluster, sense] / (cluster_sizes[cluster] + sense_sizes[sense])
        results[id] = InstanceResult(
            cluster, majority_senses[cluster], cluster_sizes[cluster], bcubed_f1 if mapping else float(cluster == sense)
        )
    return results


def analyse_errors(
    board: Board,
    runs: Mapping[str, Record],
    gold: Key,
    passages: Mapping[str, Mapping[str, Excerpt]],
    limit: int | None,
) -> ErrorAnalysis:
    """Return the worst cases of one run, or those in which two runs differ most. Only words with `passages` count."""
    keys = [(board.store.load_key(record, "scored"), record.plan.mapping) for record in runs.values()]
    cases = []
    for word, texts in passages.items():
        labels = gold.get(word, {})
        results = [evaluate_instances(labels, predictions.get(word, {}), mapping) for predictions, mapping in keys]
        cases += [
            ErrorCase(word, id, get_top_label(labels[id]), texts[id], tuple(run_results[id] for run_results in results))
            for id in results[0]
        ]
    if len(runs) == 1:
        cases = sorted((case for case in cases if case.results[0].fit < 1), key=lambda case: case.results[0].fit)
        return ErrorAnalysis(board, runs, cases[:limit], len(cases))
    cases.sort(key=lambda case: -abs(_compute_margin(case)))
    cases_by_winner = (
        [case for case in cases if _compute_margin(case) > 0],
        [case for case in cases if _compute_margin(case) < 0],
    )
    # Interleave the wins of both systems, or the better system would fill the table.
    interleaved = [case for pair in zip_longest(*cases_by_winner) for case in pair if case]
    return ErrorAnalysis(board, runs, sorted(interleaved[:limit], key=_compute_margin, reverse=True), len(interleaved))


def _compute_margin(case: ErrorCase) -> float:
    return case.results[0].fit - case.results[1].fit


def build_error_table(analysis: ErrorAnalysis, *, narrow: bool) -> Table:
    """Return a table with one row per case. If `narrow`, the contexts are in a second table."""
    runs = [f"{label} (seed {record.plan.seed})" for label, record in analysis.runs.items()]
    count_text = f"{len(analysis.cases):,} of the {analysis.total_count:,} instances"
    if len(runs) == 1:
        title, prefixes = f"{count_text} that {runs[0]} did not cluster perfectly, worst first", [""]
    else:
        title, prefixes = f"{count_text} on which A, {runs[0]}, and B, {runs[1]}, differ", ["A ", "B "]
    result_titles = [prefix + name for prefix in prefixes for name in ("Mostly", "Size", "Fit")]
    header = ["#", "Word", "Id", "Gold", *result_titles, "Text"]
    cells = [
        [
            str(position),
            case.word,
            case.id,
            case.gold,
            *_format_result_cells(case.results),
            "{}[{}]{}".format(*truncate_excerpt(case.passage, _CONTEXT_CHARACTERS)),
        ]
        for position, case in enumerate(analysis.cases, 1)
    ]
    benchmark = analysis.board.benchmark
    notes = [
        "Mostly is the most frequent gold sense in the instance's cluster, and Size counts that cluster. Fit is the "
        "instance's B-cubed F, on the top labels: 1 if its cluster is exactly its gold sense, and near 0 if the "
        "two share little else.",
        *(
            f"{label} predicts gold senses, so its fit is 1 where it is correct and 0 elsewhere."
            for label, record in analysis.runs.items()
            if not record.plan.mapping
        ),
        *(f"{INSTANCE_ID_NOTE}: {label}." for label, record in analysis.runs.items() if record.plan.uses_instance_ids),
        *filter(None, [benchmark.caveat]),
    ]
    full_table = Table.from_rows(f"{analysis.board.title}: {title}", header, cells, f"rlll{'lrr' * len(runs)}l", notes)
    full_table.remarks = [f"Signature: {benchmark.signature}"]
    text_column = len(header) - 1
    return (
        replace(full_table.select_columns(range(text_column)), below=full_table.select_columns([0, text_column]))
        if narrow
        else full_table
    )


def _format_result_cells(results: Sequence[InstanceResult]) -> list[str]:
    return [
        cell
        for result in results
        for cell in (result.mostly or "no prediction", str(result.size), format_number(result.fit, 2))
    ]


def build_error_dicts(analysis: ErrorAnalysis) -> list[dict[str, Any]]:
    """Return a dict for each case, with its full context. docs/papers.md lists the fields."""
    benchmark, rows = analysis.board.benchmark, []
    prefixes = [""] if len(analysis.runs) == 1 else ["a_", "b_"]
    for case in analysis.cases:
        left, target, _ = case.passage
        row: dict[str, Any] = {"dataset": benchmark.name, "word": case.word, "id": case.id, "gold": case.gold}
        for prefix, (label, record), result in zip(prefixes, analysis.runs.items(), case.results, strict=True):
            fields = {"label": label, "seed": record.plan.seed, "uses_instance_ids": record.plan.uses_instance_ids}
            fields |= vars(result)
            row |= {prefix + name: value for name, value in fields.items()}
        row |= {"context": "".join(case.passage), "start": len(left), "end": len(left) + len(target)}
        rows.append(row | {"signature": benchmark.signature, "caveat": benchmark.caveat})
    return rows
