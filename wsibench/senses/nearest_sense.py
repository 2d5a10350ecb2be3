"""The fallback model that labels new sentences for an inducer that has no prediction function."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wsibench.inducers.execution import WordPredictions
from wsibench.inducers.inducer import SenseModel
from wsibench.metrics.keys import Weights, get_top_label
from wsibench.text.target import Context

_WINDOW_WIDTH = 25


@dataclass
class NearestSense(SenseModel):
    """A nearest-centroid classifier over senses.

    Similarity is the cosine between the tf-idf vector of the context's words and the sum of the vectors of a sense's
    contexts. A context that has no word in common with any sense gets the largest sense.
    """

    idf: dict[str, float]
    centroids: dict[str, dict[str, float]]
    """The weight of each word in each sense, with the largest sense first."""

    @classmethod
    def from_predictions(cls, predictions: WordPredictions) -> NearestSense:
        """Fit the model to an inducer's `predictions` for the contexts of a word."""
        word = predictions.word
        bags = [dict.fromkeys(word.neighbours(context, _WINDOW_WIDTH)) for context in word.contexts]
        document_frequencies = Counter(neighbour for bag in bags for neighbour in bag)
        idf = {neighbour: math.log(1 + len(bags) / count) for neighbour, count in document_frequencies.items()}

        sums: defaultdict[str, Counter[str]] = defaultdict(Counter)
        sizes: Counter[str] = Counter()
        for context, bag in zip(word.contexts, bags, strict=True):
            if weights := predictions.weights[context.id]:
                sums[get_top_label(weights)].update(_l2_normalize({neighbour: idf[neighbour] for neighbour in bag}))
                sizes[get_top_label(weights)] += 1
        return cls(idf, {label: _l2_normalize(dict(sums[label])) for label, _ in sizes.most_common()})

    def predict(self, contexts: Sequence[Context]) -> list[Weights]:
        return [self._predict_context(context) for context in contexts]

    def _predict_context(self, context: Context) -> Weights:
        left, right = context.window(_WINDOW_WIDTH)
        features = sorted({token.lower() for token in left + right} & self.idf.keys())
        similarities = {
            label: sum(self.idf[neighbour] * centroid.get(neighbour, 0) for neighbour in features)
            for label, centroid in self.centroids.items()
        }
        return {max(similarities, key=similarities.__getitem__): 1.0} if similarities else {}


def _l2_normalize(vector: dict[str, float]) -> dict[str, float]:
    norm = math.hypot(*vector.values())
    return {name: value / norm for name, value in vector.items()}
