"""The LDS variables of a module, and the places that name each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from amdgpu import targets
from amdgpu.lds._alignment import promised_alignment
from attributor.attributes import body
from attributor.engine import Input, Query
from attributor.ir import (
    ArrayType,
    Call,
    Constant,
    ConstantInt,
    DataLayout,
    Function,
    GlobalValue,
    GlobalVariable,
    Instruction,
    Module,
    Poison,
    StructType,
    TargetType,
    Type,
    Undef,
    Use,
    Value,
)

LDS = 3
_UNINITIALIZED = (Undef, Poison, type(None))
_USED_LISTS = ("llvm.used", "llvm.compiler.used")
# llc 19 raises the alignment even of a variable that has an address, and then relies on it.
_FIRST_TO_KEEP_ALIGNMENT = 22


class Variable(NamedTuple):
    """An uninitialized LDS variable. `address` is None until it has been lowered."""

    symbol: GlobalVariable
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
    holders  for a variable whose address is in an initializer, a global that holds it
    """

    variables: Sequence[Variable]
    carried: Mapping[Value, Sequence[int]]
    holders: Mapping[int, GlobalValue]


class Summary(NamedTuple):
    """The variables that a function names, in order and each with the first place; its calls."""

    named: Mapping[int, Instruction]
    calls: Sequence[Call]


def numbers_in(bits: int) -> list[int]:
    """Lowest first."""
    digits = bin(bits)
    last = len(digits) - 1
    numbers = []
    at = digits.rfind("1")
    while at > 0:
        numbers.append(last - at)
        at = digits.rfind("1", 0, at)
    return numbers


def has_lds(module: Module) -> bool:
    return any(map(is_allocated_per_launch, module.variables))


def is_allocated_per_launch(symbol: GlobalVariable) -> bool:
    """Whether a variable is one that lowering is about."""
    return (
        symbol.address_space == LDS
        and not symbol.is_constant
        and isinstance(symbol.initializer, _UNINITIALIZED)
        and not _is_named_barrier(symbol.value_type)
    )


def _is_named_barrier(type: Type) -> bool:
    while isinstance(type, (ArrayType, StructType)) and type.contained:
        type = type.contained[0]
    return isinstance(type, TargetType) and type.name == "amdgcn.named.barrier"


def is_used_list(value: Value) -> bool:
    return isinstance(value, GlobalVariable) and value.name in _USED_LISTS


def variables_of(module: Module) -> list[Variable]:
    layout = targets.data_layout(module)
    widens = module.dialect.version < _FIRST_TO_KEEP_ALIGNMENT
    symbols = filter(is_allocated_per_launch, module.variables)
    return [_measure(layout, each, widens) for each in symbols]


def _measure(layout: DataLayout, symbol: GlobalVariable, widens: bool) -> Variable:
    size = layout.alloc_size(symbol.value_type)
    if size is None:
        cause = f"the size of the LDS variable {symbol.reference} is not known"
        raise symbol.module.error(cause, at=symbol)
    align = promised_alignment(layout, symbol)
    if size and widens:
        align = max(align, widest_access(size))
    return Variable(symbol, size, align, _absolute_address(symbol))


def widest_access(size: int) -> int:
    """The alignment that lets one instruction move as much of a variable as possible."""
    return min(16, 1 << (size - 1).bit_length())


def _absolute_address(symbol: GlobalVariable) -> int | None:
    node = symbol.metadata.get("absolute_symbol")
    if node is None:
        return None
    match node.operands:
        case (ConstantInt(value=low), ConstantInt(value=high)) if high == low + 1:
            return low
    cause = f"the !absolute_symbol of the LDS variable {symbol.reference} is not one address"
    raise symbol.module.error(cause, at=symbol)


@Input
def inventory(q: Query, module: Module) -> Inventory:
    """Every LDS variable, and the globals through which code can get its address."""
    held_by: dict[Value, list[GlobalValue]] = {}
    for holder in module.symbols:
        for operand in holder.operands:
            if not isinstance(operand, _UNINITIALIZED) and not is_used_list(holder):
                for symbol in _symbols_in(operand):
                    held_by.setdefault(symbol, []).append(holder)
    variables = variables_of(module)
    carried: dict[Value, list[int]] = {}
    holders: dict[int, GlobalValue] = {}
    for number, variable in enumerate(variables):
        carriers: list[Value] = [variable.symbol]
        # An address that is lowered already may be in the row of another kernel.
        if variable.address is None and variable.symbol in held_by:
            holders[number] = held_by[variable.symbol][0]
            seen = set(carriers)
            for carrier in carriers:
                new = [each for each in held_by.get(carrier, ()) if each not in seen]
                carriers += new
                seen.update(new)
        for carrier in carriers:
            carried.setdefault(carrier, []).append(number)
    return Inventory(variables, carried, holders)


def _symbols_in(constant: Value) -> list[GlobalValue]:
    pending, seen, symbols = [constant], {constant}, []
    for current in pending:
        if isinstance(current, GlobalValue):
            symbols.append(current)
            continue
        for part in current.operands:
            if part not in seen:
                seen.add(part)
                pending.append(part)
    return symbols


@Input
def _numbers_in_constant(q: Query, constant: Value) -> Sequence[int]:
    carried = inventory(q, q.program.module).carried
    return [number for symbol in _symbols_in(constant) for number in carried.get(symbol, ())]


@Input
def summary(q: Query, function: Function) -> Summary:
    carried = inventory(q, function.module).carried
    named: dict[int, Instruction] = {}
    calls = []
    for block in body(q, function):
        for instruction in block.instructions:
            if isinstance(instruction, Call):
                calls.append(instruction)
            for operand in instruction.operands:
                if isinstance(operand, GlobalValue):
                    numbers = carried.get(operand, ())
                elif operand.operands and isinstance(operand, Constant):
                    numbers = _numbers_in_constant(q, operand)
                else:
                    continue
                for number in numbers:
                    named.setdefault(number, instruction)
    return Summary(dict(sorted(named.items())) if len(named) > 1 else named, calls)


def direct_uses(value: Value) -> Iterator[Use]:
    """The uses by instructions and globals, of a value or of a constant that contains it.

    Only for an input of the whole module, which any edit outdates.
    """
    pending = [value]
    seen = {value}
    for current in pending:
        for use in current.uses:
            if isinstance(use.user, (Instruction, GlobalValue)):
                yield use
            elif use.user not in seen:
                seen.add(use.user)
                pending.append(use.user)
