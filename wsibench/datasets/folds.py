"""Find the test folds of supervised recall: user-supplied, or those of the SemEval-2010 organisers."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from wsibench.cache import download
from wsibench.datasets.semeval_lemmas import SEMEVAL_TEST_LEMMAS
from wsibench.errors import format_truncated_list, require
from wsibench.metrics.keys import Key, read_key
from wsibench.metrics.matching import match_key
from wsibench.metrics.supervised import TEST_FOLD_COUNT, Folds
from wsibench.text.names import split_name

FoldInput = str | Path | Mapping[str, Collection[str]]
"""A key file of test instances, whose labels are ignored, or the ids of each word's test instances."""


def load_semeval2010_folds() -> Folds:
    """Return the test folds of the organisers' 80/20 split."""
    return [read_key(path) for path in download.fetch("semeval2010-folds")]


def load_official_folds(gold: Key, option: str) -> Folds:
    """Return the organisers' folds if `gold` is the SemEval-2010 gold key, or a subset of its words.

    For any other key, raise an InputError that names `option` as the option that supplies folds.
    """
    require(
        _is_semeval2010(gold),
        f"supervised_recall needs {TEST_FOLD_COUNT} test folds, and the organisers' folds apply only to the "
        "SemEval-2010 gold key. "
        f"Pass your own with {option}",
    )
    return load_semeval2010_folds()


def _is_semeval2010(gold: Key) -> bool:
    # Checking the lemmas rules out most other keys without a download.
    if not gold or not all(split_name(word)[0] in SEMEVAL_TEST_LEMMAS for word in gold):
        return False
    gold_remotes = [remote for remote in download.list_remote_files("semeval2010") if remote.url.endswith("/all.key")]
    official_key = read_key(download.fetch("semeval2010", gold_remotes)[0])
    return all(labels == official_key.get(word) for word, labels in gold.items())


def load_user_folds(
    gold: Key, fold_inputs: Sequence[FoldInput], encoding: str = "utf-8", option: str = "encoding"
) -> Folds:
    """Return `fold_inputs` with their words matched to `gold`. `option` names the option that sets `encoding`."""
    require(
        not isinstance(fold_inputs, str | Path) and len(fold_inputs) == TEST_FOLD_COUNT,
        f"supervised_recall needs a list of exactly {TEST_FOLD_COUNT} test folds",
    )
    folds = []
    for fold_number, fold in enumerate(fold_inputs, 1):
        if isinstance(fold, str | Path):
            key = read_key(fold, encoding, option=option)
        else:
            key = {word: {str(id): {} for id in ids} for word, ids in fold.items()}
        matched_key = match_key(key, gold, "the gold key").key
        unknown_instances = [f"{word} {id}" for word, ids in matched_key.items() for id in ids if id not in gold[word]]
        require(
            not unknown_instances,
            f"fold {fold_number} has instances that are not in the gold key: "
            f"{format_truncated_list(unknown_instances)}",
        )
        folds.append(matched_key)
    return folds
