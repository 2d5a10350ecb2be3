"""The dev sets of a search, and the split of their words into search words and held-out words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsibench.cache.hashing import hash_values
from wsibench.datasets.dataset import Dataset
from wsibench.errors import InputError, make_unknown_choice_error, require
from wsibench.registry.options import get_declared_options
from wsibench.registry.registry import Registry

DEV_POOL_NAME = "dev-pool"
"""The name of the standard dev pool."""
DEV_POOLS: dict[str, dict[str, dict[str, Any]]] = {
    # One set is like SemEval-2013 and one like SemEval-2010.
    DEV_POOL_NAME: {"senseval2": {"without_semeval_lemmas": True}, "semeval2007": {"without_semeval_lemmas": True}},
    "dev-multilingual": {"russe-dict": {}, "russe-web": {"subset": "tuning"}, "dwug-sv": {}},
}
"""The datasets of each pool, with the options that exclude the words of test sets."""


@dataclass(frozen=True)
class DevSet:
    title: str
    name: str
    """The name for `dataset=`."""
    options: Mapping[str, Any]


def resolve_dev_sets(names: Sequence[str], options: Mapping[str, Any], registry: Registry) -> list[DevSet]:
    """Resolve `names` to dev sets. Each receives the `options` that its dataset declares."""
    require(names, f"name the dev sets, as in --dev {DEV_POOL_NAME}")
    sets_by_title = {dev_set.title: dev_set for name in names for dev_set in _resolve_name(name, registry)}
    options_by_title = {
        title: get_declared_options(registry.get_entry("dataset", dev_set.name).value)
        for title, dev_set in sets_by_title.items()
    }
    for option in options.keys() - set().union(*options_by_title.values()):
        raise make_unknown_choice_error("option of the dev sets", option, set().union(*options_by_title.values()))
    return [
        DevSet(
            Path(title).name or title,
            dev_set.name,
            {**dev_set.options, **{key: value for key, value in options.items() if key in options_by_title[title]}},
        )
        for title, dev_set in sets_by_title.items()
    ]


def _resolve_name(name: str, registry: Registry) -> list[DevSet]:
    if name in DEV_POOLS:
        return [DevSet(member, member, options) for member, options in DEV_POOLS[name].items()]
    if name in registry.entries["dataset"]:
        splits = getattr(registry.get_entry("dataset", name).value, "sizes", {})
        if splits and "dev" not in splits:
            raise _make_test_set_error(name)
        return [DevSet(name, name, {"split": "dev"} if splits else {})]
    if Path(name).expanduser().exists():
        return [DevSet(name, "file", {"path": name})]
    raise make_unknown_choice_error("dev set or file", name, [*DEV_POOLS, *registry.entries["dataset"]])


def check_dev_set(dataset: Dataset, title: str) -> None:
    """Raise InputError if `dataset` is a test set or has no gold labels."""
    if dataset.split == "test":
        raise _make_test_set_error(title)
    require(dataset.gold, f"{title} has no labels to tune on. Pseudo-words need none: --dev pseudowords")


def _make_test_set_error(name: str) -> InputError:
    return InputError(
        f"{name} is a test set, and tuning on it would bias its scores. Use --dev {DEV_POOL_NAME}, or your own file"
    )


def split_dev_words(words: Iterable[str], search_word_count: int | None) -> tuple[list[str], list[str]]:
    """Split `words` into search words and held-out words. If `search_word_count` is None, a third is held out.

    The split depends only on the word names, so every inducer is tuned on the same words.
    """
    shuffled = sorted(words, key=hash_values)
    split_index = len(shuffled) - len(shuffled) // 3 if search_word_count is None else search_word_count
    return sorted(shuffled[:split_index]), sorted(shuffled[split_index:])
