import pytest

from tests.llm.mock_endpoint import start_endpoint
from wsibench.io import transfer


@pytest.fixture
def endpoint(empty_cache, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with start_endpoint() as server:
        yield server


@pytest.fixture(autouse=True)
def delays(monkeypatch):
    """The delays that were requested. None of them takes any time."""
    requested, wait = [], transfer.Client.wait

    def record_delay(client, seconds):
        requested.extend([seconds] if seconds else [])
        wait(client, 0)

    monkeypatch.setattr(transfer.Client, "wait", record_delay)
    return requested
