import re
import time
from itertools import count

import pytest

from attributor import ir
from attributor.interpreter import Access, Free, Unsupported
from attributor.testing.checks.limits import OutOfTime, deadline
from attributor.testing.reduce.reducer import reduce_example
from attributor.testing.strategies import example_for, generate


def lines(example):
    return len(re.findall(r"(?m)^.", example.text))


def some_run(accept):
    def still_fails(example):
        module = example.module()
        runs = (example.run(module, input) for input in example.inputs)
        return any(run.outcome != "undefined" and accept(run) for run in runs)

    return still_fails


FAILURES = {
    "recursion": lambda run: any(call.recursed and call.ended for call in run.calls),
    "a caught exception": lambda run: (
        run.outcome == "returned" and any(call.ended == "unwound" for call in run.calls)
    ),
    "a hostile write to the stack": lambda run: any(
        access.activation.is_external
        and access.kind == "write"
        and not access.activation.function.is_intrinsic
        and getattr(access.object, "kind", "") == "stack"
        for access in run.events_of(Access)
        if access.activation
    ),
    "a hostile free": lambda run: any(
        free.activation.function.name != "free" for free in run.events_of(Free)
    ),
    "a large result": lambda run: type(run.value) is int and 7 < run.value < 2**31,
}


@pytest.mark.parametrize("accept", FAILURES.values(), ids=FAILURES)
def test_a_failure_of_a_generated_module_gets_small(accept, llvm):
    still_fails = some_run(accept)
    large = (example for example in map(generate, count()) if lines(example) > 40)
    reduced = reduce_example(next(filter(still_fails, large)), still_fails)
    assert still_fails(reduced)
    assert lines(reduced) <= 20
    assert len(reduced.inputs) == 1
    llvm.verify(str(reduced))


FROM_A_COMPILER = """
; ModuleID = 'a.c'
source_filename = "a.c"
target triple = "x86_64-pc-linux-gnu"

%struct.pair = type { i32, i32 }
$twice = comdat any
@unused = dso_local global %struct.pair zeroinitializer, align 4

define linkonce_odr dso_local i32 @twice(i32 noundef %0, ptr %1) #0 comdat !dbg !3 {
  %3 = shl nsw i32 %0, 1, !dbg !5
    #dbg_value(i32 %3, !6, !DIExpression(), !5)
  fence seq_cst
  ret i32 %3, !dbg !5
}

define dso_local i32 @main(i32 %0) #0 {
  %2 = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %2)
  store volatile i32 %0, ptr %2, align 4
  %3 = icmp sgt i32 %0, -9
  br i1 %3, label %4, label %6

4:                                                ; preds = %1
  %5 = call i32 @twice(i32 noundef 21, ptr %2) #1
  br label %6

6:                                                ; preds = %4, %1
  %7 = phi i32 [ %5, %4 ], [ 0, %1 ]
  ret i32 %7
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

attributes #0 = { noinline nounwind optnone "frame-pointer"="all" }
attributes #1 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "twice", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocalVariable(name: "x", scope: !3)
"""

in_a_callee = some_run(lambda run: any(c.call and c.synchronized for c in run.calls_of("twice")))


def test_a_file_loses_all_that_does_not_matter(llvm):
    def still_fails(example):
        if failing := in_a_callee(example):
            llvm.verify(example.text)
        return failing

    reduced = reduce_example(example_for(FROM_A_COMPILER), still_fails)
    assert str(reduced).split("\n") == [
        "define void @twice() {",
        "  fence seq_cst",
        "  ret void",
        "}",
        "",
        "define void @main() {",
        "  call void @twice()",
        "  ret void",
        "}",
        "",
        "; input: @main()",
    ]


def test_a_caller_gives_way_to_inputs_for_its_callee():
    text = FROM_A_COMPILER.replace("linkonce_odr dso_local", "internal").replace(" comdat !", " !")
    synchronizes = some_run(lambda run: any(call.synchronized for call in run.calls_of("twice")))
    reduced = reduce_example(example_for(text), synchronizes)
    assert "@main" not in str(reduced)
    assert synchronizes(reduced)


def test_only_valid_modules_are_offered():
    offered = []

    def still_fails(example):
        offered.append(example)
        return all(word in example.text for word in ("phi", "invoke"))

    reduce_example(next(filter(still_fails, map(generate, count()))), still_fails)
    assert len(offered) > 20
    for example in offered:
        ir.verify(example.module())


def test_a_body_is_dropped_when_its_function_stops_being_interposable():
    text = "define i32 @f() {\n %r = call i32 @g()\n ret i32 %r\n}\n"
    text += "define weak i32 @g() {\n ret i32 42\n}"
    differs = some_run(lambda run: any(c.result in range(2, 42) for c in run.calls_of("g")))
    start = next(filter(differs, (example_for(text, seed) for seed in count())))
    reduced = reduce_example(start, differs)
    assert "weak" in reduced.text
    assert [len(behaviour.turns) for behaviour in reduced.behaviours] == [1]
    assert reduce_example(start, lambda example: "@g(" in example.text).behaviours == ()


def test_nothing_is_tried_after_the_deadline():
    offered = []
    with pytest.raises(OutOfTime), deadline(time.monotonic() + 0.05):
        reduce_example(generate(1), lambda example: offered.append(example) or time.sleep(60))
    assert len(offered) <= 1


def test_what_the_interpreter_cannot_run_does_not_count_as_failing():
    def still_fails(example):
        raise Unsupported("inline assembly")

    example = example_for(FROM_A_COMPILER)
    assert reduce_example(example, still_fails) is example
