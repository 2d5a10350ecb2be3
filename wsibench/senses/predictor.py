"""Predict one sense and its weight for each occurrence of a word, using the user's sense names."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from wsibench.cache.hashing import hash_values
from wsibench.compute.arrays import Array
from wsibench.corpus.corpus import Corpus
from wsibench.evaluation.contexts import sort_contexts_by_hash
from wsibench.inducers.execution import WordPredictions
from wsibench.inducers.inducer import Inducer, RawPredictions, SenseModel
from wsibench.inducers.opaque_ids import assign_opaque_ids, order_predictions
from wsibench.inducers.predictions import parse_predictions
from wsibench.io.table_writer import WEIGHT_DECIMALS
from wsibench.metrics.keys import Weights, get_top_label
from wsibench.senses.nearest_sense import NearestSense
from wsibench.text.target import Context

NO_SENSE = ""
WeightedLabels = tuple[list[str], list[float]]
"""For each occurrence, its highest-weighted sense or `NO_SENSE`, and that sense's fraction of the total weight."""
PredictionsByTextHash = dict[str, list[tuple[str, int, Weights]]]
"""Maps the hash of a text to the id, target start offset and prediction of each context with that text."""


@dataclass
class Predictor:
    """Labels any context of one word."""

    predict: Callable[[Sequence[Context]], RawPredictions]
    word_name: str
    uses_instance_ids: bool = False
    """If False, `predict` receives the contexts with opaque IDs and in an order that depends only on their text."""
    training_predictions: PredictionsByTextHash = field(default_factory=dict)
    """The predictions of `induce` for the training contexts, which `predict` might not reproduce."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The user's name for each label. Labels with the same name are merged into one sense."""

    @classmethod
    def from_predictions(cls, inducer: Inducer, predictions: WordPredictions) -> Predictor:
        """Return a predictor that uses the inducer's prediction function, or else a `NearestSense` model."""
        predictor = cls(
            predictions.senses.label or NearestSense.from_predictions(predictions).predict,
            predictions.word.name,
            inducer.uses_instance_ids,
        )
        if type(inducer).induce is not Inducer.induce:
            for context in predictions.word.contexts:
                entries = predictor.training_predictions.setdefault(hash_values(context.text), [])
                entries.append((context.id, context.span[0], predictions.weights[context.id]))
        return predictor

    @property
    def model(self) -> SenseModel | None:
        """The model that `predict` belongs to, unless that is a plain function."""
        owner = getattr(self.predict, "__self__", None)
        return owner if isinstance(owner, SenseModel) and self.predict == owner.predict else None

    def get_sense_name(self, label: str) -> str:
        return self.names.get(label, label)

    def predict_weights(self, contexts: Sequence[Context]) -> list[Weights]:
        """Return the weights of each context, by sense name."""
        return [
            self._merge_by_name(weights) for weights in _to_weight_rows(self._predict_contexts(contexts), len(contexts))
        ]

    def predict_labels(self, contexts: Sequence[Context]) -> WeightedLabels:
        return self._select_top_labels(self._predict_contexts(contexts), len(contexts))

    def predict_span_labels(self, corpus: Corpus, spans: Array) -> WeightedLabels | None:
        """Return the labels of `spans` in `corpus`, or None if the model needs their text."""
        if self.training_predictions or self.model is None:
            return None
        predictions = self.model.predict_spans(corpus, spans)
        return None if predictions is None else self._select_top_labels(predictions, len(spans))

    def _predict_contexts(self, contexts: Sequence[Context]) -> RawPredictions:
        stored_predictions = [self._get_training_prediction(context) for context in contexts]
        unseen_contexts = [
            context for context, weights in zip(contexts, stored_predictions, strict=True) if weights is None
        ]
        predictions = self._call_predict(unseen_contexts) if unseen_contexts else []
        if len(unseen_contexts) == len(contexts):
            return predictions
        new_predictions = iter(_to_weight_rows(predictions, len(unseen_contexts)))
        return [next(new_predictions) if weights is None else weights for weights in stored_predictions]

    def _call_predict(self, contexts: Sequence[Context]) -> RawPredictions:
        """Return the predictions of `predict`, in the order of `contexts`."""
        if self.uses_instance_ids:
            predictions = self.predict(contexts)
            if not isinstance(predictions, Mapping):
                return predictions
            by_id = parse_predictions(predictions, [context.id for context in contexts])
            return [by_id[context.id] for context in contexts]
        ordered_contexts = sort_contexts_by_hash(contexts)
        anonymous_contexts = assign_opaque_ids(self.word_name, ordered_contexts)
        predictions = order_predictions(self.predict(anonymous_contexts), anonymous_contexts)
        indices = {context.id: index for index, context in enumerate(ordered_contexts)}
        inverse_order = [indices[context.id] for context in contexts]
        if _is_full_matrix(predictions, len(contexts)):
            return predictions[inverse_order]
        rows = _to_weight_rows(predictions, len(contexts))
        return [rows[index] for index in inverse_order]

    def _get_training_prediction(self, context: Context) -> Weights | None:
        """Return the training prediction for `context`, or else for another context with the same text."""
        entries = self.training_predictions.get(hash_values(context.text)) if self.training_predictions else None
        if not entries:
            return None
        return max(entries, key=lambda entry: (entry[1] == context.span[0], entry[0] == context.id))[2]

    def _merge_by_name(self, weights: Weights) -> Weights:
        merged_weights: Weights = {}
        for label, weight in weights.items():
            merged_weights[self.get_sense_name(label)] = merged_weights.get(self.get_sense_name(label), 0) + weight
        return merged_weights

    def _select_top_labels(self, predictions: RawPredictions, row_count: int) -> WeightedLabels:
        """The top label is selected before merging, so a merge never moves an occurrence to a third sense."""
        if _is_full_matrix(predictions, row_count):
            return self._select_top_columns(predictions)
        labels, normalized_weights = [], []
        for weights in _to_weight_rows(predictions, row_count):
            labels.append(self.get_sense_name(get_top_label(weights)) if weights else NO_SENSE)
            normalized_weights.append(
                round(self._merge_by_name(weights)[labels[-1]] / sum(weights.values()), WEIGHT_DECIMALS)
                if weights
                else np.nan
            )
        return labels, normalized_weights

    def _select_top_columns(self, matrix: Array) -> WeightedLabels:
        order = sorted(range(matrix.shape[1]), key=str)  # Break ties as for a dict of weights: by label string.
        names = np.array([self.get_sense_name(str(column)) for column in order], object)
        matrix = matrix[:, order].astype(float)
        top_columns = matrix.argmax(1)
        normalized_weights = (matrix * (names[:, None] == names)[top_columns]).sum(1) / matrix.sum(1)
        return names[top_columns].tolist(), normalized_weights.round(WEIGHT_DECIMALS).tolist()


def _to_weight_rows(predictions: RawPredictions, row_count: int) -> list[Weights]:
    return list(parse_predictions(predictions, list(map(str, range(row_count)))).values())


def _is_full_matrix(predictions: RawPredictions, row_count: int) -> bool:
    """Return whether `predictions` is a matrix of valid weights with `row_count` rows, none of them all zero."""
    if not isinstance(predictions, np.ndarray) or predictions.ndim != 2 or predictions.dtype.kind not in "fiub":
        return False
    return len(predictions) == row_count and bool(
        ((predictions >= 0) & (predictions < np.inf)).all() and predictions.any(1).all()
    )
