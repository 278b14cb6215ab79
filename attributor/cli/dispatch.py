"""Choosing the command, and turning how it ends into an exit status."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from attributor._room import with_room
from attributor.cli import streams
from attributor.cli.costs import time_table, work_table
from attributor.cli.invocation import Invocation

# The command NAME is `main(words) -> int` in the module `commands.NAME`, imported only to run it.
COMMANDS = {
    "opt": "run passes on a module, with the flags of LLVM's opt",
    "cc": "run a compiler's command with our passes in it, as a launcher in any build",
    "link": "compile a project into one module with debug info",
    "analyze": "show the facts that hold, as a table or as JSON",
    "why": "explain why a fact holds or was lost",
    "what-if": "assume a fact and list what else would hold, or find the best one to assume",
    "calls": "show the call graph, with the targets of indirect calls",
    "slice": "show the source lines that a line depends on, or that depend on it",
    "find": "report tainted input, misuse of the heap, files and locks, with paths",
    "graph": "write the dependences between facts as DOT",
    "explore": "write a page on which to browse the facts, their reasons and the solve",
    "check": "look for a module on which an attribute, a pass or a tool is wrong",
    "run": "interpret a program or a function, and report undefined behaviour",
    "list": "list the passes, their flags and the attributes",
}

_SIGNALLED = 128  # a shell adds the number of a fatal signal to this
_INTERRUPTED, _READER_LEFT = _SIGNALLED + 2, _SIGNALLED + 13  # SIGINT and SIGPIPE

# A module is millions of long-lived objects, which frequent collections would only rescan. These
# are the objects that may pile up between two; fewer for the commands that make garbage for ever.
_UNCOLLECTED = 10_000_000
_UNCOLLECTED_BY_COMMAND = {"check": 2_000_000, "run": 2_000_000}


class _Terminated(KeyboardInterrupt):
    """A signal, by name and number. It unwinds as Ctrl-C does, so that nothing is left behind."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status.

    With no `arguments` the process is the command's: it takes `sys.argv`, handles signals and
    tunes the collector.
    """
    if arguments is not None:
        try:
            return _run(list(arguments))
        except KeyboardInterrupt:
            return _INTERRUPTED
    gc.set_threshold(_UNCOLLECTED_BY_COMMAND.get("".join(sys.argv[1:2]), _UNCOLLECTED))
    for name in ("SIGTERM", "SIGHUP", "SIGXCPU"):
        _unwind_on(name)
    try:
        return with_room(lambda: _run(sys.argv[1:]))
    except KeyboardInterrupt:
        # Python then dies of the signal. After a mere status 130 a shell's loop would go on.
        sys.excepthook = lambda *_: None
        raise KeyboardInterrupt from None
    finally:
        gc.freeze()  # or the interpreter would walk the whole module once more to exit
        _drop_unwritable_output()


def _unwind_on(name: str) -> None:
    def unwind(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if os.getpid() != owner:  # a worker, which has nothing to tidy
            os.kill(os.getpid(), number)
        raise _Terminated(name, number)

    owner, number = os.getpid(), getattr(signal, name, None)
    if number is not None and signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
        signal.signal(number, unwind)


def _run(words: list[str]) -> int:
    with Invocation() as now:
        try:
            status = _reporting_errors(words)
            _show_costs(now)
            return status
        except _Terminated as stop:
            name, number = stop.args
            streams.complain(
                "error", f"stopped by {name}; an output that was not finished is unchanged"
            )
            return _SIGNALLED + int(number)
        except BrokenPipeError:
            return _READER_LEFT
        finally:
            now.files.unload()


def _reporting_errors(words: list[str]) -> int:
    reserve = bytes(streams.RESERVE)
    try:
        return _dispatch(words)
    except streams.Finished:
        return 0
    except BrokenPipeError:
        raise
    except (Exception, SystemExit) as error:
        del reserve
        from attributor.cli.failures import report_failure

        streams.warn_of_plugins()  # a broken one may be why a name is unknown
        if (status := report_failure(error)) is None:
            raise
        return status


def _show_costs(now: Invocation) -> None:
    now.begin("")
    if now.times and (now.times_passes or now.keeps_statistics):
        tables = [time_table(now.times)] * now.times_passes
        streams.write_stderr("\n\n".join(tables + [work_table(now.work)] * now.keeps_statistics))


def _dispatch(words: list[str]) -> int:
    if not words:
        raise streams.UsageError(f"name a command\n\n{_overview().rstrip()}")
    name, *rest = words
    if name.startswith("-") and name.lstrip("-").partition("=")[0] == "load":
        raise streams.UsageError(
            "--load goes after the command, as in `attributor list --load FILE.py`"
        )
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("-h", "-help", "--help", "help"):
        streams.write_output(_overview())
        return 0
    if name in ("-version", "--version"):
        from importlib.metadata import version

        streams.write_output(f"attributor {version('attributor')}\n")
        return 0
    streams.require_known("command", name, COMMANDS)
    status: int = import_module(f"attributor.cli.commands.{name.replace('-', '_')}").main(rest)
    return status


def _overview() -> str:
    commands = "".join(f"  {name:9} {summary}\n" for name, summary in COMMANDS.items())
    return (
        f"usage: attributor COMMAND [ARGUMENTS]\n\n{commands}\n"
        "`attributor COMMAND --help` describes a command.\n"
    )


def _drop_unwritable_output() -> None:
    """Python flushes again as it exits, and would print the failure that was just dealt with."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
