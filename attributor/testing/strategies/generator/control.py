"""Statements that branch and loop."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from .arithmetic import merged_kind
from .body import Body, branch
from .contracts import Kind, Value


def _arms(body: Body, labels: list[str], after: str, skipped: list[tuple[Value, str]]) -> None:
    """Fill the blocks `labels`, and merge a value of each with those of the `skipped` edges."""
    kind = skipped[0][0].kind if skipped else merged_kind(body)
    incoming = list(skipped)
    for label in labels:
        body.start(label)
        with body.nested():
            if body.dice.chance(0.8):
                body.statements(1)
            incoming.append((body.value(kind), body.block))
        body.emit(f"br label %{after}")
    body.start(after)
    merge(body, incoming)


def merge(body: Body, incoming: list[tuple[Value, str]]) -> None:
    merged = incoming[0][0]
    edges = ", ".join(f"[ {value.text}, %{block} ]" for value, block in incoming)
    name = body.assign("m", f"phi {merged.type} {edges}")
    for value, _ in incoming:
        merged = merged.merged(name, value)
    body.keep(merged)


def conditional(body: Body) -> None:
    condition = body.condition()
    if body.dice.chance(0.5):
        with body.only_if(condition):
            body.statements()
        return
    then, otherwise, after = body.label("then"), body.label("else"), body.label("after")
    body.emit(branch(condition, then, otherwise))
    _arms(body, [then, otherwise], after, [])


def switch(body: Body) -> None:
    dice = body.dice
    total = dice.chance(0.3)
    value = body.below(2, constant=0.1) if total else body.integer(constant=0.1)
    default, after, fallback = body.label("default"), body.label("after"), body.integer()
    labels = [body.label("case"), body.label("case")]
    numbers = (0, 1) if total else dice.random.sample(range(-1, 4), 3)
    cases = zip(numbers, labels if total else [*labels, dice.pick(labels)], strict=True)
    listed = " ".join(f"i32 {number}, label %{label}" for number, label in cases)
    body.emit(f"switch {value}, label %{default if total else after} [ {listed} ]")
    skipped = [] if total else [(fallback, body.block)]
    if total:
        body.start(default)
        body.emit("unreachable")
    _arms(body, labels, after, skipped)


def early_return(body: Body) -> None:
    with body.only_if(body.condition(), leaves=True):
        if body.dice.chance(0.4):
            body.statements(1)
        body.finish()


def never_return(body: Body) -> None:
    with body.only_if(body.condition(), leaves=True):
        body.emit(f"call void {body.outline.declare('@fail', 'void', '', 'noreturn')}()")
        body.emit("unreachable")


def null_check(body: Body) -> None:
    pointer = body.find(lambda value: value.nullable and value.offers(4), 0) or body.data(4)
    with body.only_if(body.use(body.compute("i1", f"icmp ne {pointer}, null"))):
        checked = body.keep(attrs.evolve(pointer, nullable=False))
        if checked.writable and body.dice.chance(0.5):
            body.emit(f"store {body.integer()}, {checked}, align {min(checked.align, 4)}")
        else:
            body.compute("i32", f"load i32, {checked}, align {min(checked.align, 4)}", False)
        if body.dice.chance(0.6):
            body.statements(1)


def dead_code(body: Body) -> None:
    """Code that no run reaches, and that would mislead an analysis that thought one did."""
    dice = body.dice
    dead, after = body.label("dead"), body.label("after")
    way = dice.pick(("no edge", "constant", "computed"))
    never = body.test(f"ugt {body.below(4)}, 3") if way == "computed" else "i1 false"
    body.start(dead, f"br label %{after}" if way == "no edge" else branch(never, dead, after))
    with body.nested():
        body.statements(1)
        if dice.chance(0.3):
            body.emit("store i32 0, ptr poison, align 4")
    body.start(after, "unreachable" if dice.chance(0.3) else f"br label %{after}")


def loop(body: Body) -> None:
    """A counted loop that carries an integer, or walks a pointer through an object."""
    dice = body.dice
    walked = body.data(8, 4) if dice.chance(0.3) else None
    first = walked or body.value(merged_kind(body))
    count = Value("2", "i32") if walked else body.below(4)
    before, head, after = body.block, body.label("loop"), body.label("after")
    counter, following, carried = body.name("i"), body.name("i"), body.name("m")
    tests_first = dice.chance(0.4)
    body.go_to(head)
    phis = len(body.lines)
    body.keep(Value(counter, "i32"))
    if walked:
        current = attrs.evolve(walked, text=carried, ahead=4, align=4)
    elif first.kind is Kind.DATA:  # later turns may bring any other pointer that is as good
        current = attrs.evolve(first, text=carried, ahead=4, behind=0, align=1, writable=False)
    else:
        current = attrs.evolve(first, text=carried)
    outer = len(body.scope)
    body.keep(current)
    if tests_first:
        inside = body.label("turn")
        test = body.test(f"{dice.pick(('ult', 'slt', 'ne'))} i32 {counter}, {count.text}")
        body.start(inside, branch(test, inside, after))
    body.loop_depth += 1
    with body.nested() if tests_first else body.deeper():
        body.statements()
        last = _next_turn(body, current, walked is not None)
    body.loop_depth -= 1
    body.emit(f"{following} = add {'nsw ' * dice.chance(0.5, 'poison_flags')}i32 {counter}, 1")
    if tests_first:
        body.emit(f"br label %{head}")
        if walked:
            del body.scope[outer]  # it has left the object
    else:
        test = body.test(f"{dice.pick(('ult', 'slt'))} i32 {following}, {count.text}")
        body.emit(branch(test, head, after))
    body.lines[phis:phis] = [
        f"  {counter} = phi i32 [ 0, %{before} ], [ {following}, %{body.block} ]",
        f"  {carried} = phi {first.type} [ {first.text}, %{before} ], [ {last}, %{body.block} ]",
    ]
    body.start(after)


@contextmanager
def counting(body: Body, turns: int) -> Iterator[Value]:
    """A loop around what is emitted meanwhile. Gives its counter, which starts at zero."""
    before, head, after = body.block, body.label("loop"), body.label("after")
    counter, following = body.name("i"), body.name("i")
    body.go_to(head)
    phi = len(body.lines)
    body.loop_depth += 1
    yield body.keep(Value(counter, "i32"))
    body.loop_depth -= 1
    body.emit(f"{following} = add i32 {counter}, 1")
    again = body.test(f"ult i32 {following}, {turns}")
    edges = f"[ 0, %{before} ], [ {following}, %{body.block} ]"
    body.lines.insert(phi, f"  {counter} = phi i32 {edges}")
    body.start(after, branch(again, head, after))


def _next_turn(body: Body, current: Value, walks: bool) -> str:
    if walks:
        return body.assign("q", f"getelementptr inbounds i32, {current}, i64 1")
    if current.kind is Kind.INT:
        operation = body.dice.pick(("add", "add", "mul", "xor", "sub"))
        step = body.integer(loose=not current.defined, constant=0.5)
        return body.assign("v", f"{operation} {current}, {step.text}")
    if current.kind is Kind.DATA:
        return body.value(Kind.MAYBE if current.nullable else Kind.VIEW).text
    return body.code().text if current.kind is Kind.CODE else body.data(1).text


def endless_loop(body: Body) -> None:
    """A loop that some inputs never leave."""
    dice = body.dice
    head, after = body.label("spin"), body.label("after")
    if dice.chance(0.5):
        stuck = body.test(f"eq {body.integer(constant=0)}, {dice.pick((1, 2, 3))}")
        body.start(head, branch(stuck, head, after))
        body.start(after, f"br label %{head}")
        return
    goal, before = body.below(4), body.block
    counter, following = body.name("i"), body.name("i")
    body.go_to(head)
    body.emit(f"{counter} = phi i32 [ 0, %{before} ], [ {following}, %{head} ]")
    body.emit(f"{following} = add i32 {counter}, 2")  # steps over an odd goal
    body.start(after, branch(body.test(f"eq i32 {counter}, {goal.text}"), after, head))


def two_entry_loop(body: Body) -> None:
    """A cycle that is no natural loop."""
    condition, before = body.condition(), body.block
    left, right, after = body.label("left"), body.label("right"), body.label("after")
    first, second, following = body.name("i"), body.name("i"), body.name("i")
    body.start(left, branch(condition, left, right))
    body.emit(f"{first} = phi i32 [ 0, %{before} ], [ {following}, %{right} ]")
    body.loop_depth += 1
    with body.nested():
        body.keep(Value(first, "i32"))
        body.statements(1)
    body.loop_depth -= 1
    last = body.block
    body.go_to(right)
    body.emit(f"{second} = phi i32 [ 1, %{before} ], [ {first}, %{last} ]")
    body.emit(f"{following} = add i32 {second}, 1")
    again = body.test(f"ult i32 {following}, 3")
    body.start(after, branch(again, left, after))
    body.keep(Value(following, "i32"))
