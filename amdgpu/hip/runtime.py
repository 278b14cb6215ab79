"""The functions of the HIP runtime that a launch is made of."""

from __future__ import annotations

from collections.abc import Iterable

from attributor import ir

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


def callee_name(value: ir.Value) -> str:
    """For a direct call, the name of its callee; otherwise the empty string."""
    is_direct = isinstance(value, ir.Call) and isinstance(value.callee, ir.Function)
    return value.operands[-1].name if is_direct else ""


def calls_of(module: ir.Module, names: Iterable[str]) -> list[ir.Call]:
    """The direct calls of the functions with these names."""
    functions = (each for each in map(module.symbol, names) if isinstance(each, ir.Function))
    return [call for each in functions for call in ir.direct_calls(each.uses)]


def is_named_as_stub(function: ir.Function) -> bool:
    """Its name is all that marks the stub of a kernel in another file."""
    return "__device_stub__" in function.name


def place_of(instruction: ir.Instruction) -> str:
    """Where a message should send its reader."""
    if location := instruction.location:
        return f"{location.file}:{location.line}"
    line = instruction.ir_line
    return instruction.function.reference + (f", IR line {line}" if line else "")
