"""Downloads from a mock of the Hugging Face hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import wsibench
from wsibench import InputError, Language
from wsibench.neural import checkpoint

COMMIT = "c" * 40
REQUIRED_FILES = [
    "config.json",
    "modules.json",
    "tokenizer.json",
    "1_Pooling/config.json",
    "2_Dense/pytorch_model.bin",
    "model.safetensors",
]
OTHER_FILES = ["README.md", "pytorch_model.bin", "tf_model.h5", "onnx/config.json", "checkpoint-500/model.safetensors"]


class HubHandler(BaseHTTPRequestHandler):
    """The content of each file is its name. `server.faults` lists the statuses that precede a file's success."""

    def do_GET(self):
        name = self.path.partition("/resolve/")[2].partition("/")[2]
        listing = [
            {"type": "file", "path": file, "size": len(file), "oid": "0"} for file in REQUIRED_FILES + OTHER_FILES
        ]
        content, faults = (
            (name or json.dumps(listing)).encode(),
            self.server.faults.get(name),
        )
        self.send_response(faults.pop(0) if faults else 200 if name or "/tree/" in self.path else 404)
        headers = {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(content).hexdigest(), "Content-Length": len(content)}
        for header, value in headers.items():
            self.send_header(header, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(transformers, monkeypatch, tmp_path):
    import huggingface_hub

    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.faults, url = {}, f"http://127.0.0.1:{server.server_port}"
        constants = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_ETAG_TIMEOUT": 1_500_000_000,  # This value overflows in `select`.
        }
        for name, value in constants.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr(huggingface_hub, "list_repo_files", huggingface_hub.HfApi(url).list_repo_files)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
    checkpoint._resolve_hub_checkpoint.cache_clear()


def download_model():
    checkpoint._resolve_hub_checkpoint.cache_clear()
    directory = checkpoint.find_checkpoint("some/model").download()
    return {path.read_text() for path in directory.rglob("*") if path.is_file()}


def test_download_fetches_only_required_files_despite_transient_errors(hub):
    hub.faults |= {"config.json": [503], "model.safetensors": [502] * 8, "tokenizer.json": [429]}
    assert download_model() == set(REQUIRED_FILES) and not any(hub.faults.values())


@pytest.mark.parametrize("status", [503, 403])
def test_failed_download_names_file_and_status(hub, status):
    hub.faults["model.safetensors"] = [status] * 100
    with pytest.raises(InputError, match=rf"cannot download model\.safetensors .*\(HTTP {status}\)"):
        download_model()
    assert (len(hub.faults["model.safetensors"]) == 99) == (status == 403)


def test_cached_model_is_used_without_hub_only_if_it_has_weights(hub):
    checkpoint.find_checkpoint("some/model")
    hub.faults["config.json"] = [503] * 3
    with pytest.raises(InputError, match=r"could not be fetched .*\(HTTP 503\)"):
        download_model()
    download_model()
    hub.faults["config.json"] = [503] * 3
    assert download_model() == set(REQUIRED_FILES)


def get_pooling_without_hub(hub, **options):
    checkpoint._resolve_hub_checkpoint.cache_clear()
    hub.faults["config.json"] = [503] * 3
    return wsibench.load_inducer("embedding", model="some/model", **options).versions(Language("en"))["pooling"]


def test_partially_cached_sentence_model_is_not_used_as_plain_encoder(hub):
    import huggingface_hub

    huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT = 10
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        huggingface_hub.hf_hub_download("some/model", file)
    with pytest.raises(InputError, match="do not show whether it is a sentence-transformers model"):
        get_pooling_without_hub(hub)
    assert get_pooling_without_hub(hub, layer=-1) == "target"
    hub.faults.clear()
    checkpoint._resolve_hub_checkpoint.cache_clear()
    checkpoint.find_checkpoint("some/model")
    assert get_pooling_without_hub(hub) == "modules"
