"""Random modules of OpenMP kernels, whose results do not depend on the size of the team."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from random import Random

from attributor.errors import AttributorError
from openmp_opt.testing.abi import Shape
from openmp_opt.testing.compound_statements import phase, region, statements
from openmp_opt.testing.scope import LARGEST, Body, Cells, Does, Helper, Scope, Unit
from openmp_opt.testing.statements import (
    call_helper,
    digest,
    globalized_variable,
    load,
    operands_for,
    private_variable,
    update,
)

# How often a module has each. Those that keep a kernel generic are rare.
_SHARES = {
    "amdgcn": 0.4,
    "assumed_calls": 0.35,
    "atomics": 0.5,
    "attributes": 0.6,
    "barriers": 0.4,
    "bit_fields": 0.3,
    "fortran_assignments": 0.2,
    "freeze": 0.2,
    "function_pointers": 0.35,
    "if_clauses": 0.12,
    "large_variables": 0.1,
    "linked": 0.2,
    "llvm16": 0.12,
    "llvm22": 0.45,
    "malloc": 0.15,
    "memory_intrinsics": 0.5,
    "mode_reads": 0.25,
    "nested_regions": 0.2,
    "num_threads": 0.2,
    "omp_alloc": 0.15,
    "partly_linked": 0.1,
    "pointers_in_memory": 0.35,
    "private_variables": 0.6,
    "recursion": 0.3,
    "runtime_queries": 0.4,
    "schedules": 0.25,
    "selected_pointers": 0.3,
    "shared_variables": 0.6,
    "spmd_kernels": 0.3,
    "stub": 0.5,
    "tasks": 0.1,
    "thread_counts": 0.2,
    "thread_ids": 0.15,
    "unknown_calls": 0.15,
    "volatile": 0.15,
    "weak_helpers": 0.3,
}
FEATURES = frozenset(_SHARES)
"""The names of all that a generated module may contain."""
PARTS = 250  # those with higher numbers, if any, survive reduction

_GENERIC, _SPMD = 1, 2
_GLOBALS = ("visible", "hidden")
_RECURSION = 3  # levels at most


def generate(seed: int, features: Iterable[str] = FEATURES, dropped: Container[int] = ()) -> str:
    """The IR for a seed, with a random part of the allowed features.

    Statements are numbered, and those in `dropped` are left out. If one of them made a pointer
    that is still used, the result is not valid IR.
    """
    allowed, random = frozenset(features), Random(seed)
    if unknown := allowed - FEATURES:
        known = ", ".join(_SHARES)
        raise AttributorError(f"there is no feature named '{min(unknown)}'; they are {known}")
    chosen = {name for name, share in _SHARES.items() if random.random() < share} & allowed
    shape = Shape(
        "amdgcn" in chosen,
        16 if "llvm16" in chosen else 22 if "llvm22" in chosen else 19,
        next((each for each in ("linked", "partly_linked", "stub") if each in chosen), "declared"),
    )
    unit = Unit(random, shape, chosen, dropped)
    _add_variables(unit)
    names = [f"kernel{number}" for number in range(random.choice((1, 1, 2)))]
    kept = [name for name in names if unit.keeps_next_part()]
    for _ in range(random.randint(1, 3)):
        _add_helper(unit)
    for name in names:
        _add_kernel(unit, name, _SPMD if unit.chance(0.5, "spmd_kernels") else _GENERIC)
    return shape.module(unit.symbols, kept)


def _add_variables(unit: Unit) -> None:
    def cells() -> str:
        numbers = ", ".join(f"i32 {unit.random.randrange(10)}" for _ in range(LARGEST))
        return f"[{LARGEST} x i32] [{numbers}], align 4"

    for name, linkage, rest in (
        ("table", "internal", f"constant {cells()}"),
        ("visible", "", f"global {cells()}"),
        ("hidden", "internal", f"global {cells()}"),
        ("counter", "", "global i32 0, align 4"),
        ("pointer", "internal", "global ptr null, align 8"),
        ("callback", "internal", "global ptr null, align 8"),
    ):
        unit.symbols[name] = unit.shape.variable(name, linkage, rest)
    unit.globals = [
        Cells(unit.shape.address(name), LARGEST, frozenset([f"@{name}"])) for name in _GLOBALS
    ]


def _maybe(scope: Scope, write: Callable[[Scope], None], probability: float) -> None:
    if scope.unit.chance(probability):
        with scope.part():
            write(scope)


def _start_with_variables(scope: Scope) -> None:
    _maybe(scope, private_variable, 0.3 * ("private_variables" in scope.unit.features))
    _maybe(scope, globalized_variable, 0.5 * ("shared_variables" in scope.unit.features))


def _add_helper(unit: Unit) -> None:
    random = unit.random
    count, may_fork = random.choice((1, 2, LARGEST)), unit.chance(0.45)
    helper = Helper(unit.fresh("helper"), count, may_fork and unit.chance(0.8), unit.chance(0.4))
    memory = unit.globals[:] if helper.is_sequential else []
    aliases = frozenset(root for each in memory for root in each.roots)
    for name in ("%read", "%own"):
        memory.append(Cells(name, count, aliases | {name}, name == "%own", not helper.lends))
    scope = Scope(unit, Body(), ["%n"], memory, helper.is_sequential, may_fork, depth=1)
    _start_with_variables(scope)
    statements(scope, 0, 3)
    _maybe(scope, region, 0.6 * may_fork)
    if unit.chance(0.7, "recursion") and scope.body.cost < 20:
        with scope.part():
            _recurse(scope, helper)
        statements(scope, 0, 1)
        scope.body.cost *= _RECURSION
    result = digest(scope)
    scope.close()
    scope.do(f"ret i32 {result}")
    helper = helper._replace(does=scope.body.does, cost=scope.body.cost)
    unit.symbols[helper.name] = scope.body.text(_header(unit, helper))
    unit.helpers.append(helper)


def _recurse(scope: Scope, helper: Helper) -> None:
    left = scope.let(f"urem i32 %n, {_RECURSION}")
    with scope.only_if(scope.let(f"icmp ne i32 {left}, 0")) as inner:
        operands = f"{operands_for(inner, [helper])}, i32 {inner.let(f'sub i32 {left}, 1')}"
        inner.do(f"call i32 @{helper.name}({operands})", Does.RECURSE)


def _header(unit: Unit, helper: Helper) -> str:
    """With some of the attributes and assumptions that are true of it."""

    def some(probability: float, feature: str, true_unless: dict[str, Does]) -> list[str]:
        true = [text for text, flaw in true_unless.items() if not helper.does & flaw]
        return [
            text for text in true if unit.chance(probability, feature) and unit.keeps_next_part()
        ]

    linkage = unit.random.choice(("internal", "internal", "hidden", "linkonce_odr"))
    if unit.chance(0.5, "weak_helpers"):
        linkage = "weak"
    linkage = linkage if unit.keeps_next_part() else "internal"
    effects = {
        "memory(argmem: read)": Does.WRITE | Does.GLOBAL,
        "memory(argmem: readwrite)": Does.GLOBAL,
    }
    facts = {
        "nosync": Does.SYNC,
        "nofree": Does.ALLOCATE | Does.REGION,
        "norecurse": Does.RECURSE | Does.REGION,
        "willreturn": Does.NOTHING,
    }
    attributes = ["convergent"] * bool(helper.does & Does.REGION) + ["nounwind"]
    attributes += some(0.7, "attributes", facts) + some(0.7, "attributes", effects)[:1]
    promises = {
        "omp_no_openmp": Does.RUNTIME,
        "omp_no_parallelism": Does.REGION,
        "ompx_spmd_amenable": Does.WRITE | Does.NEED_ONE_THREAD,
    }
    feature = "weak_helpers" if linkage == "weak" else "assumed_calls"
    if assumed := some(0.5, feature, promises):
        attributes.append(f'"llvm.assume"="{",".join(assumed)}"')
    on_own = {"nocapture": Does.KEEP} | ({} if helper.is_sequential else {"noalias": Does.KEEP})
    own = " ".join(["ptr", *some(0.5, "attributes", on_own), "%own"])
    on_read = {"nocapture": Does.KEEP, "readonly": Does.NOTHING}
    read = " ".join(["ptr", *some(0.5, "attributes", on_read), "%read"])
    return f"define {linkage} i32 @{helper.name}({own}, {read}, i32 %n) {' '.join(attributes)}"


def _add_kernel(unit: Unit, name: str, mode: int) -> None:
    out, given = (Cells(each, LARGEST, frozenset([each])) for each in ("%out", "%in"))
    scope = Scope(unit, Body(), ["%n"], [*unit.globals, given, out], mode == _GENERIC, True, name)
    start, end = unit.shape.start_and_end(name, mode)
    scope.do(f"%thread = {start}")
    scope.do("%is.user = icmp eq i32 %thread, -1")
    scope.do("br i1 %is.user, label %user, label %exit")
    scope.begin("user")
    if mode == _GENERIC:
        _start_with_variables(scope)
        for write in (call_helper, region):
            statements(scope, 0, 2)
            _maybe(scope, write, 0.65)
        statements(scope, 0, 2)
        with scope.part():
            update(scope, out, digest(scope))
    else:
        _spmd_code(scope)
    scope.close()
    scope.do(end)
    scope.do("br label %exit")
    scope.begin("exit")
    scope.do("ret void")
    unit.symbols[unit.shape.mode_name(name)] = unit.shape.mode_variable(name, mode)
    unit.symbols[name] = scope.body.text(unit.shape.kernel_header(name))


def _spmd_code(team: Scope) -> None:
    """Phases between aligned barriers. One region at most: a nested one would spoil the next."""
    unit = team.unit
    team.may_fork = False
    _phases(team, 1, 3)
    if unit.chance(0.4):
        with team.part(), team.counting("0", "2", "1", 2) as inner:
            _phases(inner, 1, 2)
    _maybe(team, region, 0.5)
    _phases(team, 0, 1)
    if unit.chance(0.5):
        with team.part():
            phase(team, is_region=False)


def _phases(team: Scope, least: int, most: int) -> None:
    unit = team.unit
    for _ in range(unit.random.randint(least, most)):
        with team.part():
            if unit.chance(0.5):
                phase(team, is_region=False)
            elif unit.chance(0.5):
                load(team)
            team.do(_aligned_barrier(unit))


def _aligned_barrier(unit: Unit) -> str:
    hardware = unit.shape.hardware_barrier
    for name, attribute in (("aligned", ' "llvm.assume"="ompx_aligned_barrier"'), ("wait", "")):
        header = f"define internal void @{name}() convergent nounwind{attribute}"
        unit.symbols[name] = Body(lines=[hardware, "ret void"]).text(header)
    calls = ("@aligned()", "@wait()", "@__kmpc_barrier_simple_spmd(ptr null, i32 0)")
    return unit.random.choice([hardware, *(f"call void {each}" for each in calls)])
