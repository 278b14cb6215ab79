"""Each claim in `facts/`, written `attribute [position] = value`, is what a solve finds."""

from functools import cache
from pathlib import Path

import pytest

from attributor import attributes, read_module, run_passes, solve
from attributor.engine import FLAG
from tests.attributes.expectations import claims_in, position_in

FILES = sorted((Path(__file__).parent / "facts").glob("*.ll"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


@cache
def solved(path, **options):
    return solve(read_module(path), [], **options)


def found(solution, claim):
    name, *where = claim.text.partition(" = ")[0].split()
    attribute = getattr(attributes, name)
    position = position_in(solution.program.module.function(claim.function), *where)
    if attribute.lattice is FLAG:
        return "yes" if solution.get(attribute, position) else "no"
    return solution.text(attribute, position)


@pytest.mark.parametrize("claim", list(claims_in(FILES)), ids=str)
def test_a_fact(claim):
    assert found(solved(claim.path), claim) == claim.text.partition(" = ")[2]


@each_file
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_schedule_does_not_matter(path, seed):
    shuffled = solve(read_module(path), attributes.CORE, shuffle=seed, verify=True)
    claims = list(claims_in([path]))
    assert {c: found(shuffled, c) for c in claims} == {c: found(solved(path), c) for c in claims}


@each_file
@pytest.mark.parametrize("pipeline", ["attributor", "attributor-light"])
def test_the_pass_writes_valid_ir(path, pipeline, llvm):
    module = read_module(path)
    run_passes(module, pipeline)
    assert "define" in llvm.verify(module.text())
