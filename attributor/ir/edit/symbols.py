"""Adding and erasing globals and named types."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from attributor.ir.edit import journal
from attributor.ir.errors import EditError
from attributor.ir.model.attributes import AttributeSet
from attributor.ir.model.constants import Constant, users_through_constants
from attributor.ir.model.function import Function
from attributor.ir.model.globals import GlobalValue, GlobalVariable
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.module import Module
from attributor.ir.model.names import spell
from attributor.ir.model.types import FunctionType, StructType, Type


def _unique(module: Module, sigil: str, name: str, is_taken: Callable[[str], bool]) -> str:
    if not name:
        raise EditError("a global or a named type needs a name")
    key = sigil + spell(name)
    if not is_taken(key):
        return name
    suffix = module._suffixes.get(key, 1)
    while is_taken(sigil + spell(f"{name}.{suffix}")):
        suffix += 1
    journal.put(module, module._suffixes, key, suffix)
    return f"{name}.{suffix}"


def unused_name(module: Module, name: str) -> str:
    return _unique(module, "@", name, module._symbols.__contains__)


def register(module: Module, symbol: GlobalValue) -> None:
    """Add a new symbol, with a suffix to its name if that is taken."""
    symbol._name = unused_name(module, symbol.name)
    _adopt_structs(module, symbol.value_type)
    symbol._rank = module._next_rank
    journal.assign(module, module, "_next_rank", module._next_rank + 1)
    journal.put(module, module._symbols, symbol.reference, symbol)
    journal.start_using(module, symbol)


def _adopt_structs(module: Module, type: Type) -> None:
    """Make sure that the named structs in a type get a definition."""
    pending = [type]
    while pending:
        current = pending.pop()
        if isinstance(current, StructType) and current.name is not None:
            key = str(current)
            known = module._structs.get(key) or module._reader.types.get(key)
            if known is current:
                continue
            if known is not None:
                raise EditError(f"the module already has another type named {key}")
            journal.put(module, module._structs, key, current)
        pending += current.contained


def add_struct(module: Module, name: str, fields: Iterable[Type], packed: bool) -> StructType:
    def is_taken(key: str) -> bool:
        return key in module._structs or key in module._reader.types

    struct = StructType(fields, packed, _unique(module, "%", name, is_taken))
    _adopt_structs(module, struct)
    return struct


def declare_function(
    module: Module, name: str, type: FunctionType, attributes: AttributeSet
) -> Function:
    existing = module._symbols.get("@" + spell(name))
    if existing is not None:
        if isinstance(existing, Function) and existing.function_type is type:
            return existing
        raise EditError(f"{existing.reference} exists, and is not a function of type {type}")
    function = Function(module, name, type, module.data_layout.program_address_space)
    function._attributes = attributes
    for argument in function.arguments:
        argument._number = argument.index
    register(module, function)
    return function


def add_variable(
    module: Module,
    name: str,
    value_type: Type,
    initializer: Constant | None,
    address_space: int | None,
) -> GlobalVariable:
    if address_space is None:
        address_space = module.data_layout.global_address_space
    variable = GlobalVariable(module, name, value_type, address_space)
    variable.operands = variable._only_operand(initializer, value_type)
    register(module, variable)
    return variable


def _require_no_outside_user(symbol: GlobalValue, doomed: dict[GlobalValue, None]) -> None:
    symbol.module._reader.read_users(symbol)
    for user in users_through_constants([symbol]):
        owner = user.function if isinstance(user, Instruction) else user
        if not user._is_composite and owner not in doomed:
            raise EditError(f"{symbol.reference} cannot be erased while {owner.reference} uses it")


def erase_symbols(module: Module, symbols: Iterable[GlobalValue]) -> None:
    doomed = {symbol: None for symbol in symbols if symbol.is_attached}
    keys = {symbol: symbol.reference for symbol in doomed}
    for symbol, key in keys.items():
        if module._symbols.get(key) is not symbol:
            raise EditError(f"{key} is not one of this module's symbols")
        _require_no_outside_user(symbol, doomed)
        if isinstance(symbol, Function):
            symbol._read_body()  # or reading it later would bring its uses back
    for symbol, key in keys.items():
        for instruction in symbol.instructions() if isinstance(symbol, Function) else ():
            journal.stop_using(module, instruction)
            journal.assign(module, instruction, "is_attached", False)
        journal.stop_using(module, symbol)
        journal.put(module, module._symbols, key, None)
        journal.put(module, module._erased, symbol, True)
