import errno
import io
import os
import stat
import subprocess
import sys

import pytest

from attributor._output import write_atomically
from attributor.errors import AttributorError
from attributor.ir import IRError, read_module, write_module

TEXT = b"; caf\xe9\r\ndefine void @f()   {\r\n  ret void\r\n}"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def failure(action, *arguments):
    with pytest.raises(AttributorError) as caught:
        action(*arguments)
    return str(caught.value)


@pytest.mark.parametrize("source", [str, lambda path: path, lambda _: io.BytesIO(TEXT)])
def test_text_comes_back_byte_for_byte(tmp_path, source):
    path = tmp_path / "é.ll"
    path.write_bytes(TEXT)
    write_module(read_module(source(path)), tmp_path / "out.ll")
    assert (tmp_path / "out.ll").read_bytes() == TEXT


def test_reprint_and_version_are_passed_on(tmp_path):
    module = read_module(io.BytesIO(TEXT), llvm_version=17)
    write_module(module, tmp_path / "out.ll", reprint=True)
    assert module.dialect.version == 17
    assert b"define void @f() {" in (tmp_path / "out.ll").read_bytes()


def test_errors_name_the_file_behind_a_stream(tmp_path):
    path = tmp_path / "bad.ll"
    path.write_text("\nnonsense\n")
    with path.open("rb") as stream, pytest.raises(IRError) as caught:
        read_module(stream)
    assert str(caught.value).startswith(f"{path}:2:1: error: ")


def test_unreadable_input(tmp_path):
    missing = tmp_path / "a.ll"
    assert (
        failure(read_module, missing) == f"{missing}: error: cannot read: no such file or directory"
    )
    assert failure(read_module, tmp_path) == f"{tmp_path}: error: cannot read: is a directory"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing/out.ll", "no such file or directory"),
        ("missing/", "no such file or directory"),
        (".", "is a directory"),
    ],
)
def test_unwritable_output(tmp_path, name, cause):
    path = f"{tmp_path}/{name}"
    assert failure(write_atomically, path, b"new") == f"{path}: error: cannot write: {cause}"
    assert os.listdir(tmp_path) == []


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    path.chmod(0o444)
    if os.geteuid() == 0:  # root may write anything
        monkeypatch.setattr(os, "access", lambda *_: False)
    assert failure(write_atomically, path, b"new").endswith("cannot write: permission denied")
    assert path.read_bytes() == b"old"


def test_a_new_file_honours_the_umask_and_an_old_one_keeps_its_mode(tmp_path):
    path = tmp_path / "out"
    previous = os.umask(0o027)
    try:
        write_atomically(path, b"first")
        assert mode_of(path) == 0o640
        path.chmod(0o775)
        write_atomically(path, b"2nd")
    finally:
        os.umask(previous)
    assert (mode_of(path), path.read_bytes(), os.listdir(tmp_path)) == (0o775, b"2nd", ["out"])


def test_a_link_is_followed_even_if_it_dangles(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    for contents in (b"first", b"2nd"):
        write_atomically(link, contents)
        assert link.is_symlink()
        assert (tmp_path / "target").read_bytes() == contents


def test_a_pipe_is_written_and_not_replaced(tmp_path):
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(path, b"through")
        assert reader.read() == b"through"
    assert path.is_fifo()


def test_redirected_standard_output_is_not_replaced(tmp_path):
    program = "from attributor._output import *; write_atomically('/dev/stdout', b'two')"
    path = tmp_path / "log"
    path.write_bytes(b"one ")
    with path.open("ab") as log:
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert path.read_bytes() == b"one two"


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize(
    ("accident", "expected", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), AttributorError, "write: no space left"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_an_accident_leaves_only_the_old_file(
    tmp_path, monkeypatch, step, accident, expected, words
):
    def fail(*_):
        raise accident

    path = tmp_path / "out"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(expected, match=words):
        write_atomically(path, b"new")
    assert (path.read_bytes(), os.listdir(tmp_path)) == (b"old", ["out"])
