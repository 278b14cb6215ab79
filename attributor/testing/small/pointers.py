"""Pointers of each origin, and the instructions and attributes that say something about them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..strategies.world.data import Memory
from . import uses
from .operands import CHOICES, choice, literal
from .writer import LEFT, RIGHT, SCAFFOLD, SIDES, Family, Writer

_ALIGNS = (1, 2, 4, 8, 16, 32, 64)
_SIZES = (1, 2, 4, 8, 12, 24, 64, 256)
_ELEMENTS = ("i8", "i8", "i16", "i32", "i64", "[3 x i8]", "[3 x i32]", "{ i32, i8 }", "ptr")
_AGGREGATES = ("{ i8, i32, i16, i64 }", "<{ i8, i32, i16, i64 }>", "[4 x i16]", "[4 x [3 x i8]]")
_OFFSETS = (0, 0, 1, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, -1, -2, -4, -8)
_POINTERS = 5


def origin(writer: Writer, side: str) -> str:
    """The start of an object of any kind, or a pointer to none."""
    random = writer.random
    size, align = random.choice(_SIZES), random.choice(_ALIGNS)
    kinds = ["alloca", "alloca", "array", "argument", "argument"]
    kinds += [
        each for each in ("globals", "heap", "null", "pointer_integers") if each in writer.features
    ]
    match random.choice(kinds):
        case "alloca":
            return writer.assign(f"alloca [{size} x i8], align {align}", "object")
        case "array":
            count = writer.operand(
                choice("i32", map(str, random.sample(range(1, 6), random.randint(1, 2)))), side
            )
            element = random.choice(_ELEMENTS)
            return writer.assign(f"alloca {element}, i32 {count}, align {align}", "object")
        case "globals":
            name = writer.name("@object")
            stated = random.choice((f", align {align}", f", align {align}", ""))
            writer.declare(f"{name} = internal global [{size} x i8] zeroinitializer{stated}")
            return name
        case "heap":
            return _allocated(writer, size, align)
        case "null":
            return "null"
        case "pointer_integers":
            return writer.assign(f"inttoptr i64 {random.choice(_OFFSETS)} to ptr", "object")
    return _argument(writer, side, size, align)


def _allocated(writer: Writer, size: int, align: int) -> str:
    name, *numbers = writer.random.choice(
        (("malloc", size), ("calloc", 3, size), ("aligned_alloc", align, 2 * align))
    )
    writer.declare(f"declare ptr @{name}({', '.join(['i64'] * len(numbers))})")
    return writer.assign(f"call ptr @{name}({', '.join(f'i64 {n}' for n in numbers)})", "object")


def _argument(writer: Writer, side: str, size: int, align: int) -> str:
    """It has what its attributes promise, and no more."""
    promises = ["", f" dereferenceable({size})", f" dereferenceable_or_null({size})"]
    promises += [" nonnull", f" align {align}"] * 2 * ("poison_attributes" in writer.features)
    promise = writer.random.choice(promises)
    aligns = [align] * CHOICES if "align" in promise else writer.random.sample(_ALIGNS, CHOICES)
    values: list[Memory | None] = [Memory(writer.name("m"), size=size, align=n) for n in aligns]
    if "null" in writer.features and "nonnull" not in promise and "able(" not in promise:
        values[-1] = None
    return writer.parameter(f"ptr{promise}", side, values)


def pointer(writer: Writer, side: str) -> str:
    """An origin, perhaps moved, or a choice between two such."""
    random = writer.random
    made = origin(writer, side)
    if random.random() < 0.3:
        made = writer.assign(
            f"getelementptr i8, ptr {made}, i64 {random.choice(_OFFSETS)}", SCAFFOLD
        )
    if random.random() < 0.25:
        how, other = random.choice(("select", "phi")), pointer(writer, side)
        made = writer.either(writer.takes(side, random.randrange(CHOICES)), "ptr", made, other, how)
    return made


def _index(writer: Writer) -> str:
    random, bits = writer.random, writer.random.choice((64, 64, 64, 32, 8))
    if random.random() < 0.25:
        return f"i{bits} {writer.any(f'i{bits}', RIGHT)}"
    numbers = random.sample(_OFFSETS, random.choice((1, 1, 1, 2, 3)))
    return (
        f"i{bits} {writer.operand(choice(f'i{bits}', (literal(n, bits) for n in numbers)), RIGHT)}"
    )


def _getelementptr(flags: str, writer: Writer) -> None:
    random = writer.random
    indices = [_index(writer) for _ in range(writer.several(_POINTERS))]
    for base in [pointer(writer, LEFT) for _ in range(writer.several(_POINTERS))]:
        start = f"getelementptr {flags} ".replace("  ", " ")
        for index in indices:
            writer.assign(f"{start}{random.choice(_ELEMENTS)}, ptr {base}, {index}")
        aggregate = random.choice(_AGGREGATES)
        outer = random.choice(("i64 0", "i64 0", "i64 1", *indices))
        inner = f"i32 {random.randrange(4)}" if "{" in aggregate else random.choice(indices)
        writer.assign(f"{start}{aggregate}, ptr {base}, {outer}, {inner}")


def _origins(writer: Writer) -> None:
    for side in SIDES * writer.several(_POINTERS):
        writer.assign(f"getelementptr i8, ptr {pointer(writer, side)}, i64 0")


def _masks(writer: Writer) -> None:
    writer.declare("declare ptr @llvm.ptrmask.p0.i64(ptr, i64)")
    for base in [pointer(writer, LEFT) for _ in range(writer.several(_POINTERS))]:
        for mask in writer.random.sample((-1, -2, -4, -8, -16, -64, -3, -9, 0, 15), 4):
            writer.assign(f"call ptr @llvm.ptrmask.p0.i64(ptr {base}, i64 {mask})")


def _integers(writer: Writer) -> None:
    random = writer.random
    for _ in range(writer.several(_POINTERS)):
        type = random.choice(("i64", "i64", "i32", "i8"))
        address = writer.assign(f"ptrtoint ptr {pointer(writer, LEFT)} to {type}")
        opcode, number = random.choice(("add", "and", "or")), random.choice(_OFFSETS)
        moved = writer.assign(f"{opcode} {type} {address}, {number}")
        for each in (address, moved, writer.any(type, RIGHT)):
            writer.assign(f"inttoptr {type} {each} to ptr")


def _comparisons(writer: Writer) -> None:
    """Each arm of the branch has a copy, of which a rule may know more."""
    for _ in range(writer.several(_POINTERS)):
        a, b = pointer(writer, LEFT), pointer(writer, RIGHT)
        b = writer.random.choice((b, b, a, "null" if "null" in writer.features else a))
        test = writer.assign(
            f"icmp {writer.random.choice(('eq', 'ne', 'ult', 'uge'))} ptr {a}, {b}"
        )
        uses.use(writer, "i1", test)
        arms, after = [writer.name("arm") for _ in range(2)], writer.name("after")
        writer.emit(f"br i1 {test}, label %{arms[0]}, label %{arms[1]}")
        for arm in arms:
            writer.label(arm)
            writer.assign(f"getelementptr i8, ptr {a}, i64 0")
            writer.emit(f"br label %{after}")
        writer.label(after)


def families() -> Iterator[Family]:
    yield Family("origins", _origins, words=["alloca", "malloc", "calloc", "aligned_alloc"])
    yield Family("getelementptr", partial(_getelementptr, ""), ["out_of_bounds"], 2)
    yield Family("getelementptr inbounds", partial(_getelementptr, "inbounds"), ["out_of_bounds"])
    for flags in ("nuw", "nusw"):
        write = partial(_getelementptr, flags)
        yield Family(f"getelementptr {flags}", write, ["out_of_bounds", "poison_flags"], 0.3)
    yield Family("ptrmask", _masks, ["pointer_integers"])
    yield Family("addresses", _integers, ["pointer_integers"], words=["ptrtoint", "inttoptr"])
    yield Family("icmp ptr", _comparisons)
