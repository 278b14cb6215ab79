"""Which LDS variables a kernel can reach.

Every instruction counts, dead or not, because lowering deletes none. Lowering follows the last
link, so an ODR body is trusted: any other copy of it names the same variables and callees.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from amdgpu import targets
from amdgpu._hidden_calls import hooks_of, may_call, names_in, symbol_named
from amdgpu._linkage import is_the_definition, through_aliases
from amdgpu.lds._sets import VARIABLE_SETS, VariableSet
from amdgpu.lds._variables import direct_uses, has_lds, inventory, is_used_list, summary
from attributor.attributes import Program, known_edges, stated, use_list
from attributor.engine import Input, Query, attribute
from attributor.ir import (
    BlockAddress,
    Call,
    Constant,
    ConstantNull,
    Function,
    InlineAsm,
    Module,
    PointerType,
    Poison,
    Undef,
    Value,
)

_CODE_SPACES = (0, 1, 4)
_NO_FUNCTION = (ConstantNull, Poison, Undef)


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
    bits = 0
    for call in summary(q, function).calls:
        bits |= _through_call(q, call)
    for name in hooks_of(function):
        hook = symbol_named(q, name)
        callee = hook if isinstance(hook, Function) else _UNKNOWN
        bits |= _read(q, callee, f"it is instrumented to call {name}", function)
    if reason := _runs_unseen_code(q, function):
        bits |= _read(q, _UNKNOWN, reason, function)
    return bits


def _runs_unseen_code(q: Query, function: Function) -> str | None:
    """Why a call of the function may run code that is not in its body, or None."""
    if function.is_declaration:
        is_leaf = "nocallback" in stated(q, function)
        return None if is_leaf else "it is only declared, and may call back"
    if not targets.is_kernel(function) and not is_the_definition(q.program, function):
        return f"the linker may pick another body for it ({function.linkage} linkage)"
    return "it runs its prologue data" if function.prologue else None


def _through_call(q: Query, call: Call) -> int:
    callee = through_aliases(q.program, call.callee)
    if isinstance(callee, InlineAsm):
        return _through_assembly(q, call, callee)
    bits = 0
    if isinstance(callee, Function):
        if callee.is_declaration and _is_leaf(call, callee):
            return 0
        bits = _read(q, callee, f"it calls {callee.reference}", call)
        if callee is not call.callee:
            return bits
    called = _targets(q, call)
    if called is None:
        bits |= _read(q, _UNKNOWN, "it makes a call whose target is not known", call)
        listed = call.metadata.get("callees")  # another module may have taken their addresses
        called = [each for each in listed.operands if isinstance(each, Function)] if listed else []
    for function in called:
        if function is not callee:
            bits |= _read(q, PointerTo(function), "it calls through a pointer", call)
    return bits


def _through_assembly(q: Query, call: Call, assembly: InlineAsm) -> int:
    if not may_call(assembly) or call.has("nocallback"):
        return 0
    bits = 0
    for name in names_in(assembly):
        if isinstance(named := symbol_named(q, name), Function):
            bits |= _read(q, named, f"its inline assembly may call {named.reference}", call)
    return bits | _read(q, _UNKNOWN, "its inline assembly may make a call", call)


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
    """The functions that a call is proved to run, with the callbacks of call models."""
    # Such a call is undefined, but a hand-written one stands for a call of anything.
    edges = None if isinstance(call.callee, _NO_FUNCTION) else known_edges(q, call)
    if edges is None:
        return None
    if q.program.closed_world and not isinstance(call.callee, Constant):
        # The core falls back on every function that is mentioned, in the `used` lists too.
        taken = _address_taken(q, q.program.module)
        return [edge.callee for edge in edges if edge.callee in taken]
    return [edge.callee for edge in edges]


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
