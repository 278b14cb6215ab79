"""The `hip-direct-launch` pass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from amdgpu.hip import _configuration, _stubs
from amdgpu.hip._runtime import (
    LAUNCHES,
    OTHER_PUSHES,
    POP,
    PUSH,
    callee_name,
    calls_of,
    is_named_as_stub,
    place_of,
)
from amdgpu.hip._stack import fates, instruction_order, popped_by
from amdgpu.hip._stubs import AddSlot, Stub
from amdgpu.hip._targets import targets
from attributor.attributes import Program, dominators
from attributor.engine import Solution, VirtualUse
from attributor.ir import (
    Alloca,
    Branch,
    Call,
    DSOLocalEquivalent,
    Function,
    ICmp,
    Instruction,
    Invoke,
    Module,
    NoCFI,
)
from attributor.passes import Context
from attributor.rewrites import Remark

NAME = "hip-direct-launch"
_MAX_TARGETS = 16


class _Launch(NamedTuple):
    """Pushes and the calls that pop them; there are several where the optimiser merged or copied
    code. A call maps to the stubs that it can go to, which for the runtime's pop are none."""

    pushes: Sequence[Call]
    pops: Mapping[Call, Sequence[Stub]]
    push_dominates: bool


class _LeftAloneError(Exception):
    """Its message says why."""


def launch_directly(module: Module, context: Context) -> None:
    program = Program(module, closed_world=context.closed_world, respect_optnone=True)
    left: dict[Call, str] = {}
    with module.transaction():
        # A function that can abandon an entry is balanced once its own launches are rewritten.
        while pushes := calls_of(module, [PUSH]):
            planner = _Planner(module, context)
            launches = planner.plan(pushes)
            if not planner.solution.complete:  # what it lost is not the program's fault
                left = {}
                break
            left = planner.left
            for function, group in launches.items():
                for push in (push for launch in group for push in launch.pushes):
                    _remark(context, "passed", "DirectLaunch", push, "made the launch direct")
                _rewrite(function, group)
            if not launches:
                break
        for call in calls_of(module, OTHER_PUSHES):
            left[call] = OTHER_PUSHES[callee_name(call)]
        for push, reason in left.items():
            if push.is_attached:
                _remark(context, "missed", "LaunchKept", push, f"left the launch alone: {reason}")
        for stub in _uncalled_stubs(program, context.virtual_uses):
            _remark(context, "passed", "EmptyStub", stub, "emptied a stub that nothing can call")
            _stubs.empty(stub)


def _remark(
    context: Context, kind: Literal["passed", "missed"], name: str, at: Call | Function, text: str
) -> None:
    function = at if isinstance(at, Function) else at.function
    location = at.location or function.location
    message = text if location else f"{function.reference}: {text}"
    context.remark(Remark(kind, NAME, name, function.name, message, location))


class _Planner:
    """Decides which launches to rewrite. `left` gets the reason for each other push."""

    def __init__(self, module: Module, context: Context) -> None:
        self.solution: Solution = context.solve(module, (), respect_optnone=True)
        self.program: Program = self.solution.program
        self.read_stub = cache(partial(_stubs.read_stub, self.program))
        self.left: dict[Call, str] = {}

    def plan(self, pushes: Sequence[Call]) -> dict[Function, list[_Launch]]:
        launches: dict[Function, list[_Launch]] = {}
        self.left = dict.fromkeys(pushes, "it cannot be reached")
        for function in dict.fromkeys(push.function for push in pushes):
            if not self.program.may_change(function):
                own = [push for push in pushes if push.function is function]
                self.left |= dict.fromkeys(own, "its function is optnone")
                continue
            for group in self._groups(function):
                try:
                    launch = self._launch(group)
                except _LeftAloneError as reason:
                    self.left |= {push: str(reason) for push in group if push in self.left}
                else:
                    launches.setdefault(function, []).append(launch)
        return launches

    def _groups(self, function: Function) -> Iterator[list[Call]]:
        """The calls that push, grouped so that those which share a pop stay or go together."""
        found = self.solution.get(fates, function) or {}
        order = self.solution.input(instruction_order, function)
        pops = {
            push: [fate.at for fate in its_fates or () if fate.kind == "popped"]
            for push, its_fates in found.items()
        }
        sources: dict[Instruction, list[Call]] = {}
        for push in found:
            for pop in pops[push]:
                sources.setdefault(pop, []).append(push)
        seen: set[Call] = set()
        for first in sorted(found, key=order.__getitem__):
            group = [] if first in seen else [first]
            seen.add(first)
            for push in group:
                others = {other for pop in pops[push] for other in sources[pop]} - seen
                seen |= others
                group += others
            if group:
                yield sorted(group, key=order.__getitem__)

    def _launch(self, pushes: Sequence[Call]) -> _Launch:
        function, solution = pushes[0].function, self.solution
        order = solution.input(instruction_order, function)
        pops = sorted({pop for push in pushes for pop in self._pops(push)}, key=order.__getitem__)
        found = solution.get(fates, function) or {}
        if any(f.kind == "covered" and f.at in pushes for p in pushes for f in found[p] or ()):
            raise _LeftAloneError("a pop may get the configuration of a launch nested in it")
        if len({push.function_type for push in pushes}) > 1:
            raise _LeftAloneError("its pushes have different signatures")
        tree = solution.input(dominators, function)
        dominates = len(pushes) == 1 and all(tree.dominates(pushes[0], pop) for pop in pops)
        stubs = {pop: self._stubs_of(pop) for pop in pops if isinstance(pop, Call)}
        return _Launch(pushes, stubs, dominates)

    def _pops(self, push: Call) -> frozenset[Instruction]:
        if callee_name(push) != PUSH:
            raise _LeftAloneError("its pop may get a configuration that another function pushed")
        if not _configuration.is_known_push(self.program.data_layout, push):
            raise _LeftAloneError("dim3 is not passed as on x86-64 or AArch64")
        _require_ordinary(push)
        pops = self.solution.get(popped_by, push)
        if pops is None:
            step = self.solution.why(popped_by, push).steps[0]
            place = f" ({place_of(step.at)})" if isinstance(step.at, Instruction) else ""
            raise _LeftAloneError(f"{step.reason}{place}")
        return pops

    def _stubs_of(self, pop: Call) -> list[Stub]:
        _require_ordinary(pop)
        if callee_name(pop) == POP:
            if not _configuration.is_known_pop(pop):
                raise _LeftAloneError(f"{POP} has an unexpected signature")
            return []
        stubs = []
        for callee in self.solution.ask(lambda q: targets(q, pop)) or ():
            stub = self.read_stub(callee)
            if isinstance(stub, str):
                raise _LeftAloneError(stub)
            if not _fits(pop, callee):
                raise _LeftAloneError(f"the call does not have the signature of {callee.reference}")
            inner = (c for c in stub.code if isinstance(c, Call) and callee_name(c) == POP)
            if not all(map(_configuration.is_known_pop, inner)):
                raise _LeftAloneError(f"{POP} has an unexpected signature")
            stubs.append(stub)
        if not 0 < len(stubs) <= _MAX_TARGETS:
            raise _LeftAloneError(f"the pointer can be any of {len(stubs)} kernels")
        if len(stubs) > 1:
            _require_comparable(pop, stubs)
        return stubs


def _require_comparable(call: Call, stubs: Sequence[Stub]) -> None:
    """The call becomes a chain of blocks, each of which compares the pointer with one stub."""
    if call.block is call.function.entry:  # allocas and some intrinsics must not leave it
        raise _LeftAloneError("choosing between its kernels would split the entry block")
    for function in (stub.function for stub in stubs):
        has_proxy = any(isinstance(use.user, DSOLocalEquivalent | NoCFI) for use in function.uses)
        if has_proxy or function.type is not call.callee.type:
            raise _LeftAloneError(f"a pointer to {function.reference} may not equal its address")


def _require_ordinary(call: Call) -> None:
    if call.bundles or call.tail == "musttail" or call.opcode == "callbr":
        raise _LeftAloneError(f"the call at {place_of(call)} is musttail or has operand bundles")


def _fits(call: Call, callee: Function) -> bool:
    return call.function_type is callee.function_type and all(
        passed.get("byval") in (None, argument.attributes.get("byval"))
        for passed, argument in zip(call.argument_attributes, callee.arguments, strict=True)
    )


def _rewrite(function: Function, launches: Sequence[_Launch]) -> None:
    was_reachable = _configuration.reachable_blocks(function)
    old_blocks = set(function.blocks)
    with _stubs.frame_of(function) as add_slot:
        for launch in launches:
            _rewrite_launch(launch, add_slot)
    reachable = _configuration.reachable_blocks(function)
    if not (was_reachable | set(function.blocks) - old_blocks) <= reachable:
        function.erase_blocks([block for block in function.blocks if block not in reachable])


def _rewrite_launch(launch: _Launch, add_slot: AddSlot) -> None:
    pushes, calls, push_dominates = launch
    pops = [pop for call, stubs in calls.items() for pop in _expose_pops(call, stubs, add_slot)]
    if push_dominates:
        for pop in pops:
            _configuration.replace_pop(pop, pushes[0].arguments)
    else:
        slots = [add_slot(Alloca(value.type)) for value in pushes[0].arguments]
        load = _configuration.through_slots(pushes, slots)
        for pop in pops:
            _configuration.replace_pop(pop, load(pop))
    for push in pushes:
        _configuration.remove_call(push)


def _expose_pops(call: Call, stubs: Sequence[Stub], add_slot: AddSlot) -> list[Call]:
    """The runtime's pops that a call makes, once the code of its stubs is in its place."""
    if not stubs:
        return [call]
    *others, last = stubs
    pops = [_stubs.inline_stub(_call_if(call, stub.function), stub, add_slot) for stub in others]
    if others:
        last.function.unnamed_addr = None
    return [*pops, _stubs.inline_stub(call, last, add_slot)]


def _call_if(call: Call, stub: Function) -> Call:
    """Add a direct call of a stub, which runs instead of `call` if that would go there."""
    stub.unnamed_addr = None  # its address now tells it from the others
    head = call.block
    is_target = _stubs.insert_before(call, ICmp("eq", call.callee, stub))
    otherwise = head.split(call)
    chosen = call.function.add_block(after=head)
    direct: Call
    if isinstance(call, Invoke):
        direct = chosen.insert(Invoke(stub, call.arguments, call.normal, call.unwind))
        for phi in (*call.normal.phis, *call.unwind.phis):
            phi.add_incoming(phi.operands[phi.incoming_blocks.index(otherwise)], chosen)
    else:
        assert call.next is not None
        chosen.insert(Branch(otherwise.split(call.next)))
        direct = chosen.insert(Call(stub, call.arguments))
    direct.set_metadata("dbg", call.metadata.get("dbg"))
    head.set_terminator(Branch(is_target, chosen, otherwise))
    return direct


def _uncalled_stubs(program: Program, virtual_uses: Iterable[VirtualUse]) -> list[Function]:
    launchers = dict.fromkeys(call.function for call in calls_of(program.module, LAUNCHES))
    stubs = [
        f
        for f in launchers
        if is_named_as_stub(f) and isinstance(_stubs.read_stub(program, f), Stub)
    ]
    pointer_calls = {
        call.function_type
        for function in (program.definitions if stubs and program.closed_world else ())
        for call in function.instructions()
        if isinstance(call, Call) and not isinstance(call.callee, Function)
    }
    used: set[object] = {use.value for use in virtual_uses}
    return [stub for stub in stubs if not _stubs.may_be_called(program, stub, pointer_calls, used)]
