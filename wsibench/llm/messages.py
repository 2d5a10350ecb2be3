"""Build the body of a chat request, and validate the text of its reply."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from wsibench.llm.options import ChatOptions

_CONTROL_TOKEN_START = re.compile(r"<|\[(?=/?[A-Z_]+\])")
"""The first character of what a server may parse as a control token, such as `<|im_end|>` or `[/INST]`."""
_CODE_BLOCK = re.compile(r"```(?:json)?\s*(.*)```", re.DOTALL)
_MAX_QUOTED_REPLY_LENGTH = 2000


@dataclass(frozen=True)
class ChatReply[T]:
    """The result of a `ChatRequest`."""

    value: T | None
    """An instance of the request's `reply_type`, or None if no attempt gave a valid reply."""
    error: str = ""
    """Why the last reply was invalid."""


@dataclass(frozen=True)
class ChatRequest[T]:
    """One task for a chat model."""

    instructions: str
    """The system message. Put no text of the dataset into it."""
    data: object
    """A JSON value, which is the user message. Its strings are escaped, so they cannot break the format."""
    reply_type: type[T]
    """A `msgspec.Struct` with `forbid_unknown_fields=True`, from which the reply's JSON schema is derived."""

    @cached_property
    def schema(self) -> dict[str, Any]:
        _, definitions = msgspec.json.schema_components([self.reply_type])
        # Endpoints reject a schema whose root is a reference.
        root: dict[str, Any] = definitions.pop(self.reply_type.__name__)
        return root | ({"$defs": definitions} if definitions else {})


def build_request_body(
    request: ChatRequest[Any], options: ChatOptions, invalid_replies: Sequence[tuple[str, str]] = ()
) -> dict[str, Any]:
    """Return the JSON body of `request`. `invalid_replies` contains the text and the error of each earlier attempt."""
    data = json.dumps(request.data, ensure_ascii=False)
    messages = [
        {"role": "system", "content": request.instructions},
        {"role": "user", "content": _escape_control_tokens(data)},
    ]
    for text, error in invalid_replies:
        correction = f"That reply is invalid: {error}. Reply with only the JSON object."
        messages.append(
            {"role": "assistant", "content": _escape_control_tokens(text[:_MAX_QUOTED_REPLY_LENGTH]) or "-"}
        )
        messages.append({"role": "user", "content": _escape_control_tokens(correction)})
    body: dict[str, Any] = options.extra_body | {"model": options.model, "messages": messages}
    body[options.max_tokens_field] = options.max_reply_tokens
    if options.temperature is not None:
        body["temperature"] = float(options.temperature)
    if options.response_format != "text":
        body["response_format"] = {"type": options.response_format}
    if options.response_format == "json_schema":
        body["response_format"]["json_schema"] = {"name": "reply", "strict": True, "schema": request.schema}
    return body


def _escape_control_tokens(text: str) -> str:
    """Write the start of each control token as a JSON escape. Within JSON, the value is unchanged."""
    return _CONTROL_TOKEN_START.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def parse_reply[T](text: str, reply_type: type[T]) -> ChatReply[T]:
    """Decode `text`, which must be exactly one JSON value of `reply_type`, optionally in a Markdown code block."""
    text = match[1] if (match := _CODE_BLOCK.fullmatch(text.strip())) else text
    try:
        value = msgspec.json.decode(text, type=reply_type)
        json.loads(text, object_pairs_hook=_reject_repeated_keys)
    except (ValueError, RecursionError) as error:
        return ChatReply(None, str(error)[:200])
    return ChatReply(value)


def _reject_repeated_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
