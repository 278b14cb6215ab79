"""The `hipstdpar-select-accelerator-code` pass."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from amdgpu._hidden_calls import hooks_of, names_in, symbol_named
from amdgpu.hip._runtime import place_of
from attributor.attributes import Program, body, solve
from attributor.engine import FLAG, Explanation, Input, Query, attribute
from attributor.ir import (
    ArrayType,
    Call,
    Constant,
    ConstantAggregate,
    Function,
    GlobalValue,
    GlobalVariable,
    InlineAsm,
    Instruction,
    IRError,
    Module,
    Value,
)
from attributor.passes import Context

NAME = "hipstdpar-select-accelerator-code"
_KERNEL_CONVENTIONS = ("amdgpu_kernel", "spir_kernel")
_DEVICES = ("amdgcn", "spir")
_UNSUPPORTED = "__hipstdpar_unsupported"
_ASSEMBLY = "__ASM"


def _symbols_in(values: Iterable[Value]) -> Iterator[GlobalValue]:
    pending = [value for value in values if isinstance(value, Constant)]
    seen = set(pending)
    for constant in pending:
        if isinstance(constant, GlobalValue):
            yield constant
            continue
        for part in constant.operands:
            if isinstance(part, Constant) and part not in seen:
                seen.add(part)
                pending.append(part)


@Input
def _mentions(q: Query, symbol: GlobalValue) -> Mapping[GlobalValue, Instruction | None]:
    """The symbols that a body or an initializer names, each with the first place that does."""
    found: dict[GlobalValue, Instruction | None] = dict.fromkeys(_symbols_in(symbol.operands))
    if not isinstance(symbol, Function):
        return found
    found |= dict.fromkeys(_symbols_named(q, hooks_of(symbol)))
    for block in body(q, symbol):
        for instruction in block.instructions:
            listed = instruction.metadata.get("callees")
            others = [*_symbols_in([*instruction.operands, *(listed.operands if listed else ())])]
            if isinstance(instruction, Call) and isinstance(instruction.callee, InlineAsm):
                others += _symbols_named(q, names_in(instruction.callee))
            for other in others:
                found.setdefault(other, instruction)
    return found


def _symbols_named(q: Query, names: Iterable[str]) -> list[GlobalValue]:
    return [symbol for name in names if (symbol := symbol_named(q, name))]


def _problem(symbol: GlobalValue) -> str | None:
    if symbol.thread_local:
        return f"the thread_local variable {symbol.reference}"
    if isinstance(symbol, Function) and _UNSUPPORTED in symbol.name:
        name = symbol.name.partition(_UNSUPPORTED)[0]
        return "an asm block" if name == _ASSEMBLY else f"the function {name}"
    return None


def _kernels(module: Module) -> list[Function]:
    return [f for f in module.functions if f.calling_convention in _KERNEL_CONVENTIONS]


def _suspects(program: Program) -> list[Function]:
    module = program.module
    return program.definitions if _kernels(module) and any(map(_problem, module.symbols)) else []


@attribute(FLAG, positions=_suspects)
def accelerator_supported(q: Query, symbol: GlobalValue) -> bool:
    """It reaches no function that hipstdpar marks as unsupported, and no thread_local."""
    if problem := _problem(symbol):
        q.give_up(f"the accelerator does not support {problem}")
    for other, place in _mentions(q, symbol).items():
        q.at = place
        q.require(accelerator_supported, other)
    return True


def select_accelerator_code(module: Module, context: Context) -> None:
    kernels = _kernels(module)
    if not kernels and module.triple and not module.triple.startswith(_DEVICES):
        context.warn(f"{NAME} does nothing: {module.name} is not device code")
        return
    if not kernels:
        module.erase(module.symbols)
        return
    # The host can read a function's address from a device variable and pass it to a kernel.
    roots: list[GlobalValue] = [
        *kernels,
        *(v for v in module.variables if v.externally_initialized),
    ]
    virtually_used = {use.value for use in context.virtual_uses}
    roots += (each for each in module.symbols if each in virtually_used)
    seeds = [(accelerator_supported, root) for root in roots]
    solution = solve(module, seeds, monitor=context.monitor)
    if not solution.complete:  # nothing less selects rightly, and it is only a walk of the symbols
        solution = solve(module, seeds)
    for root in roots:
        if not solution.get(accelerator_supported, root):
            raise _error(module, solution.why(accelerator_supported, root))

    reached = solution.values(accelerator_supported)  # the rule has asked about all that they reach
    lists = [each for each in module.variables if each.linkage == "appending"]
    data = [s for s in module.symbols if s not in reached and s not in lists]
    holders: dict[GlobalValue, list[GlobalValue]] = {}
    for symbol in data:
        for other in _symbols_in(symbol.operands):
            holders.setdefault(other, []).append(symbol)
    # Other data stays, since another file may use it, unless it would point to what is gone.
    gone = [each for each in data if isinstance(each, Function) or each.thread_local]
    doomed = _closure(gone, holders)
    with module.transaction():
        for variable in lists:
            _drop_entries(variable, doomed)
        for symbol in module.symbols:
            associated = symbol.metadata.get("associated")  # LLVM rejects one that is null
            if associated and any(each in doomed for each in _symbols_in(associated.operands)):
                symbol.set_metadata("associated", None)
        _dissolve_comdats(module, doomed)
        module.erase(doomed)


def _dissolve_comdats(module: Module, doomed: Mapping[GlobalValue, None]) -> None:
    """The linker could pick a comdat that lacks a member over another file's whole one."""
    broken = {each.comdat.name for each in doomed if each.comdat is not None}
    for symbol in module.symbols:
        if symbol not in doomed and symbol.comdat is not None and symbol.comdat.name in broken:
            symbol.comdat = None
            if symbol.linkage == "external":  # only the comdat let other files define it too
                symbol.linkage = "weak_odr"


def _closure(
    roots: Iterable[GlobalValue], edges: Mapping[GlobalValue, Iterable[GlobalValue]]
) -> dict[GlobalValue, None]:
    found = dict.fromkeys(roots)
    pending = list(found)
    for symbol in pending:
        for other in edges.get(symbol, ()):
            if other not in found:
                found[other] = None
                pending.append(other)
    return found


def _drop_entries(variable: GlobalVariable, doomed: Mapping[GlobalValue, None]) -> None:
    """Shorten a list such as `llvm.used` or `llvm.global_ctors`, which changes its type."""
    module, type = variable.module, variable.value_type
    entries = variable.initializer.operands if variable.initializer else ()
    kept = [
        entry
        for entry in entries
        if isinstance(entry, Constant) and not any(s in doomed for s in _symbols_in([entry]))
    ]
    if len(kept) == len(entries) or not isinstance(type, ArrayType):
        return
    module.erase([variable])
    if kept:
        shorter = ArrayType(type.element, len(kept))
        module.add_variable(
            variable.name,
            shorter,
            ConstantAggregate(shorter, kept),
            linkage="appending",
            address_space=variable.address_space,
        ).section = variable.section


def _error(module: Module, why: Explanation) -> IRError:
    links = []
    for step, following in zip(why.steps, why.steps[1:], strict=False):
        is_call = isinstance(step.at, Call) and step.at.callee is following.position
        place = f" ({place_of(step.at)})" if step.at is not None and step.at.location else ""
        links.append(f"{'calls' if is_call else 'refers to'} {following.position.reference}{place}")
    first, last = why.steps[0], why.steps[-1]
    chain = f": {first.position.reference} {', which '.join(links)}" if links else ""
    at = next((step.at for step in reversed(why.steps) if step.at is not None), first.position)
    return module.error(f"{last.reason}{chain}", at=at)
