"""What can go wrong when allocation is interposed: self-calls, and mixing the two heaps.

These attributes look for faults, so they follow the paths that the module shows and take unknown
code to add none. They describe the program as it is after interposition.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from amdgpu.hip import _allocators
from amdgpu.hip._allocators import (
    PREFIX,
    REPLACEMENT_NAMES,
    has_replacements,
    is_interposed,
    library_name,
)
from amdgpu.hip._runtime import callee_name
from attributor.attributes import (
    Program,
    Result,
    address_taken,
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
from attributor.ir import (
    Argument,
    Call,
    Function,
    GlobalAlias,
    GlobalVariable,
    Instruction,
    Load,
    Phi,
    PointerType,
    Return,
    Select,
    Store,
    Value,
)

UNCALLED = BitSet(*(f"no {name.removeprefix(PREFIX)}" for name in REPLACEMENT_NAMES))
_HEAPS = BitSet("not interposed memory", "not system memory")
_NOT_INTERPOSED, _NOT_SYSTEM = (
    _HEAPS.part("not interposed memory"),
    _HEAPS.part("not system memory"),
)


def never_calls(replacement: Function) -> int:
    return UNCALLED.part(f"no {replacement.name.removeprefix(PREFIX)}")


def shown_callees(q: Query, call: Call) -> Sequence[Function]:
    """The targets that data flow gives, without a closed world's guess of every function."""
    if isinstance(call.callee, Function):
        return [call.callee]
    found = q.get(call_targets, call) or frozenset()
    if q.program.closed_world and found >= address_taken(q, q.program.module):
        return [f for f in found if len(found) == 1 and f.function_type is call.function_type]
    return list(found)


def _definitions(program: Program) -> list[Function]:
    return program.definitions if has_replacements(program.module) else []


@attribute(UNCALLED, positions=_definitions)
def interposed_calls(q: Query, function: Function) -> int:
    """The hipstdpar replacements that interposition does not make the function call."""
    claims = UNCALLED.best
    for call in (each for block in body(q, function) for each in block.instructions):
        if not isinstance(call, Call):
            continue
        q.at = call
        for callee in shown_callees(q, call):
            if replacement := _allocators.redirected(q, call, callee):
                reason = f"its call of {callee.reference} becomes one of {replacement.reference}"
                claims &= q.blame(UNCALLED.best & ~never_calls(replacement), reason)
                callee = replacement
            if not callee.is_declaration and callee.name not in _allocators.HIDDEN:
                claims &= q.get(interposed_calls, callee)
    return claims


def _allocated(q: Query, call: Call, callee: Function) -> int:
    if is_interposed(q, call, callee):
        return q.blame(_NOT_SYSTEM, f"{callee.reference} is interposed", at=call)
    return q.blame(_NOT_INTERPOSED, f"{callee.reference} is not interposed", at=call)


@attribute(_HEAPS)
def heap_origin(q: Query, position: Value | Result) -> int:
    """The heaps from which no path is seen to a pointer."""
    claims = _HEAPS.best
    if isinstance(position, Call):
        for callee in shown_callees(q, position):
            if library_name(callee) in _allocators.RETURNS_MEMORY:
                claims &= _allocated(q, position, callee)
    elif isinstance(position, Load) and q.get(loaded_values, position) is None:
        for use in use_list(q, position.pointer) if _has_uses(position.pointer) else ():
            call = use.user
            if isinstance(call, Call) and use.index == 0 and isinstance(call.callee, Function):
                if library_name(call.callee) in _allocators.STORES_MEMORY:
                    claims &= _allocated(q, call, call.callee)
    for source, place in _copied_from(q, position):
        q.at = place
        claims &= _origin_of(q, source)
    return claims


def _has_uses(pointer: Value) -> bool:
    return isinstance(pointer, Instruction | Argument | GlobalVariable)


def _base(q: Query, pointer: Value) -> Value:
    return stripped(q.program.data_layout, pointer).base


def _origin_of(q: Query, source: Value | Result) -> int:
    if isinstance(source, Value):
        source = _base(q, source)
    is_computed = isinstance(source, Result | Argument | Call | Load | Phi | Select)
    if not is_computed or not isinstance(source.type, PointerType):
        return _HEAPS.best
    return q.get(heap_origin, source)


_Copies = Iterator[tuple[Value | Result, Instruction | None]]


def _copied_from(q: Query, position: Value | Result) -> _Copies:
    """Like `sources`, but gives those that are known where there may be more."""
    match position:
        case Phi():
            for value, block in position.incoming:
                if is_edge_live(q, block, position.block):
                    yield value, block.terminator
        case Select():
            yield from sources(q, position)
        case Load():
            yield from _stored(q, position)
        case Call():
            yield from _returned(q, position)
        case Result():
            for end in (block.terminator for block in body(q, position.function)):
                if isinstance(end, Return) and end.value is not None and is_reached(q, end):
                    yield end.value, end
        case Argument() if library_name(position.function) not in _allocators.RELEASES_MEMORY:
            # What a replacement is given, it may rightly hand to the system's allocator.
            for use in use_list(q, position.function):
                call = use.user
                if isinstance(call, Call) and call.is_callee(use) and is_reached(q, call):
                    if position.index < len(call.arguments) and not position.has("byval"):
                        yield call.arguments[position.index], call


def _stored(q: Query, load: Load) -> _Copies:
    held = q.get(loaded_values, load)
    if held is not None:
        yield from ((each.value, None) for each in held)
    elif isinstance(load.pointer, GlobalVariable):
        for use in use_list(q, load.pointer):
            if isinstance(store := use.user, Store) and store.pointer is load.pointer:
                yield store.value, store


def _returned(q: Query, call: Call) -> _Copies:
    callees = [
        f for f in shown_callees(q, call) if library_name(f) not in _allocators.RETURNS_MEMORY
    ]
    objects = objects_of(q, call) if callees else None
    if objects is not None and call not in objects:  # it hands back one of this call's operands
        yield from ((each, None) for each in objects)
    else:
        yield from ((Result(callee), None) for callee in callees if not callee.is_declaration)


def releases(program: Program) -> list[Call]:
    """The calls that may free memory, in a module that has replacements."""
    return [
        call
        for function in _definitions(program)
        for call in function.instructions()
        if isinstance(call, Call)
        and call.arguments
        and isinstance(call.arguments[0].type, PointerType)
        and (callee_name(call) in _allocators.RELEASES_MEMORY or _is_indirect(call))
    ]


def _is_indirect(call: Call) -> bool:
    return isinstance(call.callee, Instruction | Argument | GlobalAlias)


@attribute(FLAG, positions=releases)
def same_heap(q: Query, call: Call) -> bool:
    """No path is seen on which a call frees memory of the other heap, after interposition."""
    for callee in shown_callees(q, call):
        if library_name(callee) in _allocators.RELEASES_MEMORY and is_reached(q, call):
            interposed = is_interposed(q, call, callee)
            wanted = _NOT_SYSTEM if interposed else _NOT_INTERPOSED
            if not _origin_of(q, call.arguments[0]) & wanted:
                state = "is interposed" if interposed else "is not interposed"
                because = (heap_origin, _base(q, call.arguments[0]), wanted)
                q.give_up(f"{callee.reference} {state}", at=call, because=because)
    return True
