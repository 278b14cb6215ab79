"""Random values for a module from outside: arguments, results and the contents of variables."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from random import Random

import attrs

from attributor import ir
from attributor.interpreter import POISON, UNDEF

from .data import Contents, Given, Input, Memory
from .needs import Needs, needs_of

# Another module may name a symbol of these linkages, so no pass may drop it.
_KEPT_LINKAGES = frozenset({"external", "weak", "weak_odr", "common"})
_INTERPOSABLE = frozenset({"weak", "linkonce", "common"})
_SMALL = (0, 0, 1, 1, 2, 2, 3, 3, 4, 5, -1)
_MAX_POINTER_DEPTH = 2
_MAX_ELEMENTS = 64


def is_exported(symbol: ir.GlobalValue) -> bool:
    named = bool(symbol.name) and not symbol.name.startswith("llvm.")
    return named and symbol.linkage in _KEPT_LINKAGES and not symbol.is_declaration


def is_replaceable(symbol: ir.GlobalValue) -> bool:
    """Whether the definition that a run uses may be anyone's."""
    return symbol.is_declaration or symbol.linkage in _INTERPOSABLE


def is_set_outside(variable: ir.GlobalVariable) -> bool:
    if variable.externally_initialized or is_replaceable(variable):
        return True
    return is_exported(variable) and not variable.is_constant


def _is_volatile(instruction: ir.Instruction) -> bool:
    if isinstance(instruction, ir.Call) and instruction.callee.name.startswith("llvm.mem"):
        return any(flag.reference == "true" for flag in instruction.arguments[3:])
    return isinstance(instruction, ir.MemoryAccess) and instruction.volatile


class Supply:
    """In a closed world it replaces no definition, and gives no function pointer."""

    def __init__(self, module: ir.Module, random: Random, closed_world: bool = False) -> None:
        self.module = module
        self.closed_world = closed_world
        self.random = random
        self.functions = [function for function in module.functions if is_exported(function)]
        self.variables = [variable for variable in module.variables if is_exported(variable)]
        self._names = count()
        self._needs: dict[tuple[ir.Value, ...], Needs] = {}

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def may_replace(self, symbol: ir.GlobalValue) -> bool:
        return symbol.is_declaration if self.closed_world else is_replaceable(symbol)

    def needs(self, values: Sequence[ir.Value]) -> Needs:
        key = tuple(values)
        if key not in self._needs:
            self._needs[key] = needs_of(self.module, key)
        return self._needs[key]

    def number(self, bits: int = 32) -> int:
        if bits == 1:
            return self.random.randrange(2)
        if bits < 8:
            return self.random.getrandbits(bits)
        top = 1 << bits - 1
        return self.random.choice(_SMALL if self.chance(0.93) else (top - 1, -top, 7, 100, -2))

    def numbers(self) -> tuple[int, ...]:
        return self.number(), self.number()

    def value(self, type: ir.Type, stated: ir.AttributeSet, users: Sequence[ir.Value]) -> Given:
        """A value of a type that has the attributes, for the `users` that will receive it."""
        match type:
            case ir.IntType():
                if "noundef" not in stated and self.chance(0.015):
                    return self.random.choice((POISON, UNDEF))
                if "range" in stated:
                    _, low, high = stated["range"]
                    span = (high - low) % (1 << type.bits) or 1
                    return (low + self.number() % span) % (1 << type.bits)
                return self.number(type.bits)
            case ir.PointerType():
                if type.address_space:
                    memory = self.memory(stated, self.needs(users))
                    return attrs.evolve(memory, address_space=type.address_space)
                return self.pointer(stated, self.needs(users))
            case ir.FloatType():
                return 1.0 if "nofpclass" in stated else self.random.choice((0.0, 1.0, -2.5))
            case ir.StructType():
                return tuple(self.value(member, stated, users) for member in type.contained)
            case ir.ArrayType() | ir.VectorType() if type.count <= _MAX_ELEMENTS:
                return tuple(self.value(type.element, stated, users) for _ in range(type.count))
        return POISON

    def pointer(self, stated: ir.AttributeSet, needs: Needs, depth: int = 0) -> Given:
        if needs.called_as and self.closed_world:
            return None
        if needs.called_as:
            fitting = [f for f in self.functions if f.function_type is needs.called_as]
            declared = [f for f in self.module.functions if f.is_declaration and not f.is_intrinsic]
            fitting += [f for f in declared if f.function_type is needs.called_as and f.uses]
            return f"@{self.random.choice(fitting).name}" if fitting else None
        demanded = any(name in stated for name in ("nonnull", "dereferenceable", "byval", "sret"))
        share = 0.3 if needs.tested_for_null else 0.02 if needs.accessed else 0.15
        if depth > _MAX_POINTER_DEPTH or (not demanded and self.chance(share)):
            return None
        size = max(needs.size, self._stated_size(stated), 8)
        align = stated.get("align", 1)
        if not (needs.freed or needs.loaded_pointers or "noalias" in stated) and self.chance(0.3):
            names = [v.name for v in self.variables if self._fits(v, size, max(align, 4))]
            if names:
                return "@" + self.random.choice(names)
        return self.memory(stated, needs, depth)

    def memory(self, stated: ir.AttributeSet, needs: Needs, depth: int = 0) -> Memory:
        least = max(needs.size, self._stated_size(stated))
        size = max(-(-least // 8) * 8, self.random.choice((8, 16, 16, 32)))
        pointers = tuple(
            (offset, self.pointer(ir.AttributeSet.EMPTY, self.needs(loads), depth + 1))
            for offset, loads in sorted(needs.loaded_pointers.items())
        )
        name, align = f"m{next(self._names)}", max(stated.get("align", 1), 16)
        return Memory(name, self.numbers(), size, align, pointers)

    def _stated_size(self, stated: ir.AttributeSet) -> int:
        sizes = [stated.get(name, 0) for name in ("dereferenceable", "dereferenceable_or_null")]
        types = [stated[name] for name in ("byval", "byref", "sret") if name in stated]
        return int(max(sizes + [self.module.data_layout.alloc_size(type) or 0 for type in types]))

    def _fits(self, variable: ir.GlobalVariable, size: int, align: int) -> bool:
        layout, type = self.module.data_layout, variable.value_type
        return (
            not (variable.is_constant or variable.address_space or type.holds_pointer)
            and (layout.alloc_size(type) or 0) >= size
            and (variable.align or layout.abi_align(type)) >= align
        )

    def arguments(self, function: ir.Function) -> tuple[Given, ...]:
        """Now and then two of them are the same pointer."""
        given: list[Given] = []
        shared: list[Memory] = []
        for argument in function.arguments:
            value = self.value(argument.type, argument.attributes, [argument])
            if isinstance(value, Memory) and not argument.has("noalias") and not value.pointers:
                if not self.needs([argument]).freed:
                    twins = [m for m in shared if m.size >= value.size and m.align >= value.align]
                    value = twins[0] if twins and self.chance(0.5) else value
                    shared.append(value)
            given.append(value)
        return tuple(given)

    def starts_once(self, function: ir.Function) -> bool:
        """Whether it is the `main` of a whole program, which nothing outside calls again."""
        return self.closed_world and function.name == "main"

    def inputs(self, replaced: set[str], number: int) -> tuple[Input, ...]:
        definitions = [f for f in self.module.functions if not f.is_declaration and f.name]
        entries = self.functions or [f for f in definitions if not f.is_local]
        entries = [function for function in entries if function.name not in replaced]
        inputs: list[Input] = []
        for index in range(number if entries else 0):
            # The first function is the one that reaches most, in generated modules and in tests.
            function = entries[0] if index % 2 == 0 else self.random.choice(entries)
            first = self.random.choice(entries)
            after = Input(first.name, self.arguments(first)) if self.chance(0.15) else None
            after = None if first is function and self.starts_once(function) else after
            inputs.append(Input(function.name, self.arguments(function), after))
        return tuple(dict.fromkeys(inputs))

    def contents(self) -> tuple[Contents, ...]:
        found = []
        for variable in self.module.variables:
            if not variable.name or variable.name.startswith("llvm."):
                continue
            unknown = variable.externally_initialized or self.may_replace(variable)
            share = 1 if variable.is_declaration else 0.8 if unknown else 0.3
            if not (is_set_outside(variable) and self.chance(share)):
                continue
            if variable.is_constant and (variable.is_local or not unknown):
                continue  # the interpreter lets nothing set it, or the world is closed
            if not (unknown or is_exported(variable)):
                continue
            if not variable.value_type.holds_pointer:
                found.append(Contents(variable.name, self.numbers()))
            elif isinstance(variable.value_type, ir.PointerType) and not variable.is_constant:
                loads = [use.user for use in variable.uses if isinstance(use.user, ir.Load)]
                pointer = self.pointer(ir.AttributeSet("nonnull"), self.needs(loads))
                found.append(Contents(variable.name, pointer=pointer))
        return (*found, *self._devices())

    def _devices(self) -> list[Contents]:
        instructions = (each for f in self.module.functions for each in f.instructions())
        if not any(map(_is_volatile, instructions)):
            return []
        plain = [v for v in self.module.variables if v.name and not v.value_type.holds_pointer]
        return [Contents(v.name, self.numbers(), is_device=True) for v in plain if self.chance(0.6)]
