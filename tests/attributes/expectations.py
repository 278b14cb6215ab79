"""IR files in which comments that start with `;;` say what is expected of the next function.

A comment holds one or more claims, with ` | ` between them.
"""

import re
from pathlib import Path
from typing import NamedTuple

from attributor.attributes import CallArgument, Result
from attributor.ir import Call


class Claim(NamedTuple):
    path: Path
    function: str
    text: str

    def __str__(self):
        return f"{self.path.stem}-{self.function}-{self.text}"


def claims_in(paths):
    for path in paths:
        waiting = []
        for line in path.read_text().splitlines():
            if line.startswith(";; "):
                waiting += line[3:].split(" | ")
            elif header := re.match(r"(?:define|declare) [^@]*@([\w.]+)\(", line):
                yield from (Claim(path, header[1], text) for text in waiting)
                waiting = []
        assert not waiting, f"{path} ends in claims about no function"


def position_in(function, name=""):
    """The function, or its `result`, `%value`, first `call` or `call.N` operand; or a `@global`."""
    if not name:
        return function
    if name == "result":
        return Result(function)
    if name.startswith("@"):
        return function.module.symbol(name[1:])
    if name.startswith("call"):
        call = next(each for each in function.instructions() if isinstance(each, Call))
        return call if name == "call" else CallArgument(call, int(name.removeprefix("call.")))
    values = (*function.arguments, *function.instructions())
    return next(each for each in values if each.name == name[1:])
