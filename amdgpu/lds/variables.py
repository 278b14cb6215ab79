"""The LDS variables of a module, and the places that name each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amdgpu import targets
from amdgpu.bodies import constants_in
from attributor import ir
from attributor.attributes import parts_of
from attributor.engine import Input, Query
from attributor.graphs import closure

WIDEST_ACCESS = 16
_USED_LISTS = ("llvm.used", "llvm.compiler.used")
# llc 19 raises the alignment even of a variable that has an address, and then relies on it.
_FIRST_TO_KEEP_ALIGNMENT = 22


class Variable(NamedTuple):
    """An uninitialized LDS variable. `address` is None until it has been lowered."""

    symbol: ir.GlobalVariable
    size: int
    align: int
    address: int | None

    @property
    def is_dynamic(self) -> bool:
        """Whether the launch gives it its size."""
        return self.size == 0

    def __str__(self) -> str:
        return self.symbol.reference


class Inventory(NamedTuple):
    """The variables, numbered so that a set of them is the bits of an int.

    carried  for a variable, its number; for a global that holds addresses, their variables'
    holders  for a global whose address is in initializers, the globals that have those
    """

    variables: Sequence[Variable]
    carried: Mapping[ir.Value, Sequence[int]]
    holders: Mapping[ir.Value, Sequence[ir.GlobalValue]]


def has_lds(module: ir.Module) -> bool:
    return any(map(_is_allocated_per_launch, module.variables))


def _is_allocated_per_launch(symbol: ir.GlobalVariable) -> bool:
    """Whether a variable is one that lowering is about. A named barrier takes no memory."""
    type = symbol.value_type
    while isinstance(type, ir.ArrayType | ir.StructType) and type.contained:
        type = type.contained[0]
    is_barrier = isinstance(type, ir.TargetType) and type.name == "amdgcn.named.barrier"
    is_unset = not symbol.is_constant and isinstance(
        symbol.initializer, ir.Undef | ir.Poison | None
    )
    return symbol.address_space == targets.LDS and is_unset and not is_barrier


def is_used_list(value: object) -> bool:
    return isinstance(value, ir.GlobalVariable) and value.name in _USED_LISTS


def variables_of(module: ir.Module) -> list[Variable]:
    layout = targets.data_layout(module)
    return [_measured(layout, each) for each in module.variables if _is_allocated_per_launch(each)]


def _measured(layout: ir.DataLayout, symbol: ir.GlobalVariable) -> Variable:
    size, name = layout.alloc_size(symbol.value_type), f"the LDS variable {symbol.reference}"
    if size is None:
        raise symbol.module.error(f"the size of {name} is not known", at=symbol)
    align = symbol.align or _implied_alignment(layout, symbol)
    if size and symbol.module.dialect.version < _FIRST_TO_KEEP_ALIGNMENT:
        align = max(align, widest_access(size))
    match node.operands if (node := symbol.metadata.get("absolute_symbol")) else None:
        case None:
            return Variable(symbol, size, align, None)
        case (ir.ConstantInt(value=low), ir.ConstantInt(value=high)) if high == low + 1:
            return Variable(symbol, size, align, low)
    raise symbol.module.error(f"the !absolute_symbol of {name} is not one address", at=symbol)


def _implied_alignment(layout: ir.DataLayout, symbol: ir.GlobalVariable) -> int:
    """The alignment that LLVM's optimiser relies on for a variable that states none."""
    if symbol.is_declaration:
        return layout.abi_align(symbol.value_type)
    is_large = (layout.store_size(symbol.value_type) or 0) > WIDEST_ACCESS
    return max(layout.preferred_align(symbol.value_type), WIDEST_ACCESS * is_large)


def widest_access(size: int) -> int:
    """The alignment that lets one instruction move as much of a variable as possible."""
    return min(WIDEST_ACCESS, 1 << (size - 1).bit_length())


@Input
def inventory(q: Query, module: ir.Module) -> Inventory:
    """Every LDS variable, and the globals through which code can get its address."""
    holders: dict[ir.Value, list[ir.GlobalValue]] = defaultdict(list)
    for holder in (each for each in module.symbols if not is_used_list(each)):
        for part in (part for operand in holder.operands for part in parts_of(operand)):
            if isinstance(part, ir.GlobalValue):
                holders[part].append(holder)
    variables = variables_of(module)
    carried: dict[ir.Value, list[int]] = defaultdict(list)
    for number, variable in enumerate(variables):
        # An address that is lowered already may be in the row of another kernel.
        carriers: list[ir.Value] = closure([variable.symbol], lambda each: holders.get(each, ()))
        for carrier in carriers if variable.address is None else carriers[:1]:
            carried[carrier].append(number)
    return Inventory(variables, carried, holders)


@Input
def named_in(q: Query, function: ir.Function) -> Mapping[int, ir.Instruction]:
    """The numbers of the variables that a function names, in order, each with the first place."""
    carried = inventory(q, function.module).carried
    places = reversed(list(constants_in(q, function).items()))
    return dict(sorted({n: at for part, at in places for n in carried.get(part, ())}.items()))
