"""The quick precision claims less than the full one, and a question reads only what it needs."""

import pytest

from attributor import AttributorError, attributes, ir, parse_module, run_passes, solve
from attributor.attributes import CORE, Result, call_targets, nounwind, potential_constants
from attributor.testing.strategies import generate

TEXT = """
@flag = internal global i1 false
@handler = internal constant ptr @quiet
@other_name = internal alias void (), ptr @quiet
declare void @throws()
declare void @stops() noreturn nounwind
define internal void @quiet() { ret void }
define internal void @never_returns() { call void @stops()  ret void }
define void @after_stated() { call void @stops()  call void @throws()  ret void }
define void @after_deduced() { call void @never_returns()  call void @throws()  ret void }
define void @behind_a_flag() {
  %set = load i1, ptr @flag
  br i1 %set, label %yes, label %no
yes: call void @throws()  ret void
no: ret void
}
define void @by_pointer() { %f = load ptr, ptr @handler  call void %f()  ret void }
define void @by_alias() { call void @other_name()  ret void }
define i32 @through_a_slot() { %s = alloca i32  store i32 4, ptr %s  %v = load i32, ptr %s  ret i32 %v }
"""


@pytest.mark.parametrize(
    ("name", "is_quick"),
    [
        ("after_stated", True),
        ("by_alias", True),
        ("after_deduced", False),
        ("behind_a_flag", False),
        ("by_pointer", False),
    ],
)
def test_what_the_quick_precision_sees(name, is_quick):
    module = parse_module(TEXT)
    assert solve(module, []).get(nounwind, module.function(name))
    assert solve(module, [], precision="quick").get(nounwind, module.function(name)) is is_quick


def test_values_still_pass_through_slots():
    module = parse_module(TEXT)
    result = Result(module.function("through_a_slot"))
    assert solve(module, [], precision="quick").text(potential_constants, result) == "{4}"


def test_why_names_the_replacement():
    module = parse_module(TEXT)
    why = solve(module, [], precision="quick").why(nounwind, module.function("by_pointer"))
    assert "replaced by named_target, and the quick precision" in str(why)


def test_the_callers_own_choice_wins():
    module = parse_module(TEXT)
    solution = solve(module, [], precision="quick", disable=[call_targets])
    assert not solution.get(nounwind, module.function("by_alias"))


def test_a_pass_takes_the_precision():
    for precision, keeps_call in (("full", False), ("quick", True)):
        module = parse_module(TEXT)
        run_passes(module, "attributor", precision=precision)
        assert ("@throws" in str(module.function("behind_a_flag"))) is keeps_call


@pytest.mark.parametrize("start", [lambda m: solve(m, [], precision="fast"),
                                   lambda m: run_passes(m, "verify", precision="fast")])  # fmt: skip
def test_another_precision_is_an_error(start):
    with pytest.raises(AttributorError, match="must be 'full' or 'quick', not 'fast'"):
        start(parse_module(TEXT))


@pytest.mark.parametrize("seed", range(30))
def test_quick_never_claims_more_than_full(seed):
    module = generate(seed).module()
    full, quick = (solve(module, [], precision=each) for each in ("full", "quick"))
    for attribute in CORE:
        for position in attribute.positions(full.program):
            weak, strong = quick.get(attribute, position), full.get(attribute, position)
            assert attribute.lattice.meet(weak, strong) == weak, (attribute, position)


BROKEN = """
define internal void @leaf(i1 %c) { br i1 %c, label %a, label %a
a: ret void }
define void @caller() { call void @leaf(i1 true)  ret void }
define void @unparsable() { this is no instruction }
define i32 @invalid() { ret i64 0 }
"""


@pytest.mark.parametrize("precision", ["full", "quick"])
def test_a_question_parses_only_what_it_needs(precision):
    module = parse_module(BROKEN)
    ir.verify(module, lazily=True)
    solution = solve(module, [], precision=precision)
    assert solution.get(nounwind, module.function("leaf"))
    assert not solution.get(attributes.unused, module.function("leaf"))
    with pytest.raises(ir.IRError, match=r":6:\d+: error: .*i32"):
        solution.get(nounwind, module.function("invalid"))
