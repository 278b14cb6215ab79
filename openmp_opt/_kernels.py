"""Finding kernels, and reading and writing their configuration in each ABI."""

from __future__ import annotations

from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from attributor.attributes import Program, body, dominators, intrinsic, stripped, use_list
from attributor.engine import Input, Query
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
    MDString,
    Module,
    Return,
    Unreachable,
    Value,
)
from openmp_opt._closure import closure
from openmp_opt._runtime import PTR, Role, calls_of, role_of, with_inlined_runtime

GENERIC, SPMD, GENERIC_TURNED_SPMD = 1, 2, 3
_USES_LOOP, _MAY_NEST, _MODE = range(3)
_CONVENTIONS = ("amdgpu_kernel", "ptx_kernel")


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
    return module.flag("openmp") is not None and module.flag("openmp-device") is not None


def kernel_functions(program: Program) -> list[Function]:
    """The OpenMP kernels of a module. Any other module has none."""
    module = program.module
    if not is_device_module(module):
        return []
    notes = (node.operands for node in module.named_metadata.get("nvvm.annotations", ()))
    annotated = {each[0] for each in notes if len(each) > 1 and each[1] is MDString("kernel")}
    return [
        function
        for function in program.definitions
        if function.has('"kernel"')
        or function in annotated
        or function.calling_convention in _CONVENTIONS
    ]


@Input
def kernels(q: Query, module: Module) -> Mapping[Function, Kernel]:
    inits: dict[Function, list[Call]] = {}
    for call in calls_of(module, "__kmpc_target_init"):
        inits.setdefault(call.function, []).append(call)
    mixed = with_inlined_runtime(module)
    return {
        each: Kernel(each, problem="parts of the runtime have been inlined into it")
        if each in mixed
        else _read(q, each, inits)
        for each in kernel_functions(q.program)
    }


@Input
def kernel_by_init(q: Query, module: Module) -> Mapping[Function, Kernel]:
    """The kernels by the function that starts them: with `-g`, that is a callee of the kernel."""
    return {each.init.function: each for each in kernels(q, module).values() if each.init}


def _read(q: Query, function: Function, inits: Mapping[Function, list[Call]]) -> Kernel:
    calls = [each for block in body(q, function) for each in block.instructions]
    callees = [each.callee for each in calls if isinstance(each, Call)]
    inner = [each for each in callees if isinstance(each, Function) and each in inits]
    found = [init for holder in (function, *inner) for init in inits.get(holder, ())]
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
    split = _split(q, init)
    return (
        kernel._replace(problem=split) if isinstance(split, str) else kernel._replace(split=split)
    )


def is_called(q: Query, kernel: Function) -> bool:
    return any(isinstance(use.user, Call) for use in use_list(q, kernel))


def _configured(q: Query, kernel: Kernel) -> Kernel:
    assert kernel.init is not None
    first, *rest = kernel.init.arguments
    if not kernel.has_environment:
        variable = _mode_variable(kernel.function)
        mode, uses_loop = rest
        if variable and isinstance(mode, ConstantInt) and isinstance(uses_loop, ConstantInt):
            return kernel._replace(
                mode=mode.value, uses_generic_loop=not uses_loop.is_zero, variable=variable
            )
        return kernel._replace(problem="its mode is not a constant, or has no variable")
    environment = stripped(q.program.data_layout, first)
    fields = _fields(environment.base)
    if (
        fields is None
        or environment.constant != 0
        or not isinstance(environment.base, GlobalVariable)
    ):
        return kernel._replace(problem="its environment is not a constant of a known layout")
    kernel = kernel._replace(
        mode=fields[_MODE],
        uses_generic_loop=bool(fields[_USES_LOOP]),
        may_nest=bool(fields[_MAY_NEST]),
    )
    if sum(role_of(use.user) is Role.INIT for use in use_list(q, first)) > 1:
        return kernel._replace(problem="it shares its environment with another kernel")
    return kernel._replace(variable=environment.base)


def _mode_variable(function: Function) -> GlobalVariable | None:
    found = function.module.symbol(f"{function.name}_exec_mode")
    holds_mode = isinstance(found, GlobalVariable) and isinstance(found.initializer, ConstantInt)
    return found if isinstance(found, GlobalVariable) and holds_mode else None


def _fields(environment: Value) -> list[int] | None:
    whole = environment.initializer if isinstance(environment, GlobalVariable) else None
    config = whole.elements[0] if isinstance(whole, ConstantAggregate) and whole.elements else None
    first = config.elements[:3] if isinstance(config, ConstantAggregate) else ()
    flags = [each.value for each in first if isinstance(each, ConstantInt) and each.type.bits == 8]
    return flags if len(flags) == 3 else None


def _split(q: Query, init: Call) -> Split | str:
    unknown = "it does not simply branch on whether __kmpc_target_init returns -1"
    test = init.uses[0].user if len(init.uses) == 1 else None
    if not isinstance(test, ICmp) or test.predicate not in ("eq", "ne") or len(test.uses) != 1:
        return unknown
    branch = test.uses[0].user
    if not isinstance(test.right, ConstantInt) or test.right.signed != -1:
        return unknown
    if not isinstance(branch, Branch) or branch.block is not init.block:
        return unknown
    user, exit = branch.successors[:: 1 if test.predicate == "eq" else -1]
    sequential, idle = (closure([each], attrgetter("successors")) for each in (user, exit))
    members = init.block.instructions
    between = [each for each in members[members.index(init) + 1 :] if each is not test]
    rest = [each for block in idle for each in block.instructions]
    if user is exit or init.block in sequential | idle or not all(map(_is_idle, between + rest)):
        return "its workers do more than return"
    tree = dominators(q, init.function)
    if not all(tree.dominates(init.block, block) for block in sequential - idle):
        return "its code can be reached without a call of __kmpc_target_init"
    return Split(branch, user, exit, frozenset(sequential - idle))


def _is_idle(instruction: Instruction) -> bool:
    return (
        isinstance(instruction, Branch | Return | Unreachable)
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
