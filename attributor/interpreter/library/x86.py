"""What portable programs use of x86: `cpuid`, inline assembly that does nothing, and SSE masks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from attributor import ir

from ..errors import Unsupported
from ..operations.integers import Operation
from ..values import POISON, Value
from .prototypes import Library

if TYPE_CHECKING:
    from ..machine.api import Machine

_NO_EFFECT = re.compile(r"(\s|;|#.*|\.(p2|b)?align [\d, ]+|nop|pause)*")

X86 = Library("llvm.x86.")


def assembly(machine: Machine, call: ir.Call) -> Operation:
    """The function of its operands that a call of inline assembly computes."""
    code = call.callee
    assert isinstance(code, ir.InlineAsm)
    if machine.module.triple.startswith(("x86_64", "i386", "i686")) and not call.is_terminator:
        if code.text == "cpuid":
            return _identify_processor(machine, call.type)
        if _NO_EFFECT.fullmatch(code.text):
            return _pass_through(machine, call, code.constraints.split(","))
    raise Unsupported("inline assembly")


def _packed(values: list[Value]) -> Value:
    return tuple(values) if len(values) > 1 else next(iter(values), None)


def _identify_processor(machine: Machine, type: ir.Type) -> Operation:
    """The answer of a processor that has no extension, so that programs take their plain paths."""

    def identify(*operands: Value) -> Value:
        machine.note_choice("cpuid")
        return _packed([0] * (len(type.contained) or 1))

    return identify


def _pass_through(machine: Machine, call: ir.Call, constraints: list[str]) -> Operation:
    """Each output gets the input that is tied to it. One in memory may also keep what it holds."""
    outputs = [number for number, each in enumerate(constraints) if each.startswith("=")]
    results = [number for number in outputs if "*" not in constraints[number]]
    operands = [n for n, each in enumerate(constraints) if n not in results and each[:1] not in "~"]
    tied = {int(constraints[n]): operands.index(n) for n in operands if constraints[n].isdigit()}
    types = call.type.contained if len(results) > 1 else [call.type] * len(results)
    given = [call.arguments[tied[number]].type if number in tied else None for number in results]
    fits_memory = all(
        call.argument_attributes[operands.index(number)].get("elementtype")
        is call.arguments[source].type
        for number, source in tied.items()
        if number not in results
    )
    if given != list(types) or not fits_memory:
        raise Unsupported("inline assembly with an output that no input of its type is tied to")

    def run(*values: Value) -> Value:
        for number, source in tied.items():
            if number not in results:
                machine.store(
                    call.arguments[source].type, values[source], values[operands.index(number)]
                )
        return _packed([values[tied[number]] for number in results])

    return run


@X86.define("sse2.pmovmskb.128 avx2.pmovmskb", "int(vector)")
def _sign_bits(machine: Machine, lanes: Value) -> Value:
    if POISON in lanes:
        return POISON
    return sum(machine._core.settle(lane, 8) >> 7 << index for index, lane in enumerate(lanes))


X86.add("sse2.pause", "void()", lambda machine: None)
