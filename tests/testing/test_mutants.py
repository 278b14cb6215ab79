import pytest

from attributor.testing import CheckFailed
from attributor.testing.mutation.faults import mutants
from attributor.testing.steering.rule_code import RuleCode
from benchmarks.mutants.__main__ import analysis, check, unsound_mutants, with_fault


def test_the_referee_tells_unsound_from_weak_and_the_check_agrees(tmp_path):
    right = analysis("alignment")
    planted = [
        each for each in mutants(RuleCode(right.ORACLES)) if "if_true" in each.fault.line.text
    ]
    planted += [each for each in mutants(RuleCode(right.ORACLES)) if each.fault.old == "max"]
    unsound = {fault.old: fault for fault, _ in unsound_mutants("alignment", tmp_path, planted)}
    assert "max" in {each.fault.old for each in planted} - set(unsound)
    with pytest.raises(CheckFailed, match="soundness: alignment"):
        check(with_fault(right, unsound["min"], tmp_path), seed=0)
