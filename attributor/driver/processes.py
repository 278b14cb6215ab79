"""Running the tools of a compiler."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

from attributor._output import failing_to
from attributor.errors import AttributorError
from attributor.ir.bitcode import nearest_tool

_LONGEST_COMMAND = 100_000  # characters; beyond it the words go in a response file


class Outcome(NamedTuple):
    """How a tool ended. The status is negative if a signal killed it."""

    status: int
    said: bytes = b""  # its standard error, unless that went straight to ours

    @property
    def text(self) -> str:
        return os.fsdecode(self.said).rstrip()


def run(words: Sequence[str], *, capture: bool = False, **options: Any) -> Outcome:
    """Run a tool to its end, with the options of `Popen`. An interrupt ends it before it spreads.

    The tool inherits our descriptors, among which may be make's job server.
    """
    if capture:
        options["stderr"] = subprocess.PIPE
    with ExitStack() as stack, failing_to("run", words[0]):
        if sum(map(len, words)) > _LONGEST_COMMAND and "-###" not in words:
            listed = stack.enter_context(tempfile.NamedTemporaryFile(prefix="attributor-"))
            kept = 3 if words[1] == "-flavor" else 2 if words[1] in ("-cc1", "-fc1") else 1
            listed.write(os.fsencode("\n".join(map(quoted, words[kept:]))))
            listed.flush()
            words = [*words[:kept], f"@{listed.name}"]
        tool = stack.enter_context(subprocess.Popen(words, close_fds=False, **options))
        try:
            _, said = tool.communicate()
        except BaseException:
            tool.terminate()  # unlike SIGKILL, this lets it remove what it has half written
            tool.wait()
            raise
    return Outcome(tool.returncode, said or b"")


def output_of(words: Sequence[str], *, check: bool = True) -> str:
    """What a tool prints. With `check`, its failure is an error."""
    with failing_to("run", words[0]):
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)
    if check and done.returncode:
        raise AttributorError(f"{words[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout)


def quoted(word: str) -> str:
    """The word as a response file spells it."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'


def relay(said: bytes) -> None:
    """Pass on a tool's diagnostics byte for byte."""
    if said and sys.stderr is not None:
        sys.stderr.flush()
        sys.stderr.buffer.write(said)
        sys.stderr.buffer.flush()


def llvm_tool(name: str, version: int) -> str:
    """The path of a tool of that LLVM, or of the nearest newer one."""
    if found := nearest_tool(name, version):
        return found[0]
    raise AttributorError(
        f"this needs {name} {version} or newer; install LLVM {version} (on Debian or Ubuntu,"
        f" the package llvm-{version})"
    )
