"""The text of a random module: an entry, helpers that it calls, and methods."""

from __future__ import annotations

import re
from collections.abc import Callable

import attrs

from attributor.graphs import closure

from ..generator.outline import Dice
from . import control, moves, objects
from .library import VA_LIST_OFFSETS, library
from .writer import NODE, Surroundings, Writer

Statement = Callable[[Writer], None]

ENTRIES = ("@f", "@main")  # only the second is sure to be called just once

_MAX_DEPTH = 2
_SEALED_SHARE = 0.5  # these let no pointer out, so that their sets are precise enough to be wrong

# Each with its weight and the feature that it needs.
_PLAIN: list[tuple[Statement, float, str | None]] = [
    (objects.new_node, 2, None),
    (objects.construct, 1.5, None),
    (objects.new_tree, 0.7, "recursion"),
    (objects.register, 0.4, None),
    (objects.new_array, 0.7, None),
    (objects.embed, 0.4, None),
    (objects.new_slot, 1, None),
    (objects.grow, 0.5, None),
    (objects.fill_row, 2, "loops"),
    (objects.set_method, 1, None),
    (moves.link, 4, None),
    (moves.follow, 5, None),
    (moves.name_slot, 1, None),
    (moves.choose, 0.7, None),
    (moves.exchange, 1, "atomics"),
    (moves.tally, 1, None),
    (moves.copy_node, 3, "memory_intrinsics"),
    (moves.copy_link, 3, "memory_intrinsics"),
    (moves.copy_method, 0.7, None),
    (moves.pass_by_value, 2, "byval"),
    (moves.pass_on, 3, None),
    (moves.pass_twice, 1, None),
    (moves.pass_by_distance, 3, "pointer_integers"),
    (control.call_helper, 1, None),
    (control.call_method, 2, None),
    (control.lend_and_look, 2.5, None),
    (control.build_list, 2.5, "loops"),
    (control.call_outside, 3, "declarations"),
]
_NESTING: list[tuple[Statement, float, str | None]] = [
    (moves.overwrite, 2.5, None),
    (control.branch, 1.5, None),
    (control.loop, 3, "loops"),
    (control.recurse, 4, "recursion"),
]


def _statement(w: Writer) -> None:
    w.dice.weighted(_PLAIN if w.depth >= _MAX_DEPTH else _PLAIN + _NESTING)(w)


def module_text(seed: int, features: frozenset[str]) -> str:
    dice = Dice(seed, features)
    if dice.chance(_SEALED_SHARE):
        dice.features -= {"declarations", "linkages"}
    triple = dice.pick(tuple(VA_LIST_OFFSETS))
    methods = [f"@method{n}" for n in range(dice.pick((2, 2, 3)))]
    helpers = [f"@helper{n}" for n in range(dice.pick((0, 1, 1, 2)))]
    nodes = [f"@node{n}" for n in range(dice.pick((0, 1, 2)) * ("globals" in dice.features))]
    around = Surroundings(dice, nodes, ["@latest"], methods, helpers, True, False)

    entry = dice.pick(ENTRIES)
    texts = {entry: _entry(entry, attrs.evolve(around, has_stack_nodes=True))}
    for rank, name in enumerate(helpers):
        texts[name] = _function(name, attrs.evolve(around, helpers=helpers[rank + 1 :]), 4)
    for name in methods:
        texts[name] = _function(name, attrs.evolve(around, helpers=(), calls_methods=False), 2)
    texts |= _variables(around) | library(triple)
    used = closure([entry], lambda name: re.findall(r"@[\w.]+", texts[name]))
    kept = [texts[entry], *(_with_linkage(dice, texts[name]) for name in used[1:])]
    target = [f'target triple = "{triple}"'] * bool(triple)
    return "\n".join([*target, *sorted(kept, key=lambda text: text.startswith("define"))]) + "\n"


def _with_linkage(dice: Dice, text: str) -> str:
    linkage = "internal "
    if dice.chance(0.15, "linkages"):
        linkage = dice.pick(("", "", "linkonce_odr "))
    return re.sub(r"^(define |@(?!trace)\w+ = )", rf"\1{linkage}", text)


def _variables(around: Surroundings) -> dict[str, str]:
    dice, links = around.dice, ["null", *around.nodes]
    texts = {"@latest": f"@latest = global ptr {dice.pick(links)}"}
    entries = ", ".join(f"ptr {dice.pick(around.methods)}" for _ in range(2))
    texts["@table"] = f"@table = {dice.pick(('constant', 'global'))} [2 x ptr] [{entries}]"
    for name in around.nodes:
        fields = [dice.pick(links), dice.pick(links), dice.pick(("null", *around.methods))]
        pointers = ", ".join(f"ptr {each}" for each in fields)
        texts[name] = f"{name} = global {NODE} {{ {pointers}, i64 0 }}, align 8"
    return texts


def _entry(name: str, around: Surroundings) -> str:
    """It may take a node from outside, and hand one back."""
    dice = around.dice
    parameters = ["%a"] * dice.chance(0.3, "declarations")
    w = Writer(name, around, parameters, _statement)
    objects.new_node(w)
    objects.new_node(w)
    plan: list[Statement] = [_statement] * dice.random.randint(3, 6)
    plan += [control.call_helper] * bool(around.helpers)
    dice.random.shuffle(plan)
    for statement in (*plan, control.call_method, moves.tally):
        statement(w)
    w.do(f"ret ptr {w.node() if dice.chance(0.3, 'declarations') else 'null'}")
    return w.text(f"define ptr {name}(i32 %n{', ptr %a' * len(parameters)})")


def _function(name: str, around: Surroundings, most: int) -> str:
    w = Writer(name, around, ["%a", "%b"], _statement)
    if not around.calls_methods:  # so that a run shows which one was called
        w.do(f"call void @note(i64 {name[-1]})")
    w.depth = not around.calls_methods
    if around.dice.chance(0.5):
        moves.put(w, w.field("%a", around.dice.pick((0, 0, 1))))
    w.statements(around.dice.random.randint(most // 4, most))
    w.do(f"ret ptr {w.node()}")
    return w.text(f"define ptr {name}(ptr %a, ptr %b, i32 %n)")
