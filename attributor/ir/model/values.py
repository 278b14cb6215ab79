"""Values and their use lists."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import starmap
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from attrs import define

from attributor.ir.model.names import spell

if TYPE_CHECKING:
    from attributor.ir.model.module import Module
    from attributor.ir.model.types import Type

T = TypeVar("T")


@define(repr=False, unsafe_hash=True)
class Use:
    """Operand number `index` of `user`: an instruction, a global, or a constant made of others."""

    user: Value
    index: int

    @property
    def value(self) -> Value:
        return self.user.operands[self.index]

    def __repr__(self) -> str:
        return f"<Use {self.index} of {self.user!r}>"


class Value:
    """Anything that can be an operand. `name` is empty for a numbered value or a constant."""

    __slots__ = ("_uses", "type")
    type: Type
    name: str = ""
    operands: Sequence[Value] = ()
    # An ordered set of (user, index). None for plain data, which all modules share.
    _uses: dict[tuple[Value, int], None] | None
    # True for a constant made of other values: it is their user only while it is used itself.
    _is_composite = False

    @property
    def uses(self) -> Sequence[Use]:
        """A snapshot, so it is safe to edit while going through it."""
        return list(starmap(Use, list(self._uses or ())))

    @property
    def reference(self) -> str:
        """How the value is spelled as an operand: `%x`, `@f`, `42`."""
        if self.name:
            return "%" + spell(self.name)
        from attributor.ir.write.printer import Printer

        return Printer(self._module()).reference(self)

    def replace_uses(self, new: Value) -> None:
        """Make everything that refers to this value, debug info included, refer to `new`."""
        from attributor.ir.edit.instructions import replace_uses

        replace_uses(self, new)

    def __str__(self) -> str:
        from attributor.ir.write.printer import Printer

        return Printer(self._module()).describe(self)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.reference}>"

    def _module(self) -> Module | None:
        return None

    def _touch(self) -> None:
        """Note that the text which was read no longer describes this value."""

    def _position(self) -> tuple[int, int]:
        """Orders the users of a global, whichever body happened to be parsed first."""
        return min((user._position() for user, _ in self._uses or ()), default=(0, 0))


def add_use(value: Value, user: Value, index: int) -> None:
    uses = value._uses
    if uses is not None:
        if not uses and value._is_composite:
            link(value)
        uses[user, index] = None


def remove_use(value: Value, user: Value, index: int) -> None:
    uses = value._uses
    if uses is not None:
        del uses[user, index]
        if not uses and value._is_composite:
            unlink(value)


def link(user: Value) -> None:
    for index, value in enumerate(user.operands):
        if value._uses is not None:
            add_use(value, user, index)


def unlink(user: Value) -> None:
    for index, value in enumerate(user.operands):
        remove_use(value, user, index)


def uses_in_file_order(uses: Iterable[tuple[Value, int]]) -> list[Use]:
    listed = list(uses)
    if len(listed) > 1:
        positions = {user: user._position() for user in dict(listed)}
        listed.sort(key=lambda use: (positions[use[0]], use[1]))
    return list(starmap(Use, listed))


def operand(index: int) -> Any:
    """A read-only name for an operand."""
    return property(lambda self: self.operands[index])


def view(path: str) -> Any:
    """A read-only name for a slot. Unlike a property with a body, it costs no Python call."""
    return property(attrgetter(path))


class Editable(Protocol[T]):
    """What a type checker should know of a property that `editable` made."""

    def __get__(self, instance: object, owner: object = None) -> T: ...

    def __set__(self, instance: object, content: T) -> None: ...


def renamable() -> Any:
    """The `name` of a value that can have one. A name that is taken gets a suffix."""

    def set_name(self: Any, name: str) -> None:
        from attributor.ir.edit.rename import rename

        rename(self, name)

    return property(attrgetter("_name"), set_name)


def editable(slot: str) -> Any:
    """A property over `slot` whose setter is an edit of the module."""
    from attributor.ir.edit import journal

    def set_slot(self: Value, content: object) -> None:
        journal.update(self, slot, content)

    return property(attrgetter(slot), set_slot)
