"""The modules that cannot be lowered, and what to tell the user about each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from amdgpu import targets
from amdgpu.lds._layout import Frame, Layout, Need
from amdgpu.lds._lower import dynamic_marker_name
from amdgpu.lds._reach import PointerTo, UnknownCode, lds
from amdgpu.lds._sets import VariableSet
from amdgpu.lds._variables import Inventory, Variable, inventory, summary
from attributor.engine import Solution
from attributor.ir import Call, ConstantExpr, Function, GlobalAlias, GlobalVariable, Module

_UNKNOWN_CALL = "(an unknown call)"
_KERNEL_FOR_LIST = {
    "llvm.global_ctors": "amdgcn.device.init",
    "llvm.global_dtors": "amdgcn.device.fini",
}
_FIRST_LLC = 19
_MOST_LISTED = 5
_LONGEST_CHAIN = 9
_ADDRESS_LIMIT = (1 << 32) - 2  # the end of an address range must fit in 32 bits too


def roots_without_frames(module: Module) -> list[Function]:
    """The functions that something other than a kernel may start: the refusals ask about them."""
    shaders = filter(targets.is_graphics, filter(targets.is_entry_point, module.functions))
    return [*shaders, *(each for name in _KERNEL_FOR_LIST for each in _listed_in(module, name))]


def refuse_old_llvm(module: Module) -> None:
    """An older llc lowers the module again, or does not read the addresses."""
    if module.dialect.version < _FIRST_LLC:
        raise module.error(
            f"lowered LDS needs llc {_FIRST_LLC} or later, and this module is for LLVM"
            f" {module.dialect.version}; leave the lowering to its llc, or name a newer one"
            " with --llvm-version"
        )


def refuse_held_addresses(module: Module, found: Inventory, lowered: set[Variable]) -> None:
    """An initializer is one for all kernels, so it cannot follow their frames."""
    for number, holder in found.holders.items():
        variable = found.variables[number]
        if variable in lowered:
            place = "the alias" if isinstance(holder, GlobalAlias) else "the initializer of"
            raise module.error(
                f"the address of the LDS variable {variable} is in {place} {holder.reference};"
                " it is only known in a running kernel, so take it there",
                at=holder,
            )


def refuse_foreign_frames(solution: Solution, lowered: set[Variable]) -> None:
    """Code that uses the variables must run in the frame of the kernel that it was laid out for."""
    module: Module = solution.program.module
    for function in solution.program.definitions:
        if not targets.is_entry_point(function):
            continue
        if not targets.is_kernel(function):
            role = "is a shader, which gets no frame,"
        elif any(isinstance(u.user, Call) and u.user.is_callee(u) for u in function.uses):
            role = "is a kernel that is also called,"
        else:
            continue
        for variable in solution.get(lds, function).members:
            if variable in lowered:
                cause = f"{function.reference} {role} and reaches the LDS variable {variable}"
                raise module.error(cause, at=function)


def refuse_kernels_to_come(solution: Solution, lowered: set[Variable]) -> None:
    """llc makes kernels that run the constructors and destructors, and would give them no frame."""
    module: Module = solution.program.module
    for name, kernel in _KERNEL_FOR_LIST.items():
        for function in () if module.symbol(kernel) else _listed_in(module, name):
            for variable in solution.get(lds, function).members:
                if variable in lowered:
                    raise module.error(
                        f"{function.reference} is in @{name} and reaches the LDS variable"
                        f" {variable}, but the kernel that runs it does not exist yet;"
                        " run LLVM's amdgpu-lower-ctor-dtor first",
                        at=function,
                    )


def _listed_in(module: Module, name: str) -> Iterator[Function]:
    symbol = module.symbol(name)
    if not isinstance(symbol, GlobalVariable) or symbol.initializer is None:
        return
    for entry in symbol.initializer.operands:
        for value in entry.operands[1:2]:
            while isinstance(value, GlobalAlias | ConstantExpr):
                value = value.operands[0]
            if isinstance(value, Function):
                yield value


def refuse_unmarkable(module: Module, needs: Mapping[Function, Need]) -> None:
    """A kernel whose callees use dynamic LDS needs a new symbol that is named after it."""
    for kernel, need in needs.items():
        dynamic = [each for each in need.through_calls if not each.size]
        if not dynamic:
            continue
        variable = dynamic[0]
        cause = f"{kernel.reference} reaches the dynamic LDS variable {variable} through a call"
        if not kernel.name:
            raise module.error(f"{cause}, so it needs a name", at=kernel)
        if marker := module.symbol(dynamic_marker_name(kernel)):
            raise module.error(
                f"{cause}, but {marker.reference} shows that it has been lowered;"
                " lower once, after the last link",
                at=kernel,
            )


def refuse_impossible_lookups(
    solution: Solution, needs: Mapping[Function, Need], layout: Layout
) -> None:
    """A lookup is code of ours in the function, and needs the kernel's number to be passed down."""
    module: Module = solution.program.module
    looked_up = {v for need in needs.values() for v in need.through_calls if v not in layout.fixed}
    variables = solution.input(inventory, module).variables
    for function, reached in solution.values(lds).items() if looked_up else ():
        if not isinstance(function, Function) or targets.is_entry_point(function):
            continue
        if targets.is_graphics(function):
            obstacle, at_stake = "has a graphics calling convention", reached.members
        elif function.has("naked"):
            obstacle = "is naked"
            at_stake = [variables[number] for number in solution.input(summary, function).named]
        else:
            continue
        for variable in filter(looked_up.__contains__, at_stake):
            raise module.error(
                f"{function.reference} {obstacle}, so it cannot look up where each kernel has"
                f" the LDS variable {variable}",
                at=function,
            )


def refuse_oversized(
    frames: Mapping[Function, Frame], explained: Callable[[], Solution], strategy: str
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


def _route(solution: Solution, kernel: Function, variable: Variable) -> str | None:
    found = solution.input(inventory, kernel.module)
    explanation = solution.why(lds, kernel, VariableSet(~(1 << found.variables.index(variable))))
    if explanation.holds:
        return None
    stops = []
    for step in explanation.steps:
        match step.position:
            case PointerTo():
                stops.append("(a pointer)")
            case UnknownCode():
                stops.append(_UNKNOWN_CALL)
            case function:
                stops.append(function.reference)
    if len(stops) > _LONGEST_CHAIN:
        stops[_LONGEST_CHAIN // 2 : -(_LONGEST_CHAIN // 2)] = ["..."]
    return "used by " + " -> ".join(stops)
