"""Facts about a kernel that are for people: `attributor analyze` shows them."""

from __future__ import annotations

from attributor import ir
from attributor.attributes import reached_instructions, stripped
from attributor.engine import BoundedInteger, CappedSet, Query, attribute
from attributor.graphs import closure
from openmp_opt.attributes.globalization import fits_shared_memory, fits_the_stack, size_of
from openmp_opt.attributes.parallel_regions import bodies_run, reached_calls
from openmp_opt.attributes.spmd import runs_alone, spmd, team_code
from openmp_opt.runtime.functions import Role
from openmp_opt.runtime.kernels import GenericKernel, kernel_functions, kernel_of
from openmp_opt.runtime.shared_memory import is_shared_variable

_MODES = {0: "bare", 1: "generic", 2: "SPMD", 3: "generic turned SPMD"}
_COUNT = BoundedInteger(best=0, worst=1 << 62)


class _Mode(CappedSet[str]):
    def describe(self, value: frozenset[str] | None) -> str:
        return ", ".join(sorted(value or ["unknown"]))


@attribute(_Mode(), positions=kernel_functions)
def kernel_mode(q: Query, function: ir.Function) -> frozenset[str] | None:
    """The mode that the kernel has now."""
    kernel = kernel_of(q, function)
    if kernel is None or (mode := kernel.configuration.mode) not in _MODES:
        q.give_up((kernel and kernel.problem) or "its mode is not known", at=function)
    return frozenset([_MODES[mode]])


@attribute(_COUNT, positions=kernel_functions)
def guarded_instructions(q: Query, function: ir.Function) -> int:
    """How many instructions only one thread may run once the kernel is made SPMD."""
    q.require(spmd, function)
    kernel = kernel_of(q, function)
    if not isinstance(kernel, GenericKernel) or q.get(runs_alone, kernel.init.function):
        return 0
    steps = (step for listed in team_code(q, [kernel]).values() for step in listed)
    return len({step.instruction for step in steps if step.execution.is_guarded})


@attribute(_COUNT, positions=kernel_functions)
def shared_bytes(q: Query, kernel: ir.Function) -> int:
    """The shared memory that the kernel's sequential code has, or gets for globalized variables."""

    def callees(function: ir.Function) -> list[ir.Function]:
        return [f for call, _ in reached_calls(q, function) for f in bodies_run(q, call) or ()]

    layout = q.program.data_layout
    sizes: dict[ir.Value, int] = {}
    for function in closure([kernel], callees):
        for operand in (o for each in reached_instructions(q, function) for o in each.operands):
            if is_shared_variable(base := stripped(layout, operand).base):
                sizes[base] = layout.alloc_size(base.value_type) or 0
        for call, role in reached_calls(q, function):
            if role is Role.ALLOCATE and not q.get(fits_the_stack, call):
                sizes[call] = size_of(call) if q.get(fits_shared_memory, call) else 0
    return sum(sizes.values())
