"""Giving a global or a local value another name."""

from __future__ import annotations

from attributor._arguments import expect
from attributor.ir.edit import journal
from attributor.ir.edit.instructions import reserve_name
from attributor.ir.edit.symbols import unused_name
from attributor.ir.errors import EditError
from attributor.ir.model.constants import users_through_constants
from attributor.ir.model.function import Argument, Block, Function
from attributor.ir.model.globals import GlobalValue
from attributor.ir.model.instruction import Instruction
from attributor.ir.model.module import Module
from attributor.ir.model.types import VOID
from attributor.ir.model.values import Value


def rename(value: GlobalValue | Argument | Block | Instruction, name: str) -> None:
    expect(name, str, "a name")
    if name == value._name:
        return
    if "\0" in name:
        raise EditError("a name cannot contain a NUL character")
    if isinstance(value, GlobalValue):
        _rename_symbol(value, name)
    elif isinstance(value, Argument) or value.is_attached:
        _rename_local(value, name)
    else:  # inserting it makes the name unique
        journal.assign(value._module(), value, "_name", name)


def _rename_symbol(symbol: GlobalValue, name: str) -> None:
    module, old_key = symbol.module, symbol.reference
    if module._symbols.get(old_key) is not symbol:
        raise EditError(f"{old_key} is not one of this module's symbols")
    if isinstance(symbol, Function) and (symbol.is_intrinsic or name.startswith("llvm.")):
        raise EditError("a function cannot be renamed to or from an intrinsic")
    name = unused_name(module, name)
    _outdate_text(module, symbol)
    journal.put(module, module._symbols, old_key, None)
    journal.assign(module, symbol, "_name", name)
    journal.put(module, module._symbols, symbol.reference, symbol)


def _rename_local(value: Argument | Block | Instruction, name: str) -> None:
    function = value.function
    if value.type is VOID:
        raise EditError(f"'{value}' has no value to name")
    function._touch_body()
    _outdate_text(function.module, value)
    unique = name and reserve_name(function, name)
    if function._names is not None:
        journal.put(function.module, function._names, value._name, None)
    journal.assign(function.module, value, "_name", unique)
    journal.assign(function.module, value, "_number", -1)
    if isinstance(value, Argument):
        renumber_arguments(function)


def renumber_arguments(function: Function) -> None:
    for number, argument in enumerate(each for each in function.arguments if not each._name):
        if argument._number != number:
            _outdate_text(function.module, argument)
            journal.assign(function.module, argument, "_number", number)


def _outdate_text(module: Module, value: Value) -> None:
    """The users too: what a call means can depend on the name of its callee."""
    users = [use.user for use in value.uses]
    for each in (value, *users, *users_through_constants(u for u in users if u._is_composite)):
        each._touch()
    journal.note_changed_uses(module)
    journal.put(module, module._renamed, value, True)
