import pytest

from attributor import ir
from tests.ir.test_edit import DEBUG_INFO, I32, verified

POINTER = ir.PointerType(0)
NUMBERED = """\
declare i32 @personality(...)

define internal noundef i32 @f(i8 signext %0, ptr nonnull %1, i32 returned %2) memory(read) {
  %4 = load i32, ptr %1
  ret i32 %2
}

define void @g(ptr %p) personality ptr @personality {
  %1 = call noundef i32 @f(i8 signext 1, ptr align 4 %p, i32 returned 2), !range !{i32 0, i32 9}
  %2 = invoke i32 @f(i8 signext 3, ptr %p, i32 4) to label %3 unwind label %4
3:
  ret void
4:
  %5 = landingpad i32 cleanup
  ret void
}
"""


def zero(call):
    return ir.ConstantInt(I32, 0)


def test_attributes_move_with_their_parameters(llvm):
    module = ir.parse_module(NUMBERED)
    function = module.function("f")
    function.remove_parameters(function.arguments[:1])
    function.add_parameter(I32, zero, index=1)
    verified(llvm, module)
    text = module.text()
    assert "@f(ptr nonnull %0, i32 %1, i32 returned %2)" in text
    assert "load i32, ptr %0" in text
    assert "@f(ptr align 4 %p, i32 0, i32 returned 2)" in text
    assert "invoke i32 @f(ptr %p, i32 0, i32 4)" in text


def test_what_describes_the_result_goes_with_it(llvm):
    module = ir.parse_module(NUMBERED)
    module.function("f").remove_result()
    verified(llvm, module)
    assert "  call void @f(i8 signext 1, ptr align 4 %p, i32 2)\n  invoke void" in module.text()


def test_a_failed_transaction_brings_the_signature_back():
    module = ir.parse_module(NUMBERED)
    function = module.function("f")
    with pytest.raises(ir.EditError, match="cannot go while"), module.transaction():  # noqa: PT012
        function.remove_result()
        function.add_parameter(I32, zero, index=0)
        function.remove_parameters(function.arguments[1:2])
        function.remove_parameters(function.arguments)
    assert module.text() == NUMBERED
    assert module.text(reprint=True) == ir.parse_module(NUMBERED).text(reprint=True)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda f, g: g.remove_result(), "other modules may call it"),
        (lambda f, g: f.add_parameter(POINTER, zero), "must pass a value of type ptr, not i32"),
        (lambda f, g: f.add_parameter(I32, zero, index=4), "no place for a parameter number 4"),
        (lambda f, g: f.remove_parameters(g.arguments), "%p is not a parameter of @f"),
    ],
)
def test_a_refused_edit_says_why(edit, cause):
    module = ir.parse_module(NUMBERED)
    with pytest.raises(ir.EditError, match=cause):
        edit(module.function("f"), module.function("g"))
    assert module.text() == NUMBERED


def test_a_new_pointer_may_be_accessed():
    module = ir.parse_module("define internal void @f() memory(read, argmem: none) { ret void }")
    function = module.function("f")
    function.add_parameter(POINTER, zero)
    assert function.attributes["memory"].access("argmem") == ir.READ


@pytest.mark.parametrize(("removed", "size"), [(0, (0,)), (1, None)])
def test_allocsize_follows_its_parameter(removed, size):
    module = ir.parse_module("define internal ptr @f(i8 %a, i64 %n) allocsize(1) { ret ptr null }")
    function = module.function("f")
    function.remove_parameters([function.arguments[removed]])
    assert function.attributes.get("allocsize") == size


@pytest.mark.parametrize(
    ("removed", "entry"),
    [(0, "!{i64 0, i64 1, i1 false}"), (2, "!{i64 1, i64 -1, i1 false}"), (1, None)],
)
def test_the_callbacks_of_a_broker_are_renumbered(removed, entry, llvm):
    module = ir.parse_module("""
        define internal void @broker(i32 %n, ptr %callee, ptr %data) !callback !0 { ret void }
        !0 = !{!1}
        !1 = !{i64 1, i64 2, i1 false}""")
    function = module.function("broker")
    function.remove_parameters([function.arguments[removed]])
    printed = llvm.verify(module.text())
    assert entry in printed if entry else "!callback" not in printed


def test_a_debugger_is_told_not_to_call_the_function(llvm):
    text = DEBUG_INFO.replace("define", "define internal").replace("ptr @seen, !7", "i8 %y, !7")
    module = ir.parse_module(text.replace("(i32 %x)", "(i8 %y, i32 %x)"))
    function = module.function("twice")
    function.remove_parameters(function.arguments[:1])
    printed = llvm.verify(module.text())
    assert "#dbg_value(i8 poison" in printed
    assert "!DISubroutineType(cc: DW_CC_nocall, types:" in printed
