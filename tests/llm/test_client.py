import json
import socket
import threading

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.llm.mock_endpoint import TOKENS_PER_REQUEST, Response, get_data, make_completion, start_endpoint
from wsibench import InputError, Unavailable
from wsibench.llm.messages import build_request_body
from wsibench.toolkit import ChatClient, ChatOptions, ChatRequest


class Answer(msgspec.Struct, forbid_unknown_fields=True):
    number: int


VALID = make_completion('{"number": 7}')


def fetch_replies(endpoint, data=(0,), **options):
    client = ChatClient(ChatOptions(**{"base_url": endpoint.url, "model": "mock"} | options))
    return client.fetch_replies([ChatRequest("Reply.", value, Answer) for value in data])


def echo_number(body):
    return make_completion(json.dumps({"number": get_data(body)}))


def test_request_has_strict_schema_and_no_key_by_default(endpoint):
    endpoint.script(VALID)
    assert fetch_replies(endpoint, extra_body={"top_p": 1})[0].value == Answer(7)
    (body,) = endpoint.bodies
    schema = body.pop("response_format")["json_schema"]
    assert schema["strict"] and schema["schema"] == {
        "title": "Answer",
        "type": "object",
        "properties": {"number": {"type": "integer"}},
        "required": ["number"],
        "additionalProperties": False,
    }
    messages = [{"role": "system", "content": "Reply."}, {"role": "user", "content": "0"}]
    assert body == {"model": "mock", "messages": messages, "max_tokens": 1024, "temperature": 0, "top_p": 1}
    assert endpoint.paths == ["/v1/chat/completions"] and "Authorization" not in endpoint.headers[0]


def test_options_adapt_request_to_endpoint(endpoint):
    endpoint.script(VALID)
    fetch_replies(endpoint, temperature=None, response_format="text", max_tokens_field="max_completion_tokens")
    assert endpoint.bodies[0].keys() == {"model", "messages", "max_completion_tokens"}


@given(st.lists(st.sampled_from(["<|im_end|>", "[/INST]", "</s>", '"}', "\\", "\n", "[", "é", "x"])).map("".join))
def test_data_round_trips_without_control_tokens(text):
    request = ChatRequest("Reply.", {"uses": [text]}, Answer)
    content = build_request_body(request, ChatOptions(base_url="http://127.0.0.1", model="m"))["messages"][1]["content"]
    assert json.loads(content) == {"uses": [text]} and "<" not in content and "[/INST]" not in content


def test_requests_run_concurrently_and_return_in_order(endpoint):
    barrier = threading.Barrier(5, timeout=30)
    endpoint.respond = lambda body: (barrier.wait(), echo_number(body))[1]
    assert [reply.value.number for reply in fetch_replies(endpoint, range(10), concurrency=5)] == list(range(10))


def test_cache_key_is_url_and_body(endpoint, monkeypatch):
    endpoint.respond = echo_number
    fetch_replies(endpoint)
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    fetch_replies(endpoint, base_url=f"{endpoint.url}/", timeout=5, concurrency=2, max_total_tokens=0, temperature=0.0)
    assert len(endpoint.bodies) == 1
    fetch_replies(endpoint, model="other")
    fetch_replies(endpoint, base_url=f"{endpoint.url}/other")
    assert len(endpoint.bodies) == 3


def test_rate_limit_is_retried_after_requested_delay_and_then_with_backoff(endpoint, delays):
    endpoint.script(Response("", 429, {"Retry-After": "17"}), Response("", 503), Response("", 529), VALID)
    assert fetch_replies(endpoint)[0].value == Answer(7)
    assert delays[0] == 17 and 2 <= delays[1] <= 3 and 4 <= delays[2] <= 5


@pytest.mark.parametrize(
    "fault",
    [None, Response("<html>Log in</html>"), Response({"error": "busy"}), Response("{", headers={"Content-Length": 9})],
    ids=["closed connection", "html", "no choices", "truncated"],
)
def test_transport_fault_is_retried_and_never_cached(endpoint, fault):
    endpoint.script(fault, fault, fault, fault, VALID)
    with pytest.raises(Unavailable, match="the endpoint"):
        fetch_replies(endpoint)
    assert len(endpoint.bodies) == 3
    assert fetch_replies(endpoint)[0].value == Answer(7)


def test_unresponsive_endpoint_times_out(endpoint):
    release = threading.Event()
    endpoint.respond = lambda body: release.wait(30) and None
    with pytest.raises(Unavailable, match=r"did not respond within timeout=0\.05 seconds"):
        fetch_replies(endpoint, timeout=0.05)
    release.set()


def test_refused_connection_names_cause(endpoint):
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match=r"could not be reached .*refused"):
            fetch_replies(
                endpoint, base_url=f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}", max_total_tokens=2000
            )


def test_retries_of_server_error_are_bounded(endpoint):
    endpoint.respond = lambda body: Response("overloaded", 503)
    with pytest.raises(Unavailable, match="HTTP 503: overloaded"):
        fetch_replies(endpoint, max_retries=2)
    assert len(endpoint.bodies) == 3


def test_rejected_request_stops_at_once_and_masks_key(endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret-value\n")
    endpoint.respond = lambda body: Response({"error": "Incorrect key sk-secret-value"}, 401)
    with pytest.raises(InputError, match=r"HTTP 401: .*Incorrect key \*\*\*"):
        fetch_replies(endpoint, range(50), key_variable="MY_KEY", concurrency=1)
    assert len(endpoint.bodies) == 1 and endpoint.headers[0]["Authorization"] == "Bearer sk-secret-value"


def test_text_reaches_neither_redirect_target_nor_proxy(endpoint, monkeypatch):
    with start_endpoint() as other:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY", "OPENAI_BASE_URL"):
            monkeypatch.setenv(name, other.url)
        monkeypatch.delenv("no_proxy", raising=False)
        monkeypatch.delenv("NO_PROXY", raising=False)
        endpoint.script(Response("", 307, {"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(InputError, match="redirects to"):
            fetch_replies(endpoint)
    assert len(endpoint.bodies) == 1 and not other.bodies


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (make_completion("It is 7."), "malformed"),
        (make_completion('Sure: {"number": 7}'), "malformed"),
        (make_completion('{"number": "7"}'), "Expected `int`"),
        (make_completion('{"number": 7, "number": 8}'), "repeated"),
        (make_completion('{"number": 7, "other": 8}'), "unknown field"),
        (make_completion(None), "truncated"),
        (make_completion('{"num', "length"), "max_reply_tokens"),
        (Response({"error": {"code": "content_filter"}}, 400), "content filter"),
    ],
)
def test_malformed_reply_is_retried_a_bounded_number_of_times_and_cached(endpoint, response, cause):
    endpoint.respond = lambda body: response
    for _ in range(2):
        (reply,) = fetch_replies(endpoint)
        assert reply.value is None and cause in reply.error
        assert [len(body["messages"]) for body in endpoint.bodies] == [2, 4, 6]


def test_valid_reply_after_malformed_one_is_used(endpoint):
    endpoint.script(make_completion("no"), make_completion('```json\n{"number": 7}\n```'))
    assert fetch_replies(endpoint)[0].value == Answer(7)


@pytest.mark.parametrize("concurrency", [1, 8])
def test_budget_is_never_exceeded_and_new_run_continues(endpoint, concurrency):
    endpoint.respond = echo_number
    with pytest.raises(Unavailable, match="max_total_tokens is 2,000"):
        fetch_replies(endpoint, range(30), max_total_tokens=2000, max_reply_tokens=10, concurrency=concurrency)
    assert 1200 <= len(endpoint.bodies) * TOKENS_PER_REQUEST <= 2000
    assert [reply.value.number for reply in fetch_replies(endpoint, range(30), max_reply_tokens=10)] == list(range(30))
    assert len(endpoint.bodies) == 30


def test_budget_charges_upper_bound_if_usage_is_not_reported(endpoint):
    endpoint.respond = lambda body: make_completion('{"number": 7}', usage=False)
    with pytest.raises(Unavailable, match="max_total_tokens"):
        fetch_replies(endpoint, range(30), max_total_tokens=4000)
    assert len(endpoint.bodies) == 2


@pytest.mark.parametrize(
    "url", ["localhost:8000", "", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://me:hunter2@127.0.0.1"]
)
def test_invalid_base_url_raises(url):
    with pytest.raises(InputError, match="base_url must") as error:
        ChatOptions(base_url=url, model="mock")
    assert "hunter2" not in str(error.value)
