"""Random AMDGPU kernels that pass flat pointers into every address space around."""

from __future__ import annotations

from random import Random

from .example import Example
from .world.data import Input, Memory

_WORDS = 64  # of every object; a statement moves a pointer by one at most
_OBJECT = f"[{_WORDS} x i32]"
_HELPERS = 3
_TABLE = f"[{', '.join(f'i32 {n * n}' for n in range(_WORDS))}]"
_PREAMBLE = f"""\
target datalayout = "e-p3:32:32-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

@device = addrspace(1) global {_OBJECT} zeroinitializer
@squares = internal addrspace(1) constant {_OBJECT} {_TABLE}
@shared = internal addrspace(3) global {_OBJECT} zeroinitializer
@uniform = addrspace(4) constant {_OBJECT} {_TABLE}
@stash = internal addrspace(1) global ptr addrspacecast (ptr addrspace(1) @squares to ptr)
@sum = addrspace(1) global i32 0
"""


def generate_kernels(seed: int) -> Example:
    """A random example of two GPU kernels, their helpers, and launches of one after the other.

    Buffers that no `noalias` keeps apart may be the same, and the second launch may write what the
    first one only read.
    """
    random = Random(seed)
    promises = [random.choice(["", "noalias", "noalias readonly", "readonly"]) for _ in range(2)]
    helpers = [_helper(number, random) for number in range(_HELPERS)]
    kernels = [_kernel(number, each, random) for number, each in enumerate(promises)]
    buffers = [Memory(f"b{n}", (n, 7), 4 * _WORDS, address_space=1) for n in range(3)]

    def launch(number: int, after: Input | None = None) -> Input:
        given, *others = random.sample(buffers, len(buffers))
        others += [given] * ("noalias" not in promises[number])
        return Input(
            f"k{number}", (given, *random.choices(others, k=2), random.getrandbits(4)), after
        )

    inputs = launch(0), launch(1), launch(1, after=launch(0))
    return Example("\n".join([_PREAMBLE, *helpers, *kernels]), inputs)


def _flat(space: int, symbol: str) -> str:
    return f"addrspacecast (ptr addrspace({space}) {symbol} to ptr)"


def _helper(number: int, random: Random) -> str:
    body = _Body(random, callees=number, sources=["%source"] * 4, targets=["%target"] * 4)
    body.add_statements()
    linkage = random.choices(["internal ", ""], [6, 1])[0]
    head = f"define {linkage}ptr @f{number}(ptr %source, ptr %target, i32 %flags)"
    return body.text(head, f"ptr {body.source()}")


def _kernel(number: int, promise: str, random: Random) -> str:
    body = _Body(random, callees=_HELPERS, sources=[], targets=["%flat"])
    given = body.define("addrspacecast ptr addrspace(1) %given to ptr")
    body.given = given
    body.sources += [given] * 4
    body.targets += [given] * ("readonly" not in promise and random.random() < 0.5)
    body.targets.append(body.define("addrspacecast ptr addrspace(1) %out to ptr"))
    stack = body.define(f"alloca {_OBJECT}, addrspace(5)")
    body.lines.append(f"store {_OBJECT} zeroinitializer, ptr addrspace(5) {stack}")
    body.targets.append(body.define(f"addrspacecast ptr addrspace(5) {stack} to ptr"))
    body.add_statements()
    parameters = f"ptr addrspace(1) {promise} %given, ptr addrspace(1) %out, ptr %flat, i32 %flags"
    return body.text(f"define amdgpu_kernel void @k{number}({parameters})", "void")


class _Body:
    """`targets` may be written through, and `sources` only read."""

    def __init__(self, random: Random, callees: int, sources: list[str], targets: list[str]):
        self.random, self.callees = random, callees
        self.sources = [*sources, _flat(1, "@squares"), _flat(4, "@uniform")]
        self.targets = [*targets, _flat(1, "@device"), _flat(3, "@shared")]
        self.lines: list[str] = []
        self.block = "entry"
        self.given = ""  # in a kernel, its first buffer
        self.slot = self.define("alloca ptr, addrspace(5)")

    def text(self, head: str, result: str) -> str:
        lines = [line if line.endswith(":") else f"  {line}" for line in self.lines]
        return "\n".join([f"{head} {{", "entry:", *lines, f"  ret {result}", "}\n"])

    def define(self, operation: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {operation}")
        return name

    def source(self) -> str:
        return self.pick(self.targets if self.random.random() < 0.3 else self.sources)

    def pick(self, pointers: list[str]) -> str:
        """Half of the time the newest, so that chains form."""
        return pointers[-1] if self.random.random() < 0.5 else self.random.choice(pointers)

    def bit(self) -> str:
        masked = self.define(f"and i32 %flags, {1 << self.random.randrange(4)}")
        return self.define(f"icmp ne i32 {masked}, 0")

    def add_statements(self) -> None:
        weights = {self.derive: 8, self.read: 6, self.write: 4, self.call: 4, self.exchange: 1}
        count = self.random.randint(4, 10)
        for statement in self.random.choices(list(weights), list(weights.values()), k=count):
            statement()

    def derive(self) -> None:
        pointers = self.random.choice([self.sources, self.targets])
        first = self.pick(pointers)
        second = self.source() if pointers is self.sources else self.random.choice(pointers)
        way = self.random.choice([self.offset, self.offset, self.select, self.merge, self.reload])
        pointers.append(way(first, second))

    def offset(self, pointer: str, _: str) -> str:
        index = self.random.choice(["1", self.define("and i32 %flags, 1")])
        flag = self.random.choice(["inbounds ", "inbounds ", ""])
        return self.define(f"getelementptr {flag}i32, ptr {pointer}, i32 {index}")

    def select(self, first: str, second: str) -> str:
        if self.random.random() < 0.2:
            is_missing = self.define("icmp eq i32 %flags, -1")
            return self.define(f"select i1 {is_missing}, ptr null, ptr {first}")
        return self.define(f"select i1 {self.bit()}, ptr {first}, ptr {second}")

    def merge(self, first: str, second: str) -> str:
        before, side, self.block = self.block, f"side{len(self.lines)}", f"join{len(self.lines)}"
        self.lines.append(f"br i1 {self.bit()}, label %{side}, label %{self.block}")
        self.lines += [f"{side}:", f"br label %{self.block}", f"{self.block}:"]
        return self.define(f"phi ptr [ {first}, %{before} ], [ {second}, %{side} ]")

    def reload(self, pointer: str, _: str) -> str:
        self.lines.append(f"store ptr {pointer}, ptr addrspace(5) {self.slot}")
        return self.define(f"load ptr, ptr addrspace(5) {self.slot}")

    def exchange(self) -> None:
        """Leave the kernel's buffer for a later launch, and take what an earlier one left."""
        kept = self.define("load ptr, ptr addrspace(1) @stash")
        if self.given:
            self.lines.append(f"store ptr {self.given}, ptr addrspace(1) @stash")
        self.sources.append(kept)

    def read(self) -> None:
        manner = self.random.choices(["", "volatile "], [9, 1])[0]
        value = self.define(f"load {manner}i32, ptr {self.source()}")
        self.define(f"atomicrmw add ptr addrspace(1) @sum, i32 {value} monotonic")

    def write(self) -> None:
        pointer, number = self.pick(self.targets), self.random.randrange(100, 1000)
        match self.random.randrange(4):
            case 0:
                self.define(f"atomicrmw add ptr {pointer}, i32 {number} monotonic")
            case 1:
                self.define(f"cmpxchg ptr {pointer}, i32 0, i32 {number} monotonic monotonic")
            case _:
                self.lines.append(f"store i32 {number}, ptr {pointer}")

    def call(self) -> None:
        if self.callees:
            operands = f"ptr {self.source()}, ptr {self.pick(self.targets)}, i32 %flags"
            callee = self.random.randrange(self.callees)
            self.sources.append(self.define(f"call ptr @f{callee}({operands})"))
