"""The system dependence graph of a module, but for memory: what each instruction depends on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from attrs import frozen

from attributor import attributes, ir
from attributor.attributes import CallArgument, Result
from attributor.engine import Query


class Way(Enum):
    """Where the cause of a dependence lies, seen from its effect."""

    SAME_CALL = auto()
    CALLEE = auto()
    CALLER = auto()
    ANY_CALL = auto()


class Dependence(NamedTuple):
    """`kind` is "data", or one of `slice.KINDS`."""

    effect: Hashable
    cause: Hashable
    way: Way = Way.SAME_CALL
    kind: str = "data"


@frozen
class Calling:
    """That a call is made. The call itself stands for its result.

    Likewise a block stands for its being entered, and a function for its being called.
    """

    call: ir.Call


def is_code(instruction: ir.Instruction) -> bool:
    """False for what only informs the compiler."""
    return not attributes.intrinsic(instruction).startswith(("lifetime.", "dbg."))


def dependences_in(q: Query, function: ir.Function) -> Iterator[Dependence]:
    yield from _of_blocks(function)
    for each in filter(is_code, attributes.all_instructions(q, function)):
        yield Dependence(each, each.block, kind="control")
        if isinstance(each, ir.Call):
            yield from _of_call(q, each)
            continue
        address = each.pointer if isinstance(each, ir.MemoryAccess) else None
        for operand in filter(_is_computed, each.operands):
            yield Dependence(each, operand, kind="addresses" if operand is address else "data")
        if isinstance(each, ir.Phi):
            for source in each.incoming_blocks:
                choice = source.terminator if len(source.successors) > 1 else source
                yield Dependence(each, choice, kind="control")
        elif isinstance(each, ir.Return):
            yield Dependence(Result(function), each)


def _is_computed(value: ir.Value) -> bool:
    return isinstance(value, ir.Argument | ir.Instruction)


def _of_blocks(function: ir.Function) -> Iterator[Dependence]:
    """A block depends on a branch if one way from that is sure to lead to it, but not all."""
    tree = ir.PostDominatorTree(function)
    for block in filter(tree.is_reachable, function.blocks):
        yield Dependence(block, function, kind="control")
        join = tree.immediate(block)
        decided: dict[ir.Block, None] = {}
        for successor in block.successors if len(set(block.successors)) > 1 else ():
            sure: ir.Block | None = successor
            while sure is not None and sure is not join and sure not in decided:
                decided[sure] = None
                sure = tree.immediate(sure)
        yield from (Dependence(each, block.terminator, kind="control") for each in decided)


def _of_call(q: Query, call: ir.Call) -> Iterator[Dependence]:
    calling, passed, callees = Calling(call), passed_by(call), q.program.callees(q, call)
    yield Dependence(calling, call.block, kind="control")
    yield from (Dependence(each, calling) for each in (call, *passed))
    yield from (Dependence(each, each.value) for each in passed if _is_computed(each.value))
    others = filter(_is_computed, call.operands[len(passed) :])
    yield from (Dependence(calling, operand) for operand in others)
    for callee in bodies_of(q, call):
        yield Dependence(callee, calling, Way.CALLER, "control")
        yield Dependence(call, Result(callee), Way.CALLEE)
        for argument, operand in zip(callee.arguments, passed, strict=False):
            yield Dependence(argument, operand, Way.CALLER)
    if callees.runs_unknown_code:
        yield from (Dependence(call, each) for each in passed)
        for callback in _functions_passed(q, call):
            yield Dependence(callback, call, Way.ANY_CALL, "control")
            yield Dependence(call, Result(callback), Way.ANY_CALL)
            yield from (Dependence(each, call, Way.ANY_CALL) for each in callback.arguments)


def passed_by(call: ir.Call) -> list[CallArgument]:
    return [CallArgument(call, index) for index in range(len(call.arguments))]


def bodies_of(q: Query, call: ir.Call) -> list[ir.Function]:
    """The callees that have a body, even one that the linker may replace."""
    entered, opaque, _ = q.program.callees(q, call)
    return [each for each in (*entered, *opaque) if not each.is_declaration]


def _functions_passed(q: Query, call: ir.Call) -> Iterator[ir.Function]:
    for pointer in call.arguments:
        for found in attributes.targets_of(q, pointer) if is_pointer(pointer) else ():
            if isinstance(found, ir.Function) and not found.is_declaration:
                yield found


def is_pointer(value: ir.Value) -> bool:
    return isinstance(value.type, ir.PointerType)


def summaries(dependences: list[Dependence]) -> Iterator[Dependence]:
    """The dependences of calls on their operands, through the bodies of their callees."""
    causes: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
    operands: defaultdict[Hashable, list[CallArgument]] = defaultdict(list)
    for effect, cause, way, _ in dependences:
        if way is Way.SAME_CALL:
            causes[effect].append(cause)
        elif way is Way.CALLER and isinstance(cause, CallArgument):
            operands[effect].append(cause)
    pending: list[Hashable] = [each for each in causes if isinstance(each, Result)]
    in_result: set[Hashable] = set()
    while pending:
        if (node := pending.pop()) not in in_result:
            in_result.add(node)
            pending += causes.get(node, ())
            for operand in operands.get(node, ()):
                yield Dependence(operand.call, operand)
                causes[operand.call].append(operand)
                pending += [operand] * (operand.call in in_result)
