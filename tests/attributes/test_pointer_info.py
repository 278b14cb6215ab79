import pytest

from attributor import parse_module, solve
from attributor.attributes import FREE, pointer_info
from attributor.ir import READ, WRITE

MODULE = """
define void @set(ptr %p) { %q = getelementptr i8, ptr %p, i64 4  store i32 0, ptr %q  ret void }
define void @f(ptr %p, i64 %i) {
  store i64 0, ptr %p
  %q = getelementptr i8, ptr %p, i64 96
  call void @set(ptr %q)
  %any = getelementptr i8, ptr %p, i64 %i
  %v = load i8, ptr %any
  ret void
}
"""


def info_of(text):
    module = parse_module(text)
    return solve(module, []).get(pointer_info, module.function("f").arguments[0])


def test_an_access_in_a_callee_has_the_callers_offset_and_site():
    (access,) = info_of(MODULE).overlapping(WRITE, 100, 1)
    assert (access.span.offset, access.span.size) == (100, 4)
    assert (access.site.opcode, access.span.instruction.opcode) == ("call", "store")


@pytest.mark.parametrize(
    ("offset", "size", "starts"),
    [(7, 1, [0]), (8, 92, []), (8, 93, [100]), (104, 4, []), (-4, 200, [0, 100])],
)
def test_overlapping_gives_just_the_accesses_that_share_a_byte(offset, size, starts):
    found = info_of(MODULE).overlapping(WRITE, offset, size)
    assert sorted(access.span.offset for access in found) == starts


def test_an_access_at_an_unknown_offset_overlaps_everything():
    assert [access.span for access in info_of(MODULE).overlapping(READ, 5000, 1)] == [None]


def test_frees_are_listed():
    freeing = (
        "declare void @free(ptr)\ndefine void @f(ptr %p) { call void @free(ptr %p)  ret void }"
    )
    assert [access.site.callee.name for access in info_of(freeing).accesses(FREE)] == ["free"]
    assert info_of(MODULE).accesses(FREE) == []
