"""The memory attributes do work in step with the program, and none by a number in it."""

import cProfile
import sys
import tracemalloc

import pytest

from attributor import parse_module, run_passes, solve
from attributor.attributes import captures, loaded_values, memory, noalias, pointer_info, readonly
from attributor.ir import WRITE, Load

PRELUDE = """
declare void @escape(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
"""


def define(head, *lines):
    return f"define {head} {{\n" + "\n".join(lines) + "\n}\n"


def each(n, template):
    """`template` for each number below n as {i}, with {j} the next and {k} counting down."""
    return "\n".join(template.format(i=i, j=i + 1, k=n - 1 - i) for i in range(n))


def slots(n):
    return each(n, "%a{i} = alloca i32  store i32 {i}, ptr %a{i}")


def loads(n, name="%a"):
    return each(n, "%v{i} = load i32, ptr " + name + "{i}")


def selected(n, *after, merge="select i1 %c, ptr %s{i}, ptr %a{i}"):
    chain = each(n, "%s{j} = " + merge)
    return define("void @f(i1 %c, ptr %s0)", slots(n), chain, *after, loads(n), "ret void")


def selects(n):
    return selected(n, f"%last = load i32, ptr %s{n}")


def calls_that_choose(n):
    body = "%s = select i1 %c, ptr %a, ptr %b  ret ptr %s"
    choose = define("ptr @choose(i1 %c, ptr %a, ptr %b)", body)
    return choose + selected(n, merge="call ptr @choose(i1 %c, ptr %s{i}, ptr %a{i})")


def array(n, base="%a", index="{i}"):
    stores = "%k{i} = add i64 %k, {i}  %p{i} = getelementptr i32, ptr " + f"{base}, i64 {index}"
    return f"@g = internal global [{n} x i32] zeroinitializer\n" + define(
        "void @f(ptr noalias %p, i64 %k)",
        f"%a = alloca [{n} x i32]",
        each(n, stores + "  store i32 {i}, ptr %p{i}"),
        loads(n, "%p"),
        "ret void",
    )


def global_array(n):
    return array(n, "@g")


def argument_at_variable_offsets(n):
    return array(n, "%p", "%k{i}")


def loads_and_callers(n):
    callee = define("internal void @f(ptr %p)", each(n, "%v{i} = load i32, ptr %p"), "ret void")
    body = "%a = alloca i32  store i32 5, ptr %a  call void @f(ptr %a)  ret void"
    return callee + each(n, "define void @g{i}() {{ " + body + " }}")


def unboxing(n):
    offsets = each(n, "%q{i} = getelementptr i32, ptr %p, i64 {i}  store i32 1, ptr %q{i}")
    return define("void @unbox(ptr %box)", "%p = load ptr, ptr %box", offsets, "ret void")


def one_pointer_boxed_for_many_calls(n):
    box = "%box = alloca ptr  store ptr %p, ptr %box"
    calls = each(n, "call void @unbox(ptr %box)")
    return unboxing(n) + define("void @f(ptr %p)", box, calls, "ret void")


def many_globals_boxed_for_one_callee(n):
    return unboxing(n) + each(
        n,
        f"@g{{i}} = internal global [{n} x i32] zeroinitializer\n"
        "define i32 @f{i}() {{ %box = alloca ptr  store ptr @g{i}, ptr %box"
        "  call void @unbox(ptr %box)  %v = load i32, ptr @g{i}  ret i32 %v }}",
    )


def a_slot_for_each_case(n):
    switch = f"switch i32 %x, label %end [{each(n, 'i32 {i}, label %case{i}')}]"
    cases = each(n, "case{i}: store i32 -1, ptr %a{i}  br label %end")
    return define("void @f(i32 %x)", slots(n), switch, cases, "end:", loads(n), "ret void")


def nested_loops(n):
    headers = each(n, "br label %h{i}  h{i}: %v{i} = load i32, ptr %a0")
    latches = each(n, "br i1 %c, label %h{k}, label %x{i}  x{i}:")
    return define("void @f(i1 %c)", slots(1), headers, "store i32 7, ptr %a0", latches, "ret void")


def fields_of_a_table(n):
    fields = ", ".join(f"i32 {i}" for i in range(n))
    reads = each(n, "%v{i} = load i32, ptr getelementptr (i32, ptr @t, i64 {i})")
    table = f"@t = constant {{{', '.join(['i32'] * n)}}} {{{fields}}}\n"
    return table + define("void @f()", reads, "ret void")


def many_operands(n):
    pointers = ", ".join(f"ptr %a{i}" for i in range(n))
    callee = define(f"internal void @g({pointers})", each(n, "store i32 1, ptr %a{i}"), "ret void")
    return callee + define("void @f()", slots(n), f"call void @g({pointers})", "ret void")


def loads_of(module):
    bodies = (function.instructions() for function in module.functions)
    return [each for body in bodies for each in body if isinstance(each, Load)]


def calls_made_to_solve(text):
    """Calls of Python functions and built-ins: runs alone would hide a long walk in one rule."""
    module = parse_module(PRELUDE + text)
    seeds = [memory, captures, noalias, *((loaded_values, load) for load in loads_of(module))]
    profile = cProfile.Profile()
    profile.runcall(solve, module, seeds, explain=False)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(
    "shape",
    [
        selects,
        calls_that_choose,
        array,
        global_array,
        argument_at_variable_offsets,
        loads_and_callers,
        one_pointer_boxed_for_many_calls,
        many_globals_boxed_for_one_callee,
        a_slot_for_each_case,
        nested_loops,
        fields_of_a_table,
        many_operands,
    ],
)
def test_three_times_the_size_is_three_times_the_work(shape):
    assert calls_made_to_solve(shape(450)) <= 3.4 * calls_made_to_solve(shape(150))


def loaded(text, **options):
    module = parse_module(PRELUDE + text)
    solution = solve(module, [], explain=False, **options)
    found = {load.name: solution.text(loaded_values, load) for load in loads_of(module)}
    return found, solution


def test_objects_that_are_merged_with_many_others_keep_their_facts():
    found, solution = loaded(selects(200))
    assert [found[f"v{i}"] for i in range(200)] == [f"{{{i}}}" for i in range(200)]
    first = solution.program.module.function("f").arguments[1]
    assert (solution.text(captures, first), solution.get(readonly, first)) == ("none", True)


@pytest.mark.parametrize("shuffle", [None, 1])
@pytest.mark.parametrize(
    ("after", "first", "last"),
    [
        ("store i32 -1, ptr %s200", "{-1, 0}", "{-1, 199}"),
        ("store i32 -1, ptr %s100", "{-1, 0}", "{199}"),
        ("%p = getelementptr i8, ptr %s200, i64 4  store i32 -1, ptr %p", "{0}", "{199}"),
        ("call void @escape(ptr %s200)", "anything", "anything"),
        (each(200, "store i32 -1, ptr %s200"), "anything", "anything"),
    ],
    ids=["write", "write halfway", "write beside", "escape", "many writes"],
)
def test_what_is_done_past_the_merge_counts_for_each_object(after, first, last, shuffle):
    found, _ = loaded(selected(200, after), shuffle=shuffle)
    assert (found["v0"], found["v199"]) == (first, last)


def test_an_object_is_not_noalias_beside_a_pointer_that_it_is_merged_into():
    callee = "internal void @{}(ptr %p, ptr %q)", "store i32 1, ptr %p  store i32 2, ptr %q"
    callees = [define(callee[0].format(name), callee[1], "ret void") for name in ("g", "h")]
    calls = "call void @g(ptr %a0, ptr %s200)  call void @h(ptr %a0, ptr %a1)"
    _, solution = loaded("".join(callees) + selected(200, calls))
    firsts = [solution.program.module.function(name).arguments[0] for name in ("g", "h")]
    assert [solution.get(noalias, first) for first in firsts] == [False, True]


def test_a_busy_callee_is_seen_to_write_each_global_that_it_unboxes():
    module = parse_module(many_globals_boxed_for_one_callee(150))
    info = solve(module, []).get(pointer_info, module.variables[3])
    assert not info.is_escaped
    assert [access.site.function.name for access in info.overlapping(WRITE, 0, 4)] == ["f3"]


def test_each_load_sees_just_the_writes_that_reach_it():
    cases, _ = loaded(a_slot_for_each_case(5))
    assert cases == {f"v{i}": f"{{-1, {i}}}" for i in range(5)}
    assert set(loaded(nested_loops(5))[0].values()) == {"{0, 7}"}


HUGE = "[4000000000 x i8]"
FAR = "%far = getelementptr i8, ptr {}, i64 3999999999  %v = load i8, ptr %far"


@pytest.mark.parametrize(
    ("lines", "result"),
    [
        ([FAR.format("@zeros")], "ret i8 0"),
        (["%p = getelementptr i8, ptr @zeros, i64 %i  %v = load i8, ptr %p"], "ret i8 0"),
        (["%p = getelementptr i8, ptr @mixed, i64 %i  %v = load i8, ptr %p"], "ret i8 %v"),
        (["call void @llvm.memset.p0.i64(ptr %a, i8 7, i64 4000000000, i1 0)"], "ret i8 7"),
        (["call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @zeros, i64 4000000000, i1 0)"], "ret i8"),
        ([f"store {HUGE} zeroinitializer, ptr %a"], "ret i8 0"),
        (["store i8388607 1, ptr %a  %v = load i8, ptr %a"], "ret i8"),
        (["%w = load i8388607, ptr @mixed  %v = trunc i8388607 %w to i8"], "ret i8"),
    ],
)
def test_nothing_is_allocated_by_a_number_in_the_input(lines, result):
    if "%v" not in lines[-1]:
        lines = [*lines, FAR.format("%a")]
    module = parse_module(
        f"{PRELUDE}@zeros = internal global {HUGE} zeroinitializer\n"
        f"@mixed = constant {{i8, {HUGE}}} {{i8 1, {HUGE} zeroinitializer}}\n"
        + define("i8 @f(i64 %i)", f"%a = alloca {HUGE}", *lines, "ret i8 %v")
    )
    tracemalloc.start()
    try:
        run_passes(module, "attributor")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50_000_000
    assert result in str(module.function("f"))


def test_a_load_from_deep_inside_a_constant():
    depth = 3 * sys.getrecursionlimit()
    types = each(depth, "%t{j} = type {{ i8, %t{i} }}")
    table = f"%t0 = type {{ i8 }}\n{types}\n@t = constant %t{depth} zeroinitializer\n"
    read = f"%v = load i8, ptr getelementptr (i8, ptr @t, i64 {depth})"
    assert loaded(table + define("void @f()", read, "ret void"))[0] == {"v": "{0}"}
