"""What the pass holds back, because LLVM would make slower code of it."""

import pytest

from attributor import parse_module, run_passes

GUARDED = """
declare void @effect()
define internal i32 @field(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 8
  %v = load i32, ptr %at
  ret i32 %v
}
define i32 @f(ptr STATED %p, i1 %rare) nofree nosync {
entry:
  %last = getelementptr inbounds i8, ptr %p, i64 28
  %always = load i32, ptr %last
  br label %head
head:
  br i1 %rare, label %arm, label %end
arm:
  ARM
end:
  %result = phi i32 [ 5, %head ], [ %v, %arm ]
  %sum = add i32 %always, %result
  ret i32 %sum
}
"""
LOAD = "%at = getelementptr i8, ptr %p, i64 16  %v = load i32, ptr %at"


def optimised(text, pipeline="attributor"):
    module = parse_module(text)
    run_passes(module, pipeline)
    return module


def guarded(arm, stated=""):
    return GUARDED.replace("ARM", arm).replace("STATED", stated)


@pytest.mark.parametrize(
    ("arm", "stated", "written"),
    [
        (f"{LOAD}  br label %end", "", 16),
        (f"{LOAD}  br label %end", "dereferenceable(24)", 24),
        ("%v = load i32, ptr %p  br label %end", "", None),
        ("%v = call i32 @field(ptr %p)  br label %end", "", 8),
        (f"{LOAD}  store i32 0, ptr %last  br label %end", "", 32),
        (f"{LOAD}  %zero = icmp eq i32 %v, 0  br i1 %zero, label %head, label %end", "", 32),
        (f"{LOAD}  call void @effect()  br i1 %rare, label %head, label %end", "", 16),
    ],
    ids=["guarded", "stated", "first", "callee", "store", "reading loop", "writing loop"],
)
def test_dereferenceable_stops_before_a_guarded_load(arm, stated, written):
    def count(pipeline):
        pointer = optimised(guarded(arm, stated), pipeline).function("f").arguments[0]
        return pointer.attributes.get("dereferenceable")

    assert (count("attributor"), count("attributor-light")) == (written, 32)


def test_llvm_keeps_the_branch_around_a_guarded_load(llvm):
    def has_branch(pipeline):
        text = optimised(guarded(f"{LOAD}  br label %end"), pipeline).text()
        return "br i1" in llvm.run("opt-22", "-S", "-O2", stdin=text)

    assert has_branch("attributor")
    assert not has_branch("attributor-light")


@pytest.mark.parametrize(
    ("triple", "size", "is_direct"),
    [
        ("x86_64-linux-gnu", 3, True),
        ("x86_64-linux-gnu", 60, False),
        ("amdgcn-amd-amdhsa", 60, True),
    ],
)
def test_a_cpu_compares_targets_only_if_they_can_be_inlined(triple, size, is_direct):
    module = optimised(f"""
    target triple = "{triple}"
    declare void @effect()
    define void @small() {{ call void @effect()  ret void }}
    define void @other() {{ {"call void @effect() " * size} ret void }}
    define void @f(i1 %c) {{
      %target = select i1 %c, ptr @small, ptr @other
      call void %target()
      ret void
    }}""")
    assert ("call void @other()" in module.text()) == is_direct


def test_only_constants_and_followed_pointers_replace_a_slot_in_a_function_with_branches():
    module = optimised("""
    declare void @see(i32, i32, ptr)
    define void @f(i32 %x, ptr %p, i1 %c) {
      %a = alloca i32  %b = alloca i32  %d = alloca ptr
      store i32 %x, ptr %a  store i32 7, ptr %b  store ptr %p, ptr %d
      br i1 %c, label %more, label %end
    more:
      %u = load i32, ptr %a  %v = load i32, ptr %b  %w = load ptr, ptr %d
      call void @see(i32 %u, i32 %v, ptr %w)  br label %end
    end:
      ret void
    }""")
    assert "@see(i32 %u, i32 7, ptr %p)" in module.text()


def test_what_is_held_back_does_not_displace_what_was_stated():
    text = guarded(f"{LOAD}  br label %end", "dereferenceable_or_null(24)")
    written = optimised(text).function("f").arguments[0].attributes
    assert (written.get("dereferenceable"), written.get("dereferenceable_or_null")) == (16, 24)


@pytest.mark.parametrize(("beside", "stays"), [("", True), ("call void @effect()", False)])
def test_a_dead_store_to_a_slot_stays_if_its_block_would_be_empty(beside, stays):
    module = optimised(f"""
    declare void @effect()
    define void @f(i1 %c) {{
      %way_out = alloca i32
      br i1 %c, label %leave, label %end
    leave:
      store i32 1, ptr %way_out  {beside}  br label %end
    end:
      ret void
    }}""")
    assert ("store" in module.text()) == stays
