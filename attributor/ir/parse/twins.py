"""Globals whose text differs only in the name are parsed once, and then copied."""

from __future__ import annotations

import re
from typing import Any

from attributor.ir.model.function import Function
from attributor.ir.model.globals import GlobalValue, GlobalVariable

# The text before and after a plain name, if it names no other global and no metadata.
SHAPE = re.compile(r'([^@";/!]*+)(@[a-zA-Z_.][-a-zA-Z._0-9]*+)(?![$+:])([^@!]*+)')

_COMMON = (
    *("_align", "_attributes", "_dll_storage", "_dso_local", "_linkage", "_partition"),
    *("_section", "_thread_local", "_unnamed_addr", "_visibility"),
)
HEADER_SLOTS = (*_COMMON, "_calling_convention", "_gc", "_result_attributes", "_roles")
_VARIABLE_SLOTS = (*_COMMON, "_externally_initialized", "_is_constant", "code_model", "sanitizers")


def can_have_twins(symbol: GlobalValue) -> bool:
    """A bare `comdat` means the symbol's own name."""
    return symbol._comdat is None and isinstance(symbol, Function | GlobalVariable)


class Model:
    """A symbol that has been read, and how it differs from a blank one."""

    def __init__(self, symbol: Any) -> None:
        self._symbol = symbol
        self._settings: list[tuple[str, object]] | None = None

    def twin(self, name: str) -> GlobalValue:
        model = self._symbol
        kind = model.__class__
        twin: GlobalValue = kind(model.module, name, model.value_type, model.type.address_space)
        if self._settings is None:
            slots = HEADER_SLOTS if kind is Function else _VARIABLE_SLOTS
            settings = ((slot, getattr(model, slot)) for slot in slots)
            self._settings = [pair for pair in settings if pair[1] != getattr(twin, pair[0])]
        for slot, content in self._settings:
            setattr(twin, slot, content)
        twin.operands += model.operands
        if isinstance(twin, Function) and twin.arguments:
            copy_arguments(model, twin)
        return twin


def copy_arguments(source: Function, target: Function) -> None:
    for old in source.arguments:
        new = target.arguments[old.index]
        new._name, new._number, new._attributes = old._name, old._number, old._attributes
