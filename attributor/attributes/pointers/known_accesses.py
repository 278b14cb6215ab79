"""Objects to which nothing is done but what their pointer info lists."""

from __future__ import annotations

from attributor import ir, portable
from attributor.attributes.control import reachability
from attributor.attributes.pointers import noalias, objects, pointer_info
from attributor.attributes.pointers.accesses import UNBOUNDED, PointerInfo
from attributor.engine import Query


def known_accesses(
    q: Query, found: ir.Value, before: ir.Instruction | None = None
) -> PointerInfo | None:
    """The pointer info of an object, if it lists all that is done to it up to an instruction.

    Without `before`, that is for ever.
    """
    if isinstance(found, ir.GlobalVariable):
        if not found.is_local or found.externally_initialized:
            return None
    elif isinstance(found, (ir.Argument, ir.Call)):
        is_copy = isinstance(found, ir.Argument) and found.has("byval")
        if not is_copy and not q.get(noalias.noalias, found):
            return None
        if isinstance(found, ir.Argument) and not is_copy and _is_shared_anyway(q, found, before):
            return None
    elif not isinstance(found, ir.Alloca):
        return None
    info = q.get(pointer_info.pointer_info, found)
    if info.escapes is None:
        return None
    for escape in info.escapes:
        if before is None or reachability.may_follow(q, escape, before):
            return None
    return info


def _is_shared_anyway(q: Query, argument: ir.Argument, reader: ir.Instruction | None) -> bool:
    """Whether real programs change the memory by other means, although it says `noalias`.

    The promise ends when a coroutine suspends. The threads of a kernel all get the same `restrict`
    pointer, and exchange data through it across barriers and with atomics.
    """
    function = argument.function
    if function.has("presplitcoroutine"):
        return True
    if not q.program.is_for_gpu or not argument.has("noalias"):
        return False
    is_atomic = isinstance(reader, ir.Load) and reader.ordering is not None
    return is_atomic or not q.get(portable.nosync, function)


def accessed_bytes(
    q: Query, pointer: ir.Value, size: int | None
) -> list[tuple[ir.Value, int, int]] | None:
    """The object, offset and size of all that an access may touch.

    None unless each object has `known_accesses`.
    """
    targets = objects.objects_of(q, pointer)
    if targets is None:
        return None
    touched = []
    for found in targets:
        info = known_accesses(q, found)
        if info is None:
            return None
        offsets = pointer_info.offsets_of(q, info, found, pointer)
        if offsets is None:
            touched.append((found, -UNBOUNDED, 2 * UNBOUNDED))
        else:
            touched += [(found, offset, size or UNBOUNDED) for offset in offsets]
    return touched
