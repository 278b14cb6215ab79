"""Which code can run, and which local symbols anything uses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from attributor.attributes import _calls, _constants, _flags, _layout, _ranges, _undefined
from attributor.attributes._declare import functions
from attributor.attributes._program import Program, body, is_kernel, trust, use_list
from attributor.attributes._sets import EMPTY, Choices, Ordered
from attributor.engine import FLAG, Input, Query, attribute
from attributor.ir import (
    Block,
    BlockAddress,
    Branch,
    ConstantInt,
    Function,
    GlobalValue,
    IndirectBr,
    Instruction,
    Invoke,
    Phi,
    Return,
    Switch,
    Use,
    Value,
)
from attributor.portable import _rules

_ALL = 1 << 30
_ASYNCHRONOUS_PERSONALITIES = ("__C_specific_handler", "_except_handler3", "_except_handler4")


class _Progress:
    best = 0
    worst = _ALL

    def meet(self, a: int, b: int) -> int:
        return a if a > b else b

    def join(self, a: int, b: int) -> int:
        return a if a < b else b

    def describe(self, value: int) -> str:
        return {0: "never reached", _ALL: "runs through"}.get(value, f"stops after {value}")


@attribute(_Progress())
def progress(q: Query, first: Instruction) -> int:
    """How many gates of the stretch that starts here execution can get past."""
    after, gates = _layout.layout(q, first.block.function).stretches[first]
    if after is not None and q.get(progress, after[0]) < after[1]:
        return 0
    for passed, (kind, subject) in enumerate(gates):
        if kind == _layout.DEFINED:
            q.at = subject
            is_open = not _undefined.is_undefined(q, subject)
        elif kind == _layout.RETURNS:
            q.at = subject
            is_open = not _calls.holds_of_call(q, _flags.noreturn, subject)
        elif kind == _layout.TAKEN:
            q.at, block = subject
            targets = q.get(taken, subject[0])
            is_open = targets is None or block in targets
        else:
            sources, block = subject
            is_open = any(is_edge_live(q, source, block) for source in sources)
        if not is_open:
            return passed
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
    place = _layout.layout(q, instruction.block.function).place[instruction]
    return place is None or q.get(progress, place[0]) >= place[1]


def is_edge_live(q: Query, source: Block, target: Block) -> bool:
    """Whether control can pass from one block to its successor."""
    terminator = source.terminator
    place = _layout.layout(q, source.function).place[terminator]
    if place is not None and q.get(progress, place[0]) < place[1]:
        return False
    if len(terminator.operands) == 1:
        return True
    targets = q.get(taken, terminator)
    return targets is None or target in targets


def live_incoming(q: Query, phi: Phi) -> Iterator[tuple[Value, Instruction]]:
    """What a phi gets over the edges of which `is_edge_live` holds, and their terminators."""
    target = phi.block
    places = _layout.layout(q, target.function).place
    for value, source in zip(phi.operands, phi.incoming_blocks, strict=True):
        terminator = source.terminator
        place = places[terminator]
        if place is None or q.get(progress, place[0]) >= place[1]:
            targets = None if len(terminator.operands) == 1 else q.get(taken, terminator)
            if targets is None or target in targets:
                yield value, terminator


def is_live(q: Query, instruction: Instruction) -> bool:
    """Whether an instruction can run at all. One that no rewrite may delete counts as live."""
    function = instruction.block.function
    layout = _layout.layout(q, function)
    if not layout.may_change:
        return True
    if layout.is_local and q.get(unused, function):
        return False
    place = layout.place[instruction]
    return place is None or q.get(progress, place[0]) >= place[1]


def can_touch(q: Query, instruction: Instruction, root: Value) -> bool:
    """Whether an instruction counts for an object or a pointer that it uses.

    One that belongs to a call of a function exists only once that function is called.
    """
    if isinstance(root, GlobalValue):
        return is_live(q, instruction)
    layout = _layout.layout(q, instruction.block.function)
    place = layout.place[instruction]
    return place is None or not layout.may_change or q.get(progress, place[0]) >= place[1]


def live_instructions(q: Query, function: Function) -> Iterator[Instruction]:
    """What a call of the function can run. Gives up unless the body can be trusted."""
    trust(q, function)
    for place, run in _layout.layout(q, function).runs:
        if place is None or q.get(progress, place[0]) >= place[1]:
            for instruction in run:
                q.at = instruction
                yield instruction


def reached_instructions(q: Query, function: Function) -> list[Instruction]:
    """Those of which `is_reached` holds, whether or not the body can be trusted."""
    found = []
    for place, run in _layout.layout(q, function).runs:
        if place is None or q.get(progress, place[0]) >= place[1]:
            found += run
    return found


def live_returns(q: Query, function: Function) -> Iterator[Return]:
    """The returns that can run. Gives up unless the body can be trusted."""
    trust(q, function)
    return (each for each in _layout.layout(q, function).returns if is_reached(q, each))


class _Mention(NamedTuple):
    at: Value
    owner: GlobalValue | None
    use: Use


@Input
def mentions(q: Query, value: Value) -> Sequence[_Mention]:
    """The uses by instructions and globals, looking through constants."""
    found = []
    pending = [value]
    seen = {value}
    for current in pending:
        for use in use_list(q, current):
            user = use.user
            if isinstance(user, Instruction):
                function = user.block.function
                may_go = function.is_local and q.program.may_change(function)
                found.append(_Mention(user, function if may_go else None, use))
            elif isinstance(user, GlobalValue):
                found.append(_Mention(user, user, use))
            elif user not in seen:
                seen.add(user)
                pending.append(user)
    return found


def live_uses(q: Query, value: Value, uses: Iterable[_rules.U]) -> Iterator[_rules.U]:
    """Those of a value's uses that count. Gives up if a virtual use may appear."""
    return _rules.live_uses(q, unused, value, uses, _can_run)


def _can_run(q: Query, user: Value) -> bool:
    if not isinstance(user, Instruction):
        return True
    layout = _layout.layout(q, user.block.function)
    place = layout.place[user]
    return place is None or not layout.may_change or q.get(progress, place[0]) >= place[1]


def need_all_uses(q: Query, value: Value) -> None:
    """Give up if a value may be used from outside the module."""
    if isinstance(value, GlobalValue) and not value.is_local:
        q.give_up("it is visible outside the module", at=value)
    if isinstance(value, Function) and is_kernel(value):
        q.give_up("the host may launch it", at=value)


def all_uses(q: Query, value: Value) -> Iterator[Use]:
    """Every live use of a value; one inside a constant counts as a use of that constant.

    Gives up if there may be others: outside the module, or virtual.
    """
    need_all_uses(q, value)
    return (each.use for each in live_uses(q, value, mentions(q, value)))


def _local_symbols(program: Program) -> list[GlobalValue]:
    return [symbol for symbol in program.module.symbols if symbol.is_local]


@attribute(FLAG, positions=_local_symbols)
def unused(q: Query, symbol: GlobalValue) -> bool:
    """The symbol is local and has no live use, so it can be deleted."""
    if isinstance(symbol, Function) and not q.program.may_change(symbol):
        q.give_up("it must be left as it is", at=symbol)
    need_all_uses(q, symbol)
    return _rules.are_none(q, live_uses(q, symbol, mentions(q, symbol)))


@attribute(Choices[Block](), positions=functions)
def live_blocks(q: Query, function: Function) -> frozenset[Block] | None:
    """The blocks in which something can run; "anything" if that is all of them."""
    blocks = body(q, function)
    live = Ordered(block for block in blocks if is_reached(q, block.instructions[0]))
    if len(live) == len(blocks):
        q.give_up("each of its blocks can be reached", at=function)
    return live
