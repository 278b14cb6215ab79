import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest

from attributor.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(llvm, tmp_path, monkeypatch):
    """An empty working directory. Temporary files go to `tmp` beside it."""
    llvm.need("clang-22", "ld.lld-22")
    linker = llvm.run("llvm-config-22", "--bindir").strip()  # clang looks for a plain ld.lld
    path = [str(Path(sys.executable).parent), os.environ["PATH"], linker]
    monkeypatch.setenv("PATH", os.pathsep.join(path))
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):  # those of an outer make
        monkeypatch.delenv(name, raising=False)
    for name in ("work", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def write(folder):
    def write_files(files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    return write_files


@pytest.fixture
def attributor(capfd):
    """Run a command line in this process. With `status=None` any status will do."""

    def run(line, status=0):
        outcome = Outcome(main(shlex.split(line)), *capfd.readouterr())
        assert status in (None, outcome.status), outcome.err
        return outcome

    return run


@pytest.fixture
def shell():
    def run(line, status=0, stdin=""):
        done = subprocess.run(line, shell=True, input=stdin, capture_output=True, text=True)
        assert status in (None, done.returncode), done.stdout + done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run
