"""The edits that the reducer tries, and the finders that list them for a module."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from attributor import ir
from attributor.ir.model.control import PADS

S = TypeVar("S", bound=ir.GlobalValue | ir.Block | ir.Instruction)
Edit = Callable[[], object]
Finder = Callable[[ir.Module], Iterator[Edit]]

# LLVM rejects a module that lacks these where they are due, or they are part of a call's type.
_BINDING_ATTRIBUTES = frozenset({
    "byref", "elementtype", "immarg", "inalloca", "inreg", "preallocated", "sret", "swiftasync",
    "swifterror", "swiftself",
})  # fmt: skip
_MAX_STAND_INS = 4


def _on(subject: S, change: Callable[[S], object]) -> Edit:
    """The edit that makes a change, unless an earlier edit has removed its subject."""
    return lambda: subject.is_attached and change(subject)


def _for_each(
    subjects: Callable[[ir.Module], Iterable[S]], change: Callable[[S], object]
) -> Finder:
    return lambda module: (_on(subject, change) for subject in subjects(module))


def _definitions(module: ir.Module) -> list[ir.Function]:
    return [function for function in module.functions if not function.is_declaration]


def _blocks(module: ir.Module) -> list[ir.Block]:
    return [block for function in module.functions for block in function.blocks]


def _instructions(module: ir.Module) -> list[ir.Instruction]:
    return [each for block in _blocks(module) for each in block.instructions]


def _zero(type: ir.Type) -> ir.Constant:
    return ir.Poison(type) if isinstance(type, ir.TargetType) else ir.ZeroInitializer(type)


def _is_intrinsic(callee: ir.Value, prefix: str = "llvm.") -> bool:
    return isinstance(callee, ir.Function) and callee.name.startswith(prefix)


def _replace(value: ir.Value, new: ir.Value) -> None:
    for use in value.uses:
        user = use.user  # a lifetime marker takes nothing but an alloca
        if isinstance(user, ir.Call) and _is_intrinsic(user.callee, "llvm.lifetime"):
            user.erase()
    value.replace_uses(new)


def _erase(instruction: ir.Instruction, new: ir.Value | None = None) -> None:
    if isinstance(instruction, ir.Invoke):
        instruction = instruction.to_call()
    if instruction.uses:
        if isinstance(instruction.type, ir.TokenType):
            raise ir.EditError("nothing can stand in for a token")
        _replace(instruction, new or _zero(instruction.type))
    instruction.erase()


def sweep(module: ir.Module) -> None:
    """Erase the declarations that nothing uses any more."""
    module.erase([each for each in module.symbols if each.is_declaration and not each.uses])


def _drop_unreachable(function: ir.Function) -> None:
    tree = ir.DominatorTree(function)
    function.erase_blocks([block for block in function.blocks if not tree.is_reachable(block)])


# Symbols


def _erase_symbol(symbol: ir.GlobalValue) -> None:
    for use in symbol.uses:
        if isinstance(use.user, ir.Call) and use.user.is_attached and use.user.is_callee(use):
            _erase(use.user)
        elif isinstance(use.user, ir.GlobalAlias) and use.user.is_attached:
            _erase_symbol(use.user)
    if symbol.uses:
        stand_in = symbol.aliasee if isinstance(symbol, ir.GlobalAlias) else _zero(symbol.type)
        symbol.replace_uses(stand_in)
    symbol.module.erase([symbol])


def _merge_symbol(old: ir.GlobalValue, new: ir.Constant) -> None:
    old.replace_uses(new)
    old.module.erase([old])


def bypass(function: ir.Function) -> None:
    """Erase a function, and let other modules call the functions that it mentioned."""
    for instruction in function.instructions():
        for operand in instruction.operands:
            if isinstance(operand, ir.Function) and not operand.is_declaration:
                operand.linkage = "external"
    _erase_symbol(function)


# Control flow


def _end_at(first: ir.Instruction) -> None:
    block, type = first.block, first.function.return_type
    block.truncate(first)
    block.set_terminator(ir.Return(None if isinstance(type, ir.VoidType) else _zero(type)))
    _drop_unreachable(block.function)


def _fold(target: ir.Block, terminator: ir.Instruction) -> None:
    block = terminator.block
    if isinstance(terminator, ir.Invoke):
        terminator.to_call()
    else:
        block.set_terminator(ir.Branch(target))
    _drop_unreachable(block.function)


def _branches(module: ir.Module, side: int) -> Iterator[Edit]:
    for block in _blocks(module):
        end = block.terminator
        targets = list(dict.fromkeys(end.successors))
        if isinstance(end, ir.Invoke) and side == 0:
            yield _on(end, partial(_fold, end.normal))
        elif isinstance(end, ir.Branch | ir.Switch) and len(end.operands) > 1:
            chosen = targets[:1] if side == 0 else targets[1:]
            yield from (_on(end, partial(_fold, target)) for target in chosen)


def _early_ends(module: ir.Module) -> Iterator[Edit]:
    for block in _blocks(module):
        if block.successors and not isinstance(block.terminator, ir.CatchSwitch):
            yield partial(_end_at, block.terminator)


def _move(instruction: ir.Instruction, block: ir.Block) -> None:
    uses = instruction.uses
    users = [(use.user, use.index) for use in uses if isinstance(use.user, ir.Instruction)]
    for user, index in users:
        user.set_operand(index, ir.Poison(instruction.type))
    instruction.erase()
    block.insert(instruction)
    for user, index in users:
        user.set_operand(index, instruction)


def _merge_upwards(block: ir.Block) -> None:
    """Join a block to the one that alone leads to it."""
    if len(block.predecessors) != 1:
        return
    (source,) = block.predecessors
    is_plain_edge = isinstance(source.terminator, ir.Branch) and len(source.successors) == 1
    if source is block or not is_plain_edge:
        return
    for phi in block.phis:
        _erase(phi, phi.operands[0])
    *others, end = block.instructions
    source.terminator.erase()
    for instruction in others:
        _move(instruction, source)
    phis = [phi for target in dict.fromkeys(end.successors) for phi in target.phis]
    entries = [(phi, value) for phi in phis for value, edge in phi.incoming if edge is block]
    if any(use.user in phis for use in end.uses):
        raise ir.EditError("moving the terminator would renumber its uses")
    _move(end, source)
    for phi, value in entries:
        phi.add_incoming(value, source)
    block.function.erase_blocks([block])


def _skip(block: ir.Block) -> None:
    """Lead the edges into a block that only branches on to its target."""
    if len(block.instructions) > 1 or len(block.successors) != 1:
        return
    (target,), sources = block.successors, block.predecessors
    if target is block or not sources or not isinstance(block.terminator, ir.Branch):
        return
    for phi in target.phis:
        value = phi.operands[phi.incoming_blocks.index(block)]
        for source in sources:
            phi.add_incoming(value, source)
    block.replace_uses(target)
    block.function.erase_blocks([block])


# Instructions and operands


def _is_removable(instruction: ir.Instruction) -> bool:
    return not instruction.is_terminator and not isinstance(instruction, PADS)


def _removable(module: ir.Module) -> Iterator[ir.Instruction]:
    """What can go without a change to the control flow, last first."""
    return filter(_is_removable, reversed(_instructions(module)))


def _erase_unused(function: ir.Function) -> None:
    """Tidy up after a replacement, so that it counts as progress."""
    for instruction in reversed(list(function.instructions())):
        has_effect = isinstance(instruction, ir.Call | ir.MemoryAccess | ir.Fence | ir.VAArg)
        if _is_removable(instruction) and not has_effect and not instruction.uses:
            instruction.erase()


def by_seen_values(module: ir.Module, seen: Mapping[ir.Value, int]) -> Iterator[Edit]:
    """Put in the constants that a run computed, which keeps that run as it was."""
    for function in module.functions:
        values: list[ir.Argument | ir.Instruction] = [*function.arguments, *function.instructions()]
        for value in reversed(values):
            if value in seen and isinstance(value.type, ir.IntType) and value.uses:
                new = ir.ConstantInt(value.type, seen[value])
                if isinstance(value, ir.Argument):
                    yield partial(_replace, value, new)
                else:
                    yield partial(_erase, value, new)


def _stand_ins(function: ir.Function, type: ir.Type) -> list[ir.Value]:
    """Values that are available everywhere in the function."""
    allocas = [each for each in function.entry.instructions if isinstance(each, ir.Alloca)]
    values = [*function.arguments, *function.module.variables, *allocas]
    return [value for value in values if value.type is type][:_MAX_STAND_INS]


def _by_other_values(module: ir.Module) -> Iterator[Edit]:
    for instruction in _removable(module):
        if not instruction.uses:
            continue
        type = instruction.type
        options = [operand for operand in instruction.operands if operand.type is type]
        options += _stand_ins(instruction.function, type)
        if isinstance(type, ir.IntType):
            options.append(ir.ConstantInt(type, 1))
        options.append(ir.Poison(type) if isinstance(type, ir.PointerType) else _zero(type))
        for new in dict.fromkeys(options):
            if new is not instruction and not _is_intrinsic(new):
                yield partial(_erase, instruction, new)


def _set_operand(user: ir.Instruction, index: int, new: ir.Value) -> None:
    user.set_operand(index, new)
    _erase_unused(user.function)


def _operands(module: ir.Module) -> Iterator[Edit]:
    for user in _instructions(module):
        is_intrinsic = isinstance(user, ir.Call) and _is_intrinsic(user.callee)
        for index, old in enumerate(user.operands):
            if isinstance(user, ir.Call) and user.is_callee(ir.Use(user, index)):
                callees = (f for f in module.functions if f.function_type is user.function_type)
                options: list[ir.Value] = [f for f in callees if not f.is_intrinsic]
                options = [] if isinstance(old, ir.Function) else options[:_MAX_STAND_INS]
            elif isinstance(old.type, ir.IntType | ir.PointerType | ir.StructType | ir.ArrayType):
                if is_intrinsic and isinstance(old, ir.Constant | ir.Alloca):
                    continue
                options = [_zero(old.type)]
                if isinstance(old.type, ir.IntType):
                    options.append(ir.ConstantInt(old.type, 1))
                elif isinstance(old.type, ir.PointerType):
                    options += _stand_ins(user.function, old.type)
            else:
                continue
            for new in options:
                if new is not old:
                    yield partial(_set_operand, user, index, new)


def _merged_variables(module: ir.Module) -> Iterator[Edit]:
    for old in module.variables:
        others = [new for new in module.variables if new is not old and new.type is old.type]
        yield from (partial(_merge_symbol, old, new) for new in others[:_MAX_STAND_INS])


# Details


def _drop_attribute(owner: object, slot: str, name: str) -> None:
    stated: ir.AttributeSet = getattr(owner, slot)
    # LLVM accepts `optnone` only with `noinline`.
    setattr(owner, slot, stated.without(name, *["optnone"] * (name == "noinline")))


def _drop_argument_attribute(call: ir.Call, index: int, name: str) -> None:
    call.set_argument_attributes(index, call.argument_attributes[index].without(name))


def _drop_byval(argument: ir.Argument) -> None:
    """Drop it from the callee and from its calls, which have to agree."""
    _drop_attribute(argument, "attributes", "byval")
    for use in argument.function.uses:
        if isinstance(use.user, ir.Call) and argument.index < len(use.user.arguments):
            _drop_argument_attribute(use.user, argument.index, "byval")


def _attributes(module: ir.Module) -> Iterator[Edit]:
    calls = [each for each in _instructions(module) if isinstance(each, ir.Call)]
    functions = [function for function in module.functions if not function.is_intrinsic]
    arguments = [argument for function in functions for argument in function.arguments]
    places: list[tuple[object, str]] = [(each, "attributes") for each in arguments]
    for slot in ("attributes", "result_attributes"):
        places += [(owner, slot) for owner in (*functions, *calls)]
    kept = _BINDING_ATTRIBUTES | {"byval"}
    for owner, slot in places:
        names = [name for name in getattr(owner, slot) if name not in kept]
        yield from (partial(_drop_attribute, owner, slot, name) for name in names)
    for call in calls:
        for index, stated in enumerate(call.argument_attributes):
            names = [name for name in stated if name not in kept]
            yield from (partial(_drop_argument_attribute, call, index, name) for name in names)
    yield from (partial(_drop_byval, each) for each in arguments if each.has("byval"))


def _swap(new: ir.Instruction, old: ir.Instruction) -> None:
    old.block.insert(new, before=old)
    _erase(old, new)
    new.name = old.name  # type: ignore[misc]  # a property, which mypy takes for a slot


def _plainer_instructions(module: ir.Module) -> Iterator[Edit]:
    for each in _instructions(module):
        if each.flags and not isinstance(each, ir.Alloca):
            yield partial(setattr, each, "flags", frozenset())
        for kind in each.metadata.keys() - {"dbg"}:
            yield partial(each.set_metadata, kind, None)
        match each:
            case ir.Load() if each.volatile or each.ordering:
                yield _on(each, partial(_swap, ir.Load(each.type, each.pointer, align=each.align)))
            case ir.Store() if each.volatile or each.ordering:
                store = ir.Store(each.value, each.pointer, align=each.align)
                yield _on(each, partial(_swap, store))
            case ir.Call() if each.bundles and not each.is_terminator:
                plain = ir.Call(
                    each.callee,
                    each.arguments,
                    function_type=each.function_type,
                    argument_attributes=each.argument_attributes,
                    calling_convention=each.calling_convention,
                )
                yield _on(each, partial(_swap, plain))
            case ir.Call() if each.tail:
                yield partial(setattr, each, "tail", None)


_PLAIN: dict[str, Any] = {
    "visibility": "default",
    "dll_storage": None,
    "unnamed_addr": None,
    "thread_local": None,
    "comdat": None,
    "section": None,
    "dso_local": False,
    "externally_initialized": False,
}


def _plainer_symbols(module: ir.Module) -> Iterator[Edit]:
    for symbol in module.symbols:
        for slot, plain in _PLAIN.items():
            if getattr(symbol, slot, plain) != plain:
                yield partial(setattr, symbol, slot, plain)
        for kind in symbol.metadata.keys() - {"dbg"}:
            yield partial(symbol.set_metadata, kind, None)
        if symbol.linkage not in ("external", "appending"):
            yield partial(setattr, symbol, "linkage", "external")
        if isinstance(symbol, ir.GlobalVariable) and symbol.initializer:
            yield partial(setattr, symbol, "initializer", _zero(symbol.value_type))


def _drop_debug_info(module: ir.Module) -> None:
    """Drop all of it at once, since LLVM rejects a function that has only a part."""
    for instruction in _instructions(module):
        if isinstance(instruction, ir.Call) and _is_intrinsic(instruction.callee, "llvm.dbg."):
            instruction.erase()
            continue
        for kind in instruction.metadata.keys() & {"dbg", "llvm.loop", "DIAssignID"}:
            instruction.set_metadata(kind, None)
    for symbol in module.symbols:
        symbol.set_metadata("dbg", None)
    module.set_named_metadata("llvm.dbg.cu", None)


def _module_details(module: ir.Module) -> Iterator[Edit]:
    if "llvm.dbg.cu" in module.named_metadata:
        yield partial(_drop_debug_info, module)
        return  # the module flags give its version
    yield from (partial(module.set_named_metadata, name, None) for name in module.named_metadata)
    if module.triple:
        yield partial(setattr, module, "triple", "")
    if str(module.data_layout):
        yield partial(setattr, module, "data_layout", "")


STRUCTURE: list[Finder] = [
    _module_details,
    _for_each(lambda module: reversed(module.symbols), _erase_symbol),
    _for_each(_definitions, lambda function: _end_at(function.entry.instructions[0])),
    _for_each(_definitions, _drop_unreachable),
    partial(_branches, side=0),
    partial(_branches, side=1),
    _for_each(_removable, _erase),
    _for_each(_blocks, _merge_upwards),
    _for_each(lambda module: [b for b in _blocks(module) if len(b.instructions) == 1], _skip),
    _for_each(lambda module: module.aliases, lambda alias: _merge_symbol(alias, alias.aliasee)),
]
# These hold several edits of one subject, which cannot be combined.
REPLACEMENTS: list[Finder] = [_by_other_values, _early_ends, _merged_variables, _operands]
DETAILS: list[Finder] = [_attributes, _plainer_instructions, _plainer_symbols]
