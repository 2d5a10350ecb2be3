import gzip
import hashlib
import io
import socket
import tarfile
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PureWindowsPath

import pytest

from tests.helpers import write_file
from wsibench import InputError
from wsibench.cache import cache, download
from wsibench.io import transfer

BODY = b"some data\n" * 1000
SHA256 = hashlib.sha256(BODY).hexdigest()
REMOTE_DIRECTORY = "owner/repository/commit/deep/data/"


def make_remote_file(name):
    return download.RemoteFile(f"{download.HOST}{REMOTE_DIRECTORY}{name}", len(BODY), SHA256)


def list_file_names(directory):
    return sorted(path.name for path in directory.rglob("*") if path.is_file() and path.suffix != ".lock")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.requested_names.append(name)
        self.server.on_request()
        responses = self.server.responses.get(name, [BODY])
        response = responses.pop(0) if len(responses) > 1 else responses[0]
        status, headers, body = (200, {}, response) if isinstance(response, bytes) else response
        self.send_response(status)
        for header, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def make_error_response(status, retry_after=None):
    return status, {} if retry_after is None else {"Retry-After": retry_after}, b""


TRUNCATED_RESPONSE = 200, {"Content-Length": len(BODY)}, BODY[:100]


@pytest.fixture
def http_server(monkeypatch, empty_cache):
    """A loopback mock of the public host. `responses` maps a file name to its responses; the last one repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requested_names, server.responses, server.on_request = [], {}, lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(download, "HOST", server.url)
        monkeypatch.delenv("WSIBENCH_MIRROR", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def retry_delays(monkeypatch):
    """The delays before retries, which are recorded instead of slept."""
    delays, make_policy = [], transfer._make_retry_policy
    monkeypatch.setattr(transfer, "_make_retry_policy", lambda _: make_policy(delays.append))
    return delays


def test_fetch_called_twice_sends_one_request(http_server):
    assert [download.fetch("set", [make_remote_file("a")])[0].read_bytes() for _ in range(2)] == [BODY, BODY]
    assert http_server.requested_names == ["a"]


def test_content_encoding_is_decoded_except_for_gzip_file(http_server):
    compressed = gzip.compress(BODY)
    for name, expected in [("a.txt", BODY), ("a.txt.gz", compressed)]:
        http_server.responses[name] = [(200, {"Content-Encoding": "gzip"}, compressed)]
        assert (
            download.download_file(http_server.url + name, hashlib.sha256(expected).hexdigest()).read_bytes()
            == expected
        )


def test_file_url_of_mirror_is_percent_decoded(empty_cache, monkeypatch):
    write_file(f"my mirrör/{REMOTE_DIRECTORY}a", BODY)
    monkeypatch.setenv("WSIBENCH_MIRROR", Path("my mirrör").absolute().as_uri())
    assert download.fetch("set", [make_remote_file("a")])[0].read_bytes() == BODY
    monkeypatch.setenv("WSIBENCH_MIRROR", "file:relative")
    with pytest.raises(InputError, match="not absolute"):
        download.fetch("set", [make_remote_file("b")])


def test_fetch_many_files_runs_concurrently_and_preserves_order(http_server):
    # The server blocks each response until MAX_CONCURRENT_DOWNLOADS requests are pending.
    http_server.on_request = threading.Barrier(download.MAX_CONCURRENT_DOWNLOADS, timeout=20).wait
    names = [str(index) for index in range(3 * download.MAX_CONCURRENT_DOWNLOADS)]
    assert [path.name for path in download.fetch("set", list(map(make_remote_file, names)))] == names
    assert Counter(http_server.requested_names) == Counter(names)


@pytest.mark.parametrize(
    ("script", "delays"),
    [
        ([make_error_response(429, 37), make_error_response(503, 5)], [37, 5]),
        (
            [make_error_response(429), make_error_response(500), make_error_response(502), make_error_response(504)],
            [0, 2, 4, 8],
        ),
        ([make_error_response(429, "soon")] * 2, [0, 2]),
        ([make_error_response(403, 12)], [12]),
        ([TRUNCATED_RESPONSE], []),
    ],
)
def test_fetch_after_transient_error_retries_with_expected_delays(http_server, retry_delays, script, delays):
    http_server.responses["a"] = [*script, BODY]
    assert download.fetch("set", [make_remote_file("a")])[0].read_bytes() == BODY
    assert retry_delays == delays
    assert len(http_server.requested_names) == len(script) + 1


@pytest.mark.parametrize(
    ("response", "cause", "requests"),
    [
        (TRUNCATED_RESPONSE, "closed before the end", 3),
        (BODY.upper(), f"checksum is {hashlib.sha256(BODY.upper()).hexdigest()}", 1),
        (make_error_response(404), "HTTP 404 Not Found", 1),
        (make_error_response(403), "HTTP 403 Forbidden", 1),
        (make_error_response(429), "limits how many requests.*HTTP 429", 8),
        (make_error_response(429, 3600), "HTTP 429.*60 minutes", 1),
    ],
    ids=["truncated", "wrong", "absent", "forbidden", "limited", "limited for long"],
)
def test_fetch_on_failure_reports_cause_and_leaves_no_files(
    http_server, retry_delays, empty_cache, response, cause, requests
):
    http_server.responses["a"] = [response]
    with pytest.raises(InputError, match=rf"127\.0\.0\.1.*/a: .*{cause}.*save .* as .*WSIBENCH_MIRROR"):
        download.fetch("set", [make_remote_file("a")])
    assert len(http_server.requested_names) == requests
    assert list_file_names(empty_cache) == []


def test_fetch_on_failure_cancels_retries_of_other_files(http_server, empty_cache):
    http_server.on_request = threading.Barrier(2, timeout=20).wait
    http_server.responses.update(a=[make_error_response(429, 30)], b=[make_error_response(404)])
    with pytest.raises(InputError, match="404"):
        download.fetch("set", [make_remote_file("a"), make_remote_file("b")])
    assert sorted(http_server.requested_names) == ["a", "b"]
    assert list_file_names(empty_cache) == []


def test_fetch_after_failure_resumes_and_accepts_manually_saved_file(http_server, monkeypatch):
    monkeypatch.setattr(download, "MAX_CONCURRENT_DOWNLOADS", 1)
    http_server.responses["b"] = [make_error_response(404)]
    with pytest.raises(InputError) as exc_info:
        download.fetch("set", [make_remote_file("a"), make_remote_file("b")])
    write_file(str(exc_info.value).partition(" as ")[2].partition(", or set")[0], BODY)
    assert len(download.fetch("set", [make_remote_file("a"), make_remote_file("b")])) == 2
    assert http_server.requested_names == ["a", "b"]


def test_fetch_with_corrupt_cached_file_downloads_again(http_server):
    download.fetch("set", [make_remote_file("a")])[0].write_bytes(b"corrupt")
    assert download.fetch("set", [make_remote_file("a")])[0].read_bytes() == BODY


def test_fetch_on_refused_connection_retries_then_raises(http_server, retry_delays, monkeypatch):
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        monkeypatch.setenv("WSIBENCH_MIRROR", f"http://127.0.0.1:{non_listening_socket.getsockname()[1]}")
        with pytest.raises(InputError, match=r"connection to the host failed \(.*refused"):
            download.fetch("set", [make_remote_file("a")])
    assert retry_delays == [0, 2]


def test_fetch_from_mirror_directory_verifies_files(http_server, monkeypatch):
    write_file(f"mirror/{REMOTE_DIRECTORY}good", BODY)
    write_file(f"mirror/{REMOTE_DIRECTORY}wrong", BODY.upper())
    monkeypatch.setenv("WSIBENCH_MIRROR", "mirror")
    assert download.fetch("set", [make_remote_file("good")])[0].read_bytes() == BODY
    for name, cause in [("wrong", "checksum"), ("absent", "No such file")]:
        with pytest.raises(InputError, match=cause):
            download.fetch("set", [make_remote_file(name)])
    assert http_server.requested_names == []


def test_cache_paths_are_unique_and_within_windows_length_limit():
    directory = PureWindowsPath("C:/Users", "x" * 40, "AppData/Local/wsibench/wsibench/Cache/download", "0" * 32)
    for name in {line.split("\t")[0] for line in (download.DATA_DIRECTORY / "sources.tsv").read_text().splitlines()}:
        paths = [directory / f"{file.short_path}.part" for file in download.list_remote_files(name)]
        assert len(set(paths)) == len(paths)
        assert max(len(str(path)) for path in paths) < 260


def test_archive_url_matches_commit_of_remote_files():
    for line in (download.DATA_DIRECTORY / "archives.tsv").read_text().splitlines():
        name, url, _ = line.split("\t")
        (commit,) = {tuple(file.path.split("/")[:3]) for file in download.list_remote_files(name)}
        assert url.endswith("/{}/{}/archive/{}.tar.gz".format(*commit))


def build_tar_archive(**members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, body in members.items():
            member = tarfile.TarInfo(f"repository-commit/deep/data/{name}")
            member.size = len(body)
            archive.addfile(member, io.BytesIO(body))
    return buffer.getvalue()


@pytest.fixture
def archive_server(http_server, monkeypatch):
    """`http_server`, with an archive of the file set listed at three times the size of one file."""
    monkeypatch.setattr(
        download,
        "DATA_DIRECTORY",
        write_file("data/archives.tsv", f"set\t{http_server.url}all\t{3 * len(BODY)}\n").parent,
    )
    return http_server


@pytest.mark.parametrize(
    ("archive", "requested"),
    [
        (build_tar_archive(a=BODY, other=BODY, b=BODY), ["all"]),
        (build_tar_archive(a=BODY), ["all", "b"]),
        (build_tar_archive(a=BODY, b=BODY.upper()), ["all", "b"]),
        (build_tar_archive(a=BODY, b=BODY)[:60], ["a", "all", "b"]),
        (b"<html>", ["a", "all", "b"]),
        (make_error_response(404), ["a", "all", "b"]),
    ],
    ids=["whole", "lacks a file", "wrong file", "truncated", "no archive", "absent"],
)
def test_fetch_with_archive_requests_only_missing_or_corrupt_files(archive_server, empty_cache, archive, requested):
    archive_server.responses["all"] = [archive]
    assert [path.read_bytes() for path in download.fetch("set", [make_remote_file("a"), make_remote_file("b")])] == [
        BODY,
        BODY,
    ]
    assert sorted(archive_server.requested_names) == requested
    assert list_file_names(empty_cache) == ["a", "b"]


def test_fetch_with_small_subset_or_mirror_skips_archive(archive_server, monkeypatch):
    download.fetch("set", [make_remote_file("a")])
    monkeypatch.setenv("WSIBENCH_MIRROR", archive_server.url)
    download.fetch("set", [make_remote_file("b"), make_remote_file("c")])
    assert sorted(archive_server.requested_names) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("extension", "name"),
    [("uses.csv.gz?download=1", "uses.csv.gz"), ("my%20uses.csv", "my uses.csv"), ("..%2Fa:b", "_a_b"), ("", "file")],
)
def test_download_file_derives_name_from_url_and_ignores_checksum_case(http_server, empty_cache, extension, name):
    paths = [download.download_file(http_server.url + extension, checksum) for checksum in (SHA256, SHA256.upper())]
    assert paths == [cache.list_cache_entries()["download"][0] / name] * 2
    assert paths[0].read_bytes() == BODY
    assert len(http_server.requested_names) == 1


def test_download_file_with_wrong_checksum_raises(http_server):
    with pytest.raises(InputError, match="64 hexadecimal digits"):
        download.download_file(http_server.url + "a", "abc")
    with pytest.raises(InputError, match=f"checksum is {SHA256}"):
        download.download_file(http_server.url + "a", "0" * 64)
