"""Migrate the records of each released format to the current format."""

from typing import Any

from wsibench.cache.hashing import hash_values
from wsibench.inducers.supervision import UNDECLARED
from wsibench.io.diagnostics import remove_source_details
from wsibench.metrics.catalog import SECONDARY_METRICS, SEVEN_METRICS

FORMAT = 3

_PUBLIC_IN_FORMAT_1 = "demo semeval2013 semeval2010 coarsewsd20 semcor-wsi line-hard-serve dwug-en russe-wiki"
_SUPERVISION_IN_FORMAT_2 = {
    **dict.fromkeys(["sigil", "sigil_plus", "aiku", "schutze", "graph", "hdp"], "corpus"),
    **dict.fromkeys(["one_cluster", "singletons", "random", "random_graded"], "corpus"),
    "mlm": "pretrained",
}
"""By the name of a built-in inducer, which no other plugin can have."""


def migrate_record(fields: Any) -> dict[str, Any]:
    """Return the `fields` of a record, converted to the current format."""
    if not isinstance(fields, dict) or "format" not in fields:
        raise ValueError("it is not a record")
    if fields["format"] not in (1, 2, FORMAT):
        raise ValueError(f"its format is {fields['format']!r}; upgrade wsibench to read it")
    if fields["format"] == 1:
        fields = _migrate_format_1(fields)
    return fields if fields["format"] == FORMAT else _migrate_format_2(fields)


def _migrate_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    benchmark = fields["benchmark"]
    name = benchmark["name"]
    benchmark["contexts"] = fields["contexts"]
    benchmark["public"] = name in _PUBLIC_IN_FORMAT_1.split()
    benchmark["scores"] = (
        SEVEN_METRICS if name in ("demo", "semeval2013") else SECONDARY_METRICS.get(benchmark["headline"], ())
    )
    extra_scores = {
        name: {"code": code, "column": name, "parts": [name]} for name, code in fields["extra_scores"].items()
    }
    # Format 1 does not record which libraries and imported modules produced the predictions.
    return fields | {"extra_scores": extra_scores, "reusable": False}


def _migrate_format_2(fields: dict[str, Any]) -> dict[str, Any]:
    benchmark, scores = fields["benchmark"], fields.get("scores")
    # Formats 1 and 2 record these two options only in the title.
    benchmark["is_dev_split"] = benchmark["variant"].split()[:1] == ["dev"]
    benchmark["without_semeval_lemmas"] = "without SemEval" in benchmark["variant"]
    metrics = scores["metrics"] if scores else {}
    if metrics.get("ari_chance") is not None:
        max_gain = 1 - metrics["ari_chance"]
        metrics["ari_adjusted"] = (metrics["ari"] - metrics["ari_chance"]) / max_gain if max_gain >= 1e-9 else 0.0
    if (scores or fields.get("error")) and not benchmark["public"]:
        for owner in (benchmark, fields):
            notes = (
                note.replace("had the sense -1,", "had a sense that may mean no label,")
                for note in owner.get("notes", ())
            )
            owner["notes"] = list(map(remove_source_details, notes))
    if score_inputs := fields.get("scoring_read"):
        for score in fields["extra_scores"].values():
            score["code"] = hash_values(score["code"], score_inputs)
    libraries = fields.get("libraries_read", {})
    return fields | {
        "original_format": fields["format"],
        "uses_instance_ids": (fields["inducer"]["name"], fields["inducer"].get("plugin"))
        == ("key", "wsibench_baselines"),
        "supervision": _SUPERVISION_IN_FORMAT_2.get(fields["inducer"]["name"], UNDECLARED),
        "versions": fields.get("versions", {}) | libraries,
        "observed_inputs": fields.get("files_read", {}) | libraries,
    }
