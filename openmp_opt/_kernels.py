"""Finding kernels, and reading and writing their configuration in each ABI."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from attributor.attributes import Program, body, dominators, intrinsic, stripped, use_list
from attributor.engine import Input, Query
from attributor.graphs import closure
from attributor.ir import (
    Block,
    Branch,
    Call,
    Constant,
    ConstantAggregate,
    ConstantInt,
    ConstantNull,
    Function,
    GlobalVariable,
    ICmp,
    Instruction,
    Load,
    MDString,
    Module,
    Return,
    Unreachable,
    Value,
)
from openmp_opt._runtime import PTR, Role, role_of, with_inlined_runtime

GENERIC, SPMD, GENERIC_TURNED_SPMD = 1, 2, 3
_USES_LOOP, _MAY_NEST, _MODE = range(3)
_CONVENTIONS = ("amdgpu_kernel", "ptx_kernel")
_SUCCESSORS = attrgetter("successors")


class Split(NamedTuple):
    """The branch that sends the main thread to the user's code and the workers to the exit."""

    branch: Branch
    user: Block
    exit: Block
    sequential: frozenset[Block]


class Kernel(NamedTuple):
    """A kernel as the IR has it now. `problem` says what was not understood, if anything."""

    function: Function
    init: Call | None = None
    mode: int | None = None
    uses_generic_loop: bool = False
    may_nest: bool = False
    variable: GlobalVariable | None = None  # the environment, or in LLVM 16 the mode
    split: Split | None = None
    problem: str | None = None

    @property
    def is_open(self) -> bool:
        """Whether it is generic, and of a shape that can be rewritten."""
        return self.mode == GENERIC and self.problem is None

    @property
    def has_environment(self) -> bool:
        return self.init is not None and len(self.init.arguments) == 2


def is_device_module(module: Module) -> bool:
    """Whether it is OpenMP code for a GPU whose address spaces and runtime the rules know."""
    is_known = not module.triple or module.triple.startswith(("nvptx", "amdgcn"))
    return is_known and all(module.flag(each) is not None for each in ("openmp", "openmp-device"))


def _annotated(module: Module) -> frozenset[object]:
    notes = (node.operands for node in module.named_metadata.get("nvvm.annotations", ()))
    return frozenset(each[0] for each in notes if len(each) > 1 and each[1] is MDString("kernel"))


def _is_marked(function: Function, annotated: frozenset[object]) -> bool:
    return (
        function.has('"kernel"')
        or function in annotated
        or function.calling_convention in _CONVENTIONS
    )


def kernel_functions(program: Program) -> list[Function]:
    """The OpenMP kernels of a module. Any other module has none."""
    if not is_device_module(program.module):
        return []
    annotated = _annotated(program.module)
    return [function for function in program.definitions if _is_marked(function, annotated)]


class _Marks(NamedTuple):
    """What a device module says of its kernels outside their own text."""

    annotated: frozenset[object]
    with_inlined_runtime: frozenset[Value]
    controls_convergence: bool


@Input
def _marks(q: Query, module: Module) -> _Marks | None:
    if not is_device_module(module):
        return None
    tokens = (f for f in module.functions if f.name.startswith("llvm.experimental.convergence."))
    controls_convergence = any(each.uses for each in tokens)
    return _Marks(_annotated(module), with_inlined_runtime(module), controls_convergence)


@Input
def has_inlined_runtime(q: Query, function: Function) -> bool:
    """Whether a function or a callee of it may open a region with no call that says so."""
    marks = _marks(q, function.module)
    return marks is not None and function in marks.with_inlined_runtime


@Input
def calls_in(q: Query, function: Function) -> Sequence[tuple[Call, Role | None]]:
    """The calls of a function, live or not, each with its role."""
    blocks = body(q, function)
    return [
        (each, role_of(each))
        for block in blocks
        for each in block.instructions
        if isinstance(each, Call)
    ]


@Input
def kernel_of(q: Query, function: Function) -> Kernel | None:
    """None for a function that is no OpenMP kernel."""
    marks = _marks(q, function.module)
    if marks is None or function.is_declaration or not _is_marked(function, marks.annotated):
        return None
    if function in marks.with_inlined_runtime:
        return Kernel(function, problem="parts of the runtime have been inlined into it")
    if marks.controls_convergence:  # a new barrier would need a token
        return Kernel(function, problem="its module uses convergence control tokens")
    return _read(q, function)


@Input
def kernels(q: Query, module: Module) -> Mapping[Function, Kernel]:
    """Every kernel. A rule asks for `kernel_of` one, so that an edit of another leaves it alone."""
    return {each: kernel for each in kernel_functions(q.program) if (kernel := kernel_of(q, each))}


@Input
def kernel_started_by(q: Query, function: Function) -> Kernel | None:
    """The kernel whose runtime a function starts: with `-g`, that is a callee of the kernel."""
    kernel = kernel_of(q, function)
    if kernel is None and function.is_local and _inits(q, function):
        users = [use.user for use in use_list(q, function)]
        if len(users) == 1 and isinstance(users[0], Call):
            kernel = kernel_of(q, users[0].function)
    return kernel if kernel and kernel.init and kernel.init.function is function else None


@Input
def _inits(q: Query, function: Function) -> Sequence[Call]:
    return [call for call, role in calls_in(q, function) if role is Role.INIT]


def _read(q: Query, function: Function) -> Kernel:
    callees = [call.callee for call, role in calls_in(q, function) if role is None]
    inner = [init for each in callees if isinstance(each, Function) for init in _inits(q, each)]
    found = [*_inits(q, function), *inner]
    if not found and any(each.name == "__kmpc_target_init" for each in callees):
        return Kernel(function, problem="it calls __kmpc_target_init with an unknown signature")
    if len(found) != 1:
        return Kernel(function, problem=f"it has {len(found)} calls of __kmpc_target_init, not one")
    init = found[0]
    if inner and not (init.function.is_local and len(use_list(q, init.function)) == 1):
        return Kernel(function, problem="the function that starts it has other callers")
    kernel = _configured(q, Kernel(function, init))
    if kernel.mode != GENERIC or kernel.problem:
        return kernel
    if not (q.program.may_change(function) and q.program.may_change(init.function)):
        return kernel._replace(problem="it is optnone; compile with -O1 or higher")
    if is_called(q, function):
        return kernel._replace(problem="it is also called as a function")
    if not _reads_its_configuration(q, kernel):
        return kernel._replace(problem="an earlier pass has folded its mode into the runtime")
    split = _split(q, init)
    return (
        kernel._replace(problem=split) if isinstance(split, str) else kernel._replace(split=split)
    )


def _reads_its_configuration(q: Query, kernel: Kernel) -> bool:
    """Whether the runtime would notice a change of the kernel's mode and of its worker loop.

    Once the runtime is linked in and local, a pass may fold what all its callers pass.
    """
    assert kernel.init is not None
    start = kernel.init.callee
    if not isinstance(start, Function) or not start.is_local:
        return True
    if not kernel.has_environment:
        return all(use_list(q, each) for each in start.arguments[1:])
    environment = start.arguments[0] if start.arguments else None
    unread = {_USES_LOOP, _MODE}
    for instruction in (each for block in body(q, start) for each in block.instructions):
        if isinstance(instruction, Load):
            address = stripped(q.program.data_layout, instruction.pointer)
            unread -= {address.constant} if address.base is environment else set()
        elif isinstance(instruction, Call) and environment in instruction.arguments:
            callee = instruction.callee
            if isinstance(callee, Function) and callee.is_declaration and not callee.is_intrinsic:
                return True
    return not unread


def is_called(q: Query, kernel: Function) -> bool:
    return any(isinstance(use.user, Call) for use in use_list(q, kernel))


def _configured(q: Query, kernel: Kernel) -> Kernel:
    assert kernel.init is not None
    first, *rest = kernel.init.arguments
    if not kernel.has_environment:
        variable = _mode_variables(q, kernel.function.module).get(kernel.function)
        mode, uses_loop = rest
        if variable and isinstance(mode, ConstantInt) and isinstance(uses_loop, ConstantInt):
            return kernel._replace(
                mode=mode.value, uses_generic_loop=not uses_loop.is_zero, variable=variable
            )
        return kernel._replace(problem="its mode is not a constant, or has no variable")
    environment = stripped(q.program.data_layout, first)
    variable = environment.base if isinstance(environment.base, GlobalVariable) else None
    fields = _fields(q, variable) if variable and environment.constant == 0 else None
    if fields is None:
        return kernel._replace(problem="its environment is not a constant of a known layout")
    problem, uses = None, use_list(q, first)
    if len(uses) > 1 and sum(role_of(use.user) is Role.INIT for use in uses) > 1:
        problem, variable = "it shares its environment with another kernel", None
    flags = bool(fields[_USES_LOOP]), bool(fields[_MAY_NEST])
    return Kernel(kernel.function, kernel.init, fields[_MODE], *flags, variable, None, problem)


@Input
def _mode_variables(q: Query, module: Module) -> Mapping[Function, GlobalVariable]:
    """No code names these, so they are found by the names of the kernels."""
    found = ((each, _mode_variable(each)) for each in kernel_functions(q.program))
    return {function: variable for function, variable in found if variable}


def _mode_variable(function: Function) -> GlobalVariable | None:
    found = function.module.symbol(f"{function.name}_exec_mode")
    holds_mode = isinstance(found, GlobalVariable) and isinstance(found.initializer, ConstantInt)
    return found if isinstance(found, GlobalVariable) and holds_mode else None


@Input
def _fields(q: Query, environment: GlobalVariable) -> list[int] | None:
    is_fixed = environment.is_constant and not environment.externally_initialized
    whole = environment.initializer if is_fixed else None
    config = whole.elements[0] if isinstance(whole, ConstantAggregate) and whole.elements else None
    first = config.elements[:3] if isinstance(config, ConstantAggregate) else ()
    flags = [each.value for each in first if isinstance(each, ConstantInt) and each.type.bits == 8]
    return flags if len(flags) == 3 else None


@Input
def _split(q: Query, init: Call) -> Split | str:
    unknown = "it does not simply branch on whether __kmpc_target_init returns -1"
    test = _only_user(init)
    if not isinstance(test, ICmp) or test.predicate not in ("eq", "ne"):
        return unknown
    branch = _only_user(test)
    if not isinstance(test.right, ConstantInt) or test.right.signed != -1:
        return unknown
    if not isinstance(branch, Branch) or branch.block is not init.block:
        return unknown
    user, exit = branch.successors[:: 1 if test.predicate == "eq" else -1]
    after_user = frozenset(closure([user], _SUCCESSORS))
    idle = frozenset(closure([exit], _SUCCESSORS))
    members = init.block.instructions
    between = [each for each in members[members.index(init) + 1 :] if each is not test]
    rest = [each for block in idle for each in block.instructions]
    if user is exit or init.block in after_user | idle or not all(map(_is_idle, between + rest)):
        return "its workers do more than return"
    sequential = after_user - idle
    if init.block is not init.function.entry:
        tree = dominators(q, init.function)
        if not all(tree.dominates(init.block, block) for block in sequential):
            return "its code can be reached without a call of __kmpc_target_init"
    return Split(branch, user, exit, sequential)


def _only_user(value: Value) -> Value | None:
    uses = value.uses
    return uses[0].user if len(uses) == 1 else None


def _is_idle(instruction: Instruction) -> bool:
    return (
        isinstance(instruction, (Branch, Return, Unreachable))
        or role_of(instruction) is Role.DEINIT
        or intrinsic(instruction).startswith(("lifetime.", "dbg."))
    )


def ident_of(kernel: Kernel) -> Value:
    """The source location that the kernel's runtime calls are given."""
    assert kernel.init is not None
    if not kernel.has_environment:
        return kernel.init.operands[0]
    whole = kernel.variable.initializer if kernel.variable else None
    ident = whole.operands[1] if whole and len(whole.operands) > 1 else None
    return ident if ident and ident.type is PTR else ConstantNull(PTR)


def turn_spmd(kernel: Kernel) -> None:
    assert kernel.init is not None
    drop_generic_loop(kernel)
    if variable := _mode_variable(kernel.function):
        variable.initializer = ConstantInt(variable.value_type, GENERIC_TURNED_SPMD)
    if kernel.has_environment:
        _set_field(kernel, _MODE, GENERIC_TURNED_SPMD)
        return
    for call in kernel.init.function.instructions():
        if role_of(call) in (Role.INIT, Role.DEINIT) and len(call.operands) > 2:
            call.set_operand(1, ConstantInt(call.operands[1].type, SPMD))


def drop_generic_loop(kernel: Kernel) -> None:
    assert kernel.init is not None
    if kernel.has_environment:
        _set_field(kernel, _USES_LOOP, 0)
    else:
        kernel.init.set_operand(2, ConstantInt(kernel.init.operands[2].type, 0))


def rule_out_nesting(kernel: Kernel) -> None:
    _set_field(kernel, _MAY_NEST, 0)


def _set_field(kernel: Kernel, index: int, value: int) -> None:
    assert kernel.variable is not None
    whole = kernel.variable.initializer
    assert isinstance(whole, ConstantAggregate)
    config, *rest = whole.elements
    assert isinstance(config, ConstantAggregate)
    fields: list[Constant] = list(config.elements)
    fields[index] = ConstantInt(fields[index].type, value)
    kernel.variable.initializer = whole.with_operands([config.with_operands(fields), *rest])
