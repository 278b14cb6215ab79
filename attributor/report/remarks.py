"""Remarks as LLVM writes them: a line for a person, YAML for opt-viewer and llvm-remarkutil."""

from __future__ import annotations

import re
from collections.abc import Iterable

from attributor._printable import printable
from attributor.rewrites import Remark

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")
_NOT_STRINGS = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


def remark_line(remark: Remark) -> str:
    at = remark.location
    place = f"{at.file}:{at.line}:{at.column}" if at else "<unknown>:0:0"
    return printable(f"remark: {place}: {remark.message}")


def remarks_yaml(remarks: Iterable[Remark]) -> str:
    return "".join(map(_document, remarks))


def _document(remark: Remark) -> str:
    lines = [
        f"--- !{remark.kind.capitalize()}",
        f"Pass:            {_scalar(remark.pass_name)}",
        f"Name:            {_scalar(remark.name)}",
    ]
    if at := remark.location:
        place = f"File: {_scalar(at.file)}, Line: {at.line}, Column: {at.column}"
        lines.append(f"DebugLoc:        {{ {place} }}")
    lines += [
        f"Function:        {_scalar(remark.function)}",
        "Args:",
        f"  - String:          {_scalar(remark.message)}",
        "...\n",
    ]
    return "\n".join(lines)


def _scalar(text: str) -> str:
    # LLVM's reader strips single quotes and decodes nothing, so double quotes are of no use.
    if _PLAIN.fullmatch(text) and text.lower() not in _NOT_STRINGS:
        return text
    return "'" + printable(text).replace("'", "''") + "'"
