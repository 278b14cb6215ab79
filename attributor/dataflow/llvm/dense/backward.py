"""How demands move backward: from uses to definitions, through phis, calls and memory."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from attributor import attributes, ir
from attributor.attributes import UNKNOWN
from attributor.attributes.control.shape import returns_twice
from attributor.engine import Input, Query
from attributor.portable import Edge

from .cells import Cell, cells_at, copied_by, is_plain, touched_by, touched_by_unknown_code
from .flow import StoreFlow, bound_arguments, cells_in
from .footprints import is_shared, may_touch, overlaps
from .lifetimes import copied_from
from .locations import is_single, is_slot_of
from .stores import RESULT, Demands, Store

_WITHOUT_EFFECT = (
    ir.BinaryOp, ir.Cast, ir.Compare, ir.ExtractElement, ir.ExtractValue, ir.Freeze,
    ir.GetElementPtr, ir.InsertElement, ir.InsertValue, ir.Select, ir.ShuffleVector, ir.UnaryOp,
)  # fmt: skip
_DIVISIONS = ("udiv", "sdiv", "urem", "srem")

State = Store | None


class BackwardFlow(StoreFlow):
    is_backward = True
    lattice: Demands

    def __init__(self, user: Any, widens: bool, **options: Any) -> None:
        self.lattice = Demands(user.lattice)
        super().__init__(user, widens, **options)

    def value_in(self, q: Query, state: State, key: Any) -> Any:
        key = attributes.definition(q, key)
        if state is None or isinstance(key, ir.Constant):
            return self.values.worst
        return state.get(key, self.values.best)

    def _demanding(self, q: Query, state: Store, demands: Iterable[tuple[Any, Any]]) -> Store:
        for wanted, demand in demands:
            key = attributes.definition(q, wanted)
            if isinstance(key, ir.Argument | ir.Instruction | Cell):
                both = self.values.meet(self.value_in(q, state, key), demand)
                state = self.lattice.with_(state, key, both)
        return state

    def _asked(
        self, q: Query, user: ir.Instruction, indices: Iterable[int], result: Any
    ) -> list[tuple[ir.Value, Any]]:
        """What the user's analysis says that an instruction demands of some operands."""
        return [
            (user.operands[index], self.user.demand(q, user, index, result))
            for index in indices
            if isinstance(user.operands[index], ir.Argument | ir.Instruction)
        ]

    def _reading(self, q: Query, cells: Iterable[Cell], demand: Any) -> list[tuple[Cell, Any]]:
        """A cell that is not exact may be read as anything."""
        if demand == self.values.best:
            return []
        followed = (cell for cell in cells if _is_followed(q, cell))
        return [(cell, demand if cell.type else self.values.worst) for cell in followed]

    def _read_as_bytes(self, q: Query, cells: Iterable[Cell]) -> list[tuple[Cell, Any]]:
        return self._reading(q, cells, self.values.worst)

    # Instructions

    def transfer(self, q: Query, instruction: ir.Instruction, state: State) -> State:
        if state is None:
            return None
        best, operands = self.values.best, instruction.operands
        result = state.get(instruction, best)
        state = self.lattice.with_(state, instruction, best)
        if result == best and isinstance(instruction, _WITHOUT_EFFECT):
            if instruction.opcode not in _DIVISIONS:
                return state
        moved: list[tuple[Any, Any]] = []
        others = range(len(operands))
        match instruction:
            case ir.Call():
                others = others[len(instruction.arguments) :]
            case ir.Return():
                moved, others = [(each, state.get(RESULT, best)) for each in operands], range(0)
                state = self.lattice.with_(state, RESULT, best)
            case ir.Select():
                moved, others = [(arm, result) for arm in operands[1:]], range(1)
            case ir.Load() if source := copied_from(q, instruction):
                moved, others = [(source, result)], range(0)
            case ir.Load() if is_plain(instruction):
                moved = self._reading(q, cells_at(q, instruction), result)
            case ir.Store() if is_plain(instruction):
                cells = cells_at(q, instruction)
                moved, others = [(instruction.value, self._stored(q, state, cells))], others[1:]
                if len(cells) == 1 and cells[0].type:
                    state = self.lattice.with_(state, cells[0], best)
            case _:
                moved = self._read_as_bytes(q, touched_by(q, instruction).reads)
        return self._demanding(q, state, [*moved, *self._asked(q, instruction, others, result)])

    def _stored(self, q: Query, state: Store, cells: Iterable[Cell]) -> Any:
        """What is demanded of a value that is stored to one of some cells."""
        demand = self.values.best
        for cell in cells:
            if not (cell.type and _is_followed(q, cell)):
                return self.values.worst
            if any(held != cell and overlaps(q, held, cell) for held in cells_in(state)):
                return self.values.worst
            demand = self.values.meet(demand, self.value_in(q, state, cell))
        return demand

    def refine(self, q: Query, edge: Edge, state: State) -> State:
        moves = attributes.phi_moves(q, edge)
        if state is None or not moves:
            return state
        phis = dict(moves)
        before = Store((key, demand) for key, demand in state.items() if key not in phis)
        return self._demanding(q, before, [(new, state[phi]) for phi, new in moves if phi in state])

    # Calls

    def enter(self, q: Query, call: ir.Call, callee: ir.Function, state: State) -> State:
        if state is None:
            return None
        passed = Store((c, state[c]) for c in cells_in(state) if _goes_through(q, callee, c))
        return self.lattice.with_(passed, RESULT, self.value_in(q, state, call))

    def leave(
        self, q: Query, call: ir.Call, callee: ir.Function, state: State, result: State
    ) -> State:
        if state is None or result is None:
            return None
        around = Store(
            (key, demand)
            for key, demand in state.items()
            if not (type(key) is Cell and _goes_through(q, callee, key))
        )
        bound = {a.index: self.value_in(q, result, a) for a in bound_arguments(call, callee)}
        passed = [(v, bound.get(n, self.values.worst)) for n, v in enumerate(call.arguments)]
        read = [(c, result[c]) for c in cells_in(result) if not _ends_with(q, callee, c)]
        copied = self._read_as_bytes(q, copied_by(q, call))
        return self._demanding(q, around, [*passed, *read, *copied])

    def unknown_call(self, q: Query, call: ir.Call, state: State) -> State:
        if state is None:
            return None
        passed = self._asked(q, call, range(len(call.arguments)), self.value_in(q, state, call))
        read = self._read_as_bytes(q, touched_by_unknown_code(q, call).reads)
        return self._demanding(q, state, [*passed, *read])

    def unknown_caller(self, q: Query, function: ir.Function) -> State:
        return Store({RESULT: self.values.worst})

    def long_jump(self, q: Query, call: ir.Call, state: State) -> State:
        values = (*call.function.arguments, *call.function.instructions())
        return self.lattice.meet(state, Store.fromkeys(values, self.values.worst))  # type: ignore[arg-type]


def _is_followed(q: Query, cell: Cell) -> bool:
    """Whether every read of a cell is in the state. All is demanded of a store to any other."""
    found = cell.object
    if found is UNKNOWN or not (isinstance(found, ir.Alloca) or is_single(q, found)):
        return False
    return not (is_shared(q, found) or _has_long_jumps(q, q.program.module))


@Input
def _has_long_jumps(q: Query, module: ir.Module) -> bool:
    return any(returns_twice(q, each) for each in module.functions if not each.is_declaration)


def _goes_through(q: Query, callee: ir.Function, cell: Cell) -> bool:
    return may_touch(q, callee, ir.WRITE, cell.object) and is_single(q, cell.object)


def _ends_with(q: Query, callee: ir.Function, cell: Cell) -> bool:
    """Whether a cell is in the frame of this very call."""
    return is_slot_of(cell.object, callee) and bool(cell.type or is_single(q, cell.object))
