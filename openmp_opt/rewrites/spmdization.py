"""Turning generic kernels into SPMD ones."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import partial
from typing import NamedTuple

from attributor import ir
from attributor.attributes import CallArgument, Edits, Result
from attributor.engine import Query
from attributor.graphs import closure
from openmp_opt.attributes.execution import Execution, Step
from openmp_opt.attributes.memory_spaces import SHARED, Context, space_of
from openmp_opt.attributes.reaching_kernels import reaching_kernels
from openmp_opt.attributes.spmd import (
    NO_GUARD,
    NO_SHARED_ACCESS,
    on_all_threads,
    runs_alone,
    spmd,
    team_code,
)
from openmp_opt.rewrites.guards import Slots, add_guards, most_slot_bytes
from openmp_opt.rewrites.plan import Plan, withdraw_for_runtime_calls
from openmp_opt.runtime import functions as runtime
from openmp_opt.runtime.functions import I32, WRAPPER, Role, role_of
from openmp_opt.runtime.helpers import GUARD_HELPERS, THREAD_ID
from openmp_opt.runtime.kernels import GenericKernel, generic_kernels, turn_spmd

_EXCLUSIVE = ("noalias", "writable", "initializes", "dead_on_return", "dead_on_unwind")
_Code = dict[Context, list[Step]]


class _Version(NamedTuple):
    """What a function needs in one context. `init` is there if it starts a kernel."""

    steps: list[Step]
    shared_arguments: list[int]
    init: ir.Call | None
    needs_copy: bool


def spmdize(plan: Plan) -> None:
    q = plan.q
    code: _Code = {}
    inits: dict[Context, ir.Call] = {}
    for kernel in (each for each in generic_kernels(q) if q.get(spmd, each.function)):
        start = Context(kernel.init.function)
        is_alone = q.get(runs_alone, start.function)
        own = {} if is_alone else team_code(q, [kernel])
        if obstacle := _obstacle(plan, own):
            plan.remark(121, kernel.function, f"the kernel stays generic, since {obstacle}")
            continue
        code |= own
        inits[start] = kernel.init
        plan.turning_spmd.add(kernel.function)
        plan.remark(120, kernel.function, "turned the generic kernel into an SPMD one")
        plan.edits.later(partial(turn_spmd, kernel))
        if is_alone:
            plan.edits.later(partial(_dismiss_other_threads, kernel))
        elif start.function is not kernel.function and _needs_guards(q, start):  # as with `-g`
            shared = _shared_arguments(q, Context(kernel.function))
            plan.edits.later(partial(_withdraw_exclusive_access, kernel.function, shared))
    run_by_others = _run_by_others(q, code, inits)
    versions = {
        context: _Version(
            [_with_reads_of_callees(q, step) for step in steps],
            _shared_arguments(q, context),
            inits.get(context),
            needs_copy=context in run_by_others,
        )
        for context, steps in code.items()
        if _needs_guards(q, context)
    }
    _keep_meetings_whole(plan, code)
    dismissing = [start.function for start in inits if start not in code]
    plan.edits.later(partial(_rewrite, plan.module, versions, dismissing))


def _keep_meetings_whole(plan: Plan, code: _Code) -> None:
    """Make the runtime functions convergent in which the whole team meets.

    Clang does not declare them so. LLVM would give thread 0 its own copy of a region between two
    guards, and with that its own barriers.
    """
    meetings = (Execution.BARRIER, Execution.COLLECTIVE, Execution.CONDITIONAL)
    for call, execution, callees in (step for steps in code.values() for step in steps):
        if execution in meetings or (callees and role_of(call)):
            plan.edits.withdraw(plan.module.function(call.operands[-1].name), convergent=True)


def _needs_guards(q: Query, context: Context) -> bool:
    return not q.get(on_all_threads, context) & NO_GUARD


def _obstacle(plan: Plan, code: _Code) -> str | None:
    """Why a kernel with this code cannot be rewritten. Otherwise it gets its slots and helpers.

    The code is empty if one thread runs all of it.
    """
    guarded = {s.instruction for steps in code.values() for s in steps if s.execution.needs_guard}
    helpers = GUARD_HELPERS if guarded else () if code else (THREAD_ID,)
    if name := plan.missing(helpers):
        return f"the linked runtime lacks {name}"
    size = most_slot_bytes(plan.q.program.data_layout, guarded)
    users = (each.function for each in code if _needs_guards(plan.q, each))
    if size and not plan.shared_memory.take(users, size):
        return "its guards would overflow shared memory"
    plan.provide(helpers)
    return None


def _with_reads_of_callees(q: Query, step: Step) -> Step:
    """A call must see what thread 0 wrote before, unless its callees touch nothing shared."""
    is_private = all(q.get(on_all_threads, each) & NO_SHARED_ACCESS for each in step.callees)
    return step if is_private else step._replace(execution=Execution.READS)


def _shared_arguments(q: Query, context: Context) -> list[int]:
    """The numbers of those that are used, and may point to what the team shares."""
    used = (each for each in context.function.arguments if each.uses)
    return [each.index for each in used if space_of(q, each, context) & SHARED]


def _run_by_others(q: Query, code: _Code, starts: dict[Context, ir.Call]) -> set[Context]:
    """The contexts whose function also runs in another context, or not on the whole team."""
    callees: dict[ir.Function, list[ir.Function]] = defaultdict(list)
    for context, steps in code.items():
        callees[context.function] += [each.function for step in steps for each in step.callees]
    team_calls = {step.instruction for steps in code.values() for step in steps if step.callees}

    def has_other_callers(function: ir.Function) -> bool:
        is_handed_out = any(use.user not in team_calls for use in function.uses)
        return is_handed_out or q.get(reaching_kernels, function) is None

    contexts = [each for each in code if each not in starts]
    counts = Counter(each.function for each in contexts)
    shared = set(closure(filter(has_other_callers, counts), callees.__getitem__))
    return {each for each in contexts if counts[each.function] > 1 or each.function in shared}


def _rewrite(
    module: ir.Module, versions: dict[Context, _Version], dismissing: list[ir.Function]
) -> None:
    homes = {c: _copy(c.function) if v.needs_copy else c.function for c, v in versions.items()}
    twins = {
        context: dict(zip(context.function.instructions(), home.instructions(), strict=True))
        for context, home in homes.items()
    }
    slots = Slots(module)
    for context, version in versions.items():
        twin = twins[context]
        for call, _, callees in version.steps:
            for callee in (each for each in callees if each in homes and versions[each].needs_copy):
                _redirect(twin[call], callee.function, homes[callee])
            if version.needs_copy and role_of(call) is Role.PARALLEL:  # no worker loop gets it
                twin[call].set_operand(WRAPPER, ir.ConstantNull(call.operands[WRAPPER].type))
        executions = {twin[step.instruction]: step.execution for step in version.steps}
        add_guards(homes[context], executions, slots, version.init)
    for context, version in versions.items():  # now that each call has its last callee
        _withdraw_exclusive_access(homes[context], version.shared_arguments)
    withdraw_for_runtime_calls(module, [*homes.values(), *dismissing])


def _copy(function: ir.Function) -> ir.Function:
    copy = function.clone(f"{function.name}.spmd")
    copy.linkage = "internal"
    return copy


def _redirect(call: ir.Instruction, original: ir.Function, copy: ir.Function) -> None:
    """Make a call run the copy where it would run the original."""
    index = runtime.BODY_OPERAND[role] if (role := role_of(call)) else -1
    new: ir.Value = copy
    if (old := call.operands[index]) is not original:
        is_original = call.block.insert(ir.ICmp("eq", old, original), call)
        new = call.block.insert(ir.Select(is_original, copy, old), call)
    call.set_operand(index, new)
    if "callees" in call.metadata:
        call.set_metadata("callees", None)


def _withdraw_exclusive_access(function: ir.Function, shared_arguments: list[int]) -> None:
    """Take back the promises that no one else uses some memory: thread 0 writes for the others.

    With them, LLVM would move a load up across the barrier that waits for the write.
    """
    edits, sites = Edits(function.module), ir.direct_calls(function.uses)
    for index in shared_arguments:
        edits.remove(function.arguments[index], *_EXCLUSIVE)
        for call in (each for each in sites if index < len(each.arguments)):
            edits.remove(CallArgument(call, index), *_EXCLUSIVE)
    # Every thread gets the same block from an allocator.
    edits.remove(Result(function), "noalias")
    edits.remove(function, "allockind")
    for call in sites:
        edits.remove(call, "noalias", result=True)
        edits.remove(call, "allockind")
    edits.apply()
    for call in (each for each in function.instructions() if isinstance(each, ir.Call)):
        for kind in {"noalias", "alias.scope"}.intersection(call.metadata):
            call.set_metadata(kind, None)


def _dismiss_other_threads(kernel: GenericKernel) -> None:
    branch, block = kernel.branch, kernel.branch.block
    predicate, opcode = ("ne", "or") if branch.successors[0] is kernel.exit else ("eq", "and")
    thread = block.insert(THREAD_ID.call(block.function.module, name="thread"))
    test = block.insert(ir.ICmp(predicate, thread, ir.ConstantInt(I32, 0), name="is.main"))
    branch.set_operand(0, block.insert(ir.BinaryOp(opcode, branch.operands[0], test)))
