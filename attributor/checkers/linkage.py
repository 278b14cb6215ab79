"""What a search for bugs may assume of a module, and an optimiser may not."""

from __future__ import annotations

from attributor import ir


def inline_definitions(module: ir.Module) -> list[ir.GlobalValue]:
    return [symbol for symbol in module.symbols if symbol.linkage == "linkonce_odr"]


def trust_inline_definitions(module: ir.Module) -> None:
    """Any copy of an inline function or a vtable has the same bugs, so ours may stand for all."""
    for symbol in inline_definitions(module):
        symbol.linkage = "internal"
