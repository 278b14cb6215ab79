"""Random kernels that use LDS through every kind of call, with no undefined behaviour.

Each statement stands alone, so any can be dropped. Control flow is the same in every thread.
"""

from __future__ import annotations

from collections.abc import Container
from random import Random
from typing import NamedTuple

THREADS = 2
DYNAMIC_SIZE = 64
FUEL = 4  # the depth of calls
CALLBACK = "call_back"  # the declaration that calls its first argument with the others
REPLACED = "replaced"  # a weak function, which the linker replaces by one like `CALLBACK`

_BARRIER = "call void @llvm.amdgcn.s.barrier()"
_KNOWN_CALLS = ("select", "table", "argument", "alias")
# These call their first argument with the others.
_FORWARDERS = {
    "argument": "@apply",
    "callback": f"@{CALLBACK}",
    "replaced": f"@{REPLACED}",
    "assembly": 'asm sideeffect "s_swappc_b64 s[30:31], $1", "=v,s,v,v,v"',
}
_LINKAGES = ("internal",) * 6 + ("hidden", "hidden", "linkonce_odr", "weak_odr", "weak")
_PARAMETERS = "i32 %x, i32 %choice, i32 %fuel"
_PROLOGUE = (
    "%sum = alloca i32, align 4, addrspace(5)",
    "%slot = alloca ptr, align 8, addrspace(5)",
    "%thread = call i32 @llvm.amdgcn.workitem.id.x()",
    "%other = xor i32 %thread, 1",
    "%odd = trunc i32 %choice to i1",
    "%bit = and i32 %choice, 1",
)
_HEADER = f"""\
target datalayout = "e-p:64:64-p1:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64-S32-A5-G1"
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.s.barrier()
declare i32 @{CALLBACK}(ptr, i32, i32, i32)
attributes #0 = {{ "amdgpu-no-lds-kernel-id" "target-cpu"="gfx90a" }}
"""


class Kernels(NamedTuple):
    """A module. A kernel takes a buffer with an `i32` for each thread, and an `i32` choice."""

    text: str
    names: list[str]
    statements: int


class _Array(NamedTuple):
    name: str
    element: str
    length: int
    align: int  # what an optimiser may take the variable to have


def generate(seed: int, dropped: Container[int] = ()) -> Kernels:
    """The same seed gives the same module, less the statements whose numbers are `dropped`."""
    return _Generator(Random(seed), dropped).module()


class _Generator:
    def __init__(self, random: Random, dropped: Container[int]) -> None:
        self._random = random
        self._dropped = dropped
        self._statements = 0
        self._globals: list[str] = []
        self._arrays = [self._static(number) for number in range(random.randint(1, 7))]
        self._arrays += [self._dynamic(number) for number in range(random.choice([0, 0, 1, 2]))]
        self._functions = [f"@f{number}" for number in range(random.randint(1, 7))]
        # Were every module to have unknown calls, most frames would hold everything.
        self._kinds = ["direct"] * 2 + random.sample(
            [*_KNOWN_CALLS, "hidden", "hidden", "callback", "replaced", "assembly"],
            random.randint(0, 3),
        )
        if random.random() < 0.25:
            self._kinds = ["direct", "hidden"]

    def _static(self, number: int) -> _Array:
        random = self._random
        bits = random.choice([8, 16, 32, 64])
        name, element, length = f"@v{number}", f"i{bits}", random.randint(THREADS, 9)
        linkage, value = random.choice(
            [("internal", " poison"), ("hidden", " undef"), ("external", "")]
        )
        is_struct = random.random() < 0.4
        type = f"{{ {', '.join([element] * length)} }}" if is_struct else f"[{length} x {element}]"
        align, stated = bits // 8, ""
        if random.random() < 0.4:
            align <<= random.randrange(3)
            stated = f", align {align}"
        elif linkage != "external":
            align = 16 if length * align > 16 else 8 if is_struct else align
        self._globals.append(f"{name} = {linkage} addrspace(3) global {type}{value}{stated}")
        return _Array(name, element, length, align)

    def _dynamic(self, number: int) -> _Array:
        bits = self._random.choice([8, 32, 64])
        self._globals.append(f"@d{number} = external addrspace(3) global [0 x i{bits}]")
        return _Array(f"@d{number}", f"i{bits}", THREADS, bits // 8)

    def module(self) -> Kernels:
        random = self._random
        names = [f"k{number}" for number in range(random.randint(1, 4))]
        bodies = [self._function(index) for index in range(len(self._functions))]
        bodies += map(self._kernel, names)
        if "argument" in self._kinds:
            lines = [f"%result = call i32 %f({_PARAMETERS})", "ret i32 %result"]
            bodies.append(_definition(f"internal i32 @apply(ptr %f, {_PARAMETERS})", lines))
        if "replaced" in self._kinds:
            head = f"weak i32 @{REPLACED}(ptr %f, {_PARAMETERS})"
            bodies.append(_definition(head, ["ret i32 0"]))
        if random.random() < 0.2:
            variable = f"addrspacecast (ptr addrspace(3) {random.choice(self._arrays).name} to ptr)"
            self._globals.append(
                f"@llvm.used = appending addrspace(1) global [2 x ptr] [ptr {variable},"
                f' ptr {random.choice(self._functions)}], section "llvm.metadata"'
            )
        text = "\n".join([_HEADER, *self._globals, "", *bodies])
        return Kernels(text, names, self._statements)

    def _function(self, index: int) -> str:
        linkage = self._random.choice(_LINKAGES)
        lines = [
            *_PROLOGUE,
            "store i32 %x, ptr addrspace(5) %sum",
            "%left = sub i32 %fuel, 1",
            "%spent = icmp eq i32 %fuel, 0",
            "br i1 %spent, label %end, label %start",
            "start:",
            *self._body(index + 1, self._random.randint(0, 2)),
            "br label %end",
            "end:",
            "%result = load i32, ptr addrspace(5) %sum",
            "ret i32 %result",
        ]
        return _definition(f"{linkage} i32 @f{index}({_PARAMETERS})", lines)

    def _kernel(self, name: str) -> str:
        lines = [
            *_PROLOGUE,
            "store i32 %thread, ptr addrspace(5) %sum",
            f"%left = add i32 0, {FUEL}",
            *self._body(0, self._random.randint(1, 3)),
            "%result = load i32, ptr addrspace(5) %sum",
            "%mine = getelementptr i32, ptr addrspace(1) %out, i32 %thread",
            "store i32 %result, ptr addrspace(1) %mine",
            "ret void",
        ]
        return _definition(f"amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %choice)", lines)

    def _body(self, first_callee: int, length: int) -> list[str]:
        return [line for _ in range(length) for line in self._statement(first_callee, True)]

    def _statement(self, first_callee: int, may_use_lds: bool) -> list[str]:
        random, number = self._random, self._statements
        self._statements += 1
        name = f"s{number}"
        callees = self._functions if random.random() < 0.1 else self._functions[first_callee:]
        if may_use_lds and (not callees or random.random() < 0.5):
            inner = self._statement(first_callee, False) if random.random() < 0.5 else []
            lines = self._exchange(name, inner)
        else:
            lines = self._call(name, callees) if callees else []
        if random.random() < 0.15:
            lines = ['call void asm sideeffect "s_nop 0", ""()', *lines]
        if random.random() < 0.15:
            condition = random.choice(["%odd", "%odd", "false"])
            branch = f"br i1 {condition}, label %{name}.then, label %{name}.done"
            lines = [branch, f"{name}.then:", *lines, f"br label %{name}.done", f"{name}.done:"]
        return [] if number in self._dropped else lines

    def _exchange(self, name: str, inner: list[str]) -> list[str]:
        """Write one element, run `inner`, and read what the other thread wrote."""
        array = self._random.choice(self._arrays)
        lines, pointer, base = self._address(name, array)
        element, value, got = array.element, f"%{name}.value", f"%{name}.got"
        return [
            *lines,
            f"%{name}.old = load i32, ptr addrspace(5) %sum",
            _resized(value, "i32", f"%{name}.old", element),
            f"%{name}.to = getelementptr {element}, {pointer} {base}, i32 %thread",
            f"store {element} {value}, {pointer} %{name}.to",
            _BARRIER,
            *inner,
            f"%{name}.from = getelementptr {element}, {pointer} {base}, i32 %other",
            f"{got} = load {element}, {pointer} %{name}.from",
            f"%{name}.first = load i8, ptr addrspace(3) {array.name}, align {array.align}",
            _BARRIER,
            _resized(f"%{name}.new", element, got, "i32"),
            *_accumulate(name),
        ]

    def _address(self, name: str, array: _Array) -> tuple[list[str], str, str]:
        """Some instructions, a pointer type, and the address of the first or last elements."""
        random = self._random
        pointer, base = "ptr addrspace(3)", array.name
        if array.length > THREADS and random.random() < 0.5:
            last = array.length - THREADS
            base = f"getelementptr inbounds ({array.element}, {pointer} {base}, i32 {last})"
        if random.random() < 0.4:
            pointer, base = "ptr", f"addrspacecast ({pointer} {base} to ptr)"
        match random.choice(["plain"] * 4 + ["phi", "struct", "vector"]):
            case "phi":
                lines = [
                    f"br label %{name}.a",
                    f"{name}.a:",
                    f"br i1 %odd, label %{name}.b, label %{name}.b",
                    f"{name}.b:",
                    f"%{name} = phi {pointer} [ {base}, %{name}.a ], [ {base}, %{name}.a ]",
                ]
            case "struct":
                whole = f"{{ i32, {pointer} }} {{ i32 7, {pointer} {base} }}"
                lines = [f"%{name} = extractvalue {whole}, 1"]
            case "vector":
                whole = f"<2 x {pointer}> <{pointer} {base}, {pointer} {base}>"
                lines = [f"%{name} = extractelement {whole}, i32 %bit"]
            case _:
                return [], pointer, base
        return lines, pointer, f"%{name}"

    def _call(self, name: str, callees: list[str]) -> list[str]:
        random = self._random
        first, second = random.choice(callees), random.choice(callees)
        lines, callee, arguments = [], f"%{name}", f"i32 %{name}.old, i32 %choice, i32 %left"
        match random.choice(self._kinds):
            case "direct":
                callee = first
            case "select":
                lines = [f"{callee} = select i1 %odd, ptr {first}, ptr {second}"]
            case "table":
                table = f"[2 x ptr] [ptr {first}, ptr {second}]"
                self._globals.append(f"@{name} = internal addrspace(4) constant {table}")
                lines = [
                    f"%{name}.at = getelementptr ptr, ptr addrspace(4) @{name}, i32 %bit",
                    f"{callee} = load ptr, ptr addrspace(4) %{name}.at",
                ]
            case "alias":
                linkage = random.choice(["internal", "weak_odr"])
                self._globals.append(f"@{name} = {linkage} alias i32 (i32, i32, i32), ptr {first}")
                callee = f"@{name}"
            case "hidden":
                lines = [
                    f"store volatile ptr {first}, ptr addrspace(5) %slot",
                    f"{callee} = load volatile ptr, ptr addrspace(5) %slot",
                ]
            case kind:
                callee, arguments = _FORWARDERS[kind], f"ptr {first}, {arguments}"
        return [
            *lines,
            f"%{name}.old = load i32, ptr addrspace(5) %sum",
            f"%{name}.new = call i32 {callee}({arguments}){random.choice(['', ' #0'])}",
            *_accumulate(name),
        ]


def _resized(result: str, source: str, value: str, target: str) -> str:
    wider = int(target[1:]) - int(source[1:])
    opcode = "zext" if wider > 0 else "trunc" if wider else "bitcast"
    return f"{result} = {opcode} {source} {value} to {target}"


def _accumulate(name: str) -> list[str]:
    return [
        f"%{name}.scaled = mul i32 %{name}.old, 31",
        f"%{name}.mixed = add i32 %{name}.scaled, %{name}.new",
        f"%{name}.sum = add i32 %{name}.mixed, {len(name) + ord(name[-1])}",
        f"store i32 %{name}.sum, ptr addrspace(5) %sum",
    ]


def _definition(head: str, lines: list[str]) -> str:
    body = "".join(f"{line}\n" if line.endswith(":") else f"  {line}\n" for line in lines)
    return f"define {head} #0 {{\n{body}}}\n"
