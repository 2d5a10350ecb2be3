"""A chat endpoint on loopback, whose faults a test can script."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DEFINITIONS = ["a financial institution", "the side of a river"]
TOKENS_PER_REQUEST = 100


@dataclass
class Response:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


def make_completion(content, finish_reason="stop", usage=True):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    counts = {"prompt_tokens": TOKENS_PER_REQUEST - 10, "completion_tokens": 10} if usage else None
    return Response({"choices": [choice], "usage": counts})


def get_data(body):
    return json.loads(body["messages"][1]["content"])


def is_labelling_request(body):
    return "senses" in get_data(body)


def answer_correctly(body):
    """Propose two senses, and choose the second for each context that mentions a river."""
    if not is_labelling_request(body):
        return make_completion(json.dumps({"definitions": DEFINITIONS}))
    uses = get_data(body)["uses"]
    return make_completion(
        json.dumps({key: 1 + ("river" in use["before"] + use["after"]) for key, use in uses.items()})
    )


class MockEndpoint(ThreadingHTTPServer):
    """`respond` maps a request body to a `Response`, or to None to close the connection."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond, self.bodies, self.headers, self.paths = answer_correctly, [], [], []

    def script(self, *responses):
        """Send `responses` first, and then answer correctly."""
        remaining = list(responses)
        self.respond = lambda body: remaining.pop(0) if remaining else answer_correctly(body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        if response := self.server.respond(body):
            content = (response.body if isinstance(response.body, str) else json.dumps(response.body)).encode()
            with suppress(ConnectionError):  # The client has timed out.
                self.send_response(response.status)
                for name, value in {"Content-Length": len(content), **response.headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def start_endpoint():
    with MockEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
