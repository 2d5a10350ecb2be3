"""What a pretrained model requires of its input tokens."""

from dataclasses import dataclass
from typing import Any

_UNLIMITED_LENGTH = 2**20


@dataclass(frozen=True)
class InputFormat:
    """The special tokens around a model's input, and its maximum length."""

    prefix: list[int]
    """The special tokens that the tokeniser puts before a text, such as [CLS]."""
    suffix: list[int]
    """The special tokens that it puts after a text."""
    max_length: int
    """The maximum number of tokens, including the special ones."""

    @classmethod
    def from_model(cls, tokenizer: Any, config: Any) -> InputFormat:
        """Return the format of the model that has this `tokenizer` and `config`."""
        encoding = tokenizer("a", return_special_tokens_mask=True)
        tokens, is_special = encoding["input_ids"], encoding["special_tokens_mask"]
        prefix, suffix = tokens[: is_special.index(0)], tokens[len(tokens) - is_special[::-1].index(0) :]
        # RoBERTa reserves two positions. Models with relative positions have no limit.
        max_positions = getattr(config, "max_position_embeddings", _UNLIMITED_LENGTH) - 2
        return cls(prefix, suffix, min(tokenizer.model_max_length, max_positions))
