"""Statements that call the program's own function of a name that the C library also has."""

from __future__ import annotations

from ._body import Body

_FUNCTIONS = {
    "@strlen": ("i64", ("ptr",)),
    "@memcmp": ("i32", ("ptr", "ptr", "i64")),
    "@fabs": ("double", ("double",)),
    "@floor": ("double", ("double",)),
    "@sqrt": ("double", ("double",)),
}


def _pointer_to(body: Body, name: str, result: str, parameters: str) -> str:
    dice, outline = body.dice, body.outline
    if not dice.chance(0.75, "indirect_calls"):
        return name
    if dice.chance(0.7):
        holder, keyword = f"{name}.pointer", dice.pick(("global", "constant"))
        outline.lines.setdefault(holder, f"{holder} = internal {keyword} ptr {name}, align 8")
        return body.assign("own", f"load ptr, ptr {holder}, align 8")
    other = outline.declare(f"{name}.pure", result, parameters, "nounwind memory(none)")
    return body.assign("own", f"select {body.condition()}, ptr {name}, ptr {other}")


def call_own_version(body: Body) -> None:
    """`nobuiltin` and `strictfp` are on the call, which may go through a pointer."""
    dice = body.dice
    name = dice.pick(tuple(_FUNCTIONS))
    result, types = _FUNCTIONS[name]
    body.outline.declare(name, result, ", ".join(types))
    fixed = {"i64": "i64 4", "double": f"double {dice.pick(('2.5', '-1.0'))}"}
    arguments = ", ".join(fixed.get(type) or str(body.data(4)) for type in types)
    callee = _pointer_to(body, name, result, ", ".join(types))
    mark = "strictfp" if result == "double" and dice.chance(0.9) else "nobuiltin"
    if mark == "strictfp":
        body.attributes.add(mark)
    text = f"call {result} {callee}({arguments}) {mark}"
    if result == "double":
        body.compute("i64", f"bitcast double {body.assign('r', text)} to i64")
    else:
        body.compute(result, text)
