from attributor.interpreter import Pointer, run
from attributor.ir import parse_module

SOURCE = """
@table = global [2 x i16] zeroinitializer, align 2

define nonnull align 2 ptr @entry() {
  %index = and i32 undef, 1
  %at = getelementptr inbounds i16, ptr @table, i32 %index
  ret ptr %at
}
"""


def test_an_undef_index_moves_a_pointer_by_one_of_its_values():
    results = [run(parse_module(SOURCE), "entry", seed=seed).value for seed in range(12)]
    assert all(isinstance(each, Pointer) for each in results)
    assert {each.offset for each in results} == {0, 2}
