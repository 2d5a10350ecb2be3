"""Turn a passage and a pattern into a model's tokens, and tokens back into words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import regex

from wsibench.toolkit import InputFormat
from wsibench_mlm.passages import Passage

# Many scripts write vowels as combining marks, and some join letters with invisible characters.
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*")
_MAX_TARGET_PIECES = 16
_WORD_STARTS = ("▁", "Ġ")
_FILLER = "\ue000"
"""A private-use character, which no vocabulary joins with real text."""


class EncodedPassage(NamedTuple):
    """A passage as tokens. The target's pieces are `tokens[start:stop]`, and substitutes are predicted at `mask`."""

    tokens: list[int]
    start: int
    stop: int
    mask: int


def decode_whole_words(tokenizer: Any) -> list[str]:
    """Return the word that each token spells after a space, or "" if the token is not a whole word."""
    token_texts = [text.strip() for text in tokenizer.batch_decode([[token_id] for token_id in range(len(tokenizer))])]
    encoded = tokenizer([f" {text}" for text in token_texts], add_special_tokens=False)["input_ids"]
    return [text if _WORD.fullmatch(text) and encoded[n] == [n] else "" for n, text in enumerate(token_texts)]


class Encoder:
    """Encodes passages in the model's `input_format`. The target is encoded separately, so its pieces are known."""

    def __init__(self, tokenizer: Any, input_format: InputFormat) -> None:
        self.tokenizer, self.max_length = tokenizer, input_format.max_length
        self.prefix, self.suffix = input_format.prefix, input_format.suffix
        self._mask_token_id = tokenizer.mask_token_id
        # SentencePiece starts every text with a word-start marker, whether or not there is a space.
        self._adds_word_start = "".join(tokenizer.tokenize("a")).startswith(_WORD_STARTS)

    def encode(self, passages: Sequence[Passage], pattern: str) -> list[EncodedPassage]:
        """Return the tokens of each passage, with `pattern` substituted for the target."""
        before, has_target, after = pattern.partition("{target}")
        head, tail = before.split("{mask}"), after.split("{mask}")
        heads = [[left + head[0], *head[1:]] for left, _, _ in passages]
        tails = [[*tail[:-1], tail[-1] + right] for _, _, right in passages]
        # A space belongs to the token after it.
        targets = [
            " " * parts[-1].endswith(" ") + target for parts, (_, target, _) in zip(heads, passages, strict=True)
        ]

        left_tokens = self._tokenise_with_masks(heads, is_continuation=False)
        pieces = self._tokenise(targets, list(map(bool, left_tokens))) if has_target else [[] for _ in passages]
        right_tokens = self._tokenise_with_masks(tails, is_continuation=True)
        return [
            self._join_tokens(*parts, has_mask="{mask}" in pattern)
            for parts in zip(left_tokens, pieces, right_tokens, strict=True)
        ]

    def _join_tokens(self, left: list[int], pieces: list[int], right: list[int], *, has_mask: bool) -> EncodedPassage:
        max_side_length = (self.max_length - _MAX_TARGET_PIECES - len(self.prefix) - len(self.suffix)) // 2
        left, pieces, right = left[-max_side_length:], pieces[:_MAX_TARGET_PIECES], right[:max_side_length]
        tokens = [*self.prefix, *left, *pieces, *right, *self.suffix]
        start = len(self.prefix) + len(left)
        mask = tokens.index(self._mask_token_id) if has_mask else start
        if not pieces:
            return EncodedPassage(tokens, mask, mask + 1, mask)
        return EncodedPassage(tokens, start, start + len(pieces), mask)

    def _tokenise_with_masks(self, rows: Sequence[Sequence[str]], *, is_continuation: bool) -> list[list[int]]:
        """Tokenise the parts of each row, and join them with the mask. All rows have the same number of parts."""
        joined: list[list[int]] = [[] for _ in rows]
        for index, texts in enumerate(zip(*rows, strict=True)):
            parts = self._tokenise([text.rstrip() for text in texts], [is_continuation or index > 0] * len(rows))
            for tokens, part in zip(joined, parts, strict=True):
                tokens += [self._mask_token_id, *part] if index else part
        return joined

    def _tokenise(self, texts: Sequence[str], are_continuations: Sequence[bool]) -> list[list[int]]:
        """Tokenise `texts`. A continuation without a leading space gets no word-start marker."""
        # The filler receives the word-start marker, and is then dropped.
        filled_texts = [
            _FILLER + text if is_continuation and self._adds_word_start and not text.startswith(" ") else None
            for text, is_continuation in zip(texts, are_continuations, strict=True)
        ]
        unique_texts = list(dict.fromkeys([_FILLER, *texts, *filter(None, filled_texts)]))
        # Text that spells a special token, such as the mask, stays ordinary text.
        encoded = self.tokenizer(unique_texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        tokens = dict(zip(unique_texts, encoded, strict=True))
        return [
            (tokens[filled_text][len(tokens[_FILLER]) :] if filled_text else []) or tokens[text]
            for text, filled_text in zip(texts, filled_texts, strict=True)
        ]
