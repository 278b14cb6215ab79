"""Globals and constants. An object is made when the run first mentions it."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from attributor import ir
from attributor.errors import AttributorError

from ..errors import Unsupported
from ..library.prototypes import Library
from ..observe.rules import UnknownContents
from ..operations.codecs import filled, member_offsets, members
from ..operations.floats import format_of
from ..operations.instructions import Operations
from ..values import NULL, POISON, UNDEF, Byte, MemoryObject, Pointer, Value, start_of
from .core import Core
from .memory import Memory

if TYPE_CHECKING:
    from .api import Machine

_UNKNOWN_SIZE = 1 << 16  # the least of an undefined variable, so that an index stays inside it
_OPAQUE_SIZE = 64  # of a declared variable whose type says nothing of its size
_TYPE_SUFFIX = re.compile(r"\.((nx)?v\d+)?([ipf]\d+|bf16|ppcf128|a\d+\w+|sl_\w+)$")


def listed_name(names: Container[str], function: ir.Function) -> str:
    """The function's name among `names`, or "". An intrinsic's may lack the types at its end."""
    name, count = function.name, int(function.is_intrinsic)
    while count and name not in names:
        name, count = _TYPE_SUFFIX.subn("", name)
    return name if name in names else ""


def default_align(layout: ir.DataLayout, type: ir.Type) -> int:
    """What LLVM prefers for an object that states no alignment, on the usual data layouts."""
    is_roomy = isinstance(type, ir.StructType) or type.scalar is ir.IntType(64)
    return max(layout.abi_align(type), 8 if is_roomy else 1)


def _zero(type: ir.Type) -> Value:
    if isinstance(type, ir.IntType):
        return 0
    return NULL if isinstance(type, ir.PointerType) else format_of(type).from_bits(0)


class Symbols:
    def __init__(
        self, machine: Machine, core: Core, memory: Memory, operations: Operations, library: Library
    ) -> None:
        self._machine, self._core, self._memory, self._library = machine, core, memory, library
        self._codecs, self._operations = operations.codecs, operations
        self._pointers: dict[tuple[ir.Value, int, bool], Pointer] = {}
        self._unfilled: list[tuple[MemoryObject, ir.Constant]] = []
        self._is_filling = False
        self.labels: dict[int, ir.Block] = {}  # by address
        for name in core.globals:
            variable = core.module.symbol(name)
            if not isinstance(variable, ir.GlobalVariable) or variable.is_local:
                raise AttributorError(f"@{name} is not a variable that other modules can see")

    def named(self, symbol: str | ir.GlobalValue) -> Pointer:
        """The address of a global. One of another module is found by its name."""
        module = self._core.module
        if isinstance(symbol, str) or symbol.module is not module:
            name = symbol.removeprefix("@") if isinstance(symbol, str) else symbol.name
            if (found := module.symbol(name)) is None:
                raise AttributorError(f"{module.name} has no global named @{name}")
            symbol = found
        pointer: Pointer = self.value(symbol)
        return pointer

    def value(self, constant: ir.Value) -> Value:
        match constant:
            case ir.ConstantInt():
                return constant.value
            case ir.GlobalAlias():
                return self._aliased(constant.aliasee)
            case ir.GlobalVariable() | ir.Function() | ir.BlockAddress():
                return self._address(constant)
            case ir.ConstantNull():
                return NULL
            case ir.ConstantFloat():
                return format_of(constant.type).from_bits(constant.bits)
            case ir.Poison() | ir.Undef():
                marker = POISON if isinstance(constant, ir.Poison) else UNDEF
                return filled(constant.type, lambda _: marker)
            case ir.ZeroInitializer():
                return filled(constant.type, _zero)
            case ir.ConstantString():
                return tuple(constant.data)
            case ir.ConstantAggregate():
                return tuple(map(self.value, constant.elements))
            case ir.ConstantSplat():
                return (self.value(constant.element),) * len(members(constant.type) or ())
            case ir.ConstantExpr():
                return self._operations.of(constant)(*map(self.value, constant.operands))
            case ir.DSOLocalEquivalent() | ir.NoCFI():
                return self.value(constant.target)
            case ir.MetadataValue() | ir.ConstantNone():
                return constant
        what = "inline assembly" if isinstance(constant, ir.InlineAsm) else constant.reference
        raise Unsupported(f"the ifunc {what}" if isinstance(constant, ir.GlobalIFunc) else what)

    def _aliased(self, constant: ir.Value) -> Value:
        """An alias's value: what this module defines, even if the linker took another."""
        if isinstance(constant, ir.ConstantExpr):
            return self._operations.of(constant)(*map(self._aliased, constant.operands))
        if isinstance(constant, ir.GlobalVariable | ir.Function) and self._is_replaced(constant):
            return self._address(constant, is_shadowed=True)
        return self.value(constant)

    def _is_replaced(self, symbol: ir.GlobalVariable | ir.Function) -> bool:
        if isinstance(symbol, ir.Function):
            return not symbol.is_declaration and bool(listed_name(self._core.externals, symbol))
        return symbol.name in self._core.globals and symbol.linkage in ("weak", "linkonce")

    def _address(
        self, symbol: ir.GlobalVariable | ir.Function | ir.BlockAddress, is_shadowed: bool = False
    ) -> Pointer:
        is_per_thread = isinstance(symbol, ir.GlobalVariable) and symbol.thread_local
        key = symbol, self._core.thread.index if is_per_thread else 0, is_shadowed
        if key not in self._pointers:
            target = self._create(symbol, is_shadowed)
            if target and is_shadowed:
                target.name, target._is_shadowed = f"the module's own {target.name}", True
            self._pointers[key] = start_of(target) if target else NULL
        self._fill_all()  # even for a known one: its initializer may have been unsupported
        return self._pointers[key]

    def _create(
        self, symbol: ir.GlobalVariable | ir.Function | ir.BlockAddress, is_shadowed: bool
    ) -> MemoryObject | None:
        if isinstance(symbol, ir.BlockAddress):
            target = self._memory.create("block", symbol.reference, 0, 1)
            target.origin = self.labels[target.address] = symbol.block
            return target
        if isinstance(symbol, ir.GlobalVariable):
            given = None if is_shadowed else self._core.globals.get(symbol.name)
            return self._create_variable(symbol, given)
        has_body = listed_name(self._core.externals, symbol) or listed_name(self._library, symbol)
        if symbol.linkage == "extern_weak" and not has_body:
            return None
        align, space = symbol.align or 1, symbol.address_space
        target = self._memory.create("function", symbol.reference, 0, align, space)
        target.origin, target.is_constant = symbol, True
        return target

    def _create_variable(
        self, variable: ir.GlobalVariable, given: Sequence[Byte] | None
    ) -> MemoryObject | None:
        layout = self._core.layout
        if given is None and variable.is_declaration and variable.name in self._library.variables:
            given = self._library.variables[variable.name](self._machine)
        if variable.linkage == "extern_weak" and given is None:
            return None
        size = layout.alloc_size(variable.value_type) or 0
        is_unknown = variable.is_declaration and given is None and not self._core.zeroes_declared
        if variable.is_declaration:
            size = max(size, _UNKNOWN_SIZE * is_unknown)
            size = max(size, len(given)) if given is not None else size or _OPAQUE_SIZE
            align = layout.abi_align(variable.value_type)
        else:
            align = max(default_align(layout, variable.value_type), 16 if size > 16 else 1)
        align, space = variable.align or align, variable.address_space
        target = self._memory.create("global", variable.reference, size, align, space)
        target.origin, target.is_constant = variable, variable.is_constant
        if given is not None:
            if len(given) > size:
                raise AttributorError(f"{target} has {size} bytes, but {len(given)} are given")
            target.cells[: len(given)] = given
        elif variable.initializer is not None:
            self._unfilled.append((target, variable.initializer))
        elif is_unknown:
            UnknownContents(target)
            target.cells.clear()
        target._initial = target.cells[:]
        return target

    def _fill_all(self) -> None:
        """Initialise the new variables. This is a loop, since they may form long chains."""
        if self._is_filling:
            return
        self._is_filling = True
        try:
            while self._unfilled:
                target, initializer = self._unfilled[-1]
                position = len(self._unfilled) - 1
                self._fill(target.cells, 0, initializer)
                target._initial = target.cells[:]
                del self._unfilled[position]
        finally:
            self._is_filling = False

    def _fill(self, cells: list[Byte], offset: int, constant: ir.Constant) -> None:
        layout, type = self._core.layout, constant.type
        if isinstance(constant, ir.ZeroInitializer):
            return
        if isinstance(constant, ir.ConstantAggregate) and not isinstance(type, ir.VectorType):
            for start, element in zip(member_offsets(layout, type), constant.elements, strict=True):
                self._fill(cells, offset + start, element)
            return
        data: list[Byte]
        if isinstance(constant, ir.ConstantString):
            data = list(constant.data)
        elif isinstance(constant, ir.ConstantFloat):
            data = list(self._codecs[ir.IntType(constant.type.bits)].encode(constant.bits))
        elif isinstance(constant, ir.Undef | ir.Poison):
            data = [UNDEF if isinstance(constant, ir.Undef) else POISON]
            data *= layout.store_size(type) or 0
        else:
            data = list(self._codecs[type].encode(self.value(constant)))
        cells[offset : offset + len(data)] = data

    def visible(self) -> dict[str, MemoryObject]:
        """The writable variables that other modules can read, by name."""
        return {
            variable.name: target
            for variable in self._core.module.variables
            if not (variable.is_local or variable.is_constant or variable.name.startswith("llvm."))
            and (target := self._address(variable).object)
        }
