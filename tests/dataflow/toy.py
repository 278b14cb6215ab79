"""A toy IR. A function is a list of lines, and an instruction is (function, number of its line).

Every variable is global. The lines are `x = 3`, `x += 1`, `print x`, `call f`, `try f N`, `if x < 9 N`,
`goto N`, `setjmp`, `throw`, `halt` and `return`, where N is the line to go to.
"""

from math import inf

from attributor.dataflow import UNREACHED, BackwardAnalysis, ForwardAnalysis
from attributor.engine import CappedSet, Interval
from attributor.portable import Callees, Callers, ControlFlow, Edge, FlowGraph


class Toy(ControlFlow):
    def __init__(self, **bodies):
        self.bodies = {
            name: [line.split() for line in text.split(";")] for name, text in bodies.items()
        }

    def words(self, instruction):
        return self.bodies[instruction[0]][instruction[1]]

    def functions(self):
        return self.bodies

    def flow_graph(self, q, function):
        numbers = range(len(self.bodies[function]))
        return FlowGraph((function, 0), [e for n in numbers for e in self._edges((function, n))])

    def _edges(self, at):
        following = Edge(at, (at[0], at[1] + 1))
        match self.words(at):
            case ["halt"]:
                return []
            case ["return" | "throw" as word]:
                return [Edge(at, None, word == "throw")]
            case ["goto", line]:
                return [Edge(at, (at[0], int(line)))]
            case ["if", *_, line] | ["try", _, line]:
                return [following, Edge(at, (at[0], int(line)), self.is_call(at))]
            case ["call", _]:
                return [following, Edge(at, None, True)]
        return [following]

    def function_of(self, instruction):
        return instruction[0]

    def is_call(self, instruction):
        return self.words(instruction)[0] in ("call", "try", "setjmp")

    def returns_twice(self, q, call):
        return self.words(call) == ["setjmp"]

    def callees(self, q, call):
        named = self.words(call)[1:2]
        return Callees(named) if named and named[0] in self.bodies else Callees(is_open=True)

    def callers(self, q, function):
        calls = [
            (name, number)
            for name, body in self.bodies.items()
            for number, words in enumerate(body)
            if words[0] in ("call", "try") and words[1] == function
        ]
        return Callers(calls, function == "main")


class RangeOfX(ForwardAnalysis):
    lattice = Interval(-inf, inf)

    def transfer(self, q, instruction, state):
        match q.program.words(instruction):
            case ["x", "=", number]:
                return int(number), int(number)
            case ["x", "+=", number] if state:
                return state[0] + int(number), state[1] + int(number)
        return state

    def refine(self, q, edge, state):
        match q.program.words(edge.source):
            case ["if", "x", "<", bound, line] if int(line) != edge.source[1] + 1:
                is_taken = edge.target[1] == int(line)
                side = (-inf, int(bound) - 1) if is_taken else (int(bound), inf)
                return self.lattice.join(state, side) or UNREACHED
        return state

    def widen(self, old, new):
        return old[0] if old[0] == new[0] else -inf, old[1] if old[1] == new[1] else inf


class LiveVariables(BackwardAnalysis):
    lattice = CappedSet()

    def transfer(self, q, instruction, state):
        match q.program.words(instruction):
            case [name, "=", _] if state is not None:
                return state - {name}
            case ["print" | "if", name, *_] if state is not None:
                return state | {name}
        return state

    def unknown_caller(self, q, function):
        return frozenset()
