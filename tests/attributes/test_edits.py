"""Queued edits, writing attributes back, and taking them back."""

import pytest

from attributor import manifest, parse_module, solve
from attributor.attributes import CORE, CallArgument, Edits, Result, nounwind
from attributor.ir import WRITE, Call, MemoryEffects

MODULE = """
@table = global ptr @taken
declare void @unknown()
declare void @outside() nocallback
define ptr @leaf(ptr %p) nosync memory(none) { ret ptr %p }
define void @caller() nosync memory(none) { %r = call ptr @leaf(ptr null) nosync memory(none)  ret void }
define void @top() nosync { call void @caller()  call void @top()  ret void }
define void @taken() nosync { ret void }
define void @indirect(ptr %f) nosync { call void %f()  ret void }
define void @calls_unknown() nosync { call void @unknown()  ret void }
define void @calls_outside() nosync { call void @outside()  ret void }
"""


@pytest.fixture
def module():
    return parse_module(MODULE)


def call_in(function):
    return next(each for each in function.instructions() if isinstance(each, Call))


def having(module, name):
    return {function.name for function in module.functions if function.has(name)}


def test_nothing_changes_until_the_edits_are_applied(module, llvm):
    leaf, call = module.function("leaf"), call_in(module.function("caller"))
    edits = Edits(module)
    edits.add(Result(leaf), "align", 4)
    edits.add(leaf.arguments[0], "nofree")
    edits.add(call, "noundef", result=True)
    edits.add(CallArgument(call, 0), "readnone")
    edits.remove(leaf, "nosync")
    assert "nosync" not in edits.attributes(leaf)
    assert module.text() == MODULE
    assert edits.apply()
    assert "define align 4 ptr @leaf(ptr nofree %p)" in llvm.verify(module.text())
    assert "call noundef ptr @leaf(ptr readnone null)" in module.text()
    assert not leaf.has("nosync")


def test_edits_that_change_nothing_say_so(module):
    edits = Edits(module)
    edits.add(module.function("leaf"), "nosync")
    edits.remove(module.function("leaf"), "cold")
    assert not edits.apply()
    assert module.text() == MODULE


def test_a_failing_step_undoes_all(module):
    edits = Edits(module)
    edits.add(module.function("leaf"), "cold")
    edits.later(call_in(module.function("caller")).erase)
    edits.later(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        edits.apply()
    assert module.text() == MODULE


@pytest.mark.parametrize(
    ("changed", "losers"),
    [("leaf", {"leaf", "caller", "top"}), ("taken", {"taken", "indirect", "calls_unknown"})],
)
def test_withdrawal_reaches_all_that_may_call_the_function(module, changed, losers):
    before = having(module, "nosync")
    edits = Edits(module)
    edits.withdraw(module.function(changed), ["nosync"], convergent=True)
    edits.apply()
    assert before - having(module, "nosync") == having(module, "convergent") == losers


def test_withdrawal_widens_memory_at_call_sites_too(module):
    gained = MemoryEffects.of({"inaccessiblemem": WRITE})
    caller = module.function("caller")
    edits = Edits(module)
    edits.withdraw(module.function("leaf"), ["nosync"], memory=gained)
    edits.apply()
    assert caller.attributes["memory"] == call_in(caller).attributes["memory"] == gained
    assert "nosync" not in call_in(caller).attributes


def test_withdrawal_wins_over_what_the_same_edits_write(module):
    edits = Edits(module)
    edits.withdraw(module.function("leaf"), ["nounwind"])
    manifest(solve(module, [nounwind]), [nounwind], edits)
    edits.apply()
    assert having(module, "nounwind") == {"taken"}


@pytest.mark.parametrize(
    ("function", "written", "gone"),
    [
        ("void @f(ptr writeonly %p) { ret void }", "readnone", "writeonly"),
        ("void @f(ptr writable %p) { ret void }", "readnone", "writable"),
        ("void @f(ptr dereferenceable_or_null(4) %p) { store i64 0, ptr %p  ret void }", "dereferenceable(8)", "or_null"),
        ("void @f(ptr align 64 %p) { store i8 0, ptr %p, align 2  ret void }", "align 64", "align 2 %p"),
        ("void @f(ptr byval(i8) %p) { store i8 0, ptr %p, align 8  ret void }", "byval", "align 8 %p"),
        ("void @f() convergent { ret void }", "nounwind", "convergent"),
        ("i8 @f(i8 %a, i8 %b) { unreachable }", "returned %a", "returned %b"),
    ],
)  # fmt: skip
def test_what_is_written_agrees_with_what_was_there(function, written, gone, llvm):
    module = parse_module(f"define {function}")
    manifest(solve(module, CORE), CORE)
    text = llvm.verify(module.text())
    assert written in text
    assert gone not in text
