"""Recover the text of each instance of a stored run from its dataset, since a store contains no text."""

from collections.abc import Collection

from wsibench.datasets.dataset import Dataset
from wsibench.errors import require
from wsibench.evaluation.contexts import locate_targets
from wsibench.store.records import RunSpec
from wsibench.text.excerpts import Excerpt, split_at_span
from wsibench.text.language import Language

_RELOAD_HINT = "Load the dataset with the files and options that the run had, or run the inducer again"


def verify_contexts(plan: RunSpec, words: Collection[str], dataset: Dataset) -> Dataset:
    """Return the subset of `dataset` that the run used, after verifying the checksum of its text against `plan`.

    `words` are the words of the run, which `dataset.only` may have restricted.
    """
    benchmark = plan.benchmark
    if dataset.compute_text_checksum() != benchmark.contexts:
        dataset = dataset.select_words(words)
    require(
        dataset.compute_text_checksum() == benchmark.contexts,
        f"the words, ids, texts or spans differ from those that {plan.row_name} ran on ({benchmark.title}). "
        + _RELOAD_HINT,
    )
    return dataset


def verify_dataset(plan: RunSpec, words: Collection[str], dataset: Dataset) -> Dataset:
    """Return the result of `verify_contexts`, after verifying the gold labels too."""
    dataset = verify_contexts(plan, words, dataset)
    require(
        dataset.compute_checksum() == plan.benchmark.checksum,
        f"the gold labels differ from those that {plan.row_name} ran on ({plan.benchmark.title}). {_RELOAD_HINT}",
    )
    return dataset


def load_passages(
    plan: RunSpec, words: Collection[str], dataset: Dataset, language: str
) -> dict[str, dict[str, Excerpt]]:
    """Return the left context, the target and the right context of each instance, by word and id.

    `words` is as for `verify_dataset`. `language` is used if `plan` has none.
    """
    dataset = verify_dataset(plan, words, dataset)
    return {
        word.name: {context.id: split_at_span(context.text, context.span) for context in word.contexts}
        for word in locate_targets(dataset, Language(plan.language or language, plan.tokenized), 0, None)
    }
