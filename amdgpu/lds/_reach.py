"""Which LDS variables a kernel can reach.

Every instruction counts, dead or not, because lowering deletes none.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from amdgpu import targets
from amdgpu.lds._sets import VARIABLE_SETS, VariableSet
from amdgpu.lds._variables import (
    direct_uses,
    has_lds,
    inventory,
    is_named_by_callees,
    is_used_list,
    summary,
)
from attributor.attributes import Program, call_targets, doubt, known_edges, stated, use_list
from attributor.engine import Input, Query, attribute, solve
from attributor.ir import (
    BlockAddress,
    Call,
    Constant,
    Function,
    InlineAsm,
    Module,
    PointerType,
    Value,
)

_CODE_SPACES = (0, 1, 4)


class UnknownCode:
    """The position of whatever an unknown call runs."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UnknownCode)

    def __hash__(self) -> int:
        return 0

    def __str__(self) -> str:
        return "unknown code"


class PointerTo:
    """The position of a call through a pointer, which lets `why` show where that was made."""

    def __init__(self, function: Function) -> None:
        self.function = function

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PointerTo) and self.function is other.function

    def __hash__(self) -> int:
        return hash(self.function)

    def __str__(self) -> str:
        return f"a pointer to {self.function.reference}"


Code = Function | PointerTo | UnknownCode
_UNKNOWN = UnknownCode()


class ResolvedProgram(Program):
    """A program whose calls through pointers were resolved by an earlier solve.

    What is left of `lds` is then a walk of the call graph, which is quick enough to finish even
    when that solve had to stop. A call that is not in `pointer_calls` may go anywhere.
    """

    pointer_calls: Mapping[Call, Sequence[Function] | None]


def kernels_beside_lds(program: Program) -> list[Function]:
    """The kernels, unless the module has no LDS."""
    return targets.kernels(program.module) if has_lds(program.module) else []


@attribute(VARIABLE_SETS, positions=kernels_beside_lds)
def lds(q: Query, code: Code) -> VariableSet:
    """The LDS variables that a kernel can reach."""
    found = inventory(q, q.program.module)
    bits = 0
    if isinstance(code, Function):
        for number, user in summary(q, code).named.items():
            reason = f"it uses {found.variables[number]}"
            bits |= q.blame(VariableSet(1 << number, found), reason, at=user).bits
        bits |= through_calls(q, code)
    elif isinstance(code, PointerTo):
        at = _address_taken(q, q.program.module).get(code.function)
        bits = _read(q, code.function, "its address is taken" if at else "it is listed", at)
    else:
        for function, at in _address_taken(q, q.program.module).items():
            reason = f"it may call {function.reference}, whose address is taken"
            bits |= _read(q, function, reason, at)
    return VariableSet(bits, found)


def _read(q: Query, code: Code, reason: str, at: object) -> int:
    return q.blame(q.get(lds, code), reason, at=at, because=(lds, code)).bits


def through_calls(q: Query, function: Function) -> int:
    """The bits of the variables that a function can reach through its calls."""
    if not is_named_by_callees(q, function.module):
        return 0
    bits = 0
    for call in summary(q, function).calls:
        bits |= _through_call(q, call)
    if function.is_declaration:
        if "nocallback" not in stated(q, function):
            bits |= _read(q, _UNKNOWN, "it is only declared, and may call back", function)
    elif not targets.is_kernel(function) and not q.program.is_final(function):
        reason = f"the linker may pick another body for it ({function.linkage} linkage)"
        bits |= _read(q, _UNKNOWN, reason, function)
    return bits


def _through_call(q: Query, call: Call) -> int:
    callee = call.callee
    if isinstance(callee, Function) and not doubt(q, callee):
        return _read(q, callee, f"it calls {callee.reference}", call)
    if isinstance(callee, InlineAsm):
        is_leaf = call.has("nocallback") or not callee.text.strip()
        return 0 if is_leaf else _read(q, _UNKNOWN, "its inline assembly may make a call", call)
    if isinstance(callee, Function) and callee.is_declaration and _is_leaf(call, callee):
        return 0
    called = _targets(q, call)
    bits = 0
    if called is None:
        bits = _read(q, _UNKNOWN, "it makes a call whose target is not known", call)
        listed = call.metadata.get("callees")  # another module may have taken their addresses
        called = [each for each in listed.operands if isinstance(each, Function)] if listed else []
    for function in called:
        if function is callee:
            bits |= _read(q, function, f"it calls {function.reference}", call)
        else:
            bits |= _read(q, PointerTo(function), "it calls through a pointer", call)
    return bits


def _is_leaf(call: Call, declaration: Function) -> bool:
    """Hand-written IR states nothing of intrinsics, but one can only call what it is given."""
    return call.has("nocallback") or (
        declaration.is_intrinsic
        and not any(
            isinstance(each.type, PointerType) and each.type.address_space in _CODE_SPACES
            for each in call.arguments
        )
    )


def _targets(q: Query, call: Call) -> Sequence[Function] | None:
    """The functions that a call is proved to go to."""
    if not isinstance(call.callee, Function):
        if isinstance(q.program, ResolvedProgram):
            return q.program.pointer_calls.get(call)
        if call in _calls_to_nowhere(q, q.program.module):
            return None
    return _along_edges(q, call)


def resolve_pointer_calls(q: Query) -> dict[Call, Sequence[Function] | None]:
    """A question to a solution, whose answer is for a `ResolvedProgram`."""
    assert call_targets.positions is not None
    if not is_named_by_callees(q, q.program.module):
        return {}
    calls = call_targets.positions(q.program)
    return {call: _along_edges(q, call) for call in calls if q.get(call_targets, call)}


def _along_edges(q: Query, call: Call) -> list[Function] | None:
    module, callee = q.program.module, call.callee
    if not isinstance(callee, Constant) and _has_hidden_launches(q, module):
        return None
    edges = known_edges(q, call)
    if edges is None:
        return None
    if q.program.closed_world and not isinstance(callee, Constant):
        # The core falls back on every function that is mentioned, in the `used` lists too.
        taken = _address_taken(q, module)
        return [edge.callee for edge in edges if edge.callee in taken]
    return [edge.callee for edge in edges]


@Input
def _calls_to_nowhere(q: Query, module: Module) -> frozenset[Call]:
    """The calls with no possible target. They are dead or undefined, and count as unknown.

    That makes fewer targets worse than more, which is not monotone, so it takes a solve of its own.
    """
    found = solve(q.program, [call_targets], explain=False).values(call_targets)
    return frozenset(call for call, functions in found.items() if functions == frozenset())


@Input
def _has_hidden_launches(q: Query, module: Module) -> bool:
    """The core takes a local kernel for dead, and so misses the pointers that it hands on."""
    return any(kernel.is_local for kernel in targets.kernels(module))


@Input
def _address_taken(q: Query, module: Module) -> Mapping[Function, Value]:
    """The functions that an unknown call can go to, each with a place that takes its address."""
    taken: dict[Function, Value] = {}
    for function in module.functions:
        if targets.is_entry_point(function) or function.is_intrinsic:
            continue
        for use in direct_uses(function):
            user = use.user
            is_call = isinstance(user, Call) and user.is_callee(use) and use.value is function
            if not (is_call or is_used_list(user) or isinstance(use.value, BlockAddress)):
                taken[function] = user
                break
    # A virtual use may be a new pointer to its function.
    return {function: function for function in q.program.virtually_used} | taken


@Input
def inspected_by_llc(q: Query, module: Module) -> frozenset[Function]:
    """The functions that llc's coarser analysis may take a kernel to reach.

    It refuses a module in which one of them names LDS that has no address.
    """
    seen: set[Function] = set()

    def spread(pending: list[Function]) -> None:
        seen.update(pending)
        for function in pending:
            for call in summary(q, function).calls:
                if isinstance(callee := call.callee, Function) and callee not in seen:
                    seen.add(callee)
                    pending.append(callee)

    spread([*targets.kernels(module), *_address_taken(q, module)])
    spread([f for f in module.functions if f not in seen and _is_called_as_another_type(q, f)])
    return frozenset(seen)


def _is_called_as_another_type(q: Query, function: Function) -> bool:
    return any(
        isinstance(call := use.user, Call)
        and call.is_callee(use)
        and call.function_type is not function.function_type
        for use in use_list(q, function)
    )
