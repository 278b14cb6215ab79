"""Each built-in oracle rejects a false claim and accepts a true one, on one recorded run."""

import pytest

from attributor import attributes as a
from attributor import ir
from attributor.attributes import CORE, CallArgument, CallEdge, Held, Range, Result
from attributor.interpreter import Buffer, run
from attributor.testing import ORACLES, calls_at, values_at

MODULE = ir.parse_module("""
@used = internal global [2 x i32] zeroinitializer, align 8
@idle = internal global i32 0
@slot = global ptr null
@shared = internal addrspace(3) global i32 0

define i32 @main(ptr %p, ptr %doomed) personality ptr @personality {
entry:
  %seven = call i32 @quiet(i32 7, i32 8, ptr %p) "llvm.assume"="calm"
  %second = getelementptr i8, ptr @used, i64 4
  store i32 %seven, ptr %second
  %back = load i32, ptr %second
  %bad = add nsw i32 2147483647, 1
  %none = select i1 true, ptr null, ptr %p
  %flat = addrspacecast ptr addrspace(3) @shared to ptr
  %zero = load i32, ptr %flat
  %target = select i1 true, ptr @busy, ptr null
  %old = call ptr %target(ptr %p, ptr %p, ptr %doomed)
  %new = call ptr @fresh()
  call void @recurse(i1 true)
  %tiny = call float @halve(float 0x3810000000000000)
  invoke void @fail() to label %never unwind label %caught
never:
  ret i32 0
caught:
  %pad = landingpad { ptr, i32 } catch ptr null
  call void @spin()
  ret i32 1
}

define internal i32 @quiet(i32 %x, i32 %y, ptr %unread) convergent {
  ret i32 %x
}

define internal ptr @busy(ptr %read, ptr %written, ptr %freed) convergent {
  %v = load i32, ptr %read
  store volatile i32 1, ptr %written
  store ptr %read, ptr @slot
  call void @free(ptr %freed)
  call void @meet() convergent
  ret ptr %written
}

define ptr @fresh() {
  %m = call ptr @malloc(i64 4)
  ret ptr %m
}

define void @recurse(i1 %again) {
  br i1 %again, label %more, label %done
more:
  call void @recurse(i1 false)
  br label %done
done:
  ret void
}

define float @halve(float %x) "denormal-fp-math"="preserve-sign" {
  %half = fmul float %x, 0.5
  ret float %half
}

define void @fail() {
  call void @throw()
  ret void
}

define void @spin() {
  br label %loop
loop:
  br label %loop
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @throw()
declare void @meet() convergent
declare i32 @personality(...)
""")
main, quiet, busy, fresh, recurse, fail, spin = map(
    MODULE.function, ["main", "quiet", "busy", "fresh", "recurse", "fail", "spin"]
)
halve = MODULE.function("halve")
local = {each.name: each for each in main.instructions()}
read, written, freed = busy.arguments
x, y, unread = quiet.arguments
used = MODULE.symbol("used")


@pytest.fixture(scope="module")
def recorded():
    externals = {"throw": lambda machine: machine.throw(), "meet": lambda machine: None}
    result = run(MODULE, main, [Buffer(bytes(8)), Buffer(4)], externals=externals, max_steps=2000)
    assert result.diverges
    return result


def i32(number):
    return ir.ConstantInt(ir.IntType(32), number)


def between(low, high):
    return Range(32, (low, high), (low, high))


def at(offset):
    return a.Offsets((offset,))


def info(root):
    return a.solve(MODULE, []).get(a.pointer_info, root)


def mode(name):
    return (frozenset([name]),) * 4


POSITIVE_ZERO = 1 << 6

# attribute: (a false claim, a true one)
CLAIMS = {
    a.address_spaces: ((local["flat"], {5}), (local["flat"], {3})),
    a.align: ((local["second"], 8), (local["second"], 4)),
    a.assumptions: ((busy, {"calm"}), (quiet, {"calm"})),
    a.call_targets: ((local["old"], {fresh}), (local["old"], {busy})),
    a.callers: ((quiet, set()), (quiet, {CallEdge(local["seven"], quiet)})),
    a.captures: ((read, ir.Captures.NONE), (unread, ir.Captures.NONE)),
    a.denormal_mode: ((halve, mode("ieee")), (halve, mode("preserve-sign"))),
    a.dereferenceable: ((read, 9), (read, 8)),
    a.dereferenceable_or_null: ((local["second"], 5), (local["none"], 5)),
    a.initializes: ((read, 1), (unread, 0)),
    a.integer_range: ((local["seven"], between(0, 6)), (local["seven"], between(7, 9))),
    a.invariant_memory: ((local["second"], True), (local["flat"], True)),
    a.live_blocks: ((main, set(main.blocks[:2])), (main, set(main.blocks[::2]))),
    a.loaded_values: ((local["back"], {Held(i32(0))}), (local["back"], {Held(local["seven"])})),
    a.memory: ((busy, ir.MemoryEffects.of({"argmem": 3})), (quiet, ir.MemoryEffects.NONE)),
    a.mustprogress: ((spin, True), (main, True)),
    a.noalias: ((read, True), (freed, True)),
    a.nofpclass: ((Result(halve), POSITIVE_ZERO), (Result(halve), 1023 - POSITIVE_ZERO)),
    a.nofree: ((main, True), (fresh, True)),
    a.nofree_argument: ((freed, True), (read, True)),
    a.nonconvergent: ((busy, True), (quiet, True)),
    a.nonnull: ((local["none"], True), (CallArgument(local["old"], 0), True)),
    a.norecurse: ((recurse, True), (main, True)),
    a.noreturn: ((quiet, True), (fail, True)),
    a.nosync: ((local["old"], True), (local["seven"], True)),
    a.noundef: ((local["bad"], True), (Result(quiet), True)),
    a.nounwind: ((fail, True), (main, True)),
    a.pointer_info: ((used, info(MODULE.symbol("idle"))), (used, info(used))),
    a.points_to: ((local["second"], {used: at(0)}), (local["second"], {used: at(4)})),
    a.potential_constants: ((Result(quiet), {i32(8)}), (Result(quiet), {i32(7), i32(8)})),
    a.readnone: ((read, True), (unread, True)),
    a.readonly: ((written, True), (read, True)),
    a.returned: ((y, True), (x, True)),
    a.underlying_objects: ((Result(busy), {freed}), (Result(busy), {written})),
    a.unused: ((used, True), (MODULE.symbol("idle"), True)),
    a.used_bytes: ((read, 3), (read, 4)),
    a.willreturn: ((main, True), (fail, True)),
    a.writeonly: ((read, True), (written, True)),
}


def test_no_core_attribute_lacks_an_oracle():
    assert [attribute for attribute in CORE if attribute not in ORACLES] == []


@pytest.mark.parametrize("attribute", ORACLES, ids=lambda attribute: attribute.name)
def test_an_oracle_tells_a_false_claim_from_a_true_one(attribute, recorded):
    false, true = CLAIMS[attribute]
    assert list(ORACLES[attribute](recorded, *false))
    assert list(ORACLES[attribute](recorded, *true)) == []


@pytest.mark.parametrize(
    ("code", "is_initialized"),
    [
        ("store i16 1, ptr %p", True),
        ("store i16 1, ptr %p  %v = load i16, ptr %p", True),
        ("store i8 1, ptr %p", False),
        ("%v = load i8, ptr %p  store i16 1, ptr %p", False),
        ("store volatile i16 1, ptr %p", False),
        ("store atomic i16 1, ptr %p monotonic, align 2", False),
    ],
)
def test_bytes_are_initialized_by_a_plain_write_that_comes_first(code, is_initialized):
    module = ir.parse_module(f"define void @f(ptr %p) {{ {code}  ret void }}")
    function = module.function("f")
    events = ORACLES[a.initializes](run(module, function, [Buffer(2)]), function.arguments[0], 0b11)
    assert (not list(events)) == is_initialized


def test_a_noalias_result_is_a_new_object(recorded):
    assert list(ORACLES[a.noalias](recorded, Result(busy), True))
    assert list(ORACLES[a.noalias](recorded, Result(fresh), True)) == []


@pytest.mark.parametrize(
    ("attribute", "name", "value"),
    [
        (a.potential_constants, "bad", set()),
        (a.integer_range, "bad", None),
        (a.potential_constants, "seven", {ir.Undef(ir.IntType(32))}),
    ],
)
def test_poison_is_in_every_set_and_undef_stands_for_anything(attribute, name, value, recorded):
    assert list(ORACLES[attribute](recorded, local[name], value)) == []


def test_what_a_run_shows_of_a_position(recorded):
    assert [seen.value for seen in values_at(recorded, recurse.arguments[0])] == [1, 0]
    assert [str(seen) for seen in values_at(recorded, Result(quiet))] == [
        "the result of @quiet is 7"
    ]
    assert [call.function for call in calls_at(recorded, local["old"])] == [busy]
