"""Return boards as data: dicts, JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from wsibench.leaderboards.boards import Board
from wsibench.leaderboards.overall import build_overall
from wsibench.leaderboards.rows import Row
from wsibench.reporting import unlabelled


def build_row_dicts(boards: Iterable[Board], *, absolute_paths: bool = False) -> list[dict[str, Any]]:
    """Return a dict for each row of the boards. docs/leaderboards.md lists the fields.

    Use `absolute_paths` only for dicts that are not written to a file or printed.
    """
    return [
        _build_row_dict(board, row, board.store.root if absolute_paths else board.store.relative_root)
        for board in boards
        for row in [*board.rows, *board.failed]
    ]


def build_overview_dicts(boards: Sequence[Board], *, absolute_paths: bool = False) -> list[dict[str, Any]]:
    """Return the dicts of `build_row_dicts`, each with the overall score of its system, if that has one."""
    scored_boards = [board for board in boards if board.scored]
    overall = build_overall(scored_boards, boards[0].selected_labels)
    row_dicts = build_row_dicts(boards, absolute_paths=absolute_paths)
    for row_dict in row_dicts:
        label = row_dict["label"]
        low, high = overall.get_interval(label) or (None, None)
        row_dict |= {"overall": overall.values.get(label), "overall_low": low, "overall_high": high}
        row_dict["overall_p"] = overall.p_values.get(label, 1.0 if label in overall.rows else None)
    return row_dicts


def _build_row_dict(board: Board, row: Row, store_path: Path) -> dict[str, Any]:
    plan, benchmark, results = row.plan, board.benchmark, [record.result for record in row.records]
    metrics = dict(row.metrics)
    if (value := row.get_value(board.score)) is not None:
        metrics[board.score.name] = value
    scores = [board.catalog[name] for name in metrics if name in board.catalog]
    return {
        "dataset": benchmark.name,
        "variant": benchmark.variant,
        "inducer": plan.inducer.name,
        "label": row.label,
        "params": plan.inducer.options,
        "convert": {"name": plan.convert.name, **plan.convert.options},
        "status": "failed" if row.error else "ok",
        "error": row.error,
        "outdated": row.outdated,
        "uses_instance_ids": plan.uses_instance_ids,
        "supervision": row.supervision,
        "source_url": row.latest_plan.source_url,
        "dev_sets": list(row.latest_plan.dev_sets),
        "ranked_by": board.score.name,
        "rank": row.rank,
        "interval": row.interval and list(row.interval),
        "change_interval": list(interval) if (interval := board.change_intervals.get(row)) else None,
        "agreement": unlabelled.build_agreement_dict(board, row) if board.is_unlabelled else None,
        "p": row.p,
        "tied_with_best": board.is_tied_with_best(row),
        "baseline": plan.baseline,
        "seeds": row.seeds,
        "metrics": metrics,
        "languages": board.compute_language_scores(row),
        "spread": {score.name: row.compute_std(score) for score in scores} if len(row.seeds) > 1 else {},
        "not_above_chance": [score.name for score in scores if board.is_at_chance(row, score)],
        "seconds": row.seconds,
        "peak_memory": max(result.peak_memory or 0 for result in results) or None,
        "tokens": row.tokens,
        "resources": results[0].resources,
        "tuning": msgspec.to_builtins(plan.tuning),
        "versions": plan.versions,
        "notes": row.notes,
        "answers": [str(store_path / result.files["scored"]) for result in results if result.files],
        "signature": benchmark.signature,
        "caveat": benchmark.caveat,
    }


def build_breakdown_dicts(board: Board, by: str) -> list[dict[str, Any]]:
    """Return a dict for each system and each `word`, or each `pos`."""
    benchmark, dicts = board.benchmark, []
    for row, values in board.compute_breakdown(by).items():
        system = {"dataset": benchmark.name, "variant": benchmark.variant, "label": row.label}
        metadata = get_row_provenance(board, row)
        dicts += [
            system | {by: group, "metric": board.score.name, "value": values[group]} | metadata for group in values
        ]
    return dicts


def get_row_provenance(board: Board, row: Row) -> dict[str, Any]:
    """Return the metadata that is needed to interpret any score of `row`."""
    return {
        "coverage": row.coverage,
        "outdated": row.outdated,
        "uses_instance_ids": row.plan.uses_instance_ids,
        "supervision": row.supervision,
        "notes": row.notes,
        "signature": board.benchmark.signature,
        "caveat": board.benchmark.caveat,
    }


def flatten_row_dict(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the numeric values of a row's dict as a flat dict."""
    low, high = row["interval"] or (None, None)
    values = {**row["metrics"], "sd": row["spread"].get(row["ranked_by"]), "low": low, "high": high}
    if row["change_interval"]:
        values["change_low"], values["change_high"] = row["change_interval"]
    if agreement := row["agreement"]:
        values |= {"seed_agreement": agreement["seeds"], "other_agreement": agreement["others"]}
        values["seed_agreement_low"], values["seed_agreement_high"] = agreement["seeds_interval"] or (None, None)
        values |= {name: agreement[name] for name in ("clusters", "coverage", "unstable_senses")}
    return values


def to_json(rows: Sequence[Mapping[str, Any]]) -> str:
    return json.dumps(rows, indent=1) + "\n"


def to_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    excluded_fields = ("metrics", "languages", "spread", "interval", "change_interval", "agreement", "answers")
    flat_rows = [
        {k: v for k, v in row.items() if k not in excluded_fields} | (flatten_row_dict(row) if "metrics" in row else {})
        for row in rows
    ]
    buffer = io.StringIO()
    writer = csv.DictWriter(
        buffer, list(dict.fromkeys(name for flat_row in flat_rows for name in flat_row)), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({name: _escape_csv_value(value) for name, value in flat_row.items()} for flat_row in flat_rows)
    return buffer.getvalue()


def encode_nested_value(value: object) -> object:
    """Return a list or a dict as JSON text, and any other value unchanged."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def _escape_csv_value(value: object) -> object:
    """Prefix `'` to text that starts like a formula, so that a spreadsheet does not evaluate it."""
    value = encode_nested_value(value)
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
