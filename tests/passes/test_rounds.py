"""How often the attributor pass solves, and that it stops neither early nor with fewer facts."""

import pytest

from attributor import attributes, parse_module, run_passes
from attributor.engine import Monitor


def optimised(text, pipeline="attributor", monitor=None):
    module = parse_module(text)
    run_passes(module, pipeline, monitor=monitor)
    return module


@pytest.fixture
def solves(monkeypatch):
    made = []

    def solve(*arguments, solve=attributes.solve, **options):
        made.append(solve(*arguments, **options))
        return made[-1]

    monkeypatch.setattr(attributes, "solve", solve)
    return made


HANDED_ON = """
define internal i32 @leaf(ptr %p, i32 %k) { store i32 %k, ptr %p  ret i32 %k }
define i32 @root(ptr %p) { %r = call i32 @leaf(ptr %p, i32 7)  ret i32 %r }
"""
IN_A_SLOT = """
define i32 @f(i32 %x) { %s = alloca i32  store i32 %x, ptr %s  %v = load i32, ptr %s  ret i32 %v }
"""
FORWARDED = """
@unread = internal global i32 0
define i32 @f(i32 %x) {
  %s = alloca i32  store i32 %x, ptr %s  %v = load i32, ptr %s
  store i32 %v, ptr @unread  ret i32 %v
}
"""


@pytest.mark.parametrize(
    ("text", "count", "expected"),
    [
        ("define void @f(ptr %p) { store i32 1, ptr %p  ret void }", 1, "dereferenceable(4)"),
        (HANDED_ON, 2, "store i32 7"),
        (IN_A_SLOT, 1, "ret i32 %x"),
        (FORWARDED, 2, "memory(none)"),
    ],
)
def test_another_round_follows_only_an_edit_that_the_rules_do_not_see_through(
    text, count, expected, solves
):
    assert expected in optimised(text).text()
    assert len(solves) == count


def test_facts_outlive_the_code_that_showed_them():
    module = optimised("""
    declare void @see(ptr) nofree nosync
    define internal void @g(ptr %p) { call void @see(ptr %p)  ret void }
    define void @f(ptr %p) { %dead = load i32, ptr %p  call void @g(ptr %p)  ret void }
    """)
    assert "load" not in module.text()
    for name in "fg":
        assert module.function(name).arguments[0].attributes["dereferenceable"] == 4


def test_stored_values_that_become_one_number_are_loaded_in_the_same_run():
    text = "@g = internal global i32 5\ndefine i32 @get() { %v = load i32, ptr @g  ret i32 %v }\n"
    for n in range(20):
        text += f"define internal void @set{n}(i32 %x) {{ store i32 %x, ptr @g  ret void }}\n"
        text += f"define void @call{n}() {{ call void @set{n}(i32 5)  ret void }}\n"
    assert "ret i32 5" in optimised(text).text()


def test_dead_arithmetic_does_not_hide_a_store():
    dead = "\n".join(f"%d{n} = add i32 %x, {n}" for n in range(30))
    code = f"store i32 %x, ptr %p  {dead}  %v = load i32, ptr %p  ret i32 %v"
    assert "ret i32 %x" in optimised(f"define i32 @f(ptr %p, i32 %x) {{ {code} }}").text()


def runs_for(text):
    monitor = Monitor()
    optimised(text, monitor=monitor)
    return monitor.runs


def test_the_order_of_a_call_chain_costs_nothing():
    links = [f"define void @f{n}() {{ call void @f{n + 1}()  ret void }}" for n in range(100)]
    links.append("declare void @f100() nounwind")
    assert runs_for("\n".join(links)) == runs_for("\n".join(reversed(links)))


def test_a_state_machine_does_not_run_its_phi_for_each_state(solves):
    states = range(400)
    incoming = "".join(f", [{n + 1}, %c{n}]" for n in states)
    cases = " ".join(f"i32 {n}, label %c{n}" for n in states)
    blocks = "\n".join(f"c{n}: br label %head" for n in states)
    module = optimised(f"""define i32 @f() {{
      entry: br label %head
      head: %s = phi i32 [0, %entry]{incoming}  switch i32 %s, label %done [{cases}]
      {blocks}
      done: ret i32 %s }}""")
    assert len(module.function("f").blocks) == len(states) + 3
    assert solves[0].statistics.by_attribute["integer_range"][1] < len(states) / 4


def test_an_argument_is_demanded_past_many_branches():
    diamonds = "\n".join(
        f"br i1 %c, label %l{n}, label %j{n}  l{n}: br label %j{n}  j{n}:" for n in range(100)
    )
    module = optimised(
        f"define void @f(ptr %p, i1 %c) {{ {diamonds} store i8 1, ptr %p ret void }}"
    )
    assert module.function("f").arguments[0].has("nonnull")


def test_a_later_round_looks_only_near_what_changed(solves):
    calls = "call void @unknown()  " * 50
    others = "".join(f"define void @other{n}() {{ {calls} ret void }}\n" for n in range(40))
    caller = (
        "define i32 @caller(i32 %x) { %r = call i32 @f(i32 %x)  store i32 %r, ptr @out  ret i32 0 }"
    )
    module = optimised(f"@out = global i32 0\ndeclare void @unknown()\n{FORWARDED}{others}{caller}")
    assert {each.name for each in solves[1].program.definitions} == {"f", "caller"}
    assert module.function("f").attributes["memory"].access() == 0
