import io
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from attributor.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsysbinary, monkeypatch, tmp_path):
    """Run a command line in this process, in an empty directory."""
    monkeypatch.chdir(tmp_path)

    def run(line, stdin="", status=0):
        data = stdin if isinstance(stdin, bytes) else stdin.encode(errors="surrogateescape")
        stream = io.BytesIO(data)
        stream.name = "<stdin>"
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
        got = main(shlex.split(line))
        out, err = (part.decode(errors="surrogateescape") for part in capsysbinary.readouterr())
        assert got == status, err
        return Outcome(got, out, err)

    return run


@pytest.fixture
def demo(tmp_path):
    """The name of a copy of the demo module, with its source beside it."""
    for name in ("ledger.ll", "ledger.cpp"):
        original = Path(__file__).parents[2] / "examples" / "demo" / name
        (tmp_path / name).write_bytes(original.read_bytes())
    return "ledger.ll"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Make a one-module distribution with these entry points visible."""

    def make(name, code, entry_points):
        site = tmp_path / f"site-{name}"
        info = site / f"{name}-1.dist-info"
        info.mkdir(parents=True)
        (site / f"{name}.py").write_text(code)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(entry_points)
        monkeypatch.syspath_prepend(site)
        installed.append(name)

    installed = []
    yield make
    for name in installed:
        sys.modules.pop(name, None)
