"""`call`, `invoke` and `callbr`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, cast

from attributor.ir.edit import journal
from attributor.ir.errors import EditError
from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet
from attributor.ir.model.function import Block, Function
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.types import FunctionType
from attributor.ir.model.values import Editable, Use, Value, editable, operand, view

_BOUND_TO_BLOCK = frozenset(
    [
        "llvm.localescape",
        "llvm.gcroot",
        "llvm.experimental.convergence.entry",
        "llvm.experimental.convergence.loop",
    ]
)


class Bundle(NamedTuple):
    """An operand bundle of a call: `"tag"(operands)`."""

    tag: str
    operands: Sequence[Value]


class Call(Instruction):
    """Any call site. The operands are the arguments, those of bundles, the targets, the callee.

    For a `Function` as callee, `function_type` and `calling_convention` default to its own.
    """

    __slots__ = (
        "_argument_attributes",
        "_attributes",
        "_bundle_sizes",
        "_calling_convention",
        "_result_attributes",
        "_tail",
        "function_type",
    )
    __match_args__ = ("callee", "arguments")
    opcode = "call"
    callee: Value = operand(-1)
    argument_attributes: tuple[AttributeSet, ...] = view("_argument_attributes")
    attributes: Editable[AttributeSet] = editable("_attributes")
    result_attributes: Editable[AttributeSet] = editable("_result_attributes")
    calling_convention: Editable[str] = editable("_calling_convention")
    tail: Editable[str | None] = editable("_tail")

    def __init__(
        self,
        callee: Value,
        arguments: Iterable[Value] = (),
        *,
        function_type: FunctionType | None = None,
        attributes: AttributeSet = NO_ATTRIBUTES,
        result_attributes: AttributeSet = NO_ATTRIBUTES,
        argument_attributes: Iterable[AttributeSet] | None = None,
        bundles: Iterable[tuple[str, Sequence[Value]]] = (),
        calling_convention: str | None = None,
        tail: str | None = None,
        flags: Iterable[str] = (),
        name: str = "",
    ) -> None:
        if function_type is None:
            if not isinstance(callee, Function):
                raise EditError("a call needs a function_type unless its callee is a function")
            function_type = callee.function_type
        if calling_convention is None:
            calling_convention = (
                callee.calling_convention if isinstance(callee, Function) else "ccc"
            )
        operands = list(arguments)
        self._argument_attributes = (
            (NO_ATTRIBUTES,) * len(operands)
            if argument_attributes is None
            else tuple(argument_attributes)
        )
        if len(self._argument_attributes) != len(operands):
            raise EditError("a call needs one attribute set for each argument")
        sizes = []
        for tag, values in bundles:
            sizes.append((tag, len(values)))
            operands += values
        self._bundle_sizes = tuple(sizes)
        operands.append(callee)
        Instruction.__init__(self, function_type.result, operands, name, flags)
        self.function_type = function_type
        self._attributes = attributes
        self._result_attributes = result_attributes
        self._calling_convention = calling_convention
        self._tail = tail

    @property
    def arguments(self) -> Sequence[Value]:
        return self.operands[: len(self._argument_attributes)]

    @property
    def bundles(self) -> list[Bundle]:
        if not self._bundle_sizes:
            return []
        bundles, start = [], len(self._argument_attributes)
        for tag, size in self._bundle_sizes:
            bundles.append(Bundle(tag, self.operands[start : start + size]))
            start += size
        return bundles

    @property
    def is_bound_to_block(self) -> bool:
        return isinstance(self.callee, Function) and self.callee.name in _BOUND_TO_BLOCK

    def has(self, name: str) -> bool:
        """Whether the call site itself, not its callee, has this function attribute."""
        return name in self._attributes._values

    def is_callee(self, use: Use) -> bool:
        return use.user is self and use.index == len(self.operands) - 1

    def set_argument_attributes(self, index: int, attributes: AttributeSet) -> None:
        sets = list(self._argument_attributes)
        sets[index] = attributes
        journal.update(self, "_argument_attributes", tuple(sets))


class Invoke(Call):
    """Takes the keyword arguments of `Call`."""

    __slots__ = ()
    opcode = "invoke"
    is_terminator = True
    normal: Block = operand(-3)
    unwind: Block = operand(-2)

    def __init__(
        self,
        callee: Value,
        arguments: Iterable[Value],
        normal: Block,
        unwind: Block,
        **options: Any,
    ) -> None:
        Call.__init__(self, callee, arguments, **options)
        self.operands[-1:-1] = normal, unwind

    @property
    def successors(self) -> tuple[Block, ...]:
        return self.normal, self.unwind

    def to_call(self) -> Call:
        """Replace it by a plain call and a branch to the normal target."""
        from attributor.ir.edit.blocks import invoke_to_call

        return invoke_to_call(self)


class CallBr(Call):
    """Takes the keyword arguments of `Call`."""

    __slots__ = ("_target_count",)
    opcode = "callbr"
    is_terminator = True

    def __init__(
        self,
        callee: Value,
        arguments: Iterable[Value],
        default: Block,
        indirect: Iterable[Block] = (),
        **options: Any,
    ) -> None:
        Call.__init__(self, callee, arguments, **options)
        targets = [default, *indirect]
        self.operands[-1:-1] = targets
        self._target_count = len(targets)

    @property
    def successors(self) -> tuple[Block, ...]:
        return cast("tuple[Block, ...]", tuple(self.operands[-1 - self._target_count : -1]))

    @property
    def default(self) -> Block:
        return self.successors[0]

    @property
    def indirect(self) -> tuple[Block, ...]:
        return self.successors[1:]


def direct_calls(uses: Iterable[Use]) -> list[Call]:
    """The calls whose callee is one of the uses."""
    return [use.user for use in uses if isinstance(use.user, Call) and use.user.is_callee(use)]
