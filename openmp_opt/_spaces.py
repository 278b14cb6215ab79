"""Whether a pointer of sequential code is to a thread's own memory or to what the team shares.

Once every thread runs that code, a private pointer differs between threads and a shared one does
not. The rules take every pointer in shared memory to be shared; `_verdicts` refuses code that
could make that false.
"""

from __future__ import annotations

from typing import NamedTuple

from attributor.attributes import (
    Result,
    body,
    describe,
    intrinsic,
    is_reached,
    known_callers,
    loaded_values,
    objects_of,
    pointer_info,
    stripped,
)
from attributor.engine import FLAG, Query, attribute
from attributor.ir import (
    WRITE,
    Alloca,
    Argument,
    Call,
    Constant,
    ConstantNull,
    Function,
    Instruction,
    Load,
    MemoryAccess,
    PointerType,
    Poison,
    Return,
    Store,
    Undef,
    Value,
)
from openmp_opt._kernels import kernel_of
from openmp_opt._regions import bodies_run
from openmp_opt._runtime import Role, role_of

PRIVATE, SHARED = 1, 2
EITHER = PRIVATE | SHARED
_SHARED_SPACES, PRIVATE_ADDRESS_SPACE = (1, 3, 4), 5
_NAMES = ("no memory", "private memory", "shared memory", "private or shared memory")


class Context(NamedTuple):
    """A function with the spaces of its arguments. Without them it stands for every call.

    `holders` numbers the arguments that may point to private memory with a private pointer in it.
    """

    function: Function
    spaces: tuple[int, ...] | None = None
    holders: frozenset[int] = frozenset()

    def __str__(self) -> str:
        return describe(self.function)


class _In(NamedTuple):
    value: Value | Result
    context: Context

    def __str__(self) -> str:
        return describe(self.value)


class _Spaces:
    best = 0
    worst = EITHER

    def meet(self, a: int, b: int) -> int:
        return a | b

    def join(self, a: int, b: int) -> int:
        return a & b

    def describe(self, value: int) -> str:
        return _NAMES[value]


def space_of(q: Query, value: Value, context: Context) -> int:
    """What the pointers in a value may point to."""
    if not value.type.holds_pointer:
        return 0
    if isinstance(value.type, PointerType):
        if value.type.address_space in _SHARED_SPACES:
            return SHARED
        if not isinstance(value, (Argument, Alloca)):
            value = stripped(q.program.data_layout, value).base
    if (
        isinstance(value, Alloca)
        or getattr(value.type, "address_space", 0) == PRIVATE_ADDRESS_SPACE
    ):
        return PRIVATE
    if isinstance(value, Constant):
        return 0 if isinstance(value, (ConstantNull, Undef, Poison)) else SHARED
    if isinstance(value, Argument):
        if value.has("byval"):
            return PRIVATE
        if context.spaces is not None:
            return context.spaces[value.index]
        if kernel_of(q, value.function):
            return SHARED
    return q.get(_memory_space, _In(value, context))


def fitting_callees(q: Query, call: Call) -> list[Function] | None:
    """The user's functions that a call runs. None unless all are at hand, and fit."""
    callees = bodies_run(q, call)
    is_loop = bool(callees) and role_of(call) is not None
    for callee in callees or ():
        fits = len(callee.arguments) == 2 if is_loop else callee.function_type is call.function_type
        if not fits or callee.function_type.variadic:
            return None
    return callees


def callee_contexts(q: Query, call: Call, context: Context) -> list[Context] | None:
    """The `fitting_callees`, as the call runs them."""
    callees = fitting_callees(q, call)
    if not callees:
        return None if callees is None else []
    # A loop of the runtime passes an index, like operand 3, and then operand 2.
    passed = call.arguments if role_of(call) is None else (call.operands[3], call.operands[2])
    spaces = tuple([space_of(q, each, context) for each in passed])
    holders = frozenset(
        index
        for index, each in enumerate(passed)
        if spaces[index] & PRIVATE and may_hold_private(q, each, context)
    )
    return [Context(callee, spaces, holders) for callee in callees]


@attribute(_Spaces(), name="memory_space")
def _memory_space(q: Query, position: _In) -> int:
    value, context = position
    found = 0
    if isinstance(value, Result):
        for block in body(q, value.function):
            end = block.terminator
            if isinstance(end, Return) and end.value and is_reached(q, end):
                found |= space_of(q, end.value, context)
    elif isinstance(value, Argument):
        found = _of_argument(q, value)
    elif isinstance(value, Load):
        found = _of_load(q, value, context)
    elif isinstance(value, Call):
        found = _of_call(q, value, context)
    elif isinstance(value, MemoryAccess) or getattr(value, "opcode", "") == "va_arg":
        found = SHARED if space_of(q, value.operands[0], context) == SHARED else EITHER
    elif getattr(value, "opcode", "") == "inttoptr":
        found = SHARED
    else:
        for operand in value.operands:
            found |= space_of(q, operand, context)
    return found


def _of_argument(q: Query, argument: Argument) -> int:
    found = 0
    for value, caller in _passed_to(q, argument):
        found |= space_of(q, value, Context(caller))
    return found


def _passed_to(q: Query, argument: Argument) -> list[tuple[Value, Function]]:
    edges = known_callers(q, argument.function)
    if edges is None:
        q.give_up("not all of its callers are known", at=argument.function)
    passed = []
    for edge in edges:
        index = edge.operand_index(argument)
        if index is None:
            q.give_up("a call passes it something unknown", at=edge.call)
        passed.append((edge.call.operands[index], edge.call.function))
    return passed


def _of_load(q: Query, load: Load, context: Context) -> int:
    if not space_of(q, load.pointer, context) & PRIVATE:
        return SHARED
    held = q.get(loaded_values, load)
    if held is None:
        return EITHER if may_hold_private(q, load.pointer, context) else SHARED
    found = 0
    for value, is_local in held:
        within = context if is_local else Context(getattr(value, "function", context.function))
        found |= space_of(q, value, within)
    return found


def _of_call(q: Query, call: Call, context: Context) -> int:
    callees = callee_contexts(q, call, context) if role_of(call) is None else None
    found = 0
    if callees is None:
        for operand in call.arguments:
            found |= space_of(q, operand, context)
        # An intrinsic that is given no pointer may tell where the thread's frame is.
        is_own = bool(intrinsic(call)) and not any(a.type.holds_pointer for a in call.arguments)
        return EITHER if found & PRIVATE or is_own else SHARED
    for callee in callees:
        found |= q.get(_memory_space, _In(Result(callee.function), callee))
    return found


def may_hold_private(q: Query, pointer: Value, context: Context | None = None) -> bool:
    """Whether the object behind a pointer may have a private pointer in it.

    Without a context, in any call of its function.
    """

    def may_hold(found: Value) -> bool:
        if isinstance(found, Argument) and not found.has("byval"):
            if context and context.spaces is not None and found.function is context.function:
                return found.index in context.holders
        return isinstance(found, Alloca | Argument) and not q.get(_holds_no_private, found)

    objects = objects_of(q, pointer) if isinstance(pointer.type, PointerType) else None
    return objects is None or any(map(may_hold, objects))


def is_given_private(q: Query, argument: Argument) -> bool:
    """Whether an object that a caller passes may have a private pointer in it."""
    if kernel_of(q, argument.function):
        return False
    return any(may_hold_private(q, value) for value, _ in _passed_to(q, argument))


@attribute(FLAG, name="holds_no_private_pointer")
def _holds_no_private(q: Query, found: Alloca | Argument) -> bool:
    if isinstance(found, Argument):
        if is_given_private(q, found):
            q.give_up("a caller's object may hold one", at=found)
        if not found.has("byval"):
            return True
    info = q.require(pointer_info, found)
    if info.is_escaped:
        q.give_up("not all that is stored in it is known", at=found)
    for site, _, span in info.accesses(WRITE) or ():
        if writes_private(q, span.instruction if span else site):
            q.give_up("a private pointer may be stored in it", at=site)
    return True


def writes_private(q: Query, writer: Instruction, context: Context | None = None) -> bool:
    """Whether an instruction that writes memory may put a private pointer there.

    Without a context, in any call of its function.
    """
    context = context or Context(writer.function)
    if isinstance(writer, MemoryAccess):
        stored = writer.operands[:1] if isinstance(writer, Store) else writer.operands[1:]
        return any(space_of(q, each, context) & PRIVATE for each in stored)
    name = intrinsic(writer)
    if name.startswith(("memcpy.", "memmove.")):
        source = writer.operands[1]
        return bool(space_of(q, source, context) & PRIVATE) and may_hold_private(q, source, context)
    return (
        not name.startswith(("memset.", "lifetime."))
        and role_of(writer) is not Role.STATIC_SCHEDULE
    )
