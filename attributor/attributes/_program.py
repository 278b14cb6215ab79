"""The module as rules see it: what is stated, and which definitions can be trusted."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from attributor.attributes._library import has_known_shape, library_model, table_name
from attributor.attributes._models import CallModel
from attributor.attributes._positions import CallArgument, Position, Result, written
from attributor.engine import Input, Query, VirtualUse
from attributor.ir import (
    Argument,
    AttributeSet,
    Block,
    Call,
    ConstantExpr,
    ConstantInt,
    ConstantNull,
    FloatType,
    Function,
    GlobalAlias,
    GlobalValue,
    InlineAsm,
    Instruction,
    MDNode,
    Module,
    PointerType,
    Type,
    Use,
    Value,
)

_KERNEL_CONVENTIONS = ("amdgpu_kernel", "ptx_kernel", "spir_kernel")
_GPU_TARGETS = ("amdgcn", "nvptx", "spir")
HOOKS = tuple(
    f'"instrument-function-{when}"' for when in ("entry", "exit", "entry-inlined", "exit-inlined")
)
_FREEING = frozenset(["free", "realloc"])
_NO_ATTRIBUTES = AttributeSet.EMPTY
_NOUNWIND = AttributeSet(["nounwind"])
_PASSED_IN_MEMORY = frozenset(["byval", "inalloca", "preallocated"])


class Program:
    """A module and what may be assumed about it. It is `q.program` in a rule.

    closed_world     the module is the whole program: no definition will be replaced, and a
                     function pointer points to a function whose address is taken here.
    respect_optnone  learn nothing from an `optnone` function, as the optimising passes do.
    """

    def __init__(
        self,
        module: Module,
        *,
        closed_world: bool = False,
        call_models: Iterable[CallModel] = (),
        respect_optnone: bool = False,
        virtual_uses: Iterable[VirtualUse] = (),
    ) -> None:
        self.module = module
        self.closed_world = closed_world
        self.respect_optnone = respect_optnone
        self.data_layout = module.certain_layout
        self.definitions = [f for f in module.functions if not f.is_declaration]
        self.virtually_used = [u.value for u in virtual_uses if isinstance(u.value, Function)]
        self.is_for_gpu = is_for_gpu(module)
        self.has_valid_null = any(f.has("null_pointer_is_valid") for f in module.functions)
        self._models = {model.name: model for model in call_models}
        self._has_callbacks = any(model.callbacks for model in self._models.values())
        interposition = module.flag("SemanticInterposition")
        self._interposes = isinstance(interposition, ConstantInt) and not interposition.is_zero

    def is_final(self, symbol: GlobalValue) -> bool:
        """Whether the linker keeps this very definition."""
        if symbol.is_declaration:
            return False
        if symbol.linkage in ("available_externally", "appending"):
            return False
        if symbol.is_local or self.closed_world:
            return True
        return symbol.linkage == "external" and (symbol.dso_local or not self._interposes)

    def is_transparent(self, alias: GlobalAlias) -> bool:
        """Whether an alias is sure to have its aliasee's address: neither can be replaced."""
        parts: list[Value] = [alias]
        for part in parts:
            if isinstance(part, GlobalValue):
                if not (self.is_final(part) and (part.dso_local or self.closed_world)):
                    return False
            if isinstance(part, GlobalAlias | ConstantExpr):
                parts += part.operands
        return True

    def hidden_uses(self, q: Query, value: Hashable) -> Sequence[VirtualUse]:
        """The users of a symbol that no use list shows. Every solve has them as virtual uses."""
        from attributor.attributes._hidden_uses import uses_of

        return uses_of(q, value) if isinstance(value, GlobalValue) else ()

    def may_change(self, function: Function) -> bool:
        """Whether a rewrite may touch the body."""
        if function.is_declaration:
            return False
        return function.attributes is _NO_ATTRIBUTES or not (
            function.has("naked") or (self.respect_optnone and function.has("optnone"))
        )


def is_for_gpu(module: Module) -> bool:
    return module.triple.startswith(_GPU_TARGETS)


@Input
def body(q: Query, function: Function) -> Sequence[Block]:
    """The blocks of a function."""
    return function.blocks


@Input
def use_list(q: Query, value: Value) -> Sequence[Use]:
    """The uses that the IR has now. `all_uses` is the query that honours virtual ones."""
    return value.uses


@Input
def model(q: Query, function: Function) -> CallModel | None:
    """The call model that applies to a function."""
    given = q.program._models
    name = function.name
    while name not in given and name.startswith("llvm."):
        name = name.rpartition(".")[0]
    found: CallModel | None = given.get(name)
    if found is None and function.is_declaration and (entry := table_name(function.name)):
        if has_known_shape(function.name, function.function_type) and _is_builtin(q, function):
            found = library_model(entry)
    return found if found and found._fits(function) else None


def has_callbacks(q: Query, function: Function) -> bool:
    """Whether the call model of a function says that it calls an operand."""
    found = model(q, function) if q.program._has_callbacks else None
    return found is not None and bool(found.callbacks)


def _is_builtin(q: Query, function: Function) -> bool:
    """Whether every call that may reach a declaration takes it for the library's function."""
    if function.is_intrinsic:
        return True
    uses = use_list(q, function)
    calls = [use.user for use in uses if isinstance(use.user, Call) and use.user.is_callee(use)]
    if len(calls) < len(uses):
        calls += _indirect_calls(q, function.module)
    opt_outs = ('"no-builtins"', f'"no-builtin-{function.name}"')
    return not function.has("nobuiltin") and not any(
        call.has("nobuiltin")
        or (call.has("strictfp") and isinstance(call.type, FloatType))
        or any(call.has(each) or call.function.has(each) for each in opt_outs)
        for call in calls
    )


@Input
def _indirect_calls(q: Query, module: Module) -> Sequence[Call]:
    return [
        call
        for function in q.program.definitions
        for block in body(q, function)
        for call in block.instructions
        if isinstance(call, Call) and not isinstance(call.callee, Function | InlineAsm)
    ]


@Input
def attribute_list(q: Query, position: Function | Argument | Result) -> AttributeSet:
    """The attributes of a function, argument or result, with those of its call model."""
    own = written(position)
    function = position if isinstance(position, Function) else position.function
    if function.name.startswith("llvm.coro."):
        # Their declarations hide the frame, which is safe only once coroutines are lowered.
        return _NOUNWIND if "nounwind" in own else _NO_ATTRIBUTES
    found = model(q, function)
    if found is None:
        return own
    if isinstance(position, Result):
        return found._result | own
    if isinstance(position, Argument):
        return found._argument(position.index) | own
    merged = found._attributes | own
    if "memory" in own and "memory" in found._attributes:
        return merged.with_("memory", own["memory"] & found._attributes["memory"])
    return merged


def stated(q: Query, position: Function | Call) -> AttributeSet:
    """The function attributes that the IR or a call model states. A call has only its own."""
    if isinstance(position, Function):
        return attribute_list(q, position)
    callee = position.callee
    if isinstance(callee, InlineAsm) and not callee.can_unwind:
        return position.attributes | _NOUNWIND
    return position.attributes


def stated_of_value(q: Query, position: Position) -> AttributeSet:
    """The attributes stated of an argument, a result, or a call's argument or result."""
    if isinstance(position, (Argument, Result)):
        return attribute_list(q, position)
    return written(position, result=True)


@Input
def doubt(q: Query, function: Function) -> str | None:
    """Why a function's body proves nothing about its calls, or None if it can be trusted."""
    program: Program = q.program
    if function.is_declaration:
        return "it is only declared"
    if not program.is_final(function) and not is_kernel(function):
        return f"the linker may pick another body for it ({function.linkage} linkage)"
    if function.has("naked") or function.prologue or any(map(function.has, HOOKS)):
        return "its code is not all in its body"
    if function.has("presplitcoroutine"):
        return "it is a coroutine that is yet to be split"
    if function.has("nobuiltin"):
        return "a call of it may be treated as the built-in function"
    if not _FREEING.isdisjoint(function.attributes.get("allockind", ())):
        return "a call of it frees, whatever its body does"
    if not program.may_change(function):
        return "it is optnone"
    found = model(q, function)
    return "its call model stands for its body" if found and found.is_opaque else None


def trust(q: Query, function: Function) -> None:
    """Give up unless the body of a function is what its calls run."""
    if reason := doubt(q, function):
        q.give_up(reason, at=function)


def is_kernel(function: Function) -> bool:
    return function.calling_convention in _KERNEL_CONVENTIONS


def null_is_valid(function: Function | None, pointer: Type) -> bool:
    """Whether an object may lie at address 0."""
    if isinstance(pointer, PointerType) and pointer.address_space != 0:
        return True
    return function is not None and function.has("null_pointer_is_valid")


def is_no_object(q: Query, pointer: Value, user: Instruction) -> bool:
    """Whether a pointer is a null through which neither `user` nor a callee of it can access."""
    if not isinstance(pointer, ConstantNull) or null_is_valid(user.function, pointer.type):
        return False
    return not (q.program.has_valid_null and isinstance(user, Call) and not intrinsic(user))


def may_be_missing(symbol: GlobalValue) -> bool:
    """Whether a symbol's address may be one at which there is no object."""
    return symbol.linkage == "extern_weak" or "absolute_symbol" in symbol.metadata


def is_copied(position: Argument | CallArgument) -> bool:
    """Whether the callee gets memory in place of the pointer that the caller wrote."""
    if isinstance(position, Argument):
        attributes = position.attributes
    else:
        attributes = position.call.argument_attributes[position.index]
    return attributes is not _NO_ATTRIBUTES and not _PASSED_IN_MEMORY.isdisjoint(attributes)


def intrinsic(value: Value) -> str:
    """For a call of an intrinsic, its name after "llvm."; otherwise the empty string.

    A call with the wrong operands for its name counts as a call of unknown code.
    """
    if isinstance(value, Call) and (name := value.operands[-1].name)[:5] == "llvm.":
        if isinstance(value.operands[-1], Function) and has_known_shape(name, value.function_type):
            return name[5:]
    return ""


def metadata_integers(node: object) -> list[ConstantInt]:
    """The operands of a metadata node if all are integers. Any other node says nothing."""
    operands = node.operands if isinstance(node, MDNode) else ()
    numbers = [each for each in operands if isinstance(each, ConstantInt)]
    return numbers if len(numbers) == len(operands) else []
