import difflib
import random
from pathlib import Path

import pytest

from attributor import ir

EVERYTHING = Path(__file__).with_name("everything.ll").read_text()
DEBUG_INFO = Path(__file__).with_name("debug_info.ll").read_text()
I32 = ir.IntType(32)
DIAMOND = """\
; Function Attrs: noinline
define i32 @f(i32 %0) #0 {
  ; about the sum
  %2 = add i32 %0,   1 ; unused
  %3 = mul i32 %0, 2 ; doubled
  switch i32 %0, label %4 [ i32 0, label %end  i32 1, label %end ]

4:                                                ; preds = %1
  br   label %end

end:                                              ; preds = %4, %1, %1
  %r = phi i32 [ %3, %4 ], [ 0, %1 ], [ 0, %1 ]
  ret i32 %r
}

attributes #0 = { noinline }
"""


def changes(before, module):
    lines = difflib.ndiff(before.splitlines(), module.text().splitlines())
    return [" ".join(line.split()) for line in lines if line[0] in "+-"]


def verified(llvm, module, version=22):
    ir.verify(module)
    printed = llvm.verify(module.text(), version)
    assert printed == llvm.verify(module.text(reprint=True), version)
    return printed


def test_an_attribute_edit_changes_only_the_header_its_comment_and_the_groups():
    module = ir.parse_module(DIAMOND)
    function = module.function("f")
    function.attributes = function.attributes.with_("nounwind")
    assert sorted(changes(DIAMOND, module)) == [
        "+ ; Function Attrs: noinline nounwind",
        "+ attributes #1 = { noinline nounwind }",
        "+ define i32 @f(i32 %0) #1 {",
        "- ; Function Attrs: noinline",
        "- define i32 @f(i32 %0) #0 {",
    ]
    function.attributes = function.attributes.without("nounwind")
    assert module.text() == DIAMOND


def test_erasing_renumbers_for_old_readers_and_keeps_comments(llvm):
    module = ir.parse_module(DIAMOND)
    module.function("f").entry.instructions[0].erase()
    verified(llvm, module, 16)
    assert "  ; about the sum\n  %2 = mul i32 %0, 2 ; doubled\n" in module.text()
    assert "br   label" in module.text()
    assert "; preds = %3, %1, %1" in module.text()


def test_erasing_leaves_a_gap_for_new_readers(llvm):
    module = ir.parse_module(DIAMOND, llvm_version=19)
    module.function("f").entry.instructions[0].erase()
    verified(llvm, module, 19)
    assert changes(DIAMOND, module) == ["- %2 = add i32 %0, 1 ; unused"]


def test_a_new_terminator_drops_one_phi_entry_for_each_lost_edge(llvm):
    module = ir.parse_module(DIAMOND)
    function = module.function("f")
    entry, side, end = function.blocks
    entry.set_terminator(ir.Branch(end))
    assert [block for _, block in end.phis[0].incoming] == [side, entry]
    function.erase_blocks([side])
    assert "phi i32 [ 0, %1 ]\n" in verified(llvm, module)


def test_splitting_and_inserting(llvm):
    module = ir.parse_module(DIAMOND)
    function = module.function("f")
    product = function.entry.instructions[1]
    rest = function.entry.split(product, "end")
    frozen = rest.insert(ir.Freeze(product, name="r"))
    product.replace_uses(frozen)
    assert (rest.name, frozen.name) == ("end1", "r1")
    assert "[ %r1, %4 ], [ 0, %end1 ], [ 0, %end1 ]" in verified(llvm, module)


def test_truncating_poisons_the_remaining_uses(llvm):
    module = ir.parse_module(DIAMOND)
    entry = module.function("f").entry
    entry.truncate(entry.instructions[1])
    assert [instruction.opcode for instruction in entry.instructions] == ["add", "unreachable"]
    assert "phi i32 [ poison, %3 ]\n" in verified(llvm, module)


def test_an_invoke_becomes_a_call(llvm):
    module = ir.parse_module("""
declare i32 @g(...)
define i32 @f() personality ptr @g {
  %r = invoke fastcc noundef i32 @g(i8 signext 1) cold to label %ok unwind label %pad, !prof !0
ok:
  %s = invoke i32 @g() to label %end unwind label %pad
end:
  ret i32 %r
pad:
  %p = phi i32 [ 1, %0 ], [ 2, %ok ]
  landingpad i8 cleanup
  ret i32 %p
}
!0 = !{!"branch_weights", i32 5, i32 2}
""")
    call = module.function("f").entry.terminator.to_call()
    printed = verified(llvm, module)
    assert "%r = call fastcc noundef i32 @g(i8 signext 1) #0, !prof" in printed
    assert "phi i32 [ 2, %ok ]\n" in printed
    assert '"branch_weights", i32 7}' in printed
    assert call.ir_line == 4


def test_block_addresses_follow_their_blocks(llvm):
    module = ir.parse_module("""
@table = global [2 x ptr] [ptr blockaddress(@f, %1), ptr blockaddress(@f, %2)]
define ptr @user() { ret ptr blockaddress(@f, %2) }
define void @f() { br label %2
1: unreachable
2: ret void }
""")
    function = module.function("f")
    function.erase_blocks([function.blocks[1]])
    printed = verified(llvm, module)
    assert "[ptr inttoptr (i32 1 to ptr), ptr blockaddress(@f, %1)]" in printed
    assert "ret ptr blockaddress(@f, %1)" in printed


def test_debug_records_follow_edits(llvm):
    module = ir.parse_module(DEBUG_INFO)
    function = module.function("twice")
    total, product, _ = function.instructions()
    total.erase()
    product.replace_uses(function.arguments[0])
    product.erase()
    module.erase([module.symbol("seen")])
    printed = verified(llvm, module)
    assert "#dbg_value(ptr poison" in printed
    assert "#dbg_value(i32 poison" in printed
    assert "!DIArgList(i32 poison, i32 %x)" in printed


def test_a_clone_has_its_own_debug_info_and_a_call_of_it_gets_a_location(llvm):
    module = ir.parse_module(DEBUG_INFO)
    function = module.function("twice")
    clone = function.clone("twice")
    function.entry.insert(ir.Call(clone, function.arguments))
    clone.entry.instructions[0].erase()
    printed = verified(llvm, module)
    assert clone.name == "twice.1"
    assert printed.count("distinct !DISubprogram") == printed.count("!DILocalVariable") == 2
    assert printed.count("!DIBasicType") == 1
    assert printed.count("!DIArgList(i32 poison") == 1


def test_replacing_a_global_reaches_constants_and_metadata(llvm):
    module = ir.parse_module(EVERYTHING)
    old = module.symbol("wide")
    struct = module.add_struct("pair", [I32, old.value_type])
    new = module.add_variable("frame", struct, ir.ZeroInitializer(struct), linkage="internal")
    old.replace_uses(new)
    module.erase([old])
    printed = verified(llvm, module)
    assert "@wide" not in printed
    assert "!{ptr @frame}" in printed
    assert "@frame = internal global %pair.1 zeroinitializer" in printed


def test_erasing_globals_that_use_one_another(llvm):
    module = ir.parse_module("""
@0 = global ptr @f
@1 = global i8 0 ; @1 stays
define ptr @f() { store i8 0, ptr @1 ret ptr @0 }
define ptr @g() { ret ptr @1 }
!list = !{!0}
!0 = !{ptr @f, ptr @1}
""")
    with pytest.raises(ir.EditError, match="@f cannot be erased while @0 uses it"):
        module.erase([module.function("f")])
    module.erase([module.function("f"), module.symbol("0")])
    assert len(module.variables[0].uses) == 1
    assert "!{null, ptr @0}" in verified(llvm, module, 16)
    assert "@0 = global i8 0 ; @1 stays" in module.text()


def test_building_a_function_and_setting_the_target(llvm):
    module = ir.parse_module("@g = hidden global i32 0")
    module.triple, module.data_layout = "x86_64-unknown-linux-gnu", "e-i64:64"
    variable = module.symbol("g")
    variable.linkage, variable.comdat = "internal", ir.Comdat("g")
    function = module.declare_function("get", ir.FunctionType(I32), ir.AttributeSet(["nounwind"]))
    block = function.add_block()
    load = block.insert(ir.Load(I32, variable, align=4))
    load.set_metadata("range", ir.MDNode([ir.ConstantInt(I32, 0), ir.ConstantInt(I32, 9)]))
    block.set_terminator(ir.Return(load))
    printed = verified(llvm, module)
    assert "%1 = load i32, ptr @g, align 4, !range !0" in printed
    assert 'target triple = "x86_64-unknown-linux-gnu"' in printed
    function.erase_blocks(function.blocks)
    assert "declare i32 @get()" in verified(llvm, module)


def test_use_list_orders_go_when_uses_change():
    module = ir.parse_module(EVERYTHING)
    module.function("compute").attributes = ir.AttributeSet(["cold"])
    assert "uselistorder" in module.text()
    module.symbol("lanes").initializer = ir.Poison(module.symbol("lanes").value_type)
    assert "uselistorder" not in module.text()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda f: f.entry.instructions[1].erase(), "while '%r = phi"),
        (lambda f: f.entry.instructions[1].set_operand(0, ir.ConstantNull()), "has type i32"),
        (lambda f: f.arguments[0].replace_uses(ir.ConstantNull()), "has type i32"),
        (lambda f: f.entry.insert(ir.Unreachable()), "set_terminator"),
        (lambda f: f.entry.insert(f.entry.instructions[0]), "already in a block"),
        (lambda f: f.erase_blocks([f.blocks[1]]), "still branches"),
        (lambda f: f.blocks[2].split(f.blocks[2].phis[0]), "must stay"),
        (lambda f: f.module.declare_function("f", ir.FunctionType(I32)), "exists"),
    ],
)
def test_an_invalid_edit_is_refused_and_changes_nothing(edit, cause):
    module = ir.parse_module(DIAMOND)
    with pytest.raises(ir.EditError, match=cause):
        edit(module.function("f"))
    assert module.text() == DIAMOND


def test_a_frozen_module_refuses_edits():
    module = ir.parse_module(DIAMOND)
    with module.frozen():
        with module.frozen():
            unused = module.function("f").entry.instructions[0]
        with pytest.raises(ir.EditError, match="frozen"):
            unused.erase()
    assert module.text() == DIAMOND
    unused.erase()
    assert not unused.is_attached


def edit_at_random(module, rng):
    function = rng.choice([f for f in module.functions if not f.is_declaration])
    instruction = rng.choice(list(function.instructions()))
    block = instruction.block
    is_pinned = isinstance(instruction, ir.Phi | ir.LandingPad | ir.FuncletPad | ir.CatchSwitch)
    if is_pinned or function.name.startswith(("forward", "funclets")):
        function.clone(function.name)
    elif isinstance(instruction, ir.Invoke):
        instruction.to_call()
    elif instruction.is_terminator or rng.random() < 0.3:
        block.split(instruction)
    elif rng.random() < 0.3:
        block.insert(ir.Freeze(ir.Poison(I32), name=rng.choice(["", "x"])), instruction)
    elif rng.random() < 0.2:
        block.truncate(instruction)
    else:
        if instruction.uses:
            instruction.replace_uses(ir.Poison(instruction.type))
        instruction.erase()


def use_lists(module):
    values = [*module.symbols]
    for function in module.functions:
        values += [*function.arguments, *function.blocks, *function.instructions()]
    return {value: set(value.uses) for value in values}


@pytest.mark.parametrize("text", [EVERYTHING, DEBUG_INFO, DIAMOND], ids=["all", "debug", "diamond"])
@pytest.mark.parametrize("seed", range(4))
def test_random_edits_stay_valid_and_a_transaction_undoes_them(llvm, text, seed):
    rng = random.Random(seed)
    module = ir.parse_module(text, llvm_version=22 if seed % 2 else None)
    before = use_lists(module), module.text(reprint=True)

    def edit_and_fail():
        with module.transaction():
            for _ in range(25):
                edit_at_random(module, rng)
            verified(llvm, module)
            assert all(u.value is v for v, uses in use_lists(module).items() for u in uses)
            raise KeyError

    with pytest.raises(KeyError):
        edit_and_fail()
    assert module.text() == text
    assert (use_lists(module), module.text(reprint=True)) == before


def test_a_long_phi_loses_the_right_entries(llvm):
    cases = " ".join(f"i32 {n}, label %b{n}" for n in range(1, 100))
    entries = ", ".join(f"[ {n}, %b{n} ]" for n in range(100))
    text = (
        f"define i32 @f(i32 %x) {{ switch i32 %x, label %b0 [ {cases} ]\n"
        + "".join(f"b{n}: br label %end\n" for n in range(100))
        + f"end: %r = phi i32 {entries} ret i32 %r }}"
    )
    module = ir.parse_module(text)
    _, *sources, end = module.function("f").blocks
    before = end.phis[0].incoming

    def edit_and_fail():
        with module.transaction():
            for block in sources[1::2][::-1]:
                block.set_terminator(ir.Unreachable())
            assert set(end.phis[0].incoming) == set(before[::2])
            verified(llvm, module)
            raise KeyError

    with pytest.raises(KeyError):
        edit_and_fail()
    assert end.phis[0].incoming == before


def test_a_split_does_not_move_what_must_stay_in_the_entry_block():
    module = ir.parse_module("""
    define void @f() {
      %slot = alloca i32
      call void (...) @llvm.localescape(ptr %slot)
      ret void
    }
    declare void @llvm.localescape(...)
    """)
    entry = module.function("f").entry
    with pytest.raises(ir.EditError, match="must stay in the block"):
        entry.split(entry.instructions[0])
    assert len(module.function("f").blocks) == 1


def test_an_instruction_is_copied_with_other_operands():
    module = ir.parse_module(DIAMOND)
    old = module.function("f").entry.instructions[1]
    new = old.block.insert(old.with_operands(reversed(old.operands)), old)
    ir.verify(module)
    assert (new.opcode, new.operands, new.uses) == ("mul", old.operands[::-1], [])
    with pytest.raises(ir.EditError, match="same types"):
        old.with_operands(old.operands[:1])
