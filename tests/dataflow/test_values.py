"""What the LLVM side follows for an analysis of values, and what it does not assume."""

from math import inf

import pytest

from attributor import AttributorError, ir, parse_module, solve
from attributor.attributes import Result
from attributor.cli import main
from attributor.dataflow import UNREACHED, CallStrings, Summaries
from attributor.dataflow.llvm import ValueAnalysis
from attributor.engine import CappedSet, VirtualUse
from tests.dataflow.examples import Intervals, NeededBits
from tests.documents import ROOT

ANY = (-inf, inf)
PRELUDE = """
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
int input(void);
int see(int) __attribute__((const));
void use(int), keep(void *);
"""


@pytest.fixture
def compiled(llvm):
    def module_of(source, language="c", level="-O0"):
        flags = ["-w", "-x", language, level, "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
        prelude = PRELUDE if language == "c" else 'extern "C" {' + PRELUDE + "}"
        return parse_module(llvm.run("clang-22", *flags, "-", "-o", "-", stdin=prelude + source))

    return module_of


def calls_of(module, name):
    calls = (each for f in module.functions for each in f.instructions() if each.opcode == "call")
    return [call for call in calls if call.callee.name == name]


def used(module, contexts=None, **options):
    """The interval of each operand of `use`."""
    analysis = Intervals(contexts=contexts)
    solution = solve(module, [analysis.attribute], verify=True, **options)
    calls = calls_of(module, "use")
    return solution.ask(lambda q: [analysis.value_before(q, c, c.arguments[0]) for c in calls])


def needed(module, contexts=None, **options):
    """The needed bits of each result of `input`."""
    analysis = NeededBits(contexts=contexts)
    solution = solve(module, [analysis.attribute], verify=True, **options)
    return [solution.get(analysis.attribute, call) for call in calls_of(module, "input")]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_loops_branches_and_switches(compiled, level):
    source = """void f(void) {
      int i, n = input();
      for (i = 0; i < 10; i++) for (int j = 0; j < i; j++) use(j);
      use(i);
      if (n > 0 && 50 >= n) use(n);
      switch (n) { case 3: case 8: use(n); }
      if (i != 10) use(-1);
    }"""
    assert used(compiled(source, level=level))[:4] == [(0, 8), (10, 10), (1, 50), (3, 8)]


def test_an_unreached_point_has_no_state_and_no_values(compiled):
    module = compiled("void f(void) { int i = 0; while (i < 900) i++; if (i > 900) use(i); }")
    analysis = Intervals()
    assert solve(module, []).get(analysis.before, calls_of(module, "use")[0]) is UNREACHED
    assert used(module) == [None]


def test_contexts_and_recursion(compiled):
    module = compiled("""
    static int next(int n) { return n + 1; }
    static int depth(int n) { return n < 500 ? depth(n + 1) : n; }
    void f(void) { use(next(1)); use(next(10)); use(depth(0)); }""")
    assert used(module) == [(2, 11), (2, 11), (500, 500)]
    assert (
        used(module, CallStrings(1)) == used(module, Summaries()) == [(2, 2), (11, 11), (500, 500)]
    )


def test_a_store_replaces_only_a_single_location(compiled):
    module = compiled("""
    static const int table[] = {4, 5};
    static void set(int *p, int v) { *p = v; }
    int main(void) {
      struct { int a, b; } s = {0}; int x = 1, y = 2, row[4], n = input();
      s.a = 1; set(&s.b, 7); s.a = 2; use(s.a); use(s.b);
      *(n ? &x : &y) = 9; use(x);
      row[0] = 1; row[n] = 2; use(row[0]);
      x = 256; *(char *)&x = 1; use(x);
      y = 1; memset(&y, 1, 2); use(y);
      use(table[1]);
      int *once = malloc(4), *last = 0, *earlier = 0;
      *once = 3; use(*once);
      for (int i = 0; i < n; i++) { earlier = last; last = malloc(4); *last = 5; }
      *last = 6; use(*earlier);
    }""")
    expected = [(2, 2), (7, 7), (1, 9), ANY, ANY, ANY, (5, 5), (3, 3), ANY]
    assert used(module, closed_world=True) == expected


def test_each_call_of_a_recursive_function_has_its_own_slot(compiled):
    module = compiled("""
    static void f(int *outer) {
      int own[1] = {0};
      own[0] = 1; use(own[0]);
      if (outer) { *outer = 2; own[0] = 3; use(*outer); }
      if (input()) f(own);
      use(own[0]);
    }
    int main(void) { f(0); }""")
    assert used(module, closed_world=True) == [(1, 1), ANY, ANY]


def test_unknown_code_changes_what_it_can_reach_or_call(compiled):
    module = compiled("""
    static int private = 1, called = 2, escaped = 3; int visible;
    static void callback(void) { called = 9; }
    int main(void) {
      use(private);
      keep(callback); keep(&escaped);
      private = called = escaped = visible = 5;
      see(0);
      int sum = called + escaped + visible;
      input();
      int a = private, b = called, c = escaped, d = visible;
      use(sum); use(a); use(b); use(c); use(d);
    }""")
    assert used(module, closed_world=True) == [(1, 1), (15, 15), (5, 5), ANY, ANY, ANY]
    assert used(module)[0] == ANY  # another module may call main again
    write = VirtualUse(module.symbol("private"), lambda q: True, writes=True)
    assert used(module, closed_world=True, virtual_uses=[write])[0] == ANY


def test_a_branch_refines_the_cell_that_was_tested(compiled):
    source = "int g; void f(void) { if (g > 3) use(g); if (g++ > 3) use(g); }"
    assert used(compiled(source)) == [(4, inf), ANY]


def test_another_thread_may_write_at_an_atomic_access(compiled):
    source = """static int data; static _Atomic int ready;
    void writer(void) { data = 2; ready = 1; }
    void reader(void) { data = 1; while (!ready); use(data); }"""
    assert used(compiled(source)) == [ANY]


def test_setjmp_returns_again(compiled):
    module = compiled("""static jmp_buf back; static int g;
    static void leave(void) { g = input(); longjmp(back, 1); }
    int main(void) { g = 1; if (setjmp(back)) use(g & 3), use(g); else { leave(); g = 0; } }""")
    assert used(module, closed_world=True)[1] == ANY
    assert needed(module, closed_world=True) == [-1]


def test_an_exception_carries_memory(compiled):
    module = compiled(
        """static void fail(int *code, bool now) { *code = 7; if (now) throw 1; *code = 0; }
        int main() {
          int code = 3, seen;
          try { fail(&code, input()); seen = code; } catch (...) { seen = code + 100; }
          use(seen);
        }""",
        "c++",
    )
    assert used(module, closed_world=True) == [(0, 107)]


def test_calls_through_the_heap_follow_the_call_graph(compiled):
    module = compiled("""static int one(int n) { return n + 1; }
    static int (**make(void))(int) { int (**box)(int) = malloc(8); *box = one; return box; }
    void f(void) { int (**box)(int) = make(); use((*box)(4)); }""")
    assert used(module, precision="quick") == [ANY]
    assert used(module, precision="quick", call_graph="points-to") == [(5, 5)]


def test_demands_go_back_through_phis_calls_and_memory(compiled):
    module = compiled("""
    static unsigned low(unsigned n) { return n; }
    static void put(unsigned *p, unsigned v) { *p = v; }
    int main(void) {
      unsigned a = input(), b = input(), cell, dead = input(), sum = 0, escaping = input();
      use(low(a) & 1); use(low(b) & 2);
      cell = dead; put(&cell, input()); use((cell >> 4) & 15);
      for (unsigned i = 0; i < 9; i++) sum += input();
      use(sum & 16); keep(&escaping);
    }""")
    assert needed(module, closed_world=True) == [3, 3, 0, -1, 0xF0, 31]
    assert needed(module, CallStrings(1), closed_world=True)[:2] == [1, 2]
    assert needed(module, Summaries(), closed_world=True)[:2] == [1, 2]


def test_a_store_that_may_miss_leaves_a_cell_needed(compiled):
    module = compiled("""int main(int n, char **words) {
      int a = input(), b = input();
      *(n ? &a : &b) = input();
      use(a & 1); use(b & 2);
    }""")
    assert needed(module, closed_world=True) == [1, 2, 3]


def test_memory_that_is_read_in_another_way_is_all_needed(compiled):
    module = compiled("""void f(int n) {
      int a = input(), b = input(), c = input(), row[2], copy;
      use(*(char *)&a & 1);
      row[0] = b; use(row[n] & 1);
      memcpy(&copy, &c, 4); use(copy & 1);
    }""")
    assert needed(module) == [-1, -1, -1]


def test_a_format_reads_the_strings_in_a_va_list(compiled):
    module = compiled("""#include <stdarg.h>
    #include <stdio.h>
    static void say(int n, ...) { va_list all; va_start(all, n); vprintf("%s", all); }
    int main(void) { char text[2]; text[0] = input(); text[1] = 0; say(1, text); text[0] = input(); }
    """)
    assert needed(module, closed_world=True) == [255, 0]


@pytest.mark.parametrize("call_graph", ["values", "points-to"])
def test_a_bundle_or_assembly_may_write_what_has_escaped(call_graph):
    module = parse_module("""
    @g = global i32 0
    declare void @use(i32) memory(none)
    define internal void @idle() { ret void }
    define void @f() {
      store i32 1, ptr @g
      call void @idle()
      %kept = load i32, ptr @g
      call void @use(i32 %kept)
      call void @idle() ["any"()]
      %bundled = load i32, ptr @g
      call void @use(i32 %bundled)
      store i32 1, ptr @g
      call void asm sideeffect "", "~{memory}"()
      %clobbered = load i32, ptr @g
      call void @use(i32 %clobbered)
      ret void
    }""")
    assert used(module, call_graph=call_graph) == [(1, 1), ANY, ANY]


TWO = """
define internal i32 @step(i32 %n) {
  %next = add nsw i32 %n, 1
  ret i32 %next
}
define i32 @f() {
  %r = call i32 @step(i32 4)
  ret i32 %r
}
define i32 @other(i32 %given) {
  %sum = add nsw i32 %given, 2
  ret i32 %sum
}
"""


@pytest.mark.parametrize("contexts", [None, CallStrings(1), Summaries()], ids=str)
def test_an_update_solves_again_what_an_edit_reaches(contexts):
    module, intervals = parse_module(TWO), Intervals(contexts=contexts).attribute
    solution = solve(module, [intervals], updatable=True)
    result = Result(module.function("f"))
    assert solution.get(intervals, result) == (5, 5)
    module.function("step").entry.instructions[0].set_operand(1, ir.ConstantInt(ir.IntType(32), 3))
    assert (result, (7, 7)) in [(change.position, change.new) for change in solution.update()]
    module.function("f").entry.instructions[0].set_operand(0, ir.ConstantInt(ir.IntType(32), 0))
    solution.update()
    assert solution.values(intervals) == solve(module, [intervals]).values(intervals)
    assert solution.get(intervals, result) == (3, 3)


def test_a_budget_leaves_the_right_value_or_none():
    module, intervals = parse_module(TWO), Intervals().attribute
    fact = (intervals, Result(module.function("f")))
    runs = solve(module, [fact]).statistics.runs
    assert {solve(module, [fact], budget=n).get(*fact) for n in range(runs + 1)} == {ANY, (5, 5)}


def test_why_follows_a_value_through_its_call():
    module, intervals = parse_module(TWO), Intervals().attribute
    solution = solve(module, [])
    text = str(solution.why(intervals, Result(module.function("f"))))
    assert "for the return from @step" in text
    assert "a call passes it" in text
    last = solution.why(intervals, Result(module.function("other"))).steps[-1]
    assert last.reason == "unknown code may call the function"


def test_an_empty_value_from_evaluate_is_named():
    class Forgetful(Intervals):
        def evaluate(self, q, value, of):
            return None

    with pytest.raises(AttributorError, match=r"Forgetful\.evaluate gives None for"):
        solve(parse_module(TWO), [Forgetful().attribute])


@pytest.mark.parametrize(("name", "shown"), [("intervals", "5..5"), ("needed_bits", "0xffffffff")])
def test_an_example_is_short_and_loads_into_the_command(name, shown, tmp_path, capsys):
    example = ROOT / f"examples/{name}.py"
    assert len(example.read_text().splitlines()) < 30
    (tmp_path / "two.ll").write_text(TWO.replace("add nsw", "add"))
    assert main(["analyze", "--load", str(example), str(tmp_path / "two.ll"), "-a", name]) == 0
    assert shown in capsys.readouterr().out


def test_a_select_by_lanes_is_not_one_of_its_arms():
    class Constants(ValueAnalysis):
        lattice = CappedSet()

        def evaluate(self, q, value, of):
            return frozenset([value]) if isinstance(value, ir.Constant) else None

    module = parse_module("""
    define void @f(i1 %one, <2 x i1> %each) {
      %whole = select i1 %one, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
      %mixed = select <2 x i1> %each, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>
      ret void
    }""")
    whole, mixed, _ = module.function("f").instructions()
    solution, constants = solve(module, []), Constants().attribute
    assert solution.get(constants, whole) == set(whole.operands[1:])
    assert solution.get(constants, mixed) is None


def test_why_follows_operands_and_not_the_rest_of_the_state(compiled):
    module = compiled("""static int other(int n) { return n + 1; }
    void f(void) { int n = input(), a = other(1); if (n > 0) other(7); use(a + n); use(a << 1); }""")
    intervals, solution = Intervals().attribute, solve(module, [])
    total, shifted = (call.arguments[0] for call in calls_of(module, "use"))
    steps = solution.why(intervals, total).steps
    assert [step.position for step in steps] == [total, *calls_of(module, "input")]
    assert steps[-1].reason == "it calls unknown code"
    (step,) = solution.why(intervals, shifted).steps
    assert step.reason == "that is what `evaluate` gives"
