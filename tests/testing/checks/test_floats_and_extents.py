"""The generator writes code on which a plausible mistake in these attributes shows."""

import pytest

from attributor.attributes import initializes, nofpclass, used_bytes
from attributor.attributes.control import willreturn
from attributor.attributes.floats import classes
from attributor.attributes.pointers import used_bytes as used_bytes_rule
from attributor.testing import CheckFailed, check_attribute
from attributor.testing.strategies import generate

FAULTS = {
    "nothing is flushed": (nofpclass, ["floats"], classes, "flushed", lambda each, modes: each),
    "no call jumps away": (
        initializes,
        ["out_parameters", "jumps"],
        willreturn,
        "passes_control_on",
        lambda q, instruction: True,
    ),
    "a callee uses no bytes": (
        used_bytes,
        ["spare_bytes"],
        used_bytes_rule,
        "_used_by_call",
        lambda q, passed: 0,
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_mistake_is_found(name, monkeypatch):
    attribute, features, *patch = FAULTS[name]
    modules = [generate(seed, features) for seed in range(30)]
    monkeypatch.setattr(*patch)
    with pytest.raises(CheckFailed) as failed:
        check_attribute(attribute, modules=modules, count=len(modules))
    assert failed.value.failures[0].check == "soundness"
