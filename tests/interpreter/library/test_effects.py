"""What a library function does is in the record, and is held to the attributes in force."""

import pytest

from attributor import ir
from attributor.interpreter import NULL, POISON, Buffer, Unsupported, run, run_program
from attributor.interpreter.library.defaults import BUILTINS

STRING = "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE"
MODULE = f"""
@stdin = external global ptr
@number = constant [3 x i8] c"%d\\00"
@long = constant [20 x i8] c"too long to be kept\\00"
declare i64 @fread(ptr, i64, i64, ptr)
declare i64 @strtol(ptr, ptr, i32)
declare i32 @sscanf(ptr, ptr, ...)
declare ptr @strtok(ptr, ptr)
declare i64 @time(ptr)
declare ptr @realloc(ptr, i64)
declare void @qsort(ptr, i64, i64, ptr)
declare void @{STRING}C1EPKcRKS3_(ptr, ptr, ptr)
define i32 @compare(ptr %a, ptr %b) {{
  ret i32 1
}}
define void @f(ptr PARAMETER %p) ATTRIBUTES {{
  %in = load ptr, ptr @stdin
  call CALL
  ret void
}}
"""
SORT = "void @qsort(ptr %p, i64 2, i64 4, ptr @compare)"


def run_call(call, parameter="", attributes=""):
    text = MODULE.replace("CALL", call).replace("PARAMETER", parameter)
    module = ir.parse_module(text.replace("ATTRIBUTES", attributes))
    return run(module, "f", [Buffer(b"12%3".ljust(32, b"\0"))], stdin=b"input")


@pytest.mark.parametrize(
    ("call", "accesses"),
    [
        ("i64 @fread(ptr %p, i64 1, i64 9, ptr %in)", {("write", 0, 5)}),
        ("i64 @strtol(ptr @number, ptr %p, i32 10)", {("write", 0, 8)}),
        ("i32 (ptr, ptr, ...) @sscanf(ptr %p, ptr @number, ptr %p)", {("read", 0, 5), ("write", 0, 4)}),
        ("i64 @time(ptr %p)", {("write", 0, 8)}),
        (SORT, {("read", 0, 8), ("write", 0, 8)}),
        (
            f"void @{STRING}C1EPKcRKS3_(ptr %p, ptr @long, ptr null)",
            {("read", 0, 8), ("write", 0, 8), ("write", 8, 8), ("write", 16, 8)},
        ),
    ],
)  # fmt: skip
def test_accesses_are_recorded_and_checked(call, accesses):
    seen = run_call(call).calls[0].accesses(through=0)
    assert {(each.kind, each.pointer.offset, each.size) for each in seen} == accesses
    assert run_call(call, parameter="readonly").fault.rule == "readonly"


def test_a_kept_pointer_is_captured():
    captured = run_call("ptr @strtok(ptr %p, ptr @number)").calls[0].captured(0)
    assert captured.other == ir.Captures.ALL.other


def test_a_free_is_recorded_and_checked():
    call = "ptr @realloc(ptr %p, i64 64)"
    assert len(run_call(call).calls[0].frees(through=0)) == 1
    assert run_call(call, attributes="nofree").fault.rule == "nofree"


def test_a_callback_is_recorded_and_checked():
    calls = run_call(SORT).calls
    assert [call.function.name for call in calls[-1].stack()] == ["compare", "qsort", "f"]
    assert run_call(f"{SORT} nocallback").fault.rule == "nocallback"


@pytest.mark.parametrize("record", [False, True])
def test_a_lifetime_marker_means_the_same_without_a_record(record):
    module = ir.parse_module("""
    declare void @llvm.lifetime.end.p0(ptr)
    define i32 @main() {
      %x = alloca i32
      call void @llvm.lifetime.end.p0(ptr %x)
      store i32 1, ptr %x
      ret i32 0
    }""")
    run = run_program(module, record=record)
    assert (run.fault.detail, run.steps) == ("a write of stack3 outside its lifetime", 5)


@pytest.mark.parametrize("pointer", [POISON, NULL, Buffer(512), Buffer(bytes(512))])
def test_no_body_ends_in_a_traceback(pointer):
    types = {"ptr": "ptr", "int": "i64", "i8": "i8", "float": "double", "any": "void"}
    types["void"] = "void"
    called = 0
    for name, (_, prototype) in BUILTINS.items():
        words = prototype.replace("(", " ").replace(",", " ").strip(".) ").split()
        if name.startswith("llvm.") or "_ZNK" in name or not set(words) <= set(types):
            continue
        result, *operands = (types[word] for word in words)
        module = ir.parse_module(f"declare {result} @{name}({', '.join(operands)})")
        number = POISON if pointer is POISON else 1
        try:
            run(module, name, [pointer if each == "ptr" else number for each in operands])
        except Unsupported:
            continue
        called += 1
    assert called > 500
