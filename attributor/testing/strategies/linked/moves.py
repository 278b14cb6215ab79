"""Statements that move pointers: through memory, integers, aggregates and fixed helpers."""

from __future__ import annotations

from .writer import METHOD, NODE, NODE_SIZE, NUMBER, Writer


def put(w: Writer, slot: str) -> None:
    dice, node = w.dice, w.leaf()
    if dice.chance(0.25):
        w.do(f"call void {dice.pick(('@put', '@put_outer'))}(ptr {slot}, ptr {node})")
    elif dice.chance(0.2, "pointer_integers"):
        w.do(f"store i64 {w.let(f'ptrtoint ptr {node} to i64')}, ptr {slot}")
    elif dice.chance(0.05):
        w.do(f"store {dice.pick(('ptr null', 'i64 0'))}, ptr {slot}")
    else:
        w.do(f"store ptr {node}, ptr {slot}")


def get(w: Writer, slot: str) -> None:
    if w.dice.chance(0.2):
        pointer = w.let(f"call ptr @get(ptr {slot})", "p")
    elif w.dice.chance(0.15, "pointer_integers"):
        pointer = w.let(f"inttoptr i64 {w.let(f'load i64, ptr {slot}')} to ptr", "p")
    else:
        pointer = w.let(f"load ptr, ptr {slot}", "p")
    w.add_unless_null(pointer)


def link(w: Writer) -> None:
    put(w, w.slot(to_write=True))


def follow(w: Writer) -> None:
    get(w, w.slot())


def overwrite(w: Writer) -> None:
    """Two stores to a slot and a load, with anything in between."""
    slot = w.slot(to_write=True)
    for step in (put, put, get):
        step(w, slot)
        with w.nested():
            w.statements(step is put and w.dice.chance(0.4))


def name_slot(w: Writer) -> None:
    """A slot that is one of two, or that has been in memory itself."""
    slot = w.slot(to_write=True)
    if w.dice.chance(0.5):
        other = w.slot()
        slot = w.let(f"select i1 {w.condition()}, ptr {slot}, ptr {other}", "slot")
    else:
        slot = _by_any_way(w, slot)
    w.scope.slots.append(slot)


def choose(w: Writer) -> None:
    w.add(w.let(f"select i1 {w.condition()}, ptr {w.node()}, ptr {w.node()}", "p"))


def exchange(w: Writer) -> None:
    slot, node = w.slot(to_write=True), w.leaf()
    if w.dice.chance(0.5):
        w.add_unless_null(w.let(f"atomicrmw xchg ptr {slot}, ptr {node} monotonic", "p"))
    else:
        expected = w.dice.pick(("null", w.node()))
        pair = w.let(f"cmpxchg ptr {slot}, ptr {expected}, ptr {node} monotonic monotonic")
        w.add_unless_null(w.let(f"extractvalue {{ ptr, i1 }} {pair}, 0", "p"))


def tally(w: Writer) -> None:
    """Change a node's number, and let the outside see it."""
    field = w.field(w.node(), NUMBER)
    number = w.let(f"add i64 {w.let(f'load i64, ptr {field}')}, {w.dice.random.randint(1, 9)}")
    w.do(f"store i64 {number}, ptr {field}")
    w.do(f"call void @note(i64 {number})")


def _move(w: Writer, into: str, source: str, size: object) -> None:
    w.do(f"call void @llvm.memmove.p0.p0.i64(ptr {into}, ptr {source}, i64 {size}, i1 false)")


def copy_node(w: Writer) -> None:
    dice, source, into = w.dice, w.linked_node(), w.leaf()
    if dice.chance(0.4, "aggregates"):
        type = dice.pick((NODE, "{ ptr, ptr }", "[2 x ptr]", "<2 x ptr>"))
        value = w.let(f"load {type}, ptr {source}, align 8")
        w.do(f"store {type} {value}, ptr {into}, align 8")
    elif dice.chance(0.3):
        _move(w, into, source, w.let(f"shl i64 8, {w.index()}"))
    else:
        _move(w, into, source, dice.pick((NODE_SIZE, NODE_SIZE, 16, 24)))
    get(w, w.field(into, w.scope.links[-1][1]))
    w.scope.callable.append(into)


def copy_link(w: Writer) -> None:
    """Also as a number, or in two halves."""
    dice, source = w.dice, w.slot()
    into = w.field(w.leaf(), 1) if dice.chance(0.5) else w.slot(to_write=True)
    if dice.chance(0.6):
        put(w, source)
    if dice.chance(0.5, "mixed_accesses"):
        ends = [w.let(f"getelementptr i8, ptr {each}, i64 4") for each in (source, into)]
        for start, end in ((source, into), ends):
            if dice.chance(0.5):
                _move(w, end, start, 4)
            else:
                w.do(f"store i32 {w.let(f'load i32, ptr {start}')}, ptr {end}")
    elif dice.chance(0.4, "pointer_integers"):
        w.do(f"store i64 {w.let(f'load i64, ptr {source}')}, ptr {into}")
    else:
        _move(w, into, source, 8)
    get(w, into)


def copy_method(w: Writer) -> None:
    source, into = w.dice.pick(w.scope.callable or w.scope.nodes), w.node()
    method = _by_any_way(w, w.let(f"load ptr, ptr {w.field(source, METHOD)}", "method"))
    w.do(f"store ptr {method}, ptr {w.field(into, METHOD)}")
    w.scope.callable.append(into)


def pass_by_value(w: Writer) -> None:
    operands = f"ptr byval({NODE}) align 8 {w.linked_node()}, ptr {w.node()}"
    callee = w.dice.pick(("@first_of_copy", "@relink_copy"))
    w.add_unless_null(w.let(f"call ptr {callee}({operands})", "p"))


def pass_on(w: Writer) -> None:
    node = w.leaf()
    write_and_read(w, node, _by_any_way(w, node))


def pass_by_distance(w: Writer) -> None:
    node = w.leaf()
    write_and_read(w, node, _through_a_difference(w, node))


def write_and_read(w: Writer, node: str, twin: str) -> None:
    """Write a link through one of two pointers to a node, and read it through the other."""
    link, (one, other) = w.dice.pick((0, 1)), w.dice.random.sample((node, twin), 2)
    put(w, w.field(one, link))
    get(w, w.field(other, link))
    w.add(twin)


def pass_twice(w: Writer) -> None:
    way = w.dice.weighted(_WAYS)
    for node in (w.node(), w.leaf()):
        w.add(way(w, node))


# Each of these gives the pointer that it was given.


def _through_a_call(w: Writer, pointer: str) -> str:
    return w.let(f"call ptr {w.dice.pick(('@same', '@same_outer'))}(ptr {pointer})", "p")


def _through_memory(w: Writer, pointer: str) -> str:
    box = w.alloca("ptr")
    w.do(f"call void @put(ptr {box}, ptr {pointer})")
    return w.let(f"load ptr, ptr {box}", "p")


def _through_a_union(w: Writer, pointer: str) -> str:
    union = w.alloca("i64")
    if w.dice.chance(0.5):
        w.do(f"store i64 {w.let(f'ptrtoint ptr {pointer} to i64')}, ptr {union}")
        return w.let(f"load ptr, ptr {union}", "p")
    w.do(f"store ptr {pointer}, ptr {union}")
    return w.let(f"inttoptr i64 {w.let(f'load i64, ptr {union}')} to ptr", "p")


def _through_an_integer(w: Writer, pointer: str) -> str:
    number = w.let(f"ptrtoint ptr {pointer} to i64")
    for step in w.dice.pick(_DETOURS):
        number = w.let(step.format(number))
    return w.let(f"inttoptr i64 {number} to ptr", "p")


_DETOURS = (
    (),
    ("add i64 {}, 8", "sub i64 {}, 8"),
    ("add i64 {}, 16", "add i64 {}, -16"),
    ("xor i64 {}, 1", "xor i64 {}, 1"),
    ("zext i64 {} to i128", "trunc i128 {} to i64"),
    ("call i64 @same_number(i64 {})",),
)


def _through_a_difference(w: Writer, pointer: str) -> str:
    base, address = (w.let(f"ptrtoint ptr {each} to i64") for each in (w.leaf(), pointer))
    distance = w.let(f"sub i64 {address}, {base}")
    if w.dice.chance(0.4):
        distance = w.let(f"call i64 @same_number(i64 {distance})")
    elif w.dice.chance(0.6):
        distance = _bit_by_bit(w, distance)
    return w.let(f"inttoptr i64 {w.let(f'add i64 {base}, {distance}')} to ptr", "p")


def _bit_by_bit(w: Writer, number: str) -> str:
    """The same number, which only comparisons lead to."""
    before, head, end = w.block, w.fresh("loop"), w.fresh("end")
    bit, higher, found, more = map(w.fresh, ("%bit", "%bit", "%v", "%v"))
    w.do(f"br label %{head}")
    w.start(head)
    w.do(f"{bit} = phi i64 [ 1, %{before} ], [ {higher}, %{head} ]")
    w.do(f"{found} = phi i64 [ 0, %{before} ], [ {more}, %{head} ]")
    is_set = w.let(f"icmp ne i64 {w.let(f'and i64 {number}, {bit}')}, 0", "c")
    w.do(f"{more} = or i64 {found}, {w.let(f'select i1 {is_set}, i64 {bit}, i64 0')}")
    w.do(f"{higher} = shl i64 {bit}, 1")
    w.do(f"br i1 {w.let(f'icmp eq i64 {more}, {number}', 'c')}, label %{end}, label %{head}")
    w.start(end)
    return more


def _through_an_aggregate(w: Writer, pointer: str) -> str:
    type, here, there = w.dice.pick(_AGGREGATES)
    value = w.let(f"insertvalue {type} zeroinitializer, ptr {pointer}, {here}")
    value = w.let(f"insertvalue {type} {value}, ptr {w.node()}, {there}")
    if type == "{ ptr, ptr }" and w.dice.chance(0.7):
        value, here = w.let(f"call {type} @swapped({type} {value})"), there
    if w.dice.chance(0.3):
        box = w.alloca(type)
        w.do(f"store {type} {value}, ptr {box}")
        value = w.let(f"load {type}, ptr {box}")
    return w.let(f"extractvalue {type} {value}, {here}", "p")


_AGGREGATES = (
    ("{ ptr, ptr }", "0", "1"),
    ("{ ptr, ptr }", "1", "0"),
    ("{ i32, { ptr, ptr } }", "1, 1", "1, 0"),
    ("[2 x { ptr, ptr }]", "1, 0", "0, 0"),
)


def _through_variadic_arguments(w: Writer, pointer: str) -> str:
    callee = w.dice.pick(("@second", "@second", "@second_by_va_arg"))
    first = w.dice.pick((f"ptr {w.node()}", "ptr null", "i64 7"))
    return w.let(f"call ptr (i32, ...) {callee}(i32 0, {first}, ptr {pointer})", "p")


_WAYS = [
    (_through_a_call, 3, None),
    (_through_memory, 1.5, None),
    (_through_a_union, 1, "pointer_integers"),
    (_through_an_integer, 3, "pointer_integers"),
    (_through_a_difference, 3, "pointer_integers"),
    (_through_an_aggregate, 4, "aggregates"),
    (_through_variadic_arguments, 1, None),
]


def _by_any_way(w: Writer, pointer: str) -> str:
    return w.dice.weighted(_WAYS)(w, pointer)
