"""Statements that call: directly, through pointers, recursively, and with exceptions."""

from __future__ import annotations

from .body import Body, branch
from .contracts import DATA_ALIGN, DATA_BYTES, PAIR_TYPE, Kind, Signature, Value, received
from .control import merge
from .outline import Callee

_SHAREABLE = (Kind.DATA, Kind.VIEW, Kind.MAYBE, Kind.OPAQUE, Kind.COPY)
_PASSED_ON = (Kind.SLOT, Kind.UNIQUE, Kind.OPAQUE)  # new ones might be in the frame


def _is_earlier(body: Body, callee: Callee) -> bool:
    return callee.rank is not None and callee.rank <= (body.function.rank or 0)


def _targets_may_recurse(body: Body) -> bool:
    return any(_is_earlier(body, target) for target in body.outline.targets)


def _arguments(body: Body, signature: Signature, fuel: Value | None) -> list[Value]:
    values: list[Value] = []
    for contract in signature.parameters:
        twins = [
            value
            for value, earlier in zip(values, signature.parameters, strict=False)
            if earlier.kind in _SHAREABLE and not value.nullable
            if value.offers(DATA_BYTES, DATA_ALIGN, write=True)
        ]
        if contract.kind is Kind.FUEL and fuel:
            values.append(fuel)
        elif contract.kind in _SHAREABLE and twins and body.dice.chance(0.4):
            values.append(twins[0])
        else:
            values.append(body.fulfil(contract))
    return values


def _spell(body: Body, callee: str, signature: Signature, values: list[Value]) -> str:
    """A call from its result's attributes on. The call site may promise more than the callee."""
    arguments = []
    for contract, value in zip(signature.parameters, values, strict=True):
        if not contract.is_binding:
            contract = body.outline.contract(contract.kind, 0.15)
        stated = "" if contract.below or contract.kind is Kind.UNIQUE else contract.attributes
        arguments.append(" ".join(filter(None, (value.type, stated, value.text))))
    result = signature.result and body.outline.contract(signature.result.kind, 0.15)
    stated = "" if result is None or result.below else result.attributes
    return f"{stated} {signature.result_type} {callee}({', '.join(arguments)})".lstrip()


def bundle(body: Body, share: float = 0.4) -> str:
    if not body.dice.chance(share, "bundles"):
        return ""
    operand = body.value(body.dice.pick((Kind.DATA, Kind.DATA, Kind.INT)))
    return f' [ "{body.dice.pick(("deopt", "note"))}"({operand}) ]'


def call_with(body: Body, callee: str, signature: Signature, values: list[Value]) -> Value | None:
    dice = body.dice
    text = _spell(body, callee, signature, values) + bundle(body)
    name = body.name("r") if signature.result else ""
    assigned = f"{name} = " if name else ""
    if dice.chance(0.5, "exceptions"):
        invoke(body, f"{assigned}invoke {text}")
    else:
        frameless = not body.storage and not body.loop_depth
        body.emit(f"{assigned}{'tail ' * (frameless and dice.chance(0.15))}call {text}")
    if signature.result is None:
        return None
    storage = frozenset(each for each in body.storage if each.escaped)
    storage = storage.union(*(value.storage for value in values))
    if signature.result.kind is Kind.OWNED:
        return body.keep(body.own(received(name, Kind.OWNED), on_heap=True))
    if signature.result.kind is Kind.PAIR:
        body.compute("i32", f"extractvalue {PAIR_TYPE} {name}, 0")
        name = body.assign("q", f"extractvalue {PAIR_TYPE} {name}, 1")
        return body.keep(received(name, Kind.DATA, storage))
    return body.keep(received(name, signature.result.kind, storage))


def invoke(body: Body, text: str) -> None:
    dice = body.dice
    normal, pad = body.label("normal"), body.label("pad")
    body.has_pads = True
    body.outline.declare("@__gxx_personality_v0", "i32", "...")
    body.start(pad, f"{text} to label %{normal} unwind label %{pad}")
    catches = dice.chance(0.6)
    clause = "catch ptr null" if catches else "cleanup"
    exception = body.assign("e", f"landingpad {{ ptr, i32 }} {clause}")
    with body.nested():
        if dice.chance(0.5):
            body.statements(1)
        if catches and dice.chance(0.7):
            body.finish()
        else:
            body.emit(f"resume {{ ptr, i32 }} {exception}")
    body.start(normal)


def _fuel_check(body: Body) -> tuple[Value, Value]:
    """Whether there is fuel for a call that may recurse, and what is left for it."""
    less = Value(body.assign("n", "add i32 %n, -1"), "i32")
    return body.test("sgt i32 %n, 0" if body.dice.chance(0.4) else f"ult {less}, 3"), less


def _call(body: Body, callee: str, signature: Signature, may_recurse: bool) -> None:
    if not may_recurse or body.dice.chance(0.05, "endless"):
        # Only a function that no recursion reaches can hand out new fuel.
        refuels = body.function.rank == 0 and not body.outline.reenters and body.dice.chance(0.5)
        fuel = Value(str(body.dice.pick((1, 2, 3))), "i32") if refuels else None
        call_with(body, callee, signature, _arguments(body, signature, fuel))
        return
    kind = signature.result.kind if signature.result else None
    merges = kind in (Kind.INT, Kind.LOOSE, Kind.DATA, Kind.VIEW, Kind.MAYBE, Kind.OPAQUE)
    base = body.value(kind) if kind and merges else None
    has_fuel, less = _fuel_check(body)
    before = body.block
    with body.only_if(has_fuel):
        result = call_with(body, callee, signature, _arguments(body, signature, less))
        last = body.block
    if base and result:
        merge(body, [(base, before), (result, last)])


def call_to(body: Body, callee: Callee) -> None:
    aliases = [alias for alias in body.outline.aliases if alias.rank == callee.rank]
    if aliases and body.dice.chance(0.6):
        callee = aliases[0]
    _call(body, callee.name, callee.signature, _is_earlier(body, callee))


def call(body: Body) -> None:
    later = [callee for callee in body.outline.functions if not _is_earlier(body, callee)]
    if later:
        call_to(body, body.dice.pick(later))


def recurse(body: Body) -> None:
    outline = body.outline
    reentered = outline.functions if outline.reenters else outline.functions[1:]
    earlier = [callee for callee in reentered if _is_earlier(body, callee)]
    if outline.recursive and earlier:
        call_to(body, body.dice.pick(earlier))


def recurse_endlessly(body: Body) -> None:
    """For some inputs, a call of the function itself with the same arguments."""
    function = body.function
    stuck = body.test(f"eq {body.integer(constant=0)}, {body.dice.pick((0, 1, 2))}")
    with body.only_if(stuck):
        body.emit(f"call {_spell(body, function.name, function.signature, body.parameters)}")


def call_declaration(body: Body) -> None:
    call_to(body, body.dice.pick(body.outline.declarations))


def _table_entry(body: Body, table: Value) -> str:
    index = body.below(2)
    if index.text == "0":
        return table.text
    return body.assign("q", f"getelementptr inbounds [2 x ptr], {table}, i32 0, {index}")


def call_indirectly(body: Body) -> None:
    dice, outline = body.dice, body.outline
    may_recurse = _targets_may_recurse(body)
    if may_recurse and not outline.recursive:
        return
    target = body.find(lambda value: value.kind is Kind.CODE, 0)
    if target is None or dice.chance(0.2):
        if outline.table and dice.chance(0.6):
            text = f"load ptr, ptr {_table_entry(body, outline.table)}, align 8"
        else:
            text = f"select {body.condition()}, {body.code()}, {body.code()}"
        target = body.use(body.keep(Value(body.assign("fn", text), "ptr", Kind.CODE)))
    _call(body, target.text, outline.shared, may_recurse)


def update_table(body: Body) -> None:
    table = body.outline.table
    if table and table.writable:
        body.emit(f"store {body.code()}, ptr {_table_entry(body, table)}, align 8")


def hand_out_callback(body: Body) -> None:
    """Give a declaration a function and its arguments, with or without `!callback`."""
    dice, outline = body.dice, body.outline
    may_recurse = _targets_may_recurse(body)
    if may_recurse and not outline.recursive:
        return
    parameters = (outline.contract(Kind.CODE, 0), *outline.shared.parameters)
    types = ", ".join(contract.kind.type for contract in parameters)
    name = dice.pick(("@apply", "@broker"))
    encoding = "".join(f"i64 {index}, " for index in range(len(parameters)))
    metadata = f"!callback !{{!{{{encoding}i1 false}}}} " * (name == "@broker")
    outline.declare(name, f"{metadata}void", types)
    _call(body, name, Signature(parameters, None), may_recurse)


def finish_with_musttail(body: Body) -> bool:
    """End the function with a guaranteed tail call, if there is a callee for one."""
    signature, outline = body.function.signature, body.outline
    callees = [
        callee
        for callee in (*outline.functions, *outline.declarations)
        if callee.signature is signature and (outline.recursive or not _is_earlier(body, callee))
    ]
    copies = any(contract.kind is Kind.COPY for contract in signature.parameters)
    if not callees or copies or any(storage.escaped for storage in body.storage):
        return False
    callee, fuel = body.dice.pick(callees), None
    if _is_earlier(body, callee):
        has_fuel, fuel = _fuel_check(body)
        again, done = body.label("again"), body.label("done")
        body.start(done, branch(has_fuel, again, done))
        with body.nested():
            body.finish()
        body.start(again)
    # The frame is gone by the time the callee runs, so nothing in it may be passed.
    body.scope = [value for value in body.scope if not value.on_stack]
    values = [
        own if contract.kind in _PASSED_ON else body.fulfil(contract, lasting=True)
        for contract, own in zip(signature.parameters, body.parameters, strict=True)
    ]
    if fuel:
        values[0] = fuel
    text = f"musttail call {signature.result_type} {callee.name}({', '.join(map(str, values))})"
    if signature.result:
        body.emit(f"ret {signature.result_type} {body.assign('r', text)}")
    else:
        body.emit(text)
        body.emit("ret void")
    return True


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


def has_own_version(body: Body) -> bool:
    return not body.outline.lines.keys().isdisjoint(_FUNCTIONS)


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
