"""Small changes to a module on which the rule did something rare, to see what lies next to it."""

from __future__ import annotations

import re
from collections.abc import Collection
from random import Random

import attrs

from ..reduce.reducer import valid_module
from ..small.operands import PREDICATES, Operands
from ..strategies import Example, Input

_OPCODES = ("add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr")
_OPCODE = re.compile(rf"(?<== )(?:{'|'.join(_OPCODES)})(?: nuw| nsw| exact| disjoint)*(?= )")
_PREDICATE = re.compile(r"(?<=icmp )(?:eq|ne|[su][lg][te])(?= )")
_NUMBER = re.compile(r"(?:(?<=, )|(?<=\[ )|(?<=i8 )|(?<=i\d\d ))-?\d+(?=[,)]|$)")
_CHANGES = 4
_ATTEMPTS = 8


def variant(
    example: Example, claimed: Collection[str], supply: Operands, random: Random
) -> Example:
    """The example with other arguments, and a few other constants, opcodes or predicates.

    Lines that mention a value in `claimed` are changed more often.
    """
    inputs = tuple(_other_arguments(each, supply, random) for each in example.inputs)
    lines = example.text.split("\n")
    places = [
        (number, pattern)
        for number, line in enumerate(lines)
        for pattern in (_NUMBER, _OPCODE, _PREDICATE)
        # A size in memory that is drawn at random would only make a run slow.
        if line.startswith(" ") and pattern.search(line) and "alloc" not in line
    ]
    weights = [
        4 if any(name in claimed for name in re.findall(r"%([\w.]+)", lines[number])) else 1
        for number, _ in places
    ]
    for _ in range(_ATTEMPTS if places else 0):
        changed = list(lines)
        for number, pattern in random.choices(places, weights, k=random.randint(1, _CHANGES)):
            changed[number] = _change(changed[number], pattern, supply, random)
        if valid_module(text := "\n".join(changed)):
            return attrs.evolve(example, text=text, inputs=inputs)
    return attrs.evolve(example, inputs=inputs)


def _change(line: str, pattern: re.Pattern[str], supply: Operands, random: Random) -> str:
    old = random.choice(list(pattern.finditer(line)))
    if pattern is _NUMBER:
        widths = re.findall(r"\bi(\d+)", line[: old.start()])
        new = str(_other_number(int(old[0]), int(widths[-1]) if widths else 8, supply, random))
    else:
        new = random.choice(_OPCODES if pattern is _OPCODE else PREDICATES)
    return line[: old.start()] + new + line[old.end() :]


def _other_arguments(input: Input, supply: Operands, random: Random) -> Input:
    arguments = tuple(
        _other_number(each, 32, supply, random)
        if type(each) is int and random.random() < 0.3
        else each
        for each in input.arguments
    )
    return attrs.evolve(input, arguments=arguments)


def _other_number(old: int, bits: int, supply: Operands, random: Random) -> int:
    return random.choice((old - 1, old + 1, -old, supply.number(random, bits)))
