"""Part-of-speech tags for English, from the weights of NLTK's averaged perceptron (Honnibal 2013).

The model tags a sentence from left to right. Each tag maximises the sum of the weights of 14 features: nine of the
five tokens around a position, and the rest of the two previous tags. Here only a window around a target is tagged.
"""

import json
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from wsibench.cache import download
from wsibench.cache.cache import get_or_build_arrays
from wsibench.compute.arrays import Array, kernel, pack_strings, unpack_strings
from wsibench.errors import InputError
from wsibench.io.files import File, open_zip
from wsibench.text.dictionaries import get_english_tags

LEFT_WIDTH, RIGHT_WIDTH = 6, 2
"""The number of tokens on each side of the target in a window."""

FIXED_TAG_WEIGHT = 10
"""The model gives a frequent token that nearly always has one tag, such as `book`, that tag in any context. For the
target, that tag only gets this weight, so that a clear context such as `to book a room` overrides it."""

_START_TOKENS, _END_TOKENS = ("-START-", "-START2-"), ("-END-", "-END2-")
_WORD_FEATURES = ("i-2 word", "i-1 word", "i word", "i+1 word", "i+2 word")
_FEATURE_OFFSETS = (-2, -1, 0, 1, 2, -1, 1, 0, 0)
"""For each of the first columns of `_encode_token`, the token's position relative to the one that is tagged."""
_POS_BY_TAG_PREFIX = {"NN": "n", "VB": "v", "JJ": "j", "RB": "r"}
_OTHER_MATCHING_TAGS = {"j": ["CD", "DT", "PDT", "VBG", "VBN"], "r": ["RP", "WRB"]}
"""Sense inventories count numerals, quantifiers and participles as adjectives, and particles as adverbs."""
_POS_BY_UNIVERSAL_TAG = {"NOUN": "n", "PROPN": "n", "VERB": "v", "AUX": "v", "ADJ": "j", "ADV": "r"}


@dataclass(frozen=True, eq=False)
class _Model:
    tags: list[str]
    """In descending order, because the last tag in the alphabet wins a tie."""
    weights: Array
    """A row for each feature, and a column for each tag. Row 0 is for unknown features, and is zero."""
    feature_rows: dict[str, int]
    history_weights: Array
    """The summed weights of the bias and of the previous tags, by the previous tag and the one before it."""
    tag_pair_rows: Array
    """The row of the feature that pairs a word with the previous tag, by that word's `i word` row and that tag."""
    fixed_tags: dict[str, int]
    """The tags of the frequent tokens that have only one."""


def read_model_files() -> list[Any]:
    """Return the tags, the fixed tag by token, and the weights by feature and tag. Download them if necessary."""
    try:
        (path,) = download.fetch("tagger-en")
    except InputError as error:
        raise InputError(f"{error}. To match targets by their forms alone, set corpus.use_tagger=false") from None
    with open_zip(path) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".json"))
        return [json.loads(File(path, archive, name).read()) for name in names]


def _build_model_arrays() -> dict[str, Array]:
    tags, fixed_tags, weights_by_feature = read_model_files()
    tags.sort(reverse=True)
    history = {tag: index for index, tag in enumerate([*tags, *_START_TOKENS])}
    rows = {feature: row for row, feature in enumerate(weights_by_feature, 1)}
    weights, tag_pair_rows = (
        np.zeros((len(rows) + 1, len(tags)), np.float32),
        np.zeros((len(rows) + 1, len(history)), np.int32),
    )
    for feature, row in rows.items():
        weights[row, [history[tag] for tag in weights_by_feature[feature]]] = list(weights_by_feature[feature].values())
        if feature.startswith("i-1 tag+i word "):
            tag, word = feature.split(" ", 4)[3:]
            if word_row := rows.get(f"i word {word}"):
                tag_pair_rows[word_row, history[tag]] = row
    history_features = [
        [["bias", f"i-1 tag {a}", f"i-2 tag {b}", f"i tag+i-2 tag {a} {b}"] for b in history] for a in history
    ]
    history_rows = np.vectorize(lambda feature: rows.get(feature, 0))(history_features)
    return {
        "tags": pack_strings(tags),
        "weights": weights,
        "features": pack_strings(list(rows)),
        "history_weights": weights[history_rows].sum(2),
        "tag_pair_rows": tag_pair_rows,
        "fixed_tokens": pack_strings(list(fixed_tags)),
        "fixed_tags": np.array([history[tag] for tag in fixed_tags.values()]),
    }


@cache
def _load_model() -> _Model:
    arrays = get_or_build_arrays("tagger", download.list_remote_files("tagger-en")[0].sha256, _build_model_arrays)
    return _Model(
        unpack_strings(arrays["tags"]),
        arrays["weights"],
        {feature: row for row, feature in enumerate(unpack_strings(arrays["features"]), 1)},
        arrays["history_weights"],
        arrays["tag_pair_rows"],
        dict(zip(unpack_strings(arrays["fixed_tokens"]), arrays["fixed_tags"].tolist(), strict=True)),
    )


def _normalize_token(token: str) -> str:
    if token in _START_TOKENS + _END_TOKENS:
        return token
    if "-" in token and token[0] != "-":
        return "!HYPHEN"
    if token[0].isdigit():
        return "!YEAR" if len(token) == 4 and token.isdigit() else "!DIGITS"
    return token.lower()


@lru_cache(maxsize=2**18)
def _encode_token(token: str, model: _Model) -> bytes:
    """Return the rows of the features of `token`, followed by its fixed tag or −1, as 32-bit integers."""
    word = _normalize_token(token)
    features = [f"{name} {word}" for name in _WORD_FEATURES]
    features += [f"i-1 suffix {word[-3:]}", f"i+1 suffix {word[-3:]}", f"i suffix {token[-3:]}", f"i pref1 {token[0]}"]
    rows = [model.feature_rows.get(feature, 0) for feature in features]
    return array("i", [*rows, model.fixed_tags.get(token, -1)]).tobytes()


@kernel
def _score_targets(windows: Array, tokens: Array, weights: Array, history_weights: Array, pair_rows: Array) -> Array:
    """Return the score of each tag for the target of each window. The last four `tokens` are the sentence markers."""
    tag_count, start_token = weights.shape[1], len(tokens) - 4
    scores, sentence = np.empty((len(windows), tag_count), np.float32), np.empty(windows.shape[1] + 2, np.int64)
    for window_index, window in enumerate(windows):
        first = 2 + np.sum(window[:LEFT_WIDTH] < 0)
        sentence[2:] = window
        sentence[first - 2], sentence[first - 1] = start_token, start_token + 1
        end_count = np.sum(window[LEFT_WIDTH:] < 0)
        for end_index in range(end_count):
            sentence[len(sentence) - end_count + end_index] = start_token + 2 + end_index
        previous_tag, earlier_tag, score = tag_count, tag_count + 1, scores[window_index]
        for position in range(first, LEFT_WIDTH + 3):
            tag = tokens[sentence[position], -1]
            if tag < 0 or position == LEFT_WIDTH + 2:
                row = pair_rows[tokens[sentence[position], 2], previous_tag]
                for tag_index in range(tag_count):
                    score[tag_index] = history_weights[previous_tag, earlier_tag, tag_index] + weights[row, tag_index]
                for column, offset in enumerate(_FEATURE_OFFSETS):
                    row = tokens[sentence[position + offset], column]
                    for tag_index in range(tag_count):
                        score[tag_index] += weights[row, tag_index]
                if tag >= 0:
                    score[tag] += FIXED_TAG_WEIGHT
                tag = score.argmax()
            previous_tag, earlier_tag = tag, previous_tag
    return scores


@lru_cache(maxsize=2**12)
def _get_possible_pos(token: str) -> str:
    """Return the parts of speech that the dictionary lists for `token`. A capitalised token may also be a name."""
    listed_pos = {_POS_BY_UNIVERSAL_TAG[tag] for tag in get_english_tags(token.lower())} or set("nvjr")
    return "".join(sorted(listed_pos | ({"n"} if token[0].isupper() else set())))


def match_pos(tokens: Sequence[str], windows: Array, pos: str) -> Array:
    """Return whether the target of each window has the part of speech `pos`.

    Of the four open word classes, only `pos` and those that the dictionary lists for the target compete for its tag.
    For an adjective or an adverb, a fixed tag that matches is never overridden.

    Parameters
    ----------
    tokens : sequence of str
        The distinct tokens of the windows, with their case.
    windows : array of shape (n, LEFT_WIDTH + 1 + RIGHT_WIDTH)
        Indices into `tokens`, or −1 outside the target's sentence.
    pos : str
        `n`, `v`, `j` or `r`.
    """
    model = _load_model()
    encoded_tokens = [_encode_token(token, model) for token in (*tokens, *_START_TOKENS, *_END_TOKENS)]
    token_table = np.frombuffer(b"".join(encoded_tokens), np.int32).reshape(len(encoded_tokens), -1)
    scores = _score_targets(windows, token_table, model.weights, model.history_weights, model.tag_pair_rows)
    tag_pos = np.array([_POS_BY_TAG_PREFIX.get(tag[:2], "") for tag in model.tags])
    is_match = (tag_pos == pos) | np.isin(model.tags, _OTHER_MATCHING_TAGS.get(pos, []))
    target_ids, target_rows = np.unique(windows[:, LEFT_WIDTH], return_inverse=True)
    is_possible = np.array([is_match | np.isin(tag_pos, ["", *_get_possible_pos(tokens[i])]) for i in target_ids])
    best_tags = np.where(is_possible[target_rows], scores, -np.inf).argmax(1)
    fixed_tags = token_table[windows[:, LEFT_WIDTH], -1]
    return np.asarray(is_match[best_tags] | (is_match[fixed_tags] & (fixed_tags >= 0) & (pos in "jr")))
