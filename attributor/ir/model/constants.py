"""Constants. They are immutable and interned: two that are built alike are the same object."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from attributor.graphs import closure
from attributor.ir.errors import EditError
from attributor.ir.model import floats
from attributor.ir.model.intern import intern
from attributor.ir.model.types import (
    PTR,
    TOKEN,
    ArrayType,
    FloatType,
    IntType,
    PointerType,
    Type,
    VectorType,
)
from attributor.ir.model.values import Use, Value, operand, uses_in_file_order, view

if TYPE_CHECKING:
    from attributor.ir.model.function import Block, Function
    from attributor.ir.model.module import Module

C = TypeVar("C", bound="CompositeConstant")


class Constant(Value):
    """A value that is fixed before the program runs. The address of a global is one."""

    __slots__ = ("__weakref__",)

    @property
    def is_zero(self) -> bool:
        """Whether this is 0, +0.0, `null`, or an aggregate of nothing else."""
        return False


class ConstantInt(Constant):
    """`value` is unsigned; what is passed in wraps to the type's width."""

    __slots__ = ("signed",)
    __match_args__ = ("type", "value")
    type: IntType
    signed: int

    def __new__(cls, type: Type, value: int) -> ConstantInt:
        if not isinstance(type, IntType):
            raise EditError(f"an integer constant cannot have the type {type}")
        value = int(value)
        if value.bit_length() >= type.bits:  # only then is a number of that width built
            half = 1 << type.bits - 1
            value = (value + half & 2 * half - 1) - half
        return intern(cls, (type, value), type=type, signed=value, _uses=None)

    @property
    def value(self) -> int:
        return self.signed if self.signed >= 0 else self.signed + (1 << self.type.bits)

    @property
    def is_zero(self) -> bool:
        return not self.signed


class ConstantFloat(Constant):
    """`bits` is the exact pattern. A Python float is rounded to the type."""

    __slots__ = ("bits",)
    __match_args__ = ("type", "value")
    type: FloatType
    bits: int

    def __new__(cls, type: FloatType, value: float) -> ConstantFloat:
        return cls.from_bits(type, floats.from_double(floats.double_bits(value), type.name)[0])

    @classmethod
    def from_bits(cls, type: FloatType, bits: int) -> ConstantFloat:
        return intern(cls, (type, bits), type=type, bits=bits, _uses=None)

    @property
    def value(self) -> float | None:
        """None where a Python float cannot hold the value exactly."""
        double, exact = floats.to_double(self.bits, self.type.name)
        return floats.double_value(double) if exact else None

    @property
    def is_zero(self) -> bool:
        return not self.bits


class ConstantNull(Constant):
    """`null`."""

    __slots__ = ()

    def __new__(cls, type: Type = PTR) -> ConstantNull:
        return intern(cls, type, type=type, _uses=None)

    @property
    def is_zero(self) -> bool:
        return True


class ConstantNone(Constant):
    """The empty token, `none`."""

    __slots__ = ()

    def __new__(cls) -> ConstantNone:
        return intern(cls, None, type=TOKEN, _uses=None)


class Undef(Constant):
    """`undef`."""

    __slots__ = ()

    def __new__(cls, type: Type) -> Undef:
        return intern(cls, type, type=type, _uses=None)


class Poison(Constant):
    """`poison`."""

    __slots__ = ()

    def __new__(cls, type: Type) -> Poison:
        return intern(cls, type, type=type, _uses=None)


class ZeroInitializer(Constant):
    """All zeros of an aggregate or vector type. For a scalar type you get its 0 or `null`."""

    __slots__ = ()

    def __new__(cls, type: Type) -> Constant:  # type: ignore[misc]
        if isinstance(type, IntType):
            return ConstantInt(type, 0)
        if isinstance(type, FloatType):
            return ConstantFloat.from_bits(type, 0)
        if isinstance(type, PointerType):
            return ConstantNull(type)
        return ConstantNone() if type is TOKEN else intern(cls, type, type=type, _uses=None)

    @property
    def is_zero(self) -> bool:
        return True


class ConstantString(Constant):
    """`c"..."`: an array of `i8`."""

    __slots__ = __match_args__ = ("data",)
    type: ArrayType
    data: bytes

    def __new__(cls, data: bytes) -> ConstantString:
        return intern(cls, data, type=ArrayType(IntType(8), len(data)), data=data, _uses=None)

    @property
    def is_zero(self) -> bool:
        return not any(self.data)


class InlineAsm(Value):
    """The callee of a call to inline assembly."""

    __slots__ = (
        "__weakref__",
        "align_stack",
        "can_unwind",
        "constraints",
        "intel_syntax",
        "side_effects",
        "text",
    )
    text: str
    constraints: str
    side_effects: bool
    can_unwind: bool
    align_stack: bool
    intel_syntax: bool

    def __new__(
        cls,
        text: str,
        constraints: str = "",
        *,
        side_effects: bool = False,
        can_unwind: bool = False,
        align_stack: bool = False,
        intel_syntax: bool = False,
    ) -> InlineAsm:
        return intern(
            cls,
            (text, constraints, side_effects, can_unwind, align_stack, intel_syntax),
            type=PTR,
            text=text,
            constraints=constraints,
            side_effects=side_effects,
            can_unwind=can_unwind,
            align_stack=align_stack,
            intel_syntax=intel_syntax,
            _uses=None,
        )


class CompositeConstant(Constant):
    """A constant made of other values. It has a use list if there is a global among them."""

    __slots__ = ("_details", "operands")
    _is_composite = True
    _details: tuple[object, ...]

    @classmethod
    def _make(cls: type[C], type: Type, operands: Iterable[Value], *details: object) -> C:
        members = tuple(operands)
        return intern(
            cls,
            (type, tuple(map(id, members)), details),
            type=type,
            operands=members,
            _details=details,
            _uses={} if [member for member in members if member._uses is not None] else None,
        )

    def with_operands(self: C, operands: Iterable[Value]) -> C:
        """The same constant over other operands of the same types."""
        return self._make(self.type, operands, *self._details)

    @property
    def uses(self) -> Sequence[Use]:
        module = self._module()
        if module is None:
            return []
        with module._lock:
            module._reader.read_users(next(leaves(self)))  # whatever uses this mentions every leaf
            return uses_in_file_order(self._uses or ())

    def _module(self) -> Module | None:
        return next((leaf._module() for leaf in leaves(self)), None)


def users_through_constants(values: Iterable[Value]) -> list[Value]:
    """The users that are parsed so far, with those of each constant among them, and so on."""

    def users(value: Value) -> list[Value]:
        return [user for user, _ in value._uses or ()]

    direct = (user for value in values for user in users(value))
    return closure(direct, lambda user: users(user) if user._is_composite else ())


def leaves(value: Value) -> Iterator[Value]:
    """The globals and blocks that a constant is made of, in order; any other value itself."""
    pending = [value]
    while pending:
        current = pending.pop()
        if current._uses is None:
            continue
        if current._is_composite:
            pending += reversed(current.operands)
        else:
            yield current


class ConstantAggregate(CompositeConstant):
    """An array, struct or vector that lists its elements."""

    __slots__ = ()
    __match_args__ = ("type", "elements")
    elements: tuple[Constant, ...] = view("operands")

    def __new__(cls, type: Type, elements: Iterable[Constant]) -> ConstantAggregate:
        return cls._make(type, elements)

    @property
    def is_zero(self) -> bool:
        return all(element.is_zero for element in self.elements)


class ConstantSplat(CompositeConstant):
    """A vector with `element` in every lane."""

    __slots__ = ()
    __match_args__ = ("type", "element")
    type: VectorType
    element: Constant = operand(0)

    def __new__(cls, type: VectorType, element: Constant) -> ConstantSplat:
        return cls._make(type, [element])

    @property
    def is_zero(self) -> bool:
        return self.element.is_zero


def _detail(index: int) -> Any:
    return property(lambda self: self._details[index])


class ConstantExpr(CompositeConstant):
    """An operation on constants, whose result has the type `type`. It is never folded.

    `inrange` is a pair of byte offsets, or before LLVM 19 the number of the marked operand.
    """

    __slots__ = ()
    __match_args__ = ("opcode", "operands")
    operands: tuple[Constant, ...]
    opcode: str = _detail(0)
    flags: frozenset[str] = _detail(1)
    source_type: Type | None = _detail(2)
    predicate: str | None = _detail(3)
    inrange: tuple[int, int] | int | None = _detail(4)

    def __new__(
        cls,
        opcode: str,
        type: Type,
        operands: Iterable[Constant],
        *,
        flags: Iterable[str] = (),
        source_type: Type | None = None,
        predicate: str | None = None,
        inrange: tuple[int, int] | int | None = None,
    ) -> ConstantExpr:
        return cls._make(type, operands, opcode, frozenset(flags), source_type, predicate, inrange)


class BlockAddress(CompositeConstant):
    """`blockaddress(@function, %block)`."""

    __slots__ = ()
    function: Function = operand(0)

    def __new__(cls, function: Function, block: Block) -> BlockAddress:
        return cls._make(function.type, [function, block])

    @property
    def block(self) -> Block:
        self.function._read_body()
        return cast("Block", self.operands[1])


class DSOLocalEquivalent(CompositeConstant):
    """`dso_local_equivalent @target`."""

    __slots__ = ()
    target: Constant = operand(0)

    def __new__(cls, target: Constant) -> DSOLocalEquivalent:
        return cls._make(target.type, [target])


class NoCFI(CompositeConstant):
    """`no_cfi @target`."""

    __slots__ = ()
    target: Constant = operand(0)

    def __new__(cls, target: Constant) -> NoCFI:
        return cls._make(target.type, [target])


class PtrAuth(CompositeConstant):
    """A signed pointer. After the key come the discriminators, if any."""

    __slots__ = ()
    pointer: Constant = operand(0)
    key: Constant = operand(1)

    def __new__(cls, pointer: Constant, key: Constant, *discriminators: Constant) -> PtrAuth:
        return cls._make(pointer.type, [pointer, key, *discriminators])


def uniform_integer(value: Value) -> int | None:
    """The unsigned value of an integer constant, or of a vector that has it in every lane."""
    if isinstance(value, ZeroInitializer):
        return 0
    if isinstance(value, ConstantSplat | ConstantAggregate) and len(set(value.operands)) == 1:
        value = value.operands[0]
    return value.value if isinstance(value, ConstantInt) else None
