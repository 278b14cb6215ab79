"""Oracles for the core attributes that say what a call does. Each has its attribute's name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping

from attributor import attributes, ir
from attributor.attributes import CallArgument, CallEdge, Result
from attributor.interpreter import (
    Access,
    Activation,
    Capture,
    Convergent,
    Entered,
    Output,
    Pointer,
    Run,
    Synchronization,
)
from attributor.interpreter.observe.record import ACCESS_BITS

from .observations import calls_at, is_copied, once_per_run, values_at

Callee = ir.Function | ir.Call
Passed = ir.Argument | CallArgument
Events = Iterator[object]
_Look = tuple[frozenset[str], tuple[Activation, ...]]  # what was seen, and the calls it must leave


def nounwind(run: Run, position: Callee, holds: bool) -> Events:
    return (call for call in calls_at(run, position) if call.ended == "unwound")


def noreturn(run: Run, position: Callee, holds: bool) -> Events:
    return (call for call in calls_at(run, position) if call.ended == "returned")


def willreturn(run: Run, position: Callee, holds: bool) -> Events:
    for call in calls_at(run, position):
        if call.ended == "jumped" or (call.ended is None and run.outcome != "running"):
            yield f"{call}; the run: {run}"


def mustprogress(run: Run, position: Callee, holds: bool) -> Events:
    """It may wait for ever in a callee that need not make progress, but not in its own loop."""
    if run.diverges:
        innermost = next(call for call in reversed(run.calls) if call.ended is None)
        is_silent = not innermost.events_of(Output) and not innermost.synchronized
        if innermost in calls_at(run, position) and is_silent:
            yield f"{innermost}, and has no effect"


def norecurse(run: Run, position: Callee, holds: bool) -> Events:
    """Of a declaration it says only that the function does not run twice at once."""
    for call in calls_at(run, position):
        is_nested = sum(each.function is call.function for each in call.stack()) > 1
        if is_nested if call.function.is_declaration else call.recursed:
            yield f"{call} on a cycle of calls"


def nofree(run: Run, position: Callee, holds: bool) -> Events:
    return (free for call in calls_at(run, position) for free in call.frees())


def nosync(run: Run, position: Callee, holds: bool) -> Events:
    calls = _calls_with_own_effects(run, position)
    return (each for call in calls for each in call.events_of(Synchronization))


def _calls_with_own_effects(run: Run, position: Callee) -> list[Activation]:
    """The calls, less volatile ones of intrinsics, which their declarations do not describe."""
    return [
        call
        for call in calls_at(run, position)
        if not (call.function.is_intrinsic and any(each.volatile for each in call.accesses()))
    ]


def nonconvergent(run: Run, function: ir.Function, holds: bool) -> Events:
    if function.has("convergent"):  # otherwise it is the program's own promise
        for call in calls_at(run, function):
            yield from call.events_of(Convergent)


def memory(run: Run, position: Callee, effects: ir.MemoryEffects) -> Events:
    for call in _calls_with_own_effects(run, position):
        for access in call.observable_accesses():
            location = call.location(access.pointer, access.kind) or ""
            allowed = call._permitted(effects, access.pointer, location)
            if _is_to_device(access):
                allowed |= effects.access("inaccessiblemem")
            if not allowed & ACCESS_BITS[access.kind]:
                yield f"{access}, which for {call.function.reference} is {location}"


def _is_to_device(access: Access) -> bool:
    """Whether it is volatile, and at an address where the module has no memory."""
    target = access.object
    return access.volatile and target is not None and target.kind == "global" and not target.origin


def _calls_given(run: Run, position: Passed) -> list[Activation]:
    return [] if is_copied(position) else list(calls_at(run, position))


def readonly(run: Run, position: Passed, holds: bool) -> Events:
    for call in _calls_given(run, position):
        yield from (each for each in call.accesses(position.index) if each.kind == "write")


def writeonly(run: Run, position: Passed, holds: bool) -> Events:
    for call in _calls_given(run, position):
        yield from (a for a in call.observable_accesses(position.index) if a.kind == "read")


def readnone(run: Run, position: Passed, holds: bool) -> Events:
    yield from readonly(run, position, holds)
    yield from writeonly(run, position, holds)


def nofree_argument(run: Run, position: Passed, holds: bool) -> Events:
    return (free for call in _calls_given(run, position) for free in call.frees(position.index))


def captures(run: Run, position: Passed, allowed: ir.Captures) -> Events:
    """What a call in progress has looked at may yet get out, so it waits for the next part."""
    key = captures, position, allowed
    looks: dict[_Look, Capture] = run.notes.pop(key, {})
    for call in _calls_given(run, position):
        for capture in call.captures(position.index):
            parts = capture.components - (
                allowed.ret if capture.how == "returned" else allowed.other
            )
            if parts and capture.how in ("compared", "converted"):
                between = tuple(c for c in capture.activation.stack() if c.serial >= call.serial)
                looks.setdefault((parts, between), capture)
            elif parts:
                yield capture
    for (parts, between), capture in looks.items():
        parts = parts.intersection(*(_can_get_out(run, each) for each in between if each.ended))
        running = tuple(each for each in between if not each.ended)
        if parts.intersection(*(_can_get_out(run, each) for each in running)):
            yield capture
        elif parts and run.outcome == "running":
            run.notes.setdefault(key, {}).setdefault((parts, running), capture)


def _can_get_out(run: Run, call: Activation) -> frozenset[str]:
    """What of a pointer that the call only looked at can have reached its caller."""
    if call.ended in ("unwound", "jumped") or call.effects().access() & ir.WRITE:
        return ir.Captures.ALL.other
    is_void = isinstance(call.function.return_type, ir.VoidType)
    if is_void and (call.ended == "returned" or run.outcome == "running"):
        return frozenset()
    if isinstance(call.function.return_type, ir.PointerType | ir.VoidType):
        return ir.Captures(["address"]).other
    return ir.Captures.ALL.other


def noalias(run: Run, position: Passed | Result | ir.Call, holds: bool) -> Events:
    if isinstance(position, ir.Argument | CallArgument):
        for call in _calls_given(run, position):
            yield from _conflicts(call, position.index)
        return
    for call in calls_at(run, position):
        target = call.result.object if isinstance(call.result, Pointer) else None
        if target is not None and not call.allocated(target) and not _is_said_to_be_new(call):
            yield f"{call}, which is older than the call"


def _is_said_to_be_new(call: Activation) -> bool:
    """Whether the result is stated `noalias`. The run itself holds that to its promise."""
    at_site = call.call is not None and "noalias" in call.call.result_attributes
    return at_site or "noalias" in call.function.result_attributes or call.claimed(call.result)


def _conflicts(call: Activation, index: int) -> Events:
    """Bytes that are changed, and are reached both through the argument and in another way."""
    ours: dict[tuple[object, int], Access] = {}
    others: dict[tuple[object, int], Access] = {}
    through = call.accesses(index)
    objects = dict.fromkeys(access.object for access in through if access.object)
    for access in (each for target in objects for each in call.accesses_to(target)):
        assert access.pointer is not None
        seen = ours if access.pointer.is_based_on(call, index) else others
        for offset in range(access.offset, access.offset + access.size):
            if access.kind == "write" or (access.object, offset) not in seen:
                seen[access.object, offset] = access
    for byte, access in ours.items():
        if (other := others.get(byte)) and "write" in (access.kind, other.kind):
            yield f"through it, {access}\nand not through it, {other}"


def live_blocks(run: Run, function: ir.Function, live: frozenset[ir.Block]) -> Events:
    return (event for event in _entries(run).get(function, ()) if event.block not in live)


@once_per_run
def _entries(run: Run) -> Mapping[ir.Function, list[Entered]]:
    """For each function, one entry into each block that ran."""
    entries = defaultdict(list)
    for block, event in {event.block: event for event in run.events_of(Entered)}.items():
        entries[block.function].append(event)
    return entries


def accesses_of(run: Run, variable: ir.GlobalVariable) -> list[Access]:
    return run.events.select(Access, keys=_origin_of, key=variable)


def _origin_of(access: Access) -> tuple[ir.Value | None, ...]:
    target = access.object
    return (target.origin,) if target and target.kind == "global" else ()


def unused(run: Run, symbol: ir.GlobalValue, holds: bool) -> Events:
    yield from calls_at(run, symbol)
    if isinstance(symbol, ir.GlobalVariable):
        yield from accesses_of(run, symbol)
    for use in symbol.uses:
        # A phi uses only the operand of the edge that was taken.
        if not isinstance(use.user, ir.Phi):
            yield from values_at(run, use.user)


def call_targets(run: Run, site: ir.Call, targets: frozenset[ir.Function]) -> Events:
    for call in calls_at(run, site):
        if call.function not in targets:
            yield call
        elif call.is_shadowed:
            yield f"{call}, in the module's own body, which that name no longer stands for"


def callers(run: Run, function: ir.Function, edges: frozenset[CallEdge]) -> Events:
    direct = {edge.call for edge in edges if not edge.is_callback}
    brokers = {edge.call for edge in edges if edge.is_callback}
    for call in calls_at(run, function):
        if call.call not in direct and not any(each.call in brokers for each in call.stack()):
            caller = attributes.describe(call.call) if call.call else "outside"
            yield f"{call}, called from {caller}"


def assumptions(run: Run, position: Callee, claimed: frozenset[str] | None) -> Events:
    """Each must be stated by a function or a call that is in progress."""
    for call in calls_at(run, position):
        places = [place for each in call.stack() for place in (each.function, each.call) if place]
        texts = (place.attributes.get('"llvm.assume"') for place in places)
        stated = {word for text in texts if isinstance(text, str) for word in text.split(",")}
        if claimed is None or not claimed <= stated:
            yield f"{call} where only {sorted(stated)} is assumed"
