"""The view of stack slots in SSA form agrees with LLVM's mem2reg, and rules see through it."""

import pytest

from attributor import ir, parse_module, solve
from attributor.attributes import (
    Result,
    SlotPhi,
    definition,
    dereferenceable,
    loaded_values,
    nonnull,
    noundef,
    potential_constants,
    ssa_form,
    willreturn,
)
from attributor.testing.strategies import generate

COUNTING = """
define i32 @sum(ptr %p, i32 %n) {
entry:
  %p.addr = alloca ptr
  %i = alloca i32
  store ptr %p, ptr %p.addr
  store i32 0, ptr %i
  br label %head
head:
  %i.1 = load i32, ptr %i
  %more = icmp slt i32 %i.1, %n
  br i1 %more, label %body, label %done
body:
  %i.2 = load i32, ptr %i
  %next = add nsw i32 %i.2, 1
  store i32 %next, ptr %i
  br label %head
done:
  %p.1 = load ptr, ptr %p.addr
  %first = load i32, ptr %p.1
  ret i32 %first
}
"""


def named(function, name):
    return next(each for each in function.instructions() if each.name == name)


def test_loads_stand_for_stored_values_and_phis_and_the_module_stays_as_it_is():
    module = parse_module(COUNTING)
    function = module.function("sum")
    solution = solve(module, [])
    pointer, first, second = (
        solution.ask(lambda q, name=name: definition(q, named(function, name)))
        for name in ("p.1", "i.1", "i.2")
    )
    assert pointer is function.arguments[0]
    assert first is second
    assert isinstance(first, SlotPhi)
    assert [value.reference for value in first.operands] == ["0", "%next"]
    assert module.revision == 0


def test_rules_see_through_slots():
    module = parse_module(COUNTING)
    function = module.function("sum")
    solution = solve(module, [], verify=True)
    assert solution.get(willreturn, function)
    assert solution.get(nonnull, function.arguments[0])
    assert solution.get(dereferenceable, function.arguments[0]) == 4
    assert solution.text(loaded_values, named(function, "i.1")) == "{%next, 0}"


@pytest.mark.parametrize(
    ("use", "is_promoted"),
    [
        ("call void @llvm.lifetime.start.p0(ptr %s)", True),
        ("%v = load volatile i32, ptr %s", False),
        ("%v = load i8, ptr %s", False),
        ("store ptr %s, ptr @escaped", False),
        ("%r = call i32 @setjmp() returns_twice", False),
    ],
)
def test_only_a_slot_that_is_loaded_and_stored_whole_is_promoted(use, is_promoted):
    module = parse_module(f"""
    @escaped = global ptr null
    declare i32 @setjmp()
    declare void @llvm.lifetime.start.p0(ptr)
    define void @f() {{ %s = alloca i32  {use}  store i32 1, ptr %s  ret void }}""")
    assert bool(solve(module, []).input(ssa_form, module.function("f")).slots) == is_promoted


def test_a_new_lifetime_forgets_what_the_last_turn_stored():
    module = parse_module("""
    declare void @llvm.lifetime.start.p0(ptr)
    define i32 @f(i1 noundef %c) {
    entry: %s = alloca i32  store i32 1, ptr %s  br label %turn
    turn: call void @llvm.lifetime.start.p0(ptr %s)  br i1 %c, label %set, label %done
    set: store i32 1, ptr %s  br label %turn
    done: %v = load i32, ptr %s  ret i32 %v
    }""")
    assert solve(module, []).text(potential_constants, Result(module.function("f"))) == "{undef}"


def test_a_load_whose_metadata_can_make_poison_is_not_its_stored_value():
    module = parse_module("""
    define ptr @f(ptr noundef %p) {
      %s = alloca ptr  store ptr %p, ptr %s  %v = load ptr, ptr %s, !nonnull !{}  ret ptr %v
    }""")
    solution, result = solve(module, []), Result(module.function("f"))
    assert (solution.get(nonnull, result), solution.get(noundef, result)) == (True, False)


@pytest.mark.parametrize("seed", range(25))
def test_a_module_whose_values_are_spilled_to_slots_keeps_its_constants(seed, llvm):
    """reg2mem puts every value that crosses a block into a slot."""

    def results(text):
        module = parse_module(text)
        solution = solve(module, [], explain=False)
        return {
            function.name: solution.text(potential_constants, Result(function))
            for function in solution.program.definitions
            if isinstance(function.return_type, ir.IntType)
        }

    features = {"loops", "switch", "globals", "recursion"}
    text = llvm.verify(generate(seed, features).text)
    assert results(llvm.run("opt-22", "-S", "-passes=reg2mem", stdin=text)) == results(text)
