"""The text of a random module."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from functools import partial

from . import _arithmetic, _calls, _control, _helpers, _library, _memory, _vectors
from ._body import Body
from ._contracts import Kind
from ._outline import Callee, Dice, Outline

# The outermost statements of a module are numbered below this, so that a strategy can drop some.
MAX_STATEMENTS = 32
_PER_FUNCTION = 8
_MAX_DEPTH = 2
_LINES = 28  # bodies stop growing when they have about this many lines in all

Statement = Callable[[Body], None]

# Each with its weight and the feature that it needs.
_PLAIN: list[tuple[Statement, float, str | None]] = [
    (_arithmetic.operation, 3, None),
    (_arithmetic.operation, 2, "poison_flags"),
    (_arithmetic.intrinsic, 0.3, None),
    (_arithmetic.select, 1.5, None),
    (_arithmetic.compare_pointers, 1, None),
    (_arithmetic.freeze, 1, "undef"),
    (_memory.load, 4, None),
    (_memory.store, 5, None),
    (_memory.element, 1, None),
    (_memory.atomic, 3, "atomics"),
    (_memory.out_of_bounds, 2.5, "out_of_bounds"),
    (_memory.through_integer, 2.5, "pointer_integers"),
    (_memory.load_pointer, 3, "pointers_in_memory"),
    (_memory.memory_intrinsic, 3, "memory_intrinsics"),
    (_memory.free, 2, "heap"),
    (_calls.update_table, 1, "indirect_calls"),
    (_vectors.load, 4, "vectors"),
    (_vectors.store, 2, "vectors"),
]
_CALLS: list[tuple[Statement, float, str | None]] = [
    (_calls.call, 2, None),
    (_calls.call_declaration, 3, "declarations"),
    (_calls.call_declaration, 3, "exceptions"),
    (_calls.call_indirectly, 5, "indirect_calls"),
    (_calls.hand_out_callback, 3, "callbacks"),
    (_calls.recurse, 2, "recursion"),
]
# A module seldom has room for many statements, so it starts with these. Each with its chance.
_FEATURED: list[tuple[Statement, float, str]] = [
    (_memory.snapshot, 0.15, "volatile"),
    (_memory.load_part, 1, "targets"),
    (_vectors.load, 0.8, "vectors"),
    (_vectors.lane_address, 0.7, "vectors"),
    (_vectors.choose, 0.9, "vectors"),
    (_library.call_own_version, 1, "nobuiltin"),
    (_helpers.notify, 0.15, "callbacks"),
    (_helpers.clean_up, 0.25, "exceptions"),
    (_helpers.use_local_block, 0.2, "heap"),
    (_helpers.use_local_block, 0.9, "allocators"),
    (_helpers.use_pool, 1, "pools"),
    (_helpers.use_promise, 0.3, "coroutines"),
    (_helpers.pass_context, 0.4, "async_contexts"),
    (_helpers.read_back, 0.8, "read_back"),
    (_helpers.guard_with_setjmp, 1, "jumps"),
    (_helpers.call_speculatable, 1, "speculatable"),
]
_NESTING: list[tuple[Statement, float, str | None]] = [
    (_arithmetic.assume, 2, "assume"),
    (_memory.store_pointer, 3, "pointers_in_memory"),
    (_memory.lifetime, 2, "lifetimes"),
    (_memory.heap_object, 2, "heap"),
    (_control.conditional, 2, None),
    (_control.early_return, 1, None),
    (_control.never_return, 0.4, "declarations"),
    (_control.null_check, 2, "null"),
    (_control.switch, 2, "switch"),
    (_control.dead_code, 2, "dead_code"),
    (_control.loop, 3, "loops"),
    (_control.two_entry_loop, 0.3, "loops"),
    (_control.endless_loop, 1, "endless"),
    (_helpers.use_block, 1.5, "heap"),
    *((statement, 2, feature) for statement, _, feature in _FEATURED),
]
_BY_DEPTH = [_PLAIN + _CALLS + _NESTING] * _MAX_DEPTH + [_PLAIN + _CALLS, _PLAIN]


def module_text(seed: int, features: frozenset[str], dropped: Container[int] = ()) -> str:
    outline = Outline(Dice(seed, features))
    callers = [outline.dice.random.randrange(rank) for rank in range(1, len(outline.functions))]
    # Mostly in the first function, which every run reaches.
    featured = [
        (statement, outline.dice.pick((0, 0, outline.dice.pick(range(len(outline.functions))))))
        for statement, chance, feature in _FEATURED
        if outline.dice.chance(chance, feature)
    ]
    bodies = {}
    for rank, function in enumerate(outline.functions):
        callees = [f for f, by in zip(outline.functions[1:], callers, strict=True) if by == rank]
        own = [statement for statement, place in featured if place == rank]
        bodies[function.name] = _body(outline, function, callees, own, seed, dropped)
    return _assemble(outline, bodies)


def _statement(body: Body) -> None:
    depth = body.depth + (len(body.lines) > _LINES // len(body.outline.functions))
    options = _BY_DEPTH[min(depth + (depth > body.depth), len(_BY_DEPTH) - 1)]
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
    required: list[Statement] = [partial(_calls.call_to, callee=callee) for callee in callees]
    if outline.recursive and dice.chance(0.4):
        required.append(_calls.recurse)
    if not function.rank and dice.chance(0.4, "callbacks"):
        required.append(_calls.hand_out_callback)
    if not callees and dice.chance(0.4, "exceptions"):
        required.append(_calls.call_declaration)
    if any(value.kind is Kind.CODE for value in body.parameters):
        required.append(_calls.call_indirectly)
    required = (required + featured)[: _PER_FUNCTION - 1]
    plan = required + [_statement] * dice.random.randint(1, min(5, _PER_FUNCTION - len(required)))
    dice.random.shuffle(plan)
    if not callees and dice.chance(0.7, "endless"):
        # Alone, or an unknown call would be a plainer reason for the function not to return.
        recurses = outline.recursive and dice.chance(0.5)
        plan = [_calls.recurse_endlessly if recurses else _control.endless_loop]
    for number, statement in enumerate(plan, first):
        is_full = len(body.lines) >= _LINES // len(outline.functions)
        if number not in dropped and not (is_full and statement is _statement):
            dice.random.seed(seed * MAX_STATEMENTS + number)  # dropping one leaves the rest alike
            statement(body)
    dice.random.seed(f"{seed} {function.name} end")
    if not (dice.chance(0.7, "musttail") and _calls.finish_with_musttail(body)):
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
    mentioned: set[str] = set()
    pending = [outline.functions[0].name]
    while pending:
        name = pending.pop()
        if name not in mentioned:
            mentioned.add(name)
            pending += re.findall(r"@[\w.]+", texts[name])
            hooks = re.findall(r'"instrument-[-\w]+"="(\w+)"', texts[name])
            pending += [f"@{hook}" for hook in hooks if f"@{hook}" in texts]
    kept = [text for name, text in texts.items() if name in mentioned]
    variables = "\n".join(text for text in kept if text.startswith("@"))
    declarations = "\n".join(text for text in kept if text.startswith("declare"))
    definitions = [text for text in kept if text.startswith("define")]
    return "\n\n".join(filter(None, [outline.target, variables, declarations, *definitions])) + "\n"
