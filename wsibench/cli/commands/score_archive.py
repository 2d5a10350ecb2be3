"""Score one submission archive of SemEval-2027, for `wsibench score`."""

import argparse
import json
import logging
import sys
from collections.abc import Mapping

from wsibench.datasets.readers.semeval2027 import GoldArchive
from wsibench.datasets.semeval2027_submission import check_archive
from wsibench.io.escaping import escape_control_characters
from wsibench.metrics.catalog import SCORER_VERSION, SEMEVAL_2027_METRICS, MetricCatalog
from wsibench.metrics.change_score import index_groups
from wsibench.metrics.keys import Key
from wsibench.metrics.scorer import score_keys
from wsibench.reporting.table import Table, format_number
from wsibench.reporting.text import render_text
from wsibench.text.names import split_language

Metrics = Mapping[str, float | None]


def score_archive(args: argparse.Namespace, gold: GoldArchive, catalog: MetricCatalog) -> int:
    """Print the scores of each language, their means, and those of one cluster. Return 2 for an invalid archive."""
    report, key = check_archive(args.systems[0].name, args.systems[0], gold)
    if report.is_rejected:
        sys.stderr.writelines(f"{escape_control_characters(line)}\n" for line in report.format_lines())
        return 2
    for note in report.notes:
        logging.getLogger("wsibench").warning("%s", note)

    groups, words_by_language = index_groups(gold.periods), dict[str, list[str]]()
    for word in filter(key.__contains__, gold.key):
        words_by_language.setdefault(split_language(word)[1].upper(), []).append(word)

    def score_languages(system: Key) -> dict[str, Metrics]:
        names = args.metrics or SEMEVAL_2027_METRICS
        return {
            language: score_keys(
                {word: gold.key[word] for word in words},
                {word: system[word] for word in words},
                names,
                groups=groups,
                catalog=catalog,
            ).metrics
            for language, words in words_by_language.items()
        }

    by_language = score_languages(key)
    means = _average_languages(by_language)
    one_cluster = _average_languages(score_languages({word: {id: {"0": 1.0} for id in key[word]} for word in key}))
    signature = f"task:semeval2027|languages:{','.join(by_language)}|scorer:{SCORER_VERSION}"
    if args.json:
        result = {"metrics": means, "languages": by_language, "one_cluster": one_cluster}
        print(json.dumps(result | {"signature": signature, "notes": report.notes}, indent=1))
    else:
        lines = by_language | {"mean": means, "one cluster": one_cluster}
        rows = [[label, *(format_number(value, 4) for value in metrics.values())] for label, metrics in lines.items()]
        table = Table.from_rows("", ["Language", *means], rows, "l" + "r" * len(means), [f"Signature: {signature}"])
        print(render_text(table), end="")
    return 0


def _average_languages(by_language: Mapping[str, Metrics]) -> Metrics:
    """Return the mean of each score, or None if it is undefined in some language."""
    values = {name: [metrics[name] for metrics in by_language.values()] for name in next(iter(by_language.values()))}
    return {
        name: None if None in column else sum(filter(None, column)) / len(column) for name, column in values.items()
    }
