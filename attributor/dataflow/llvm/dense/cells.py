"""The memory cells that an instruction may read and write."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from attributor import attributes, ir
from attributor.attributes import UNKNOWN
from attributor.attributes.aliasing import terms
from attributor.attributes.aliasing.offsets import UNBOUNDED, WHOLE, Span, spans_at
from attributor.attributes.aliasing.targets import name_of
from attributor.attributes.effects import memory
from attributor.attributes.framework.semantics import TOUCHING_MEMORY, is_copied
from attributor.attributes.framework.stated import attribute_list
from attributor.engine import Query

from .locations import is_single


class Cell(NamedTuple):
    """Some bytes of an object. Those of `UNKNOWN` are all that unknown code can touch.

    A cell with a `type` is *exact*: it is one location, which holds a value of that type. In a
    slot that is not a single location, it is that of the call of the function that is running.
    """

    object: Hashable
    span: Span = WHOLE
    type: ir.Type | None = None

    def __str__(self) -> str:
        if self.type is None:
            return f"{self.span} of {name_of(self.object)}"
        offset = f" + {self.span.offset}" if self.span.offset else ""
        return f"{self.type} at {name_of(self.object)}{offset}"


class Touched(NamedTuple):
    reads: Sequence[Cell] = ()
    writes: Sequence[Cell] = ()


def is_plain(instruction: ir.Instruction) -> bool:
    """Whether it is a load or a store that only moves a value."""
    if not isinstance(instruction, ir.Load | ir.Store):
        return False
    return not instruction.volatile and instruction.ordering is None


def is_own_slot(q: Query, pointer: ir.Value) -> bool:
    """Whether a pointer is into a slot of the call that is running, and of no other call."""
    return isinstance(attributes.address_of(q, pointer).base, ir.Alloca)


def cells_at(q: Query, access: ir.MemoryAccess) -> list[Cell]:
    """The cells of which a load or a store accesses one."""
    type = attributes.accessed_type(access)
    size = q.program.data_layout.store_size(type)
    is_own = is_own_slot(q, access.pointer)
    found = []
    for target, where in attributes.targets_of(q, access.pointer).items():
        is_exact = size is not None and not where.stride and _is_one(q, target, is_own)
        for span in spans_at(where, Span(0, 0, UNBOUNDED if size is None else size)):
            found.append(_cell(q, target, span, type if is_exact else None))
    return found


def _is_one(q: Query, target: Hashable, is_own: bool) -> bool:
    if is_own and isinstance(target, ir.Alloca):
        return not attributes.may_repeat(q, target.block)
    return is_single(q, target)


def _cell(q: Query, target: Hashable, span: Span = WHOLE, type: ir.Type | None = None) -> Cell:
    """The linker may make a global that is not final a second name of any that it can see."""
    if isinstance(target, ir.GlobalVariable) and not q.program.is_final_or_odr(target):
        return Cell(UNKNOWN)
    return Cell(UNKNOWN) if target is UNKNOWN else Cell(target, span, type)


def _whole(q: Query, targets: Iterable[Hashable]) -> list[Cell]:
    return [_cell(q, target) for target in targets]


def _behind(q: Query, value: ir.Value) -> Iterator[Cell]:
    for path in terms.pointer_paths(q, value.type):
        yield from _whole(q, attributes.targets_of(q, value, path))


def touched_by(q: Query, instruction: ir.Instruction) -> Touched:
    """What an instruction may touch. For a call, that leaves out the bodies that it enters."""
    if not isinstance(instruction, TOUCHING_MEMORY):
        return Touched()
    if isinstance(instruction, ir.Call):
        if q.program.callees(q, instruction).runs_unknown_code:
            return touched_by_unknown_code(q, instruction)
        return Touched(copied_by(q, instruction))
    if isinstance(instruction, ir.MemoryAccess) and is_plain(instruction):
        cells = cells_at(q, instruction)
        return Touched(cells) if isinstance(instruction, ir.Load) else Touched((), cells)
    # Another thread or a signal handler may act here.
    cells = [Cell(UNKNOWN), *(cell for each in instruction.operands for cell in _behind(q, each))]
    return Touched(cells, cells)


def copied_by(q: Query, call: ir.Call) -> list[Cell]:
    """What a call reads to pass it by value."""
    passed = (attributes.CallArgument(call, index) for index in range(len(call.arguments)))
    return [cell for each in passed if is_copied(each) for cell in _behind(q, each.value)]


def touched_by_unknown_code(q: Query, call: ir.Call) -> Touched:
    effects, _ = memory.of_call(q, call)
    touched: dict[int, list[Cell]] = {ir.READ: copied_by(q, call), ir.WRITE: []}

    def note(access: int, cells: Sequence[Cell]) -> None:
        for kind, listed in touched.items():
            listed.extend(cells if access & kind else ())

    note(effects.access("other"), [Cell(UNKNOWN)])
    through = effects.access("argmem") | effects.access("other")
    if attributes.intrinsic(call).startswith("lifetime."):
        through = ir.WRITE
    if through:
        for index, argument in enumerate(call.arguments):
            is_read_only = "readonly" in _stated_of_operand(q, call, index)
            note(through & ir.READ if is_read_only else through, list(_behind(q, argument)))
        for kind in touched:
            note(through & kind, _whole(q, attributes.indirect_targets(q, call, kind)))
    return Touched(touched[ir.READ], touched[ir.WRITE])


def _stated_of_operand(q: Query, call: ir.Call, index: int) -> ir.AttributeSet:
    stated, callee = call.argument_attributes[index], call.callee
    if isinstance(callee, ir.Function) and callee.function_type is call.function_type:
        if index < len(callee.arguments):
            return stated | attribute_list(q, callee.arguments[index])
    return stated
