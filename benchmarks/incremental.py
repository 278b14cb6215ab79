"""What an edit costs an updatable solution of `workload web`, against a solve from nothing."""

from __future__ import annotations

import gc
from collections.abc import Callable
from random import Random
from time import process_time
from typing import Any

from attributor import ir, solve
from attributor.attributes import CORE, Program
from attributor.engine import Solution
from benchmarks.workload import generate

_SAMPLES = 20


def measure(scale: float) -> dict[str, float]:
    """For each kind of edit, the dearest of some at random functions, over the fastest solve."""
    module = ir.parse_module(generate("web", max(20, round(10_000 * scale))))
    ir.verify(module)
    was_collecting = gc.isenabled()
    gc.disable()  # as in the commands; a collection would mostly slow the full solve
    try:
        full = _seconds(lambda: solve(module, CORE, explain=False))
        gc.collect()
        solution = solve(module, CORE, updatable=True)
        before = _facts(solution)
        bodies = [each for each in module.functions if not each.is_declaration]
        kinds = {
            "leaf": [each for each in bodies if not _calls(each)],
            "caller": [each for each in bodies if _calls(each)],
        }
        costs = {}
        for kind, functions in kinds.items():
            chosen = Random(0).sample(functions, min(_SAMPLES, len(functions)))
            for words, edit in (("an instruction added", _add), ("its body replaced", _replace)):
                seconds = [_edited(solution, function, edit) for function in chosen]
                costs[f"a {kind} with {words}"] = max(seconds) / full
        if _facts(solution) != before:
            raise RuntimeError("edits that change nothing changed a fact")
        return costs
    finally:
        if was_collecting:
            gc.enable()


def _seconds(work: Callable[[], object]) -> float:
    started = process_time()
    kept = work()  # freeing it is no part of the cost
    seconds = process_time() - started
    del kept
    return seconds


def _edited(solution: Solution, function: ir.Function, edit: Callable[[Any], None]) -> float:
    def work() -> None:
        edit(function)
        solution.update()

    return _seconds(work)


def _calls(function: ir.Function) -> bool:
    return any(isinstance(each, ir.Call) for each in function.instructions())


def _add(function: ir.Function) -> None:
    function.entry.insert(ir.Freeze(function.arguments[-1]))


def _replace(function: ir.Function) -> None:
    function.replace_body(str(function).partition("{")[2].rpartition("}")[0])


def _facts(solution: Solution) -> list[Any]:
    """Those of functions and arguments that name no instruction, which a new body replaces."""
    program: Program = solution.program
    return [
        value
        for attribute in CORE
        if attribute.positions
        for position in attribute.positions(program)
        if isinstance(position, ir.Function | ir.Argument)
        and isinstance(value := solution.get(attribute, position), int)
    ]
