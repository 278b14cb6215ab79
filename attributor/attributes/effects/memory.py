"""`memory(...)`: which kinds of memory a function reads and writes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from attributor import ir
from attributor.attributes.control import call_targets, liveness
from attributor.attributes.framework.declare import functions
from attributor.attributes.framework.edits import Edits
from attributor.attributes.framework.positions import CallArgument, written
from attributor.attributes.framework.semantics import (
    TOUCHING_MEMORY,
    access_of,
    intrinsic,
    is_copied,
    is_no_object,
    is_ordered,
    is_volatile,
)
from attributor.attributes.framework.stated import stated
from attributor.attributes.framework.trust import doubt, trust
from attributor.attributes.pointers import allocations, argument_effects, objects, pointer_info
from attributor.attributes.pointers.accesses import (
    NO_READ_PROVENANCE,
    allowed,
    claiming,
    each_claim,
)
from attributor.attributes.pointers.addresses import base_of
from attributor.attributes.value.ssa import ssa_form
from attributor.engine import Input, Query, attribute
from attributor.errors import AttributorError

_BOTH = ir.READ | ir.WRITE
_NONE, _ALL = ir.MemoryEffects.NONE, ir.MemoryEffects.ALL
_MAIN_LOCATIONS = ("argmem", "inaccessiblemem")
_ACCESS_NAMES = ("none", "read", "write", "readwrite")
_DENIALS = {ir.READ: "read of", ir.WRITE: "write of", _BOTH: "access to"}
_HARMLESS_BUNDLES = ("ptrauth", "kcfi", "convergencectrl")
_READING_BUNDLES = ("deopt", "funclet")
_USES_ARGUMENT = {
    ir.READ: "it reads through an argument",
    ir.WRITE: "it writes through an argument",
}


def _by_access(*locations: str) -> list[ir.MemoryEffects]:
    return [ir.MemoryEffects.of(dict.fromkeys(locations, access)) for access in range(4)]


_ARGUMENTS = _by_access("argmem")
_INACCESSIBLE = _by_access("inaccessiblemem")
_OTHER = _by_access("other", "errnomem")
_NOT_ARGUMENTS = _ALL.with_("argmem", 0)
_VOLATILE = _by_access("inaccessiblemem", "target_mem0", "target_mem1")[_BOTH]


class _Effects:
    best = _NONE
    worst = _ALL

    def meet(self, a: ir.MemoryEffects, b: ir.MemoryEffects) -> ir.MemoryEffects:
        return b if a is _NONE or a is b else a | b

    def join(self, a: ir.MemoryEffects, b: ir.MemoryEffects) -> ir.MemoryEffects:
        return b if a is _ALL or a is b else a & b

    def describe(self, value: ir.MemoryEffects) -> str:
        default = value.access("other")
        shown = [where for where in _MAIN_LOCATIONS if value.access(where) != default]
        if value.access("errnomem") != default:
            shown.append("errnomem")
        parts = [f"{where}: {_ACCESS_NAMES[value.access(where)]}" for where in shown]
        return ", ".join([_ACCESS_NAMES[default]] * bool(default or not parts) + parts)

    def claim(self, value: ir.MemoryEffects) -> str:
        """A few denied accesses read better than the long list of all that stays allowed."""
        denied = {where: _BOTH & ~value.access(where) for where in ir.MemoryEffects.LOCATIONS}
        places = [where for where in denied if denied[where]]
        if set(denied.values()) in ({ir.READ}, {ir.WRITE}):
            return "no reads" if denied["other"] == ir.READ else "no writes"
        if len(places) != 1:
            return self.describe(value)
        place = "other memory" if places == ["other"] else places[0]
        return f"no {_DENIALS[denied[places[0]]]} {place}"

    def part(self, name: str) -> ir.MemoryEffects:
        """`argmem`, `write` or `argmem.write`: the claim that there is no such access."""
        words = name.split(".")
        kinds = {"read": ir.READ, "write": ir.WRITE}
        denied = kinds[words.pop()] if words[-1] in kinds else _BOTH
        if words and (len(words) > 1 or words[0] not in ir.MemoryEffects.LOCATIONS):
            locations = ", ".join(ir.MemoryEffects.LOCATIONS)
            raise AttributorError(
                f"memory has no part '{name}'; give read, write, LOCATION or LOCATION.read or"
                f" LOCATION.write, where LOCATION is one of {locations}"
            )
        left = dict.fromkeys(words or ir.MemoryEffects.LOCATIONS, _BOTH & ~denied)
        return ir.MemoryEffects.of(left, _BOTH)


_EFFECTS = _Effects()


def stated_effects(q: Query, position: ir.Function | ir.Call) -> ir.MemoryEffects:
    effects: ir.MemoryEffects = stated(q, position).get("memory", _ALL)
    return effects


def bundle_effects(call: ir.Call) -> ir.MemoryEffects:
    """What a call's operand bundles may do on top of its callee."""
    if not call.bundles:
        return _NONE
    tags = [tag for tag, _ in call.bundles if tag not in _HARMLESS_BUNDLES]
    if not tags or intrinsic(call) == "assume":
        return _NONE
    only_reads = all(tag in _READING_BUNDLES for tag in tags)
    return ir.MemoryEffects.of({}, ir.READ) if only_reads else _ALL


def _write_back(edits: Edits, position: ir.Function | ir.Call, effects: ir.MemoryEffects) -> None:
    old = written(position).get("memory", _ALL)
    if effects == old:
        return
    effects = edits.module.dialect.expressible(effects) & old
    if effects != _ALL:
        edits.add(position, "memory", effects)


class _Accesses(NamedTuple):
    """Ordinary loads, stores or atomic updates of one kind, at offsets from one pointer."""

    base: ir.Value
    access: int
    instructions: list[ir.Instruction]


class _Called(NamedTuple):
    """A call, with the operands that may point to other memory than its function's own slots."""

    call: ir.Call
    pointers: Sequence[tuple[int, ir.Value]]  # each with its number, and as its base


@Input
def _footprint(q: Query, function: ir.Function) -> Sequence[_Accesses | _Called | ir.Instruction]:
    """What in a body may touch memory other than its own stack slots."""
    parts: list[_Accesses | _Called | ir.Instruction] = []
    groups: dict[tuple[ir.Value, int], _Accesses] = {}
    for each in ssa_form(q, function).instructions():
        if not isinstance(each, TOUCHING_MEMORY):
            continue
        if isinstance(each, ir.MemoryAccess) and not each.volatile and each.ordering is None:
            key = (objects.origin_of(q, each.pointer), access_of(each))
            if key in groups:
                groups[key].instructions.append(each)
            elif not isinstance(key[0], ir.Alloca):
                groups[key] = _Accesses(*key, [each])
                parts.append(groups[key])
        elif isinstance(each, ir.Call) and each.tail != "musttail" and not is_volatile(each):
            parts.append(_called(q, each))
        else:
            parts.append(each)
    return parts


def _called(q: Query, call: ir.Call) -> _Called:
    bases = (
        (n, base_of(q, each)) for n, each in enumerate(call.arguments) if each.type.holds_pointer
    )
    return _Called(call, [(n, base) for n, base in bases if not isinstance(base, ir.Alloca)])


@attribute(_EFFECTS, known=stated_effects, positions=functions, manifest=_write_back)
def memory(q: Query, position: ir.Function | ir.Call) -> ir.MemoryEffects:
    """The memory that the function may read and write, by location."""
    if isinstance(position, ir.Call):
        return _of_callees(q, position)
    trust(q, position)
    effects = _NONE
    for part in _footprint(q, position):
        if isinstance(part, _Accesses):
            found = _of_accesses(q, part)
        elif isinstance(part, _Called):
            found = _of_called(q, part) if liveness.is_reached(q, part.call) else _NONE
        else:
            found = _of_unusual(q, part) if liveness.is_reached(q, part) else _NONE
        if found is not _NONE and not found <= effects:
            effects |= found
            if effects >= _NOT_ARGUMENTS:
                break
    # Memory reached through a pointer of unknown origin counts as "other" above.
    unknown = effects.access("other")
    if position.function_type.variadic:
        effects |= q.blame(_ARGUMENTS[unknown], "it may use its variable arguments", at=position)
    for argument in position.arguments:
        if isinstance(argument.type, ir.PointerType):
            effects |= _through_argument(q, argument, unknown)
        elif unknown and argument.type.holds_pointer:
            reason = "it may use a pointer inside an argument"
            effects |= q.blame(_ARGUMENTS[unknown], reason, at=argument)
    return effects


def _through_argument(q: Query, argument: ir.Argument, unknown: int) -> ir.MemoryEffects:
    if is_copied(argument) and not argument.has("byval"):
        return q.blame(_ARGUMENTS[_BOTH], "the call itself clobbers this memory", at=argument)
    claims = q.get(pointer_info.pointer_info, argument).claims
    listed = allowed(claims)
    accesses = listed if claims & NO_READ_PROVENANCE else listed | unknown
    if accesses:
        accesses &= allowed(argument_effects.stated_claims(q, argument))
    for access in each_claim(accesses):
        part, reason = access, _USES_ARGUMENT[access]
        if not listed & access:
            part, reason = NO_READ_PROVENANCE, "it may use an escaped copy of an argument"
        because = (pointer_info.pointer_info, argument, claiming(part))
        q.blame(_ARGUMENTS[access], reason, at=argument, because=because)
    return _ARGUMENTS[accesses]


def _of_callees(q: Query, call: ir.Call) -> ir.MemoryEffects:
    """The effects of a call, in which argument memory is that of the call's own operands."""
    effects = q.blame(bundle_effects(call), "an operand bundle may access memory", at=call)
    if is_volatile(call):
        effects |= q.blame(_VOLATILE, "a volatile access may touch any hidden state", at=call)
    for edge in call_targets.call_edges(q, call):
        found = q.get(memory, edge.callee)
        if not edge.is_exact:  # its arguments may be other pointers than the call's
            found |= _OTHER[found.access("argmem")]
            if not edge.is_callback:  # and the call's pointers may arrive as integers
                found |= _ARGUMENTS[found.access("other")]
        effects |= q.blame(found, "a callee has the effect", because=(memory, edge.callee))
    return effects


def of_call(q: Query, call: ir.Call) -> tuple[ir.MemoryEffects, ir.Function | ir.Call]:
    """The effects of a call, and the position that they were read from."""
    callee = call_targets.plain_callee(q, call)
    if callee is None or is_volatile(call):
        return q.get(memory, call), call
    return _EFFECTS.join(stated_effects(q, call), q.get(memory, callee)), callee


def _is_accounted_for(q: Query, base: ir.Value) -> bool:
    """Whether it is an argument whose pointer info lists all that is done through it."""
    if not isinstance(base, ir.Argument) or not isinstance(base.type, ir.PointerType):
        return False
    return bool(q.get(pointer_info.pointer_info, base).claims & NO_READ_PROVENANCE)


def _of_accesses(q: Query, group: _Accesses) -> ir.MemoryEffects:
    if not _is_accounted_for(q, group.base):
        for instruction in group.instructions:
            if liveness.is_reached(q, instruction):
                q.at = instruction
                return _through(q, instruction, group.base, group.access)
    return _NONE


def _of_called(q: Query, part: _Called) -> ir.MemoryEffects:
    call = q.at = part.call
    called, source = of_call(q, call)
    effects = q.blame(called & _NOT_ARGUMENTS, "it makes a call", because=(memory, source))
    if effects == _NOT_ARGUMENTS:  # which counts for every argument that has escaped
        return effects
    for index, base in part.pointers:
        if _is_accounted_for(q, base):
            continue
        if isinstance(base.type, ir.PointerType):
            access = allowed(argument_effects.at_call(q, CallArgument(call, index))[0].claims)
        else:
            access = called.access("argmem")
        effects |= _through(q, call, base, access, called)
    return effects


def _of_unusual(q: Query, instruction: ir.Instruction) -> ir.MemoryEffects:
    """What an instruction does to memory, but for what the arguments' pointer info lists."""
    q.at = instruction
    if is_ordered(instruction) or isinstance(instruction, ir.CatchPad | ir.CatchRet):
        return q.blame(_NOT_ARGUMENTS, "it orders the accesses of other code")
    effects = _NONE
    if is_volatile(instruction):
        effects = q.blame(_VOLATILE, "a volatile access may touch any hidden state")
    if isinstance(instruction, ir.Load) and instruction.ordering == "monotonic":
        # LLVM hoists a call that only reads out of a loop, even one that waits for another thread.
        effects |= q.blame(_INACCESSIBLE[ir.WRITE], "it may poll what another thread writes")
    if isinstance(instruction, ir.Call):
        effects |= _of_called(q, _called(q, instruction))
        if instruction.tail == "musttail" and instruction.function_type.variadic:
            forwarded = _ARGUMENTS[of_call(q, instruction)[0].access("argmem")]
            effects |= q.blame(forwarded, "it forwards its variable arguments")
    elif isinstance(instruction, ir.MemoryAccess):
        access = access_of(instruction)
        effects |= _through(q, instruction, instruction.pointer, access, effects)
    elif isinstance(instruction, ir.VAArg):
        effects |= _through(q, instruction, instruction.pointer, _BOTH)
        effects |= q.blame(_OTHER[ir.READ], "it reads variable arguments")
    return effects


def _through(
    q: Query,
    user: ir.Instruction,
    pointer: ir.Value,
    access: int,
    besides: ir.MemoryEffects = _NONE,
) -> ir.MemoryEffects:
    """`besides` is what else the user does. If that hints at a volatile access, null is memory."""
    if not access:
        return _NONE
    targets = objects.objects_of(q, pointer) if isinstance(pointer.type, ir.PointerType) else None
    if targets is None:
        return q.blame(_OTHER[access], "it uses a pointer of unknown origin")
    effects = _NONE
    may_be_volatile = besides.access("inaccessiblemem") == _BOTH and not (
        isinstance(user, ir.Call) and allocations.kind(q, user)
    )
    for found in targets:
        match found:
            case ir.Alloca():
                pass
            case ir.Argument():
                effects |= _through_escaped_copy(q, found, access)
            case ir.Call() if not _allocates_hidden_memory(q, found):
                effects |= q.blame(_OTHER[access], "it uses memory that a callee gave it")
            case ir.Call():
                if may_be_volatile:
                    effects |= q.blame(_OTHER[access], "a failed allocation gives it null")
            case ir.GlobalVariable() if found.is_constant and not found.externally_initialized:
                effects |= q.blame(_OTHER[access & ir.WRITE], "it may write to a constant")
            case ir.ConstantNull() if not may_be_volatile and is_no_object(q, found, user):
                pass
            case _:
                effects |= q.blame(_OTHER[access], "it uses a global")
    return effects


def _allocates_hidden_memory(q: Query, call: ir.Call) -> bool:
    """Whether the call's effects on inaccessible memory already cover all uses of its result."""
    callee = call_targets.plain_callee(q, call)
    if callee is None or not doubt(q, callee):
        return False
    return _INACCESSIBLE[_BOTH] <= stated_effects(q, call) & stated_effects(q, callee)


def _through_escaped_copy(q: Query, argument: ir.Argument, access: int) -> ir.MemoryEffects:
    """An access can be traced back to an argument whose pointer info has lost sight of it."""
    if _is_accounted_for(q, argument):
        return _NONE
    limit = allowed(argument_effects.stated_claims(q, argument))
    return q.blame(_ARGUMENTS[access & limit], "it may use an escaped copy of an argument")
