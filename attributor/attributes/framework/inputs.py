"""The inputs through which rules read bodies and use lists."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from attributor import ir
from attributor.engine import Input, Query


@Input
def body(q: Query, function: ir.Function) -> Sequence[ir.Block]:
    """The blocks of a function."""
    return function.blocks


def all_instructions(q: Query, function: ir.Function) -> Iterator[ir.Instruction]:
    """The instructions of a function in file order, dead ones included."""
    return (each for block in body(q, function) for each in block.instructions)


@Input
def use_list(q: Query, value: ir.Value) -> Sequence[ir.Use]:
    """The uses that the IR has now. `all_uses` is the query that honours virtual ones."""
    return value.uses


@Input
def calls_without_a_name(q: Query, module: ir.Module) -> Sequence[ir.Call]:
    """The calls of a module whose callee is no function: a pointer, an alias or assembly."""
    steps = (each for function in module.functions for each in all_instructions(q, function))
    calls = (each for each in steps if isinstance(each, ir.Call))
    return [each for each in calls if not isinstance(each.callee, ir.Function)]
