"""Transfer the bytes at a URL, with retries. `cache/download.py` selects, verifies and caches the files."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import requests
from requests.adapters import DEFAULT_POOLSIZE, HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from wsibench.io.redaction import USER_INFO
from wsibench.version import VERSION

MAX_RETRIES = 7
"""The maximum number of retries after a retryable HTTP status, such as 429 or 503."""
MAX_NETWORK_RETRIES = 2
"""The maximum number of retries after a connection error. It is small, so that an offline download fails quickly."""
BACKOFF_SECONDS = 1.0
"""The first retry is immediate. The later ones wait 2, 4, 8, ... times as long as this."""
MAX_RETRY_DELAY_SECONDS = 600
TIMEOUT_SECONDS = (15, 60)
"""The connect timeout and the read timeout."""
BLOCK_SIZE = 2**16
RETRYABLE_STATUSES = (408, 429, 500, 502, 503, 504)

log = logging.getLogger("wsibench")


class TransferError(Exception):
    """A file could not be fetched. The message contains the cause."""


class Client:
    """A connection pool that threads may share. Closing it cancels their retry delays and transfers.

    `retry_options` replace the default arguments of urllib3's `Retry`.
    """

    def __init__(self, pool_size: int = DEFAULT_POOLSIZE, **retry_options: Any) -> None:
        self._closed = threading.Event()
        self._session = requests.Session()
        # Some hosts refuse the default User-Agent of a library.
        self._session.headers["User-Agent"] = f"wsibench/{VERSION}"
        retry_policy = _make_retry_policy(self.wait).new(**retry_options)
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=pool_size, max_retries=retry_policy))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._session.close()

    def wait(self, seconds: float) -> None:
        """Sleep for `seconds`. Raise CancelledError if the client is closed."""
        if self._closed.wait(seconds):
            raise CancelledError

    def save(self, url: str, target: Path, advance: Callable[[float], None]) -> None:
        """Write the content of `url`, which may be a local path, to `target`. Call `advance` with each block's size."""
        # urllib3 retries until the headers have arrived. An incomplete body is retried here.
        for _ in range(1 + MAX_NETWORK_RETRIES):
            with target.open("wb") as output:
                try:
                    for block in self._iter_blocks(url):
                        if self._closed.is_set():
                            raise CancelledError
                        output.write(block)
                        advance(len(block))
                    return
                except _IncompleteReadError:
                    advance(-output.tell())
        raise TransferError("the connection closed before the end of the file")

    def _iter_blocks(self, url: str) -> Iterator[bytes]:
        if not url.startswith(("http://", "https://")):
            yield from _iter_local_blocks(url)
            return
        # Credentials are passed separately, so that no error message of a library can contain them.
        auth = None
        if user_info := USER_INFO.search(url):
            user, _, password = user_info[1].partition(":")
            url, auth = url.replace(user_info[0], "", 1), (unquote(user), unquote(password))
        # Some hosts label a gzip file with `Content-Encoding: gzip`. Its checksum is that of the compressed bytes.
        is_gzip_file = urlsplit(url).path.endswith((".gz", ".tgz"))
        headers = {"Accept-Encoding": "identity"} if is_gzip_file else {}
        try:
            response = self._session.get(url, auth=auth, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
        except requests.RequestException as error:
            raise TransferError(f"the connection to the host failed ({find_root_cause(error)})") from None
        with response:
            if not response.ok:
                raise TransferError(_format_http_error(response.status_code, response.reason))
            try:
                yield from response.raw.stream(BLOCK_SIZE, decode_content=not is_gzip_file)
            except HTTPError:
                raise _IncompleteReadError from None


class _IncompleteReadError(Exception):
    """The connection ended before the response body was complete."""


def _make_retry_policy(wait: Callable[[float], None]) -> Retry:
    class LoggingRetry(Retry):
        """Logs each delay and lets Ctrl-C interrupt it. urllib3 decides when to retry and how long to wait."""

        # GitHub reports its rate limit as 403 with a Retry-After header.
        RETRY_AFTER_STATUS_CODES = Retry.RETRY_AFTER_STATUS_CODES | {403}

        def sleep(self, response: BaseHTTPResponse | None = None) -> None:
            seconds = self.get_backoff_time()
            if response is not None:
                with suppress(InvalidHeader):
                    seconds = self.get_retry_after(response) or seconds
                if seconds > MAX_RETRY_DELAY_SECONDS:
                    cause = _format_http_error(response.status, response.reason)
                    raise TransferError(f"{cause}. It requests a delay of {seconds / 60:.0f} minutes")
                if seconds >= 1:
                    log.info("the host returned HTTP %d; trying again in %.0f s", response.status, seconds)
            wait(seconds)

    return LoggingRetry(
        total=MAX_RETRIES,
        connect=MAX_NETWORK_RETRIES,
        read=MAX_NETWORK_RETRIES,
        other=MAX_NETWORK_RETRIES,
        status_forcelist=RETRYABLE_STATUSES,
        backoff_factor=BACKOFF_SECONDS,
        raise_on_status=False,
    )


def _format_http_error(status: int, reason: str | None) -> str:
    if status == 429:
        return "the host limits how many requests it takes, and your network has reached the limit (HTTP 429)"
    return f"the host returned HTTP {status} {reason or ''}".rstrip()


def find_root_cause(error: BaseException) -> BaseException:
    """Return the innermost cause of `error`, such as "Connection refused". The libraries wrap it several times."""
    while (cause := error.__cause__ or error.__context__) is not None:
        error = cause
    return error


def _iter_local_blocks(location: str) -> Iterator[bytes]:
    """Yield the content of a path or a `file:` URL."""
    try:
        path = Path.from_uri(location) if location.startswith("file:") else Path(location).expanduser()
        with path.open("rb") as stream:
            while block := stream.read(BLOCK_SIZE):
                yield block
    except OSError as error:
        raise TransferError(error.strerror) from None
    except ValueError as error:
        raise TransferError(str(error)) from None
