"""Nothing that is published or logged contains a hidden label, a local absolute path or a credential."""

import base64
import gzip
import http.server
import itertools
import shutil
import threading
import zipfile
from pathlib import Path

import pyarrow.parquet
import pytest

from tests.helpers import CASES, run_subprocess, write_file, write_plugin
from wsibench.io.redaction import make_paths_relative, mask_credentials

FIGURE_VIEWS = [["ranking"], ["options"], ["word", "--rows", "random,one_cluster"]]
PLUGIN_FIELDS = """k: int = 2
    api_key: str = ""
    url: str = ""
    scratch: str = ""

    def versions(self, language):
        return {"model": str(Path("model").absolute())}

    def resources(self):
        return [self.url, str(Path.cwd() / "model")]"""
PLUGIN_BODY = """word.note(f"called {self.url} with {self.api_key} from {Path.cwd()}")
        if self.k == 4:
            raise RuntimeError(f"{self.api_key} was rejected by {self.url}, see {Path('log').absolute()}")
        return np.arange(n) % self.k"""


def read_text(path):
    if path.suffix == ".parquet":
        return str(pyarrow.parquet.read_table(path).to_pylist())
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            return "".join(archive.read(name).decode() for name in archive.namelist())
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode(errors="replace")


def render_leaderboards(cli):
    """Return the published output in every format and view."""
    views = ["ranking", "paper", "options", "word", "pos", "overview"]
    commands = [
        ["--view", v, "--format", f] for v, f in itertools.product(views, ["table", "md", "latex", "csv", "json"])
    ]
    commands += [["--format", "html"], ["--format", "bib"]]
    results = [cli("leaderboard", "--publish", "--store", Path("results").absolute(), *c) for c in commands]
    results += [cli("compare", "random", "one_cluster", *flags) for flags in ([], ["--json"])]
    texts = [result.out + result.err for result in results]
    for view, suffix in itertools.product(FIGURE_VIEWS, ["svg", "pdf", "png"]):
        cli("leaderboard", "--output", f"figure.{suffix}", "--view", *view)
        texts.append(read_text(Path(f"figure.{suffix}")))
    return texts


@pytest.mark.slow
def test_published_output_has_no_hidden_label_path_or_credential(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write_file("My Project/model", "").parent)
    lines = [f"w{n % 3},the w{n % 3} {n} w{n % 3},hiddenlabel{n % 2}\n" for n in range(18)]
    lines += ["w0,a w0,-1\n", "w1,a w1,hiddenlabel0/-4 hiddenlabel1/1\n", "w2,a w2,hiddenlabel0.\n"]
    path = write_file("uses.csv", "word,context,sense\n" + "".join(lines)).absolute()
    write_plugin(PLUGIN_BODY, fields=PLUGIN_FIELDS)
    result = cli(
        *("-m", "inducer=mine", f"plugins=[{Path('mine.py').absolute()}]", "dataset=file", f"dataset.path={path}"),
        *("inducer.k=2,3,4", "inducer.api_key=sk-credential1", "inducer.url=http://me:credential2@127.0.0.1/v1"),
        f"inducer.scratch={tmp_path}/new/directory",
        status=1,
    )
    assert "uses.csv, line 21" in result.err  # stderr still reports the error location to the file's owner.
    published = [result.out, *render_leaderboards(cli)]
    published += [read_text(file) for file in Path("results").rglob("*") if file.is_file()]
    for forbidden in ("hiddenlabel", "sense -1", "credential", str(tmp_path), tmp_path.name):
        assert not [text for text in [*published, result.err] if forbidden in text], forbidden
    assert not [text for text in published if "uses.csv, line" in text]
    assert "1 instance was left out" in published[1]


@pytest.mark.slow
def test_error_from_worker_process_has_no_credential():
    plugin_override = write_plugin(PLUGIN_BODY, fields=PLUGIN_FIELDS)
    result = run_subprocess("inducer=mine", plugin_override, "inducer.k=4", "inducer.api_key=sk-credential1")
    assert "*** was rejected" in result.err and "credential" not in result.out + result.err


def test_saved_senses_omit_credential_and_accept_it_as_override(cli):
    body = "return wsibench.Senses([0] * n, label=lambda contexts: [len(self.api_key)] * len(contexts))"
    plugin_override = write_plugin(body, fields="api_key: str = ''")
    cli("senses", "bank.n", "inducer=mine", plugin_override, "inducer.api_key=sk-credential1", "--save=saved")
    assert "credential" not in Path("saved/senses.json").read_text()
    assert "Sense 0" in cli("tag", "saved", "dataset=demo", plugin_override, "inducer.api_key=sk-credential1").out


def test_format_2_store_is_published_without_hidden_label(cli):
    shutil.copytree(CASES / "format_2", ".", dirs_exist_ok=True)
    page = cli("leaderboard", "--format", "html", "--publish").out
    assert "1 instance was left out" in page
    assert not [text for text in ("secret", "sense -1", "uses.csv, line") if text in page]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["corpus", "dataset", "download"])
def test_senses_output_has_no_absolute_path(cli, tmp_path, monkeypatch, empty_cache, source):
    directory = empty_cache / "download" / ("0" * 32) if source == "download" else tmp_path / "data"
    for period in ("old", "new"):
        write_file(directory / period / "a.csv", f"word,context,text\nmill,the {period} mill,the {period} mill\n")
    monkeypatch.chdir(write_file("work/empty", "").parent)
    group = "corpus" if source == "corpus" else "dataset"
    outputs = [Path(f"uses.{suffix}") for suffix in ("csv", "tsv", "xlsx", "jsonl", "parquet", "html")]
    overrides = "inducer=one_cluster", f"{group}=file", f"{group}.path={directory}"
    cli("senses", "mill", *overrides, *(f"--output={path}" for path in outputs))
    if group == "dataset":
        cli(*overrides)
        cli("export", "one_cluster", *overrides[1:], "--output=export.csv")
        outputs.append(Path("export.csv"))
    for text in map(read_text, outputs):
        assert "old/a.csv" in text and str(tmp_path) not in text


@pytest.mark.slow
@pytest.mark.parametrize("password", ["hunter2", "hun/ter2", "hun@ter2", "hun#ter2"])
def test_download_error_has_no_mirror_password(cli, monkeypatch, empty_cache, password):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), UnauthorizedHandler) as server:
        server.authorizations = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("WSIBENCH_MIRROR", f"http://me:{password}@127.0.0.1:{server.server_port}/mirror")
        error = cli("inducer=random", "dataset=russe-wiki", status=2).err
        server.shutdown()
    assert "HTTP 401" in error and "hun" not in error and "ter2" not in error and str(empty_cache) not in error
    assert server.authorizations[0] == f"Basic {base64.b64encode(f'me:{password}'.encode()).decode()}"


class UnauthorizedHandler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.authorizations.append(self.headers["Authorization"])
        self.send_error(401)

    def log_message(self, *arguments):
        pass


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://token@host/a", "https://***@host/a"),
        ("http://host/a?page=2&api_key=abc&x=1", "http://host/a?page=2&api_key=***&x=1"),
        ("http://host:8000/repo@main/file", "http://host:8000/repo@main/file"),
    ],
)
def test_mask_credentials_changes_only_secret_parts(text, expected):
    assert mask_credentials(text) == expected


def test_make_paths_relative_keeps_relative_names():
    assert make_paths_relative(["../a.txt", str(Path("b/c.txt").absolute()), ""]) == ["../a.txt", "b/c.txt", ""]
