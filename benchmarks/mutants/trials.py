"""The referee's trials for facts about integers, about demanded bits, and about alignment."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import combinations_with_replacement, product
from random import Random
from types import ModuleType, SimpleNamespace
from typing import Any

from attributor import ir

from .arithmetic import PREDICATES, Operation, edges, holds, instruction, operations
from .referee import Trial

_MOST_FACTS = 36
_WIDE_FACTS = 12

Between = Callable[[ModuleType, int, int, int], Any]
"""`between(module, a, b, bits)` is the best fact that allows two unsigned numbers."""


def _attribute(module: ModuleType) -> Any:
    return next(iter(module.ORACLES))


def _lattice(module: ModuleType) -> Any:
    return module.analysis.lattice if hasattr(module, "analysis") else _attribute(module).lattice


def _inherit(q: Any, attribute: Any, value: Any, evaluate: Callable[[Any, None], Any]) -> Any:
    sources = {ir.Phi: slice(0, None), ir.Select: slice(1, None)}.get(type(value))
    if sources is None:
        return attribute.lattice.worst
    return attribute.lattice.meet(*(evaluate(each, None) for each in value.operands[sources]))


def _claim(value: Any, facts: Mapping[str, Any], module: ModuleType) -> Any:
    """What the rule says of a value, if the operands with these names have these facts."""

    def of(operand: Any) -> Any:
        if isinstance(operand, ir.Constant):
            return module.analysis.evaluate(None, operand, of)
        return facts.get(operand.name, _lattice(module).worst)

    if hasattr(module, "analysis"):
        return module.analysis.evaluate(None, value, of)
    vars(module)["inherit"] = _inherit
    q = SimpleNamespace(get=lambda _, operand: of(operand), program=value.function.module)
    return _attribute(module).rule(q, value)


def value_trials(between: Between, right: ModuleType) -> Iterator[Trial]:
    """For a fact that says what an integer may be."""

    @cache
    def excludes(numbers: frozenset[int], bits: int, claim: Any) -> bool:
        return not all(right.allows(claim, each, ir.IntType(bits)) for each in numbers)

    def trial(what: object, claim: Any, numbers: Iterable[int | None], bits: int) -> Trial:
        return Trial(what, claim, partial(excludes, frozenset(numbers) - {None}, bits))

    worst = _lattice(right).worst
    for bits in (3, 8, 32):
        pairs = combinations_with_replacement(edges(bits), 2)
        listed = list(dict.fromkeys(between(right, a, b, bits) for a, b in pairs))
        most = min(len(listed), _MOST_FACTS if bits == 3 else _WIDE_FACTS)
        type = ir.IntType(bits)
        members = {
            fact: [each for each in edges(bits) if right.allows(fact, each, type)]
            for fact in (*Random(0).sample(listed, most), worst)
        }
        for text, value, given, results in _applications(bits, members):
            yield trial((text, given), partial(_claim, value, given), results, value.type.bits)
        for what, claim, results in _combinations(right, bits, members):
            yield trial(what, claim, results, bits)
    for text in ("fneg float %x", "getelementptr i8, ptr %p, i64 1"):
        claim = partial(_claim, instruction(f"%v = {text}"), {})
        yield Trial(text, claim, lambda fact: _lattice(right).meet(fact, fact) != worst)
    for text in ("load i8, ptr %p", "ptrtoint ptr %p to i8", "fptosi float %x to i8"):
        yield trial(text, partial(_claim, instruction(f"%v = {text}"), {}), range(256), 8)


def _applications(
    bits: int, members: Mapping[Any, list[int]]
) -> Iterator[tuple[str, Any, dict[str, Any], set[int | None]]]:
    """Each operation on each pair of facts, and on each fact and a constant."""
    for operation in operations(bits):
        compute = cache(operation.compute)
        for text, fixed in _with_constants(operation, bits, ["%b"]):
            names = [each[1:] for each in operation.operands if each not in fixed]
            value = _computed(text, bits)
            for facts in product(members, repeat=len(names)):
                numbers = product(*map(members.__getitem__, facts), *([n] for n in fixed.values()))
                results = {compute(*each) for each in numbers}
                yield text, value, dict(zip(names, facts, strict=True)), results


def _computed(text: str, bits: int) -> Any:
    """Its operands are instructions, which a rule may treat otherwise than arguments."""
    value = instruction(f"%v = {text}", bits)
    for index, operand in enumerate(value.operands):
        if isinstance(operand, ir.Argument):
            value.operands[index] = _load(operand.name, str(operand.type))
    return value


@cache
def _load(name: str, type: str) -> ir.Instruction:
    text = f"define void @f(ptr %p) {{\n%{name} = load {type}, ptr %p\nret void\n}}"
    return ir.parse_module(text).function("f").entry.instructions[0]


def _with_constants(
    operation: Operation, bits: int, names: list[str]
) -> Iterator[tuple[str, dict[str, int]]]:
    yield operation.text, {}
    for name, number in product(names if len(operation.operands) > 1 else (), edges(bits)):
        yield operation.text.replace(name, str(number)), {name: number}


def _combinations(
    right: ModuleType, bits: int, members: Mapping[Any, list[int]]
) -> Iterator[tuple[object, Callable[[ModuleType], Any], Iterable[int]]]:
    """The lattice, choices between two values, and what a branch or a widening makes of facts."""
    texts = (f"select i1 %c, i{bits} %a, i{bits} %b", f"phi i{bits} [ %a, %entry ], [ %b, %other ]")
    choices = {text: _computed(text, bits) for text in texts}
    methods = vars(type(right.analysis)) if hasattr(right, "analysis") else {}
    for a, b in product(members, members):
        either, both = {*members[a], *members[b]}, set(members[a]) & set(members[b])
        yield ("meet", a, b), lambda m, a=a, b=b: _lattice(m).meet(a, b), either
        yield ("join", a, b), lambda m, a=a, b=b: _lattice(m).join(a, b), both
        for text, value in choices.items():
            yield (text, a, b), partial(_claim, value, {"a": a, "b": b}), either
        if "widen" in methods and _lattice(right).meet(a, b) == b:
            yield ("widen", a, b), lambda m, a=a, b=b: m.analysis.widen(a, b), either
    for predicate, fact in product(PREDICATES if "assume" in methods else (), members):
        left = [a for a in edges(bits) if any(holds(predicate, bits, a, b) for b in members[fact])]
        assumed = (None, _load("a", f"i{bits}"), predicate, fact)
        yield ("assume", predicate, fact), lambda m, s=assumed: m.analysis.assume(*s), left


def demand_trials(right: ModuleType) -> Iterator[Trial]:
    """A bit is needed if flipping it can change a wanted bit, or make a result undefined."""
    for bits in (4, 8):
        for operation in operations(bits):
            compute = cache(operation.compute)
            for text, fixed in _with_constants(operation, bits, ["%a", "%b"]):
                value = instruction(f"%v = {text}", bits)
                width = value.type.bits
                masks = range(1, 1 << width) if width <= 4 else [1 << n for n in range(width)]
                ranges = [[fixed[e]] if e in fixed else edges(bits) for e in operation.operands]
                for index in (n for n, each in enumerate(operation.operands) if each not in fixed):
                    effects = [_effect(compute, ranges, index, bit) for bit in range(bits)]
                    for wanted in masks:
                        needed = sum(1 << n for n, each in enumerate(effects) if each & wanted)
                        yield _demand(value, index, wanted, needed)
    yield _demand(instruction("store i8 %a, ptr %p", 8), 0, 0, 255)
    yield _demand(instruction("%v = sitofp i8 %a to float", 8), 0, -1, 255)
    yield _demand(instruction("%v = ptrtoint ptr %p to i8", 8), 0, 1, 1)


def _effect(
    compute: Callable[..., int | None], ranges: list[list[int]], index: int, bit: int
) -> int:
    """The bits of the result that one bit of an operand can change."""
    changed = 0
    for numbers in product(*ranges):
        flipped = (each ^ (n == index) << bit for n, each in enumerate(numbers))
        if (before := compute(*numbers)) is not None:
            after = compute(*flipped)
            changed |= -1 if after is None else before ^ after
    return changed


def _demand(value: ir.Instruction, index: int, wanted: int, needed: int) -> Trial:
    return Trial(
        (value, index, wanted),
        lambda module: module.analysis.demand(None, value, index, wanted),
        lambda claim: bool(needed & ~claim),
    )


def alignment_trials(right: ModuleType) -> Iterator[Trial]:
    """A claim is the number of low bits that are zero. `%p` and `%q` have up to six such."""

    def trial(value: Any, facts: Mapping[str, int], addresses: Iterable[int]) -> Trial:
        listed = list(addresses)
        return Trial(
            (value, facts),
            partial(_claim, value, facts),
            lambda claim: any(each % (1 << max(claim, 0)) for each in listed),
        )

    for text, before, address in _pointers():
        value = instruction(f"%v = {text}", before=before)
        for p, q in product(range(7), (0, 3, 6)):
            runs = product((1, 2, 3), (1, 2, 3), (0, 1, 2, -1))
            addresses = (address(i << p, j << q, a) for i, j, a in runs)
            yield trial(value, {"p": p, "q": q}, addresses)
    for argument, address in zip(value.function.arguments[4:6], (1, 8), strict=True):
        yield trial(argument, {}, [address])
    yield trial(instruction("%v = add i64 %a, 1"), {}, [1])


def _pointers() -> Iterator[tuple[str, str, Callable[[int, int, int], int]]]:
    """An instruction, the one before it, and its address from those of `%p`, `%q` and `%a`."""
    for n in (0, 1, 2, 3, 4, 6, 8, 12, 16, 64, -1, -2, -4, -16):
        yield f"inttoptr i64 {n} to ptr", "", lambda p, q, a, n=n: n
        yield "inttoptr i64 %i to ptr", f"%i = and i64 %a, {n}", lambda p, q, a, n=n: a & n
        yield "inttoptr i64 %i to ptr", f"%i = or i64 %a, {n}", lambda p, q, a, n=n: a | n
        yield f"call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 {n})", "", lambda p, q, a, n=n: p & n
        for size in (1, 3, 4):
            gep = f"getelementptr [{size} x i8], ptr %p, i64"
            yield f"{gep} {n}", "", lambda p, q, a, k=n * size: p + k
            yield f"{gep} %a, i64 {n}", "", lambda p, q, a, n=n, s=size: p + a * s + n
            yield f"{gep} %i", f"%i = mul i64 %a, {n}", lambda p, q, a, k=n * size: p + a * k
            if 0 <= n < 64:
                yield f"{gep} %i", f"%i = shl i64 %a, {n}", lambda p, q, a, k=size << n: p + a * k
    for n in (1, 2, 8, 64):
        yield f"alloca i8, align {n}", "", lambda p, q, a, n=n: n
    yield "alloca i8", "", lambda p, q, a: 1
    for base, n in (("null", 0), ("@local", 8), ("@bare", 1), ("inttoptr (i64 1 to ptr)", 1)):
        yield f"getelementptr i8, ptr {base}, i64 0", "", lambda p, q, a, n=n: n
    yield "getelementptr <vscale x 1 x i8>, ptr %p, i64 1", "", lambda p, q, a: p + 1
    yield "select i1 %c, ptr %p, ptr %q", "", lambda p, q, a: p if a else q
    yield "phi ptr [ %p, %entry ], [ %q, %other ]", "", lambda p, q, a: p if a else q
    yield "load ptr, ptr %p", "", lambda p, q, a: 1
