"""The record of a run, and the questions that oracles ask of it."""

import pytest

from attributor import ir
from attributor.interpreter import Buffer, Computed, Entered
from tests.interpreter.running import run_ir

PROGRAM = """
define i32 @get(ptr %p) { %x = load i32, ptr %p | ret i32 %x | }
define i32 @f(ptr %p, ptr %q) { e:
  %s = alloca i32 | store i32 0, ptr %s
  %r = getelementptr i8, ptr %p, i64 4 | %x = call i32 @get(ptr %r) | store i32 %x, ptr @g
  call void @free(ptr %q) | br label %end
end: | ret i32 %x | }"""


def test_calls_accesses_and_frees():
    buffer = Buffer(b"\0\0\0\0\5\0\0\0")
    run = run_ir(PROGRAM, buffer, buffer)
    f, get, free = run.calls
    assert list(map(str, run.calls)) == [
        "@f(buffer0, buffer0) returned 5",
        "@get(buffer0+4) returned 5",
        "@free(buffer0) returned",
    ]
    assert (get.parent, get.call.name, free.is_external) == (f, "x", True)
    assert (f.dereferenceable, get.dereferenceable) == ([8, 8], [4])
    assert [(a.kind, a.offset, a.size) for a in f.accesses(0)] == [("read", 4, 4)]
    assert (len(f.frees()), len(f.frees(0)), len(f.frees(1)), get.frees()) == (1, 0, 1, [])
    assert str(get.effects()) == "memory(argmem: read)"
    assert str(f.effects()) == "memory(write, argmem: readwrite, inaccessiblemem: readwrite, errnomem: none, target_mem0: none, target_mem1: none)"  # fmt: skip
    assert {str(tag) for tag in get.arguments[0].based_on} == {
        "argument 0 of @f",
        "argument 0 of @get",
    }
    assert (run.buffers, run.globals["g"]) == ([()], (5, 0, 0, 0))


def test_values_blocks_and_their_text():
    run = run_ir(PROGRAM, Buffer(bytes(8)), None)
    values = {e.instruction.name: e for e in run.events_of(Computed)}
    assert (values["r"].dereferenceable, values["x"].value) == (4, 0)
    assert [str(e) for e in run.calls[0].events_of(Entered)][::2] == [
        "enters %e in @f",
        "enters %end in @f",
    ]
    assert [str(event) for event in run.calls[1].events[1:]] == [
        "reads 4 bytes of buffer0+4 at `%x = load i32, ptr %p` in @get",
        "%x is 0 at `%x = load i32, ptr %p` in @get",
    ]


def test_without_a_record_the_result_is_the_same():
    run = run_ir(PROGRAM, Buffer(b"\0\0\0\0\5\0\0\0"), None, record=False)
    assert (run.value, run.globals["g"], run.calls, run.events) == (5, (5, 0, 0, 0), [], [])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%x = load i8, ptr %p", "none"),
        ("%x = icmp eq ptr %p, null", "address_is_null, ret: none"),
        ("%x = icmp eq ptr %p, @g", "address, ret: none"),
        ("%e = getelementptr i8, ptr %p, i64 1 | %x = icmp eq ptr %p, %e", "none"),
        ("%x = load volatile i8, ptr %p", "address, ret: none"),
        ("%x = ptrtoint ptr %p to i64", "address, provenance, ret: none"),
        ("store ptr %p, ptr @h", "address, provenance, ret: none"),
        ("store ptr %p, ptr @h | store ptr null, ptr @h", "none"),
        ("%s = alloca ptr | call void @put(ptr %s, ptr %p)", "none"),
        ("%m = call ptr @malloc(i64 8) | store ptr %p, ptr %m", "none"),
        ("%m = call ptr @malloc(i64 8) | store ptr %p, ptr %m | store ptr %m, ptr @h", "address, provenance, ret: none"),
        ("call void @keep(ptr %p)", "address, provenance, ret: none"),
        ("ret ptr %p | x:", "ret: address, provenance"),
    ],
)  # fmt: skip
def test_what_a_call_captured(body, expected):
    run = run_ir(
        f"""declare void @keep(ptr) | define void @put(ptr %to, ptr %v) {{ store ptr %v, ptr %to | ret void | }}
        define ptr @f(ptr %p) {{ {body} | ret ptr null | }}""",
        Buffer(bytes(4)),
        externals={"keep": lambda machine, pointer: machine.capture(pointer)},
    )
    assert str(run.calls[0].captured(0)) == f"captures({expected})"


def test_reading_back_its_own_write_is_not_an_effect():
    text = "define i8 @f(ptr %p) { store i8 1, ptr %p | %x = load i8, ptr %p | ret i8 %x | }"
    assert run_ir(text, Buffer(1)).calls[0].effects() == ir.MemoryEffects.of({"argmem": ir.WRITE})


def test_recursion_synchronisation_and_convergence():
    run = run_ir(
        """declare void @vote() convergent
        define void @down(i1 %c) { br i1 %c, label %y, label %n | y: | call void @down(i1 0) | fence release | ret void
          n: | call void @vote() | ret void | }
        define void @f() { call void @down(i1 1) | ret void | }""",
        externals={"vote": lambda machine: None},
    )
    assert [(c.recursed, c.synchronized, c.converged) for c in run.calls] == [
        (False, True, True),
        (True, True, True),
        (True, False, True),
        (False, False, True),
    ]
