"""The generator of linked structures."""

import re
from collections import Counter

import pytest

from attributor import ir
from attributor.testing.strategies import ALL_FEATURES, generate_linked

SPELLINGS = {
    "aggregates": "insertvalue",
    "atomics": "atomicrmw|cmpxchg",
    "byval": "byval",
    "callbacks": "@visit",
    "declarations": "@lend|@borrow",
    "exceptions": "invoke",
    "loops": "%round",
    "memory_intrinsics": "memmove",
    "pointer_integers": "inttoptr",
    "recursion": "@tree",
}
ALWAYS = ["@realloc", "@zalloc_outer", "@second", "call ptr %method", "@put_outer"]


@pytest.fixture(scope="module")
def examples():
    return [generate_linked(seed) for seed in range(80)]


def test_runs_are_defined_and_do_all_that_is_promised(examples):
    outcomes, executed = Counter(), set()
    for example in examples:
        ir.verify(module := example.module())
        for run in (example.run(module, input) for input in example.inputs):
            outcomes[run.outcome] += 1
            executed |= {event.instruction for event in run.events} | {c.call for c in run.calls}
    assert outcomes["returned"] + outcomes["unwound"] >= 0.95 * outcomes.total()
    text = "\n".join(map(str, executed))
    assert [each for each in (*SPELLINGS.values(), *ALWAYS) if not re.search(each, text)] == []


def test_llvm_accepts_the_modules(examples, llvm):
    for example in examples[:10]:
        llvm.verify(example.text)


@pytest.mark.parametrize("feature", SPELLINGS)
def test_a_feature_can_be_switched_off(feature):
    texts = (generate_linked(seed, ALL_FEATURES - {feature}).text for seed in range(15))
    assert not any(re.search(SPELLINGS[feature], text) for text in texts)
