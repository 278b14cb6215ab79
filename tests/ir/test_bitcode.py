import io
import shutil
import struct
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attributor.errors import AttributorError
from attributor.ir import parse_module, read_module, write_module
from attributor.ir.bitcode import producer

TEXT = "define void @f(ptr nocapture %p) {\n  ret void\n}\n"


def assembled(llvm, version):
    llvm.need(f"llvm-as-{version}", f"llvm-dis-{version}")
    return subprocess.check_output([f"llvm-as-{version}", "-o", "-"], input=TEXT.encode())


def wrapped(bitcode):
    return struct.pack("<5I", 0x0B17C0DE, 0, 20, len(bitcode), 7) + bitcode


def header(written_by):
    """The start of a bitcode file, with the producer in an unabbreviated record as rustc has it."""
    fields = [(1, 2), (13, 8), (5, 4), (0, 18), (0, 32), (3, 5)]
    for number in (1, len(written_by), *written_by.encode()):
        fields += [(number & 31 | 32, 6), (number >> 5, 6)]
    bits = 0
    for value, width in reversed(fields):
        bits = bits << width | value
    return b"BC\xc0\xde" + bits.to_bytes(128, "little")


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Empties PATH, and gives a way to put shell scripts on it."""
    directory = tmp_path / "bin"
    directory.mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'absent'}:{directory}")

    def install(name, script=None, version=None):
        script = script or (
            f'[ "$1" = --version ] && echo "Some LLVM version {version}.0.1" && exit\n'
            f"echo 'declare void @{name}()'"
        )
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)

    return install


@pytest.mark.parametrize("version", [16, 19, 22])
def test_the_version_that_wrote_the_file_reads_and_writes_it(llvm, tmp_path, version):
    module = read_module(io.BytesIO(assembled(llvm, version)))
    assert module.dialect.version == version
    assert (b"nocapture" in module.to_bytes()) == (version < 21)
    write_module(module, tmp_path / "out.bc")
    assert producer((tmp_path / "out.bc").read_bytes()).startswith(f"LLVM{version}.")
    assert "define void @f(" in llvm.run(f"llvm-dis-{version}", tmp_path / "out.bc", "-o", "-")


def test_wrapped_bitcode_under_any_name(llvm, tmp_path):
    path = tmp_path / "misnamed.ll"
    path.write_bytes(wrapped(assembled(llvm, 19)))
    module = read_module(path)
    assert module.dialect.version == 19
    assert b"define void @f(" in module.to_bytes()


@pytest.mark.parametrize("version", [16, 22])
@pytest.mark.parametrize("is_wrapped", [False, True])
def test_several_modules_are_refused_and_leave_no_file(
    llvm, tmp_path, monkeypatch, version, is_wrapped
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "one.bc").write_bytes(assembled(llvm, version))
    llvm.run(f"llvm-cat-{version}", "-b", *["one.bc"] * 3, "-o", "three.bc")
    llvm.run(f"llvm-modextract-{version}", "-n", 2, "three.bc", "-o", "one.bc")
    if is_wrapped:
        (tmp_path / "three.bc").write_bytes(wrapped((tmp_path / "three.bc").read_bytes()))
    with pytest.raises(AttributorError, match=r"^three.bc: error: .* holds 3 modules.*modextract"):
        read_module("three.bc")
    assert read_module("one.bc").function("f")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one.bc", "three.bc"]


def test_truncated_bitcode(llvm):
    with pytest.raises(AttributorError, match=r"^<stream>: error: llvm-dis-19 failed .*: \w"):
        read_module(io.BytesIO(assembled(llvm, 19)[:200]))


def test_a_plain_name_is_asked_for_its_version(llvm, tmp_path, monkeypatch):
    bitcode = assembled(llvm, 19)
    (tmp_path / "llvm-dis").symlink_to(shutil.which("llvm-dis-22"))
    monkeypatch.setenv("PATH", str(tmp_path))
    module = read_module(io.BytesIO(bitcode))
    assert module.dialect.version == 22
    assert b"captures(none)" in module.to_bytes()


@pytest.mark.parametrize(
    ("written_by", "tool", "dialect"),
    [
        ("LLVM17.0.6", "llvm-dis-17", 17),
        ("LLVM18.1.8", "llvm-dis", 19),
        ("LLVM19.1.7", "llvm-dis", 19),
        ("LLVM20.1.2-rust-1.88.0-stable", "llvm-dis20", 20),
        ("LLVM21.1.0", "llvm-dis-23", 22),
        ("LLVM14.0.6", "llvm-dis-17", 17),
        ("APPLE_1_1500.0.40.1_0", "llvm-dis-23", 22),
        ("", "llvm-dis-17", 17),
    ],
)
def test_choice_of_tool(install, written_by, tool, dialect):
    for name in ("llvm-dis-14", "llvm-dis-17", "llvm-dis20", "llvm-dis-23", "llvm-dis-18-old"):
        install(name)
    install("llvm-dis", version=19)
    module = read_module(io.BytesIO(header(written_by)))
    assert module.to_bytes() == f"declare void @{tool}()\n".encode()
    assert module.dialect.version == dialect


def test_a_stated_version_decides_the_dialect(install):
    install("llvm-dis-19")
    assert read_module(io.BytesIO(header("LLVM19.1.7")), llvm_version=20).dialect.version == 20


def test_writing_takes_the_nearest_newer_tool(install, tmp_path):
    for version in (16, 19, 22):
        install(f"llvm-as-{version}")
    write_module(parse_module(TEXT, "a.ll", llvm_version=17), tmp_path / "out.bc")
    assert "llvm-as-19" in (tmp_path / "out.bc").read_text()


def test_a_missing_tool_says_what_to_install(install, tmp_path):
    install("llvm-dis", version=14)
    with pytest.raises(AttributorError, match=r"llvm-dis 19 or newer.*only version 14.*llvm-19"):
        read_module(io.BytesIO(header("LLVM19.1.7")))
    with pytest.raises(AttributorError, match=r"out\.bc: error: .*llvm-as 22 or newer.* has none"):
        write_module(parse_module(TEXT, "a.ll", llvm_version=22), tmp_path / "out.bc")


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo half; echo 'no good' >&2; exit 3", "failed with status 3: no good"),
        ("echo half; kill -9 $$", "was killed by signal 9"),
        ("exit 0", "wrote nothing"),
    ],
)
def test_a_failing_tool_leaves_the_output_alone(install, tmp_path, script, words):
    install("llvm-as-22", script)
    path = tmp_path / "out.bc"
    path.write_bytes(b"old")
    with pytest.raises(AttributorError) as caught:
        write_module(parse_module(TEXT, "a.ll", llvm_version=22), path)
    assert str(caught.value) == f"{path}: error: llvm-as-22 {words}"
    assert path.read_bytes() == b"old"


def test_a_hanging_tool_is_stopped(install, monkeypatch):
    install("llvm-dis-19", "while :; do :; done")
    monkeypatch.setattr("attributor.ir.bitcode._PATIENCE_SECONDS", 0.05)
    with pytest.raises(AttributorError, match="llvm-dis-19 did not finish within"):
        read_module(io.BytesIO(header("LLVM19.1.7")))


def test_a_byte_order_mark_does_not_reach_the_assembler(llvm, tmp_path):
    llvm.need("llvm-as-22", "llvm-dis-22")
    write_module(parse_module(TEXT.encode("utf-8-sig")), tmp_path / "out.bc")
    assert not read_module(tmp_path / "out.bc").function("f").is_declaration


@given(st.integers(4, 40), st.binary(max_size=64))
def test_a_damaged_header_gives_a_printable_producer_or_none(kept, rest):
    assert producer(header("LLVM19.1.7")[:kept] + rest).isprintable()


def test_importing_the_package_does_not_load_what_only_bitcode_needs():
    program = (
        "import sys; before = set(sys.modules); from attributor.ir import read_module;"
        "print({'subprocess', 'shutil', 'tempfile'} & (set(sys.modules) - before))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
