"""Writing a layout into the module, with every marker that llc needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import count

from amdgpu import targets
from amdgpu.lds._layout import SIZE_ATTRIBUTE, Frame, Layout, Need
from amdgpu.lds._operands import I32, Prologue, replace_symbols
from amdgpu.lds._variables import LDS, Variable, widest_access
from attributor.ir import (
    ArrayType,
    AttributeSet,
    Call,
    Cast,
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    Function,
    FunctionType,
    GetElementPtr,
    GlobalVariable,
    IntType,
    Load,
    MDNode,
    MemoryEffects,
    Module,
    Poison,
    Type,
    Value,
    VoidType,
)

KERNEL_ID = "llvm.amdgcn.lds.kernel.id"
_TABLE = "llvm.amdgcn.lds.offset.table"
_CONSTANT_SPACE = 4
_HARMLESS = AttributeSet("nocallback nofree nosync nounwind willreturn").with_(
    "memory", MemoryEffects.NONE
)


def dynamic_marker_name(kernel: Function) -> str:
    """llc finds the start of a kernel's dynamic LDS by this name."""
    return f"llvm.amdgcn.{kernel.name}.dynlds"


class Lowering:
    """One rewrite of a module.

    `named` has the variables that each function names, for those functions that llc may take a
    kernel to reach. Afterwards `in_table` lists the variables that functions look up, and
    `readers` the functions that do so.
    """

    def __init__(
        self,
        module: Module,
        needs: Mapping[Function, Need],
        layout: Layout,
        named: Mapping[Function, list[Variable]],
        *,
        raise_alignment: bool,
    ) -> None:
        self._module = module
        self._needs = needs
        self._layout = layout
        self._named = named
        self._raise_alignment = raise_alignment
        self._copies: dict[Variable, dict[int, GlobalVariable]] = defaultdict(dict)
        self._intrinsics: dict[str, Function] = {}
        self._range = cache(_range_of)
        self._rows: dict[Function, dict[Variable, GlobalVariable]] = {}
        self.in_table: set[Variable] = set()
        self.readers: list[Function] = []

    @property
    def numbered(self) -> Collection[Function]:
        """The kernels that have a row in the table."""
        return self._rows

    def run(self) -> None:
        # Functions keep naming the original, so it must be the one at the fixed address.
        for variable, address in self._layout.fixed.items():
            self._at(variable, address)
        for kernel, frame in self._layout.frames.items():
            self._lower_kernel(kernel, frame)
        self._lower_functions()

    def _at(self, variable: Variable, address: int) -> GlobalVariable:
        """A symbol for a variable at an address: itself for the first, and after that a copy."""
        symbol = variable.symbol
        if variable.address is not None:
            return symbol
        copies = self._copies[variable]
        if address not in copies:
            if copies:
                name = f"{symbol.name or 'lds'}.at.{address}"
                symbol = self._module.add_variable(name, symbol.value_type, address_space=LDS)
            # Outside HSA, llc would leave the address of an external symbol to the linker.
            if symbol.initializer is None:
                symbol.initializer = Poison(symbol.value_type)
            if not symbol.is_local:
                symbol.linkage, symbol.comdat = "internal", None
            symbol.align = self._alignment(variable, address)
            symbol.set_metadata("absolute_symbol", self._range(address))
            copies[address] = symbol
        return copies[address]

    def _alignment(self, variable: Variable, address: int) -> int:
        if not self._raise_alignment:
            return variable.align
        bits = address | widest_access(variable.size)
        return max(variable.align, bits & -bits)

    def _lower_kernel(self, kernel: Function, frame: Frame) -> None:
        symbols = {each: self._at(each, address) for each, address in frame.addresses.items()}
        need, own = self._needs[kernel], self._named.get(kernel, [])
        row = {
            variable: symbols[variable]
            for variable in need.through_calls
            if variable in symbols and variable not in self._layout.fixed
        }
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
            self._rows[kernel] = row

        moved: dict[Value, Value] = {
            each.symbol: symbols[each]
            for each in own
            if not each.is_dynamic and symbols[each] is not each.symbol
        }
        if not moved and not explicit:
            return
        prologue = Prologue(kernel)
        if moved:
            replace_symbols(prologue, moved, moved.__getitem__)
        if explicit:
            # llc counts only what a kernel names when it decides how much LDS is left for allocas.
            nothing = self._intrinsic("llvm.donothing", VoidType())
            prologue.add(Call(nothing, bundles=[("ExplicitUse", explicit)]))

    def _intrinsic(self, name: str, result: Type) -> Function:
        if name not in self._intrinsics:
            type = FunctionType(result, [])
            self._intrinsics[name] = self._module.declare_function(name, type, _HARMLESS)
        return self._intrinsics[name]

    def _dynamic_marker(self, kernel: Function, frame: Frame) -> GlobalVariable:
        marker = self._module.add_variable(
            dynamic_marker_name(kernel),
            ArrayType(IntType(8), 0),
            address_space=LDS,
            align=frame.dynamic_align,
        )
        marker.set_metadata("absolute_symbol", self._range(frame.size))
        return marker

    def _lower_functions(self) -> None:
        self.in_table = {variable for row in self._rows.values() for variable in row}
        wanted: dict[Function, list[Variable]] = {}
        for function, variables in self._named.items():
            for variable in () if targets.is_kernel(function) else variables:
                if variable in self.in_table or variable.is_dynamic:
                    wanted.setdefault(function, []).append(variable)
                elif variable not in self._copies:
                    self._at(variable, 0)  # no kernel gets here, but llc cannot tell
        if not wanted:
            return
        columns = _columns(self._rows, (each for listed in wanted.values() for each in listed))
        table = self._table(columns)
        for function, variables in wanted.items():
            self._look_up(function, table, {each.symbol: columns[each] for each in variables})
        self.readers = list(wanted)

    def _table(self, columns: Mapping[Variable, int]) -> GlobalVariable:
        row_type = ArrayType(I32, max(columns.values()) + 1)
        rows: dict[int, Constant] = {}
        # Not a plain number: alias analysis must see that the address gets out.
        entry_for = cache(lambda symbol: ConstantExpr("ptrtoint", I32, [symbol]))
        for kernel, number in _number_kernels(self._module, self._rows).items():
            entries: list[Constant] = [Poison(I32)] * row_type.count
            for variable, symbol in self._rows[kernel].items():
                entries[columns[variable]] = entry_for(symbol)
            rows[number] = ConstantAggregate(row_type, entries)
        type = ArrayType(row_type, max(rows, default=0) + 1)
        unused = Poison(row_type)
        contents = [rows.get(number, unused) for number in range(type.count)]
        return self._module.add_variable(
            _TABLE,
            type,
            ConstantAggregate(type, contents),
            linkage="internal",
            is_constant=True,
            address_space=_CONSTANT_SPACE,
            align=4,
        )

    def _look_up(
        self, function: Function, table: GlobalVariable, columns: Mapping[Value, int]
    ) -> None:
        prologue = Prologue(function)
        kernel_id = self._intrinsic(KERNEL_ID, I32)
        row = prologue.add(Call(kernel_id, name="lds.kernel"))

        def address(symbol: Value) -> Value:
            name = symbol.name or "lds"
            indices = ConstantInt(I32, 0), row, ConstantInt(I32, columns[symbol])
            entry = GetElementPtr(
                table.value_type, table, indices, flags=["inbounds"], name=f"{name}.entry"
            )
            offset = Load(I32, prologue.add(entry), align=4, name=f"{name}.offset")
            return prologue.add(Cast("inttoptr", prologue.add(offset), symbol.type, name=name))

        replace_symbols(prologue, columns, address)


def _is_declared(symbol: GlobalVariable) -> bool:
    return symbol.is_declaration and symbol.linkage == "external"


def _range_of(address: int) -> MDNode:
    return MDNode([ConstantInt(I32, address), ConstantInt(I32, address + 1)])


def _set_size(kernel: Function, size: int, upper_bound: str = "") -> None:
    if size:
        kernel.attributes = kernel.attributes.with_(SIZE_ATTRIBUTE, f"{size}{upper_bound}")


def _columns(
    rows: Mapping[Function, Iterable[Variable]], variables: Iterable[Variable]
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


def kernel_number(kernel: Function) -> int | None:
    """The row of the tables that is the kernel's."""
    node = kernel.metadata.get(KERNEL_ID)
    match node.operands if node else ():
        case (ConstantInt(value=number),):
            return number
    return None


def _number_kernels(module: Module, kernels: Iterable[Function]) -> dict[Function, int]:
    """Give each kernel a row. One that it has already may index another table, so it stays."""
    taken = {kernel_number(kernel) for kernel in targets.kernels(module)}
    free = (number for number in count() if number not in taken)
    owners: dict[int, Function] = {}
    for kernel in kernels:
        number = kernel_number(kernel)
        if number is None:
            number = next(free)
            kernel.set_metadata(KERNEL_ID, MDNode([ConstantInt(I32, number)]))
        if number in owners or number >= len(module.functions):
            cause = f"{kernel.reference} has the !{KERNEL_ID} {number}, which is"
            fault = f"also that of {owners[number].reference}" if number in owners else "too large"
            raise module.error(f"{cause} {fault}", at=kernel)
        owners[number] = kernel
    return {kernel: number for number, kernel in owners.items()}
