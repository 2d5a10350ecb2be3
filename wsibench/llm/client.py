"""Get validated replies from a chat model, through the response cache."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import msgspec

from wsibench.cache.cache import RESPONSES_KIND, get_cached_text, set_cached_text
from wsibench.compute.parallel import concurrent_worker_count, show_progress
from wsibench.llm.messages import ChatReply, ChatRequest, build_request_body, parse_reply
from wsibench.llm.options import ChatOptions
from wsibench.llm.usage import current_usage
lazy from wsibench.llm.endpoint import Completion, Endpoint, count_request_bytes, get_completions_url

_BYTES_PER_TOKEN = 4
_INCOMPLETE_REPLY_CAUSES = {"length": "it reached max_reply_tokens", "content_filter": "a content filter blocked it"}


class ChatClient:
    """A client for an OpenAI-compatible chat endpoint. The harness records the tokens that it uses in a run.

    Every reply, valid or not, is cached by the URL and the body of its request, and by nothing else.

    Parameters
    ----------
    options : ChatOptions
        The endpoint, the model and the limits. An inducer that inherits from `ChatOptions` passes itself.
    """

    def __init__(self, options: ChatOptions) -> None:
        self._options = options
        self._usage = current_usage.get()  # A thread that a plugin starts does not inherit the context.

    def fetch_replies[T](self, requests: Sequence[ChatRequest[T]], title: str = "") -> list[ChatReply[T]]:
        """Send `requests` concurrently, and return their replies in order. `title` labels the progress bar.

        An invalid reply is returned to the model with its error, for at most `max_attempts` replies. If the endpoint
        fails or the budget is spent, the requests in progress are completed and cached, and an exception is raised.
        """
        worker_count = max(min(self._options.concurrency, len(requests)), 1)
        usage, context = current_usage.get() or self._usage, copy_context()
        context.run(concurrent_worker_count.set, worker_count * concurrent_worker_count.get())

        def fetch_completion(body: dict[str, Any]) -> Completion | None:
            set_cached_text(
                RESPONSES_KIND,
                self._get_key(body),
                lambda: msgspec.json.encode(endpoint.fetch_completion(body)).decode(),
            )
            completion = self._read_completion(body)
            if usage and completion:
                usage.counts.append(completion.token_count)
            return completion

        def get_reply(request: ChatRequest[T]) -> ChatReply[T] | None:
            try:
                reply = self._get_valid_reply(request, fetch_completion)
            except BaseException:
                endpoint.close()  # No further request is sent.
                raise
            advance(1)
            return reply

        with (
            show_progress(title, len(requests)) as advance,
            ThreadPoolExecutor(worker_count) as pool,
            Endpoint(self._options) as endpoint,
        ):
            futures = [pool.submit(context.copy().run, get_reply, request) for request in requests]
            for future in as_completed(futures):
                with suppress(CancelledError):  # Another request has failed, and its exception is the one to raise.
                    future.result()
        return [future.result() or ChatReply(None, "it was removed from the cache") for future in futures]

    def get_cached_reply[T](self, request: ChatRequest[T]) -> ChatReply[T] | None:
        """Return the reply to `request` if it needs no call to the endpoint, and otherwise None."""
        return self._get_valid_reply(request, self._read_completion)

    def estimate_prompt_tokens(self, request: ChatRequest[Any]) -> int:
        """Estimate the tokens of `request` from its size, without calling the endpoint."""
        return count_request_bytes(build_request_body(request, self._options)) // _BYTES_PER_TOKEN

    def _get_valid_reply[T](
        self, request: ChatRequest[T], get_completion: Callable[[dict[str, Any]], Completion | None]
    ) -> ChatReply[T] | None:
        """Return the first valid reply or the last invalid one, or None if `get_completion` returns None."""
        invalid_replies: list[tuple[str, str]] = []
        while True:
            if (completion := get_completion(build_request_body(request, self._options, invalid_replies))) is None:
                return None
            reply = parse_reply(completion.text, request.reply_type)
            if not reply.error:
                return reply
            # The parser's message is not sent, since a new version of the parser would change the cache key.
            cause = _INCOMPLETE_REPLY_CAUSES.get(completion.finish_reason or "")
            invalid_replies.append((completion.text, cause or "it does not have the requested format"))
            if len(invalid_replies) == self._options.max_attempts:
                return ChatReply(None, cause or reply.error)

    def _get_key(self, body: dict[str, Any]) -> object:
        return [get_completions_url(self._options.base_url), body]

    def _read_completion(self, body: dict[str, Any]) -> Completion | None:
        text = get_cached_text(RESPONSES_KIND, self._get_key(body))
        return None if text is None else msgspec.json.decode(text, type=Completion)
