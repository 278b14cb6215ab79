"""The modules that cannot be lowered, and what to tell the user about each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from amdgpu import targets
from amdgpu.lds.layout import Frame, Layout, Need
from amdgpu.lds.reachability import Code, lds
from amdgpu.lds.variable_sets import VariableSet
from amdgpu.lds.variables import Inventory, Variable, inventory, named_in
from attributor import ir
from attributor.engine import Solution

_UNKNOWN_CALL = "(an unknown call)"
_KERNEL_FOR_LIST = {
    "llvm.global_ctors": "amdgcn.device.init",
    "llvm.global_dtors": "amdgcn.device.fini",
}
_FIRST_LLC = 19
_MOST_LISTED = 5
_LONGEST_CHAIN = 9
_ADDRESS_LIMIT = (1 << 32) - 2  # the end of an address range must fit in 32 bits too


def frameless(module: ir.Module) -> Iterator[tuple[ir.Function, str]]:
    """The functions that run outside a frame of their own, each with the message for that."""
    for each in module.functions:
        if not targets.is_entry_point(each) or each.is_declaration:
            continue
        if not targets.is_kernel(each):
            yield each, "is a shader, which gets no frame, and reaches the LDS variable {}"
        elif ir.direct_calls(each.uses):
            yield each, "is a kernel that is also called, and reaches the LDS variable {}"
    # llc makes the kernels that run the constructors and destructors, and gives them no frame.
    for name, kernel in _KERNEL_FOR_LIST.items():
        message = (
            f"is in @{name} and reaches the LDS variable {{}}, but the kernel that runs it does"
            " not exist yet; run LLVM's amdgpu-lower-ctor-dtor first"
        )
        if not module.symbol(kernel):
            yield from ((each, message) for each in _listed_in(module, name))


def refuse_old_llvm(module: ir.Module) -> None:
    """An older llc lowers the module again, or does not read the addresses."""
    if module.dialect.version < _FIRST_LLC:
        raise module.error(
            f"lowered LDS needs llc {_FIRST_LLC} or later, and this module is for LLVM"
            f" {module.dialect.version}; leave the lowering to its llc, or name a newer one"
            " with --llvm-version"
        )


def refuse_held_addresses(found: Inventory, lowered: set[Variable]) -> None:
    """An initializer is one for all kernels, so it cannot follow their frames."""
    for variable in (each for each in found.variables if each in lowered and each.address is None):
        for holder in found.holders.get(variable.symbol, ()):
            place = "the alias" if isinstance(holder, ir.GlobalAlias) else "the initializer of"
            raise holder.module.error(
                f"the address of the LDS variable {variable} is in {place} {holder.reference};"
                " it is only known in a running kernel, so take it there",
                at=holder,
            )


def refuse_foreign_frames(solution: Solution, lowered: set[Variable]) -> None:
    """Code that uses the variables must run in the frame of the kernel that it was laid out for."""
    for function, message in frameless(solution.program.module):
        for variable in filter(lowered.__contains__, solution.get(lds, function).members):
            cause = f"{function.reference} {message.format(variable)}"
            raise function.module.error(cause, at=function)


def _listed_in(module: ir.Module, name: str) -> Iterator[ir.Function]:
    symbol = module.symbol(name)
    if not isinstance(symbol, ir.GlobalVariable) or symbol.initializer is None:
        return
    for entry in symbol.initializer.operands:
        for value in entry.operands[1:2]:
            while isinstance(value, ir.GlobalAlias | ir.ConstantExpr):
                value = value.operands[0]
            if isinstance(value, ir.Function):
                yield value


def refuse_unmarkable(module: ir.Module, needs: Mapping[ir.Function, Need]) -> None:
    """A kernel whose callees use dynamic LDS needs a new symbol that is named after it."""
    for kernel, need in needs.items():
        if not (variable := next((each for each in need.through_calls if each.is_dynamic), None)):
            continue
        cause = f"{kernel.reference} reaches the dynamic LDS variable {variable} through a call"
        if not kernel.name:
            raise module.error(f"{cause}, so it needs a name", at=kernel)
        if marker := module.symbol(targets.dynamic_lds_marker(kernel)):
            raise module.error(
                f"{cause}, but {marker.reference} shows that it has been lowered;"
                " lower once, after the last link",
                at=kernel,
            )


def refuse_impossible_lookups(
    solution: Solution, needs: Mapping[ir.Function, Need], layout: Layout
) -> None:
    """A lookup is code of ours in the function, and needs the kernel's number to be passed down."""
    module: ir.Module = solution.program.module
    looked_up = {v for need in needs.values() for v in need.through_calls if v not in layout.fixed}
    variables = solution.input(inventory, module).variables
    for function, reached in solution.values(lds).items() if looked_up else ():
        if not isinstance(function, ir.Function) or targets.is_entry_point(function):
            continue
        if targets.is_graphics(function):
            obstacle, at_stake = "has a graphics calling convention", reached.members
        elif function.has("naked"):
            obstacle = "is naked"
            at_stake = [variables[number] for number in solution.input(named_in, function)]
        else:
            continue
        for variable in filter(looked_up.__contains__, at_stake):
            raise module.error(
                f"{function.reference} {obstacle}, so it cannot look up where each kernel has"
                f" the LDS variable {variable}",
                at=function,
            )


def refuse_oversized(
    frames: Mapping[ir.Function, Frame], explained: Callable[[], Solution], strategy: str
) -> None:
    for kernel, frame in frames.items():
        target = targets.target_of(kernel)
        limit = target.lds_limit if target.is_named else _ADDRESS_LIMIT
        if frame.size <= limit:
            continue
        owner = target.name if target.is_named else "the address space"
        lines = [f"{kernel.reference} needs {frame.size} bytes of LDS, but {owner} has {limit}"]
        largest = sorted(frame.addresses, key=lambda variable: -variable.size)
        solution = explained()
        for variable in largest[:_MOST_LISTED]:
            route = _route(solution, kernel, variable) or f"placed by the strategy '{strategy}'"
            lines.append(f"  {variable.size} bytes for {variable}: {route}")
        if rest := largest[_MOST_LISTED:]:
            lines.append(f"  {sum(variable.size for variable in rest)} bytes for {len(rest)} more")
        if not solution.program.closed_world and any(_UNKNOWN_CALL in line for line in lines):
            lines.append("  if the module is the whole program, --closed-world may reach less")
        raise kernel.module.error("\n".join(lines), at=kernel)


def _route(solution: Solution, kernel: ir.Function, variable: Variable) -> str | None:
    found = solution.input(inventory, kernel.module)
    explanation = solution.why(lds, kernel, VariableSet(~(1 << found.variables.index(variable))))
    if explanation.holds:
        return None
    stops = [_stop_at(step.position) for step in explanation.steps]
    if len(stops) > _LONGEST_CHAIN:
        stops[_LONGEST_CHAIN // 2 : -(_LONGEST_CHAIN // 2)] = ["..."]
    return "used by " + " -> ".join(stops)


def _stop_at(code: Code) -> str:
    if isinstance(code, ir.Function):
        return code.reference
    return "(a pointer)" if code.target else _UNKNOWN_CALL
