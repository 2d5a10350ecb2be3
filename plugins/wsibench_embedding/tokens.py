"""Tokenise contexts, and truncate them around the target."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from wsibench.toolkit import InputFormat

Passage = tuple[str, str, str]
"""The text before the target, the target, and the text after it."""

_TOKENIZER_OPTIONS = {"add_special_tokens": False, "split_special_tokens": True, "return_attention_mask": False}
"""Text that spells a special token stays ordinary text."""


class EncodedPassage(NamedTuple):
    """The input of the model. The target's tokens are `tokens[start:stop]`."""

    tokens: list[int]
    start: int
    stop: int


def encode_unmarked(tokenizer: Any, passages: Sequence[Passage], input_format: InputFormat) -> list[EncodedPassage]:
    """Tokenise each passage as one text. The target's tokens are those that overlap its characters."""
    # A target that was not located gets a placeholder, since it needs a position.
    passages = [(left, target if target.strip() else "_", right) for left, target, right in passages]
    batch = tokenizer(list(map("".join, passages)), return_offsets_mapping=True, **_TOKENIZER_OPTIONS)
    encoded = []
    for (left, target, _), tokens, offsets in zip(passages, batch["input_ids"], batch["offset_mapping"], strict=True):
        start = sum(end <= len(left) for _, end in offsets)
        stop = max(start, sum(begin < len(left) + len(target) for begin, _ in offsets))
        # A tokeniser drops control characters, so a target may have no token.
        pieces = tokens[start:stop] or [tokenizer.unk_token_id or 0]
        encoded.append(_join_around_target(tokens[:start], pieces, tokens[stop:], input_format))
    return encoded


def encode_marked(
    tokenizer: Any, passages: Sequence[Passage], markers: Sequence[Sequence[int]], input_format: InputFormat
) -> list[EncodedPassage]:
    """Tokenise the three parts of each passage separately, and put the tokens of `markers` around the target."""
    parts = [tokenizer(list(texts), **_TOKENIZER_OPTIONS)["input_ids"] for texts in zip(*passages, strict=True)]
    opening, closing = markers
    return [
        _join_around_target(left, [*opening, *target, *closing], right, input_format)
        for left, target, right in zip(*parts, strict=True)
    ]


def _join_around_target(
    left: list[int], target: list[int], right: list[int], input_format: InputFormat
) -> EncodedPassage:
    """If the tokens exceed the maximum length, each side keeps at most half of what the target leaves."""
    capacity = input_format.max_length - len(input_format.prefix) - len(input_format.suffix)
    if len(left) + len(target) + len(right) > capacity:
        target = target[:capacity]
        side_length = (capacity - len(target)) // 2
        left, right = left[max(len(left) - side_length, 0) :], right[:side_length]
    start = len(input_format.prefix) + len(left)
    tokens = [*input_format.prefix, *left, *target, *right, *input_format.suffix]
    return EncodedPassage(tokens, start, start + len(target))
