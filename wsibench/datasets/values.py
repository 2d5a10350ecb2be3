"""Convert the arguments of `Dataset.add`, which often come from NumPy or pandas, to built-in types."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from wsibench.errors import InputError
from wsibench.metrics.keys import Weights
lazy from wsibench.inducers.predictions import normalize_label
lazy from wsibench.text.target import Span


def normalize_nfc(text: str) -> str:
    """Return `text` in Unicode NFC, so that canonically equivalent strings compare equal."""
    return unicodedata.normalize("NFC", text)


def is_missing(value: object) -> bool:
    """Return whether the value is None, NaN, or pandas' NA or NaT."""
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, Real) and math.isnan(value))
    )


def coerce_text(value: object, field_name: str) -> str:
    """Return a string unchanged, an integer in decimal, and a missing value as the empty string."""
    if isinstance(value, str):
        return str(value)
    if is_missing(value):
        return ""
    try:
        return normalize_label(value)
    except ValueError:
        raise InputError(f"the {field_name} must be text or a whole number, not {value!r}") from None


def coerce_labels(labels: Any) -> Weights:
    """Return the weights for one label, a list of labels or a dict of weights. −1 and missing values are skipped."""
    if hasattr(labels, "to_dict"):  # A pandas Series maps labels to weights.
        labels = labels.to_dict()
    if isinstance(labels, Mapping):
        pairs = list(labels.items())
    elif isinstance(labels, set | frozenset):
        pairs = [(label, 1.0) for label in sorted(labels, key=str)]
    elif isinstance(labels, Iterable) and not isinstance(labels, str | bytes):
        pairs = [(label, 1.0) for label in labels]
    else:
        pairs = [(labels, 1.0)]
    weights: Weights = {}
    for label, weight in pairs:
        name = normalize_nfc(coerce_text(label, "label"))
        if not name or label == -1:
            continue
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise InputError(f"the weight of {name!r} is {weight!r}; it must be a finite number and not negative")
        # Integers are preserved, because the dataset's checksum distinguishes 1 from 1.0.
        weights[name] = int(weight) if isinstance(weight, Integral) else float(weight)
    return weights if any(weights.values()) else {}


def coerce_span(span: Any) -> Span | None:
    """Return a pair of integers as a span, and a missing value as None."""
    if is_missing(span):
        return None
    try:
        start, end = span
        if is_missing(start) and is_missing(end):
            return None
        if start == int(start) and end == int(end):
            return int(start), int(end)
    except TypeError, ValueError, OverflowError:
        pass
    raise InputError(f"a span must be two whole numbers, such as (4, 8), not {span!r}")


def is_valid_span(span: Span, text: str) -> bool:
    """Return whether `span` is within the bounds of `text` and contains a non-whitespace character."""
    return 0 <= span[0] < span[1] <= len(text) and bool(text[slice(*span)].strip())
