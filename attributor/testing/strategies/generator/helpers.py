"""Statements that call a function of their own, which has one duty and else random statements."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import attrs

from . import arithmetic, calls, contracts, control, memory
from .body import Body
from .contracts import DATA_ALIGN, DATA_BYTES, Contract, Kind, Signature, Value

_FRAME_HEADER = 16  # two function pointers, before a coroutine's promise


def call(body: Body, helper: Body, values: Sequence[Value], result: Value | None = None) -> None:
    """End the body of a helper, and call it."""
    if result:
        helper.emit(f"ret {result}")
    else:
        helper.finish()
    function = helper.function
    body.outline.helpers[function.name] = helper.text()
    calls.call_with(body, function.name, function.signature, list(values))


def _result(body: Body) -> Contract | None:
    return body.dice.pick((None, Contract(Kind.LOOSE)))


def _lend(
    body: Body, pointer: Value, contract: Contract, duty: Callable[[Body, Value], None]
) -> None:
    """Call a new function in which only `duty` gets the pointer, and may put it in scope."""
    signature = Signature((contract, Contract(Kind.INT)), _result(body))
    is_exported = pointer.align <= DATA_ALIGN and body.dice.chance(0.15)
    helper = body.helper(signature, "" if is_exported else "internal")
    lent = helper.scope.pop(0)
    if body.dice.chance(0.3):
        helper.statements(1)
    duty(helper, attrs.evolve(lent, ahead=pointer.ahead, align=pointer.align))
    if body.dice.chance(0.3):
        helper.statements(1)
    call(body, helper, [body.use(pointer), body.integer()])


def _write(body: Body, pointer: Value) -> None:
    body.emit(f"store {body.integer(constant=0.4)}, {pointer}, align {pointer.align}")


def _read(body: Body, pointer: Value) -> None:
    value = body.load("i32", pointer, pointer.align)
    if body.dice.chance(0.8):
        body.show(value)


def _access(body: Body, pointer: Value) -> None:
    body.dice.pick((_write, _write, _read))(body, body.keep(pointer))


def pass_inner_pointers(body: Body) -> None:
    """Pass pointers into an object, which may overlap, between a store to it and a load."""
    dice, contract = body.dice, Contract(Kind.DATA)
    whole = body.allocate(2 * DATA_BYTES)
    fields = [memory.moved_by(body, whole, dice.pick((0, 4, 8))) for _ in range(dice.pick((1, 2)))]
    fields[1:] = [dice.pick((fields[0], each)) for each in fields[1:]]
    helper = body.helper(Signature((contract,) * len(fields), None), "internal")
    accesses = [_write, *(dice.pick((_write, _read)) for _ in fields[1:])]
    for access, parameter in zip(accesses, helper.parameters, strict=True):
        access(helper, parameter)
    _write(body, fields[0])
    call(body, helper, fields)
    _read(body, fields[0])


def _take_block(body: Body) -> Value:
    dice, outline = body.dice, body.outline
    pool, grab = outline.fresh_name("@pool"), outline.fresh_name("@grab")
    contents = dice.contents("[4 x i32]")
    outline.lines[pool] = f"{pool} = internal global [4 x i32] {contents}, align 8"
    start = dice.pick((pool, pool, f"getelementptr inbounds (i8, ptr {pool}, i64 8)"))
    on_callee, at_call = dice.pick((("noalias ", ""), ("", "noalias "), ("noalias ",) * 2))
    outline.helpers[grab] = f"define internal {on_callee}ptr {grab}() {{\n  ret ptr {start}\n}}"
    text = f"call {at_call}ptr {grab}(){calls.bundle(body, 0.8)}"
    block = body.keep(contracts.data_pointer(body.assign("b", text), align=8))
    if dice.chance(0.7, "volatile"):  # which stays, even if a later one overwrites it
        body.emit(f"store volatile {body.integer()}, {block}, align 8")
    elif dice.chance(0.8):
        _write(body, block)
    if dice.chance(0.3, "pointers_in_memory"):
        body.store_pointer(block, body.slot())
    if dice.chance(0.8):
        _lend(body, block, Contract(Kind.DATA), _access)
    return block


def use_pool(body: Body) -> None:
    """A block from an allocator over static storage, which has only the one to give."""
    dice = body.dice
    may_repeat = body.loop_depth or body.outline.reenters
    if may_repeat or (body.function.rank and (body.outline.recursive or dice.chance(0.5))):
        return
    if dice.chance(0.4):
        _read(body, _take_block(body))
        return
    result = dice.pick((Kind.DATA, Kind.DATA, Kind.INT))
    helper = body.helper(Signature((Contract(Kind.INT),), Contract(result)), "internal")
    _take_block(helper)
    call(body, helper, [body.integer()])
    if result is Kind.DATA:
        _read(body, body.scope[-1])


def use_block(body: Body) -> None:
    """A block from the heap goes through a callee, which may hand it back or free it."""
    block = body.keep(body.allocate(on_heap=True))
    match body.dice.pick(("use", "return", "free", "free")):
        case "use":
            _lend(body, block, Contract(Kind.DATA), _access)
        case "return":
            contract = Contract(Kind.DATA)
            helper = body.helper(Signature((contract,), contract), "internal")
            _write(helper, helper.parameters[0])
            call(body, helper, [block], helper.parameters[0])
        case _:
            helper = body.helper(Signature((Contract(Kind.OWNED),), _result(body)), "internal")
            _access(helper, helper.parameters[0])
            memory.free(helper)
            call(body, helper, [block])
            for storage in block.storage:
                storage.alive = False
            return
    _read(body, block)
    memory.free(body)


def use_local_block(body: Body) -> None:
    """In a function that does little else, so that only a recursion keeps it off the stack."""
    if "heap" not in body.dice.features:
        return
    apart = "noinline" * body.dice.chance(0.85)  # or its frame may become that of any caller
    helper = body.helper(Signature((Contract(Kind.INT),), _result(body)), "internal", apart)
    block = helper.allocate(on_heap=True)
    is_overaligned = block.align > 16  # then it is to move, and show its alignment
    if not is_overaligned and body.dice.chance(0.3):
        _lend(helper, block, Contract(Kind.DATA), _access)
    # After a narrower store, no stored value can stand for the load.
    if body.dice.chance(0.9, "mixed_accesses"):
        helper.emit(f"store {helper.integer('i16')}, {block}, align 1")
    elif body.dice.chance(0.7):
        with helper.only_if(helper.condition()):
            _write(helper, block)
    _read(helper, helper.keep(block))
    memory.free(helper)
    if is_overaligned or not body.dice.chance(0.5, "recursion"):
        call(body, helper, [body.integer()])
        return
    less = Value(helper.assign("n", f"add {helper.parameters[0]}, -1"), "i32")
    with helper.only_if(helper.test(f"ult {less}, 3")):
        calls.call_with(helper, helper.function.name, helper.function.signature, [less])
    call(body, helper, [Value(str(body.dice.pick((1, 2))), "i32")])


def use_promise(body: Body) -> None:
    """The promise in a coroutine's frame, before `llvm.coro.promise` is lowered."""
    intrinsic = body.outline.declare(
        "@llvm.coro.promise", "ptr", "ptr captures(none), i32, i1", "nounwind memory(none)"
    )

    def convert(body: Body, pointer: Value, to_frame: bool = False) -> Value:
        operands = f"{pointer}, i32 {body.dice.pick((4, 8, 16))}, i1 {str(to_frame).lower()}"
        name = body.assign("q", f"call ptr {intrinsic}({operands})")
        return pointer.moved(name, -_FRAME_HEADER if to_frame else _FRAME_HEADER)

    def access(body: Body, frame: Value) -> None:
        promise = convert(body, frame)
        _access(body, promise)
        if body.dice.chance(0.2):
            _access(body, convert(body, promise, to_frame=True))

    frame = body.data(_FRAME_HEADER + DATA_BYTES, 4, write=True)
    if body.dice.chance(0.6):
        _lend(body, frame, Contract(Kind.DATA), access)
    else:
        access(body, frame)
    field = body.assign("q", f"getelementptr inbounds i8, {frame}, i64 {_FRAME_HEADER}")
    _read(body, frame.moved(field, _FRAME_HEADER))


def pass_context(body: Body) -> None:
    """The callee finds its `swiftasync` argument in its frame."""
    intrinsic = body.outline.declare("@llvm.swift.async.context.addr", "ptr", "")

    def access(helper: Body, context: Value) -> None:
        slot = helper.assign("q", f"call ptr {intrinsic}()")
        found = helper.assign("context", f"load ptr, ptr {slot}, align 8")
        _access(helper, contracts.received(found, Kind.DATA))
        if helper.dice.chance(0.3):
            _access(helper, context)

    context = body.value(Kind.DATA)
    _lend(body, context, Contract(Kind.DATA, "swiftasync", is_binding=True), access)
    _read(body, context)


def read_back(body: Body) -> None:
    """A `writeonly` argument may be read where the same call has written."""
    dice = body.dice

    def at_once(helper: Body, pointer: Value) -> None:
        _write(helper, pointer)
        helper.statements(1)
        _read(helper, pointer)

    def a_turn_later(helper: Body, pointer: Value) -> None:
        with control.counting(helper, dice.pick((2, 3))) as counter:
            current = helper.compute("i32", f"add {counter}, {helper.integer().text}")
            is_later = helper.test(f"ne {counter}, 0")
            with helper.only_if(is_later):
                _read(helper, pointer)
            helper.emit(f"store {helper.use(current)}, {pointer}, align 4")

    is_alone = dice.chance(0.7)
    pointer = body.keep(body.allocate()) if is_alone else body.value(Kind.DATA)
    if is_alone and dice.chance(0.7, "undef"):  # as an out-parameter mostly is
        pointer = body.own(contracts.data_pointer(body.alloca("i64", 8)), on_heap=False)
        body.storage[-1].initialized = False
    stated = "noalias writeonly" if is_alone and dice.chance(0.5) else "writeonly"
    _lend(body, pointer, Contract(Kind.DATA, stated), dice.pick((at_once, a_turn_later)))


def is_first_return(body: Body) -> Value:
    """Call `setjmp`, and give the condition that no jump has come back to it."""
    body.outline.lines.setdefault("@env", "@env = external global [64 x i64], align 16")
    setjmp = body.outline.declare("@_setjmp", "i32", "ptr", "nounwind returns_twice")
    jumped = body.compute("i32", f"call i32 {setjmp}(ptr @env) returns_twice")
    return body.test(f"eq {jumped}, 0")


def guard_with_setjmp(body: Body) -> None:
    """Any declaration that runs from here on may jump back, and the object shows how far it got."""
    dice, outline = body.dice, body.outline
    check = outline.declare("@check", "void", "", dice.pick(("", "nounwind")))

    def work(helper: Body, pointer: Value) -> None:
        _write(helper, pointer)
        helper.emit(f"call void {check}()")
        _access(helper, pointer)

    # A local that changes after `setjmp` may not be read after the jump.
    if dice.chance(0.7, "heap"):
        state = body.keep(body.allocate(on_heap=True))
    else:
        state = body.value(Kind.DATA, lasting=True)
    with body.only_if(is_first_return(body)):
        if dice.chance(0.7):
            _lend(body, state, Contract(Kind.DATA), work)
        else:
            work(body, state)
    _read(body, state)


def call_speculatable(body: Body) -> None:
    """The callee is defined for any arguments, though a guard keeps some from it."""
    dice = body.dice

    def compute(helper: Body) -> None:
        if dice.chance(0.3):
            helper.compute("i1", f"icmp eq {helper.parameters[1]}, null", defined=False)
        else:
            dice.pick((arithmetic.operation, arithmetic.intrinsic))(helper)

    loose = Contract(Kind.LOOSE)
    attributes = "speculatable" + dice.pick(("", " nounwind willreturn memory(none)"))
    signature = Signature((loose, Contract(Kind.OPAQUE)), loose)
    helper = body.helper(signature, "internal", attributes, compute)
    helper.statements()
    if dice.chance(0.3):
        control.early_return(helper)
    result = helper.integer(loose=True)
    if "pointer_integers" in dice.features:  # a pass would remove a parameter that is not needed
        address = helper.assign("i", f"ptrtoint {helper.parameters[1]} to i32")
        low_bits = helper.assign("i", f"and i32 {address}, 3")
        result = helper.compute("i32", f"add {result}, {low_bits}", defined=False)
    number, pointer = body.integer(constant=0), body.data(4, 4)
    either = body.assign("m", f"select {body.rare_condition()}, {pointer}, {contracts.NULL}")
    if dice.chance(0.7):
        either = body.assign("z", f"freeze ptr {either}")
    pointer = pointer.merged(either, contracts.NULL)
    with body.only_if(body.test(f"ne {pointer}, null" if dice.chance(0.9) else f"ult {number}, 2")):
        call(body, helper, [number, pointer], result)
        body.show(body.scope[-1])


def use_own_version(body: Body) -> None:
    """Mostly once in a module and alone in a function, so that no other call hides its effects."""
    if calls.has_own_version(body) and body.dice.chance(0.85):
        return
    if body.dice.chance(0.25):
        calls.call_own_version(body)
        return
    helper = body.helper(Signature((Contract(Kind.INT),), _result(body)), "internal")
    calls.call_own_version(helper)
    call(body, helper, [body.integer()])


def clean_up(body: Body) -> None:
    """A function that only its own `resume` can unwind out of."""
    helper = body.helper(Signature((Contract(Kind.INT),), _result(body)), "internal")
    calls.invoke(helper, f"invoke void {body.outline.declare('@risk', 'void', '')}()")
    call(body, helper, [body.integer()])


def notify(body: Body) -> None:
    """A declaration that is `norecurse` is not entered twice at once, but may call back."""
    declaration = body.outline.declare("@notify", "void", "", "norecurse")
    helper = body.helper(Signature((Contract(Kind.INT),), _result(body)), "")
    key = body.dice.pick((1, 4, 7))  # which a callback seldom passes
    is_due = helper.test(f"eq {helper.parameters[0]}, {key}")
    with helper.only_if(is_due):
        helper.emit(f"call void {declaration}()")
    if body.dice.chance(0.5):
        helper.statements(1)
    call(body, helper, [Value(str(key), "i32") if body.dice.chance(0.7) else body.integer()])
