"""One random dataflow problem, solved by our engine and by xDSL's solver.

An update is one finished call of `Graph.transfer`, which every solver makes for itself.
"""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from xdsl.analysis.dataflow import (
    AnalysisState,
    ChangeResult,
    DataFlowAnalysis,
    DataFlowSolver,
    ProgramPoint,
)
from xdsl.analysis.dead_code_analysis import Executable
from xdsl.analysis.sparse_analysis import Lattice, SparseForwardDataFlowAnalysis
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.dialects.test import TestOp

from attributor.engine import BitSet, attribute, solve
from benchmarks.speed.processes import Failure

BITS, READS = 16, 3
ALL = 2**BITS - 1

# Sets the problem up, and returns the part that is timed: the solve, and reading each value.
Solver = Callable[["Graph"], Callable[[], list[int]]]


class Graph:
    """A gen/kill problem: a node has the bits that all those it reads have, but for its own few."""

    def __init__(self, size: int) -> None:
        rng = Random(1)

        def bits(chance: float) -> int:
            return sum((rng.random() < chance) << bit for bit in range(BITS))

        self.nodes = range(size)
        self.reads = [rng.choices(self.nodes, k=READS) for _ in self.nodes]
        self.gen = [bits(0.25) for _ in self.nodes]
        self.keep = [bits(0.99) for _ in self.nodes]
        self.updates = 0

    def transfer(self, node: int, values: list[int]) -> int:
        self.updates += 1
        result = ALL
        for value in values:
            result &= value
        return (result | self.gen[node]) & self.keep[node]

    def fixpoint(self) -> list[int]:
        """The answer, by plain iteration."""
        old, new = None, [ALL] * len(self.nodes)
        while new != old:
            old, new = new, [self.transfer(n, [new[m] for m in self.reads[n]]) for n in self.nodes]
        return new


def ours(graph: Graph) -> Callable[[], list[int]]:
    @attribute(BitSet(*map(str, range(BITS))))
    def bits(q, node):
        return graph.transfer(node, [q.get(bits, other) for other in graph.reads[node]])

    def run() -> list[int]:
        # xDSL keeps no reasons either.
        solution = solve(graph, [(bits, node) for node in graph.nodes], explain=False)
        return [solution.get(bits, node) for node in graph.nodes]

    return run


def _as_module(graph: Graph) -> tuple[ModuleOp, dict[TestOp, int]]:
    """An operation for each node. A module's region is a graph, so its uses may form cycles."""
    operations = [TestOp(result_types=[i32]) for _ in graph.nodes]
    for operation, reads in zip(operations, graph.reads, strict=True):
        operation.operands = [operations[other].results[0] for other in reads]
    return ModuleOp(operations), dict(zip(operations, graph.nodes, strict=True))


def xdsl_dataflow(graph: Graph) -> Callable[[], list[int]]:
    module, node_of = _as_module(graph)

    class State(AnalysisState):
        bits = ALL

        def __str__(self) -> str:
            return bin(self.bits)

    class Analysis(DataFlowAnalysis):
        def initialize(self, op):
            for operation in op.ops:
                self.visit(ProgramPoint.before(operation))

        def visit(self, point):
            operation, values = point.op, []
            for operand in operation.operands:
                state = self.get_or_create_state(operand, State)
                self.add_dependency(state, point)
                values.append(state.bits)
            state = self.get_or_create_state(operation.results[0], State)
            old, state.bits = state.bits, state.bits & graph.transfer(node_of[operation], values)
            changed = ChangeResult.NO_CHANGE if state.bits == old else ChangeResult.CHANGE
            self.propagate_if_changed(state, changed)

    def run() -> list[int]:
        solver = DataFlowSolver(Context())
        solver.load(Analysis)
        solver.initialize_and_run(module)
        return [solver.lookup_state(op.results[0], State).bits for op in node_of]

    return run


def xdsl_sparse(graph: Graph) -> Callable[[], list[int]]:
    module, node_of = _as_module(graph)

    @dataclass(frozen=True)
    class Bits:
        bits: int

        @classmethod
        def initial_value(cls):
            return cls(ALL)

        def join(self, other):
            return Bits(self.bits & other.bits)

        def meet(self, other):
            return Bits(self.bits | other.bits)

    class State(Lattice[Bits]):
        value_cls = Bits

    class Analysis(SparseForwardDataFlowAnalysis[State]):
        def visit_operation_impl(self, op, operands, results):
            bits = graph.transfer(node_of[op], [operand.value.bits for operand in operands])
            self.join(results[0], State(op.results[0], Bits(bits)))

        def set_to_entry_state(self, lattice):
            self.join(lattice, State(lattice.anchor, Bits(0)))

    def run() -> list[int]:
        solver = DataFlowSolver(Context())
        solver.load(Analysis, State)
        start = ProgramPoint.at_start_of_block(module.body.block)
        solver.get_or_create_state(start, Executable).live = True
        solver.initialize_and_run(module)
        return [solver.lookup_state(op.results[0], State).value.bits for op in node_of]

    return run


class Effort(NamedTuple):
    seconds: float
    updates: int


def race(solvers: list[Solver], size: int, rounds: int) -> list[Effort]:
    """Each solver's best round. They take turns, so that a busy moment slows all alike."""
    graph = Graph(size)
    expected = graph.fixpoint()
    efforts: dict[Solver, list[Effort]] = {solver: [] for solver in solvers}
    for solver in solvers * rounds:
        run = solver(graph)
        graph.updates = 0
        gc.collect()
        started = time.process_time()
        values = run()
        efforts[solver].append(Effort(time.process_time() - started, graph.updates))
        if values != expected:
            raise Failure(f"{solver.__name__} did not reach the fixpoint")
    return [min(each) for each in efforts.values()]
