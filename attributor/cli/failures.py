"""Telling the user of an exception, without a traceback where its place is enough."""

from __future__ import annotations

import linecache
import re

from attributor.cli.invocation import invocation
from attributor.cli.streams import UsageError, complain, write_stderr
from attributor.errors import AttributorError
from attributor.passes.plugins import cause_of, place_of

BAD_INPUT, BAD_USAGE = 1, 2


def report_failure(error: BaseException) -> int | None:
    """Say what went wrong, and give the exit status.

    A fault of our own needs a traceback, so for that nothing is said and the result is None.
    """
    notes = list(getattr(error, "__notes__", ()))
    if _is_out_of_memory(error):
        error.__traceback__ = None  # its frames hold what filled the memory
        complain("error", "out of memory")
    elif isinstance(error, AttributorError):
        complain("error", str(error))
        place = place_of(error, lambda file, _: invocation().files.has(file))
        if place and not re.match(r".*: error: ", str(error)):
            notes.append(f"{place}: note: raised from here{_quoted(place)}")
    elif place := place_of(error, _is_plugged_in) or _place_of_rule(notes):
        write_stderr(f"{place}: error: {cause_of(error)}{_quoted(place)}")
    else:
        return None
    for note in notes:
        complain("note", note)
    return BAD_USAGE if isinstance(error, UsageError) else BAD_INPUT


def _is_out_of_memory(error: BaseException) -> bool:
    """CPython 3.11 raises a SystemError if it cannot make room for a call's frame."""
    is_lost = isinstance(error, SystemError) and "without exception set" in str(error)
    return is_lost or isinstance(error, MemoryError)


def _is_plugged_in(file: str, module: str) -> bool:
    now = invocation()
    return now.files.has(file) or module.partition(".")[0] in now.registry.packages


def _place_of_rule(notes: list[str]) -> str | None:
    """Where the loaded rule that the notes name is. One that has returned is in no traceback."""
    from attributor.engine import Attribute

    for attribute, path in invocation().files.offered(Attribute):
        if any(f" of '{attribute.name}' at " in note for note in notes):
            rule = getattr(attribute.rule, "__wrapped__", attribute.rule)
            code = getattr(rule, "__code__", None)
            is_theirs = code and invocation().files.has(code.co_filename)
            return f"{code.co_filename}:{code.co_firstlineno}" if code and is_theirs else path
    return None


def _quoted(place: str) -> str:
    file, _, line = place.rpartition(":")
    linecache.checkcache(file)
    text = linecache.getline(file, int(line)).strip() if line.isdecimal() else ""
    return f"\n    {text}" if text else ""
