from pathlib import Path
from runpy import run_path

import pytest

from attributor import AttributorError, ir
from attributor.attributes import nounwind, values
from attributor.engine import FLAG, attribute
from attributor.testing import Verdict, check_attribute, value_oracle

EXAMPLE = Path(__file__).parents[3] / "examples" / "even.py"
SHIFTS = "define i8 @f(i8 %x) {\n  %y = shl i8 %x, 1\n  %z = shl i8 %x, 0\n  ret i8 %y\n}\n"


def verdicts(oracle=None):
    ((even, right_oracle),) = run_path(str(EXAMPLE))["ORACLES"].items()
    tally = check_attribute(
        even, oracle=oracle or right_oracle, modules=SHIFTS, count=3, mutate=True
    )
    found = {each.fault: each.verdict for each in tally.mutations.survivors}
    found |= dict.fromkeys(tally.mutations.caught, Verdict.CAUGHT)
    return {(fault.old, fault.new): verdict for fault, verdict in found.items()}, str(tally)


def test_each_fault_gets_its_verdict():
    found, _ = verdicts()
    assert found["0", "-1"] is found["False", "True"] is Verdict.CAUGHT
    assert found["0", "1"] is Verdict.CLAIMS_LESS
    assert found["True", "False"] is Verdict.NEVER_RAN


def test_a_blind_oracle_shows_in_the_survivors():
    found, report = verdicts(lambda run, position, holds: [])
    assert found["0", "-1"] is Verdict.CLAIMS_MORE
    assert "even.py:13: `0` -> `-1`\n    it claims yes in place of no, at %z = shl" in report


@attribute(FLAG, positions=values)
def nonzero(q, value):
    match value:
        case ir.BinaryOp("or", a, b):
            return q.get(nonzero, a) or q.get(nonzero, b)
    return isinstance(value, ir.ConstantInt) and value.value != 0


def test_asking_for_another_fact_is_not_claiming_more():
    module = "define i8 @f() {\n  %y = or i8 1, 2\n  ret i8 %y\n}\n"
    oracle = value_oracle(lambda holds, value, type: value != 0)
    tally = check_attribute(nonzero, oracle=oracle, modules=module, count=1, mutate=True)
    found = {each.fault.new: each.verdict for each in tally.mutations.survivors}
    assert found["q.get(nonzero, b)"] is Verdict.SAME_CLAIMS


@attribute(FLAG, positions=values)
def is_triple(q, value):
    if isinstance(value, ir.Cast) and value.opcode == "zext":
        return q.get(is_triple, value.operands[0])
    return isinstance(value, ir.ConstantInt) and value.value % 3 == 0


def test_a_fault_in_what_the_rule_leaves_alone_gets_cases_of_its_own():
    oracle = value_oracle(lambda holds, value, type: value % 3 == 0)
    tally = check_attribute(is_triple, oracle=oracle, features=(), count=30, seed=0, mutate=True)
    assert "'sext'" in {fault.new for fault in tally.mutations.caught}


def test_there_must_be_code_of_the_users():
    with pytest.raises(AttributorError, match="no code of yours"):
        check_attribute(nounwind, mutate=True)
