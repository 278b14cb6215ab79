from random import Random

import pytest

from attributor import ir
from attributor.testing.checks.case import Case
from attributor.testing.small.families import FAMILIES
from attributor.testing.small.operands import Operands
from attributor.testing.small.writer import Writer
from attributor.testing.strategies import ALL_FEATURES


def example_of(family, turn, is_backward=False):
    writer = Writer(Random(turn), Operands(), turn, frozenset(ALL_FEATURES), is_backward)
    family.write(writer)
    return writer.case().example


@pytest.mark.parametrize("is_backward", [False, True])
def test_every_family_writes_valid_cases_that_run(is_backward):
    for number, family in enumerate(FAMILIES):
        example = example_of(family, number % 23, is_backward)
        case = Case(example, seed=0)
        ir.verify(case.module)
        assert case.run(case.module, example.inputs[0]), family.name


def test_an_operation_meets_every_pair_of_numbers_of_two_bits():
    (family,) = (each for each in FAMILIES if each.name == "sub nsw")
    pairs = {
        (each.left.value, each.right.value)
        for turn in (1, 3, 5, 7)
        for each in example_of(family, turn).module().function("f").instructions()
        if each.opcode == "sub" and all(isinstance(o, ir.ConstantInt) for o in each.operands)
    }
    assert pairs == {(a, b) for a in range(4) for b in range(4)}
