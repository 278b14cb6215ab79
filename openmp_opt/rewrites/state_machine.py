"""Giving a generic kernel a worker loop that calls its regions directly."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from attributor import ir
from openmp_opt.attributes.parallel_regions import Regions, parallel_regions
from openmp_opt.attributes.reaching_kernels import Place, domain_of
from openmp_opt.rewrites.plan import Plan, withdraw_for_runtime_calls
from openmp_opt.runtime import helpers as runtime
from openmp_opt.runtime.functions import INIT, PTR, WRAPPER, WRAPPER_TYPE, Role, role_of
from openmp_opt.runtime.kernels import (
    GenericKernel,
    drop_generic_loop,
    generic_kernels,
    ident_of,
    kernel_of,
)


class _Loop(NamedTuple):
    """The wrappers that a loop calls by name, and whether it may have to call others."""

    wrappers: list[ir.Function]
    falls_back: bool


def build_state_machines(plan: Plan) -> None:
    # Before the runtime is linked, more code may yet come into view and allow SPMD mode.
    if (init := plan.module.symbol(INIT)) is None or init.is_declaration:
        return
    loops: dict[GenericKernel, _Loop] = {}
    callers: dict[ir.Function, set[ir.Function]] = {}
    for kernel in generic_kernels(plan.q):
        if kernel.configuration.uses_generic_loop and (loop := _planned(plan, kernel.function)):
            loops[kernel] = loop
            for wrapper in loop.wrappers:
                callers.setdefault(wrapper, set()).add(kernel.function)
    named = [each for each, kernels in callers.items() if _can_have_id(plan, each, kernels)]
    plan.edits.later(partial(_rewrite, plan.module, loops, named))


def _planned(plan: Plan, kernel: ir.Function) -> _Loop | None:
    """The loop that a kernel gets in place of the runtime's, if any."""
    if (regions := plan.q.get(parallel_regions, kernel)) is None:
        return None
    if regions == Regions():
        plan.remark(130, kernel, "removed the worker loop, which no region needs")
        return _Loop([], falls_back=False)
    operands = dict.fromkeys(call.operands[WRAPPER] for call in regions.known)
    if any(isinstance(each, ir.ConstantNull) for each in operands):
        plan.remark(132, kernel, "kept the generic worker loop: a region has no wrapper")
        return None
    if name := plan.missing(runtime.LOOP_HELPERS):
        plan.remark(
            132, kernel, f"kept the generic worker loop, since the linked runtime lacks {name}"
        )
        return None
    plan.provide(runtime.LOOP_HELPERS)
    functions = (each for each in operands if isinstance(each, ir.Function))
    wrappers = [f for f in functions if f.function_type is WRAPPER_TYPE and f.type is PTR]
    if not regions.unknown and len(wrappers) == len(operands):
        plan.remark(131, kernel, "made a worker loop that calls each region directly")
        return _Loop(wrappers, falls_back=False)
    plan.remark(132, kernel, "made a worker loop with an indirect call to fall back on")
    for call in regions.unknown:
        advice = "if it opens none, declare it under `#pragma omp assumes no_parallelism`"
        plan.remark(133, call, f"the call may open a region; {advice}")
    return _Loop(wrappers, falls_back=True)


def _can_have_id(plan: Plan, wrapper: ir.Function, calling: set[ir.Function]) -> bool:
    """Whether a wrapper reaches no loops but those of the `calling` kernels.

    An ID is not code, so a loop that does not compare with it must never get it.
    """

    def is_safe(function: ir.Function, place: Place) -> bool:
        kernel = kernel_of(plan.q, function)
        return function in calling or place is Place.REGION or bool(kernel and kernel.is_spmd)

    for use in wrapper.uses:
        is_handed_over = role_of(use.user) is Role.PARALLEL and use.index == WRAPPER
        if not wrapper.is_local or not isinstance(use.user, ir.Call) or not is_handed_over:
            plan.remark(101, wrapper, "the region keeps its address, which has other uses")
            return False
        domain = domain_of(plan.q, use.user)
        if domain is None or not all(is_safe(*each) for each in domain):
            reason = "another worker loop may have to call it"
            plan.remark(102, wrapper, f"the region keeps its address, since {reason}")
            return False
    return True


def _rewrite(
    module: ir.Module, loops: dict[GenericKernel, _Loop], named: list[ir.Function]
) -> None:
    ids: dict[ir.Function, ir.Constant] = {}
    for wrapper in named:
        byte, name = ir.IntType(8), f"{wrapper.name}.ID"
        made = module.add_variable(name, byte, ir.Undef(byte), linkage="private", is_constant=True)
        ids[wrapper] = made if made.type is PTR else ir.ConstantExpr("addrspacecast", PTR, [made])
        for use in wrapper.uses:
            assert isinstance(use.user, ir.Call)
            use.user.set_operand(use.index, ids[wrapper])
    built = {kernel: loop for kernel, loop in loops.items() if loop.wrappers or loop.falls_back}
    for kernel, loop in built.items():
        _add_loop(kernel, loop, ids)
    for kernel in loops:
        drop_generic_loop(kernel)
    withdraw_for_runtime_calls(module, [kernel.init.function for kernel in built])


def _add_loop(kernel: GenericKernel, loop: _Loop, ids: dict[ir.Function, ir.Constant]) -> None:
    thread, branch, exit = kernel.init, kernel.branch, kernel.exit
    function, module, ident = thread.function, thread.function.module, ident_of(kernel)
    last = branch.block

    def block(name: str) -> ir.Block:
        nonlocal last
        last = function.add_block(f"worker.{name}", after=last)
        return last

    check, wait, awake, dispatch = map(block, ("check", "wait", "awake", "dispatch"))
    space = module.data_layout.alloca_address_space
    slot = ir.Alloca(PTR, align=8, address_space=space, name="work")
    function.entry.insert(slot, function.entry.instructions[0])
    branch.set_operand(1 + branch.successors.index(exit), check)

    # The main thread's warp mates are no workers: one of them at a barrier would count for it.
    threads, warp = (check.insert(h.call(module)) for h in (runtime.BLOCK_SIZE, runtime.WARP_SIZE))
    workers = check.insert(ir.BinaryOp("sub", threads, warp, name="workers"))
    flat: ir.Value = slot if slot.type is PTR else check.insert(ir.Cast("addrspacecast", slot, PTR))
    check.insert(ir.Branch(check.insert(ir.ICmp("slt", thread, workers)), wait, exit))

    wait.insert(ir.Store(ir.ConstantNull(PTR), slot, align=8))
    wait.insert(runtime.WORKER_BARRIER.call(module, ident, thread))
    is_active = wait.insert(runtime.NEXT_REGION.call(module, flat, name="is.active"))
    work = wait.insert(ir.Load(PTR, slot, align=8, name="region"))
    wait.insert(ir.Branch(wait.insert(ir.ICmp("eq", work, ir.ConstantNull(PTR))), exit, awake))

    operands, calls, rest = (ir.ConstantInt(ir.IntType(16), 0), thread), [], dispatch
    for wrapper in loop.wrappers:
        here = rest
        if loop.falls_back or wrapper is not loop.wrappers[-1]:
            is_chosen = rest.insert(ir.ICmp("eq", work, ids.get(wrapper, wrapper)))
            here, rest = block("call"), block("next")
            is_chosen.block.insert(ir.Branch(is_chosen, here, rest))
        extended = [ir.AttributeSet({"zeroext"} & set(a.attributes)) for a in wrapper.arguments]
        calls.append(here.insert(ir.Call(wrapper, operands, argument_attributes=extended)))
    if loop.falls_back:
        calls.append(rest.insert(ir.Call(work, operands, function_type=WRAPPER_TYPE)))
        calls[-1].attributes = ir.AttributeSet("convergent")

    finish, done = block("finish"), block("done")
    awake.insert(ir.Branch(is_active, dispatch, done))
    for call in calls:
        call.block.insert(ir.Branch(finish))
    finish.insert(runtime.END_REGION.call(module))
    finish.insert(ir.Branch(done))
    done.insert(runtime.WORKER_BARRIER.call(module, ident, thread))
    done.insert(ir.Branch(wait))
