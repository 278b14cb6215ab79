import pytest

from benchmarks.seeded_faults import FAULTS, MAX_LINES, measure


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_a_fault_still_fits_the_code(fault):
    source = fault.source()
    assert source != fault.path.read_text(encoding="utf-8")
    compile(source, fault.name, "exec")


def test_a_seeded_fault_is_caught_and_reduced():
    (fault,) = (each for each in FAULTS if "other way" in each.name)
    result = measure(fault, seed=0, skipped=[])
    assert result["titles"]
    assert result["lines"] <= MAX_LINES
