"""Seed faults one at a time, and measure how soon `attributor check` catches each.

A fault is a change to one module's source, made as a child process imports it. The tree is never
edited. A failure counts only if the same module passes that check without the fault.

    python benchmarks/seeded_faults.py [--seed N] [--again] [--write] [WORD ...]
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import takewhile
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/explanation/testing.md"
BEGIN, END = "<!-- seeded faults -->", "<!-- end of seeded faults -->"
MAX_SECONDS = 40  # what `attributor check` gives to generated modules, after its small cases
MAX_LINES = 25


class Fault(NamedTuple):
    part: str
    name: str
    module: str
    old: str
    new: str

    @property
    def path(self) -> Path:
        return ROOT / "attributor" / f"{self.module.replace('.', '/')}.py"

    def source(self) -> str:
        """The module with the fault. Line breaks in `old` need not match."""
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        text, count = re.subn(pattern, lambda _: self.new, self.path.read_text(encoding="utf-8"))
        if count != 1:
            raise LookupError(f"'{self.name}': {self.path} has {count} of `{self.old}`, not one")
        return text


# fmt: off
FAULTS = [
    Fault("engine", "A read records no dependence", "engine.query",
          "node.readers[reader] = reader.runs", "pass"),
    Fault("engine", "A required read records no dependence", "engine.query",
          "reader.required.add(node)", "(node.readers or {}).pop(reader, None)"),
    Fault("engine", "An optional read is taken as required", "engine.solver",
          "is_lost and reader.required and node in reader.required", "is_lost"),
    Fault("engine", "A node settles on unsettled reads", "engine.solver",
          "node.lowlink == NO_LINK and not node.provisional", "not node.provisional"),
    Fault("engine", "A spent budget keeps assumed values", "engine.solver",
          "self._fall(node, node.attribute.worst)", "pass"),
    Fault("engine", "Only one phase is run", "engine.solver",
          "not self._start_next_phase(start)", "self.crossed.clear() is None"),
    Fault("engine", "Components are not merged", "engine.solver",
          "elif node.lowlink < self.components[-1]:", "elif False:"),
    Fault("engine", "Virtual uses are ignored", "engine.query",
          "if use.may_appear(self):", "if False:"),
    Fault("lattice", "The meet of sets is their intersection", "engine.lattices",
          "Ordered([*a, *b])", "Ordered(a & b)"),
    Fault("lattice", "A set past its cap is cut short", "engine.lattices",
          "len(union) > self._cap: return None",
          "len(union) > self._cap: return Ordered([*union][: self._cap])"),
    Fault("lattice", "The join of bit sets is exclusive", "engine.lattices",
          "return a | b", "return a ^ b"),
    Fault("lattice", "The meet of maps loses the keys of one side", "engine.lattices",
          "for key in {**a, **b}", "for key in b"),
    Fault("lattice", "The hull of ranges keeps one upper end", "attributes.value.range_arithmetic",
          "return min(a[0], b[0]), max(a[1], b[1])", "return min(a[0], b[0]), a[1]"),
    Fault("rule", "`willreturn` is optimistic", "attributes.control.willreturn",
          '"willreturn", inductive=True', '"willreturn"'),
    Fault("rule", "`willreturn` takes every loop to end", "attributes.control.willreturn",
          'q.give_up("it has a loop that may not end", at=source.terminator)', "pass"),
    Fault("rule", "`norecurse` is optimistic", "portable.call_graph",
          '"norecurse", inductive=True', '"norecurse"'),
    Fault("rule", "A weak body is trusted", "attributes.framework.program",
          "if symbol.is_local or self.closed_world:", "if True:"),
    Fault("rule", "The use list ignores virtual uses", "portable.uses",
          "q.exclude_virtual_uses(symbol)", "pass"),
    Fault("rule", "`nofree` is not monotone", "portable.effects",
          '"""The function frees no memory that existed before the call."""',
          "q.get(nounwind, function) and q.give_up('')"),
    Fault("rule", "`noreturn` remembers its last run", "attributes.control.liveness",
          'q.give_up("it can return", at=instruction)',
          'vars(q.program).setdefault("seen", []).append(function)\n'
          + " " * 8 + "return q.program.seen.count(function) > 1"),
    Fault("rule", "`nounwind` overlooks `resume`", "attributes.effects.operations",
          'unwinds="it unwinds to its caller"', "unwinds=None"),
    Fault("rule", "`nosync` overlooks volatile accesses", "attributes.framework.semantics",
          "return instruction.volatile", "return False"),
    Fault("rule", "An unknown callee is taken for none", "attributes.control.call_targets",
          "if targets is None: return None", "if targets is None:\n        return []"),
    Fault("rule", "A function whose address is taken has known callers",
          "attributes.control.callers", 'q.give_up("its address is taken")', "pass"),
    Fault("rule", "`memory` takes an atomic update for a write", "attributes.framework.semantics",
          "return ir.WRITE if isinstance(instruction, ir.Store) else ir.READ | ir.WRITE",
          "return ir.WRITE"),
    Fault("rule", "Storing a pointer does not capture it", "attributes.pointers.pointer_info",
          'self.escape(user, "it is stored")', "pass"),
    Fault("rule", "Pointer info forgets the offset at a call", "attributes.pointers.pointer_uses",
          "if offsets == AT_START: return spans", "if True:\n            return spans"),
    Fault("rule", "`align` ignores a constant offset", "attributes.pointers.align",
          "moved.offset, *(", "*("),
    Fault("rule", "`dereferenceable` ignores a constant offset",
          "attributes.pointers.dereferenceable",
          "q.get(dereferenceable, moved.base) - moved.constant",
          "q.get(dereferenceable, moved.base)"),
    Fault("rule", "`noalias` overlooks a second operand", "attributes.pointers.noalias",
          'q.give_up("another operand points into the same object", at=call)', "pass"),
    Fault("rule", "A branch takes the other way", "attributes.control.taken",
          "terminator.successors[value.is_zero]", "terminator.successors[not value.is_zero]"),
    Fault("rule", "A load looks past a call for its store", "attributes.contents.last_store",
          "calls.append(earlier)", "pass"),
    Fault("rewrite", "A volatile store is removed as dead", "attributes.effects.side_effects",
          "is_volatile(instruction) or", ""),
    Fault("rewrite", "A call that may not return is removed", "attributes.effects.side_effects",
          "and willreturn.passes_control_on(q, call)", ""),
    Fault("rewrite", "Zeroed heap memory moves to the stack as it is", "rewrites.heap_to_stack",
          "if move.is_zeroed:", "if False:"),
    Fault("layout", "A variable has only its store size", "attributes.pointers.addresses",
          "layout.alloc_size(value.value_type)", "layout.store_size(value.value_type)"),
    Fault("layout", "Lanes are as far apart as array elements", "ir.target.layout",
          "self._lane_size(current) if is_lane else", ""),
    Fault("layout", "An unknown target has the default layout", "attributes.framework.program",
          "module.certain_layout", "module.data_layout"),
    Fault("name", "An alias stands for a weak aliasee", "attributes.framework.program",
          "closure([alias], _parts_of_address)", "[alias]"),
    Fault("name", "`nobuiltin` counts only on a direct call", "attributes.framework.stated",
          'call.has("nobuiltin") or (call.has(',
          'call.has("nobuiltin") and call.callee is function or (call.has('),
    Fault("name", "`strictfp` counts only on a direct call", "attributes.framework.stated",
          'call.has("strictfp") and', 'call.has("strictfp") and call.callee is function and'),
    Fault("body", "The declaration of `llvm.coro.promise` is trusted",
          "attributes.framework.stated", 'function.name.startswith("llvm.coro.")', "False"),
    Fault("body", "A `swiftasync` argument has no copy in the frame",
          "attributes.pointers.pointer_info", 'root.has("swiftasync")', "False"),
    Fault("body", "An instrumented body is trusted", "attributes.framework.trust",
          "*HOOKS,", "*(),"),
    Fault("provenance", "A `noalias` result has a known address", "attributes.value.constants",
          "values and returned.is_new_object(q, position)", "False"),
    Fault("promise", "An argument that is freed is `dereferenceable`",
          "attributes.pointers.dereferenceable", "q.require(outlives_the_call, position)", "pass"),
    Fault("promise", "A result that is freed is `dereferenceable`",
          "attributes.pointers.dereferenceable",
          "isinstance(position, Result) and not _is_static(q, position)", "False"),
    Fault("promise", "A `speculatable` function has known callers", "attributes.control.callers",
          'function.has("speculatable")', "False"),
    Fault("promise", "`noalias` overlooks `longjmp`", "attributes.pointers.noalias",
          "returns_twice(q, call.function)", "False"),
    Fault("promise", "A `norecurse` callee never calls back", "portable.call_graph",
          "callee == function or may_call(q, callee, function)",
          'callee == function or not callee.has("norecurse") and may_call(q, callee, function)'),
    Fault("stack", "Heap memory moves to the stack in a recursion", "rewrites.heap_to_stack",
          "if _may_deepen_a_recursion(q, call, own):", "if False:"),
    Fault("stack", "The alignment on an allocator's declaration is lost",
          "attributes.pointers.allocations",
          'max(declared, found.result_attributes.get("align", 1))', "min(declared, 16)"),
    Fault("stack", "Every allocator aligns as `malloc` does", "attributes.pointers.allocations",
          "max(promises, default=None)", "max(promises, default=16)"),
    Fault("contents", "A volatile copy is a plain one", "attributes.contents.cells",
          "if is_volatile(writer):", "if isinstance(writer, ir.Store) and writer.volatile:"),
    Fault("contents", "A `writeonly` callee never reads", "attributes.contents.cells",
          "argument_effects.denies_reading(q, CallArgument(edge.call, argument.index), argument)",
          "False"),
    Fault("contents", "A constant with a poison lane stands for undef", "attributes.value.simplify",
          "any(map(_may_be_poison, chain(*map(parts_of, defined))))", "False"),
    Fault("aliasing", "A contribution does not queue its receiver", "engine.contributions",
          "solver.worklist.push(node)", "pass"),
    Fault("aliasing", "A variable index moves no pointer", "attributes.aliasing.terms",
          "return offsets([address.offset], stride)", "return offsets([address.offset])"),
    Fault("aliasing", "A walk keeps its first offsets only", "attributes.aliasing.offsets",
          "stride = gcd(stride, *[each - distinct[0] for each in distinct])",
          "if not stride:\n        return Offsets(tuple(distinct[:_MAX_STARTS]))\n"
          "    stride = gcd(stride, *[each - distinct[0] for each in distinct])"),
    Fault("aliasing", "A call through a pointer passes nothing", "attributes.aliasing.calls",
          "if call.callee is not function:", "if False:"),
    Fault("aliasing", "What unknown code is passed stays private", "attributes.aliasing.calls",
          "release_values(q, call.arguments, Privacy.ESCAPED, reason)", "pass"),
    Fault("aliasing", "A `byval` copy starts empty", "attributes.aliasing.calls",
          'if argument.has("byval"):', "if False:"),
    Fault("aliasing", "Variadic arguments are lost", "attributes.aliasing.calls",
          "_pass_variadic(q, call, function)", "pass"),
    Fault("aliasing", "A wrapper may keep a copy of its block", "attributes.aliasing.callees",
          "isinstance(user, ir.Store) and index == 1", "isinstance(user, ir.Store)"),
    Fault("aliasing", "`realloc` copies nothing", "attributes.aliasing.library.c",
          'array}": [Copies(NEW, 0),', 'array}": ['),
    Fault("aliasing", "`insertvalue` forgets the other members", "attributes.aliasing.points_to",
          "[] if is_replaced else", "[] if True else"),
    Fault("aliasing", "`ptrtoint` lets nothing escape", "attributes.aliasing.statements",
          'step.opcode == "ptrtoint" or ', ""),
    Fault("aliasing", "A number is never read as a pointer", "attributes.aliasing.cells",
          "if span in q.get(written_as_numbers, found):", "if False:"),
    Fault("aliasing", "A copy does not move its pointers", "attributes.aliasing.copies",
          ".moved(sink.offset, sink.stride) for a, b", " for a, b"),
    Fault("aliasing", "A wrapper's block has only one name", "attributes.aliasing.overlap",
          "closure([found], wrapped)", "[found]"),
    Fault("aliasing", "A site in a loop makes one object", "attributes.aliasing.refining.instances",
          "not may_share_new(q, found) and _runs_once(q, found)", "True"),
    Fault("aliasing", "A callee's callees write nothing", "attributes.aliasing.refining.changes",
          "found = _OBJECTS.meet(found, q.require(written_during, callee))", "pass"),
    Fault("aliasing", "A recursion passes nothing on", "attributes.aliasing.refining.contexts",
          "context[:-1]), *again]", "context[:-1])]"),
    Fault("aliasing", "Unknown code overwrites nothing", "attributes.aliasing.refining.changes",
          "if may_stand_for(q, found, UNKNOWN): return True", "pass"),
]
# fmt: on


class _Seeder:
    """An import hook that compiles the faulty source, and keeps it out of the bytecode cache."""

    def __init__(self, fault: Fault) -> None:
        self._fault = fault

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != f"attributor.{self._fault.module}":
            return None
        code = compile(self._fault.source(), str(self._fault.path), "exec", dont_inherit=True)

        class Loader(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                return code

        spec = PathFinder.find_spec(name, path)
        assert spec is not None
        spec.loader = Loader(name, str(self._fault.path))
        return spec


def _search(
    fault: Fault | None, call_graph: str, seed: int, count: int, skipped: list[int], title: str
) -> dict[str, Any]:
    """In a child: the default checks of `attributor check`, or two of `points_to`, to a failure."""
    if fault:
        sys.meta_path.insert(0, _Seeder(fault))
    from attributor.attributes import points_to
    from attributor.testing.checks.passes import pass_checks, transform_of
    from attributor.testing.checks.search import Search
    from attributor.testing.checks.soundness import ORACLES, attribute_checks, default_oracles
    from attributor.testing.checks.sources import generated
    from attributor.testing.strategies import ALL_FEATURES

    # Processor time, so that the figures do not depend on what else the machine does.
    times = []
    wanted = (each for each in range(seed, seed + count) if each not in skipped)
    seeds = takewhile(lambda _: time.process_time() < MAX_SECONDS, wanted)
    if title:
        name, kind = title.replace("may_alias", "points_to").split(": ")
        named = {each: oracle for each, oracle in ORACLES.items() if each.name == kind}
        checks = attribute_checks(named or default_oracles(call_graph))
        checks = {name: (checks | pass_checks(transform_of("attributor")))[name]}
    elif call_graph == "points-to":
        checks = attribute_checks({points_to: ORACLES[points_to]}, call_graph=call_graph)
        checks = {name: checks[name] for name in ("soundness", "schedule")}
    else:
        checks = attribute_checks(default_oracles(call_graph))
        checks |= pass_checks(transform_of("attributor"))
    findings = Search(checks, generated(ALL_FEATURES, linked=call_graph == "points-to")).run(
        seeds, stop_at_first=True, on_progress=lambda _: times.append(time.process_time())
    )
    result: dict[str, Any] = {"modules": findings.tally["modules"], "titles": [*findings.sightings]}
    for failure in findings.failures:
        lines = sum(bool(line.strip()) for line in failure.module.splitlines())
        result |= {"lines": lines, "caught": times[-2], "reduced": times[-1] - times[-2]}
        result |= {"report": str(failure), "seed": findings.sightings[failure.title][0].seed}
    return result


def _in_child(
    fault: Fault | None,
    call_graph: str,
    seed: int,
    count: int,
    skipped: Sequence[int] = (),
    title: str = "",
) -> dict[str, Any]:
    task = json.dumps([fault, call_graph, seed, count, skipped, title])
    command = [sys.executable, __file__, "--child", task]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=True, cwd=ROOT)
    result: dict[str, Any] = json.loads(done.stdout)
    return result


def _earlier_title(fault: Fault) -> str:
    """The failure that the table has for a fault, or "" if it has none."""
    page = PAGE.read_text(encoding="utf-8")
    row = re.search(rf"\| {re.escape(fault.name)} \| ([^|]+: [^|]+) \|", page)
    return row[1] if row else ""


def measure(fault: Fault, seed: int, skipped: list[int], title: str = "") -> dict[str, Any]:
    """`titles` is empty if the fault was missed. Seeds that fail without it join `skipped`.

    With the `title` of a failure, only the check and the attribute that it names are tried.
    """
    call_graph = "points-to" if fault.part == "aliasing" else "values"
    while True:
        result = _in_child(fault, call_graph, seed, 10**9, skipped, title)
        if not result["titles"] or not _in_child(None, call_graph, result["seed"], 1)["titles"]:
            return result
        print(f"seed {result['seed']} fails with no fault seeded; skipping it", file=sys.stderr)
        skipped.append(result["seed"])


def _row(fault: Fault, result: dict[str, Any]) -> str:
    cells = [fault.part, fault.name, "missed", result["modules"], "", "", ""]
    if result["titles"]:
        times = (f"{result[key]:.1f}" for key in ("caught", "reduced"))
        cells[2:] = [result["titles"][0], result["modules"], *times, result["lines"]]
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("words", nargs="*", help="only the faults with such a name or part")
    parser.add_argument("--seed", type=int, help="of the first module; by default a random one")
    parser.add_argument("--again", action="store_true", help="only the checks in the table")
    parser.add_argument(
        "--write", action="store_true", help="put the table into docs/explanation/testing.md"
    )
    parser.add_argument("--show", action="store_true", help="print each reduced failure")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        fault, *limits = json.loads(arguments.child)
        print(json.dumps(_search(fault and Fault(*fault), *limits)))
        return 0
    words = arguments.words or [""]
    chosen = [f for f in FAULTS if any(word in f.name or word == f.part for word in words)]
    if not chosen or (arguments.write and arguments.words):
        parser.error("--write takes all faults" if chosen else "no fault has such a name")
    seed = int.from_bytes(os.urandom(4)) if arguments.seed is None else arguments.seed
    lines = [
        "| In | Fault | Caught by | Modules | Seconds to catch | Seconds to reduce | Lines |",
        "|---|---|---|--:|--:|--:|--:|",
    ]
    print(*lines, sep="\n")
    caught = small = 0
    skipped: list[int] = []
    for fault in chosen:
        result = measure(fault, seed, skipped, _earlier_title(fault) if arguments.again else "")
        lines.append(_row(fault, result))
        print(lines[-1], *[result.get("report", "")] * arguments.show, sep="\n", flush=True)
        caught += bool(result["titles"])
        small += bool(result["titles"]) and result["lines"] <= MAX_LINES
    summary = f"From seed {seed}, {caught} of {len(chosen)} faults were caught."
    print(summary, f"{small} were reduced to at most {MAX_LINES} lines.")
    if arguments.write:
        head, _, rest = PAGE.read_text(encoding="utf-8").partition(BEGIN)
        rows = ("|".join(line.split("|")[:5]) + "|" for line in lines)  # without times and sizes
        table = "\n".join([BEGIN, summary, "", *rows, END])
        PAGE.write_text(head + table + rest.partition(END)[2], encoding="utf-8")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
