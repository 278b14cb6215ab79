import pytest

from attributor import parse_module, run_passes
from attributor.ir import ArrayType, DataLayout, IntType, PointerType, StructType

ARM = 'target triple = "armv7-unknown-linux-gnueabi"\n'


def test_the_triple_implies_a_layout_that_is_not_written():
    module = parse_module(ARM + "define void @f() {\n  ret void\n}\n")
    assert module.data_layout.alloc_size(StructType([PointerType(0), IntType(8)])) == 8
    run_passes(module, "attributor")
    assert "nounwind" in module.text()
    assert "datalayout" not in module.text()


def test_a_stated_layout_comes_first():
    module = parse_module(ARM + 'target datalayout = "e-p:16:16"\n')
    assert module.data_layout.pointer_bits() == 16


def test_llvm_16_infers_nothing():
    assert parse_module(ARM, llvm_version=16).data_layout.pointer_bits() == 64


def test_the_layout_of_a_target_by_itself():
    assert DataLayout.for_triple("amdgcn-amd-amdhsa", 16).pointer_bits(3) == 32
    assert DataLayout.for_triple("made-up") is None


@pytest.mark.parametrize(
    ("text", "type", "abi", "preferred"),
    [
        ("", IntType(64), 4, 8),
        ("i64:32", IntType(64), 4, 4),
        ("i16:16:64", ArrayType(IntType(9), 3), 2, 8),
        ("", StructType([IntType(8)]), 1, 8),
        ("a:0:32", StructType([IntType(8)]), 1, 4),
        ("p:32:32:128", PointerType(7), 4, 16),
    ],
)
def test_the_preferred_alignment(text, type, abi, preferred):
    layout = DataLayout(text)
    assert (layout.abi_align(type), layout.preferred_align(type)) == (abi, preferred)
