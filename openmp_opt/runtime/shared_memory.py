"""How much of a team's shared memory is left for the variables that the rewrites add."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import TypeGuard

from attributor import ir
from attributor.graphs import closure
from openmp_opt.runtime.kernels import holders

_ADDRESS_SPACE = 3
_KIB = 1024
_RUNTIME_BYTES = 3 * _KIB  # a little more than the runtimes of LLVM 16 and 19 take


def is_shared_variable(value: ir.Value) -> TypeGuard[ir.GlobalVariable]:
    return isinstance(value, ir.GlobalVariable) and value.address_space == _ADDRESS_SPACE


def add_shared_variable(
    module: ir.Module, name: str, contents: ir.Constant, align: int
) -> ir.GlobalVariable:
    return module.add_variable(
        name, contents.type, contents, linkage="internal", address_space=_ADDRESS_SPACE, align=align
    )


def capacity(function: ir.Function) -> int:
    """The most bytes that the variables of a kernel may take on a function's target."""
    if function.module.triple.startswith("nvptx"):
        return 48 * _KIB
    processor = str(function.attributes.get('"target-cpu"', ""))
    is_after_gfx6 = processor.startswith("gfx") and not processor.startswith("gfx6")
    return 64 * _KIB if is_after_gfx6 else 32 * _KIB


class SharedMemory:
    """The bytes that each kernel of a module has left."""

    def __init__(self, module: ir.Module, kernels: Iterable[ir.Function], is_linked: bool) -> None:
        reserved = 0 if is_linked else _RUNTIME_BYTES
        self._left: dict[ir.Value, int] = {each: capacity(each) - reserved for each in kernels}
        for variable in filter(is_shared_variable, module.variables):
            size = module.data_layout.alloc_size(variable.value_type) or 0
            # One that states no alignment gets its type's preferred one, which is no larger.
            padding = variable.align or min(size, 256)
            for kernel in self._kernels_using([variable]):
                self._left[kernel] -= size + padding

    def take(self, users: Iterable[ir.Function], size: int, leaving: int = 0) -> bool:
        """Set bytes aside for a variable of some functions, unless a kernel has too few left.

        `size` must include the padding that the variable may need.
        """
        kernels = self._kernels_using(users)
        if any(self._left[kernel] < size + leaving for kernel in kernels):
            return False
        for kernel in kernels:
            self._left[kernel] -= size
        return True

    def _kernels_using(self, values: Iterable[ir.Value]) -> Collection[ir.Value]:
        """Every kernel has what an indirect call may reach, since the runtime makes such calls."""
        found = closure(values, lambda each: () if each in self._left else holders(each))
        if any(_is_exposed(each) for each in found if each not in self._left):
            return self._left.keys()
        return [each for each in found if each in self._left]


def _is_exposed(value: ir.Value) -> bool:
    """Whether code can get at a symbol other than by the uses that name it."""
    if isinstance(value, ir.Function):
        return not value.is_local or len(ir.direct_calls(value.uses)) < len(value.uses)
    return isinstance(value, ir.GlobalValue) and value.address_space != _ADDRESS_SPACE
