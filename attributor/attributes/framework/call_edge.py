"""The edges of the call graph."""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor.attributes.framework.positions import describe


class CallEdge(NamedTuple):
    """One way in which a call runs a function.

    A direct edge has no `operands`. For a callback they give, for each argument of `callee`, the
    number of the call's operand that it receives, or None.
    """

    call: ir.Call
    callee: ir.Function
    operands: tuple[int | None, ...] | None = None

    @property
    def is_callback(self) -> bool:
        return self.operands is not None

    @property
    def is_exact(self) -> bool:
        """Whether the call is direct and has its callee's signature."""
        return self.operands is None and self.call.function_type is self.callee.function_type

    def operand_index(self, argument: ir.Argument) -> int | None:
        """The operand of the call that `argument` receives, if that is known."""
        index: int | None = argument.index
        if self.operands is not None:
            index = self.operands[argument.index] if argument.index < len(self.operands) else None
        if index is None or index >= len(self.call.argument_attributes):
            return None
        if self.operands is None and self.call.function_type is not self.callee.function_type:
            # The same registers carry a prefix of the arguments; past a mismatch nothing is sure.
            passed, expected = self.call.function_type, self.callee.function_type
            if passed.variadic != expected.variadic:
                return None
            if passed.parameters[: index + 1] != expected.parameters[: index + 1]:
                return None
        return index if self.call.operands[index].type is argument.type else None

    def __str__(self) -> str:
        return describe(self.call)
