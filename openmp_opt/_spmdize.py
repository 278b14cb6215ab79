"""Turning generic kernels into SPMD ones."""

from __future__ import annotations

from collections import Counter
from functools import cache, partial
from typing import NamedTuple

from attributor.engine import Query
from attributor.graphs import closure
from attributor.ir import (
    BinaryOp,
    Call,
    ConstantInt,
    Function,
    ICmp,
    Instruction,
    Select,
    Value,
)
from openmp_opt._domains import reaching_kernels
from openmp_opt._guards import Slots, add_guards
from openmp_opt._kernels import Kernel, turn_spmd
from openmp_opt._round import Round, withdraw_for_runtime_calls
from openmp_opt._runtime import I32, SPMD_HELPERS, THREAD_ID, role_of
from openmp_opt._shared_memory import SharedMemory
from openmp_opt._spaces import SHARED, Context, callee_contexts, space_of
from openmp_opt._spmd import (
    NO_GUARD,
    NO_SHARED_ACCESS,
    on_all_threads,
    runs_alone,
    spmd,
    start_of,
    verdicts,
)
from openmp_opt._verdicts import Verdict, copies_shared_memory

_EXCLUSIVE = ("noalias", "writable", "initializes", "dead_on_return", "dead_on_unwind")


class Version(NamedTuple):
    """What one function needs in one context."""

    verdicts: dict[Instruction, Verdict]
    calls: dict[Call, list[Context]]
    shared_arguments: list[int]


def _versions(q: Query, starts: list[Context]) -> dict[Context, Version]:
    """One for each context that the sequential code runs."""
    versions: dict[Context, Version] = {}
    pending = list(starts)
    for context in pending:
        if context not in versions:
            versions[context] = _version(q, context)
            pending += [each for callees in versions[context].calls.values() for each in callees]
    return versions


def _needing_guards(q: Query, versions: dict[Context, Version]) -> dict[Context, Version]:
    return {c: each for c, each in versions.items() if not q.get(on_all_threads, c) & NO_GUARD}


def versions_needed(q: Query, starts: list[Context]) -> dict[Context, Version]:
    return _needing_guards(q, _versions(q, starts))


def _version(q: Query, context: Context) -> Version:
    version = Version({}, {}, _shared_arguments(q, context))
    for instruction, verdict in verdicts(q, context):
        if verdict is Verdict.CALLS and isinstance(instruction, Call):
            callees = version.calls[instruction] = callee_contexts(q, instruction, context) or []
            is_quiet = all(q.get(on_all_threads, each) & NO_SHARED_ACCESS for each in callees)
            is_quiet = is_quiet and not copies_shared_memory(instruction)
            verdict = Verdict.FREE if is_quiet else Verdict.READS
        version.verdicts[instruction] = verdict
    return version


def _shared_arguments(q: Query, context: Context) -> list[int]:
    """Those that are used, and may point to what the team shares."""
    used = (each for each in context.function.arguments if each.uses)
    return [each.index for each in used if space_of(q, each, context) & SHARED]


def _has_room_for_slots(q: Query, memory: SharedMemory, start: Context) -> bool:
    versions = versions_needed(q, [start])
    verdicts = (each for version in versions.values() for each in version.verdicts.items())
    guarded = dict.fromkeys(each for each, verdict in verdicts if verdict.needs_guard)
    size = Slots.most_bytes(q.program.data_layout, guarded)
    return not size or memory.take(dict.fromkeys(each.function for each in versions), size)


def spmdize(round: Round) -> None:
    q = round.q
    alone: list[Kernel] = []
    together: list[Kernel] = []
    memory = cache(round.shared_memory)
    for kernel in round.kernels:
        if not kernel.is_open or not q.get(spmd, kernel.function):
            continue
        start = start_of(kernel)
        is_alone = q.get(runs_alone, start.function)
        needs_guards = not is_alone and not q.get(on_all_threads, start) & NO_GUARD
        if name := round.missing([THREAD_ID] if is_alone else SPMD_HELPERS * needs_guards):
            message = f"the kernel stays generic, since the linked runtime lacks {name}"
            round.remark("analysis", 121, kernel.function, message)
            continue
        if needs_guards and not _has_room_for_slots(q, memory(), start):
            message = "the kernel stays generic, since its guards would overflow shared memory"
            round.remark("analysis", 121, kernel.function, message)
            continue
        (alone if is_alone else together).append(kernel)
        round.turning_spmd.add(kernel.function)
        round.remark("passed", 120, kernel.function, "turned the generic kernel into an SPMD one")
    starts = [start_of(kernel) for kernel in together]
    versions = _versions(q, starts)
    needed = _needing_guards(q, versions)
    in_place = _safe_in_place(q, starts, versions) if needed.keys() - starts else set(starts)
    if alone or together:
        round.later(partial(_rewrite, round, alone, together, needed, in_place))
    for kernel in together:  # with `-g` it calls the function that has its code
        if start_of(kernel) in needed and start_of(kernel).function is not kernel.function:
            shared = _shared_arguments(q, Context(kernel.function))
            round.later(partial(_withdraw_exclusive_access, kernel.function, shared))


def _safe_in_place(
    q: Query, starts: list[Context], versions: dict[Context, Version]
) -> set[Context]:
    """The contexts whose function nothing else runs. The others get a copy of it."""
    callees: dict[Function, list[Function]] = {}
    made_by_all: set[Value] = set()
    for context, version in versions.items():
        for call, called in version.calls.items():
            made_by_all.add(call)
            callees.setdefault(context.function, []).extend(each.function for each in called)

    def has_other_callers(function: Function) -> bool:
        if q.get(reaching_kernels, function) is None:
            return True
        return any(use.user not in made_by_all for use in function.uses)

    contexts = versions.keys() - starts
    counts = Counter(context.function for context in contexts)
    run_by_others = set(closure(filter(has_other_callers, counts), lambda f: callees.get(f, ())))
    alone = (each for each in contexts if counts[each.function] == 1)
    return {*starts, *(each for each in alone if each.function not in run_by_others)}


def _rewrite(
    round: Round,
    alone: list[Kernel],
    together: list[Kernel],
    versions: dict[Context, Version],
    in_place: set[Context],
) -> None:
    homes = {each: each.function if each in in_place else _copy(each.function) for each in versions}
    twins = {
        context: dict(zip(context.function.instructions(), home.instructions(), strict=True))
        for context, home in homes.items()
    }
    inits = {start_of(kernel): kernel.init for kernel in together}
    slots = Slots(round.module)
    for context, version in versions.items():
        home, twin = homes[context], twins[context]
        for call, callees in version.calls.items():
            if guarded := {each.function: homes[each] for each in callees if each in homes}:
                _redirect(twin[call], guarded)
        mapped = {twin[old]: verdict for old, verdict in version.verdicts.items()}
        add_guards(home, mapped, slots, inits.get(context))
    for context, version in versions.items():  # now that each call has its last callee
        _withdraw_exclusive_access(homes[context], version.shared_arguments)
    for kernel in alone:
        _dismiss_other_threads(kernel)
    for kernel in (*alone, *together):
        turn_spmd(kernel)
    starters = [start_of(kernel).function for kernel in alone]
    withdraw_for_runtime_calls(round.module, [*homes.values(), *starters])


def _withdraw_exclusive_access(function: Function, shared_arguments: list[int]) -> None:
    """Take back the promises that no one else uses some memory: thread 0 writes for the others.

    With them, LLVM would move a load up across the barrier that waits for the write.
    """
    sites = [u.user for u in function.uses if isinstance(u.user, Call) and u.user.is_callee(u)]
    inner = [each for each in function.instructions() if isinstance(each, Call)]
    for index in shared_arguments:
        argument = function.arguments[index]
        argument.attributes = argument.attributes.without(*_EXCLUSIVE)
    for call in sites:
        for index in shared_arguments:
            if index < len(call.arguments):
                kept = call.argument_attributes[index].without(*_EXCLUSIVE)
                call.set_argument_attributes(index, kept)
    holders: list[Function | Call] = [function, *sites]
    for holder in holders:  # every thread gets the same block from an allocator
        holder.result_attributes = holder.result_attributes.without("noalias")
        holder.attributes = holder.attributes.without("allockind")
    for call in inner:
        for kind in ("noalias", "alias.scope"):
            if kind in call.metadata:
                call.set_metadata(kind, None)


def _copy(function: Function) -> Function:
    copy = function.clone(f"{function.name}.spmd")
    copy.linkage = "internal"
    return copy


def _redirect(call: Instruction, homes: dict[Function, Function]) -> None:
    index = 1 if role_of(call) else -1
    old = call.operands[index]
    new: Value = old
    for original, home in homes.items():
        if original is home:
            continue
        if old is original:
            new = home
        else:
            is_original = call.block.insert(ICmp("eq", old, original), call)
            new = call.block.insert(Select(is_original, home, new), call)
    if new is not old:
        call.set_operand(index, new)
        if "callees" in call.metadata:
            call.set_metadata("callees", None)


def _dismiss_other_threads(kernel: Kernel) -> None:
    assert kernel.split is not None
    branch = kernel.split.branch
    block, stays_if_true = branch.block, branch.successors[0] is kernel.split.user
    thread = block.insert(THREAD_ID.call(block.function.module, name="thread"), branch)
    test = ICmp("eq" if stays_if_true else "ne", thread, ConstantInt(I32, 0), name="is.main")
    block.insert(test, branch)
    both = BinaryOp("and" if stays_if_true else "or", branch.operands[0], test)
    branch.set_operand(0, block.insert(both, branch))
