"""The facts of a solution, in the order of the module's functions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from attributor._arguments import each_of, expect
from attributor.attributes import (
    Result,
    callers,
    function_of,
    live_blocks,
    pointer_info,
    underlying_objects,
)
from attributor.engine import Attribute, Solution
from attributor.ir import Argument, Function

# Long lists that serve other attributes, and would bury them.
WORKING_NOTES = (callers, live_blocks, pointer_info, underlying_objects)


class Fact(NamedTuple):
    """An attribute's value at a position. `function` is None for a position that is in none."""

    function: Function | None
    position: Any
    attribute: Attribute[Any, Any]
    value: Any
    text: str


def collect_facts(
    solution: Solution,
    attributes: Iterable[Attribute[Any, Any]],
    functions: Iterable[Function] | None = None,
    *,
    everything: bool = False,
) -> list[Fact]:
    """The attributes' values at the positions that they list, solved as needed.

    Unless `everything` is set, values that claim nothing are left out, and so are declarations
    that `functions` does not name.
    """
    expect(solution, Solution, "the solution")
    attributes = each_of(attributes, Attribute, "the attributes")
    in_order: list[Function | None] = [*solution.program.module.functions, None]
    if functions is not None:
        wanted: set[Function | None] = set(functions)
    else:
        wanted = {f for f in in_order if everything or f is None or not f.is_declaration}
    found: dict[Function | None, dict[Any, list[Fact]]] = {f: {} for f in in_order if f in wanted}
    for attribute in attributes:
        for position in attribute.positions(solution.program) if attribute.positions else ():
            function = function_of(position)
            if function not in found:
                continue
            value = solution.get(attribute, position)
            if everything or value != attribute.lattice.worst:
                text = solution.text(attribute, position)
                fact = Fact(function, position, attribute, value, text)
                found[function].setdefault(position, []).append(fact)
    return [
        fact
        for by_position in found.values()
        for position in sorted(by_position, key=_signature_first)
        for fact in by_position[position]
    ]


def _signature_first(position: object) -> tuple[int, int]:
    match position:
        case Function():
            return 0, 0
        case Argument():
            return 1, position.index
        case Result():
            return 2, 0
    return 3, getattr(getattr(position, "call", position), "ir_line", None) or 0
