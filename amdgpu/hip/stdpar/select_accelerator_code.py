"""The `hipstdpar-select-accelerator-code` pass."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from amdgpu.bodies import symbol_named, symbols_in_assembly
from amdgpu.deadlines import solve_to_the_end
from amdgpu.hip.runtime import place_of
from amdgpu.targets import is_kernel
from attributor import ir
from attributor.attributes import Program, all_instructions, instrumentation_hooks, parts_of
from attributor.engine import FLAG, Explanation, Input, Ordered, Query, attribute
from attributor.graphs import closure
from attributor.passes import Context

NAME = "hipstdpar-select-accelerator-code"
_DEVICES = ("amdgcn", "spir")
_UNSUPPORTED = "__hipstdpar_unsupported"
_ASSEMBLY = "__ASM"


def _symbols_in(values: Iterable[object]) -> list[ir.GlobalValue]:
    parts = (part for each in values if isinstance(each, ir.Constant) for part in parts_of(each))
    return [part for part in parts if isinstance(part, ir.GlobalValue)]


@Input
def _named_by(q: Query, symbol: ir.GlobalValue) -> Mapping[ir.GlobalValue, ir.Instruction | None]:
    """The symbols that a body or an initializer names, each with the first place that does."""
    found: dict[ir.GlobalValue, ir.Instruction | None] = dict.fromkeys(_symbols_in(symbol.operands))
    if not isinstance(symbol, ir.Function):
        return found
    hooks = (symbol_named(q, name) for name in instrumentation_hooks(symbol))
    found |= dict.fromkeys(filter(None, hooks))
    for instruction in all_instructions(q, symbol):
        listed = instruction.metadata.get("callees")
        others = _symbols_in([*instruction.operands, *(listed.operands if listed else ())])
        if isinstance(instruction, ir.Call) and isinstance(instruction.callee, ir.InlineAsm):
            others += symbols_in_assembly(q, instruction.callee)
        for other in others:
            found.setdefault(other, instruction)
    return found


def _problem(symbol: ir.GlobalValue) -> str | None:
    if symbol.thread_local:
        return f"the thread_local variable {symbol.reference}"
    if isinstance(symbol, ir.Function) and _UNSUPPORTED in symbol.name:
        name = symbol.name.partition(_UNSUPPORTED)[0]
        return "an asm block" if name == _ASSEMBLY else f"the function {name}"
    return None


def _suspects(program: Program) -> list[ir.Function]:
    module = program.module
    may_fail = any(map(is_kernel, module.functions)) and any(map(_problem, module.symbols))
    return program.definitions if may_fail else []


@attribute(FLAG, positions=_suspects)
def accelerator_supported(q: Query, symbol: ir.GlobalValue) -> bool:
    """It reaches no function that hipstdpar marks as unsupported, and no thread_local."""
    if problem := _problem(symbol):
        q.give_up(f"the accelerator does not support {problem}")
    for other, place in _named_by(q, symbol).items():
        q.at = place
        q.require(accelerator_supported, other)
    return True


def select_accelerator_code(module: ir.Module, context: Context) -> None:
    kernels = list(filter(is_kernel, module.functions))
    if not kernels and module.triple and not module.triple.startswith(_DEVICES):
        context.warn(f"{NAME} does nothing: {module.name} is not device code")
        return
    if not kernels:
        module.erase(module.symbols)
        return
    # The host can read a function's address from a device variable and pass it to a kernel.
    roots: list[ir.GlobalValue] = [
        *kernels,
        *(each for each in module.variables if each.externally_initialized),
    ]
    virtually_used = {use.value for use in context.virtual_uses}
    roots += (each for each in module.symbols if each in virtually_used)
    solution = solve_to_the_end(context, module, [(accelerator_supported, each) for each in roots])
    for root in roots:
        if not solution.get(accelerator_supported, root):
            raise _error(module, solution.why(accelerator_supported, root))

    reached = solution.values(accelerator_supported)  # the rule has asked about all that they reach
    lists = [each for each in module.variables if each.linkage == "appending"]
    data = [s for s in module.symbols if s not in reached and s not in lists]
    holders: dict[ir.GlobalValue, list[ir.GlobalValue]] = {}
    for symbol in data:
        for other in _symbols_in(symbol.operands):
            holders.setdefault(other, []).append(symbol)
    # Other data stays, since another file may use it, unless it would point to what is gone.
    gone = [each for each in data if isinstance(each, ir.Function) or each.thread_local]
    doomed = Ordered(closure(gone, lambda each: holders.get(each, ())))
    with module.transaction():
        for variable in lists:
            _drop_entries(variable, doomed)
        for symbol in module.symbols:
            associated = symbol.metadata.get("associated")  # LLVM rejects one that is null
            if associated and not doomed.isdisjoint(_symbols_in(associated.operands)):
                symbol.set_metadata("associated", None)
        _dissolve_comdats(module, doomed)
        module.erase(doomed)


def _dissolve_comdats(module: ir.Module, doomed: frozenset[ir.GlobalValue]) -> None:
    """The linker could pick a comdat that lacks a member over another file's whole one."""
    broken = {each.comdat.name for each in doomed if each.comdat is not None}
    for symbol in module.symbols:
        if symbol not in doomed and symbol.comdat is not None and symbol.comdat.name in broken:
            symbol.comdat = None
            if symbol.linkage == "external":  # only the comdat let other files define it too
                symbol.linkage = "weak_odr"


def _drop_entries(variable: ir.GlobalVariable, doomed: frozenset[ir.GlobalValue]) -> None:
    """Shorten a list such as `llvm.used` or `llvm.global_ctors`, which changes its type."""
    module, type = variable.module, variable.value_type
    entries = variable.initializer.operands if variable.initializer else ()
    kept = [
        e for e in entries if isinstance(e, ir.Constant) and doomed.isdisjoint(_symbols_in([e]))
    ]
    if len(kept) == len(entries) or not isinstance(type, ir.ArrayType):
        return
    module.erase([variable])
    if kept:
        shorter = ir.ConstantAggregate(ir.ArrayType(type.element, len(kept)), kept)
        space = variable.address_space
        new = module.add_variable(variable.name, shorter.type, shorter, address_space=space)
        new.linkage, new.section = "appending", variable.section


def _error(module: ir.Module, why: Explanation) -> ir.IRError:
    links = []
    for step, following in zip(why.steps, why.steps[1:], strict=False):
        is_call = isinstance(step.at, ir.Call) and step.at.callee is following.position
        place = f" ({place_of(step.at)})" if step.at is not None and step.at.location else ""
        links.append(f"{'calls' if is_call else 'refers to'} {following.position.reference}{place}")
    first, last = why.steps[0], why.steps[-1]
    chain = f": {first.position.reference} {', which '.join(links)}" if links else ""
    at = next((step.at for step in reversed(why.steps) if step.at is not None), first.position)
    return module.error(f"{last.reason}{chain}", at=at)
