"""The statements that contain others: branches, loops, regions, and the phases of a team."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

from openmp_opt.testing import statements as simple
from openmp_opt.testing.scope import Body, Cells, Does, Scope

_DEEPEST = 4
_ROWS = 4
_MAX_CAPTURES = 3
_STATIC, _STATIC_FOR_TEAMS = 34, 92
_DISTURBS = Does.REGION | Does.SET_THREAD_COUNT
_FORKS = Does.REGION | Does.RUNTIME | Does.SYNC | Does.GLOBAL


class _Kind(NamedTuple):
    write: Callable[[Scope], None]
    weight: float
    feature: str | None = None
    fits: Callable[[Scope], object] = lambda scope: True


def statements(scope: Scope, least: int, most: int) -> None:
    unit = scope.unit
    kinds = [
        kind
        for kind in _KINDS
        if (kind.feature is None or kind.feature in unit.features) and kind.fits(scope)
    ]
    weights = [kind.weight for kind in kinds]
    for kind in unit.random.choices(kinds, weights, k=unit.random.randint(least, most)):
        scope.body.cost += scope.repeats
        with scope.part():
            kind.write(scope)


def _branch(scope: Scope) -> None:
    is_conditional = scope.unit.keeps_next_part()
    with scope.part():
        scope.define(f"zext i1 {scope.condition()} to i32")
    test = scope.let(f"icmp ne i32 {scope.values[-1] if is_conditional else 1}, 0")
    before = scope.body.block
    with scope.only_if(test) as inner:
        statements(inner, 1, 3)
        inside = scope.body.block
    scope.define(f"phi i32 [ 0, %{before} ], [ {inner.values[-1]}, %{inside} ]")


def _loop(scope: Scope) -> None:
    if scope.is_sequential and scope.unit.chance(0.3, "schedules"):
        loop = _scheduled(scope, "distribute", _STATIC_FOR_TEAMS, 2)
    else:
        loop = scope.counting("0", "2", "1", 2)
    with loop as inner:
        statements(inner, 1, 3)


def _scheduled(scope: Scope, name: str, kind: int, count: int) -> AbstractContextManager[Scope]:
    is_last, lower, upper, stride = (scope.alloca("i32") for _ in range(4))
    scope.do(f"store i32 0, ptr {lower}")
    scope.do(f"store i32 {count - 1}, ptr {upper}")
    bounds = f"ptr {is_last}, ptr {lower}, ptr {upper}, ptr {stride}"
    call = f"call void @__kmpc_{name}_static_init_4(ptr null, i32 0, i32 {kind}, {bounds}"
    scope.do(f"{call}, i32 1, i32 1)", Does.RUNTIME | Does.GLOBAL)
    first, last = (scope.let(f"load i32, ptr {each}") for each in (lower, upper))
    return scope.counting(first, scope.let(f"add i32 {last}, 1"), "1", count)


# What a whole team runs


def _beside(scope: Scope, own: Cells) -> list[Cells]:
    return [each._replace(is_writable=False) for each in scope.memory if not each.overlaps(own)]


def _share_rows(team: Scope, *, is_region: bool) -> None:
    """Each row of some memory goes to one thread."""
    whole, captured = team.writable(), team.values[-1]
    rows = min(whole.length, _ROWS)
    if is_region and team.unit.chance(0.4, "schedules"):
        loop = _scheduled(team, "for", _STATIC, rows)
    elif is_region:
        start = team.let("call i32 @omp_get_thread_num()")
        loop = team.counting(start, str(rows), team.let("call i32 @omp_get_num_threads()"), rows)
    else:
        start = team.let("call i32 @__kmpc_get_hardware_thread_id_in_block()")
        step = team.let("call i32 @__kmpc_get_hardware_num_threads_in_block()")
        loop = team.counting(start, str(rows), step, rows)
    with loop as scope:
        length = whole.length // rows
        start = scope.offset(whole.name, scope.let(f"mul i32 {scope.values[-1]}, {length}"))
        row = whole._replace(name=start, length=length)
        scope.memory = [*_beside(team, whole), row]
        statements(scope, 0, 3)
        with scope.part():
            mixed = scope.let(f"add i32 {captured}, {simple.digest(scope)}")
            simple.update(scope, row, mixed)


def _one_thread(team: Scope, *, is_region: bool) -> None:
    if is_region:
        test = team.let(f"icmp ne i32 {team.let('call i32 @__kmpc_single(ptr null, i32 0)')}, 0")
    else:
        test = team.let(f"icmp eq i32 {team.let(team.unit.shape.thread_id)}, 0")
    with team.only_if(test) as scope:
        statements(scope, 1, 3)
        with scope.part():
            simple.update(scope)
        if is_region:
            scope.do("call void @__kmpc_end_single(ptr null, i32 0)")


def phase(team: Scope, *, is_region: bool) -> None:
    """What a team does between two barriers."""
    if team.unit.chance(0.2):
        _one_thread(team, is_region=is_region)
    else:
        _share_rows(team, is_region=is_region)


def region(scope: Scope) -> None:
    unit, random = scope.unit, scope.unit.random
    shareable = [each for each in scope.memory if not each.may_be_private]
    if not any(each.is_writable for each in shareable):
        return simple.update(scope)
    chosen = [scope.recent([each for each in shareable if each.is_writable])]
    chosen += [scope.recent(shareable) for _ in range(random.randrange(_MAX_CAPTURES))]
    chosen = list(dict.fromkeys(chosen))
    passed = [each for each in chosen if not each.is_constant]
    name, has_barriers = unit.fresh("region"), scope.is_sequential and unit.chance(0.4, "barriers")
    memory = [
        each._replace(name=f"%p{passed.index(each)}") if each in passed else each for each in chosen
    ]
    team = Scope(unit, Body(), [], memory, False, "nested_regions" in unit.features)
    team.depth = scope.depth + 1
    if scope.is_sequential:
        _disturb_later_regions(team)
    _outline(team, name, len(passed), has_barriers=has_barriers)
    scope.body.cost += scope.repeats * team.body.cost

    number = scope.let(f"zext i32 {simple.digest(scope)} to i64")
    operands = [*(each.name for each in passed), scope.let(f"inttoptr i64 {number} to ptr")]
    array = scope.alloca(f"[{len(operands)} x ptr]")
    for index, operand in enumerate(operands):
        scope.do(f"store ptr {operand}, ptr {scope.offset(array, 2 * index)}")
    condition, size = _clauses(scope)
    is_plain = (condition, size) == ("1", -1) and not team.body.does & _DISTURBS
    wrapper = "null" if scope.kernel and not scope.is_sequential else f"@{name}_wrapper"
    thread = scope.let("call i32 @__kmpc_global_thread_num(ptr null)")
    call = unit.shape.parallel(
        f"ptr null, i32 {thread}, i32 {condition}, i32 {size}, i32 -1, ptr @{name}, ptr {wrapper},"
        f" ptr {array}, i64 {len(operands)}"
    )
    does = _FORKS | (team.body.does & Does.KEEP)
    return scope.do(call, does if is_plain else does | Does.NEED_ONE_THREAD)


def _disturb_later_regions(team: Scope) -> None:
    """Start a region with calls after which the runtime gives the next ones fewer threads."""
    if team.unit.chance(0.5, "thread_counts"):
        with team.part():
            team.do("call void @omp_set_num_threads(i32 2)", Does.SET_THREAD_COUNT)
    if team.unit.chance(0.5, "tasks"):
        with team.part():
            for step in ("begin", "complete"):
                call = f"call void @__kmpc_omp_task_{step}_if0(ptr null, i32 0, ptr null)"
                team.do(call, Does.REGION)


def _clauses(scope: Scope) -> tuple[str, int]:
    """In a kernel that starts as SPMD, all threads would run a region whose `if` is false."""
    unit, condition, size = scope.unit, "1", -1
    if scope.kernel and not scope.is_sequential:
        return condition, size
    if unit.chance(0.5, "if_clauses"):
        with scope.part():
            scope.define(f"zext i1 {scope.condition()} to i32")
        condition = scope.values[-1]
    if unit.chance(0.5, "num_threads"):
        wanted = unit.random.choice((1, 2, 3, 64))
        size = wanted if unit.keeps_next_part() else size
    return condition, size


def _outline(team: Scope, name: str, pointers: int, *, has_barriers: bool) -> None:
    unit = team.unit
    team.define("trunc i64 %number to i32")
    for _ in range(unit.random.randint(1, 2) if has_barriers else 0):
        with team.part():
            phase(team, is_region=True)
            team.do("call void @__kmpc_barrier(ptr null, i32 0)")
    with team.part():
        phase(team, is_region=True)
    team.do("ret void")
    parameters = [*(f"ptr %p{index}" for index in range(pointers)), "i64 %number"]
    header = f"@{name}(ptr noalias %thread, ptr noalias %bound, {', '.join(parameters)})"
    unit.symbols[name] = team.body.text(f"define internal void {header} convergent nounwind")

    wrapper = Scope(unit, Body(), [], [], False, False)
    thread, bound, shared = (wrapper.alloca(type) for type in ("i32", "i32", "ptr"))
    wrapper.do(f"store i32 %thread, ptr {thread}")
    wrapper.do(f"call void @__kmpc_get_shared_variables(ptr {shared})")
    array, operands = wrapper.let(f"load ptr, ptr {shared}"), [f"ptr {thread}", f"ptr {bound}"]
    for index, type in enumerate(each.split()[0] for each in parameters):
        loaded = wrapper.let(f"load {type}, ptr {wrapper.offset(array, 2 * index)}")
        operands.append(f"{type} {loaded}")
    wrapper.do(f"call void @{name}({', '.join(operands)})")
    wrapper.do("ret void")
    header = f"define internal void @{name}_wrapper(i16 zeroext %level, i32 %thread)"
    unit.symbols[f"{name}_wrapper"] = wrapper.body.text(f"{header} convergent nounwind")


def _is_sequential(scope: Scope) -> bool:
    return scope.is_sequential


def _has_room(scope: Scope) -> bool:
    return scope.depth < _DEEPEST and scope.repeats <= _ROWS


def _is_kernel(scope: Scope) -> bool:
    return scope.is_sequential and scope.kernel is not None


_KINDS = (
    _Kind(simple.compute, 0.5),
    _Kind(simple.load, 2),
    _Kind(simple.store, 2),
    _Kind(simple.update, 3),
    _Kind(simple.call_helper, 5),
    _Kind(_branch, 2, fits=_has_room),
    _Kind(_loop, 1.2, fits=_has_room),
    _Kind(region, 2.5, fits=lambda scope: scope.may_fork and _has_room(scope)),
    _Kind(simple.atomic, 2, "atomics"),
    _Kind(simple.count, 1, "atomics"),
    _Kind(simple.volatile, 1, "volatile", _is_sequential),
    _Kind(simple.fill_or_copy, 2, "memory_intrinsics"),
    _Kind(simple.private_variable, 2.5, "private_variables"),
    _Kind(simple.globalized_variable, 2.5, "shared_variables"),
    _Kind(simple.team_variable, 0.5, "shared_variables", _is_kernel),
    _Kind(simple.heap_variable, 1, "malloc"),
    _Kind(simple.allocated_variable, 1, "omp_alloc"),
    _Kind(simple.assign_array, 2, "fortran_assignments"),
    _Kind(simple.either_pointer, 2, "selected_pointers"),
    _Kind(simple.pointer_through_memory, 2, "pointers_in_memory"),
    _Kind(simple.ask_runtime, 2.5, "runtime_queries"),
    _Kind(simple.ask_lane, 1, "thread_ids", _is_sequential),
    _Kind(simple.branch_on_mode, 1.5, "mode_reads", _is_kernel),
    _Kind(simple.branch_on_choice, 1.5, "freeze"),
    _Kind(simple.call_outside, 2, "assumed_calls"),
    _Kind(simple.call_unknown, 1.5, "unknown_calls"),
)
