"""How values move forward: through phis, branches, calls and memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from attributor import attributes, ir
from attributor.attributes.aliasing.cells import is_immutable
from attributor.attributes.aliasing.offsets import Span
from attributor.attributes.contents import initializers
from attributor.attributes.framework.semantics import TOUCHING_MEMORY
from attributor.attributes.value.folding import INVERSE, SWAPPED
from attributor.dataflow.dense.states import UNREACHED
from attributor.engine import Query
from attributor.errors import AttributorError
from attributor.portable import Edge

from .cells import Cell, cells_at, is_plain, touched_by, touched_by_unknown_code
from .flow import StoreFlow, bound_arguments, cells_in
from .footprints import is_shared, may_touch, overlaps
from .lifetimes import copied_from, live_values
from .locations import is_main, is_single, is_slot_of
from .stores import RESULT, KnownValues, Store

_UNREACHED: Store = UNREACHED
_TRUTHS = (ir.ConstantInt(ir.IntType(1), 0), ir.ConstantInt(ir.IntType(1), 1))


class ForwardFlow(StoreFlow):
    is_backward = False
    lattice: KnownValues

    def __init__(self, user: Any, widens: bool, **options: Any) -> None:
        self.lattice = KnownValues(user.lattice)
        super().__init__(user, widens, **options)

    def value_in(self, q: Query, state: Store, key: Any) -> Any:
        if state is _UNREACHED:
            return self.values.best
        key = attributes.definition(q, key)
        if isinstance(key, ir.Constant):
            return self._evaluated(q, key, state)
        return state.get(key, self.values.worst)

    def _evaluated(self, q: Query, value: ir.Value, state: Store) -> Any:
        found = self.user.evaluate(q, value, partial(self.value_in, q, state))
        if self._is_empty(found):
            raise AttributorError(
                f"{type(self.user).__name__}.evaluate gives {found!r} for"
                f" {attributes.describe(value)}, which says that it has no value; give"
                " self.lattice.worst for what it does not know"
            )
        return found

    def _is_empty(self, value: Any) -> bool:
        return bool(self.user.best_is_empty and value == self.values.best)

    def narrow(self, widened: Store, bound: Store) -> Store:
        both = self.lattice.join(widened, bound)
        return _UNREACHED if any(map(self._is_empty, both.values())) else both

    # Instructions

    def transfer(self, q: Query, instruction: ir.Instruction, state: Store) -> Store:
        of = partial(self.value_in, q, state)
        match instruction:
            case ir.Call():
                return state
            case ir.Return(value):
                return state if value is None else self.lattice.with_(state, RESULT, of(value))
            case ir.Store() if is_plain(instruction):
                return self._store(q, state, cells_at(q, instruction), of(instruction.value))
            case ir.Load() if is_plain(instruction):
                source = copied_from(q, instruction)
                found = self._load(q, state, instruction) if source is None else of(source)
            case ir.Select(condition) if not isinstance(condition.type, ir.VectorType):
                found = self.values.meet(*map(of, instruction.operands[1:]))
            case _:
                return self._opaque(q, instruction, state, touched_by)
        return self.lattice.with_(state, instruction, found)

    def _opaque(self, q: Query, instruction: Any, state: Store, touched: Any) -> Store:
        """The user gives the value, and what the instruction may write is forgotten."""
        after = state
        if cells_in(state):
            after = self._forget(q, state, touched(q, instruction).writes)
        if isinstance(instruction.type, ir.VoidType):
            return after
        is_read = isinstance(instruction, ir.MemoryAccess | ir.VAArg)
        found = self.values.worst if is_read else self._evaluated(q, instruction, state)
        return self.lattice.with_(after, instruction, found)

    def _load(self, q: Query, state: Store, load: ir.Load) -> Any:
        cells = cells_at(q, load)
        held = (self._held(q, state, cell, load.type) for cell in cells)
        return reduce(self.values.meet, held) if cells else self.values.worst

    def _held(self, q: Query, state: Store, cell: Cell, type: ir.Type) -> Any:
        found = cell.object
        if isinstance(found, ir.GlobalVariable) and is_immutable(q, found):
            return self._initial(q, found, cell.span, type)
        return state.get(cell, self.values.worst)

    def _initial(self, q: Query, variable: ir.GlobalVariable, span: Span, type: ir.Type) -> Any:
        if span.stride or variable.initializer is None or variable.externally_initialized:
            return self.values.worst
        q.exclude_virtual_writes(variable)
        constant = initializers.read(q.program.data_layout, variable.initializer, span.offset, type)
        return self.values.worst if constant is None else self._evaluated(q, constant, Store())

    def _store(self, q: Query, state: Store, cells: Sequence[Cell], value: Any) -> Store:
        after = self._forget(q, state, cells)
        for cell in cells:
            # Of several cells any may keep its value, unless the store hits it through another.
            if cell.type and not any(overlaps(q, cell, each) for each in cells if each != cell):
                old = value if len(cells) == 1 else state.get(cell, self.values.worst)
                after = self.lattice.with_(after, cell, self.values.meet(old, value))
        return after

    def _forget(self, q: Query, state: Store, written: Sequence[Cell]) -> Store:
        lost = {c for c in cells_in(state) if any(overlaps(q, c, each) for each in written)}
        return Store((k, v) for k, v in state.items() if k not in lost) if lost else state

    # Edges

    def refine(self, q: Query, edge: Edge, state: Store) -> Store:
        source, target, _ = edge
        if target is None:
            cells = (c for c in cells_in(state) if not is_slot_of(c.object, source.function))
            return Store((key, state[key]) for key in (RESULT, *cells) if key in state)
        if not source.is_terminator:
            return state
        state = self._taking(q, state, source, target.block)
        if state is _UNREACHED:
            return state
        live = live_values(q, source.function)[target.block]
        moved = Store((k, v) for k, v in state.items() if k in live or type(k) is Cell)
        for phi, value in attributes.phi_moves(q, edge):
            moved[phi] = self.value_in(q, state, value)
            if moved[phi] == self.values.worst:
                del moved[phi]
        return moved

    def _taking(self, q: Query, state: Store, end: ir.Instruction, block: ir.Block) -> Store:
        """What is learned from a terminator's going to a block."""
        suppose = partial(self._suppose, q, end)
        if isinstance(end, ir.Switch):
            hits = [suppose(state, end.condition, "eq", n) for n, to in end.cases if to is block]
            if block is end.default:
                for number, _ in end.cases:
                    state = suppose(state, end.condition, "ne", number)
                hits.append(state)
            return reduce(self._equations.states.meet, hits)
        if not isinstance(end, ir.Branch) or end.condition is None or len(set(end.successors)) < 2:
            return state
        holds = block is end.successors[0]
        state = suppose(state, end.condition, "eq", _TRUTHS[holds])
        test = attributes.definition(q, end.condition)
        if isinstance(test, ir.ICmp):
            predicate = test.predicate if holds else INVERSE[test.predicate]
            state = suppose(state, test.left, predicate, test.right)
            state = suppose(state, test.right, SWAPPED[predicate], test.left)
        return state

    def _suppose(
        self,
        q: Query,
        end: ir.Instruction,
        state: Store,
        left: ir.Value,
        predicate: str,
        right: ir.Value,
    ) -> Store:
        if state is _UNREACHED:
            return state
        old = self.value_in(q, state, left)
        learned = self.user.assume(q, old, predicate, self.value_in(q, state, right))
        new = self.values.join(old, learned)
        if self._is_empty(new):
            return _UNREACHED
        left = attributes.definition(q, left)
        if new == self.values.worst or isinstance(left, ir.Constant):
            return state
        if cell := _still_holding(q, left, end):
            state = self.lattice.with_(state, cell, new)
        return self.lattice.with_(state, left, new)

    # Calls

    def enter(self, q: Query, call: ir.Call, callee: ir.Function, state: Store) -> Store:
        passed = Store(
            (cell, state[cell])
            for cell in cells_in(state)
            if any(may_touch(q, callee, access, cell.object) for access in (ir.READ, ir.WRITE))
            if is_single(q, cell.object)
        )
        for argument in bound_arguments(call, callee):
            value = self.value_in(q, state, call.operands[argument.index])
            passed = self.lattice.with_(passed, argument, value)
        return passed

    def leave(
        self, q: Query, call: ir.Call, callee: ir.Function, state: Store, result: Store
    ) -> Store:
        def is_written(key: object) -> bool:
            return type(key) is Cell and may_touch(q, callee, ir.WRITE, key.object)

        after = Store((key, value) for key, value in state.items() if not is_written(key))
        after.update((key, value) for key, value in result.items() if is_written(key))
        return self.lattice.with_(after, call, result.get(RESULT, self.values.worst))

    def unknown_call(self, q: Query, call: ir.Call, state: Store) -> Store:
        return self._opaque(q, call, state, touched_by_unknown_code)

    def unknown_caller(self, q: Query, function: ir.Function) -> Store:
        """At the start of the program, a global that only `main` gets to has its initializer."""
        state = Store()
        for variable in q.program.module.variables if is_main(q, function) else ():
            type = variable.value_type
            size = q.program.data_layout.store_size(type)
            if size and not type.contained and is_single(q, variable):
                if not is_shared(q, variable):
                    cell = Cell(variable, Span(0, 0, size), type)
                    value = self._initial(q, variable, cell.span, type)
                    state = self.lattice.with_(state, cell, value)
        return state


def _still_holding(q: Query, value: ir.Value, end: ir.Instruction) -> Cell | None:
    """The cell from which a value was loaded, if nothing is written between that and `end`."""
    if not isinstance(value, ir.Load) or value.block is not end.block or not is_plain(value):
        return None
    promoted = attributes.ssa_form(q, end.function).slots
    between = value.next
    while between is not None and between is not end:
        if not isinstance(between, ir.Load) or not is_plain(between):
            if between not in promoted and isinstance(between, TOUCHING_MEMORY):
                return None
        between = between.next
    cells = [] if value in promoted else cells_at(q, value)
    return cells[0] if len(cells) == 1 and cells[0].type else None
