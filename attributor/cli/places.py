"""Naming instructions by their line, and the objects that a pointer may point to."""

from __future__ import annotations

import re
from collections.abc import Hashable
from pathlib import PurePath
from typing import NamedTuple

from attributor._nearest import did_you_mean
from attributor.attributes import UNKNOWN, Program, VariadicArguments
from attributor.cli.streams import UsageError
from attributor.ir import Alloca, Call, Function, Instruction, PointerType
from attributor.report.names import functions_named, known_names


class Place(NamedTuple):
    """`FILE:LINE[:COLUMN]`, of the source or of the IR. Leading folders or FILE may be left out."""

    file: str
    line: int
    column: int | None

    def has(self, position: object) -> bool:
        instruction = getattr(position, "call", position)
        if not isinstance(instruction, Instruction):
            return False
        at, module = instruction.location, instruction.function.module
        if at and at.line == self.line and self.column in (None, at.column):
            if self.names(at.file):
                return True
        is_in_ir = self.names(module.name) and bool(self.file or not at)
        return is_in_ir and instruction.ir_line == self.line

    def names(self, path: str) -> bool:
        parts = PurePath(self.file).parts
        return not parts or PurePath(path).parts[-len(parts) :] == parts


def parse_place(text: str) -> Place | None:
    found = re.fullmatch(r"(?!%)(.*?):([0-9]{1,9})(?::([0-9]{1,9}))?", text)
    return found and Place(found[1], int(found[2]), int(found[3]) if found[3] else None)


def objects_named(program: Program, within: Function, name: str) -> list[Hashable]:
    """The objects that a name may stand for.

    It is a symbol, a function's name, `unknown`, the place of an allocation, or `%VALUE`, which
    may go on with ` of FUNCTION` as it does in a set.
    """
    module = program.module
    if symbol := module.symbol(name) or module.symbol(name.removeprefix("@")):
        return [symbol]
    if functions := functions_named(module, name):
        return [*functions]
    if name == str(UNKNOWN):
        return [UNKNOWN]
    value, _, owner = name.partition(" of ")
    place = parse_place(name)
    owners = functions_named(module, owner) if owner else [within, *program.definitions]
    found: list[Hashable] = [
        each
        for function in dict.fromkeys(owners)
        for each in (*function.arguments, *function.instructions())
        if isinstance(each.type, PointerType)
        if (
            isinstance(each, Alloca | Call) and place.has(each)
            if place
            else each.reference == value
        )
    ]
    found += [each for each in map(VariadicArguments, program.definitions) if str(each) == name]
    if not found:
        names = [*known_names(module), *(symbol.name for symbol in module.symbols)]
        hint = did_you_mean(name, names, "name a symbol, %VALUE, FILE:LINE or unknown")
        raise UsageError(f"{module.name} has no object named '{name}'{hint}")
    return found
