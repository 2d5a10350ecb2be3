"""Remove the markup that the British National Corpus and the Penn Treebank left in the text of two Senseval sets."""

import re
from dataclasses import replace

from wsibench.datasets.dataset import Dataset, Instance, replace_instances
from wsibench.datasets.readers.xml_instances import join_context_parts
from wsibench.text.excerpts import split_at_span
from wsibench.text.tags import PENN_BRACKETS

# Other text in square brackets is a remark by the author, and is kept. `[fj]` denotes a formula in the Brown corpus.
_TAG = re.compile(
    r"\[/?(?:align|bibl|caption|corr|div\d?|event|fj|gap|head|hi|item|l|label|list|loc|note|p|pause|pb|poem|ptr|quote"
    r"|salute|shift|sic|sp|spkr|trunc|u|unclear|vocal)\]"
)
# The XML reader decodes the entities of HTML. These are the rest, and `sharp`, which the file escapes twice.
_ENTITIES = {
    "bquo": '"',
    "equo": '"',
    "rehy": "-",
    "ft": "'",
    "ins": '"',
    "sharp": "#",
    "shilling": "/-",
    "agr": "\N{GREEK SMALL LETTER ALPHA}",
    "bgr": "\N{GREEK SMALL LETTER BETA}",
    "ggr": "\N{GREEK SMALL LETTER GAMMA}",
    "dgr": "\N{GREEK SMALL LETTER DELTA}",
    "egr": "\N{GREEK SMALL LETTER EPSILON}",
    "zgr": "\N{GREEK SMALL LETTER ZETA}",
    "thgr": "\N{GREEK SMALL LETTER THETA}",
    "mgr": "\N{GREEK SMALL LETTER MU}",
    "phgr": "\N{GREEK SMALL LETTER PHI}",
}
_REPLACEMENTS = {f"&{name};": text for name, text in _ENTITIES.items()} | PENN_BRACKETS | {r"\/": "/"}
_REPLACEMENT_PATTERN = re.compile("|".join(map(re.escape, _REPLACEMENTS)))


def remove_source_markup(dataset: Dataset) -> None:
    """Convert every context to plain text, and adjust the span of its target."""
    replace_instances(dataset, _convert_to_plain_text)


def _convert_to_plain_text(instance: Instance) -> Instance:
    parts = split_at_span(instance.text, instance.span) if instance.span else [instance.text]
    text, span = join_context_parts([_strip_markup(part) for part in parts])
    return replace(instance, text=text, span=span)


def _strip_markup(text: str) -> str:
    return _REPLACEMENT_PATTERN.sub(lambda match: _REPLACEMENTS[match[0]], _TAG.sub(" ", text))
