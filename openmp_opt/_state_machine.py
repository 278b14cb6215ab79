"""Giving a generic kernel a worker loop that calls its regions directly."""

from __future__ import annotations

from functools import partial

from attributor.ir import (
    Alloca,
    BinaryOp,
    Block,
    Branch,
    Call,
    Cast,
    Constant,
    ConstantExpr,
    ConstantInt,
    ConstantNull,
    Function,
    ICmp,
    IntType,
    Load,
    Module,
    Store,
    Undef,
    Value,
)
from openmp_opt._domains import Place, domain_of
from openmp_opt._kernels import SPMD, Kernel, drop_generic_loop, ident_of
from openmp_opt._regions import Regions, in_file_order, parallel_regions
from openmp_opt._round import Round, withdraw_for_runtime_calls
from openmp_opt._runtime import (
    BLOCK_SIZE,
    END_REGION,
    MACHINE_HELPERS,
    NEXT_REGION,
    PTR,
    WARP_SIZE,
    WORKER_BARRIER,
    WRAPPER,
    WRAPPER_TYPE,
    Role,
    role_of,
)

_Machines = dict[Kernel, tuple[list[Function], bool]]  # the wrappers, and whether others may come


def build_state_machines(round: Round) -> None:
    # Before the runtime is linked, more code may yet come into view and allow SPMD mode.
    if not round.settings.has_runtime_body:
        return
    machines: _Machines = {}
    for kernel in round.kernels:
        if kernel.is_open and kernel.uses_generic_loop:
            regions = round.q.get(parallel_regions, kernel.function)
            if regions is not None and (machine := _planned(round, kernel, regions)):
                machines[kernel] = machine
    listing: dict[Function, set[Function]] = {}
    for kernel, (wrappers, _) in machines.items():
        for wrapper in wrappers:
            listing.setdefault(wrapper, set()).add(kernel.function)
    without_loop = {kernel.function for kernel in round.kernels if (kernel.mode or 0) & SPMD}
    named = [each for each in listing if _can_have_id(round, each, listing[each], without_loop)]
    round.later(partial(_rewrite, round.module, machines, named))


def _planned(round: Round, kernel: Kernel, regions: Regions) -> tuple[list[Function], bool] | None:
    function = kernel.function
    if regions == Regions():
        round.remark("passed", 130, function, "removed the worker loop, which no region needs")
        return [], False
    operands = dict.fromkeys(
        call.operands[WRAPPER] for call in in_file_order(round.q, regions.known)
    )
    if any(isinstance(each, ConstantNull) for each in operands):
        round.remark(
            "analysis", 132, function, "kept the generic worker loop: a region has no wrapper"
        )
        return None
    if name := round.missing(MACHINE_HELPERS):
        message = f"kept the generic worker loop, since the linked runtime lacks {name}"
        round.remark("analysis", 132, function, message)
        return None
    wrappers = [
        each
        for each in operands
        if isinstance(each, Function) and each.function_type is WRAPPER_TYPE and each.type is PTR
    ]
    falls_back = bool(regions.unknown) or len(wrappers) < len(operands)
    if not falls_back:
        round.remark("passed", 131, function, "made a worker loop that calls each region directly")
        return wrappers, False
    round.remark(
        "analysis", 132, function, "made a worker loop with an indirect call to fall back on"
    )
    for call in in_file_order(round.q, regions.unknown):
        advice = "if it opens none, declare it under `#pragma omp assumes no_parallelism`"
        round.remark("analysis", 133, call, f"the call may open a region; {advice}")
    return wrappers, True


def _can_have_id(
    round: Round, wrapper: Function, listing: set[Function], without_loop: set[Function]
) -> bool:
    """An ID is not code, so it must reach only loops that compare with it, or none at all."""
    for use in wrapper.uses:
        call = use.user
        is_handed_over = role_of(call) is Role.PARALLEL and use.index == WRAPPER
        if not wrapper.is_local or not isinstance(call, Call) or not is_handed_over:
            round.remark(
                "analysis", 101, wrapper, "the region keeps its address, which has other uses"
            )
            return False
        domain = domain_of(round.q, call)
        if domain is None or not all(
            kernel in listing or place is Place.REGION or kernel in without_loop
            for kernel, place in domain
        ):
            message = "the region keeps its address, since another worker loop may have to call it"
            round.remark("analysis", 102, wrapper, message)
            return False
    return True


def _rewrite(module: Module, machines: _Machines, named: list[Function]) -> None:
    ids: dict[Function, Constant] = {}
    for wrapper in named:
        byte = IntType(8)
        name = f"{wrapper.name}.ID"
        made = module.add_variable(name, byte, Undef(byte), linkage="private", is_constant=True)
        ids[wrapper] = made if made.type is PTR else ConstantExpr("addrspacecast", PTR, [made])
        for use in wrapper.uses:
            assert isinstance(use.user, Call)
            use.user.set_operand(use.index, ids[wrapper])
    changed = []
    for kernel, (wrappers, falls_back) in machines.items():
        if wrappers or falls_back:
            changed.append(_add_loop(kernel, {w: ids.get(w, w) for w in wrappers}, falls_back))
        drop_generic_loop(kernel)
    withdraw_for_runtime_calls(module, changed)


def _add_loop(kernel: Kernel, wrappers: dict[Function, Constant], falls_back: bool) -> Function:
    assert kernel.split is not None
    assert kernel.init is not None
    branch, _, exit, _ = kernel.split
    function, thread = branch.function, kernel.init
    module, ident = function.module, ident_of(kernel)
    last = branch.block

    def block(name: str) -> Block:
        nonlocal last
        last = function.add_block(f"worker.{name}", after=last)
        return last

    check, wait, awake, dispatch = map(block, ("check", "wait", "awake", "dispatch"))
    slot = Alloca(PTR, align=8, address_space=module.data_layout.alloca_address_space, name="work")
    function.entry.insert(slot, function.entry.instructions[0])
    branch.set_operand(1 + branch.successors.index(exit), check)

    # The main thread's warp mates are no workers: one of them at a barrier would count for it.
    threads, warp = (check.insert(each.call(module)) for each in (BLOCK_SIZE, WARP_SIZE))
    workers = check.insert(BinaryOp("sub", threads, warp, name="workers"))
    flat: Value = slot if slot.type is PTR else check.insert(Cast("addrspacecast", slot, PTR))
    check.insert(Branch(check.insert(ICmp("slt", thread, workers)), wait, exit))

    wait.insert(Store(ConstantNull(PTR), slot, align=8))
    wait.insert(WORKER_BARRIER.call(module, ident, thread))
    is_active = wait.insert(NEXT_REGION.call(module, flat, name="is.active"))
    work = wait.insert(Load(PTR, slot, align=8, name="region"))
    wait.insert(Branch(wait.insert(ICmp("eq", work, ConstantNull(PTR))), exit, awake))

    operands = (ConstantInt(IntType(16), 0), thread)
    calls = []
    current = dispatch
    for index, (wrapper, identity) in enumerate(wrappers.items(), 1):
        here = current
        if falls_back or index < len(wrappers):
            here, otherwise = block("call"), block("next")
            current.insert(Branch(current.insert(ICmp("eq", work, identity)), here, otherwise))
            current = otherwise
        extended = [
            each.attributes.without(*set(each.attributes) - {"zeroext"})
            for each in wrapper.arguments
        ]
        calls.append(here.insert(Call(wrapper, operands, argument_attributes=extended)))
    if falls_back:
        calls.append(current.insert(Call(work, operands, function_type=WRAPPER_TYPE)))
        calls[-1].attributes = calls[-1].attributes.with_("convergent")

    finish, done = block("finish"), block("done")
    awake.insert(Branch(is_active, dispatch, done))
    for call in calls:
        call.block.insert(Branch(finish))
    finish.insert(END_REGION.call(module))
    finish.insert(Branch(done))
    done.insert(WORKER_BARRIER.call(module, ident, thread))
    done.insert(Branch(wait))
    return function
