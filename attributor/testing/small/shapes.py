"""Small shapes that carry a value: branches, phis, loops, calls and memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from string import Template
from typing import NamedTuple

from . import uses
from .operands import PREDICATES, literal
from .operations import pairs, written
from .pointers import pointer
from .writer import LEFT, RIGHT, SCAFFOLD, SIDES, Family, Writer

_INSTANCES = 4
_TRIPS = 12


class _Shape(NamedTuple):
    """Code from `$a`, `$b` and `$c` of type `$t` to `%r`, with the conditions `$p` and `$q`.

    Each instance gets its own names, and `top` comes before the function. Beside features, it may
    need the value to be a "number" of at least a byte.
    """

    body: str
    top: str = ""
    needs: tuple[str, ...] = ()


_IDENTITY = "define internal $t @pass($t %v) {\n  ret $t %v\n}"
_SETTER = "define internal void @set(ptr %to, $t %v) {\n  store $t %v, ptr %to\n  ret void\n}"
_SLOT = "%slot = alloca $t; store $t $a, ptr %slot"
_LOAD = "%r = load $t, ptr %slot"

_SHAPES = {
    "select": [
        _Shape("%r = select i1 $p, $t $a, $t $b"),
        _Shape("%r = select i1 true, $t $a, $t $b"),
        _Shape("%r = select i1 false, $t $a, $t $b"),
    ],
    "phi": [
        _Shape(
            "br i1 $p, label %one, label %rest; one:; br label %end; rest:;"
            " br i1 $q, label %two, label %end; two:; br label %end; end:;"
            " %r = phi $t [ $a, %one ], [ $b, %two ], [ $c, %rest ]"
        ),
        _Shape(
            "br i1 true, label %one, label %two; one:; br label %end; two:; br label %end; end:;"
            " %r = phi $t [ $a, %one ], [ $b, %two ]",
            needs=("dead_code",),
        ),
        _Shape(  # the phis of a block take their values all at once
            "br label %start; start:; br label %loop; loop:;"
            " %r = phi $t [ $a, %start ], [ %s, %loop ]; %s = phi $t [ $b, %start ], [ %r, %loop ];"
            " %again = phi i1 [ $p, %start ], [ false, %loop ];"
            " br i1 %again, label %loop, label %end; end:",
            needs=("loops",),
        ),
    ],
    "call": [
        _Shape("%s = call $t @pass($t $a); %r = call $t @pass($t $b)", _IDENTITY),
        _Shape("%r = call $t @pass($t $a)", _IDENTITY.replace("internal ", "")),
        _Shape(
            "%r = call $t @pick(i1 $p, $t $a, $t $b)",
            "define internal $t @pick(i1 %is, $t %v, $t %w) {\n  br i1 %is, label %one, label %two"
            "\none:\n  ret $t %v\ntwo:\n  ret $t %w\n}",
        ),
        _Shape(
            "%r = call $t @swap(i1 $p, $t $a, $t $b)",
            "define internal $t @swap(i1 %is, $t %v, $t %w) {\n  br i1 %is, label %one, label %two"
            "\none:\n  %s = call $t @swap(i1 false, $t %w, $t %v)\n  ret $t %s"
            "\ntwo:\n  ret $t %v\n}",
            ("recursion",),
        ),
        _Shape(
            "%to = select i1 $p, ptr @first, ptr @second; %s = call $t @first($t $c, $t $c);"
            " %r = call $t %to($t $a, $t $b)",
            "define internal $t @first($t %v, $t %w) {\n  ret $t %v\n}\n\n"
            "define internal $t @second($t %v, $t %w) {\n  ret $t %w\n}",
            ("indirect_calls",),
        ),
        _Shape("%r = call $t @outside($t $a)", "declare $t @outside($t)", ("declarations",)),
    ],
    "memory": [
        _Shape(f"{_SLOT}; %s = load $t, ptr %slot; store $t $b, ptr %slot; {_LOAD}"),
        _Shape(
            f"{_SLOT}; br i1 $p, label %one, label %end; one:; store $t $b, ptr %slot;"
            f" br label %end; end:; {_LOAD}"
        ),
        _Shape(
            f"{_SLOT}; %other = alloca $t; store $t $c, ptr %other;"
            f" %to = select i1 $p, ptr %slot, ptr %other; store $t $b, ptr %to; {_LOAD}"
        ),
        _Shape(
            "%slot = alloca [2 x $t]; store $t $a, ptr %slot; %at = zext i1 $p to i64;"
            f" %to = getelementptr $t, ptr %slot, i64 %at; store $t $b, ptr %to; {_LOAD}"
        ),
        _Shape(f"{_SLOT}; call void @set(ptr %slot, $t $b); {_LOAD}", _SETTER),
        _Shape(f"{_SLOT}; store i8 85, ptr %slot; {_LOAD}", needs=("mixed_accesses", "number")),
        _Shape(
            f"{_SLOT}; %other = alloca $t; store $t $b, ptr %other;"
            " call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %other, i64 $size, i1 false);"
            f" {_LOAD}",
            "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)",
            ("memory_intrinsics",),
        ),
        _Shape(
            "br i1 $p, label %one, label %end; one:; call void @set(ptr @cell, $t $a);"
            " br label %end; end:; %r = load $t, ptr @cell",
            f"@cell = internal global $t zeroinitializer\n\n{_SETTER}",
            ("globals",),
        ),
        _Shape(
            f"{_SLOT}; call void @outside(ptr %slot); {_LOAD}",
            "declare void @outside(ptr)",
            ("declarations",),
        ),
    ],
    "extractvalue": [
        _Shape(
            "%s = insertvalue { $t, $t } zeroinitializer, $t $a, 0;"
            f" %u = insertvalue {{ $t, $t }} %s, $t $b, 1; %r = extractvalue {{ $t, $t }} %u, {n}",
            needs=("aggregates",),
        )
        for n in (0, 1)
    ],
    "extractelement": [
        _Shape(
            "%s = insertelement <2 x $t> zeroinitializer, $t $a, i32 0;"
            f" %u = insertelement <2 x $t> %s, $t $b, i32 1; %v = {operation};"
            " %r = extractelement <2 x $t> %v, i1 $p",
            needs=("vectors", *needs),
        )
        for operation, *needs in (
            ("shufflevector <2 x $t> %u, <2 x $t> %s, <2 x i32> <i32 1, i32 2>",),
            ("add <2 x $t> %u, %s", "number"),
            ("and <2 x $t> %u, %s", "number"),
        )
    ],
}


def _carry(shapes: list[_Shape], writer: Writer) -> None:
    """Every third turn carries pointers."""
    is_pointer = writer.turn % 3 == 1
    type = "ptr" if is_pointer else f"i{writer.bits}"
    features = writer.features if is_pointer or writer.bits < 8 else writer.features | {"number"}
    if is_pointer and "pointers_in_memory" not in features:
        shapes = [each for each in shapes if "store" not in each.body + each.top]
    shapes = [each for each in shapes if features.issuperset(each.needs)]
    count = writer.several(_INSTANCES)
    for shape in writer.random.sample(shapes * count, count) if shapes else ():
        sides = (LEFT, RIGHT, writer.random.choice(SIDES))
        holes = {
            hole: _value(writer, type, side)
            for hole, side in zip("abc", sides, strict=True)
            if f"${hole}" in shape.body
        }
        holes |= {"p": writer.takes(LEFT, 1), "q": writer.takes(RIGHT, 1), "t": type}
        holes["size"] = "8" if is_pointer else str(-(-writer.bits // 8))
        suffix = writer.name(".")
        top, body = (
            Template(_renamed(text, suffix)).substitute(holes) for text in (shape.top, shape.body)
        )
        if top:
            writer.declare(top)
        for line in body.split("; "):
            writer.label(line[:-1]) if line.endswith(":") else writer.emit(line)
        uses.use(writer, type, f"%r{suffix}")


def _renamed(text: str, suffix: str) -> str:
    return re.sub(r"[%@](?!llvm)\w+|\w+(?=:)", lambda name: name[0] + suffix, text)


def _value(writer: Writer, type: str, side: str) -> str:
    if type == "ptr":
        return pointer(writer, side)
    return uses.source(writer, type, side) if writer.is_backward else writer.any(type, side)


def _copies(writer: Writer, type: str, values: list[str], after: str) -> None:
    """What a rule has learned of a value in this block, it may claim of a copy."""
    for value in values:
        if writer.is_backward:
            uses.use(writer, type, value)
        elif value.startswith("%"):
            writer.assign(f"select i1 {writer.takes(LEFT, 1)}, {type} {value}, {type} {value}")
    writer.emit(f"br label %{after}")


def _near(writer: Writer, type: str) -> list[tuple[str, str]]:
    """Pairs of operands whose values are often equal or next to each other."""
    random, bits = writer.random, int(type[1:])
    if writer.is_backward:
        return [(uses.source(writer, type, LEFT), uses.source(writer, type, RIGHT))]
    left, right = pairs(writer, type)
    found = []
    for a, b in list(zip(random.sample(left, len(left)), right, strict=True))[:_INSTANCES]:
        if a.values and bits > 4 and random.random() < 0.6:
            numbers = [int(random.choice(a.values)) + random.randint(-1, 1) for _ in b.values]
            b = b.with_values(literal(each, bits) for each in numbers)
        found.append((written(writer, [a], LEFT, [])[0], written(writer, [b], RIGHT, [])[0]))
    if bits > 1:  # an argument on both sides of a bound
        bound = writer.supply.number(random, bits)
        unknown = writer.parameter(type, LEFT, (bound - 1, bound, bound + 1))
        found.append((unknown, literal(bound, bits))[:: random.choice((1, -1))])  # type: ignore[arg-type]
    return found


def _branches(predicate: str, writer: Writer) -> None:
    type = f"i{writer.bits}"
    for a, b in _near(writer, type):
        test = writer.assign(f"icmp {predicate} {type} {a}, {b}", SCAFFOLD)
        then, otherwise, after = map(writer.name, ("then", "else", "after"))
        writer.emit(f"br i1 {test}, label %{then}, label %{otherwise}")
        for block in (then, otherwise):
            writer.label(block)
            _copies(writer, type, [a, b], after)
        writer.label(after)
        writer.either(test, type, a, b, "select", "r")


def _switches(writer: Writer) -> None:
    bits = max(writer.bits, 2)
    type = f"i{bits}"
    for _ in range(writer.several(_INSTANCES)):
        operand = writer.supply.draw(writer.random, type)
        value = writer.operand(operand, LEFT)
        near = [int(each) + step for each in operand.values or ["0"] for step in (0, 0, -1, 1)]
        numbers = dict.fromkeys(literal(each, bits) for each in writer.random.sample(near, 3))
        blocks, after = [writer.name("case") for _ in range(3)], writer.name("after")
        cases = " ".join(f"{type} {n}, label %{writer.random.choice(blocks)}" for n in numbers)
        writer.emit(f"switch {type} {value}, label %{blocks[0]} [ {cases} ]")
        for block in blocks:
            writer.label(block)
            _copies(writer, type, [value], after)
        writer.label(after)


def _loops(writer: Writer) -> None:
    """A counter or a moving pointer. A second counter ends the loop if its own test does not."""
    random, bits = writer.random, max(writer.bits, 3)
    type = "ptr" if writer.turn % 4 == 1 else f"i{bits}"
    for _ in range(writer.several(2)):
        number = writer.supply.number(random, bits)
        step = random.choice((1, 1, 2, 3, 4, 8, -1, -1, -2))
        start = literal(number, bits) if type != "ptr" and random.random() < 0.7 else None
        start = start or _value(writer, type, LEFT)
        before, (loop, after) = writer.block, map(writer.name, ("loop", "after"))
        writer.emit(f"br label %{loop}")
        writer.label(loop)
        value = writer.assign(f"phi {type} [ {start}, %{before} ], [ %{loop}.next, %{loop}.again ]")
        trip = writer.assign(f"phi i4 [ 0, %{before} ], [ %{loop}.trip, %{loop}.again ]", SCAFFOLD)
        if type == "ptr":
            writer.emit(f"%{loop}.next = getelementptr i8, ptr {value}, i64 {step}")
            test = "true"
        else:
            opcode = random.choice(("add", "add", "add", "add", "sub", "mul", "shl", "lshr", "xor"))
            by = literal(1 if "sh" in opcode else step, bits)
            writer.emit(f"%{loop}.next = {opcode} {type} {value}, {by}")
            bound = literal(number + step * random.randint(1, 5), bits)
            predicate = random.choice((*PREDICATES[1:], "slt" if step > 0 else "sgt"))
            test = writer.assign(f"icmp {predicate} {type} %{loop}.next, {bound}", SCAFFOLD)
        writer.emit(f"br i1 {test}, label %{loop}.again, label %{after}")
        writer.label(f"{loop}.again")
        writer.emit(f"%{loop}.trip = add i4 {trip}, 1")
        more = writer.assign(f"icmp ult i4 %{loop}.trip, {_TRIPS - 16}", SCAFFOLD)
        writer.emit(f"br i1 {more}, label %{loop}, label %{after}")
        writer.label(after)
        uses.use(writer, type, value)


def families() -> Iterator[Family]:
    for name, shapes in _SHAPES.items():
        yield Family(name, partial(_carry, shapes), weight=max(len(shapes) / 4, 0.5))
    for predicate in PREDICATES:
        yield Family(f"br {predicate}", partial(_branches, predicate), weight=0.5)
    yield Family("switch", _switches, ["switch"], 0.5)
    yield Family("loop", _loops, ["loops"], 2)
