"""`memory(...)`: which kinds of memory a function reads and writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor.attributes import (
    _allocations,
    _calls,
    _flags,
    _liveness,
    _objects,
    _pointer_info,
    _pointer_uses,
    _summaries,
)
from attributor.attributes._accesses import NO_READ_PROVENANCE, allowed, claiming, each_claim
from attributor.attributes._addresses import base_of
from attributor.attributes._declare import functions
from attributor.attributes._edits import Edits
from attributor.attributes._positions import CallArgument, written
from attributor.attributes._program import body, intrinsic, is_copied, is_no_object, stated, trust
from attributor.engine import Input, Query, attribute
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
_TOUCHING = (MemoryAccess, Call, Fence, VAArg, CatchPad, CatchRet)
_USES_ARGUMENT = {READ: "it reads through an argument", WRITE: "it writes through an argument"}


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
        return b if a is _NONE or a is b else a | b

    def join(self, a: MemoryEffects, b: MemoryEffects) -> MemoryEffects:
        return b if a is _ALL or a is b else a & b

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
    if not call.bundles:
        return _NONE
    tags = [tag for tag, _ in call.bundles if tag not in _HARMLESS_BUNDLES]
    if not tags or intrinsic(call) == "assume":
        return _NONE
    return MemoryEffects.of({}, READ) if all(tag in _READING_BUNDLES for tag in tags) else _ALL


def _write_back(edits: Edits, position: Function | Call, effects: MemoryEffects) -> None:
    old = written(position).get("memory", _ALL)
    if effects == old:
        return
    effects = edits.module.dialect.expressible(effects) & old
    if effects != _ALL:
        edits.add(position, "memory", effects)


class _Accesses(NamedTuple):
    """Ordinary loads, stores or atomic updates of one kind, at offsets from one pointer."""

    base: Value
    access: int
    instructions: list[Instruction]


class _Called(NamedTuple):
    """A call, with the position that its effects are read from and the pointers that it passes."""

    call: Call
    source: Function | Call
    limit: MemoryEffects
    pointers: Sequence[tuple[int, Value, Argument | None]]  # operand, base, `plain_formal`


@Input
def _footprint(q: Query, function: Function) -> Sequence[_Accesses | _Called | Instruction]:
    """What in a body may touch memory other than its own stack slots."""
    parts: list[_Accesses | _Called | Instruction] = []
    groups: dict[tuple[Value, int], _Accesses] = {}
    for block in body(q, function):
        for each in block.instructions:
            if not isinstance(each, _TOUCHING):
                continue
            if isinstance(each, MemoryAccess) and not each.volatile and each.ordering is None:
                key = (base_of(q, each.pointer), _pointer_uses.access_of(each))
                if key in groups:
                    groups[key].instructions.append(each)
                elif not isinstance(key[0], Alloca):
                    groups[key] = _Accesses(*key, [each])
                    parts.append(groups[key])
            elif isinstance(each, Call) and each.tail != "musttail":
                parts.append(each if _flags.is_volatile(each) else _called(q, each))
            else:
                parts.append(each)
    return parts


def _called(q: Query, call: Call) -> _Called:
    callee = call.callee
    is_plain = _calls.is_plain(q, call)
    pointers = []
    for index, value in enumerate(call.arguments):
        if value.type.holds_pointer and not isinstance(base := base_of(q, value), Alloca):
            formal = _summaries.plain_formal(q, call, index) if is_plain else None
            pointers.append((index, base, formal))
    if is_plain and isinstance(callee, Function):
        return _Called(call, callee, stated_effects(q, call), pointers)
    return _Called(call, call, _ALL, pointers)


@attribute(_Effects(), known=stated_effects, positions=functions, manifest=_write_back)
def memory(q: Query, position: Function | Call) -> MemoryEffects:
    """The memory that the function may read and write, by location."""
    if isinstance(position, Call):
        return _of_callees(q, position)
    trust(q, position)
    effects = _NONE
    for part in _footprint(q, position):
        if isinstance(part, _Accesses):
            found = _of_accesses(q, part)
        elif isinstance(part, _Called):
            found = _of_called(q, part) if _liveness.is_reached(q, part.call) else _NONE
        else:
            found = _of_unusual(q, part) if _liveness.is_reached(q, part) else _NONE
        if found is not _NONE and not found <= effects:
            effects |= found
            if effects >= _NOT_ARGUMENTS:
                break
    # Memory reached through a pointer of unknown origin counts as "other" above.
    unknown = effects.access("other")
    if position.function_type.variadic:
        effects |= q.blame(_ARGUMENTS[unknown], "it may use its variable arguments", at=position)
    for argument in position.arguments:
        if isinstance(argument.type, PointerType):
            effects |= _through_argument(q, argument, unknown)
        elif unknown and argument.type.holds_pointer:
            reason = "it may use a pointer inside an argument"
            effects |= q.blame(_ARGUMENTS[unknown], reason, at=argument)
    return effects


def _through_argument(q: Query, argument: Argument, unknown: int) -> MemoryEffects:
    if is_copied(argument) and not argument.has("byval"):
        return q.blame(_ARGUMENTS[_BOTH], "the call itself clobbers this memory", at=argument)
    claims = q.get(_pointer_info.pointer_info, argument).claims
    listed = allowed(claims)
    accesses = listed if claims & NO_READ_PROVENANCE else listed | unknown
    if accesses:
        accesses &= allowed(_summaries.stated_claims(q, argument))
    for access in each_claim(accesses):
        part, reason = access, _USES_ARGUMENT[access]
        if not listed & access:
            part, reason = NO_READ_PROVENANCE, "it may use an escaped copy of an argument"
        because = (_pointer_info.pointer_info, argument, claiming(part))
        q.blame(_ARGUMENTS[access], reason, at=argument, because=because)
    return _ARGUMENTS[accesses]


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


def _is_accounted_for(q: Query, base: Value) -> bool:
    """Whether it is an argument whose pointer info lists all that is done through it."""
    if not isinstance(base, Argument) or not isinstance(base.type, PointerType):
        return False
    return bool(q.get(_pointer_info.pointer_info, base).claims & NO_READ_PROVENANCE)


def _of_accesses(q: Query, group: _Accesses) -> MemoryEffects:
    if not _is_accounted_for(q, group.base):
        for instruction in group.instructions:
            if _liveness.is_reached(q, instruction):
                q.at = instruction
                return _through(q, instruction, group.base, group.access)
    return _NONE


def _of_called(q: Query, part: _Called) -> MemoryEffects:
    call, source, limit, pointers = part
    q.at = call
    called = q.get(memory, source)
    if limit is not _ALL:
        called &= limit
    effects = q.blame(called & _NOT_ARGUMENTS, "it makes a call", because=(memory, source))
    if effects == _NOT_ARGUMENTS:  # which counts for every argument that has escaped
        return effects
    for index, base, formal in pointers:
        if _is_accounted_for(q, base):
            continue
        if not isinstance(base.type, PointerType):
            access = called.access("argmem")
        elif formal is None:
            access = allowed(_summaries.at_call(q, CallArgument(call, index))[0].claims)
        else:
            access = allowed(q.get(_summaries.argument_effects, formal).claims)
        effects |= _through(q, call, base, access, called)
    return effects


def _of_unusual(q: Query, instruction: Instruction) -> MemoryEffects:
    """What an instruction does to memory, but for what the arguments' pointer info lists."""
    q.at = instruction
    if _flags.is_ordered(instruction) or isinstance(instruction, CatchPad | CatchRet):
        return q.blame(_NOT_ARGUMENTS, "it orders the accesses of other code")
    effects = _NONE
    if _flags.is_volatile(instruction):
        effects = q.blame(_VOLATILE, "a volatile access may touch any hidden state")
    if isinstance(instruction, Load) and instruction.ordering == "monotonic":
        # LLVM hoists a call that only reads out of a loop, even one that waits for another thread.
        effects |= q.blame(_INACCESSIBLE[WRITE], "it may poll what another thread writes")
    if isinstance(instruction, Call):
        effects |= _of_called(q, _called(q, instruction))
        if instruction.tail == "musttail" and instruction.function_type.variadic:
            forwarded = _ARGUMENTS[of_call(q, instruction)[0].access("argmem")]
            effects |= q.blame(forwarded, "it forwards its variable arguments")
    elif isinstance(instruction, MemoryAccess):
        access = _pointer_uses.access_of(instruction)
        effects |= _through(q, instruction, instruction.pointer, access, effects)
    elif isinstance(instruction, VAArg):
        effects |= _through(q, instruction, instruction.pointer, _BOTH)
        effects |= q.blame(_OTHER[READ], "it reads variable arguments")
    return effects


def _through(
    q: Query, user: Instruction, pointer: Value, access: int, besides: MemoryEffects = _NONE
) -> MemoryEffects:
    """`besides` is what else the user does. If that hints at a volatile access, null is memory."""
    if not access:
        return _NONE
    objects = _objects.objects_of(q, pointer) if isinstance(pointer.type, PointerType) else None
    if objects is None:
        return q.blame(_OTHER[access], "it uses a pointer of unknown origin")
    effects = _NONE
    may_be_volatile = besides.access("inaccessiblemem") == _BOTH and not (
        isinstance(user, Call) and _allocations.kind(q, user)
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
    if _is_accounted_for(q, argument):
        return _NONE
    limit = allowed(_summaries.stated_claims(q, argument))
    return q.blame(_ARGUMENTS[access & limit], "it may use an escaped copy of an argument")
