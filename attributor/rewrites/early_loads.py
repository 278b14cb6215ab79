"""Whether a load could run as its function starts, going by the attributes that the IR has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from attributor import ir
from attributor.attributes import stripped
from attributor.graphs import closure

_WITH_HIDDEN_WRITES = (ir.Fence, ir.VAArg, ir.FuncletPad, ir.CatchRet)


def sure_to_run(function: ir.Function) -> Iterator[ir.Instruction]:
    """The instructions that every call of a function reaches, up to the first branch."""
    for block in closure([function.entry], lambda b: b.successors * (len(b.successors) == 1)):
        for each in block.instructions:
            if isinstance(each, ir.MemoryAccess) and each.volatile:
                return
            if isinstance(each, ir.Call) and not _is_stated(each, "willreturn", "nounwind"):
                return
            yield each


def may_follow_a_write(layout: ir.DataLayout, loads: Iterable[ir.Instruction]) -> bool:
    """Whether memory that a caller can see may change between the function's entry and a load."""
    pending, seen = list(loads), set()
    while pending:
        current = pending.pop()
        previous = current.previous
        for each in [previous] if previous else [b.terminator for b in current.block.predecessors]:
            if each not in seen:
                if _may_write(layout, each):
                    return True
                seen.add(each)
                pending.append(each)
    return False


def _may_write(layout: ir.DataLayout, instruction: ir.Instruction) -> bool:
    """To synchronise counts, since it shows what another thread wrote."""
    if isinstance(instruction, ir.MemoryAccess):
        if instruction.volatile or instruction.ordering:
            return True
        return not (isinstance(instruction, ir.Load) or _is_own(layout, instruction.pointer))
    if not isinstance(instruction, ir.Call):
        return isinstance(instruction, _WITH_HIDDEN_WRITES)
    if instruction.bundles or not _is_stated(instruction, "nosync"):
        return True
    if _is_stated(instruction, "returns_twice"):  # the second time, after any code
        return True
    effects = ir.MemoryEffects.ALL
    for holder in _holders(instruction):
        effects &= holder.attributes.get("memory", effects)
    pointers = (each for each in instruction.arguments if each.type.holds_pointer)
    if all(_is_own(layout, each) for each in pointers):
        effects = effects.with_("argmem", 0)
    return bool(effects.with_("inaccessiblemem", 0).access() & ir.WRITE)


def _is_own(layout: ir.DataLayout, pointer: ir.Value) -> bool:
    return isinstance(stripped(layout, pointer).base, ir.Alloca)


def _holders(call: ir.Call) -> list[ir.Call | ir.Function]:
    return [call, call.callee] if isinstance(call.callee, ir.Function) else [call]


def _is_stated(call: ir.Call, *names: str) -> bool:
    return all(any(each.has(name) for each in _holders(call)) for name in names)
