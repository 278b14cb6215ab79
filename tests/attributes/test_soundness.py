"""Corners in which a plausible rule is wrong: each module is right only by the language reference.

In `traps/`, a claim is `attribute [position] = value` about the solve, or `keeps TEXT` or
`drops TEXT` about the function after the pass.
"""

from pathlib import Path

import pytest

from attributor import attributes, read_module, run_passes, solve
from attributor.engine import FLAG
from tests.attributes.expectations import claims_in, position_in

FILES = sorted((Path(__file__).parent / "traps").glob("*.ll"))


def optimised(path, **options):
    module = read_module(path)
    run_passes(module, "attributor", options=options)
    return module


@pytest.mark.parametrize("claim", list(claims_in(FILES)), ids=str)
def test_a_trap(claim):
    verb, _, text = claim.text.partition(" ")
    if verb in ("keeps", "drops"):
        after = str(optimised(claim.path).function(claim.function))
        assert (text in after) == (verb == "keeps"), after
        return
    question, _, expected = claim.text.partition(" = ")
    solution = solve(read_module(claim.path), [])
    attribute = getattr(attributes, verb)
    position = position_in(solution.program.module.function(claim.function), *question.split()[1:])
    if attribute.lattice is FLAG:
        assert ("yes" if solution.get(attribute, position) else "no") == expected
    else:
        assert solution.text(attribute, position) == expected


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_the_output_is_valid_and_the_same_under_any_schedule(path, llvm):
    module = optimised(path, **{"attributor-verify": True})
    once = module.text()
    for seed in (1, 2, 3):
        assert optimised(path, **{"attributor-shuffle": seed}).text() == once
    run_passes(module, "attributor")
    assert module.text() == once
    llvm.verify(once)
