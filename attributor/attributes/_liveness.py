"""Which code can run, and which local symbols anything uses.

A block is cut into *stretches*, each ending at a call or after a few instructions. Each is one
node, so that when more turns out to be live only what follows it is looked at again.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attributor.attributes import _calls, _constants, _flags, _ranges, _undefined
from attributor.attributes._declare import functions
from attributor.attributes._program import (
    Program,
    body,
    intrinsic,
    is_kernel,
    stated,
    trust,
    use_list,
)
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.attributes._shape import is_tail_result
from attributor.engine import FLAG, BoundedInteger, Input, Query, attribute
from attributor.ir import (
    Block,
    BlockAddress,
    Branch,
    Call,
    ConstantInt,
    Function,
    GlobalValue,
    IndirectBr,
    Instruction,
    Invoke,
    Return,
    Switch,
    Use,
    Value,
)

_ALL = 1 << 30
_MAX_HAZARDS = 16
_ASYNCHRONOUS_PERSONALITIES = ("__C_specific_handler", "_except_handler3", "_except_handler4")


class _Progress(BoundedInteger):
    def describe(self, value: int) -> str:
        return {0: "never reached", _ALL: "runs through"}.get(value, f"stops after {value}")


class _Stretch(NamedTuple):
    instructions: Sequence[Instruction]
    hazards: Sequence[int]  # where execution may stop
    previous: Instruction | None  # the start of the stretch before it in the block


class _Layout(NamedTuple):
    stretches: dict[Instruction, _Stretch]  # by first instruction
    place: dict[Instruction, tuple[Instruction, int]]
    returns: list[Return]


@Input
def layout(q: Query, function: Function) -> _Layout:
    made = _Layout({}, {}, [])
    for block in body(q, function):
        members: list[Instruction] = []
        hazards: list[int] = []
        previous = None
        for instruction in block.instructions:
            members.append(instruction)
            made.place[instruction] = (members[0], len(members) - 1)
            ends = instruction.is_terminator or _may_not_return(q, instruction)
            if ends or _undefined.may_be_undefined(instruction):
                hazards.append(len(members) - 1)
                if ends or len(hazards) == _MAX_HAZARDS:
                    made.stretches[members[0]] = _Stretch(members, hazards, previous)
                    members, hazards, previous = [], [], members[0]
        if isinstance(block.terminator, Return):
            made.returns.append(block.terminator)
    return made


def _may_not_return(q: Query, call: Instruction) -> bool:
    if not isinstance(call, Call) or is_tail_result(call):
        return False
    if intrinsic(call) and isinstance(callee := call.callee, Function):
        return call.has("noreturn") or "noreturn" in stated(q, callee)
    return True


@attribute(_Progress(best=0, worst=_ALL))
def progress(q: Query, first: Instruction) -> int:
    """How many instructions of the stretch that starts here can run."""
    block = first.block
    stretch = layout(q, block.function).stretches[first]
    if stretch.previous is not None:
        if q.get(progress, stretch.previous) != _ALL:
            return 0
    elif block is not block.function.entry and not any(
        is_edge_live(q, source, block) for source in block.predecessors
    ):
        return 0
    for index in stretch.hazards:
        q.at = instruction = stretch.instructions[index]
        if _undefined.is_undefined(q, instruction):
            return index
    last = stretch.instructions[-1]
    if isinstance(last, Call) and not last.is_terminator and _may_not_return(q, last):
        if _calls.holds_of_call(q, _flags.noreturn, last):
            return len(stretch.instructions)
    return q.blame(_ALL, "execution can get through it", at=first)


@attribute(Choices[Block]())
def taken(q: Query, terminator: Instruction) -> frozenset[Block] | None:
    """The successors that a terminator can go to once it is reached."""
    match terminator:
        case Invoke():
            ways = []
            if not _calls.holds_of_call(q, _flags.noreturn, terminator):
                ways.append(terminator.normal)
            if may_land(q, terminator):
                ways.append(terminator.unwind)
            return None if len(ways) == 2 else Ordered(ways)
        case Branch() if terminator.condition is not None:
            values = _constants.defined_constants(q, terminator.condition)
            if values is None or not all(isinstance(value, ConstantInt) for value in values):
                return None
            return Ordered(terminator.successors[value.is_zero] for value in values)
        case Switch():
            return _cases_taken(q, terminator)
        case IndirectBr():
            values = _constants.defined_constants(q, terminator.address)
            if values is not None and all(isinstance(value, BlockAddress) for value in values):
                blocks = [value.block for value in values if isinstance(value, BlockAddress)]
                return Ordered(block for block in blocks if block in terminator.successors)
    return None


def _cases_taken(q: Query, switch: Switch) -> frozenset[Block] | None:
    values = _constants.defined_constants(q, switch.condition)
    bounds = _ranges.range_at(q, switch.condition, switch)
    if bounds is None:
        return EMPTY
    cases = {case: to for case, to in switch.cases if bounds.contains(case)}
    numbers = [value for value in values or () if isinstance(value, ConstantInt)]
    if values is not None and len(numbers) == len(values):
        return Ordered(cases.get(n, switch.default) for n in numbers if bounds.contains(n))
    return None if len(cases) == len(switch.cases) else Ordered([switch.default, *cases.values()])


def may_land(q: Query, invoke: Invoke) -> bool:
    """Whether an invoke can go to its unwind block. Some personalities catch hardware faults."""
    personality = invoke.function.personality
    if personality is not None and personality.name in _ASYNCHRONOUS_PERSONALITIES:
        return True
    if q.program.module.flag("eh-asynch") is not None:
        return True
    return not _calls.holds_of_call(q, _flags.nounwind, invoke)


def is_reached(q: Query, instruction: Instruction) -> bool:
    """Whether an instruction can run, without undefined behaviour, once its function is called."""
    first, index = layout(q, instruction.block.function).place[instruction]
    return q.get(progress, first) > index


def is_edge_live(q: Query, source: Block, target: Block) -> bool:
    """Whether control can pass from one block to its successor."""
    terminator = source.terminator
    if not is_reached(q, terminator):
        return False
    if len(terminator.operands) == 1:
        return True
    targets = q.get(taken, terminator)
    return targets is None or target in targets


def is_live(q: Query, instruction: Instruction) -> bool:
    """Whether an instruction can run at all. One that no rewrite may delete counts as live."""
    function = instruction.block.function
    if not q.program.may_change(function):
        return True
    return not (function.is_local and q.get(unused, function)) and is_reached(q, instruction)


def can_touch(q: Query, instruction: Instruction, root: Value) -> bool:
    """Whether an instruction counts for an object or a pointer that it uses.

    One that belongs to a call of a function exists only once that function is called.
    """
    if isinstance(root, GlobalValue) or not q.program.may_change(instruction.block.function):
        return is_live(q, instruction)
    return is_reached(q, instruction)


def live_instructions(q: Query, function: Function) -> Iterator[Instruction]:
    """What a call of the function can run. Gives up unless the body can be trusted."""
    trust(q, function)
    for first, stretch in layout(q, function).stretches.items():
        for instruction in stretch.instructions[: q.get(progress, first)]:
            q.at = instruction
            yield instruction


def live_returns(q: Query, function: Function) -> Iterator[Return]:
    """The returns that can run. Gives up unless the body can be trusted."""
    trust(q, function)
    return (each for each in layout(q, function).returns if is_reached(q, each))


def live_uses(q: Query, value: Value) -> Iterator[Use]:
    """The uses by live instructions and used globals, looking through constants.

    Gives up if a virtual use may appear.
    """
    q.exclude_virtual_uses(value)
    pending = [value]
    seen = {value}
    for current in pending:
        for use in use_list(q, current):
            user = use.user
            if isinstance(user, Instruction):
                if not is_live(q, user):
                    continue
            elif isinstance(user, GlobalValue):
                if q.get(unused, user):
                    continue
            else:
                if user not in seen:
                    seen.add(user)
                    pending.append(user)
                continue
            q.at = user
            yield use


def all_uses(q: Query, value: Value) -> Iterator[Use]:
    """Every live use of a value; one inside a constant counts as a use of that constant.

    Gives up if there may be others: outside the module, or virtual.
    """
    if isinstance(value, GlobalValue) and not value.is_local:
        q.give_up("it is visible outside the module", at=value)
    if isinstance(value, Function) and is_kernel(value):
        q.give_up("the host may launch it", at=value)
    return live_uses(q, value)


def _local_symbols(program: Program) -> list[GlobalValue]:
    return [symbol for symbol in program.module.symbols if symbol.is_local]


@attribute(FLAG, positions=_local_symbols)
def unused(q: Query, symbol: GlobalValue) -> bool:
    """The symbol is local and has no live use, so it can be deleted."""
    if symbol.comdat is not None or "associated" in symbol.metadata:
        q.give_up("the linker keeps or drops it together with other symbols", at=symbol)
    if isinstance(symbol, Function) and not q.program.may_change(symbol):
        q.give_up("it must be left as it is", at=symbol)
    for _ in all_uses(q, symbol):
        q.give_up("it is used")
    return True


@attribute(Choices[Block](), positions=functions)
def live_blocks(q: Query, function: Function) -> frozenset[Block] | None:
    """The blocks in which something can run; "anything" if that is all of them."""
    blocks = body(q, function)
    live = Ordered(block for block in blocks if is_reached(q, block.instructions[0]))
    return None if len(live) == len(blocks) else live
