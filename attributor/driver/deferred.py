"""Preparing a module whose passes wait for the link."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from attributor import ir

_SYMBOL = "__attributor_whole_program"
# Every linker names the section that refers to an undefined symbol.
_DEMAND = (
    ".data. Link with 'attributor cc --whole-program' too;"
    " with CMake, set CMAKE_<LANG>_LINKER_LAUNCHER"
)
PERMISSION = f"--defsym={_SYMBOL}=0"
"""The flag without which no linker takes such an object, so that no build skips the passes."""


def prepare(path: str, llvm_version: int) -> None:
    """Change the IR in a file, so that it needs our link and loses nothing in it."""
    module = ir.read_module(path, llvm_version=llvm_version)
    # The loader or a linker script may look for these, though no code names them.
    placed = [each for each in module.symbols if _is_in_a_section(each)]
    _add_to_list(module, "llvm.compiler.used", placed)
    needed = module.add_variable(_SYMBOL, ir.IntType(8))
    needed.visibility = "hidden"  # or a shared library would leave it to the loader
    demand = module.add_variable(f"{_SYMBOL}.use", needed.type, needed, linkage="private")
    demand.section = _DEMAND
    _add_to_list(module, "llvm.used", [demand])
    Path(path).write_bytes(module.to_bytes())


def _is_in_a_section(symbol: ir.GlobalValue) -> bool:
    """Whether it has a section of its own choice, and the compiler alone would have to keep it."""
    is_kept = symbol.linkage in ("external", "weak") and not symbol.is_declaration
    return is_kept and symbol.section is not None


def _add_to_list(module: ir.Module, name: str, symbols: Sequence[ir.GlobalValue]) -> None:
    if not symbols:
        return
    entries: list[ir.Constant] = list(symbols)
    if isinstance(old := module.symbol(name), ir.GlobalVariable):
        listed = old.initializer.operands if old.initializer else ()
        entries += [each for each in listed if isinstance(each, ir.Constant)]
        module.erase([old])
    array = ir.ConstantAggregate(ir.ArrayType(entries[0].type, len(entries)), entries)
    module.add_variable(name, array.type, array, linkage="appending").section = "llvm.metadata"
