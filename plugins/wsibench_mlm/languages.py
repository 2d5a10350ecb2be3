"""The defaults of `mlm` that depend on the language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defaults:
    """Each field is the default of the option of that name, except `models`, which has a model for each `size`."""

    models: dict[str, str]
    centre: float
    relative: float
    caution: float
    separation: float


_ENGLISH_DEFAULTS = Defaults({"large": "FacebookAI/roberta-large", "base": "FacebookAI/roberta-base"}, 0, 0.98, 1.5, 0)
_MULTILINGUAL_DEFAULTS = Defaults(
    {"large": "FacebookAI/xlm-roberta-large", "base": "FacebookAI/xlm-roberta-base"}, 0.3, 0.94, 0.5, 0.81
)


def get_language_defaults(code: str) -> Defaults:
    """Return the defaults for the language with this code."""
    return _ENGLISH_DEFAULTS if code == "en" else _MULTILINGUAL_DEFAULTS
