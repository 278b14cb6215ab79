"""After any edit, an updated analysis has the values of a new one."""

import os
from random import Random

import pytest

from attributor import ir, parse_module, solve
from attributor.dataflow import CallStrings
from attributor.dataflow.llvm import ValueAnalysis
from attributor.engine import CappedSet
from tests.dataflow.counting import counting_program
from tests.dataflow.examples import NeededBits

SCALE = int(os.environ.get("ATTRIBUTOR_TEST_SCALE", "1"))
I32 = ir.IntType(32)


class Constants(ValueAnalysis):
    """It needs no widening, so it has one result."""

    lattice = CappedSet(6)

    def evaluate(self, q, value, of):
        return frozenset([value.signed]) if isinstance(value, ir.ConstantInt) else None


def edit(module, random):
    number = ir.ConstantInt(I32, random.randrange(20, 30))
    code = [each for function in module.functions for each in function.instructions()]
    stores = [each for each in code if isinstance(each, ir.Store) and each.value.type is I32]
    match random.randrange(5):
        case 0:
            module.symbol("count").initializer = number
        case 1:
            random.choice(stores).set_operand(0, number)
        case 2:
            random.choice(stores).set_operand(1, module.symbol("count"))
        case 3:
            random.choice(stores).erase()
        case 4:
            symbol = module.symbol(random.choice(["count", "pair", "h"]))
            symbol.linkage = "external" if symbol.is_local else "internal"


@pytest.mark.parametrize("analysis", [Constants(), NeededBits(contexts=CallStrings(1))])
def test_random_edits(analysis):
    changes = 0
    for seed in range(6 * SCALE):
        module, random, checked = (
            parse_module(counting_program(seed)),
            Random(seed),
            analysis.attribute,
        )
        solution = solve(module, [checked], updatable=True, closed_world=True)
        for step in range(4):
            edit(module, random)
            changes += len(solution.update())
            fresh = solve(module, [checked], explain=False, closed_world=True)
            assert solution.values(checked) == fresh.values(checked), (seed, step)
    assert changes
