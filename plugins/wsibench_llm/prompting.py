"""The two requests of `llm`: propose a word's senses, and label contexts with them."""

from collections.abc import Sequence
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
lazy import jinja2
lazy from jinja2.sandbox import SandboxedEnvironment

from wsibench import Context, Language
from wsibench.toolkit import ChatRequest, File, InputError, require

PROMPTS_DIRECTORY = Path(__file__).with_name("prompts")
_PARTS_OF_SPEECH = {"n": "noun", "v": "verb", "j": "adjective", "r": "adverb"}
_MAX_DEFINITION_LENGTH = 300
_MAX_CHARACTERS_PER_WORD = 40


def render_prompt(path: Path, encoding: str, k: int, language: Language) -> str:
    """Return the instructions in the Jinja template at `path`."""
    template = "\n".join(File(path).iter_lines(encoding, "inducer.encoding")).strip()
    require(template, f"{path}: the prompt is empty")
    try:
        environment = SandboxedEnvironment(undefined=jinja2.StrictUndefined)
        return environment.from_string(template).render(k=k, language=language.code)
    except jinja2.TemplateError as error:
        advice = "Its variables are k and language. The word and its contexts are sent in a separate message"
        raise InputError(f"{path}: not a valid template: {error}. {advice}") from None


def describe_word(lemma: str, pos: str) -> dict[str, str]:
    return {"word": lemma.replace("_", " ")} | ({"part_of_speech": _PARTS_OF_SPEECH[pos]} if pos else {})


def build_proposal_request(
    instructions: str, word: dict[str, str], contexts: Sequence[Context], window: int, k: int
) -> ChatRequest[Any]:
    """Return the request whose reply has a field `definitions`."""
    data = word | {"uses": [_describe_use(context, window) for context in contexts]}
    return ChatRequest(instructions, data, _get_proposal_type(k))


def build_labelling_requests(
    instructions: str,
    word: dict[str, str],
    definitions: Sequence[str],
    contexts: Sequence[Context],
    window: int,
    batch_size: int,
) -> list[ChatRequest[Any]]:
    """Return a request for each batch of `contexts`. The fields of its reply are their sense numbers, from 1."""
    requests: list[ChatRequest[Any]] = []
    for batch in batched(contexts, batch_size, strict=False):
        uses = {number: _describe_use(context, window) for number, context in enumerate(batch, 1)}
        data = word | {"senses": dict(enumerate(definitions, 1)), "uses": uses}
        requests.append(ChatRequest(instructions, data, _get_labels_type(len(batch), len(definitions))))
    return requests


def _describe_use(context: Context, window: int) -> dict[str, str]:
    """The target is a field of its own, because a marker could also occur in the text."""
    (start, end), split_chunks = context.span, context.language.split_chunks
    max_length = window * _MAX_CHARACTERS_PER_WORD
    before, after = context.text[:start][-max_length:], context.text[end:][:max_length]
    return {
        "before": "".join(split_chunks(before)[-window - 1 :]),
        "target": context.target,
        "after": "".join(split_chunks(after)[: window + 1]),
    }


@cache
def _get_proposal_type(k: int) -> type:
    definition = Annotated[str, msgspec.Meta(min_length=1, max_length=_MAX_DEFINITION_LENGTH)]
    definitions = Annotated[list[definition], msgspec.Meta(min_length=1, max_length=k)]
    return msgspec.defstruct("Senses", [("definitions", definitions)], forbid_unknown_fields=True)


@cache
def _get_labels_type(use_count: int, sense_count: int) -> type:
    """Each use is a required key, so a reply that skips or invents a use is invalid."""
    sense_number: Any = Literal[*range(1, sense_count + 1)]
    keys = {f"use_{number}": str(number) for number in range(1, use_count + 1)}
    return msgspec.defstruct("Labels", [(name, sense_number) for name in keys], rename=keys, forbid_unknown_fields=True)
