"""Statements that compute on values in scope."""

from __future__ import annotations

from .body import Body
from .contracts import Kind

_FLAGS = {
    "add": ("nsw", "nsw", "nuw", "nuw nsw"),
    "sub": ("nsw", "nuw"),
    "mul": ("nsw", "nuw"),
    "shl": ("nsw", "nuw"),
    "lshr": ("exact",),
    "ashr": ("exact",),
    "udiv": ("exact",),
    "sdiv": ("exact",),
    "or": ("disjoint",),
}
_OPERATIONS = (*_FLAGS, "add", "add", "sub", "and", "and", "xor", "urem", "srem")


def operation(body: Body) -> None:
    dice = body.dice
    type = dice.pick(("i32",) * 6 + ("i8", "i64"))
    opcode = dice.pick(_OPERATIONS)
    left = body.integer(type, loose=True, constant=0)
    defined = left.defined
    if opcode.endswith(("div", "rem")):
        right = str(dice.pick((1, 2, 3, 4)))
        if opcode.startswith("u") and dice.chance(0.4):
            right = body.assign("v", f"or {body.integer(type)}, 1")
    elif "sh" in opcode and not dice.chance(0.2, "poison_flags"):
        right = str(dice.pick((1, 1, 2, 3, 7)))
    else:
        operand = body.integer(type, loose=True, constant=0.5)
        right, defined = operand.text, defined and operand.defined and "sh" not in opcode
    if opcode in _FLAGS and dice.chance(0.7, "poison_flags"):
        flags = dice.pick(_FLAGS[opcode])
        # Small numbers seldom overflow as signed, so that result is trusted as a program would.
        opcode, defined = f"{opcode} {flags}", defined and flags == "nsw"
    body.compute(type, f"{opcode} {left}, {right}", defined)


def intrinsic(body: Body) -> None:
    name = "@llvm." + body.dice.pick(("smin", "smax", "umin", "umax", "uadd.sat")) + ".i32"
    left, right = body.integer(loose=True, constant=0), body.integer(constant=0.7)
    body.outline.declare(name, "i32", "i32, i32")
    body.compute("i32", f"call i32 {name}({left}, {right})", left.defined)


def select(body: Body) -> None:
    kind = merged_kind(body)
    condition = body.condition(loose=kind is Kind.LOOSE)
    first, second = body.value(kind), body.value(kind)
    text = f"select {condition}, {first}, {second}"
    if condition.defined:
        body.keep(first.merged(body.assign("m", text), second))
    else:
        body.compute("i32", text, defined=False)


def merged_kind(body: Body) -> Kind:
    """What a select or a phi chooses between."""
    return body.dice.weighted(
        [
            (Kind.INT, 3, None),
            (Kind.LOOSE, 2, None),
            (Kind.DATA, 3, None),
            (Kind.VIEW, 1, None),
            (Kind.MAYBE, 3, "null"),
            (Kind.OPAQUE, 0.5, None),
            (Kind.CODE, 3, "indirect_calls"),
        ]
    )


def compare_pointers(body: Body) -> None:
    left = body.find(lambda value: value.type == "ptr", 0.1) or body.data(1)
    right = body.opaque()
    text = f"icmp {body.dice.pick(('eq', 'ne'))} {left}, {right.text}"
    body.compute("i1", text, left.defined and right.defined)


def freeze(body: Body) -> None:
    value = body.integer(loose=True, constant=0)
    body.compute("i32", f"freeze {value}")


def assume(body: Body) -> None:
    """Assume something that the contracts make true."""
    dice = body.dice
    function = body.outline.declare("@llvm.assume", "void", "i1 noundef")
    if dice.chance(0.5):
        bound = dice.pick((2, 4, 8))
        value = body.integer(constant=0)
        test = body.assign("c", f"icmp ult {value}, {bound}")
        # The guard is what makes it true, so it must not be taken to hold outside.
        with body.only_if(body.use(body.compute("i1", f"icmp ult {value}, {bound // 2}"))):
            body.emit(f"call void {function}(i1 {test})")
            body.statements(1)
        return
    pointer = body.find(lambda value: value.offers(1), 0.1) or body.data(1)
    claim = dice.pick(
        (
            f'"nonnull"({pointer})',
            f'"align"({pointer}, i64 {pointer.align})',
            f'"dereferenceable"({pointer}, i64 {pointer.ahead})',
        )
    )
    text = f"call void {function}(i1 true) [ {claim} ]"
    if pointer.nullable:
        with body.only_if(body.use(body.compute("i1", f"icmp ne {pointer}, null"))):
            body.emit(text)
    elif dice.chance(0.3):
        test = body.assign("c", f"icmp ne {pointer}, null")
        body.emit(f"call void {function}(i1 {test})")
    else:
        body.emit(text)
