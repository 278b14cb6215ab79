"""The functions of the HIP runtime that a launch is made of."""

from __future__ import annotations

from collections.abc import Iterable

from attributor.ir import Call, Function, Instruction, Module, Value

PUSH = "__hipPushCallConfiguration"
POP = "__hipPopCallConfiguration"
LAUNCHES = ("hipLaunchKernel", "hipLaunchKernel_spt")
# These work on the same stack as the push and the pop.
OLD_API = ("hipConfigureCall", "hipSetupArgument", "hipLaunchByPtr")
OTHER_PUSHES = {
    "hipConfigureCall": "it uses the old launch API",
    "__cudaPushCallConfiguration": "it is a CUDA launch",
    "cudaConfigureCall": "it is a CUDA launch",
}


def callee_name(value: Value) -> str:
    """For a direct call, the name of its callee; otherwise the empty string."""
    is_direct = isinstance(value, Call) and isinstance(value.callee, Function)
    return value.operands[-1].name if is_direct else ""


def calls_of(module: Module, names: Iterable[str]) -> list[Call]:
    """The direct calls of the functions with these names."""
    return [
        use.user
        for function in map(module.symbol, names)
        if isinstance(function, Function)
        for use in function.uses
        if isinstance(use.user, Call) and use.user.is_callee(use)
    ]


def is_named_as_stub(function: Function) -> bool:
    """Its name is all that marks the stub of a kernel in another file."""
    return "__device_stub__" in function.name


def place_of(instruction: Instruction) -> str:
    """Where a message should send its reader."""
    if location := instruction.location:
        return f"{location.file}:{location.line}"
    line = instruction.ir_line
    return instruction.function.reference + (f", IR line {line}" if line else "")
