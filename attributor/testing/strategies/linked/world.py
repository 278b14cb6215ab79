"""The world around such a module. It keeps the contract of nodes, and is hostile otherwise."""

from __future__ import annotations

from random import Random

import attrs

from attributor import ir

from ..world.data import Action, Behaviour, Fresh, Given, Held, Input, Kept, Memory, Passed, Turn
from ..world.supply import is_exported
from .module import ENTRIES
from .writer import NODE_SIZE

_OWN = Memory("own", size=NODE_SIZE)


def inputs(module: ir.Module, random: Random, number: int) -> tuple[Input, ...]:
    node = Memory("given", size=NODE_SIZE, pointers=((0, _OWN),))
    (entry,) = (each for each in module.functions if each.reference in ENTRIES)
    rest = [node] * (len(entry.arguments) - 1)
    calls = [Input(entry.name, (bits, *rest)) for bits in random.sample(range(8), number)]
    if entry.name != "main":
        calls[-1] = attrs.evolve(calls[-1], after=calls[0])
    return tuple(calls)


def behaviours(module: ir.Module, random: Random) -> tuple[Behaviour, ...]:
    """`@lend(node)` and `@borrow()` give a node or null, and `@visit(node, method)` a node."""
    exported = [f"@{each.name}" for each in module.variables if is_exported(each)]
    nodes: list[Given] = [_OWN, Kept(), Kept(), *(each for each in exported if "node" in each)]
    slots = ["@latest"] * ("@latest" in exported)

    def turn(function: ir.Function) -> Turn:
        reached = nodes + [Passed(0)] * 3 * bool(function.arguments)
        reached += map(Held, reached + slots)
        actions = [
            Action("link", (random.choice(reached), random.choice((0, 8)), random.choice(reached)))
            for _ in range(random.choice((0, 1, 1, 2)))
        ]
        actions += [Action("link", (slot, 0, random.choice(reached))) for slot in slots]
        if function.name == "visit":
            operands = (*random.choices(reached, k=2), random.randrange(8))
            actions.append(Action("call", (Passed(1), *operands)))
        actions.append(Action("keep", (random.choice(reached),)))
        actions += [Action("throw")] * (random.random() < 0.1)
        result = random.choice([*reached, Fresh(_OWN)])
        return Turn(tuple(actions), result, _OWN, returns_value=True)

    outside = [each for each in module.functions if each.name in ("lend", "borrow", "visit")]
    return tuple(Behaviour(each.name, (turn(each), turn(each))) for each in outside)
