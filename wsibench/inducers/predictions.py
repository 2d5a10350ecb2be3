"""Validate an inducer's predictions, and convert them to weights by instance."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np

from wsibench.errors import InvalidPredictionError
from wsibench.inducers.inducer import RawPredictions
from wsibench.metrics.keys import Weights


def parse_predictions(predictions: RawPredictions, ids: Sequence[str]) -> dict[str, Weights]:
    """Return the weights of each of `ids`, followed by those of any other IDs in a dict of `predictions`."""
    if hasattr(predictions, "toarray"):
        predictions = predictions.toarray()
    if isinstance(predictions, Mapping):
        pairs = [*dict.fromkeys(ids).items(), *predictions.items()]
    else:
        if not hasattr(predictions, "__iter__") or isinstance(predictions, str):
            raise InvalidPredictionError(
                f"expected a prediction for each instance, but got {type(predictions).__name__}"
            )
        rows = predictions.tolist() if hasattr(predictions, "tolist") else list(predictions)
        if len(rows) != len(ids):
            detail = f"; instance {ids[len(rows)]!r} is the first with none" if len(rows) < len(ids) else ""
            raise InvalidPredictionError(f"{len(rows)} predictions for {len(ids)} instances{detail}")
        pairs = list(zip(ids, rows, strict=True))
    weights = {}
    for instance, prediction in pairs:
        try:
            weights[str(instance)] = _parse_prediction(prediction)
        except (ValueError, TypeError) as error:
            raise InvalidPredictionError(f"instance {instance!r}: {error}") from None
    return weights


def _parse_prediction(prediction: object) -> Weights:
    """Return the weights of one prediction: a row of weights, a dict of weights, or a label."""
    if isinstance(prediction, list | tuple | np.ndarray):
        weights = {str(label): weight for label, weight in enumerate(prediction) if weight != 0}
    elif isinstance(prediction, Mapping):
        weights = {normalize_label(label): weight for label, weight in prediction.items() if label != -1}
    else:
        return {} if prediction is None or prediction == -1 else {normalize_label(prediction): 1.0}
    for label, weight in weights.items():
        if not 0 <= weight < math.inf:
            raise ValueError(f"the weight of {label!r} is {weight}; it must be finite and not negative")
    return {label: float(weight) for label, weight in weights.items()} if any(weights.values()) else {}


def normalize_label(label: object) -> str:
    """Return `label` as a string, so that 1, 1.0 and "1" are the same label."""
    if isinstance(label, str) and label:
        return str(label)
    if isinstance(label, (int, Real, np.bool_)) and float(label).is_integer():
        return str(int(float(label)))
    raise ValueError(f"{label!r} is not a label; use an integer or a string")
