"""Oracles that are made from what a claim means: for values, for states, and for an analysis."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from attributor import ir
from attributor._arguments import expect
from attributor.dataflow import UNREACHED, BackwardAnalysis, ForwardAnalysis
from attributor.dataflow.llvm import DemandAnalysis, ValueAnalysis
from attributor.dataflow.llvm.dense.values import all_instructions
from attributor.engine import Attribute
from attributor.interpreter import Run, show
from attributor.interpreter.values import Value

from .changes import change_oracle
from .observations import values_at
from .values import _instances
from .visits import Visit, visits_at

Allows: TypeAlias = Callable[[Any, Value, ir.Type], object]
"""`allows(claim, value, type)` says whether a value of the interpreter is among those claimed."""

AnyAnalysis: TypeAlias = (
    ValueAnalysis[Any] | DemandAnalysis[Any] | ForwardAnalysis[Any] | BackwardAnalysis[Any]
)
_Oracle: TypeAlias = Callable[..., Iterator[object]]


def value_oracle(allows: Allows) -> _Oracle:
    """The oracle of a fact that says what a value may be.

    `allows(claim, value, type)` is asked about each value of a position. Poison fits any claim,
    and undef one that allows all it may be.
    """

    def oracle(run: Run, position: Any, claim: Any) -> Iterator[object]:
        seen = values_at(run, position)
        return (each for each in seen if not _is_allowed(allows, claim, each.value, position.type))

    return oracle


def state_oracle(holds: Callable[[Any, Visit], object]) -> _Oracle:
    """The oracle of the state before an instruction.

    `holds(state, visit)` is asked about each `Visit`. Any visit contradicts `UNREACHED`.
    """

    def oracle(run: Run, instruction: ir.Instruction, state: Any) -> Iterator[object]:
        for visit in visits_at(run, instruction):
            if state is UNREACHED or not holds(state, visit):
                yield visit

    return oracle


def analysis_oracles(
    analysis: AnyAnalysis, meaning: Callable[..., object]
) -> dict[Attribute[Any, Any], _Oracle]:
    """The attributes of a data-flow analysis with their oracles, as `ORACLES` in a file needs them.

    `meaning` is what `value_oracle` takes for a `ValueAnalysis`, what `change_oracle` takes for a
    `DemandAnalysis`, and otherwise what `state_oracle` takes. If `analysis.before` has no
    positions, it is given all instructions.
    """
    kinds = (ValueAnalysis, DemandAnalysis, ForwardAnalysis, BackwardAnalysis)
    expect(analysis, kinds, "the analysis", "; check_attribute takes any attribute")
    expect(meaning, Callable, "the meaning of its claims")
    if isinstance(analysis, ValueAnalysis):
        return {analysis.attribute: value_oracle(meaning), analysis.before: _store_oracle(meaning)}
    if isinstance(analysis, DemandAnalysis):
        return {analysis.attribute: change_oracle(meaning)}
    analysis.before.positions = analysis.before.positions or all_instructions
    return {analysis.before: state_oracle(meaning)}


def _store_oracle(allows: Allows) -> _Oracle:
    """The memory cells of a state are checked by `value_oracle`, when they are loaded."""

    def oracle(run: Run, instruction: ir.Instruction, state: Any) -> Iterator[object]:
        for visit in visits_at(run, instruction):
            if state is UNREACHED:
                yield visit
                return
            for key in filter(visit.values.__contains__, state):
                if not _is_allowed(allows, state[key], visit.values[key], key.type):
                    yield f"{key.reference} is {show(visit.values[key])} there"

    return oracle


def _is_allowed(allows: Allows, claim: Any, value: Value, type: ir.Type) -> bool:
    return all(allows(claim, each, type) for each in _instances(value, type))
