"""Tables of built-in bodies, each with the types that it is written for.

A module may declare a name in any way, so a call is held against the prototype before the body
runs. A prototype reads like `ptr(ptr, int)`, and `or` joins alternatives. The result of a function
that never returns is `any`, since old C declares it as an int.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from attributor import ir

from ..errors import Unsupported
from ..values import Byte

if TYPE_CHECKING:
    from ..machine.api import External, Machine

F = TypeVar("F", bound=Callable[..., Any])

# A plural is a scalar or a vector. In one prototype, all plurals and `vector` have the same lanes.
_LANEWISE: dict[str, type[ir.Type]] = {
    "ints": ir.IntType,
    "other_ints": ir.IntType,
    "bools": ir.IntType,
    "floats": ir.FloatType,
    "ptrs": ir.PointerType,
    "vector": ir.Type,
}
_PLAIN: dict[str, type[ir.Type]] = {
    "int": ir.IntType,
    "constant": ir.IntType,
    "i8": ir.IntType,
    "float": ir.FloatType,
    "ptr": ir.PointerType,
    "void": ir.VoidType,
    "token": ir.TokenType,
    "array": ir.ArrayType,
    "any": ir.Type,
}
_BITS = {"bools": 1, "i8": 8}
# Each use of any other word in one prototype is the same type.
_INDEPENDENT = ("int", "constant", "ptr")


class Builtin(NamedTuple):
    body: External
    prototype: str

    def check(self, name: str, function: ir.Function, call: ir.Call | None) -> None:
        """Refuse a call whose operands do not fit. Old C may declare the function as `(...)`."""
        operands: Sequence[ir.Value] = call.arguments if call else function.arguments
        wanted, result = self.prototype, function.return_type
        is_declared_right = not function.is_intrinsic or len(operands) == len(function.arguments)
        fits = any(_fits(name, each, result, operands) for each in wanted.split(" or "))
        if not fits or not (is_declared_right or name == "llvm.fake.use"):
            given = ", ".join(str(operand.type) for operand in operands)
            raise Unsupported(
                f"a call of {function.reference} as {result}({given}): it is {wanted}"
            )


class Library(dict[str, Builtin]):
    """Built-in bodies by name. `names` are separated by blanks, and each gets the `prefix`.

    `variables` gives the first contents of the library's variables.
    """

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self.variables: dict[str, Callable[[Machine], Sequence[Byte]]] = {}

    @classmethod
    def of(cls, *parts: Library) -> Library:
        whole = cls()
        for part in parts:
            whole.update(part)
            whole.variables |= part.variables
        return whole

    def add(self, names: str, prototype: str, body: External) -> None:
        self.update({self._prefix + name: Builtin(body, prototype) for name in names.split()})

    def define(self, names: str, prototype: str) -> Callable[[F], F]:
        """`add`, as a decorator."""

        def decorate(body: F) -> F:
            self.add(names, prototype, body)
            return body

        return decorate


def uniform(word: str, count: int) -> str:
    """The prototype whose result and `count` operands are all of one kind."""
    return f"{word}({', '.join([word] * count)})"


def _fits(name: str, prototype: str, result: ir.Type, operands: Sequence[ir.Value]) -> bool:
    returns, takes = (re.findall(r"\w+", part) for part in prototype.split("("))
    if len(operands) < len(takes) or (len(operands) > len(takes) and "..." not in prototype):
        return False
    given = list(zip(takes, operands, strict=False))
    if any(word == "constant" and not isinstance(v, ir.ConstantInt) for word, v in given):
        return False
    pairs = [(word, operand.type) for word, operand in given]
    if len(returns) > 1:
        if not isinstance(result, ir.StructType) or len(result.contained) != len(returns):
            return False
        pairs += zip(returns, result.contained, strict=True)
    elif not _is_discarded(name, returns[0], result):
        pairs.append((returns[0], result))
    if name.startswith("llvm.vector.reduce.") and result is not operands[-1].type.scalar:
        return False
    if name == "llvm.bswap" and getattr(result.scalar, "bits", 0) % 16:
        return False
    return _agree(pairs)


def _is_discarded(name: str, word: str, result: ir.Type) -> bool:
    is_void = isinstance(result, ir.VoidType)
    return is_void and word in ("int", "ptr") and not name.startswith("llvm.")


def _agree(pairs: Sequence[tuple[str, ir.Type]]) -> bool:
    bound: dict[str, ir.Type] = {}
    lanes = set()
    for word, type in pairs:
        if word not in _INDEPENDENT and bound.setdefault(word, type) is not type:
            return False
        if word in _LANEWISE:
            lanes.add(type.count if isinstance(type, ir.VectorType) else None)
        scalar = type.scalar if word in _LANEWISE else type
        if not isinstance(scalar, _LANEWISE.get(word) or _PLAIN[word]):
            return False
        if word in _BITS and scalar is not ir.IntType(_BITS[word]):
            return False
    return len(lanes) <= 1 and not ("vector" in bound and None in lanes)
