"""Changing the parameters and the result of a function, together with all of its calls.

The function, its calls and the arguments that stay remain the same objects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from attributor.ir.edit import journal
from attributor.ir.edit.instructions import reserve_name
from attributor.ir.edit.rename import renumber_arguments
from attributor.ir.errors import EditError
from attributor.ir.model.attributes import NO_ATTRIBUTES, AttributeSet
from attributor.ir.model.calls import Call, direct_calls
from attributor.ir.model.constants import BlockAddress, ConstantInt, Poison
from attributor.ir.model.control import Return
from attributor.ir.model.function import Argument, Function
from attributor.ir.model.instruction import NO_FLAGS
from attributor.ir.model.metadata import MDKeyword, MDNode
from attributor.ir.model.types import VOID, FunctionType, Type
from attributor.ir.model.values import Value

# The others tie a parameter to a register by its number, or promise tail calls.
_PLAIN_CONVENTIONS = frozenset(
    """ccc fastcc coldcc preserve_mostcc preserve_allcc x86_stdcallcc x86_fastcallcc x86_thiscallcc
    x86_vectorcallcc x86_64_sysvcc win64cc arm_apcscc arm_aapcscc arm_aapcs_vfpcc aarch64_vector_pcs
    ptx_device spir_func""".split()  # noqa: SIM905
)
_PINNING = ("inalloca", "preallocated", "swiftself", "swifterror", "swiftasync")
_PLAIN_BUNDLES = ("funclet", "convergencectrl")
_OF_ALLOCATORS = ("allocsize", "allockind", '"alloc-family"', '"alloc-variant-zeroed"')
# Each names another function that has the old signature.
_OF_VARIANTS = ('"vector-function-abi-variant"', '"alloc-variant-zeroed"', '"modular-format"')
_RESULT_METADATA = (
    *("range", "nonnull", "noundef", "align", "dereferenceable", "dereferenceable_or_null"),
    *("fpmath", "nofpclass", "heapallocsite"),
)

_Places = Mapping[int, int]  # the new number of each parameter that stays


def obstacle(function: Function) -> str | None:
    if function.is_declaration or not function.is_local:
        return "other modules may call it"
    if function.function_type.variadic:
        return "it is variadic"
    if function.has("naked"):
        return "it is naked"
    if function.calling_convention not in _PLAIN_CONVENTIONS:
        return f"its calling convention is {function.calling_convention}"
    for name in _PINNING:
        if any(each.has(name) for each in function.arguments):
            return f"a parameter is {name}"
    for use in function.uses:
        call = use.user
        if isinstance(call, Call) and call.is_callee(use):
            if reason := _obstacle_at(call, function):
                return reason
        elif not isinstance(call, BlockAddress):
            return "its address is taken"
    if any(map(_must_return_a_call, _returns(function))):
        return "it ends in a call that must have its signature"
    return None


def _obstacle_at(call: Call, function: Function) -> str | None:
    if call.function_type is not function.function_type:
        return "a call of it has another type"
    if call.calling_convention != function.calling_convention:
        return "a call of it has another calling convention"
    if call.tail == "musttail":
        return "a call of it is musttail"
    if any(tag not in _PLAIN_BUNDLES for tag, _ in call.bundles):
        return "a call of it has an operand bundle"
    return None


def _returns(function: Function) -> list[Return]:
    return [block._last for block in function.blocks if isinstance(block._last, Return)]


def _must_return_a_call(end: Return) -> bool:
    call = end.previous
    if call is not None and call.opcode == "bitcast":
        call = call.previous
    return isinstance(call, Call) and (
        call.tail == "musttail" or call.callee.name.startswith("llvm.experimental.deoptimize")
    )


def _all_calls(function: Function) -> list[Call]:
    if reason := obstacle(function):
        raise EditError(f"the signature of {function.reference} cannot change: {reason}")
    return direct_calls(function.uses)


def _holders(function: Function, calls: Iterable[Call]) -> list[Function | Call]:
    """All that have function and result attributes."""
    return [function, *calls]


def add_parameter(
    function: Function, type: Type, passed: Callable[[Call], Value], index: int | None, name: str
) -> Argument:
    module, old = function.module, function.arguments
    index = len(old) if index is None else index
    if not 0 <= index <= len(old):
        raise EditError(f"{function.reference} has no place for a parameter number {index}")
    if type is VOID or isinstance(type, FunctionType):
        raise EditError(f"a parameter cannot have type {type}")
    with module.transaction():
        values = {call: passed(call) for call in _all_calls(function)}
        for call, value in values.items():
            if value.type is not type:
                raise EditError(f"'{call}' must pass a value of type {type}, not {value.type}")
        new = Argument(function, index, type)
        new._name = name and reserve_name(function, name)
        _set_parameters(function, [*old[:index], new, *old[index:]], values)
        for holder in _holders(function, values) if type.holds_pointer else ():
            _allow_argument_memory(holder)
    return new


def _allow_argument_memory(holder: Function | Call) -> None:
    """Whatever was accessed in another way may now be accessed through the new pointer."""
    if (effects := holder.attributes.get("memory")) is not None:
        widened = effects.with_("argmem", effects.access())
        holder.attributes = holder.attributes.with_("memory", widened)


def remove_parameters(function: Function, arguments: Iterable[Argument]) -> None:
    doomed, calls = list(arguments), dict.fromkeys(_all_calls(function))
    numbers = {each.index for each in doomed}
    for argument in doomed:
        if argument.function is not function or not argument.is_attached:
            raise EditError(f"{argument.reference} is not a parameter of {function.reference}")
        for use in argument.uses:
            if use.user not in calls or use.index not in numbers:
                raise EditError(f"{argument.reference} cannot go while '{use.user}' uses it")
    if doomed:
        _set_parameters(function, [a for a in function.arguments if a.index not in numbers], calls)


def _set_parameters(
    function: Function, arguments: Sequence[Argument], calls: Mapping[Call, Value | None]
) -> None:
    """`calls` has what each passes for the new argument, if there is one among them."""
    module, old = function.module, function.arguments
    known = set(old)
    places = {each.index: at for at, each in enumerate(arguments) if each in known}
    type = FunctionType(function.return_type, [each.type for each in arguments])
    for call, value in calls.items():
        operands = [value] * len(arguments) if value else call.operands[: len(arguments)]
        sets = [NO_ATTRIBUTES] * len(arguments)
        for before, at in places.items():
            operands[at] = call.operands[before]
            sets[at] = _moved(call.argument_attributes[before], at)
        journal.set_operands(call, [*operands, *call.operands[len(old) :]])
        journal.update(call, "_argument_attributes", tuple(sets))
    gone = [each for each in old if each.index not in places]
    for holder in _holders(function, calls):
        holder.attributes = _renumbered(holder.attributes, places, gone)
    _renumber_callbacks(function, places)
    _set_type(function, type, calls)
    journal.assign(module, function, "arguments", tuple(arguments))
    for at, argument in enumerate(arguments):
        journal.update(argument, "index", at)
        argument.attributes = _moved(argument.attributes, at)
    for argument in gone:
        if argument.name and function._names is not None:
            journal.put(module, function._names, argument.name, None)
    renumber_arguments(function)


def _moved(attributes: AttributeSet, at: int) -> AttributeSet:
    """Only the first two parameters can be `sret`. Without it the pointer is passed like any."""
    return attributes.without("sret") if at > 1 else attributes


def _renumbered(attributes: AttributeSet, places: _Places, gone: list[Argument]) -> AttributeSet:
    """Function attributes for the new parameters. An allocator that loses one is none any more."""
    size = attributes.get("allocsize", ())
    if any(number is not None and number not in places for number in size) or any(
        each.has("allocptr") or each.has("allocalign") for each in gone
    ):
        return attributes.without(*_OF_ALLOCATORS)
    return attributes.with_("allocsize", tuple(map(places.get, size))) if size else attributes


def _renumber_callbacks(broker: Function, places: _Places) -> None:
    """In `!callback`, -1 stands for an unknown operand. An entry goes with its callee."""
    listed = broker.metadata.get("callback")
    if listed is None:
        return
    kept = []
    for entry in listed.operands:
        operands = entry.operands if isinstance(entry, MDNode) else ()
        if len(operands) > 1 and all(isinstance(each, ConstantInt) for each in operands):
            *numbers, variadic = operands
            if numbers[0].signed in places:
                moved = (ConstantInt(each.type, places.get(each.signed, -1)) for each in numbers)
                kept.append(MDNode([*moved, variadic]))
    broker.set_metadata("callback", MDNode(kept) if kept else None)


def remove_result(function: Function) -> None:
    calls = _all_calls(function)
    if function.return_type is VOID:
        return
    for call in calls:
        for use in call.uses:
            if not (isinstance(use.user, Return) and use.user.function is function):
                raise EditError(f"the result of '{call}' cannot go while '{use.user}' uses it")
    for end in _returns(function):
        journal.set_operands(end, [])
    for call in calls:
        _make_void(call)
    for holder in _holders(function, calls):
        holder.result_attributes = NO_ATTRIBUTES
        holder.attributes = holder.attributes.without(*_OF_ALLOCATORS)
    for argument in function.arguments:
        argument.attributes = argument.attributes.without("returned")
    _set_type(function, FunctionType(VOID, function.function_type.parameters), calls)


def _make_void(call: Call) -> None:
    module = call.function.module
    if call not in module._replacements:
        call.replace_uses(Poison(call.type))  # in debug info
    if call.name and call.function._names is not None:
        journal.put(module, call.function._names, call.name, None)
    sets = tuple(each.without("returned") for each in call.argument_attributes)
    journal.update(call, "_argument_attributes", sets)
    journal.update(call, "_name", "")
    journal.update(call, "type", VOID)
    call.flags = NO_FLAGS
    for kind in call.metadata.keys() & _RESULT_METADATA:
        call.set_metadata(kind, None)


def _set_type(function: Function, type: FunctionType, calls: Iterable[Call]) -> None:
    function._touch_body()
    journal.note_changed_uses(function.module)
    journal.update(function, "value_type", type)
    for holder in _holders(function, calls):
        journal.update(holder, "function_type", type)
        holder.attributes = holder.attributes.without(*_OF_VARIANTS)
    _forbid_debugger_calls(function)


def _forbid_debugger_calls(function: Function) -> None:
    """The debug info keeps the type in the source, by which the function cannot be called now."""
    subprogram = function.metadata.get("dbg")
    type = subprogram and subprogram.fields.get("type")
    if subprogram and isinstance(type, MDNode) and type.fields.get("cc") != "DW_CC_nocall":
        marked = MDNode(kind=type.kind, fields={**type.fields, "cc": MDKeyword("DW_CC_nocall")})
        journal.assign(
            function.module, subprogram, "_fields", {**subprogram.fields, "type": marked}
        )
        journal.assign(function.module, subprogram, "_dirty", True)
