"""What a system has learnt from. Results are comparable only between systems with the same supervision."""

from typing import Literal, get_args

from wsibench.errors import make_unknown_choice_error

Supervision = Literal["corpus", "pretrained", "supervised", "llm"]
UNDECLARED = "undeclared"
SUPERVISION_NAMES: tuple[str, ...] = (*get_args(Supervision), UNDECLARED)
SUPERVISION_DESCRIPTION = (
    "What the system has learnt from. corpus: only unlabelled text that the run names. pretrained: a model that was "
    "trained without sense labels. supervised: sense labels, or word-in-context judgements. llm: a large language "
    "model, which may have seen the test sets."
)


def check_supervision(name: str) -> str:
    """Return `name`. Raise `InputError` if it is not one of `SUPERVISION_NAMES`."""
    if name not in SUPERVISION_NAMES:
        raise make_unknown_choice_error("supervision", name, SUPERVISION_NAMES)
    return name
