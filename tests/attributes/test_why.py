"""Every core attribute explains a fact that holds and one that does not."""

import pytest

from attributor import parse_module, solve
from attributor.attributes import CORE
from tests.attributes.expectations import position_in

MODULE = """
@global = global i64 0, align 8
declare ptr @unknown(ptr) convergent
declare ptr @malloc(i64)
declare i8 @number()

define internal ptr @identity(ptr %p) { ret ptr %p }
define ptr @good(ptr %p) convergent { %r = call ptr @identity(ptr %p)  ret ptr %r }
define ptr @relay(ptr %p) convergent { %r = call ptr @unknown(ptr %p)  ret ptr %r }
define ptr @bad(ptr %p) convergent { %r = call ptr @relay(ptr %p)  ret ptr %r }
define ptr @address() { ret ptr @global }
define ptr @known() { %r = call ptr @address()  ret ptr %r }
define ptr @new() { %r = call ptr @malloc(i64 1)  ret ptr %r }
define i8 @small(i8 %x) { %r = and i8 %x, 3  ret i8 %r }
define i8 @any() { %r = call i8 @number()  ret i8 %r }
define ptr @local(ptr addrspace(3) %p) { %r = addrspacecast ptr addrspace(3) %p to ptr  ret ptr %r }
@text = constant i8 0
define ptr @fixed() { ret ptr @text }
define void @stops() { unreachable }
define void @calls_stops() { call void @stops()  ret void }
define internal void @idle() { call void @idle()  ret void }
define void @half() { entry: ret void  dead: ret void }
define void @selects(i1 %c) { %f = select i1 %c, ptr @half, ptr @stops  call void %f()  ret void }
define void @indirect(ptr %f) { call void %f()  ret void }
declare float @real()
define float @whole(i8 %x) { %r = uitofp i8 %x to float  ret float %r }
define float @any_real() { %r = call float @real()  ret float %r }
define void @clears(ptr %p) { store i8 0, ptr %p  ret void }
define void @reads_first(ptr %p) { %v = load i8, ptr %p  store i8 %v, ptr %p  ret void }
define internal void @follows() "denormal-fp-math"="dynamic" { ret void }
define internal void @is_lost() "denormal-fp-math"="dynamic" { ret void }
define void @flushes() "denormal-fp-math"="preserve-sign" { call void @follows()  ret void }
define void @open() "denormal-fp-math"="dynamic" { call void @is_lost()  ret void }
define internal void @inherits() { ret void }
define void @assumes() "llvm.assume"="a" { call void @inherits()  ret void }
"""

OF_FUNCTIONS = "nounwind nofree nosync norecurse willreturn mustprogress nonconvergent memory"
OF_ARGUMENTS = "captures readnone readonly writeonly nofree_argument pointer_info"
OF_RESULTS = "nonnull noundef align dereferenceable dereferenceable_or_null potential_constants underlying_objects"

# Where the attribute is good, where it is worse, and the function in which that starts.
PLACES = {
    **dict.fromkeys(OF_FUNCTIONS.split(), ("good", "bad", "unknown")),
    **dict.fromkeys(OF_ARGUMENTS.split(), ("good %p", "bad %p", "unknown")),
    **dict.fromkeys(OF_RESULTS.split(), ("known result", "bad result", "unknown")),
    "returned": ("good %p", "bad %p", "relay"),
    "noalias": ("new result", "bad result", "unknown"),
    "integer_range": ("small result", "any result", "number"),
    "address_spaces": ("local result", "bad result", "unknown"),
    "invariant_memory": ("fixed result", "bad result", "unknown"),
    "nofpclass": ("whole result", "any_real result", "real"),
    "denormal_mode": ("follows", "is_lost", "open"),
    "initializes": ("clears %p", "reads_first %p", "reads_first"),
    "used_bytes": ("clears %p", "bad %p", "unknown"),
    "noreturn": ("calls_stops", "good", "good"),
    "unused": ("idle", "identity", "good"),
    "callers": ("identity", "good", "good"),
    "call_targets": ("selects call", "indirect call", "indirect"),
    "live_blocks": ("half", "good", "good"),
    "assumptions": ("inherits", "good", "good"),
}


def explained(kind, place):
    """Why the attribute at a place is, or is not, as good as at its good place."""
    module = parse_module(MODULE)

    def position(words):
        function, *where = words.split()
        return position_in(module.function(function), *where)

    solution = solve(module, [])
    return solution.why(kind, position(place), solution.get(kind, position(PLACES[kind.name][0])))


each_attribute = pytest.mark.parametrize("kind", CORE, ids=lambda kind: kind.name)


@each_attribute
def test_a_fact_that_holds_has_support(kind):
    why = explained(kind, PLACES[kind.name][0])
    assert why.holds
    assert len(why.steps) > 1 or why.steps[0].reason
    assert " object at 0x" not in str(why)


@each_attribute
def test_a_loss_is_traced_to_where_it_starts(kind):
    _, place, culprit = PLACES[kind.name]
    why = explained(kind, place)
    assert not why.holds
    assert f"@{culprit}" in str(why)
    assert why.steps[-1].reason not in (
        None,
        "its rule gives less",
        "that is what its rule finds",
    ), str(why)
