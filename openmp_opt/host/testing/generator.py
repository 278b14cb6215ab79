"""Host programs as clang lowers them, which run in the interpreter and against libomp.

A program adds what the runtime answers to a checksum, in any order, and prints that.
"""

from __future__ import annotations

from collections.abc import Container
from itertools import count
from random import Random

STATEMENTS = 120
_HELPERS, _DEEPEST = 3, 3
_SETTERS = {
    "omp_set_num_threads": "omp_get_max_threads",
    "omp_set_dynamic": "omp_get_dynamic",
    "omp_set_max_active_levels": "omp_get_max_active_levels",
}
_QUERIES = ("omp_get_level", "omp_get_thread_num", "omp_get_num_threads", "omp_in_parallel")
_THREAD = "ptr @where, i32 %thread"
_ENDS = ("", "end_")
_PRELUDE = """\
@text = private constant [23 x i8] c";unknown;unknown;0;0;;\\00"
@where = private constant { i32, i32, i32, i32, ptr } { i32 0, i32 2, i32 0, i32 22, ptr @text }
@format = private constant [4 x i8] c"%d\\0A\\00"
@sum = internal global i32 0
declare i32 @printf(ptr, ...)
declare i32 @__gcc_personality_v0(...)
declare i32 @omp_get_team_size(i32)
declare i32 @__kmpc_global_thread_num(ptr)
declare void @__kmpc_push_num_threads(ptr, i32, i32)
declare !callback !1 void @__kmpc_fork_call(ptr, i32, ptr, ...)
declare void @__kmpc_serialized_parallel(ptr, i32)
declare void @__kmpc_end_serialized_parallel(ptr, i32)
declare void @__kmpc_barrier(ptr, i32)

define i32 @main() {
  call void @helper0(i32 0)
  call void @helper0(i32 3)
  %sum = load i32, ptr @sum
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
"""
_METADATA = """\
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"openmp", i32 51}
!1 = !{!2}
!2 = !{i64 2, i64 -1, i64 -1, i1 true}
"""


def generate(seed: int, dropped: Container[int] = ()) -> str:
    """A module with a `main`, without the statements whose numbers are in `dropped`."""
    return _Generator(seed, dropped).module()


class _Generator:
    """In each function `%n` is a small number on which all threads of a team agree."""

    def __init__(self, seed: int, dropped: Container[int]) -> None:
        self.random, self.dropped = Random(seed), dropped
        self.numbers, self.functions = count(), list[str]()
        self.helper = 0
        self.is_quiet = False  # within a region that is meant to have no effect
        # Few names in a program make their calls meet.
        self.setters = self.random.sample(list(_SETTERS), self.random.randint(1, 2))
        self.queries = self.random.sample(_QUERIES, 2)

    def module(self) -> str:
        for self.helper in range(_HELPERS):
            linkage = self.random.choice(["internal", "internal", "dso_local", "weak"])
            self.is_quiet = self.helper > 0 and self.random.random() < 0.3
            length = 2 if self.helper else 9
            self.define(f"{linkage} void @helper{self.helper}(i32 %n)", self.block(0, length))
        declarations = [f"declare void @{each}(i32)" for each in _SETTERS]
        declarations += [f"declare i32 @{each}()" for each in (*_SETTERS.values(), *_QUERIES)]
        return "\n".join([*declarations, _PRELUDE, *self.functions, _METADATA])

    def define(self, signature: str, lines: list[str]) -> None:
        start = ["%slot = alloca i32", "%id = alloca i32", "%bound = alloca i32"]
        start += ["%thread = call i32 @__kmpc_global_thread_num(ptr @where)"]
        end = [
            "ret void",
            "pad:",
            "%caught = landingpad { ptr, i32 } cleanup",
            "resume { ptr, i32 } %caught",
        ]
        text = "\n".join("  " * (each[-1] != ":") + each for each in [*start, *lines, *end])
        self.functions.append(
            f"define {signature} personality ptr @__gcc_personality_v0 {{\n{text}\n}}\n"
        )

    def block(self, depth: int, length: int = 2) -> list[str]:
        simple = [self.set, self.set, self.get, self.get, self.get, self.ask, self.ask, self.other]
        compound = [self.branch, self.loop, self.region, self.region] * (depth < _DEEPEST)
        lines = []
        for _ in range(self.random.randint(length - 1, length + 1)):
            if (number := next(self.numbers)) < STATEMENTS:
                statement = self.random.choice(simple + compound)(f"s{number}", depth + 1)
                lines += [] if number in self.dropped else statement
        return lines

    def call(self, name: str, text: str, result: str = "") -> list[str]:
        if self.random.random() < 0.8:
            return [f"{result}call {text}"]
        return [f"{result}invoke {text} to label %{name}.on unwind label %pad", f"{name}.on:"]

    def observe(self, name: str, question: str) -> list[str]:
        lines = self.call(name, f"i32 @{question}", f"%{name} = ")
        weight = self.random.getrandbits(24) | 1
        if self.is_quiet and self.random.random() < 0.9:
            return [*lines, f"store i32 %{name}, ptr %slot"]
        lines += [f"%{name}.1 = add i32 %{name}, 1", f"%{name}.2 = mul i32 %{name}.1, {weight}"]
        return [*lines, f"%{name}.3 = atomicrmw add ptr @sum, i32 %{name}.2 monotonic"]

    def set(self, name: str, depth: int) -> list[str]:
        value = self.random.choice(["%n", "%n", -1, 0, 1, 2, 3])
        return self.call(name, f"void @{self.random.choice(self.setters)}(i32 {value})")

    def get(self, name: str, depth: int) -> list[str]:
        return self.observe(name, f"{_SETTERS[self.random.choice(self.setters)]}()")

    def ask(self, name: str, depth: int) -> list[str]:
        size = f"omp_get_team_size(i32 {self.random.choice([0, 1, '%n'])})"
        return self.observe(name, self.random.choice([size, *(f"{e}()" for e in self.queries)]))

    def other(self, name: str, depth: int) -> list[str]:
        if self.helper + 1 == _HELPERS or self.random.random() < 0.2:
            return [f"call void @__kmpc_barrier({_THREAD})"]
        callee = self.random.randrange(self.helper + 1, _HELPERS)
        return self.call(name, f"void @helper{callee}(i32 {self.random.choice(['%n', 2])})")

    def choice(self, name: str, first: list[str], second: list[str]) -> list[str]:
        test = self.random.choice(["icmp eq i32 %n, 0", "icmp sgt i32 %n, 2", "icmp eq i32 0, 0"])
        lines = [f"%{name} = {test}", f"br i1 %{name}, label %{name}.a, label %{name}.b"]
        for label, arm in ("a", first), ("b", second):
            lines += [f"{name}.{label}:", *arm, f"br label %{name}.end"]
        return [*lines, f"{name}.end:"]

    def branch(self, name: str, depth: int) -> list[str]:
        return self.choice(name, self.block(depth), self.block(depth, 1))

    def loop(self, name: str, depth: int) -> list[str]:
        lines = [f"br label %{name}.in", f"{name}.in:", f"br label %{name}.loop", f"{name}.loop:"]
        lines += [f"%{name} = phi i32 [ 0, %{name}.in ], [ %{name}.1, %{name}.latch ]"]
        lines += [*self.block(depth), f"br label %{name}.latch", f"{name}.latch:"]
        lines += [f"%{name}.1 = add i32 %{name}, 1", f"%{name}.2 = icmp slt i32 %{name}.1, 2"]
        return [*lines, f"br i1 %{name}.2, label %{name}.loop, label %{name}.end", f"{name}.end:"]

    def region(self, name: str, depth: int) -> list[str]:
        was_quiet = self.is_quiet
        self.is_quiet |= self.random.random() < 0.4
        body = ["%n = load i32, ptr %shared", *self.block(depth)]
        self.is_quiet = was_quiet
        self.define(f"internal void @{name}(ptr %global, ptr %local, ptr %shared)", body)
        lines = ["store i32 %n, ptr %slot"]
        if self.random.random() < 0.5:
            size = self.random.randint(1, 3)
            lines += [f"call void @__kmpc_push_num_threads({_THREAD}, i32 {size})"]
        operands = f"ptr @where, i32 1, ptr @{name}, ptr %slot"
        fork = [f"call void (ptr, i32, ptr, ...) @__kmpc_fork_call({operands})"]
        if self.random.random() < 0.5:
            return lines + fork
        called = [f"call void @{name}(ptr %id, ptr %bound, ptr %slot)"]
        inline = called if self.random.random() < 0.5 else self.block(depth)
        opening, closing = (f"call void @__kmpc_{e}serialized_parallel({_THREAD})" for e in _ENDS)
        return lines + self.choice(name, fork, [opening, *inline, closing])
