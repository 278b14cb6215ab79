"""The text of a random module."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from functools import partial

from attributor.graphs import closure

from ..library import Library
from . import (
    arithmetic,
    calls,
    control,
    extents,
    floats,
    helpers,
    library_calls,
    memory,
    signatures,
    vectors,
)
from .body import Body
from .contracts import Kind
from .outline import Callee, Dice, Outline

# The outermost statements of a module are numbered below this, so that a strategy can drop some.
MAX_STATEMENTS = 32
_PER_FUNCTION = 8
_MAX_DEPTH = 2
_LINES = 28  # bodies stop growing when they have about this many lines in all

Statement = Callable[[Body], None]

# Each with its weight and the feature that it needs.
_PLAIN: list[tuple[Statement, float, str | None]] = [
    (arithmetic.operation, 3, None),
    (arithmetic.operation, 2, "poison_flags"),
    (arithmetic.intrinsic, 0.3, None),
    (arithmetic.select, 1.5, None),
    (arithmetic.compare_pointers, 1, None),
    (arithmetic.freeze, 1, "undef"),
    (memory.load, 4, None),
    (memory.store, 5, None),
    (memory.element, 1, None),
    (memory.atomic, 3, "atomics"),
    (memory.out_of_bounds, 2.5, "out_of_bounds"),
    (memory.through_integer, 2.5, "pointer_integers"),
    (memory.load_pointer, 3, "pointers_in_memory"),
    (memory.memory_intrinsic, 3, "memory_intrinsics"),
    (memory.free, 2, "heap"),
    (calls.update_table, 1, "indirect_calls"),
    (vectors.load, 4, "vectors"),
    (vectors.store, 2, "vectors"),
]
_CALLS: list[tuple[Statement, float, str | None]] = [
    (calls.call, 2, None),
    (calls.call_declaration, 3, "declarations"),
    (calls.call_declaration, 3, "exceptions"),
    (calls.call_indirectly, 5, "indirect_calls"),
    (calls.hand_out_callback, 3, "callbacks"),
    (calls.recurse, 2, "recursion"),
]
# A module seldom has room for many statements, so it starts with these. Each with its chance.
_FEATURED: list[tuple[Statement, float, str]] = [
    (memory.snapshot, 0.15, "volatile"),
    (memory.load_part, 1, "targets"),
    (vectors.load, 0.8, "vectors"),
    (vectors.lane_address, 0.7, "vectors"),
    (vectors.choose, 0.9, "vectors"),
    (helpers.use_own_version, 1, "nobuiltin"),
    (signatures.hand_on, 0.25, "signatures"),
    (signatures.lend_fields, 0.8, "signatures"),
    (signatures.lend_a_pointer, 0.15, "signatures"),
    (signatures.call_inline_functions, 0.3, "signatures"),
    (helpers.notify, 0.15, "callbacks"),
    (helpers.clean_up, 0.25, "exceptions"),
    (helpers.use_local_block, 0.2, "heap"),
    (helpers.use_local_block, 1.5, "allocators"),
    (helpers.use_pool, 1, "pools"),
    (helpers.use_promise, 0.3, "coroutines"),
    (helpers.pass_context, 0.4, "async_contexts"),
    (helpers.read_back, 0.8, "read_back"),
    (helpers.guard_with_setjmp, 1, "jumps"),
    (helpers.call_speculatable, 1, "speculatable"),
    (floats.compute, 0.8, "floats"),
    (extents.fill, 0.6, "out_parameters"),
    (extents.use_a_part, 0.6, "spare_bytes"),
]
# These start a module too, but stand in no other statement.
_OUTERMOST: list[tuple[Statement, float, str | None]] = [
    (helpers.pass_inner_pointers, 0.1, None),
]
_NESTING: list[tuple[Statement, float, str | None]] = [
    (arithmetic.assume, 2, "assume"),
    (memory.store_pointer, 3, "pointers_in_memory"),
    (memory.lifetime, 2, "lifetimes"),
    (memory.heap_object, 2, "heap"),
    (control.conditional, 2, None),
    (control.early_return, 1, None),
    (control.never_return, 0.4, "declarations"),
    (control.null_check, 2, "null"),
    (control.switch, 2, "switch"),
    (control.dead_code, 2, "dead_code"),
    (control.loop, 3, "loops"),
    (control.two_entry_loop, 0.3, "loops"),
    (control.endless_loop, 1, "endless"),
    (helpers.use_block, 1.5, "heap"),
    *((statement, 2, feature) for statement, _, feature in _FEATURED),
]
_BY_DEPTH = [_PLAIN + _CALLS + _NESTING] * _MAX_DEPTH + [_PLAIN + _CALLS, _PLAIN]


def module_text(
    seed: int, features: frozenset[str], dropped: Container[int] = (), library: Library = ()
) -> str:
    outline = Outline(Dice(seed, features), library)
    outline.lines |= library_calls.declarations(library)
    callers = [outline.dice.random.randrange(rank) for rank in range(1, len(outline.functions))]
    # Mostly in the first function, which every run reaches.
    featured = [
        (statement, outline.dice.pick((0, 0, outline.dice.pick(range(len(outline.functions))))))
        for statement, chance, feature in (*_FEATURED, *_OUTERMOST)
        if outline.dice.chance(chance, feature)
    ]
    if library:
        ranks = (0, outline.dice.pick(range(len(outline.functions))))
        featured[:0] = [(library_calls.use_library, rank) for rank in ranks]
    bodies = {}
    for rank, function in enumerate(outline.functions):
        callees = [f for f, by in zip(outline.functions[1:], callers, strict=True) if by == rank]
        own = [statement for statement, place in featured if place == rank]
        bodies[function.name] = _body(outline, function, callees, own, seed, dropped)
    return library_calls.with_real_names(_assemble(outline, bodies), library)


def _statement(body: Body) -> None:
    depth = body.depth + (len(body.lines) > _LINES // len(body.outline.functions))
    options = _BY_DEPTH[min(depth + (depth > body.depth), len(_BY_DEPTH) - 1)]
    if body.outline.library and not depth:
        options = [*options, (library_calls.use_library, 5, None)]
    before = len(body.lines)
    while len(body.lines) == before:  # some find nothing to work on
        body.dice.weighted(options)(body)


def _body(
    outline: Outline,
    function: Callee,
    callees: list[Callee],
    featured: list[Statement],
    seed: int,
    dropped: Container[int],
) -> str:
    dice, first = outline.dice, (function.rank or 0) * _PER_FUNCTION
    dice.random.seed(f"{seed} {function.name}")
    body = Body(outline, function, _statement)
    required: list[Statement] = [partial(calls.call_to, callee=callee) for callee in callees]
    if outline.recursive and dice.chance(0.4):
        required.append(calls.recurse)
    if not function.rank and dice.chance(0.4, "callbacks"):
        required.append(calls.hand_out_callback)
    if not callees and dice.chance(0.4, "exceptions"):
        required.append(calls.call_declaration)
    if any(value.kind is Kind.CODE for value in body.parameters):
        required.append(calls.call_indirectly)
    required = (required + featured)[: _PER_FUNCTION - 1]
    plan = required + [_statement] * dice.random.randint(1, min(5, _PER_FUNCTION - len(required)))
    dice.random.shuffle(plan)
    if not callees and dice.chance(0.7, "endless"):
        # Alone, or an unknown call would be a plainer reason for the function not to return.
        recurses = outline.recursive and dice.chance(0.5)
        plan = [calls.recurse_endlessly if recurses else control.endless_loop]
    for number, statement in enumerate(plan, first):
        is_full = len(body.lines) >= _LINES // len(outline.functions)
        if number not in dropped and not (is_full and statement is _statement):
            dice.random.seed(seed * MAX_STATEMENTS + number)  # dropping one leaves the rest alike
            statement(body)
    dice.random.seed(f"{seed} {function.name} end")
    if not (dice.chance(0.7, "musttail") and calls.finish_with_musttail(body)):
        _gather(body)
        body.finish()
    return body.text()


def _gather(body: Body) -> None:
    """Combine integers that nothing used, so that the result shows a wrong one."""
    result = body.function.signature.result
    unused = [value for value in body.unused() if value.type == "i32"][-2:]
    if result and result.kind.type == "i32" and len(unused) == 2:
        left, right = map(body.use, unused)
        body.compute("i32", f"add {left}, {right.text}", left.defined and right.defined)


def _assemble(outline: Outline, bodies: dict[str, str]) -> str:
    """The first function, and whatever it leads to."""
    texts = outline.lines | bodies | outline.helpers

    def mentions(name: str) -> list[str]:
        hooks = (f"@{hook}" for hook in re.findall(r'"instrument-[-\w]+"="(\w+)"', texts[name]))
        return [*re.findall(r"@[\w.]+", texts[name]), *filter(texts.__contains__, hooks)]

    mentioned = set(closure([outline.functions[0].name], mentions))
    kept = [text for name, text in texts.items() if name in mentioned]
    variables = "\n".join(text for text in kept if text.startswith("@"))
    declarations = "\n".join(text for text in kept if text.startswith("declare"))
    definitions = [text for text in kept if text.startswith("define")]
    return "\n\n".join(filter(None, [outline.target, variables, declarations, *definitions])) + "\n"
