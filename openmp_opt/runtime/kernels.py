"""Finding kernels, and reading and writing their configuration in each ABI."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import attrs

from attributor import ir
from attributor.attributes import (
    Program,
    all_instructions,
    dominators,
    intrinsic,
    is_kernel,
    stripped,
    use_list,
)
from attributor.engine import Input, Query
from attributor.graphs import closure
from openmp_opt.runtime.functions import INIT, PTR, Role, role_of

GENERIC, SPMD, GENERIC_TURNED_SPMD = 1, 2, 3
_USES_LOOP, _MAY_NEST, _MODE = range(3)  # the first fields of an environment, of one byte each
_ENTRY_POINTS = ("__kmpc_", "omp_", "ompx_", "llvm_omp_", "__llvm_omp_")
TEAM_STATE = "_ZN4ompx5state9TeamStateE"


class Configuration(NamedTuple):
    """How a kernel starts the runtime.

    `environment` is None in LLVM 16, where the fields are operands, and if kernels share one.
    """

    mode: int | None = None
    uses_generic_loop: bool = False
    may_nest: bool = False
    environment: ir.GlobalVariable | None = None
    mode_variable: ir.GlobalVariable | None = None


@attrs.frozen
class Kernel:
    """A kernel as the IR has it now. `problem` says what was not understood, if anything."""

    function: ir.Function
    init: ir.Call | None
    configuration: Configuration
    problem: str | None

    @property
    def is_spmd(self) -> bool:
        return bool((self.configuration.mode or 0) & SPMD)


@attrs.frozen
class GenericKernel(Kernel):
    """A kernel in generic mode, of a shape that can be rewritten.

    `branch` sends the main thread to the `sequential` blocks, and the workers to `exit`.
    """

    init: ir.Call
    configuration: Configuration
    problem: None
    branch: ir.Branch
    exit: ir.Block
    sequential: frozenset[ir.Block]


class _NotUnderstoodError(Exception):
    """Its message is the kernel's `problem`."""


def is_device_module(module: ir.Module) -> bool:
    """Whether it is OpenMP code for a GPU whose address spaces and runtime the rules know."""
    is_known = not module.triple or module.triple.startswith(("nvptx", "amdgcn"))
    return is_known and all(module.flag(each) is not None for each in ("openmp", "openmp-device"))


def _annotated_kernels(module: ir.Module) -> frozenset[object]:
    notes = (node.operands for node in module.named_metadata.get("nvvm.annotations", ()))
    return frozenset(each[0] for each in notes if each[1:2] == (ir.MDString("kernel"),))


def _is_marked(function: ir.Function, annotated: frozenset[object]) -> bool:
    return function.has('"kernel"') or function in annotated or is_kernel(function)


def kernel_functions(program: Program) -> list[ir.Function]:
    """The OpenMP kernels of a module. Any other module has none."""
    if not is_device_module(program.module):
        return []
    annotated = _annotated_kernels(program.module)
    return [function for function in program.definitions if _is_marked(function, annotated)]


def holders(value: ir.Value) -> list[ir.Value]:
    """The functions, globals and constants that have a value as an operand."""
    users = (use.user for use in value.uses)
    return [each.function if isinstance(each, ir.Instruction) else each for each in users]


class _ModuleFacts(NamedTuple):
    """What a device module says of its kernels outside their own text."""

    annotated: frozenset[object]
    with_inlined_runtime: frozenset[ir.Value]
    controls_convergence: bool


@Input
def _module_facts(q: Query, module: ir.Module) -> _ModuleFacts | None:
    if not is_device_module(module):
        return None
    # LLVM may have split the runtime's state into one variable for each field.
    state: list[ir.Value] = [each for each in module.variables if each.name.startswith(TEAM_STATE)]
    users = closure(
        state, lambda v: [h for h in holders(v) if not h.name.startswith(_ENTRY_POINTS)]
    )
    tokens = (f for f in module.functions if f.name.startswith("llvm.experimental.convergence."))
    return _ModuleFacts(_annotated_kernels(module), frozenset(users), any(f.uses for f in tokens))


@Input
def has_inlined_runtime(q: Query, function: ir.Function) -> bool:
    """Whether a function or a callee uses the runtime's state other than by its entry points.

    Such code may open a region with no call that says so.
    """
    facts = _module_facts(q, function.module)
    return facts is not None and function in facts.with_inlined_runtime


@Input
def calls_in(q: Query, function: ir.Function) -> Sequence[tuple[ir.Call, Role | None]]:
    """The calls of a function, live or not, each with its role."""
    return [(i, role_of(i)) for i in all_instructions(q, function) if isinstance(i, ir.Call)]


@Input
def inits_in(q: Query, function: ir.Function) -> Sequence[ir.Call]:
    return [call for call, role in calls_in(q, function) if role is Role.INIT]


def is_called(q: Query, kernel: ir.Function) -> bool:
    return any(isinstance(use.user, ir.Call) for use in use_list(q, kernel))


@Input
def kernel_of(q: Query, function: ir.Function) -> Kernel | None:
    """None for a function that is no OpenMP kernel."""
    facts = _module_facts(q, function.module)
    if facts is None or function.is_declaration or not _is_marked(function, facts.annotated):
        return None
    init, configuration = None, Configuration()
    try:
        if function in facts.with_inlined_runtime:
            raise _NotUnderstoodError("parts of the runtime have been inlined into it")
        if facts.controls_convergence:  # a new barrier would need a token
            raise _NotUnderstoodError("its module uses convergence control tokens")
        init = _init_of(q, function)
        configuration = _configuration_of(q, function, init)
        if len(init.arguments) == 2 and configuration.environment is None:
            raise _NotUnderstoodError("it shares its environment with another kernel")
        if configuration.mode != GENERIC:
            return Kernel(function, init, configuration, None)
        _require_changeable(q, function, init)
        return GenericKernel(function, init, configuration, None, *_split_after(q, init))
    except _NotUnderstoodError as problem:
        if init is None:
            configuration = _seen_by_the_host(q, function.name)
        return Kernel(function, init, configuration, str(problem))


@Input
def _seen_by_the_host(q: Query, kernel: str) -> Configuration:
    """The mode of a kernel whose start is not a call any more. The host finds it by name."""
    found = q.program.module.symbol(f"{kernel}_kernel_environment")
    fields = _fields(q, found) if isinstance(found, ir.GlobalVariable) else None
    return Configuration(fields[_MODE], bool(fields[_USES_LOOP])) if fields else Configuration()


@Input
def kernels(q: Query, module: ir.Module) -> Sequence[Kernel]:
    """Every kernel. A rule asks for `kernel_of` one, so that an edit of another leaves it alone."""
    return [kernel for each in kernel_functions(q.program) if (kernel := kernel_of(q, each))]


def generic_kernels(q: Query) -> list[GenericKernel]:
    return [each for each in kernels(q, q.program.module) if isinstance(each, GenericKernel)]


@Input
def kernel_started_by(q: Query, function: ir.Function) -> Kernel | None:
    """The kernel whose runtime a function starts: with `-g`, that is a callee of the kernel."""
    kernel = kernel_of(q, function)
    if kernel is None and function.is_local and inits_in(q, function):
        users = [use.user for use in use_list(q, function)]
        if len(users) == 1 and isinstance(users[0], ir.Call):
            kernel = kernel_of(q, users[0].function)
    return kernel if kernel and kernel.init and kernel.init.function is function else None


def _init_of(q: Query, kernel: ir.Function) -> ir.Call:
    callees = [call.callee for call, role in calls_in(q, kernel) if role is None]
    functions = [kernel, *(each for each in callees if isinstance(each, ir.Function))]
    found = [init for each in functions for init in inits_in(q, each)]
    if not found and any(each.name == INIT for each in callees):
        raise _NotUnderstoodError(f"it calls {INIT} with an unknown signature")
    if len(found) != 1:
        raise _NotUnderstoodError(f"it has {len(found)} calls of {INIT}, not one")
    starter = found[0].function
    if starter is not kernel and not (starter.is_local and len(use_list(q, starter)) == 1):
        raise _NotUnderstoodError("the function that starts it has other callers")
    return found[0]


def _configuration_of(q: Query, kernel: ir.Function, init: ir.Call) -> Configuration:
    mode_variable = _mode_variable(q, kernel.name)
    match init.arguments:
        case [_, ir.ConstantInt(value=mode), ir.ConstantInt(value=uses_loop)] if mode_variable:
            return Configuration(mode, bool(uses_loop), mode_variable=mode_variable)
        case [_, _, _]:
            raise _NotUnderstoodError("its mode is not a constant, or has no variable")
    address = stripped(q.program.data_layout, init.operands[0])
    variable = address.base if isinstance(address.base, ir.GlobalVariable) else None
    fields = _fields(q, variable) if variable and address.constant == 0 else None
    if fields is None:
        raise _NotUnderstoodError("its environment is not a constant of a known layout")
    uses_loop, may_nest, mode = fields
    is_shared = sum(role_of(use.user) is Role.INIT for use in use_list(q, init.operands[0])) > 1
    own = None if is_shared else variable
    return Configuration(mode, bool(uses_loop), bool(may_nest), own, mode_variable)


@Input
def _mode_variable(q: Query, kernel: str) -> ir.GlobalVariable | None:
    """No code names this variable, so it is found by the name of its kernel."""
    found = q.program.module.symbol(f"{kernel}_exec_mode")
    if isinstance(found, ir.GlobalVariable) and isinstance(found.initializer, ir.ConstantInt):
        return found
    return None


@Input
def _fields(q: Query, environment: ir.GlobalVariable) -> list[int] | None:
    match environment.initializer:
        case ir.ConstantAggregate(elements=[ir.ConstantAggregate(elements=config), *_]):
            flags = [each for each in config[:3] if isinstance(each, ir.ConstantInt)]
            is_fixed = environment.is_constant and not environment.externally_initialized
            if is_fixed and [each.type.bits for each in flags] == [8, 8, 8]:
                return [each.value for each in flags]
    return None


def _require_changeable(q: Query, kernel: ir.Function, init: ir.Call) -> None:
    if not (q.program.may_change(kernel) and q.program.may_change(init.function)):
        raise _NotUnderstoodError("it is optnone; compile with -O1 or higher")
    if is_called(q, kernel):
        raise _NotUnderstoodError("it is also called as a function")
    if isinstance(init.callee, ir.Function) and not _reads_the_configuration(q, init.callee):
        raise _NotUnderstoodError("an earlier pass has folded its mode into the runtime")


@Input
def _reads_the_configuration(q: Query, init: ir.Function) -> bool:
    """Whether the runtime would notice a change of a kernel's mode and of its worker loop.

    Once the runtime is linked in and local, a pass may fold what all its callers pass.
    """
    if not init.is_local:
        return True
    if len(init.arguments) != 2:
        return len(init.arguments) == 3 and all(use_list(q, each) for each in init.arguments[1:])
    environment, read = init.arguments[0], set()
    for each in all_instructions(q, init):
        match each:
            case ir.Load(pointer):
                address = stripped(q.program.data_layout, pointer)
                read.add(address.constant if address.base is environment else None)
            case ir.Call(ir.Function(is_declaration=True, is_intrinsic=False), arguments):
                if environment in arguments:
                    return True
    return read >= {_USES_LOOP, _MODE}


def _split_after(q: Query, init: ir.Call) -> tuple[ir.Branch, ir.Block, frozenset[ir.Block]]:
    """The `branch`, `exit` and `sequential` of a `GenericKernel`."""
    start = closure([init.block], _sole_continuation)
    test, branch = _only_user(init), start[-1].terminator
    match test:
        case ir.ICmp("eq" | "ne" as predicate, _, ir.ConstantInt(signed=-1)) if (
            isinstance(branch, ir.Branch) and _only_user(test) is branch
        ):
            user, exit = branch.successors[:: 1 if predicate == "eq" else -1]
        case _:
            raise _NotUnderstoodError(f"it does not simply branch on whether {INIT} returns -1")
    after_user, idle = (frozenset(closure([b], attrgetter("successors"))) for b in (user, exit))
    members = init.block.instructions
    later = (each for block in [*start[1:], *idle] for each in block.instructions)
    by_workers = [*members[members.index(init) + 1 :], *later]
    is_idle = all(each is test or _is_idle(each) for each in by_workers)
    if user is exit or init.block in after_user | idle or not is_idle:
        raise _NotUnderstoodError("its workers do more than return")
    sequential = after_user - idle
    if init.block is not init.function.entry:
        tree = dominators(q, init.function)
        if not all(tree.dominates(init.block, block) for block in sequential):
            raise _NotUnderstoodError(f"its code can be reached without a call of {INIT}")
    return branch, exit, sequential


def _sole_continuation(block: ir.Block) -> Sequence[ir.Block]:
    """The next block, if the two could be one."""
    after = block.successors
    return after if len(after) == 1 and len(after[0].predecessors) == 1 else ()


def _only_user(value: ir.Value) -> ir.Value | None:
    return value.uses[0].user if len(value.uses) == 1 else None


def _is_idle(instruction: ir.Instruction) -> bool:
    return (
        isinstance(instruction, ir.Alloca | ir.Cast | ir.Branch | ir.Return | ir.Unreachable)
        or role_of(instruction) is Role.DEINIT
        or intrinsic(instruction).startswith(("lifetime.", "dbg."))
    )


def ends_its_kernel(q: Query, call: ir.Call) -> bool:
    """Whether a thread has nothing left to do after a call but to leave the kernel."""
    if kernel_started_by(q, call.function) is None:
        return False
    members = call.block.instructions
    later = closure(call.block.successors, attrgetter("successors"))
    rest = [*members[members.index(call) + 1 :], *(i for b in later for i in b.instructions)]
    return all(map(_is_idle, rest))


def ident_of(kernel: GenericKernel) -> ir.Value:
    """The source location that the kernel's runtime calls are given."""
    if (environment := kernel.configuration.environment) is None:
        return kernel.init.operands[0]
    second = environment.initializer.operands[1:2] if environment.initializer else ()
    return next((each for each in second if each.type is PTR), ir.ConstantNull(PTR))


def turn_spmd(kernel: GenericKernel) -> None:
    drop_generic_loop(kernel)
    if variable := kernel.configuration.mode_variable:
        variable.initializer = ir.ConstantInt(variable.value_type, GENERIC_TURNED_SPMD)
    if environment := kernel.configuration.environment:
        _set_field(environment, _MODE, GENERIC_TURNED_SPMD)
        return
    for call in kernel.init.function.instructions():
        if role_of(call) in (Role.INIT, Role.DEINIT) and len(call.operands) > 2:
            call.set_operand(1, ir.ConstantInt(call.operands[1].type, SPMD))


def drop_generic_loop(kernel: GenericKernel) -> None:
    if environment := kernel.configuration.environment:
        _set_field(environment, _USES_LOOP, 0)
    else:
        kernel.init.set_operand(2, ir.ConstantInt(kernel.init.operands[2].type, 0))


def rule_out_nesting(environment: ir.GlobalVariable) -> None:
    _set_field(environment, _MAY_NEST, 0)


def _set_field(environment: ir.GlobalVariable, index: int, value: int) -> None:
    whole = environment.initializer
    assert isinstance(whole, ir.ConstantAggregate)
    config, *rest = whole.elements
    assert isinstance(config, ir.ConstantAggregate)
    fields = list(config.elements)
    fields[index] = ir.ConstantInt(fields[index].type, value)
    environment.initializer = whole.with_operands([config.with_operands(fields), *rest])
