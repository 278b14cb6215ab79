"""Random modules whose kernels pass the pointer to their implicit arguments around."""

from __future__ import annotations

from collections.abc import Container
from random import Random

from amdgpu.implicit.testing.device import INPUT_NAMES, READERS

STATEMENTS = 48  # the most that a module has

_PER_FUNCTION = 6
_P = "ptr addrspace(4)"
_PRIVATE = "ptr addrspace(5)"
_ELSEWHERE = f"getelementptr (i8, {_P} @elsewhere, i64 2048)"
_OFFSETS = (-8, -1, 4, 8, 12, 17, 23, 24, 32, 40, 48, 55, 56, 72, 76, 80, 87, 88, 96, 104, 112, 200)
_PREAMBLE = f"""\
target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

@elsewhere = addrspace(4) constant [4096 x i8] zeroinitializer
@tile = internal addrspace(3) global i32 poison
@stash = thread_local addrspace(1) global {_P} null
@table = internal addrspace(4) constant [2 x ptr] [ptr @f0, ptr @f1]
@hook = addrspace(1) global ptr @f2
@renamed = internal alias {_P} ({_P}, i32, i32), ptr @f1

define internal {_P} @unbox(ptr %box) {{
  %held = load {_P}, ptr %box
  ret {_P} %held
}}

define internal i64 @peek({_P} %p) memory(none) {{
  %word = load i64, {_P} %p, align 1
  ret i64 %word
}}
"""


def generate(seed: int, dropped: Container[int] = ()) -> str:
    """The same module for the same seed, less the statements whose numbers are in `dropped`.

    Each kernel takes one `i32` that steers its branches.
    """
    random = Random(seed)
    helpers, kernels = random.randint(3, 4), random.randint(1, 4)
    cpu = random.choice(["gfx803", "gfx900", "gfx90a", "gfx1100"])
    # A mark is a promise about unseen code, so marks that may be false go only where all is seen.
    has_stale_marks = random.random() < 0.3
    parts = [_PREAMBLE, f"declare void @foreign() {_marks(random, 0.9)}\n"]
    for index in range(helpers + kernels):
        body = _Body(range(helpers), is_kernel=index >= helpers, may_leave=not has_stale_marks)
        for number in range(index * _PER_FUNCTION, (index + 1) * _PER_FUNCTION):
            if number not in dropped:
                body.add_statement(Random(seed * STATEMENTS + number))
        attributes = f'"target-cpu"="{cpu}" {_marks(random, 0.3) * has_stale_marks}'
        attributes += ' "amdgpu-hostcalls"' * (random.random() < 0.02)
        choice = Random(random.random())
        if body.is_kernel:
            parts.append(body.as_kernel(f"k{index - helpers}", attributes, choice))
        else:
            parts.append(body.as_helper(f"f{index}", attributes, choice))
    version = random.choice([400, 500, 600])
    parts.append("!llvm.module.flags = !{!0}")
    parts.append(f'!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {version}}}\n')
    return "\n".join(parts)


def _marks(random: Random, share: float) -> str:
    return " ".join(f'"amdgpu-no-{name}"' for name in INPUT_NAMES if random.random() < share)


class _Body:
    def __init__(self, helpers: range, *, is_kernel: bool, may_leave: bool) -> None:
        self.helpers = helpers
        self.is_kernel = is_kernel
        self.may_leave = may_leave
        self.lines: list[str] = []
        self.block = "start"
        self.pointers = [_ELSEWHERE if is_kernel else "%given"]
        self.random = Random(0)

    def as_kernel(self, name: str, attributes: str, random: Random) -> str:
        low = random.randint(1, 3)
        attributes += f' "amdgpu-flat-work-group-size"="{low},{random.randint(low, 3)}"'
        attributes += ' "uniform-work-group-size"="true"' * random.randint(0, 1)
        head = [f"define amdgpu_kernel void @{name}(i32 %flags) {attributes} {{", "start:"]
        return "\n".join([*head, "  %next = add i32 0, 2", *self.lines, "  ret void", "}\n"])

    def as_helper(self, name: str, attributes: str, random: Random) -> str:
        linkage = random.choices(["internal ", "", "weak "], [8, 2, 0.8 * self.may_leave])[0]
        parameters = f"{_P} %given, i32 %flags, i32 %depth"
        result = self.pointers[-1] if random.random() < 0.7 else _ELSEWHERE
        return "\n".join(
            [
                f"define {linkage}{_P} @{name}({parameters}) {attributes} {{",
                "  %next = sub i32 %depth, 1",
                "  %deep = icmp eq i32 %depth, 0",
                "  br i1 %deep, label %stop, label %start",
                "stop:",
                f"  ret {_P} {_ELSEWHERE}",
                "start:",
                *self.lines,
                f"  ret {_P} {result}",
                "}\n",
            ]
        )

    def add_statement(self, random: Random) -> None:
        self.random = random
        weights = {
            self.obtain: 14,
            self.move: 12,
            self.access: 18,
            self.call: 18,
            self.copy: 6,
            self.read_input: 6,
            self.cast: 1.5,
            self.lose: 1,
            self.walk: 0.5,
            self.leave: 0.7 * self.may_leave,
            self.trap: 0.3,
        }
        random.choices(list(weights), list(weights.values()))[0]()

    def value(self, text: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def do(self, text: str) -> None:
        self.lines.append(f"  {text}")

    def pointer(self) -> str:
        return self.random.choice(self.pointers[-2:])

    def condition(self) -> str:
        bit = self.value(f"and i32 %flags, {1 << self.random.randrange(4)}")
        return self.value(f"icmp ne i32 {bit}, 0")

    def moved(self) -> str:
        first, second = self.random.sample(_OFFSETS, 2)
        offset = str(first)
        if (kind := self.random.random()) < 0.15:
            offset = self.value(f"select i1 {self.condition()}, i32 {first}, i32 {second}")
        elif kind < 0.3:
            low_bits = self.value(f"and i32 %flags, {self.random.choice([1, 7, 15])}")
            offset = self.value(f"{self.random.choice(['add', 'sub'])} i32 {first}, {low_bits}")
        return self.value(f"getelementptr i8, {_P} {self.pointer()}, i32 {offset}")

    def obtain(self) -> None:
        self.pointers.append(self.value(f"call {_P} @llvm.amdgcn.implicitarg.ptr()"))

    def move(self) -> None:
        self.pointers.append(self.moved())

    def access(self) -> None:
        pointer = self.moved() if self.random.random() < 0.8 else self.pointer()
        match self.random.randrange(8):
            case 0:
                copy, size = self.value("alloca [64 x i8], addrspace(5)"), self.random.randrange(64)
                arguments = f"{_PRIVATE} {copy}, {_P} {pointer}, i64 {size}, i1 false"
                self.do(f"call void @llvm.memcpy.p5.p4.i64({arguments})")
            case 1:
                self.value(f"call i64 @peek({_P} {pointer})")
            case 2:
                flat = self.value(f"addrspacecast {_P} {pointer} to ptr")
                self.value(f"load i32, ptr {flat}, align 1")
            case _:
                type = self.random.choice(["i8", "i16", "i64", "<4 x i32>"])
                self.value(f"load {type}, {_P} {pointer}, align 1")

    def call(self) -> None:
        callee, other = (f"@f{self.random.choice(self.helpers)}" for _ in range(2))
        match self.random.randrange(12):
            case 0 | 1:
                callee = self.value(f"select i1 {self.condition()}, ptr {callee}, ptr {other}")
            case 2:
                row = self.value(f"zext i1 {self.condition()} to i32")
                entry = self.value(f"getelementptr ptr, {_P} @table, i32 {row}")
                callee = self.value(f"load ptr, {_P} {entry}")
            case 3:
                callee = self.value("load ptr, ptr addrspace(1) @hook")
            case 4:
                callee = "@renamed"
        arguments = f"{_P} {self.pointer()}, i32 %flags, i32 %next"
        self.pointers.append(self.value(f"call {_P} {callee}({arguments})"))

    def copy(self) -> None:
        pointer = self.pointer()
        if (kind := self.random.randrange(3)) == 0:
            arms = f"{_P} {pointer}, {_P} {self.random.choice(self.pointers)}"
            self.pointers.append(self.value(f"select i1 {self.condition()}, {arms}"))
            return
        box = self.value(f"alloca {_P}, addrspace(5)")
        self.do(f"store {_P} {pointer}, {_PRIVATE} {box}")
        if kind == 1:
            self.pointers.append(self.value(f"load {_P}, {_PRIVATE} {box}"))
        else:
            flat = self.value(f"addrspacecast {_PRIVATE} {box} to ptr")
            self.pointers.append(self.value(f"call {_P} @unbox(ptr {flat})"))

    def lose(self) -> None:
        pointer, pair = self.pointer(), f"{{ i8, {_P} }}"
        match self.random.randrange(3):
            case 0:
                number = self.value(f"ptrtoint {_P} {pointer} to i64")
                again = f"inttoptr i64 {number} to {_P}"
            case 1:
                both = self.value(f"insertvalue {pair} poison, {_P} {pointer}, 1")
                again = f"extractvalue {pair} {both}, 1"
            case _:
                self.do(f"store {_P} {pointer}, ptr addrspace(1) @stash")
                again = f"load {_P}, ptr addrspace(1) @stash"
        self.pointers.append(self.value(again))

    def walk(self) -> None:
        loop, after = f"loop{len(self.lines)}", f"after{len(self.lines)}"
        self.do(f"br label %{loop}")
        self.lines.append(f"{loop}:")
        pointer = self.value(f"phi {_P} [{self.pointer()}, %{self.block}], [%{loop}.on, %{loop}]")
        turn = self.value(f"phi i32 [0, %{self.block}], [%{loop}.turns, %{loop}]")
        self.value(f"load i8, {_P} {pointer}")
        self.do(f"%{loop}.on = getelementptr i8, {_P} {pointer}, i32 16")
        self.do(f"%{loop}.turns = add i32 {turn}, 1")
        self.do(f"br i1 {self.value(f'icmp ult i32 {turn}, 6')}, label %{loop}, label %{after}")
        self.lines.append(f"{after}:")
        self.block = after

    def read_input(self) -> None:
        name = self.random.choice(list(READERS))
        type = _P if name.endswith(".ptr") else "i64" if name.endswith("dispatch.id") else "i32"
        self.value(f"call {type} @{name}()")

    def cast(self) -> None:
        if self.random.randrange(2):
            self.value("addrspacecast ptr addrspace(3) @tile to ptr")
        else:
            flat = self.value(f"addrspacecast {_P} {_ELSEWHERE} to ptr")
            self.value(f"call i1 @llvm.amdgcn.is.shared(ptr {flat})")

    def leave(self) -> None:
        self.do("call void @foreign()")

    def trap(self) -> None:
        self.do("call void @llvm.debugtrap()")
