"""Running a kernel as one work-group, and holding the run to its frame.

This judges the lowering, so it reads the markers as llc does and shares no code with the pass.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

from attributor import interpreter, ir
from attributor.attributes import parts_of
from attributor.interpreter import Access, External, Machine, Run

_LDS = 3
_KERNEL_ID = "llvm.amdgcn.lds.kernel.id"
_NO_KERNEL_ID = '"amdgpu-no-lds-kernel-id"'


class WorkGroup(NamedTuple):
    """One launch. `static` names the LDS variables of fixed size that it touched.

    `faults` says how it left its frame; of a module that is not lowered, that is every access.
    """

    run: Run
    static: frozenset[str]
    faults: list[str]


def run_work_group(
    text: str,
    kernel: str,
    arguments: Iterable[Any] = (),
    *,
    threads: int = 2,
    dynamic_size: int = 64,
    externals: Mapping[str, External] | None = None,
    lowered: bool = True,
) -> WorkGroup:
    """Run a kernel of the module in `text`. Arguments are as for `interpreter.run`.

    Of inline assembly it runs `s_nop`, and `s_swappc` as a call of its first operand with the rest.
    """
    module = ir.parse_module(text)
    _replace_assembly(module)
    function = module.function(kernel)
    size = int(str(function.attributes.get('"amdgpu-lds-size"', 0)).partition(",")[0])
    area, faults = _merge_dynamic(function, size, dynamic_size, lowered)
    run = interpreter.run(
        module,
        function,
        arguments,
        threads=threads,
        externals={_KERNEL_ID: lambda machine: _kernel_id(machine, function), **(externals or {})},
    )
    touched: dict[ir.GlobalVariable, Access] = {}
    for access in run.events_of(Access):
        origin = access.object and access.object.origin
        if isinstance(origin, ir.GlobalVariable) and origin.address_space == _LDS:
            touched.setdefault(origin, access)
    touched.pop(area, None)
    if lowered:
        faults += _frame_faults(touched, size)
    return WorkGroup(run, frozenset(each.name for each in touched), faults)


def _replace_assembly(module: ir.Module) -> None:
    for call in [each for function in module.functions for each in function.instructions()]:
        if not isinstance(call, ir.Call) or not isinstance(call.callee, ir.InlineAsm):
            continue
        if call.callee.text.startswith("s_swappc"):
            target, *arguments = call.arguments
            type = ir.FunctionType(call.type, [each.type for each in arguments])
            call.replace_uses(
                call.block.insert(ir.Call(target, arguments, function_type=type), call)
            )
        elif not call.callee.text.startswith("s_nop"):
            continue
        call.erase()


def _number(value: ir.GlobalValue, kind: str) -> int | None:
    node = value.metadata.get(kind)
    return node.operands[0].value if node else None


def _size(variable: ir.GlobalVariable) -> int:
    return variable.module.data_layout.alloc_size(variable.value_type) or 0


def _align(variable: ir.GlobalVariable) -> int:
    return variable.align or variable.module.data_layout.abi_align(variable.value_type)


def _merge_dynamic(
    kernel: ir.Function, static_size: int, size: int, lowered: bool
) -> tuple[ir.GlobalVariable, list[str]]:
    """Make one object of all that starts at the kernel's dynamic area."""
    module = kernel.module
    dynamic = [v for v in module.variables if v.address_space == _LDS and not _size(v)]
    type = ir.ArrayType(ir.IntType(8), size)
    area = module.add_variable("dynamic", type, ir.Undef(type), address_space=_LDS, align=1024)
    area.linkage = "internal"
    if not lowered:
        for variable in dynamic:
            variable.replace_uses(area)
        return area, []

    operands = (operand for each in kernel.instructions() for operand in each.operands)
    named = {part for each in operands if isinstance(each, ir.Constant) for part in parts_of(each)}
    own = [variable for variable in dynamic if variable in named]
    start = static_size + -static_size % max(map(_align, own), default=1)
    faults = []
    for variable in own:
        address = _number(variable, "absolute_symbol")
        if address not in (None, start):
            faults.append(f"{variable.reference} is at {address}, but dynamic LDS is at {start}")
        variable.replace_uses(area)
    return area, faults


def _kernel_id(machine: Machine, kernel: ir.Function) -> int:
    _, *callers = machine.activation.stack()
    for activation in callers:
        call = activation.call
        if activation.function.has(_NO_KERNEL_ID) or (call and call.has(_NO_KERNEL_ID)):
            name = activation.function.reference
            machine.undefined("lds-kernel-id", f"{name} is not passed the kernel's number")
    number = _number(kernel, _KERNEL_ID)
    if number is None:
        machine.undefined("lds-kernel-id", f"{kernel.reference} has no number")
    return number


def _frame_faults(touched: Mapping[ir.GlobalVariable, Access], frame: int) -> Iterator[str]:
    spans = {}
    for variable, access in touched.items():
        address = _number(variable, "absolute_symbol")
        if address is None or not _size(variable):
            yield f"{variable.reference} has no address in this kernel, but it {access}"
            continue
        spans[variable] = span = range(address, address + _size(variable))
        if span.stop > frame:
            yield f"{variable.reference} ends at {span.stop} and the frame at {frame}; it {access}"
        if address % _align(variable):
            yield f"{variable.reference} is at {address}, which is not aligned"
    for (first, one), (second, other) in combinations(spans.items(), 2):
        if one.start < other.stop and other.start < one.stop:
            yield f"{first.reference} and {second.reference} are both in use, and overlap"
