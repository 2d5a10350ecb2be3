"""Show the installed inducers, datasets, corpora, conversions and scores, or the options of one."""

import argparse
import json
from dataclasses import MISSING

from wsibench.cli.plugin_arguments import extract_plugin_files
from wsibench.errors import Unavailable, make_unknown_choice_error
from wsibench.metrics.score import Score
from wsibench.registry.loading import load_registry
from wsibench.registry.options import MissingOptionError, get_declared_options, get_option_descriptions, to_builtin
from wsibench.registry.registry import BASE_CLASSES, Registry
from wsibench.reporting.table import Table
from wsibench.reporting.text import render_text

_TITLES = {"inducer": "Inducers", "dataset": "Datasets", "corpus": "Corpora", "convert": "Conversions"}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("wsibench list", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a name; plugins=[FILE] adds a file's plugins")
    requested_names = parser.parse_args(arguments).names
    registry = load_registry(extract_plugin_files(requested_names))
    tables = [table for name in requested_names if "=" not in name for table in _build_detail_tables(registry, name)]
    print("\n".join(map(render_text, tables or _build_overview_tables(registry))), end="")
    return 0


def _build_overview_tables(registry: Registry) -> list[Table]:
    tables = []
    for kind, title in _TITLES.items():
        rows = [[name, _describe_component(registry, kind, name)] for name in registry.entries[kind]]
        tables.append(Table.from_rows(title, [f"{kind}=", "About"], rows, "ll"))
    score_table = _build_score_table(list(registry.catalog.base_scores.values()))
    score_table.notes = ["Each quality score is also available as NAME_chance and NAME_adjusted."]
    score_table.notes.append("`wsibench list NAME` describes the options of an inducer, dataset, corpus or conversion.")
    return [*tables, score_table]


def _build_score_table(scores: list[Score]) -> Table:
    rows = [
        [score.name, score.column, score.meaning + (" Lower is better." if score.lower_is_better else "")]
        for score in scores
    ]
    return Table.from_rows("Scores", ["Score", "Column", "Meaning"], rows, "lll")


def _describe_component(registry: Registry, kind: str, name: str) -> str:
    entry = registry.get_entry(kind, name)
    source, sentences = entry.value, [entry.summary]
    for split, (word_count, instance_count) in getattr(source, "sizes", {}).items():
        sentences.append(f"{split.capitalize()}: {word_count:,} words, {instance_count:,} instances.")
    for attribute in ("headline", "credit", "terms"):
        if value := getattr(source, attribute, ""):
            sentences.append(f"{attribute.capitalize()}: {value}.")
    try:
        if kind == "inducer":
            registry.create_instance(kind, name).check()
    except (MissingOptionError, Unavailable) as error:
        sentences.append(f"({error})")
    return " ".join(sentences)


def _build_detail_tables(registry: Registry, name: str) -> list[Table]:
    tables = [build_component_table(registry, kind, name) for kind in BASE_CLASSES if name in registry.entries[kind]]
    if name in registry.catalog:
        tables.append(_build_score_table([registry.catalog[name]]))
    if not tables:
        raise make_unknown_choice_error(
            "name", name, {name for kind in BASE_CLASSES for name in registry.entries[kind]}
        )
    return tables


def build_component_table(registry: Registry, kind: str, name: str) -> Table:
    entry, rows = registry.get_entry(kind, name), []
    option_descriptions = get_option_descriptions(entry.value)
    for option in get_declared_options(entry.value).values():
        value = entry.options.get(option.name, option.default)
        default = "required" if value is MISSING else json.dumps(to_builtin(value), default=str)
        hint = option.type_hint.__name__ if isinstance(option.type_hint, type) else str(option.type_hint)
        hint = hint.replace("typing.Literal", "").replace("pathlib.", "")
        tuning_note = f"Tuning tries {option.format_range(option.range)}." if option.range else ""
        rows.append(
            [
                f"{kind}.{option.name}",
                default,
                hint,
                f"{option_descriptions.get(option.name, '')} {tuning_note}".strip(),
            ]
        )
    subsets = getattr(entry.value, "subsets", ())
    notes = [f"Subsets: {', '.join(subsets)}."] if subsets else []
    title = f"{kind}={name}: {_describe_component(registry, kind, name)}"
    return Table.from_rows(title, ["Option", "Default", "Type", "Meaning"], rows, "llll", notes)
