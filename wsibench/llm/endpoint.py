"""Send one request to a chat endpoint, within the token budget and with retries."""

import json
import os
from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
import requests
from urllib3.exceptions import MaxRetryError

from wsibench.errors import InputError, Unavailable, require
from wsibench.io import transfer
from wsibench.io.redaction import mask_credentials, register_secret
from wsibench.llm.options import ChatOptions

_CHAT_TEMPLATE_TOKENS = 256
"""An allowance for the tokens that a server adds around the messages."""
_OVERLOADED_STATUS = 529
_MAX_ERROR_LENGTH = 300


class Completion(msgspec.Struct):
    """The part of a response that is cached. Its fields are a storage format, since responses cost money."""

    text: str
    finish_reason: str | None = None
    token_count: int | None = None


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0


class _Response(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


class _TransientError(Exception):
    """The request may have been processed and billed, but no completion arrived."""


def get_completions_url(base_url: str) -> str:
    url = urlsplit(base_url)
    return url._replace(path=url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions").geturl()


def count_request_bytes(body: dict[str, Any]) -> int:
    """Return the size of `body` in UTF-8. That is an upper bound of its tokens, since each has at least one byte."""
    return len(json.dumps(body, ensure_ascii=False).encode(errors="surrogatepass"))


class Endpoint(transfer.Client):
    """The connections to the endpoint of `options`. Closing it cancels the requests that have not been sent."""

    def __init__(self, options: ChatOptions) -> None:
        super().__init__(
            options.concurrency,
            total=None,
            status=options.max_retries,
            status_forcelist=(*transfer.RETRYABLE_STATUSES, _OVERLOADED_STATUS),
            allowed_methods=None,
            backoff_jitter=transfer.BACKOFF_SECONDS,
            read=False,  # `fetch_completion` retries these, because each attempt counts towards the budget.
            other=0,
        )
        self._options, self._url = options, get_completions_url(options.base_url)
        # A proxy from the environment would see the text of a request that is not encrypted.
        self._session.trust_env = urlsplit(self._url).scheme == "https"
        self._key = os.environ.get(options.key_variable, "").strip()
        register_secret(self._key)
        require(
            self._key.isascii() and self._key.isprintable(),
            "the API key in the environment contains a line break or a character that is not ASCII",
        )

    def fetch_completion(self, body: dict[str, Any]) -> Completion:
        """Return the completion of `body`. Raise `Unavailable` if the endpoint fails, or `InputError` if it refuses."""
        options = self._options
        max_token_count = count_request_bytes(body) + _CHAT_TEMPLATE_TOKENS + options.max_reply_tokens
        for attempt in range(1 + transfer.MAX_NETWORK_RETRIES):
            self.wait(attempt * transfer.BACKOFF_SECONDS)
            options.budget.reserve(max_token_count, options.max_total_tokens)
            token_count = 0
            try:
                self.wait(0)  # It may have been closed while the reservation waited.
                completion = self._send_request(body)
                token_count = completion.token_count or max_token_count
                return completion
            except _TransientError as error:
                token_count, cause = max_token_count, str(error)
            finally:
                options.budget.release(max_token_count, token_count)
        raise Unavailable(self._format_failure(cause))

    def _send_request(self, body: dict[str, Any]) -> Completion:
        timeout = self._options.timeout
        try:
            # A redirect could send the text to a host that the user did not name.
            response = self._session.post(
                self._url, json=body, auth=self._add_authorization, timeout=timeout, allow_redirects=False
            )
        except requests.ReadTimeout:
            raise _TransientError(f"did not respond within timeout={timeout:g} seconds") from None
        except requests.RequestException as error:
            cause = f"could not be reached ({transfer.find_root_cause(error)})"
            if isinstance(error.__context__, MaxRetryError):  # No attempt to connect has succeeded.
                raise Unavailable(self._format_failure(cause)) from None
            raise _TransientError(cause) from None
        except transfer.TransferError as error:
            raise Unavailable(self._format_failure(f"failed: {error}")) from None
        text = " ".join(mask_credentials(response.content.decode(errors="replace")).split())[:_MAX_ERROR_LENGTH]
        if response.status_code == 400 and b'"content_filter"' in response.content:
            return Completion("", "content_filter")
        if response.status_code != 200:
            cause = f"returned HTTP {response.status_code}: {text or response.reason}"
            if response.is_redirect:
                cause = f"redirects to {response.headers['Location']}. If you trust that host, set base_url to it"
            elif response.status_code in (401, 403):
                cause += ". Check the API key in the environment variable that key_variable names"
            is_retryable = response.status_code >= 500 or response.status_code in transfer.RETRYABLE_STATUSES
            raise (Unavailable if is_retryable else InputError)(self._format_failure(cause))
        try:
            return _decode_completion(response.content)
        except ValueError:
            raise _TransientError(f"returned something that is not a chat completion: {text}") from None

    def _add_authorization(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _format_failure(self, cause: str) -> str:
        return mask_credentials(f"the endpoint {self._url} {cause}")


def _decode_completion(content: bytes) -> Completion:
    response = msgspec.json.decode(content, type=_Response)
    choice, usage = response.choices[0], response.usage or _Usage()
    token_count = max(usage.total_tokens, usage.prompt_tokens + usage.completion_tokens)
    return Completion(choice.message.content or "", choice.finish_reason, token_count or None)
