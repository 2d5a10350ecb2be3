"""Post-processing that applies to every loaded dataset, including those of plugins."""

from dataclasses import fields, is_dataclass, replace

from wsibench.datasets.dataset import Dataset, DatasetSource
from wsibench.datasets.values import normalize_nfc
from wsibench.errors import format_truncated_list, make_unknown_choice_error, require
from wsibench.metrics.matching import WordNameIndex, check_limits


def finish_loading(dataset: Dataset, source: DatasetSource) -> Dataset:
    """Restrict `dataset` to the words in `source.only`, and raise InputError if it exceeds a limit."""
    # A plugin may define an unrelated option named `only`.
    has_builtin_only = is_dataclass(source) and any(option.metadata.get("wsibench") for option in fields(source))
    if has_builtin_only and source.only is not None:
        dataset = _filter_words(dataset, source.only)
    check_limits(dataset.gold)
    return dataset


def _filter_words(dataset: Dataset, requested_words: list[str]) -> Dataset:
    require(
        requested_words and not isinstance(requested_words, str),
        "dataset.only must be a list of words, such as [bank.n]",
    )
    names, selected_words = WordNameIndex(dataset.words), set()
    for name in requested_words:
        matches = names.find(normalize_nfc(name))
        if not matches:
            raise make_unknown_choice_error(f"word of the dataset {dataset.name}", name, dataset.words)
        selected_words.update(matches)
    if len(selected_words) == len(dataset.words):
        return dataset
    filtered_dataset = dataset.select_words(selected_words)
    return replace(
        filtered_dataset, variant=f"{dataset.variant} only {format_truncated_list(filtered_dataset.words)}".strip()
    )
