"""Long work, signals and full disks, in real processes."""

import os
import pty
import resource
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "attributor", "opt", "--load", "slow.py"]
LEAF = "define void @f() {\n  ret void\n}\n"

# The pass says who runs it, and then works until it is stopped or the file `go` appears.
SLOW = """\
import os, time
from attributor.passes import Pass

def stall(module, context):
    if module.name != "quick.ll":
        os.write(1, b"%d\\n" % os.getpid())
        end = time.monotonic() + 60
        while not os.path.exists("go") and time.monotonic() < end:
            time.sleep(0.01)
    context.warn("finished")

STALL = Pass("stall", stall, summary="")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("slow.py").write_text(SLOW)
    Path("out").mkdir()
    for name in ("a.ll", "b.ll", "quick.ll"):
        Path(name).write_text(LEAF)
        Path("out", name).write_text("old")


def outputs():
    return {path.name: path.read_text() for path in Path("out").iterdir()}


def all_old(**changed):
    return {f"{name}.ll": changed.get(name, "old") for name in ("a", "b", "quick")}


@pytest.fixture
def start():
    def start(words, stderr=subprocess.PIPE, before=lambda: None, under=()):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores these
            signal.signal(signal.SIGHUP, signal.SIG_DFL)
            before()

        process = subprocess.Popen(
            [*under, *COMMAND, *words.split()],
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            env=os.environ | {"TERM": "xterm"},
            start_new_session=True,
            preexec_fn=prepare,
        )
        started.append(process)
        return process

    started = []
    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("stop", "status", "said"),
    [
        (signal.SIGINT, -signal.SIGINT, ""),
        (signal.SIGTERM, 143, "stopped by SIGTERM"),
        (signal.SIGHUP, 129, "stopped by SIGHUP"),
    ],
)
def test_a_signal_leaves_the_output(start, stop, status, said):
    process = start("-passes=stall a.ll -o out/a.ll")
    process.stdout.readline()
    process.send_signal(stop)
    _, err = process.communicate(timeout=30)
    assert (process.returncode, outputs()) == (status, all_old())
    assert said in err
    assert err.count("\n") == bool(said)


@pytest.mark.parametrize(
    ("send", "stop", "status"),
    [
        (os.killpg, signal.SIGINT, -signal.SIGINT),
        (os.kill, signal.SIGTERM, 143),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_a_signal_ends_every_worker_and_keeps_what_is_done(start, send, stop, status):
    process = start("-passes=stall -j2 a.ll quick.ll b.ll -o out")
    workers = {process.stdout.readline(), process.stdout.readline()}  # b.ll follows quick.ll
    assert len(workers) == 2
    send(process.pid, stop)
    _, err = process.communicate(timeout=30)  # a live worker would hold the pipes open
    assert (process.returncode, outputs()) == (status, all_old(quick=LEAF))
    if stop != signal.SIGKILL:
        assert err.startswith("quick.ll: warning: finished\nattributor: note: stopped with 1 of 3")


def test_ctrl_c_ends_a_shell_loop_too(start):
    loop = ["bash", "-c", 'for file in a.ll quick.ll; do "$@" $file -o out; done', "bash"]
    process = start("-passes=stall", under=loop)
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=30)[1], outputs()) == ("", all_old())


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_a_kill_in_the_middle_of_a_write_leaves_no_litter(start, stop):
    Path("slow.py").write_text(
        f"import os, signal\nos.fsync = lambda _: os.kill(os.getpid(), signal.{stop})"
    )
    process = start("a.ll -o out/a.ll")
    process.communicate(timeout=30)
    assert (process.returncode in (143, -9), outputs()) == (True, all_old())


def test_a_file_system_without_nameless_files(cli, monkeypatch):
    monkeypatch.setattr("attributor._output._NAMELESS", os.O_DIRECTORY)
    cli("opt a.ll -o out/a.ll")
    assert outputs() == all_old(a=LEAF)


@pytest.mark.parametrize(
    ("words", "expected"), [("a.ll", all_old()), ("a.ll b.ll", all_old(b=LEAF))]
)
def test_a_full_disk_loses_nothing(start, words, expected):
    Path("a.ll").write_text(LEAF + "; padding\n" * 20_000)
    process = start(
        f"{words} -o out", before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)
    )
    _, err = process.communicate(timeout=30)
    assert (process.returncode, outputs()) == (1, expected)
    assert err.startswith("out/a.ll: error: cannot write: file too large\n")
    assert "unchanged" in err


def test_a_full_device(cli):
    err = cli("opt a.ll -o /dev/full", status=1).err
    assert err == "/dev/full: error: cannot write: no space left on device\n"


def test_a_full_log_does_not_cost_the_output(start):
    with open("/dev/full", "w") as full:
        process = start("-passes=stall quick.ll -o out", stderr=full)
    assert (process.wait(timeout=30), outputs()) == (0, all_old(quick=LEAF))


def read_until(terminal, text=None):
    """Up to `text`, or else to the end."""
    seen = b""
    while text is None or text not in seen:
        assert select.select([terminal], [], [], 30)[0], seen
        try:
            seen += os.read(terminal, 4096)
        except OSError:  # the other side has closed
            assert text is None, seen
            break
    return seen


def left_on_screen(written):
    return [line.rpartition(b"\r\x1b[K")[2] for line in written.split(b"\r\n")]


def test_long_work_shows_progress_on_a_terminal_and_only_there(start, demo):
    piped = start("-passes=stall a.ll -o out")
    piped.stdout.readline()
    cases = {
        f"-passes=attributor,stall {demo}": b" rule runs: ledger.ll",
        "-passes=stall quick.ll b.ll": b"1 of 2 files done, waiting for b.ll",
        "-passes=stall quick.ll": b"",
    }
    terminals = {}
    for words in cases:
        terminals[words], device = pty.openpty()
        start(f"{words} -o out", stderr=device)
        os.close(device)
    shown = {words: read_until(terminals[words], text) for words, text in cases.items()}
    Path("go").touch()
    for words, terminal in terminals.items():
        everything = shown[words] + read_until(terminal)
        os.close(terminal)
        assert b"[0 s]" not in everything
        assert b"[1 s]" not in everything
        assert left_on_screen(everything) in (
            [b"attributor: warning: finished", b""],
            [b"quick.ll: warning: finished", b"b.ll: warning: finished", b""],
        )
    assert piped.communicate(timeout=30)[1] == "attributor: warning: finished\n"
