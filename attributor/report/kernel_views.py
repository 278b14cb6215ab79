"""What a package for a GPU adds to the explorer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import field, frozen

from attributor.attributes import Program
from attributor.engine import Attribute, VirtualUse
from attributor.ir import Function, Module


@frozen(kw_only=True, eq=False)
class KernelView:
    """Columns for the explorer's table of kernels. It applies to a module in which it finds some.

    kernels          lists the rows.
    columns          gives the attribute to show under each heading, at the positions that it lists.
    pictures         turns the value under a heading into (label, first byte, size) to draw.
                     A size of None is one that only the launch decides.
    passes_before    joins the default pipeline, in front of `attributor`.
    passes_after     joins it behind.
    virtual_uses_of  gives the uses that those passes may add to a module.
    """

    kernels: Callable[[Program], Iterable[Function]]
    columns: Mapping[str, Attribute[Any, Any]]
    pictures: Mapping[str, Callable[[Any], Iterable[tuple[str, int, int | None]]]] = field(
        factory=dict
    )
    passes_before: str = ""
    passes_after: str = ""
    virtual_uses_of: Callable[[Module], Iterable[VirtualUse]] | None = None
