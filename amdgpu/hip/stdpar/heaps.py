"""What can go wrong when allocation is interposed: self-calls, and mixing the two heaps.

These attributes look for faults, so they follow the paths that the module shows and take unknown
code to add none. They describe the program as it is after interposition.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from amdgpu.bodies import calls_in
from amdgpu.hip.call_targets import shown_targets
from amdgpu.hip.runtime import callee_name
from amdgpu.hip.stdpar import allocators
from amdgpu.hip.stdpar.allocators import PREFIX, RELEASES_MEMORY, RETURNS_MEMORY, library_name
from attributor import ir
from attributor.attributes import (
    Program,
    Result,
    body,
    call_targets,
    is_edge_live,
    is_reached,
    loaded_values,
    objects_of,
    sources,
    stripped,
    use_list,
)
from attributor.engine import FLAG, BitSet, Query, attribute

UNCALLED = BitSet(*(f"no {name.removeprefix(PREFIX)}" for name in allocators.REPLACEMENT_NAMES))
_HEAPS = BitSet("not interposed memory", "not system memory")
_NOT_INTERPOSED, _NOT_SYSTEM = 1, 2


def never_calls(replacement: ir.Function) -> int:
    return UNCALLED.part(f"no {replacement.name.removeprefix(PREFIX)}")


def shown_callees(q: Query, call: ir.Call) -> Sequence[ir.Function]:
    """The targets that data flow gives. A closed world's guess counts if it leaves only one."""
    if (shown := shown_targets(q, call)) is not None:
        return shown
    found = q.get(call_targets, call) or frozenset()
    return [each for each in found if len(found) == 1 and each.function_type is call.function_type]


def _definitions(program: Program) -> list[ir.Function]:
    return program.definitions if allocators.has_replacements(program.module) else []


@attribute(UNCALLED, positions=_definitions)
def interposed_calls(q: Query, function: ir.Function) -> int:
    """The hipstdpar replacements that interposition does not make the function call."""
    claims = UNCALLED.best
    for call in calls_in(q, function):
        q.at = call
        for callee in shown_callees(q, call):
            if replacement := allocators.redirected(q, call, callee):
                reason = f"its call of {callee.reference} becomes one of {replacement.reference}"
                claims &= q.blame(UNCALLED.best & ~never_calls(replacement), reason)
                callee = replacement
            if not callee.is_declaration and callee.name not in allocators.HIDDEN:
                claims &= q.get(interposed_calls, callee)
    return claims


def _allocated(q: Query, call: ir.Call, callee: ir.Function) -> int:
    if allocators.is_interposed(q, call, callee):
        return q.blame(_NOT_SYSTEM, f"{callee.reference} is interposed", at=call)
    return q.blame(_NOT_INTERPOSED, f"{callee.reference} is not interposed", at=call)


@attribute(_HEAPS)
def heap_origin(q: Query, position: ir.Value | Result) -> int:
    """The heaps from which no path is seen to a pointer."""
    claims = _HEAPS.best
    if isinstance(position, ir.Call):
        for callee in shown_callees(q, position):
            if library_name(callee) in RETURNS_MEMORY:
                claims &= _allocated(q, position, callee)
    elif isinstance(position, ir.Load) and q.get(loaded_values, position) is None:
        has_uses = isinstance(position.pointer, ir.Instruction | ir.Argument | ir.GlobalVariable)
        for use in use_list(q, position.pointer) if has_uses else ():
            match use.user:
                case ir.Call(callee=ir.Function() as callee) as call if use.index == 0:
                    if library_name(callee) in allocators.STORES_MEMORY:
                        claims &= _allocated(q, call, callee)
    for source, place in _copied_from(q, position):
        q.at = place
        claims &= _origin_of(q, source)
    return claims


def _base(q: Query, pointer: ir.Value) -> ir.Value:
    return stripped(q.program.data_layout, pointer).base


def _origin_of(q: Query, source: ir.Value | Result) -> int:
    if isinstance(source, ir.Value):
        source = _base(q, source)
    is_computed = isinstance(source, Result | ir.Argument | ir.Call | ir.Load | ir.Phi | ir.Select)
    if not is_computed or not isinstance(source.type, ir.PointerType):
        return _HEAPS.best
    return q.get(heap_origin, source)


_Copies = Iterator[tuple[ir.Value | Result, ir.Instruction | None]]


def _copied_from(q: Query, position: ir.Value | Result) -> _Copies:
    """Like `sources`, but gives those that are known where there may be more."""
    match position:
        case ir.Phi():
            for value, block in position.incoming:
                if is_edge_live(q, block, position.block):
                    yield value, block.terminator
        case ir.Select():
            yield from sources(q, position)
        case ir.Load():
            yield from _stored(q, position)
        case ir.Call():
            yield from _returned(q, position)
        case Result():
            for end in (block.terminator for block in body(q, position.function)):
                if isinstance(end, ir.Return) and end.value is not None and is_reached(q, end):
                    yield end.value, end
        case ir.Argument() if library_name(position.function) not in RELEASES_MEMORY:
            # What a replacement is given, it may rightly hand to the system's allocator.
            for call in ir.direct_calls(use_list(q, position.function)):
                is_passed = position.index < len(call.arguments) and not position.has("byval")
                if is_passed and is_reached(q, call):
                    yield call.arguments[position.index], call


def _stored(q: Query, load: ir.Load) -> _Copies:
    held = q.get(loaded_values, load)
    if held is not None:
        yield from ((each.value, None) for each in held)
    elif isinstance(load.pointer, ir.GlobalVariable):
        for use in use_list(q, load.pointer):
            if isinstance(store := use.user, ir.Store) and store.pointer is load.pointer:
                yield store.value, store


def _returned(q: Query, call: ir.Call) -> _Copies:
    callees = [f for f in shown_callees(q, call) if library_name(f) not in RETURNS_MEMORY]
    objects = objects_of(q, call) if callees else None
    if objects is not None and call not in objects:  # it hands back one of this call's operands
        yield from ((each, None) for each in objects)
    else:
        yield from ((Result(callee), None) for callee in callees if not callee.is_declaration)


def releases(program: Program) -> list[ir.Call]:
    """The calls that may free memory, in a module that has replacements."""
    return [
        call
        for function in _definitions(program)
        for call in function.instructions()
        if isinstance(call, ir.Call)
        and call.arguments
        and isinstance(call.arguments[0].type, ir.PointerType)
        and (callee_name(call) in RELEASES_MEMORY or _is_indirect(call))
    ]


def _is_indirect(call: ir.Call) -> bool:
    return isinstance(call.callee, ir.Instruction | ir.Argument | ir.GlobalAlias)


@attribute(FLAG, positions=releases)
def same_heap(q: Query, call: ir.Call) -> bool:
    """No path is seen on which a call frees memory of the other heap, after interposition."""
    for callee in shown_callees(q, call):
        if library_name(callee) in RELEASES_MEMORY and is_reached(q, call):
            interposed = allocators.is_interposed(q, call, callee)
            wanted = _NOT_SYSTEM if interposed else _NOT_INTERPOSED
            if not _origin_of(q, call.arguments[0]) & wanted:
                state = "is interposed" if interposed else "is not interposed"
                because = (heap_origin, _base(q, call.arguments[0]), wanted)
                q.give_up(f"{callee.reference} {state}", at=call, because=because)
    return True
