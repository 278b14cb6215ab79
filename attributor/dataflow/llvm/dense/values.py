"""What a user writes for an analysis of values: a lattice, and a rule for one instruction."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from attributor import attributes, ir
from attributor.dataflow.dense.analysis import check_has_lattice, name_of
from attributor.dataflow.dense.contexts import CallStrings, Summaries
from attributor.dataflow.dense.points import Exit
from attributor.engine import Attribute, Lattice, Query
from attributor.portable import flow_graph

from .backward import BackwardFlow
from .forward import ForwardFlow
from .stores import RESULT

if TYPE_CHECKING:
    from attributor.dataflow.dense.equations import Flow

    from .flow import StoreFlow

V = TypeVar("V")


class _OfValues(Generic[V]):
    lattice: Lattice[V]
    _flow_class: Callable[..., StoreFlow]

    def __init__(
        self,
        *,
        contexts: CallStrings | Summaries | None = None,
        narrowing: int = 2,
        name: str | None = None,
    ) -> None:
        check_has_lattice(self)
        widens = type(self).widen is not _OfValues.widen
        flow = self._flow = self._flow_class(
            self, widens, contexts=contexts, narrowing=narrowing, name=name or name_of(self)
        )
        self.attribute: Attribute[Any, V] = flow._equations.declare("", self.lattice, self._find)
        self.attribute.positions, self.attribute.__doc__ = attributes.values, type(self).__doc__
        self.before: Attribute[Any, Any] = flow.before
        self.before.positions = all_instructions

    def widen(self, old: V, new: V) -> V:
        """A value no better than `new`, such that every chain of them ends. `old` is better."""
        return new

    def value_before(self, q: Query, instruction: ir.Instruction, operand: ir.Value) -> V:
        """The value of one of an instruction's operands, just before it runs."""
        return self._read(q, operand, *_point_at(q, instruction, is_after=False))

    def _find(self, q: Query, position: ir.Value | attributes.Result) -> V:
        if isinstance(position, attributes.Result):
            attributes.trust(q, position.function)
            return self._read(q, RESULT, Exit(position.function), is_after=False)
        if isinstance(position, ir.Alloca) and _is_promoted(q, position):
            q.give_up("it is the address of a promoted slot, whose uses are not followed")
        if isinstance(position, ir.Instruction):
            return self._read(q, position, *_point_at(q, position, is_after=True))
        if not isinstance(position, ir.Argument):
            q.give_up("it is not an argument, a result or an instruction")
        graph = flow_graph(q, position.function)
        if graph is None:
            q.give_up("its function is only declared")
        return self._read(q, position, graph.entry, is_after=False)

    def _read(self, q: Query, key: Any, point: Any, is_after: bool) -> V:
        found = self.lattice.best
        for flow in self._flow._in_contexts(q, point, is_after) if point else ():
            value = self._flow.value_in(q, flow.state, key)
            reason, because = self._cause(q, key, value, flow) or (flow.reason, flow.because)
            found = self.lattice.meet(found, q.blame(value, reason, because=because))
        return found

    def _cause(self, q: Query, key: Any, value: V, flow: Flow) -> tuple[str, Any] | None:
        """For `why`: a reason that concerns this value, where the state's may concern another."""
        return None


def _is_promoted(q: Query, slot: ir.Alloca) -> bool:
    return slot in attributes.ssa_form(q, slot.function).slots


def _point_at(q: Query, instruction: ir.Instruction, is_after: bool) -> tuple[Any, bool]:
    """A phi, or an access to a promoted slot, has the state before the next that does something."""
    graph = flow_graph(q, instruction.function)
    assert graph
    point: ir.Instruction | None = instruction
    if isinstance(instruction, attributes.SlotPhi):
        point = instruction.block.instructions[0]
    while point is not None and point not in graph.successors:
        point = point.next
    return point, is_after and point is instruction


def all_instructions(program: attributes.Program) -> Iterator[ir.Instruction]:
    return (each for function in program.definitions for each in function.instructions())


class ValueAnalysis(_OfValues[V]):
    """A forward analysis that gives each value what it may be, as a value of `lattice`.

    Phis, selects, arguments, results, loads and stores are followed for you. `attribute` has the
    result for each argument, result and instruction, and `before` the whole state before each
    instruction. The options are those of `ForwardAnalysis`.

    Set `best_is_empty` if the best value means that there is none, as for a set or an interval. A
    state in which a value is empty is then unreached, and your methods never see one.
    """

    best_is_empty = False
    _flow_class = ForwardFlow

    def evaluate(self, q: Query, value: ir.Value, of: Callable[[ir.Value], V]) -> V:
        """What a constant, an instruction or a call of unknown code gives. `of` reads operands."""
        return self.lattice.worst

    def assume(self, q: Query, left: V, predicate: str, right: V) -> V:
        """What holds of the left side where a comparison, such as "slt", is true."""
        return self.lattice.worst

    def _cause(self, q: Query, key: Any, value: V, flow: Flow) -> tuple[str, Any] | None:
        if value == self.lattice.best or not isinstance(key, ir.Instruction):
            return None
        if attributes.definition(q, key) is not key:
            reason, sources = "it is a copy", [attributes.definition(q, key)]
        elif isinstance(key, ir.Call):
            return None if q.program.callees(q, key).entered else ("it calls unknown code", None)
        elif isinstance(key, ir.Phi | ir.MemoryAccess):
            return None
        else:
            inputs = key.operands[1:] if isinstance(key, ir.Select) else key.operands
            reason, sources = "it is computed", [attributes.definition(q, each) for each in inputs]
        held = {
            each: self._flow.value_in(q, flow.state, each)
            for each in sources
            if isinstance(each, ir.Argument | ir.Instruction)
        }
        suspects = [each for each in held if held[each] == self.lattice.worst]
        if value != self.lattice.worst:
            suspects += [each for each in held if held[each] != self.lattice.best]
        if not suspects:
            return "that is what `evaluate` gives", None
        if isinstance(suspects[0], attributes.SlotPhi):  # it would be listed among the values
            return None
        q.get(self.attribute, suspects[0])
        return reason, (self.attribute, suspects[0])


class DemandAnalysis(_OfValues[V]):
    """A backward analysis that gives each value what its uses demand, as a value of `lattice`.

    The best value demands nothing. Phis, selects, arguments, results, loads and stores are followed
    for you. `attribute` and `before` are as for a `ValueAnalysis`, and so are the options.
    """

    _flow_class = BackwardFlow

    def demand(self, q: Query, instruction: ir.Instruction, index: int, result: V) -> V:
        """What an instruction demands of operand `index`, if `result` is demanded of its value."""
        return self.lattice.worst
