"""A solution follows the edits of its module. ATTRIBUTOR_TEST_SCALE=N tries N times as many."""

import dataclasses
import gc
import os
from contextlib import suppress
from random import Random
from types import MappingProxyType, SimpleNamespace

import attrs
import pytest

from attributor import AttributorError, ir, manifest, parse_module, run_passes, solve
from attributor.attributes import (
    CORE,
    Edits,
    describe,
    memory,
    nounwind,
    readonly,
)
from attributor.engine import FLAG, Input, attribute
from attributor.testing import strategies
from benchmarks.workload import generate
from tests.attributes.random_edits import edit

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))


def differences(solution, seeds, **options):
    """Every node that the solution holds, not only its seeds, against a fresh solve."""
    fresh = solve(solution.program.module, seeds, explain=False, **options)
    return [
        f"{attribute.name} of {describe(position)}: {solution.text(attribute, position)}"
        f" after the update, {fresh.text(attribute, position)} afresh"
        for attribute in solution.attributes
        for position in solution.values(attribute) | fresh.values(attribute)
        if solution.get(attribute, position) != fresh.get(attribute, position)
    ]


@pytest.mark.parametrize("seed", range(30 * SCALE))
def test_after_any_edits_an_update_equals_a_fresh_solve(seed, monkeypatch):
    if seed % 2:  # or cycles as small as these would never be replayed
        monkeypatch.setattr("attributor.engine.incremental.revision._REPLAY_SHARE", 3)
    random = Random(seed)
    module, closed_world = strategies.generate(seed).module(), seed % 3 == 0
    solution = solve(module, CORE, updatable=True, closed_world=closed_world)
    for _ in range(5):
        made = [edit(module, random) for _ in range(random.randint(1, 2))]
        solution.update()
        assert differences(solution, CORE, closed_world=closed_world) == [], made


@pytest.mark.parametrize("seed", range(2 * SCALE))
def test_edits_within_a_large_cycle(seed):
    random, module = Random(seed), parse_module(generate("web", 14))
    solution = solve(module, CORE, updatable=True)
    for _ in range(5):
        made = edit(module, random)
        solution.update()
        assert differences(solution, CORE) == [], made


def test_a_new_body_with_the_same_facts_costs_little_of_a_large_cycle():
    module = parse_module(generate("web", 120))
    solution = solve(module, CORE, updatable=True)
    full = solution.statistics.runs
    function = module.function("f60")
    function.replace_body(str(function).partition("{")[2].rpartition("}")[0])
    solution.update()
    assert solution.statistics.runs - full < full / 15


CHAIN = """
define void @top(ptr writable dereferenceable(4) %p) {
  call void @leaf(ptr %p)
  ret void
}
define void @leaf(ptr %p) {
  ret void
}
define void @apart() {
  ret void
}
declare void @throw(ptr)
"""


def add_throw(module):
    leaf = module.function("leaf")
    return leaf.entry.insert(ir.Call(module.function("throw"), leaf.arguments))


def test_facts_fall_and_rise_again():
    module = parse_module(CHAIN)
    solution = solve(module, [nounwind], updatable=True)
    call = add_throw(module)
    assert {(c.position.name, c.new) for c in solution.update()} == {("top", 0), ("leaf", 0)}
    assert "@throw" in str(solution.why(nounwind, module.function("top")))
    call.erase()
    assert {(c.position.name, c.new) for c in solution.update()} == {("top", 1), ("leaf", 1)}


@pytest.mark.parametrize("is_queued", [False, True])
def test_what_a_manifest_wrote_goes_with_its_grounds(is_queued):
    module = parse_module(CHAIN)
    solution = solve(module, [nounwind], updatable=True)
    edits = Edits(module) if is_queued else None
    manifest(solution, [nounwind, readonly], edits)
    if edits:
        edits.apply()
    top = module.function("top")
    assert top.has("nounwind")
    if not edits:  # solved now, from what was just written
        assert not solution.get(memory, top).access()

    call = add_throw(module)
    solution.update()
    assert not solution.get(nounwind, top)
    assert solution.get(memory, top) == memory.lattice.worst
    expected = parse_module(CHAIN)
    add_throw(expected)
    manifest(solve(expected, []), [nounwind, readonly])
    for function in expected.functions:
        ours = module.function(function.name)
        assert ours.attributes == function.attributes
        assert [a.attributes for a in ours.arguments] == [a.attributes for a in function.arguments]

    call.erase()
    solution.update()
    assert top.has("nounwind")


@pytest.mark.parametrize("seed", range(8 * SCALE))
def test_a_manifested_module_is_after_an_update_what_a_fresh_manifest_makes_it(seed):
    from tests.attributes import random_edits as edits

    kinds = [edits.add_call, edits.remove_call, edits.add_store, edits.change_operand]
    followed, plain = (strategies.generate(seed).module() for _ in range(2))
    solution = solve(followed, CORE, updatable=True)
    manifest(solution, CORE)
    for number in range(3):
        for module in (followed, plain):
            edit(module, Random(seed * 3 + number), kinds)
        solution.update()
    manifest(solve(plain, CORE), CORE)
    assert stated_in(followed) == stated_in(plain)


def stated_in(module):
    calls = [i for f in module.functions for i in f.instructions() if isinstance(i, ir.Call)]
    return [
        *((f.attributes, f.result_attributes) for f in module.functions),
        *(argument.attributes for f in module.functions for argument in f.arguments),
        *((call.attributes, call.result_attributes, *call.argument_attributes) for call in calls),
    ]


def test_an_outdated_solution_gives_no_answer():
    module = parse_module(CHAIN)
    solution = solve(module, [nounwind], updatable=True)
    add_throw(module)
    with pytest.raises(AttributorError, match=r"call update\(\) first"):
        solution.get(nounwind, module.function("top"))


def test_a_rollback_is_followed_too():
    module = parse_module(CHAIN)
    solution = solve(module, [nounwind], updatable=True)

    def try_it():
        with module.transaction():
            add_throw(module)
            assert solution.update()
            raise LookupError

    with pytest.raises(LookupError):
        try_it()
    assert all(change.new for change in solution.update())
    assert solution.get(nounwind, module.function("top"))


def test_the_edits_of_a_pass_are_followed():
    module = parse_module(generate("web", 12))
    solution = solve(module, CORE, updatable=True)
    run_passes(module, "attributor")
    solution.update()
    assert differences(solution, CORE) == []


def test_a_thousand_solves_leave_no_garbage():
    module = parse_module(CHAIN)

    def objects_after(calls):
        for number in range(calls):
            solve(module, [nounwind], updatable=number % 2 == 0)
            if number % 20 == 0:
                run_passes(parse_module(CHAIN.replace("apart", f"f{number}")), "attributor")
        gc.collect()
        return len(gc.get_objects())

    assert objects_after(40) + 50 > objects_after(1000)


def manifested(attributes=(nounwind,)):
    module = parse_module(CHAIN)
    solution = solve(module, attributes, updatable=True)
    manifest(solution, attributes)
    return module, solution


def test_attributes_that_a_rollback_brings_back_still_count_as_written():
    module, solution = manifested()
    with suppress(LookupError), module.transaction():
        add_throw(module)
        solution.update()
        raise LookupError
    assert module.function("top").has("nounwind")
    add_throw(module)
    solution.update()
    assert not module.function("top").has("nounwind")


def test_a_call_that_was_out_of_the_module_during_an_update_keeps_nothing_written():
    marks = attribute(
        FLAG,
        name="marks",
        positions=lambda program: program.module.function("top").entry.instructions[:-1],
        manifest=lambda edits, call, holds: edits.add(call, "nounwind") if holds else None,
    )(lambda q, call: q.get(nounwind, call.callee))
    module, solution = manifested([marks])
    entry = module.function("top").entry
    call = entry.instructions[0]
    assert call.has("nounwind")
    call.erase()
    add_throw(module)
    solution.update()
    entry.insert(call)
    solution.update()
    assert not call.has("nounwind")


def test_a_manifest_that_was_only_queued_is_not_written_by_an_update():
    module = parse_module(CHAIN)
    solution = solve(module, [nounwind], updatable=True)
    manifest(solution, [nounwind], Edits(module))
    solution.update()
    assert not module.function("top").has("nounwind")


def test_a_refused_update_forgets_neither_edits_nor_manifests():
    module, solution = manifested()
    add_throw(module)
    with pytest.raises(AttributorError, match="put a single one in a list"):
        solution.update(module.function("leaf"))
    with pytest.raises(ir.EditError, match="frozen"), module.frozen():
        solution.update()
    solution.update()
    assert not solution.get(nounwind, module.function("top"))
    assert [each.name for each in module.functions if each.has("nounwind")] == ["apart"]


def test_what_was_written_under_an_assumption_goes_with_it():
    module, solution = manifested()
    top = module.function("top")
    with solution.assuming(nounwind, module.function("throw")):
        add_throw(module)
        solution.update()
        assert top.has("nounwind")
    assert not top.has("nounwind")
    assert not solution.get(nounwind, top)


def test_an_edit_that_is_pending_when_an_assumption_ends_is_left_to_the_update():
    module = parse_module(CHAIN)
    add_throw(module)
    solution = solve(module, [nounwind], updatable=True)
    with solution.assuming(nounwind, module.function("throw")):
        module.erase([module.function("apart")])
    solution.update()
    assert differences(solution, [nounwind]) == []


def test_a_seed_at_an_erased_function_is_passed_over():
    module = parse_module(CHAIN)
    solution = solve(module, [(nounwind, module.function("apart"))], updatable=True)
    module.erase([module.function("apart")])
    solution.update()
    assert solution.values(nounwind) == {}


def test_a_key_that_names_nothing_in_the_module_stands_for_all_of_it():
    @Input
    def size(q, name):
        return len(q.program.module.function(name).entry.instructions)

    module = parse_module(CHAIN)
    solution = solve(module, [], updatable=True)
    assert solution.input(size, "leaf") == 1
    add_throw(module)
    solution.update()
    assert solution.input(size, "leaf") == 2


def test_changes_come_in_the_same_order_each_time():
    def order():
        module = parse_module("".join(f"declare void @f{n}()\n" for n in range(30)))
        solution = solve(module, [(nounwind, each) for each in module.functions], updatable=True)
        for function in module.functions:
            function.replace_body("ret void")
        return [change.position.name for change in solution.update()]

    assert order() == order() != []


@attrs.frozen
class InSlots:
    held: object


@dataclasses.dataclass(frozen=True)
class InFields:
    held: object


@pytest.mark.parametrize(
    "wrap",
    [InSlots, InFields, lambda held: SimpleNamespace(held=held)],
    ids=["attrs", "dataclass", "object"],
)
def test_a_rule_may_look_at_what_a_value_of_the_users_holds(wrap):
    module = parse_module("define void @f() {\n  ret void\n}\ndefine void @g() {\n  ret void\n}")
    f, g = module.functions
    views = {f: wrap(MappingProxyType({"entries": [frozenset([g.entry])]}))}

    @Input
    def partner(q, function):
        return views[function]

    @attribute(FLAG)
    def has_short_partner(q, function):
        (entry,) = partner(q, function).held["entries"][0]
        return len(entry.instructions) == 1

    solution = solve(module, [(has_short_partner, f)], updatable=True)
    g.entry.insert(ir.Call(g))
    assert [change.new for change in solution.update()] == [False]


def test_a_module_is_solved_and_updated_with_attributes_replaced_or_disabled():
    module = parse_module("define void @f() {\n  ret void\n}")
    f = module.function("f")
    is_empty = attribute(FLAG, name="is_empty")(lambda q, f: len(f.entry.instructions) == 1)
    solution = solve(
        module, [(nounwind, f)], replace={nounwind: is_empty}, disable=[memory], updatable=True
    )
    assert solution.why(memory, f).steps[-1].reason == "it is disabled"
    f.entry.insert(ir.Call(f))
    assert [change.new for change in solution.update()] == [False]
