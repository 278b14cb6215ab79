"""Which definitions stand for the code that runs, once the program is linked."""

from __future__ import annotations

from attributor.attributes import Program
from attributor.ir import GlobalAlias, GlobalValue, Value

_ODR = ("linkonce_odr", "weak_odr", "available_externally")


def is_the_definition(program: Program, symbol: GlobalValue) -> bool:
    """Whether the linker keeps this definition, or one made from the same source."""
    return program.is_final(symbol) or symbol.linkage in _ODR


def through_aliases(program: Program, value: Value) -> Value:
    """What a value is another name for, as far as the linker cannot change that."""
    while isinstance(value, GlobalAlias) and is_the_definition(program, value):
        value = value.aliasee
    return value
