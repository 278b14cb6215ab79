"""What only a real process shows: pipes, signals and imports."""

import os
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "attributor"]
LEAF = b"define void @f() {\n  ret void\n}\n"


@pytest.mark.parametrize("words", ["opt", "analyze -", "--help"])
def test_a_closed_pipe_ends_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, *words.split()], input=LEAF, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_output_that_takes_no_writes_is_one_error(tmp_path):
    (tmp_path / "out").touch()
    with (tmp_path / "out").open("rb") as read_only:
        done = subprocess.run(
            [*COMMAND, "opt"], input=LEAF, stdout=read_only, stderr=subprocess.PIPE
        )
    assert done.returncode == 1
    assert done.stderr.startswith(b"<stdout>: error: cannot write")
    assert done.stderr.count(b"\n") == 1


def test_an_interrupt_ends_quietly_and_keeps_the_old_output(tmp_path):
    source, output = tmp_path / "in.ll", tmp_path / "out.ll"
    os.mkfifo(source)
    output.write_text("old")
    process = subprocess.Popen(
        [*COMMAND, "opt", source, "-o", output],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job ignores it
    )
    with source.open("wb"):  # returns once the command has opened its input
        process.send_signal(signal.SIGINT)
    _, said = process.communicate(timeout=60)
    assert (process.returncode, said, output.read_text()) == (-signal.SIGINT, b"", "old")


@pytest.mark.parametrize(
    ("passes", "unused"),
    [
        ("verify", {"attributor.attributes", "attributor.engine"}),
        ("attributor", {"openmp_opt", "amdgpu", "attributor.attributes.aliasing.cells"}),
        (
            "openmp-opt-postlink -openmp-opt-disable-folding",
            {"attributor.passes.attributor", "amdgpu"},
        ),
        ("amdgpu-attributor,amdgpu-lower-module-lds", {"openmp_opt"}),
    ],
)
def test_opt_imports_only_what_it_uses(passes, unused):
    script = "import sys, attributor.cli; attributor.cli.main(); print(*sys.modules)"
    words = [sys.executable, "-c", script, "opt", *f"-passes={passes}".split(), "-disable-output"]
    loaded = set(subprocess.check_output(words, input=LEAF).decode().split())
    assert "attributor.ir" in loaded
    slow = {"rich", "networkx", "importlib.metadata", "pycxxfilt", "multiprocessing", "subprocess"}
    assert not loaded & {*slow, "attributor.report", "attributor.interpreter", *unused}


def test_names_that_the_terminal_cannot_encode_are_escaped():
    text = 'define void @"é"() {\n  ret void\n}\n'.encode()
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert b"\\xe9" in subprocess.check_output(
        [*COMMAND, "analyze", "-"], input=text, env=environment
    )


HOARDER = """
import resource
from attributor.passes import Pass

def hoard(module, context):
    global kept
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (8 << 20),) * 2)
    kept = None
    while True:
        kept = (kept, {}, bytes(40), bytes(200), bytes(600))

HOARD = Pass("hoard", hoard, summary="fill the memory with small objects")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("files", [["a.ll"], ["a.ll", "b.ll"]])
def test_memory_that_runs_out_among_small_objects_is_one_error(files, tmp_path):
    (tmp_path / "hoarder.py").write_text(HOARDER)
    for name in files:
        (tmp_path / name).write_bytes(LEAF)
    words = ["opt", "--load", "hoarder.py", "-passes=hoard", *files, "-o", "out/"]
    done = subprocess.run([*COMMAND, *words], cwd=tmp_path, capture_output=True, timeout=60)
    assert done.returncode == 1
    assert done.stderr.count(b"error: out of memory") == len(files)
    assert b"Traceback" not in done.stderr
