"""Run an inducer over words, in the harness's threads, and validate its predictions."""

from collections import deque
from collections.abc import Callable, Container, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

lazy from threadpoolctl import threadpool_limits

from wsibench.compute.parallel import get_thread_count, map_buffered, show_progress
from wsibench.errors import InvalidPredictionError, format_truncated_list
from wsibench.inducers.inducer import Inducer, Senses, Word
from wsibench.inducers.opaque_ids import LOOKUP_HINT, anonymize_word, order_predictions
from wsibench.inducers.predictions import parse_predictions
from wsibench.inducers.shards import can_prepare_subset
from wsibench.io.diagnostics import group_notes
from wsibench.metrics.keys import Weights, get_top_label
from wsibench.text.language import is_word


@dataclass
class WordPredictions:
    """What an inducer returned for one word, with its predictions as weights by instance id."""

    word: Word
    weights: dict[str, Weights]
    senses: Senses


def induce_words(
    inducer: Inducer, words: Sequence[Word], title: str = "", selected_names: Container[str] | None = None
) -> list[WordPredictions]:
    """Return the inducer's predictions, in the order of `words`. The parameters are as for `map_word_predictions`."""

    def release_model(result: WordPredictions) -> WordPredictions:
        # A fitted model may be large, and is needed afterwards only when a single word is analysed.
        return result if len(words) == 1 else replace(result, senses=Senses(None, result.senses.descriptions))

    results = map_word_predictions(
        inducer, deque(words), release_model, title, selected_names=selected_names, largest_first=inducer.thread_safe
    )
    results_by_name = {result.word.name: result for result in results}
    return [results_by_name[word.name] for word in words if word.name in results_by_name]


def map_word_predictions[T](
    inducer: Inducer,
    words: deque[Word],
    callback: Callable[[WordPredictions], T],
    title: str = "",
    *,
    selected_names: Container[str] | None = None,
    serial: bool = False,
    largest_first: bool = False,
) -> Generator[T]:
    """Prepare `inducer`, run it on each word, and yield the result of `callback` for the word's predictions.

    The inducer receives opaque IDs unless it sets `uses_instance_ids`. The predictions have the original IDs.

    Parameters
    ----------
    words
        Each word is removed when it is scheduled, so that it is freed with the tokens that its contexts cache.
    title
        The label of the progress bar. If it is empty, no bar is shown.
    selected_names
        The words of a shard, if only those are induced. Their predictions are the same as among all `words`.
    serial
        Whether to use one thread even if `inducer` is thread-safe.
    largest_first
        Whether to process the words by descending size and buffer all results, which minimises idle cores.
        Otherwise they are processed in order, and only a few results are buffered.
    """
    if inducer.uses_corpus:
        _warn_out_of_vocabulary(list(words))
    selected_words = [word for word in words if selected_names is None or word.name in selected_names]
    inputs = {
        word.name: word if inducer.uses_instance_ids else anonymize_word(word)
        for word in (selected_words if can_prepare_subset(inducer) else words)
    }
    with pin_thread_counts(inducer):
        inducer.prepare(list(inputs.values()))
    words.clear()
    words += sorted(selected_words, key=lambda word: -len(word.contexts)) if largest_first else selected_words
    del selected_words
    word_count = len(words)
    # The limit is set again for the libraries that `prepare` imported.
    with pin_thread_counts(inducer), show_progress(title, word_count) as advance:

        def process_word(word: Word) -> T:
            result = callback(_induce_word(inducer, word, inputs.pop(word.name)))
            advance(1)
            return result

        max_workers = word_count if inducer.thread_safe and not serial else 1
        pending_words = (words.popleft() for _ in range(word_count))
        yield from map_buffered(process_word, pending_words, max_workers, word_count if largest_first else 0)


def _induce_word(inducer: Inducer, word: Word, inducer_input: Word) -> WordPredictions:
    """Run `inducer` on `inducer_input`, and return the validated predictions under the IDs of `word`."""
    try:
        result = inducer.induce(inducer_input)
        senses = result if isinstance(result, Senses) else Senses(result)
        predictions = senses.answers
        if not (inducer.uses_instance_ids and inducer.answers_other_ids):
            predictions = order_predictions(predictions, inducer_input.contexts)
        weights = parse_predictions(predictions, [context.id for context in word.contexts])
    except InvalidPredictionError as error:
        raise InvalidPredictionError(f"word {word.name!r}, {error}") from None
    except Exception as error:
        error.add_note(f"at the word {word.name!r}")
        may_be_failed_lookup = isinstance(error, KeyError) and not inducer.uses_instance_ids
        if may_be_failed_lookup and any(context.id in str(error) for context in inducer_input.contexts):
            error.add_note(LOOKUP_HINT)
        raise
    for note in inducer_input.notes:
        word.note(note)
    labels = (get_top_label(instance_weights) for instance_weights in weights.values() if instance_weights)
    if not inducer.baseline and len(set(labels)) == 1 < len(weights):
        reason = ", since k is 1" if getattr(inducer, "k", None) == 1 else ""
        word.note(f"every instance was assigned to one cluster{reason}")
    return WordPredictions(word, weights, senses)


@contextmanager
def pin_thread_counts(inducer: Inducer | type[Inducer]) -> Iterator[None]:
    """Pin the thread counts, which affect floating-point sums, so that predictions do not depend on the launcher."""
    if not inducer.baseline:
        import scipy.linalg  # noqa: F401  # Its BLAS can be limited only once it is loaded.

    with threadpool_limits({"blas": 1, "openmp": 1 if inducer.thread_safe else get_thread_count()}):
        yield


def _warn_out_of_vocabulary(words: Sequence[Word]) -> None:
    """Add a note to each word if over 30% of the words in a sample of the contexts are missing from the corpus."""
    contexts = (context for word in words[:50] for context in word.contexts[:10])
    tokens = [token.lower() for c in contexts for side in c.window(10) for token in side if is_word(token)]
    oov_fraction = sum(token not in words[0].corpus.numbers for token in tokens) / max(len(tokens), 1)
    if oov_fraction > 0.3:
        for word in words:
            word.note(f"the corpus is missing {oov_fraction:.0%} of the contexts' words")


def gather_notes(notes_by_word: Mapping[str, Sequence[str]]) -> list[str]:
    """Return each distinct note once. If it does not apply to all words, append some of the affected names."""
    names_by_note = group_notes((name, note) for name, notes in notes_by_word.items() for note in notes)
    return [
        note if len(names) == len(notes_by_word) else f"{note} ({format_truncated_list(names)})"
        for note, names in names_by_note.items()
    ]
