"""Which LDS variables a kernel can reach.

Every instruction counts, dead or not, because lowering deletes none. Lowering follows the last
link, so an ODR body is trusted: any other copy of it names the same variables and callees.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from amdgpu import bodies, targets
from amdgpu.lds.variable_sets import VARIABLE_SETS, VariableSet
from amdgpu.lds.variables import has_lds, inventory, is_used_list, named_in
from attributor import ir
from attributor.attributes import (
    Program,
    address_taken,
    instrumentation_hooks,
    known_edges,
    mentions,
    stated,
    use_list,
)
from attributor.engine import Input, Query, attribute
from attributor.graphs import closure

_CODE_SPACES = (0, 1, 4)


class Pointer(NamedTuple):
    """The position of a call through a pointer, which lets `why` show where that was made.

    Without a `target` it stands for whatever an unknown call runs.
    """

    target: ir.Function | None

    def __str__(self) -> str:
        return f"a pointer to {self.target.reference}" if self.target else "unknown code"


Code = ir.Function | Pointer
UNKNOWN_CODE = Pointer(None)
_Edges = Iterator[tuple[Code, str, ir.Value | None]]  # what is run, why, and where


def kernels_beside_lds(program: Program) -> list[ir.Function]:
    """The kernels, unless the module has no LDS."""
    return targets.kernels(program.module) if has_lds(program.module) else []


@attribute(VARIABLE_SETS, positions=kernels_beside_lds)
def lds(q: Query, code: Code) -> VariableSet:
    """The LDS variables that a kernel can reach."""
    variables, bits = inventory(q, q.program.module).variables, 0
    for number, at in named_in(q, code).items() if isinstance(code, ir.Function) else ():
        own = VariableSet(1 << number, variables)
        bits |= q.blame(own, f"it uses {variables[number]}", at=at).bits
    return VariableSet(bits | through_calls(q, code), variables)


def through_calls(q: Query, code: Code) -> int:
    """The bits of the variables that some code can reach through its calls."""
    bits = 0
    for callee, reason, at in _edges(q, code):
        bits |= q.blame(q.get(lds, callee), reason, at=at, because=(lds, callee)).bits
    return bits


def _edges(q: Query, code: Code) -> _Edges:
    match code:
        case ir.Function():
            for call in bodies.calls_in(q, code):
                yield from _edges_of_call(q, call)
            for name in instrumentation_hooks(code):
                hook = bodies.symbol_named(q, name)
                callee: Code = hook if isinstance(hook, ir.Function) else UNKNOWN_CODE
                yield callee, f"it is instrumented to call {name}", code
            if reason := _runs_unseen_code(q, code):
                yield UNKNOWN_CODE, reason, code
        case Pointer(ir.Function() as target):
            at = _taken(q, q.program.module).get(target)
            yield target, "its address is taken" if at else "it is listed", at
        case _:
            for function, at in _taken(q, q.program.module).items():
                yield function, f"it may call {function.reference}, whose address is taken", at


def _runs_unseen_code(q: Query, function: ir.Function) -> str | None:
    """Why a call of the function may run code that is not in its body, or None."""
    if function.is_declaration:
        is_leaf = "nocallback" in stated(q, function)
        return None if is_leaf else "it is only declared, and may call back"
    if not targets.is_kernel(function) and not q.program.is_final_or_odr(function):
        return f"the linker may pick another body for it ({function.linkage} linkage)"
    return "it runs its prologue data" if function.prologue else None


def _edges_of_call(q: Query, call: ir.Call) -> _Edges:
    callee = bodies.through_aliases(q.program, call.callee)
    if isinstance(callee, ir.InlineAsm):
        if bodies.may_call(callee) and not call.has("nocallback"):
            for named in bodies.symbols_in_assembly(q, callee):
                if isinstance(named, ir.Function):
                    yield named, f"its inline assembly may call {named.reference}", call
            yield UNKNOWN_CODE, "its inline assembly may make a call", call
        return
    if isinstance(callee, ir.Function):
        if callee.is_declaration and _is_leaf(call, callee):
            return
        yield callee, f"it calls {callee.reference}", call
        if callee is not call.callee:
            return
    called = _targets(q, call)
    if called is None:
        yield UNKNOWN_CODE, "it makes a call whose target is not known", call
        listed = call.metadata.get("callees")  # another module may have taken their addresses
        called = [f for f in listed.operands if isinstance(f, ir.Function)] if listed else []
    yield from ((Pointer(f), "it calls through a pointer", call) for f in called if f is not callee)


def _is_leaf(call: ir.Call, declaration: ir.Function) -> bool:
    """Hand-written IR states nothing of intrinsics, but one can only call what it is given."""
    pointers = (each.type for each in call.arguments if isinstance(each.type, ir.PointerType))
    is_given_code = any(each.address_space in _CODE_SPACES for each in pointers)
    return call.has("nocallback") or (declaration.is_intrinsic and not is_given_code)


def _targets(q: Query, call: ir.Call) -> list[ir.Function] | None:
    """The functions that a call is proved to run, with the callbacks of call models."""
    # Such a call is undefined, but a hand-written one stands for a call of anything.
    is_undefined = isinstance(call.callee, ir.ConstantNull | ir.Poison | ir.Undef)
    if is_undefined or (edges := known_edges(q, call)) is None:
        return None
    if q.program.closed_world and not isinstance(call.callee, ir.Constant):
        # The core falls back on every function that is mentioned, in the `used` lists too.
        return [edge.callee for edge in edges if edge.callee in _taken(q, q.program.module)]
    return [edge.callee for edge in edges]


@Input
def _taken(q: Query, module: ir.Module) -> Mapping[ir.Function, ir.Value]:
    """The functions that an unknown call can go to, each with a place that takes its address."""
    # A virtual use may be a new pointer to its function.
    taken: dict[ir.Function, ir.Value] = {each: each for each in q.program.virtually_used}
    for function in address_taken(q, module):
        if not targets.is_entry_point(function) and not function.is_intrinsic:
            for mention, uses in reversed(list(mentions(q, function).items())):
                is_label = all(isinstance(use.value, ir.BlockAddress) for use in uses)
                if not (mention.is_call or is_label or is_used_list(mention.at)):
                    taken[function] = uses[0].user
    return taken


@Input
def inspected_by_llc(q: Query, module: ir.Module) -> frozenset[ir.Function]:
    """The functions that llc's coarser analysis may take a kernel to reach.

    It refuses a module in which one of them names LDS that has no address.
    """
    miscalled = (
        function
        for function in module.functions
        for call in ir.direct_calls(use_list(q, function))
        if call.function_type is not function.function_type
    )
    roots = [*targets.kernels(module), *_taken(q, module), *miscalled]
    return frozenset(closure(roots, partial(bodies.direct_callees, q)))
