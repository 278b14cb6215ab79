from attributor import ir
from attributor.interpreter import run
from attributor.testing import visits_at


def visits_in(text, *arguments):
    module = ir.parse_module(text)
    result = run(module, "f", arguments, externals={"mark": lambda machine: None})
    instructions = [each for function in module.functions for each in function.instructions()]
    return [(each, visits_at(result, each)) for each in instructions]


def names(calls):
    return " ".join(call.function.name for call in calls)


def test_a_visit_has_the_past_and_the_future():
    found = visits_in("""declare void @mark()
    define void @g() {
      call void @mark()
      ret void
    }
    define void @f() {
      call void @mark()
      call void @g()
      call void @mark()
      ret void
    }""")
    assert [(names(v.calls_before), names(v.calls_after)) for _, (v,) in found] == [
        ("f mark g", "mark mark"),
        ("f mark g mark", "mark"),
        ("f", "mark g mark mark"),
        ("f mark", "g mark mark"),
        ("f mark g mark", "mark"),
        ("f mark g mark mark", ""),
    ]


def test_a_visit_has_the_values_so_far():
    found = visits_in(
        """define void @f(i8 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i8 [%n, %entry], [%next, %loop]
      %next = sub i8 %i, 1
      %more = icmp ne i8 %next, 0
      br i1 %more, label %loop, label %end
    end:
      ret void
    }""",
        2,
    )
    assert [len(visits) for _, visits in found] == [1, 2, 2, 2, 2, 1]
    _, (first, second) = found[2]
    assert [{key.name: n for key, n in each.values.items()} for each in (first, second)] == [
        {"n": 2, "i": 2},
        {"n": 2, "i": 1, "next": 1, "more": 1},
    ]


def test_what_follows_setjmp_is_visited_again():
    found = visits_in("""declare i32 @_setjmp(ptr) returns_twice
    declare void @longjmp(ptr, i32)
    define void @f() {
      %buffer = alloca [256 x i8], align 16
      %again = call i32 @_setjmp(ptr %buffer)
      %is_first = icmp eq i32 %again, 0
      br i1 %is_first, label %jump, label %end
    jump:
      call void @longjmp(ptr %buffer, i32 1)
      unreachable
    end:
      ret void
    }""")
    assert [len(visits) for _, visits in found] == [1, 1, 2, 2, 1, 0, 1]
