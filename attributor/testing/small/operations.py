"""Each opcode, flag, predicate and integer intrinsic, applied to every pair of some operands."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import product

import attrs

from . import uses
from .operands import PREDICATES, Operand, every_choice, literal
from .writer import LEFT, RIGHT, SCAFFOLD, Family, Writer

_WRAPS = ("nsw", "nuw", "nuw nsw")
_BINARY = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), _WRAPS),
    **dict.fromkeys(("lshr", "ashr", "udiv", "sdiv"), ("exact",)),
    **dict.fromkeys(("and", "xor", "urem", "srem"), ()),
    "or": ("disjoint",),
}
_CASTS = {"zext": ("nneg",), "sext": (), "trunc": _WRAPS}
_BINARY_INTRINSICS = (
    "smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat",
    "ushl.sat",
)  # fmt: skip
_FLOAT_PREDICATES = (
    "oeq", "one", "olt", "ole", "ogt", "oge", "ord",
    "ueq", "une", "ult", "ule", "ugt", "uge", "uno",
)  # fmt: skip
_SIZES = (1, 2, 3, 4, 8, 16, 32, 64, 128)
_FLAGGED = 0.3  # the weight of an operation that is another with fewer results
_OPERANDS = 6
_TILE = 7


@attrs.frozen
class Operation:
    """An instruction on `{a}` and perhaps `{b}`, which have the type `{t}`.

    `{u}` is a wider integer type if `resizes` is 1, and a narrower one if it is -1. The text may
    have several lines, in which `{r}` is the value of the line before.
    """

    text: str
    result: str = "{t}"
    declaration: str = ""
    resizes: int = 0
    is_float: bool = False

    @property
    def is_binary(self) -> bool:
        return "{b}" in self.text

    @property
    def shifts(self) -> bool:
        return "sh" in self.text.partition("{a}")[0]

    def types(self, writer: Writer, bits: int) -> dict[str, str]:
        if "bswap" in self.text:
            bits = max(bits, 16)
        if self.resizes:
            bits = min(bits, 64) if self.resizes > 0 else max(bits, 2)
        others = [each for each in _SIZES if (each - bits) * self.resizes > 0] or [bits]
        type = ("double", "float")[writer.turn % 2] if self.is_float else f"i{bits}"
        return {"t": type, "u": f"i{writer.random.choice(others)}"}

    def apply(self, writer: Writer, types: dict[str, str], a: str, b: str = "") -> str:
        if self.declaration:
            writer.declare(self.declaration.format(**types))
        pick = writer.random.choice
        holes = {"truth": pick(("true", "false")), "either": pick((a, b, "1"))}
        holes["fcmp"] = pick(_FLOAT_PREDICATES)
        result = ""
        for line in self.text.split("\n"):
            result = writer.assign(line.format(a=a, b=b, r=result, **types, **holes))
        return result

    def forbidden(self, writer: Writer, type: str) -> dict[str, list[str]]:
        """For each side, the values that would make a division undefined."""
        opcode = self.text.split()[0]
        if opcode not in ("udiv", "urem", "sdiv", "srem"):
            return {LEFT: [], RIGHT: []}
        zero, ones, least = (literal(n, int(type[1:])) for n in (0, -1, 1 << int(type[1:]) - 1))
        if opcode.startswith("u"):
            return {LEFT: [], RIGHT: [zero]}
        if type == "i1" or writer.random.random() < 0.5:
            return {LEFT: [least], RIGHT: [zero]}
        return {LEFT: [], RIGHT: [zero, ones]}


def pairs(writer: Writer, type: str, *, shifts: bool = False) -> tuple[list[Operand], ...]:
    """Operands for the left and for the right. The first turn has few, to see who responds."""
    random, supply = writer.random, writer.supply
    count = _OPERANDS if writer.turn else _OPERANDS - 2
    left, right = (
        [supply.constant(random, type) for _ in range(constants)]
        + [supply.draw(random, type) for _ in range(count - constants)]
        for constants in (1, 2)
    )
    if shifts:
        right[1:-1] = [supply.amount(random, int(type[1:])) for _ in right[1:-1]]
    return left, right


def _tiles() -> list[tuple[int, list[Operand], list[Operand]]]:
    """Every pair of choices of one and of two bits, in pieces that each make a case."""
    two = every_choice(2)
    halves = [two[start::2] for start in range(len(two) // _TILE)]
    return [*((2, a, b) for a, b in product(halves, halves)), (1, every_choice(1), every_choice(1))]


_TILES = _tiles()


def _write(operation: Operation, writer: Writer) -> None:
    if writer.is_backward:
        _write_with_uses(operation, writer)
        return
    # The exhaustive cases take every other turn, so that a wide fault need not wait for them.
    tile = writer.turn // 2 if writer.turn % 2 and not operation.is_float else len(_TILES)
    if tile < len(_TILES) and operation.types(writer, _TILES[tile][0])["t"] in ("i1", "i2"):
        bits, left, right = _TILES[tile]
        types = operation.types(writer, bits)
        if types["t"] != f"i{bits}":
            left = right = every_choice(2)
    else:
        writer.turn -= min(writer.turn // 2, len(_TILES))
        types = operation.types(writer, writer.bits)
        left, right = pairs(writer, types["t"], shifts=operation.shifts)
    forbidden = operation.forbidden(writer, types["t"])
    if not operation.is_binary:
        for a in written(writer, [*left, *right], LEFT, []):
            operation.apply(writer, types, a)
        return
    lefts = written(writer, left, LEFT, forbidden[LEFT])
    for a, b in product(lefts, written(writer, right, RIGHT, forbidden[RIGHT])):
        operation.apply(writer, types, a, b)
    if not forbidden[RIGHT]:
        operation.apply(writer, types, lefts[-1], lefts[-1])


def written(writer: Writer, operands: list[Operand], side: str, forbidden: list[str]) -> list[str]:
    """Write those of the operands that can keep from the forbidden values."""
    writer.avoided[side] = forbidden
    for value in forbidden:
        operands = [safe for each in operands if (safe := each.avoiding(value))]
    return [writer.operand(each, side) for each in operands]


def _write_with_uses(operation: Operation, writer: Writer) -> None:
    """Each operand has this one use, and little of the result is used."""
    random, supply = writer.random, writer.supply
    for _ in range(uses.INSTANCES):
        types = operation.types(writer, writer.bits)
        type = types["t"]
        forbidden = operation.forbidden(writer, type)
        fixed = random.choice((None, LEFT, RIGHT, RIGHT)) if operation.is_binary else None
        operands = []
        for side in (LEFT, RIGHT)[: 1 + operation.is_binary]:
            writer.avoided[side] = forbidden[side]
            constant = supply.constant(random, type).values[0]
            if side == RIGHT and operation.shifts:
                constant = supply.amount(random, int(type[1:])).values[0]
            is_fixed = side == fixed and constant not in forbidden[side]
            small = side == RIGHT and operation.shifts
            operands.append(constant if is_fixed else uses.source(writer, type, side, small))
        uses.use(
            writer, operation.result.format(**types), operation.apply(writer, types, *operands)
        )


def _intrinsic(name: str, parameters: str, arguments: str, result: str = "{t}") -> Operation:
    callee = f"{result} @llvm.{name}.{{t}}"
    return Operation(f"call {callee}({arguments})", result, f"declare {callee}({parameters})")


def _intrinsics() -> Iterator[tuple[str, Operation]]:
    two = "{t}, {t}", "{t} {a}, {t} {b}"
    for name in _BINARY_INTRINSICS:
        yield name, _intrinsic(name, *two)
    for name in ("ctpop", "bitreverse", "bswap"):
        yield name, _intrinsic(name, "{t}", "{t} {a}")
    for name in ("abs", "ctlz", "cttz"):
        yield name, _intrinsic(name, "{t}, i1", "{t} {a}, i1 {truth}")
    for name in ("fshl", "fshr"):
        yield name, _intrinsic(name, "{t}, {t}, {t}", "{t} {a}, {t} {either}, {t} {b}")
    for name in ("scmp", "ucmp"):
        yield name, _intrinsic(f"{name}.i8", *two, "i8")
    for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
        call = _intrinsic(f"{name}.with.overflow", *two, "{{ {t}, i1 }}")
        text = call.text + "\nextractvalue {{ {t}, i1 }} {r}, 0"
        yield f"{name}.with.overflow", attrs.evolve(call, text=text, result="{t}")


def _floats() -> Iterator[tuple[str, Operation]]:
    for opcode in ("fadd", "fsub", "fmul", "fdiv", "frem"):
        yield opcode, Operation(opcode + " {t} {a}, {b}", is_float=True)
    yield "fneg", Operation("fneg {t} {a}", is_float=True)
    yield "fcmp", Operation("fcmp {fcmp} {t} {a}, {b}", "i1", is_float=True)
    for opcode in ("fptosi", "fptoui"):
        yield opcode, Operation(opcode + " {t} {a} to {u}", "{u}", is_float=True)
    for opcode in ("sitofp", "uitofp"):
        yield opcode, Operation(opcode + " {t} {a} to double", "double")


def _frozen(writer: Writer) -> None:
    """`freeze` makes any value of poison, whatever fact held of its operand."""
    type = f"i{writer.bits}"
    operands = pairs(writer, type)[0][-writer.several(_OPERANDS) :]
    for a in written(writer, operands, LEFT, []):
        flagged = writer.random.choice(("add nsw", "add nuw", "shl nuw", "lshr exact", "mul nsw"))
        poison = writer.assign(f"{flagged} {type} {a}, {writer.any(type, RIGHT)}", SCAFFOLD)
        uses.use(writer, type, writer.assign(f"freeze {type} {poison}"))


def _chain(writer: Writer) -> None:
    """Results as operands, for the facts that only an operation gives."""
    random, type = writer.random, f"i{writer.bits}"
    values = [writer.any(type, side) for side in (LEFT, LEFT, LEFT, RIGHT, RIGHT, RIGHT)]
    for _ in range(_OPERANDS * (1 if writer.is_backward else 4)):
        opcode = random.choice([each for each in _BINARY if each[1:] not in ("div", "rem")])
        right = random.choice(values)
        if "sh" in opcode:
            right = literal(random.randrange(writer.bits), writer.bits)
        values.append(writer.assign(f"{opcode} {type} {random.choice(values)}, {right}"))
    uses.use(writer, type, values[-1])


def families() -> Iterator[Family]:
    def family(name: str, operation: Operation, flags: str = "", weight: float = 1) -> Family:
        needs = ["poison_flags"] if flags else []
        write = partial(_write, operation)
        return Family(f"{name} {flags}".strip(), write, needs, _FLAGGED if flags else weight)

    for opcode, flagged in _BINARY.items():
        for flags in ("", *flagged):
            text = f"{opcode} {flags}".strip() + " {t} {a}, {b}"
            yield family(opcode, Operation(text), flags)
    for opcode, flagged in _CASTS.items():
        for flags in ("", *flagged):
            text = f"{opcode} {flags}".strip() + " {t} {a} to {u}"
            yield family(opcode, Operation(text, "{u}", "", -1 if opcode == "trunc" else 1), flags)
    for predicate in PREDICATES:
        yield family(f"icmp {predicate}", Operation(f"icmp {predicate} {{t}} {{a}}, {{b}}", "i1"))
    for name, operation in _intrinsics():
        yield family(name, operation)
    for name, operation in _floats():
        yield family(name, operation, weight=0.5)
    yield Family("freeze", _frozen, ["poison_flags"])
    yield Family("chain", _chain, weight=2)
