"""Terminators other than calls, and the pads of exception handling."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, cast

from attributor.ir.errors import EditError
from attributor.ir.model.constants import ConstantInt
from attributor.ir.model.function import Block
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.types import LABEL, TOKEN, VOID, Type
from attributor.ir.model.values import Value, operand


class _Terminator(Instruction):
    __slots__ = ()
    is_terminator = True

    @property
    def successors(self) -> tuple[Block, ...]:
        return cast("tuple[Block, ...]", tuple([v for v in self.operands if v.type is LABEL]))


class Return(_Terminator):
    """`ret`. `value` is None for `ret void`."""

    __slots__ = ()
    __match_args__ = ("value",)
    opcode = "ret"

    def __init__(self, value: Value | None = None) -> None:
        Instruction.__init__(self, VOID, [] if value is None else [value])

    @property
    def successors(self) -> tuple[Block, ...]:
        return ()

    @property
    def value(self) -> Value | None:
        return self.operands[0] if self.operands else None


class Branch(_Terminator):
    """`Branch(target)`, or `Branch(condition, if_true, if_false)`."""

    __slots__ = ()
    opcode = "br"

    def __init__(self, *operands: Value) -> None:
        if len(operands) not in (1, 3) or operands[-1].type is not LABEL:
            raise EditError("a branch takes a target, or a condition and two targets")
        Instruction.__init__(self, VOID, list(operands))

    @property
    def successors(self) -> tuple[Block, ...]:
        operands: list[Any] = self.operands
        return (operands[0],) if len(operands) == 1 else (operands[1], operands[2])

    @property
    def condition(self) -> Value | None:
        return self.operands[0] if len(self.operands) == 3 else None


class Switch(_Terminator):
    """`switch`: goes to the block of the case that equals `condition`, or else to `default`."""

    __slots__ = ()
    opcode = "switch"
    condition: Value = operand(0)
    default: Block = operand(1)

    def __init__(
        self, condition: Value, default: Block, cases: Iterable[tuple[ConstantInt, Block]] = ()
    ) -> None:
        operands = [condition, default, *(part for case in cases for part in case)]
        Instruction.__init__(self, VOID, operands)

    @property
    def cases(self) -> list[tuple[ConstantInt, Block]]:
        pairs = list(zip(self.operands[2::2], self.operands[3::2], strict=True))
        return cast("list[tuple[ConstantInt, Block]]", pairs)


class IndirectBr(_Terminator):
    """`indirectbr`: a jump to `address`, which is that of one of its successors."""

    __slots__ = ()
    opcode = "indirectbr"
    address: Value = operand(0)

    def __init__(self, address: Value, targets: Iterable[Block]) -> None:
        Instruction.__init__(self, VOID, [address, *targets])


class Unreachable(_Terminator):
    """`unreachable`: running it is undefined behaviour."""

    __slots__ = ()
    opcode = "unreachable"

    def __init__(self) -> None:
        Instruction.__init__(self, VOID, [])


class Resume(_Terminator):
    """`resume`: goes on unwinding, to the caller."""

    __slots__ = ()
    opcode = "resume"
    value: Value = operand(0)

    def __init__(self, value: Value) -> None:
        Instruction.__init__(self, VOID, [value])

    @property
    def unwinds_to_caller(self) -> bool:
        return True


class LandingPad(Instruction):
    """Each clause is ("catch" or "filter", constant)."""

    __slots__ = ("_kinds", "is_cleanup")
    opcode = "landingpad"

    def __init__(
        self,
        type: Type,
        clauses: Iterable[tuple[str, Value]] = (),
        *,
        is_cleanup: bool = False,
        name: str = "",
    ) -> None:
        pairs = list(clauses)
        Instruction.__init__(self, type, [value for _, value in pairs], name)
        self._kinds = tuple(kind for kind, _ in pairs)
        self.is_cleanup = is_cleanup

    @property
    def clauses(self) -> list[tuple[str, Value]]:
        return list(zip(self._kinds, self.operands, strict=True))


class CatchSwitch(_Terminator):
    """`catchswitch`: tries `handlers`, then goes to `unwind`, or with None to the caller."""

    __slots__ = ("_has_unwind",)
    opcode = "catchswitch"
    parent: Value = operand(0)

    def __init__(
        self,
        parent: Value,
        handlers: Iterable[Block],
        unwind: Block | None = None,
        *,
        name: str = "",
    ) -> None:
        operands = [parent, *handlers, *([] if unwind is None else [unwind])]
        Instruction.__init__(self, TOKEN, operands, name)
        self._has_unwind = unwind is not None

    @property
    def handlers(self) -> tuple[Block, ...]:
        return self.successors[:-1] if self._has_unwind else self.successors

    @property
    def unwind(self) -> Block | None:
        return self.successors[-1] if self._has_unwind else None

    @property
    def unwinds_to_caller(self) -> bool:
        return not self._has_unwind


class FuncletPad(Instruction):
    """The start of a funclet, within the pad or `catchswitch` that is its `parent`."""

    __slots__ = ()
    parent: Value = operand(0)

    def __init__(self, parent: Value, arguments: Iterable[Value] = (), *, name: str = "") -> None:
        Instruction.__init__(self, TOKEN, [parent, *arguments], name)

    @property
    def arguments(self) -> Sequence[Value]:
        return self.operands[1:]


class CatchPad(FuncletPad):
    """`catchpad`: the start of one handler of a `catchswitch`."""

    __slots__ = ()
    opcode = "catchpad"


class CleanupPad(FuncletPad):
    """`cleanuppad`: the start of a cleanup funclet."""

    __slots__ = ()
    opcode = "cleanuppad"


PADS = (LandingPad, FuncletPad, CatchSwitch)


class CatchRet(_Terminator):
    """`catchret`: leaves the handler that `pad` began, for `target`."""

    __slots__ = ()
    opcode = "catchret"
    pad: Value = operand(0)
    target: Block = operand(1)

    def __init__(self, pad: Value, target: Block) -> None:
        Instruction.__init__(self, VOID, [pad, target])


class CleanupRet(_Terminator):
    """`cleanupret`: ends a cleanup and goes to `unwind`, or with None to the caller."""

    __slots__ = ()
    opcode = "cleanupret"
    pad: Value = operand(0)

    def __init__(self, pad: Value, unwind: Block | None = None) -> None:
        Instruction.__init__(self, VOID, [pad] if unwind is None else [pad, unwind])

    @property
    def unwind(self) -> Block | None:
        return self.successors[0] if len(self.operands) == 2 else None

    @property
    def unwinds_to_caller(self) -> bool:
        return len(self.operands) == 1
