"""Functions that do one thing each, and callers that reach them in each way."""

from __future__ import annotations

from ..strategies.world.data import Memory
from .operands import CHOICES
from .writer import LEFT, Family, Writer

# What a function does with `%p`, with the feature and the declaration that it needs.
_EFFECTS = {
    "load": ("%v = load i32, ptr %p", "", ""),
    "store": ("store i32 1, ptr %p", "", ""),
    "store of a pointer": ("store ptr %p, ptr @kept", "globals", "@kept = global ptr null"),
    "volatile load": ("%v = load volatile i32, ptr %p", "volatile", ""),
    "volatile store": ("store volatile i32 1, ptr %p", "volatile", ""),
    "atomic load": ("%v = load atomic i32, ptr %p acquire, align 4", "atomics", ""),
    "atomicrmw": ("%v = atomicrmw add ptr %p, i32 1 seq_cst", "atomics", ""),
    "cmpxchg": ("%v = cmpxchg ptr %p, i32 0, i32 1 seq_cst seq_cst", "atomics", ""),
    "fence": ("fence seq_cst", "atomics", ""),
    "memset": (
        "call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 4, i1 false)",
        "memory_intrinsics",
        "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
    ),
    "malloc": ("%v = call ptr @malloc(i64 4)", "heap", "declare ptr @malloc(i64)"),
    "free": ("call void @free(ptr %p)", "heap", "declare void @free(ptr)"),
    "unknown call": ("call void @outside(ptr %p)", "declarations", "declare void @outside(ptr)"),
}
# How a function calls `@does`, in the same form.
_CALLS = (
    ("call void @does(ptr %p)", "", ""),
    ("%q = getelementptr i8, ptr %p, i64 4\n  call void @does(ptr %q)", "", ""),
    ("call void @alias(ptr %p)", "aliases", "@alias = internal alias void (ptr), ptr @does"),
    (
        "%to = select i1 %c, ptr @idle, ptr @does\n  call void %to(ptr %p)",
        "indirect_calls",
        "define internal void @idle(ptr %p) {\n  ret void\n}",
    ),
    (
        "br i1 %c, label %again, label %end\nagain:\n  call void @calls(ptr %p, i1 false)\n"
        "  ret void\nend:\n  call void @does(ptr %p)",
        "recursion",
        "",
    ),
)


def _write(writer: Writer) -> None:
    allowed = writer.features | {""}
    effects = [each for each in _EFFECTS.values() if each[1] in allowed]
    calls = [each for each in _CALLS if each[1] in allowed]
    # Each turn has another effect, and in time each effect meets each kind of call.
    rounds, index = divmod(writer.turn, len(effects))
    (effect, _, needed), (call, _, helper) = effects[index], calls[(index + rounds) % len(calls)]
    if "@free" in effect and "%q" in call:
        call = calls[0][0]
    for text in filter(None, (needed, helper)):
        writer.declare(text)
    writer.declare(f"define internal void @does(ptr %p) {{\n  {effect}\n  ret void\n}}")
    writer.declare(f"define internal void @calls(ptr %p, i1 %c) {{\n  {call}\n  ret void\n}}")
    memory = writer.parameter("ptr", LEFT, [Memory("m")] * CHOICES)
    writer.emit(f"call void @calls(ptr {memory}, i1 {writer.takes(LEFT, 1)})")


EFFECTS = Family("effects", _write, weight=4, words=["atomicrmw", "fence", "malloc", "free"])
