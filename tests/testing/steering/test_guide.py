import logging
from typing import NamedTuple

import pytest

from attributor import AttributorError, ir
from attributor.attributes import values
from attributor.engine import FLAG, CappedSet, attribute
from attributor.testing import CheckFailed, check_analysis, check_attribute, value_oracle
from benchmarks.mutants.analyses import demanded_bits

is_even = value_oracle(lambda holds, value, type: value % 2 == 0)
SHIFT = "define i8 @f(i8 %x) {\n  %y = shl i8 %x, 1\n  ret i8 %y\n}\n"


class Shift(NamedTuple):
    amount: int

    def by_one_less(self):
        return Shift(self.amount - 1)


@attribute(FLAG, positions=values)
def even(q, value):
    match value:
        case ir.BinaryOp("shl", _, ir.ConstantInt() as by):
            return Shift(by.value).by_one_less().amount >= 0
        case ir.BinaryOp("mul", _, ir.ConstantInt() as by):
            return by.value % 2 == 0
    return False


def test_a_fault_at_one_operand_of_one_operation_is_caught_in_a_small_case():
    @attribute(FLAG, positions=values)
    def wrong(q, value):
        match value:
            case ir.BinaryOp("srem", ir.ConstantInt() as left, _):
                return left.value % 2 == 0
        return False

    with pytest.raises(CheckFailed, match="small cases of srem") as failed:
        check_attribute(wrong, oracle=is_even)
    assert failed.value.failures[0].module.count("srem") == 1


def test_a_pass_says_what_it_tested_and_which_lines_never_ran(caplog):
    code = even.rule.__code__
    with caplog.at_level(logging.WARNING):
        tally = check_attribute(even, oracle=is_even, modules=SHIFT, count=1)
    assert tally["claims tested"] == 1
    assert [line.text for line in tally.never_ran] == ["return by.value % 2 == 0"]
    assert f"test_guide.py:{tally.never_ran[0].number}: return by.value" in caplog.text
    assert even.rule.__code__ is code


def test_small_cases_reach_the_lines_that_name_an_opcode():
    assert check_attribute(even, oracle=is_even, count=3).never_ran == ()


def test_a_check_whose_runs_reach_no_claim_fails():
    @attribute(CappedSet(1), positions=values)
    def remainders(q, value):
        return frozenset({0}) if getattr(value, "opcode", "") == "shl" else None

    module = SHIFT.replace("{", "{\n  ret i8 0\nnever:")
    with pytest.raises(AttributorError, match="tested nothing"):
        check_attribute(remainders, oracle=is_even, modules=module, count=1)
    with pytest.raises(AttributorError, match="tested nothing"):
        check_attribute(even, oracle=is_even, modules=module, count=1)


def test_a_rule_without_source_is_checked_all_the_same():
    rule = eval("lambda q, value: getattr(value, 'opcode', '') == 'shl'", {"__name__": "typed"})
    typed = attribute(FLAG, name="typed", positions=values)(rule)
    assert check_attribute(typed, oracle=is_even, modules=SHIFT, count=1).never_ran is None
    with pytest.raises(AttributorError, match="source is not at hand"):
        check_attribute(typed, oracle=is_even, modules=SHIFT, mutate=True)


def test_a_state_that_mentions_the_phi_of_a_slot_is_not_blamed():
    module = """
        define i8 @f(i1 %c, i8 %x) {
          %slot = alloca i8
          store i8 1, ptr %slot
          br i1 %c, label %then, label %after
        then:
          store i8 %x, ptr %slot
          br label %after
        after:
          %v = load i8, ptr %slot
          %low = and i8 %v, 1
          ret i8 %low
        }"""
    analysis, allows = demanded_bits.analysis, demanded_bits.allows
    assert check_analysis(analysis, allows, modules=module, count=8)["claims tested"]
