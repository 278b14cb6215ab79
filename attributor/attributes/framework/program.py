"""A module as the rules see it."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Sequence
from functools import cached_property

from attributor import ir, portable
from attributor._arguments import checked_call_graph, checked_precision
from attributor.attributes.control import flow_graph, shape, uses
from attributor.attributes.control.call_targets import call_targets
from attributor.attributes.effects import operations
from attributor.attributes.framework import hidden_uses
from attributor.attributes.framework.models import CallModel
from attributor.attributes.framework.positions import function_of
from attributor.attributes.framework.precision import QUICK
from attributor.attributes.framework.semantics import is_for_gpu
from attributor.attributes.framework.simplification import Simplification, by_value
from attributor.engine import Query, VirtualUse
from attributor.graphs import closure, components
from attributor.portable import Callees, Callers, Edge, FlowGraph, Mention, Operation

_ODR = ("linkonce_odr", "weak_odr", "available_externally")


class Program(portable.Program, portable.ControlFlow):
    """A module and what may be assumed about it. It is `q.program` in a rule.

    precision        "full" or "quick", as given to `solve`.
    call_graph       "values" or "points-to": what the targets of indirect calls follow from.
    closed_world     the module is the whole program: no definition will be replaced, and a
                     function pointer points to a function whose address is taken here.
    respect_optnone  learn nothing from an `optnone` function, as the optimising passes do.
    focus            the only functions to learn from and to change. Of the others, only what
                     they state counts.
    """

    def __init__(
        self,
        module: ir.Module,
        *,
        precision: str = "full",
        call_graph: str = "values",
        closed_world: bool = False,
        call_models: Iterable[CallModel] = (),
        respect_optnone: bool = False,
        virtual_uses: Iterable[VirtualUse] = (),
        simplifications: Iterable[Simplification] = (),
        focus: Container[ir.Function] | None = None,
    ) -> None:
        self.module = module
        self.precision = checked_precision(precision)
        self.call_graph = checked_call_graph(call_graph)
        self.replacements = dict(QUICK) if precision == "quick" else {}
        if call_graph == "points-to":
            from attributor.attributes.aliasing.call_graph import points_to_targets

            self.replacements[call_targets] = points_to_targets
        self.closed_world = closed_world
        self.respect_optnone = respect_optnone
        self.focus = focus
        self.data_layout = module.certain_layout
        in_focus = (f for f in module.functions if focus is None or f in focus)
        self.definitions = [f for f in in_focus if not f.is_declaration]
        used = [use.value for use in virtual_uses]
        self.has_virtual_uses = bool(used)
        self.virtually_used = [each for each in used if isinstance(each, ir.Function)]
        self.virtually_used_locals = [
            v for v in used if isinstance(v, ir.Argument | ir.Instruction)
        ]
        self.simplifications = by_value(module, simplifications)
        self.is_for_gpu = is_for_gpu(module)
        self.has_valid_null = any(f.has("null_pointer_is_valid") for f in module.functions)
        self._models = {each.name: each for each in call_models}
        interposition = module.flag("SemanticInterposition")
        self._interposes = isinstance(interposition, ir.ConstantInt) and not interposition.is_zero

    @cached_property
    def unknown_code(self) -> ir.Function:
        """A declaration, not in the module, that stands for the targets that a call does not list.

        Like any function of which nothing is known, it may call every function that has escaped.
        """
        return ir.Function(
            self.module, "<unknown code>", ir.FunctionType(ir.VoidType(), (), True), 0
        )

    @cached_property
    def callees_first(self) -> list[ir.Function]:
        """The definitions, each after those that it calls directly, as far as cycles allow.

        Asked in this order, most facts find what they need solved, so the solver nests little.
        """
        defined: dict[ir.Value, ir.Function] = {each: each for each in self.definitions}

        def callees(function: ir.Function) -> list[ir.Function]:
            named = [each.callee for each in function.instructions() if isinstance(each, ir.Call)]
            return [defined[each] for each in named if each in defined]

        return [each for cycle in components(self.definitions, callees) for each in reversed(cycle)]

    def is_final(self, symbol: ir.GlobalValue) -> bool:
        """Whether the linker keeps this very definition."""
        if symbol.is_declaration or symbol.linkage in ("available_externally", "appending"):
            return False
        if symbol.is_local or self.closed_world:
            return True
        return symbol.linkage == "external" and (symbol.dso_local or not self._interposes)

    def is_final_or_odr(self, symbol: ir.GlobalValue) -> bool:
        """Whether the linker keeps this definition, or one made from the same source."""
        return self.is_final(symbol) or symbol.linkage in _ODR

    def is_transparent(self, alias: ir.GlobalAlias) -> bool:
        """Whether an alias is sure to have its aliasee's address: neither can be replaced."""
        parts: list[ir.Value] = closure([alias], _parts_of_address)
        return all(
            self.is_final(part) and (part.dso_local or self.closed_world)
            for part in parts
            if isinstance(part, ir.GlobalValue)
        )

    def may_change(self, function: ir.Function) -> bool:
        """Whether a rewrite may touch the body."""
        if function.is_declaration or (self.focus is not None and function not in self.focus):
            return False
        return not self.must_leave(function)

    def must_leave(self, function: ir.Function) -> bool:
        """Whether the function asks that its body stay as it is, in the focus or not."""
        return function.has("naked") or (self.respect_optnone and function.has("optnone"))

    def hidden_uses(self, q: Query, value: Hashable) -> Sequence[VirtualUse]:
        """The users of a symbol that no use list shows. Every solve has them as virtual uses."""
        return hidden_uses.of_symbol(q, value) if isinstance(value, ir.GlobalValue) else ()

    def scope_of(self, position: Hashable) -> Hashable:
        """What `q.assumptions` lists an assumption under: the function that it is about."""
        return function_of(position) or position

    # The protocol of `attributor.portable`.

    def functions(self) -> Iterable[ir.Function]:
        return self.module.functions

    def flag_positions(self) -> Iterable[ir.Function]:
        return self.definitions

    def deletable(self) -> Iterable[ir.GlobalValue]:
        return [symbol for symbol in self.module.symbols if symbol.is_local]

    def operations(self, q: Query, function: ir.Function) -> Iterable[Operation]:
        return operations.live_operations(q, function)

    def as_call(self, q: Query, position: object) -> Operation | None:
        return operations.of_call(q, position) if isinstance(position, ir.Call) else None

    def uses(self, q: Query, function: ir.GlobalValue) -> Iterable[Mention]:
        return uses.reached_mentions(q, function)

    def stated(self, q: Query, function: ir.Function | ir.Call) -> Container[str]:
        return operations.stated_flags(q, function)

    def flow_graph(self, q: Query, function: ir.Function) -> FlowGraph | None:
        """It has the instructions of `ssa_form`, but for the phis: `phi_moves` gives those."""
        return flow_graph.graph_of(q, function)

    def function_of(self, instruction: ir.Instruction) -> ir.Function:
        return instruction.function

    def is_call(self, instruction: ir.Instruction) -> bool:
        return isinstance(instruction, ir.Call)

    def callees(self, q: Query, call: ir.Call) -> Callees:
        from attributor.attributes.control import entries  # it loads the points-to analysis

        return entries.callees_of(q, call)

    def callers(self, q: Query, function: ir.Function) -> Callers:
        from attributor.attributes.control import entries

        return entries.callers_of(q, function)

    def is_live(self, q: Query, edge: Edge) -> bool:
        return flow_graph.is_live(q, edge)

    def returns_twice(self, q: Query, call: ir.Call) -> bool:
        return shape.call_returns_twice(call)


def _parts_of_address(value: ir.Value) -> Sequence[ir.Value]:
    return value.operands if isinstance(value, ir.GlobalAlias | ir.ConstantExpr) else ()
