"""The `hip-direct-launch` pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

from amdgpu.hip.call_targets import targets
from amdgpu.hip.launch import forwarding
from amdgpu.hip.launch import stubs as stub_code
from amdgpu.hip.launch.configuration_stack import Fate, fates, instruction_order, popped_by
from amdgpu.hip.launch.stubs import AddSlot, Stub, inline_stub, insert_before, read_stub
from amdgpu.hip.runtime import OTHER_PUSHES, POP, PUSH, callee_name, calls_of, place_of
from attributor import ir
from attributor.attributes import Program, dominators
from attributor.engine import Solution
from attributor.graphs import closure, components
from attributor.passes import Context
from attributor.rewrites import Remark

NAME = "hip-direct-launch"
_MAX_TARGETS = 16


class _Launch(NamedTuple):
    """Pushes and the calls that pop them; there are several where the optimiser merged or copied
    code. A call maps to the stubs that it can go to, which for the runtime's pop are none."""

    pushes: Sequence[ir.Call]
    pops: Mapping[ir.Call, Sequence[Stub]]
    push_dominates: bool


class _LeftAloneError(Exception):
    """Its message says why."""


def launch_directly(module: ir.Module, context: Context) -> None:
    program = Program(module, closed_world=context.closed_world, respect_optnone=True)
    left: dict[ir.Call, str] = {}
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
        for stub in stub_code.uncalled_stubs(program, {use.value for use in context.virtual_uses}):
            _remark(context, "passed", "EmptyStub", stub, "emptied a stub that nothing can call")
            stub_code.empty(stub)


def _remark(
    context: Context,
    kind: Literal["passed", "missed"],
    name: str,
    at: ir.Call | ir.Function,
    text: str,
) -> None:
    function = at if isinstance(at, ir.Function) else at.function
    location = at.location or function.location
    message = text if location else f"{function.reference}: {text}"
    line = None if at is function else at.ir_line
    context.remark(Remark(kind, NAME, name, function.name, message, location, line))


class _Planner:
    """Decides which launches to rewrite. `left` gets the reason for each other push."""

    def __init__(self, module: ir.Module, context: Context) -> None:
        self.solution: Solution = context.solve(module, (), respect_optnone=True)
        self.program: Program = self.solution.program
        self.read_stub = cache(partial(read_stub, self.program))
        self.left: dict[ir.Call, str] = {}

    def plan(self, pushes: Sequence[ir.Call]) -> dict[ir.Function, list[_Launch]]:
        launches: dict[ir.Function, list[_Launch]] = {}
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

    def _groups(self, function: ir.Function) -> list[list[ir.Call]]:
        """The calls that push, grouped so that those which share a pop stay or go together."""
        found = self.solution.get(fates, function) or {}
        pops = {push: [f for f in own or () if f.kind == "popped"] for push, own in found.items()}
        sources: dict[Fate, list[ir.Call]] = defaultdict(list)
        for push, own in pops.items():
            for pop in own:
                sources[pop].append(push)
        order = self.solution.input(instruction_order, function).__getitem__
        pushes = sorted(found, key=order)
        groups = components(pushes, lambda push: (p for pop in pops[push] for p in sources[pop]))
        return [sorted(group, key=order) for group in groups]

    def _launch(self, pushes: Sequence[ir.Call]) -> _Launch:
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
        stubs = {pop: self._stubs_of(pop) for pop in pops if isinstance(pop, ir.Call)}
        return _Launch(pushes, stubs, dominates)

    def _pops(self, push: ir.Call) -> frozenset[ir.Instruction]:
        if callee_name(push) != PUSH:
            raise _LeftAloneError("its pop may get a configuration that another function pushed")
        if not forwarding.is_known_push(self.program.data_layout, push):
            raise _LeftAloneError("dim3 is not passed as on x86-64 or AArch64")
        _require_ordinary(push)
        pops = self.solution.get(popped_by, push)
        if pops is None:
            step = self.solution.why(popped_by, push).steps[0]
            place = f" ({place_of(step.at)})" if isinstance(step.at, ir.Instruction) else ""
            raise _LeftAloneError(f"{step.reason}{place}")
        return pops

    def _stubs_of(self, pop: ir.Call) -> list[Stub]:
        _require_ordinary(pop)
        if callee_name(pop) == POP:
            if not forwarding.is_known_pop(pop):
                raise _LeftAloneError(f"{POP} has an unexpected signature")
            return []
        stubs = []
        for callee in self.solution.ask(lambda q: targets(q, pop)) or ():
            stub = self.read_stub(callee)
            if isinstance(stub, str):
                raise _LeftAloneError(stub)
            if not _fits(pop, callee):
                raise _LeftAloneError(f"the call does not have the signature of {callee.reference}")
            inner = (c for c in stub.code if isinstance(c, ir.Call) and callee_name(c) == POP)
            if not all(map(forwarding.is_known_pop, inner)):
                raise _LeftAloneError(f"{POP} has an unexpected signature")
            stubs.append(stub)
        if not 0 < len(stubs) <= _MAX_TARGETS:
            raise _LeftAloneError(f"the pointer can be any of {len(stubs)} kernels")
        if len(stubs) > 1:
            _require_comparable(pop, stubs)
        return stubs


def _require_comparable(call: ir.Call, stubs: Sequence[Stub]) -> None:
    """The call becomes a chain of blocks, each of which compares the pointer with one stub."""
    if call.block is call.function.entry:  # allocas and some intrinsics must not leave it
        raise _LeftAloneError("choosing between its kernels would split the entry block")
    for function in (stub.function for stub in stubs):
        has_proxy = any(
            isinstance(use.user, ir.DSOLocalEquivalent | ir.NoCFI) for use in function.uses
        )
        if has_proxy or function.type is not call.callee.type:
            raise _LeftAloneError(f"a pointer to {function.reference} may not equal its address")


def _require_ordinary(call: ir.Call) -> None:
    if call.bundles or call.tail == "musttail" or call.opcode == "callbr":
        raise _LeftAloneError(f"the call at {place_of(call)} is musttail or has operand bundles")


def _fits(call: ir.Call, callee: ir.Function) -> bool:
    return call.function_type is callee.function_type and all(
        passed.get("byval") in (None, argument.attributes.get("byval"))
        for passed, argument in zip(call.argument_attributes, callee.arguments, strict=True)
    )


def _rewrite(function: ir.Function, launches: Sequence[_Launch]) -> None:
    was_dead = set(_unreachable_blocks(function))
    with stub_code.frame_of(function) as add_slot:
        for launch in launches:
            _rewrite_launch(launch, add_slot)
    if not was_dead.issuperset(dead := _unreachable_blocks(function)):
        function.erase_blocks(dead)


def _unreachable_blocks(function: ir.Function) -> list[ir.Block]:
    reachable = set(closure([function.entry], lambda block: block.successors))
    return [block for block in function.blocks if block not in reachable]


def _rewrite_launch(launch: _Launch, add_slot: AddSlot) -> None:
    pushes, calls, push_dominates = launch
    pops = [pop for call, stubs in calls.items() for pop in _expose_pops(call, stubs, add_slot)]
    if push_dominates:
        for pop in pops:
            forwarding.replace_pop(pop, pushes[0].arguments)
    else:  # the configuration goes through stack slots
        slots = [add_slot(ir.Alloca(value.type)) for value in pushes[0].arguments]
        for push in pushes:
            for value, slot in zip(push.arguments, slots, strict=True):
                insert_before(push, ir.Store(value, slot))
        for pop in pops:
            loads = [insert_before(pop, ir.Load(slot.allocated_type, slot)) for slot in slots]
            forwarding.replace_pop(pop, loads)
    for push in pushes:
        forwarding.remove_call(push)


def _expose_pops(call: ir.Call, stubs: Sequence[Stub], add_slot: AddSlot) -> list[ir.Call]:
    """The runtime's pops that a call makes, once the code of its stubs is in its place."""
    if not stubs:
        return [call]
    *others, last = stubs
    pops = [inline_stub(_call_if(call, stub.function), stub, add_slot) for stub in others]
    if others:
        last.function.unnamed_addr = None
    return [*pops, inline_stub(call, last, add_slot)]


def _call_if(call: ir.Call, stub: ir.Function) -> ir.Call:
    """Add a direct call of a stub, which runs instead of `call` if that would go there."""
    stub.unnamed_addr = None  # its address now tells it from the others
    head = call.block
    is_target = insert_before(call, ir.ICmp("eq", call.callee, stub))
    otherwise = head.split(call)
    chosen = call.function.add_block(after=head)
    direct: ir.Call
    if isinstance(call, ir.Invoke):
        direct = chosen.insert(ir.Invoke(stub, call.arguments, call.normal, call.unwind))
        for phi in (*call.normal.phis, *call.unwind.phis):
            phi.add_incoming(phi.operands[phi.incoming_blocks.index(otherwise)], chosen)
    else:
        assert call.next is not None
        chosen.insert(ir.Branch(otherwise.split(call.next)))
        direct = chosen.insert(ir.Call(stub, call.arguments))
    direct.set_metadata("dbg", call.metadata.get("dbg"))
    head.set_terminator(ir.Branch(is_target, chosen, otherwise))
    return direct
