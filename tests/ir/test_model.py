import math
import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attributor import ir

EVERYTHING = Path(__file__).with_name("everything.ll").read_text()
DEBUG_INFO = Path(__file__).with_name("debug_info.ll").read_text()
I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)


@pytest.fixture(scope="module")
def module():
    return ir.parse_module(EVERYTHING)


def named(function, name):
    return next(value for value in function.instructions() if value.name == name)


def test_equal_types_and_constants_are_identical(module):
    assert ir.ArrayType(I8, 4) is module.symbol("0").value_type
    assert ir.StructType([I8], name="a") is not ir.StructType([I8], name="a")
    assert ir.ConstantInt(I8, 255) is ir.ConstantInt(I8, -1)
    assert (ir.ConstantInt(I8, -1).value, ir.ConstantInt(I8, 255).signed) == (255, -1)
    assert ir.ZeroInitializer(I8) is ir.ConstantInt(I8, 0)
    assert module.symbol("0").initializer is ir.ConstantString(b"a\\\xff\0")
    assert module.symbol("second").aliasee is ir.ConstantExpr(
        "getelementptr",
        ir.PointerType(),
        [module.symbol("wide"), ir.ConstantInt(I64, 1)],
        source_type=I8,
    )


@given(st.floats(allow_nan=False, min_value=-60000, max_value=60000))
def test_floats_round_as_the_hardware_does(value):
    for name, code in (("half", "<e"), ("float", "<f"), ("double", "<d")):
        constant, packed = ir.ConstantFloat(ir.FloatType(name), value), struct.pack(code, value)
        assert constant.bits == int.from_bytes(packed, "little")
        assert constant.value == struct.unpack(code, packed)[0]
    for name in ("x86_fp80", "fp128", "ppc_fp128"):
        assert ir.ConstantFloat(ir.FloatType(name), value).value == value


def test_float_values(module):
    values = [element.value for element in module.symbol("floats").initializer.elements]
    assert math.isnan(values.pop(2))
    assert values == [1.5, 1.0, 2.0**-149, -0.001, 1.0, None, 1.0]


@pytest.mark.parametrize("layout", ["", "e-p:32:32-i64:64-f80:128-v128:64", "E-i16:32-a:64"])
def test_sizes_and_offsets_agree_with_llvm(llvm, layout):
    types = ["i1", "i24", "i65", "x86_fp80", "ptr", "<3 x i32>", "<9 x i1>", "[3 x i24]", "{}"]
    types += ["{ i8, i64, i16 }", "<{ i8, i64 }>", "{ i8, { i8 }, <{ i16 }> }"]
    text = f'target datalayout = "{layout}"\n' + "".join(
        f"define ptr @f{n}(ptr %p) {{ %q = getelementptr {{ i8, {t} }}, ptr %p, i32 3, i32 1\n"
        "ret ptr %q }\n"
        for n, t in enumerate(types)
    )

    def offsets(text):
        module = ir.parse_module(text)
        steps = [function.entry.instructions[0] for function in module.functions]
        return [module.data_layout.gep_offset(s.source_type, s.indices) for s in steps]

    folded = llvm.run("opt-22", "-S", "-passes=instcombine", stdin=text)
    assert folded.count(" i8, ptr %p") == len(types)
    assert offsets(text) == offsets(folded)


def test_layout_of_variable_and_unsized_things(module):
    layout, index = module.data_layout, module.function("compute").arguments[0]
    array = ir.ArrayType(I32, 10)
    assert layout.gep_offset(array, [ir.ConstantInt(I8, -1), index]) == (-40, [(index, 4)])
    assert layout.store_size(ir.VectorType(I8, 2, scalable=True)) is None
    assert layout.alloc_size(module.symbol("outside").value_type) is None
    assert (layout.pointer_bits(270), layout.index_bits(5)) == (32, 64)
    deep = I8
    for n in range(5000):
        deep = ir.StructType([I8, deep], name=f"level{n}")
    assert layout.alloc_size(deep) == 5001


def test_instructions_work_with_match(module):
    function = module.function("compute")
    match named(function, "sum"):
        case ir.BinaryOp("add", ir.Argument(index=0), ir.ConstantInt(value=step), flags=flags):
            assert (step, flags) == (1, {"nuw", "nsw"})
        case other:
            pytest.fail(str(other))
    load = named(function, "seen")
    assert (load.ordering, load.syncscope, load.volatile) == ("acquire", "agent", True)
    assert str(named(function, "many").type) == "<2 x ptr>"
    assert named(function, "larger").callee.is_intrinsic
    assert EVERYTHING.splitlines()[load.ir_line - 1].strip() == str(load)


def test_edges_and_block_addresses(module):
    address = module.symbol("table").initializer.elements[0]
    entry, loop, *_, end, _ = module.function("flow").blocks
    assert address.block is loop
    assert loop.is_address_taken
    assert entry.successors == (loop, end, end)
    assert loop.predecessors == [entry, loop]
    assert [block for _, block in loop.phis[0].incoming] == [entry, loop]
    leaving = [i.opcode for i in module.function("funclets").instructions() if i.unwinds_to_caller]
    assert leaving == ["cleanupret"]


def test_uses_of_a_global_are_in_file_order_and_go_through_live_constants():
    module = ir.parse_module(
        "@g = global i8 0\ndefine ptr @a() { ret ptr @g }\ndefine ptr @b() { ret ptr @g }\n"
        "define ptr @c() { ret ptr getelementptr (i8, ptr @g, i8 1) }\n!0 = !{ptr @g}"
    )
    last = module.function("c").entry.terminator
    second = module.function("b").entry.terminator
    users = [use.user for use in module.symbol("g").uses]
    assert users == [module.function("a").entry.terminator, second, last.value]
    assert last.value.uses == [ir.Use(last, 0)]
    last.set_operand(0, ir.ConstantNull())
    assert len(module.symbol("g").uses) == 2


def test_attribute_values(module):
    function = module.function("attributes")
    copied, captured, number = (argument.attributes for argument in function.arguments)
    assert (str(copied["byval"]), copied["align"]) == ("%pair", 4)
    assert captured["captures"] == ir.Captures(["address_is_null"], ["address", "provenance"])
    assert number['"key"'] == "value"
    assert function.result_attributes["range"] == (I8, 254, 5)
    assert function.has("nounwind")
    assert module.function("allocate").attributes["allockind"] == {"alloc", "zeroed"}
    old = module.function("old").attributes
    assert old == ir.AttributeSet({"memory": ir.MemoryEffects.of({"argmem": ir.READ})})


def test_unknown_attributes_and_metadata_are_kept():
    text = (
        "declare void @f(ptr shiny(1, 2)) #0\nattributes #0 = { futuristic }\n"
        "!0 = !DIFuture(size: 3, mood: DW_MOOD_good)\n"
    )
    assert parse_and_reprint(text) == text


def parse_and_reprint(text):
    return ir.parse_module(text).text(reprint=True).lstrip()


def test_metadata_and_locations(module):
    operands = module.named_metadata["named list"][0].operands
    assert operands[:3] == (ir.MDString("text\n"), ir.ConstantInt(I32, 1), None)
    assert operands[4] is module.function("flow")
    debug = ir.parse_module(DEBUG_INFO)
    function = debug.function("twice")
    assert (function.source_name, str(function.location)) == ("doubled", "twice.c:3")
    locations = [instruction.location for instruction in function.instructions()]
    assert locations == [("twice.c", 4, 9), ("twice.c", 5, 2), None]
    assert debug.flag("Debug Info Version").value == 3


def test_a_mistyped_function_gets_the_nearest_name(module):
    with pytest.raises(ir.IRError, match="did you mean 'compute'"):
        module.function("compuet")


@pytest.mark.parametrize(
    ("context", "version", "reader", "parameters", "memory"),
    [
        ("", None, 22, "ptr captures(none), ptr captures(address)", "memory(errnomem: write)"),
        ("", 19, 19, "ptr nocapture, ptr", "memory(write, argmem: none, inaccessiblemem: none)"),
        (
            '!llvm.ident = !{!0}\n!0 = !{!"clang version 16.0.6"}',
            None,
            16,
            "ptr nocapture, ptr",
            "memory(write,",
        ),
        ("declare void @g(ptr nocapture)", None, 19, "ptr nocapture, ptr", "memory(write,"),
        ("; nocapture", None, 22, "ptr captures(none), ptr captures(address)", "errnomem"),
    ],
)
def test_new_attributes_are_spelled_for_the_dialect(
    llvm, context, version, reader, parameters, memory
):
    module = ir.parse_module(f"declare void @f(ptr, ptr)\n{context}\n", llvm_version=version)
    function = module.function("f")
    function.arguments[0].attributes = ir.AttributeSet({"captures": ir.Captures.NONE})
    function.arguments[1].attributes = ir.AttributeSet({"captures": ir.Captures(["address"])})
    function.attributes = ir.AttributeSet({"memory": ir.MemoryEffects.of({"errnomem": ir.WRITE})})
    assert f"@f({parameters})" in module.text()
    assert memory in module.text()
    llvm.verify(module.text(), reader)


def test_a_location_that_the_dialect_lacks_reads_as_the_one_that_held_it():
    def target_access(version):
        module = ir.parse_module(
            "declare void @f() memory(inaccessiblemem: read)", llvm_version=version
        )
        return module.function("f").attributes["memory"].access("target_mem0")

    assert (target_access(19), target_access(22)) == (ir.READ, 0)
