"""The LDS variables of a module, and the places that name each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from amdgpu import targets
from attributor.attributes import use_list
from attributor.engine import Input, Query
from attributor.ir import (
    ArrayType,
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


class Inventory:
    """The variables, numbered so that a set of them is the bits of an int.

    named    for each function, the variables that it names, each with the first place
    holders  for a variable whose address is in an initializer, a global that holds it
    """

    def __init__(self, variables: list[Variable]) -> None:
        self.variables = variables
        self.named: dict[Function, dict[int, Instruction]] = {}
        self.holders: dict[int, GlobalValue] = {}
        self.is_named_by_callees = False

    def members(self, bits: int) -> list[Variable]:
        return [self.variables[number] for number in numbers_in(bits)]


def numbers_in(bits: int) -> Iterator[int]:
    while bits:
        number = bits.bit_length() - 1
        yield number
        bits ^= 1 << number


def has_lds(module: Module) -> bool:
    return any(map(is_allocated_per_launch, module.variables))


def is_allocated_per_launch(symbol: GlobalVariable) -> bool:
    """Whether a variable is one that lowering is about."""
    return (
        symbol.address_space == LDS
        and not symbol.is_constant
        and isinstance(symbol.initializer, Undef | Poison | None)
        and not _is_named_barrier(symbol.value_type)
    )


def _is_named_barrier(type: Type) -> bool:
    while isinstance(type, ArrayType | StructType) and type.contained:
        type = type.contained[0]
    return isinstance(type, TargetType) and type.name == "amdgcn.named.barrier"


def is_used_list(value: Value) -> bool:
    return isinstance(value, GlobalVariable) and value.name in _USED_LISTS


def variables_of(module: Module) -> list[Variable]:
    layout = targets.data_layout(module)
    return [_measure(layout, each) for each in module.variables if is_allocated_per_launch(each)]


def _measure(layout: DataLayout, symbol: GlobalVariable) -> Variable:
    size = layout.alloc_size(symbol.value_type)
    if size is None:
        cause = f"the size of the LDS variable {symbol.reference} is not known"
        raise symbol.module.error(cause, at=symbol)
    # An optimiser may have relied on the 16 bytes that LLVM prefers for a large definition.
    preferred = 16 if size > 16 and not symbol.is_declaration else 1
    align = symbol.align or max(layout.abi_align(symbol.value_type), preferred)
    if size and symbol.module.dialect.version < _FIRST_TO_KEEP_ALIGNMENT:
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
    """Every LDS variable, and who names it."""
    made = Inventory(variables_of(module))
    for number, variable in enumerate(made.variables):
        pending: list[Value] = [variable.symbol]
        seen = set(pending)
        for value in pending:
            for use in direct_uses(q, value):
                user = use.user
                if isinstance(user, Instruction):
                    made.named.setdefault(user.function, {}).setdefault(number, user)
                elif isinstance(user, GlobalValue) and not is_used_list(user):
                    if variable.address is None:  # else it may be a row of another kernel
                        made.holders.setdefault(number, user)
                        if user not in seen:  # whoever names the holder can load the address
                            seen.add(user)
                            pending.append(user)
    made.is_named_by_callees = not all(map(targets.is_kernel, made.named))
    return made


def direct_uses(q: Query, value: Value) -> Iterator[Use]:
    """The uses by instructions and globals, of a value or of a constant that contains it."""
    pending = [value]
    seen = {value}
    for current in pending:
        for use in use_list(q, current):
            if isinstance(use.user, Instruction | GlobalValue):
                yield use
            elif use.user not in seen:
                seen.add(use.user)
                pending.append(use.user)
