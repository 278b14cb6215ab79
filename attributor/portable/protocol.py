"""What an IR tells the rules about itself, and how the rules ask."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from attributor.engine import FLAG, Attribute, Query, attribute
from attributor.errors import AttributorError


class Operation(NamedTuple):
    """A call, or anything else in a body that has an effect.

    at        the IR's own object, which explanations name.
    callees   the functions that it may call, or None if it may call anything.
    unwinds, synchronizes, frees
              True or the reason, if it has that effect by itself: "it throws".
    stated    names of flags that hold of the call whatever its callees do, such as "nounwind"
              where every exception is caught. With "nocallback" it runs none of the program.
    because   an (attribute, position) that was read and explains why `callees` is None.
    """

    at: Any
    callees: Sequence[Any] | None = ()
    unwinds: str | bool | None = None
    synchronizes: str | bool | None = None
    frees: str | bool | None = None
    stated: Container[str] = ()
    because: tuple[Attribute[Any, Any], Any] | None = None


class Mention(NamedTuple):
    """A use of a function.

    at       the IR's own object, which explanations name.
    owner    the function that it lies in and is deleted with, or None if it always counts.
    is_call  whether it only calls the function. Any other use takes its address.
    """

    at: Any
    owner: Any = None
    is_call: bool = False


class Program(ABC):
    """A program in some IR. Give an instance to `engine.solve`.

    A function is any hashable value. A method that takes `q` runs as part of a rule, so it may
    read attributes and inputs, and give up.
    """

    @abstractmethod
    def functions(self) -> Iterable[Any]:
        """Every function, in a fixed order."""

    @abstractmethod
    def operations(self, q: Query, function: Any) -> Iterable[Operation]:
        """What a call of the function can run. Gives up if the body is missing or replaceable."""

    @abstractmethod
    def uses(self, q: Query, function: Any) -> Iterable[Mention]:
        """Each use of the function. Gives up if there may be others, outside the program."""

    def stated(self, q: Query, function: Any) -> Container[str]:
        """The names of the flags that the function is known to have. It may read inputs only."""
        return ()

    def as_call(self, q: Query, position: Any) -> Operation | None:
        """The call that a position is, if the IR lets flags be asked of single calls."""
        return None

    def flag_positions(self) -> Iterable[Any]:
        """The functions whose flags are of interest. By default that is all of them."""
        return self.functions()

    def deletable(self) -> Iterable[Any]:
        """The symbols of which it is of interest whether they are used. By default, functions."""
        return self.functions()


def checked(program: object) -> Program:
    if not isinstance(program, Program):
        raise AttributorError(
            f"the attributes of attributor.portable need a portable.Program, not a"
            f" {type(program).__module__}.{type(program).__name__};"
            " for LLVM IR, solve with attributor.solve"
        )
    return program


def callees(q: Query, operation: Operation) -> Sequence[Any]:
    """The functions that an operation may call. Gives up if they are not all known."""
    if operation.callees is None:
        q.give_up("it calls unknown code", at=operation.at, because=operation.because)
    return operation.callees


def live_operations(q: Query, function: Any) -> Iterator[Operation]:
    """What a call of the function can run. Gives up unless its body can be trusted."""
    call = q.program.as_call(q, function)
    for operation in q.program.operations(q, function) if call is None else [call]:
        q.at = operation.at
        yield operation


def function_flag(
    name: str, *, inductive: bool = False
) -> Callable[[Callable[[Query, Any], bool]], Attribute[Any, bool]]:
    """Declare a flag of functions that the program may state, and that is written back to it."""

    def write_back(edits: Any, function: Any, holds: bool) -> None:
        if holds:
            edits.add(function, name)

    return attribute(
        FLAG,
        known=lambda q, function: name in checked(q.program).stated(q, function),
        inductive=inductive,
        positions=lambda program: checked(program).flag_positions(),
        manifest=write_back,
    )
