"""The calls that no call instruction shows: those of inline assembly and of instrumentation."""

from __future__ import annotations

import re

from attributor.engine import Input, Query
from attributor.ir import Function, GlobalValue, InlineAsm

# The instructions that leave a function, as gfx1250 and as its predecessors spell them.
_JUMP = re.compile(r"\bs_(?:call|rfe|(?:swap|set|add)_?pc)_", re.IGNORECASE)
_NAME = re.compile(r"[A-Za-z_.][\w.$]*")
_HOOKS = tuple(
    f'"instrument-function-{when}{stage}"'
    for when in ("entry", "exit")
    for stage in ("", "-inlined")
)


def may_call(assembly: InlineAsm) -> bool:
    """Whether AMDGPU assembly has an instruction that can go to another function."""
    return _JUMP.search(assembly.text) is not None


def names_in(assembly: InlineAsm) -> list[str]:
    """The words of some assembly that could be the names of symbols."""
    return list(dict.fromkeys(_NAME.findall(assembly.text)))


def hooks_of(function: Function) -> list[str]:
    """The names of the functions that a later pass makes it call on entry and on exit."""
    return [name for name in map(function.attributes.get, _HOOKS) if name and isinstance(name, str)]


@Input
def symbol_named(q: Query, name: str) -> GlobalValue | None:
    """The module's symbol of that name."""
    symbol: GlobalValue | None = q.program.module.symbol(name)
    return symbol
