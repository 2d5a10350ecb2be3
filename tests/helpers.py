"""Constants and functions that tests of several packages use."""

import csv
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
COMMAND = [sys.executable, "-m", "wsibench"]


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_subprocess(*arguments, **options):
    completed = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=300, **options)
    return CommandResult(completed.returncode, completed.stdout, completed.stderr)


def write_file(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_plugin(body, name="mine", file="mine.py", fields="k: int = 2", cacheable=True):
    """Write a plugin file whose `induce` method has `body`, and return the override that loads it."""
    write_file(
        file,
        f"""
import os, signal, time
from dataclasses import dataclass
from pathlib import Path
import numpy as np
import wsibench

@dataclass
class Mine(wsibench.Inducer):
    {fields}
    {"cacheable = True" if cacheable else ""}

    def induce(self, word):
        n = len(word.contexts)
        {body}

@wsibench.hookimpl
def wsibench_register(registry):
    registry.inducer({name!r}, Mine)
""",
    )
    return f"plugins=[{file}]"


def read_csv_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
