"""Writing a layout into the module, with every marker that llc needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, count

import attrs

from amdgpu import targets
from amdgpu.lds.layout import SIZE_ATTRIBUTE, Frame, Layout, Need
from amdgpu.lds.operands import I32, Prologue, replace_symbols
from amdgpu.lds.variables import Variable, widest_access
from amdgpu.targets import CONSTANT, LDS
from attributor import ir

KERNEL_ID = "llvm.amdgcn.lds.kernel.id"
_TABLE = "llvm.amdgcn.lds.offset.table"
_HARMLESS = ir.AttributeSet("nocallback nofree nosync nounwind willreturn").with_(
    "memory", ir.MemoryEffects.NONE
)


@attrs.define
class Lowering:
    """One rewrite of a module.

    named     the variables of each function that llc may take a kernel to reach
    rows      afterwards, for each kernel that is in the table, the symbols that its callees look up
    readers   afterwards, the functions that look some up
    """

    module: ir.Module
    needs: Mapping[ir.Function, Need]
    layout: Layout
    named: Mapping[ir.Function, list[Variable]]
    raises_alignment: bool
    rows: dict[ir.Function, dict[Variable, ir.GlobalVariable]] = attrs.Factory(dict)
    readers: dict[ir.Function, list[Variable]] = attrs.Factory(dict)
    _copies: dict[Variable, dict[int, ir.GlobalVariable]] = attrs.Factory(dict)
    _ranges: dict[int, ir.MDNode] = attrs.Factory(dict)

    def run(self) -> None:
        # Functions keep naming the original, so it must be the one at the fixed address.
        for variable, address in self.layout.fixed.items():
            self._at(variable, address)
        for kernel, frame in self.layout.frames.items():
            self._lower_kernel(kernel, frame)
        self._lower_functions()

    def _at(self, variable: Variable, address: int) -> ir.GlobalVariable:
        """A symbol for a variable at an address: itself for the first, and after that a copy."""
        symbol = variable.symbol
        if variable.address is not None:
            return symbol
        copies = self._copies.setdefault(variable, {})
        if address not in copies:
            if copies:
                name = f"{symbol.name or 'lds'}.at.{address}"
                symbol = self.module.add_variable(name, symbol.value_type, address_space=LDS)
            # Outside HSA, llc would leave the address of an external symbol to the linker.
            if symbol.initializer is None:
                symbol.initializer = ir.Poison(symbol.value_type)
            if not symbol.is_local:
                symbol.linkage, symbol.comdat = "internal", None
            bits = address | widest_access(variable.size) if self.raises_alignment else 1
            symbol.align = max(variable.align, bits & -bits)
            self._set_address(symbol, address)
            copies[address] = symbol
        return copies[address]

    def _set_address(self, symbol: ir.GlobalVariable, address: int) -> None:
        bounds = ir.MDNode([ir.ConstantInt(I32, address), ir.ConstantInt(I32, address + 1)])
        symbol.set_metadata("absolute_symbol", self._ranges.setdefault(address, bounds))

    def _lower_kernel(self, kernel: ir.Function, frame: Frame) -> None:
        symbols = {each: self._at(each, address) for each, address in frame.addresses.items()}
        need, own = self.needs[kernel], self.named.get(kernel, [])
        looked_up = (v for v in need.through_calls if v in symbols and v not in self.layout.fixed)
        row = {variable: symbols[variable] for variable in looked_up}
        is_new = any(variable.address is None for variable in symbols)
        named = set(own)
        explicit = [symbols[each] for each in symbols if each not in named] if is_new else []
        if dynamic := frame.dynamic and [each for each in need.through_calls if each.is_dynamic]:
            explicit.append(self._dynamic_marker(kernel, frame))
            row |= dict.fromkeys(dynamic, explicit[-1])
            # The upper bound keeps llc from putting anything of its own before the dynamic area.
            _set_size(kernel, frame.size, f",{frame.size}")
        elif is_new:
            # llc aligns the declared dynamic variables together. It would place each defined one
            # on its own, and at no more than its ABI alignment.
            apart = not all(_is_declared(each.symbol) for each in frame.dynamic)
            _set_size(kernel, frame.size if apart else frame.static_size)
        if row:
            self.rows[kernel] = row

        copied = (v for v in own if not v.is_dynamic and symbols[v] is not v.symbol)
        moved: dict[ir.Value, ir.Value] = {each.symbol: symbols[each] for each in copied}
        prologue = Prologue(kernel)
        if moved:
            replace_symbols(prologue, moved, moved.__getitem__)
        if explicit:
            # llc counts only what a kernel names when it decides how much LDS is left for allocas.
            nothing = _intrinsic(self.module, "llvm.donothing", ir.VoidType())
            prologue.add(ir.Call(nothing, bundles=[("ExplicitUse", explicit)]))

    def _dynamic_marker(self, kernel: ir.Function, frame: Frame) -> ir.GlobalVariable:
        name, type = targets.dynamic_lds_marker(kernel), ir.ArrayType(ir.IntType(8), 0)
        marker = self.module.add_variable(name, type, address_space=LDS, align=frame.dynamic_align)
        self._set_address(marker, frame.size)
        return marker

    def _lower_functions(self) -> None:
        in_table = {variable for row in self.rows.values() for variable in row}
        for function, variables in self.named.items():
            for variable in () if targets.is_kernel(function) else variables:
                if variable in in_table or variable.is_dynamic:
                    self.readers.setdefault(function, []).append(variable)
                elif variable not in self._copies:
                    self._at(variable, 0)  # no kernel gets here, but llc cannot tell
        if columns := _columns(self.rows, chain.from_iterable(self.readers.values())):
            table = self._table(columns)
            for function, variables in self.readers.items():
                _look_up(function, table, {each.symbol: columns[each] for each in variables})

    def _table(self, columns: Mapping[Variable, int]) -> ir.GlobalVariable:
        row_type = ir.ArrayType(I32, max(columns.values()) + 1)
        rows: dict[int, ir.Constant] = {}
        # Not a plain number: alias analysis must see that the address gets out.
        entry_for = cache(lambda symbol: ir.ConstantExpr("ptrtoint", I32, [symbol]))
        for kernel, number in _number_kernels(self.module, self.rows).items():
            entries: list[ir.Constant] = [ir.Poison(I32)] * row_type.count
            for variable, symbol in self.rows[kernel].items():
                entries[columns[variable]] = entry_for(symbol)
            rows[number] = ir.ConstantAggregate(row_type, entries)
        type = ir.ArrayType(row_type, max(rows, default=0) + 1)
        listed = [rows.get(number, ir.Poison(row_type)) for number in range(type.count)]
        contents = ir.ConstantAggregate(type, listed)
        table = self.module.add_variable(_TABLE, type, contents, address_space=CONSTANT, align=4)
        table.linkage, table.is_constant = "internal", True
        return table


def _look_up(
    function: ir.Function, table: ir.GlobalVariable, columns: Mapping[ir.Value, int]
) -> None:
    """Make a function load the address of each of some symbols from its kernel's row."""
    prologue = Prologue(function)
    row = prologue.add(ir.Call(_intrinsic(function.module, KERNEL_ID, I32), name="lds.kernel"))

    def address(symbol: ir.Value) -> ir.Value:
        name, type = symbol.name or "lds", table.value_type
        indices = ir.ConstantInt(I32, 0), row, ir.ConstantInt(I32, columns[symbol])
        entry = ir.GetElementPtr(type, table, indices, flags=["inbounds"], name=f"{name}.entry")
        offset = ir.Load(I32, prologue.add(entry), align=4, name=f"{name}.offset")
        return prologue.add(ir.Cast("inttoptr", prologue.add(offset), symbol.type, name=name))

    replace_symbols(prologue, columns, address)


def _is_declared(symbol: ir.GlobalVariable) -> bool:
    return symbol.is_declaration and symbol.linkage == "external"


def _intrinsic(module: ir.Module, name: str, result: ir.Type) -> ir.Function:
    return module.declare_function(name, ir.FunctionType(result), _HARMLESS)


def _set_size(kernel: ir.Function, size: int, upper_bound: str = "") -> None:
    if size:
        kernel.attributes = kernel.attributes.with_(SIZE_ATTRIBUTE, f"{size}{upper_bound}")


def _columns(
    rows: Mapping[ir.Function, Iterable[Variable]], variables: Iterable[Variable]
) -> dict[Variable, int]:
    """Variables that no kernel looks up together share a column, which keeps the table small."""
    rows_of: dict[Variable, list[int]] = {variable: [] for variable in variables}
    for number, row in enumerate(rows.values()):
        for variable in row:
            rows_of[variable].append(number)
    columns: dict[Variable, int] = {}
    filled = [0] * len(rows)  # the columns of each row, as bits
    for variable, numbers in rows_of.items():
        taken = 0
        for number in numbers:
            taken |= filled[number]
        lowest_free = ~taken & taken + 1
        for number in numbers:
            filled[number] |= lowest_free
        columns[variable] = lowest_free.bit_length() - 1
    return columns


def _kernel_number(kernel: ir.Function) -> int | None:
    """The row of the tables that is the kernel's."""
    node = kernel.metadata.get(KERNEL_ID)
    match node.operands if node else ():
        case (ir.ConstantInt(value=number),):
            return number
    return None


def _number_kernels(module: ir.Module, kernels: Iterable[ir.Function]) -> dict[ir.Function, int]:
    """Give each kernel a row. One that it has already may index another table, so it stays."""
    taken = {_kernel_number(kernel) for kernel in targets.kernels(module)}
    free = (number for number in count() if number not in taken)
    owners: dict[int, ir.Function] = {}
    for kernel in kernels:
        number = _kernel_number(kernel)
        if number is None:
            number = next(free)
            kernel.set_metadata(KERNEL_ID, ir.MDNode([ir.ConstantInt(I32, number)]))
        if number in owners or number >= len(module.functions):
            cause = f"{kernel.reference} has the !{KERNEL_ID} {number}, which is"
            fault = f"also that of {owners[number].reference}" if number in owners else "too large"
            raise module.error(f"{cause} {fault}", at=kernel)
        owners[number] = kernel
    return {kernel: number for number, kernel in owners.items()}
