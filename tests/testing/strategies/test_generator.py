"""The generator's modules. ATTRIBUTOR_TEST_SCALE=N tries N times as many; -s shows the figures."""

import os
import re
import subprocess
import sys
from collections import Counter

import pytest
from hypothesis import find, given, settings

from attributor import ir, solve
from attributor.attributes import initializes
from attributor.errors import AttributorError
from attributor.interpreter import Access, Computed
from attributor.testing.strategies import ALL_FEATURES, generate, programs
from attributor.testing.strategies.features import LAYOUTS

COUNT = 210 * int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))

# What a feature looks like in an instruction.
SPELLINGS = {
    "aggregates": r"insertvalue|extractvalue \{ i32, ptr",
    "aliases": r"\.alias",
    "allocators": r"@valloc|@take_line|@memalign",
    "assume": r"llvm\.assume",
    "async_contexts": r"swiftasync|llvm\.swift",
    "atomics": r"atomic|cmpxchg|fence",
    "bundles": r'"deopt"|"note"',
    "byval": r"byval",
    "callbacks": r"@apply|@broker|@notify",
    "coroutines": r"llvm\.coro",
    "exceptions": r"landingpad",
    "floats": r"fcmp",
    "globals": r"@[abc]\b",
    "heap": r"@malloc|@calloc|@free",
    "indirect_calls": r"(call|invoke) [^@]*%\w+\(",
    "jumps": r"setjmp",
    "lifetimes": r"llvm\.lifetime",
    "memory_intrinsics": r"llvm\.mem",
    "mixed_accesses": r"(load|store) (volatile )?i(8|16)\b(?!.*@seen)",
    "musttail": r"musttail",
    "nobuiltin": r"nobuiltin|strictfp",
    "pointer_integers": r"ptrtoint",
    "pointers_in_memory": r"%q\d+ = load (volatile )?ptr",
    "poison_attributes": r"(call|invoke|load) (?!void @llvm).*(nonnull|range)",
    "poison_flags": r" (nsw|exact|disjoint|nneg) ",
    "pools": r"@grab",
    "signatures": r"%q\d+ = getelementptr i8, ptr %s\d+, i64 4\b",
    "switch": r"switch ",
    "undef": r"i\d+ (undef|poison)",
    "vectors": r"<\d+ x |i24|x86_fp80",
    "volatile": r"volatile",
}


def executed(run):
    instructions = {event.instruction for event in run.events} | {call.call for call in run.calls}
    return instructions - {None}


def shown_by(run):
    """The features that a run made use of."""
    instructions = executed(run)
    text = "\n".join(map(str, instructions))
    pointers = [e.value for e in run.events_of(Computed) if hasattr(e.value, "is_in_bounds")]
    passed = [value for call in run.calls for value in call.passed if hasattr(value, "is_null")]
    phis = Counter(
        (e.activation, e.instruction)
        for e in run.events_of(Computed)
        if e.instruction.opcode == "phi"
    )
    entered = {instruction.block for instruction in instructions}
    dead = [b for call in run.calls for b in call.function.blocks if b.name.startswith("dead")]
    assert entered.isdisjoint(dead)
    seen = {
        "dead_code": dead,
        "declarations": any(call.function.name.startswith("ext") for call in run.calls),
        "endless": run.outcome == "out of steps" and "spin" in text,
        "hooks": any(re.match("__cyg|mcount", call.function.name) for call in run.calls),
        "read_back": any(
            argument.has("writeonly")
            and any(a.kind == "read" for a in call.accesses(argument.index))
            for call in run.calls
            for argument in call.function.arguments
            if not call.function.is_declaration
        ),
        "out_parameters": any(
            solve(call.function.module, []).get(initializes, call.function.arguments[0])
            for call in run.calls
            if call.function.name.startswith("helper") and call.function.arguments
            if isinstance(call.function.arguments[0].type, ir.PointerType)
        ),
        "spare_bytes": re.search(r"alloca (\[12 x|\[3 x \[|\{ i32, i32, \[)|i64 192\)", text),
        "speculatable": any(call.function.has("speculatable") for call in run.calls),
        "targets": any(call.function.module.triple for call in run.calls),
        "linkages": any(c.function.linkage not in ("external", "internal") for c in run.calls),
        "loops": any(times > 1 for times in phis.values()),
        "null": any(pointer.is_null for pointer in passed),
        "out_of_bounds": any(p.object and not p.is_in_bounds for p in pointers),
        "recursion": any(call.recursed for call in run.calls),
    }
    seen |= {feature: re.search(spelling, text) for feature, spelling in SPELLINGS.items()}
    assert set(seen) == ALL_FEATURES
    return {feature for feature, evidence in seen.items() if evidence}


@pytest.fixture(scope="module")
def examples():
    return [generate(seed) for seed in range(COUNT)]


@pytest.fixture(scope="module")
def runs(examples):
    parsed = ((example, example.module()) for example in examples)
    return [[e.run(module, input) for input in e.inputs] for e, module in parsed]


def test_the_modules_are_valid_and_small(examples):
    for example in examples:
        ir.verify(ir.parse_module(str(example)))
    lines = sorted(len(re.findall(r"(?m)^.", example.text)) for example in examples)
    print("lines, by decile:", lines[COUNT // 10 :: COUNT // 10])
    assert sum(15 <= count <= 100 for count in lines) >= 0.7 * COUNT


def test_llvm_accepts_the_modules(examples, llvm):
    # One module of many, since starting opt costs more than all the rest.
    own = r"@(?!llvm\.)([\w.]+)"
    texts = [re.sub(own, rf"@\1.{n}", example.text) for n, example in enumerate(examples)]
    lines, declared = [], set()
    for line in "\n".join(texts).split("\n"):
        if line not in declared and not line.startswith("target "):
            lines.append(line)
        if re.match(r"declare .*@llvm\.", line):
            declared.add(line)
    printed = llvm.verify("\n".join(lines))
    assert printed.count("\ndefine ") == sum(text.count("define ") for text in texts)


@pytest.mark.parametrize("triple", LAYOUTS)
def test_a_target_has_the_layout_that_llvm_gives_it(triple, llvm):
    assert f'target datalayout = "{LAYOUTS[triple]}"' in llvm.verify(f'target triple = "{triple}"')


def test_most_runs_are_defined(runs):
    outcomes = Counter(run.outcome for each in runs for run in each)
    print("outcomes:", dict(outcomes))
    assert all(runs)
    assert outcomes["undefined"] <= 0.15 * outcomes.total()
    assert outcomes["returned"] >= 0.55 * outcomes.total()
    assert set(outcomes) == {"returned", "undefined", "unwound", "exited", "out of steps"}


def test_every_feature_is_used_by_defined_runs(runs):
    modules = Counter()
    for each in runs:
        modules.update(set().union(*(shown_by(run) for run in each if run.outcome != "undefined")))
    print("modules that use each feature:", dict(sorted(modules.items())))
    assert {feature for feature in ALL_FEATURES if modules[feature] < COUNT // 100} == set()


def test_runs_reach_the_corners_that_analyses_miss(runs):
    seen = Counter()
    aliased = (generate(seed, {"aliases", "linkages"}) for seed in range(40))  # else it is luck
    runs = [*runs, *([e.run(e.module(), input) for input in e.inputs] for e in aliased)]
    for run in (run for each in runs for run in each if run.outcome != "undefined"):
        for call in run.calls:
            pointers = [value for value in call.passed if getattr(value, "object", None)]
            inner = call.parent and call.parent in run.calls
            seen["the same pointer twice"] += len(set(pointers)) < len(pointers)
            seen["a call from outside"] += bool(inner and call.parent.is_external)
            seen["a replaced body"] += call.is_external and not call.function.is_declaration
            seen["a body that only an alias names"] += call.is_shadowed
            seen["a jump out of a callee"] += call.ended == "jumped" and not call.is_external
            seen["a free in a callee"] += bool(inner and not call.is_external and call.frees())
            seen["an attribute made poison"] += tuple(call.passed) != tuple(call.arguments) and (
                "poison" in map(str, call.arguments)
            )
            seen["a kept pointer was used"] += call.is_external and any(
                access.object
                and access.object.kind == "stack"
                and not access.pointer.is_based_on(call)
                for access in call.events_of(Access)
                if access.activation is call
            )
    print("calls with each corner:", dict(seen))
    assert [corner for corner, times in seen.items() if not times] == []


@pytest.mark.parametrize("feature", sorted(SPELLINGS))
def test_a_feature_can_be_switched_off(feature):
    texts = (generate(seed, ALL_FEATURES - {feature}).text for seed in range(25))
    instructions = (line for text in texts for line in text.split("\n") if line.startswith("  "))
    assert [line for line in instructions if re.search(SPELLINGS[feature], line)] == []


def test_any_one_feature_is_enough():
    for features in [(), *([feature] for feature in sorted(ALL_FEATURES))]:
        for seed in range(5):
            example = generate(seed, features)
            ir.verify(example.module())
            assert example.inputs


def test_an_unknown_feature_is_refused():
    with pytest.raises(AttributorError, match="no feature is named 'loop'; there are: aggregates"):
        programs({"loop"})


def test_a_seed_gives_the_same_example_in_every_process():
    code = "from attributor.testing.strategies import generate as g; print(*map(g, range(60)))"
    printed = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
    )
    assert printed.stdout == " ".join(map(str, map(generate, range(60)))) + "\n"


@settings(max_examples=60)
@given(programs())
def test_drawn_programs_are_valid(example):
    ir.verify(example.module())
    assert example.inputs


def test_a_program_shrinks():
    found = []

    def has_a_fence(example):
        found.extend([example] * ("fence" in example.text))
        return "fence" in example.text

    smallest = find(programs(), has_a_fence, settings=settings(max_examples=500))
    assert len(smallest.text) < 0.8 * len(found[0].text)
