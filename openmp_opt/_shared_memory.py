"""How much of a team's shared memory is left for the variables that the rewrites add."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from attributor.graphs import closure
from attributor.ir import Call, Function, GlobalValue, Instruction, Module, Value

SHARED_ADDRESS_SPACE = 3
_KIB = 1024
_RUNTIME_BYTES = 3 * _KIB  # a little more than the runtimes of LLVM 16 and 19 take


def capacity(function: Function) -> int:
    """The most bytes that the variables of a kernel may take on a function's target."""
    if function.module.triple.startswith("nvptx"):
        return 48 * _KIB
    processor = str(function.attributes.get('"target-cpu"', ""))
    is_after_gfx6 = processor.startswith("gfx") and not processor.startswith("gfx6")
    return 64 * _KIB if is_after_gfx6 else 32 * _KIB


class SharedMemory:
    """The bytes that each kernel of a module has left."""

    def __init__(self, module: Module, kernels: Iterable[Function], *, is_linked: bool) -> None:
        reserved = 0 if is_linked else _RUNTIME_BYTES
        self._left = {kernel: capacity(kernel) - reserved for kernel in kernels}
        layout = module.data_layout
        for variable in module.variables:
            if variable.address_space == SHARED_ADDRESS_SPACE:
                size = layout.alloc_size(variable.value_type) or 0
                # One that states no alignment gets its type's preferred one, which is no larger.
                align = variable.align or min(size, 256)
                for kernel in self._kernels_using([variable]):
                    self._left[kernel] -= size + align

    def take(self, users: Iterable[Function], size: int, *, leaving: int = 0) -> bool:
        """Set bytes aside for a variable of some functions, unless a kernel has too few left.

        `size` must include the padding that the variable may need.
        """
        kernels = self._kernels_using(users)
        if any(self._left[kernel] < size + leaving for kernel in kernels):
            return False
        for kernel in kernels:
            self._left[kernel] -= size
        return True

    def _kernels_using(self, values: Iterable[Value]) -> Collection[Function]:
        """Every kernel has what an indirect call may reach, since the runtime makes such calls."""
        found = closure(values, lambda each: () if each in self._left else _holders(each))
        if any(_is_exposed(each) for each in found if each not in self._left):
            return self._left.keys()
        return [each for each in found if isinstance(each, Function) and each in self._left]


def _holders(value: Value) -> list[Value]:
    users = (use.user for use in value.uses)
    return [each.function if isinstance(each, Instruction) else each for each in users]


def _is_exposed(value: Value) -> bool:
    """Whether code can get at a symbol other than by the uses that name it."""
    if not isinstance(value, Function):
        is_variable = getattr(value, "address_space", 0) == SHARED_ADDRESS_SPACE
        return isinstance(value, GlobalValue) and not is_variable
    is_only_called = all(isinstance(u.user, Call) and u.user.is_callee(u) for u in value.uses)
    return not (value.is_local and is_only_called)
