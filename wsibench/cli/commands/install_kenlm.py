"""Build and install KenLM, which the inducer aiku needs. pip cannot do this alone."""

import argparse
import logging
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

from wsibench.errors import Unavailable

KENLM = "kenlm==0.3.0"
CYTHON = "cython>=3.3,<4"
IMPORT = ("-c", "from kenlm import Model")

log = logging.getLogger("wsibench")


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser("wsibench install-kenlm", description=__doc__).parse_args(arguments)
    if _kenlm_works():
        log.info("KenLM is already installed")
        return 0
    _check_tools()
    with tempfile.TemporaryDirectory(prefix="kenlm-") as folder:
        source = _download_source(Path(folder))
        _regenerate_binding(source, Path(folder))
        log.info("compiling KenLM, which takes a minute or two")
        _python("compile and install KenLM", "-m", "pip", "install", "--no-deps", source)
    _python("import KenLM after installing it", *IMPORT)
    log.info("KenLM is installed, so the inducer aiku can now run")
    return 0


def _kenlm_works() -> bool:
    return subprocess.run([sys.executable, *IMPORT], capture_output=True).returncode == 0


def _check_tools() -> None:
    """Name a missing tool at once, because the build would report it late and among many other lines."""
    if find_spec("pip") is None:
        raise Unavailable(
            f"installing KenLM needs pip, which this Python lacks. Run `{sys.executable} -m ensurepip` "
            "(with uv: `uv pip install pip`), and then this command again"
        )
    # Windows has no such setting: there, the build looks for Visual Studio itself.
    compiler = shlex.split(os.environ.get("CXX") or sysconfig.get_config_var("CXX") or "")
    if compiler and shutil.which(compiler[0]) is None:
        raise Unavailable(
            f"installing KenLM needs a C++ compiler, and {compiler[0]} was not found. Install one (Debian or Ubuntu: "
            "`apt install g++`; macOS: `xcode-select --install`), or name yours in the environment variable CXX"
        )
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise Unavailable(
            "installing KenLM needs Python's header files, which were not found. Install them (Debian or Ubuntu: "
            f"`apt install python{sysconfig.get_python_version()}-dev`), and then run this command again"
        )


def _download_source(folder: Path) -> Path:
    """Have pip fetch KenLM's source package, and return the folder that it unpacks to."""
    log.info("downloading the source of KenLM")
    options = ["--no-deps", "--no-binary", "kenlm", "--dest", str(folder)]
    _python("download KenLM", "-m", "pip", "download", *options, KENLM)
    (package,) = folder.glob("*.tar.gz")
    _python("unpack KenLM", "-m", "tarfile", "--extract", package, folder)
    return folder / package.name.removesuffix(".tar.gz")


def _regenerate_binding(source: Path, folder: Path) -> None:
    """Rewrite `kenlm.cpp`. The packaged one comes from an old Cython, and no longer compiles."""
    # Cython goes into the temporary folder, so that the user's environment gains only KenLM.
    tools = folder / "tools"
    _python("download Cython", "-m", "pip", "install", "--no-user", "--target", tools, CYTHON)
    _python("regenerate KenLM's binding", tools / "cython.py", "--cplus", "-3", source / "python" / "kenlm.pyx")


def _python(purpose: str, *arguments: str | Path) -> None:
    """Run this Python with the arguments. Its output is shown only if it fails."""
    done = subprocess.run(
        [sys.executable, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    )
    if done.returncode != 0:
        print(done.stdout, file=sys.stderr)
        raise Unavailable(f"could not {purpose}. The lines above give the cause")
