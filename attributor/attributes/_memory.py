"""`memory(...)`: which kinds of memory a function reads and writes."""

from __future__ import annotations

from collections.abc import Iterator

from attributor.attributes import (
    _allocations,
    _calls,
    _flags,
    _liveness,
    _objects,
    _pointer_info,
    _summaries,
)
from attributor.attributes._accesses import NO_READ, NO_READ_PROVENANCE, NO_WRITE, allowed
from attributor.attributes._declare import functions
from attributor.attributes._edits import Edits
from attributor.attributes._positions import CallArgument, written
from attributor.attributes._program import intrinsic, is_copied, is_no_object, stated
from attributor.engine import Query, attribute
from attributor.errors import AttributorError
from attributor.ir import (
    READ,
    WRITE,
    Alloca,
    Argument,
    Call,
    CatchPad,
    CatchRet,
    ConstantNull,
    Fence,
    Function,
    GlobalVariable,
    Instruction,
    Load,
    MemoryAccess,
    MemoryEffects,
    PointerType,
    Store,
    Type,
    VAArg,
    Value,
)

_BOTH = READ | WRITE
_NONE, _ALL = MemoryEffects.NONE, MemoryEffects.ALL
_MAIN_LOCATIONS = ("argmem", "inaccessiblemem")
_ACCESS_NAMES = ("none", "read", "write", "readwrite")
_DENIALS = {READ: "read of", WRITE: "write of", _BOTH: "access to"}
_HARMLESS_BUNDLES = ("ptrauth", "kcfi", "convergencectrl")
_READING_BUNDLES = ("deopt", "funclet")


def _by_access(*locations: str) -> list[MemoryEffects]:
    return [MemoryEffects.of(dict.fromkeys(locations, access)) for access in range(4)]


_ARGUMENTS = _by_access("argmem")
_INACCESSIBLE = _by_access("inaccessiblemem")
_OTHER = _by_access("other", "errnomem")
_NOT_ARGUMENTS = _ALL.with_("argmem", 0)
_VOLATILE = _by_access("inaccessiblemem", "target_mem0", "target_mem1")[_BOTH]


class _Effects:
    best = _NONE
    worst = _ALL

    def meet(self, a: MemoryEffects, b: MemoryEffects) -> MemoryEffects:
        return a | b

    def join(self, a: MemoryEffects, b: MemoryEffects) -> MemoryEffects:
        return a & b

    def describe(self, value: MemoryEffects) -> str:
        default = value.access("other")
        shown = [where for where in _MAIN_LOCATIONS if value.access(where) != default]
        if value.access("errnomem") != default:
            shown.append("errnomem")
        parts = [f"{where}: {_ACCESS_NAMES[value.access(where)]}" for where in shown]
        return ", ".join([_ACCESS_NAMES[default]] * bool(default or not parts) + parts)

    def claim(self, value: MemoryEffects) -> str:
        """A few denied accesses read better than the long list of all that stays allowed."""
        denied = {where: _BOTH & ~value.access(where) for where in MemoryEffects.LOCATIONS}
        places = [where for where in denied if denied[where]]
        if set(denied.values()) in ({READ}, {WRITE}):
            return "no reads" if denied["other"] == READ else "no writes"
        if len(places) != 1:
            return self.describe(value)
        place = "other memory" if places == ["other"] else places[0]
        return f"no {_DENIALS[denied[places[0]]]} {place}"

    def part(self, name: str) -> MemoryEffects:
        """`argmem`, `write` or `argmem.write`: the claim that there is no such access."""
        words = name.split(".")
        kinds = {"read": READ, "write": WRITE}
        denied = kinds[words.pop()] if words[-1] in kinds else _BOTH
        if words and (len(words) > 1 or words[0] not in MemoryEffects.LOCATIONS):
            locations = ", ".join(MemoryEffects.LOCATIONS)
            raise AttributorError(
                f"memory has no part '{name}'; give read, write, LOCATION or LOCATION.read or"
                f" LOCATION.write, where LOCATION is one of {locations}"
            )
        left = dict.fromkeys(words or MemoryEffects.LOCATIONS, _BOTH & ~denied)
        return MemoryEffects.of(left, _BOTH)


def stated_effects(q: Query, position: Function | Call) -> MemoryEffects:
    effects: MemoryEffects = stated(q, position).get("memory", _ALL)
    return effects


def bundle_effects(call: Call) -> MemoryEffects:
    """What a call's operand bundles may do on top of its callee."""
    tags = [tag for tag, _ in call.bundles if tag not in _HARMLESS_BUNDLES]
    if not tags or intrinsic(call) == "assume":
        return _NONE
    return MemoryEffects.of({}, READ) if all(tag in _READING_BUNDLES for tag in tags) else _ALL


def _write_back(edits: Edits, position: Function | Call, effects: MemoryEffects) -> None:
    effects = edits.module.dialect.expressible(effects)
    effects &= written(position).get("memory", _ALL)
    if effects != _ALL:
        edits.add(position, "memory", effects)


@attribute(_Effects(), known=stated_effects, positions=functions, manifest=_write_back)
def memory(q: Query, position: Function | Call) -> MemoryEffects:
    """The memory that the function may read and write, by location."""
    if isinstance(position, Call):
        return _of_callees(q, position)
    effects = _NONE
    for instruction in _liveness.live_instructions(q, position):
        if isinstance(instruction, MemoryAccess | Call | Fence | VAArg | CatchPad | CatchRet):
            effects |= _apart_from_arguments(q, instruction)
    # Memory reached through a pointer of unknown origin counts as "other" above.
    unknown = effects.access("other")
    if position.function_type.variadic:
        effects |= q.blame(_ARGUMENTS[unknown], "it may use its variable arguments", at=position)
    for argument in position.arguments:
        effects |= _through_argument(q, argument, unknown)
    return effects


def _through_argument(q: Query, argument: Argument, unknown: int) -> MemoryEffects:
    if not isinstance(argument.type, PointerType):
        access = unknown if holds_pointer(argument.type) else 0
        return q.blame(_ARGUMENTS[access], "it may use a pointer inside an argument", at=argument)
    if is_copied(argument) and not argument.has("byval"):
        return q.blame(_ARGUMENTS[_BOTH], "the call itself clobbers this memory", at=argument)
    claims = q.get(_pointer_info.pointer_info, argument).claims
    limit = allowed(_summaries.stated_claims(q, argument))
    effects = _NONE
    for access, claim, verb in ((READ, NO_READ, "reads"), (WRITE, NO_WRITE, "writes")):
        if not claims & claim:
            part, reason = claim, f"it {verb} through an argument"
        elif not claims & NO_READ_PROVENANCE and unknown & access:
            part, reason = NO_READ_PROVENANCE, "it may use an escaped copy of an argument"
        else:
            continue
        because = (_pointer_info.pointer_info, argument, _pointer_info.claiming(part))
        effects |= q.blame(_ARGUMENTS[access & limit], reason, at=argument, because=because)
    return effects


def holds_pointer(type: Type) -> bool:
    pending, seen = [type], {type}
    for current in pending:
        if isinstance(current, PointerType):
            return True
        pending += [inner for inner in current.contained if inner not in seen]
        seen.update(current.contained)
    return False


def _of_callees(q: Query, call: Call) -> MemoryEffects:
    """The effects of a call, in which argument memory is that of the call's own operands."""
    effects = q.blame(bundle_effects(call), "an operand bundle may access memory", at=call)
    if _flags.is_volatile(call):
        effects |= q.blame(_VOLATILE, "a volatile access may touch any hidden state", at=call)
    for edge in _calls.call_edges(q, call):
        found = q.get(memory, edge.callee)
        if not edge.is_exact:  # its arguments may be other pointers than the call's
            found |= _OTHER[found.access("argmem")]
            if not edge.is_callback:  # and the call's pointers may arrive as integers
                found |= _ARGUMENTS[found.access("other")]
        effects |= q.blame(found, "a callee has the effect", because=(memory, edge.callee))
    return effects


def of_call(q: Query, call: Call) -> tuple[MemoryEffects, Function | Call]:
    """The effects of a call, and the position that they were read from."""
    callee = call.callee
    if isinstance(callee, Function) and _calls.is_plain(q, call):
        return q.get(memory, callee) & stated_effects(q, call), callee
    return q.get(memory, call), call


def _apart_from_arguments(q: Query, instruction: Instruction) -> MemoryEffects:
    """What an instruction does to memory, but for what the arguments' pointer info lists."""
    if _flags.is_ordered(instruction) or isinstance(instruction, CatchPad | CatchRet):
        return q.blame(_NOT_ARGUMENTS, "it orders the accesses of other code")
    effects = _NONE
    if _flags.is_volatile(instruction):
        effects = q.blame(_VOLATILE, "a volatile access may touch any hidden state")
    if isinstance(instruction, Load) and instruction.ordering == "monotonic":
        # LLVM hoists a call that only reads out of a loop, even one that waits for another thread.
        effects |= q.blame(_INACCESSIBLE[WRITE], "it may poll what another thread writes")
    if isinstance(instruction, Call):
        called, source = of_call(q, instruction)
        effects |= q.blame(called & _NOT_ARGUMENTS, "it makes a call", because=(memory, source))
        if instruction.tail == "musttail" and instruction.function_type.variadic:
            forwarded = _ARGUMENTS[called.access("argmem")]
            effects |= q.blame(forwarded, "it forwards its variable arguments")
        for pointer, access in _passed_pointers(q, instruction, called.access("argmem")):
            effects |= _through(q, instruction, pointer, access, called)
    elif isinstance(instruction, MemoryAccess):
        effects |= _through(q, instruction, instruction.pointer, access_of(instruction), effects)
    elif isinstance(instruction, VAArg):
        effects |= _through(q, instruction, instruction.pointer, _BOTH)
        effects |= q.blame(_OTHER[READ], "it reads variable arguments")
    return effects


def access_of(instruction: MemoryAccess) -> int:
    if isinstance(instruction, Load):
        return READ
    return WRITE if isinstance(instruction, Store) else _BOTH


def _passed_pointers(q: Query, call: Call, limit: int) -> Iterator[tuple[Value, int]]:
    for index, value in enumerate(call.arguments):
        if not isinstance(value.type, PointerType):
            if limit and holds_pointer(value.type):
                yield value, limit
        elif not isinstance(value, Alloca):
            yield value, _summaries.access_during_call(q, CallArgument(call, index))


def _through(
    q: Query, user: Instruction, pointer: Value, access: int, besides: MemoryEffects = _NONE
) -> MemoryEffects:
    """`besides` is what else the user does. If that hints at a volatile access, null is memory."""
    if not access or isinstance(pointer, Alloca):
        return _NONE
    objects = _objects.objects_of(q, pointer) if isinstance(pointer.type, PointerType) else None
    if objects is None:
        return q.blame(_OTHER[access], "it uses a pointer of unknown origin")
    is_allocator = isinstance(user, Call) and bool(_allocations.kind(q, user))
    effects, may_be_volatile = (
        _NONE,
        besides.access("inaccessiblemem") == _BOTH and not is_allocator,
    )
    for found in objects:
        match found:
            case Alloca():
                pass
            case Argument():
                effects |= _through_escaped_copy(q, found, access)
            case Call():
                effects |= q.blame(_INACCESSIBLE[access], "it uses memory that it allocated")
                if may_be_volatile:
                    effects |= q.blame(_OTHER[access], "a failed allocation gives it null")
            case GlobalVariable() if found.is_constant and not found.externally_initialized:
                effects |= q.blame(_OTHER[access & WRITE], "it may write to a constant")
            case ConstantNull() if not may_be_volatile and is_no_object(q, found, user):
                pass
            case _:
                effects |= q.blame(_OTHER[access], "it uses a global")
    return effects


def _through_escaped_copy(q: Query, argument: Argument, access: int) -> MemoryEffects:
    """An access can be traced back to an argument whose pointer info has lost sight of it."""
    if not q.get(_pointer_info.pointer_info, argument).is_escaped:
        return _NONE
    limit = allowed(_summaries.stated_claims(q, argument))
    return q.blame(_ARGUMENTS[access & limit], "it may use an escaped copy of an argument")
