"""What `may_alias` means, and where refinement must hold back."""

import pytest

from attributor import AttributorError, parse_module, solve
from attributor.attributes import CallModel, may_alias
from attributor.engine import FLAG, VirtualUse, attribute

PRELUDE = """
@x = internal global i64 0
@y = internal global i64 0
@cell = internal global ptr null
@open = global ptr null
declare noalias ptr @malloc(i64)
declare void @unknown(ptr)
declare i1 @coin() memory(none)
"""


def ask(text, a="a", b="b", *sizes, **options):
    """A name is that of a symbol, or of a value in any function."""
    module = parse_module(PRELUDE + text)
    local = (v for f in module.functions for v in (*f.arguments, *f.instructions()))
    named = {each.name: each for each in (*module.symbols, *local)}
    solution = solve(module, [], **options)
    answer = solution.ask(lambda q: may_alias(q, named[a], named[b], *sizes))
    solution.verify()
    return answer


def main(body):
    return f"define i32 @main() {{\n{body}\nret i32 0\n}}\n"


def overwritten(between, cell="@cell"):
    """`%a` is loaded from a cell that held `@x`, and then `@y`."""
    return main(
        f"store ptr @x, ptr {cell}\nstore ptr @y, ptr {cell}\n{between}\n%a = load ptr, ptr {cell}"
    )


@pytest.mark.parametrize(
    ("sizes", "expected"), [((), False), ((4, 4), False), ((5, 1), True), ((None, 8), False)]
)
def test_sizes_count_from_each_pointer(sizes, expected):
    text = "define void @f(ptr %a) {\n%b = getelementptr i8, ptr %a, i64 4\nret void\n}"
    assert ask(text, "a", "b", *sizes) is expected


def test_values_in_a_loop_are_compared_across_its_iterations():
    assert ask("""define void @f(ptr %start) {
    entry:
      br label %loop
    loop:
      %a = phi ptr [%start, %entry], [%b, %loop]
      %b = getelementptr i8, ptr %a, i64 4
      br label %loop
    }""")


CROSSED = """define internal void @f(ptr %a, ptr %b) {
  call void @g(ptr %b)
  ret void
}
define internal void @g(ptr %c) {
  ret void
}
""" + main("call void @f(ptr @x, ptr @y)\ncall void @f(ptr @y, ptr @x)")


def test_values_of_one_function_are_compared_within_each_call():
    assert not ask(CROSSED)


def test_values_of_two_functions_are_compared_across_the_run():
    assert ask(CROSSED, "a", "c")


def test_a_spent_budget_leaves_may():
    for budget in range(0, 120, 3):
        assert ask(CROSSED, "a", "c", budget=budget)
    assert ask(CROSSED, budget=0)


@pytest.mark.parametrize(("attributes", "expected"), [("", False), ("null_pointer_is_valid", True)])
def test_null_aliases_only_where_it_may_be_accessed(attributes, expected):
    text = f"define void @f(ptr %b) {attributes} {{\n%a = freeze ptr null\nret void\n}}"
    assert ask(text) is expected


WRAPPER = "define internal ptr @new() {\n%inner = call ptr @malloc(i64 8)\nret ptr %inner\n}\n"


def test_a_block_has_a_name_inside_its_wrapper_too():
    text = WRAPPER + main("%a = call ptr @new()\n%b = call ptr @new()")
    assert not ask(text)
    assert ask(text, "a", "inner")


def test_a_block_may_escape_under_its_outer_name():
    body = "%a = call ptr @new()\nstore ptr %a, ptr @open\n%b = load volatile ptr, ptr @open"
    assert ask(WRAPPER + main(body), "inner", "b")


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("private unnamed_addr constant i32 1", "private constant i32 1", True),
        ("private constant i32 1", "private constant i32 1", False),
        ("private unnamed_addr global i32 1", "private unnamed_addr global i32 1", False),
        ('private unnamed_addr constant [2 x i8] c"ab"', 'constant [1 x i8] c"b"', True),
        ('private unnamed_addr constant [2 x i8] c"ab"', 'constant [1 x i8] c"c"', False),
        ("external global i32", "external global i32", True),
        ("weak global i32 0", "weak global i32 0", True),
        ("external global i32", "internal global i32 0", False),
        ("global i32 0", "global i32 0", False),
    ],
)
def test_what_the_linker_may_give_one_address(a, b, expected):
    assert ask(f"@a = {a}\n@b = {b}") is expected


LETTING_OTHERS_RUN = [
    "call void @unknown(ptr null)",
    "fence acquire",
    "%flag = load atomic i64, ptr @y acquire, align 8",
    "%flag = load volatile i64, ptr @y",
    'call void asm sideeffect "", "~{memory}"()',
    "call void @waits()",
]
WAITS = "define internal void @waits() {\nfence acquire\nret void\n}\n"
WRITER = "define void @writer() {\nstore ptr @x, ptr @cell\nret void\n}\n"


@pytest.mark.parametrize("between", LETTING_OTHERS_RUN)
def test_other_code_may_write_only_what_it_can_reach(between):
    assert not ask(WAITS + overwritten(between), "a", "x")
    assert ask(WAITS + overwritten(between, "@open"), "a", "x")
    assert ask(WAITS + WRITER + overwritten(between), "a", "x")


def test_a_cell_that_escapes_is_known_until_other_code_runs():
    assert not ask(overwritten("%c = call i1 @coin()", "@open"), "a", "x")


def test_flows_do_not_promise_that_no_thread_is_waited_for():
    text = WRITER + overwritten("call void @unknown(ptr null)")
    assert ask(text, "a", "x", call_models=[CallModel("void @unknown(ptr)", flows=[])])
    harmless = CallModel("void @unknown(ptr) nosync nocallback", flows=[])
    assert not ask(text, "a", "x", call_models=[harmless])


def test_main_is_other_code_to_a_thread():
    thread = """define void @thread() {
      store ptr @y, ptr @cell
      fence seq_cst
      %a = load ptr, ptr @cell
      ret void
    }
    """
    assert ask(thread + main("store ptr @x, ptr @cell"), "a", "x")


@pytest.mark.parametrize("allocation", ["alloca ptr", "call ptr @malloc(i64 8)"])
def test_a_store_does_not_overwrite_an_object_of_another_iteration(allocation):
    body = f"""entry:
      br label %loop
    loop:
      %old = phi ptr [@cell, %entry], [%new, %loop]
      %new = {allocation}
      store ptr @y, ptr %new
      %a = load ptr, ptr %old
      %own = load ptr, ptr %new
      store ptr @x, ptr %new
      %again = call i1 @coin()
      br i1 %again, label %loop, label %end
    end:"""
    assert ask(main(body), "a", "x")
    assert not ask(main(body), "own", "x")


def test_a_call_that_may_return_its_earlier_object_does_not_make_an_empty_one():
    cache = """define internal ptr @get() {
      %kept = load ptr, ptr @cell
      %made = call ptr @malloc(i64 8)
      %is_first = icmp eq ptr %kept, null
      %given = select i1 %is_first, ptr %made, ptr %kept
      ret ptr %given
    }
    """
    body = """entry:
      br label %loop
    loop:
      %got = call ptr @get()
      %a = load ptr, ptr %got
      store ptr @x, ptr %got
      store ptr %got, ptr @cell
      br label %loop
    end:"""
    assert ask(cache + main(body), "a", "x")


def test_a_store_through_the_same_address_overwrites_unknown_memory():
    def through(other):
        return f"""define void @f(ptr %p, ptr %other, i64 %i) {{
          %at = getelementptr ptr, ptr %p, i64 %i
          store ptr @y, ptr %at
          store ptr @x, ptr {other}
          %a = load ptr, ptr %at
          store ptr @x, ptr @open
          ret void
        }}"""

    assert not ask(through("@cell"), "a", "x")
    assert ask(through("%other"), "a", "x")


def test_a_store_to_part_of_a_pointer_keeps_the_rest():
    assert ask(overwritten("store i8 8, ptr @cell"), "a", "y")


def test_long_chains_need_no_deep_stack():
    links = "".join(
        f"define internal ptr @f{n}(ptr %p) {{\n%r = call ptr @f{n + 1}(ptr %p)\nret ptr %r\n}}\n"
        for n in range(1200)
    )
    last = "define internal ptr @f1200(ptr %b) {\nret ptr %b\n}\n"
    blocks = "".join(f"br label %b{n}\nb{n}:\n" for n in range(900))
    assert ask(links + last + main("%a = call ptr @f0(ptr @x)"))
    assert not ask(overwritten(blocks), "a", "x")


@pytest.mark.parametrize(("a", "size", "message"), [("n", 1, "pointers"), ("x", -1, "bytes")])
def test_bad_operands_are_refused(a, size, message):
    with pytest.raises(AttributorError, match=message):
        ask(main("%n = add i32 1, 2"), a, "y", size)


THROUGH_A_NUMBER = """
define void @put(ptr %slot) {
  store ptr @open, ptr %slot
  ret void
}
define internal void @get(ptr %from) {
  %a = load ptr, ptr %from
  ret void
}
""" + main("""
  %number = ptrtoint ptr @open to i128
  %cut = trunc i128 %number to i64
  %p = inttoptr i64 %cut to ptr
  call void @put(ptr %p)
  call void @get(ptr %p)""")


@attribute(FLAG, inductive=True)
def proved_after(q, phases):
    return phases == 0 or q.get(assumed_after, phases - 1)


@attribute(FLAG)
def assumed_after(q, phases):
    return q.get(proved_after, phases)


@pytest.mark.parametrize("has_late_callers", [False, True])
@pytest.mark.parametrize("shuffle", [None, 21461, *range(20)])
def test_a_walk_that_learns_more_in_a_later_phase(shuffle, has_late_callers):
    """At first it finds the unknown object, and then `@open`. The two sets share no member."""
    options = {"closed_world": True, "call_graph": "points-to", "shuffle": shuffle}
    assert ask(THROUGH_A_NUMBER, "a", "open", **options)

    # Only under a rule can a shuffle put off what the query reads.
    module = parse_module(PRELUDE + THROUGH_A_NUMBER)
    loaded = module.function("get").entry.instructions[0]

    @attribute(FLAG)
    def are_apart(q, _):
        return not may_alias(q, loaded, module.symbol("open"))

    use = VirtualUse(module.function("get"), lambda q: not q.get(proved_after, 4))
    solution = solve(module, [], virtual_uses=[use] * has_late_callers, **options)
    assert not solution.ask(lambda q: any(q.get(are_apart, turn) for turn in range(3)))
