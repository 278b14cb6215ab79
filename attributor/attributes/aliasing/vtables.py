"""What C++ promises of a virtual call, even if nothing is known of its object.

A vtable pointer points to an address point of a vtable. So a function that only vtables hold is
reached by a virtual call only if it is in that call's slot, with that call's signature. Clang marks
the loads of vtable pointers for type-based alias analysis, and names vtables by the Itanium ABI.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from attributor import ir
from attributor.attributes.contents import initializers
from attributor.attributes.control.uses import mentions
from attributor.attributes.framework.inputs import use_list
from attributor.attributes.pointers.addresses import address_of
from attributor.attributes.value.ssa import definition
from attributor.engine import Input, Query

_VTABLES = ("_ZTV", "_ZTC")
_TRAPS = ("__cxa_pure_virtual", "__cxa_deleted_virtual")  # they stand in slots of any signature


def possible(q: Query, call: ir.Call, functions: Iterable[ir.Function]) -> Iterable[ir.Function]:
    """Those of some functions that a call can reach. That is all, unless the call is virtual."""
    load = definition(q, call.callee)
    if not isinstance(load, ir.Load):
        return functions
    slot = address_of(q, load.pointer)
    if slot.constant is None or not _loads_vtable_pointer(slot.base):
        return functions
    layout, module = q.program.data_layout, q.program.module
    in_slot = {
        initializers.read(layout, vtable.initializer, point + slot.constant, load.type)
        for vtable, points in _address_points(q, module).items()
        if vtable.initializer
        for point in points
    }
    return [
        each
        for each in functions
        if (each in in_slot or each not in _only_virtual(q, module))
        and (each.function_type is call.function_type or each.name in _TRAPS)
    ]


def _loads_vtable_pointer(value: ir.Value) -> bool:
    tag = value.metadata.get("tbaa") if isinstance(value, ir.Load) else None
    type = tag.operands[0] if tag and tag.operands else None
    return isinstance(type, ir.MDNode) and ir.MDString("vtable pointer") in type.operands


@Input
def _address_points(q: Query, module: ir.Module) -> Mapping[ir.GlobalVariable, list[int]]:
    """The local vtables that are used only at constant offsets, with those."""
    found = {}
    for vtable in module.symbols:
        if not (isinstance(vtable, ir.GlobalVariable) and vtable.name.startswith(_VTABLES)):
            continue
        if vtable.is_local and vtable.is_constant and q.program.data_layout.is_known:
            users = [use.user for use in use_list(q, vtable)]
            addresses = [address_of(q, each) for each in users if isinstance(each, ir.ConstantExpr)]
            points = [a.constant for a in addresses if a.base is vtable and a.constant is not None]
            if len(points) == len(users):
                found[vtable] = points
    return found


@Input
def _only_virtual(q: Query, module: ir.Module) -> frozenset[ir.Function]:
    """The local functions whose addresses only such vtables have."""
    vtables = _address_points(q, module)
    return frozenset(
        function
        for function in module.functions
        if function.is_local
        and function not in q.program.virtually_used
        and all(each.is_call or each.at in vtables for each in mentions(q, function))
    )
