"""The core of the sparse analyses, on an IR that is not LLVM's."""

import pytest

from attributor.dataflow import (
    Conditions,
    FactContext,
    Finding,
    Report,
    SparseAnalysis,
    Step,
    Then,
    checker,
    collect_findings,
)
from attributor.engine import Without, solve
from attributor.errors import AttributorError
from tests.dataflow.toy import Toy


class Secrets(SparseAnalysis):
    """A fact is a variable that holds what `x = secret` gave."""

    def __init__(self):
        super().__init__("secrets", {"shown": "A secret is printed."})
        self.visited = set()

    def seeds(self, q, instruction, callee):
        if q.program.words(instruction)[1:] == ["=", "secret"]:
            yield Then(q.program.words(instruction)[0], "it is secret")

    def flow(self, q, instruction, callee, fact):
        self.visited.add(instruction)
        match q.program.words(instruction):
            case ["print", name] if name == fact:
                yield Report("shown", f"{name} is printed")
            case [target, "=", source]:
                if source == fact:
                    yield Then(target, "it is copied")
                if target == fact:
                    return
        yield fact

    def touches(self, q, function, fact):
        lines = enumerate(q.program.bodies[function])
        return [(function, n) for n, words in lines if {fact, "call", "try"} & set(words)]

    def enter(self, q, call, callee, fact):
        return [fact]

    def leave(self, q, call, callee, before, fact):
        return [fact]


def paths(analysis=None, **bodies):
    found = collect_findings(solve(Toy(**bodies), []), [analysis or Secrets()])
    return [[(*step.at, step.kind) for step in each.path] for each in found]


def test_a_path_has_matching_calls_and_returns():
    assert paths(
        main="call get; call idle; call copy; call show; return",
        get="x = secret; return",
        idle="return",
        copy="y = x; return",
        show="print y; return",
    ) == [
        [
            *(("main", 0, "call"), ("get", 0, "event"), ("get", 1, "return")),
            *(("main", 2, "call"), ("copy", 0, "event"), ("copy", 1, "return")),
            *(("main", 3, "call"), ("show", 0, "event")),
        ]
    ]


def test_a_fact_returns_only_to_the_call_that_passed_it():
    bodies = {"copy": "y = x; return", "other": "call copy; print y; return"}
    assert paths(main="x = secret; call copy; return", **bodies) == []
    assert len(paths(main="x = secret; call other; return", **bodies)) == 1


def test_a_callee_can_end_a_fact():
    assert paths(main="x = secret; call wipe; print x; return", wipe="x = 0; return") == []


def test_recursion_ends_and_its_path_is_finite():
    (path,) = paths(
        main="x = secret; call shift; print z; return",
        shift="if n < 1 4; z = y; y = x; call shift; return",
    )
    assert [kind for *_, kind in path].count("call") == 2
    assert [kind for *_, kind in path].count("return") == 2


def test_an_exception_carries_a_fact_to_the_handler_only():
    bodies = {"outer": "call inner; x = 0; return", "inner": "x = secret; throw"}
    assert paths(main="try outer 2; print x; return", **bodies) == []
    assert len(paths(main="try outer 2; return; print x; return", **bodies)) == 1


def test_a_chain_of_calls_needs_no_recursion_in_python():
    chain = {f"f{n}": f"call f{n + 1}; return" for n in range(1200)}
    analysis = Secrets()
    program = Toy(main="x = secret; call f0; return", **chain, f1200="print x; return")
    (finding,) = solve(program, [], explain=False).get(analysis.findings, "main")
    assert len(finding.path) == 1203


def test_a_fact_visits_only_what_touches_it():
    analysis = Secrets()
    assert paths(analysis, main="x = secret; a = 1; b = a; print b; print x; return")
    assert analysis.visited == {("main", 4)}


class SameTest(Conditions):
    """A guard is the set of (test, outcome) that were taken. Nothing changes a tested variable."""

    nothing = frozenset()

    def merge(self, a, b):
        return a & b

    def along(self, q, edge, guard):
        word, *test = q.program.words(edge.source)
        if word != "if":
            return guard
        is_taken = edge.target[1] == int(test.pop())
        return None if (*test, not is_taken) in guard else guard | {(*test, is_taken)}


def test_conditions_rule_out_a_path():
    class Guarded(Secrets):
        conditions = SameTest()

    main = "if n < 1 2; x = secret; if n < 1 4; return; print x; return"
    assert len(paths(main=main)) == 1
    assert paths(Guarded(), main=main) == []
    assert len(paths(Guarded(), main=main.replace("if n", "if m", 1))) == 1


def test_facts_that_never_repeat_are_cut_off():
    class Counting(Secrets):
        def flow(self, q, instruction, callee, fact):
            return [fact + "'"]

        def enter(self, q, call, callee, fact):
            return [fact + "'"]

        def touches(self, q, function, fact):
            return None

    analysis = Counting()
    program = Toy(main="x = secret; call f; if n < 1 1; return", f="if n < 1 2; call f; return")
    solution = solve(program, [(analysis.findings, "main")])
    assert 8 < len(solution.values(analysis.summary)) <= 258


SHOWN = {"main": "x = secret; call show; return", "show": "print x; return"}


@pytest.mark.parametrize("shuffle", range(3))
def test_it_is_made_of_ordinary_attributes(shuffle):
    analysis = Secrets()
    solution = solve(Toy(**SHOWN), [analysis.findings], verify=True, shuffle=shuffle)
    (finding,) = solution.get(analysis.findings, "main")
    assert "x is printed" in solution.text(analysis.summary, FactContext("show", "x"))
    why = str(solution.why(analysis.findings, "main", Without(finding)))
    assert "a path leads there" in why
    assert "show entered with x" in why


def test_a_spent_budget_claims_nothing():
    analysis = Secrets()
    solution = solve(Toy(**SHOWN), [analysis.findings], budget=2)
    assert not solution.complete
    assert solution.get(analysis.findings, "main") is None


@pytest.mark.parametrize(
    ("finding", "said"),
    [
        (Finding("other", None, "text"), "reports 'other', not one of its rules"),
        ("text", "what 'mine' reports"),
        (Finding("mine", None, 1), "the message of a finding"),
        (Finding("mine", None, "text", ["step"]), "the path of a finding"),
        (Finding("mine", None, "text", [Step(None, None)]), "the message of a step"),
    ],
)
def test_a_checker_must_give_findings_of_its_rules(finding, said):
    with pytest.raises(AttributorError, match=said):
        collect_findings(solve(Toy(main="return"), []), [checker("mine")(lambda q, f: [finding])])
