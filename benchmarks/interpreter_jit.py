"""Compare the interpreter with LLVM's JIT on generated programs.

    python benchmarks/interpreter_jit.py [--count 2000] [--first-seed 0]

Each program gets a `@wrapper` that makes its first call. Where the interpreter finds that run
free of undefined behaviour and of choices, the JIT must leave the same defined bytes in every
variable, among them the result and the memory that the arguments point to.
"""

from __future__ import annotations

import argparse
import ctypes
import itertools
import sys
from collections import Counter

import llvmlite.binding as llvm  # type: ignore[import-untyped]

from attributor import ir
from attributor.interpreter import run
from attributor.testing.strategies import ALL_FEATURES, Example, generate
from attributor.testing.strategies.world.data import Given, Memory

# These need Python bodies or other modules, or are more than LLVM can compile.
FEATURES = ALL_FEATURES - {
    "allocators", "async_contexts", "bundles", "callbacks", "coroutines", "declarations",
    "exceptions", "hooks", "jumps", "linkages", "nobuiltin",
}  # fmt: skip
_NATIVE = ("malloc", "calloc", "realloc", "free")


class Wrapper:
    """The text of an example with its first input spelled as IR."""

    def __init__(self, example: Example) -> None:
        self._memories: dict[Memory, str] = {}
        self._variables: list[str] = []
        self._setup: list[str] = []
        call = example.inputs[0]
        function = example.module().function(call.function)
        arguments = ", ".join(
            f"{argument.type} {argument.attributes} {self._constant(given, argument.type)}"
            for argument, given in zip(function.arguments, call.arguments, strict=True)
        )
        type = function.return_type
        body = f"call {function.calling_convention} {type} {function.reference}({arguments})"
        if not isinstance(type, ir.VoidType):
            self._variables.append(f"@wrapper.result = global {type} zeroinitializer")
            body = f"%r = {body}\nstore {type} %r, ptr @wrapper.result"
        lines = [*self._variables, "define void @wrapper() {", *self._setup, body, "ret void", "}"]
        self.text = "\n".join([example.text, *lines])

    def _constant(self, given: Given, type: ir.Type) -> str:
        if isinstance(given, tuple):
            pairs = zip(given, itertools.cycle(type.contained))
            members = ", ".join(f"{t} {self._constant(value, t)}" for value, t in pairs)
            ends = {ir.StructType: "{}", ir.ArrayType: "[]"}.get(type.__class__, "<>")
            return ends[0] + members + ends[1]
        if isinstance(type, ir.IntType) and isinstance(given, int):
            return ir.ConstantInt(type, given).reference
        if isinstance(given, Memory):
            return self._memories.get(given) or self._memory(given)
        return "null" if given is None else str(given)

    def _memory(self, memory: Memory) -> str:
        name = self._memories[memory] = f"@wrapper.memory{len(self._memories)}"
        numbers = itertools.islice(itertools.cycle(memory.numbers), memory.size)
        data = b"".join((n % 2**32).to_bytes(4, "little") for n in numbers)[: memory.size]
        contents = ir.ConstantString(data)
        self._variables.append(
            f"{name} = global {contents.type} {contents.reference}, align {memory.align}"
        )
        for offset, pointer in memory.pointers:
            value = self._constant(pointer, ir.PointerType())
            place = f"getelementptr (i8, ptr {name}, i64 {offset})"
            self._setup.append(f"store ptr {value}, ptr {place}, align 1")
        return name


def compare(seed: int) -> str:
    """Says "agree", "differ", or why the program cannot be compared."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    example = generate(seed, FEATURES)
    if not example.inputs:
        return "no input"
    target = llvm.Target.from_default_triple().create_target_machine(opt=0)
    module = ir.parse_module(Wrapper(example).text)
    module.triple, module.data_layout = target.triple, str(target.target_data)
    if any(
        symbol.is_declaration and symbol.name not in _NATIVE and not symbol.name.startswith("llvm.")
        for symbol in module.symbols
    ):
        return "needs an external"
    for variable in module.variables:
        variable.linkage = "external"

    expected = run(module, "wrapper", max_steps=20_000)
    if expected.outcome != "returned":
        return expected.outcome
    if not expected.is_deterministic:
        return "depends on a choice"
    accessed = (access.object for access in expected.calls[0].accesses())
    if any(target and target.origin is None for target in accessed):
        return "uses an unmapped address"

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(module.text()), target)
    engine.finalize_object()
    ctypes.CFUNCTYPE(None)(engine.get_function_address("wrapper"))()
    for name, cells in expected.globals.items():
        native = ctypes.string_at(engine.get_global_value_address(name), len(cells))
        if any(type(ours) is int and ours != it for ours, it in zip(cells, native, strict=True)):
            print(f"seed {seed}: @{name} is {list(cells)}, but natively {list(native)}", flush=True)
            return "differ"
    return "agree"


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare the interpreter with LLVM's JIT.")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    verdicts: Counter[str] = Counter()
    for seed in itertools.count(options.first_seed):
        if verdicts["agree"] + verdicts["differ"] == options.count:
            break
        verdicts[compare(seed)] += 1
    for verdict, count in verdicts.most_common():
        print(f"{count:6} {verdict}")
    return 1 if verdicts["differ"] else 0


if __name__ == "__main__":
    sys.exit(main())
