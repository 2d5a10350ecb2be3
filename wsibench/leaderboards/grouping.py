"""Group the records of a benchmark into rows, and determine which records have been replaced by later ones."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from wsibench.leaderboards.rows import Row
from wsibench.metrics.catalog import add_derived_names
from wsibench.store.migrations.records import (
    get_plugin_locations,
    has_comparable_hashes,
    have_same_observed_inputs,
    is_format_upgrade,
)
from wsibench.store.records import Record


def group_rows(records: Sequence[Record]) -> list[Row]:
    """Return the rows of one benchmark. `records` must be sorted from oldest to newest.

    A row shows the last version that finished. A later failure is a second row with the same label. An earlier version
    that has more seeds remains as a separate row.
    """
    histories = _merge_replaced_histories(_group_by(records, lambda record: record.plan.row_key))
    latest_code_hashes = {}
    # A row of a built-in inducer stays valid when wsibench's code changes.
    for record in (record for record in records if not record.plan.inducer.is_builtin):
        inducer = record.plan.inducer
        for home in get_plugin_locations(record.plan):
            latest_code_hashes[inducer.name, inducer.plugin, home] = inducer.code
    results = sorted((record.result for record in records), key=lambda result: result.update_time)
    latest_score_hashes = {name: score.code for result in results for name, score in result.extra_scores.items()}
    rows = []
    for history, label in zip(histories, _make_unique_labels([history[-1] for history in histories]), strict=True):
        last = history[-1]
        row_records = [
            r for r in history if r.plan.row_key == last.plan.row_key or _get_version(r) == _get_version(last)
        ]
        finished, failed = _get_finished_records(row_records), _get_failed_records(row_records)
        if finished:
            inducer = finished[0].plan.inducer
            has_newer_code = (
                not inducer.is_builtin and latest_code_hashes[_get_inducer_key(finished[0])] != inducer.code
            )
            outdated = has_newer_code or any(_get_version(f) != _get_version(finished[0]) for f in failed)
            row = Row(label, finished, history, outdated, _find_stale_scores(finished, latest_score_hashes))
            rows += [row, *_split_earlier_version(row, latest_score_hashes)]
        if failed:
            rows.append(Row(label, failed, history))
    return rows


def _split_earlier_version(row: Row, latest_score_hashes: dict[str, str]) -> list[Row]:
    """Set `row.replaced`, and return that earlier version as a separate row if it has more seeds than `row`."""
    records = [r for r in row.history if not r.result.error and _get_version(r) != _get_version(row.records[0])]
    if not records or not has_comparable_hashes(row.plan):
        return []
    versions = sorted(map(_get_finished_records, _group_by(records, _get_version)), key=_get_last_time, reverse=True)
    largest = max(versions, key=len)
    if len(largest) <= len(row.records):
        row.replaced = Row(row.label, versions[0])
        return []
    larger_versions = {_get_version(version[0]) for version in versions if len(version) > len(row.records)}
    history = [record for record in records if _get_version(record) in larger_versions]
    row.history[:] = [record for record in row.history if record not in history]
    stale_scores = _find_stale_scores(largest, latest_score_hashes)
    row.replaced = Row(f"{row.label} [{len(largest)} seeds]", largest, history, True, stale_scores, is_superseded=True)
    return [row.replaced]


def _get_last_time(records: Sequence[Record]) -> float:
    return max(record.result.time for record in records)


def warn_dropped_seeds(rows: Iterable[Row], invocation: str) -> None:
    """Log a warning for each row that the command `invocation` replaced by a version without some of its seeds."""
    for row in rows:
        was_run = any(record.result.invocation == invocation for record in row.records)
        if not (was_run and row.replaced and set(row.replaced.seeds) - set(row.seeds)):
            continue
        new_seeds, old_seeds = (",".join(map(str, version.seeds)) for version in (row, row.replaced))
        message = f"{row.label} now has seed={new_seeds}, and its earlier version had seed={old_seeds}."
        if row.replaced.is_superseded:
            message += f" That version is kept as the row {row.replaced.label!r} until the new one has as many seeds."
        if row.plan.uncacheable_reason:
            message += f" To average seeds, run them in one command or call, because {row.plan.uncacheable_reason}."
        logging.getLogger("wsibench").warning("%s", message)


def _group_by[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _get_inducer_key(record: Record) -> tuple[str, str, str]:
    return record.plan.inducer.name, record.plan.inducer.plugin, record.plan.inducer.home


def _get_version(record: Record) -> tuple[str, str]:
    return record.plan.predictions_key, record.plan.conversion_key


def _get_latest_per_seed(records: Iterable[Record]) -> list[Record]:
    latest = {record.plan.seed: record for record in records}
    return [latest[seed] for seed in sorted(latest)]


def _get_finished_records(history: Sequence[Record]) -> list[Record]:
    """Return the last result, and those of other seeds that came from the same code and input."""
    results = [record for record in history if not record.result.error]
    return _get_latest_per_seed(
        r for r in results if _get_version(r) == _get_version(results[-1]) and have_same_observed_inputs(r, results[-1])
    )


def _get_failed_records(history: Sequence[Record]) -> list[Record]:
    """Return the failed records of the last attempted version, except for seeds that have finished since."""
    latest = _get_latest_per_seed(record for record in history if _get_version(record) == _get_version(history[-1]))
    return [record for record in latest if record.result.error]


def _find_stale_scores(records: Sequence[Record], latest_hashes: dict[str, str]) -> frozenset[str]:
    """Return the names of the plugin scores in `records` whose source hash differs from `latest_hashes`."""
    stale_names = {
        name
        for record in records
        for name, score in record.result.extra_scores.items()
        if score.code != latest_hashes[name]
    }
    return frozenset(add_derived_names(stale_names))


def _merge_replaced_histories(histories: list[list[Record]]) -> list[list[Record]]:
    """Prepend each replaced history to the history that replaces it, and return the remaining histories."""
    merged: list[list[Record]] = []
    for group in _group_by(histories, lambda history: history[-1].plan.label):
        # Named rows and later ones come first, since only they can replace others.
        group.sort(key=lambda history: (bool(history[-1].plan.name), history[-1].result.time), reverse=True)
        retained: list[list[Record]] = []
        for history in group:
            if successor := next((other for other in retained if _is_replacement(other[-1], history[-1])), None):
                successor[:0] = history
            else:
                retained.append(history)
        merged += retained
    return merged


def _is_replacement(new: Record, old: Record) -> bool:
    """Return whether `new` replaces `old`, although their row keys differ."""
    if new.result.error or old.plan.name:
        return False
    is_later, is_same_version = new.result.time >= old.result.time, _get_version(new) == _get_version(old)
    if new.plan.unnamed_row_key == old.plan.row_key:  # The row was given a name.
        return is_later or is_same_version
    # The files were moved, or an older format recorded their locations differently.
    return new.plan.inputs_key == old.plan.inputs_key and (
        is_same_version or (is_later and is_format_upgrade(new.plan, old.plan))
    )


def _make_unique_labels(latest_records: Sequence[Record]) -> list[str]:
    """Return a unique label for each row. Duplicate names get the plugin's name as a suffix, or else a hash."""
    labels = {}
    for plans in _group_by((record.plan for record in latest_records), lambda plan: plan.row_name):
        differ_in_plugin = len({plan.inducer.plugin for plan in plans}) == len(plans)
        for plan in plans:
            suffix = f" ({plan.inducer.plugin})" if differ_in_plugin else f" #{plan.row_key[:6]}"
            labels[plan.row_key] = plan.row_name + (suffix if len(plans) > 1 else "")
    return [labels[record.plan.row_key] for record in latest_records]
