"""Replace instance IDs by opaque IDs before an inducer receives the instances.

Dataset IDs are often sorted by sense or contain the period, so they correlate with the gold labels.
"""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from wsibench.errors import InvalidPredictionError
from wsibench.inducers.inducer import RawPredictions, Word
from wsibench.text.target import Context

LOOKUP_HINT = "Context IDs are opaque. To look up predictions by the dataset's IDs, set uses_instance_ids = True"


def assign_opaque_ids(word_name: str, contexts: Sequence[Context]) -> list[Context]:
    """Return copies of `contexts` whose IDs depend only on `word_name`, the text and the span.

    Duplicate contexts are numbered in order of appearance, so pass the result of `sort_contexts_by_hash`.
    """
    duplicate_counts = Counter[str]()
    anonymous_contexts = []
    for context in contexts:
        content = f"{word_name}\0{context.span[0]}\0{context.span[1]}\0{context.text}"
        duplicate_counts[content] += 1
        data = f"{duplicate_counts[content]}\0{content}".encode(errors="surrogatepass")
        opaque_id = hashlib.sha256(data).hexdigest()[:16]
        anonymous_contexts.append(Context(opaque_id, context.text, context.span, context.language))
    return anonymous_contexts


def anonymize_word(word: Word) -> Word:
    """Return a copy of `word` with opaque IDs, and without the harness's notes, which can contain dataset IDs."""
    return replace(word, contexts=assign_opaque_ids(word.name, word.contexts), notes=[])


def order_predictions(predictions: RawPredictions, contexts: Sequence[Context]) -> RawPredictions:
    """Convert a dict of predictions by context ID to a list in the order of `contexts`. Return others unchanged.

    Raises InvalidPredictionError if the dict has a key that is not the ID of one of `contexts`.
    """
    if not isinstance(predictions, Mapping) or hasattr(predictions, "toarray"):
        return predictions
    by_id = dict.fromkeys(context.id for context in contexts)
    for key, prediction in predictions.items():
        if str(key) not in by_id:
            raise InvalidPredictionError(
                f"there is a prediction for {str(key)!r}, which is not the id of any instance; return a list in the "
                f"order of word.contexts, or a dict by context.id. {LOOKUP_HINT}"
            )
        by_id[str(key)] = prediction
    return list(by_id.values())
