"""The flags and variants of the attributor pass, and the dialect that it writes."""

import pytest

from attributor import parse_module, run_passes
from attributor.passes import PipelineError

MODULE = """
@global = global i32 0
declare ptr @malloc(i64)
declare void @look(ptr nocapture readonly)
define internal i32 @seven(ptr %p) { store i32 1, ptr %p  ret i32 7 }
define i32 @f(ptr %p) { %r = call i32 @seven(ptr %p)  ret i32 %r }
define i1 @is_null(ptr %p) { store i32 0, ptr @global  %c = icmp eq ptr %p, null  ret i1 %c }
define i32 @port(ptr %p) { %v = load volatile i32, ptr %p  ret i32 %v }
define void @heap() { %p = call ptr @malloc(i64 200)  call void @look(ptr %p)  ret void }
define void @indirect(i1 %c) { %f = select i1 %c, ptr @heap, ptr @unknown  call void %f()  ret void }
declare void @unknown()
"""


def after(pipeline="attributor", text=MODULE, **options):
    module = parse_module(text)
    flags = {name.replace("_", "-"): value for name, value in options.items()}
    return module, run_passes(module, pipeline, options=flags)


def test_the_cgscc_pass_is_the_same():
    assert after("cgscc(attributor-cgscc)")[0].text() == after()[0].text()


def test_the_light_pass_changes_no_instruction():
    module, report = after("attributor-light")
    assert module.function("f").has("nounwind")
    assert "ret i32 %r" in module.text()
    assert report.remarks == []
    assert "ret i32 %r" not in after()[0].text()


@pytest.mark.parametrize("name", ["nounwind", "AANoUnwind"])
def test_the_allow_list_picks_attributes(name):
    module, _ = after(attributor_seed_allow_list=[name])
    assert list(module.function("f").attributes) == ["nounwind"]
    assert "ret i32 %r" in module.text()


def test_the_allow_list_picks_rewrites():
    module, _ = after(attributor_seed_allow_list=["AAPotentialValues"])
    assert "ret i32 %r" not in module.text()
    assert not module.function("f").has("nounwind")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributor_seed_allow_list": ["nounwnd"]}, "nounwind"),
        ({"attributor_max_iterations": -1}, "negative"),
    ],
)
def test_a_bad_flag_is_refused(options, message):
    with pytest.raises(PipelineError, match=message):
        after(**options)


def test_a_budget_of_nothing_proves_nothing_and_says_so(llvm):
    module, report = after(attributor_max_iterations=0)
    assert not module.function("f").has("nounwind")
    assert "ret i32 %r" in llvm.verify(module.text())
    assert ["attributor-max-iterations" in warning for warning in report.warnings] == [True]


@pytest.mark.parametrize("sweeps", [1, 2, 3])
def test_a_small_budget_claims_no_more_than_a_full_solve(sweeps, llvm):
    full, cut = after()[0], after(attributor_max_iterations=sweeps)[0]
    for function in cut.functions:
        assert set(function.attributes) <= set(full.function(function.name).attributes)
    llvm.verify(cut.text())


def test_an_ample_budget_changes_nothing():
    module, report = after(attributor_max_iterations=1000)
    assert (module.text(), report.warnings) == (after()[0].text(), [])


@pytest.mark.parametrize(("size", "moved"), [(199, False), (200, True)])
def test_the_largest_allocation_to_move(size, moved):
    assert ("alloca" in after(max_heap_to_stack_size=size)[0].text()) == moved


@pytest.mark.parametrize(("most", "kind"), [(1, "missed"), (2, "passed")])
def test_the_most_direct_calls(most, kind):
    _, report = after(attributor_max_specializations_per_call_base=most)
    assert [each.kind for each in report.remarks if each.function == "indirect"] == [kind]


OPTNONE = """
define internal i32 @callee(i32 %x) { ret i32 %x }
define i32 @left_alone() noinline optnone {
  %dead = add i32 1, 2
  %r = call i32 @callee(i32 1)
  ret i32 3
}
define i32 @caller() { %r = call i32 @left_alone()  ret i32 %r }
"""


def test_an_optnone_function_is_neither_changed_nor_learnt_from():
    module, report = after(text=OPTNONE)
    assert (
        OPTNONE[OPTNONE.index("define i32 @left") : OPTNONE.index("}\ndefine i32 @caller")]
        in module.text()
    )
    assert "ret i32 %r" in module.text()
    assert not module.function("caller").has("nounwind")
    assert report.warnings == []


def test_a_module_that_is_all_optnone_gets_one_warning():
    _, report = after("attributor,attributor", "define void @f() noinline optnone { ret void }")
    assert ["-disable-O0-optnone" in warning for warning in report.warnings] == [True]


@pytest.mark.parametrize(
    ("version", "spelling"),
    [(16, "nocapture"), (19, "nocapture"), (22, "captures(address_is_null)")],
)
def test_each_dialect_is_accepted_by_its_own_opt(version, spelling, llvm):
    module = parse_module(MODULE.replace("nocapture ", ""), llvm_version=version)
    run_passes(module, "attributor")
    assert spelling in llvm.verify(module.text(), version)
