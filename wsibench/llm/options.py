"""The options of a chat endpoint."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, cast
from urllib.parse import urlsplit

from wsibench.errors import InputError, check_minimum, require
from wsibench.inducers.supervision import Supervision
from wsibench.io.redaction import mask_credentials
from wsibench.llm.budget import TokenBudget


@dataclass(kw_only=True)
class ChatOptions:
    """The options of `ChatClient`. An inducer gets them, and the supervision `llm`, by inheriting from this class."""

    base_url: str
    """The URL of an OpenAI-compatible API, as in `http://localhost:8000/v1`. No other host receives any text."""
    model: str
    """The name of the model at that endpoint."""
    temperature: float | None = 0
    """The sampling temperature. If null, none is sent, as some reasoning models require."""
    max_reply_tokens: int = 1024
    """The maximum length of a reply, including any reasoning."""
    max_tokens_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """The request field that carries `max_reply_tokens`. Some endpoints accept only one of the two."""
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    """The kind of structured output to request. Replies are validated against the schema in every case."""
    extra_body: dict[str, Any] = field(default_factory=dict)
    """Further fields of each request, as in `+inducer.extra_body.reasoning_effort=low`."""
    max_attempts: int = 3
    """The maximum number of replies that are requested until one is valid."""
    key_variable: str = "OPENAI_API_KEY"
    """The environment variable that contains the API key. If it is not set, no key is sent."""
    concurrency: int = 8
    """The maximum number of simultaneous requests."""
    timeout: float = 120
    """The number of seconds to wait for a response."""
    max_retries: int = 7
    """The maximum number of retries after a retryable HTTP status, such as 429 or 503."""
    max_total_tokens: int | None = None
    """The token budget of one job. No request that could exceed it is sent. Cached replies are free."""
    budget: TokenBudget = field(default_factory=TokenBudget, init=False, repr=False, compare=False)
    """The tokens spent by all clients of this instance and of its shallow copies. It is not an option."""

    supervision = cast(Supervision | None, "llm")
    runtime_options: ClassVar[tuple[str, ...]] = (
        *("key_variable", "concurrency", "timeout", "max_retries", "max_total_tokens"),
    )
    # Saved senses may come from someone else, who must not choose where the user's text is sent.
    unsaved_options: ClassVar[tuple[str, ...]] = ("base_url",)

    def __post_init__(self) -> None:
        try:
            url = urlsplit(self.base_url)
            is_valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            example = "http://localhost:8000/v1"
            raise InputError(f"base_url must be a URL such as {example}, not {mask_credentials(self.base_url)!r}")
        require(
            mask_credentials(self.base_url) == self.base_url,
            "base_url must not contain credentials. Put the key in the environment variable that key_variable names",
        )
        require(self.model.strip(), "model must not be empty")
        require(self.timeout > 0, f"timeout must be above 0, not {self.timeout}")
        check_minimum(1, self, "max_reply_tokens", "max_attempts", "concurrency")
        check_minimum(0, self, "max_retries", "temperature", "max_total_tokens")
