"""Each family of `benchmarks/workload.py` gets the facts that its description states."""

import sys

import networkx as nx
import pytest

from attributor import parse_module, run_passes, solve
from attributor.attributes import (
    Result,
    captures,
    nosync,
    nounwind,
    potential_constants,
    readonly,
    writeonly,
)
from attributor.ir import Call, Captures
from benchmarks.workload import FAMILIES, generate

DEEP = sys.getrecursionlimit() + 100


def solved(family, size):
    module = parse_module(generate(family, size))
    return module, solve(module, [], explain=False)


def only_writes(solution, pointer):
    found = [solution.get(kind, pointer) for kind in (writeonly, readonly, captures)]
    return found == [True, False, Captures.NONE]


def test_chain():
    module, solution = solved("chain", DEEP)
    for function in module.functions:
        assert solution.get(nounwind, function)
        assert solution.text(potential_constants, Result(function)) == "{42}"
        assert only_writes(solution, function.arguments[0])


def test_ring():
    module, solution = solved("ring", DEEP)
    for function in module.functions:
        assert solution.get(nounwind, function)
        assert only_writes(solution, function.arguments[0])
        if function.is_local:
            assert solution.text(potential_constants, function.arguments[1]) == "{7}"


def test_web():
    module, solution = solved("web", 150)
    graph = nx.DiGraph(
        (function, call.callee)
        for function in module.functions
        for call in function.instructions()
        if isinstance(call, Call)
    )
    opaque = module.function("opaque")
    quiet = set(module.functions) - nx.ancestors(graph, opaque) - {opaque}
    assert 0 < len(quiet) < 150
    for kind in (nounwind, nosync):
        assert {each for each in module.functions if solution.get(kind, each)} == quiet


def test_cfg():
    module, solution = solved("cfg", 300)
    source, out, _ = module.function("f").arguments
    assert solution.text(potential_constants, Result(module.function("f"))) == "{7}"
    assert solution.get(readonly, source)
    assert only_writes(solution, out)


def test_stores():
    module, solution = solved("stores", 100)
    assert solution.text(potential_constants, Result(module.function("f"))) == "{7}"
    assert only_writes(solution, module.function("f").arguments[0])


def test_switch():
    module, solution = solved("switch", 50)
    source, out, _ = module.function("f").arguments
    assert solution.text(potential_constants, Result(module.function("f"))) == "{7}"
    assert solution.get(readonly, source)
    assert only_writes(solution, out)


def test_callers():
    module, solution = solved("callers", 30)
    for function in module.functions:
        assert solution.text(potential_constants, Result(function)) == "{7}"
        assert solution.get(captures, function.arguments[0]) == Captures.NONE


@pytest.mark.parametrize(
    ("family", "work"), [("stores", "store i32"), ("switch", "load i32"), ("callers", "@callee(")]
)
def test_a_single_shape_is_not_dead_code(family, work):
    module = parse_module(generate(family, 30))
    run_passes(module, "attributor")
    assert module.text().count(work) >= 30


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_valid_before_and_after_the_pass(family, llvm):
    text = generate(family, 12)
    llvm.verify(text)
    module = parse_module(text)
    run_passes(module, "attributor")
    assert llvm.verify(module.text()) != llvm.verify(text)
