"""Holding deduced facts against runs, with and without a use that was said to be virtual."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from random import Random
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from attributor import attributes, ir
from attributor._arguments import expect
from attributor.attributes import Program, describe
from attributor.attributes.value.ssa import ssa_form
from attributor.dataflow.dense.parts import Part
from attributor.engine import FLAG, Attribute, VirtualUse
from attributor.errors import AttributorError
from attributor.interpreter import Run

from ..oracles import aliasing, calls, extents, floats, values
from ..oracles.observations import is_reached, repeats_runs, supplied
from ..oracles.refinement import is_conclusive
from ..strategies import Input
from ..strategies.world.supply import Supply
from .aliasing import count_precise, is_bookkeeping, is_passing, may_alias, pairs_to_ask
from .case import Case, Check
from .dataflow import is_rerouted
from .failure import Failure
from .reference import Fact, Reversal
from .rules import RULE_CHECKS, Problem

Oracle: TypeAlias = Callable[[Run, Any, Any], Iterable[object] | None]
"""`oracle(run, position, value)` gives the events of the run that contradict the value.

It also gets each of these for which it has a parameter: the `solution` and the `attribute` that the
value is from, and `rerun(**options)`, which repeats the run with options of `interpreter.run`.
"""
Oracles: TypeAlias = Mapping[Attribute[Any, Any], Oracle | None]

ORACLES: Mapping[Attribute[Any, Any], Oracle] = MappingProxyType(
    {
        attribute: getattr(home, name)
        for home in (calls, values, extents, floats, aliasing)
        for name in sorted(attributes.__all__)
        if hasattr(home, name) and isinstance(attribute := getattr(attributes, name), Attribute)
    }
)
"""The oracle of each core attribute."""

_POINTER_FACTS = (
    attributes.address_spaces,
    attributes.align,
    attributes.dereferenceable,
    attributes.invariant_memory,
    attributes.nonnull,
    attributes.points_to,
    attributes.underlying_objects,
)
_FOCUSED_CALLS = 4


class Subject(NamedTuple):
    """The attributes to check with their oracles, and the settings of `Program` to solve with."""

    oracles: Oracles
    settings: Mapping[str, Any]


def default_oracles(call_graph: str) -> Oracles:
    """Those of the attributes that the `attributor` pass uses with this call graph."""
    unused = () if call_graph == "points-to" else (attributes.points_to,)
    return {attribute: oracle for attribute, oracle in ORACLES.items() if attribute not in unused}


def subject_of(oracles: Oracles, **settings: Any) -> Subject:
    """`points_to` brings `may_alias` with it."""
    for attribute, oracle in oracles.items():
        expect(attribute, Attribute, "each key of the oracles")
        if oracle is not None:
            expect(oracle, Callable, f"the oracle of '{attribute.name}'")
    if attributes.points_to in oracles:
        oracles = {**oracles, may_alias: aliasing.may_alias}
    return Subject(oracles, settings)


def attribute_checks(oracles: Oracles, **settings: Any) -> dict[str, Check]:
    """Every check that applies to these attributes. They share one solve of each module."""
    subject = subject_of(oracles, **settings)

    def on_problem(check: Callable[[Problem], Iterator[Failure]], case: Case) -> Iterator[Failure]:
        return check(_shared_problem(subject, case))

    checks: dict[str, Check] = {}
    if any(oracles.values()):
        checks["soundness"] = partial(_soundness, subject)
        checks["virtual-use"] = partial(_virtual_uses, subject)
    return checks | {name: partial(on_problem, check) for name, check in RULE_CHECKS.items()}


def _shared_problem(subject: Subject, case: Case) -> Problem:
    return case.shared(Problem, lambda: _problem(subject, case, case.module, []))


class _Program(Program):
    """All its solves have the same phis for promoted slots, since a value may mention those."""

    @cached_property
    def shared_inputs(self) -> dict[object, dict[ir.Function, object]]:
        return {ssa_form: {}}


def problem_of(subject: Subject, module: ir.Module, uses: Sequence[VirtualUse] = ()) -> Problem:
    """All facts of the subject's attributes in a module."""
    oracles, program = subject.oracles, _Program(module, virtual_uses=uses, **subject.settings)
    seeds = [
        (attribute, position)
        for attribute in oracles
        for position in (attribute.positions(program) if attribute.positions else ())
    ]
    seeds += [fact for fact in _instruction_facts(program) if fact[0] in oracles]
    return Problem(
        program, seeds, uses, describe, is_bookkeeping=is_bookkeeping, is_passing=_is_passing
    )


def _problem(subject: Subject, case: Case, module: ir.Module, uses: list[VirtualUse]) -> Problem:
    problem = problem_of(subject, module, uses)
    problem.seed, problem.focus = case.seed, case.focus.kind if case.focus else None
    if may_alias in subject.oracles and module is case.module:  # the pairs are values of that one
        problem.seeds = [*problem.seeds, *((may_alias, pair) for pair in pairs_to_ask(case))]
    return problem


def _is_passing(reversal: Reversal) -> bool:
    return is_rerouted(reversal) or is_passing(reversal)


def _instruction_facts(program: Program) -> Iterator[Fact]:
    """The facts about each instruction, since a wrong one seldom reaches a signature."""
    for function in program.definitions:
        for each in function.instructions():
            if isinstance(each.type, ir.PointerType):
                yield from ((attribute, each) for attribute in _POINTER_FACTS)
            elif isinstance(each.type, ir.IntType):
                yield attributes.integer_range, each
            elif isinstance(each.type.scalar, ir.FloatType):
                yield attributes.nofpclass, each
            else:
                continue
            yield attributes.potential_constants, each
            yield attributes.noundef, each
            if isinstance(each, ir.Load):
                yield attributes.loaded_values, each


def claims_of(oracles: Oracles, problem: Problem) -> list[tuple[Fact, Any]]:
    return [
        ((attribute, position), value)
        for attribute, oracle in oracles.items()
        if oracle and problem.focus in (None, attribute.name)
        for position, value in problem.solution.values(attribute).items()
        if value != attribute.lattice.worst
    ]


def with_solution(
    oracles: Oracles,
    problem: Problem,
    rerun: Callable[..., Run | None] = lambda fact, **options: None,
) -> Oracles:
    """`rerun` gets the fact that is being tested, and then the oracle's options."""

    def complete(attribute: Attribute[Any, Any], oracle: Oracle) -> Oracle:
        known = supplied(oracle, solution=problem.solution, attribute=attribute)
        if not repeats_runs(oracle):
            return known
        return lambda run, at, value: known(run, at, value, rerun=partial(rerun, (attribute, at)))

    return {each: oracle and complete(each, oracle) for each, oracle in oracles.items()}


def contradictions(
    oracles: Oracles, claims: Sequence[tuple[Fact, Any]], run: Run
) -> Iterator[tuple[Fact, Any, object]]:
    """The first contradicted claim of each attribute."""
    failed: set[Attribute[Any, Any]] = set()
    for fact, value in claims:
        attribute, position = fact
        if attribute in failed or not (oracle := oracles[attribute]):
            continue
        events = oracle(run, position, value)
        if isinstance(events, str) or not isinstance(events, Iterable | None):
            raise AttributorError(
                f"the oracle of '{attribute.name}' gave {events!r}; it must give a list or an"
                " iterator of the events that contradict the claim, which is empty if none does"
            )
        for event in () if events is None else events:
            failed.add(attribute)
            yield fact, value, event
            break


def _soundness(subject: Subject, case: Case) -> Iterator[Failure]:
    problem = _shared_problem(subject, case)
    claims = case.claims = claims_of(subject.oracles, problem)
    runs = [run for _, run in case.runs]
    case.tally.update(count_precise(claims, runs))
    for input, fact, value, event in refutations(subject, case, problem, claims):
        claim, scenario = problem.statement(fact, value), case.scenario(input)
        yield Failure("soundness", fact[0].name, claim, str(event), problem.why(fact), scenario)
    for fact, _ in claims if runs else ():
        reached = sum(is_reached(run, fact[1]) for run in runs)
        case.tally["claims"] += len(runs)
        case.tally["claims reached"] += reached
        is_skipped = repeats_runs(subject.oracles[fact[0]]) and fact not in case.repeated
        if (reached or not needs_a_value(fact)) and not is_skipped:
            case.tally["claims tested"] += 1
            case.tested.add(fact[0].name)


def refutations(
    subject: Subject, case: Case, problem: Problem, claims: Sequence[tuple[Fact, Any]]
) -> Iterator[tuple[Input, Fact, Any, object]]:
    """The `contradictions` of each conclusive run of a case, with its input."""
    for input, run in case.runs:
        oracles = with_solution(subject.oracles, problem, partial(case.rerun, input))
        yield from ((input, *each) for each in contradictions(oracles, claims, run))


def needs_a_value(fact: Fact) -> bool:
    """Whether only a run that has a value there tests a claim.

    Any other claim may be that something never happens, and so may a flag that is declared on
    other positions than `values`. No run has a value at a constant that a rule asked about.
    """
    attribute, position = fact
    if isinstance(position, ir.Constant):
        return attribute.positions is attributes.values or not isinstance(position, ir.GlobalValue)
    if isinstance(position, ir.Instruction):
        is_of_values = attribute.positions is attributes.values or isinstance(attribute, Part)
        is_plain_flag = attribute.lattice is FLAG and not is_of_values
        return not is_plain_flag and not isinstance(position.type, ir.VoidType)
    return isinstance(position, ir.Argument | attributes.Result | attributes.CallArgument)


def _virtual_uses(subject: Subject, case: Case) -> Iterator[Failure]:
    """Declare a virtual use of local symbols, solve, and then really add each use."""
    module, closed_world = case.example.module(), subject.settings.get("closed_world", False)
    symbols = [symbol for symbol in module.symbols if _can_be_used(symbol)]
    if not symbols or not case.runs:
        return
    chosen = symbols if case.focus else [Random(case.seed).choice(symbols)]
    for symbol in chosen:
        is_variable = isinstance(symbol, ir.GlobalVariable)
        use = VirtualUse(symbol, lambda q: True, writes=is_variable)
        problem = _problem(subject, case, module, [use])
        oracles = with_solution(subject.oracles, problem)
        claims = claims_of(oracles, problem)
        if is_variable:  # a virtual write changes the initializer, and adds no use
            claims = [claim for claim in claims if claim[0] != (attributes.unused, symbol)]
        for scenario, run in _runs_with_use(case, module, symbol, closed_world):
            case.tally["runs with a virtual use"] += 1
            for fact, value, event in contradictions(oracles, claims, run):
                claim, why = problem.statement(fact, value), problem.why(fact)
                yield Failure("virtual-use", fact[0].name, claim, str(event), why, scenario)


def _can_be_used(symbol: ir.GlobalValue) -> bool:
    if isinstance(symbol, ir.GlobalVariable):
        return symbol.is_local and isinstance(symbol.initializer, ir.ConstantInt)
    return symbol.is_local and isinstance(symbol, ir.Function) and bool(symbol.name)


def _runs_with_use(
    case: Case, module: ir.Module, symbol: ir.GlobalValue, closed_world: bool
) -> list[tuple[str, Run]]:
    runs = []
    if isinstance(symbol, ir.Function):
        supply = Supply(module, Random(case.seed), closed_world)
        note = f"a virtual use of {symbol.reference} is added: a call from outside"
        for _ in range(_FOCUSED_CALLS if case.focus else 2):
            input = Input(symbol.name, supply.arguments(symbol))
            runs.append((case.scenario(input, note), case.run(module, input)))
    elif isinstance(symbol, ir.GlobalVariable):
        old = symbol.initializer
        assert isinstance(old, ir.ConstantInt)
        new = symbol.initializer = ir.ConstantInt(old.type, old.value ^ 1)
        note = f"a virtual write is added: {symbol.reference} starts as {new.reference}"
        runs += [(case.scenario(input, note), case.run(module, input)) for input, _ in case.runs]
        symbol.initializer = old
    return [(scenario, run) for scenario, run in runs if run and is_conclusive(run)]
