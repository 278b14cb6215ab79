"""For facts that flow backward: values with one use, and uses that need only a part of a value."""

from __future__ import annotations

from .operands import CHOICES, PREDICATES, literal
from .writer import LEFT, SCAFFOLD, Writer

INSTANCES = 3  # an oracle of such facts runs the case again for each claim, so cases stay short

UNUSED, USED = "unused", "used"


def direction(writer: Writer) -> None:
    """Two values that differ only in their uses, and so only for a backward rule."""
    argument = writer.unknown("i32", LEFT)
    for name in (UNUSED, USED):
        writer.emit(f"%{name} = xor i32 {argument}, 1")
    _show(writer, "i32", f"%{USED}")


def source(writer: Writer, type: str, side: str, is_amount: bool = False) -> str:
    """An unknown value that nothing else uses."""
    if is_amount:
        amounts = [writer.random.randrange(int(type[1:])) for _ in range(CHOICES)]
        return writer.parameter(type, side, amounts)
    return writer.unknown(type, side)


def use(writer: Writer, type: str, value: str) -> None:
    """Let the outside see some part of a value, if the rule cares."""
    if not writer.is_backward:
        return
    for _ in range(writer.random.choice((1, 1, 1, 1, 2))):
        _show(writer, *(_part(writer, type, value) if type[0] == "i" else (type, value)))


def _part(writer: Writer, type: str, value: str) -> tuple[str, str]:
    random, bits = writer.random, int(type[1:])
    one_bit = 1 << random.choice((0, bits - 1, random.randrange(bits)))
    mask = random.choice((one_bit, one_bit, one_bit - 1, writer.supply.number(random, bits)))
    kind = random.random()
    if kind < 0.1:
        return type, value
    if kind < 0.25 and bits > 1:
        narrow = f"i{random.randrange(1, bits)}"
        return narrow, writer.assign(f"trunc {type} {value} to {narrow}", SCAFFOLD)
    if kind < 0.3:
        test = f"icmp {random.choice(PREDICATES)} {type} {value}, {literal(0, bits)}"
        return "i1", writer.assign(test, SCAFFOLD)
    if kind < 0.45:
        shift = f"{random.choice(('shl', 'lshr'))} {type} {value}"
        return type, writer.assign(f"{shift}, {literal(random.randrange(bits), bits)}", SCAFFOLD)
    return type, writer.assign(f"and {type} {value}, {literal(mask, bits)}", SCAFFOLD)


def _show(writer: Writer, type: str, value: str) -> None:
    variable = writer.name("@shown")
    writer.declare(f"{variable} = global {type} zeroinitializer")
    writer.emit(f"store {type} {value}, ptr {variable}")
