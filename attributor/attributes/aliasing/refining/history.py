"""`held`: the pointers that a cell holds at one moment, found by walking back from there.

The walk gathers what each write on the way may have put into the cell, and ends at one that is sure
to have overwritten it. It goes into callees that may write the cell, and out to callers. Where it
cannot tell what happened, the cell holds all that `points_to` ever has for it.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Generator, Iterator

from attributor import ir
from attributor.attributes.aliasing import cells, copies, numbers, symbols, terms
from attributor.attributes.aliasing import points_to as coarse
from attributor.attributes.aliasing.cells import Cell, Privacy
from attributor.attributes.aliasing.offsets import ANYWHERE, UNBOUNDED, WHOLE, Span
from attributor.attributes.aliasing.overlap import may_stand_for
from attributor.attributes.aliasing.refining import (
    changes,
    contexts,
    effort,
    instances,
    moments,
    places,
    values,
)
from attributor.attributes.aliasing.refining.contexts import Context
from attributor.attributes.aliasing.refining.moments import Moment
from attributor.attributes.aliasing.refining.places import Place
from attributor.attributes.aliasing.refining.sets import REFINED, gathered
from attributor.attributes.aliasing.refining.survey import is_surveyed
from attributor.attributes.aliasing.targets import (
    NOWHERE,
    OUTSIDE,
    UNKNOWN,
    Targets,
)
from attributor.attributes.aliasing.terms import Path
from attributor.attributes.control.shape import (
    index_in_block,
    may_repeat,
    predecessors,
)
from attributor.attributes.framework.positions import Result
from attributor.attributes.framework.semantics import MEMORY_INTRINSICS, intrinsic
from attributor.attributes.pointers.addresses import written_length
from attributor.engine import Query, attribute

Walk = Generator[Targets, None, bool]
"""Yields what a step may put into the cell, and returns whether earlier steps no longer matter."""


@attribute(REFINED)
def held(q: Query, moment: Moment) -> Targets | None:
    """The pointers that a load of the cell would give at that moment."""
    q.require(is_surveyed, q.program.module)
    return gathered(_walk(q, moment))


def loaded(q: Query, load: ir.Load, path: Path, context: Context) -> Iterator[Targets]:
    """What a plain load gives in a context."""
    yield terms.null_targets(q, terms.type_at(load.type, path))
    span = dict(terms.shape(q, load.type).pointers)[path]
    yield from _read(q, load.pointer, span, load, context)


def _read(
    q: Query, pointer: ir.Value, span: Span, before: ir.Instruction, context: Context
) -> Iterator[Targets]:
    targets = values.targets_in(q, pointer, context)
    place = places.place_of(q, pointer, span, context)
    for cell in [Cell(UNKNOWN, span)] * (UNKNOWN in targets) + list(cells.cells_of(targets, span)):
        yield _held(q, Moment(cell, place, before, context))


def _held(q: Query, moment: Moment) -> Targets:
    """`held`, with no node where a walk could find nothing."""
    ever = moments.ever_held(q, moment.cell)
    if not (ever and moments.has_history(q, moment)):
        return ever
    return q.require(held, moment) or NOWHERE


def _walk(q: Query, moment: Moment) -> Iterator[Targets]:
    block = moment.before.block
    steps, order = changes.steps(q, block.function), index_in_block(q, block)
    count = bisect_left(steps[block], order[moment.before], key=order.__getitem__)
    for step in reversed(steps[block][max(count - effort.MAX_STEPS, 0) : count]):
        if (yield from _across(q, moment._replace(before=step))):
            return
    if count > effort.MAX_STEPS or not effort.may_walk(q, block.function):
        yield moments.ever_held(q, moment.cell)
        return
    moment = moment._replace(place=places.before_block(moment.place, block))
    sources = predecessors(q, block.function)[block]
    for source in sources:
        end = moment._replace(before=source.terminator)
        is_step = source.terminator in steps[source][-1:]
        if not (is_step and (yield from _across(q, end))):
            yield _held(q, end)
    if not sources:
        yield from _at_entry(q, moment)


def _across(q: Query, moment: Moment) -> Walk:
    """The step that the moment stands before."""
    step = q.at = moment.before
    if isinstance(step, ir.Alloca):
        return moments.is_born_by(q, step, moment)
    # An exception may have left its callee at any point.
    if isinstance(step, changes.PADS) or (
        changes.synchronizes(step) and moments.is_shared(q, moment)
    ):
        return (yield from _anything(q, moment))
    if pointer := changes.written_pointer(step):
        return (yield from _across_write(q, pointer, moment))
    return isinstance(step, ir.Call) and (yield from _across_call(q, step, moment))


def _anything(q: Query, moment: Moment) -> Walk:
    yield moments.ever_held(q, moment.cell)
    return True


# Writes


def _across_write(q: Query, pointer: ir.Value, moment: Moment) -> Walk:
    step, context = moment.before, moment.context
    if not moments.may_touch(q, coarse.targets_of(q, pointer), moment.cell.object):
        return False
    size = _size_written(q, step)
    if size is None:
        return (yield from _anything(q, moment))
    spans, is_sure = _seen_from(q, pointer, moment)
    for span in spans:
        if span and size and span.overlaps(Span(0, 0, size)):
            yield from _written(q, step, _clipped(span, size), context)
    is_covered = all(span and span == _clipped(span, size) for span in spans)
    return is_sure and is_covered and 0 < size < UNBOUNDED


def _size_written(q: Query, step: ir.Instruction) -> int | None:
    """The bytes of a plain store or memory intrinsic. None for any other write."""
    if changes.synchronizes(step):
        return None
    if isinstance(step, ir.Call):
        return (
            coarse.length_of(q, step, 2) if intrinsic(step).startswith(MEMORY_INTRINSICS) else None
        )
    size: int | None = q.program.data_layout.store_size(step.operands[0].type)
    return size


def _seen_from(q: Query, pointer: ir.Value, moment: Moment) -> tuple[list[Span | None], bool]:
    """Where the cell lies from each target of a pointer, or None if it is in another object.

    The flag says that an object of the cell's name is then sure to be the cell's own.
    """
    (found, span), place, _, context = moment
    base, depth, first = places.place_of(q, pointer, Span(0, 0, 1), context)
    if place and place.is_from(base, depth):
        return [place.span.moved(-first.offset, 0)], True
    spans: list[Span | None] = []
    for target, where in values.targets_in(q, pointer, context).items():
        if may_stand_for(q, target, found):
            spans.append(WHOLE)
        elif target is found:
            spans += [span.moved(-start, where.stride) for start in where.starts]
        else:
            spans.append(None)
    return spans, instances.is_single(q, found)


def _clipped(span: Span, size: int) -> Span:
    """A span that has all of `span` that is within the first `size` bytes."""
    if span.stride:
        return Span(0, 0, size)
    start = max(span.offset, 0)
    return Span(start, 0, min(span.offset + span.size, size) - start)


def _written(q: Query, step: ir.Instruction, span: Span, context: Context) -> Iterator[Targets]:
    """What a store or a memory intrinsic writes to some bytes, counted from its first."""
    if isinstance(step, ir.Store):
        shape = terms.shape(q, step.value.type)
        for path, part in shape.pointers:
            if part.overlaps(span):
                yield values.targets_in(q, step.value, context, path)
        if any(map(span.overlaps, shape.numbers)) and not numbers.writes_only_nulls(q, step):
            yield OUTSIDE
    elif intrinsic(step).startswith("memset."):
        yield NOWHERE if numbers.writes_only_nulls(q, step) else OUTSIDE
    else:
        if span in copies.ragged_end(q, written_length(q, step) or 0):
            yield OUTSIDE
        yield from _read(q, step.operands[1], span, step, context)


# Calls


def _across_call(q: Query, call: ir.Call, moment: Moment) -> Walk:
    found, context = moment.cell.object, moment.context
    is_born = moments.is_born_by(q, call, moment)
    functions, rest = coarse.callees_of(q, call)
    if found is call or any(moments.may_change(q, call, each, moment) for each in functions):
        functions, rest = values.callees_in(q, call, context)
    # The walk through a callee comes out again before the call, and goes on from there.
    is_done = rest is Privacy.PRIVATE
    if not is_done and moments.is_shared(q, moment):
        is_done = yield from _anything(q, moment)
    for function in functions:
        is_wrapper = found is call and contexts.is_followed(q, call, function)
        if not (is_wrapper or moments.may_change(q, call, function, moment)):
            is_done = False
        elif (inner := contexts.entered(q, call, function, context)) is None:
            yield moments.ever_held(q, moment.cell)
        else:
            if is_wrapper:
                yield from _in_wrapper(q, function, moment.cell.span, inner)
            if not is_born:
                place = places.in_callee(moment.place, context, call)
                yield from _at_exit(q, function, moment.cell, place, inner)
    return is_born or is_done


def _at_exit(
    q: Query, function: ir.Function, cell: Cell, place: Place | None, context: Context
) -> Iterator[Targets]:
    for block in changes.steps(q, function):
        if isinstance(block.terminator, ir.Return):
            yield _held(q, Moment(cell, place, block.terminator, context))


def _in_wrapper(q: Query, wrapper: ir.Function, span: Span, context: Context) -> Iterator[Targets]:
    """What a wrapper has put into the object that it returns, under the name that it had there."""
    for site in coarse.wrapped_sites(q, wrapper, coarse.targets_at(q, Result(wrapper))):
        assert isinstance(site, ir.Call)
        start = coarse.targets_at(q, site).get(site, ANYWHERE)
        within = WHOLE if start.starts[1:] else span.moved(-start.starts[0], start.stride)
        place = Place(site, len(context), within)
        is_latest = not may_repeat(q, site.block)
        yield from _at_exit(q, wrapper, Cell(site, span), place if is_latest else None, context)


def _at_entry(q: Query, moment: Moment) -> Iterator[Targets]:
    cell, place, _, context = moment
    found, function = cell.object, moment.before.function
    if isinstance(found, ir.Instruction) and place and place.is_from(found, len(context)):
        return  # a wrapper has allocated nothing on this path
    if contexts.is_main(q, function) and not moments.is_shared(q, moment):
        if isinstance(found, ir.GlobalVariable):
            for span, value in symbols.initial_contents(q, found):
                if span.overlaps(cell.span):
                    yield OUTSIDE if value is None else value
        if not isinstance(found, ir.Argument):
            return
    if (entries := contexts.entries(q, function, context)) is None:
        yield moments.ever_held(q, cell)
    for entry in entries or ():
        if isinstance(found, ir.Argument) and found.function is function:  # it is passed by value
            operand = entry.call.operands[found.index]
            yield from _read(q, operand, _clipped(cell.span, UNBOUNDED), *entry)
            if moments.is_born_by(q, found, moment):
                continue
        yield _held(q, Moment(cell, places.in_caller(q, place, context, entry), *entry))
