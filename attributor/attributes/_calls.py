"""Call edges: what a call can reach, and from where a function can be reached."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from attributor.attributes import _constants, _liveness
from attributor.attributes._declare import functions, indirect_calls
from attributor.attributes._models import Callback
from attributor.attributes._positions import describe
from attributor.attributes._program import has_callbacks, metadata_integers, model, use_list
from attributor.attributes._sets import Choices, Ordered
from attributor.engine import Attribute, Input, Query, attribute
from attributor.ir import (
    Argument,
    AttributeSet,
    BlockAddress,
    Call,
    ConstantExpr,
    ConstantNull,
    DSOLocalEquivalent,
    Function,
    GlobalAlias,
    GlobalValue,
    InlineAsm,
    Module,
    NoCFI,
    Undef,
    Use,
    Value,
)
from attributor.portable import _rules


class CallEdge(NamedTuple):
    """One way in which a call runs a function.

    A direct edge has no `operands`. For a callback they give, for each argument of `callee`, the
    number of the call's operand that it receives, or None.
    """

    call: Call
    callee: Function
    operands: tuple[int | None, ...] | None = None

    @property
    def is_callback(self) -> bool:
        return self.operands is not None

    @property
    def is_exact(self) -> bool:
        """Whether the call is direct and has its callee's signature."""
        return self.operands is None and self.call.function_type is self.callee.function_type

    def operand_index(self, argument: Argument) -> int | None:
        """The operand of the call that `argument` receives, if that is known."""
        index: int | None = argument.index
        if self.operands is not None:
            index = self.operands[argument.index] if argument.index < len(self.operands) else None
        if index is None or index >= len(self.call.argument_attributes):
            return None
        if self.operands is None and self.call.function_type is not self.callee.function_type:
            # The same registers carry a prefix of the arguments; past a mismatch nothing is sure.
            passed, expected = self.call.function_type, self.callee.function_type
            if passed.variadic != expected.variadic:
                return None
            if passed.parameters[: index + 1] != expected.parameters[: index + 1]:
                return None
        return index if self.call.operands[index].type is argument.type else None

    def __str__(self) -> str:
        return describe(self.call)


def _resolved(q: Query, value: Value) -> Value:
    """The function that a constant is another name for; otherwise any value that is not one."""
    while True:
        if isinstance(value, GlobalAlias) and q.program.is_transparent(value):
            value = value.aliasee
        elif isinstance(value, DSOLocalEquivalent | NoCFI) or (
            isinstance(value, ConstantExpr) and value.opcode in ("bitcast", "addrspacecast")
        ):
            value = value.operands[0]
        else:
            return value


def _functions_in(q: Query, pointer: Value) -> frozenset[Function] | None:
    values = _constants.constants(q, pointer)
    if values is None:
        return None
    found = [_resolved(q, value) for value in values if not isinstance(value, Undef)]
    if not null_may_be_called(pointer):
        found = [value for value in found if not isinstance(value, ConstantNull)]
    known = [value for value in found if isinstance(value, Function)]
    return Ordered(known) if len(known) == len(found) else None


def null_may_be_called(pointer: Value) -> bool:
    function = getattr(pointer, "function", None)
    valid = function is not None and function.has("null_pointer_is_valid")
    return valid or getattr(pointer.type, "address_space", 0) != 0


@Input
def address_taken(q: Query, module: Module) -> frozenset[Function]:
    """The functions that a pointer made in this module can point to."""

    def escapes(use: Use) -> bool:
        user = use.user
        return not (
            isinstance(user, BlockAddress) or (isinstance(user, Call) and user.is_callee(use))
        )

    return Ordered(f for f in module.functions if any(map(escapes, use_list(q, f))))


_TARGETS = Choices[Function]()


@attribute(_TARGETS, positions=indirect_calls)
def call_targets(q: Query, call: Call) -> frozenset[Function] | None:
    """The functions that a call can go to."""
    if isinstance(call.callee, InlineAsm):
        q.give_up("it is inline assembly", at=call)
    found = _functions_in(q, call.callee)
    if listed := call.metadata.get("callees"):
        if all(isinstance(each, Function) for each in listed.operands):
            found = _TARGETS.join(found, Ordered(listed.operands))
    if found is None and q.program.closed_world and not isinstance(call.callee, GlobalValue):
        found = _any_taken_function(q, call)
    if found is None:
        because = (_constants.potential_constants, call.callee)
        q.give_up("its target is not known", at=call, because=because)
    return found


def _any_taken_function(q: Query, call: Call) -> frozenset[Function]:
    # A virtual use may be a new pointer to its function.
    taken = address_taken(q, q.program.module)
    return Ordered(
        function
        for function in (*taken, *q.program.virtually_used)
        if function.calling_convention == call.calling_convention
    )


def _callback_edge(call: Call, broker: Function, callback: Callback, callee: Function) -> CallEdge:
    rest = range(len(broker.arguments), len(call.arguments)) if callback.variadic else ()
    return CallEdge(call, callee, (*callback.arguments, *rest))


@Input
def _callbacks(q: Query, broker: Function) -> Sequence[Callback]:
    """The calls that a function makes of its operands, from its call model or `!callback`."""
    if (found := model(q, broker)) and found.callbacks:
        return found.callbacks
    listed = broker.metadata.get("callback")
    made = []
    for encoding in map(metadata_integers, listed.operands if listed else ()):
        if len(encoding) < 2:
            return ()
        callee, *passed, variadic = (number.signed for number in encoding)
        made.append(Callback(callee, [None if n < 0 else n for n in passed], bool(variadic)))
    return made


def known_edges(q: Query, call: Call) -> list[CallEdge] | None:
    """The functions that a call runs, with the callbacks of call models; None if not all known."""
    callee = call.operands[-1]
    if isinstance(callee, Function) and not has_callbacks(q, callee):
        return [CallEdge(call, callee)]
    targets = (callee,) if isinstance(callee, Function) else q.get(call_targets, call)
    if targets is None:
        return None
    edges = []
    for target in targets:
        edges.append(CallEdge(call, target))
        found = model(q, target)
        for callback in found.callbacks if found else ():
            called = _functions_in(q, call.operands[callback.callee])
            if called is None or call.function_type is not target.function_type:
                return None
            edges += [_callback_edge(call, target, callback, each) for each in called]
    return edges


def call_edges(q: Query, call: Call) -> list[CallEdge]:
    """The edges out of a call. Gives up if they are not all known."""
    q.at = call
    edges = known_edges(q, call)
    if edges is None:
        q.give_up("it calls unknown code", because=(call_targets, call))
    return edges


def callees(q: Query, call: Call) -> list[Function]:
    """The functions that a call runs. Gives up if they are not all known."""
    return [edge.callee for edge in call_edges(q, call)]


def is_plain(q: Query, call: Call) -> bool:
    """Whether a call does just what the one function that it names does."""
    callee = call.operands[-1]
    if not isinstance(callee, Function) or callee.function_type is not call.function_type:
        return False
    return not call.bundles and not has_callbacks(q, callee)


def holds_of_call(q: Query, flag: Attribute[Any, bool], call: Call) -> bool:
    """A function flag at a call, without a node of its own for a plain call."""
    if is_plain(q, call):
        if call.attributes is AttributeSet.EMPTY:
            return q.get(flag, call.operands[-1])
        if not call.has("memory") and not call.has("convergent"):
            return call.has(flag.name) or q.get(flag, call.callee)
    return q.get(flag, call)


_CALLERS = Choices[CallEdge]()


@attribute(_CALLERS, positions=functions)
def callers(q: Query, function: Function) -> frozenset[CallEdge] | None:
    """The live calls of a function, callbacks included."""
    if function.has("naked"):
        q.give_up("its code is not all in its body", at=function)
    if function.has("speculatable"):
        q.give_up("later passes may call it where the program does not", at=function)
    edges: list[CallEdge] = []
    names: list[GlobalValue] = [function]
    for name in names:
        _liveness.need_all_uses(q, name)
        for use in _rules.calls_among(q, _liveness.live_uses(q, name, _call_uses(q, name))):
            edges += use.edges
            if isinstance(use.at, GlobalAlias):
                names.append(use.at)
    return Ordered(edges)


class _CallUse(NamedTuple):
    at: Value
    owner: GlobalValue | None
    is_call: bool  # or else harmless: a block address, or an alias whose own uses tell
    edges: Sequence[CallEdge]


@Input
def _call_uses(q: Query, name: GlobalValue) -> Sequence[_CallUse]:
    """The uses of a function, or of an alias of one."""
    function: Value = name
    while isinstance(function, GlobalAlias):
        function = function.aliasee
    found = []
    for user, owner, use in _liveness.mentions(q, name):
        edges: Sequence[CallEdge] = ()
        if isinstance(user, GlobalAlias):
            is_call = user.aliasee is name
        elif (
            isinstance(user, Call)
            and isinstance(function, Function)
            and _resolved(q, use.value) is function
        ):
            edges = _edges_through(q, user, use.index, function)
            is_call = bool(edges)
        else:
            is_call = isinstance(use.value, BlockAddress)
        found.append(_CallUse(user, owner, is_call, edges))
    return found


def _edges_through(q: Query, call: Call, index: int, function: Function) -> list[CallEdge]:
    if index == len(call.operands) - 1:
        return [CallEdge(call, function)]
    broker = call.callee
    if not isinstance(broker, Function) or broker.function_type is not call.function_type:
        return []
    callbacks = [each for each in _callbacks(q, broker) if each.callee == index]
    return [_callback_edge(call, broker, each, function) for each in callbacks]


def call_sites(q: Query, function: Function) -> Iterator[CallEdge]:
    """Every live call of a function. Gives up if there may be others, virtual ones included."""
    for edge in q.require(callers, function) or ():
        q.at = edge.call
        yield edge


def known_callers(q: Query, function: Function) -> frozenset[CallEdge] | None:
    """The calls that a function's arguments come from, or None if not all are known.

    Nothing is claimed of a function that is never mentioned, though anything would be true.
    """
    return q.get(callers, function) if function.is_local and _may_inherit(q, function) else None


@Input
def _may_inherit(q: Query, function: Function) -> bool:
    return bool(use_list(q, function)) and q.program.may_change(function)
