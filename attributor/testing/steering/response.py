"""What a rule did on one module, as plain data that can leave a worker process."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

from attributor import ir
from attributor.engine import describe_value

from ..checks.reference import Fact
from ..small.writer import SCAFFOLD

_ADDRESS = re.compile(r" at 0x\w+")


class Response(NamedTuple):
    """`hits` are those of the probes, and `facts` say by name what is claimed of `@f`'s values.

    A situation is a kind of position with the claims about it and about its operands. Only those
    with a claim are listed, and those that only make an operand are not. `work` is the number of
    lines times that of runs.
    """

    hits: frozenset[int] = frozenset()
    situations: frozenset[int] = frozenset()
    facts: Mapping[str, Hashable] = {}
    work: int = 0


def response_of(
    hits: Iterable[int], claims: Iterable[tuple[Fact, Any]], is_backward: bool
) -> Response:
    texts: dict[object, str] = {}
    for (attribute, position), value in claims:
        text = _ADDRESS.sub("", describe_value(attribute.lattice, value))
        texts[position] = f"{texts.get(position, '')} {attribute.name} {text}"
    situations: set[int] = set()
    for position, text in texts.items():
        if is_backward and isinstance(position, ir.Argument | ir.Instruction):
            users = (use.user for use in position.uses if _is_subject(use.user))
            situations.update(_situation(user, texts) for user in users)
        elif _is_subject(position):
            situations.add(_situation(position, texts))
        elif not isinstance(position, ir.Argument | ir.Instruction):
            situations.add(hash((type(position).__name__, text)))
    facts = {
        position.name: text
        for position, text in texts.items()
        if isinstance(position, ir.Argument | ir.Instruction) and position.function.name == "f"
    }
    return Response(frozenset(hits), frozenset(situations), facts)


def _is_subject(position: object) -> bool:
    return isinstance(position, ir.Instruction) and not position.name.startswith(SCAFFOLD)


def _situation(instruction: Any, texts: Mapping[object, str]) -> int:
    operands = [
        each.reference if isinstance(each, ir.Constant) else texts.get(each)
        for each in instruction.operands
    ]
    return hash((instruction.opcode, str(instruction.type), texts.get(instruction), *operands))
