"""The inputs through which rules read bodies and use lists."""

from __future__ import annotations

from collections.abc import Sequence

from attributor import ir
from attributor.engine import Input, Query


@Input
def body(q: Query, function: ir.Function) -> Sequence[ir.Block]:
    """The blocks of a function."""
    return function.blocks


@Input
def use_list(q: Query, value: ir.Value) -> Sequence[ir.Use]:
    """The uses that the IR has now. `all_uses` is the query that honours virtual ones."""
    return value.uses
