"""Choosing the command, and turning how it ends into an exit status."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from attributor._nearest import did_you_mean
from attributor.cli._streams import UsageError, complain, write_text
from attributor.errors import AttributorError

# The command NAME is `main(words) -> int` in the module `_NAME`, imported only to run it.
COMMANDS = {
    "opt": "run passes on a module, with the flags of LLVM's opt",
    "analyze": "show the facts that hold, as a table or as JSON",
    "why": "explain why a fact holds or was lost",
    "graph": "write the dependences between facts as DOT",
    "check": "look for a module on which an attribute, a pass or a tool is wrong",
    "run": "interpret a program or a function, and report undefined behaviour",
    "list": "list the passes, their flags and the attributes",
}

_BAD_INPUT, _BAD_USAGE = 1, 2
_INTERRUPTED, _READER_LEFT = 130, 141  # what a shell reports for SIGINT and SIGPIPE

# A module is millions of long-lived objects, which frequent collections would only rescan.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 2_000_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    if arguments is None:
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    try:
        return _reporting_errors(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _READER_LEFT
    finally:
        if arguments is None:
            gc.freeze()  # or the interpreter would walk the whole module once more to exit
            _drop_unwritable_output()


def _reporting_errors(words: list[str]) -> int:
    try:
        return _dispatch(words)
    except UsageError as error:
        complain("error", str(error))
        return _BAD_USAGE
    except AttributorError as error:
        complain("error", str(error))
        for note in getattr(error, "__notes__", ()):
            complain("note", note)
        return _BAD_INPUT
    except SystemExit as done:  # argparse, after --help
        if isinstance(done.code, int):
            return done.code
        raise


def _dispatch(words: list[str]) -> int:
    if not words:
        raise UsageError(f"name a command\n\n{_overview().rstrip()}")
    name, *rest = words
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("-h", "-help", "--help", "help"):
        write_text(_overview())
        return 0
    if name in ("-version", "--version"):
        from importlib.metadata import version

        write_text(f"attributor {version('attributor')}\n")
        return 0
    if name not in COMMANDS:
        hint = did_you_mean(name, COMMANDS, f"the commands are {', '.join(COMMANDS)}")
        raise UsageError(f"there is no command named '{name}'{hint}")
    status: int = import_module(f"attributor.cli._{name}").main(rest)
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
