"""Renaming, and replacing a body by text."""

from pathlib import Path

import pytest

from attributor import ir

HERE = Path(__file__).parent
SAMPLES = [(HERE / name).read_text() for name in ("everything.ll", "debug_info.ll")]
CALLS = """\
@0 = global ptr getelementptr (i8, ptr @f, i64 1)
@1 = global ptr @0

define internal i32 @f(i32 %0, i32 %1) #0 {
  %3 = add i32 %0, %1
  ret i32 %3
}

define i32 @g(i32 %x) {
  %r = call i32 @f(i32 %x, i32 1) ; kept
  ret i32 %r
}

declare void @h(ptr)

attributes #0 = { noinline }
!named = !{!0}
!0 = !{ptr @f}
"""


def stripped(llvm, text):
    return llvm.run("opt-22", "-S", "-passes=strip-nondebug", stdin=text)


def test_a_function_is_renamed_in_calls_constants_and_metadata(llvm):
    module = ir.parse_module(CALLS)
    function = module.function("f")
    function.name = "sum it"
    assert module.text() == CALLS.replace("@f", '@"sum it"')
    assert (module.symbol("f"), module.symbol("sum it")) == (None, function)
    function.name = "g"
    assert function.name == "g.1"
    llvm.verify(module.text())


def test_names_can_be_swapped_before_the_bodies_are_read():
    module = ir.parse_module(CALLS)
    f, g = module.function("f"), module.function("g")
    g.name, f.name, g.name = "temporary", "g", "f"
    assert module.text() == CALLS.replace("@f", "@_").replace("@g", "@f").replace("@_", "@g")


def test_naming_a_numbered_value_leaves_no_gap(llvm):
    module = ir.parse_module(CALLS)
    module.symbol("0").name = "first"
    module.function("f").arguments[0].name = "left"
    assert "@0 = global ptr @first" in module.text()
    assert "(i32 %left, i32 %0) #0 {\n  %2 = add i32 %left, %0\n" in module.text()
    llvm.verify(module.text(), 16)


@pytest.mark.parametrize("name", ["", "x"])
@pytest.mark.parametrize("text", SAMPLES, ids=["everything", "debug_info"])
def test_renaming_every_local_changes_only_names(llvm, text, name):
    module = ir.parse_module(text)
    for function in module.functions:
        for value in (*function.arguments, *function.blocks, *function.instructions()):
            if value.type is not ir.VoidType():
                value.name = name
    assert module.text() != text
    assert stripped(llvm, module.text()) == stripped(llvm, text)


def test_a_rename_is_undone_with_its_transaction():
    module = ir.parse_module(CALLS)

    def fail():
        with module.transaction():
            module.function("f").name = "other"
            module.function("g").name = "llvm.trap"

    with pytest.raises(ir.EditError, match="intrinsic"):
        fail()
    assert module.function("f").name == "f"
    assert module.text() == CALLS


def test_a_new_body_sees_the_module_as_it_is_now(llvm):
    module = ir.parse_module(CALLS)
    f, g = module.function("f"), module.function("g")
    f.name = "add"
    counter = module.add_variable("counter", ir.IntType(32), ir.ConstantInt(ir.IntType(32), 0))
    g.replace_body("""
      entry:
        call void @h(ptr blockaddress(@g, %loop)) #0
        br label %loop
      loop:
        %i = phi i32 [ %x, %entry ], [ %next, %loop ]
        %next = load i32, ptr @counter
        br label %loop
    """)
    assert [use.user.opcode for use in counter.uses] == ["load"]
    assert [use.user.opcode for use in f.uses] == ["getelementptr"]
    assert "%i = phi i32 [ %x, %entry ], [ %next, %loop ]" in llvm.verify(module.text())
    g.replace_body("{ entry: %r = call i32 @add(i32 %x, i32 %x)  ret i32 %r }")
    module.function("h").replace_body("ret void")
    assert not counter.uses
    assert "entry:\n  %r = call i32 @add(i32 %x, i32 %x)\n" in llvm.verify(module.text())
    assert not module.function("h").is_declaration


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n  ret i32 %y", r"<body of @g>:2:11: error: %y is not defined"),
        ("%a = call i32 @f(i32 %x, i32 %x)\nret void", "the returned value must be i32"),
        ("ret i32 0 } junk {", "found 'junk'"),
    ],
)
def test_a_faulty_body_leaves_the_old_one(text, message):
    module = ir.parse_module(CALLS)
    with pytest.raises(ir.IRError, match=message):
        module.function("g").replace_body(text)
    assert module.text() == CALLS
    assert len(module.function("f").uses) == 2
    assert len(module.function("g").arguments[0].uses) == 1
