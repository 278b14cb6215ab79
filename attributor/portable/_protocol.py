"""What an IR tells the rules about itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple

from attributor.engine import Attribute, Query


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
