"""Statements that make pointers and access memory."""

from __future__ import annotations

import attrs

from .body import Body
from .contracts import DATA_BYTES, Kind, Value, data_pointer, received

_SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8}


def moved_by(body: Body, pointer: Value, offset: int, flags: str | None = None) -> Value:
    dice = body.dice
    if flags is None:
        no_wrap = "inbounds nuw " if offset > 0 else "nusw "
        flags = dice.pick(("", "inbounds ", "inbounds ", no_wrap))
    type = "i32" if offset % 4 == 0 and dice.chance(0.5) else "i8"
    text = f"getelementptr {flags}{type}, {pointer}, i64 {offset // _SIZES[type]}"
    return pointer.moved(body.assign("q", text), offset)


def _place(body: Body, *, write: bool) -> tuple[str, Value, str]:
    """The type of an access, its pointer and the text of its alignment."""
    dice = body.dice
    mixed = dice.chance(0.6, "mixed_accesses")
    type = dice.pick(tuple(_SIZES)) if mixed else "i32"
    size = _SIZES[type]
    pointer = body.data(size, write=write)
    step = dice.pick((1, 2, size)) if mixed else size
    offsets = range(step, pointer.ahead - size + 1, step)
    if offsets and dice.chance(0.5 if mixed else 0.2):
        pointer = body.use(body.keep(moved_by(body, pointer, dice.pick(offsets))))
    align = dice.pick((1, pointer.align, pointer.align)) if mixed else min(pointer.align, size)
    return type, pointer, f"align {align}"


def _volatile(body: Body) -> str:
    return "volatile " * body.dice.chance(0.3, "volatile")


def load(body: Body) -> None:
    type, pointer, align = _place(body, write=False)
    text, defined = f"load {_volatile(body)}{type}, {pointer}, {align}", pointer.is_initialized
    if body.dice.chance(0.15, "poison_attributes"):
        text, defined = f"{text}, !range !{{{type} 0, {type} {body.dice.pick((2, 4))}}}", False
    elif defined and body.dice.chance(0.1, "poison_attributes"):
        text += ", !noundef !{}"
    body.compute(type, text, defined)


def load_part(body: Body) -> None:
    """Some bytes of a known integer, which depend on the byte order."""
    if "mixed_accesses" not in body.dice.features:
        return
    pointer = body.use(body.keep(body.allocate(4)))
    body.emit(f"store i32 {body.dice.pick((1, 258, 0x01020304))}, {pointer}, align 1")
    type = body.dice.pick(("i8", "i16"))
    body.compute(type, f"load {type}, {pointer}, align 1")


def store(body: Body) -> None:
    type, pointer, align = _place(body, write=True)
    loose = bool(pointer.storage) and body.dice.chance(0.3, "undef")
    value = body.integer(type, loose=loose, constant=0.5)
    for storage in () if value.defined else pointer.storage:
        storage.initialized = False
    body.emit(f"store {_volatile(body)}{value}, {pointer}, {align}")


def atomic(body: Body) -> None:
    dice = body.dice
    scope = 'syncscope("singlethread") ' * dice.chance(0.15)
    strong = dice.pick(("monotonic", "monotonic", "acq_rel", "seq_cst"))
    kind = dice.pick(("load", "store", "atomicrmw", "cmpxchg", "fence"))
    if kind == "fence":
        body.emit(f"fence {scope}{dice.pick(('acquire', 'release', 'seq_cst'))}")
        return
    pointer, volatile = body.data(4, 4, write=kind != "load"), _volatile(body)
    defined = pointer.is_initialized
    if kind == "load":
        order = dice.pick(("unordered", "monotonic", "acquire", "seq_cst"))
        text = f"load atomic {volatile}i32, {pointer} {scope}{order}, align 4"
        body.compute("i32", text, defined)
    elif kind == "store":
        order = dice.pick(("unordered", "monotonic", "release", "seq_cst"))
        body.emit(f"store atomic {volatile}{body.integer()}, {pointer} {scope}{order}, align 4")
    elif kind == "atomicrmw":
        operation = dice.pick(("xchg", "add", "sub", "and", "or", "umax", "min"))
        operands = f"{pointer}, {body.integer(constant=0.6)}"
        text = f"atomicrmw {volatile}{operation} {operands} {scope}{strong}, align 4"
        body.compute("i32", text, defined)
    else:
        operands = f"{pointer}, {body.integer(constant=0.7)}, {body.integer(constant=0.7)}"
        orders = f"{strong} {dice.pick(('monotonic', 'monotonic', 'acquire'))}"
        pair = body.assign("t", f"cmpxchg {volatile}{operands} {scope}{orders}, align 4")
        index = dice.pick((0, 1))
        body.compute(("i32", "i1")[index], f"extractvalue {{ i32, i1 }} {pair}, {index}", defined)


def element(body: Body) -> None:
    """A pointer into the same object, at a fixed place or a computed one."""
    dice = body.dice
    pointer = body.data(DATA_BYTES)
    if dice.chance(0.5):
        offset = dice.pick(range(-(pointer.behind // 4) * 4, pointer.ahead - 3, 4))
        body.keep(moved_by(body, pointer, offset))
        return
    type = dice.pick(("i8", "i16")) if dice.chance(0.5, "mixed_accesses") else "i32"
    count = 4 if pointer.ahead >= 16 else 2
    index = body.below(count, constant=0)
    flags = dice.pick(("", "inbounds "))
    name = body.assign("q", f"getelementptr {flags}{type}, {pointer}, {index}")
    ahead, align = pointer.ahead - (count - 1) * _SIZES[type], min(pointer.align, _SIZES[type])
    body.keep(attrs.evolve(pointer, text=name, ahead=ahead, align=align))


def out_of_bounds(body: Body) -> None:
    """Leave the object, and mostly come back."""
    dice = body.dice
    pointer = body.find(lambda value: value.offers(4)) or body.data(4)
    distance = dice.pick((-4, -16, 32, 64, pointer.ahead, pointer.ahead))
    poisons = dice.chance(0.2, "poison_flags")
    outside = moved_by(body, pointer, distance, "inbounds " * poisons)
    body.keep(Value(outside.text, "ptr", Kind.OPAQUE, not poisons, storage=pointer.storage))
    if not poisons and dice.chance(0.8):
        shift = 0 if pointer.nullable else dice.pick(range(0, pointer.ahead - 3, 4))
        body.keep(pointer.moved(moved_by(body, outside, shift - distance, "").text, shift))


def through_integer(body: Body) -> None:
    """The address itself never reaches a result: it differs from one run to the next."""
    dice = body.dice
    pointer = body.data(4)
    address = body.assign("i", f"ptrtoint {pointer} to i64")
    if dice.chance(0.2):
        body.compute("i64", f"and i64 {address}, {pointer.align - 1}")
        return
    shift = dice.pick(range(0, pointer.ahead - 3, 4))
    if shift:
        address = body.assign("i", f"add i64 {address}, {shift}")
    body.keep(pointer.moved(body.assign("q", f"inttoptr i64 {address} to ptr"), shift))


def load_pointer(body: Body) -> None:
    dice = body.dice
    text = f"load {_volatile(body)}ptr, {body.slot()}, align 8"
    if dice.chance(0.3, "poison_attributes"):
        text += dice.pick((", !nonnull !{}", ", !nonnull !{}, !noundef !{}", ", !align !{i64 4}"))
    escaped = frozenset(storage for storage in body.storage if storage.escaped)
    body.keep(received(body.assign("q", text), Kind.DATA, escaped))
    if dice.chance(0.7):
        dice.pick((load, store))(body)


def store_pointer(body: Body) -> None:
    slot = body.slot()
    if slot.on_stack or body.dice.chance(0.5):
        body.store_pointer(body.value(Kind.DATA, lasting=not slot.on_stack), slot)
        return
    # Any pointer may be lent to a slot that outlives it, if the old one is put back.
    old = body.assign("q", f"load ptr, {slot}, align 8")
    body.store_pointer(body.value(Kind.DATA), slot)
    with body.deeper():
        body.statements()
    body.emit(f"store ptr {old}, {slot}, align 8")


def snapshot(body: Body) -> None:
    """Read a volatile copy of a variable, which need not hold what the module put there."""
    dice, outline = body.dice, body.outline
    if "memory_intrinsics" not in dice.features:
        return
    variables = [each for each in outline.addresses if each.offers(4)]
    if not variables or dice.chance(0.4):
        text = f"@settings = constant i64 {dice.contents('i64')}, align 4"
        outline.lines.setdefault("@settings", text)
        variables = [data_pointer("@settings")]
    copy = body.use(body.keep(body.allocate(4)))
    _transfer(body, dice.pick(("memcpy", "memmove")), copy, dice.pick(variables), "4", True)
    body.compute("i32", f"load i32, {copy}, align 4")


def _transfer(
    body: Body, name: str, target: Value, source: Value, size: str, is_volatile: bool = False
) -> None:
    function = body.outline.declare(f"@llvm.{name}.p0.p0.i64", "void", "ptr, ptr, i64, i1 immarg")
    volatile = "true" if is_volatile or _volatile(body) else "false"
    body.emit(f"call void {function}({target}, {source}, i64 {size}, i1 {volatile})")


def memory_intrinsic(body: Body) -> None:
    dice = body.dice
    if dice.chance(0.3, "pointers_in_memory"):  # a pointer moves without a load or a store
        source = body.slot()
        target = body.own(Value(body.alloca("ptr", 8), "ptr", Kind.SLOT), on_heap=False)
        _transfer(body, "memcpy", body.keep(target), source, "8")
        return
    most = dice.pick((0, 1, 3, 4, 4, 6, 8, 8))
    target, size = body.data(most, write=True), str(most)
    if most >= 3 and dice.chance(0.25):
        size = body.resized(body.below(4, constant=0), "i64").text
    if dice.chance(0.45):
        function = body.outline.declare("@llvm.memset.p0.i64", "void", "ptr, i8, i64, i1 immarg")
        volatile = "true" if _volatile(body) else "false"
        byte = body.integer("i8", constant=0.8)
        body.emit(f"call void {function}({target}, {byte}, i64 {size}, i1 {volatile})")
        return
    source = body.data(most)
    # Only objects of this frame are known not to overlap the other operand.
    apart = target.storage != source.storage and target.storage.isdisjoint(source.storage)
    _transfer(body, "memcpy" if apart or dice.chance(0.3) else "memmove", target, source, size)
    for storage in () if source.is_initialized else target.storage:
        storage.initialized = False


def lifetime(body: Body) -> None:
    name = body.name("s")
    body.allocas.append(f"  {name} = alloca i64, align 4")
    start, end = (
        body.outline.declare(f"@llvm.lifetime.{marker}.p0", "void", "ptr captures(none)")
        for marker in ("start", "end")
    )
    for turn in range(body.dice.pick((1, 1, 2))):
        pointer = body.keep(body.own(received(name, Kind.DATA), on_heap=False))
        storage = body.storage[-1]
        body.emit(f"call void {start}({pointer})")
        if turn and body.dice.chance(0.6, "undef"):
            storage.initialized = False
        else:
            body.initialize(pointer, "i64")
        with body.deeper():
            body.statements()
        body.emit(f"call void {end}({pointer})")
        storage.alive = False


def heap_object(body: Body) -> None:
    body.keep(body.allocate(4, on_heap=True))
    with body.deeper():
        body.statements()
    if body.dice.chance(0.8):
        free(body)


def free(body: Body) -> None:
    visible = {value.text for value in body.scope}
    owned = [
        storage
        for storage in body.storage
        if storage.on_heap and storage.alive and storage.pointer in visible
        if storage.loop_depth == body.loop_depth and not storage.escaped
    ]
    if owned:
        storage = body.dice.pick(owned)
        storage.alive = False
        body.emit(f"call void {body.library('free')}(ptr {storage.pointer})")
