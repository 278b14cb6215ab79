"""The core of the lattice analyses, on an IR that is not LLVM's."""

from math import inf
from random import Random

import pytest

from attributor import AttributorError
from attributor.dataflow import UNREACHED, CallStrings, Exit, ForwardAnalysis, Summaries
from attributor.engine import CappedSet, Map, at_least, solve
from tests.dataflow.toy import LiveVariables, RangeOfX, Toy

CONTEXTS = [None, CallStrings(1), CallStrings(2), Summaries(), Summaries(1)]
ANY = (-inf, inf)


def before(analysis, program, line, function="main"):
    seed = (analysis.before, (function, line))
    return solve(program, [seed], verify=True).get(*seed)


@pytest.mark.parametrize(("narrowing", "after"), [(0, (10, inf)), (1, (10, 10)), (2, (10, 10))])
def test_a_loop_is_widened_and_then_narrowed(narrowing, after):
    program = Toy(main="x = 0; x += 1; if x < 10 1; return")
    assert before(RangeOfX(narrowing=narrowing), program, 3) == after


def test_narrowing_reaches_through_a_later_loop():
    program = Toy(main="x = 0; x += 1; if x < 10 1; y += 1; if y < 5 3; return")
    assert before(RangeOfX(), program, 5) == (10, 10)


def test_an_edge_that_cannot_be_taken_leaves_its_target_unreached():
    program = Toy(main="x = 3; if x < 5 3; x = 9; return", never="x = 1; return")
    assert before(RangeOfX(), program, 2) is UNREACHED
    assert before(RangeOfX(), program, 3) == (3, 3)
    assert before(RangeOfX(), program, 1, "never") is UNREACHED


@pytest.mark.parametrize(
    ("contexts", "first"),
    [(None, (0, 50)), (CallStrings(1), (0, 50)), (CallStrings(2), (0, 0)), (Summaries(), (0, 0))],
)
def test_contexts_keep_calls_apart(contexts, first):
    program = Toy(main="x = 0; call f; x = 50; call f; return", f="call g; return", g="return")
    analysis = RangeOfX(contexts=contexts, narrowing=4)
    assert before(analysis, program, 2) == first
    assert before(analysis, program, 0, "g") == (0, 50)


@pytest.mark.parametrize("contexts", CONTEXTS, ids=str)
def test_recursion_ends(contexts):
    endless = Toy(main="x = 0; call f; return", f="x += 1; call f; return")
    assert before(RangeOfX(contexts=contexts), endless, 1, "f") == (1, inf)
    assert before(RangeOfX(contexts=contexts), endless, 2) is UNREACHED
    bounded = Toy(main="x = 0; call f; return", f="if x < 40 2; return; x += 1; call f; return")
    assert before(RangeOfX(contexts=contexts), bounded, 2) == (40, 40)


@pytest.mark.parametrize("contexts", CONTEXTS, ids=str)
def test_an_exception_carries_its_state_through_callers(contexts):
    program = Toy(
        main="try f 2; return; return",
        f="call g; x += 1; return",
        g="if y < 0 3; x = 1; return; x = 7; throw",
    )
    assert before(RangeOfX(contexts=contexts), program, 1) == (2, 2)
    assert before(RangeOfX(contexts=contexts), program, 2) == (7, 7)
    analysis = RangeOfX(contexts=contexts)
    assert solve(program, []).get(analysis.before, Exit("f", is_exceptional=True)) == (7, 7)


def test_unknown_code_and_long_jumps_leave_nothing_known():
    class Trusting(RangeOfX):
        def unknown_call(self, q, call, state):
            return state

    program = Toy(main="print x; x = 1; call other; setjmp; return")
    assert [before(RangeOfX(), program, n) for n in (1, 2, 3)] == [ANY, (1, 1), ANY]
    assert [before(Trusting(), program, n) for n in (3, 4)] == [(1, 1), ANY]


@pytest.mark.parametrize("contexts", CONTEXTS, ids=str)
def test_backward_through_calls_and_exceptions(contexts):
    program = Toy(
        main="try f 3; print a; return; print b; return",
        f="if c < 0 3; a = 1; return; print d; throw",
    )
    assert before(LiveVariables(contexts=contexts), program, 0) == {"b", "c", "d"}


def test_backward_contexts_keep_calls_apart():
    program = Toy(main="call f; print a; b = 0; call f; print b; return", f="return")
    assert before(LiveVariables(), program, 0) == {"a", "b"}
    assert before(LiveVariables(contexts=CallStrings(1)), program, 0) == {"a"}
    assert before(LiveVariables(contexts=Summaries()), program, 0) == {"a"}


def test_backward_counts_code_that_never_returns():
    program = Toy(main="if a < 0 3; print b; halt; call f; return", f="y = 0; print c; goto 1")
    assert before(LiveVariables(), program, 0) == {"a", "b", "c"}


def test_backward_a_call_may_jump_to_a_setjmp():
    class Trusting(LiveVariables):
        def unknown_call(self, q, call, state):
            return state

    assert before(Trusting(), Toy(main="setjmp; print a; call other; return"), 2) is None
    assert before(Trusting(), Toy(main="b = 0; print a; call other; return"), 2) == set()


def test_after_is_the_state_behind_an_instruction():
    solution = solve(Toy(main="x = 4; print y; return"), [])
    assert solution.get(RangeOfX().after, ("main", 0)) == (4, 4)
    assert solution.get(LiveVariables().after, ("main", 0)) == {"y"}


def test_why_leads_to_the_widening_or_to_the_unknown_call():
    analysis = RangeOfX(narrowing=0)
    solution = solve(Toy(main="x = 0; x += 1; if x < 10 1; call other; return"), [])
    last = solution.why(analysis.before, ("main", 3)).steps[-1]
    assert (last.position.point, last.reason) == (("main", 1), "it was widened")
    last = solution.why(analysis.before, ("main", 4)).steps[-1]
    assert last.reason == "it calls unknown code"


def random_program(random):
    def line(size):
        number, to = random.randrange(6), random.randrange(1, size + 1)
        kinds = [f"x = {number}", f"x += {number - 2}", f"if x < {number} {to}", "print y", "y = 0"]
        calls = [f"call {random.choice('fg')}", f"try {random.choice('fg')} {to}"]
        return random.choice([*kinds, *kinds, *calls, *calls, "throw"])

    def body(size):
        return "; ".join([*(line(size) for _ in range(size)), "return"])

    return Toy(main=body(7), f=body(5), g=body(4))


def run(program, steps=200):
    """Each instruction that runs, with the value of x before it."""
    x, at, stack = 0, ("main", 0), []
    for _ in range(steps):
        yield at, x
        function, line = at
        at = function, line + 1
        match program.words((function, line)):
            case ["x", sign, number]:
                x = int(number) + x * (sign == "+=")
            case ["if", _, _, bound, to] if x < int(bound):
                at = function, int(to)
            case ["call" | "try", callee, *handler]:
                stack.append((at, handler))
                at = callee, 0
            case ["return" | "throw" as word]:
                while word == "throw" and stack and not stack[-1][1]:
                    stack.pop()
                if not stack:
                    return
                back, handler = stack.pop()
                at = (back[0], int(handler[0])) if word == "throw" else back


@pytest.mark.parametrize("contexts", CONTEXTS, ids=str)
def test_every_schedule_and_budget_is_sound(contexts):
    for seed in range(40):
        program, analysis = random_program(Random(seed)), RangeOfX(contexts=contexts)
        reached = list(run(program))
        seeds = [(analysis.before, at) for at, _ in reached]
        for options in ({"verify": True}, {"shuffle": seed}, {"budget": 3 * seed}):
            solution = solve(program, seeds, explain=False, **options)
            for at, x in reached:
                low, high = solution.get(analysis.before, at)
                assert low <= x <= high, (seed, options, at)


def test_a_finite_lattice_has_one_result_and_contexts_only_improve_it():
    for seed in range(12):
        program = random_program(Random(seed))
        found = []
        for contexts in (None, CallStrings(1), Summaries()):
            fact = (LiveVariables(contexts=contexts).before, ("main", 0))
            plain, shuffled = (solve(program, [], shuffle=s).get(*fact) for s in (None, seed))
            assert plain == shuffled
            found.append(plain)
        assert at_least(CappedSet(), found[1], found[0])
        assert at_least(CappedSet(), found[2], found[1])


def test_an_update_follows_an_edit():
    program, analysis = Toy(main="call f; return", f="x = 1; return"), RangeOfX()
    fact = (analysis.before, ("main", 1))
    solution = solve(program, [fact], updatable=True)
    program.bodies["f"] = Toy(f="x = 2; x += 3; return").bodies["f"]
    assert [(change.old, change.new) for change in solution.update(["f"])] == [((1, 1), (5, 5))]


def test_mistakes_are_named():
    class Lost(ForwardAnalysis):
        pass

    class Unhashable(ForwardAnalysis):
        lattice = Map(CappedSet())

        def unknown_caller(self, q, function):
            return {}

    program = Toy(main="call f; return", f="return")
    for mistake, message in [
        (Lost, "Lost needs a `lattice`"),
        (lambda: RangeOfX(contexts=2), "contexts must be of type CallStrings or Summaries"),
        (lambda: RangeOfX(narrowing=-1), "narrowing must be 0 or more"),
        (lambda: CallStrings(-1), "the length of CallStrings must be 0 or more"),
        (lambda: before(Unhashable(contexts=Summaries()), program, 1), "can be hashed, not dict"),
        (lambda: before(RangeOfX(), {}, 0), "needs a portable.ControlFlow"),
    ]:
        with pytest.raises(AttributorError, match=message):
            mistake()
