"""What the C++ runtime's bodies share: views of objects, member functions, and its own symbols.

Inline code from the headers works on the same objects, so their layouts are those of libstdc++ on
64-bit targets.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from attrs import define, field, frozen

from attributor import ir

from ...values import Pointer, Value, is_well_defined
from ..prototypes import Library
from ..support import c_pointer, once

if TYPE_CHECKING:
    from ...machine.api import Machine

F = TypeVar("F", bound=Callable[..., Any])

WORD = ir.IntType(64)


@define
class View:
    """An object in the program's memory."""

    machine: Machine = field(eq=False)
    at: Pointer

    def __attrs_post_init__(self) -> None:
        c_pointer(self.machine, self.at)
        if self.machine.data_layout.pointer_bits() != WORD.bits:
            self.machine.unsupported("the C++ library on a target whose pointers are not 64 bits")


@frozen
class Field:
    """A member of a `View`. Reading or assigning it is an access of the run."""

    offset: int
    type: ir.Type

    def __get__(self, view: View, owner: object = None) -> Value:
        value = view.machine.load(self.type, view.at + self.offset)
        if isinstance(self.type, ir.IntType):
            return view.machine.integer(value)
        return c_pointer(view.machine, value) if isinstance(self.type, ir.PointerType) else value

    def __set__(self, view: View, value: Value) -> None:
        view.machine.store(self.type, _plain(value), view.at + self.offset)


def _plain(value: Value) -> Value:
    return value.at if isinstance(value, View) else value


def checked(machine: Machine, operand: Value) -> Value:
    """The operand, once it is known to be neither undef nor poison."""
    is_integer = isinstance(operand, int) or not is_well_defined(operand)
    return machine.integer(operand) if is_integer else operand


@frozen
class Class:
    """Defines the member functions of the class with that mangled name.

    A body gets a view of `this`, and then the other operands. In a member's name, `C?` and `D?`
    stand for the constructors and destructors of both a whole object and a base.
    """

    library: Library
    name: str
    view: Callable[[Machine, Pointer], View]

    def add(self, members: str, prototype: str, body: Callable[..., Value]) -> None:
        """The prototype leaves out `this`."""
        names = [
            f"_ZN{constness}{self.name}{member.replace('?', variant)}"
            for member in members.split()
            for constness in ("", "K")
            for variant in "12"
        ]
        prototype = prototype.replace("(", "(ptr, ").replace(", )", ")")
        self.add_functions(" ".join(names), prototype, body)

    def add_functions(self, names: str, prototype: str, body: Callable[..., Value]) -> None:
        """Functions outside the class, whose first operand is one of its objects."""
        self.library.add(names, prototype, partial(self._call, body))

    def define(self, members: str, prototype: str) -> Callable[[F], F]:
        """`add`, as a decorator."""

        def decorate(body: F) -> F:
            self.add(members, prototype, body)
            return body

        return decorate

    def _call(
        self, body: Callable[..., Value], machine: Machine, this: Value, *rest: Value
    ) -> Value:
        return _plain(body(self.view(machine, this), *(checked(machine, each) for each in rest)))


def symbol(
    machine: Machine, name: str, declaration: str = "@{} = external constant ptr"
) -> Pointer:
    """The address of one of the library's symbols, even if the module does not declare it."""

    def find() -> Pointer:
        found = machine.module.symbol(name)
        found = found or ir.parse_module(declaration.format(name)).symbol(name)
        assert found is not None
        pointer: Pointer = machine._executor.symbols.value(found)
        return pointer

    return once(machine, ("symbol", name), find)


def member_function(machine: Machine, name: str, result: str = "void") -> Pointer:
    """The address of one that takes nothing but `this`."""
    return symbol(machine, name, f"declare {result} @{{}}(ptr)")


def new(machine: Machine, size: int) -> Pointer:
    """Memory from `operator new`, which the program may have replaced."""
    function = symbol(machine, "_Znwm", "declare ptr @{}(i64)")
    return c_pointer(machine, machine.call(function, [size]))


def delete(machine: Machine, pointer: Pointer) -> None:
    machine.call(symbol(machine, "_ZdlPv", "declare void @{}(ptr)"), [pointer])
