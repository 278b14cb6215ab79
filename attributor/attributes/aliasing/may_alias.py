"""`may_alias`: whether two pointers may have the same address, or two accesses may overlap.

Each step runs only if the one before leaves "may": `points_to`, then the refined targets, then
those for each caller in turn.
"""

from __future__ import annotations

from typing import NamedTuple

from attributor import ir
from attributor._arguments import expect
from attributor.attributes.aliasing import terms
from attributor.attributes.aliasing.overlap import offsets_overlap, targets_overlap
from attributor.attributes.aliasing.points_to import points_to
from attributor.attributes.aliasing.refining import contexts
from attributor.attributes.aliasing.refining.contexts import Context
from attributor.attributes.aliasing.refining.survey import is_surveyed
from attributor.attributes.aliasing.refining.values import InContext, refined_points_to
from attributor.attributes.aliasing.targets import Targets, moved
from attributor.attributes.control.shape import may_repeat
from attributor.attributes.framework.positions import describe
from attributor.engine import Query
from attributor.errors import AttributorError

_MAX_SPLITS = 3
_MAX_CONTEXTS = 32
_LOCAL = (ir.Argument, ir.Instruction)


class _Access(NamedTuple):
    pointer: ir.Value
    size: int


def may_alias(
    q: Query, a: ir.Value, b: ir.Value, size_a: int | None = None, size_b: int | None = None
) -> bool:
    """Whether `size_a` bytes at `a` and `size_b` bytes at `b` may share a byte of one object.

    A size that is left out is 1, so without sizes it asks whether the addresses may be the same.
    Two values of one function are compared within each call of it, across all iterations of its
    loops. Any other two are compared across the whole run.
    """
    one, other = _access(a, size_a), _access(b, size_b)
    if _are_spelled_apart(q, one, other) or not _overlap(q, one, other, None):
        return False
    if not q.get(is_surveyed, q.program.module):
        return True
    functions = list({each.function for each in (a, b) if isinstance(each, _LOCAL)})
    pending: list[Context] = [()]
    for context in pending:  # it grows on the way
        if _overlap(q, one, other, context):
            if len(functions) != 1 or len(context) == _MAX_SPLITS:
                return True
            narrower = contexts.split(q, functions[0], context)
            pending += narrower
            if not narrower or len(pending) > _MAX_CONTEXTS:
                return True
    return False


def _access(pointer: ir.Value, size: int | None) -> _Access:
    expect(pointer, ir.Value, "what may_alias compares")
    if not isinstance(pointer.type, ir.PointerType):
        raise AttributorError(f"may_alias compares pointers, and {describe(pointer)} is none")
    if size is not None and not (isinstance(size, int) and size >= 0):
        raise AttributorError(f"the size of an access is a number of bytes, not {size!r}")
    return _Access(pointer, size or 1)


def _are_spelled_apart(q: Query, a: _Access, b: _Access) -> bool:
    """Whether the instructions of one function show it, whatever its pointers point to."""
    (x, at_x), (y, at_y) = (terms.base_and_offsets(q, each.pointer) for each in (a, b))
    if not (isinstance(x, _LOCAL) and isinstance(y, _LOCAL) and x.function is y.function):
        return False
    if x is not y:  # a slot is younger than the arguments of its function
        return {type(x), type(y)} == {ir.Alloca, ir.Argument}
    has_one_value = isinstance(x, ir.Argument) or not may_repeat(q, x.block)
    return has_one_value and not offsets_overlap(at_x, a.size, at_y, b.size)


def _overlap(q: Query, a: _Access, b: _Access, context: Context | None) -> bool:
    one, other = _targets(q, a.pointer, context), _targets(q, b.pointer, context)
    return one is None or other is None or targets_overlap(q, one, a.size, other, b.size)


def _targets(q: Query, pointer: ir.Value, context: Context | None) -> Targets | None:
    """A pointer's refined targets; or those of `points_to`, without a context or if it has none."""
    base, by, fixed = terms.term(q, pointer)
    if base is None:
        return fixed
    found = None if context is None else q.get(refined_points_to, InContext(base, context))
    if found is None:
        found = q.get(points_to, base)
    return found and moved(found, by)
