"""`call_graph="points-to"`: the targets of indirect calls, and what follows from them."""

import pytest

from attributor import ir, parse_module, run_passes, solve
from attributor.attributes import UNKNOWN, Privacy, call_targets, nounwind, points_to, privacy
from attributor.attributes.aliasing.targets import MAX_OBJECTS
from attributor.engine import VirtualUse, Without
from attributor.errors import AttributorError

FUNCTIONS = """
target triple = "x86_64-unknown-linux-gnu"
declare noalias ptr @malloc(i64)
define internal void @quiet(ptr %p) {
  ret void
}
define internal void @loud(ptr %p) {
  call void @throw()
  ret void
}
define internal void @takes_none() {
  ret void
}
declare void @throw()
"""
HEAP = f"""{FUNCTIONS}
define internal void @run(ptr %job) {{
  %field = getelementptr inbounds i8, ptr %job, i64 8
  %f = load ptr, ptr %field
  call void %f(ptr %job)
  ret void
}}
define void @main() {{
  %job = call ptr @malloc(i64 16)
  %field = getelementptr inbounds i8, ptr %job, i64 8
  store ptr @loud, ptr %job
  store ptr @quiet, ptr %field
  call void @run(ptr %job)
  ret void
}}
"""
LOST = f"""{FUNCTIONS}
declare ptr @keep(ptr)
@private = internal global ptr @loud
define void @main() {{
  %f = call ptr @keep(ptr @quiet)
  %g = call ptr @keep(ptr @takes_none)
  call void %f(ptr null)
  ret void
}}
"""
VIRTUAL = f"""{FUNCTIONS}
@_ZTV1A = internal constant [4 x ptr] [ptr null, ptr null, ptr @quiet, ptr @loud]
declare ptr @keep(ptr)
define void @main() {{
  %object = call ptr @keep(ptr getelementptr inbounds (i8, ptr @_ZTV1A, i64 16))
  %vtable = load ptr, ptr %object, !tbaa !0
  %slot = getelementptr inbounds ptr, ptr %vtable, i64 1
  %f = load ptr, ptr %slot
  call void %f(ptr %object)
  ret void
}}
!0 = !{{!1, !1, i64 0}}
!1 = !{{!"vtable pointer", !2, i64 0}}
!2 = !{{!"Simple C++ TBAA"}}
"""


def indirect_call(module):
    calls = (i for f in module.functions for i in f.instructions() if isinstance(i, ir.Call))
    return next(each for each in calls if isinstance(each.callee, ir.Instruction))


def targets(text, **options):
    module = parse_module(text)
    solution = solve(module, [], call_graph="points-to", **options)
    found = solution.get(call_targets, indirect_call(module))
    solution.verify()
    return found and {each.name.strip("<>") for each in found}


@pytest.mark.parametrize("precision", ["quick", "full"])
def test_a_target_is_found_through_a_field_of_the_heap(precision):
    module = parse_module(HEAP)
    solution = solve(module, [], call_graph="points-to", precision=precision)
    assert solution.get(call_targets, indirect_call(module)) == {module.function("quiet")}
    assert solution.get(nounwind, module.function("run"))


def test_the_reason_for_a_target_ends_at_its_store():
    module = parse_module(HEAP)
    solution = solve(module, [], call_graph="points-to")
    why = solution.why(call_targets, indirect_call(module), Without(module.function("quiet")))
    places = [str(step.at).strip() for step in why.steps if step.at is not None]
    assert places[1].startswith("%f = load")
    assert places[-1].startswith("store ptr @quiet")


def test_a_followed_pointer_keeps_a_target_of_another_signature():
    assert targets(HEAP.replace("store ptr @quiet", "store ptr @takes_none")) == {"takes_none"}


def test_a_lost_pointer_is_unknown_in_an_open_world():
    assert targets(LOST) is None


def test_a_lost_pointer_reaches_what_has_escaped_in_a_closed_world():
    assert targets(LOST, closed_world=True) == {"quiet", "unknown code"}


@pytest.mark.parametrize(
    "source",
    [
        '%f = call ptr asm "", "=r"()',
        "%n = call i64 @look_up(i32 0)\n %f = inttoptr i64 %n to ptr",
        "%f = call ptr @llvm.adjust.trampoline(ptr @code)",
    ],
    ids=["assembly", "integer", "trampoline"],
)
def test_code_from_outside_may_come_in_other_ways_than_a_library_pointer(source):
    text = f"""{FUNCTIONS}
        @code = global [32 x i8] zeroinitializer
        @escaped = global ptr @quiet
        declare i64 @look_up(i32)
        define void @main() {{
          {source}
          call void %f(ptr null)
          ret void
        }}
    """
    assert targets(text, closed_world=True) == {"quiet", "unknown code"}


def test_a_call_that_may_reach_unknown_code_stays_indirect():
    module = parse_module(LOST)
    run_passes(module, "attributor", call_graph="points-to", closed_world=True)
    assert indirect_call(module)
    assert module.function("takes_none")
    assert not module.function("main").has("nounwind")


def test_a_virtual_call_reaches_only_its_slot():
    assert targets(VIRTUAL, closed_world=True) == {"loud", "unknown code"}
    untagged = VIRTUAL.replace(", !tbaa !0", "")
    assert targets(untagged, closed_world=True) == {"quiet", "loud", "unknown code"}


def test_a_virtual_use_lets_a_pointer_escape():
    module = parse_module(HEAP)
    use = VirtualUse(module.function("main").entry.instructions[0], lambda q: True)
    solution = solve(module, [], call_graph="points-to", virtual_uses=[use])
    assert solution.get(call_targets, indirect_call(module)) is None


def test_a_budget_leaves_the_targets_unknown():
    module = parse_module(HEAP)
    solution = solve(module, [], call_graph="points-to", budget=10)
    assert solution.get(call_targets, indirect_call(module)) is None


def test_an_update_withdraws_an_erased_store():
    module = parse_module(HEAP)
    solution = solve(module, [call_targets], call_graph="points-to", updatable=True)
    first, second = (i for i in module.function("main").instructions() if isinstance(i, ir.Store))
    second.erase()
    first.set_operand(1, first.previous)
    solution.update()
    assert solution.get(call_targets, indirect_call(module)) == {module.function("loud")}


def test_too_large_a_set_is_merged_into_the_unknown_object():
    names = [f"@g{number}" for number in range(MAX_OBJECTS + 1)]
    module = parse_module(
        "".join(f"{name} = internal global i8 0\n" for name in (*names, "@apart"))
        + "define internal void @takes(ptr %p) {\n  ret void\n}\ndefine void @main() {\n"
        + "".join(f"  call void @takes(ptr {name})\n" for name in names)
        + "  ret void\n}\n"
    )
    solution = solve(module, [])
    assert list(solution.get(points_to, module.function("takes").arguments[0])) == [UNKNOWN]
    assert {solution.get(privacy, module.symbol(name[1:])) for name in names} == {Privacy.MERGED}
    assert solution.get(privacy, module.symbol("apart")) is Privacy.PRIVATE


def test_an_unknown_call_graph_is_refused():
    with pytest.raises(AttributorError, match="'values' or 'points-to'"):
        solve(parse_module(HEAP), [], call_graph="andersen")
