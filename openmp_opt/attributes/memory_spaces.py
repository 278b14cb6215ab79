"""Whether a pointer of sequential code is to a thread's own memory or to what the team shares.

Once every thread runs that code, a private pointer differs between threads and a shared one does
not. The rules take every pointer in shared memory to be shared; `step_of` refuses code that
could make that false.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from attributor import ir
from attributor.attributes import (
    Result,
    describe,
    intrinsic,
    known_callers,
    loaded_values,
    objects_of,
    pointer_info,
    reached_instructions,
    stripped,
)
from attributor.engine import FLAG, Query, attribute
from attributor.portable import Members
from openmp_opt.attributes.parallel_regions import bodies_run
from openmp_opt.runtime.functions import Role, role_of
from openmp_opt.runtime.kernels import kernel_of

PRIVATE, SHARED, EITHER = 1, 2, 3  # as bits
GLOBAL_SPACE, TEAM_SPACE, CONSTANT_SPACE, STACK_SPACE = 1, 3, 4, 5  # on nvptx and on amdgcn


class Context(NamedTuple):
    """A function with the spaces of its arguments. Without them it stands for every call.

    `holders` numbers the arguments that may point to private memory with a private pointer in it.
    """

    function: ir.Function
    spaces: tuple[int, ...] | None = None
    holders: frozenset[int] = frozenset()

    def __str__(self) -> str:
        return describe(self.function)


class _InContext(NamedTuple):
    value: ir.Value | Result
    context: Context

    def __str__(self) -> str:
        return describe(self.value)


class _Spaces(Members):
    worst = EITHER

    def describe(self, value: int) -> str:
        return ("no", "private", "shared", "private or shared")[value] + " memory"


def address_space(value: ir.Value) -> int:
    """That of a pointer; 0 for any other value."""
    return value.type.address_space if isinstance(value.type, ir.PointerType) else 0


def space_of(q: Query, value: ir.Value, context: Context) -> int:
    """What the pointers in a value may point to."""
    if not value.type.holds_pointer:
        return 0
    if address_space(value) in (GLOBAL_SPACE, TEAM_SPACE, CONSTANT_SPACE):
        return SHARED
    match base := stripped(q.program.data_layout, value).base:
        case _ if isinstance(base, ir.Alloca) or address_space(base) == STACK_SPACE:
            return PRIVATE
        case ir.Constant():
            return 0 if isinstance(base, ir.ConstantNull | ir.Undef | ir.Poison) else SHARED
        case ir.Argument() if base.has("byval"):
            return PRIVATE
        case ir.Argument() if context.spaces is not None:
            return context.spaces[base.index]
        case ir.Argument() if kernel_of(q, base.function):
            return SHARED
    return q.get(memory_space, _InContext(base, context))


def spaces_of(q: Query, values: Iterable[ir.Value], context: Context) -> int:
    """What the pointers in any of some values may point to."""
    return _union(space_of(q, each, context) for each in values)


def _union(spaces: Iterable[int]) -> int:
    return reduce(or_, spaces, 0)


@attribute(_Spaces())
def memory_space(q: Query, position: _InContext) -> int:
    """`space_of` a value that comes from other values or from memory."""
    value, context = position
    match value:
        case Result(function):
            ends = (each for each in reached_instructions(q, function) if each.opcode == "ret")
            return _union(spaces_of(q, end.operands, context) for end in ends)
        case ir.Argument():
            return _union(space_of(q, v, Context(caller)) for v, caller in _passed_to(q, value))
        case ir.Load():
            return _of_load(q, value, context)
        case ir.Call():
            return _of_call(q, value, context)
        case ir.MemoryAccess() | ir.VAArg():
            return SHARED if space_of(q, value.pointer, context) == SHARED else EITHER
        case ir.Cast(opcode="inttoptr"):
            return SHARED
    return spaces_of(q, value.operands, context)


def _passed_to(q: Query, argument: ir.Argument) -> list[tuple[ir.Value, ir.Function]]:
    """What each call passes, with the function that makes it. Gives up unless all is known."""
    edges = known_callers(q, argument.function)
    if edges is None:
        q.give_up("not all of its callers are known", at=argument.function)
    passed = []
    for edge in edges:
        if (index := edge.operand_index(argument)) is None:
            q.give_up("a call passes it something unknown", at=edge.call)
        passed.append((edge.call.operands[index], edge.call.function))
    return passed


def _of_load(q: Query, load: ir.Load, context: Context) -> int:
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


def _of_call(q: Query, call: ir.Call, context: Context) -> int:
    callees = callee_contexts(q, call, context) if role_of(call) is None else None
    if callees is not None:
        return _union(q.get(memory_space, _InContext(Result(c.function), c)) for c in callees)
    # An intrinsic that is given no pointer may tell where the thread's frame is.
    is_own = bool(intrinsic(call)) and not any(a.type.holds_pointer for a in call.arguments)
    return EITHER if is_own or spaces_of(q, call.arguments, context) & PRIVATE else SHARED


def callee_contexts(q: Query, call: ir.Call, context: Context) -> list[Context] | None:
    """The user's functions as a call runs them. None unless all are at hand, and fit the call."""
    callees = bodies_run(q, call)
    if not callees:
        return None if callees is None else []
    is_loop = role_of(call) is not None
    for callee in callees:
        fits = len(callee.arguments) == 2 if is_loop else callee.function_type is call.function_type
        if not fits or callee.function_type.variadic:
            return None
    # A loop of the runtime passes an index, like operand 3, and then operand 2.
    passed = (call.operands[3], call.operands[2]) if is_loop else call.arguments
    spaces = tuple(space_of(q, each, context) for each in passed)
    holders = frozenset(n for n, each in enumerate(passed) if leads_to_private(q, each, context))
    return [Context(callee, spaces, holders) for callee in callees]


def leads_to_private(q: Query, pointer: ir.Value, context: Context) -> bool:
    """Whether a pointer may be to private memory that has a private pointer in it."""
    return bool(space_of(q, pointer, context) & PRIVATE) and may_hold_private(q, pointer, context)


def may_hold_private(q: Query, pointer: ir.Value, context: Context | None = None) -> bool:
    """Whether the object behind a pointer may have a private pointer in it.

    Without a context, the answer is for any call of its function.
    """

    def may_hold(found: ir.Value) -> bool:
        if isinstance(found, ir.Argument) and not found.has("byval"):
            if context and context.spaces is not None and found.function is context.function:
                return found.index in context.holders
        return isinstance(found, ir.Alloca | ir.Argument) and not q.get(holds_no_private, found)

    if not isinstance(pointer.type, ir.PointerType):
        return True
    if (objects := objects_of(q, pointer)) is not None:
        return any(map(may_hold, objects))
    base = stripped(q.program.data_layout, pointer).base
    return not (isinstance(base, ir.Load) and q.get(leads_to_no_private, base))


@attribute(FLAG, name="leads_to_no_private_pointer")
def leads_to_no_private(q: Query, load: ir.Load) -> bool:
    """No private pointer is in any object whose address is loaded, be it in a caller's frame."""
    held = q.require(loaded_values, load)
    if held is None or any(may_hold_private(q, value) for value, _ in held):
        q.give_up("it may load the address of an object that holds one", at=load)
    return True


def may_be_given_private(q: Query, argument: ir.Argument) -> bool:
    """Whether an object that a caller passes may have a private pointer in it."""
    passed = () if kernel_of(q, argument.function) else _passed_to(q, argument)
    return any(may_hold_private(q, value) for value, _ in passed)


@attribute(FLAG, name="holds_no_private_pointer")
def holds_no_private(q: Query, found: ir.Alloca | ir.Argument) -> bool:
    """No private pointer is ever in the object."""
    if isinstance(found, ir.Argument):
        if may_be_given_private(q, found):
            q.give_up("a caller's object may hold one", at=found)
        if not found.has("byval"):
            return True
    info = q.require(pointer_info, found)
    if info.is_escaped:
        q.give_up("not all that is stored in it is known", at=found)
    for site, _, span in info.accesses(ir.WRITE) or ():
        if writes_private(q, span.instruction if span else site):
            q.give_up("a private pointer may be stored in it", at=site)
    return True


def writes_private(q: Query, writer: ir.Instruction, context: Context | None = None) -> bool:
    """Whether an instruction that writes memory may put a private pointer there.

    Without a context, the answer is for any call of its function.
    """
    context = context or Context(writer.function)
    if isinstance(writer, ir.MemoryAccess):
        stored = writer.operands[:1] if isinstance(writer, ir.Store) else writer.operands[1:]
        return bool(spaces_of(q, stored, context) & PRIVATE)
    name = intrinsic(writer)
    if name.startswith(("memcpy.", "memmove.")):
        return leads_to_private(q, writer.operands[1], context)
    return not (
        name.startswith(("memset.", "lifetime.")) or role_of(writer) is Role.STATIC_SCHEDULE
    )
